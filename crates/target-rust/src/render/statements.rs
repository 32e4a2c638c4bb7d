//! Lays out one case as statements: what gets a variable, what is inlined, and where checks go.

use testwright_model::{Api, Arg, Case, Check, Function, Mode, Place, TypeId, Value};

use super::assertions::assert_eq;
use super::expression::{Expression, width};
use super::variables::Variables;
use super::{LINE_WIDTH, Printer};
use crate::catalog::Form;
use crate::code::Code;

/// A value used once is inlined up to this width.
const MOST_INLINED_WIDTH: usize = 48;

/// Where it is the only thing that its user takes, up to this one.
const MOST_CHAINED_WIDTH: usize = 64;

pub struct Body {
    pub statements: Vec<String>,
}

struct Layout<'a> {
    printer: &'a Printer<'a>,
    api: &'a Api,
    case: &'a Case,
    /// For each call, whether it must get a variable even if it is used once.
    pinned: Vec<bool>,
    /// For each call, whether it is part of a `let` whose value may hold loans of temporaries.
    escapes: Vec<bool>,
    /// For each call so far, how later calls refer to what it left.
    values: Vec<Option<Left>>,
    variables: Variables,
    statements: Vec<String>,
}

#[derive(Clone)]
struct Left {
    expression: Expression,
    inlined: bool,
    /// It mentions no variable, so it can be evaluated anywhere.
    standalone: bool,
}

/// The position of a call and the index of one of its arguments.
type Use = (usize, usize);

impl Body {
    /// About how many lines it takes when formatted.
    pub fn lines(&self) -> usize {
        let lines = |statement: &String| match width(statement) {
            short if short <= LINE_WIDTH + 12 => 1,
            long => 3 + long / (2 * LINE_WIDTH),
        };
        self.statements.iter().map(lines).sum::<usize>() + usize::from(self.statements.len() > 1)
    }
}

impl Printer<'_> {
    /// Whether a temporary may be lent depends on where its borrower ends up, which in turn depends
    /// on what is inlined. Both only ever grow, so the layout is repeated until they settle.
    pub fn body(&self, case: &Case) -> Body {
        let count = case.program.calls.len();
        let (mut pinned, mut escapes) = (vec![false; count], vec![false; count]);
        loop {
            let mut layout = Layout {
                printer: self,
                api: &self.catalog.api,
                case,
                pinned: pinned.clone(),
                escapes: escapes.clone(),
                values: Vec::new(),
                variables: Variables::new(self, &case.program),
                statements: Vec::new(),
            };
            (0..count).for_each(|position| layout.call(position));
            layout.pin_lenders();
            if (&layout.pinned, &layout.escapes) == (&pinned, &escapes) {
                return Body { statements: layout.statements };
            }
            (pinned, escapes) = (layout.pinned, layout.escapes);
        }
    }
}

impl<'a> Layout<'a> {
    fn call(&mut self, position: usize) {
        let call = &self.case.program.calls[position];
        let syntax = &self.printer.catalog.functions[call.function.index()];
        let holes: Vec<_> =
            (0..call.args.len()).map(|index| self.argument(position, index)).collect();
        let standalone = holes.iter().all(|hole| hole.standalone);
        let holes: Vec<_> = holes.into_iter().map(|hole| hole.expression).collect();
        let expression = Expression::fill(&syntax.expression, &holes);
        let uses = self.uses(position);
        let expected = self.check(position, Place::Result);

        let left = match (uses.first(), expected) {
            (Some(&first), _) => Some(self.keep(position, &expression, first, standalone)),
            (None, Some(expected)) => {
                match self.equality(position, &holes, expected) {
                    Some(statement) => self.statements.push(statement),
                    None => self.check_result(position, &expression, expected),
                }
                None
            }
            (None, None) => {
                let silent = self.api.is_unit(self.function(position).returns.whole);
                self.statements.push(format!(
                    "{}{};",
                    if silent { "" } else { "let _ = " },
                    expression.text
                ));
                None
            }
        };
        self.values.push(left);
        for (index, hole) in holes.iter().enumerate() {
            if let Some(expected) = self.check(position, Place::Argument(index)) {
                let ty = self.function(position).params[index].ty;
                self.statements.extend(self.printer.assertions(hole, ty, expected));
            }
        }
    }

