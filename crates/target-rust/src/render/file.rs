//! Resolves the paths of one file's tests into imports, and adds the stand-ins that they need.

use std::collections::{BTreeMap, BTreeSet};

use testwright_suite::Draft;

use super::unwrapping;
use crate::catalog::{Catalog, Support};
use crate::code::{Code, paths_in};
use crate::mock::GUARD;

/// Importing one of these names would change what the bare name means in other tests.
const PRELUDE: &[&str] = &[
    "AsMut",
    "AsRef",
    "Box",
    "Clone",
    "Copy",
    "Default",
    "DoubleEndedIterator",
    "Drop",
    "Eq",
    "Err",
    "ExactSizeIterator",
    "Extend",
    "Fn",
    "FnMut",
    "FnOnce",
    "From",
    "Into",
    "IntoIterator",
    "Iterator",
    "None",
    "Ok",
    "Option",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Result",
    "Send",
    "Sized",
    "Some",
    "String",
    "Sync",
    "ToOwned",
    "ToString",
    "Vec",
    "drop",
    "std",
    "test",
    "bool",
    "char",
    "str",
    "u8",
    "u16",
    "u32",
    "u64",
    "u128",
    "usize",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
    "isize",
];

/// What the std prelude has and the core one lacks: a sign of its use, and its path below `std`.
const STD_ONLY: &[(&str, &str)] = &[
    ("Box", "boxed::Box"),
    ("String", "string::String"),
    ("Vec", "vec::Vec"),
    (".to_owned(", "borrow::ToOwned"),
    (".to_string(", "string::ToString"),
    ("format!", "format"),
    ("vec!", "vec"),
];

/// The file that tests go into.
pub struct Site {
    pub crate_name: String,
    pub edition: u16,
    /// It is a module of the subject itself.
    pub inside: bool,
    pub no_std: bool,
    /// Names that the file already uses for something else.
    pub taken: BTreeSet<String>,
}

/// Unformatted parts of a file.
pub struct Rendered {
    pub imports: Vec<String>,
    /// Each with its name.
    pub supports: Vec<(String, String)>,
    /// One for each draft.
    pub tests: Vec<String>,
}

struct Imports<'a> {
    site: &'a Site,
    /// The path that each imported name stands for.
    named: BTreeMap<&'a str, &'a str>,
    /// Traits whose names are in use for something else.
    unnamed: BTreeSet<&'a str>,
}

pub fn file(catalog: &Catalog, drafts: &[&Draft], site: &Site) -> Rendered {
    file_avoiding(catalog, drafts, site, &BTreeSet::new())
}

/// As [`file`], where these lints are forbidden. A draft that allows one is printed so that it need not.
pub fn file_avoiding(
    catalog: &Catalog,
    drafts: &[&Draft],
    site: &Site,
    forbidden: &BTreeSet<String>,
) -> Rendered {
    let supports = supports(catalog, drafts);
    let imports = Imports::new(site, drafts, &supports);
    let test = |draft: &&Draft| {
        let (avoided, allows): (Vec<_>, Vec<_>) =
            draft.allows.iter().cloned().partition(|lint| forbidden.contains(lint));
        let allows = (!allows.is_empty()).then(|| format!("#[allow({})]", allows.join(", ")));
        // In a test that raises no such lint, an `unwrap` is the subject's own method.
        let body = imports.resolve(&Code::new(&draft.body));
        let body = if avoided.is_empty() { body } else { unwrapping::avoid(&body, forbidden) };
        let attributes: Vec<String> = ["#[test]".to_owned()]
            .into_iter()
            .chain(draft.attributes.clone())
            .chain(allows)
            .collect();
        format!("{}\nfn {}() {{\n{body}\n}}", attributes.join("\n"), draft.name)
    };
    let tests: Vec<String> = drafts.iter().map(test).collect();
    let define = |support: &&Support| {
        (support.name.clone(), unwrapping::avoid(&imports.resolve(&support.definition), forbidden))
    };
    let mut supports: Vec<_> = supports.iter().map(define).collect();
    let mut texts = tests.iter().chain(supports.iter().map(|(_, text)| text));
    if !forbidden.is_empty() && texts.any(|text| text.contains(unwrapping::HELPER)) {
        supports.push((unwrapping::HELPER.to_owned(), unwrapping::HELPER_DEFINITION.to_owned()));
    }
    let texts = tests.iter().chain(supports.iter().map(|(_, text)| text));
    Rendered {
        imports: imports.lines(&texts.map(String::as_str).collect::<String>()),
        supports,
        tests,
    }
}

