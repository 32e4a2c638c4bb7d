//! Divides a file of Go into its declarations.

use testwright_lexer::{GO, Kind as Lexeme};
use testwright_suite::{CHECKSUMS, Import, Kind, Part, TestFile, checksum};

const OPENERS: [&str; 6] = ["package", "import", "func", "type", "var", "const"];

/// With its offset.
type Token<'a> = (Lexeme, usize, &'a str);

/// `None` if its brackets do not match.
pub fn split(text: &str) -> Option<TestFile> {
    let is_listed = |token: &Token| token.0 != Lexeme::Space && !token.2.starts_with(CHECKSUMS);
    let tokens = Vec::from_iter(GO.tokens(text).filter(is_listed));
    let breaks = |at: usize| text[end(&tokens[at - 1])..tokens[at].1].matches('\n').count();
    let (mut declarations, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, (.., token)) in tokens.iter().enumerate() {
        if at > 0 && depth == 0 {
            // Only a comment right above a declaration belongs to it.
            let is_over = match tokens[start..at].iter().rfind(|it| it.0 != Lexeme::Comment) {
                None => breaks(at) > 1,
                Some((.., ";")) => OPENERS.contains(token) || breaks(at) > 0,
                Some((Lexeme::Sign, _, sign)) if !")]}".contains(sign) => false,
                Some(_) => breaks(at) > 0,
            };
            if is_over {
                declarations.push(&tokens[std::mem::replace(&mut start, at)..at]);
            }
        }
        match *token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    declarations.push(&tokens[start..]);
    let mut file = TestFile { text: text.to_owned(), ..TestFile::default() };
    for declaration in declarations {
        let code = Vec::from_iter(declaration.iter().filter(|it| it.0 != Lexeme::Comment).copied());
        match code[..] {
            [(.., "package"), name, ..] => file.preamble_end = end(&name),
            [_, _, ..] => file.parts.push(part(text, declaration, &code)),
            _ => {}
        }
    }
    (depth == 0).then_some(file)
}

/// `code` is the declaration without its comments.
fn part(text: &str, declaration: &[Token], code: &[Token]) -> Part {
    let (words, range) =
        (spelled(code), declaration[0].1..end(&declaration[declaration.len() - 1]));
    let is_qualifier = |three: &&[String]| three[0] != "." && three[2] == ".";
    let qualifiers = words.windows(3).filter(is_qualifier).map(|three| format!("{}.", three[1]));
    let mut part = Part {
        range: range.start..text[..range.end].trim_end_matches('\r').len(),
        checksum: checksum(&spelled(declaration).join(" ")),
        words: words.iter().cloned().chain(qualifiers).collect(),
        ..Part::default()
    };
    match Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["import", ..] => (part.kind, part.imports) = (Kind::Import, imports(text, code)),
        ["func", "(", ref receiver @ ..] => {
            let name = receiver.iter().take_while(|token| ![")", "["].contains(token)).last();
            part.name = name.copied().unwrap_or_default().to_owned();
        }
        ["func", name, ..] if name.starts_with("Test") => {
            let is_skip = |line: &&str| line.trim_start().starts_with("t.Skip");
            let body = text[code[0].1..range.end].split_once('{').unwrap_or_default().1;
            let rest = Vec::from_iter(body.lines().filter(|line| !is_skip(line))).join("\n");
            let rest =
                GO.tokens(&rest).filter(|it| !matches!(it.0, Lexeme::Space | Lexeme::Comment));
            (part.kind, part.name) = (Kind::Test, name.to_owned());
            part.behaviour = spelled(&Vec::from_iter(rest)).join(" ");
            let rows = body.lines().filter_map(|line| line.strip_prefix("\t\t{\""));
            part.rows = rows.filter_map(|row| Some(row.split_once('"')?.0.to_owned())).collect();
            part.is_ignored = body.lines().any(|line| is_skip(&line));
        }
        [_, "(", name, ..] | [_, name, ..] => part.name = name.to_owned(),
        _ => {}
    }
    part
}

/// In a block, each has a line of its own.
fn imports(text: &str, code: &[Token]) -> Vec<Import> {
    let import = |pair: &[Token]| {
        let (before, (Lexeme::Text, start, path)) = (pair[0], pair[1]) else { return None };
        let path = path.trim_matches(['"', '`']);
        let is_renamed = before.2 != "import" && (before.0 == Lexeme::Word || before.2 == ".");
        let name = if is_renamed { before.2 } else { path.rsplit('/').next()? };
        let range =
            text[..start].rfind('\n').map_or(0, |at| at + 1)..start + text[start..].find('\n')? + 1;
        Some(Import { name: name.to_owned(), path: path.to_owned(), range })
    };
    code.windows(2).filter_map(import).collect()
}

/// As Go's scanner gives them, and without the commas and semicolons that formatting decides.
fn spelled(tokens: &[Token]) -> Vec<String> {
    let texts = tokens.iter().map(|token| token.2).filter(|text| ![",", ";"].contains(text));
    texts.map(|text| text.replace('\r', "")).collect()
}

fn end((_, start, text): &Token) -> usize {
    start + text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_rests_on_the_tokens_of_the_scanner() {
        let text = "// Apart.\n\n// Above.\nfunc (s *stub[T]) F() {\n\tx := g(-1.5e-3, '\\'', \"\\\\\", `\n}\nfunc`)...\n}\n";
        let tokens = "// Above.|func|(|s|*|stub|[|T|]|)|F|(|)|{|x|:=|g|(|-|1.5e-3|'\\''|\"\\\\\"|`\n}\nfunc`|)|...|}";
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let [method] = &split(&text).unwrap().parts[..] else { panic!("not one declaration") };
            assert_eq!(method.checksum, checksum(&tokens.replace('|', " ")));
            assert_eq!((&*method.name, &text[method.range.clone()]), ("stub", text[11..].trim()));
        }
    }

    #[test]
    fn declarations_are_found_however_they_are_laid_out() {
        let text = "package p; import x \"a/b\"\n\t var a = 1 +\n2 // A.\ntype b int; func TestC(t *T) {\nt.Skip()\n}\n";
        let file = split(text).unwrap();
        let names = Vec::from_iter(file.parts.iter().map(|part| (&*part.name, part.is_ignored)));
        assert_eq!(names, [("", false), ("a", false), ("b", false), ("TestC", true)]);
        assert_eq!(file.source(&file.parts[1]), "var a = 1 +\n2 // A.");
        assert_eq!(Vec::from_iter(file.imports().map(|it| (&*it.name, &*it.path))), [("x", "a/b")]);
        assert!(split("func f() {").is_none());
    }
}
