//! Resolves the paths of one file's tests into imports, and adds the stand-ins that they need.

use std::collections::{BTreeMap, BTreeSet};

use testwright_suite::Draft;

use super::unwrapping;
use crate::catalog::{Catalog, Support, cfg_attribute};
use crate::code::{Code, paths_in};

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
    /// The stand-ins that it imports from the root of its crate.
    pub shared: BTreeSet<String>,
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
    /// The stand-ins that come from the root of the crate.
    shared: BTreeSet<&'a str>,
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
    let mut supports = supports(catalog, drafts.iter().flat_map(|draft| paths_of(draft)).collect());
    supports.retain(|support| !site.shared.contains(&support.name));
    // An import that only a conditional test needs would be unresolved or unused in other builds.
    let is_conditional = |draft: &Draft| draft.attributes.iter().any(|it| it.starts_with("#[cfg("));
    let steady = Vec::from_iter(drafts.iter().copied().filter(|draft| !is_conditional(draft)));
    let is_steady = |it: &&Support| catalog.conditions_of_text(&it.definition.0).is_empty();
    let imports =
        Imports::new(site, &steady, &Vec::from_iter(supports.iter().copied().filter(is_steady)));
    let test = |draft: &&Draft| {
        let (avoided, allows): (Vec<_>, Vec<_>) =
            draft.allows.iter().cloned().partition(|lint| forbidden.contains(lint));
        let allows = (!allows.is_empty()).then(|| format!("#[allow({})]", allows.join(", ")));
        // In a test that raises no such lint, an `unwrap` is the subject's own method.
        let body = imports.resolve(&Code::new(&draft.body));
        let body = if is_conditional(draft) { imports.localise(draft, &body) } else { body };
        let body = if avoided.is_empty() { body } else { unwrapping::avoid(&body, forbidden) };
        let attributes: Vec<String> = ["#[test]".to_owned()]
            .into_iter()
            .chain(draft.attributes.clone())
            .chain(allows)
            .collect();
        format!("{}\nfn {}() {{\n{body}\n}}", attributes.join("\n"), draft.name)
    };
    let tests: Vec<String> = drafts.iter().map(test).collect();
    let fixtures = BTreeMap::from_iter(drafts.iter().flat_map(|draft| &draft.fixtures));
    let definitions = supports.iter().map(|it| (&it.name, &it.definition.0)).chain(fixtures);
    let mut supports = imports.define(catalog, definitions, &tests, forbidden);
    let is_always_used = |name: &str| {
        steady.iter().any(|it| it.fixtures.contains_key(name) || it.body.contains(name))
    };
    for (_, text) in
        supports.iter_mut().filter(|it| steady.len() < drafts.len() && !is_always_used(&it.0))
    {
        *text = unwarned(text);
    }
    let texts = tests.iter().chain(supports.iter().map(|(_, text)| text));
    Rendered {
        imports: imports.lines(&texts.map(String::as_str).collect::<String>()),
        supports,
        tests,
    }
}

/// These stand-ins and all that they need, for the root of a crate of tests. They import nothing.
pub fn shared(
    catalog: &Catalog,
    names: &BTreeSet<String>,
    site: &Site,
    forbidden: &BTreeSet<String>,
) -> Vec<(String, String)> {
    let paths = Vec::from_iter(names.iter().map(|name| format!("self::{name}")));
    let supports = supports(catalog, paths.iter().map(String::as_str).collect());
    let definitions = supports.iter().map(|it| (&it.name, &it.definition.0));
    Imports::new(site, &[], &[]).define(catalog, definitions, &[], forbidden)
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
        shared: BTreeSet::new(),
    };
    let mut supports = supports(catalog, paths_of(draft).collect());
    // They would bury the few lines that matter, and stand in each file of tests with mocks.
    supports.retain(|it| !it.is_of_mocks());
    let imports = Imports::new(&site, &[draft], &supports);
    let body = Code::new(&draft.body);
    let codes = supports.iter().map(|support| &support.definition).chain([&body]);
    let lines: Vec<String> =
        imports.lines("").into_iter().chain(codes.map(|code| imports.resolve(code))).collect();
    lines.join("\n")
}

