//! Makes the table-driven tests that the user fills in: a column for each argument and each result.

mod example;
mod mocks;

use testwright_model::{Api, Case, Ending, FunctionId, ItemId, Mode, Shape, TypeId, Value};

use crate::Variables;
use crate::{Claim, Column, Dialect, Expr, Holds, Named, Row, Selector, Step, Table, Test};
use example::Example;

/// The variables that every skeleton has, or that a language needs to run one.
pub const RESERVED: [&str; 7] = ["name", "check", "result", "cases", "run", "fill_in", "t"];

/// Later ones are no better, and each costs a layout.
const MOST_EXAMPLES: usize = 12;

pub struct Skeleton {
    pub item: ItemId,
    /// Of its test.
    pub name: String,
    /// Each has one row, which was recorded from the code. Best first.
    pub examples: Vec<Test>,
    /// One without rows, if any function calls the item.
    pub blank: Option<Test>,
}

struct Builder<'a> {
    dialect: &'a dyn Dialect,
    api: &'a Api,
    function: FunctionId,
    example: Option<&'a Example<'a>>,
    variables: Variables<'a>,
    columns: Vec<Column>,
    cells: Vec<Expr>,
    steps: Vec<Step>,
}

impl Skeleton {
    /// `declared` calls the item with the types that it declares. Without one, each table has those
    /// of its example.
    pub fn of(
        dialect: &dyn Dialect,
        item: ItemId,
        declared: Option<FunctionId>,
        cases: &[Case],
    ) -> Self {
        let api = dialect.api();
        let name = dialect.identifier(Named::Skeleton(item), "").unwrap_or_default();
        let test = |function, example: Option<&Example>| {
            let test = Builder::new(dialect, function, example).test(item)?;
            Some(Test { name: name.clone(), ..test })
        };
        let recorded =
            |example: Example| test(declared.unwrap_or(example.function), Some(&example));
        let examples = Example::all(dialect, item, cases).filter_map(recorded);
        let own = api
            .usable_functions()
            .filter(|(_, it)| it.item == Some(item) && !it.only_serves_its_role());
        let plainest = own.min_by_key(|(_, function)| function.cost).map(|(id, _)| id);
        Self {
            item,
            examples: examples.take(MOST_EXAMPLES).collect(),
            blank: declared.or(plainest).and_then(|function| test(function, None)),
            name,
        }
    }
}

impl<'a> Builder<'a> {
    fn new(dialect: &'a dyn Dialect, function: FunctionId, example: Option<&'a Example>) -> Self {
        let taken = dialect.manner(function).mentions.into_iter().chain(RESERVED.map(String::from));
        let (columns, cells, steps) = Default::default();
        let variables = Variables::new(dialect, taken);
        Self { dialect, api: dialect.api(), function, example, variables, columns, cells, steps }
    }

    /// `None` if a type has no name, or if the example does not fit or would check nothing.
    fn test(mut self, item: ItemId) -> Option<Test> {
        let (api, function) = (self.api, &self.api[self.function]);
        let inputs = self.inputs()?;
        let replacements = match self.example {
            Some(example) => example.mocks.iter().map(|mock| mock.replacement).collect(),
            None => mocks::needed(api, item, &[]),
        };
        let guards = Vec::from_iter(replacements.iter().map(|at| self.install(*at)));
        let call = Expr::Call(self.function, inputs.clone());
        let (name, whole) = (self.dialect.habits().result.to_owned(), function.returns.whole);
        let (position, result) = (self.steps.len(), Expr::Variable(name.clone(), whole));
        replacements
            .iter()
            .zip(guards)
            .try_for_each(|(at, guard)| self.expect_calls(*at, guard))?;
        self.expect_outcome(&result, &inputs)?;
        let is_used = self.steps.iter().any(|step| step.mentions(&name));
        let step = if is_used {
            Step::Let { name, is_changed: false, value: call }
        } else {
            Step::Do(call)
        };
        self.steps.insert(position, step);

        let installs = replacements.iter().map(|at| api.mocks.replacements[*at].install);
        let start = self.example.map_or(function.scope, |example| example.scope);
        let scope =
            installs.into_iter().try_fold(start, |all, it| api.joint_scope(all, api[it].scope))?;
        let checks = self.cells[inputs.len()..].iter().any(|cell| *cell != Expr::Blank)
            || self.columns.iter().any(|column| column.holds == Holds::Failure);
        (checks || self.example.is_none()).then_some(())?;
        let row = Row { name: "example".to_owned(), cells: self.cells };
        let table =
            Table { columns: self.columns, rows: Vec::from_iter(self.example.map(|_| row)) };
        Some(Test {
            name: String::new(),
            subject: Some(item),
            scope,
            law: None,
            cases: Vec::new(),
            leaks: false,
            steps: self.steps,
            table: Some(table),
        })
    }

    fn inputs(&mut self) -> Option<Vec<Expr>> {
        let function = &self.api[self.function];
        let is_alike = |example: &Example| {
            example.inputs.len() == function.params.len()
                && self.api[example.function].returns.value == function.returns.value
        };
        self.example.is_none_or(is_alike).then_some(())?;
        let mut inputs = Vec::new();
        for (index, param) in function.params.iter().enumerate() {
            let nature = Some(self.dialect.nature(param.ty)).filter(|it| it.has_name)?;
            let name = self.variables.column(&[&param.name, &nature.noun]);
            let cell = self.example.map(|example| example.inputs[index].clone());
            inputs.push(self.column(name, param.ty, Holds::Input, cell));
            self.columns[index].is_changed = param.mode == Mode::Exclusive;
        }
        Some(inputs)
    }

