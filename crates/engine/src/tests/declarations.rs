//! The types and functions from which the fake targets make their APIs.

use testwright_model::{
    Api, Field, Function, Item, ItemId, Mode, Param, Returns, ScopeId, Shape, Type, TypeId, Value,
    Variant,
};

pub const UNIT: TypeId = TypeId(0);
pub const BOOL: TypeId = TypeId(1);
pub const NUMBER: TypeId = TypeId(2);
pub const MAYBE_NUMBER: TypeId = TypeId(3);

/// The four types above, one of this shape, and three opaque ones.
pub fn types(fifth: Shape) -> Vec<Type> {
    let variant = |name: &str, fields: &[TypeId]| Variant {
        name: name.into(),
        fields: fields.iter().map(|&ty| Field { name: "0".into(), ty }).collect(),
        complete: true,
    };
    let shapes = [
        Shape::Variants(vec![variant("unit", &[])]),
        Shape::Bool,
        Shape::Int { signed: false, bits: 32, pointer_sized: false },
        Shape::Variants(vec![variant("none", &[]), variant("some", &[NUMBER])]),
        fifth,
        Shape::Opaque,
        Shape::Opaque,
        Shape::Opaque,
    ];
    let ty = |(index, shape): (usize, Shape)| Type {
        name: format!("type{index}"),
        literal: shape != Shape::Opaque,
        copied: shape != Shape::Opaque,
        shape,
        ..Type::default()
    };
    shapes.into_iter().enumerate().map(ty).collect()
}

/// Adds the item, and one public function that calls it.
pub fn declare<'a>(
    api: &'a mut Api,
    item: Item,
    params: &[(TypeId, Mode)],
    whole: TypeId,
) -> &'a mut Function {
    let param = |&(ty, mode)| Param::new("", ty, mode);
    let value = if whole == MAYBE_NUMBER { NUMBER } else { whole };
    api.functions.push(Function {
        key: item.name.clone(),
        item: Some(ItemId::new(api.items.len())),
        params: params.iter().map(param).collect(),
        returns: Returns { whole, ..Returns::plain(value) },
        scope: ScopeId::PUBLIC,
        observer: None,
        role: None,
        cost: 1,
        usable: true,
    });
    api.items.push(Item { public: true, ..item });
    api.functions.last_mut().unwrap()
}

pub fn number(value: &Value) -> u128 {
    let Value::Unsigned(number) = value else { panic!("{value:?} is no number") };
    *number
}
