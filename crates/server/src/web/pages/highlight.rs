//! Colours a test in Rust, Go or Java. A wrong guess costs a colour and never a character.

use maud::{Markup, html};
use testwright_lexer::{GO, Grammar, JAVA, Kind, RUST};

const KEYWORDS: &str = "as async await catch class const defer dyn else false final fn for func if \
    impl in let match move mut new nil null private public range return static struct throws true try \
    type use var void";

/// `file` tells the language.
pub(super) fn source(text: &str, file: &str) -> Markup {
    let grammar = match file.rsplit('.').next() {
        Some("go") => &GO,
        Some("java") => &JAVA,
        _ => &RUST,
    };
    html! {
        pre.source { code {
            @for (class, piece) in pieces(text.trim_end(), grammar) {
                @if let Some(class) = class { span class=(class) { (piece) } } @else { (piece) }
            }
        } }
    }
}

/// Each with its class.
fn pieces<'a>(
    mut rest: &'a str,
    grammar: &Grammar,
) -> impl Iterator<Item = (Option<&'static str>, &'a str)> {
    std::iter::from_fn(move || {
        let attribute = rest.starts_with("#[").then(|| rest.find('\n').unwrap_or(rest.len()));
        let (kind, length) =
            attribute.map(|end| (Kind::Comment, end)).or(grammar.first_token(rest))?;
        let piece;
        (piece, rest) = rest.split_at(length);
        let class = match kind {
            Kind::Comment => Some("aside"),
            Kind::Text => Some("text"),
            Kind::Number => Some("digits"),
            _ => KEYWORDS.split(' ').any(|keyword| keyword == piece).then_some("keyword"),
        };
        Some((class, piece))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_literals_and_loses_nothing() {
        let text = r#"let é: &'a u8 = f("<\"", '"', 12); // done → "open"#;
        let coloured: Vec<&str> =
            pieces(text, &RUST).filter_map(|(class, piece)| class.and(Some(piece))).collect();
        assert_eq!(coloured, ["let", r#""<\"""#, "'\"'", "12", "// done → \"open"]);
        assert_eq!(pieces(text, &RUST).map(|(_, piece)| piece).collect::<String>(), text);
    }
}
