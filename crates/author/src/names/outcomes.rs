//! Words for what a call did: how it ended, how its result follows from its inputs, or what it changed.

use heck::ToSnakeCase;
use testwright_model::{Arg, Ending, Mode, Observer, Param, Place, Shape, Sharing, TypeId, Value};

use super::promises::Promises;
use super::{Clues, words};
use crate::flow::Flow;
use crate::{Claim, Expr, facts};

/// How many fields or inputs a name lists.
const MOST_LISTED: usize = 2;

/// A literal of the case that could not turn up in a result by chance.
struct Input<'a> {
    call: usize,
    name: String,
    value: &'a Value,
}

struct Witness<'a> {
    flow: &'a Flow<'a>,
    focus: usize,
    inputs: Vec<Input<'a>>,
}

/// Of the call at this position, the most precise first, and whether the first is a kind of ending.
pub fn of(flow: &Flow, focus: usize, clues: Option<&Clues>) -> (Vec<String>, bool) {
    if let Some(panic) = &flow.case.panic {
        let detail = panic.message.as_deref().and_then(words::of_message);
        let detail =
            detail.and_then(|(head, _)| {
                let phrase = words::of_failure(&head)?;
                Some(phrase.strip_prefix("to_").map_or(format!("panics_{phrase}"), |deed| {
                    format!("panics_when_it_cannot_{deed}")
                }))
            });
        return (detail.into_iter().chain(["panics".to_owned()]).collect(), true);
    }
    let witness = Witness::new(flow, focus);
    let summary = flow.function(focus).item.and_then(|item| clues?.summary(item)).cloned();
    let (all, is_distinct) = match witness.ending() {
        Ending::Error(_) if witness.hands_out_an_error() => {
            (vec![Some("returns_the_error".to_owned())], true)
        }
        Ending::Error(error) => (witness.failure(error), true),
        Ending::Absent => (vec![Some(format!("returns_{}", flow.dialect.habits().absent))], true),
        Ending::Value(_) if witness.leaves_an_error() => {
            (vec![Some("records_an_error".to_owned())], true)
        }
        Ending::Value(value) if witness.is_stored(value) => {
            (vec![Some("returns_the_stored_value".to_owned()), witness.kind(value)], false)
        }
        Ending::Value(value) if let Some(kind) = witness.kind(value) => {
            (vec![Some(kind), summary], true)
        }
        Ending::Value(value) => {
            let function = flow.function(focus);
            let mut passed = flow.call(focus).args.iter().zip(&function.params);
            let is_given = passed.any(|(arg, param)| {
                let maker = arg.source().map(|at| flow.function(at));
                let is_record = maker.is_some_and(|it| it.item.is_none() && !it.params.is_empty());
                arg.literal().is_some() || is_record && param.name != "self" && !flow.api.aliasing
            });
            let label = flow.manners[focus].label.to_snake_case();
            let judges = flow.dialect.habits().declares_failures
                || flow.api.is_unit(function.returns.value)
                || ["parse", "decode", "check", "validate"].iter().any(|it| label.starts_with(it));
            let accepts = function.returns.error.is_some()
                && judges
                && is_given
                && witness.changed_argument().is_none();
            let relation = witness.echo(value).or_else(|| witness.later_echo());
            (
                vec![
                    witness.response(),
                    relation,
                    blank(value),
                    // What a comment says of the usual call is seldom true of one that gives nothing.
                    summary.filter(|_| blank(value).is_none()),
                    witness.influence(),
                    witness.convention().filter(|_| blank(value).is_none()),
                    witness.contents(value).or_else(|| witness.shown_parts()),
                    witness.items(),
                    witness.change(),
                    accepts.then(|| "accepts_valid_input".to_owned()),
                ],
                false,
            )
        }
    };
    (all.into_iter().flatten().map(|words| words.to_snake_case()).collect(), is_distinct)
}

