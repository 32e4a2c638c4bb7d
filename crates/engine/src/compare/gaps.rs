//! Lists what a comparison says nothing about, each with its cause.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{Api, Item, ItemId, Reason, RegionId};

use super::aim::Aim;
use super::bridge::Bridge;
use super::ledger::Ledger;
use super::{Gap, Task};
use crate::Use;

pub fn list(
    task: &Task,
    bridge: &Bridge,
    aim: &Aim,
    ledger: &Ledger,
    doubts: &BTreeMap<ItemId, Reason>,
) -> Vec<Gap> {
    let (old, new) = (task.versions.old.api, task.versions.new.api);
    let common = || bridge.joint.usable_functions();
    let shared: BTreeSet<ItemId> = common().filter_map(|(_, function)| function.item).collect();
    let shared_in_old: BTreeSet<ItemId> =
        common().filter_map(|(id, _)| old[bridge.counterpart(id)?].item).collect();
    let (old_names, new_names) =
        (unmatched_names(old, &shared_in_old), unmatched_names(new, &shared));
    let unreached = unreached_lines(aim, ledger);

    let mut gaps = Vec::new();
    for (id, item) in under_test(new, &task.uses.new) {
        let missed = unreached.get(&id).map(unreached_reason);
        let reason = match &item.uncallable {
            _ if !is_offered(item) => missed,
            _ if ledger.compared.contains(&id) => doubts.get(&id).cloned().or(missed),
            _ if shared.contains(&id) => Some(match ledger.denials.get(&id) {
                Some(effect) => Reason::new("denied", format!("the sandbox denied: {effect}")),
                None => Reason::new("not-called", "no call of it could be made in both versions"),
            }),
            _ if !old_names.contains(&*item.name) => Some(Reason::new("added", "it is new")),
            Some(reason) => Some(reason.clone()),
            None => Some(Reason::new("signature", "its signature or its path has changed")),
        };
        gaps.extend(reason.map(|reason| Gap { item: id, in_old: false, reason }));
    }
    for (id, item) in under_test(old, &task.uses.old) {
        if is_offered(item) && !shared_in_old.contains(&id) && !new_names.contains(&*item.name) {
            let reason = Reason::new("removed", "only the earlier version has it");
            gaps.push(Gap { item: id, in_old: true, reason });
        }
    }
    gaps
}

fn under_test<'a>(api: &'a Api, uses: &'a [Use]) -> impl Iterator<Item = (ItemId, &'a Item)> {
    let all = api.items.iter().enumerate();
    all.filter(|(at, _)| uses[*at] == Use::Test).map(|(at, item)| (ItemId::new(at), item))
}

/// Private functions are compared through their callers, unless they were made callable.
fn is_offered(item: &Item) -> bool {
    item.public || item.uncallable.is_none()
}

/// A function of another module may have the same name, and accounts for nothing if it is compared.
fn unmatched_names<'a>(api: &'a Api, matched: &BTreeSet<ItemId>) -> BTreeSet<&'a str> {
    let items = api.items.iter().enumerate();
    let unmatched =
        items.filter(|(at, item)| is_offered(item) && !matched.contains(&ItemId::new(*at)));
    unmatched.map(|(_, item)| item.name.as_str()).collect()
}

/// For each item of the new version, the lines of its edited regions that never ran.
fn unreached_lines(aim: &Aim, ledger: &Ledger) -> BTreeMap<ItemId, BTreeSet<u32>> {
    let mut lines: BTreeMap<ItemId, BTreeSet<u32>> = BTreeMap::new();
    for (region, owner) in aim.owners.new.iter().enumerate() {
        let is_missed = aim.edited[region] && !ledger.reached.contains(&RegionId::new(region));
        if let Some(owner) = owner.filter(|_| is_missed) {
            lines.entry(owner).or_default().insert(aim.regions[region].line);
        }
    }
    lines
}

fn unreached_reason(lines: &BTreeSet<u32>) -> Reason {
    let (first, more) = (lines.first().copied().unwrap_or_default(), lines.len() - 1);
    let more = if more == 0 { String::new() } else { format!(" and {more} more") };
    Reason::new("unreached", format!("no compared call ran the edit on line {first}{more}"))
}
