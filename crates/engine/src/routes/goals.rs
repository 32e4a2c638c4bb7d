//! Makes a goal of each kind of reply that a route can give.
//!
//! A handler often runs the same regions whether it succeeds or not. So each route gets further regions,
//! which a program reaches by the reply to its last request.

use std::collections::BTreeMap;
use std::sync::Arc;

use testwright_model::{
    Api, Batch, Detail, End, Harness, HarnessError, Outcome, Program, RegionId, Route, Sieve, Span,
    Value,
};

use super::Routed;
use super::functions::{Flaw, Part};
use crate::edit;

/// Of the search's programs for a route with a goal left, one in so many is run again for its reply.
const SAMPLING: u64 = 3;

/// One more is passed over after each so many of those have been in vain, since few routes meet all goals.
const PATIENCE: u64 = 24;

#[derive(Clone, Copy)]
enum Goal {
    /// No earlier request has a part in it.
    Success,
    Refusal,
    /// The header for a credential is there, and holds the wrong one.
    WrongCredential,
    /// An earlier request has made the reply what it is, as when an order is fetched or paid twice.
    LaterSuccess,
    LaterFailure,
    /// The next request, which is the last, shows that this one has changed something.
    Effect,
    /// A route that changes something does not answer to GET.
    OtherMethod,
}

const GOALS: usize = 7;

pub(super) struct Judging {
    routed: Arc<Routed>,
    inner: Box<dyn Harness>,
    /// The number of the subject's own regions.
    first: usize,
    /// For each goal of each route and then each limit, the least cost of a program that has met it.
    cheapest: Vec<u32>,
    /// By a goal of a route, and by whether other requests came before.
    samples: BTreeMap<(usize, bool), Samples>,
}

#[derive(Default)]
struct Samples {
    passed_over: u64,
    in_vain: u64,
}

impl Samples {
    fn take(&mut self) -> bool {
        self.passed_over += 1;
        let is_due = self.passed_over >= SAMPLING + self.in_vain / PATIENCE;
        if is_due {
            (self.passed_over, self.in_vain) = (0, self.in_vain + 1);
        }
        is_due
    }
}

/// Adds the regions of the goals. Those of a handler with nothing left to cover are not wanted.
pub(super) fn add_regions(api: &Api, regions: &mut Vec<Span>, wanted: &mut Vec<bool>) {
    let own = regions.len();
    let routes = api.routes.routes.iter();
    let limits = routes.clone().map(|route| (route, route.limits.len()));
    for (route, count) in routes.map(|route| (route, GOALS)).chain(limits) {
        let span = route.handler.or(route.builders.first().copied()).map(|item| &api[item].span);
        let is_wanted =
            (0..own).any(|at| wanted[at] && span.is_some_and(|it| it.contains(&regions[at])));
        for _ in 0..count {
            regions.push(Span { ordinal: regions.len() as u32, ..Span::default() });
            wanted.push(is_wanted);
        }
    }
}

pub(crate) fn count_of_goals(api: &Api) -> usize {
    first_of_limits(api, api.routes.routes.len())
}

/// The goal of the first limit of the route at this position.
fn first_of_limits(api: &Api, route: usize) -> usize {
    let routes = &api.routes.routes;
    routes.len() * GOALS + routes[..route].iter().map(|it| it.limits.len()).sum::<usize>()
}

fn status_of(outcome: &Outcome, position: usize) -> Option<i128> {
    match outcome.calls.get(position)?.result.parts().first()? {
        Value::Signed(status) => Some(*status),
        Value::Unsigned(status) => Some(*status as i128),
        _ => None,
    }
}

impl Judging {
    pub fn new(routed: Arc<Routed>, inner: Box<dyn Harness>, first: usize) -> Self {
        Self {
            cheapest: vec![u32::MAX; count_of_goals(&routed.api)],
            routed,
            inner,
            first,
            samples: BTreeMap::new(),
        }
    }