/// For a lone case of which nothing better is known: the observer that it is, or that shows its result.
pub fn by_observer(flow: &Flow, focus: usize) -> Option<String> {
    let noun = flow.function(focus).params.first().map(|it| flow.dialect.nature(it.ty).noun);
    match (flow.function(focus).observer, noun.filter(|it| !it.is_empty())) {
        (Some(Observer::DebugText), _) => return Some("shows_the_contents".to_owned()),
        (Some(Observer::Text), Some(noun)) => return Some(format!("formats_the_{noun}")),
        _ => {}
    }
    let mut looks = flow.case.checks.iter().map(|check| check.call).filter(|at| *at > focus);
    let at = looks.find(|at| flow.call(*at).args == [Arg::Value(focus)])?;
    let label =
        flow.function(at).item.map_or(&*flow.manners[at].label, |it| flow.api[it].own_name());
    let label = label.to_snake_case();
    match flow.function(at).observer? {
        Observer::Getter if label.starts_with("is_") || label.starts_with("has_") => None,
        Observer::Getter
            if flow.function(focus).item.is_some_and(|it| flow.api[it].is_named_new()) =>
        {
            let part = label.trim_start_matches("get_");
            let verb = match &flow.function(focus).params[..] {
                [] => "starts_with_default",
                params if params.iter().any(|it| it.name.to_snake_case().contains(part)) => "sets",
                _ => "gives_the_expected",
            };
            Some(format!("{verb}_{part}"))
        }
        Observer::Getter => {
            Some(format!("gives_the_expected_{}", label.trim_start_matches("get_")))
        }
        Observer::Text => Some("gives_the_expected_text".to_owned()),
        _ => None,
    }
}

/// Where the message of a failed call says that the trouble was.
pub fn place_of_error(flow: &Flow, focus: usize) -> Option<String> {
    let witness = Witness::new(flow, focus);
    let Ending::Error(error) = witness.ending() else { return None };
    Some(words::of_message(&witness.message(error)?)?.1).filter(|tail| !tail.is_empty())
}

/// What the doc comment gives as the condition for how the call ended.
pub fn promised(flow: &Flow, focus: usize, promises: &Promises) -> Option<String> {
    let witness = Witness::new(flow, focus);
    Some(match witness.ending() {
        Ending::Value(Value::Bool(true)) => format!("when_{}", promises.truth.as_ref()?),
        Ending::Value(Value::Bool(false)) => format!("unless_{}", promises.truth.as_ref()?),
        Ending::Absent | Ending::Value(Value::Null) => {
            format!("when_{}", promises.absence.as_ref()?)
        }
        Ending::Error(error) => {
            let class = witness.variant(flow.function(focus).returns.error?, error);
            let (class, message) = (class.map(|it| it.to_snake_case()), witness.message(error));
            format!("when_{}", promises.cause(class.as_deref(), message.as_deref())?)
        }
        Ending::Value(_) => return None,
    })
}

impl<'a> Witness<'a> {
    fn new(flow: &'a Flow<'a>, focus: usize) -> Self {
        let mut inputs = Vec::new();
        for call in (0..=focus).rev() {
            for (arg, param) in flow.call(call).args.iter().zip(&flow.function(call).params) {
                let is_named = param.name.len() > 2 && param.name != "self";
                let name = if is_named { param.name.clone() } else { "input".to_owned() };
                let value = arg.literal().filter(|value| is_distinct(value));
                inputs.extend(value.map(|value| Input { call, name, value }));
            }
        }
        Self { flow, focus, inputs }
    }

