//! Reads a value from the way in which the renderer spells it.

use syn::Lit;
use testwright_model::{Float, Shape, TypeId, Value};
use testwright_suite::Node;

use super::node::template;
use crate::catalog::{Catalog, Form};
use crate::code::Code;

/// The value of the type that the expression spells, if it does.
pub fn read(catalog: &Catalog, ty: TypeId, node: &Node) -> Option<Value> {
    let shape = &catalog.api[ty].shape;
    match (&catalog.types[ty.index()].form, shape) {
        _ if !catalog.api[ty].literal => None,
        (_, Shape::Reference { target, .. }) => read(catalog, *target, node),
        (Form::Text { spelling, .. }, _) => text(spelling, node).map(Value::Text),
        (Form::List { spelling, .. }, _) => list(catalog, shape, spelling, node),
        (Form::Variants(syntaxes), Shape::Variants(variants)) => {
            let node = without_type_arguments(node);
            syntaxes.iter().zip(variants).enumerate().find_map(|(index, (syntax, variant))| {
                let holes = node.holes(&template(syntax.spelling.as_ref()?)?)?;
                let fields = variant
                    .fields
                    .iter()
                    .zip(holes.values())
                    .map(|(field, hole)| read(catalog, field.ty, hole));
                Some(Value::Variant(index as u32, fields.collect::<Option<_>>()?))
            })
        }
        _ => scalar(shape, node),
    }
}

fn text(spelling: &Code, node: &Node) -> Option<String> {
    match (node.head.as_str(), &node.children[..]) {
        ("String::new()", _) if spelling.0.starts_with("String") => Some(String::new()),
        ("_.repeat(_)", [piece, times]) => {
            Some(text(&Code::new("$0"), piece)?.repeat(count(times)?))
        }
        _ => match literal(node.holes(&template(spelling)?)?.get(&0)?) {
            Some(Lit::Str(literal)) => Some(literal.value()),
            _ => None,
        },
    }
}

fn list(catalog: &Catalog, shape: &Shape, spelling: &Code, node: &Node) -> Option<Value> {
    let holes;
    let empty = Node::leaf("[]");
    let array = match node.head.as_str() {
        head if head.ends_with(">::new()") => &empty,
        head if head.starts_with("_as") || head == "_[_]" || head == "_.to_vec()" => {
            node.children.first()?
        }
        _ => {
            holes = node.holes(&template(spelling)?)?;
            &**holes.get(&0)?
        }
    };
    let elements = match (array.head.as_str(), &array.children[..]) {
        ("[_;_]", [element, times]) => vec![element; count(times)?],
        (head, elements) if head.starts_with('[') => elements.iter().collect(),
        _ => match (literal(array), shape) {
            (Some(Lit::ByteStr(bytes)), Shape::Bytes { length }) => {
                let bytes = bytes.value();
                return length
                    .is_none_or(|length| length == bytes.len())
                    .then_some(Value::Bytes(bytes));
            }
            _ => return None,
        },
    };
    let byte = |node: &Node| match literal(node) {
        Some(Lit::Int(number)) if ["", "u8"].contains(&number.suffix()) => {
            number.base10_parse().ok()
        }
        _ => None,
    };
    match shape {
        Shape::List { length: Some(length), .. } | Shape::Bytes { length: Some(length) }
            if *length != elements.len() =>
        {
            None
        }
        Shape::List { element, .. } => elements
            .into_iter()
            .map(|node| read(catalog, *element, node))
            .collect::<Option<_>>()
            .map(Value::List),
        _ => elements.into_iter().map(byte).collect::<Option<_>>().map(Value::Bytes),
    }
}

fn scalar(shape: &Shape, node: &Node) -> Option<Value> {
    match (shape, literal(node)) {
        (Shape::Bool, Some(Lit::Bool(flag))) => Some(Value::Bool(flag.value)),
        (Shape::Char, Some(Lit::Char(character))) => Some(Value::Char(character.value())),
        (Shape::Float { bits }, _) => {
            float(*bits, node).map(|number| Value::Float(Float::new(number)))
        }
        (&Shape::Int { signed, bits, pointer_sized }, _) => {
            let width = if pointer_sized { "size".to_owned() } else { bits.to_string() };
            let name = format!("{}{width}", if signed { 'i' } else { 'u' });
            let most = u128::MAX >> (128 - u32::from(bits) + u32::from(signed));
            match (signed, integer(&name, most, node)?) {
                (false, (false, magnitude)) if magnitude <= most => {
                    Some(Value::Unsigned(magnitude))
                }
                (true, (false, magnitude)) if magnitude <= most => {
                    Some(Value::Signed(magnitude as i128))
                }
                (true, (true, magnitude)) if magnitude <= most + 1 => {
                    Some(Value::Signed((magnitude as i128).wrapping_neg()))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// Whether it is negative, and its magnitude.
fn integer(name: &str, most: u128, node: &Node) -> Option<(bool, u128)> {
    let constant = node.head.strip_prefix(name).unwrap_or_default();
    match (node.head.as_str(), &node.children[..], literal(node)) {
        (.., Some(Lit::Int(number))) if ["", name].contains(&number.suffix()) => {
            Some((false, number.base10_parse().ok()?))
        }
        ("-_", [inner], _) => Some((true, integer(name, most, inner)?.1)),
        // The neighbours of the limits, toward zero.
        ("_-_" | "_+_", [limit, one], _) if limit.head.starts_with(name) && one.head == "1" => {
            integer(name, most, limit).map(|(negative, magnitude)| (negative, magnitude - 1))
        }
        _ if ["::MAX", "::max_value()"].contains(&constant) => Some((false, most)),
        _ if ["::MIN", "::min_value()"].contains(&constant) => Some((true, most.checked_add(1)?)),
        _ => None,
    }
}

fn float(bits: u8, node: &Node) -> Option<f64> {
    let name = format!("f{bits}");
    let most = if bits == 32 { f32::MAX.into() } else { f64::MAX };
    match (node.head.strip_prefix(&name), literal(node)) {
        (Some("::NAN"), _) => Some(f64::NAN),
        (Some("::INFINITY"), _) => Some(f64::INFINITY),
        (Some("::NEG_INFINITY"), _) => Some(f64::NEG_INFINITY),
        (Some("::MAX"), _) => Some(most),
        (Some("::MIN"), _) => Some(-most),
        (_, Some(Lit::Float(number))) if ["", &name].contains(&number.suffix()) => match bits {
            32 => number.base10_parse::<f32>().ok().map(f64::from),
            _ => number.base10_parse().ok(),
        },
        _ if node.head == "-_" => float(bits, &node.children[0]).map(|number| -number),
        _ => None,
    }
}

fn literal(node: &Node) -> Option<Lit> {
    syn::parse_str(&node.head).ok()
}

fn count(node: &Node) -> Option<usize> {
    node.head.parse().ok()
}

/// `None` for `None::<u8>`, and likewise for `Ok` and `Err`.
fn without_type_arguments(node: &Node) -> Node {
    let head = match node.head.split_once("::<") {
        Some(("None", _)) => "None".to_owned(),
        Some((variant @ ("Ok" | "Err"), _)) => format!("{variant}(_)"),
        _ => node.head.clone(),
    };
    Node { head, ..node.clone() }
}
