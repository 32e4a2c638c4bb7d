//! Turns the coverage of regions into that of lines.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use testwright_model::Span;
use testwright_model::report::LineCoverage;
use testwright_model::target::Sources;

#[derive(Clone, Copy)]
pub(crate) struct Regions<'a> {
    pub(crate) all: &'a BTreeSet<Span>,
    /// Run by the existing tests.
    pub(crate) before: &'a BTreeSet<Span>,
    /// Run by the existing and the new tests.
    pub(crate) after: &'a BTreeSet<Span>,
}

/// The spans name files from `root`. One that cannot be read is left out.
pub(crate) fn of_files(sources: &dyn Sources, root: &Path, regions: Regions) -> Vec<LineCoverage> {
    let all = Vec::from_iter(regions.all);
    let of_file = |spans: &[&Span]| {
        let file = spans[0].file.clone();
        let text = sources.read(&root.join(&file))?;
        Some(LineCoverage { file, ..of_text(&text, spans, regions) })
    };
    all.chunk_by(|one, other| one.file == other.file).filter_map(of_file).collect()
}

fn of_text(text: &[u8], spans: &[&Span], regions: Regions) -> LineCoverage {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let lines: Vec<&[u8]> = text.split(|byte| *byte == b'\n').collect();
    let mut coverage = LineCoverage::default();
    for ((number, line), owners) in (1..).zip(&lines).zip(owners(&lines, spans)) {
        let present = with_code(line, &owners);
        let ran = |span: &&Span| regions.after.contains(span);
        let list = match present.iter().any(ran) {
            _ if present.is_empty() => continue,
            false => &mut coverage.missed,
            true if present.iter().any(|span| ran(span) && !regions.before.contains(span)) => {
                &mut coverage.new
            }
            true => &mut coverage.old,
        };
        list.push(number);
        if present.iter().any(ran) && !present.iter().all(ran) {
            coverage.partial.push(number);
        }
    }
    coverage
}

/// The innermost region at each byte of each line. Compilers count columns in bytes.
fn owners<'a>(lines: &[&[u8]], spans: &[&'a Span]) -> Vec<Vec<Option<&'a Span>>> {
    let mut owners: Vec<_> = lines.iter().map(|line| vec![None; line.len()]).collect();
    let mut outer_first = spans.to_vec();
    outer_first.sort_by_key(|it| (it.line, it.column, Reverse((it.end_line, it.end_column))));
    for span in outer_first {
        for number in span.line.max(1)..=span.end_line {
            let Some(line) = owners.get_mut(number as usize - 1) else { break };
            let offset = |column: u32| (column.saturating_sub(1) as usize).min(line.len());
            let start = if number == span.line { offset(span.column) } else { 0 };
            let end = if number == span.end_line { offset(span.end_column) } else { line.len() };
            line[start..end.max(start)].fill(Some(span));
        }
    }
    owners
}

/// The regions that have code on the line. The bracket with which a longer one opens or closes is
/// no code, but a region of this line alone always is: a lone `}` can stand for an absent `else`.
fn with_code<'a>(line: &[u8], owners: &[Option<&'a Span>]) -> Vec<&'a Span> {
    let mut present = Vec::new();
    let mut rest = line;
    for stretch in owners.chunk_by(|one, other| one == other) {
        let text;
        (text, rest) = rest.split_at(stretch.len());
        let Some(span) = stretch[0] else { continue };
        let start = text.iter().position(|byte| !b" \t\r{}()[];,".contains(byte));
        let has_code = start.is_some_and(|start| !text[start..].starts_with(b"//"));
        if has_code || span.line == span.end_line {
            present.push(span);
        }
    }
    present
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "fn f(é: u8) {
    if a {
        never();
    } // Done.

    // A comment.
    if b { fresh() } else { never() }
    old();
}
";

    fn span((line, column): (u32, u32), (end_line, end_column): (u32, u32)) -> Span {
        Span { file: "a".into(), line, column, end_line, end_column, ordinal: 0 }
    }

    #[test]
    fn a_line_has_the_state_of_its_innermost_regions() {
        let (whole, fresh) = (span((1, 1), (9, 2)), span((7, 12), (7, 19)));
        let missed = [span((2, 10), (4, 6)), span((7, 29), (7, 36))];
        let before = BTreeSet::from([whole.clone()]);
        let after = BTreeSet::from([whole, fresh]);
        let all = &after | &missed.into();
        let regions = Regions { all: &all, before: &before, after: &after };
        for text in [TEXT.to_owned(), format!("\u{feff}{}", TEXT.replace('\n', "\r\n"))] {
            let lines = of_text(text.as_bytes(), &Vec::from_iter(&all), regions);
            assert_eq!(
                [lines.old, lines.new, lines.missed, lines.partial],
                [vec![1, 2, 8], vec![7], vec![3], vec![7]]
            );
        }
    }

    #[test]
    fn regions_beyond_a_file_that_has_shrunk_do_no_harm() {
        let all = BTreeSet::from([span((1, 2), (40, 1)), span((1, 90), (1, 99))]);
        let none = BTreeSet::new();
        let regions = Regions { all: &all, before: &none, after: &none };
        assert_eq!(of_text(b"code", &Vec::from_iter(&all), regions).missed, [1]);
    }
}