    fn ending(&self) -> Ending<'a> {
        let whole = self.flow.expected(self.focus, Place::Result).unwrap_or(&Value::Unknown);
        let failed = self.flow.case.failed.get(self.focus) == Some(&true);
        self.flow.function(self.focus).returns.ending(failed, whole)
    }

    fn failure(&self, error: &Value) -> Vec<Option<String>> {
        let given = self.inputs.iter().flat_map(|input| input.value.leaves()).filter_map(text_of);
        let given = Vec::from_iter(given.map(String::as_str));
        let head = |text: &str| Some(words::of_message(&words::without_echoes(text, &given))?.0);
        let message = || head(&self.message(error)?);
        let ty = self.flow.function(self.focus).returns.error;
        let variant = ty.and_then(|ty| self.variant(ty, error)).map(|name| name.to_snake_case());
        let variant = variant.filter(|name| !["error", "other"].contains(&&**name));
        let stream_fails =
            |name: &String| name.ends_with("exception") && self.failing_stand_in().is_some();
        let detail = variant.filter(|it| !stream_fails(it));
        let detail = detail.map(|name| format!("with_{}", name.trim_start_matches("err_")));
        // A variant such as `Invalid` leaves it to its text to say what is.
        let precise = detail.as_ref().and_then(|lead| {
            let [Value::Text(text)] = error.parts() else { return None };
            let (head, is_name) = (head(text)?, !text.contains(' '));
            let named =
                || (is_name && lead.matches('_').count() == 1).then(|| format!("{lead}_{head}"));
            named().or_else(|| words::of_failure(&head)).map(|it| format!("fails_{it}"))
        });
        let detail = detail.or_else(|| words::of_failure(&message()?));
        let has_mocks = (0..self.focus).any(|at| self.flow.gives_mock(at));
        let has_input = self.flow.call(self.focus).args.iter().any(|arg| arg.literal().is_some());
        let detail = detail.or_else(|| Some(format!("with_{}", self.failing_stand_in()?)));
        let general = if has_input && !has_mocks { "rejects_invalid_input" } else { "fails" };
        let detail = detail.filter(|it| !(has_mocks && it == words::STAND_IN_FAILS));
        let detail = detail.map(|detail| format!("fails_{detail}"));
        vec![precise, detail, Some(general.to_owned()), Some("fails".to_owned())]
    }

    /// As in `failing_writer`.
    fn failing_stand_in(&self) -> Option<String> {
        let functions = (0..self.focus).map(|at| self.flow.function(at));
        let unusual =
            functions.filter(|it| it.item.is_none() && it.observer.is_none() && it.cost > 1);
        let nouns = unusual.map(|it| self.flow.dialect.nature(it.returns.value).noun);
        nouns.map(|noun| noun.to_snake_case()).find(|it| it.starts_with("failing_"))
    }

    /// The function is there to give an error that its receiver holds.
    fn hands_out_an_error(&self) -> bool {
        let (label, function) =
            (self.flow.manners[self.focus].label.to_snake_case(), self.flow.function(self.focus));
        self.flow.api.aliasing
            && function.params.len() == 1
            && ["unwrap", "cause", "err", "last_error"].contains(&&*label)
    }

    /// The text of the error, if the case checks it.
    fn message(&self, error: &Value) -> Option<String> {
        let flow = self.flow;
        let own = facts(flow.dialect, flow.function(self.focus).returns.error?, error);
        let said = own.into_iter().find_map(|fact| match fact.claim {
            Claim::Says(Expr::Text(text)) => Some(text),
            // An exception is expected with its class and its message.
            Claim::Equals(_) if !flow.function(self.focus).returns.is_in_band() => {
                error.parts().first().and_then(text_of).cloned()
            }
            _ => None,
        });
        let shown = flow.case.checks.iter().filter(|check| {
            flow.call(check.call).args == [Arg::Error(self.focus)]
                && flow.function(check.call).observer >= Some(Observer::Text)
        });
        said.or_else(|| {
            [error].into_iter().chain(shown.map(|it| &it.expected)).find_map(text_of).cloned()
        })
    }

    /// The call gives nothing, and an error that it was not given stands in one of its arguments.
    fn leaves_an_error(&self) -> bool {
        let (flow, function) = (self.flow, self.flow.function(self.focus));
        let is_error = |ty: TypeId| {
            flow.api
                .functions
                .iter()
                .any(|it| !it.returns.is_in_band() && it.returns.error == Some(ty))
        };
        let holds_one = |(at, param): (usize, &Param)| {
            let left = flow.expected(self.focus, Place::Argument(at));
            let found = left.map(|value| facts(flow.dialect, param.ty, value)).unwrap_or_default();
            found
                .iter()
                .any(|it| it.claim != Claim::Null && it.path.iter().any(|it| is_error(it.1)))
        };
        flow.api.is_unit(function.returns.value)
            && !function.params.iter().any(|param| is_error(param.ty))
            && function.params.iter().enumerate().any(holds_one)
    }

    /// The result is one of a few.
    fn kind(&self, value: &Value) -> Option<String> {
        let words = match (value, self.flow.manners[self.focus].verdicts) {
            (Value::Bool(flag), Some([yes, no])) => {
                return Some(if *flag { yes } else { no }.into());
            }
            (Value::Bool(flag), None) => flag.to_string(),
            (Value::Null, _) => self.flow.dialect.habits().absent.to_owned(),
            _ => self.variant(self.flow.function(self.focus).returns.value, value)?,
        };
        Some(if words == "Err" { "fails".to_owned() } else { format!("returns_{words}") })
    }

    /// The name of the first enum variant in the value, looking through wrappers.
    fn variant(&self, ty: TypeId, value: &Value) -> Option<String> {
        let api = self.flow.api;
        let (Shape::Variants(variants), Value::Variant(index, fields)) =
            (&api[api.referent(ty)].shape, value)
        else {
            return None;
        };
        let variant = &variants[*index as usize];
        match (&variant.fields[..], &fields[..]) {
            _ if variants.len() > 1 => variant.name.rsplit('.').next().map(str::to_owned),
            ([only], [value]) => self.variant(only.ty, value).filter(|name| name != "Some"),
            _ => None,
        }
    }

    /// The result is a variant around something that the set-up of a lookup has put in.
    fn is_stored(&self, value: &Value) -> bool {
        let label = self.flow.manners[self.focus].label.to_snake_case();
        let earlier = self.inputs.iter().filter(|input| input.call < self.focus);
        let stored = Vec::from_iter(earlier.flat_map(|input| input.value.leaves()));
        let is_same = |one: &Value, other: &Value| match (one, other) {
            (Value::Signed(one), Value::Unsigned(other)) => u128::try_from(*one) == Ok(*other),
            _ => one == other,
        };
        let is_lookup =
            ["get", "get_mut", "into_mut", "index", "index_mut", "or_insert", "or_insert_with"]
                .contains(&&*label)
                && matches!(value, Value::Variant(_, fields) if !fields.is_empty());
        let is_found = label.split('_').any(|it| ["get", "remove", "pop", "take"].contains(&it))
            && value.leaves().iter().any(|leaf| stored.iter().any(|it| is_same(leaf, it)));
        self.kind(value).is_some_and(|it| it != "fails") && (is_lookup || is_found)
    }

    /// The checks of sinks that later calls make, each with the label of its observer.
    fn outputs(&self) -> impl Iterator<Item = (String, &'a Value)> {
        let (flow, focus) = (self.flow, self.focus);
        let is_sink = move |at: usize| {
            at < focus
                && (flow.api[flow.function(at).returns.value].sharing == Sharing::Sink
                    || !flow.call(focus).args.contains(&Arg::Value(at)))
        };
        let looks = flow.case.checks.iter().filter(move |check| {
            let source = flow.call(check.call).args.first().and_then(Arg::source);
            check.call > focus
                && flow.function(check.call).item.is_none()
                && source.is_some_and(is_sink)
        });
        looks.map(|check| (flow.manners[check.call].label.to_snake_case(), &check.expected))
    }

    /// The status of an HTTP response, unless it is the usual one.
    fn response(&self) -> Option<String> {
        self.outputs().find_map(|(label, value)| match (&*label, value) {
            ("code", Value::Signed(status)) => {
                Some(format!("responds_{}", words::of_status(*status)?))
            }
            _ => None,
        })
    }

    /// What the call has written, sent or called.
    fn output(&self) -> Option<String> {
        let own_label = self.flow.manners[self.focus].label.to_snake_case();
        self.outputs().find_map(|(label, value)| {
            Some(match (&*label, value) {
                ("calls", Value::Signed(1..)) => "runs_the_callback".to_owned(),
                ("calls", Value::List(calls)) => {
                    format!("calls_{}", text_of(calls.first()?)?.split(['(', ' ']).next()?)
                }
                ("requests", Value::List(requests)) => {
                    let method = text_of(requests.last()?)?.split(' ').next()?;
                    format!("sends_{}_request", method.to_lowercase())
                }
                ("drain", Value::List(sent)) if !sent.is_empty() => {
                    "sends_on_the_channel".to_owned()
                }
                ("body" | "header" | "files", _) => format!("writes_the_{label}"),
                ("code", _) => "writes_the_status".to_owned(),
                (_, Value::Text(_) | Value::Bytes(_)) if value.cost() == 0 => {
                    "writes_nothing".to_owned()
                }
                (_, Value::Text(text))
                    if let Some(heading) =
                        words::of_output(text).filter(|it| !own_label.contains(it)) =>
                {
                    format!("prints_{heading}")
                }
                (_, Value::Text(_) | Value::Bytes(_)) => "writes_output".to_owned(),
                _ => return None,
            })
        })
    }

    /// What a function does whose name follows a convention, such as `with_year` or `add`.
    fn convention(&self) -> Option<String> {
        let (flow, function) = (self.flow, self.flow.function(self.focus));
        let method = flow.api[function.item?].own_name().to_snake_case();
        let noun = |ty: TypeId| Some(flow.dialect.nature(ty).noun).filter(|it| !it.is_empty());
        let (first, made) = (function.params.first().map(|it| it.ty), function.returns.value);
        let operand = || {
            let other = function.params.get(1)?.ty;
            Some(if Some(other) == first {
                format!("another_{}", noun(other)?)
            } else {
                noun(other)?
            })
        };
        let amount = || {
            let name = function.params.get(1)?.name.to_snake_case();
            let name = name.split("_to_").next().filter(|it| it.len() > 2)?.to_owned();
            Some(format!("the_{name}"))
        };
        let is_opaque = !flow.api[made].literal;
        let receiver = flow.call(self.focus).args.first().and_then(Arg::source);
        let is_fresh = receiver.is_some_and(|at| flow.uses(at).first() == Some(&(self.focus, 0)));
        let computes = first == Some(made)
            || matches!(flow.api[made].shape, Shape::Int { .. } | Shape::Float { .. });
        Some(match &Vec::from_iter(method.split('_'))[..] {
            ["add"] if function.params.len() > 2 => return None,
            ["multiply" | "times" | "divide", ..] if !computes => return None,
            ["add"] | ["add", "assign"] => format!("adds_{}", operand()?),
            ["sub"] | ["sub", "assign"] => format!("subtracts_{}", operand()?),
            ["plus", ..] => format!("adds_{}", amount()?),
            ["minus" | "subtract", ..] => format!("subtracts_{}", amount()?),
            ["multiplied" | "multiply" | "times", ..] => "gives_the_product".to_owned(),
            ["divided" | "divide", ..] => "gives_the_quotient".to_owned(),
            ["negate" | "negated"] => "flips_the_sign".to_owned(),
            ["with", part @ ..]
                if first == Some(made) && !part.is_empty() && function.params.len() == 2 =>
            {
                format!("replaces_the_{}", part.join("_"))
            }
            ["from"] if is_opaque => format!("converts_{}", noun(first?)?),
            ["next"] if function.observer == Some(Observer::Drain) => "yields_the_items".to_owned(),
            ["next"] if is_fresh => "yields_the_first_item".to_owned(),
            ["next", "back"] if is_fresh => "yields_from_the_back".to_owned(),
            ["clone" | "copy"] => "copies_the_contents".to_owned(),
            ["clear" | "reset"] => "discards_the_contents".to_owned(),
            ["or", "insert", ..] => "gives_the_value_of_the_entry".to_owned(),
            ["eq" | "equal"] => "compares_by_value".to_owned(),
            _ => return None,
        })
    }

    /// The result is an iterator that a later call collects.
    fn items(&self) -> Option<String> {
        let flow = self.flow;
        let look = flow.case.checks.iter().find(|check| {
            flow.function(check.call).observer == Some(Observer::Drain)
                && flow.call(check.call).args == [Arg::Value(self.focus)]
        })?;
        let Value::List(items) = &look.expected else { return None };
        Some(if items.is_empty() { "yields_nothing" } else { "yields_each_item" }.to_owned())
    }

    /// The result is something that went in.
    fn echo(&self, value: &Value) -> Option<String> {
        let Input { call, name, .. } = self.inputs.iter().find(|input| input.value == value)?;
        let giver = self.flow.function(*call);
        let changes =
            giver.item.is_some() && giver.params.iter().any(|it| it.mode == Mode::Exclusive);
        Some(match value {
            _ if *call == self.focus && name.starts_with("default") => {
                "returns_the_default".to_owned()
            }
            Value::Text(_) if *call == self.focus => format!("leaves_the_{name}_unchanged"),
            _ if *call == self.focus => format!("returns_the_{name}"),
            _ if changes => format!("returns_what_{}_stored", self.flow.manners[*call].label),
            Value::Text(_) if self.flow.function(self.focus).observer == Some(Observer::Text) => {
                "gives_back_the_original_text".to_owned()
            }
            _ => format!("returns_the_given_{name}"),
        })
    }

    /// A later call gives back what this one was given.
    fn later_echo(&self) -> Option<String> {
        let flow = self.flow;
        let mut looks = flow.case.checks.iter().filter(|check| check.call > self.focus);
        looks.find_map(|check| {
            let is_it = |input: &&Input| input.call == self.focus && *input.value == check.expected;
            let name = &self.inputs.iter().find(is_it)?.name;
            let label = flow.manners[check.call].label.to_snake_case();
            Some(match (flow.function(check.call).observer, self.changed_argument()) {
                (Some(Observer::Text), None)
                    if flow.call(self.focus).args.len() == 1 && label != "get_message" =>
                {
                    "round_trips".to_owned()
                }
                (Some(Observer::Text), Some(_)) => format!("writes_the_{name}"),
                (Some(Observer::Getter), Some(_)) => setting(&label, &check.expected),
                _ => format!("keeps_the_{name}"),
            })
        })
    }

    /// The inputs that stand in the fields or in the text of the result.
    fn contents(&self, value: &Value) -> Option<String> {
        // A short number turns up in a text by chance.
        let has_number = |whole: &str, number: u128| {
            let mut numbers = whole.split(|c: char| !c.is_ascii_digit());
            number > 9 && numbers.any(|digits| digits.parse() == Ok(number))
        };
        let stands_in = |input: &&Input| match (value, input.value) {
            (Value::Text(whole), Value::Text(part)) => whole.contains(part),
            (Value::Text(whole), Value::Unsigned(part)) => has_number(whole, *part),
            (Value::Text(whole), Value::Signed(part)) => has_number(whole, part.unsigned_abs()),
            (_, part) => value.parts().contains(part),
        };
        let mut names: Vec<_> = self.inputs.iter().filter(stands_in).map(|it| &*it.name).collect();
        names.dedup();
        let verb = if text_of(value).is_some() { "includes" } else { "keeps" };
        match names.len() {
            0 => None,
            1..=MOST_LISTED => Some(format!("{verb}_the_{}", names.join("_and_"))),
            _ => Some(format!("{verb}_each_part")),
        }
    }

    /// All its inputs stand in the text that a later call makes of the result.
    fn shown_parts(&self) -> Option<String> {
        let flow = self.flow;
        let look = flow.case.checks.iter().find(|check| {
            flow.function(check.call).observer == Some(Observer::Text)
                && flow.call(check.call).args == [Arg::Value(self.focus)]
        })?;
        let numbers = text_of(&look.expected)?.split(|c: char| !c.is_ascii_digit());
        let numbers = Vec::from_iter(numbers.filter_map(|digits| digits.parse::<u128>().ok()));
        let given = Vec::from_iter(flow.call(self.focus).args.iter().filter_map(Arg::literal));
        let is_shown = |value: &&Value| match value {
            Value::Unsigned(number) => numbers.contains(number),
            Value::Signed(number) => numbers.contains(&number.unsigned_abs()),
            _ => false,
        };
        (given.len() > 1 && given.iter().all(is_shown)).then(|| "keeps_each_part".to_owned())
    }

    /// A later call of the subject is there to show what this one did.
    fn influence(&self) -> Option<String> {
        let flow = self.flow;
        let shows =
            |at: &usize| flow.function(*at).item.is_some() && flow.function(*at).observer.is_none();
        let at = (self.focus + 1..flow.manners.len()).rfind(shows)?;
        Some(match &*flow.manners[at].label.to_snake_case() {
            "build" | "get" => "affects_what_is_built".to_owned(),
            label => format!("affects_{label}"),
        })
    }

    /// What a call that gives nothing of its own is seen to do to an argument.
    fn change(&self) -> Option<String> {
        let (flow, function) = (self.flow, self.flow.function(self.focus));
        if let Some(output) = self.output() {
            return Some(output);
        }
        let index = self.changed_argument()?;
        let param = &function.params[index];
        let has_result = flow.expected(self.focus, Place::Result).is_some()
            && !flow.api.is_unit(function.returns.value);
        let look = flow.case.checks.iter().find(|check| check.call > self.focus);
        let inspected = flow.expected(self.focus, Place::Argument(index));
        let found = inspected.map(|value| facts(flow.dialect, param.ty, value)).unwrap_or_default();
        let field = found.first().and_then(|fact| fact.field_name(flow.api, param.ty));
        match (look.map(|check| (flow.function(check.call).observer, check.call)), field) {
            _ if has_result => None,
            (Some((Some(Observer::Getter), at)), _) => {
                Some(setting(&flow.manners[at].label.to_snake_case(), &look?.expected))
            }
            (None, Some(field)) if found.len() == 1 => Some(format!("sets_{field}")),
            (None, _) if inspected.is_none() => None,
            _ if param.name == "self" || param.name.len() < 3 => {
                Some(format!("changes_the_{}", flow.dialect.nature(param.ty).noun))
                    .filter(|it| !it.ends_with('_'))
            }
            _ if flow.api[param.ty].literal => Some(format!("writes_to_{}", param.name)),
            _ => Some(format!("updates_the_{}", param.name)),
        }
    }

    /// The first argument that the call may change and that is looked at afterwards.
    fn changed_argument(&self) -> Option<usize> {
        let (flow, args) = (self.flow, &self.flow.call(self.focus).args);
        let is_seen = |at: &usize| {
            let mut later = (self.focus + 1..flow.manners.len()).flat_map(|it| &flow.call(it).args);
            let left = flow.expected(self.focus, Place::Argument(*at));
            left.is_some_and(|it| Some(it) != args[*at].literal())
                || later.any(|arg| arg.source().is_some() && *arg == args[*at])
        };
        let params = &flow.function(self.focus).params;
        (0..args.len()).filter(|at| params[*at].mode == Mode::Exclusive).find(is_seen)
    }
}

