//! A law on one line. `old(…)` is a value before the calls, and `≡` joins calls of the same effect.

use heck::ToSnakeCase;
use testwright_model::law::{Condition, Law, Step, Term};
use testwright_model::{Api, Mode};

use super::super::Printer;
use super::super::expression::Expression;

struct Statement<'a> {
    printer: &'a Printer<'a>,
    api: &'a Api,
    law: &'a Law,
    names: Vec<String>,
}

impl Printer<'_> {
    /// Its paths are still marked.
    pub(super) fn statement(&self, law: &Law) -> String {
        let statement = Statement {
            printer: self,
            api: &self.catalog.api,
            law,
            names: self.variable_names(law),
        };
        let conditions = law.premises.iter().chain(&law.condition);
        let conditions: Vec<_> = conditions.filter_map(|one| statement.condition(*one)).collect();
        match conditions.is_empty() {
            true => statement.body(),
            false => format!("{}, when {}", statement.body(), conditions.join(" && ")),
        }
    }
}

impl Statement<'_> {
    fn body(&self) -> String {
        let law = self.law;
        let is_on_twin = |at: &usize| matches!(law.steps[*at].args.first(), Some(Term::Twin(_)));
        let standing = (0..law.steps.len()).filter(|at| !self.is_inlined(*at));
        let (twins, own): (Vec<_>, Vec<_>) = standing.partition(is_on_twin);
        let lines = |steps: &[usize]| steps.iter().map(|at| self.line(*at)).collect::<Vec<_>>();
        if !twins.is_empty() {
            return format!("{}  ≡  {}", lines(&own).join("; "), lines(&twins).join("; "));
        }
        let claim = self.printer.claim(law, self.operand(law.left), self.operand(law.right), true);
        [lines(&own), vec![claim.text()]].concat().join("; ")
    }

    /// A step that changes something stands on its own, unless only the claim comes after it.
    fn is_inlined(&self, at: usize) -> bool {
        let is_claimed = [self.law.left, self.law.right].contains(&Term::Result(at));
        let is_side = is_claimed && self.law.contract;
        !self.changes(&self.law.steps[at])
            || is_side
            || is_claimed && at + 1 == self.law.steps.len()
    }

    fn changes(&self, step: &Step) -> bool {
        self.api[step.function].params.iter().any(|param| param.mode == Mode::Exclusive)
    }

    fn line(&self, at: usize) -> String {
        match self.result_name(at) {
            Some(name) => format!("let {name} = {}", self.payload(at).text),
            None => self.step(at).text,
        }
    }

    /// That of the parameter that takes the step's result.
    fn result_name(&self, at: usize) -> Option<String> {
        let params = self
            .law
            .steps
            .iter()
            .flat_map(|step| step.args.iter().zip(&self.api[step.function].params));
        let (_, param) = { params }.find(|(term, _)| **term == Term::Result(at))?;
        let name = param.name.to_snake_case();
        Some(if name.is_empty() || self.names.contains(&name) { "result".to_owned() } else { name })
    }

    fn operand(&self, term: Term) -> Expression {
        match term {
            Term::Result(at) => {
                let is_old = !self.law.contract
                    && self.law.steps[at + 1..].iter().any(|step| self.changes(step));
                self.step(at).within(if is_old { "old($0)" } else { "$0" })
            }
            Term::Twin(index) => Expression::atom(format!("old({})", self.names[index])),
            Term::Variable(index) => Expression::atom(&*self.names[index]),
            Term::Number(number) => Expression::atom(number.to_string()),
        }
    }

    fn step(&self, at: usize) -> Expression {
        let step = &self.law.steps[at];
        let argument = |(term, param): (&Term, &testwright_model::Param)| {
            let value = match *term {
                Term::Result(source) if self.is_inlined(source) => self.payload(source),
                Term::Result(source) => {
                    Expression::atom(self.result_name(source).unwrap_or_default())
                }
                // The twin in a comparison of two implementations is of the other type.
                Term::Twin(index) if self.law.variables[index].ty != param.ty => {
                    return Expression::atom(self.printer.noun(param.ty).to_snake_case());
                }
                Term::Twin(index) => self.operand(Term::Variable(index)),
                other => self.operand(other),
            };
            self.printer.adapted(
                value,
                self.law.type_of(self.api, *term).unwrap_or(param.ty),
                param,
            )
        };
        let args: Vec<_> =
            step.args.iter().zip(&self.api[step.function].params).map(argument).collect();
        self.printer.call(step.function, &args)
    }

    fn payload(&self, at: usize) -> Expression {
        self.step(at).within(if self.law.is_fallible(self.api, Term::Result(at)) {
            "$0?"
        } else {
            "$0"
        })
    }

    /// Nothing for the premise that a value is equal to itself, which only NaN does not meet.
    fn condition(&self, condition: Condition) -> Option<String> {
        let (printer, law) = (self.printer, self.law);
        Some(match condition {
            Condition::Same { first, second, expected } => {
                let operator = if expected { "==" } else { "!=" };
                format!("{} {operator} {}", self.names[first], self.names[second])
            }
            Condition::Observer { function, expected } => {
                let call = printer.call(function, &[self.operand(Term::Variable(0))]);
                format!("{}{}", if expected { "" } else { "!" }, call.text)
            }
            Condition::Truth { step, .. } if matches!(law.steps[step].args[..], [a, b] if a == b) =>
            {
                return None;
            }
            Condition::Truth { step, expected } if self.is_inlined(step) => {
                printer.truth(law, Term::Result(step), &self.step(step), expected).text
            }
            Condition::Truth { step, expected } => {
                let function = law.steps[step].function;
                let name = self.api[function]
                    .item
                    .and_then(|item| self.api[item].name.rsplit("::").next());
                let label = name.unwrap_or(&printer.catalog.functions[function.index()].label);
                match (
                    law.is_fallible(self.api, Term::Result(step)),
                    printer.is_optional(law, step),
                ) {
                    (false, _) => format!("{label} returns {expected}"),
                    (true, true) => {
                        format!("{label} returns {}", if expected { "Some" } else { "None" })
                    }
                    (true, false) => {
                        format!("{label} returns {}", if expected { "Ok" } else { "Err" })
                    }
                }
            }
            Condition::Less { step } => self.step(step).within("$0.is_lt()").text,
        })
    }
}
