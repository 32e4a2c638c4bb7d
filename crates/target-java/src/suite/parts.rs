//! Divides a file of Java into its imports and the members of its first class.

use testwright_lexer::{JAVA, Kind as Lexeme};
use testwright_suite::{CHECKSUMS, Import, Kind, Part, TestFile, checksum};

/// With its offset.
type Token<'a> = (Lexeme, usize, &'a str);

/// A file, with the offset of the bracket that closes its class.
pub struct Outline {
    pub file: TestFile,
    pub end_of_class: usize,
}

/// `None` if its brackets do not match. What follows the class counts as members too, since that
/// is where new ones stand until the file is joined.
pub fn outline(text: &str) -> Option<Outline> {
    let is_listed =
        |it: &Token| it.0 != Lexeme::Space && it.2 != "\u{feff}" && !it.2.starts_with(CHECKSUMS);
    let tokens = Vec::from_iter(JAVA.tokens(text).filter(is_listed));
    let mut file = TestFile { text: text.to_owned(), ..TestFile::default() };
    let (mut rest, mut is_open, mut end_of_class) = (&tokens[..], false, None);
    while let Some(at) = rest.iter().position(|it| it.0 != Lexeme::Comment) {
        let is_header =
            !is_open && end_of_class.is_none() && !matches!(rest[at].2, "package" | "import");
        let length = at + length(&rest[at..], is_header)?;
        let (declaration, code) =
            (&rest[first_comment(text, &rest[..=at])..length], &rest[at..length]);
        match code[0].2 {
            _ if is_header => is_open = true,
            "package" => file.preamble_end = end(&code[code.len() - 1]),
            "import" => file.parts.push(import(text, code)),
            "}" if is_open => (is_open, end_of_class) = (false, Some(code[0].1)),
            "}" => return None,
            ";" => {}
            _ => file.parts.push(member(text, declaration)),
        }
        rest = &rest[length..];
    }
    (!is_open).then_some(Outline { file, end_of_class: end_of_class.unwrap_or(text.len()) })
}

/// The number of tokens of a declaration, or of the header of the class.
fn length(code: &[Token], is_header: bool) -> Option<usize> {
    let (mut open, mut is_field) = (Vec::new(), false);
    for (at, (_, _, token)) in code.iter().enumerate() {
        match *token {
            "}" if at == 0 => return Some(1),
            "{" if is_header && open.is_empty() => return Some(at + 1),
            "(" | "[" | "{" => open.push(*token),
            ")" | "]" | "}"
                if !matches!((open.pop()?, *token), ("(", ")") | ("[", "]") | ("{", "}")) =>
            {
                return None;
            }
            "=" => is_field |= open.is_empty(),
            _ => {}
        }
        if open.is_empty() && (*token == ";" || *token == "}" && !is_field) {
            return Some(at + 1);
        }
    }
    None
}

/// Only the comments right above a declaration belong to it. The last token is its first.
fn first_comment(text: &str, tokens: &[Token]) -> usize {
    let is_apart = |pair: &[Token]| {
        let starts_line = text[..pair[0].1].trim_end_matches([' ', '\t']).ends_with('\n');
        !starts_line || text[end(&pair[0])..pair[1].1].matches('\n').count() > 1
    };
    tokens.windows(2).rposition(is_apart).map_or(0, |at| at + 1)
}

fn import(text: &str, code: &[Token]) -> Part {
    let range = code[0].1..end(&code[code.len() - 1]);
    let words =
        code[1..code.len() - 1].iter().map(|it| if it.2 == "static" { "static " } else { it.2 });
    let path = String::from_iter(words);
    let name = path.rsplit('.').next().unwrap_or_default().to_owned();
    let imports = vec![Import { name, path, range: range.clone() }];
    Part {
        kind: Kind::Import,
        checksum: checksum(&text[range.clone()]),
        range,
        imports,
        ..Part::default()
    }
}

fn member(text: &str, declaration: &[Token]) -> Part {
    let start = text[..declaration[0].1].trim_end_matches([' ', '\t']).len();
    let code =
        Vec::from_iter(declaration.iter().filter(|it| it.0 != Lexeme::Comment).map(|it| it.2));
    let (annotations, rest) = annotations(&code);
    let end_of_head = rest.iter().position(|it| ["(", "=", ";", "{"].contains(it)).unwrap_or(0);
    let class =
        rest[..end_of_head].iter().position(|it| ["class", "interface", "enum"].contains(it));
    let at = class.map(|at| at + 1).or(end_of_head.checked_sub(1));
    let has = |names: [&str; 2]| annotations.iter().any(|it| names.contains(&it[1]));
    let sources = annotations.iter().filter(|it| it[1].ends_with("Source")).copied();
    let all = declaration.iter().map(|it| it.2.trim_end().replace('\r', ""));
    Part {
        kind: if has(["Test", "ParameterizedTest"]) { Kind::Test } else { Kind::Support },
        name: at.and_then(|at| rest.get(at)).copied().unwrap_or_default().to_owned(),
        range: start..end(&declaration[declaration.len() - 1]),
        checksum: checksum(&Vec::from_iter(all).join(" ")),
        behaviour: Vec::from_iter(sources.chain([&rest[end_of_head..]])).concat().join(" "),
        is_ignored: has(["Disabled", "Ignore"]),
        words: words(declaration),
        ..Part::default()
    }
}

/// Each from the last dot of its name on, and what follows them all.
fn annotations<'a>(mut code: &'a [&'a str]) -> (Vec<&'a [&'a str]>, &'a [&'a str]) {
    let mut found = Vec::new();
    while let ["@", _, rest @ ..] = code {
        let name = 2 + 2 * rest.chunks_exact(2).take_while(|pair| pair[0] == ".").count();
        let mut depth = 0;
        let is_end = |token: &&str| {
            depth += i32::from(*token == "(") - i32::from(*token == ")");
            depth == 0
        };
        let arguments = code[name..].iter().position(is_end).filter(|_| code[name] == "(");
        let length = name + arguments.map_or(0, |at| at + 1);
        found.push(&code[name - 2..length]);
        code = &code[length..];
    }
    (found, code)
}

/// Those that follow no dot, and so may need an import or name a member.
fn words(tokens: &[Token]) -> std::collections::BTreeSet<String> {
    let is_free =
        |at: &usize| tokens[*at].0 == Lexeme::Word && (*at == 0 || tokens[at - 1].2 != ".");
    (0..tokens.len()).filter(is_free).map(|at| tokens[at].2.to_owned()).collect()
}

fn end((_, start, text): &Token) -> usize {
    start + text.len()
}
