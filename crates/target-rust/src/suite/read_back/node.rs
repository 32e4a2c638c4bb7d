//! Turns the expressions of a test, and the templates of the catalog, into nodes.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, MacroDelimiter, Stmt, Token, UnOp, parse_quote};
use testwright_suite::Node;

use crate::code::Code;
use crate::render::unwrapping::{A_VALUE, AN_ERROR, HELPER};

const HOLE: &str = "__hole";

/// Its head is the tokens without spaces, commas or module names, and `_` for each child:
/// `_.push(_)`. Borrows and dereferences are left out, since types decide those.
pub fn node(expression: &Expr) -> Node {
    match expression {
        Expr::Paren(inner) => node(&inner.expr),
        Expr::Reference(inner) => node(&inner.expr),
        Expr::Unary(inner) if matches!(inner.op, UnOp::Deref(_)) => node(&inner.expr),
        // A formatter puts a long closure body in braces.
        Expr::Block(inner) if let [Stmt::Expr(only, None)] = &inner.block.stmts[..] => node(only),
        Expr::Macro(call) if let Some(node) = of_macro(&call.mac) => node,
        Expr::Lit(literal) => Node::leaf(literal.to_token_stream().to_string()),
        _ => {
            let (mut shell, mut children) = (expression.clone(), Children(Vec::new()));
            visit_mut::visit_expr_mut(&mut children, &mut shell);
            with_plain_unwrapping(Node::new(
                head(shell.to_token_stream()).replace(HOLE, "$"),
                children.0,
            ))
        }
    }
}

pub fn template(code: &Code) -> Option<Node> {
    let code = Code::new(code.0.replace("vec!$0", "vec!($0)"));
    let text = code.expand(str::to_owned, |index| format!("{HOLE}{index}"));
    Some(node(&syn::parse_str(&text).ok()?))
}

/// The head is `name!`. Of `matches!`, only what is matched is kept.
pub fn of_macro(call: &syn::Macro) -> Option<Node> {
    let (name, tokens) = (&call.path.segments.last()?.ident, &call.tokens);
    let arguments: Vec<Expr> = match call.delimiter {
        MacroDelimiter::Bracket(_) => vec![syn::parse2(quote::quote!([#tokens])).ok()?],
        _ if name == "json" => vec![syn::parse2(as_tuples(tokens.clone())).ok()?],
        _ if name == "matches" => {
            let first = |input: syn::parse::ParseStream| {
                Ok((input.parse::<Expr>()?, input.parse::<TokenStream>()?))
            };
            vec![call.parse_body_with(first).ok()?.0]
        }
        _ => Vec::from_iter(
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok()?,
        ),
    };
    Some(Node::new(format!("{name}!"), arguments.iter().map(node).collect()))
}

/// Makes each object of `json!` a tuple of its keys and values.
fn as_tuples(tokens: TokenStream) -> TokenStream {
    let mut is_after_literal = false;
    let each = |token: TokenTree| {
        let follows_key =
            std::mem::replace(&mut is_after_literal, matches!(token, TokenTree::Literal(_)));
        match token {
            TokenTree::Punct(it) if follows_key && it.as_char() == ':' => quote::quote!(,),
            TokenTree::Group(group) => {
                let inner = as_tuples(group.stream());
                match group.delimiter() {
                    proc_macro2::Delimiter::Bracket => quote::quote!([#inner]),
                    _ => quote::quote!((#inner)),
                }
            }
            other => other.into(),
        }
    };
    tokens.into_iter().flat_map(each).collect()
}

/// Undoes what the renderer does where `unwrap` is forbidden.
fn with_plain_unwrapping(mut node: Node) -> Node {
    let last = node.children.last().map_or("", |last| &last.head);
    let head = match (node.head.as_str(), last) {
        ("_.expect(_)", A_VALUE) => "_.unwrap()",
        ("_.expect_err(_)", AN_ERROR) => "_.unwrap_err()",
        (head, _) if head.strip_prefix(HELPER) == Some("(_)") => "_.unwrap()",
        _ => return node,
    };
    node.children.truncate(1);
    Node::new(head, node.children)
}

/// Takes the direct subexpressions out of an expression.
struct Children(Vec<Node>);

impl VisitMut for Children {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        self.0.push(node(expression));
        *expression = parse_quote!(_);
    }

    /// A function's name belongs to the head of its call.
    fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
        let is_named = matches!(&*call.func, Expr::Path(path) if !path.to_token_stream().to_string().starts_with(HOLE));
        if !is_named {
            self.visit_expr_mut(&mut call.func);
        }
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
    }

    /// A field in shorthand reads as if it were written out.
    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        self.visit_expr_mut(&mut field.expr);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}
}

fn head(tokens: TokenStream) -> String {
    let is_module = |word: &str| {
        let is_number = word.starts_with(['i', 'u', 'f'])
            && (word[1..].parse::<u8>().is_ok() || &word[1..] == "size");
        word.starts_with(|c: char| c.is_lowercase()) && !is_number
    };
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut text, mut rest) = (String::new(), &tokens[..]);
    while let [first, after @ ..] = rest {
        rest = after;
        match (first, after) {
            (
                TokenTree::Ident(word),
                [TokenTree::Punct(a), TokenTree::Punct(b), TokenTree::Ident(_), ..],
            ) if (a.as_char(), b.as_char()) == (':', ':') && is_module(&word.to_string()) => {
                text.truncate(text.trim_end_matches("::").len());
                rest = &after[2..];
            }
            (TokenTree::Group(group), _) => {
                let brackets =
                    proc_macro2::Group::new(group.delimiter(), TokenStream::new()).to_string();
                let (open, close) = brackets.split_at(brackets.len().min(1));
                text.extend([open, &head(group.stream()), close.trim()]);
            }
            (TokenTree::Punct(punct), _) if punct.as_char() == ',' => {}
            _ => text += &first.to_string(),
        }
    }
    text
}
