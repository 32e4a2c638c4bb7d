//! Reads literals, and what `Debug` prints of literal types, as values.

use syn::{Expr, Lit};
use testwright_model::{Api, Float, ScopeId, Shape, Type, TypeId, Value};

use crate::catalog::{Catalog, Form, ListKind, TypeSyntax};
use crate::code::Code;

/// The catalog's type of a literal, by the name that `type_name` gives it. A reference is
/// `'static`, a type that only literals fit.
pub fn literal_type(catalog: &mut Catalog, name: &str) -> Option<TypeId> {
    let bits = name.get(1..)?.parse().ok();
    let whole = || Code::new("$0");
    let (shape, form) = match name {
        "bool" => (Shape::Bool, Form::Scalar),
        "char" => (Shape::Char, Form::Scalar),
        "f32" | "f64" => (Shape::Float { bits: bits? }, Form::Scalar),
        "&str" => {
            (Shape::Text, Form::Text { spelling: whole(), as_str: whole(), equals_literal: true })
        }
        "&[u8]" => {
            let form = Form::List { spelling: Code::new("&$0"), kind: ListKind::Slice };
            (Shape::Bytes { length: None }, form)
        }
        _ if name.starts_with(['i', 'u']) && (bits.is_some() || &name[1..] == "size") => {
            let (signed, pointer_sized) = (name.starts_with('i'), bits.is_none());
            let bits = bits.unwrap_or(usize::BITS as u8);
            (Shape::Int { signed, bits, pointer_sized }, Form::Scalar)
        }
        _ => return None,
    };
    let said = name.replace('&', "&'static ");
    let known = catalog.api.types.iter().position(|ty| ty.name == said && ty.literal);
    Some(TypeId::new(known.unwrap_or_else(|| {
        catalog.api.types.push(Type {
            name: said,
            shape,
            literal: true,
            copied: true,
            ..Type::default()
        });
        let (name, scope) = (Some(Code::new(name)), ScopeId::PUBLIC);
        catalog.types.push(TypeSyntax { name, scope, comparable: true, debug: true, form });
        catalog.types.len() - 1
    })))
}

pub fn read(api: &Api, ty: TypeId, expression: &Expr) -> Option<Value> {
    let all = |types: &mut dyn Iterator<Item = TypeId>, parts: Vec<&Expr>| {
        types.zip(parts).map(|(ty, part)| read(api, ty, part)).collect::<Option<Vec<_>>>()
    };
    match (&api[ty].shape, expression) {
        (Shape::Reference { target, .. }, _) => read(api, *target, expression),
        (shape, Expr::Lit(literal)) => scalar(shape, &literal.lit, false),
        (shape, Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. })) => match &**expr {
            Expr::Lit(literal) => scalar(shape, &literal.lit, true),
            other => Some(Value::Float(Float::new(-special_float(other)?))),
        },
        (Shape::Float { .. }, _) => Some(Value::Float(Float::new(special_float(expression)?))),
        (Shape::Bytes { .. }, Expr::Array(array)) => {
            let byte = |element: &Expr| match element {
                Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
                _ => None,
            };
            array.elems.iter().map(byte).collect::<Option<_>>().map(Value::Bytes)
        }
        (Shape::List { element, .. }, Expr::Array(array)) => {
            all(&mut std::iter::repeat(*element), array.elems.iter().collect()).map(Value::List)
        }
        (Shape::Variants(variants), _) => {
            let (name, parts) = match expression {
                Expr::Tuple(tuple) => (None, tuple.elems.iter().collect()),
                Expr::Call(call) => (Some(&*call.func), call.args.iter().collect()),
                other => (Some(other), Vec::new()),
            };
            let is_named = |own: &str| match name {
                Some(Expr::Path(path)) => path.path.is_ident(own),
                other => other.is_none(),
            };
            let index = variants.iter().position(|variant| is_named(&variant.name))?;
            let fields = &variants[index].fields;
            (fields.len() == parts.len()).then_some(())?;
            Some(Value::Variant(index as u32, all(&mut fields.iter().map(|it| it.ty), parts)?))
        }
        _ => None,
    }
}

fn scalar(shape: &Shape, literal: &Lit, is_negative: bool) -> Option<Value> {
    let sign = if is_negative { "-" } else { "" };
    let float = |digits| Some(Value::Float(Float::new(format!("{sign}{digits}").parse().ok()?)));
    Some(match (shape, literal) {
        (Shape::Bool, Lit::Bool(flag)) => Value::Bool(flag.value),
        (Shape::Char, Lit::Char(char)) => Value::Char(char.value()),
        (Shape::Text, Lit::Str(text)) => Value::Text(text.value()),
        (Shape::Bytes { .. }, Lit::ByteStr(bytes)) => Value::Bytes(bytes.value()),
        (Shape::Int { .. }, Lit::Byte(byte)) => Value::Unsigned(byte.value().into()),
        (Shape::Int { signed, bits, .. }, Lit::Int(number)) => {
            let digits = format!("{sign}{}", number.base10_digits());
            let spare = 128 - u32::from(*bits);
            match signed {
                true => {
                    Value::Signed(digits.parse().ok().filter(|n: &i128| n << spare >> spare == *n)?)
                }
                false => Value::Unsigned(
                    digits.parse().ok().filter(|n: &u128| n.leading_zeros() >= spare)?,
                ),
            }
        }
        (Shape::Float { .. }, Lit::Float(number)) => float(number.base10_digits())?,
        (Shape::Float { .. }, Lit::Int(number)) => float(number.base10_digits())?,
        _ => return None,
    })
}

/// `inf` or `NaN`.
fn special_float(expression: &Expr) -> Option<f64> {
    let Expr::Path(path) = expression else { return None };
    path.path.get_ident()?.to_string().parse().ok()
}
