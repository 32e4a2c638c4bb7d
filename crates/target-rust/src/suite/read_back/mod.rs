//! Parses a generated test into nodes, and disregards its expected values.

mod literal;
mod node;

use std::collections::BTreeSet;
use std::rc::Rc;

use syn::{Expr, Pat, Stmt};
use testwright_model::{Api, Program, Role, TypeId, Value};
use testwright_suite::{
    Grammar, Kind, Node, Parsed, Script, Statement, Template, TestFile, Wrapper,
};

use super::mock_support::OLD_GUARD;
use crate::catalog::{Catalog, Form};
use crate::code::Code;
use crate::mock;
use crate::render::CASES;
use node::{node, of_macro, template};

/// What an assertion wraps around a result, besides fields and the accessors of the catalog.
const CHECKS: &[&str] = &[
    "!_",
    "_!=_",
    "_+_",
    "_-_",
    "_/_",
    "_<_",
    "_==_",
    "_[_]",
    "matches!",
    "_.abs()",
    "_.contains(_)",
    "_.contains_key(_)",
    "_.err()",
    "_.is_empty()",
    "_.is_err()",
    "_.is_nan()",
    "_.is_none()",
    "_.is_ok()",
    "_.is_some()",
    "_.len()",
    "_.ok()",
    "_.unwrap()",
    "_.unwrap_err()",
];

struct RustGrammar<'a>(&'a Catalog);

/// One program for each independent case of the test that can still be run.
pub fn programs(catalog: &Catalog, file: &TestFile, name: &str) -> Option<Vec<Program>> {
    Some(parse_test(catalog, file, name)?.programs())
}

pub fn parse_test<'a>(catalog: &'a Catalog, file: &TestFile, name: &str) -> Option<Parsed<'a>> {
    let (grammar, mut text) =
        (RustGrammar(catalog), file.source(file.tests().find(|it| it.name == name)?).to_owned());
    let (script, mut fixtures) = (grammar.script(&text)?, Vec::new());
    for part in file
        .parts
        .iter()
        .filter(|it| it.kind == Kind::Support && mock::replaced_by(file.source(it)).is_none())
    {
        if let Some(script) = grammar.script(file.source(part)) {
            fixtures.push((Node::leaf(format!("{}()", part.name)), script));
            text += file.source(part);
        }
    }
    Some(Parsed {
        templates: templates(catalog, file, &text),
        grammar: Rc::new(grammar),
        script,
        fixtures,
    })
}

impl Grammar for RustGrammar<'_> {
    fn api(&self) -> &Api {
        &self.0.api
    }

    fn literal(&self, ty: TypeId, node: &Node, _is_exact: bool) -> Option<Value> {
        literal::read(self.0, ty, node)
    }

    fn peel<'a>(&self, node: &'a Node) -> Option<(Wrapper, &'a Node)> {
        let inner = node.children.first()?;
        match (&*node.head, &*inner.head) {
            ("_.unwrap()", "_.ok()") => Some((Wrapper::Success, &inner.children[0])),
            ("_.unwrap()", "_.err()") => Some((Wrapper::Failure, &inner.children[0])),
            ("_.unwrap()", _) => Some((Wrapper::Success, inner)),
            ("_.unwrap_err()", _) => Some((Wrapper::Failure, inner)),
            _ => None,
        }
    }
}

