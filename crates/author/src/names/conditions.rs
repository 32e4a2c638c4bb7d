//! Words for the circumstances of a call: its branch, its set-up and the kind of its inputs.

use heck::ToSnakeCase;
use testwright_model::{
    Api, Arg, Item, ItemId, Mode, Param, RegionId, Role, Shape, Sharing, TypeId, Value,
};

use super::{Clues, guards, outcomes, words};
use crate::Form;
use crate::flow::Flow;

/// From this length on, a text or a list counts as long.
const LONG: usize = 24;

/// From this size on, a number counts as large.
const LARGE: u128 = 100_000;

/// A flag of such a name takes its meaning from its function.
const SWITCHES: [&str; 8] =
    ["setting", "value", "flag", "enable", "enabled", "input", "yes", "answer"];

/// A case that is the first to run more regions is not there for the sake of one branch.
const FEW_REGIONS: usize = 8;

/// A type with more words does not fit in a name.
const MOST_WORDS_OF_A_TYPE: usize = 4;

#[derive(Clone, Debug)]
pub struct Condition {
    /// Led by a word such as `when`, `for` or `after`.
    pub words: String,
    /// It is worth saying even if no other test needs telling apart.
    pub is_telling: bool,
    /// So it is beside the words of an error.
    pub is_essential: bool,
    /// A person would name it too. The others only keep a name from ending in a number.
    pub is_natural: bool,
}

impl Condition {
    pub fn new(words: String, is_telling: bool) -> Self {
        Self { words: words.to_snake_case(), is_telling, is_essential: false, is_natural: true }
    }

    pub fn far_fetched(words: String) -> Self {
        Self { is_natural: false, ..Self::new(words, false) }
    }

    /// Whether the outcome has said as much.
    pub fn repeats(&self, outcome: &str) -> bool {
        format!("_{outcome}_").contains(&format!("_{}_", self.bare()))
    }

    pub fn and(&self, other: &Self) -> String {
        match self.words.split('_').next() == other.words.split('_').next() {
            true => format!("{}_and_{}", self.words, other.bare()),
            false => format!("{}_{}", self.words, other.words),
        }
    }

    pub fn for_a_row(&self) -> String {
        self.words.trim_start_matches("when_").trim_start_matches("for_").replace('_', " ")
    }

    fn bare(&self) -> &str {
        self.words.split_once('_').map_or(&self.words, |(_, rest)| rest)
    }
}

