//! An in-memory target with laws: two bounded stacks, one of them faulty, and a few functions of numbers.

use testwright_model::{
    Api, Arg, Batch, CallRecord, Detail, End, Function, Harness, HarnessError, Item, Mode,
    Observer, Outcome, Program, RegionId, Role, Scope, Shape, TypeId, Value,
};

use crate::tests::declarations::{BOOL, MAYBE_NUMBER, NUMBER, UNIT, declare, number, types};

const NUMBERS: TypeId = TypeId(4);
const STACK: TypeId = TypeId(5);
const LEAKY: TypeId = TypeId(6);
const ANGLE: TypeId = TypeId(7);

const CAPACITY: usize = 4;

/// `scramble` is its own inverse but for this number, and the leaky stack does not hold it.
pub const ODD_ONE: u128 = 7;

/// It also gets the number of its surroundings.
type Body = fn(&mut [Value], u32) -> Value;

#[derive(Default)]
pub struct Fake {
    pub api: Api,
    bodies: Vec<Body>,
    surroundings: u32,
}

impl Fake {
    pub fn new() -> Self {
        let api = Api {
            types: types(Shape::List { element: NUMBER, length: None }),
            scopes: vec![Scope { parent: None }],
            ..Api::default()
        };
        let mut fake = Self { api, ..Self::default() };
        fake.add_stack("Stack", STACK, |args, _| push(args));
        fake.add_stack("Leaky", LEAKY, |args, _| match number(&args[1]) {
            ODD_ONE => Value::Bool(args[0].parts().len() < CAPACITY),
            _ => push(args),
        });
        fake.add_angle();
        let one = [(NUMBER, Mode::Owned)];
        fake.add("larger", &[one[0]; 2], NUMBER, |args, _| args[0].clone().max(args[1].clone()));
        fake.add("scramble", &one, NUMBER, |args, _| match number(&args[0]) {
            ODD_ONE => Value::Unsigned(0),
            other => Value::Unsigned(other ^ 0x100),
        });
        fake.add("since", &one, NUMBER, |args, now| {
            Value::Unsigned(number(&args[0]) + u128::from(now))
        });
        fake
    }

    fn add_stack(&mut self, owner: &str, ty: TypeId, push: Body) {
        let name = |method: &str| format!("{owner}::{method}");
        let (reads, changes) = ((ty, Mode::Shared), (ty, Mode::Exclusive));
        self.add(&name("new"), &[], ty, |_, _| Value::List(Vec::new()));
        self.add(&name("push"), &[changes, (NUMBER, Mode::Owned)], BOOL, push);
        self.add(&name("pop"), &[changes], MAYBE_NUMBER, |args, _| {
            let mut items = args[0].parts().to_vec();
            let top = Vec::from_iter(items.pop());
            args[0] = Value::List(items);
            Value::Variant(top.len() as u32, top)
        });
        self.add(&name("clear"), &[changes], UNIT, |args, _| {
            args[0] = Value::List(Vec::new());
            Value::Variant(0, Vec::new())
        });
        let getters: [(&str, TypeId, Body); 4] = [
            ("len", NUMBER, |args, _| Value::Unsigned(args[0].parts().len() as u128)),
            ("is_empty", BOOL, |args, _| Value::Bool(args[0].parts().is_empty())),
            ("is_full", BOOL, |args, _| Value::Bool(args[0].parts().len() == CAPACITY)),
            ("items", NUMBERS, |args, _| args[0].clone()),
        ];
        for (method, result, body) in getters {
            self.add(&name(method), &[reads], result, body).observer = Some(Observer::Getter);
        }
    }

    /// Angles are equal modulo 4, and their hashes disregard that.
    fn add_angle(&mut self) {
        let two = [(ANGLE, Mode::Shared); 2];
        self.add("Angle::new", &[(NUMBER, Mode::Owned)], ANGLE, |args, _| args[0].clone());
        let equal: Body = |args, _| Value::Bool(number(&args[0]) % 4 == number(&args[1]) % 4);
        self.add("Angle::eq", &two, BOOL, equal).role = Some(Role::Equality);
        self.add("Angle::hash", &two, BOOL, |args, _| Value::Bool(args[0] == args[1])).role =
            Some(Role::SameHash);
    }

    fn add(
        &mut self,
        name: &str,
        params: &[(TypeId, Mode)],
        whole: TypeId,
        body: Body,
    ) -> &mut Function {
        self.bodies.push(body);
        declare(&mut self.api, Item { name: name.into(), ..Item::default() }, params, whole)
    }

    /// Each function is one region.
    pub fn execute(&self, program: &Program) -> Outcome {
        let (mut outcome, mut slots) = (Outcome::default(), Vec::<Value>::new());
        for call in &program.calls {
            if call.args.iter().filter_map(Arg::source).any(|source| outcome.calls[source].failed) {
                outcome.end = End::Stopped;
                break;
            }
            let function = &self.api[call.function];
            let fetch =
                |arg: &Arg| arg.literal().unwrap_or_else(|| &slots[arg.source().unwrap()]).clone();
            let mut args: Vec<Value> = call.args.iter().map(fetch).collect();
            let result = self.bodies[call.function.index()](&mut args, self.surroundings);
            let mut changed = Vec::new();
            if function.params.first().is_some_and(|param| param.mode == Mode::Exclusive) {
                slots[call.args[0].source().unwrap()] = args.swap_remove(0);
                changed.push((0, Value::Unknown));
            }
            let is_fallible = function.returns.is_fallible();
            slots.push(result.parts().first().filter(|_| is_fallible).unwrap_or(&result).clone());
            let is_opaque = self.api[function.returns.whole].shape == Shape::Opaque;
            outcome.calls.push(CallRecord {
                failed: is_fallible && result.parts().is_empty(),
                result: if is_opaque { Value::Unknown } else { result },
                changed,
            });
            outcome.regions.push(RegionId(call.function.0));
        }
        outcome.regions.sort();
        outcome.regions.dedup();
        outcome
    }
}

impl Harness for Fake {
    fn restart_cost(&self) -> u64 {
        1_000
    }

    fn run(&mut self, programs: &[Program], _: Detail) -> Result<Batch, HarnessError> {
        let outcomes = programs.iter().map(|program| self.execute(program)).enumerate().collect();
        Ok(Batch { executed: programs.len(), outcomes })
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.surroundings = surroundings;
        Ok(())
    }
}

fn push(args: &mut [Value]) -> Value {
    let has_room = args[0].parts().len() < CAPACITY;
    if has_room {
        args[0] = Value::List([args[0].parts(), &args[1..]].concat());
    }
    Value::Bool(has_room)
}
