//! Makes a table of cases that differ in whole expressions, and not just in their literals.
//!
//! The steps of all cases are laid over each other. Where they part, each gives a cell.

use testwright_model::{FunctionId, Mode, Shape};

use crate::tables::{Tabled, is_same};
use crate::{Column, Dialect, Expr, Holds, Step, Variables};

const MOST_COLUMNS: usize = 3;

/// A wider row reads better as a test of its own.
const MOST_ROW_WIDTH: usize = 120;

struct Overlay<'a> {
    dialect: &'a dyn Dialect,
    variables: Variables<'a>,
    /// Each with its cells.
    columns: Vec<(Column, Vec<Expr>)>,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
enum Slot<'a> {
    Argument(FunctionId, usize),
    Variable { name: &'a str, is_changed: bool },
    Checked,
    Expected,
}

/// `None` unless the cases are alike but for a few cells.
pub fn table(dialect: &dyn Dialect, cases: &[&[Step]]) -> Option<Tabled> {
    let all = cases.iter().copied().flatten().flat_map(Step::expressions).flat_map(Expr::walk);
    let mentioned = all.flat_map(Expr::own_functions).flat_map(|it| dialect.manner(it).mentions);
    let declared = cases[0].iter().filter_map(|step| match step {
        Step::Let { name, .. } => Some(name.clone()),
        _ => None,
    });
    let variables = Variables::new(dialect, mentioned.chain(declared));
    let mut overlay = Overlay { dialect, variables, columns: Vec::new() };
    cases.iter().all(|it| it.len() == cases[0].len()).then_some(())?;
    let mut steps = Vec::new();
    for at in 0..cases[0].len() {
        steps.push(overlay.step(&Vec::from_iter(cases.iter().map(|it| &it[at])))?);
    }
    // A variable that only names its cell is that column.
    for step in Vec::from_iter(
        steps.extract_if(.., |it| matches!(it, Step::Let { value: Expr::Column(..), .. })),
    ) {
        let Step::Let { name, value, .. } = step else { continue };
        steps.iter_mut().flat_map(Step::expressions_mut).for_each(|it| rename(it, &name, &value));
    }
    let mut columns = overlay.columns;
    columns.sort_by_key(|(column, _)| !column.is_input());
    let rows = Vec::from_iter(
        (0..cases.len()).map(|at| Vec::from_iter(columns.iter().map(|it| it.1[at].clone()))),
    );
    let width =
        |row: &Vec<Expr>| row.iter().map(|it| dialect.write(it).chars().count()).sum::<usize>();
    let fits = columns.len() <= MOST_COLUMNS && rows.iter().all(|row| width(row) <= MOST_ROW_WIDTH);
    (fits && columns.first()?.0.is_input()).then(|| Tabled {
        steps,
        columns: columns.into_iter().map(|it| it.0).collect(),
        rows,
    })
}

fn rename(expr: &mut Expr, variable: &str, column: &Expr) {
    match expr {
        Expr::Variable(name, _) if name == variable => *expr = column.clone(),
        _ => expr.operands_mut().into_iter().for_each(|it| rename(it, variable, column)),
    }
}