    /// The positions of a program's requests, each with the first goal of its route.
    fn requests(&self, program: &Program) -> Vec<(usize, usize)> {
        let routes = &self.routed.api.routes.requests;
        let calls = program.calls.iter().enumerate();
        calls.filter_map(|(at, call)| Some((at, routes.get(&call.function)? * GOALS))).collect()
    }

    fn with_values(&mut self, program: &Program) -> Result<Outcome, HarnessError> {
        let batch = self.inner.run(std::slice::from_ref(program), Detail::Values)?;
        Ok(batch.outcomes.into_iter().next().unwrap_or_default().1)
    }

    /// Adds the goals that it has met to an outcome with values, and says whether it is the plainest for any.
    fn judge(&mut self, program: &Program, outcome: &mut Outcome) -> Result<bool, HarnessError> {
        let requests = self.requests(program);
        let Some(((last, route), earlier)) =
            requests.split_last().filter(|_| outcome.end == End::Completed)
        else {
            return Ok(false);
        };
        let Some(status) = status_of(outcome, *last) else { return Ok(false) };
        if self.routed.requests[&program.calls[*last].function].flaw == Some(Flaw::Method) {
            let goal = (status == 405).then_some(route + Goal::OtherMethod as usize);
            return Ok(self.credit(program, outcome, goal));
        }
        let reply = outcome.calls[*last].result.clone();
        let set_up = earlier.iter().fold(0, |all, (at, _)| all | edit::dependents(program, *at));
        let mut is_later = false;
        if set_up != 0 && set_up & 1 << last == 0 {
            let alone = edit::only(program, !set_up & ((2 << last) - 1));
            let mut reply_alone = || {
                let mut other = self.with_values(&alone)?;
                Ok(other.calls.pop().filter(|_| other.end == End::Completed).map(|it| it.result))
            };
            // A reply that follows from chance or the clock differs in any case.
            let other = reply_alone()?;
            is_later = other.as_ref().is_some_and(|it| *it != reply) && other == reply_alone()?;
        }
        // Middleware that refuses for another reason needs no test on each route.
        let headers = &self.routed.api.routes.routes[route / GOALS].headers;
        let is_guarded = headers.iter().any(|name| Route::is_credential(name));
        let refusal =
            if self.has_credential(program, *last) { Goal::WrongCredential } else { Goal::Refusal };
        let goals = [
            (Goal::Success, !is_later && status < 400),
            (refusal, is_guarded && [401, 403].contains(&status)),
            (Goal::LaterSuccess, is_later && status < 400),
            (Goal::LaterFailure, is_later && (400..500).contains(&status)),
        ];
        let goals = goals.into_iter().filter(|it| it.1).map(|it| route + it.0 as usize);
        let effect = match earlier.last().filter(|_| is_later) {
            Some(&(at, route)) if self.shows_effect(program, outcome, at)? => {
                Some(route + Goal::Effect as usize)
            }
            _ => None,
        };
        let limit = self.limit_shown(program, *last, status)?;
        Ok(self.credit(program, outcome, goals.chain(effect).chain(limit)))
    }

    fn credit(
        &mut self,
        program: &Program,
        outcome: &mut Outcome,
        goals: impl IntoIterator<Item = usize>,
    ) -> bool {
        let (mut is_new, cost) = (false, program.cost(&self.routed.api));
        for goal in goals {
            outcome.regions.push(RegionId::new(self.first + goal));
            is_new |= cost < self.cheapest[goal];
            self.cheapest[goal] = self.cheapest[goal].min(cost);
        }
        outcome.regions.sort_unstable();
        is_new
    }

    fn has_credential(&self, program: &Program, position: usize) -> bool {
        let call = &program.calls[position];
        let mut parts = self.routed.requests[&call.function].parts.iter().zip(&call.args[1..]);
        parts.any(|(part, arg)| {
            matches!(part, Part::Header(name) if Route::is_credential(name))
                && arg.literal().is_some_and(|it| !it.parts().is_empty())
        })
    }

