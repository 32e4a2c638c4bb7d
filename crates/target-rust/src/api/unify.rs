//! The state of one line of the solver's search: its unknowns and what is left to show.

use std::rc::Rc;

use super::ty::{Head, Name, Ty, lookup};
use super::world::Generics;

#[derive(Clone, Default)]
pub struct State {
    bindings: Vec<Option<Ty>>,
    pub goals: Vec<Goal>,
    /// How many closures the subject's functions have stood in for.
    pub function_items: usize,
}

#[derive(Clone)]
pub enum Goal {
    Holds(Obligation),
    /// A test can make an argument of this type.
    Supplied(Ty),
    /// A test can write this type, or leave it to inference.
    Named(Ty),
    /// The first is a constant of the second type.
    Constant(Ty, Ty),
    /// The type is unlike each of these.
    Unlike(Ty, Rc<[Ty]>),
}

#[derive(Clone)]
pub struct Obligation {
    pub ty: Ty,
    pub bound: Ty,
    /// How many impls led to it.
    pub depth: usize,
    /// The impl must leave this method to the trait.
    pub inherited: Option<Name>,
}

impl State {
    pub fn fresh(&mut self) -> Ty {
        self.bindings.push(None);
        Ty::leaf(Head::Variable(self.bindings.len() - 1))
    }

    /// Gives each parameter an unknown.
    pub fn open(&mut self, generics: &Generics) -> Vec<(Name, Ty)> {
        let mut arguments = Vec::new();
        for param in &generics.params {
            let unknown = self.fresh();
            let constant = param.constant.clone();
            self.goals.extend(constant.map(|ty| Goal::Constant(unknown.clone(), ty)));
            arguments.push((param.name.clone(), unknown));
        }
        arguments
    }

    pub fn assume(&mut self, generics: &Generics, arguments: &[(Name, Ty)], depth: usize) {
        for predicate in &generics.predicates {
            let ty = self.lower(&predicate.ty, arguments, depth);
            let bound = self.lower(&predicate.bound, arguments, depth);
            self.require(ty, bound, depth);
        }
    }

    pub fn require(&mut self, ty: Ty, bound: Ty, depth: usize) {
        self.goals.push(Goal::Holds(Obligation { ty, bound, depth, inherited: None }));
    }

    /// A declared type without lifetimes, with unknowns for its parameters and projections.
    pub fn lower(&mut self, ty: &Ty, arguments: &[(Name, Ty)], depth: usize) -> Ty {
        if let Head::Param(name) = &ty.head {
            return lookup(arguments, name).cloned().unwrap_or_else(|| self.fresh());
        }
        if ty.args.is_empty() && ty.lifetimes.is_empty() {
            return ty.clone();
        }
        let args: Vec<Ty> = ty.args.iter().map(|arg| self.lower(arg, arguments, depth)).collect();
        let Head::Projection(name) = &ty.head else { return Ty::new(ty.head.clone(), args) };
        let unknown = self.fresh();
        let bound = [args[1].trait_args(), &[Ty::binding(name, unknown.clone())]].concat();
        self.require(args[0].clone(), Ty::new(args[1].head.clone(), bound), depth);
        unknown
    }

    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let (a, b) = (self.shallow(a).clone(), self.shallow(b).clone());
        match (&a.head, &b.head) {
            (Head::Variable(x), Head::Variable(y)) if x == y => true,
            (Head::Variable(index), _) => self.bind(*index, b),
            (_, Head::Variable(index)) => self.bind(*index, a),
            _ => {
                a.head == b.head && a.args.len() == b.args.len() && self.unify_all(&a.args, &b.args)
            }
        }
    }

    /// Ignores the excess of the longer list: rustdoc leaves out the arguments in `T::Output`.
    pub fn unify_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        a.iter().zip(b).all(|(a, b)| self.unify(a, b))
    }

    /// A cheap test that rules out most impls before any unknown is made for them.
    pub fn may_match(&self, declared: &Ty, ty: &Ty) -> bool {
        let ty = self.shallow(ty);
        matches!(declared.head, Head::Param(_) | Head::Projection(_))
            || matches!(ty.head, Head::Variable(_))
            || (declared.head == ty.head
                && declared.args.len() == ty.args.len()
                && declared.args.iter().zip(&ty.args).all(|(a, b)| self.may_match(a, b)))
    }

    pub fn shallow<'a>(&'a self, ty: &'a Ty) -> &'a Ty {
        match ty.head {
            Head::Variable(index) => {
                self.bindings[index].as_ref().map_or(ty, |to| self.shallow(to))
            }
            _ => ty,
        }
    }

    pub fn resolve(&self, ty: &Ty) -> Ty {
        self.shallow(ty).map_args(|arg| self.resolve(arg))
    }

    pub fn unknown(&self, ty: &Ty) -> Option<usize> {
        match self.shallow(ty).head {
            Head::Variable(index) => Some(index),
            _ => None,
        }
    }

    /// The first unknown within `ty` that passes `test`.
    pub fn find_unknown(&self, ty: &Ty, test: &impl Fn(usize) -> bool) -> Option<usize> {
        let ty = self.shallow(ty);
        match ty.head {
            Head::Variable(index) => test(index).then_some(index),
            _ => ty.args.iter().find_map(|arg| self.find_unknown(arg, test)),
        }
    }

    pub fn is_known(&self, ty: &Ty) -> bool {
        self.find_unknown(ty, &|_| true).is_none()
    }

    pub fn obligations(&self) -> impl Iterator<Item = (usize, &Obligation)> {
        self.goals.iter().enumerate().filter_map(|(index, goal)| match goal {
            Goal::Holds(obligation) => Some((index, obligation)),
            _ => None,
        })
    }

    fn bind(&mut self, index: usize, ty: Ty) -> bool {
        let is_finite = self.find_unknown(&ty, &|other| other == index).is_none();
        self.bindings[index] = is_finite.then_some(ty);
        is_finite
    }
}
