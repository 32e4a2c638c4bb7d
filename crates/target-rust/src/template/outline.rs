//! What the table of a function lists, and the statements that use one of its rows.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use testwright_model::{FunctionId, Mode, Param, ScopeId, Shape, TypeId};

use crate::catalog::{Catalog, Form};
use crate::code::{Code, Piece};
use crate::render::{Expression, Printer};

/// A cell that the user has to fill in.
pub const BLANK: &str = "«self::fill_in»()";

/// The variables of every table.
pub const RESERVED: [&str; 7] = ["name", "expected", "check", "result", "cases", "run", "fill_in"];

/// All code is without holes, and has its paths marked.
#[derive(Clone, Default)]
pub struct Outline {
    pub scope: Option<ScopeId>,
    pub columns: Vec<Column>,
    /// They see each column as a variable, and the row's `name`.
    pub statements: Vec<String>,
    /// What must stand before the table.
    pub preamble: String,
    /// Set where the user has to choose types or a runtime, and so to make the call.
    pub open: Option<Open>,
    pub traits: Vec<String>,
    pub allows: Vec<String>,
    /// The positions of the arguments that `check` gets after the result, if there is such a column.
    pub checked: Vec<usize>,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub ty: String,
    /// As a field of a struct with the lifetime `'a`, if that can be said.
    pub field_type: Option<String>,
    pub is_changed: bool,
    /// Its cell in a row that is not filled in.
    pub blank: String,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Input(usize),
    Result,
    /// What the call leaves in the argument at this position.
    Left(usize),
    /// What the replacement at this position returns, and the calls that it gets.
    Answers(usize),
    Calls(usize),
    /// A closure with assertions about what `assert_eq!` cannot compare.
    Check {
        takes_result: bool,
    },
}

#[derive(Clone)]
pub struct Open {
    pub is_async: bool,
    pub params: String,
    pub predicates: String,
    pub advice: String,
}

/// Says whether the example's value for a role can be written as a cell.
pub type Spellable<'a> = &'a dyn Fn(Role) -> bool;

impl Outline {
    pub fn of(printer: &Printer, id: FunctionId, mocks: &[usize], fits: Spellable) -> Option<Self> {
        let catalog = printer.catalog;
        let (function, syntax) = (&catalog.api[id], &catalog.functions[id.index()]);
        let imported = syntax.expression.paths().filter_map(|path| path.rsplit("::").next());
        let mut taken: BTreeSet<String> = imported.chain(RESERVED).map(str::to_owned).collect();
        let mut outline = Self {
            scope: Some(function.scope),
            traits: syntax.traits.clone(),
            allows: syntax.allows.clone(),
            ..Self::default()
        };
        for (position, param) in function.params.iter().enumerate() {
            let name = unique(&mut taken, &[&param.name, printer.noun(param.ty)]);
            let column = Column::new(catalog, name, param.ty, Role::Input(position))?;
            outline.columns.push(Column { is_changed: param.mode == Mode::Exclusive, ..column });
        }
        let holes: Vec<_> = outline.columns.iter().map(|it| Expression::atom(&it.name)).collect();
        let call = Expression::fill(&syntax.expression, &holes).text;
        outline.add_expectations(printer, id, &call, fits);
        mocks.iter().try_for_each(|position| outline.add_mock(printer, *position, &mut taken))?;
        Some(outline)
    }

    fn add_expectations(&mut self, printer: &Printer, id: FunctionId, call: &str, fits: Spellable) {
        let (catalog, function) = (printer.catalog, &printer.catalog.api[id]);
        let whole = function.returns.whole;
        let has_result = !catalog.api.is_unit(whole);
        let mut expected = Vec::new();
        let mut opaque = Vec::new();
        self.statements.push(match (has_result, name_of(catalog, whole)) {
            (false, _) => format!("{call};"),
            (true, None) => format!("// TODO: check the result.\nlet _result = {call};"),
            (true, Some(name)) => {
                match is_comparable(catalog, whole) && fits(Role::Result) {
                    true => expected.push(("result".to_owned(), whole, Role::Result)),
                    false => opaque.push(("result".to_owned(), name)),
                }
                format!("let result = {call};")
            }
        });
        let takes_result = !opaque.is_empty();
        // While the result or another argument holds a loan of it, it cannot be looked at.
        let is_seen = |param: &Param| param.mode == Mode::Exclusive && !param.is_kept_for_writing();
        for (position, param) in function.params.iter().enumerate().filter(|(_, it)| is_seen(it)) {
            let Column { name, ty, .. } = self.columns[position].clone();
            if is_comparable(catalog, param.ty) && fits(Role::Left(position)) {
                expected.push((name, param.ty, Role::Left(position)));
            } else {
                opaque.push((name, ty));
                self.checked.push(position);
            }
        }
        for (actual, ty, role) in expected {
            let name =
                if role == Role::Result { "expected".into() } else { format!("expected_{actual}") };
            self.statements.push(comparison(printer, &actual, &name, ty));
            self.columns.extend(Column::new(catalog, name, ty, role));
        }
        if !opaque.is_empty() {
            let (values, types): (Vec<_>, Vec<_>) = opaque.into_iter().unzip();
            self.add_check(&values, &types, takes_result);
        }
    }

