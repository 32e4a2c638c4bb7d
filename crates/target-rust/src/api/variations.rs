//! Further instances of a generic function, where its behaviour depends on the types.

use std::collections::VecDeque;

use super::analysis::Analysis;
use super::builder::Builder;
use super::callable::{Callable, Callee};
use super::graph::DEEPEST_VALUE;
use super::names::Reach;
use super::solve::{Instance, Request, StandIn};
use super::ty::{Head, Name, Ty, is_built_in, lookup};

/// A trait with this many impls for generic containers and others is one for nearly every type.
const UNIVERSAL_IMPLS: usize = 20;

/// For a function that is itself the way into a trait's impls.
const MOST_FOR_ENTRY_POINT: usize = 24;

/// For a function of a trait impl, whose siblings share its bounds.
const MOST_FOR_TRAIT_IMPL: usize = 2;

/// One parameter changes at a time, so the count grows with the sum of the choices.
pub struct Variations<'a> {
    callable: &'a Callable,
    reach: Reach,
    pending: VecDeque<Change<'a>>,
}

enum Change<'a> {
    StandIn(StandIn),
    Exactly(Name, &'a Ty),
    /// Up to a number of further types, each unlike those so far.
    Others(Name, Vec<Ty>, usize),
}

impl<'a> Variations<'a> {
    pub fn new(
        analysis: &'a Analysis,
        callable: &'a Callable,
        first: &Instance,
        reach: Reach,
    ) -> Self {
        let mut pending = VecDeque::new();
        let has_function_item =
            |ty: &Ty| ty.contains(&|part| matches!(part.head, Head::FunctionItem(_)));
        if first.inputs.iter().any(has_function_item) {
            pending.push_back(Change::StandIn(StandIn::Scripted));
        }
        for (name, ty) in first.arguments.iter().filter(|(_, ty)| !ty.contains(&Ty::is_closure)) {
            let bounds: Vec<&Ty> = callable.generics.bounds_on(name).collect();
            let is_entry_point = callable.of_trait.is_none() && callable.own_params.contains(name);
            let mut seen = vec![ty.clone()];
            if is_entry_point && bounds.iter().any(|bound| is_universal(analysis, bound)) {
                let spread = &analysis.world.preferred["spread"];
                pending.extend(spread.iter().map(|ty| Change::Exactly(name.clone(), ty)));
                seen.extend(spread.iter().map(Ty::erased));
            }
            let count =
                bounds.iter().map(|bound| match analysis.world.preferred.get(bound.key()) {
                    Some(preferred) => preferred.len() - 1,
                    None if bound.key() == "std::convert::Into" => {
                        usize::from(bound.mentions_subject())
                    }
                    None if is_built_in(bound.key()) => 0,
                    None if !bound.args.is_empty() && !is_entry_point => 1,
                    None if is_entry_point && !matches!(callable.callee, Callee::Provided) => {
                        MOST_FOR_ENTRY_POINT
                    }
                    None => MOST_FOR_TRAIT_IMPL,
                });
            pending.push_back(Change::Others(name.clone(), seen, count.max().unwrap_or(0)));
        }
        Self { callable, reach, pending }
    }

    /// Adds one more instance, if there is one.
    pub fn add_next(&mut self, builder: &mut Builder) -> bool {
        while let Some(change) = self.pending.pop_front() {
            let Some(instance) = self.instance(builder.analysis, &change) else { continue };
            if let Change::Others(name, mut seen, count) = change {
                seen.extend(lookup(&instance.arguments, &name).cloned());
                self.pending.push_back(Change::Others(name, seen, count - 1));
            }
            let before = builder.functions.len();
            builder.add(self.callable, &instance, self.reach);
            // Where both reach a region, the usual instance is the one to show.
            builder.functions[before..].iter_mut().for_each(|function| function.cost += 1);
            return true;
        }
        false
    }

    fn instance(&self, analysis: &Analysis, change: &Change) -> Option<Instance> {
        let usual = Request::new(self.reach, Some(DEEPEST_VALUE));
        let solve = |request: Request| analysis.instantiate(self.callable, &request);
        match change {
            Change::StandIn(stand_in) => solve(Request { stand_in: *stand_in, ..usual }),
            Change::Exactly(name, ty) => {
                solve(Request { equal: Some((&Ty::param(name), &ty.erased())), ..usual })
            }
            Change::Others(.., 0) => None,
            Change::Others(name, seen, _) => solve(Request { unlike: Some((name, seen)), ..usual }),
        }
    }
}

fn is_universal(analysis: &Analysis, bound: &Ty) -> bool {
    let mut impls = analysis.impls_of(bound.key());
    let is_for_containers =
        impls.len() >= UNIVERSAL_IMPLS && impls.any(|it| it.owner.key() == super::ty::OPTION);
    // Such as the trait for types that can be deserialised without borrowing.
    let is_shorthand = || {
        let parents = analysis.world.supertraits(&Ty::unit(), bound);
        parents.iter().any(|parent| is_universal(analysis, parent))
    };
    !is_built_in(bound.key()) && (is_for_containers || is_shorthand())
}
