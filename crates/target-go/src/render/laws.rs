//! A law on one line. `old(…)` is a value before the calls, and `≡` joins calls of the same effect.

use heck::ToUpperCamelCase;
use testwright_model::Value;
use testwright_model::law::{Condition, Law, Relation, Term};

use super::values::Speller;
use crate::catalog::{Catalog, Function};

struct Statement<'a> {
    catalog: &'a Catalog,
    law: &'a Law,
    names: Vec<String>,
}

/// As in `stack.Push(item); stack.Len() == old(stack.Len()) + 1`.
pub fn statement(catalog: &Catalog, law: &Law) -> String {
    let mut names: Vec<String> = Vec::new();
    for variable in &law.variables {
        let is_unnamed = variable.name.is_empty() || variable.name == "self";
        let plain =
            if is_unnamed { &catalog.types[variable.ty.index()].noun } else { &variable.name };
        let numbered = (2..).map(|number| format!("{plain}{number}"));
        names
            .extend([plain.clone()].into_iter().chain(numbered).find(|name| !names.contains(name)));
    }
    let statement = Statement { catalog, law, names };
    let conditions = law.premises.iter().chain(&law.condition);
    let conditions: Vec<_> = conditions.map(|condition| statement.condition(*condition)).collect();
    match conditions.is_empty() {
        true => statement.body(),
        false => format!("{}, when {}", statement.body(), conditions.join(" && ")),
    }
}

/// As in `TestLaw_PopUndoesPush`.
pub fn test_name(catalog: &Catalog, law: &Law) -> String {
    let labels = law.steps.iter().map(|step| &catalog[step.function].label).enumerate();
    let words = labels.fold(law.wording.to_owned(), |words, (at, label)| {
        words.replace(&format!("{{{at}}}"), label)
    });
    format!("TestLaw_{}", words.to_upper_camel_case())
}

impl Statement<'_> {
    fn body(&self) -> String {
        let law = self.law;
        let is_on_twin = |at: &usize| matches!(law.steps[*at].args.first(), Some(Term::Twin(_)));
        let (twins, own): (Vec<_>, Vec<_>) =
            (0..law.steps.len()).filter(|at| self.stands_alone(*at)).partition(is_on_twin);
        let lines =
            |steps: Vec<usize>| steps.into_iter().map(|at| self.line(at)).collect::<Vec<_>>();
        match twins.is_empty() {
            true => [lines(own), vec![self.claim()]].concat().join("; "),
            false => format!("{}  ≡  {}", lines(own).join("; "), lines(twins).join("; ")),
        }
    }

    fn function(&self, step: usize) -> &Function {
        &self.catalog[self.law.steps[step].function]
    }

    fn changes(&self, step: usize) -> bool {
        self.function(step).params.iter().any(|param| param.changes)
    }

    /// A step that changes something is a statement, unless it is the last and the claim is about it.
    fn stands_alone(&self, step: usize) -> bool {
        let is_claimed = [self.law.left, self.law.right].contains(&Term::Result(step));
        self.changes(step)
            && !(is_claimed && (self.law.contract || step + 1 == self.law.steps.len()))
    }

    fn line(&self, step: usize) -> String {
        let mut terms = self
            .law
            .steps
            .iter()
            .flat_map(|step| &step.args)
            .chain([&self.law.left, &self.law.right]);
        let is_named = terms.any(|term| *term == Term::Result(step));
        format!("{}{}", if is_named { "result := " } else { "" }, self.call(step))
    }

    fn call(&self, step: usize) -> String {
        self.function(step).fill(|index| match self.law.steps[step].args[index] {
            Term::Result(source) if !self.stands_alone(source) => self.call(source),
            Term::Twin(variable) => self.names[variable].clone(),
            other => self.term(other),
        })
    }

    fn term(&self, term: Term) -> String {
        match term {
            Term::Result(step) if self.stands_alone(step) => "result".to_owned(),
            Term::Result(step)
                if !self.law.contract
                    && (step + 1..self.law.steps.len()).any(|later| self.changes(later)) =>
            {
                format!("old({})", self.call(step))
            }
            Term::Result(step) => self.call(step),
            Term::Twin(variable) => format!("old({})", self.names[variable]),
            Term::Variable(variable) => self.names[variable].clone(),
            Term::Number(number) => number.to_string(),
        }
    }

    fn truth(&self, term: Term, expected: bool) -> String {
        let (text, function) = (
            self.term(term),
            if let Term::Result(step) = term { Some(self.function(step)) } else { None },
        );
        match (function.filter(|function| function.is_fallible()), expected) {
            (Some(function), _) if function.errs => {
                format!("{text} {}", if expected { "succeeds" } else { "fails" })
            }
            (Some(_), _) => format!("{text} {} nil", if expected { "!=" } else { "==" }),
            (None, _) => format!("{}{text}", if expected { "" } else { "!" }),
        }
    }

    fn claim(&self) -> String {
        let law = self.law;
        let (left, right) = (self.term(law.left), self.term(law.right));
        match (law.relation, &law.constant) {
            (Relation::Equal, _) => format!("{left} == {right}"),
            (Relation::Constant, Some(constant)) => {
                self.constant(constant).unwrap_or(format!("{left} is always the same"))
            }
            (Relation::Shifted, Some(Value::Signed(shift))) => {
                format!(
                    "{left} == {right} {} {}",
                    if *shift < 0 { '-' } else { '+' },
                    shift.unsigned_abs()
                )
            }
            (Relation::AtMost, _) => format!("{left} <= {right}"),
            (Relation::SameTruth | Relation::OppositeTruth, _) => {
                let other = self.truth(law.right, law.relation == Relation::SameTruth);
                format!("{} just when {other}", self.truth(law.left, true))
            }
            (Relation::TellsZero | Relation::TellsTie, _) => format!("{left} == ({right} == 0)"),
            (Relation::Reversed, _) => format!("{left} == -{right}"),
            (Relation::Counts, _) => format!("{left} == len({right})"),
            (Relation::Bounds, _) => format!("{left} bounds len({right})"),
            (Relation::Returns, _) => format!("{left} does not panic"),
            (Relation::True | Relation::Constant | Relation::Shifted, _) => {
                self.truth(law.left, true)
            }
        }
    }

    fn constant(&self, constant: &Value) -> Option<String> {
        let (left @ Term::Result(step), speller) =
            (self.law.left, Speller { catalog: self.catalog, takes_any_float: true })
        else {
            return None;
        };
        let function = self.function(step);
        let equal = |value| {
            Some(format!("{} == {}", self.term(left), speller.spell(function.value, value)?.plain))
        };
        match constant {
            Value::Bool(flag) => Some(self.truth(left, *flag)),
            Value::Returned(value) => equal(value).or(Some(self.truth(left, true))),
            _ if function.is_fallible() => Some(self.truth(left, false)),
            _ => equal(constant),
        }
    }

    fn condition(&self, condition: Condition) -> String {
        match condition {
            Condition::Same { first, second, expected } => {
                format!(
                    "{} {} {}",
                    self.names[first],
                    if expected { "==" } else { "!=" },
                    self.names[second]
                )
            }
            Condition::Observer { function, expected } => {
                let call = self.catalog[function].fill(|_| self.names[0].clone());
                format!("{}{call}", if expected { "" } else { "!" })
            }
            Condition::Truth { step, expected } => self
                .truth(Term::Result(step), expected)
                .replacen("result", &self.call(step), usize::from(self.stands_alone(step))),
            Condition::Less { step } => format!("{} < 0", self.call(step)),
        }
    }
}
