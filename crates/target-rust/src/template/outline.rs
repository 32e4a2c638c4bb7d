//! Spells the columns of a skeleton, and the statements that use one of its rows.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use testwright_author::skeleton::RESERVED;
use testwright_author::{self as author, Claim, Expr, Holds, Step, Test};
use testwright_model::{ScopeId, Shape, TypeId};

use crate::catalog::{Catalog, Form};
use crate::code::{Code, Piece};
use crate::mock::GUARD;
use crate::render::{Expression, Printer};

/// A cell that the user has to fill in.
pub const BLANK: &str = "«self::fill_in»()";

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
}

#[derive(Clone)]
pub struct Open {
    pub is_async: bool,
    pub params: String,
    pub predicates: String,
    pub advice: String,
}

impl Outline {
    pub fn of(printer: &Printer, test: &Test) -> Option<Self> {
        let (columns, functions) = (&test.table.as_ref()?.columns, test.functions().collect());
        let has_mocks = test.has_mocks(&printer.catalog.api);
        Some(Self {
            scope: Some(test.scope),
            columns: columns.iter().map(|it| Column::of(printer, it)).collect::<Option<_>>()?,
            statements: test
                .steps
                .iter()
                .map(|it| statement(printer, it))
                .collect::<Option<_>>()?,
            preamble: if has_mocks { format!("«self::{GUARD}»();\n") } else { String::new() },
            open: None,
            traits: printer.gathered(&functions, |syntax| &syntax.traits),
            allows: printer.gathered(&functions, |syntax| &syntax.allows),
        })
    }
}

impl Column {
    /// A function that checks these variables, which have these types.
    pub fn check(variables: &[String], types: &[String]) -> Self {
        let ty = format!("fn({})", types.join(", "));
        let unused: Vec<_> = variables.iter().map(|name| format!("_{name}")).collect();
        let blank = format!("|{}| {BLANK}", unused.join(", "));
        Self {
            name: "check".to_owned(),
            field_type: Some(ty.clone()),
            ty,
            is_changed: false,
            blank,
        }
    }

    fn of(printer: &Printer, column: &author::Column) -> Option<Self> {
        let (catalog, name) = (printer.catalog, column.name.clone());
        let (ty, field_type, blank) = match &column.holds {
            Holds::Checks(values) => {
                let variables = values.iter().map(|(it, _)| printer.expression(it).text);
                let types = values.iter().map(|(it, _)| name_of(catalog, it.ty(&catalog.api)?));
                let types: Vec<_> = types.collect::<Option<_>>()?;
                return Some(Self::check(&Vec::from_iter(variables), &types));
            }
            Holds::Answers => {
                let list = name_of(catalog, column.ty)?.replacen("«self::Mock»", "Vec", 1);
                (list.clone(), list, format!("vec![{BLANK}]"))
            }
            Holds::Calls if matches!(catalog.api[column.ty].shape, Shape::List { .. }) => {
                ("Vec<&str>".to_owned(), "Vec<&'a str>".to_owned(), BLANK.to_owned())
            }
            _ => {
                let text = name_of(catalog, column.ty)?;
                let field_type = with_lifetime(catalog, column.ty, &text);
                (text, field_type, blank(catalog, column.ty))
            }
        };
        Some(Self { name, ty, field_type: Some(field_type), is_changed: column.is_changed, blank })
    }
}

fn statement(printer: &Printer, step: &Step) -> Option<String> {
    let text = |expr: &Expr| printer.expression(expr).text;
    Some(match step {
        Step::Let { name, value, .. } => format!("let {name} = {};", text(value)),
        Step::Do(call) if printer.catalog.api.is_unit(call.ty(&printer.catalog.api)?) => {
            format!("{};", text(call))
        }
        Step::Do(call) => format!("// TODO: check the result.\nlet _result = {};", text(call)),
        Step::Check(actual, Claim::Equals(Expr::Column(expected, ty))) => {
            comparison(printer, &text(actual), expected, *ty)
        }
        Step::Apply(Expr::Column(name, _), values) if name == "check" => {
            format!("check({});", Vec::from_iter(values.iter().map(text)).join(", "))
        }
        Step::Apply(answers, guards) => {
            let (answers, guard) = (text(answers), text(guards.first()?));
            format!("let {guard} = {answers}.into_iter().fold({guard}, «self::Mock»::returns);")
        }
        _ => return None,
    })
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

/// The arguments with which a failing assertion names its row.
fn label(printer: &Printer) -> &'static str {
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
