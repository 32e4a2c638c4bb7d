//! The line that records the values of one type, without running any code of the subject.

use testwright_model::{Shape, TypeId, Variant};

use super::lines::{Line, Part, Speller};
use crate::catalog::{Catalog, Form, ListKind, VariantSyntax};

const UNKNOWN: &str = "__it.unknown();";

pub fn exists(catalog: &Catalog, ty: TypeId) -> bool {
    let syntax = &catalog.types[ty.index()];
    syntax.name.is_some() && !matches!(syntax.form, Form::Opaque)
}

pub fn line(catalog: &Catalog, ty: TypeId) -> Line {
    let syntax = &catalog.types[ty.index()];
    let mut speller = Speller::new(catalog, syntax.scope);
    let body = match (&syntax.form, &catalog.api[ty].shape) {
        (Form::Scalar, _) => "self::__runtime::Scalar::record(__value, __it);".to_owned(),
        (Form::Text { as_str, .. }, _) => format!("__it.text(&({}));", speller.code(as_str, place)),
        (Form::List { .. }, Shape::Bytes { .. }) => {
            "if __it.bytes(__value.len()) { for __0 in __value.iter() { __it.byte(__0); } }"
                .to_owned()
        }
        (Form::List { kind, .. }, Shape::List { element, .. }) => {
            list(&mut speller, *kind, *element)
        }
        (Form::Variants(syntax), Shape::Variants(shapes)) => match (&syntax[..], &shapes[..]) {
            ([syntax], [shape]) if syntax.accessors.len() == shape.fields.len() => {
                record(&mut speller, syntax, shape)
            }
            _ => variants(&mut speller, syntax, shapes),
        },
        (Form::Reference, Shape::Reference { target, .. }) => {
            part(&mut speller, *target, "&**__value")
        }
        _ => UNKNOWN.to_owned(),
    };
    let name = speller.type_name(ty);
    speller.finish(Part::Viewer(ty), &format!("let __value = __it.subject::<{name}>(); {body}"))
}

fn list(speller: &mut Speller, kind: ListKind, element: TypeId) -> String {
    let ordered =
        !matches!(kind, ListKind::Set { ordered: false } | ListKind::Map { ordered: false });
    let (pattern, each) = match (kind, &speller.catalog.api[element].shape) {
        (ListKind::Map { .. }, Shape::Variants(pair)) if pair.len() == 1 => {
            ("(__0, __1)", bound_fields(speller, 0, &pair[0]))
        }
        _ => ("__0", part(speller, element, "__0")),
    };
    format!(
        "if __it.list(__value.len(), {ordered}) {{ for {pattern} in __value.iter() {{ {each} }} }}"
    )
}

fn record(speller: &mut Speller, syntax: &VariantSyntax, shape: &Variant) -> String {
    let mut body = format!("__it.variant(0, {});", shape.fields.len());
    for (accessor, field) in syntax.accessors.iter().zip(&shape.fields) {
        let access = speller.code(accessor, place);
        // A field of a packed struct can be copied, but not borrowed.
        let reference = match speller.catalog.api[field.ty].copied {
            true => format!("&{{ {access} }}"),
            false => format!("&({access})"),
        };
        body += &part(speller, field.ty, &reference);
    }
    body
}

fn variants(speller: &mut Speller, syntax: &[VariantSyntax], shapes: &[Variant]) -> String {
    let mut arms = String::new();
    for (index, (syntax, shape)) in syntax.iter().zip(shapes).enumerate() {
        let Some(pattern) = &syntax.pattern else { continue };
        let pattern = speller.code(pattern, |position| format!("__{position}"));
        arms += &format!("{pattern} => {{ {} }} ", bound_fields(speller, index, shape));
    }
    format!("match __value {{ {arms} _ => {{ {UNKNOWN} }} }}")
}

/// Records a variant whose fields a pattern has bound, by reference, to `__0`, `__1` and so on.
fn bound_fields(speller: &mut Speller, index: usize, shape: &Variant) -> String {
    let mut body = format!("__it.variant({index}, {});", shape.fields.len());
    for (position, field) in shape.fields.iter().enumerate() {
        body += &part(speller, field.ty, &format!("__{position}"));
    }
    body
}

fn part(speller: &mut Speller, ty: TypeId, reference: &str) -> String {
    if !exists(speller.catalog, ty) || !speller.can_name(ty) {
        return UNKNOWN.to_owned();
    }
    format!("__it.part::<{}>({}, {reference});", speller.type_name(ty), ty.0)
}

fn place(_hole: usize) -> String {
    "(*__value)".to_owned()
}
