//! What the solver tries for an unknown, and in which order.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::callable::{Callable, Callee};
use super::names::{Names, Reach};
use super::solve::{Search, StandIn};
use super::ty::{CLONE, ClosureKind, Head, Ty, is_built_in, is_subject};
use super::unify::{Goal, Obligation, State};
use super::world::{Impl, World};

/// Implementors nest no deeper than `Vec<Option<Point>>`, blanket impls counted.
const DEEPEST_IMPLEMENTOR: usize = 3;

/// How many of the subject's functions are tried in place of one closure.
const FUNCTION_ITEMS_TRIED: usize = 6;

/// Orders the impls of a trait: those for closures, for the subject's types, for others, for stubs.
pub fn rank(block: &Impl) -> (usize, usize) {
    let takes_closure = block.generics.predicates.iter().any(|each| each.bound.is_call_bound());
    let class = match &block.owner.head {
        Head::Param(_) if takes_closure => 0,
        Head::Param(_) => 4,
        Head::Named(key) if key.starts_with(super::fakes::PREFIX) => 1,
        Head::Named(key) if key.starts_with("self::") => 5,
        _ if block.owner.mentions_subject() => 1,
        Head::Named(key) if !is_built_in(key) => 2,
        _ => 3,
    };
    // The impls of std keep the order of their table.
    (class, if block.functions.is_empty() { 0 } else { block.generics.params.len() })
}

/// The public free functions that inference can place, those that the examples use most first.
pub fn function_items(world: &World, names: &Names, callables: &[Callable]) -> Vec<usize> {
    let fits = |callable: &Callable| {
        let types = || callable.inputs.iter().map(|(_, ty)| ty).chain([&callable.output]);
        matches!(&callable.callee, Callee::Free(key) if names.can_name_key(key, Reach::Public))
            && callable.item().is_some()
            && !(callable.facts.is_unsafe || callable.facts.is_async || callable.facts.deprecated)
            && !types().any(|ty| ty.contains(&|part| part.head == Head::Impl))
            && callable
                .generics
                .params
                .iter()
                .all(|param| types().any(|ty| ty.mentions(&param.name)))
    };
    let mut positions: Vec<usize> =
        (0..callables.len()).filter(|at| fits(&callables[*at])).collect();
    let imports = |at: &usize| world.example_imports.get(&*callables[*at].name);
    positions.sort_by_key(|at| (Reverse(imports(at)), callables[*at].generics.predicates.len()));
    let mut seen = BTreeSet::new();
    positions.retain(|at| seen.insert(&callables[*at].name));
    positions
}

/// Whether `ty` would behave unlike each of `others`. `None` while too little of it is known.
pub fn is_unlike(ty: &Ty, others: &[Ty]) -> Option<bool> {
    let outline = |ty: &Ty| match ty.referent() {
        Some(target) if target.is_unsized() => (target.head.clone(), 0),
        _ => (ty.head.clone(), if ty.head == Head::Tuple { ty.args.len() } else { 0 }),
    };
    let is_open = |ty: &Ty| matches!(ty.head, Head::Variable(_));
    if is_subject(ty.key()) {
        let is_new = |part: &Ty| {
            !matches!(part.head, Head::Const(_))
                && !others.iter().any(|other| other.contains(&|seen| seen.head == part.head))
        };
        let is_new_outside = others.iter().all(|other| other.head != ty.head);
        (!ty.is_generic()).then(|| is_new_outside || ty.contains(&is_new))
    } else if is_open(ty) || ty.referent().is_some_and(is_open) {
        None
    } else {
        Some(others.iter().all(|other| outline(other) != outline(ty)))
    }
}

