//! What languages other than Rust need of the engine: aliasing and subtypes.

use testwright_model::{Api, Arg, Call, FunctionId, Item, Mode, Program, Scope, Shape, TypeId};

use super::declarations::{UNIT, declare, types};
use crate::graph::Graph;
use crate::{Use, ownership};

const SQUARE: TypeId = TypeId(5);
const FIGURE: TypeId = TypeId(6);

/// A maker of squares, and a function with these parameters.
fn api(params: &[(TypeId, Mode)]) -> Api {
    let scopes = vec![Scope { parent: None }];
    let mut api = Api { types: types(Shape::Text), scopes, ..Api::default() };
    declare(&mut api, Item::default(), &[], SQUARE);
    declare(&mut api, Item::default(), params, UNIT);
    api
}

/// Whether one square will do for every parameter.
fn takes_one_square(api: &Api) -> bool {
    let args = vec![Arg::Value(0); api.functions[1].params.len()];
    let calls = [Vec::new(), args].into_iter().enumerate();
    let calls = calls.map(|(at, args)| Call { function: FunctionId::new(at), args });
    ownership::is_valid(api, &Program { calls: calls.collect() })
}

#[test]
fn without_ownership_a_call_may_take_a_value_twice_unless_it_uses_it_up() {
    use Mode::{Exclusive, Owned, Shared};
    for (modes, with_ownership, without) in [
        ([Shared, Shared], true, true),
        ([Exclusive, Shared], false, true),
        ([Exclusive, Exclusive], false, true),
        ([Owned, Shared], false, false),
        ([Shared, Owned], false, false),
    ] {
        let mut api = api(&modes.map(|mode| (SQUARE, mode)));
        assert_eq!(takes_one_square(&api), with_ownership, "{modes:?}");
        api.aliasing = true;
        assert_eq!(takes_one_square(&api), without, "{modes:?}");
    }
}

#[test]
fn a_subtype_serves_every_parameter_that_is_not_exact() {
    let mut api = api(&[(FIGURE, Mode::Shared)]);
    let is_callable = |api: &Api| Graph::new(api, &[Use::Test; 2]).subjects.len() == 2;
    assert!(!is_callable(&api) && !takes_one_square(&api));
    api.types[SQUARE.index()].supertypes.push(FIGURE);
    assert!(is_callable(&api) && takes_one_square(&api));
    api.functions[1].params[0].exact = true;
    assert!(!is_callable(&api) && !takes_one_square(&api));
}
