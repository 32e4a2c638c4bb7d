//! Says how a property test could draw the variables of a law.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::law::{Domain, Law, Property, Relation, Variable};
use testwright_model::{Arg, FunctionId, Value};

use super::instances::Drawer;
use super::{Lab, kinds};
use crate::Random;

/// How many known values a test may list for one variable.
const MOST_LISTED: usize = 8;

/// Longer values would make such a list hard to read.
const MOST_COST: u32 = 48;

pub fn property(lab: &Lab, law: &Law, random: &mut Random) -> Option<Property> {
    let mut drawer = Drawer::new(lab, law, random);
    let drawn: Vec<_> = (0..4 * MOST_LISTED).filter_map(|_| drawer.draw()).collect();
    let domain = |(at, variable): (usize, &Variable)| {
        if variable.made {
            return made(lab, variable);
        }
        let values = drawn.iter().filter_map(|instance| instance[at].arg.literal());
        let values: BTreeSet<_> =
            values.filter(|value| value.cost() <= MOST_COST).cloned().collect();
        Some(Domain::Literals(spaced(values.into_iter().collect())))
    };
    let domains = law.variables.iter().enumerate().map(domain).collect::<Option<_>>()?;
    let ty = lab.api.referent(law.type_of(lab.api, law.left)?);
    let observed = lab.states.get(&ty).filter(|states| {
        law.relation == Relation::Equal
            && states.equality.is_none()
            && !kinds::is_visible(lab.api, ty)
    });
    Some(Property { domains, observers: observed.map(|s| s.observers.clone()).unwrap_or_default() })
}

/// The maker and the changer that went into most of the type's states.
fn made(lab: &Lab, variable: &Variable) -> Option<Domain> {
    let api = lab.api;
    let mut makers: BTreeMap<FunctionId, BTreeSet<Vec<Value>>> = BTreeMap::new();
    let mut growers: BTreeMap<FunctionId, usize> = BTreeMap::new();
    for sample in &lab.states.get(&variable.ty)?.samples {
        let Arg::Value(source) = sample.arg else { continue };
        let call = &sample.program.calls[source];
        let literals =
            call.args.iter().map(|arg| arg.literal().filter(|v| v.cost() <= MOST_COST).cloned());
        if let Some(arguments) = literals.collect() {
            makers.entry(call.function).or_default().insert(arguments);
        }
        for call in &sample.program.calls[source..] {
            if matches!(&call.args[..], [state, Arg::Literal(_)] if *state == sample.arg)
                && lab.profiles.get(&call.function).is_some_and(|p| !p.panics && p.effect > 0.5)
            {
                *growers.entry(call.function).or_default() += 1;
            }
        }
    }
    let grower = growers.into_iter().max_by_key(|(_, count)| *count).map(|(id, _)| id);
    // A value that grows needs only a plain start.
    let (maker, arguments) = makers.into_iter().max_by_key(|(id, arguments)| {
        (grower.is_some() && api[*id].params.is_empty() && api[*id].item.is_some(), arguments.len())
    })?;
    let total = lab.profiles.get(&maker).is_some_and(|profile| profile.always_succeeds());
    Some(Domain::Made { maker, arguments: spaced(arguments.into_iter().collect()), total, grower })
}

/// A few from all over the list.
fn spaced<T>(all: Vec<T>) -> Vec<T> {
    let stride = all.len().div_ceil(MOST_LISTED).max(1);
    all.into_iter().step_by(stride).collect()
}
