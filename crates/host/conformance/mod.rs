//! The contract of a harness, which every runtime must keep.
//!
//! A target includes this folder as a module of its tests, beside a function `specimen` that gives
//! the built [`Specimen`], or `None` after saying that the test is skipped.

mod details;
mod ends;

use std::fs;
use std::path::{Path, PathBuf};

use testwright_model::*;

/// A subject with these functions. Case and underscores in their names do not count.
///
/// | function | what it does |
/// |---|---|
/// | `parse(text)` | looks for the prefix `total=`, and fails with `no key` without it |
/// | `describe(error)` | gives the error's message |
/// | `guess(u64)` | compares with `0x12345678`, and on a match runs the line with `// right` |
/// | `divide(u64)` | divides by its argument, on the line with `// divides` |
/// | `blank(bytes)` | sets them to zero in place |
/// | `repeat(u64)` | gives a text of so many `a` |
/// | `echo_*` | give back a `flag`, a `char`, `floats` (two of 32 bits), `bytes` or a `map` from `i8` to text |
/// | `surroundings()` | gives a list of texts, each of which depends on the surroundings |
/// | `misbehave(text)` | does what the tests in `ends.rs` say |
pub struct Specimen {
    pub folder: PathBuf,
    /// Its one source file, within the folder.
    pub file: &'static str,
    pub api: Api,
    pub regions: Vec<Span>,
    pub start: Box<dyn Fn() -> Box<dyn Harness>>,
    /// A call fails by an exception, so that only a look at that can follow it.
    pub throws: bool,
}

impl Specimen {
    fn program(&self, calls: &[(&str, &[Arg])]) -> Program {
        let plain = |name: &str| name.replace('_', "").to_lowercase();
        let call = |(name, args): &(&str, &[Arg])| {
            let is_it = |item: ItemId| plain(self.api[item].own_name()) == plain(name);
            let found = self.api.usable_functions().find(|(_, it)| it.item.is_some_and(is_it));
            let arg = |arg: &Arg| match arg {
                Arg::Literal(Value::Unsigned(number)) => Arg::Literal(self.number(*number)),
                other => other.clone(),
            };
            let function = found.unwrap_or_else(|| panic!("no {name}")).0;
            Call { function, args: args.iter().map(arg).collect() }
        };
        Program { calls: calls.iter().map(call).collect() }
    }

    /// Some languages have only signed ones.
    fn number(&self, number: u128) -> Value {
        let is_unsigned = |ty: &Type| matches!(ty.shape, Shape::Int { signed: false, .. });
        match self.api.types.iter().any(is_unsigned) {
            true => Value::Unsigned(number),
            false => Value::Signed(number as i128),
        }
    }

    /// In a harness of its own.
    fn once(&self, calls: &[(&str, &[Arg])], detail: Detail) -> Outcome {
        (self.start)().run(&[self.program(calls)], detail).unwrap().outcomes.remove(0).1
    }

    fn line_with(&self, mark: &str) -> u32 {
        let source = fs::read_to_string(self.folder.join(self.file)).unwrap();
        source.lines().position(|line| line.contains(mark)).unwrap() as u32 + 1
    }
}

/// Fails if a runtime's copy of the protocol is not this text, after making it so.
pub fn assert_current(path: &Path, text: &str) {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::write(path, text).unwrap();
        panic!("{} was out of date, and has been generated again", path.display());
    }
}

fn string(text: &str) -> Value {
    Value::Text(text.to_owned())
}

fn text(text: &str) -> Arg {
    Arg::Literal(string(text))
}

fn number(number: u128) -> Arg {
    Arg::Literal(Value::Unsigned(number))
}