/// Those of the call at this position, the most telling first.
pub fn of(flow: &Flow, focus: usize, clues: Option<&Clues>) -> Vec<Condition> {
    let item = flow.function(focus).item;
    let is_called = |owner| (0..flow.manners.len()).any(|at| flow.function(at).item == owner);
    let are_few = flow.case.new_regions.len() <= FEW_REGIONS;
    let guard = |region: &RegionId| {
        let (guard, is_known) = (clues?.guard(*region)?, flow.api.conditions.contains_key(region));
        (!is_known
            || are_few && (guards::is_specific(&guard.words) || flow.case.new_regions.len() <= 2))
            .then_some(guard)
    };
    let guards = flow.case.new_regions.iter().rev().filter_map(guard);
    let guards = guards.filter(|it| it.owner == item || !is_called(it.owner));
    let guards = guards.filter(|it| !is_a_default(flow, focus, &it.words));
    let is_about_param = |words: &str| {
        let mut names = flow.function(focus).params.iter().map(|it| it.name.to_snake_case());
        names.any(|name| words.contains(&format!("_{name}_")))
    };
    let (own, deeper): (Vec<_>, Vec<_>) =
        guards.partition(|it| it.owner == item && (it.is_outward || is_about_param(&it.words)));

    let mut all = Vec::from_iter(failing_mock(flow, focus));
    all.extend(null_argument(flow, focus).into_iter().chain(other_type(flow, focus)));
    all.extend(own.into_iter().map(|guard| Condition::new(guard.words.clone(), true)));
    let promised = item.and_then(|item| outcomes::promised(flow, focus, clues?.promises(item)?));
    all.extend(promised.map(|words| Condition::new(words, true)));
    // A helper in the same file speaks of the same things.
    let file = |item: Option<ItemId>| item.map(|it| &flow.api[it].span.file);
    let (near, deeper): (Vec<_>, Vec<_>) =
        deeper.into_iter().partition(|it| are_few && it.is_outward && file(it.owner) == file(item));
    all.extend(near.into_iter().map(|guard| Condition::new(guard.words.clone(), false)));
    let preparations =
        Vec::from_iter((0..focus).rev().filter_map(|at| preparation(flow, at, focus)));
    // Of many, the last is no more the cause than the others.
    let are_few = preparations.len() <= 2;
    all.extend(preparations.into_iter().map(|it| Condition { is_telling: are_few, ..it }));
    let has_failed = flow.case.failed.get(focus) != Some(&false);
    all.extend(equal_arguments(flow, focus).filter(|_| !has_failed));
    all.extend(inputs(flow, focus, true));
    // A failure that its error does not explain has some extreme value as its cause.
    let extremes = (0..focus).rev().flat_map(|at| extremes(flow, at));
    all.extend(extremes.map(|words| Condition::new(words, has_failed)));
    all.extend(zero_operand(flow, focus));
    all.extend(outcomes::place_of_error(flow, focus).map(|words| Condition::new(words, false)));
    all.extend(overload(flow, focus).or_else(|| operand(flow, focus)));
    all.extend(types(flow, focus));
    all.extend((0..focus).rev().filter_map(|at| origin(flow, at, focus)));
    // A buffer for output is no input.
    let makers = (0..focus).rev().filter(|at| flow.function(*at).role != Some(Role::Holder));
    let of_set_up = makers.flat_map(|at| inputs(flow, at, false));
    let is_natural = |it: &Condition| it.words.starts_with("for_empty");
    all.extend(of_set_up.map(|it| Condition { is_natural: is_natural(&it), ..it }));
    let deeper = deeper.into_iter().filter(|it| it.is_outward && it.words.starts_with("when_"));
    all.extend(deeper.map(|guard| Condition::far_fetched(guard.words.clone())));
    all.extend((0..=focus).rev().flat_map(|at| signs(flow, at)));
    let label = flow.manners[focus].label.to_snake_case();
    all.iter_mut().for_each(|it| it.is_telling &= !it.repeats(&label));
    all.retain(|condition| condition.words.is_ascii() && condition.words.len() < 52);
    all
}

/// Those of the branches that the case is the first to take, if they are few.
pub fn of_guards(flow: &Flow, clues: Option<&Clues>) -> Vec<Condition> {
    let regions =
        flow.case.new_regions.iter().rev().filter(|_| flow.case.new_regions.len() <= FEW_REGIONS);
    let guards = regions.filter_map(|region| clues?.guard(*region));
    let specific = guards.filter(|it| it.is_outward && guards::is_specific(&it.words));
    specific.map(|it| Condition::new(it.words.clone(), false)).collect()
}

/// Whether a guard speaks of a flag or a variant that the test neither chooses nor has parsed.
fn is_a_default(flow: &Flow, focus: usize, guard: &str) -> bool {
    let flag = guard.strip_suffix("_is_on").or(guard.strip_suffix("_is_off"));
    let Some(noun) = flag.and_then(|it| it.strip_prefix("when_")).or(guard.strip_prefix("for_"))
    else {
        return false;
    };
    let may_choose = |at: usize| {
        let is_own = flow.function(at).item.is_some();
        flow.manners[at].label.to_snake_case().contains(noun)
            || literals(flow, at).any(|(name, _, value)| match value {
                Value::Text(_) | Value::Char(_) => is_own,
                Value::Variant(..) => flag.is_none(),
                Value::Signed(_) | Value::Unsigned(_) => is_own && flag.is_none(),
                _ => name.contains(noun),
            })
    };
    !(0..=focus).any(may_choose)
}

