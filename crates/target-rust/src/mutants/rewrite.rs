//! Splices the switches into a source file without moving a line, and remembers who wrote what.

use std::cmp::Reverse;
use std::ops::Range;

use super::operators;
use super::sites::{Form, Site};

/// Stands for the path of the runtime's switches. A raw NUL is in no code that we copy.
pub const SWITCHES: &str = "\0";

#[derive(Default)]
pub struct Rewritten {
    pub text: String,
    /// In order.
    insertions: Vec<Insertion>,
}

struct Insertion {
    /// In the new text.
    range: Range<usize>,
    /// Where the original goes on after it.
    resumes: usize,
    site: usize,
    alternative: Option<usize>,
}

/// Numbers the mutants from `next` on, and leaves it behind the last.
pub fn rewrite(original: &str, sites: &[Site], switches: &str, next: &mut usize) -> Rewritten {
    let mut splices = Vec::new();
    for (position, site) in sites.iter().enumerate() {
        if !site.alternatives.is_empty() || matches!(site.form, Form::Loop | Form::Const(_)) {
            Splicer { original, site, position, first: *next, splices: &mut splices }.splice();
            *next += site.alternatives.len();
        }
    }
    // At one offset, inner sites close before outer ones, and then outer ones open before inner.
    splices.sort_by_key(|splice| {
        let closing = splice.closes.then_some(splice.site);
        (splice.replaced.start, Reverse(closing), splice.site)
    });
    let (mut rewritten, mut copied) = (Rewritten::default(), 0);
    for Splice { replaced, text, site, alternative, .. } in splices {
        rewritten.text += &original[copied..replaced.start.max(copied)];
        copied = copied.max(replaced.end);
        let start = rewritten.text.len();
        rewritten.text += &text.replace(SWITCHES, switches);
        let range = start..rewritten.text.len();
        rewritten.insertions.push(Insertion { range, resumes: copied, site, alternative });
    }
    rewritten.text += &original[copied..];
    rewritten
}

impl Rewritten {
    /// Both count from 1, and the column in characters.
    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let lines = self.text.split_inclusive('\n').take(line.checked_sub(1)?);
        let start: usize = lines.map(str::len).sum();
        Some(start + self.text[start..].char_indices().nth(column.checked_sub(1)?)?.0)
    }

    /// The site that inserted the text at this offset, and the alternative if it is of only one.
    pub fn author(&self, offset: usize) -> Option<(usize, Option<usize>)> {
        let insertion = self.latest(offset).filter(|one| one.range.contains(&offset))?;
        Some((insertion.site, insertion.alternative))
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        self.latest(offset).map_or(offset, |one| one.resumes + offset.saturating_sub(one.range.end))
    }

    fn latest(&self, offset: usize) -> Option<&Insertion> {
        self.insertions[..self.insertions.partition_point(|one| one.range.start <= offset)].last()
    }
}

struct Splice {
    replaced: Range<usize>,
    text: String,
    closes: bool,
    site: usize,
    alternative: Option<usize>,
}

/// Prints the switch of one site.
struct Splicer<'a> {
    original: &'a str,
    site: &'a Site,
    position: usize,
    /// The number of its first mutant.
    first: usize,
    splices: &'a mut Vec<Splice>,
}