    pub fn add_check(&mut self, values: &[String], types: &[String], takes_result: bool) {
        let ty = format!("fn({})", types.join(", "));
        let unused: Vec<_> = values.iter().map(|value| format!("_{value}")).collect();
        self.statements.push(format!("check({});", values.join(", ")));
        self.columns.push(Column {
            name: "check".to_owned(),
            field_type: Some(ty.clone()),
            ty,
            is_changed: false,
            blank: format!("|{}| {BLANK}", unused.join(", ")),
            role: Role::Check { takes_result },
        });
    }
}

impl Column {
    fn new(catalog: &Catalog, name: String, ty: TypeId, role: Role) -> Option<Self> {
        let text = name_of(catalog, ty)?;
        let field_type = Some(with_lifetime(catalog, ty, &text));
        Some(Self {
            name,
            ty: text,
            field_type,
            is_changed: false,
            blank: blank(catalog, ty),
            role,
        })
    }
}

pub fn is_stub(catalog: &Catalog, ty: TypeId) -> bool {
    name_of(catalog, ty).is_some_and(|name| crate::api::names_a_stub(&name))
}

/// The first of the wishes that is a free name, or else one of them with a number.
pub fn unique(taken: &mut BTreeSet<String>, wishes: &[&str]) -> String {
    let is_name = |name: &String| syn::parse_str::<syn::Ident>(name).is_ok();
    let wishes: Vec<String> =
        wishes.iter().map(|wish| wish.to_snake_case()).filter(is_name).collect();
    let stem = wishes.first().map_or("value", String::as_str).to_owned();
    let first = wishes.first().cloned().unwrap_or_else(|| stem.clone());
    let numbered = (2..).map(|count| format!("{stem}_{count}"));
    let given = RESERVED.contains(&&*first).then(|| format!("given_{first}"));
    let mut candidates = [first].into_iter().chain(given).chain(numbered);
    candidates.find(|name| taken.insert(name.clone())).expect("there is no end of names")
}

fn name_of(catalog: &Catalog, ty: TypeId) -> Option<String> {
    catalog.types[ty.index()].name.as_ref().map(|name| name.0.clone())
}

/// Whether a cell can hold the expected value.
fn is_comparable(catalog: &Catalog, ty: TypeId) -> bool {
    let syntax = &catalog.types[ty.index()];
    (syntax.comparable || matches!(syntax.form, Form::Scalar))
        && !name_of(catalog, ty).is_none_or(|name| name.contains("&mut "))
}

/// The arguments with which a failing assertion names its row.
pub fn label(printer: &Printer) -> &'static str {
    if printer.style.edition >= 2021 { "\"{name}\"" } else { "\"{}\", name" }
}

fn comparison(printer: &Printer, actual: &str, expected: &str, ty: TypeId) -> String {
    let label = label(printer);
    match printer.catalog.api[ty].shape {
        Shape::Float { bits } => {
            let tolerance = if bits == 32 { "1e-4" } else { "1e-9" };
            format!(
                "let tolerance = {tolerance} * {expected}.abs().max(1.0);\n\
                 assert!(({actual} - {expected}).abs() <= tolerance, \"{{}}: got {{}}\", name, {actual});"
            )
        }
        _ => format!("assert_eq!({actual}, {expected}, {label});"),
    }
}

/// A stub is laid out, so that only its answers are left to fill in.
fn blank(catalog: &Catalog, ty: TypeId) -> String {
    let laid_out = || {
        let (Shape::Variants(variants), Form::Variants(syntaxes)) =
            (&catalog.api[ty].shape, &catalog.types[ty.index()].form)
        else {
            return None;
        };
        let ([variant], [syntax]) = (&variants[..], &syntaxes[..]) else { return None };
        let fields = variant.fields.iter().map(|it| Expression::atom(blank(catalog, it.ty)));
        let spelling = syntax.spelling.as_ref().filter(|it| !it.0.starts_with("«crate"))?;
        Some(Expression::fill(spelling, &fields.collect::<Vec<_>>()).text)
    };
    is_stub(catalog, ty).then(laid_out).flatten().unwrap_or_else(|| BLANK.to_owned())
}

/// The catalog leaves lifetimes out. A named type that borrows is taken to have one.
fn with_lifetime(catalog: &Catalog, ty: TypeId, name: &str) -> String {
    if !catalog.api[ty].borrows && !name.contains('&') || name.starts_with("fn(") {
        return name.to_owned();
    }
    let takes_lifetime = |path: &str| {
        let bare = format!("«{path}»");
        let mut types = catalog.types.iter().zip(&catalog.api.types);
        path == "std::borrow::Cow"
            || types.any(|(syntax, ty)| ty.borrows && syntax.name == Some(Code::new(&bare)))
    };
    let spell = |piece| match piece {
        Piece::Path(path) if takes_lifetime(path) => format!("«{path}»<'a>"),
        Piece::Path(path) => format!("«{path}»"),
        Piece::Text(text) => text.replace('&', "&'a "),
        Piece::Hole(_) => String::new(),
    };
    Code::new(name).pieces().map(spell).collect::<String>().replace("<'a><", "<'a, ")
}
