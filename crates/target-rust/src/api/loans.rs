//! Which arguments a call may hold on to. The harness's memory safety rests on this, so every
//! doubt counts as a loan.

use std::collections::BTreeSet;

use super::callable::Callable;
use super::ty::{ELIDED, Head, Name, STATIC, Ty, is_built_in};
use super::world::World;

/// Stands for every lifetime at once.
const ANY: &str = "'*";

/// By the declared signature alone. Whether the concrete types can hold loans is asked later.
pub struct Loans<'a> {
    callable: &'a Callable,
    /// Sets of lifetimes and type parameters that a bound ties together.
    ties: Vec<BTreeSet<Name>>,
}

impl<'a> Loans<'a> {
    pub fn of(callable: &'a Callable) -> Self {
        let generics = &callable.generics;
        let by_bounds = generics.predicates.iter().map(|it| &regions(&it.ty) | &regions(&it.bound));
        let by_outlives = generics.outlives.iter().map(|(a, b)| [a.clone(), b.clone()].into());
        // An impl's own lifetimes may reach a signature through its associated types.
        let by_impl =
            callable.of_trait.iter().map(|bound| &regions(bound) | &regions(&callable.owner));
        Self { callable, ties: by_bounds.chain(by_outlives).chain(by_impl).collect() }
    }

    pub fn is_kept_by_result(&self, input: usize) -> bool {
        let (callable, declared) = (self.callable, &self.callable.inputs[input].1);
        let output = regions(&callable.output);
        // With a lent receiver, an elided lifetime in the result is the receiver's.
        let lends_receiver = callable.has_receiver() && callable.inputs[0].1.referent().is_some();
        let is_elision = output.contains(ELIDED) && (input == 0 || !lends_receiver);
        callable.facts.is_async
            || is_elision
            || claims_to_be_static(declared)
            || self.flows(&regions(declared), &output)
    }

    /// Whether `input` may be stored in what the input `holder` refers to.
    pub fn is_kept_by(&self, input: usize, holder: usize) -> bool {
        let (declared, holder) = (&self.callable.inputs[input].1, &self.callable.inputs[holder].1);
        let inside = regions(holder.referent().unwrap_or(holder));
        claims_to_be_static(declared) || self.flows(&regions(declared), &inside)
    }

    fn flows(&self, from: &BTreeSet<Name>, to: &BTreeSet<Name>) -> bool {
        let named = |set: &BTreeSet<Name>| -> BTreeSet<Name> {
            set.iter().filter(|name| !matches!(&***name, ELIDED | STATIC)).cloned().collect()
        };
        let (mut reached, to) = (named(from), named(to));
        for _ in 0..self.ties.len() {
            let before = reached.len();
            for tie in &self.ties {
                if !tie.is_disjoint(&reached) {
                    reached.extend(named(tie));
                }
            }
            if reached.len() == before {
                break;
            }
        }
        to.contains(ANY) || (reached.contains(ANY) && !to.is_empty()) || !reached.is_disjoint(&to)
    }
}

/// Whether dropping a value of this concrete type may use what it has borrowed.
pub fn holds_until_dropped(world: &World, ty: &Ty, has_drop: &dyn Fn(&Ty) -> bool) -> bool {
    const DEEPEST: usize = 8;
    fn holds(world: &World, ty: &Ty, has_drop: &dyn Fn(&Ty) -> bool, depth: usize) -> bool {
        if ty.referent().is_some() || !world.borrows(ty) {
            return false;
        }
        let inner = |part: &Ty| holds(world, part, has_drop, depth + 1);
        match (&ty.head, world.types.get(ty.key())) {
            _ if depth > DEEPEST => true,
            (Head::Tuple | Head::Array | Head::Slice, _) => ty.args.iter().any(inner),
            (Head::Named(key), Some(_)) if is_built_in(key) => ty.args.iter().any(inner),
            (Head::Named(key), Some(def)) if super::ty::is_subject(key) => {
                let arguments = def.generics.bind(&ty.args);
                let mut fields = def.variants.iter().flat_map(|variant| &variant.fields);
                has_drop(ty) || fields.any(|field| inner(&field.ty.substitute(&arguments).erased()))
            }
            _ => true,
        }
    }
    holds(world, ty, has_drop, 0)
}

/// The harness erases lifetimes, so it would pass a borrowing value for a `Name<'static>`.
fn claims_to_be_static(declared: &Ty) -> bool {
    declared.contains(&|ty| ty.head != Head::Dyn && ty.lifetimes.iter().any(|it| &**it == STATIC))
}

/// The lifetimes and type parameters in a declared type.
fn regions(ty: &Ty) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    ty.visit(&mut |part| {
        names.extend(part.lifetimes.iter().cloned());
        match &part.head {
            Head::Param(name) => names.extend([name.clone()]),
            Head::Impl | Head::Projection(_) | Head::Unsupported(_) => names.extend([ANY.into()]),
            _ => {}
        }
    });
    names
}
