//! What the outline finds in whole files, and in broken ones.

use super::Language::{self, Go, Java, Rust};
use super::Outline;

const RUST: &str = r####"#![allow(dead_code)]
/* fn a() { /* nested */ fn b() { */
const TEXT: &str = r#"" fn c() { "#;
type Callback = fn(u8);
#[cfg(not(test))]
pub(crate) async fn r#match<'a>(é: &'a [u8; 2]) -> impl Fn() -> char {
    fn inner() {}
    || if "\"}" == "" { '}' } else { '\'' }
}
impl<F: Fn() -> u8> fmt::Display for a::Stack<F>
where
    F: Clone,
{
    fn fmt(
        &self,
    ) {
    }
    unsafe fn raw() {}
}
trait Shape {
    fn area(&self) -> u8;
    fn twice(&self) {}
}
macro_rules! make { () => { fn made() {} } }
make!(fn given() {});
#[cfg(test)]
mod tests {
    fn helper() {}
}
#[tokio::test]
async fn checks() {}
mod inline {
    pub fn last() {}
}
fn main() {}
"####;

const GO: &str = "package a
type Callback func(int)
var text = `
func Quoted() {`
func init() {}
func Sum[T interface{ ~int }](
\tx T,
) struct{} {
\tfunc(int) {}('}')
}
func Assembly(x int) int
func (s *Stack[K, V]) Pop() {}
func (Stack) grow() { _ = \"\\\"{\" }
";

const JAVA: &str = r#"package shop;
@SuppressWarnings({"a", "b"})
public class Stack<T> {
  private final Runnable reset = () -> { clear(); };
  public Stack() {}
  @Override
  public <R> R pop(int[] at) throws Exception {
    String text = """
        void quoted() {""";
    return null;
  }
  private void grow() {}
  abstract void shrink();
  enum Size { SMALL(1) { }, LARGE(2); int grams() { return '}'; } }
}
"#;

fn outline(language: Language, text: &str) -> Vec<String> {
    let functions = language.functions(text);
    functions.iter().map(|it| format!("{} {}-{}", it.name, it.line, it.last_line)).collect()
}

#[test]
fn finds_the_functions_that_can_get_tests() {
    let expected = ["r#match 5-8", "Stack::fmt 13-16", "Shape::twice 21-21", "last 32-32"];
    assert_eq!(outline(Rust, RUST), expected);
    assert_eq!(outline(Go, GO), ["Sum 5-9", "Stack.Pop 11-11", "Stack.grow 12-12"]);
    assert_eq!(outline(Java, JAVA), ["Stack.new 4-4", "Stack.pop 6-10", "Stack.Size.grams 13-13"]);
}

#[test]
fn a_half_typed_line_hides_no_function() {
    for typed in ["if (x {", "}", "}}", "let a = [", "/* so", "x.y(", "'"] {
        let rust = RUST.replace("fn inner() {}", typed);
        assert_eq!(outline(Rust, &rust), outline(Rust, RUST), "{typed}");
    }
    for typed in ["if (x {", "}", "a := \"so", "x.y("] {
        let mut found = outline(Go, &GO.replace("func(int) {}('}')", typed));
        found.retain(|name| !name.starts_with("Assembly"));
        assert_eq!(found, outline(Go, GO), "{typed}");
    }
    assert_eq!(outline(Rust, "fn a(x: \n\nfn b() {}\n"), ["a 0-0", "b 2-2"]);
}

#[test]
fn any_cut_of_a_file_gives_functions_within_it() {
    for (language, text) in
        [(Rust, RUST), (Go, GO), (Java, JAVA), (Go, RUST), (Rust, GO), (Java, RUST)]
    {
        for (head, tail) in text.char_indices().map(|(at, _)| text.split_at(at)) {
            for cut in [head, tail] {
                for function in language.functions(cut) {
                    assert!(function.line <= function.last_line);
                    assert!((function.last_line as usize) < cut.lines().count());
                }
            }
        }
    }
    assert!(Rust.functions(&("mod a {".repeat(5000) + &"}".repeat(5000))).is_empty());
}
