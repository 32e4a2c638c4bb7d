//! What the subject's source says about its functions and their branches.

use std::collections::BTreeMap;

use testwright_model::{Api, Case, ItemId, RegionId, Span};

use super::guards;
use super::promises::Promises;

#[derive(Clone, Debug, Default)]
pub struct Clues {
    promises: BTreeMap<ItemId, Promises>,
    guards: BTreeMap<RegionId, Guard>,
}

/// The condition under which a region runs.
#[derive(Clone, Debug)]
pub(super) struct Guard {
    pub words: String,
    /// The function that it is in.
    pub owner: Option<ItemId>,
    /// It is about a field or a case, which a caller can know, and not about some variable.
    pub is_outward: bool,
}

impl Clues {
    /// Those that bear on these cases. `read` gives the text of a span's file.
    pub fn gather<'a>(
        api: &Api,
        regions: &[Span],
        cases: impl IntoIterator<Item = &'a Case>,
        read: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let (mut clues, mut files) = (Self::default(), BTreeMap::<String, Vec<String>>::new());
        let lines_of = |text: String| text.lines().map(str::to_owned).collect();
        let load = |file: &str| read(file).map(lines_of).unwrap_or_default();
        for case in cases {
            for item in case.program.calls.iter().filter_map(|call| api[call.function].item) {
                let span = &api[item].span;
                let lines = files.entry(span.file.clone()).or_insert_with(|| load(&span.file));
                let read = || Promises::of(&comment_above(lines, span), &api[item].name);
                clues.promises.entry(item).or_insert_with(read);
            }
            for &region in &case.new_regions {
                let span = &regions[region.index()];
                let lines = files.entry(span.file.clone()).or_insert_with(|| load(&span.file));
                let known = api.conditions.get(&region);
                let guard =
                    known.map_or_else(|| guards::of(lines, span), |it| guards::of_known(it));
                if let Some((words, is_outward)) = guard {
                    let owner = api.items.iter().position(|item| item.span.contains(span));
                    clues
                        .guards
                        .insert(region, Guard { words, owner: owner.map(ItemId::new), is_outward });
                }
            }
        }
        clues
    }

    pub(super) fn summary(&self, item: ItemId) -> Option<&String> {
        self.promises(item)?.summary.as_ref()
    }

    pub(super) fn promises(&self, item: ItemId) -> Option<&Promises> {
        self.promises.get(&item)
    }

    pub(super) fn guard(&self, region: RegionId) -> Option<&Guard> {
        self.guards.get(&region)
    }
}

/// The comment before a definition, without its marks.
fn comment_above(lines: &[String], definition: &Span) -> String {
    let above = lines.get(..definition.line.saturating_sub(1) as usize).unwrap_or_default();
    let above = above.iter().rev().map(|line| line.trim());
    let is_comment = |line: &&str| line.starts_with(['/', '*']);
    let mut comment: Vec<_> =
        above.take_while(|line| is_comment(line) || line.starts_with(['#', '@'])).collect();
    comment.retain(is_comment);
    let lines = comment.into_iter().rev().map(|line| line.trim_end_matches("*/"));
    Vec::from_iter(lines.map(|line| line.trim_start_matches(['/', '*']).trim())).join("\n")
}
