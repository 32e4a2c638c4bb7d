//! A law on one line. `old(…)` is a value before the calls, and `≡` joins calls of the same effect.

use heck::ToSnakeCase;
use testwright_model::law::{Condition, Law, Relation, Term};
use testwright_model::{Api, Ending, Function, Mode, Param, Shape, Value, Variant};

use crate::{Dialect, Expr, Named, Selector};

struct Statement<'a> {
    dialect: &'a dyn Dialect,
    api: &'a Api,
    law: &'a Law,
    names: Vec<String>,
}

pub fn statement(dialect: &dyn Dialect, law: &Law) -> String {
    let statement =
        Statement { dialect, api: dialect.api(), law, names: variable_names(dialect, law) };
    let conditions = law.premises.iter().chain(&law.condition);
    let conditions: Vec<_> = conditions.filter_map(|one| statement.condition(*one)).collect();
    match conditions.is_empty() {
        true => statement.body(),
        false => format!("{}, when {}", statement.body(), conditions.join(" && ")),
    }
}

/// A name for each variable: that of its type if it is made, and else that of its parameter.
pub fn variable_names(dialect: &dyn Dialect, law: &Law) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for variable in &law.variables {
        let (own, noun) = (&variable.name, &dialect.nature(variable.ty).noun);
        let noun = dialect.identifier(Named::Variable, &noun.to_snake_case());
        let noun = noun.filter(|it| it != dialect.habits().result);
        let own =
            Some(own.clone()).filter(|own| own.starts_with(char::is_alphabetic) && own != "self");
        let stem = if variable.made { noun.or(own) } else { own.or(noun) };
        let stem = stem.unwrap_or_else(|| "value".to_owned());
        let others = ["other", "third"].into_iter().filter(|_| variable.made).map(str::to_owned);
        let numbered = (2..).map(|count| format!("{stem}{count}"));
        let mut candidates = [stem.clone()].into_iter().chain(others).chain(numbered);
        names.extend(candidates.find(|name| !names.contains(name)));
    }
    names
}

/// Words for the name of its test, best first.
pub fn names(dialect: &dyn Dialect, law: &Law) -> Vec<String> {
    let labels = law.steps.iter().map(|step| dialect.manner(step.function).label).enumerate();
    let fill = |words: String, (at, label): (usize, String)| {
        words.replace(&format!("{{{at}}}"), &label.to_snake_case())
    };
    let words = labels.fold(law.wording.to_owned(), fill).to_snake_case();
    let owner = law.variables.first().map(|variable| dialect.nature(variable.ty).noun);
    let owned = owner.map(|noun| format!("{words}_for_{noun}").to_snake_case());
    [words].into_iter().chain(owned).collect()
}