    /// What cannot be compared with a cell goes to a function in the column `check`.
    fn expect_outcome(&mut self, result: &Expr, inputs: &[Expr]) -> Option<()> {
        let function = &self.api[self.function];
        let returns = function.returns;
        let ending = self.example.map(|example| example.ending(self.api));
        let is_raised = returns.error.is_some() && !returns.is_in_band();
        let has_failed = is_raised && matches!(ending, Some(Ending::Error(_)));
        if let Some(error) = returns.error.filter(|_| is_raised) {
            let name = self.variables.expect(&["error"]);
            let cell = has_failed.then(|| Expr::expected(error, &Value::Present));
            let column = self.column(name, error, Holds::Failure, cell);
            self.steps.push(Step::Check(result.clone(), Claim::FailsIf(column)));
        }
        let example = self.example.filter(|_| !has_failed);
        let value = example.map(|example| match ending {
            Some(Ending::Value(value)) if !returns.is_in_band() => value,
            _ => example.result().unwrap_or(&Value::Unknown),
        });
        let mut handed = Vec::new();
        if !self.expect_result(result, returns.whole, value) {
            handed.push((None, result.clone()));
        }
        // While the result or another argument holds a loan of it, it cannot be looked at.
        for (index, (param, input)) in function.params.iter().zip(inputs).enumerate() {
            let left = example.map(|example| example.left_in(index).unwrap_or(&Value::Unknown));
            let is_value = self.api[param.ty].literal || !self.api.aliasing;
            let (name, holds) = (self.columns[index].name.clone(), Holds::Left(index));
            if param.mode == Mode::Exclusive
                && !param.is_kept_for_writing()
                && !(is_value && self.expect(input.clone(), param.ty, left, &name, holds))
            {
                handed.push((Some(index), input.clone()));
            }
        }
        self.hand_over(handed, example)
    }

    /// Whether nothing of it is left for `check`. Several results get a column each.
    fn expect_result(&mut self, result: &Expr, ty: TypeId, value: Option<&Value>) -> bool {
        match &self.api[ty].shape {
            _ if self.api.is_unit(ty) => {}
            _ if self.dialect.nature(ty).has_name => {
                return self.expect(result.clone(), ty, value, "", Holds::Expected);
            }
            Shape::Variants(variants) if variants.len() == 1 => {
                for (at, field) in variants[0].fields.iter().enumerate() {
                    let part = Expr::Part(Box::new(result.clone()), Selector::Field(at), field.ty);
                    let value = value.map(|it| it.parts().get(at).unwrap_or(&Value::Unknown));
                    let number = if at == 0 { String::new() } else { (at + 1).to_string() };
                    self.expect(part, field.ty, value, &number, Holds::Expected);
                }
            }
            _ => {}
        }
        true
    }

    /// Whether a cell can say what it should be.
    fn expect(
        &mut self,
        actual: Expr,
        ty: TypeId,
        value: Option<&Value>,
        wish: &str,
        holds: Holds,
    ) -> bool {
        let can_be_written = |value: &Value| match value {
            Value::Float(float) => float.get().is_finite(),
            Value::List(elements) if elements.is_empty() => true,
            _ => matches!(self.dialect.claim(ty, value), Some(Claim::Equals(_) | Claim::Says(_))),
        };
        let fits = self.dialect.nature(ty).is_comparable && value.is_none_or(can_be_written);
        if fits {
            let name = self.variables.expect(&[wish]);
            let column = self.column(name, ty, holds, value.map(|it| Expr::expected(ty, it)));
            self.steps.push(Step::Check(actual, Claim::Equals(column)));
        }
        fits
    }

    /// Each value is the result, or the argument at a position.
    fn hand_over(
        &mut self,
        handed: Vec<(Option<usize>, Expr)>,
        example: Option<&Example>,
    ) -> Option<()> {
        if handed.is_empty() {
            return Some(());
        }
        let name = |index: Option<usize>| {
            index.map_or(self.dialect.habits().result, |at| &self.columns[at].name)
        };
        let named = Vec::from_iter(handed.iter().map(|(index, _)| (*index, name(*index))));
        let (steps, changed) = example.map(|it| it.checks(self.dialect, &named)).unzip();
        let asserts = |steps: &Vec<Step>| steps.iter().any(|step| matches!(step, Step::Check(..)));
        steps.as_ref().is_none_or(asserts).then_some(())?;
        let changed = changed.into_iter().flatten().chain(std::iter::repeat(false));
        let values = Vec::from_iter(handed.into_iter().map(|(_, value)| value));
        let (ty, cell) = (values[0].ty(self.api)?, steps.map(|it| Expr::block(it, Expr::Blank)));
        let holds = Holds::Checks(values.iter().cloned().zip(changed).collect());
        let column = self.column("check".to_owned(), ty, holds, cell);
        self.steps.push(Step::Apply(column, values));
        Some(())
    }

    fn column(&mut self, name: String, ty: TypeId, holds: Holds, cell: Option<Expr>) -> Expr {
        self.columns.push(Column { name: name.clone(), ty, holds, is_changed: false });
        self.cells.push(cell.unwrap_or(Expr::Blank));
        Expr::Column(name, ty)
    }
}
