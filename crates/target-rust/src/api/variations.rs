//! Further instances of a generic function, where its behaviour depends on the types.

use std::collections::VecDeque;

use super::analysis::Analysis;
use super::builder::Builder;
use super::callable::Callable;
use super::graph::DEEPEST_VALUE;
use super::names::Reach;
use super::solve::{Instance, Request, StandIn};
use super::stubs::stub_type;
use super::ty::{Head, Name, Ty, is_built_in, is_subject, lookup};

/// A trait with this many impls for generic containers and others is one for nearly every type.
const UNIVERSAL_IMPLS: usize = 20;

/// For a function that is itself the way into a trait's impls.
const MOST_FOR_ENTRY_POINT: usize = 24;

/// For a function of a trait impl, whose siblings share its bounds.
const MOST_FOR_TRAIT_IMPL: usize = 3;

/// One parameter changes at a time, so the count grows with the sum of the choices.
pub struct Variations<'a> {
    callable: &'a Callable,
    reach: Reach,
    pending: VecDeque<Change>,
}

enum Change {
    StandIn(StandIn),
    Exactly(Name, Ty),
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
        // The plain way to run a function is the one to vary.
        if callable.template().is_some_and(|template| template.extra_cost > 0) {
            return Self { callable, reach, pending };
        }
        let has_function_item =
            |ty: &Ty| ty.contains(&|part| matches!(part.head, Head::FunctionItem(_)));
        let is_combinator = first.inputs.iter().any(has_function_item);
        if is_combinator {
            pending.push_back(Change::StandIn(StandIn::Scripted));
            pending.push_back(Change::StandIn(StandIn::Functions(2)));
        }
        for (name, ty) in first.arguments.iter().filter(|(_, ty)| !ty.contains(&Ty::is_closure)) {
            let bounds: Vec<&Ty> = callable.generics.bounds_on(name).collect();
            let is_entry_point = !is_combinator
                && callable.of_trait.is_none()
                && reach == Reach::Public
                && !callable.owner.mentions(name);
            let mut seen = vec![ty.clone()];
            if bounds.iter().any(|bound| is_universal(analysis, bound)) {
                if !is_entry_point {
                    continue;
                }
                seen.extend(analysis.world.preferred["spread"].iter().map(Ty::erased));
            }
            let stubs = bounds
                .iter()
                .filter(|bound| is_subject(bound.key()))
                .filter_map(|bound| stub_type(&analysis.world, bound.key()));
            seen.extend(stubs.filter(|stub| is_entry_point && has_answers(analysis, stub)));
            let listed: Vec<Change> =
                seen[1..].iter().map(|ty| Change::Exactly(name.clone(), ty.clone())).collect();
            let is_passed = callable.inputs.iter().any(|(_, input)| input.mentions(name));
            let most = if is_combinator { 1 } else { MOST_FOR_ENTRY_POINT };
            let counts =
                bounds.iter().map(|bound| worthwhile(analysis, bound, is_entry_point, is_passed));
            pending.push_back(Change::Others(
                name.clone(),
                seen,
                counts.max().unwrap_or(0).min(most),
            ));
            pending.extend(listed);
        }
        Self { callable, reach, pending }
    }

    /// Whether it is what users call, and so is served before the room runs out.
    pub fn is_urgent(&self) -> bool {
        self.callable.of_trait.is_none() && self.reach == Reach::Public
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
                solve(Request { equal: Some((&Ty::param(name), ty)), ..usual })
            }
            Change::Others(.., 0) => None,
            Change::Others(name, seen, _) => solve(Request { unlike: Some((name, seen)), ..usual }),
        }
    }
}

/// How many further types are worth trying for the sake of one bound.
fn worthwhile(analysis: &Analysis, bound: &Ty, is_entry_point: bool, is_passed: bool) -> usize {
    match analysis.world.preferred.get(bound.key()) {
        Some(preferred) => {
            let has_own = analysis.impls_of(bound.key()).any(|block| is_subject(block.owner.key()));
            preferred.len() - 1 + usize::from(has_own)
        }
        None if bound.key() == "std::convert::Into" => usize::from(bound.mentions_subject()),
        None if is_built_in(bound.key()) => 0,
        // A trait with parameters ties types together more than it chooses behaviour.
        None if !bound.trait_args().is_empty() => usize::from(is_passed),
        None if is_entry_point => MOST_FOR_ENTRY_POINT,
        None => MOST_FOR_TRAIT_IMPL,
    }
}

/// Whether a stub exists and can give answers that the subject's own implementors may never give.
fn has_answers(analysis: &Analysis, stub: &Ty) -> bool {
    let def = analysis.world.types.get(stub.key());
    def.is_some_and(|def| def.variants.iter().any(|only| !only.fields.is_empty()))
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
