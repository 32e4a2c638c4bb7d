//! Prints the example row of a skeleton.

use testwright_author::{Column, Expr, Holds, Selector, Step, Test};

use crate::render::{Expression, Printer, Typing};

/// A text for each column. `None` if a cell cannot be written.
pub fn row(printer: &Printer, test: &Test) -> Option<Vec<String>> {
    let table = test.table.as_ref()?;
    let cells = table.columns.iter().zip(&table.rows.first()?.cells);
    cells.map(|(column, it)| cell(printer, column, it)).collect()
}

fn cell(printer: &Printer, column: &Column, cell: &Expr) -> Option<String> {
    let (steps, value) = cell.as_block();
    let text = match (&column.holds, value) {
        (Holds::Checks(values), _) => return Some(closure(printer, values, steps)),
        (Holds::Answers, _) => format!("vec![{}]", answers(printer, value)?.join(", ")),
        (Holds::Calls, Expr::Literal(it)) => {
            let text = printer.equal_value(it.ty, &it.value)?.text;
            if text.starts_with('[') { format!("vec!{text}") } else { text }
        }
        // A cell owns its value, so a reference to one will not do.
        (_, Expr::Part(_, Selector::Referent, _)) => return None,
        (Holds::Input, Expr::Literal(it)) => {
            printer.spell(it.ty, &it.value, Typing::Inferred)?.text
        }
        (_, Expr::Literal(it)) => printer.spell(it.ty, &it.value, Typing::Uncoerced)?.text,
        _ => printer.expression(value).text,
    };
    Some(if steps.is_empty() { text } else { format!("{{\n{}\n}}", printer.block(steps, &text)) })
}

/// What each call of the chain has its mock return.
fn answers(printer: &Printer, chain: &Expr) -> Option<Vec<String>> {
    let Expr::Call(function, args) = chain else { return Some(Vec::new()) };
    let given = args[1..].iter().map(|arg| printer.expression(arg));
    let holes = Vec::from_iter([Expression::atom("mock")].into_iter().chain(given));
    let (text, mut all) = (printer.call(*function, &holes).text, answers(printer, &args[0])?);
    all.push(text.strip_prefix("mock.returns(")?.strip_suffix(')')?.to_owned());
    Some(all)
}

fn closure(printer: &Printer, values: &[(Expr, bool)], steps: &[Step]) -> String {
    let param = |(value, is_changed): &(Expr, bool)| {
        let name = printer.expression(value).text;
        match (steps.iter().any(|step| step.mentions(&name)), is_changed) {
            (false, _) => "_".to_owned(),
            (true, true) => format!("mut {name}"),
            (true, false) => name,
        }
    };
    let params = Vec::from_iter(values.iter().map(param));
    format!("|{}| {{\n{}\n}}", params.join(", "), printer.statements(steps))
}
