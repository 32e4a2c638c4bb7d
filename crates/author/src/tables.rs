//! Gathers cases that differ only in their literals and expected values in one table.

use testwright_model::{Case, Mode, Shape};

use crate::flow::Flow;
use crate::layout::{Cell, lay_out};
use crate::{Column, Dialect, Expr, Holds, Literal, Step, Variables};

/// A case with a wider cell reads better on its own.
const MOST_CELL_WIDTH: usize = 84;

/// A case, taken apart into what a table shares and what it lists.
pub struct Pattern {
    /// With a column in place of every cell.
    pub steps: Vec<Step>,
    /// In the order in which the steps have them.
    cells: Vec<Cell>,
    /// The position of each in the layout, which follows the order of the calls.
    origins: Vec<usize>,
}

pub struct Tabled {
    pub steps: Vec<Step>,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Expr>>,
}

impl Pattern {
    pub fn of(dialect: &dyn Dialect, case: &Case) -> Option<Self> {
        let (flow, numbered) = (Flow::of(dialect, case), |at: usize| Some(format!("{at:04}")));
        let layout = lay_out(&flow, &[], &numbered);
        let written = layout.steps.iter().flat_map(Step::expressions).flat_map(Expr::walk);
        let origins = Vec::from_iter(written.filter_map(|expr| match expr {
            Expr::Column(number, _) => number.parse::<usize>().ok(),
            _ => None,
        }));
        let ranked = |at| origins.iter().position(|it| *it == at).map(|rank| format!("{rank:04}"));
        let steps = lay_out(&flow, &[], &ranked).steps;
        let cells: Vec<_> = origins.iter().map(|at| layout.cells[*at].clone()).collect();
        let fits = |cell: &Cell| dialect.write(&cell.value).chars().count() <= MOST_CELL_WIDTH;
        let has_input = cells.iter().any(|cell| cell.taken_by.is_some());
        (case.panic.is_none() && has_input && cells.iter().all(fits)).then_some(Self {
            steps,
            cells,
            origins,
        })
    }

    /// Whether its one input is a variant of an enum.
    pub fn lists_variants(&self, dialect: &dyn Dialect) -> bool {
        let inputs: Vec<_> = self.cells.iter().filter(|cell| cell.taken_by.is_some()).collect();
        match inputs[..] {
            [Cell { value: Expr::Call(..), .. }] => true,
            [Cell { ty, .. }] => matches!(&dialect.api()[*ty].shape, Shape::Variants(variants)
                if variants.iter().all(|variant| variant.fields.is_empty())),
            _ => false,
        }
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.steps == other.steps
    }
}

/// The patterns have one shape, and `case` is that of the first. Cells that are the same in every
/// row stay in the steps.
pub fn table(dialect: &dyn Dialect, case: &Case, rows: &[&Pattern]) -> Tabled {
    let flow = Flow::of(dialect, case);
    let values = |at: usize| rows.iter().map(move |row| &row.cells[at].value);
    let varies = |at: &usize| values(*at).any(|value| !is_same(value, &rows[0].cells[*at].value));
    let varying: Vec<usize> = (0..rows[0].cells.len()).filter(varies).collect();
    let (inputs, expected): (Vec<usize>, Vec<usize>) =
        varying.iter().partition(|at| rows[0].cells[**at].taken_by.is_some());

    // A result that is always its input is compared with that, as in a round trip.
    let echo_of = |at: usize| {
        inputs.iter().copied().find(|input| {
            let mut pairs = values(*input).zip(values(at));
            pairs.all(|(input, expected)| is_echo(dialect, &flow, input, expected))
        })
    };
    let own: Vec<usize> = expected.iter().copied().filter(|at| echo_of(*at).is_none()).collect();
    let mentioned = flow.manners.iter().flat_map(|manner| manner.mentions.clone());
    let mut variables = Variables::new(dialect, mentioned);
    let mut columns: Vec<(usize, Column)> = Vec::new();
    for &at in inputs.iter().chain(&own) {
        let Cell { ty, taken_by, wishes, .. } = &rows[0].cells[at];
        let mut wishes: Vec<&str> = wishes.iter().map(String::as_str).collect();
        // Several texts are best told apart by what is made of each.
        let made = taken_by.filter(|(user, _)| inputs.len() > 1 && *user < case.focus);
        let made = made.filter(|(user, _)| {
            flow.api[*ty].shape == Shape::Text && flow.function(*user).params.len() == 1
        });
        let source = made.map(|(user, _)| {
            let taker =
                flow.final_uses(user).first().map(|&(at, index)| &flow.function(at).params[index]);
            let noun = dialect.nature(flow.function(user).returns.value).noun;
            format!("{}_text", taker.map(|it| &it.name).filter(|it| *it != "self").unwrap_or(&noun))
        });
        wishes.splice(0..0, source.as_deref().filter(|it| !it.starts_with('_')));
        let name = match taken_by {
            Some(_) => variables.declare(&wishes),
            None => variables.expect(if own.len() == 1 { &[""] } else { &wishes }),
        };
        let is_changed = taken_by
            .is_some_and(|(user, index)| flow.function(user).params[index].mode == Mode::Exclusive);
        let holds = if taken_by.is_some() { Holds::Input } else { Holds::Expected };
        columns.push((at, Column { name, ty: *ty, holds, is_changed }));
    }

    let name_of = |origin: usize| {
        let at = rows[0].origins.iter().position(|it| *it == origin)?;
        let at = if expected.contains(&at) { echo_of(at).unwrap_or(at) } else { at };
        columns.iter().find(|(cell, _)| *cell == at).map(|(_, column)| column.name.clone())
    };
    let reserved: Vec<_> = columns.iter().map(|(_, column)| column.name.clone()).collect();
    let steps = lay_out(&flow, &reserved, &name_of).steps;
    let written = steps.iter().flat_map(Step::expressions).flat_map(Expr::walk).collect::<Vec<_>>();
    let first_use = |column: &Column| {
        written.iter().position(|it| matches!(it, Expr::Column(name, _) if *name == column.name))
    };
    columns.retain(|(_, column)| first_use(column).is_some());
    columns.sort_by_key(|(_, column)| (!column.is_input(), first_use(column)));
    let cells =
        |row: &&Pattern| columns.iter().map(|(at, _)| row.cells[*at].value.clone()).collect();
    let rows = rows.iter().map(cells).collect();
    Tabled { steps, columns: columns.into_iter().map(|(_, column)| column).collect(), rows }
}

pub fn is_same(one: &Expr, other: &Expr) -> bool {
    match (one, other) {
        (Expr::Literal(one), Expr::Literal(other)) => one.value == other.value,
        _ => one == other,
    }
}

/// Whether the input is written as the expected value is, and is still there after its call.
fn is_echo(dialect: &dyn Dialect, flow: &Flow, input: &Expr, expected: &Expr) -> bool {
    let Expr::Literal(Literal { ty, hole: Some((function, index)), .. }) = input else {
        return false;
    };
    let is_alike = match flow.api[*ty].shape {
        Shape::Text => dialect.write(input) == dialect.write(expected),
        Shape::Int { .. } => expected.ty(flow.api) == Some(*ty) && is_same(input, expected),
        _ => false,
    };
    is_alike && flow.api[*ty].copied && flow.api[*function].params[*index].mode != Mode::Exclusive
}
