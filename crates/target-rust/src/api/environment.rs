//! Lets a test give values to the variables that a function reads.
//!
//! The environment becomes one more argument of that function, which no hole shows. Its maker lists the
//! variables, and the test runs again in a process that has them.

use std::collections::BTreeMap;

use syn::visit::{self, Visit};
use testwright_model::{Function, Item, Mode, Param, Returns, Type, TypeId};

use super::builder::Builder;
use super::callable::{Callable, Role};
use super::names::Reach;
use super::solve::Instance;
use super::source::{self, Source};
use super::ty::{Head, OPTION, Ty};
use super::world::Template;
use crate::catalog::{Form, TypeSyntax};

pub const HAS_VARIABLES: &str = "«self::has_variables»";

/// How far the calls of a function are followed.
const DEPTH: usize = 2;

/// A longer list would bury its test.
const MOST_VARIABLES: usize = 12;

/// A test must not steer the loader, the runtime or a tool, and passes some of these on.
const RESERVED: [&str; 8] = ["LD_", "LLVM_", "RUST_", "CARGO", "TMPDIR", "HOME", "PATH", "TZ"];

/// A call without the variables gives a test only where it does not come to read them.
const COST_WITHOUT: u32 = 2;

/// Gathers the texts in a function that could name a variable.
struct Reader<'a> {
    source: &'a Source,
    function: &'a source::Function,
    depth: usize,
    names: Vec<String>,
    reads: bool,
}

impl Builder<'_> {
    pub fn add_environments(&mut self, source: &Source, items: &[Item]) {
        let mut types = BTreeMap::new();
        for position in 0..self.functions.len() {
            let function = self.functions[position].clone();
            let body = function.item.and_then(|item| source.function_at(&items[item.index()].span));
            let mut names = body.map(|it| variables(source, it, DEPTH)).unwrap_or_default();
            names.truncate(MOST_VARIABLES);
            if names.is_empty() || function.observer.is_some() || function.role.is_some() {
                continue;
            }
            let Some(ty) =
                *types.entry(names.clone()).or_insert_with(|| self.add_environment(&names))
            else {
                continue;
            };
            let params =
                function.params.iter().cloned().chain([Param::new("variables", ty, Mode::Shared)]);
            let mut syntax = self.syntax[position].clone();
            syntax.inferred.push(true);
            self.syntax.push(syntax);
            self.functions[position].cost += COST_WITHOUT;
            self.functions.push(Function {
                key: format!("{} with variables", function.key),
                params: params.collect(),
                ..function
            });
        }
    }

    /// Adds a type for just these variables, and its maker.
    fn add_environment(&mut self, names: &[String]) -> Option<TypeId> {
        let value = Ty::named(OPTION, vec![Ty::new(Head::Shared, vec![Ty::plain("str")])]);
        let entries =
            Vec::from_iter(names.iter().enumerate().map(|(at, name)| format!("({name:?}, ${at})")));
        let template = Template::new(format!("{HAS_VARIABLES}(&[{}])", entries.join(", ")));
        let inputs = names.iter().map(|name| (name.to_lowercase().into(), value.clone())).collect();
        let helper = Callable::helper("variables", template, inputs, Ty::plain("bool"));
        let (inputs, output) = (vec![value; names.len()], Ty::plain("bool"));
        let instance =
            Instance { arguments: Vec::new(), owner: Ty::unit(), of_trait: None, inputs, output };
        let position =
            self.add(&Callable { role: Role::Observer, ..helper }, &instance, Reach::Public)?;

        let (flag, ty) =
            (self.functions[position].returns.whole, TypeId::new(self.shapes.types.len()));
        self.shapes.types.push(Type {
            name: "variables".to_owned(),
            copied: true,
            ..Type::default()
        });
        self.shapes
            .syntax
            .push(TypeSyntax { form: Form::Opaque, ..self.shapes.syntax[flag.index()].clone() });
        self.functions[position].returns = Returns::plain(ty);
        Some(ty)
    }
}

fn variables(source: &Source, function: &source::Function, depth: usize) -> Vec<String> {
    let reader = Reader::of(source, function, depth);
    if reader.reads { reader.names } else { Vec::new() }
}

impl<'a> Reader<'a> {
    fn of(source: &'a Source, function: &'a source::Function, depth: usize) -> Self {
        let mut reader = Self { source, function, depth, names: Vec::new(), reads: false };
        reader.visit_block(&function.body);
        reader
    }

    fn note(&mut self, name: String) {
        let is_name = name.starts_with(|it: char| it.is_ascii_uppercase())
            && name.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_');
        if is_name && !RESERVED.iter().any(|it| name.starts_with(it)) && !self.names.contains(&name)
        {
            self.names.push(name);
        }
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        let is_direct = matches!(&*call.func, syn::Expr::Path(it) if ["var", "var_os"].contains(&&*source::last_name(&it.path)));
        let callee = self.source.resolve(&call.func, self.function).zip(self.depth.checked_sub(1));
        let inner = callee
            .map(|(callee, depth)| Reader::of(self.source, callee, depth))
            .filter(|it| it.reads);
        if is_direct || inner.is_some() {
            self.reads = true;
            let given = call.args.first().and_then(|it| self.source.text(it));
            given
                .into_iter()
                .chain(inner.into_iter().flat_map(|it| it.names))
                .for_each(|name| self.note(name));
        }
        visit::visit_expr_call(self, call);
    }
}
