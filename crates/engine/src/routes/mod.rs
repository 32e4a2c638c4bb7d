//! Gives each HTTP route a function of its own, with a typed parameter for each part of a request.
//!
//! The search and the shrinker then work on those parts as on any literal. A harness and a test see
//! only the target's sender, with plain texts.

mod echoes;
mod functions;
mod goals;
mod harness;
pub(crate) mod headers;
mod spell;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use testwright_model::{
    Api, Arg, Case, Fault, FunctionId, Harness, ItemId, MutantHarness, Program, Route, Shape, Span,
    Value,
};

use crate::compare::{Both, Compared};
use crate::{Generated, edit};
pub(crate) use echoes::Told;
use functions::Request;
pub(crate) use goals::count_of_goals;
use harness::Translating;
pub(crate) use spell::RANDOM_ID;

/// An API with those functions in place of its senders.
pub struct Routed {
    pub api: Api,
    requests: BTreeMap<FunctionId, Request>,
}

impl Routed {
    pub fn new(mut api: Api) -> Arc<Self> {
        let requests = functions::add(&mut api);
        Arc::new(Self { api, requests })
    }

    /// Each version is also sent the requests of the other, so that a route that has gone is noticed.
    pub fn both(apis: Both<&Api>) -> Both<Arc<Self>> {
        let with_those_of = |own: &Api, other: &Api| {
            let namesake = |item: &ItemId| {
                own.items.iter().position(|it| it.key() == other[*item].key()).map(ItemId::new)
            };
            let moved = |route: &Route| Route {
                handler: route.handler.as_ref().and_then(namesake),
                builders: route.builders.iter().filter_map(namesake).collect(),
                ..route.clone()
            };
            let mut api = own.clone();
            api.routes.routes.extend(other.routes.routes.iter().map(moved));
            Self::new(api)
        };
        Both { old: with_those_of(apis.old, apis.new), new: with_those_of(apis.new, apis.old) }
    }

    pub fn harness(self: &Arc<Self>, inner: Box<dyn Harness>) -> Box<dyn Harness> {
        if self.requests.is_empty() { inner } else { Box::new(Translating(self.clone(), inner)) }
    }

    /// For [`generate`](crate::generate). Its outcomes also have the regions that `add_goals` adds to
    /// the subject's `own`.
    pub fn with_goals(self: &Arc<Self>, inner: Box<dyn Harness>, own: usize) -> Box<dyn Harness> {
        let inner = self.harness(inner);
        if self.requests.is_empty() {
            inner
        } else {
            Box::new(goals::Judging::new(self.clone(), inner, own))
        }
    }

    pub fn add_goals(&self, regions: &mut Vec<Span>, wanted: &mut Vec<bool>) {
        goals::add_regions(&self.api, regions, wanted);
    }

    pub fn with_mutants(self: &Arc<Self>, inner: Box<dyn MutantHarness>) -> Box<dyn MutantHarness> {
        if self.requests.is_empty() { inner } else { Box::new(Translating(self.clone(), inner)) }
    }

    /// Puts all programs in the terms of the target's API, and of its `own` regions.
    pub fn translate_generated(&self, generated: &mut Generated, own: usize) {
        headers::check_once(&self.api, &mut generated.cases);
        for case in &mut generated.cases {
            self.translate_case(case);
            case.new_regions.retain(|region| region.index() < own);
        }
        for regions in [&mut generated.missed, &mut generated.gaining, &mut generated.unfinished] {
            regions.retain(|region| region.index() < own);
        }
        generated.solved.credits.retain(|region, _| region.index() < own);
        generated.solved.verdicts.retain(|region, _| region.index() < own);
        generated.faults.iter_mut().for_each(|fault| self.translate_fault(fault));
        generated.laws.laws.retain(|law| self.is_plain(law));
    }

    pub fn translate_compared(both: &Both<Arc<Self>>, compared: &mut Compared) {
        for Both { old, new } in compared.differences.iter_mut().map(|it| &mut it.conduct) {
            for (routed, conduct) in [(&both.old, old), (&both.new, new)] {
                conduct.program = routed.translated(&conduct.program).into_owned();
                conduct.case.iter_mut().for_each(|case| routed.translate_case(case));
            }
        }
        compared.broken_laws.old.retain(|law| both.old.is_plain(law));
        compared.broken_laws.new.retain(|law| both.new.is_plain(law));
    }

    /// No law is stated of a request.
    fn is_plain(&self, law: &testwright_model::law::Inferred) -> bool {
        let mut cases = law.example.iter().chain(&law.counterexample);
        law.law.steps.iter().all(|step| !self.requests.contains_key(&step.function))
            && cases.all(|case| !are_used(&self.api, &case.program))
    }

    fn translate_case(&self, case: &mut Case) {
        case.program = self.translated(&case.program).into_owned();
    }

    fn translate_fault(&self, fault: &mut Fault) {
        fault.program = self.translated(&fault.program).into_owned();
        fault.others.iter_mut().for_each(|other| self.translate_fault(other));
    }

    /// Each call keeps its position.
    fn translated<'p>(&self, program: &'p Program) -> Cow<'p, Program> {
        let mut plain = Cow::Borrowed(program);
        for (at, call) in program.calls.iter().enumerate() {
            if let Some(request) = self.requests.get(&call.function) {
                plain.to_mut().calls[at] =
                    spell::call(request, call, &spell::Earlier::of(self, &program.calls[..at]));
            }
        }
        plain
    }
}

pub(crate) fn are_used(api: &Api, program: &Program) -> bool {
    program.calls.iter().any(|call| api.routes.requests.contains_key(&call.function))
}

/// The programs in which one request lacks one of its optional parts.
pub(crate) fn with_fewer_parts(api: &Api, program: &Program) -> Vec<Program> {
    let without = |(position, index): (usize, usize)| {
        let call = &program.calls[position];
        api.routes.requests.get(&call.function)?;
        let Shape::Variants(variants) = &api[api[call.function].params[index].ty].shape else {
            return None;
        };
        let is_given = !call.args[index].literal()?.parts().is_empty();
        (variants[0].name == functions::ABSENT && is_given).then(|| {
            let mut leaner = program.clone();
            leaner.calls[position].args[index] = Arg::Literal(Value::Variant(0, Vec::new()));
            leaner
        })
    };
    edit::literals(program).filter_map(without).collect()
}

/// Whether each request goes to a router that has its route.
pub(crate) fn are_sound(api: &Api, program: &Program) -> bool {
    program.calls.iter().enumerate().all(|(position, call)| {
        let Some(route) = api.routes.requests.get(&call.function) else { return true };
        let router = call.args[0].source().map_or(0, |source| 1 << source);
        let history = edit::history(api, program, router);
        (0..position).filter(|at| history & 1 << at != 0).any(|at| {
            let function = program.calls[at].function;
            !api.routes.requests.contains_key(&function)
                && api[function]
                    .item
                    .is_some_and(|it| api.routes.routes[*route].builders.contains(&it))
        })
    })
}
