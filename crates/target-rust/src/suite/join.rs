//! Prints new tests for a file, and joins the file's parts with their imports and allowances.

use std::collections::BTreeSet;
use std::path::Path;

use testwright_suite::{Draft, Import, Joining, Kind, Part, TestFile};

use super::{Files, mock_support, parse, split};
use crate::Error;
use crate::render::{self, Site};

impl Files<'_> {
    /// The drafts as a formatted file of their own, whose imports do not clash with `parts`.
    pub(super) fn addition(
        &self,
        path: &Path,
        parts: &[&Part],
        drafts: &[&Draft],
        forbidden: &BTreeSet<String>,
    ) -> Result<Option<String>, Error> {
        let mut site = self.site(path, parts);
        loop {
            let file = render::file_avoiding(&self.catalog, drafts, &site, forbidden);
            let supports = file.supports.into_iter().map(|(_, text)| text);
            let paragraphs =
                [file.imports.join("\n")].into_iter().chain(supports).chain(file.tests);
            let text = self.formatter.format(path, &Vec::from_iter(paragraphs).join("\n\n"))?;
            let Some(addition) = split(&text) else { return Ok(None) };
            let known = site.taken.len();
            site.taken.extend(
                addition.imports().filter(|it| clashes(parts, it)).map(|it| it.name.clone()),
            );
            if site.taken.len() == known {
                return Ok(Some(text));
            }
        }
    }

    /// `parts` are those that the file has.
    pub(super) fn site(&self, path: &Path, parts: &[&Part]) -> Site {
        let inside = !path.starts_with(&self.layout.folder);
        Site {
            crate_name: self.unit.crate_name.clone(),
            edition: self.unit.edition,
            inside,
            no_std: inside && self.unit.may_be_no_std(),
            taken: BTreeSet::new(),
            shared: if inside { BTreeSet::new() } else { self.shareable(parts) },
        }
    }

    pub(super) fn joined(&self, joining: Joining) -> Result<String, Error> {
        let Joining { path, original, merged: mut file, printed, revision } = joining;
        if revision.removed.contains(mock_support::NAME) {
            file = self.with_current_mock_support(path, file, original)?;
        }
        let is_known = |import: &Import| original.imports().any(|known| known.path == import.path);
        file = parse(&with_imports(&file, &parse(&printed.without_imports(is_known))?))?;
        file =
            parse(&file.without_imports(|import| revision.removed_imports.contains(&import.path)))?;
        let text = with_allows(&file, &(&revision.allows - &revision.forbidden));
        self.tidy(path, (!original.parts.is_empty()).then_some(&original.text), text)
    }

    /// Formats the whole text, unless the user has laid out the earlier one differently.
    pub(super) fn tidy(
        &self,
        path: &Path,
        earlier: Option<&str>,
        text: String,
    ) -> Result<String, Error> {
        if let Some(earlier) = earlier
            && self.formatter.rustfmt(path, earlier)?.as_deref() != Some(earlier)
        {
            return Ok(text);
        }
        Ok(self.formatter.rustfmt(path, &text)?.unwrap_or(text))
    }
}

pub(super) fn with_allows(file: &TestFile, lints: &BTreeSet<String>) -> String {
    let (preamble, rest) = file.text.split_at(file.preamble_end);
    let allows: String = lints.iter().map(|lint| format!("\n#![allow({lint})]")).collect();
    format!("{preamble}{allows}{rest}")
}

/// Whether the import gives its name another meaning than the parts do.
fn clashes(parts: &[&Part], import: &Import) -> bool {
    let imports = || parts.iter().flat_map(|part| &part.imports);
    let mut names = parts.iter().map(|part| &part.name).chain(imports().map(|known| &known.name));
    import.name != "_"
        && imports().all(|known| known.path != import.path)
        && names.any(|name| *name == import.name)
}

/// Puts the addition's `extern crate` and `use` items behind those of the file.
fn with_imports(file: &TestFile, addition: &TestFile) -> String {
    let is_import = |part: &&Part| part.kind == Kind::Import;
    let is_known = |part: &Part| file.parts.iter().any(|known| known.checksum == part.checksum);
    let lines = addition.without_parts(|part| !is_import(&part) || is_known(part));
    let (at, gap) = match file.parts.iter().take_while(is_import).last() {
        _ if lines.trim().is_empty() => return file.text.clone(),
        Some(last) => {
            let rest_of_line = file.text[last.range.end..].lines().next().unwrap_or_default();
            (last.range.end + rest_of_line.len(), "\n")
        }
        None => (file.preamble_end, "\n\n"),
    };
    format!("{}{gap}{}{}", &file.text[..at], lines.trim(), &file.text[at..])
}