    /// Whether the last call, which is the request after this one, gets another reply without it.
    fn shows_effect(
        &mut self,
        program: &Program,
        outcome: &Outcome,
        at: usize,
    ) -> Result<bool, HarnessError> {
        let (last, own) = (program.calls.len() - 1, edit::dependents(program, at));
        if own & 1 << last != 0 || status_of(outcome, at).is_none_or(|it| it >= 400) {
            return Ok(false);
        }
        let other = self.with_values(&edit::only(program, !own & ((2 << last) - 1)))?;
        let reply = |outcome: &Outcome| outcome.calls.last().map(|it| it.result.clone());
        Ok(other.end == End::Completed && reply(&other) != reply(outcome))
    }

    /// The goal of the limit that a request is sent with, if the reply shows on which side it lies.
    fn limit_shown(
        &mut self,
        program: &Program,
        last: usize,
        status: i128,
    ) -> Result<Option<usize>, HarnessError> {
        let (routed, function) = (self.routed.clone(), program.calls[last].function);
        let request = &routed.requests[&function];
        let Some((at, usual)) = request.limit else { return Ok(None) };
        let goal = first_of_limits(&routed.api, routed.api.routes.requests[&function]) + at;
        if request.route.limits[at].is_allowed {
            return Ok((status < 400).then_some(goal));
        }
        // Nothing else in the request may be the cause.
        let mut without = program.clone();
        without.calls[last].function = usual;
        let is_cause = (400..500).contains(&status)
            && status_of(&self.with_values(&without)?, last).is_some_and(|it| it < 400);
        Ok(is_cause.then_some(goal))
    }

    /// The harness tells only what is news to it, and knows nothing of these goals.
    fn add_news(&mut self, programs: &[Program], batch: &mut Batch) -> Result<(), HarnessError> {
        for (at, program) in programs[..batch.executed].iter().enumerate() {
            let mut requests = self.requests(program);
            let Some((last, route)) = requests.pop() else { continue };
            let function = program.calls[last].function;
            let limit = self.routed.requests[&function].limit;
            let told = batch.outcomes.binary_search_by_key(&at, |(position, _)| *position);
            let is_due = match told {
                Ok(told) => batch.outcomes[told].1.end == End::Completed,
                Err(_) if self.routed.requests[&function].flaw == Some(Flaw::Method) => {
                    requests.is_empty()
                        && self.cheapest[route + Goal::OtherMethod as usize] == u32::MAX
                        && self
                            .samples
                            .entry((route + Goal::OtherMethod as usize, false))
                            .or_default()
                            .take()
                }
                Err(_) if let Some((at, _)) = limit => {
                    self.cheapest[first_of_limits(&self.routed.api, route / GOALS) + at] == u32::MAX
                }
                Err(_) => {
                    let cost = program.cost(&self.routed.api);
                    self.cheapest[route..][..GOALS].iter().any(|least| cost < *least)
                        && self.samples.entry((route, !requests.is_empty())).or_default().take()
                }
            };
            if is_due {
                let mut outcome = self.with_values(program)?;
                match (self.judge(program, &mut outcome)?, told) {
                    (_, Ok(told)) if outcome.end == End::Completed => {
                        batch.outcomes[told].1.regions = outcome.regions
                    }
                    (true, Err(place)) => batch.outcomes.insert(place, (at, outcome)),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

impl Harness for Judging {
    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError> {
        let has_requests = programs.iter().any(|it| super::are_used(&self.routed.api, it));
        let detail =
            if has_requests && detail == Detail::Regions { Detail::Values } else { detail };
        let mut batch = self.inner.run(programs, detail)?;
        match detail {
            Detail::Novel if has_requests => self.add_news(programs, &mut batch)?,
            Detail::Values => {
                for (at, outcome) in &mut batch.outcomes {
                    self.judge(&programs[*at], outcome)?;
                }
            }
            _ => {}
        }
        Ok(batch)
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.inner.restart(surroundings)
    }

    fn restart_cost(&self) -> u64 {
        self.inner.restart_cost()
    }

    fn sieve(&mut self, program: &Program) -> Option<&mut dyn Sieve> {
        self.inner.sieve(program)
    }
}
