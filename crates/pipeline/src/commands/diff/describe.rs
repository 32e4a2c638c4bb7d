//! Puts what the engine found into the words of a report.

use testwright_engine::compare::{self, Behaviour, Both, Gap};
use testwright_model::law::Inferred;
use testwright_model::report::{BrokenLaw, Difference, Uncompared, Version};
use testwright_model::{Api, Place};
use testwright_seam::{Extent, Subject};

use super::values::{self, Typed};
use crate::package::Part;

pub(super) fn difference(
    found: &compare::Difference,
    part: &Part,
    old: &dyn Subject,
) -> Difference {
    let (new, Both { old: before, new: after }) = (&*part.subject, &found.conduct);
    let (api, calls) = (new.api(), &after.program.calls);
    let item = api[calls[found.culprit].function].item.map(|item| &api[item]);
    let (test, passes) = match (&before.case, &after.case) {
        (_, Some(case)) => (new.printer().test(case, Extent::File), Some(Version::After)),
        (Some(case), None) => (old.printer().test(case, Extent::File), Some(Version::Before)),
        (None, None) => (new.printer().reproducer(&after.program), None),
    };
    let last = &api[calls[calls.len() - 1].function];
    let argument = match found.place {
        Place::Result => None,
        Place::Argument(index) => Some(last.params[index].name.clone()),
    };
    let null = new.printer().dialect().habits().absent;
    let apis = Both { old: old.api(), new: api };
    let behaviours = Both { old: &before.behaviour, new: &after.behaviour };
    let excerpts = match behaviours {
        Both { old: Behaviour::Gives(old_ty, old), new: Behaviour::Gives(ty, new) } => {
            let old = Typed { api: apis.old, null, ty: *old_ty, value: old };
            values::excerpts(
                Both { old, new: Typed { api, null, ty: *ty, value: new } },
                &found.path,
            )
        }
        _ => None,
    };
    let shown =
        excerpts.unwrap_or_else(|| apis.zip(behaviours).map(|(api, it)| behaviour(api, null, it)));
    Difference {
        function: item.map_or_else(
            || new.printer().label(calls[found.culprit].function),
            |item| item.name.clone(),
        ),
        package: part.package().to_owned(),
        file: item.map(|item| part.report_path(&item.span.file)),
        line: item.map(|item| item.span.line),
        test,
        passes,
        argument,
        before: shown.old,
        after: shown.new,
        feature_sets: Vec::new(),
    }
}

/// Those that the work tree breaks come first.
pub(super) fn broken_laws(
    laws: &Both<Vec<Inferred>>,
    part: &Part,
    old: &dyn Subject,
) -> Vec<BrokenLaw> {
    let sides = [(&laws.new, &*part.subject, Version::After), (&laws.old, old, Version::Before)];
    let of_side = sides.into_iter().flat_map(|(laws, subject, broken_in)| {
        laws.iter().filter_map(move |inferred| {
            let test =
                subject.printer().test(inferred.counterexample.as_ref()?, Extent::Statements);
            Some(BrokenLaw {
                statement: subject.printer().statement(&inferred.law),
                broken_in,
                test,
            })
        })
    });
    of_side.collect()
}

pub(super) fn gap(gap: &Gap, part: &Part, old: &dyn Subject) -> Uncompared {
    let item = &if gap.in_old { old.api() } else { part.subject.api() }[gap.item];
    Uncompared {
        function: item.path(),
        package: part.package().to_owned(),
        file: part.report_path(&item.span.file),
        line: item.span.line,
        reason: gap.reason.to_string(),
    }
}

fn behaviour(api: &Api, null: &'static str, behaviour: &Behaviour) -> String {
    match behaviour {
        Behaviour::Gives(ty, value) => match (Typed { api, null, ty: *ty, value }).text() {
            hidden if hidden == "_" => format!("a value of type {}", api[*ty].name),
            shown => shown,
        },
        Behaviour::Panics(message) => format!("panics: {message}"),
        Behaviour::Aborts(message) => format!("aborts: {message}"),
        Behaviour::Hangs => "does not return".to_owned(),
        Behaviour::ExhaustsMemory => "runs out of memory".to_owned(),
    }
}
