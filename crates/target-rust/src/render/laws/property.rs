//! A universal law as a test for the `proptest!` macro.

use std::collections::BTreeSet;

use testwright_author::{Author, Register, variable_names};
use testwright_model::law::{Class, Condition, Domain, Inferred, Law, Property, Relation, Term};
use testwright_model::{Api, FunctionId, Mode, Param, ScopeId, Shape, TypeId, Value};
use testwright_suite::Draft;

use super::super::expression::Expression;
use super::super::literals::Typing;
use super::super::{Printer, Style};
use super::MODULE;
use super::claim::{Claim, join};
use crate::catalog::Catalog;

/// How many times a state is grown, and how large a size or a position gets.
const MOST_ITEMS: usize = 8;

/// Arrays of more bytes have no `Arbitrary`.
const LONGEST_ARRAY: usize = 32;

struct Writer<'a> {
    printer: &'a Printer<'a>,
    api: &'a Api,
    law: &'a Law,
    property: &'a Property,
    names: Vec<String>,
    /// As in `item in any::<u8>()`.
    parameters: Vec<String>,
    lines: Vec<String>,
    called: BTreeSet<FunctionId>,
}

/// A test for each universal law that can be written as one. The first line of its body holds its
/// parameters, and its one case is the law's position.
pub fn drafts(catalog: &Catalog, laws: &[Inferred]) -> Vec<Draft> {
    let printer = Printer { catalog, style: Style::default() };
    let (author, mut register) = (Author::new(&printer), Register::default());
    let draft = |(position, inferred): (usize, &Inferred)| {
        let is_fit = inferred.class == Class::Universal && inferred.total;
        let (law, property) = (&inferred.law, inferred.property.as_ref().filter(|_| is_fit)?);
        let mut writer = Writer {
            printer: &printer,
            api: &catalog.api,
            law,
            property,
            names: variable_names(&printer, law),
            parameters: Vec::new(),
            lines: vec![format!("// {}", author.statement(law).replace('$', "$$"))],
            called: BTreeSet::new(),
        };
        writer.write()?;
        let Writer { parameters, lines, called, .. } = writer;
        let is_public = called.iter().all(|id| catalog.api[*id].scope == ScopeId::PUBLIC);
        let body = [vec![parameters.join(", ")], lines].concat().join("\n");
        (is_public && !parameters.is_empty()).then(|| Draft {
            allows: printer.gathered(&called, |syntax| &syntax.allows),
            imports: printer.gathered(&called, |syntax| &syntax.traits),
            cases: vec![position],
            ..Draft::new(author.law_name(law, &mut register), MODULE.to_owned(), body)
        })
    };
    laws.iter().enumerate().filter_map(draft).collect()
}

