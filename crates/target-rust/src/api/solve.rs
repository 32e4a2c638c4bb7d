//! Chooses type arguments that satisfy a callable's bounds, by a backtracking search over impls.

use std::borrow::Cow;
use std::cell::Cell;

use testwright_model::ScopeId;

use super::analysis::Analysis;
use super::callable::{Callable, Callee};
use super::names::{ROOT, Reach};
use super::ty::{
    CLONE, COMPUTED, COPY, Head, Name, STATIC, Ty, crate_of, is_built_in, is_subject, last_segment,
    lookup,
};
use super::unify::{Goal, Obligation, State};
use super::world::{Generics, Impl};

/// The choices that one search may try. It guards against bounds that nothing satisfies.
const FUEL: usize = 1500;

/// The longest chain of impls behind a bound. Type-level numbers need about this many.
const DEEPEST_PROOF: usize = 16;

/// The traits of std that can be derived. A tuple of up to twelve has them if its parts do.
pub const STRUCTURAL: [&str; 9] =
    ["Clone", "Copy", "Debug", "Default", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"];

/// Traits that the compiler implements, and that nearly every type has.
const AUTOMATIC: [&str; 7] = [
    "std::marker::Sized",
    "std::marker::Send",
    "std::marker::Sync",
    "std::marker::Unpin",
    "std::panic::UnwindSafe",
    "std::panic::RefUnwindSafe",
    "std::any::Any",
];

#[derive(Clone)]
pub struct Request<'a> {
    pub reach: Reach,
    /// How many calls may lie behind an argument. `None` asks for the bounds alone.
    pub depth: Option<usize>,
    /// A declared type and what it must come to.
    pub equal: Option<(&'a Ty, &'a Ty)>,
    /// A parameter and the types that it must be unlike.
    pub unlike: Option<(&'a Name, &'a [Ty])>,
    pub stand_in: StandIn,
}

/// What stands in for a closure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StandIn {
    /// The subject's own functions where they fit, starting from this one.
    Functions(usize),
    Scripted,
}

/// A callable's types, all concrete.
#[derive(Clone)]
pub struct Instance {
    pub arguments: Vec<(Name, Ty)>,
    pub owner: Ty,
    pub of_trait: Option<Ty>,
    pub inputs: Vec<Ty>,
    pub output: Ty,
}

pub(super) struct Search<'a> {
    pub analysis: &'a Analysis,
    pub request: &'a Request<'a>,
    /// Type arguments must have a name here or, unless it is public, in a scope that joins it.
    home: ScopeId,
    fuel: Cell<usize>,
}

impl Request<'_> {
    pub fn new(reach: Reach, depth: Option<usize>) -> Self {
        Self { reach, depth, equal: None, unlike: None, stand_in: StandIn::Functions(0) }
    }
}

impl Analysis {
    pub fn instantiate(&self, callable: &Callable, request: &Request) -> Option<Instance> {
        let mut state = State::default();
        let arguments = state.open(&callable.generics);
        if let Some((declared, wanted)) = request.equal {
            let declared = state.lower(declared, &arguments, 0);
            state.unify(&declared, wanted).then_some(())?;
        }
        let mut lower = |ty: &Ty| state.lower(ty, &arguments, 0);
        let (owner, output) = (lower(&callable.owner), lower(&callable.output));
        let of_trait = callable.of_trait.as_ref().map(&mut lower);
        let inputs: Vec<Ty> = callable.inputs.iter().map(|(_, ty)| lower(ty)).collect();
        if let (Callee::Provided, Some(bound)) = (&callable.callee, &of_trait) {
            let (ty, bound, inherited) =
                (owner.clone(), bound.clone(), Some(callable.name.clone()));
            state.goals.push(Goal::Holds(Obligation { ty, bound, depth: 0, inherited }));
        }
        state.assume(&callable.generics, &arguments, 0);
        if let Some((name, others)) = request.unlike {
            state.goals.insert(0, Goal::Unlike(lookup(&arguments, name)?.clone(), others.into()));
        }
        state.goals.extend(arguments.iter().map(|(_, unknown)| Goal::Named(unknown.clone())));
        let returned_call =
            output.args.iter().find(|it| output.head == Head::Impl && it.is_call_bound());
        let later_inputs = returned_call.iter().flat_map(|bound| &bound.args[0].args);
        state.goals.extend(inputs.iter().chain(later_inputs).cloned().map(Goal::Supplied));
        let mut homes = self.homes(callable, request.reach).into_iter();
        let state = homes
            .find_map(|home| Search { home, ..Search::new(self, request) }.run(state.clone()))?;
        Some(Instance {
            arguments: arguments.into_iter().map(|(name, ty)| (name, state.resolve(&ty))).collect(),
            owner: state.resolve(&owner),
            of_trait: of_trait.map(|bound| state.resolve(&bound)),
            inputs: inputs.iter().map(|ty| state.resolve(ty)).collect(),
            output: state.resolve(&output),
        })
    }

