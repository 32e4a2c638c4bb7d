//! Turns a recorded value into the few claims that show it best.

use testwright_model::{Api, Shape, TypeId, Value};

use crate::{Claim, Collection, Dialect, Expr, Literal, Selector};

/// How many elements of a list that cannot be compared whole are checked, at the top and further down.
const MOST_ELEMENTS: [usize; 2] = [2, 1];

/// A claim about one part of a value.
#[derive(Clone, Debug)]
pub struct Fact {
    /// From the value to the part.
    pub path: Vec<(Selector, TypeId)>,
    pub claim: Claim,
    /// The path leads through a field that users of the subject cannot see.
    pub is_private: bool,
    /// The part is zero, empty or null.
    pub(crate) is_unset: bool,
}

pub fn facts(dialect: &dyn Dialect, ty: TypeId, value: &Value) -> Vec<Fact> {
    Examiner { dialect }.examine(ty, value, 0)
}

impl Fact {
    pub fn part_of(&self, whole: &Expr) -> Expr {
        let select = |whole, (selector, ty): &(Selector, TypeId)| {
            Expr::Part(Box::new(whole), selector.clone(), *ty)
        };
        self.path.iter().fold(whole.clone(), select)
    }

    /// That of the first field on its path from a value of this type.
    pub(crate) fn field_name<'a>(&self, api: &'a Api, ty: TypeId) -> Option<&'a str> {
        let first = self.path.iter().find(|(selector, _)| *selector != Selector::Referent)?;
        match (&api[api.referent(ty)].shape, &first.0) {
            (Shape::Variants(variants), Selector::Field(at)) => {
                Some(&*variants[0].fields[*at].name)
                    .filter(|it| it.starts_with(char::is_alphabetic))
            }
            _ => None,
        }
    }

    pub(crate) fn new(claim: Claim) -> Self {
        let is_unset = matches!(claim, Claim::Null | Claim::Length(0));
        Self { path: Vec::new(), claim, is_private: false, is_unset }
    }

    fn is_weak(&self) -> bool {
        matches!(self.claim, Claim::NotNull | Claim::HasType(_))
    }
}

struct Examiner<'a> {
    dialect: &'a dyn Dialect,
}