impl Writer<'_> {
    fn write(&mut self) -> Option<()> {
        let law = self.law;
        (0..law.variables.len()).try_for_each(|index| self.variable(index))?;
        (0..law.steps.len()).try_for_each(|at| self.step(at))?;
        let premises = law.premises.iter().map(|premise| match *premise {
            Condition::Truth { step, expected } => {
                let term = Term::Result(step);
                Some(self.printer.truth(law, term, &self.term(term), expected).text)
            }
            Condition::Less { step } => {
                Some(format!("{}.is_lt()", self.term(Term::Result(step)).text))
            }
            _ => None,
        });
        let premises = premises.collect::<Option<Vec<_>>>()?;
        let assertions = self.assertions()?;
        if premises.is_empty() {
            self.lines.extend(assertions);
        } else {
            self.lines.push(format!("if {} {{", premises.join(" && ")));
            self.lines.extend(assertions.iter().map(|line| format!("    {line}")));
            self.lines.push("}".to_owned());
        }
        Some(())
    }

    fn variable(&mut self, index: usize) -> Option<()> {
        let (name, ty) = (self.names[index].clone(), self.law.variables[index].ty);
        let (maker, arguments, total, grower) = match &self.property.domains[index] {
            Domain::Literals(known) => {
                return self.parameter(&name, self.strategy(ty, known, true)?);
            }
            Domain::Made { maker, arguments, total, grower } => {
                (*maker, arguments, *total, *grower)
            }
        };
        let start = self.start(&name, maker, arguments, total)?;
        let items = format!("{name}_items");
        let mut growth = None;
        if let Some(grower) = grower {
            let param = &self.api[grower].params[1];
            let each = self.strategy(param.ty, &[], true)?;
            self.parameter(&items, format!("prop::collection::vec({each}, 0..{MOST_ITEMS})"))?;
            let is_silent = self.api.is_unit(self.api[grower].returns.whole);
            growth =
                Some((grower, if is_silent { "" } else { "let _ = " }, self.api[param.ty].copied));
        }
        for term in [Term::Variable(index), Term::Twin(index)]
            .into_iter()
            .filter(|t| self.uses(*t) > 0)
            .collect::<Vec<_>>()
        {
            let name = self.term(term);
            let is_mutable =
                growth.is_some() || self.passings(term).any(|p| p.mode == Mode::Exclusive);
            self.lines.push(format!(
                "let {}{} = {};",
                if is_mutable { "mut " } else { "" },
                name.text,
                start.text
            ));
            if let Some((grower, prefix, copied)) = growth {
                let item = Expression::atom(if copied { "item" } else { "item.clone()" });
                let call = self.call(grower, &[name, item]);
                self.lines
                    .push(format!("for {}item in &{items} {{", if copied { "&" } else { "" }));
                self.lines.extend([format!("    {prefix}{};", call.text), "}".to_owned()]);
            }
        }
        Some(())
    }

    /// The call of a variable's maker, with parameters of the test for its arguments.
    fn start(
        &mut self,
        name: &str,
        maker: FunctionId,
        known: &[Vec<Value>],
        total: bool,
    ) -> Option<Expression> {
        let params = &self.api[maker].params;
        // Arguments that only work together cannot be drawn one by one.
        (total || params.len() < 2).then_some(())?;
        let mut args = Vec::new();
        for (at, param) in params.iter().enumerate() {
            let own = if params.len() == 1 {
                format!("{name}_source")
            } else {
                format!("{name}_{}", param.name)
            };
            let values: Vec<_> = known.iter().map(|arguments| arguments[at].clone()).collect();
            self.parameter(&own, self.strategy(param.ty, &values, total)?)?;
            args.push(self.passed(Expression::atom(own), param));
        }
        let call = self.call(maker, &args);
        Some(call.within(if self.api[maker].returns.is_fallible() { "$0.unwrap()" } else { "$0" }))
    }

    /// Any value of the type if `open` and the type allows it, and else one of the known ones.
    fn strategy(&self, ty: TypeId, known: &[Value], open: bool) -> Option<String> {
        let name = &self.printer.catalog.types[ty.index()].name.as_ref()?.0;
        let is_owned = !name.contains('&');
        Some(match self.api[ty].shape {
            Shape::Int { pointer_sized: true, .. } if open => format!("0..{MOST_ITEMS}{name}"),
            Shape::Bool | Shape::Char | Shape::Int { .. } if open => format!("any::<{name}>()"),
            Shape::Bytes { length: Some(..=LONGEST_ARRAY) } if open && is_owned => {
                format!("any::<{name}>()")
            }
            Shape::Text if open && name == "String" => format!("\".{{0,{MOST_ITEMS}}}\""),
            _ => {
                let spelled = known
                    .iter()
                    .map(|value| Some(self.printer.spell(ty, value, Typing::Stated)?.text));
                let spelled = spelled.collect::<Option<Vec<_>>>().filter(|all| all.len() > 1)?;
                format!("prop::sample::select(vec![{}])", spelled.join(", "))
            }
        })
    }

    fn parameter(&mut self, name: &str, strategy: String) -> Option<()> {
        self.parameters.push(format!("{name} in {strategy}"));
        Some(())
    }

    fn step(&mut self, at: usize) -> Option<()> {
        let (law, term) = (self.law, Term::Result(at));
        let step = &law.steps[at];
        let argument = |(term, param): (&Term, &Param)| {
            let ty = law.type_of(self.api, *term).unwrap_or(param.ty);
            let value = self.printer.adapted(self.term(*term), ty, param);
            if self.uses(*term) > 1 { self.passed(value, param) } else { value }
        };
        let args: Vec<_> =
            step.args.iter().zip(&self.api[step.function].params).map(argument).collect();
        let mut call = self.call(step.function, &args);
        let returns = self.api[step.function].returns;
        let is_compared = law.relation == Relation::Equal && [law.left, law.right].contains(&term);
        let is_passed = self.passings(term).next().is_some();
        if returns.is_fallible() && (is_compared || is_passed) && !self.printer.is_optional(law, at)
        {
            call = call.within("$0.ok()");
        }
        // A result that borrows the state could not be kept while the state changes.
        if is_compared && matches!(self.api[returns.value].shape, Shape::Reference { .. }) {
            let is_copied = self.api[self.api.referent(returns.value)].copied;
            call = call.within(match (returns.is_fallible(), is_copied) {
                (true, true) => "$0.copied()",
                (true, false) => "$0.cloned()",
                (false, true) => "*$0",
                (false, false) => "$0.clone()",
            });
        }
        let (name, call) = (self.term(term).text, call.text);
        self.lines.push(match self.uses(term) {
            0 if self.api.is_unit(returns.whole) => format!("{call};"),
            0 => format!("let _ = {call};"),
            _ if returns.is_fallible() && is_passed => {
                format!("let Some({name}) = {call} else {{ return Ok(()) }};")
            }
            _ => format!("let {name} = {call};"),
        });
        Some(())
    }

    fn assertions(&mut self) -> Option<Vec<String>> {
        let law = self.law;
        let (left, right) = (self.term(law.left), self.term(law.right));
        let observers = &self.property.observers;
        if !observers.is_empty() {
            let compare = |chain: &Vec<FunctionId>| {
                let [left, right] = [&left, &right].map(|value| {
                    chain.iter().fold(value.clone(), |value, id| self.call(*id, &[value]))
                });
                format!("prop_assert_eq!({}, {});", left.text, right.text)
            };
            return Some(observers.iter().map(compare).collect());
        }
        let prints = law.relation != Relation::Equal
            || self.printer.catalog.types[law.type_of(self.api, law.left)?.index()].debug;
        Some(vec![match self.printer.law_claim(law, left, right, false)? {
            Claim::Equal(left, right) if prints => {
                format!("prop_assert_eq!({}, {});", left.text, right.text)
            }
            Claim::Equal(left, right) => {
                format!("prop_assert!({});", join("$0 == $1", &left, &right).text)
            }
            Claim::True(condition) => format!("prop_assert!({});", condition.text),
        }])
    }

    fn call(&mut self, function: FunctionId, args: &[Expression]) -> Expression {
        self.called.insert(function);
        self.printer.call(function, args)
    }

    /// A value that is needed again later.
    fn passed(&self, value: Expression, param: &Param) -> Expression {
        let moves = param.mode == Mode::Owned && !self.api[param.ty].copied;
        value.within(if moves { "$0.clone()" } else { "$0" })
    }

    fn term(&self, term: Term) -> Expression {
        let law = self.law;
        Expression::atom(match term {
            Term::Variable(index) => self.names[index].clone(),
            Term::Twin(_) => "twin".to_owned(),
            Term::Number(number) => number.to_string(),
            Term::Result(_) if term == law.left && law.left == law.right => "result".to_owned(),
            Term::Result(_) if term == law.left => "left".to_owned(),
            Term::Result(_) if term == law.right => "right".to_owned(),
            Term::Result(at) => ["first", "second", "third_result", "fourth"][at % 4].to_owned(),
        })
    }

    /// The parameters that take the term.
    fn passings(&self, term: Term) -> impl Iterator<Item = &Param> {
        let args = self
            .law
            .steps
            .iter()
            .flat_map(|step| step.args.iter().zip(&self.api[step.function].params));
        args.filter(move |(arg, _)| **arg == term).map(|(_, param)| param)
    }

    fn uses(&self, term: Term) -> usize {
        let is_premise = self.law.premises.iter().any(|premise| {
            matches!(*premise, Condition::Truth { step, .. } | Condition::Less { step } if term == Term::Result(step))
        });
        self.passings(term).count()
            + usize::from(is_premise || [self.law.left, self.law.right].contains(&term))
    }
}