impl Search<'_> {
    /// Picks an unknown and tries types for it. The search is over if none is left.
    pub fn choose(&self, state: State) -> Option<State> {
        let Some(index) = next_unknown(&state) else { return Some(state) };
        let unknown = Ty::leaf(Head::Variable(index));
        let is_on_it = |(_, each): &(usize, &Obligation)| state.unknown(&each.ty) == Some(index);
        let obligations: Vec<(usize, &Obligation)> = state.obligations().filter(is_on_it).collect();
        let is_call = |bound: &Ty| bound.is_call_bound() || bound.is_async_call_bound();
        if let Some((_, call)) = obligations.iter().find(|(_, each)| is_call(&each.bound)) {
            return self.choose_closure(&state, call);
        }
        let try_type = |candidate: &Ty| {
            let mut state = state.clone();
            let candidate = state.lower(candidate, &[], 0);
            // Equating two unknowns chooses nothing, and would be tried again without end.
            let is_choice = state.unknown(&candidate).is_none();
            (is_choice && state.unify(&unknown, &candidate)).then(|| self.run(state))?
        };
        if let Some(solved) = self.declared_default(&state, index).and_then(|it| try_type(&it)) {
            return Some(solved);
        }
        if let Some(values) = constant_values(&state, index) {
            return values
                .iter()
                .find_map(|value| try_type(&Ty::leaf(Head::Const((*value).into()))));
        }
        let try_impls = |is_wanted: &dyn Fn(&Impl) -> bool| {
            let (position, obligation) = self.most_telling(&obligations)?;
            let mut state = state.clone();
            state.goals.remove(position);
            let impls = self.analysis.impls_of(obligation.bound.key());
            let mut impls = impls.filter(|block| is_wanted(block) && self.is_candidate(block));
            impls.find_map(|block| self.apply(&state, obligation, block))
        };
        try_impls(&|block| rank(block).0 == 0)
            .or_else(|| self.usual_types(&obligations).iter().find_map(try_type))
            .or_else(|| try_impls(&|block| rank(block).0 > 0))
    }

    /// The default of a parameter for which the unknown stands, such as a map's hasher.
    fn declared_default(&self, state: &State, index: usize) -> Option<Ty> {
        let mut found = None;
        let mut look = |ty: &Ty| {
            let params = self.analysis.world.types.get(ty.key()).map(|def| &def.generics.params);
            let mut pairs = params.into_iter().flatten().zip(&ty.args);
            let default = pairs.find(|(_, arg)| arg.head == Head::Variable(index));
            found = found.take().or(default.and_then(|(param, _)| param.default.clone()));
        };
        for goal in &state.goals {
            if let Goal::Supplied(ty) | Goal::Named(ty) = goal {
                state.resolve(ty).visit(&mut look);
            }
        }
        found.filter(|default| !default.is_generic())
    }

    fn usual_types(&self, obligations: &[(usize, &Obligation)]) -> Vec<Ty> {
        let preferred = &self.analysis.world.preferred;
        let lent = |ty: &Ty| Ty::new(Head::Shared, vec![ty.clone()]);
        let mut types = Vec::new();
        for (_, Obligation { bound, .. }) in obligations {
            match (bound.key(), bound.trait_args()) {
                ("std::borrow::Borrow", [target]) if !self.analysis.world.is_unsized(target) => {
                    types.push(target.clone())
                }
                ("std::convert::AsRef" | "std::borrow::Borrow", [target]) => {
                    types.push(lent(target))
                }
                ("std::convert::Into" | "std::convert::TryInto", [target]) => {
                    let text = (!target.mentions_subject()).then(|| lent(&Ty::plain("str")));
                    let is_path = target.key() == "std::path::PathBuf";
                    types.extend(text.filter(|_| !is_path).into_iter().chain([target.clone()]));
                }
                (key, _) => types.extend(preferred.get(key).into_iter().flatten().cloned()),
            }
        }
        types.extend(preferred["any"].iter().cloned());
        types
    }

    /// The obligation whose trait has the fewest implementors, those of std counting as many.
    fn most_telling<'o>(&self, all: &[(usize, &'o Obligation)]) -> Option<(usize, &'o Obligation)> {
        let count = |each: &Obligation| self.analysis.impls_of(each.bound.key()).len();
        let usable = all.iter().filter(|(_, each)| {
            each.depth <= DEEPEST_IMPLEMENTOR && each.bound.key() != super::ty::STATIC
        });
        let best = usable.min_by_key(|(_, each)| {
            (each.inherited.is_none(), is_built_in(each.bound.key()), count(each))
        });
        best.copied()
    }

    fn is_candidate(&self, block: &Impl) -> bool {
        let key = block.owner.without_references().key();
        let names = &self.analysis.names;
        !self.analysis.world.is_unsized(&block.owner)
            && !super::fakes::is_replaced(&self.analysis.world, block)
            && self.sees(names.mark(key).and_then(|path| names.scope_of_text(&path)))
    }

    fn choose_closure(&self, state: &State, call: &Obligation) -> Option<State> {
        let inputs = call.bound.trait_args().first()?;
        let output = call.bound.bound_to("Output")?;
        // Where the answer is one of the subject's own types, its functions know best what to say.
        let is_special = state.resolve(output).mentions_subject();
        let closure = |kind| {
            let mut state = state.clone();
            if !call.bound.key().ends_with("FnOnce") {
                state.require(output.clone(), Ty::bound(CLONE, Vec::new()), call.depth);
            }
            let closure = Ty::new(Head::Closure(kind), vec![inputs.clone(), output.clone()]);
            state.unify(&call.ty, &closure).then(|| self.run(state))?
        };
        match self.request.stand_in {
            _ if call.bound.is_async_call_bound() => closure(ClosureKind::Async),
            StandIn::Scripted
                if is_special
                    && state.shallow(inputs).args.len() == 1
                    && !must_be_cloned(state, &call.ty) =>
            {
                closure(ClosureKind::Scripted)
            }
            StandIn::Functions(first) if is_special => self
                .choose_function_item(state, call, [inputs, output], first)
                .or_else(|| closure(ClosureKind::Plain)),
            _ => closure(ClosureKind::Plain),
        }
    }

    fn choose_function_item(
        &self,
        state: &State,
        call: &Obligation,
        [inputs, output]: [&Ty; 2],
        first: usize,
    ) -> Option<State> {
        let signature = |callable: &Callable| {
            let inputs = callable.inputs.iter().map(|(_, ty)| ty.clone()).collect();
            [Ty::tuple(inputs), callable.output.clone()]
        };
        let all = self.analysis.function_items.iter().map(|at| &self.analysis.callables[*at]);
        let mut fitting: Vec<&Callable> = all
            .filter(|callable| callable.output.mentions_subject())
            .filter(|it| {
                signature(it).iter().zip([inputs, output]).all(|(a, b)| state.may_match(a, b))
            })
            .collect();
        // Neighbouring closures get different functions.
        let start = (first + state.function_items % 2).checked_rem(fitting.len())?;
        fitting.rotate_left(start);
        fitting.into_iter().take(FUNCTION_ITEMS_TRIED).find_map(|callable| {
            let Callee::Free(key) = &callable.callee else { return None };
            let mut state = state.clone();
            state.function_items += 1;
            let arguments = state.open(&callable.generics);
            let args = signature(callable).map(|ty| state.lower(&ty, &arguments, 0));
            state.assume(&callable.generics, &arguments, 0);
            let item = Ty::new(Head::FunctionItem(key.clone()), args.to_vec());
            state.unify(&call.ty, &item).then(|| self.run(state))?
        })
    }
}