impl RustGrammar<'_> {
    /// `None` unless the source is that of a function without parameters.
    fn script(&self, source: &str) -> Option<Script> {
        let function =
            syn::parse_str::<syn::ItemFn>(source).ok().filter(|it| it.sig.inputs.is_empty())?;
        let (mut script, mut statements) = (Script::default(), &function.block.stmts[..]);
        if let ([rest @ .., Stmt::Expr(result, None)], syn::ReturnType::Type(..)) =
            (statements, &function.sig.output)
        {
            (statements, script.result) = (rest, Some(node(result)));
        }
        self.add(&mut script, statements);
        Some(script)
    }

    fn add(&self, script: &mut Script, statements: &[Stmt]) {
        for statement in statements {
            let node = match statement {
                Stmt::Local(syn::Local { pat: Pat::Ident(name), init: Some(init), .. }) => {
                    script
                        .statements
                        .push(Statement::Let(vec![name.ident.to_string()], node(&init.expr)));
                    None
                }
                Stmt::Local(syn::Local { init, .. }) => init.as_ref().map(|init| node(&init.expr)),
                Stmt::Expr(Expr::ForLoop(table), _) => {
                    let is_list = |it: &mut Statement| matches!(it, Statement::Let(names, _) if names == &[CASES]);
                    script.rows = match script.statements.pop_if(is_list) {
                        Some(Statement::Let(_, list)) => rows(&table.pat, &list),
                        _ => rows(&table.pat, &node(&table.expr)),
                    };
                    self.add(script, &table.body.stmts);
                    None
                }
                // It sets variables.
                Stmt::Expr(Expr::If(guard), _) if let Expr::Unary(denied) = &*guard.cond => {
                    Some(node(&denied.expr))
                }
                Stmt::Macro(call) => of_macro(&call.mac),
                Stmt::Expr(expression, _) => Some(node(expression)),
                Stmt::Item(_) => None,
            };
            script.statements.extend(node.and_then(|node| self.statement(node)));
        }
    }

    fn statement(&self, node: Node) -> Option<Statement> {
        let compared = Node::new("_==_", node.children.iter().take(2).cloned().collect());
        Some(match node.head.trim_end_matches(['(', ')', '!']) {
            mock::GUARD | OLD_GUARD => return None,
            "assert_ne" => Statement::Check(vec![compared]),
            "assert_eq" => Statement::Compare(compared, self.subjects(node.children.first()?)),
            "assert" => Statement::Check(self.subjects(node.children.first()?)),
            _ => Statement::Do(node),
        })
    }

    /// What an assertion of the node may be about, from the outside in.
    fn subjects(&self, actual: &Node) -> Vec<Node> {
        let layers = std::iter::successors(Some(actual), |it| {
            it.children.first().filter(|_| self.is_check(&it.head))
        });
        layers.map(|it| Node { head: it.head.replace("_!=_", "_==_"), ..it.clone() }).collect()
    }

    fn is_check(&self, head: &str) -> bool {
        let views = self.0.types.iter().flat_map(|syntax| match &syntax.form {
            Form::Text { as_str, .. } => vec![as_str],
            Form::Variants(variants) => variants.iter().flat_map(|one| &one.accessors).collect(),
            _ => Vec::new(),
        });
        let is_field = head.starts_with("_.") && !head.contains('(');
        CHECKS.contains(&head)
            || is_field
            || head.starts_with("match_{")
            || head.contains('_') && views.filter_map(template).any(|view| view.head == head)
    }
}

fn rows(names: &Pat, list: &Node) -> Vec<Vec<(String, Node)>> {
    let list = if list.head == "vec!" { &list.children[0] } else { list };
    let name =
        |name: &Pat| if let Pat::Ident(it) = name { it.ident.to_string() } else { String::new() };
    let row = |row: &Node| match names {
        Pat::Tuple(names) => {
            names.elems.iter().map(name).zip(row.children.iter().cloned()).collect()
        }
        only => vec![(name(only), row.clone())],
    };
    list.children.iter().map(row).collect()
}

/// Only functions whose paths the file imports or the test spells, which tells namesakes apart.
fn templates(catalog: &Catalog, file: &TestFile, test: &str) -> Rc<[Template]> {
    let below_crate = |path: &str| path.split_once("::").map_or(path, |(_, rest)| rest).to_owned();
    let imported: BTreeSet<String> =
        file.imports().map(|import| below_crate(&import.path)).collect();
    let is_in_reach =
        |path: &str| imported.contains(&below_crate(path)) || test.contains(&below_crate(path));
    let mut templates = Vec::new();
    for (id, _) in catalog.api.usable_functions().filter(|(_, it)| it.role != Some(Role::Holder)) {
        let code = &catalog.functions[id.index()].expression;
        templates.extend(
            code.paths().all(is_in_reach).then(|| template(code)).flatten().map(|node| (id, node)),
        );
    }
    // The name of a mock's helper depends on the other callees of the run that wrote it.
    for helper in &file.parts {
        let source = file.source(helper);
        let Some(callee) = mock::replaced_by(source) else { continue };
        let is_named = |path: &str| {
            path.starts_with("self::") || is_in_reach(path) || source.contains(&below_crate(path))
        };
        let is_same = |code: &Code| {
            let name = code.paths().next().and_then(|path| path.strip_prefix("self::"));
            let support = catalog.supports.iter().find(|support| Some(&*support.name) == name);
            support.is_some_and(|it| {
                mock::replaced_by(&it.definition.0) == Some(callee)
                    && it.definition.paths().all(is_named)
            })
        };
        let installs = catalog.api.mocks.replacements.iter().map(|it| it.install);
        let installs = installs.filter(|id| {
            catalog.api[*id].usable && is_same(&catalog.functions[id.index()].expression)
        });
        templates.extend(installs.map(|id| (id, Node::leaf(format!("{}()", helper.name)))));
    }
    // A literal without a suffix belongs to an instance that needs none.
    templates.sort_by_key(|(id, _)| {
        let syntax = &catalog.functions[id.index()];
        (syntax.drops_the_rest, syntax.inferred.iter().filter(|inferred| !**inferred).count())
    });
    templates
        .into_iter()
        .map(|(function, node)| Template { function, node, is_lazy: false })
        .collect()
}
