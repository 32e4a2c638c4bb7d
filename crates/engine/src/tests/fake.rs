//! An in-memory target: a few functions written as closures over value trees.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{
    Api, Arg, Batch, CallRecord, Comparison, Detail, End, Function, FunctionId, Harness,
    HarnessError, Item, Mode, MutantHarness, MutantId, Observer, Outcome, Panic, Program, RegionId,
    Scope, Shape, Span, Touch, TypeId, Value,
};

use super::declarations::{BOOL, MAYBE_NUMBER, NUMBER, UNIT, declare, number, types};

pub const TEXT: TypeId = TypeId(4);
pub const STACK: TypeId = TypeId(5);
const VIEW: TypeId = TypeId(6);
const GUARD: TypeId = TypeId(7);

pub const MAGIC: u128 = 0x5eed_cafe;

/// Each function has this many regions, though it may use fewer.
pub const REGIONS_EACH: usize = 4;

pub type Body = fn(&mut [Value], &mut Trace) -> Result<Value, End>;

#[derive(Default)]
pub struct Trace {
    function: usize,
    regions: BTreeSet<RegionId>,
    comparisons: Vec<Comparison>,
    mutant: Option<MutantId>,
    touches: BTreeMap<MutantId, bool>,
    pub surroundings: u32,
}

pub struct Fake {
    pub api: Api,
    pub regions: Vec<Span>,
    bodies: Vec<Body>,
    cheapest: BTreeMap<RegionId, u32>,
    mutant: Option<MutantId>,
    surroundings: u32,
}

impl Trace {
    fn reach(&mut self, region: usize) {
        self.regions.insert(RegionId::new(self.function * REGIONS_EACH + region));
    }

    pub fn mutable(&mut self, mutant: MutantId, written: u128, mutated: u128) -> u128 {
        *self.touches.entry(mutant).or_default() |= written != mutated;
        if self.mutant == Some(mutant) { mutated } else { written }
    }

    /// Reaches region 1 or 2.
    pub fn branch(&mut self, condition: bool) -> bool {
        self.reach(1 + usize::from(condition));
        condition
    }
}

impl Fake {
    pub fn new() -> Self {
        let mut types = types(Shape::Text);
        types[VIEW.index()].borrows = true;
        types[GUARD.index()].borrows = true;
        types[GUARD.index()].holds_loans_until_dropped = true;
        let api = Api { types, scopes: vec![Scope { parent: None }], ..Api::default() };
        let mut fake = Self {
            api,
            regions: Vec::new(),
            bodies: Vec::new(),
            cheapest: BTreeMap::new(),
            mutant: None,
            surroundings: 0,
        };
        fake.add_stack();
        fake.add_free_functions();
        fake
    }

    pub fn function(&self, name: &str) -> FunctionId {
        FunctionId::new(
            self.api.functions.iter().position(|function| function.key == name).unwrap(),
        )
    }

    pub fn rewrite(&mut self, name: &str, body: Body) {
        let function = self.function(name);
        self.bodies[function.index()] = body;
    }

    fn add_stack(&mut self) {
        use Mode::{Exclusive, Owned, Shared};
        self.add("new", &[], STACK, |_, _| Ok(Value::List(Vec::new())));
        self.add("push", &[(STACK, Exclusive), (NUMBER, Owned)], UNIT, |args, trace| {
            trace.branch(args[0].parts().len() == 3);
            args[0] = Value::List([args[0].parts(), &args[1..]].concat());
            Ok(Value::Variant(0, Vec::new()))
        });
        self.add("pop", &[(STACK, Exclusive)], MAYBE_NUMBER, |args, trace| {
            let mut items = args[0].parts().to_vec();
            let top = Vec::from_iter(items.pop());
            args[0] = Value::List(items);
            Ok(Value::Variant(trace.branch(!top.is_empty()).into(), top))
        });
        let length: Body = |args, _| Ok(Value::Unsigned(args[0].parts().len() as u128));
        self.add("len", &[(STACK, Shared)], NUMBER, length).observer = Some(Observer::Getter);
        self.add("into_count", &[(STACK, Owned)], NUMBER, length);
        self.add("view", &[(STACK, Shared)], VIEW, |args, _| Ok(args[0].clone())).params[0]
            .kept_by_result = true;
        self.add("view_len", &[(VIEW, Shared)], NUMBER, length).observer = Some(Observer::Getter);
        self.add("guard", &[(STACK, Exclusive)], GUARD, |args, _| Ok(args[0].clone())).params[0]
            .kept_by_result = true;
    }