/// As in `when_fetch_fails`, for the last mock or stub that gives an error.
pub fn failing_mock(flow: &Flow, focus: usize) -> Option<Condition> {
    let fails = |at: &usize| {
        flow.function(*at).role == Some(Role::Answer) && !flow.manners[*at].label.is_empty()
    };
    let of_mock = (0..focus).rfind(fails).map(|at| &*flow.manners[flow.installer(at)].label);
    let is_of_stub = |at: &usize| {
        let receiver = flow.function(*at).params.first().map(|it| flow.api.referent(it.ty));
        flow.manners[*at].form == Form::Setter
            && receiver.is_some_and(|ty| flow.api[ty].sharing == Sharing::Sink)
    };
    let mut of_stubs = (0..focus).rev().filter(is_of_stub);
    let of_stub = of_stubs.find_map(|at| {
        let (method, stub) =
            (flow.manners[at].label.strip_suffix("Err")?, flow.call(at).args[0].source()?);
        // `all` or `get` alone would not say whose it is.
        Some(if method.len() > 3 {
            method.to_owned()
        } else {
            format!("{}_{method}", flow.manners[stub].label)
        })
    });
    let callee = of_mock.or(of_stub.as_deref())?;
    Some(Condition { is_essential: true, ..Condition::new(format!("when_{callee}_fails"), true) })
}

/// A step of a builder, or a call that changes an argument of the focus beforehand.
fn preparation(flow: &Flow, at: usize, focus: usize) -> Option<Condition> {
    let (function, manner) = (flow.function(at), &flow.manners[at]);
    let is_named = function.item.is_some() || manner.form == Form::Setter;
    let label = manner.label.to_snake_case();
    let is_builder = function
        .params
        .first()
        .is_some_and(|it| it.name == "self" && it.ty == function.returns.value);
    if let (true, [_, setting]) = (is_builder && is_named, &flow.call(at).args[..]) {
        let noun = ["with_", "set_", "show_", "enable_"]
            .iter()
            .fold(&*label, |it, start| it.trim_start_matches(start));
        let words = match setting {
            Arg::Literal(Value::Bool(false)) => format!("without_{noun}"),
            Arg::Value(source) if flow.manners[*source].form == Form::Constant => {
                format!("with_{}_{noun}", flow.manners[*source].label)
            }
            _ => format!("with_{noun}"),
        };
        return Some(Condition::new(words, true));
    }
    let mut passed = flow.call(at).args.iter().zip(&function.params);
    let changes = passed.any(|(arg, param)| {
        param.mode == Mode::Exclusive
            && arg.source().is_some()
            && flow.call(focus).args.contains(arg)
    });
    // Where the output goes, and what a record is called, is no condition of the behaviour.
    let is_plumbing = flow.call(at).args.iter().skip(1).any(|arg| match arg {
        Arg::Literal(Value::Text(text)) => Value::NAMES.contains(&&**text),
        Arg::Value(source) => {
            let maker = flow.function(*source);
            flow.api[maker.returns.value].sharing == Sharing::Sink
                || manner.form == Form::Setter && label == "request"
        }
        _ => false,
    });
    let words = match label.strip_prefix("set_") {
        Some(noun) => format!("with_{noun}"),
        None if manner.form == Form::Setter => format!("with_{label}"),
        None => format!("after_{label}"),
    };
    (changes && is_named && !is_plumbing).then(|| Condition::new(words, true))
}

fn null_argument(flow: &Flow, focus: usize) -> Option<Condition> {
    let at = flow.call(focus).args.iter().position(|arg| *arg == Arg::Null)?;
    let name = flow.function(focus).params[at].name.to_snake_case();
    Some(Condition::new(format!("when_{name}_is_{}", flow.dialect.habits().absent), true))
}

fn other_type(flow: &Flow, focus: usize) -> Option<Condition> {
    let [own, other] = &flow.function(focus).params[..] else { return None };
    let is_apart = own.ty != other.ty && flow.api[other.ty].sharing == Sharing::Never
        || flow.call(focus).args[1] == Arg::Null;
    (flow.manners[focus].label == "equals" && is_apart)
        .then(|| Condition::new("for_another_type".to_owned(), true))
}

