//! Finds the place at which two recorded values part.

use std::collections::BTreeSet;
use std::mem::discriminant;

use testwright_model::{Shape, TypeId, Value, Variant};

use super::Both;
use super::bridge::Bridge;
use crate::assert::facts;

/// The position of a part in each version, from the whole value inwards. The last may lie just
/// past the end of the shorter of two lists.
pub type Path = Vec<Both<usize>>;

/// Digests can differ where values do not: by a float's rounding, or by a new field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rigour {
    /// Unequal digests are a reason to look closer.
    Suspicion,
    /// They count only where equal values must have equal digests.
    Proof,
}

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub bridge: &'a Bridge,
    pub rigour: Rigour,
}

impl Judge<'_> {
    /// Parts that are unknown, that one version lacks, or whose type has changed are left out.
    pub fn parting(self, types: Both<TypeId>, values: Both<&Value>) -> Option<Path> {
        let shapes = self.bridge.shapes(types);
        let differs = match (shapes.old, shapes.new, values.old, values.new) {
            (.., Value::Unknown, _) | (.., Value::Unknown) => false,
            (.., Value::Digest(_), _) | (.., Value::Digest(_)) => {
                values.old != values.new
                    && (self.rigour == Rigour::Suspicion
                        || self.is_digested_alike(types, &mut BTreeSet::new()))
            }
            (.., Value::Null, _) | (.., Value::Null) => values.old != values.new,
            (.., Value::Returned(old), Value::Returned(new)) => {
                return self.within(types, Both { old, new });
            }
            (.., Value::Raised(old_ty, old), Value::Raised(ty, new)) => {
                return self.within(Both { old: *old_ty, new: *ty }, Both { old, new });
            }
            (.., Value::Dynamic(old_ty, old), Value::Dynamic(ty, new)) => {
                let own = Both { old: *old_ty, new: *ty };
                if self.are_namesakes(own) {
                    return self.within(own, Both { old, new });
                }
                true
            }
            (.., Value::Dynamic(..) | Value::Returned(_) | Value::Raised(..), _)
            | (.., Value::Dynamic(..) | Value::Returned(_) | Value::Raised(..)) => true,
            (.., Value::Present, _) | (.., Value::Present) => false,
            (
                Shape::Variants(old_variants),
                Shape::Variants(variants),
                Value::Variant(old_index, old),
                Value::Variant(index, new),
            ) => {
                let own = Both {
                    old: &old_variants[*old_index as usize],
                    new: &variants[*index as usize],
                };
                // A record may have been renamed.
                if own.old.name == own.new.name || old_variants.len() == 1 && variants.len() == 1 {
                    return self.in_fields(own, Both { old, new });
                }
                true
            }
            (
                Shape::List { element: old_element, .. },
                Shape::List { element, .. },
                Value::List(old),
                Value::List(new),
            ) => return self.in_list(Both { old: *old_element, new: *element }, Both { old, new }),
            (
                Shape::Float { bits: old_bits },
                Shape::Float { bits },
                Value::Float(old),
                Value::Float(new),
            ) => !facts::are_near(*old, *new, *old_bits.min(bits)),
            // A text that is not UTF-8 comes as bytes.
            (Shape::Text, Shape::Text, old, new) => old != new,
            (.., old, new) => discriminant(old) == discriminant(new) && old != new,
        };
        differs.then(Vec::new)
    }

    fn within(self, types: Both<TypeId>, inner: Both<&Value>) -> Option<Path> {
        Some([vec![Both { old: 0, new: 0 }], self.parting(types, inner)?].concat())
    }

    fn are_namesakes(self, types: Both<TypeId>) -> bool {
        self.bridge.old[types.old].name == self.bridge.joint[types.new].name
    }

    fn in_fields(self, variants: Both<&Variant>, values: Both<&Vec<Value>>) -> Option<Path> {
        variants.old.fields.iter().enumerate().find_map(|(old, old_field)| {
            let new = variants.new.fields.iter().position(|field| field.name == old_field.name)?;
            let types = Both { old: old_field.ty, new: variants.new.fields[new].ty };
            let parts = Both { old: values.old.get(old)?, new: values.new.get(new)? };
            Some([vec![Both { old, new }], self.parting(types, parts)?].concat())
        })
    }

    fn in_list(self, types: Both<TypeId>, lists: Both<&Vec<Value>>) -> Option<Path> {
        let step = |at| vec![Both { old: at, new: at }];
        let mut pairs = lists.old.iter().zip(lists.new).enumerate();
        let inner = pairs.find_map(|(at, (old, new))| {
            self.parting(types, Both { old, new }).map(|rest| [step(at), rest].concat())
        });
        let lengths = lists.map(Vec::len);
        inner.or_else(|| (lengths.old != lengths.new).then(|| step(lengths.old.min(lengths.new))))
    }

    /// Whether both versions lay the type out alike, with no float in it.
    fn is_digested_alike(self, types: Both<TypeId>, met: &mut BTreeSet<Both<TypeId>>) -> bool {
        if !met.insert(types) {
            return true;
        }
        let shapes = self.bridge.shapes(types);
        match (shapes.old, shapes.new) {
            (Shape::Float { .. }, _) => false,
            (Shape::List { element: old, .. }, Shape::List { element: new, .. }) => {
                self.is_digested_alike(Both { old: *old, new: *new }, met)
            }
            (Shape::Variants(old), Shape::Variants(new)) => {
                let is_alike = |(old, new): (&Variant, &Variant)| {
                    (&old.name, old.fields.len()) == (&new.name, new.fields.len())
                        && old.fields.iter().zip(&new.fields).all(|(old, new)| {
                            old.name == new.name
                                && self.is_digested_alike(Both { old: old.ty, new: new.ty }, met)
                        })
                };
                old.len() == new.len() && old.iter().zip(new).all(is_alike)
            }
            (Shape::Abstract(old), Shape::Abstract(new)) => {
                let mut pairs = old.iter().zip(new).map(|(&old, &new)| Both { old, new });
                old.len() == new.len()
                    && pairs.all(|own| self.are_namesakes(own) && self.is_digested_alike(own, met))
            }
            (old, new) => old == new,
        }
    }
}