impl Examiner<'_> {
    fn examine(&self, ty: TypeId, value: &Value, depth: usize) -> Vec<Fact> {
        let described = &self.dialect.api()[ty];
        let only = |claim| vec![Fact { is_unset: is_unset(value), ..Fact::new(claim) }];
        match (&described.shape, value) {
            (_, Value::Unknown) => Vec::new(),
            (_, Value::Null) => only(Claim::Null),
            (_, Value::Present) => only(Claim::NotNull),
            (Shape::Reference { target, .. }, _) => {
                let inner = self.within(Selector::Referent, *target, value, depth);
                if inner.is_empty() && described.nullable { only(Claim::NotNull) } else { inner }
            }
            (_, Value::Float(float)) => only(match float.get() {
                number if number.is_nan() || number == 0.0 => Claim::Matches(value.clone()),
                number if number.is_infinite() => Claim::Equals(Expr::expected(ty, value)),
                _ => Claim::Near(Expr::expected(ty, value)),
            }),
            (Shape::List { length: None, .. } | Shape::Bytes { length: None }, _)
                if length(value) == 0 =>
            {
                only(Claim::Length(0))
            }
            _ if let Some(claim) = self.dialect.claim(ty, value) => only(claim),
            (_, Value::Dynamic(dynamic, _)) => only(Claim::HasType(*dynamic)),
            (Shape::Bytes { length: None }, _) => only(Claim::Length(length(value))),
            (Shape::List { element, length: fixed }, _) => {
                let count = fixed.is_none().then(|| Fact::new(Claim::Length(length(value))));
                count.into_iter().chain(self.elements(ty, *element, value, depth)).collect()
            }
            (Shape::Variants(variants), _) if variants.len() == 1 => {
                let types = variants[0].fields.iter().map(|field| field.ty);
                self.fields(ty, types.zip(value.parts()).collect(), depth)
            }
            _ => Vec::new(),
        }
    }

    fn within(&self, selector: Selector, ty: TypeId, value: &Value, depth: usize) -> Vec<Fact> {
        let mut facts = self.examine(ty, value, depth);
        facts.iter_mut().for_each(|fact| fact.path.insert(0, (selector.clone(), ty)));
        facts
    }

    /// Where not all have room, those that are set come first, and of them the public ones.
    fn fields(&self, ty: TypeId, fields: Vec<(TypeId, &Value)>, depth: usize) -> Vec<Fact> {
        let private = self.dialect.nature(ty).private_fields;
        let group = |(at, (ty, value)): (usize, (TypeId, &Value))| {
            let mut group = self.within(Selector::Field(at), ty, value, depth + 1);
            group.iter_mut().for_each(|fact| fact.is_private |= private.contains(&at));
            let first = group.first()?;
            let rank = (group.iter().all(|fact| fact.is_unset), first.is_weak(), first.is_private);
            Some((rank, at, group))
        };
        let mut groups: Vec<_> = fields.into_iter().enumerate().filter_map(group).collect();
        groups.sort_by_key(|(rank, ..)| *rank);
        let (most, mut count) = (self.dialect.habits().most_fields[depth.min(1)], 0);
        groups.retain(|((is_unset, is_weak, _), _, group)| {
            let is_nested = group.iter().all(|fact| fact.path.len() > 1);
            let room = match (is_unset, is_weak) {
                (true, _) if is_nested => most / 8,
                (false, false) => most,
                _ => most / 2,
            };
            let fits = count == 0 || count + group.len() <= room;
            count += if fits { group.len() } else { 0 };
            fits
        });
        groups.sort_by_key(|(_, at, _)| *at);
        groups.into_iter().flat_map(|(.., group)| group).collect()
    }

    fn elements(&self, list: TypeId, element: TypeId, value: &Value, depth: usize) -> Vec<Fact> {
        let known = value.parts().iter().enumerate().filter(|(_, part)| **part != Value::Unknown);
        let collection = self.dialect.nature(list).collection;
        let examine = |(at, part): (usize, &Value)| match collection {
            Collection::Sequence => {
                let mut facts = self.within(Selector::Element(at), element, part, depth + 1);
                facts.retain(|fact| fact.claim != Claim::NotNull);
                facts
            }
            Collection::Set => {
                Vec::from_iter(self.key(element, part).map(|key| Fact::new(Claim::Contains(key))))
            }
            Collection::Map => self.entry(element, part, depth).unwrap_or_default(),
        };
        known.take(MOST_ELEMENTS[depth.min(1)]).flat_map(examine).collect()
    }

    fn entry(&self, pair: TypeId, entry: &Value, depth: usize) -> Option<Vec<Fact>> {
        let (Shape::Variants(pair), [key, value]) =
            (&self.dialect.api()[pair].shape, entry.parts())
        else {
            return None;
        };
        let key = self.key(pair[0].fields[0].ty, key)?;
        let facts =
            self.within(Selector::Entry(key.clone()), pair[0].fields[1].ty, value, depth + 1);
        // Looking up a key that is not there may give zero.
        let is_there = facts.iter().all(|fact| fact.is_unset).then_some(Claim::Contains(key));
        Some(is_there.map(Fact::new).into_iter().chain(facts).collect())
    }

    fn key(&self, ty: TypeId, value: &Value) -> Option<Literal> {
        matches!(self.dialect.claim(ty, value)?, Claim::Equals(_))
            .then(|| Literal::expected(ty, value))
    }
}

fn length(list: &Value) -> usize {
    match list {
        Value::Bytes(bytes) => bytes.len(),
        _ => list.parts().len(),
    }
}

fn is_unset(value: &Value) -> bool {
    match value {
        Value::Variant(index, fields) => *index == 0 && fields.iter().all(is_unset),
        Value::Present | Value::Dynamic(..) => false,
        _ => value.cost() == 0,
    }
}