    fn add_free_functions(&mut self) {
        let number_only = &[(NUMBER, Mode::Owned)];
        self.add("is_magic", number_only, BOOL, |args, trace| {
            let right = number(&args[0]) as u64;
            trace.comparisons.push(Comparison::Numbers { left: MAGIC as u64, right, bytes: 4 });
            Ok(Value::Bool(trace.branch(number(&args[0]) == MAGIC)))
        });
        self.add("is_hot", number_only, BOOL, |args, trace| {
            Ok(Value::Bool(trace.branch(number(&args[0]) >= 347)))
        });
        self.add("has_mark", &[(TEXT, Mode::Owned)], BOOL, |args, trace| {
            Ok(Value::Bool(
                trace.branch(matches!(&args[0], Value::Text(text) if text.contains('?'))),
            ))
        });
        self.add("share", number_only, NUMBER, |args, _| {
            let panic = End::Panicked(Panic::new("attempt to divide by zero", "fake:1"));
            100_u128.checked_div(number(&args[0])).map(Value::Unsigned).ok_or(panic)
        });
        self.add("checked", number_only, NUMBER, |args, trace| {
            match trace.branch(number(&args[0]) == 0) {
                true => Err(End::Panicked(Panic::new("must not be zero", "fake:2"))),
                false => Ok(args[0].clone()),
            }
        });
        self.api.items.last_mut().unwrap().documents_panic = true;
        self.add("today", &[], NUMBER, |_, trace| Ok(Value::Unsigned(trace.surroundings.into())));
        self.add("connect", &[], BOOL, |_, _| Err(End::Denied { effect: "socket".into() }));
        self.add("spin", &[], BOOL, |_, _| Err(End::Hung { waited: false }));
    }

    pub fn add(
        &mut self,
        name: &str,
        params: &[(TypeId, Mode)],
        whole: TypeId,
        body: Body,
    ) -> &mut Function {
        let span = |line, end_line| Span {
            file: name.into(),
            line,
            column: 1,
            end_line,
            end_column: 9,
            ordinal: 0,
        };
        self.regions.extend((1..=REGIONS_EACH as u32).map(|line| span(line, line)));
        self.bodies.push(body);
        let item = Item { name: name.into(), span: span(1, 9), ..Item::default() };
        declare(&mut self.api, item, params, whole)
    }

    /// Panics if the program uses a value that was moved.
    fn execute(&self, program: &Program) -> Outcome {
        let mut trace =
            Trace { mutant: self.mutant, surroundings: self.surroundings, ..Trace::default() };
        let mut outcome = Outcome::default();
        let mut slots: Vec<Option<Value>> = Vec::new();
        for call in &program.calls {
            let function = &self.api[call.function];
            if call.args.iter().filter_map(Arg::source).any(|source| outcome.calls[source].failed) {
                outcome.end = End::Stopped;
                break;
            }
            let fetch = |arg: &Arg| {
                arg.literal().or_else(|| slots[arg.source()?].as_ref()).cloned().expect("not moved")
            };
            let mut args: Vec<Value> = call.args.iter().map(fetch).collect();
            trace.function = call.function.index();
            trace.reach(0);
            let result = match self.bodies[call.function.index()](&mut args, &mut trace) {
                Ok(result) => result,
                Err(end) => {
                    outcome.end = end;
                    break;
                }
            };
            let visible = |ty: TypeId, value: &Value| {
                if self.api[ty].shape == Shape::Opaque { Value::Unknown } else { value.clone() }
            };
            let mut changed = Vec::new();
            for (index, (param, value)) in function.params.iter().zip(args).enumerate() {
                changed.extend(
                    (param.mode == Mode::Exclusive).then(|| (index, visible(param.ty, &value))),
                );
                if let Some(source) = call.args[index].source() {
                    slots[source] =
                        (param.mode != Mode::Owned || self.api[param.ty].copied).then_some(value);
                }
            }
            let fallible = function.returns.is_fallible();
            slots.push(if fallible {
                result.parts().first().cloned()
            } else {
                Some(result.clone())
            });
            let failed = fallible && result.parts().is_empty();
            outcome.calls.push(CallRecord {
                failed,
                result: visible(function.returns.whole, &result),
                changed,
            });
        }
        let touch = |(mutant, infected)| Touch { mutant, infected };
        Outcome {
            touches: trace.touches.into_iter().map(touch).collect(),
            regions: trace.regions.into_iter().collect(),
            comparisons: trace.comparisons,
            ..outcome
        }
    }

    fn is_news(&mut self, program: &Program, outcome: &Outcome) -> bool {
        if !matches!(outcome.end, End::Completed | End::Stopped) {
            return true;
        }
        let cost = program.cost(&self.api);
        let cheaper = |region: &&RegionId| {
            let best = self.cheapest.entry(**region).or_insert(u32::MAX);
            std::mem::replace(best, cost.min(*best)) > cost
        };
        outcome.regions.iter().filter(cheaper).count() > 0
    }
}

impl Harness for Fake {
    fn restart_cost(&self) -> u64 {
        1_000
    }

    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError> {
        let mut batch = Batch::default();
        for program in programs {
            let outcome = self.execute(program);
            let died = matches!(outcome.end, End::Hung { .. });
            if detail != Detail::Novel || self.is_news(program, &outcome) {
                batch.outcomes.push((batch.executed, outcome));
            }
            batch.executed += 1;
            if died {
                break;
            }
        }
        Ok(batch)
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.surroundings = surroundings;
        Ok(())
    }
}

impl MutantHarness for Fake {
    fn switch(&mut self, mutant: Option<MutantId>) {
        self.mutant = mutant;
    }
}
