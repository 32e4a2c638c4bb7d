//! Light work on Go source: the names in it, the declaration around a line, and quoting.

use std::fmt::Write;

const KEYWORDS: &str = "break case chan const continue default defer else fallthrough for func go \
    goto if import interface map package range return select struct switch type var";

const PREDECLARED: &str = "any append bool byte cap clear close comparable complex copy delete \
    error false float32 float64 imag int int8 int16 int32 int64 iota len make max min new nil panic \
    print println real recover rune string true uint uint8 uint16 uint32 uint64 uintptr";

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|word| word == name)
}

pub fn is_predeclared(name: &str) -> bool {
    PREDECLARED.split(' ').any(|word| word == name)
}

/// Every word of the text that is not behind a dot. Words in literals and comments count too.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let chains = text.split(|char: char| !is_word_char(char) && char != '.');
    chains.filter_map(|chain| chain.trim_start_matches("...").split('.').next())
}

/// What the declaration around a line of formatted source declares; for a method, its type.
pub fn owner_at(text: &str, line: usize) -> Option<&str> {
    let start = text.lines().take(line).filter_map(|line| {
        line.strip_prefix("func ").or(line.strip_prefix("type ")).or(line.strip_prefix("var "))
    });
    let header = start.last()?;
    let header = match header.strip_prefix('(') {
        Some(receiver) => receiver.split(')').next()?.rsplit([' ', '*']).next()?,
        None => header,
    };
    header.split(|char| !is_word_char(char)).next()
}

/// A string literal. It is a raw one where that spares escapes.
pub fn quote(text: &str) -> String {
    let is_plain = |char: char| char != '`' && is_printable(char);
    if text.contains(['"', '\\']) && text.chars().all(is_plain) {
        return format!("`{text}`");
    }
    format!("\"{}\"", text.chars().map(|char| escape(char, '"')).collect::<String>())
}

/// The bytes of a string or a character as [`quote`] spells them.
pub fn unquote(literal: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (literal.get(1..literal.len() - 1)?, Vec::new());
    while let Some((plain, escape)) = rest.split_once('\\').filter(|_| !literal.starts_with('`')) {
        let length = match escape.bytes().next()? {
            b'x' => 3,
            b'u' => 5,
            b'U' => 9,
            _ => 1,
        };
        let (sign, digits) = escape.get(..length)?.split_at(1);
        bytes.extend(plain.bytes());
        match sign {
            "x" => bytes.push(u8::from_str_radix(digits, 16).ok()?),
            "u" | "U" => bytes
                .extend(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?.to_string().bytes()),
            _ => bytes.push(b"\n\r\t\\\"'"["nrt\\\"'".find(sign)?]),
        }
        rest = &escape[length..];
    }
    Some([&bytes, rest.as_bytes()].concat())
}

pub fn quote_char(char: char) -> String {
    format!("'{}'", escape(char, '\''))
}

pub fn upper_first(name: &str) -> String {
    let mut chars = name.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

fn escape(char: char, quote: char) -> String {
    let mut text = String::new();
    match char {
        '\n' => write!(text, "\\n"),
        '\r' => write!(text, "\\r"),
        '\t' => write!(text, "\\t"),
        _ if char == quote || char == '\\' => write!(text, "\\{char}"),
        _ if is_printable(char) => write!(text, "{char}"),
        '\0'..='\x7f' => write!(text, "\\x{:02x}", char as u32),
        '\u{80}'..='\u{ffff}' => write!(text, "\\u{:04x}", char as u32),
        _ => write!(text, "\\U{:08x}", char as u32),
    }
    .expect("a string takes any text");
    text
}

/// Whether a reader can tell it from its neighbours.
fn is_printable(char: char) -> bool {
    matches!(char, ' '..='~') || char.is_alphanumeric()
}

fn is_word_char(char: char) -> bool {
    char.is_alphanumeric() || char == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_what_go_would_read_differently() {
        assert_eq!(quote("a\"b"), "`a\"b`");
        assert_eq!(quote("a\"`\r\n\0é\u{feff}\u{10ffff}"), r#""a\"`\r\n\x00é\ufeff\U0010ffff""#);
        assert_eq!(quote_char('\''), r"'\''");
    }

    #[test]
    fn finds_the_declaration_around_a_line() {
        let text = "package p\n\nfunc TestA(t *testing.T) {\n\tx()\n}\n\nfunc (s *stub) B() {\n}\n";
        let owners = [1, 3, 4, 8].map(|line| owner_at(text, line));
        assert_eq!(owners, [None, Some("TestA"), Some("TestA"), Some("stub")]);
    }
}