/// As in `with_file_and_charset`: the types that it takes, and some function of its name does not.
fn overload(flow: &Flow, focus: usize) -> Option<Condition> {
    let own = &flow.api[flow.function(focus).item?];
    let types = |item: &Item| {
        let each = item.signature.split([',', '(', ')']).map(|it| it.replace("[]", " array"));
        Vec::from_iter(each.map(|it| it.to_snake_case()).filter(|it| it.len() > 1))
    };
    let others = flow.api.items.iter().filter(|it| it.name == own.name && it.module == own.module);
    let (others, mut telling) = (Vec::from_iter(others.map(types)), types(own));
    telling.sort_by_key(|ty| others.iter().filter(|it| it.contains(ty)).count());
    telling.retain(|ty| others.iter().any(|it| !it.contains(ty)));
    telling.dedup();
    let is_enough =
        others.iter().filter(|it| it.contains(telling.first().unwrap_or(&String::new()))).count()
            == 1;
    telling.truncate(if is_enough { 1 } else { 2 });
    (!telling.is_empty()).then(|| Condition::new(format!("with_{}", telling.join("_and_")), false))
}

fn equal_arguments(flow: &Flow, focus: usize) -> Option<Condition> {
    let is_made_alike = |one: usize, other: usize| {
        one == other || flow.call(one) == flow.call(other) && flow.is_free(one)
    };
    let are_equal = match &flow.call(focus).args[..] {
        [Arg::Value(one), Arg::Value(other)] => is_made_alike(*one, *other) && focus <= 2,
        [Arg::Literal(one), Arg::Literal(other)] => one == other,
        _ => false,
    };
    // Shrinking makes arguments equal wherever they may be, which only a comparison minds.
    let label = flow.manners[focus].label.to_snake_case();
    let compares = flow.api[flow.function(focus).returns.whole].shape == Shape::Bool
        || ["cmp", "compare", "diff", "distance"].iter().any(|it| label.contains(it));
    let words = "for_equal_values".to_owned();
    are_equal
        .then(|| if compares { Condition::new(words, true) } else { Condition::far_fetched(words) })
}

/// What the call works with beside its receiver, as in `with_duration`.
fn operand(flow: &Flow, focus: usize) -> Option<Condition> {
    let function = flow.function(focus);
    // An operand that the function always takes tells its tests apart only from those of a namesake.
    let own_name = flow.api[function.item.filter(|_| function.role.is_none())?].own_name();
    let is_namesake = |it: &&Item| it.own_name() == own_name;
    flow.api.items.iter().filter(is_namesake).nth(2)?;
    let ([receiver, other], [_, Arg::Value(_)]) =
        (&function.params[..], &flow.call(focus).args[..])
    else {
        return None;
    };
    let noun = flow.dialect.nature(other.ty).noun;
    let noun = if other.ty == receiver.ty { format!("another_{noun}") } else { noun };
    (!noun.is_empty() && !noun.ends_with('_') && flow.api[other.ty].sharing != Sharing::Sink)
        .then(|| Condition::new(format!("with_{noun}"), false))
}

/// As in `for_zero_days`, where the operand is made of nothing but a zero.
fn zero_operand(flow: &Flow, focus: usize) -> Option<Condition> {
    let [_, Arg::Value(source)] = flow.call(focus).args[..] else { return None };
    let is_zero =
        matches!(flow.call(source).args[..], [Arg::Literal(Value::Signed(0) | Value::Unsigned(0))]);
    let noun = flow.dialect.nature(flow.function(source).returns.value).noun;
    (is_zero && !noun.is_empty()).then(|| Condition::new(format!("for_zero_{noun}"), true))
}

