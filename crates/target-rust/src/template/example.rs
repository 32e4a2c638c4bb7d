//! Prints an example as the cells of one row.

use std::collections::BTreeSet;

use testwright_author::skeleton::{Example, Handed, Mocked};
use testwright_author::{Expr, Selector, Step};
use testwright_model::Value;

use super::outline::{Outline, Role};
use crate::render::{Expression, Printer, Typing};

#[derive(Clone)]
pub struct Cells {
    /// One for each column.
    pub texts: Vec<String>,
    pub traits: Vec<String>,
}

struct Writer<'a> {
    printer: &'a Printer<'a>,
    example: &'a Example<'a>,
}

/// `None` if a cell cannot be written, or if the row would check nothing.
pub fn row(printer: &Printer, example: &Example) -> Option<(Outline, Cells)> {
    let writer = Writer { printer, example };
    let mocks: Vec<_> = example.mocks.iter().map(|mock| mock.replacement).collect();
    let fits = |role| writer.expected(role).is_some();
    let mut outline = Outline::of(printer, example.function, &mocks, &fits)?;
    outline.scope = Some(example.scope);
    let mocked = |position| example.mocks.iter().find(|mock| mock.replacement == position);
    let cell = |role: Role| match role {
        Role::Input(index) => writer.input(index),
        Role::Check { takes_result } => writer.check(&outline, takes_result),
        Role::Answers(position) => writer.answers(mocked(position)?),
        Role::Calls(position) => writer.calls(mocked(position)?),
        Role::Result | Role::Left(_) => writer.expected(role),
    };
    let texts = outline.columns.iter().map(|column| cell(column.role)).collect::<Option<_>>()?;
    let traits = printer.gathered(&BTreeSet::from_iter(example.functions()), |it| &it.traits);
    let asserts = outline.columns.iter().any(|it| !matches!(it.role, Role::Input(_)));
    asserts.then_some((outline, Cells { texts, traits }))
}

impl Writer<'_> {
    fn expected(&self, role: Role) -> Option<String> {
        let function = &self.printer.catalog.api[self.example.function];
        let (ty, value) = match role {
            Role::Left(index) => (function.params[index].ty, self.example.left_in(index)?),
            _ => (function.returns.whole, self.example.result()?),
        };
        let is_exact = match value {
            Value::Float(float) => float.get().is_finite(),
            _ => !crate::render::has_float(value),
        };
        Some(self.printer.spell(ty, value, Typing::Uncoerced).filter(|_| is_exact)?.text)
    }

    fn input(&self, index: usize) -> Option<String> {
        let block = &self.example.inputs[index];
        let value = match &block.value {
            // A cell owns its value, so a reference to one will not do.
            Expr::Part(_, Selector::Referent, _) => return None,
            Expr::Literal(it) => self.printer.spell(it.ty, &it.value, Typing::Inferred)?,
            other => self.printer.expression(other),
        };
        Some(self.block(&block.steps, value.text))
    }

    /// The list of what a replacement returns.
    fn answers(&self, mock: &Mocked) -> Option<String> {
        let answer = |(function, args): &(_, Vec<Expr>)| {
            let args = args.iter().map(|arg| self.printer.expression(arg));
            let holes: Vec<_> = [Expression::atom("mock")].into_iter().chain(args).collect();
            let text = self.printer.call(*function, &holes).text;
            Some(text.strip_prefix("mock.returns(")?.strip_suffix(')')?.to_owned())
        };
        let answers: Vec<_> = mock.answers.iter().map(answer).collect::<Option<_>>()?;
        Some(self.block(&mock.steps, format!("vec![{}]", answers.join(", "))))
    }

    /// The number of a replacement's calls, or the arguments of each.
    fn calls(&self, mock: &Mocked) -> Option<String> {
        let api = &self.printer.catalog.api;
        let ty = api[api.mocks.replacements[mock.replacement].calls].returns.whole;
        let text = self.printer.equal_value(ty, mock.calls?)?.text;
        Some(if text.starts_with('[') { format!("vec!{text}") } else { text })
    }

    /// A closure with the example's assertions about what it is given.
    fn check(&self, outline: &Outline, takes_result: bool) -> Option<String> {
        let arguments = outline.checked.iter().map(|at| (Some(*at), &*outline.columns[*at].name));
        let handed: Vec<Handed> =
            takes_result.then_some((None, "result")).into_iter().chain(arguments).collect();
        let (steps, changed) = self.example.checks(self.printer, &handed);
        let param = |((_, name), is_changed): (&Handed, bool)| match (
            steps.iter().any(|step| step.mentions(name)),
            is_changed,
        ) {
            (false, _) => "_".to_owned(),
            (true, true) => format!("mut {name}"),
            (true, false) => (*name).to_owned(),
        };
        let params: Vec<_> = handed.iter().zip(changed).map(param).collect();
        let asserts = steps.iter().any(|step| matches!(step, Step::Check(..)));
        asserts
            .then(|| format!("|{}| {{\n{}\n}}", params.join(", "), self.printer.statements(&steps)))
    }

    fn block(&self, steps: &[Step], value: String) -> String {
        match steps {
            [] => value,
            _ => format!("{{\n{}\n{value}\n}}", self.printer.statements(steps)),
        }
    }
}