impl Statement<'_> {
    fn body(&self) -> String {
        let law = self.law;
        let is_on_twin = |at: &usize| matches!(law.steps[*at].args.first(), Some(Term::Twin(_)));
        let standing = (0..law.steps.len()).filter(|at| !self.is_inlined(*at));
        let (twins, own): (Vec<_>, Vec<_>) = standing.partition(is_on_twin);
        let lines = |steps: &[usize]| steps.iter().map(|at| self.line(*at)).collect::<Vec<_>>();
        match twins.is_empty() {
            true => [lines(&own), vec![self.claim()]].concat().join("; "),
            false => format!("{}  ≡  {}", lines(&own).join("; "), lines(&twins).join("; ")),
        }
    }

    fn function(&self, step: usize) -> &Function {
        &self.api[self.law.steps[step].function]
    }

    /// A step that changes something stands on its own, unless only the claim comes after it.
    fn is_inlined(&self, at: usize) -> bool {
        let is_claimed = [self.law.left, self.law.right].contains(&Term::Result(at));
        !self.changes(at) || is_claimed && (self.law.contract || at + 1 == self.law.steps.len())
    }

    fn changes(&self, step: usize) -> bool {
        self.function(step).params.iter().any(|param| param.mode == Mode::Exclusive)
    }

    fn line(&self, at: usize) -> String {
        match self.result_name(at) {
            Some(name) => format!("let {name} = {}", self.payload(at)),
            None => self.call(at),
        }
    }

    /// That of the parameter that takes the step's result.
    fn result_name(&self, at: usize) -> Option<String> {
        let steps = self.law.steps.iter();
        let mut passed =
            steps.flat_map(|step| step.args.iter().zip(&self.api[step.function].params));
        let name = &passed.find(|(term, _)| **term == Term::Result(at))?.1.name;
        let is_free = !["", "self"].contains(&&**name) && !self.names.contains(name);
        Some(if is_free { name.clone() } else { "result".to_owned() })
    }

    fn term(&self, term: Term) -> String {
        match term {
            Term::Result(at)
                if !self.law.contract
                    && (at + 1..self.law.steps.len()).any(|it| self.changes(it)) =>
            {
                format!("old({})", self.call(at))
            }
            Term::Result(at) => self.call(at),
            Term::Twin(index) => format!("old({})", self.names[index]),
            Term::Variable(index) => self.names[index].clone(),
            Term::Number(number) => number.to_string(),
        }
    }

    fn call(&self, at: usize) -> String {
        let step = &self.law.steps[at];
        let args = step.args.iter().zip(&self.function(at).params);
        let args = args.map(|(term, param)| self.argument(*term, param));
        self.dialect.write(&Expr::Call(step.function, args.collect()))
    }

    fn argument(&self, term: Term, param: &Param) -> Expr {
        let ty = self.law.type_of(self.api, term).unwrap_or(param.ty);
        let text = match term {
            // A cast binds less tightly than whatever is done with its value.
            Term::Result(source)
                if self.is_inlined(source)
                    && self.call(source).starts_with('(')
                    && param.name == "self" =>
            {
                format!("({})", self.payload(source))
            }
            Term::Result(source) if self.is_inlined(source) => self.payload(source),
            Term::Result(source) => self.result_name(source).unwrap_or_default(),
            // The twin in a comparison of two implementations is of the other type.
            Term::Twin(index) if ty != param.ty => {
                let is_first = self.law.variables[..index].iter().all(|it| it.ty != ty);
                let rank = if is_first { "" } else { &self.names[index] };
                let words =
                    format!("{rank} {}", self.dialect.nature(param.ty).noun).to_snake_case();
                let name = self.dialect.identifier(Named::Variable, &words);
                return Expr::Variable(name.unwrap_or(words), param.ty);
            }
            Term::Twin(index) => self.names[index].clone(),
            other => self.term(other),
        };
        let value = Expr::Variable(text, ty);
        match self.api[ty].shape {
            Shape::Reference { target, .. } if target == param.ty => {
                Expr::Part(Box::new(value), Selector::Referent, target)
            }
            _ => value,
        }
    }

    fn payload(&self, at: usize) -> String {
        self.call(at) + if self.function(at).returns.is_fallible() { "?" } else { "" }
    }

    /// That the result of a step is true or a success, or that it is not.
    fn truth(&self, term: Term, text: String, expected: bool) -> String {
        let returns = match term {
            Term::Result(step) => Some(self.function(step).returns).filter(|it| it.is_fallible()),
            _ => None,
        };
        let Some(returns) = returns else {
            return if expected { text } else { format!("!{text}") };
        };
        match (&self.api[returns.whole].shape, returns.error.is_some(), expected) {
            (Shape::Variants(variants), ..) if returns.is_in_band() => {
                let holds_value = |it: &Variant| it.fields.iter().any(|it| it.ty == returns.value);
                let success = variants.iter().position(holds_value).unwrap_or(0);
                format!(
                    "{text} returns {}",
                    variants[if expected { success } else { 1 - success }].name
                )
            }
            (_, true, true) => format!("{text} succeeds"),
            (_, true, false) => format!("{text} fails"),
            (_, false, true) => format!("{text} gives a value"),
            (_, false, false) => format!("{text} gives nothing"),
        }
    }

    fn claim(&self) -> String {
        let law = self.law;
        let (left, right) = (self.term(law.left), self.term(law.right));
        match (law.relation, &law.constant) {
            (Relation::Returns, _) => format!("{left} does not panic"),
            _ if let Some(own) = self.dialect.relation(law, &left, &right) => own,
            (Relation::Equal, _) => format!("{left} == {right}"),
            (Relation::Constant, Some(constant)) => self.constant(left, constant),
            (Relation::Shifted, Some(Value::Signed(shift))) => {
                let sign = if *shift < 0 { '-' } else { '+' };
                format!("{left} == {right} {sign} {}", shift.unsigned_abs())
            }
            (Relation::AtMost, _) => format!("{left} <= {right}"),
            (Relation::SameTruth | Relation::OppositeTruth, _) => {
                let other = self.truth(law.right, right, law.relation == Relation::SameTruth);
                format!("{} just when {other}", self.truth(law.left, left, true))
            }
            (Relation::TellsZero | Relation::TellsTie, _) => format!("{left} == ({right} == 0)"),
            (Relation::Reversed, _) => format!("{left} == -{right}"),
            (Relation::Counts, _) => format!("{left} == len({right})"),
            (Relation::Bounds, _) => format!("{left} bounds len({right})"),
            (Relation::True | Relation::Constant | Relation::Shifted, _) => {
                self.truth(law.left, left, true)
            }
        }
    }

    fn constant(&self, left: String, constant: &Value) -> String {
        let term = self.law.left;
        let Term::Result(step) = term else { return format!("{left} is always the same") };
        let returns = self.function(step).returns;
        let has_failed = matches!(constant, Value::Null | Value::Raised(..));
        match returns.ending(has_failed, constant) {
            _ if returns.is_in_band() => format!("{left} is always the same"),
            Ending::Value(Value::Bool(flag)) if !returns.is_fallible() => {
                self.truth(term, left, *flag)
            }
            Ending::Value(value) if self.dialect.claim(returns.value, value).is_some() => {
                format!("{left} == {}", self.dialect.write(&Expr::expected(returns.value, value)))
            }
            _ if returns.is_fallible() => self.truth(term, left, !has_failed),
            _ => format!("{left} is always the same"),
        }
    }

    /// Nothing for the premise that a value is equal to itself or its twin, as nearly all are.
    fn condition(&self, condition: Condition) -> Option<String> {
        Some(match condition {
            Condition::Same { first, second, expected } => {
                let operator = if expected { "==" } else { "!=" };
                format!("{} {operator} {}", self.names[first], self.names[second])
            }
            Condition::Observer { function, expected } => {
                let state = self.argument(Term::Variable(0), &self.api[function].params[0]);
                let call = self.dialect.write(&Expr::Call(function, vec![state]));
                self.truth(Term::Variable(0), call, expected)
            }
            Condition::Truth { step, .. } if matches!(self.law.steps[step].args[..], [a, b] if a == b || matches!(b, Term::Twin(_))) =>
            {
                return None;
            }
            Condition::Truth { step, expected } if self.is_inlined(step) => {
                self.truth(Term::Result(step), self.call(step), expected)
            }
            Condition::Truth { step, expected } => {
                let item = self.function(step).item.map(|item| &self.api[item]);
                let name = item.and_then(|item| item.name.rsplit(item.separator()).next());
                let name = name.map_or_else(|| self.call(step), str::to_owned);
                match self.function(step).returns.is_fallible() {
                    true => self.truth(Term::Result(step), name, expected),
                    false => format!("{name} returns {expected}"),
                }
            }
            Condition::Less { step } => format!("{} is less", self.call(step)),
        })
    }
}