/// What a call has done, after which this getter gives this value.
fn setting(getter: &str, value: &Value) -> String {
    let part = || getter.trim_start_matches("get_").trim_start_matches("borrow_");
    match (getter.strip_prefix("is_"), value) {
        (Some(state), Value::Bool(true)) => format!("makes_it_{state}"),
        (Some(state), Value::Bool(false)) => format!("leaves_it_not_{state}"),
        (None, Value::Bool(flag)) if getter.starts_with("has_") || getter == "exists" => {
            format!("turns_{getter}_{flag}")
        }
        (None, Value::List(_)) => format!("changes_the_{}", part()),
        _ => format!("sets_{}", part()),
    }
}

fn blank(value: &Value) -> Option<String> {
    match value {
        Value::Signed(0) | Value::Unsigned(0) => Some("returns_zero".to_owned()),
        Value::Float(float) if float.get() == 0.0 => Some("returns_zero".to_owned()),
        Value::Text(_) | Value::Bytes(_) | Value::List(_) if value.cost() == 0 => {
            Some("returns_empty".to_owned())
        }
        _ => None,
    }
}

fn text_of(value: &Value) -> Option<&String> {
    match value {
        Value::Text(text) => Some(text),
        _ => None,
    }
}

fn is_distinct(value: &Value) -> bool {
    match value {
        Value::Bool(_) | Value::Null | Value::Signed(-1..=1) | Value::Unsigned(0..=1) => false,
        Value::Variant(_, fields) => fields.iter().any(is_distinct),
        _ => value.cost() > 0,
    }
}
