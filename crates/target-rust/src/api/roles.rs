//! Marks the functions that the contracts of std's traits speak of, and adds the derived ones.

use testwright_model::{Observer, Role};

use super::builder::Builder;
use super::callable::{self, Callable};
use super::drive::COLLECT;
use super::names::Reach;
use super::solve::Instance;
use super::ty::{CLONE, Head, ITERATOR, OPTION, PARTIAL_EQ, Ty, VEC};
use super::world::Template;

const ORD: &str = "std::cmp::Ord";
const PARTIAL_ORD: &str = "std::cmp::PartialOrd";
const HASH: &str = "std::hash::Hash";
const EXACT_SIZE: &str = "std::iter::ExactSizeIterator";

/// Each type adds a few functions to the harness.
const MOST_TYPES: usize = 128;

impl Builder<'_> {
    /// The expressions are those of the std table, so that an item's own function gets the role.
    pub fn add_roles(&mut self) {
        let analysis = self.analysis;
        for ty in self.receivers() {
            let lent = Ty::new(Head::Shared, vec![ty.clone()]);
            let (flag, size) = (Ty::plain("bool"), Ty::plain("usize"));
            let ordering = Ty::plain("std::cmp::Ordering");
            let maybe = |ty: &Ty| Ty::named(OPTION, vec![ty.clone()]);
            let hashes = "«self::hash_of»($0) == «self::hash_of»($1)";
            let bounds = Ty::tuple(vec![size.clone(), maybe(&size)]);
            let table = [
                (Role::Equality, PARTIAL_EQ, "eq", "*$0 == *$1", 2, flag.clone()),
                (Role::Order, ORD, "cmp", "$0.cmp($1)", 2, ordering.clone()),
                (
                    Role::PartialOrder,
                    PARTIAL_ORD,
                    "partial_cmp",
                    "$0.partial_cmp($1)",
                    2,
                    maybe(&ordering),
                ),
                (Role::SameHash, HASH, "hash", hashes, 2, flag),
                (Role::Clone, CLONE, "clone", "$0.clone()", 1, ty.clone()),
                (Role::SizeHint, ITERATOR, "size_hint", "$0.size_hint()", 1, bounds),
                (Role::ExactSize, EXACT_SIZE, "len", "$0.len()", 1, size),
            ];
            // Derived impls agree with each other. Equality also serves to compare states.
            let is_by_hand = table.iter().any(|(_, key, ..)| {
                let mut impls = analysis.impls_of(key);
                impls.any(|block| block.in_subject && !block.derived && block.owner.head == ty.head)
            });
            for (role, key, label, text, arity, output) in table {
                if (is_by_hand || role == Role::Equality) && analysis.implements(&ty, key) {
                    let template = Template::new(text);
                    self.add_role(role, label, template, vec![lent.clone(); arity], output);
                }
            }
            let item = analysis.associated_type(&ty, ITERATOR, "Item");
            if let Some(item) = item.filter(|item| analysis.names.can_name(item, Reach::Public)) {
                let template = Template {
                    observer: Some(Observer::Drain),
                    ..Template::new(format!("$0{COLLECT}"))
                };
                self.add_role(
                    Role::Items,
                    "collect",
                    template,
                    vec![ty],
                    Ty::named(VEC, vec![item]),
                );
            }
        }
    }

    /// The subject's public types that an item takes first, in the order of those items.
    fn receivers(&self) -> Vec<Ty> {
        let of_items = self.known.iter().filter(|(_, at)| self.functions[**at].item.is_some());
        let mut firsts: Vec<_> =
            of_items.filter_map(|((_, holes), at)| Some((at, &holes.first()?.0))).collect();
        firsts.sort();
        let mut types = Vec::new();
        for (_, ty) in firsts {
            let is_own =
                ty.key().starts_with("crate::") && self.analysis.names.can_name(ty, Reach::Public);
            if is_own && types.len() < MOST_TYPES && !types.contains(ty) {
                types.push(ty.clone());
            }
        }
        types
    }

    fn add_role(
        &mut self,
        role: Role,
        label: &str,
        template: Template,
        inputs: Vec<Ty>,
        output: Ty,
    ) {
        let declared =
            Ty::with_lifetimes(output.head.clone(), output.args.clone(), vec!["'*".into()]);
        let named = ["self", "other"].into_iter().map(Into::into).zip(inputs.clone()).collect();
        let helper = Callable::helper(label, template, named, declared);
        let helper = Callable { role: callable::Role::Observer, ..helper };
        let instance =
            Instance { arguments: Vec::new(), owner: Ty::unit(), of_trait: None, inputs, output };
        if let Some(position) = self.add(&helper, &instance, Reach::Public) {
            self.functions[position].role = Some(role);
        }
    }
}
