//! Spells a test of a command line in Go.

use heck::ToUpperCamelCase;
use testwright_command::{Check, Entry, Stream, Syntax, Transcript};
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

    fn test(&self, name: &str, Transcript { scenario, checks, above, .. }: &Transcript) -> String {
        let mut lines = vec!["cli := newCommandLine(t)".to_owned()];
        let above = Vec::from_iter(above.iter().map(|name| quote(name))).join(", ");
        lines.extend((!above.is_empty()).then(|| format!("cli.requireNoneAbove({above})")));
        for (path, entry) in &scenario.files {
            lines.push(match entry {
                Entry::File(content) => format!("cli.write({}, {})", quote(path), bytes(content)),
                Entry::Folder => format!("cli.mkdir({})", quote(path)),
                Entry::Link(target) => format!("cli.symlink({}, {})", quote(target), quote(path)),
            });
        }
        for (name, value) in &scenario.variables {
            lines.push(format!("cli.setenv({}, {})", quote(name), quote(value)));
        }
        for (at, (step, checks)) in scenario.steps.iter().zip(checks).enumerate() {
            lines.extend((lines.len() > 1).then(String::new));
            lines.extend(
                (!step.input.is_empty()).then(|| format!("cli.stdin({})", bytes(&step.input))),
            );
            let arguments = Vec::from_iter(step.arguments().map(quote)).join(", ");
            lines.push(format!("got {} cli.run({arguments})", if at == 0 { ":=" } else { "=" }));
            lines.extend(checks.iter().map(assertion));
        }
        let indented = |line: &String| format!("{}\n", format!("\t{line}").trim_end());
        format!(
            "func {name}(t *testing.T) {{\n{}}}\n",
            String::from_iter(lines.iter().map(indented))
        )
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