/// For a support that no test uses in some other build.
pub fn unwarned(support: &str) -> String {
    const ALLOW: &str = "#[allow(dead_code)]\n";
    let mut text = String::new();
    for line in support.split_inclusive('\n') {
        let is_inherent = line.starts_with("impl") && !line.contains(" for ");
        let may_be_dead = is_inherent || line.starts_with("fn ") || line.starts_with("struct ");
        text += if may_be_dead && !text.ends_with(ALLOW) { ALLOW } else { "" };
        text += line;
    }
    text
}

fn paths_of(draft: &Draft) -> impl Iterator<Item = &str> {
    draft.fixtures.values().chain([&draft.body]).flat_map(|text| paths_in(text))
}

/// The stand-ins among the paths, and those that these name in turn.
fn supports<'a: 'p, 'p>(catalog: &'a Catalog, mut paths: Vec<&'p str>) -> Vec<&'a Support> {
    let mut needed = BTreeMap::new();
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
            drafts.iter().flat_map(|draft| paths_of(draft)).chain(traits.iter().copied());
        let in_supports = supports.iter().flat_map(|support| support.definition.paths());
        // The subject's own items have the first claim on a name, and std's are well known by path.
        let mut paths: Vec<&str> =
            in_tests.chain(in_supports.filter(|path| !path.starts_with("std::"))).collect();
        paths.sort_by_key(|path| (!path.starts_with("crate::"), path.matches("::").count(), *path));
        let own = paths.iter().filter_map(|path| path.strip_prefix("self::"));
        let shared: BTreeSet<_> = own.filter(|name| site.shared.contains(*name)).collect();
        let mut named = BTreeMap::new();
        for path in
            paths.into_iter().filter(|path| path.contains("::") && !path.starts_with("self::"))
        {
            let name = last_segment(path);
            let defined = supports.iter().any(|support| support.name == name)
                || shared.contains(name)
                || drafts.iter().any(|it| it.name == name || it.fixtures.contains_key(name));
            // A bare `Error` would be taken for the subject's own.
            let misleading = name == "Error" && path.starts_with("std::");
            if !defined && !misleading && !PRELUDE.contains(&name) && !site.taken.contains(name) {
                named.entry(name).or_insert(path);
            }
        }
        let unnamed =
            traits.into_iter().filter(|path| named.get(last_segment(path)) != Some(path)).collect();
        Self { site, named, unnamed, shared }
    }

    /// Each with its name, and then the helper that they or the `tests` need in place of `unwrap`.
    fn define<'d>(
        &self,
        catalog: &Catalog,
        definitions: impl Iterator<Item = (&'d String, &'d String)>,
        tests: &[String],
        forbidden: &BTreeSet<String>,
    ) -> Vec<(String, String)> {
        let define = |(name, text): (&String, &String)| {
            let definition = unwrapping::avoid(&self.resolve(&Code::new(text)), forbidden);
            // A blank line parts the items of a definition, and the members of an impl.
            let gated = cfg_attribute(catalog.conditions_of_text(text)).map(|gate| {
                format!("{gate}\n{}", definition.replace("\n\n", &format!("\n\n{gate}\n")))
            });
            (name.clone(), gated.unwrap_or(definition))
        };
        let mut defined: Vec<_> = definitions.map(define).collect();
        let mut texts = tests.iter().chain(defined.iter().map(|(_, text)| text));
        if !forbidden.is_empty() && texts.any(|text| text.contains(unwrapping::HELPER)) {
            defined.push((unwrapping::HELPER.to_owned(), unwrapping::HELPER_DEFINITION.to_owned()));
        }
        defined
    }

    /// The body of a conditional test, after the imports that it needs and the file does not have.
    fn localise(&self, draft: &Draft, body: &str) -> String {
        let is_imported = |path: &str| {
            self.unnamed.contains(path) || self.named.get(last_segment(path)) == Some(&path)
        };
        let traits = draft.imports.iter().filter(|path| !is_imported(path));
        let own = paths_of(draft).filter_map(|path| path.strip_prefix("self::"));
        let own =
            own.filter(|name| self.site.shared.contains(*name) && !self.shared.contains(name));
        let lines = (traits.map(|path| format!("use {} as _;\n", self.importable(path))))
            .chain(own.map(|name| format!("use crate::{name};\n")));
        BTreeSet::from_iter(lines).into_iter().chain([body.to_owned()]).collect()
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
        for name in &self.shared {
            modules.entry("crate".to_owned()).or_default().push((*name).to_owned());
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
