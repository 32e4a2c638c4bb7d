//! Works out which regions and which functions an edit of the source touches.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{ItemId, RegionId, Span};

use super::{Both, Version};

/// The lists of regions hold those of the new version, and then those of the old.
pub struct Aim {
    pub regions: Vec<Span>,
    /// For each region.
    pub edited: Vec<bool>,
    /// For each edited region, a number that it shares with those of its function in both versions.
    pub changes: Vec<Option<usize>>,
    /// For each region, the innermost item of its own version that holds it.
    pub owners: Both<Vec<Option<ItemId>>>,
    /// For each item.
    pub edited_items: Both<Vec<bool>>,
}

impl Aim {
    pub fn new(versions: &Both<Version>) -> Self {
        let owners = versions.as_ref().map(|version| owners(version, version.regions));
        let edited = versions.as_ref().map(edited_regions);
        let edited_items = versions.as_ref().zip(owners.as_ref().zip(edited.as_ref())).map(
            |(version, (owners, edited))| {
                let mut items = vec![false; version.api.items.len()];
                for (owner, _) in owners.iter().zip(edited).filter(|(_, edited)| **edited) {
                    owner.inspect(|owner| items[owner.index()] = true);
                }
                items
            },
        );
        let mut names = BTreeMap::new();
        let sides = versions.as_ref().zip(owners.as_ref().zip(edited.as_ref()));
        let changes = sides.map(|(version, (owners, edited))| {
            let change = |((span, owner), edited): ((&Span, &Option<ItemId>), &bool)| {
                let name = || owner.map_or_else(|| span.file.clone(), |it| version.api[it].path());
                let next = names.len();
                edited.then(|| *names.entry(name()).or_insert(next))
            };
            Vec::from_iter(version.regions.iter().zip(owners).zip(edited).map(change))
        });
        // No file has such a name, so nothing takes these for the neighbours of new regions.
        let apart = |span: &Span| Span { file: format!("\0{}", span.file), ..span.clone() };
        let old_regions = versions.old.regions.iter().map(apart);
        Self {
            regions: versions.new.regions.iter().cloned().chain(old_regions).collect(),
            edited: [edited.new, edited.old].concat(),
            changes: [changes.new, changes.old].concat(),
            owners,
            edited_items,
        }
    }

    pub fn edited_regions(&self) -> impl Iterator<Item = RegionId> {
        (0..self.edited.len()).filter(|at| self.edited[*at]).map(RegionId::new)
    }

    /// For each region, whether it lies in an edited function or in one of these callers.
    pub fn wanted(&self, callers: &BTreeSet<ItemId>) -> Vec<bool> {
        let new = self.owners.new.iter().map(|owner| {
            owner.is_some_and(|item| self.edited_items.new[item.index()] || callers.contains(&item))
        });
        let old = (self.owners.old.iter())
            .map(|owner| owner.is_some_and(|item| self.edited_items.old[item.index()]));
        new.chain(old).zip(&self.edited).map(|(wanted, edited)| wanted || *edited).collect()
    }
}

/// An edit between the regions of a function, as of an operator, counts for the region before it.
fn edited_regions(version: &Version) -> Vec<bool> {
    let regions = version.regions;
    let by_file = positions_by_file(regions.iter());
    let mut edited = vec![false; regions.len()];
    for (edit, owner) in version.edits.iter().zip(owners(version, version.edits)) {
        let nearby = by_file.get(edit.file.as_str()).into_iter().flatten().copied();
        let overlaps =
            |at: &usize| start(&regions[*at]) < end(edit) && start(edit) < end(&regions[*at]);
        let mut touched: Vec<usize> = nearby.clone().filter(overlaps).collect();
        if let Some(owner) = owner.filter(|_| touched.is_empty()) {
            let own = nearby.filter(|at| version.api[owner].span.contains(&regions[*at]));
            let earlier = own.filter(|at| start(&regions[*at]) <= start(edit));
            touched.extend(earlier.max_by_key(|at| start(&regions[*at])));
        }
        touched.into_iter().for_each(|at| edited[at] = true);
    }
    edited
}

fn owners(version: &Version, spans: &[Span]) -> Vec<Option<ItemId>> {
    let items = &version.api.items;
    let by_file = positions_by_file(items.iter().map(|item| &item.span));
    let owner = |span: &Span| {
        let holders = by_file.get(span.file.as_str())?.iter().copied();
        let holders = holders.filter(|at| items[*at].span.contains(span));
        holders.max_by_key(|at| start(&items[*at].span)).map(ItemId::new)
    };
    spans.iter().map(owner).collect()
}

fn positions_by_file<'a>(spans: impl Iterator<Item = &'a Span>) -> BTreeMap<&'a str, Vec<usize>> {
    let mut by_file: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (position, span) in spans.enumerate() {
        by_file.entry(&span.file).or_default().push(position);
    }
    by_file
}

fn start(span: &Span) -> (u32, u32) {
    (span.line, span.column)
}

fn end(span: &Span) -> (u32, u32) {
    (span.end_line, span.end_column)
}