    /// Whether a concrete type meets a concrete bound.
    pub fn holds(&self, ty: &Ty, bound: &Ty) -> bool {
        self.holds_at(ty, bound, 0)
    }

    /// A type without parameters, its projections resolved.
    pub fn normalise(&self, ty: &Ty) -> Option<Ty> {
        let mut state = State::default();
        let lowered = state.lower(ty, &[], 0);
        let state = Search::new(self, &Request::new(Reach::Inside, None)).run(state)?;
        state.is_known(&lowered).then(|| state.resolve(&lowered))
    }

    pub fn associated_type(&self, ty: &Ty, key: &str, name: &str) -> Option<Ty> {
        let args = vec![ty.clone(), Ty::bound(key, Vec::new())];
        self.normalise(&Ty::new(Head::Projection(name.into()), args))
    }

    /// Public types are tried before private ones, even for a private function.
    fn homes(&self, callable: &Callable, reach: Reach) -> Vec<ScopeId> {
        let paths = callable.needed_keys().chain([callable.owner.without_references().key()]);
        let text: String = paths.filter_map(|key| self.names.mark(key)).collect();
        let scopes = [self.names.scope_of(&callable.visibility), self.names.scope_of_text(&text)];
        let own = scopes.into_iter().flatten().try_fold(ROOT, |a, b| self.names.join(a, b));
        let is_needed = reach == Reach::Inside && !callable.generics.params.is_empty();
        [ScopeId::PUBLIC].into_iter().chain(own.filter(|_| is_needed)).collect()
    }

    fn holds_at(&self, ty: &Ty, bound: &Ty, depth: usize) -> bool {
        if bound.key() == STATIC {
            return ty.is_closure() || !self.world.borrows(ty);
        }
        let question = (ty.clone(), bound.clone());
        if let Some(answer) = self.proofs.borrow().get(&question) {
            return *answer;
        }
        // A proof may not rest on itself.
        self.proofs.borrow_mut().insert(question.clone(), false);
        let obligation =
            Obligation { ty: ty.clone(), bound: bound.clone(), depth, inherited: None };
        let request = Request::new(Reach::Inside, None);
        let answer = Search::new(self, &request).prove(State::default(), &obligation).is_some();
        self.proofs.borrow_mut().insert(question, answer);
        answer
    }
}

impl<'a> Search<'a> {
    fn new(analysis: &'a Analysis, request: &'a Request<'a>) -> Self {
        Self { analysis, request, home: ScopeId::PUBLIC, fuel: Cell::new(FUEL) }
    }

    pub fn run(&self, mut state: State) -> Option<State> {
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        self.settle(&mut state)?;
        match next_obligation(&state) {
            Some(index) => {
                let Goal::Holds(obligation) = state.goals.remove(index) else { return None };
                self.prove(state, &obligation)
            }
            None => self.choose(state),
        }
    }

    pub fn sees(&self, scope: Option<ScopeId>) -> bool {
        let joins = |scope| {
            self.home != ScopeId::PUBLIC && self.analysis.names.join(scope, self.home).is_some()
        };
        scope.is_some_and(|scope| scope == ScopeId::PUBLIC || joins(scope))
    }

    fn is_spent(&self) -> bool {
        self.fuel.get() == 0
    }