/// A draft's statements with their imports and stand-ins, to be pasted into a test.
pub fn snippet(catalog: &Catalog, draft: &Draft, crate_name: &str) -> String {
    let inside = draft.scope != testwright_model::ScopeId::PUBLIC;
    let site = Site {
        crate_name: crate_name.to_owned(),
        edition: 2021,
        inside,
        no_std: false,
        taken: BTreeSet::new(),
    };
    let mut supports = supports(catalog, &[draft]);
    // They would bury the few lines that matter, and stand in each file of tests with mocks.
    supports.retain(|it| !it.name.to_lowercase().starts_with("mock") && it.name != GUARD);
    let imports = Imports::new(&site, &[draft], &supports);
    let body = Code::new(&draft.body);
    let codes = supports.iter().map(|support| &support.definition).chain([&body]);
    let lines: Vec<String> =
        imports.lines("").into_iter().chain(codes.map(|code| imports.resolve(code))).collect();
    lines.join("\n")
}

/// The stand-ins that the drafts name, and those that these name in turn.
fn supports<'a>(catalog: &'a Catalog, drafts: &[&'a Draft]) -> Vec<&'a Support> {
    let mut needed = BTreeMap::new();
    let mut paths: Vec<&str> = drafts.iter().flat_map(|draft| paths_in(&draft.body)).collect();
    while let Some(path) = paths.pop() {
        let support = path
            .strip_prefix("self::")
            .and_then(|name| catalog.supports.iter().find(|support| support.name == name));
        if let Some(support) = support
            && needed.insert(&support.name, support).is_none()
        {
            paths.extend(support.definition.paths());
        }
    }
    needed.into_values().collect()
}

impl<'a> Imports<'a> {
    fn new(site: &'a Site, drafts: &[&'a Draft], supports: &[&'a Support]) -> Self {
        let traits: BTreeSet<&str> =
            drafts.iter().flat_map(|draft| &draft.imports).map(String::as_str).collect();
        let in_tests =
            drafts.iter().flat_map(|draft| paths_in(&draft.body)).chain(traits.iter().copied());
        let in_supports = supports.iter().flat_map(|support| support.definition.paths());
        // The subject's own items have the first claim on a name, and std's are well known by path.
        let mut paths: Vec<&str> =
            in_tests.chain(in_supports.filter(|path| !path.starts_with("std::"))).collect();
        paths.sort_by_key(|path| (!path.starts_with("crate::"), path.matches("::").count(), *path));
        let mut named = BTreeMap::new();
        for path in
            paths.into_iter().filter(|path| path.contains("::") && !path.starts_with("self::"))
        {
            let name = last_segment(path);
            let defined = supports.iter().any(|support| support.name == name)
                || drafts.iter().any(|draft| draft.name == name);
            // A bare `Error` would be taken for the subject's own.
            let misleading = name == "Error" && path.starts_with("std::");
            if !defined && !misleading && !PRELUDE.contains(&name) && !site.taken.contains(name) {
                named.entry(name).or_insert(path);
            }
        }
        let unnamed =
            traits.into_iter().filter(|path| named.get(last_segment(path)) != Some(path)).collect();
        Self { site, named, unnamed }
    }

    fn resolve(&self, code: &Code) -> String {
        let path = |path: &str| {
            if path.starts_with("self::") || self.named.get(last_segment(path)) == Some(&path) {
                return last_segment(path).to_owned();
            }
            let full = self.importable(path);
            // In the first edition, a path in an expression starts from the current module.
            let from_root = self.site.edition == 2015
                && !full.starts_with("crate::")
                && !full.starts_with("self::");
            if from_root { format!("::{full}") } else { full }
        };
        code.expand(path, |index| format!("${index}"))
    }

    /// The `use` lines, one for each module, for a file with this text.
    fn lines(&self, text: &str) -> Vec<String> {
        let mut modules: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let named = self.named.values().map(|path| (path, ""));
        for (path, rename) in named.chain(self.unnamed.iter().map(|path| (path, " as _"))) {
            if let Some((module, name)) = self.importable(path).rsplit_once("::") {
                modules.entry(module.to_owned()).or_default().push(format!("{name}{rename}"));
            }
        }
        let mut lines: Vec<String> = modules
            .into_iter()
            .map(|(module, names)| match &names[..] {
                [only] => format!("use {module}::{only};"),
                _ => format!("use {module}::{{{}}};", names.join(", ")),
            })
            .collect();
        if self.site.no_std {
            let used = STD_ONLY.iter().filter(|(sign, _)| text.contains(sign));
            let prelude = used.map(|(_, path)| {
                format!(
                    "#[allow(unused_imports)]\nuse {};",
                    self.importable(&format!("std::{path}"))
                )
            });
            lines.extend(prelude);
            if text.contains("std::") || lines.iter().any(|line| line.contains("std::")) {
                lines.insert(0, "extern crate std;\n".to_owned());
            }
        }
        lines
    }

    fn importable(&self, path: &str) -> String {
        match path.split_once("::") {
            Some(("crate", rest)) if !self.site.inside => {
                format!("{}::{rest}", self.site.crate_name)
            }
            Some(("std", _)) if self.site.no_std && self.site.edition == 2015 => {
                format!("self::{path}")
            }
            _ => path.to_owned(),
        }
    }
}

fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}