/// How a value of the set-up came about. A constant says that in one word, as in `for_default`.
fn origin(flow: &Flow, at: usize, focus: usize) -> Option<Condition> {
    let (function, label) = (flow.function(at), flow.manners[at].label.to_snake_case());
    let noun = flow.dialect.nature(function.returns.value).noun.to_snake_case();
    let word = label.strip_prefix(&format!("{noun}_")).unwrap_or(&label);
    let is_usual = ["", "new", "build", &noun].contains(&word)
        || function.is_step_of_replacement()
        || flow.api[function.returns.value].sharing == Sharing::Sink;
    let is_constant = flow.manners[at].form == Form::Constant || word == "default";
    let is_variant = function.item.is_none()
        && matches!(&flow.api[function.returns.value].shape, Shape::Variants(all) if all.iter().any(|it| it.name.to_snake_case() == word));
    (!is_usual).then(|| match function.item {
        // Out of its place, the name of some inner part's variant would puzzle.
        _ if !flow.call(focus).args.contains(&Arg::Value(at)) && (is_constant || is_variant) => {
            Condition::far_fetched(format!("for_{word}_{noun}"))
        }
        _ if ["default", "some", "none"].contains(&word) && noun == "result" => {
            let index = flow.call(focus).args.iter().position(|it| *it == Arg::Value(at));
            let name = index.map_or("value", |index| &flow.function(focus).params[index].name);
            Condition::new(
                format!("{}_{name}", if word == "some" { "with" } else { "without" }),
                false,
            )
        }
        _ if word == "default" => Condition::new(format!("for_default_{noun}"), false),
        _ if is_constant || is_variant => Condition::new(format!("for_{word}"), false),
        Some(_) => Condition::far_fetched(format!("after_{word}")),
        None => Condition::far_fetched(format!("with_{}", word.trim_start_matches("with_"))),
    })
}

/// As in `for_largest_months` or `at_max`, for a call of the set-up.
fn extremes(flow: &Flow, at: usize) -> Vec<String> {
    let made = flow.dialect.nature(flow.function(at).returns.value).noun;
    let label = flow.manners[at].label.to_snake_case();
    let limit = ["min", "max"].into_iter().find(|it| label.split('_').any(|word| word == *it));
    let limit = limit.filter(|_| flow.call(at).args.is_empty()).map(|it| format!("at_{it}_{made}"));
    let numbers =
        literals(flow, at).filter(|it| matches!(it.2, Value::Signed(_) | Value::Unsigned(_)));
    let numbers = numbers.filter_map(|(noun, ty, value)| {
        let noun = if ["input", "num"].contains(&noun) && !made.is_empty() { &made } else { noun };
        kind(flow.api, ty, value, noun).filter(|(_, is_rare)| *is_rare).map(|(words, _)| words)
    });
    limit.into_iter().chain(numbers).collect()
}

fn literals<'a>(flow: &Flow<'a>, at: usize) -> impl Iterator<Item = (&'a str, TypeId, &'a Value)> {
    let passed = flow.call(at).args.iter().zip(&flow.function(at).params);
    passed.filter_map(|(arg, param)| {
        let noun = if param.name.len() > 2 && param.name != "self" { &param.name } else { "input" };
        Some((noun, param.ty, arg.literal()?))
    })
}

fn inputs(flow: &Flow, at: usize, is_focus: bool) -> Vec<Condition> {
    let is_alone = literals(flow, at).count() == 1;
    let describe = |(noun, ty, value)| {
        let (words, is_rare) = kind(flow.api, ty, value, noun)?;
        // Shrinking leaves zero and emptiness wherever the value does not matter.
        let is_telling = is_focus && (is_rare || is_alone && value.cost() == 0);
        // A stock list has several elements.
        let is_natural = !words.starts_with("for_several") && !words.starts_with("for_single");
        Some(Condition { is_natural, ..Condition::new(words, is_telling) })
    };
    let mut all: Vec<_> = literals(flow, at).filter_map(describe).collect();
    all.sort_by_key(|condition| !condition.is_telling);
    all
}

