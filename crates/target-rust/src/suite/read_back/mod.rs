//! Reads a generated test back into programs, so that it can be recorded again.
//!
//! It undoes the renderer by matching expressions against the catalog's templates, and disregards
//! the expected values. A case that calls something that no longer exists is left out.

mod literal;
mod node;

use std::collections::{BTreeMap, BTreeSet};

use syn::Stmt;
use testwright_model::{Arg, Call, FunctionId, Observer, Param, Program, Role, TypeId};
use testwright_suite::TestFile;

use crate::catalog::{Catalog, Form};
use crate::code::Code;
use crate::mock;
use node::Node;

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

/// Chains of generic calls could otherwise be tried in exponentially many ways.
const MOST_ATTEMPTS: usize = 20_000;

struct Reader<'a> {
    catalog: &'a Catalog,
    /// By head, the functions that the test may call.
    templates: &'a BTreeMap<String, Vec<(FunctionId, Node)>>,
    calls: Vec<Call>,
    /// Each with what it was set to, and if that was a call, its outcome.
    variables: BTreeMap<String, (Node, Option<Arg>)>,
    /// Calls whose results an unreadable statement uses.
    spoiled: BTreeSet<usize>,
    /// What the first row of the current table calls. Only that row states its literals' types.
    precedents: Vec<FunctionId>,
    attempts: usize,
}

/// One program for each independent case of the test that can still be run.
pub fn programs(catalog: &Catalog, file: &TestFile, name: &str) -> Option<Vec<Program>> {
    let text = &file.text[file.tests().find(|part| part.name == name)?.range.clone()];
    let function: syn::ItemFn = syn::parse_str(text).ok()?;
    let templates = templates(catalog, file, text);
    let (calls, variables, spoiled, precedents) = Default::default();
    let mut reader = Reader {
        catalog,
        templates: &templates,
        calls,
        variables,
        spoiled,
        precedents,
        attempts: 0,
    };
    function.block.stmts.iter().for_each(|statement| reader.statement(statement));
    Some(reader.into_programs())
}

/// Only functions whose paths the file imports or the test spells, which tells namesakes apart.
fn templates(
    catalog: &Catalog,
    file: &TestFile,
    test: &str,
) -> BTreeMap<String, Vec<(FunctionId, Node)>> {
    let below_crate = |path: &str| path.split_once("::").map_or(path, |(_, rest)| rest).to_owned();
    let imported: BTreeSet<String> =
        file.imports().map(|import| below_crate(&import.path)).collect();
    let is_in_reach =
        |path: &str| imported.contains(&below_crate(path)) || test.contains(&below_crate(path));
    let mut templates: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, _) in catalog.api.usable_functions() {
        let code = &catalog.functions[id.index()].expression;
        if let Some(template) =
            code.paths().all(is_in_reach).then(|| Node::template(code)).flatten()
        {
            templates.entry(template.head.clone()).or_default().push((id, template));
        }
    }
    // The name of a mock's helper depends on the other callees of the run that wrote it.
    for helper in &file.parts {
        let source = &file.text[helper.range.clone()];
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
        let call = Node::branch(format!("{}()", helper.name), Vec::new());
        templates
            .entry(call.head.clone())
            .or_default()
            .extend(installs.map(|id| (id, call.clone())));
    }
    // A literal without a suffix belongs to an instance that needs none.
    for namesakes in templates.values_mut() {
        namesakes.sort_by_key(|(id, _)| {
            let syntax = &catalog.functions[id.index()];
            (syntax.drops_the_rest, syntax.inferred.iter().filter(|inferred| !**inferred).count())
        });
    }
    templates
}