    fn argument(&mut self, position: usize, index: usize) -> Left {
        let call = &self.case.program.calls[position];
        let param = &self.function(position).params[index];
        let value = match &call.args[index] {
            Arg::Literal(value) => value,
            arg @ (Arg::Value(source) | Arg::Error(source)) => {
                let mut left =
                    self.values[*source].clone().expect("a call that is used leaves a value");
                if self.output_type(*source, arg) != param.ty {
                    left.expression = left.expression.dereferenced();
                }
                return left;
            }
        };
        let inferred = self.printer.catalog.functions[call.function.index()].inferred.get(index)
            == Some(&true);
        let kept = param.kept_by_argument || param.kept_by_result && self.escapes[position];
        let repeated = self.printer.spell_repeated(param.ty, value).filter(|_| inferred && !kept);
        let spelled = repeated.or_else(|| self.printer.spell(param.ty, value, !inferred));
        let expression = spelled.unwrap_or_else(|| Expression::atom("Default::default()"));
        let checked = self.check(position, Place::Argument(index)).is_some();
        let fixed_in_place = param.mode == Mode::Owned || !kept && !checked;
        if fixed_in_place {
            return Left { expression, inlined: true, standalone: true };
        }
        let name = self.variables.declare(&[&param.name, self.printer.noun(param.ty)]);
        self.declare(&name, param.mode == Mode::Exclusive, &expression)
    }

    /// Makes the result of a call available to later ones, and checks it if that is asked for.
    fn keep(
        &mut self,
        position: usize,
        call: &Expression,
        (user, index): Use,
        standalone: bool,
    ) -> Left {
        let arg = &self.case.program.calls[user].args[index];
        let failed = matches!(arg, Arg::Error(_));
        let (ty, expression) =
            (self.output_type(position, arg), self.payload(position, call, failed));
        let uses = self.uses(position);
        let checked = self.case.checks.iter().any(|check| check.call == position);
        if let ([only], false) = (&uses[..], checked || self.pinned[position])
            && self.can_inline(position, *only, &expression, standalone)
        {
            return Left { expression, inlined: true, standalone };
        }
        let param_name = &self.function(user).params[index].name;
        let name = self
            .variables
            .declare(&[if failed { "error" } else { self.printer.noun(ty) }, param_name]);
        let changes = |&(user, index): &Use| {
            let param = &self.function(user).params[index];
            param.mode == Mode::Exclusive && param.ty == ty
        };
        let left = self.declare(&name, uses.iter().any(changes), &expression);
        self.escapes[position] = true;
        if let Some(expected) = self.check(position, Place::Result) {
            let payload = if self.function(position).returns.is_fallible() {
                expected.parts().first()
            } else {
                Some(expected)
            };
            self.statements.extend(
                payload
                    .map(|value| self.printer.assertions(&left.expression, ty, value))
                    .unwrap_or_default(),
            );
        }
        left
    }

    fn can_inline(
        &self,
        position: usize,
        (user, index): Use,
        expression: &Expression,
        standalone: bool,
    ) -> bool {
        let args = &self.case.program.calls[user].args;
        let chained =
            user == position + 1 && args.iter().filter(|arg| arg.source().is_some()).count() == 1;
        let param = &self.function(user).params[index];
        let is_seen_later = self.check(user, Place::Argument(index)).is_some()
            || param.kept_by_argument && param.mode != Mode::Owned;
        // A lent temporary reads well as a receiver only.
        let awkward = param.mode == Mode::Exclusive && index > 0;
        let expected = self.check(user, Place::Result).map_or(0, |value| value.cost() as usize);
        let limit = if chained && args.len() == 1 {
            MOST_CHAINED_WIDTH - expected.min(32)
        } else {
            MOST_INLINED_WIDTH
        };
        (standalone || chained) && !is_seen_later && !awkward && expression.width() <= limit
    }