impl Splicer<'_> {
    fn splice(&mut self) {
        let first = self.first;
        match &self.site.form {
            Form::Arithmetic(operator) => self.arithmetic(operator),
            Form::Comparison(operator) => {
                let orders = self.operators(operator, operators::orders);
                self.open(format!(" {SWITCHES}::compare({first}, &{orders:?}, &("));
                self.replace(operator, "), &(");
                self.close("))");
            }
            // An `if` drops the temporaries of each operand when the operator would.
            Form::Logic(operator) => {
                let which = format!("{first}, {}", &self.original[operator.clone()] == "&&");
                self.open(format!("(if {SWITCHES}::needs_right({which}, "));
                self.replace(operator, format!(") {{ {SWITCHES}::with_right({which}, "));
                self.close(format!(") }} else {{ {SWITCHES}::without_right({which}) }})"));
            }
            Form::Unary(operator) => {
                let sign = &self.original[operator.clone()];
                self.replace(operator, "(match (");
                self.close(format!(
                    ") {{ __x => if !{SWITCHES}::on({first}) {{ {sign}__x }} else {{ __x }} }})"
                ));
            }
            Form::Operand { and } => {
                let (sign, operator) = if *and { ("!", "||") } else { ("", "&&") };
                let keeps = format!("{sign}{SWITCHES}::keeps({first})");
                self.wrap(
                    format!(" ({keeps} {operator} {SWITCHES}::with_right({first}, {and}, "),
                    "))",
                );
            }
            Form::Swap(between) => {
                let code = &self.site.code;
                let left = &self.original[code.start..between.start];
                let right = &self.original[between.end..code.end];
                let unless = format!("if !{SWITCHES}::on({first}) {{ ");
                self.open(&unless);
                self.replace(&(between.start..between.start), format!(" }} else {{ {right} }}"));
                self.replace(&(between.end..between.end), unless);
                self.close(format!(" }} else {{ {left} }}"));
            }
            Form::Method { dot, borrows } => {
                let (lent, held) = if *borrows { ("&", "(*__x)") } else { ("", "__x") };
                self.open(format!("(match {lent}("));
                self.replace(
                    &(*dot..*dot),
                    format!(") {{ __x => if !{SWITCHES}::on({first}) {{ {held}"),
                );
                self.alternatives(true, |_, code| format!(" }} else {{ {code} }} }})"));
            }
            Form::Expression => {
                self.open("(");
                self.alternatives(false, |mutant, code| {
                    format!("if {SWITCHES}::on({mutant}) {{ {code} }} else ")
                });
                self.open("{ ");
                self.close(" })");
            }
            Form::Negation => self.wrap(format!(" {SWITCHES}::negate({first}, "), ")"),
            Form::Guard => self.wrap(format!(" {SWITCHES}::force({first}, "), ")"),
            Form::Statement => self.wrap(format!("if !{SWITCHES}::on({first}) {{ "), " }"),
            Form::Arm => self.open(format!(" if !{SWITCHES}::on({first}) ")),
            Form::Result => self.alternatives(false, |mutant, code| {
                format!("if {SWITCHES}::on({mutant}) {{ return {code}; }} ")
            }),
            Form::Const(_) => self.replace(&self.site.code, ""),
            Form::Loop => self.open(format!("{SWITCHES}::step(); ")),
        }
    }

    /// The operands are evaluated once. The operator as written comes first and alone gives the
    /// result its type, so that an alternative that does not compile hides no other error.
    fn arithmetic(&mut self, operator: &Range<usize>) {
        let (first, written) = (self.first, &self.original[operator.clone()]);
        let signs = self.operators(operator, |operator| operator.as_bytes()[0]);
        self.open("(match (");
        self.replace(operator, ",");
        self.close(format!(
            ") {{ (__l, __r) => {{ let __v; match {SWITCHES}::choose({first}, &{signs:?}, &__l, &__r) {{ \
             0 => {{ __v = __l {written} __r; }} "
        ));
        let last = first + self.site.alternatives.len() - 1;
        self.alternatives(true, |mutant, operator| {
            let pattern =
                if mutant == last { "_".to_owned() } else { (mutant - first + 1).to_string() };
            format!("{pattern} => {{ __v = __l {operator} __r; }} ")
        });
        self.close("} __v } })");
    }

    /// The operator as written and then its alternatives, each as the runtime knows it.
    fn operators(&self, written: &Range<usize>, encode: fn(&str) -> u8) -> Vec<u8> {
        let others = self.site.alternatives.iter().map(|other| other.code.as_str());
        [&self.original[written.clone()]].into_iter().chain(others).map(encode).collect()
    }

    fn alternatives(&mut self, closes: bool, print: impl Fn(usize, &str) -> String) {
        for (position, alternative) in self.site.alternatives.iter().enumerate() {
            self.insert(closes, Some(position), print(self.first + position, &alternative.code));
        }
    }

    fn wrap(&mut self, before: String, after: &str) {
        self.open(before);
        self.close(after);
    }

    fn open(&mut self, text: impl Into<String>) {
        self.insert(false, None, text.into());
    }

    fn close(&mut self, text: impl Into<String>) {
        self.insert(true, None, text.into());
    }

    fn insert(&mut self, closes: bool, alternative: Option<usize>, text: String) {
        let at = if closes { self.site.code.end } else { self.site.code.start };
        self.splices.push(Splice {
            replaced: at..at,
            text,
            closes,
            site: self.position,
            alternative,
        });
    }

    fn replace(&mut self, operator: &Range<usize>, text: impl Into<String>) {
        let (replaced, text, site) = (operator.clone(), text.into(), self.position);
        self.splices.push(Splice { replaced, text, closes: false, site, alternative: None });
    }
}