impl Reader<'_> {
    fn statement(&mut self, statement: &Stmt) {
        let (node, variable) = match statement {
            Stmt::Local(syn::Local { pat, init: Some(init), .. }) => match pat {
                syn::Pat::Ident(pattern) => {
                    (Some(Node::new(&init.expr)), Some(pattern.ident.to_string()))
                }
                _ => (Some(Node::new(&init.expr)), None),
            },
            Stmt::Expr(syn::Expr::ForLoop(table), _) => return self.table(table),
            Stmt::Macro(call) => (Node::of_macro(&call.mac), None),
            Stmt::Expr(expression, _) => (Some(Node::new(expression)), None),
            _ => (None, None),
        };
        let Some(node) = node else { return };
        // A variable that is no call may be a literal, whose type shows only where it is used.
        let outcome = variable.as_ref().and_then(|_| self.outcome(&node, None));
        if outcome.is_none() && (variable.is_some() || !self.check(&node)) {
            let used = self.variables.iter().filter(|(name, _)| node.mentions(name));
            self.spoiled.extend(used.filter_map(|(_, (_, outcome))| outcome.as_ref()?.source()));
        }
        self.variables.extend(variable.map(|name| (name, (node, outcome))));
    }

    /// Reads the body of a table once for each row.
    fn table(&mut self, table: &syn::ExprForLoop) {
        let rows = match &*table.expr {
            syn::Expr::Macro(list) => {
                let tokens = &list.mac.tokens;
                syn::parse2(quote::quote!([#tokens])).ok()
            }
            syn::Expr::Array(rows) => Some(rows.clone()),
            _ => None,
        };
        for row in rows.iter().flat_map(|rows| &rows.elems) {
            let cells: Vec<_> = match (&*table.pat, row) {
                (syn::Pat::Tuple(names), syn::Expr::Tuple(cells)) => {
                    names.elems.iter().zip(&cells.elems).collect()
                }
                only => vec![only],
            };
            for (name, cell) in cells {
                if let syn::Pat::Ident(name) = name {
                    self.variables.insert(name.ident.to_string(), (Node::new(cell), None));
                }
            }
            let first = self.calls.len();
            table.body.stmts.iter().for_each(|statement| self.statement(statement));
            if self.precedents.is_empty() {
                self.precedents = self.calls[first..].iter().map(|call| call.function).collect();
            }
        }
        self.precedents.clear();
    }

    /// Reads the calls that a statement makes or checks, and says whether it could.
    fn check(&mut self, node: &Node) -> bool {
        let compared = Node::branch("_==_", node.children.iter().take(2).cloned().collect());
        match node.head.as_str() {
            "assert_ne!" | "_!=_" if self.call(&compared, None).is_some() => true,
            "assert_eq!" if self.comparison(&compared) => true,
            "assert!" | "assert_eq!" => {
                node.children.first().is_some_and(|actual| self.check(actual))
            }
            head if self.variables.contains_key(head) => {
                let look = self.look_at_lender(head);
                self.calls.extend(look);
                true
            }
            _ if self.outcome(node, None).is_some() => true,
            head => self.is_check(head) && self.check(&node.children[0]),
        }
    }

    /// `assert_eq!` is a call of `==` unless it compares a result with a literal.
    fn comparison(&mut self, compared: &Node) -> bool {
        let count = self.calls.len();
        let is_call = self.call(compared, None).is_some_and(|position| {
            !matches!(
                self.calls[position].args[..],
                [Arg::Value(_) | Arg::Error(_), Arg::Literal(_)]
            )
        });
        if !is_call {
            self.rewind(count);
        }
        is_call
    }

    fn is_check(&self, head: &str) -> bool {
        let views = self.catalog.types.iter().flat_map(|syntax| match &syntax.form {
            Form::Text { as_str, .. } => vec![as_str],
            Form::Variants(variants) => variants.iter().flat_map(|one| &one.accessors).collect(),
            _ => Vec::new(),
        });
        let is_field = head.starts_with("_.") && !head.contains('(');
        CHECKS.contains(&head)
            || is_field
            || head.starts_with("match_{")
            || head.contains('_')
                && views
                    .filter_map(Node::template)
                    .any(|view| view.head == head && !view.children.is_empty())
    }

    /// A literal that the callee keeps for writing becomes a value, which later statements may check.
    fn lent_argument(&mut self, node: &Node, param: &Param) -> Option<Arg> {
        let arg = self.argument(node, param.ty)?;
        let holder = self.catalog.api.holder_for(param).filter(|_| arg.literal().is_some());
        let Some(function) = holder else { return Some(arg) };
        self.calls.push(Call { function, args: vec![arg] });
        let held = Arg::Value(self.calls.len() - 1);
        if let Some((_, outcome)) = self.variables.get_mut(&node.head) {
            *outcome = Some(held.clone());
        }
        Some(held)
    }

    /// The call that a check of such a variable stands for.
    fn look_at_lender(&self, variable: &str) -> Option<Call> {
        let (api, held) = (&self.catalog.api, self.variables.get(variable)?.1.clone()?);
        let holder = &api[self.calls[held.source()?].function];
        let (function, _) = api.usable_functions().find(|(_, look)| {
            holder.role == Some(Role::Holder)
                && look.observer == Some(Observer::DebugText)
                && look.params[0].ty == holder.returns.value
        })?;
        Some(Call { function, args: vec![held] })
    }

    fn argument(&mut self, node: &Node, ty: TypeId) -> Option<Arg> {
        match self.variables.get(&node.head) {
            Some((_, Some(outcome))) if self.fits(self.type_of(outcome), ty) => {
                Some(outcome.clone())
            }
            Some((value, _)) => literal::read(self.catalog, ty, value).map(Arg::Literal),
            None => literal::read(self.catalog, ty, node)
                .map(Arg::Literal)
                .or_else(|| self.outcome(node, Some(ty))),
        }
    }

    /// Reads a call, with the unwrapping that a fallible one needs.
    fn outcome(&mut self, node: &Node, wanted: Option<TypeId>) -> Option<Arg> {
        let inner = node.children.first();
        let unwrapped = match (node.head.as_str(), inner.map(|inner| inner.head.as_str())) {
            ("_.unwrap()", Some("_.ok()")) => Some((&inner?.children[0], false)),
            ("_.unwrap()", Some("_.err()")) => Some((&inner?.children[0], true)),
            ("_.unwrap()", _) => Some((inner?, false)),
            ("_.unwrap_err()", _) => Some((inner?, true)),
            _ => None,
        };
        let payload = unwrapped.and_then(|(call, failed)| {
            let position = self.call(call, wanted.map(|ty| (ty, failed)))?;
            Some(if failed { Arg::Error(position) } else { Arg::Value(position) })
        });
        payload.or_else(|| self.call(node, wanted.map(|ty| (ty, false))).map(Arg::Value))
    }

    /// Appends the call and those in its arguments. `wanted` is a type, and whether as the error.
    fn call(&mut self, node: &Node, wanted: Option<(TypeId, bool)>) -> Option<usize> {
        let count = self.calls.len();
        let mut namesakes = Vec::from_iter(self.templates.get(&node.head)?);
        namesakes.sort_by_key(|(id, _)| !self.precedents.contains(id));
        for (id, template) in namesakes {
            let function = &self.catalog.api[*id];
            let gives = |(ty, failed)| {
                let given =
                    if failed { function.returns.error } else { Some(function.returns.value) };
                given.is_some_and(|given| self.fits(given, ty))
            };
            let Some(holes) = node.holes(template).filter(|_| wanted.is_none_or(gives)) else {
                continue;
            };
            self.attempts += 1;
            if self.attempts > MOST_ATTEMPTS {
                return None;
            }
            let args = holes
                .into_iter()
                .zip(&function.params)
                .map(|(hole, param)| self.lent_argument(hole, param));
            if let Some(args) = args.collect() {
                self.calls.push(Call { function: *id, args });
                return Some(self.calls.len() - 1);
            }
            self.rewind(count);
        }
        None
    }

    /// Forgets the calls from this position on.
    fn rewind(&mut self, count: usize) {
        self.calls.truncate(count);
        for (_, outcome) in self.variables.values_mut() {
            outcome.take_if(|outcome| outcome.source() >= Some(count));
        }
    }

    fn type_of(&self, outcome: &Arg) -> TypeId {
        let position = outcome.source().expect("an outcome comes from a call");
        let returns = self.catalog.api[self.calls[position].function].returns;
        returns.error.filter(|_| matches!(outcome, Arg::Error(_))).unwrap_or(returns.value)
    }

    fn fits(&self, given: TypeId, wanted: TypeId) -> bool {
        given == wanted || self.catalog.api.referent(given) == wanted
    }

    /// Calls belong to one program if values flow between them. A mock bears on all.
    fn into_programs(self) -> Vec<Program> {
        let mut groups: Vec<BTreeSet<usize>> = Vec::new();
        let has_mocks =
            self.calls.iter().any(|it| self.catalog.api[it.function].is_step_of_replacement());
        for (position, call) in self.calls.iter().enumerate() {
            let feeds = |group: &mut BTreeSet<usize>| {
                has_mocks || call.args.iter().filter_map(Arg::source).any(|at| group.contains(&at))
            };
            let joined = groups.extract_if(.., feeds).flatten().chain([position]).collect();
            groups.push(joined);
        }
        let is_tested =
            |position: &usize| self.catalog.api[self.calls[*position].function].item.is_some();
        groups.retain(|group| group.is_disjoint(&self.spoiled) && group.iter().any(is_tested));
        let program = |group: &BTreeSet<usize>| {
            let mut calls: Vec<Call> =
                group.iter().map(|position| self.calls[*position].clone()).collect();
            for source in
                calls.iter_mut().flat_map(|call| &mut call.args).filter_map(Arg::source_mut)
            {
                *source = group.range(..*source).count();
            }
            Program { calls }
        };
        groups.iter().map(program).collect()
    }
}
