//! Spells a test of a command line in Rust.

use testwright_command::{Argument, Check, Statement, Stream, Syntax, Transcript, statements};
use testwright_lexer::{Grammar, RUST};

use crate::code::Code;
use crate::render;

const HELPER: &str = include_str!("helper.rs.txt");

const SORTED_LINES: &str = "fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.split_terminator('\\n').collect();
    lines.sort_unstable();
    lines
}
";

pub struct RustSyntax;

/// All that these tests of a program need.
pub fn helpers(program: &str, tests: &str) -> String {
    let sorting = if tests.contains("sorted_lines(") { SORTED_LINES } else { "" };
    format!("{}\n{sorting}", HELPER.replace("PROGRAM", program))
}

impl Syntax for RustSyntax {
    fn grammar(&self) -> &'static Grammar {
        &RUST
    }

    fn unquote(&self, literal: &str) -> Option<Vec<u8>> {
        match syn::parse_str(literal).ok()? {
            syn::Lit::Str(text) => Some(text.value().into()),
            syn::Lit::ByteStr(bytes) => Some(bytes.value()),
            syn::Lit::Char(char) => Some(char.value().to_string().into()),
            syn::Lit::Byte(byte) => Some(vec![byte.value()]),
            _ => None,
        }
    }

    fn name(&self, words: &str) -> String {
        let words = words.replace(|it: char| !it.is_ascii(), "");
        if syn::parse_str::<syn::Ident>(&words).is_ok() { words } else { format!("run_{words}") }
    }

    fn test(&self, name: &str, transcript: &Transcript) -> String {
        let mut lines = vec!["let mut cli = Cli::new();".to_owned()];
        lines.extend(statements(transcript).iter().map(|statement| match statement {
            Statement::Blank => String::new(),
            Statement::Call(method, all) => {
                format!("cli.{method}({});", Vec::from_iter(all.iter().map(argument)).join(", "))
            }
            Statement::Run { arguments, .. } => {
                format!("let output = cli.run({});", argument(arguments))
            }
            Statement::Check(check) => assertion(check),
        }));
        let indented = |line: &String| format!("{}\n", format!("    {line}").trim_end());
        format!("#[test]\nfn {name}() {{\n{}}}\n", String::from_iter(lines.iter().map(indented)))
    }
}

fn argument(argument: &Argument) -> String {
    match argument {
        Argument::Text(text) => quote(text),
        Argument::Texts(all) => {
            format!("&[{}]", Vec::from_iter(all.iter().map(|it| quote(it))).join(", "))
        }
        Argument::Content(content) => bytes(content),
        Argument::Number(number) => number.to_string(),
    }
}

fn assertion(check: &Check) -> String {
    let of = |stream: &Stream| match stream {
        Stream::Stdout => "output.stdout".to_owned(),
        Stream::Stderr => "output.stderr".to_owned(),
        Stream::File(path) => format!("cli.read({})", quote(path)),
    };
    match check {
        Check::Code(code) => format!("assert_eq!(output.code, {code});"),
        Check::Survives => {
            "assert!(![-1, 101].contains(&output.code), \"{}\", output.stderr);".to_owned()
        }
        Check::Equals(stream, text) => format!("assert_eq!({}, {});", of(stream), long(text)),
        Check::Contains(stream, part) => {
            format!("assert!({}.contains({}));", of(stream), quote(part))
        }
        Check::Lines(stream, lines) => {
            let lines = Vec::from_iter(lines.iter().map(|line| quote(line))).join(", ");
            format!("assert_eq!(sorted_lines(&{}), [{lines}]);", of(stream))
        }
        Check::Removed(path) => format!("assert!(!cli.exists({}));", quote(path)),
    }
}

fn quote(text: &str) -> String {
    plain(render::string(text).text)
}

fn long(text: &str) -> String {
    render::lines(text).map_or_else(|| quote(text), |lines| plain(lines.text))
}

fn plain(template: String) -> String {
    Code::new(template).expand(|_| String::new(), |_| String::new())
}

fn bytes(content: &[u8]) -> String {
    match str::from_utf8(content) {
        Ok(text) => long(text),
        Err(_) => format!("b\"{}\"", content.escape_ascii()),
    }
}
