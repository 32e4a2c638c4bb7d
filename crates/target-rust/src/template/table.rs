//! Prints a skeleton: its rows, and the loop over them.

use testwright_model::ScopeId;
use testwright_suite::Draft;

use super::outline::{BLANK, Column, Open, Outline};
use crate::catalog::Support;
use crate::code::Code;

const IGNORE: &str = "#[ignore = \"TODO: fill in the cases, then remove this line\"]";

/// Unlike `todo!()`, a call of it makes no code unreachable, so the rest is still checked.
const FILL_IN: &str = "/// Stands for a value or a check that is still to be written.
#[allow(dead_code)]
fn fill_in<T>() -> T { panic!(\"a skeleton still has a `fill_in()`\") }";

#[derive(Clone)]
pub struct Table {
    outline: Outline,
    example: Option<Vec<String>>,
    /// Rows are values of a struct. Otherwise they are tuples, whose lifetimes need no names.
    has_struct: bool,
}

/// Which rows a printed table has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rows {
    All,
    /// So that the test can be run.
    Example,
}

pub fn fill_in() -> Support {
    Support { name: "fill_in".to_owned(), definition: Code::new(FILL_IN), scope: ScopeId::PUBLIC }
}

impl Table {
    /// With a struct if that may be possible, and then with tuples.
    pub fn both(outline: &Outline, example: &Option<Vec<String>>) -> Vec<Self> {
        let has_fields =
            outline.open.is_none() && outline.columns.iter().all(|it| it.field_type.is_some());
        let table =
            |has_struct| Self { outline: outline.clone(), example: example.clone(), has_struct };
        has_fields.then(|| table(true)).into_iter().chain([table(false)]).collect()
    }

    pub fn has_example(&self) -> bool {
        self.example.is_some()
    }

    pub fn draft(&self, name: &str, module: &str, rows: Rows) -> Draft {
        let table = if self.has_struct { self.with_struct(rows) } else { self.with_tuples(rows) };
        let body = format!("{}{table}", self.outline.preamble);
        Draft {
            scope: self.outline.scope.unwrap_or(ScopeId::PUBLIC),
            attributes: vec![IGNORE.to_owned()],
            allows: self.outline.allows.clone(),
            imports: self.outline.traits.clone(),
            has_mocks: body.contains(crate::mock::GUARD),
            ..Draft::new(name.to_owned(), module.to_owned(), body)
        }
    }

    fn with_struct(&self, rows: Rows) -> String {
        let field =
            |it: &Column| format!("{}: {}", it.name, it.field_type.as_ref().unwrap_or(&it.ty));
        let fields = self.list("name: &'a str", field);
        let row = |name: &str, cells: Vec<&String>| {
            let named = self.outline.columns.iter().zip(cells);
            let cells: String = named.map(|(it, cell)| format!(", {}: {cell}", it.name)).collect();
            format!("Case {{ name: \"{name}\"{cells} }}")
        };
        format!(
            "struct Case<'a> {{ {fields} }}\nlet cases = [\n{}];\n{}",
            self.rows(rows, row),
            self.run(&format!("Case {{ {} }}", self.variables()))
        )
    }

    fn with_tuples(&self, rows: Rows) -> String {
        let types = self.list("&str", |column| column.ty.clone());
        let legend = self.list("name", |column| column.name.clone());
        let row = |name: &str, cells: Vec<&String>| {
            let cells: String = cells.iter().map(|cell| format!(" {cell},")).collect();
            format!("(\"{name}\",{cells})")
        };
        let run = self.run(&format!("({},)", self.variables()));
        match &self.outline.open {
            None => format!(
                "// Each case is ({legend}).\nlet cases: Vec<({types},)> = vec![\n{}];\n{run}",
                self.rows(rows, row)
            ),
            Some(Open { is_async, params, predicates, advice }) => format!(
                "// Each case is ({legend}).\n#[allow(dead_code)]\n\
                 {}fn run{params}(cases: Vec<({types},)>) {predicates} {{\n{run}\n}}\n\
                 // TODO: {advice}.\n{}::<()>();",
                if *is_async { "async " } else { "" },
                BLANK.trim_end_matches("()"),
            ),
        }
    }

    fn rows(&self, rows: Rows, row: impl Fn(&str, Vec<&String>) -> String) -> String {
        let example = self.example.iter().map(|cells| row("example", cells.iter().collect()));
        let mut text: String = example.map(|row| row + ",\n").collect();
        if rows == Rows::All || self.example.is_none() {
            let blanks = self.outline.columns.iter().map(|column| &column.blank).collect();
            text +=
                &format!("// TODO: fill in this case, and add more.\n{},\n", row("TODO", blanks));
        }
        text
    }

    fn run(&self, pattern: &str) -> String {
        let mut statements = self.outline.statements.clone();
        let is_check = |statement: &String| statement.starts_with("check(");
        let has_assertion = statements.iter().any(|statement| statement.contains("assert"));
        if !has_assertion || statements.iter().any(is_check) {
            // The output of a failing test then names its row.
            statements.insert(0, "println!(\"case: {}\", name);".to_owned());
        }
        if !has_assertion && !statements.iter().any(is_check) {
            let blank = BLANK.trim_end_matches("()");
            statements.push(format!("// TODO: check what the call did.\n{blank}::<()>();"));
        }
        format!("for {pattern} in cases {{\n{}\n}}", statements.join("\n"))
    }

    fn variables(&self) -> String {
        self.list("name", |it| format!("{}{}", if it.is_changed { "mut " } else { "" }, it.name))
    }

    fn list(&self, first: &str, each: impl Fn(&Column) -> String) -> String {
        let all = [first.to_owned()].into_iter().chain(self.outline.columns.iter().map(each));
        all.collect::<Vec<_>>().join(", ")
    }
}
