//! Takes the helpers that a model's answers left in a generated file back into the catalog.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use testwright_model::{Mode, Param, ScopeId, TypeId};
use testwright_suite::{Part, TestFile};
use testwright_target_common::answers::revive_items;

use super::helper::{call_of, enter};
use super::values;
use crate::catalog::{CallSyntax, Catalog, Support};
use crate::code::Code;

/// Those that this test calls.
pub fn helpers_of<'a>(file: &'a TestFile, test: &'a Part) -> impl Iterator<Item = &'a Part> {
    let is_helper = |part: &&Part| !part.is_test() && part.name.starts_with("make_");
    file.parts.iter().filter(is_helper).filter(|part| test.words.contains(&part.name))
}

/// `None` if the catalog has it already, or no longer has its types.
pub fn adopt(
    catalog: &mut Catalog,
    crate_name: &str,
    file: &TestFile,
    helper: &Part,
) -> Option<()> {
    catalog.supports.iter().all(|support| support.name != helper.name).then_some(())?;
    let text = &file.text[helper.range.clone()];
    let signature = syn::parse_str::<syn::ItemFn>(text).ok()?.sig;
    let syn::ReturnType::Type(_, result) = &signature.output else { return None };
    let dense = |text: &str| text.replace(|c: char| c.is_whitespace() || c == ',', "");
    let result =
        dense(&marked(&text[syn::spanned::Spanned::span(result).byte_range()], crate_name, file));
    let is_result = |name: &Code| dense(&name.0) == result;
    let ty =
        TypeId::new(catalog.types.iter().position(|ty| ty.name.as_ref().is_some_and(is_result))?);
    let mut params = Vec::new();
    for input in &signature.inputs {
        let syn::FnArg::Typed(input) = input else { return None };
        let name = dense(&input.ty.to_token_stream().to_string()).replace("'static", "");
        let ty = values::literal_type(catalog, &name)?;
        params.push(Param::new(input.pat.to_token_stream().to_string(), ty, Mode::Owned));
    }
    // It can stand wherever a function that takes its value can.
    let takers = catalog.api.functions.iter().filter(|it| it.params.iter().any(|it| it.ty == ty));
    let scope = takers.map(|function| function.scope).min().unwrap_or(ScopeId::PUBLIC);
    let (name, definition) = (helper.name.clone(), Code::new(marked(text, crate_name, file)));
    let syntax = CallSyntax {
        expression: call_of(&name, &params),
        label: name.trim_start_matches("make_").to_owned(),
        inferred: vec![true; params.len()],
        ..CallSyntax::default()
    };
    enter(catalog, format!("answer {name}"), params, ty, scope, syntax);
    catalog.supports.push(Support { name, definition, scope });
    revive_items(&mut catalog.api);
    Some(())
}

/// The text as [`Code`], with the paths that the file imports and those that lead into the subject.
fn marked(text: &str, crate_name: &str, file: &TestFile) -> String {
    let mut starts = Vec::new();
    starts_of_paths(text.parse().unwrap_or_default(), &mut starts);
    let (mut code, mut done) = (String::new(), 0);
    for start in starts {
        let rest = &text[start..];
        let end = rest.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        let segments = Vec::from_iter(rest[..end.unwrap_or(rest.len())].split("::"));
        let (length, path) = match file.imports().find(|import| import.name == segments[0]) {
            Some(import) => (segments[0].len(), import.path.clone()),
            None if segments.len() > 1 && [crate_name, "crate"].contains(&segments[0]) => {
                let ty = segments.iter().position(|it| it.starts_with(char::is_uppercase));
                let path = segments[..ty.map_or(segments.len(), |at| at + 1)].join("::");
                let path = path.trim_end_matches(':').to_owned();
                (path.len(), path)
            }
            None => continue,
        };
        let path = match path.split_once("::") {
            Some((first, below)) if first == crate_name => format!("crate::{below}"),
            _ => path,
        };
        code += &format!("{}«{path}»", text[done..start].replace('$', "$$"));
        done = start + length;
    }
    code + &text[done..].replace('$', "$$")
}

/// Where the words start that follow no `.` and no `::`.
fn starts_of_paths(stream: TokenStream, starts: &mut Vec<usize>) {
    let mut before = String::new();
    for token in stream {
        match &token {
            TokenTree::Group(group) => starts_of_paths(group.stream(), starts),
            TokenTree::Ident(word) if before != "." && !before.ends_with("::") => {
                starts.push(word.span().byte_range().start);
            }
            _ => {}
        }
        match token {
            TokenTree::Punct(punct) if punct.as_char() != '?' => before.push(punct.as_char()),
            _ => before.clear(),
        }
    }
}
