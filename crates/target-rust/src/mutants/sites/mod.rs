//! Finds the places in a source file that can be mutated, and what can stand there instead.

mod calls;
mod operations;

use std::collections::BTreeSet;
use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Pat, Signature, Stmt, UnOp};
use testwright_model::{Mutant, Span};

use super::constness::Constness;
use super::results;
pub use calls::Signatures;

/// The macros whose arguments are known to be expressions that run, and are not quoted.
const PLAIN_MACROS: [&str; 5] = ["format", "try", "vec", "write", "writeln"];

/// No test can tell what these are given.
const CAPACITY_HINTS: [&str; 4] = ["reserve", "reserve_exact", "shrink_to_fit", "with_capacity"];

/// One place and its mutants. Ranges are in bytes of the file.
pub struct Site {
    pub form: Form,
    /// What is wrapped. It is empty where code is only inserted.
    pub code: Range<usize>,
    pub function: Range<usize>,
    pub alternatives: Vec<Alternative>,
    /// What the report points at.
    span: Span,
}

/// How the switch is spliced in. A range is that of the operator.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Arithmetic(Range<usize>),
    Comparison(Range<usize>),
    Logic(Range<usize>),
    Unary(Range<usize>),
    /// An operand of `&&`, or else of `||`, that is dropped. A whole condition is one of `||`.
    Operand {
        and: bool,
    },
    /// Two arguments, with the range between them.
    Swap(Range<usize>),
    /// A method call that gives way to its receiver.
    Method {
        dot: usize,
        borrows: bool,
    },
    /// Each alternative is a whole expression.
    Expression,
    Negation,
    Guard,
    Arm,
    Statement,
    Result,
    /// The start of a loop's body, which has no mutants but must take steps.
    Loop,
    /// The `const` of the function with this name, which has no mutants but must go.
    Const(String),
}

pub struct Alternative {
    /// On one line. What it is depends on the form.
    pub code: String,
    pub change: String,
}

/// An enclosing site comes before those within it. A function is looked at only if one of the
/// `compiled_lines` is in it.
pub fn find(
    name: &str,
    (text, file): (&str, &syn::File),
    compiled_lines: &BTreeSet<u32>,
    signatures: &Signatures,
    constness: &Constness,
) -> Vec<Site> {
    let byte_order_mark = text.len() - text.trim_start_matches('\u{feff}').len();
    let skipped = byte_order_mark + file.shebang.as_ref().map_or(0, String::len);
    let mut finder = Finder {
        name,
        text,
        skipped,
        compiled_lines,
        signatures,
        constness,
        function: None,
        assigned_later: BTreeSet::new(),
        sites: Vec::new(),
    };
    finder.visit_file(file);
    finder.sites
}

impl Site {
    pub fn mutants(&self) -> impl Iterator<Item = Mutant> {
        let mutant = |one: &Alternative| Mutant {
            span: self.span.clone(),
            change: one.change.clone(),
            empties: self.form == Form::Result,
        };
        self.alternatives.iter().map(mutant)
    }
}

impl Alternative {
    pub fn replacing(old: &str, new: &str) -> Self {
        Self { code: new.to_owned(), change: format!("replace `{old}` with `{new}`") }
    }

    fn only(change: impl Into<String>) -> Vec<Self> {
        vec![Self { code: String::new(), change: change.into() }]
    }
}

struct Finder<'a> {
    name: &'a str,
    text: &'a str,
    /// How many bytes precede what the parser saw.
    skipped: usize,
    compiled_lines: &'a BTreeSet<u32>,
    signatures: &'a Signatures,
    constness: &'a Constness,
    /// `None` in code that may run at compile time.
    function: Option<Range<usize>>,
    /// Variables that are declared without a value, so that their assignments must stay.
    assigned_later: BTreeSet<String>,
    sites: Vec<Site>,
}