    /// Meets `obligation` by one impl, and goes on.
    pub fn apply(&self, state: &State, obligation: &Obligation, block: &Impl) -> Option<State> {
        let (declared, wanted) = (block.of_trait.as_ref()?, obligation.bound.trait_args());
        let overrides = |name: &Name| block.functions.iter().any(|function| function.name == *name);
        let fits = state.may_match(&block.owner, &obligation.ty)
            && declared.args.iter().zip(wanted).all(|(a, b)| state.may_match(a, b))
            && !obligation.inherited.as_ref().is_some_and(overrides);
        if !fits || self.is_spent() {
            return None;
        }
        let (mut state, depth) = (state.clone(), obligation.depth + 1);
        let mut arguments = state.open(&block.generics);
        let owner = state.lower(&block.owner, &arguments, depth);
        arguments.push(("Self".into(), owner.clone()));
        let declared = state.lower(declared, &arguments, depth);
        (state.unify(&owner, &obligation.ty) && state.unify_all(&declared.args, wanted))
            .then_some(())?;
        for (name, wanted) in obligation.bound.bindings() {
            if let Some(actual) = lookup(&block.associated, name) {
                let actual = state.lower(actual, &arguments, depth);
                state.unify(&actual, wanted).then_some(())?;
            } else {
                let parent = self.supertrait_with(&owner, &declared, name)?;
                let parent = state.lower(&parent, &[], depth);
                let args = [parent.trait_args(), &[Ty::binding(name, wanted.clone())]].concat();
                state.require(owner.clone(), Ty::new(parent.head.clone(), args), depth);
            }
        }
        state.assume(&essential_bounds(block), &arguments, depth);
        self.run(state)
    }

    /// Removes the goals that need no choice. Fails if one of them does.
    fn settle(&self, state: &mut State) -> Option<()> {
        // Making values is the dearest check, so it waits for the others.
        for is_late in [false, true] {
            let mut open = Vec::new();
            for goal in std::mem::take(&mut state.goals) {
                let is_due = matches!(goal, Goal::Supplied(_)) == is_late;
                match is_due.then(|| self.check(state, &goal)).flatten() {
                    Some(true) => {}
                    Some(false) => return None,
                    None => open.push(goal),
                }
            }
            state.goals = open;
        }
        Some(())
    }

    /// `None` while too little is known.
    fn check(&self, state: &State, goal: &Goal) -> Option<bool> {
        let known = |ty: &Ty| state.is_known(ty).then(|| state.resolve(ty));
        let Request { reach, depth, .. } = *self.request;
        match goal {
            Goal::Holds(each) if AUTOMATIC.contains(&each.bound.key()) => Some(true),
            Goal::Holds(each) if each.inherited.is_some() || !state.is_known(&each.bound) => None,
            Goal::Holds(each) => {
                Some(self.analysis.holds_at(&known(&each.ty)?, &known(&each.bound)?, each.depth))
            }
            Goal::Supplied(ty) => match depth {
                Some(depth) => Some(self.analysis.can_supply(&known(ty)?, reach, depth)),
                None => Some(true),
            },
            Goal::Named(ty) if state.resolve(ty).contains(&is_nested_in_itself) => Some(false),
            Goal::Named(ty) => {
                let ty = known(ty)?;
                let is_inferred = ty.contains(&Ty::is_closure) || ty == Ty::unsupported(COMPUTED);
                Some(is_inferred || self.sees(self.analysis.names.scope_of_type(&ty)))
            }
            Goal::Constant(ty, _) => state.is_known(ty).then_some(true),
            Goal::Unlike(ty, others) => super::candidates::is_unlike(&state.resolve(ty), others),
        }
    }

