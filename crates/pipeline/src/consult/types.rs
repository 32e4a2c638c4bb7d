//! Asks for a value of each type that the search could not build, the types that it needs first.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::consult::{Briefing, Goal};
use testwright_model::{ItemId, TypeId};
use testwright_target_common::answers;

use super::probe::Probe;
use super::{Consultant, Inquiry, fenced};
use crate::Error;
use crate::configure::filter::Choice;
use crate::package::Part;

/// By the position of its sheet, the verified code of each type that was asked for, if any came.
pub(super) type Values = BTreeMap<usize, Option<String>>;

struct Walk<'w, 'a> {
    consultant: &'w mut Consultant<'a>,
    part: &'w mut Part,
    briefing: &'w Briefing,
    probe: &'w Probe,
    /// For each type.
    buildable: Vec<bool>,
    values: Values,
}

pub(super) fn ask(
    consultant: &mut Consultant,
    part: &mut Part,
    briefing: &Briefing,
    probe: &Probe,
) -> Result<Values, Error> {
    let buildable = buildable(part, probe);
    let lacking = lacking(part, probe, &buildable);
    let mut walk = Walk { consultant, part, briefing, probe, buildable, values: Values::new() };
    for ty in lacking {
        if let Some(sheet) = briefing.sheets.iter().position(|sheet| sheet.ty == Some(ty)) {
            walk.visit(sheet)?;
        }
    }
    Ok(walk.values)
}

/// What a question says of a type that it needs.
pub(super) fn describe(briefing: &Briefing, values: &Values, position: usize) -> String {
    let sheet = &briefing.sheets[position];
    match values.get(&position) {
        Some(Some(code)) => {
            format!("This is known to give a `{}`:\n{}", sheet.name, fenced(briefing, code))
        }
        _ => format!("There is no example of a `{}`. {}", sheet.name, sheet.description),
    }
}

impl Walk<'_, '_> {
    fn visit(&mut self, position: usize) -> Result<(), Error> {
        // A type that is under way has no value yet, so a cycle ends in its description.
        if self.is_buildable(position) || self.values.contains_key(&position) {
            return Ok(());
        }
        self.values.insert(position, None);
        let (briefing, sheet) = (self.briefing, &self.briefing.sheets[position]);
        sheet.needs.iter().try_for_each(|need| self.visit(*need))?;
        // With those at hand, a maker that cannot fail does the rest.
        if self.is_buildable(position) {
            return Ok(());
        }
        let mut paragraphs = vec![format!(
            "Write an expression, or statements that end in one, for a typical valid value of `{}`.",
            sheet.name
        )];
        paragraphs.extend((!sheet.source.is_empty()).then(|| fenced(briefing, &sheet.source)));
        paragraphs.extend(sheet.needs.iter().map(|need| describe(briefing, &self.values, *need)));
        let inquiry = Inquiry {
            goal: Goal::Value(position),
            about: sheet.name.clone(),
            topic: format!("type {}\n{}", sheet.name, sheet.source),
            text: paragraphs.join("\n\n"),
            briefing,
        };
        if let Some((code, program)) = self.consultant.ask(self.part, inquiry)?.pop() {
            self.values.insert(position, Some(code));
            self.part.advice.programs.extend((!program.calls.is_empty()).then_some(program));
            self.buildable = buildable(self.part, self.probe);
        }
        Ok(())
    }

    fn is_buildable(&self, sheet: usize) -> bool {
        self.briefing.sheets[sheet].ty.is_some_and(|ty| self.buildable[ty.index()])
    }
}

/// For each type, whether the probe had a value of it, or a function that cannot fail gives one.
fn buildable(part: &Part, probe: &Probe) -> Vec<bool> {
    let returns = |item: ItemId| {
        part.choices[item.index()] != Choice::Excluded
            && !matches!(probe.obstacle(item), "always-panics" | "denied" | "hangs" | "aborts")
    };
    answers::obtainable(part.subject.api(), probe.made.iter().copied(), |function| {
        !function.returns.is_fallible() && function.item.is_none_or(returns)
    })
}

/// The types that keep selected functions from being called, those that keep the most first.
fn lacking(part: &Part, probe: &Probe, buildable: &[bool]) -> Vec<TypeId> {
    let api = part.subject.api();
    let mut kept: BTreeMap<TypeId, BTreeSet<ItemId>> = BTreeMap::new();
    for (position, item, choice) in part.items() {
        let id = ItemId::new(position);
        let is_stuck = item.uncallable.is_some() || probe.obstacle(id) == "no-arguments";
        if choice != Choice::Selected || !is_stuck || probe.missing_in(&item.span).next().is_none()
        {
            continue;
        }
        let own = api.usable_functions().filter(|(_, function)| function.item == Some(id));
        let lacks = own.map(|(_, function)| {
            Vec::from_iter(
                function.params.iter().map(|it| it.ty).filter(|ty| !buildable[ty.index()]),
            )
        });
        for ty in lacks.min_by_key(Vec::len).unwrap_or_default() {
            kept.entry(ty).or_default().insert(id);
        }
    }
    let mut types: Vec<TypeId> = kept.keys().copied().collect();
    types.sort_by_key(|ty| std::cmp::Reverse(kept[ty].len()));
    types
}