impl Finder<'_> {
    fn range(&self, node: &impl Spanned) -> Range<usize> {
        let Range { start, end } = node.span().byte_range();
        start + self.skipped..end + self.skipped
    }

    fn add(&mut self, form: Form, code: Range<usize>, at: &impl Spanned, all: Vec<Alternative>) {
        let Some(function) = self.function.clone() else { return };
        // An attribute must stay in front of its expression, and no line may move.
        if self.text[code.clone()].starts_with('#') || all.iter().any(|one| one.code.contains('\n'))
        {
            return;
        }
        let span = crate::tokens::span_in(self.name, at.span());
        self.sites.push(Site { form, code, function, alternatives: all, span });
    }

    fn within(&mut self, function: Option<Range<usize>>, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.function, function);
        visit(self);
        self.function = outer;
    }

    fn function(&mut self, signature: &Signature, body: &Block) {
        let (first, last) = (signature.span(), body.brace_token.span.close());
        let lines = first.start().line as u32..=last.end().line as u32;
        let name = signature.ident.to_string();
        let stays = signature.constness.is_some() && self.constness.is_required(&name);
        let is_compiled = self.compiled_lines.range(lines).next().is_some();
        let whole = self.range(&first).start..self.range(&last).end;
        // Also if it has no regions, since it may call a function that has.
        if let Some(keyword) = signature.constness.filter(|_| !stays) {
            self.within(Some(whole.clone()), |finder| {
                finder.add(Form::Const(name), finder.range(&keyword), &keyword, Vec::new());
            });
        }
        self.within((is_compiled && !stays).then_some(whole), |finder| {
            if let Some(token) =
                body.stmts.first().and_then(|s| s.to_token_stream().into_iter().next())
            {
                let results = results::alternatives(signature, body);
                finder.add(Form::Result, finder.start_of(body), &token, results);
            }
            finder.visit_block(body);
        });
    }

    /// The empty range behind a block's inner attributes.
    fn start_of(&self, block: &Block) -> Range<usize> {
        let first = block.stmts.first().map_or(block.brace_token.span.close(), Spanned::span);
        self.range(&first).start..self.range(&first).start
    }

    /// An `if` that only leaves early is deleted whole, as the code after it could not do without
    /// the leaving.
    fn branch(&mut self, branch: &syn::ExprIf) {
        let leaves = match branch.then_branch.stmts.last() {
            Some(Stmt::Expr(last, _)) => {
                matches!(last, Expr::Return(_) | Expr::Break(_) | Expr::Continue(_))
            }
            _ => false,
        };
        if leaves && branch.else_branch.is_none() && !binds(&branch.cond) {
            let (code, deleted) = (self.range(&branch.cond), Alternative::only("delete the `if`"));
            self.add(Form::Operand { and: false }, code, &branch.if_token, deleted);
        }
        self.condition(&branch.cond);
    }

    fn condition(&mut self, condition: &Expr) {
        let has_same_mutant = match condition {
            Expr::Binary(binary) => {
                matches!(binary.op, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Le(_) | BinOp::Ge(_))
            }
            Expr::Unary(unary) => matches!(unary.op, UnOp::Not(_)),
            other => matches!(other, Expr::Lit(_)),
        };
        if !has_same_mutant && !binds(condition) {
            let negated = Alternative::only("negate the condition");
            self.add(Form::Negation, self.range(condition), condition, negated);
        }
    }

    fn arms(&mut self, arms: &[syn::Arm]) {
        let has_fallback =
            arms.last().is_some_and(|arm| arm.guard.is_none() && matches_all(&arm.pat));
        for (position, arm) in arms.iter().enumerate() {
            if let Some((_, guard)) = arm.guard.as_ref().filter(|(_, guard)| !binds(guard)) {
                let forced = |value| Alternative::only(format!("replace the guard with `{value}`"));
                let both = [true, false].into_iter().flat_map(forced).collect();
                self.add(Form::Guard, self.range(guard), guard, both);
            } else if arm.guard.is_none() && has_fallback && position + 1 < arms.len() {
                let end = self.range(&arm.pat).end;
                self.add(Form::Arm, end..end, &arm.body, Alternative::only("delete the match arm"));
            }
        }
    }

    fn repeated(&mut self, body: &Block) {
        self.add(Form::Loop, self.start_of(body), &body.brace_token.span.open(), Vec::new());
    }

    /// Whether the code around the statement is likely to compile without it.
    fn can_be_dropped(&self, statement: &Expr) -> bool {
        match statement {
            Expr::Assign(assign) => {
                !self.assigned_later.contains(&assign.left.to_token_stream().to_string())
            }
            Expr::Try(attempt) => {
                matches!(*attempt.expr, Expr::Macro(_)) || self.can_be_dropped(&attempt.expr)
            }
            Expr::Call(_) => callee(statement)
                .is_none_or(|name| !["abort", "drop", "exit"].iter().any(|known| name == known)),
            Expr::MethodCall(_) => !is_capacity_hint(statement),
            // As a statement, it is a compound assignment.
            Expr::Binary(_) | Expr::Await(_) => true,
            _ => false,
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item(&mut self, item: &syn::Item) {
        self.within(None, |finder| visit::visit_item(finder, item));
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.function(&function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.function(&function.sig, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        function.default.iter().for_each(|body| self.function(&function.sig, body));
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Local(local) if local.init.is_none() => {
                self.assigned_later.extend(words(local.pat.to_token_stream()));
            }
            Stmt::Expr(expression, Some(_)) if self.can_be_dropped(expression) => {
                let dropped = Alternative::only("delete the statement");
                self.add(Form::Statement, self.range(statement), statement, dropped);
            }
            _ => {}
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Const(_) => return,
            Expr::Repeat(repeat) => return self.visit_expr(&repeat.expr),
            // The literal takes its type from the cast only if nothing stands between them.
            Expr::Cast(cast) if is_literal(&cast.expr) => return,
            // A borrowed constant lives for ever, and would not if it held a switch.
            Expr::Reference(reference) if is_constant(&reference.expr) => return,
            _ if is_capacity_hint(expression) => return,
            Expr::Unary(unary) => return self.unary(unary),
            Expr::Binary(binary) => {
                self.binary(binary);
                self.operands(binary);
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Lit(literal) => self.literal(literal, 1),
            Expr::Range(range) if let Some(Expr::Lit(end)) = range.end.as_deref() => {
                self.literal(end, -1);
            }
            Expr::If(branch) => self.branch(branch),
            Expr::Match(choice) => self.arms(&choice.arms),
            Expr::While(repetition) => {
                self.condition(&repetition.cond);
                self.repeated(&repetition.body);
            }
            Expr::ForLoop(syn::ExprForLoop { body, .. })
            | Expr::Loop(syn::ExprLoop { body, .. }) => {
                self.repeated(body);
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if PLAIN_MACROS.iter().any(|name| call.path.is_ident(name)) {
            let arguments =
                call.parse_body_with(Punctuated::<Expr, syn::Token![,]>::parse_terminated);
            arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
        }
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
    fn visit_pat(&mut self, _: &Pat) {}
    fn visit_type(&mut self, _: &syn::Type) {}
}

/// Whether a condition holds a `let`, which cannot be wrapped.
fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(binary) => binds(&binary.left) || binds(&binary.right),
        other => matches!(other, Expr::Let(_)),
    }
}

fn matches_all(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(name) => name.subpat.is_none() && is_variable(&name.ident.to_string()),
        other => matches!(other, Pat::Wild(_)),
    }
}

fn is_literal(expression: &Expr) -> bool {
    match expression {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Unary(syn::ExprUnary { expr, .. }) => {
            is_literal(expr)
        }
        other => matches!(other, Expr::Lit(_)),
    }
}

fn is_constant(expression: &Expr) -> bool {
    let names = words(expression.to_token_stream());
    !names.iter().any(|name| is_variable(name) && name != "true" && name != "false")
}

fn is_variable(name: &str) -> bool {
    !name.starts_with(char::is_uppercase)
}

fn is_capacity_hint(expression: &Expr) -> bool {
    callee(expression).is_some_and(|name| CAPACITY_HINTS.iter().any(|hint| name == hint))
}

fn callee(expression: &Expr) -> Option<&syn::Ident> {
    match expression {
        Expr::MethodCall(call) => Some(&call.method),
        Expr::Call(call) => match &*call.func {
            Expr::Path(path) => path.path.segments.last().map(|segment| &segment.ident),
            _ => None,
        },
        _ => None,
    }
}

/// The identifiers and keywords among the tokens.
pub fn words(tokens: TokenStream) -> Vec<String> {
    let of_tree = |tree| match tree {
        TokenTree::Ident(word) => vec![word.to_string()],
        TokenTree::Group(group) => words(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(of_tree).collect()
}
