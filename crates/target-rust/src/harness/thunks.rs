//! The line that calls one function exactly as a test will.

use testwright_model::{Api, FunctionId, Mode, Shape, TypeId};

use super::lines::{Line, Part, Speller};
use crate::catalog::Catalog;

pub fn line(catalog: &Catalog, id: FunctionId) -> Line {
    let (function, syntax) = (&catalog.api[id], &catalog.functions[id.index()]);
    let mut speller = Speller::new(catalog, function.scope);
    let mut body = String::new();
    for path in &syntax.traits {
        body += &format!("use {} as _; ", speller.path(path));
    }
    for (position, param) in function.params.iter().enumerate() {
        let access = match param.mode {
            Mode::Owned if catalog.api[param.ty].copied => "*__it.shared",
            Mode::Owned => "__it.owned",
            Mode::Shared => "__it.shared",
            Mode::Exclusive => "__it.exclusive",
        };
        let ty = speller.type_name(param.ty);
        body += &format!("let mut __{position} = {access}::<{ty}>({position}); ");
    }
    let call = speller.code(&syntax.expression, |position| match function.params.get(position) {
        Some(param) if param.mode != Mode::Owned => format!("(*__{position})"),
        _ => format!("__{position}"),
    });

    let returns = function.returns;
    let give = match returns.is_fallible() {
        false => "give",
        true if variant_named(&catalog.api, returns.whole, &["None"]).is_some() => "give_option",
        true => "give_result",
    };
    let whole = speller.type_name(returns.whole);
    body += &format!("let __result: {whole} = {call}; __it.{give}(__result);");
    for (failed, ty) in [(false, Some(returns.value)), (true, returns.error)] {
        if ty.is_some_and(|ty| catalog.types[ty.index()].name.is_none()) {
            body += &format!(" __it.discard_if({failed});");
        }
    }
    speller.finish(Part::Thunk(id), &body)
}

/// The index of the type's variant that has one of these names, and the number of its fields.
pub fn variant_named(api: &Api, ty: TypeId, names: &[&str]) -> Option<(u32, usize)> {
    let Shape::Variants(variants) = &api[ty].shape else { return None };
    let index = variants.iter().position(|variant| names.contains(&variant.name.as_str()))?;
    Some((index as u32, variants[index].fields.len()))
}
