//! Spells a test of a command line in Go.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use testwright_command::{Argument, Check, Statement, Stream, Syntax, Transcript, statements};
use testwright_lexer::{GO, Grammar};

use crate::source::{quote, unquote};

/// A longer text of several lines gets a literal for each.
const LONGEST_ON_A_LINE: usize = 70;

pub struct GoSyntax;

impl Syntax for GoSyntax {
    fn grammar(&self) -> &'static Grammar {
        &GO
    }

    fn unquote(&self, literal: &str) -> Option<Vec<u8>> {
        unquote(literal)
    }

    fn name(&self, words: &str) -> String {
        format!("TestMain_{}", words.to_upper_camel_case())
    }

    fn test(&self, name: &str, transcript: &Transcript) -> String {
        let mut lines = vec!["cli := newCommandLine(t)".to_owned()];
        lines.extend(statements(transcript).iter().map(|statement| match statement {
            Statement::Blank => String::new(),
            Statement::Call(method, all) => {
                let arguments = Vec::from_iter(all.iter().map(argument)).join(", ");
                format!("cli.{}({arguments})", method.to_lower_camel_case())
            }
            Statement::Run { arguments, is_first } => {
                format!(
                    "got {} cli.run({})",
                    if *is_first { ":=" } else { "=" },
                    argument(arguments)
                )
            }
            Statement::Check(check) => assertion(check),
        }));
        let indented = |line: &String| format!("{}\n", format!("\t{line}").trim_end());
        format!(
            "func {name}(t *testing.T) {{\n{}}}\n",
            String::from_iter(lines.iter().map(indented))
        )
    }
}

fn argument(argument: &Argument) -> String {
    match argument {
        Argument::Text(text) => quote(text),
        Argument::Texts(all) => Vec::from_iter(all.iter().map(|it| quote(it))).join(", "),
        Argument::Content(content) => bytes(content),
        Argument::Number(number) => number.to_string(),
    }
}

fn assertion(check: &Check) -> String {
    let of = |stream: &Stream| match stream {
        Stream::Stdout => "got.stdout".to_owned(),
        Stream::Stderr => "got.stderr".to_owned(),
        Stream::File(path) => format!("cli.read({})", quote(path)),
    };
    match check {
        Check::Code(code) => format!("cli.wantCode(got, {code})"),
        Check::Survives => {
            "if strings.Contains(got.stderr, \"goroutine \") {\n\t\tt.Error(got.stderr)\n\t}"
                .to_owned()
        }
        Check::Equals(stream, text) => format!("cli.wantText({}, {})", of(stream), long(text)),
        Check::Contains(stream, part) => format!("cli.wantPart({}, {})", of(stream), quote(part)),
        Check::Lines(stream, lines) => {
            let lines = Vec::from_iter(lines.iter().map(|line| quote(line))).join(", ");
            format!("cli.wantLines({}, {lines})", of(stream))
        }
        Check::Removed(path) => format!("cli.wantRemoved({})", quote(path)),
    }
}

fn long(text: &str) -> String {
    let lines = Vec::from_iter(text.split_inclusive('\n').map(quote));
    match text.len() > LONGEST_ON_A_LINE && lines.len() > 1 {
        true => format!("\"\"+\n\t\t{}", lines.join("+\n\t\t")),
        false => quote(text),
    }
}

fn bytes(content: &[u8]) -> String {
    match str::from_utf8(content) {
        Ok(text) => long(text),
        Err(_) => format!("\"{}\"", content.escape_ascii().to_string().replace("\\'", "'")),
    }
}