/// First the unknown that is being varied, then those whose choice settles most others.
fn next_unknown(state: &State) -> Option<usize> {
    let is_derived = |index: usize| {
        let mut bindings = state.obligations().flat_map(|(_, each)| each.bound.bindings());
        bindings.any(|(_, ty)| state.find_unknown(ty, &|other| other == index).is_some())
    };
    let bounded = state.obligations().filter_map(|(position, each)| {
        let index = state.unknown(&each.ty)?;
        let settled = each.bound.args.iter().filter(|ty| !state.is_known(ty)).count();
        let is_varied =
            matches!(&state.goals[0], Goal::Unlike(ty, _) if state.unknown(ty) == Some(index));
        let is_special = each.bound.is_call_bound() || !is_built_in(each.bound.key());
        Some(((is_varied, !is_derived(index), is_special, settled, Reverse(position)), index))
    });
    let any = || {
        state.goals.iter().find_map(|goal| match goal {
            Goal::Holds(Obligation { ty, .. })
            | Goal::Supplied(ty)
            | Goal::Named(ty)
            | Goal::Constant(ty, _)
            | Goal::Unlike(ty, _) => state.find_unknown(ty, &|_| true),
        })
    };
    bounded.max().map(|(_, index)| index).or_else(any)
}

/// What a constant parameter of this type may stand for, best first.
pub fn usual_constants(ty: &Ty) -> &'static [&'static str] {
    match ty.key() {
        "bool" => &["true", "false"],
        "char" => &["'a'"],
        _ => &["4", "2", "1", "0"],
    }
}

fn constant_values(state: &State, index: usize) -> Option<&'static [&'static str]> {
    state.goals.iter().find_map(|goal| match goal {
        Goal::Constant(unknown, ty) if state.unknown(unknown) == Some(index) => {
            Some(usual_constants(ty))
        }
        _ => None,
    })
}

/// A script cannot be cloned.
fn must_be_cloned(state: &State, unknown: &Ty) -> bool {
    let mut on_it =
        state.obligations().filter(|(_, each)| state.shallow(&each.ty) == state.shallow(unknown));
    on_it.any(|(_, each)| each.bound.key() == CLONE)
}
