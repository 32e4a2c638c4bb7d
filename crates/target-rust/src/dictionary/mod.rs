//! Collects a project's literals: examples from its docs and tests, tokens from its code.
//!
//! It reads token trees rather than syntax, so macro bodies and every edition are alike to it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::Lit;
use testwright_model::{Dictionary, Float, Secrets, Value};
use testwright_target_common::dictionary::{self, Found, Limits};
use testwright_target_common::privacy::Repository;

mod markdown;

/// Longer text makes a test that nobody wants to read, and in code it is a message, not a keyword.
const LIMITS: Limits = Limits { entries: 1500, example_bytes: 300, token_bytes: 40 };

/// An array with more literals is a lookup table, of which only the start is kept.
const LONGEST_TABLE: usize = 64;
const TABLE_SAMPLE: usize = 8;

/// Guards against test data files and deep folders.
const MOST_TEST_FILES: usize = 400;
const DEEPEST_FOLDER: usize = 6;

/// Calls whose text is for people or for the compiler, never an input.
const MESSAGES: &[&str] = &[
    "cfg",
    "compile_error",
    "env",
    "eprintln",
    "expect",
    "expect_err",
    "include",
    "include_bytes",
    "include_str",
    "panic",
    "println",
    "todo",
    "unimplemented",
    "unreachable",
];

/// Reads `sources`, which are the unit's own files, and the package's README and tests.
///
/// A file that cannot be read gives nothing: the dictionary only guides the search.
pub fn read(
    package_root: &Path,
    sources: &[PathBuf],
    use_tests: bool,
    repository: &Repository,
    secrets: &Secrets,
) -> Dictionary {
    let sources: BTreeSet<PathBuf> = sources.iter().map(|file| package_root.join(file)).collect();
    let mut files = Vec::new();
    let readme = Some(package_root.join("README.md")).filter(|file| !repository.is_private(file));
    for file in sources.iter().chain(&readme) {
        let text = fs::read_to_string(file).unwrap_or_default();
        let is_markdown = file.extension().is_some_and(|extension| extension == "md");
        files.push(if is_markdown { markdown::read(&text) } else { in_source(&text) });
    }
    if use_tests {
        let tests = test_files(package_root, &sources, repository);
        files.extend(tests.map(|text| Found { tests: examples_in(&text), ..Found::default() }));
    }
    dictionary::join(&files, use_tests, LIMITS, secrets)
}

#[derive(Default)]
struct Scanner {
    found: Found,
    /// The doc comments met so far.
    documentation: String,
}

/// Whatever lies within a test is a test, so the greater role wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Code,
    Test,
}

fn in_source(text: &str) -> Found {
    let mut scanner = Scanner::default();
    scanner.scan(text.parse().unwrap_or_default(), Role::Code);
    let Found { tests, code, .. } = scanner.found;
    Found { tests, code, ..markdown::read(&scanner.documentation) }
}

impl Scanner {
    fn scan(&mut self, stream: TokenStream, outer: Role) {
        let trees: Vec<TokenTree> = stream.into_iter().collect();
        let mut role = outer;
        for (position, tree) in trees.iter().enumerate() {
            let before = &trees[..position];
            match tree {
                TokenTree::Group(group) if opens_attribute(before) => {
                    role = self.read_attribute(group).max(role);
                }
                TokenTree::Group(_) if opens_message(before) => {}
                TokenTree::Group(group) => {
                    self.scan_group(group, role);
                    if group.delimiter() == Delimiter::Brace {
                        role = outer;
                    }
                }
                TokenTree::Literal(literal) => {
                    let values = values_of(&Lit::new(literal.clone()), ends_in_sign(before));
                    self.list(role).extend(values);
                }
                TokenTree::Punct(punct) if punct.as_char() == ';' => role = outer,
                _ => {}
            }
        }
    }

    fn scan_group(&mut self, group: &Group, role: Role) {
        let start = self.list(role).len();
        self.scan(group.stream(), role);
        if group.delimiter() != Delimiter::Bracket {
            return;
        }
        let list = self.list(role);
        // A long array in a test is a table of cases, which is just what examples are wanted for.
        if role == Role::Code && list.len() - start > LONGEST_TABLE {
            list.truncate(start + TABLE_SAMPLE);
        } else if let Some(bytes) = byte_array(group) {
            list.push(Value::Bytes(bytes));
        }
    }

