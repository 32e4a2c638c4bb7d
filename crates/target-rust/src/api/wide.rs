//! A catalog that also has the functions whose arguments nothing makes.

use std::slice::from_ref;

use testwright_model::Item;
use testwright_target_common::answers::lacks_a_value;

use super::builder::Builder;
use super::callable::Callable;
use super::names::Reach;
use super::solve::Request;
use super::stubs::stub_type;
use super::ty::{Head, Ty};
use super::{plan, with_analysis};
use crate::Error;
use crate::catalog::Catalog;
use crate::project::Unit;

/// It starts with the functions and types that [`read`](super::read) gives, in the same order.
pub fn read(unit: &Unit, private: bool) -> Result<Catalog, Error> {
    with_analysis(unit, &[], |analysis, mut items| {
        let mut builder = plan::fill(analysis, &mut items, private);
        builder.add_unbuildable(&items, private);
        builder.finish(items)
    })
}

impl Builder<'_> {
    pub fn add_unbuildable(&mut self, items: &[Item], private: bool) {
        let of_items = self.analysis.callables.chunk_by(|a, b| a.role == b.role);
        let reaches = [Reach::Public, Reach::Inside];
        self.generation = 0;
        for (ways, _) in of_items.zip(items).filter(|(_, item)| lacks_a_value(item)) {
            let mut reaches = reaches.into_iter().take(1 + usize::from(private));
            reaches.find_map(|reach| self.add_by_bounds(&ways[0], reach));
        }
        self.add_helpers(private);
    }

    /// A stub is preferred to an implementor, which may be as hard to make as what is lacking.
    fn add_by_bounds(&mut self, callable: &Callable, reach: Reach) -> Option<usize> {
        let analysis = self.analysis;
        analysis.is_visible(callable, reach).then_some(())?;
        let request = Request::new(reach, None);
        let on_params = callable.generics.predicates.iter();
        let on_params = on_params.filter(|each| matches!(each.ty.head, Head::Param(_)));
        let (mut params, mut stubs) = (Vec::new(), Vec::new());
        let mut instance = analysis.instantiate(callable, &request)?;
        for predicate in on_params {
            let Some(stub) = stub_type(&analysis.world, predicate.bound.key()) else { continue };
            let with = |all: &[Ty], one: &Ty| Ty::tuple([all, from_ref(one)].concat());
            let (declared, wanted) = (with(&params, &predicate.ty), with(&stubs, &stub));
            let equal = Some((&declared, &wanted));
            if let Some(stubbed) = analysis.instantiate(callable, &Request { equal, ..request }) {
                instance = stubbed;
                params.push(predicate.ty.clone());
                stubs.push(stub);
            }
        }
        self.add(callable, &instance, reach)
    }
}