impl Overlay<'_> {
    fn step(&mut self, steps: &[&Step]) -> Option<Step> {
        let hollow = |step: &Step| {
            let mut hollow = step.clone();
            hollow.expressions_mut().into_iter().for_each(|it| *it = Expr::Text(String::new()));
            hollow
        };
        let mut joint = hollow(steps[0]);
        steps.iter().all(|it| hollow(it) == joint).then_some(())?;
        let first = match steps[0] {
            Step::Let { name, is_changed, .. } => Slot::Variable { name, is_changed: *is_changed },
            Step::Check(..) => Slot::Checked,
            Step::Raises(..) | Step::Apply(..) => return None,
            Step::Do(_) | Step::Given(_) => {
                return steps.iter().all(|it| *it == steps[0]).then(|| steps[0].clone());
            }
        };
        for (at, expr) in joint.expressions_mut().into_iter().enumerate() {
            let all = Vec::from_iter(steps.iter().map(|it| it.expressions()[at]));
            *expr = self.merge(&all, if at == 0 { first } else { Slot::Expected })?;
        }
        Some(joint)
    }

    fn merge(&mut self, all: &[&Expr], slot: Slot) -> Option<Expr> {
        if all.iter().all(|it| is_same(it, all[0])) {
            return Some(all[0].clone());
        }
        let (known, variables) = (self.columns.len(), self.variables.clone());
        if let Some(merged) = self.merge_operands(all)
            && (self.columns.len() - known < MOST_COLUMNS || !self.are_cells(all))
        {
            return Some(merged);
        }
        self.columns.truncate(known);
        self.variables = variables;
        self.are_cells(all).then_some(())?;
        self.column(all, slot)
    }

    fn merge_operands(&mut self, all: &[&Expr]) -> Option<Expr> {
        let hollow = |expr: &Expr| {
            let mut hollow = expr.clone();
            hollow.operands_mut().into_iter().for_each(|it| *it = Expr::Text(String::new()));
            hollow
        };
        let mut joint = hollow(all[0]);
        (!joint.operands().is_empty() && all.iter().all(|it| hollow(it) == joint)).then_some(())?;
        for (at, operand) in joint.operands_mut().into_iter().enumerate() {
            let operands = Vec::from_iter(all.iter().map(|it| it.operands()[at]));
            *operand = match all[0] {
                Expr::Call(function, _) => self.merge(&operands, Slot::Argument(*function, at))?,
                Expr::Record(_, fields) if at > 0 => {
                    self.merge(&operands, Slot::Argument(fields[at - 1].0, 1))?
                }
                Expr::Part(..) => self.merge(&operands, Slot::Checked)?,
                _ if operands.iter().all(|it| *it == operands[0]) => operands[0].clone(),
                _ => self.merge_operands(&operands)?,
            };
        }
        Some(joint)
    }

    /// Whether they have one type, and mean the same where they stand before all steps.
    fn are_cells(&self, all: &[&Expr]) -> bool {
        let (dialect, api) = (self.dialect, self.dialect.api());
        let stands_alone = |expr: &Expr| match expr {
            Expr::Literal(_) | Expr::Text(_) => true,
            Expr::Call(function, _) => {
                let lends =
                    |it: &testwright_model::Param| it.kept_by_result && it.mode != Mode::Owned;
                (dialect.habits().lists_calls
                    || dialect.manner(*function).form == crate::Form::Constant)
                    && !api[*function].params.iter().any(lends)
                    && !api[*function].is_step_of_replacement()
            }
            Expr::Success(..) | Expr::Failure(..) => dialect.habits().lists_calls,
            _ => false,
        };
        let is_fit = |expr: &&Expr| {
            let is_plain = matches!(expr, Expr::Literal(_) | Expr::Text(_));
            expr.ty(api) == all[0].ty(api)
                && expr.walk().into_iter().all(stands_alone)
                && (is_plain
                    || expr
                        .ty(api)
                        .is_some_and(|ty| dialect.nature(ty).can_be_returned || api[ty].literal))
        };
        all.iter().all(is_fit)
    }

    fn column(&mut self, all: &[&Expr], slot: Slot) -> Option<Expr> {
        let (dialect, api) = (self.dialect, self.dialect.api());
        let text = api.types.iter().position(|it| it.shape == Shape::Text);
        let ty = all[0].ty(api).or(text.map(testwright_model::TypeId::new))?;
        let noun = if matches!(all[0], Expr::Failure(..)) {
            "error".to_owned()
        } else {
            dialect.nature(ty).noun
        };
        let (name, is_changed) = match slot {
            Slot::Argument(function, at) => {
                let param = &api[function].params[at];
                (
                    self.variables.declare(&[&param.name, &noun, "input"]),
                    param.mode == Mode::Exclusive,
                )
            }
            Slot::Variable { name, is_changed } => (name.to_owned(), is_changed),
            Slot::Checked => (self.variables.declare(&[dialect.habits().result]), false),
            Slot::Expected => (self.variables.expect(&["", &noun]), false),
        };
        let column = Column {
            name: name.clone(),
            ty,
            holds: if matches!(slot, Slot::Expected) { Holds::Expected } else { Holds::Input },
            is_changed,
        };
        self.columns.push((column, all.iter().copied().cloned().collect()));
        Some(Expr::Column(name, ty))
    }
}