    /// Checks a result that nothing else uses.
    fn check_result(&mut self, position: usize, call: &Expression, expected: &Value) {
        let returns = self.function(position).returns;
        let failed = self.case.failed[position];
        let payload_type = if failed { returns.error } else { Some(returns.value) };
        let payload = payload_type.zip(expected.parts().first()).filter(|(ty, value)| {
            let whole_compares = self.printer.equal_value(returns.whole, expected).is_some();
            returns.is_fallible()
                && !whole_compares
                && !self.api.is_unit(*ty)
                && !self.printer.assertions(call, *ty, value).is_empty()
        });
        let (expression, ty, expected) = match payload {
            Some((ty, value)) => (self.payload(position, call, failed), ty, value),
            None => (call.clone(), returns.whole, expected),
        };
        let mut assertions = self.printer.assertions(&expression, ty, expected);
        let unwieldy = expression.width() > LINE_WIDTH
            && assertions.first().is_some_and(|only| width(only) > 2 * LINE_WIDTH);
        if assertions.len() > 1 || unwieldy {
            let name = self.variables.declare(&[
                if failed && payload.is_some() { "error" } else { self.printer.noun(ty) },
                "result",
            ]);
            let variable = self.declare(&name, false, &expression).expression;
            self.escapes[position] = true;
            assertions = self.printer.assertions(&variable, ty, expected);
        }
        self.statements.extend(assertions);
    }

    /// A check of `a == b`, as an assertion that shows both sides when it fails.
    fn equality(&self, position: usize, holes: &[Expression], expected: &Value) -> Option<String> {
        let (catalog, function) =
            (self.printer.catalog, self.case.program.calls[position].function);
        let ([left, right], "$0 == $1", Value::Bool(equal)) =
            (holes, catalog.functions[function.index()].expression.0.as_str(), expected)
        else {
            return None;
        };
        let printable =
            self.api[function].params.iter().all(|param| catalog.types[param.ty.index()].debug);
        Some(match (printable, equal) {
            (true, true) => assert_eq(left, right),
            (true, false) => format!("assert_ne!({}, {});", left.text, right.text),
            (false, true) => return None,
            (false, false) => {
                format!("assert!({});", Expression::fill(&Code::new("$0 != $1"), holes).text)
            }
        })
    }

    /// The value or the error of a call's result.
    fn payload(&self, position: usize, call: &Expression, failed: bool) -> Expression {
        let returns = self.function(position).returns;
        let types = &self.printer.catalog.types;
        let prints = |ty: TypeId| types[ty.index()].debug;
        let is_option = matches!(&types[returns.whole.index()].form, Form::Variants(variants)
            if variants.iter().any(|variant| variant.pattern == Some(Code::new("None"))));
        call.within(match (returns.is_fallible(), failed) {
            (false, _) => "$0",
            (true, false) if is_option || returns.error.is_some_and(prints) => "$0.unwrap()",
            (true, false) => "$0.ok().unwrap()",
            (true, true) if prints(returns.value) => "$0.unwrap_err()",
            (true, true) => "$0.err().unwrap()",
        })
    }

    /// A temporary cannot be lent to something that outlives its statement.
    fn pin_lenders(&mut self) {
        for position in (0..self.values.len()).rev() {
            let params = self.function(position).params.iter();
            for (arg, param) in self.case.program.calls[position].args.iter().zip(params) {
                let outlives =
                    param.kept_by_argument || param.kept_by_result && self.escapes[position];
                let inlined =
                    |source: &usize| self.values[*source].as_ref().is_some_and(|left| left.inlined);
                if let Some(source) = arg.source().filter(inlined).filter(|_| outlives) {
                    self.escapes[source] = true;
                    self.pinned[source] |= param.mode != Mode::Owned;
                }
            }
        }
    }

    fn declare(&mut self, name: &str, mutable: bool, value: &Expression) -> Left {
        self.statements.push(format!(
            "let {}{name} = {};",
            if mutable { "mut " } else { "" },
            value.text
        ));
        Left { expression: Expression::atom(name), inlined: false, standalone: false }
    }

    fn function(&self, position: usize) -> &'a Function {
        &self.api[self.case.program.calls[position].function]
    }

    fn output_type(&self, position: usize, arg: &Arg) -> TypeId {
        let returns = self.function(position).returns;
        returns.error.filter(|_| matches!(arg, Arg::Error(_))).unwrap_or(returns.value)
    }

    fn uses(&self, position: usize) -> Vec<Use> {
        let calls = self.case.program.calls.iter().enumerate();
        let args = calls.flat_map(|(user, call)| {
            call.args.iter().enumerate().map(move |(index, arg)| (user, index, arg))
        });
        args.filter(|(.., arg)| arg.source() == Some(position))
            .map(|(user, index, _)| (user, index))
            .collect()
    }

    fn check(&self, call: usize, place: Place) -> Option<&'a Value> {
        let is_it = |check: &&Check| check.call == call && check.place == place;
        self.case.checks.iter().find(is_it).map(|check| &check.expected)
    }
}
