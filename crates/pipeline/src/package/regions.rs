//! A subject's regions: which function holds each, and which are covered so far.

use std::collections::BTreeSet;

use testwright_model::Span;
use testwright_model::report::Lines;
use testwright_seam::Image;

use super::part::Part;
use crate::configure::filter::Choice;

/// Every list here runs parallel to the harness's own list of regions.
pub(crate) struct Regions {
    pub(crate) spans: Vec<Span>,
    /// The positions in `spans`, in source order.
    sorted: Vec<usize>,
}

impl Regions {
    pub(crate) fn new(spans: Vec<Span>) -> Self {
        let mut sorted: Vec<usize> = (0..spans.len()).collect();
        sorted.sort_by_key(|&position| &spans[position]);
        Self { spans, sorted }
    }

    pub(crate) fn of(image: &dyn Image) -> Self {
        Self::new(image.regions().to_vec())
    }

    /// The positions of the regions that lie inside `outer`.
    pub(crate) fn within<'a>(&'a self, outer: &'a Span) -> impl Iterator<Item = usize> + 'a {
        let starts_before = |line, column| {
            self.sorted.partition_point(|&position| {
                let span = &self.spans[position];
                (&span.file, span.line, span.column) < (&outer.file, line, column)
            })
        };
        let first = starts_before(outer.line, outer.column);
        let end = starts_before(outer.end_line, outer.end_column).max(first);
        self.sorted[first..end].iter().copied().filter(|&at| outer.contains(&self.spans[at]))
    }

    /// For each region, whether it was asked for and is not yet covered.
    ///
    /// A selected function's tests also cover what it calls, unless it is itself sought through its
    /// callers. A region outside every function lies in a macro's definition. It is then asked for
    /// if a selected function has no regions of its own and so came from a macro.
    pub(crate) fn wanted(&self, part: &Part, covered: &BTreeSet<Span>) -> Vec<bool> {
        let mut selected = part.items().filter(|(.., choice)| *choice == Choice::Selected);
        let from_macro = selected.any(|(_, item, _)| self.within(&item.span).next().is_none());
        let mut wanted = vec![!part.through_callers || from_macro; self.spans.len()];
        // Functions that one macro made can share regions, which a single selected one makes wanted.
        for choice in [Choice::Unselected, Choice::Excluded, Choice::Selected] {
            let value =
                choice == Choice::Selected || choice == Choice::Unselected && !part.through_callers;
            for (_, item, _) in part.items().filter(|(.., own)| *own == choice) {
                self.within(&item.span).for_each(|position| wanted[position] = value);
            }
        }
        let paired = wanted.into_iter().zip(&self.spans);
        paired.map(|(wanted, span)| wanted && !covered.contains(span)).collect()
    }
}

/// The lines of the spans, with neighbours joined.
pub(crate) fn lines_of(spans: &BTreeSet<Span>) -> Vec<Lines> {
    let mut runs: Vec<Lines> = Vec::new();
    for span in spans {
        let file = span.file.clone();
        match runs.last_mut() {
            Some(run) if run.file == file && span.line <= run.last + 1 => {
                run.last = run.last.max(span.end_line);
            }
            _ => runs.push(Lines { file, first: span.line, last: span.end_line }),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(file: &str, line: u32, end_line: u32) -> Span {
        Span { file: file.into(), line, column: 1, end_line, end_column: 9, ordinal: 0 }
    }

    #[test]
    fn finds_the_regions_inside_a_function() {
        let spans = [("a", 5, 5), ("b", 3, 3), ("a", 1, 1), ("a", 3, 4), ("a", 5, 6), ("a", 6, 6)];
        let regions = Regions::new(spans.map(|(file, from, to)| span(file, from, to)).into());
        assert_eq!(regions.within(&span("a", 3, 5)).collect::<Vec<_>>(), [3, 0]);
    }

    #[test]
    fn joins_neighbouring_lines_of_one_file() {
        let spans = [span("a", 1, 4), span("a", 2, 2), span("a", 5, 5), span("b", 6, 6)];
        let runs = lines_of(&spans.into());
        let runs: Vec<_> = runs.iter().map(|run| (&*run.file, run.first, run.last)).collect();
        assert_eq!(runs, [("a", 1, 5), ("b", 6, 6)]);
    }
}