    /// Keeps a doc comment, and says what the attribute makes of its item.
    fn read_attribute(&mut self, attribute: &Group) -> Role {
        let trees: Vec<TokenTree> = attribute.stream().into_iter().collect();
        match &trees[..] {
            [TokenTree::Ident(name), _, TokenTree::Literal(text)] if name == "doc" => {
                if let Lit::Str(text) = Lit::new(text.clone()) {
                    let text = text.value();
                    self.documentation += text.strip_prefix(' ').unwrap_or(&text);
                    self.documentation.push('\n');
                }
                Role::Code
            }
            [.., TokenTree::Ident(name)] if name == "test" => Role::Test,
            [TokenTree::Ident(name), TokenTree::Group(condition)] if name == "cfg" => {
                if needs_test(condition.stream()) { Role::Test } else { Role::Code }
            }
            _ => Role::Code,
        }
    }

    fn list(&mut self, role: Role) -> &mut Vec<Value> {
        match role {
            Role::Code => &mut self.found.code,
            Role::Test => &mut self.found.tests,
        }
    }
}

/// The literals of a test or an example.
fn examples_in(code: &str) -> Vec<Value> {
    let mut scanner = Scanner::default();
    scanner.scan(code.parse().unwrap_or_default(), Role::Test);
    scanner.found.tests
}

/// Whether a `cfg` condition can hold only under `test`.
fn needs_test(condition: TokenStream) -> bool {
    let trees: Vec<TokenTree> = condition.into_iter().collect();
    trees.iter().enumerate().any(|(position, tree)| match (tree, trees.get(position + 1)) {
        (TokenTree::Ident(name), Some(TokenTree::Group(parts))) => {
            name == "all" && needs_test(parts.stream())
        }
        (TokenTree::Ident(name), _) => name == "test",
        _ => false,
    })
}