/// Words for a value, and whether it is of a kind that is seldom chosen without a reason.
fn kind(api: &Api, ty: TypeId, value: &Value, noun: &str) -> Option<(String, bool)> {
    let shape = &api[api.referent(ty)].shape;
    let sized = |length: usize| match length {
        0 => Some(("empty", false)),
        LONG.. => Some(("long", true)),
        _ => None,
    };
    let limit = match shape {
        Shape::Int { signed, bits, .. } => {
            u128::MAX >> (128 - u32::from(*bits) + u32::from(*signed))
        }
        _ => u128::MAX,
    };
    let magnitude = |number: u128| match number {
        0 => Some(("zero", false)),
        _ if number == limit => Some(("largest", true)),
        LARGE.. => Some(("large", number >> 30 > 1)),
        _ => None,
    };
    let (adjective, is_rare) = match (value, shape) {
        (Value::Bool(flag), _) if SWITCHES.contains(&noun) => {
            return Some((format!("when_{}", if *flag { "on" } else { "off" }), *flag));
        }
        (Value::Bool(true), _) => return Some((format!("with_{noun}"), true)),
        (Value::Bool(false), _) | (Value::Null, _) => {
            return Some((format!("without_{noun}"), false));
        }
        (Value::Variant(index, _), Shape::Variants(variants)) if variants.len() > 1 => {
            return Some(match &*variants[*index as usize].name {
                "None" => (format!("without_{noun}"), false),
                "Some" => (format!("with_{noun}"), true),
                name => (format!("for_{name}"), true),
            });
        }
        (Value::Signed(number), _) if number.unsigned_abs() > limit => ("smallest", true),
        // If the sign alone had mattered, the number would have shrunk further.
        (Value::Signed(..-99), _) => ("large_negative", true),
        (Value::Signed(..0), _) => ("negative", true),
        (Value::Signed(number), _) => magnitude(number.unsigned_abs())?,
        (Value::Unsigned(number), _) => magnitude(*number)?,
        (Value::Float(float), _) => match float.get() {
            number if number.is_nan() => ("nan", true),
            number if number.is_infinite() => ("infinite", true),
            0.0 => ("zero", false),
            ..0.0 => ("negative", true),
            ..0.01 => ("tiny", true),
            1e9.. => ("large", true),
            number if number.fract() == 0.0 => ("whole", false),
            _ => ("fractional", false),
        },
        (Value::Text(text), _) if !text.is_ascii() => ("non_ascii", true),
        (Value::Text(text), _) if !text.is_empty() && text.trim().is_empty() => ("blank", false),
        (Value::Text(text), _) => sized(text.len()).map(|(word, _)| (word, false))?,
        (Value::Bytes(bytes), _) => sized(bytes.len())?,
        (Value::List(elements), _) => match elements.len() {
            1 => ("single", false),
            2..LONG if noun == "input" => return Some(("for_several_inputs".to_owned(), false)),
            2..LONG => ("several", false),
            length => sized(length)?,
        },
        _ => return None,
    };
    Some((format!("for_{adjective}_{noun}"), is_rare))
}

fn signs(flow: &Flow, at: usize) -> Vec<Condition> {
    let texts = literals(flow, at).filter_map(|(.., value)| match value {
        Value::Text(text) => Some(text),
        _ => None,
    });
    let signs = texts.flat_map(|text| words::signs(text));
    signs.map(|sign| Condition::far_fetched(format!("with_{sign}"))).collect()
}

/// These tell the instances of a generic function apart.
fn types(flow: &Flow, focus: usize) -> impl Iterator<Item = Condition> {
    let (api, function) = (flow.api, flow.function(focus));
    let is_generic = |it: &&Param| it.name != "self" || api[it.ty].name.contains(['<', '[']);
    let params = function.params.iter().filter(is_generic);
    let types = params.map(|param| param.ty).chain([function.returns.value]);
    let names = types.map(|ty| api[ty].name.to_snake_case());
    let names = names.filter(|it| !it.is_empty() && it.split('_').count() <= MOST_WORDS_OF_A_TYPE);
    names.map(|name| Condition::far_fetched(format!("for_{name}")))
}
