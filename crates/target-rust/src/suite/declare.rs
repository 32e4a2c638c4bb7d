//! The lines that make cargo compile a generated file: `mod` items and the `[[test]]` entry.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use testwright_model::target::Change;
use testwright_suite::{Family, Kind, Revision, Revisions, with_line_ending};
use testwright_target_common::files::read_if_present;
use toml_edit::DocumentMut;

use super::join::with_allows;
use super::layout::{Host, declares, in_crate_item, is_blank};
use super::{Files, family, split};
use crate::Error;
use crate::project::files;

impl Files<'_> {
    /// Changes that declare the `files`, to be made after those to `test_files`.
    pub(super) fn declarations(
        &self,
        files: &BTreeSet<&Path>,
        test_files: &[Change],
        revisions: &Revisions,
    ) -> Result<Vec<Change>, Error> {
        let (mut changes, mut public) = (Vec::new(), Vec::new());
        let places = Vec::from_iter(files.iter().filter_map(|file| self.place_of(file)));
        for place in &places {
            match &place.host {
                Some(host) => changes.push(self.declare_in_host(host, &place.module)?),
                None => public.push(place.module.as_str()),
            }
        }
        let revision = revisions.get(&self.layout.main_file()).cloned().unwrap_or_default();
        let is_public = |change: &Change| change.path.starts_with(&self.layout.folder);
        if !public.is_empty() || !revision.removed.is_empty() || test_files.iter().any(is_public) {
            changes.push(self.declare_in_main(&public, test_files, &revision)?);
            changes.extend(
                self.declare_in_manifest(&self.layout.target_name(), &self.layout.main_file())?,
            );
        }
        Ok(changes)
    }

    fn declare_in_main(
        &self,
        modules: &[&str],
        test_files: &[Change],
        revision: &Revision,
    ) -> Result<Change, Error> {
        let path = self.layout.main_file();
        let before = read_if_present(&path)?;
        let earlier = before.clone().filter(|text| !is_blank(text));
        let mut text = earlier.unwrap_or(family::header(self.layout.family)).replace("\r\n", "\n");
        let original = text.clone();
        if let Some(root) = split(&text).filter(|_| self.layout.family == Family::Generated) {
            text = self.with_shared_supports(&root, test_files, revision)?;
        }
        if self.unit.edition == 2015 {
            let supports = text.clone();
            let is_used = |name: &&String| {
                let mut public =
                    test_files.iter().filter(|it| it.path.starts_with(&self.layout.folder));
                let path = format!("{name}::");
                supports.contains(&path) || public.any(|file| file.after.contains(&path))
            };
            for name in self.unit.dependencies.iter().filter(is_used).chain([&self.unit.crate_name])
            {
                if !text.contains(&format!("extern crate {name};")) {
                    text = with_line(&text, "extern crate ", name);
                }
            }
        }
        for module in modules {
            if !declares(&text, module) {
                text = with_line(&text, "mod ", module);
            }
        }
        if let Some(file) = split(&text) {
            text = with_allows(&file, &revision.allows);
        }
        let after = match &before {
            Some(before) if text == original => before.clone(),
            _ => {
                let is_crlf = match &before {
                    Some(before) => before.contains("\r\n"),
                    None => self.formatter.wants_crlf(&path)?,
                };
                let earlier = before.as_ref().map(|_| &*original);
                with_line_ending(self.tidy(&path, earlier, text)?, is_crlf)
            }
        };
        Ok(Change { path, before, after })
    }

    pub(crate) fn declare_in_manifest(
        &self,
        name: &str,
        main_file: &Path,
    ) -> Result<Option<Change>, Error> {
        let relative = self.unit.relative(main_file).unwrap_or_default();
        let package = &self.unit.package.metadata;
        let path = PathBuf::from(&package.manifest_path);
        let before = files::read(&path)?;
        let manifest: DocumentMut = before.parse().unwrap_or_default();
        let autotests = manifest.get("package").and_then(|table| table.get("autotests")?.as_bool());
        // In edition 2015, one listed test switches off the discovery of the others.
        let by_default = package.edition.as_str() != "2015" || !manifest.contains_key("test");
        if autotests.unwrap_or(by_default)
            || package.targets.iter().any(|t| t.src_path == main_file)
        {
            return Ok(None);
        }
        let mut listed = manifest.clone();
        let after = match listed.get_mut("test").and_then(|tests| tests.as_array_mut()) {
            Some(inline) => {
                let entry = [("name", name), ("path", &relative)];
                inline.push(toml_edit::InlineTable::from_iter(entry));
                with_line_ending(listed.to_string().replace("\r\n", "\n"), before.contains("\r\n"))
            }
            None => {
                appended(&before, &format!("[[test]]\nname = \"{name}\"\npath = \"{relative}\"\n"))
            }
        };
        Ok(Some(Change { path, before: Some(before), after }))
    }

    fn declare_in_host(&self, host: &Host, module: &str) -> Result<Change, Error> {
        let before = self.unit.read(&host.file)?;
        let item = in_crate_item(module, host.path_attribute.as_deref());
        let after =
            if declares(&before, module) { before.clone() } else { appended(&before, &item) };
        Ok(Change { path: host.file.clone(), before: Some(before), after })
    }
}

/// Adds a paragraph in the text's own line ending, and changes no byte before it.
fn appended(text: &str, paragraph: &str) -> String {
    let gap = match text.replace("\r\n", "\n") {
        text if text.is_empty() || text.ends_with("\n\n") => "",
        text if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    text.to_owned() + &with_line_ending(format!("{gap}{paragraph}"), text.contains("\r\n"))
}

/// Adds `KEYWORD NAME;` after the last line of its kind, so that it takes no one's attributes.
fn with_line(text: &str, keyword: &str, name: &str) -> String {
    let line = format!("{keyword}{name};");
    let mut lines: Vec<&str> = text.lines().collect();
    match lines.iter().rposition(|other| other.starts_with(keyword) && other.ends_with(';')) {
        Some(last) => lines.insert(last + 1, &line),
        None => {
            let supports = split(text)
                .and_then(|file| file.parts.into_iter().find(|it| it.kind != Kind::Import));
            let (head, rest) =
                text.split_at(supports.map_or(text.len(), |first| first.range.start));
            return appended(
                head,
                &format!("{line}\n{}{rest}", if rest.is_empty() { "" } else { "\n" }),
            );
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appends_in_the_files_own_line_ending() {
        assert_eq!(appended("\u{feff}a\r\n// b", "c\nd\n"), "\u{feff}a\r\n// b\r\n\r\nc\r\nd\r\n");
        assert_eq!(appended("a\n", "c\n"), "a\n\nc\n");
    }
}