fn is_punct(tree: &TokenTree, wanted: char) -> bool {
    matches!(tree, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn last_before_bang(before: &[TokenTree]) -> Option<&TokenTree> {
    before.iter().rev().find(|tree| !is_punct(tree, '!'))
}

fn opens_attribute(before: &[TokenTree]) -> bool {
    last_before_bang(before).is_some_and(|tree| is_punct(tree, '#'))
}

fn opens_message(before: &[TokenTree]) -> bool {
    matches!(last_before_bang(before), Some(TokenTree::Ident(name))
        if MESSAGES.iter().any(|message| name == message))
}

/// Whether the tokens end in a minus that negates, as opposed to one that subtracts.
fn ends_in_sign(before: &[TokenTree]) -> bool {
    matches!(before, [minus] | [.., TokenTree::Punct(_), minus] if is_punct(minus, '-'))
}

fn values_of(literal: &Lit, negative: bool) -> Vec<Value> {
    let float = |size: f64| Value::Float(Float::new(if negative { -size } else { size }));
    match literal {
        Lit::Str(text) => vec![Value::Text(text.value())],
        Lit::ByteStr(bytes) => vec![Value::Bytes(bytes.value())],
        Lit::Char(character) => vec![Value::Char(character.value())],
        Lit::Byte(byte) => {
            vec![Value::Char(byte.value().into()), Value::Unsigned(byte.value().into())]
        }
        Lit::Float(number) => number.base10_parse().map(float).into_iter().collect(),
        Lit::Int(number) if number.suffix().starts_with('f') => {
            number.base10_parse().map(float).into_iter().collect()
        }
        Lit::Int(number) if negative => {
            number.base10_parse().map(|size: i128| Value::Signed(-size)).into_iter().collect()
        }
        Lit::Int(number) => number.base10_parse().map(Value::Unsigned).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The bytes of an array such as `[0x1f, 0x8b]`.
fn byte_array(array: &Group) -> Option<Vec<u8>> {
    let byte = |tree| match tree {
        TokenTree::Literal(literal) => match Lit::new(literal) {
            Lit::Int(number) => number.base10_parse().ok(),
            Lit::Byte(byte) => Some(byte.value()),
            _ => None,
        },
        _ => None,
    };
    let elements = array.stream().into_iter().filter(|tree| !is_punct(tree, ','));
    elements.map(byte).collect::<Option<Vec<u8>>>().filter(|bytes| bytes.len() > 1)
}

/// The text of each file of tests that people wrote, whether under `tests/` or beside the sources.
fn test_files(
    package_root: &Path,
    sources: &BTreeSet<PathBuf>,
    repository: &Repository,
) -> impl Iterator<Item = String> {
    let mut files = Vec::new();
    for folder in ["tests", "src"] {
        add_rust_files(&package_root.join(folder), DEEPEST_FOLDER, &mut files);
    }
    let others =
        files.into_iter().filter(|file| !sources.contains(file) && !repository.is_private(file));
    let texts = others.filter_map(|file| fs::read_to_string(file).ok());
    texts.filter(|text| text.contains("test") && !is_generated(text)).take(MOST_TEST_FILES)
}

/// Feeding our own output back would make each run differ from the one before.
fn is_generated(text: &str) -> bool {
    text.lines().take(5).any(|line| line.starts_with("//") && line.contains("by testwright"))
}

fn add_rust_files(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for path in entries.map(|entry| entry.path()).collect::<BTreeSet<_>>() {
        if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        } else if depth > 0 && path.is_dir() && !path.join("Cargo.toml").exists() {
            add_rust_files(&path, depth - 1, files);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Value {
        Value::Text(text.to_owned())
    }

    fn read_files(files: &[(&str, &str)], use_tests: bool) -> Dictionary {
        let root = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        let repository = Repository::scan(root.path(), [root.path().to_owned()]);
        read(root.path(), &["src/lib.rs".into()], use_tests, &repository, &Secrets::default())
    }

    #[test]
    fn code_gives_tokens_but_not_messages_or_attributes() {
        let source = r#"
            #[cfg(feature = "std")]
            fn f(x: i32) { m!("kg", 'c', b"hi", x - 7, -3, 2.5); panic!("oh no"); }
        "#;
        let expected = [
            text("kg"),
            Value::Char('c'),
            Value::Bytes(b"hi".to_vec()),
            Value::Unsigned(7),
            Value::Signed(-3),
            Value::Float(Float::new(2.5)),
        ];
        assert_eq!(read_files(&[("src/lib.rs", source)], true).tokens, expected);
    }

    #[test]
    fn examples_come_from_docs_readme_and_tests_that_people_wrote() {
        let source = r#"
            /// Takes `1.2.x` or "3 kg", unlike [`Other`] and `Other::new()`.
            /// ```
            /// # let hidden = "hidden";
            /// parse("1.0");
            /// ```
            fn parse() {}
            #[cfg(all(test, unix))]
            mod tests { fn t() { parse("unit") } }
            fn after() { "code" }
        "#;
        let files = [
            ("src/lib.rs", source),
            ("README.md", "```json\n{\"a\": 1}\n```\n```sh\ncargo add it\n```\n"),
            (".gitignore", "local.rs"),
            ("tests/local.rs", r#"#[test] fn t() { parse("ignored") }"#),
            ("tests/own.rs", r#"#[test] fn t() { parse("own") }"#),
            ("tests/generated/a.rs", "//! Written by testwright\n#[test] fn t() { f(\"ours\") }"),
        ];
        let all = ["hidden", "1.0", "{\"a\": 1}", "unit", "own", "1.2.x", "3 kg"];
        assert_eq!(read_files(&files, true).examples, all.map(text));
        let fresh = read_files(&files, false);
        assert_eq!(fresh.examples, ["hidden", "1.0", "{\"a\": 1}", "1.2.x", "3 kg"].map(text));
        assert_eq!(fresh.tokens, [text("code")]);
    }

    #[test]
    fn a_lookup_table_gives_only_its_start() {
        let table: Vec<u32> = (1000..2000).collect();
        let source = format!("static TABLE: &[u32] = &{table:?};");
        assert_eq!(read_files(&[("src/lib.rs", &source)], true).tokens.len(), TABLE_SAMPLE);
    }
}
