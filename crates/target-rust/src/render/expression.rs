//! Expressions as text, put together with no more parentheses than they need.

use crate::code::{Code, Piece};

/// Source text without holes. Its paths are still marked.
#[derive(Clone, Debug)]
pub struct Expression {
    pub text: String,
    binding: Binding,
    /// For `*x`, the text of `x`.
    reference: Option<String>,
}

/// How tightly an expression holds together, tightest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Postfix,
    Prefix,
    Infix,
}

impl Expression {
    /// A name, a literal, a call or the like, possibly behind `-`, `&` or `*`.
    pub fn atom(text: impl Into<String>) -> Self {
        let text = text.into();
        let binding =
            if text.starts_with(['-', '&', '*']) { Binding::Prefix } else { Binding::Postfix };
        Self { text, binding, reference: None }
    }

    /// The template with its holes filled.
    pub fn fill(template: &Code, holes: &[Expression]) -> Self {
        let pieces: Vec<Piece> = template.pieces().collect();
        if let [Piece::Hole(index)] = pieces[..] {
            return holes[index].clone();
        }
        let mut text = String::new();
        for (at, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Text(plain) => text.push_str(plain),
                Piece::Path(path) => text.extend(["«", path, "»"]),
                Piece::Hole(index) => {
                    let after = match pieces.get(at + 1) {
                        Some(Piece::Text(plain)) => plain,
                        _ => "",
                    };
                    holes[*index].append_to(&mut text, after);
                }
            }
        }
        Self { text, binding: binding(template), reference: None }
    }

    /// A template with one hole, filled with this.
    pub fn within(&self, template: &str) -> Self {
        Self::fill(&Code::new(template), std::slice::from_ref(self))
    }

    /// The place that this reference points to.
    pub fn dereferenced(&self) -> Self {
        let reference = self.grouped(Binding::Postfix);
        let borrowed = self.text.strip_prefix('&').filter(|_| self.binding == Binding::Prefix);
        match borrowed {
            Some(place) => Self::atom(place.trim_start_matches("mut ")),
            None => Self { reference: Some(reference), ..self.within("*$0") },
        }
    }

    fn append_to(&self, text: &mut String, after: &str) {
        let is_receiver = after.starts_with(['.', '[', '(', '?']) && !after.starts_with("..");
        if let Some(reference) = &self.reference {
            // Method calls look through a reference, and borrowing its target gives it back.
            let borrow = ["&mut ", "&"].into_iter().find(|borrow| text.ends_with(borrow));
            // Lent exclusively, the variable that holds the reference would have to be mutable.
            let borrow = borrow.filter(|it| !text[..text.len() - it.len()].ends_with("&mut "));
            if is_receiver || borrow.is_some() {
                text.truncate(text.len() - borrow.filter(|_| !is_receiver).map_or(0, str::len));
                text.push_str(reference);
                return;
            }
        }
        let field = text.strip_suffix(": ").and_then(|before| before.rsplit(' ').next());
        if field == Some(&self.text) && (after.starts_with(',') || after.starts_with(" }")) {
            return text.truncate(text.len() - ": ".len());
        }
        let is_macro =
            text.strip_suffix('!').is_some_and(|name| name.ends_with(char::is_alphabetic));
        let opens = text.is_empty()
            || is_macro
            || text.ends_with(['(', '['])
            || [", ", ": ", "{ ", "; "].iter().any(|end| text.ends_with(end));
        let closes =
            after.is_empty() || after.starts_with([')', ',', ']', ';']) || after.starts_with(" }");
        let loosest = match (is_receiver, opens && closes) {
            (true, _) => Binding::Postfix,
            (false, false) => Binding::Prefix,
            (false, true) => Binding::Infix,
        };
        text.push_str(&self.grouped(loosest));
    }

    fn grouped(&self, loosest: Binding) -> String {
        if self.binding <= loosest { self.text.clone() } else { format!("({})", self.text) }
    }
}

/// As it reads once its paths are imported.
pub fn without_paths(text: &str) -> String {
    let last_segment = |path: &str| path.rsplit("::").next().unwrap_or(path).to_owned();
    Code::new(text).expand(last_segment, |index| format!("${index}"))
}

fn binding(template: &Code) -> Binding {
    let sample = template.expand(|_| "path".to_owned(), |_| "hole".to_owned());
    match syn::parse_str(&sample.replace("vec!hole", "vec![]")) {
        Ok(syn::Expr::Unary(_) | syn::Expr::Reference(_)) => Binding::Prefix,
        Ok(
            syn::Expr::Array(_)
            | syn::Expr::Call(_)
            | syn::Expr::Field(_)
            | syn::Expr::Index(_)
            | syn::Expr::Lit(_)
            | syn::Expr::Macro(_)
            | syn::Expr::MethodCall(_)
            | syn::Expr::Paren(_)
            | syn::Expr::Path(_)
            | syn::Expr::Repeat(_)
            | syn::Expr::Struct(_)
            | syn::Expr::Try(_)
            | syn::Expr::Tuple(_),
        ) => Binding::Postfix,
        _ => Binding::Infix,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_only_needed_parentheses() {
        let sum = Expression::fill(
            &Code::new("$0 + $1"),
            &[Expression::atom("a"), Expression::atom("-1")],
        );
        assert_eq!(sum.within("f($0)").text, "f(a + -1)");
        assert_eq!(sum.within("$0.abs()").text, "(a + -1).abs()");
        assert_eq!(sum.within("f(&$0)").text, "f(&(a + -1))");
        assert_eq!(sum.within("!$0").text, "!(a + -1)");
        assert_eq!(
            Expression::atom("[1]").within("vec!$0").within("$0.len()").text,
            "vec![1].len()"
        );
        assert_eq!(Expression::atom("-1i8").within("$0.abs()").text, "(-1i8).abs()");
    }

    #[test]
    fn uses_a_reference_for_its_borrowed_target() {
        let place = Expression::atom("map").dereferenced();
        assert_eq!(place.within("f(&$0)").text, "f(map)");
        assert_eq!(place.within("f(&mut $0)").text, "f(map)");
        assert_eq!(place.within("f(&mut &$0)").text, "f(&mut &*map)");
        assert_eq!(place.within("$0.len()").text, "map.len()");
        assert_eq!(place.within("$0 == 1").text, "*map == 1");
    }
}
