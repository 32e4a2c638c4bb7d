//! Puts what the engine found into the words of a report.

use testwright_engine::compare::{self, Behaviour, Both, Gap};
use testwright_model::law::Inferred;
use testwright_model::report::{BrokenLaw, Difference, Uncompared, Version};
use testwright_model::target::Subject;
use testwright_model::{Api, Place, Shape, TypeId, Value, Variant};

use crate::survey::Part;

pub(super) fn difference(
    found: &compare::Difference,
    part: &Part,
    old: &dyn Subject,
) -> Difference {
    let (new, Both { old: before, new: after }) = (&*part.subject, &found.conduct);
    let (api, calls) = (new.api(), &after.program.calls);
    let item = api[calls[found.culprit].function].item.map(|item| &api[item]);
    let (test, passes) = match (&before.case, &after.case) {
        (_, Some(case)) => (new.standalone_test(case), Some(Version::After)),
        (Some(case), None) => (old.standalone_test(case), Some(Version::Before)),
        (None, None) => (new.reproducer(&after.program), None),
    };
    let last = &api[calls[calls.len() - 1].function];
    let argument = match found.place {
        Place::Result => None,
        Place::Argument(index) => Some(last.params[index].name.clone()),
    };
    Difference {
        function: item
            .map_or_else(|| new.label(calls[found.culprit].function), |item| item.name.clone()),
        package: part.package().to_owned(),
        file: item.map(|item| part.report_path(&item.span.file)),
        line: item.map(|item| item.span.line),
        test,
        passes,
        argument,
        before: behaviour(old.api(), &before.behaviour),
        after: behaviour(api, &after.behaviour),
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
            let test = subject.test(inferred.counterexample.as_ref()?, false);
            Some(BrokenLaw { statement: subject.statement(&inferred.law), broken_in, test })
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

fn behaviour(api: &Api, behaviour: &Behaviour) -> String {
    match behaviour {
        Behaviour::Gives(ty, Value::Unknown) => format!("a value of type {}", api[*ty].name),
        Behaviour::Gives(ty, given) => value(api, *ty, given),
        Behaviour::Panics(message) => format!("panics: {message}"),
        Behaviour::Aborts(message) => format!("aborts: {message}"),
        Behaviour::Hangs => "does not return".to_owned(),
        Behaviour::ExhaustsMemory => "runs out of memory".to_owned(),
    }
}

/// What cannot be seen, or varies from run to run, is `_`.
fn value(api: &Api, ty: TypeId, shown: &Value) -> String {
    match (&api[api.referent(ty)].shape, shown) {
        (Shape::Variants(variants), Value::Variant(index, fields)) => {
            variant(api, &variants[*index as usize], fields)
        }
        (Shape::List { element, .. }, Value::List(elements)) => {
            let elements: Vec<_> = elements.iter().map(|each| value(api, *element, each)).collect();
            format!("[{}]", elements.join(", "))
        }
        (Shape::Float { bits: 32 }, Value::Float(number)) => format!("{:?}", number.get() as f32),
        (_, Value::Float(number)) => format!("{:?}", number.get()),
        (_, Value::Bool(flag)) => flag.to_string(),
        (_, Value::Signed(number)) => number.to_string(),
        (_, Value::Unsigned(number)) => number.to_string(),
        (_, Value::Char(char)) => format!("{char:?}"),
        (_, Value::Text(text)) => format!("{text:?}"),
        (_, Value::Bytes(bytes)) => format!("b\"{}\"", bytes.escape_ascii()),
        (_, Value::List(_) | Value::Variant(..) | Value::Unknown) => "_".to_owned(),
    }
}

fn variant(api: &Api, variant: &Variant, values: &[Value]) -> String {
    let is_tuple = variant.fields.iter().all(|field| field.name.parse::<usize>().is_ok());
    let fields = variant.fields.iter().zip(values).map(|(field, own)| match is_tuple {
        true => value(api, field.ty, own),
        false => format!("{}: {}", field.name, value(api, field.ty, own)),
    });
    let hidden = (!variant.complete).then(|| "..".to_owned());
    let (name, fields) = (&variant.name, fields.chain(hidden).collect::<Vec<_>>().join(", "));
    match is_tuple {
        true if fields.is_empty() && !name.is_empty() => name.clone(),
        true => format!("{name}({fields})"),
        false => format!("{name} {{ {fields} }}"),
    }
}
