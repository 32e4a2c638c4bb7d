//! Keeps tests of large records short: once a record has been checked in full, later tests check
//! only the fields in which theirs differs.

use std::collections::BTreeMap;

use testwright_model::{Api, Shape, TypeId, Value};

/// A record with up to this many fields is always checked in full.
const MOST_FIELDS: usize = 5;

#[derive(Default)]
pub struct Records {
    /// For each type, the fields of the first value that was checked.
    usual: BTreeMap<TypeId, Vec<Value>>,
}

impl Records {
    /// Makes the fields that hold no news unknown.
    pub fn abridge(&mut self, api: &Api, ty: TypeId, value: &mut Value) {
        let ty = api.referent(ty);
        match (&api[ty].shape, value) {
            (Shape::List { element, .. }, Value::List(elements)) => {
                elements.iter_mut().for_each(|value| self.abridge(api, *element, value));
            }
            (Shape::Variants(variants), Value::Variant(_, fields))
                if variants.len() == 1 && fields.len() > MOST_FIELDS =>
            {
                let Some(usual) = self.usual.get(&ty) else {
                    self.usual.insert(ty, fields.clone());
                    return;
                };
                let kept_anyway = usize::from(usual == fields);
                for (field, usual) in fields.iter_mut().zip(usual).skip(kept_anyway) {
                    if field == usual {
                        *field = Value::Unknown;
                    }
                }
            }
            (Shape::Variants(variants), Value::Variant(index, fields)) => {
                for (field, value) in variants[*index as usize].fields.iter().zip(fields) {
                    self.abridge(api, field.ty, value);
                }
            }
            _ => {}
        }
    }
}