    fn prove(&self, mut state: State, obligation: &Obligation) -> Option<State> {
        let (ty, bound) = (state.shallow(&obligation.ty).clone(), &obligation.bound);
        if obligation.depth > DEEPEST_PROOF {
            return None;
        }
        if ty.is_closure() || ty.head == Head::FunctionPointer {
            let is_async = ty.head == Head::Closure(super::ty::ClosureKind::Async);
            if is_async && bound.is_async_call_bound() || !is_async && bound.is_call_bound() {
                let fits = state.unify_all(&ty.args[..1], bound.trait_args())
                    && bound
                        .bound_to("Output")
                        .is_none_or(|output| state.unify(output, &ty.args[1]));
                return fits.then(|| self.run(state))?;
            }
            if matches!(bound.key(), CLONE | COPY) {
                return self.run(state);
            }
        }
        let is_structural =
            is_built_in(bound.key()) && STRUCTURAL.contains(&last_segment(bound.key()));
        if ty.head == Head::Tuple && ty.args.len() <= 12 && is_structural {
            bound.args.iter().all(|other| state.unify(other, &ty)).then_some(())?;
            for part in &ty.args {
                state.require(part.clone(), bound.map_args(|_| part.clone()), obligation.depth);
            }
            return self.run(state);
        }
        if matches!(ty.head, Head::Dyn | Head::Impl)
            && let Some(state) = ty.args.iter().find_map(|own| self.imply(&state, &ty, own, bound))
        {
            return self.run(state);
        }
        let mut impls = self.analysis.impls_of(bound.key());
        let proven = impls.find_map(|block| self.apply(&state, obligation, block));
        proven.or_else(|| self.is_taken_on_trust(&ty, bound).then(|| self.run(state))?)
    }

    /// Whether the bound `own`, or one of its supertraits, gives `wanted`.
    fn imply(&self, state: &State, ty: &Ty, own: &Ty, wanted: &Ty) -> Option<State> {
        if own.head != wanted.head {
            let parents = self.analysis.world.supertraits(ty, own);
            return parents.iter().find_map(|parent| {
                let bindings = &own.args[own.trait_args().len()..];
                let parent =
                    Ty::new(parent.head.clone(), [&parent.erased().args, bindings].concat());
                self.imply(state, ty, &parent, wanted)
            });
        }
        let mut state = state.clone();
        let fits = state.unify_all(own.trait_args(), wanted.trait_args())
            && wanted
                .bindings()
                .all(|(name, ty)| own.bound_to(name).is_some_and(|it| state.unify(it, ty)));
        fits.then_some(state)
    }

    fn supertrait_with(&self, ty: &Ty, bound: &Ty, associated: &Name) -> Option<Ty> {
        let world = &self.analysis.world;
        world.supertraits(ty, bound).into_iter().find_map(|parent| {
            let own = &world.traits.get(parent.key())?.associated;
            let declares = own.iter().any(|(name, _)| name == associated);
            if declares { Some(parent) } else { self.supertrait_with(ty, &parent, associated) }
        })
    }

    /// Of a dependency that was not read nothing is known, and the compiler has the last word.
    fn is_taken_on_trust(&self, ty: &Ty, bound: &Ty) -> bool {
        let is_unread = |key: &str| {
            !is_built_in(key) && !self.analysis.world.modules.contains_key(crate_of(key))
        };
        let is_plain_trait = is_built_in(bound.key()) || is_subject(bound.key());
        bound.bindings().next().is_none() && !is_plain_trait && is_unread(ty.key())
    }
}

/// The obligation to work on: one about a known type, with known arguments if there is one.
fn next_obligation(state: &State) -> Option<usize> {
    let ready = state
        .obligations()
        .filter(|(_, each)| state.unknown(&each.ty).is_none() && each.bound.key() != STATIC);
    let is_vague = |each: &Obligation| !each.bound.trait_args().iter().all(|ty| state.is_known(ty));
    ready.min_by_key(|(_, each)| is_vague(each)).map(|(index, _)| index)
}

/// What a dependency asks of the associated types in its own type is type-level arithmetic, which
/// is slow to follow and holds wherever the type is well formed.
fn essential_bounds(block: &Impl) -> Cow<'_, Generics> {
    let key = block.owner.key();
    if is_built_in(key) || is_subject(key) {
        return Cow::Borrowed(&block.generics);
    }
    let mut generics = block.generics.clone();
    let is_computed = |ty: &Ty| ty.contains(&|part| matches!(part.head, Head::Projection(_)));
    generics.predicates.retain(|each| !is_computed(&each.ty) && !is_computed(&each.bound));
    Cow::Owned(generics)
}

/// As in `Wrapper<Wrapper<T>>`, which a forwarding impl allows and which shows nothing new.
fn is_nested_in_itself(ty: &Ty) -> bool {
    is_subject(ty.key()) && ty.args.iter().any(|arg| arg.head == ty.head)
}
