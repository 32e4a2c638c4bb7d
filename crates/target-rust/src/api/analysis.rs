//! The definitions with their indices and memos: what every later step consults.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::callable::Callable;
use super::graph::{Knowledge, Producer};
use super::names::{Names, Reach};
use super::ty::{Head, Name, Ty};
use super::world::{Function, Impl, World};

pub struct Analysis {
    pub world: World,
    pub names: Names,
    /// Those of the items come first.
    pub callables: Vec<Callable>,
    /// The positions in `world.impls` of each trait's impls, the plainest implementors first.
    impls: FxHashMap<Name, Vec<usize>>,
    /// By the head of the type that they give.
    pub(super) producers: FxHashMap<Head, Vec<Producer>>,
    /// The positions in `callables` of the functions that may stand in for a closure.
    pub(super) function_items: Vec<usize>,
    /// Each type's key with the name of each of its own functions.
    pub(super) inherent_methods: FxHashSet<(Name, Name)>,
    /// The traits that have a function of each name.
    pub(super) declaring_traits: FxHashMap<Name, FxHashSet<Name>>,
    pub(super) proofs: RefCell<FxHashMap<(Ty, Ty), bool>>,
    pub(super) knowledge: RefCell<FxHashMap<(Ty, Reach), Knowledge>>,
}

impl Analysis {
    pub fn new(world: World, names: Names, callables: Vec<Callable>) -> Self {
        let mut impls: FxHashMap<Name, Vec<usize>> = FxHashMap::default();
        let mut inherent_methods = FxHashSet::default();
        let mut declaring_traits: FxHashMap<Name, FxHashSet<Name>> = FxHashMap::default();
        let mut declare = |key: &str, functions: &[Function]| {
            for function in functions {
                declaring_traits.entry(function.name.clone()).or_default().insert(key.into());
            }
        };
        world.traits.iter().for_each(|(key, def)| declare(key, &def.functions));
        for (index, block) in world.impls.iter().enumerate() {
            if let Some(bound) = &block.of_trait {
                impls.entry(bound.key().into()).or_default().push(index);
                declare(bound.key(), &block.functions);
            } else {
                let names = block.functions.iter().map(|function| function.name.clone());
                inherent_methods.extend(names.map(|name| (block.owner.key().into(), name)));
            }
        }
        for list in impls.values_mut() {
            list.sort_by_key(|index| super::candidates::rank(&world.impls[*index]));
        }
        Self {
            producers: super::graph::index_producers(&world, &callables),
            function_items: super::candidates::function_items(&world, &names, &callables),
            world,
            names,
            callables,
            impls,
            inherent_methods,
            declaring_traits,
            proofs: RefCell::default(),
            knowledge: RefCell::default(),
        }
    }

    pub fn impls_of(&self, key: &str) -> impl ExactSizeIterator<Item = &Impl> {
        let positions = self.impls.get(key).map_or(&[][..], Vec::as_slice);
        positions.iter().map(|index| &self.world.impls[*index])
    }

    /// Whether a concrete type implements a trait whose parameters, if any, default to `Self`.
    pub fn implements(&self, ty: &Ty, key: &str) -> bool {
        let params = self.world.traits.get(key).map_or(0, |def| def.generics.params.len());
        self.holds(ty, &Ty::bound(key, vec![ty.clone(); params]))
    }
}
