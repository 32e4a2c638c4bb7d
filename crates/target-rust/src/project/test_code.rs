//! Finds the code that a crate has only under `cfg(test)`, where its helpers for tests are.

use std::collections::BTreeSet;
use std::path::PathBuf;

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use testwright_model::Span;
use testwright_target_common::Snapshot;

use super::Unit;

/// A module of tests with one of these in its name is there for other modules.
const HELPING: [&str; 8] =
    ["common", "fake", "fixture", "helper", "mock", "support", "testing", "util"];

/// It is empty unless the crate is searched under `cfg(test)`.
#[derive(Default)]
pub struct TestCode {
    /// The files that the crate has in any case.
    files: Option<BTreeSet<String>>,
    items: Vec<Gated>,
}

/// An item under `cfg(test)`.
struct Gated {
    file: String,
    lines: std::ops::RangeInclusive<u32>,
    helps: bool,
    /// The name of a module that has a file of its own.
    module: Option<String>,
}

impl TestCode {
    pub fn holds(&self, span: &Span) -> bool {
        self.is_apart(span) || self.items.iter().any(|it| it.holds(span))
    }

    /// Whether it stands among tests, and not among their shared helpers.
    pub fn is_own_to_tests(&self, span: &Span) -> bool {
        let is_below = |module: &String| span.file.split(['/', '.']).any(|part| part == module);
        let has_it = |it: &Gated| {
            it.holds(span) || self.is_apart(span) && it.module.as_ref().is_some_and(is_below)
        };
        self.holds(span) && !self.items.iter().any(|it| it.helps && has_it(it))
    }

    fn is_apart(&self, span: &Span) -> bool {
        !span.file.is_empty() && self.files.as_ref().is_some_and(|all| !all.contains(&span.file))
    }
}

impl Gated {
    fn holds(&self, span: &Span) -> bool {
        self.file == span.file && self.lines.contains(&span.line)
    }
}

impl Unit {
    pub fn test_code(&self) -> TestCode {
        if self.as_tested.is_none() {
            return TestCode::default();
        }
        let files = Vec::from_iter(
            self.source_files.iter().filter_map(|it| Some((self.relative(it)?, it))),
        );
        let items =
            files.iter().flat_map(|(name, path)| gated(name, &self.read(path).unwrap_or_default()));
        TestCode { items: items.collect(), files: Some(files.into_iter().map(|it| it.0).collect()) }
    }
}

pub(super) fn has_helpers(snapshot: &Snapshot, sources: &[PathBuf]) -> bool {
    let texts = sources.iter().filter_map(|source| snapshot.text(source).ok());
    texts.flat_map(|text| gated("", &text)).any(|it| it.helps)
}

fn gated(file: &str, text: &str) -> Vec<Gated> {
    let mut finder = Finder(file, Vec::new());
    if text.contains("cfg(test)") {
        syn::parse_file(text).iter().for_each(|file| finder.visit_file(file));
    }
    finder.1
}

struct Finder<'a>(&'a str, Vec<Gated>);

impl Finder<'_> {
    /// Says whether the attributes gate it.
    fn note(
        &mut self,
        item: &dyn Spanned,
        attributes: &[syn::Attribute],
        helps: bool,
        module: Option<String>,
    ) -> bool {
        let is_gate = |it: &syn::Attribute| {
            it.path().is_ident("cfg") && it.parse_args::<syn::Ident>().is_ok_and(|it| it == "test")
        };
        let lines = || item.span().start().line as u32..=item.span().end().line as u32;
        let is_gated = attributes.iter().any(is_gate);
        self.1.extend(is_gated.then(|| Gated {
            file: self.0.to_owned(),
            lines: lines(),
            helps,
            module,
        }));
        is_gated
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item(&mut self, item: &syn::Item) {
        let is_gated = match item {
            syn::Item::Mod(it) => {
                let name = it.ident.to_string();
                let helps = HELPING.iter().any(|word| name.contains(word))
                    && !name.starts_with("generated")
                    || it.vis != syn::Visibility::Inherited;
                self.note(item, &it.attrs, helps, Some(name))
            }
            syn::Item::Fn(syn::ItemFn { attrs, .. })
            | syn::Item::Impl(syn::ItemImpl { attrs, .. })
            | syn::Item::Struct(syn::ItemStruct { attrs, .. })
            | syn::Item::Enum(syn::ItemEnum { attrs, .. }) => self.note(item, attrs, true, None),
            _ => false,
        };
        if !is_gated {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.note(function, &function.attrs, true, None);
    }
}
