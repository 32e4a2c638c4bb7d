//! Repeats in a request what earlier replies have told, such as an id or an amount.
//!
//! A lookup by an id shows the search no comparison that could lead it there.

use rand::Rng;
use rand::seq::IndexedRandom;
use serde_json::Value as Json;
use testwright_model::{Api, Arg, Outcome, Program, Shape, Value};

use super::functions::{NUMBER, TEXT};
use crate::Random;

/// The texts and whole numbers at the top of the bodies of replies, each with its name.
pub(crate) struct Told(Vec<(String, Json)>);

impl Told {
    pub fn by(outcome: &Outcome) -> Self {
        let bodies = outcome.calls.iter().filter_map(|call| match call.result.parts().get(1)? {
            Value::Text(body) => serde_json::from_str::<serde_json::Map<_, _>>(body).ok(),
            _ => None,
        });
        Self(bodies.flatten().filter(|(_, value)| value.is_string() || value.is_u64()).collect())
    }

    /// Puts them into some parts of the last call, which is a request. One of a like name is likeliest.
    pub fn echo(&self, api: &Api, mut program: Program, random: &mut Random) -> Option<Program> {
        let call = program.calls.last_mut()?;
        for (arg, param) in call.args.iter_mut().zip(&api[call.function].params).skip(1) {
            let own = param.name.to_lowercase();
            let is_alike = |name: &String| {
                name.to_lowercase().ends_with(&own) || own.ends_with(&name.to_lowercase())
            };
            let is_picky = random.random_ratio(3, 4);
            let fitting = self.0.iter().filter(|it| !is_picky || is_alike(&it.0));
            let fitting =
                Vec::from_iter(fitting.filter_map(|(_, told)| part(&api[param.ty].shape, told)));
            if let Some(value) = fitting.choose(random) {
                *arg = Arg::Literal(value.clone());
            }
        }
        Some(program)
    }
}

fn part(shape: &Shape, told: &Json) -> Option<Value> {
    let text = || Some(Value::Text(told.as_str()?.to_owned()));
    let number = || i32::try_from(told.as_u64()?).ok();
    match shape {
        Shape::Text => text(),
        Shape::Int { signed: true, .. } => Some(Value::Signed(number()?.into())),
        Shape::Int { .. } => Some(Value::Unsigned(number()?.unsigned_abs().into())),
        Shape::Variants(all) if all[0].name == "text" && !all[0].fields.is_empty() => {
            let number = || Some(Value::Variant(NUMBER, vec![Value::Signed(number()?.into())]));
            text().map(|text| Value::Variant(TEXT, vec![text])).or_else(number)
        }
        _ => None,
    }
}
