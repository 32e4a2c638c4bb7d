//! Lays lines out as files, and tells which part the compiler is complaining about.
//!
//! The public scope is the harness's own crate. Every other scope is a module inside the subject.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use testwright_model::ScopeId;

use super::lines::{Line, Part, SCOPE_MODULE, SHARED_MODULE, crate_alias};
use super::runtime;
use crate::catalog::Catalog;
use crate::project::diagnostics::Diagnostic;
use crate::project::{Edit, Unit, files};

pub const SUBJECT_CRATE: &str = "testwright_subject";

pub struct Sources {
    /// The root of the harness's crate.
    pub main: File,
    /// The modules that go into the subject. Without any, it is compiled as it is.
    pub modules: Vec<File>,
    /// What declares those modules.
    pub edits: Vec<Edit>,
}

#[derive(Clone, PartialEq)]
pub struct File {
    pub path: PathBuf,
    pub text: String,
    /// For each line of the text, what is refused if it does not compile.
    parts: Vec<Option<Part>>,
}

impl Sources {
    pub fn new(unit: &Unit, catalog: &Catalog, lines: &[Line], folder: &Path) -> Self {
        let mut by_scope: BTreeMap<ScopeId, Vec<&Line>> = BTreeMap::new();
        lines.iter().for_each(|line| by_scope.entry(line.scope).or_default().push(line));
        let mut public = by_scope.remove(&ScopeId::PUBLIC).unwrap_or_default();
        let mut sources = Self {
            main: File::new(folder.join("main.rs")),
            modules: Vec::new(),
            edits: Vec::new(),
        };

        sources.main.add(None, &format!("extern crate {SUBJECT_CRATE} as __subject;"));
        if by_scope.is_empty() {
            sources.main.add(None, "use crate as __shared;");
        } else {
            sources.main.add(None, &format!("use self::__subject::{SHARED_MODULE} as __shared;"));
            let is_support = |line: &mut &Line| matches!(line.part, Part::Support(_));
            let supports: Vec<_> = public.extract_if(.., is_support).collect();
            let shared = shared_module(folder, &supports, by_scope.keys());
            sources.declare(shared, &unit.root_file, SHARED_MODULE);
        }
        for (scope, lines) in &by_scope {
            let file = catalog.scopes[scope.index()].file.as_deref();
            let file = file.map_or(unit.root_file.as_path(), Path::new);
            sources.declare(scope_module(folder, *scope, lines), file, SCOPE_MODULE);
        }
        sources.main.add_lines(&public);
        sources.add_main(&public, by_scope.keys());
        sources
    }

    /// The parts to blame for these errors. A scope is blamed only if nothing narrower is.
    pub fn blame(&self, errors: &[Diagnostic]) -> BTreeMap<Part, String> {
        let mut blamed = BTreeMap::new();
        for error in errors {
            let part = error.locations.iter().find_map(|location| {
                let path = files::normalize(&location.file);
                let file =
                    self.modules.iter().chain([&self.main]).find(|file| file.path == path)?;
                file.parts.get(location.line.checked_sub(1)?)?.clone()
            });
            if let Some(part) = part {
                blamed.entry(part).or_insert_with(|| plain(&error.message));
            }
        }
        let is_scope = |part: &Part| matches!(part, Part::Scope(_));
        if !blamed.keys().all(is_scope) {
            blamed.retain(|part, _| !is_scope(part));
        }
        blamed
    }

    fn declare(&mut self, module: File, parent: &Path, name: &str) {
        let text = format!("#[path = {:?}] pub mod {name};\n", module.path.to_string_lossy());
        self.edits.push(Edit::Append { file: parent.to_owned(), text });
        self.modules.push(module);
    }

    fn add_main<'a>(&mut self, public: &[&Line], scopes: impl Iterator<Item = &'a ScopeId>) {
        self.main.add(None, &format!("fn main() {{ __runtime::serve(&[{},", tables(public)));
        for part in scopes.copied().map(Part::Scope) {
            let text = format!("<__shared::{} as __runtime::Scope>::TABLES,", part.type_name());
            self.main.add(Some(part), &text);
        }
        self.main.add(None, "]) }");
    }
}

impl File {
    fn new(path: PathBuf) -> Self {
        let mut file = Self { path, text: String::new(), parts: Vec::new() };
        file.add(None, &format!("extern crate {} as __runtime;", runtime::CRATE_NAME));
        file.add(None, "use self::__runtime::prelude::*;");
        file
    }

    fn add(&mut self, part: Option<Part>, text: &str) {
        self.text.extend([text, "\n"]);
        self.parts.extend(text.split('\n').map(|_| part.clone()));
    }

    fn add_lines(&mut self, lines: &[&Line]) {
        let needs: BTreeSet<&Part> = lines.iter().flat_map(|line| &line.needs).collect();
        for part in needs {
            if let Part::Crate(name) = part {
                self.add(
                    Some(part.clone()),
                    &format!("extern crate {name} as {};", crate_alias(name)),
                );
            }
        }
        lines.iter().for_each(|line| self.add(Some(line.part.clone()), &line.text));
    }
}

/// Holds the public supports, so that each is one type on both sides, and a type for each scope to
/// hang its tables on.
fn shared_module<'a>(
    folder: &Path,
    supports: &[&Line],
    scopes: impl Iterator<Item = &'a ScopeId>,
) -> File {
    let mut file = File::new(folder.join("shared.rs"));
    file.add(None, &format!("use crate as __subject; use crate::{SHARED_MODULE} as __shared;"));
    file.add_lines(supports);
    for scope in scopes {
        file.add(None, &format!("pub struct {};", Part::Scope(*scope).type_name()));
    }
    file
}

fn scope_module(folder: &Path, scope: ScopeId, lines: &[&Line]) -> File {
    let mut file = File::new(folder.join(format!("scope{}.rs", scope.0)));
    file.add(None, &format!("use crate::{SHARED_MODULE} as __shared;"));
    file.add_lines(lines);
    let (name, tables) = (Part::Scope(scope).type_name(), tables(lines));
    let text = format!(
        "impl __runtime::Scope for __shared::{name} {{ const TABLES: __runtime::Tables = {tables}; }}"
    );
    file.add(Some(Part::Scope(scope)), &text);
    file
}

fn tables(lines: &[&Line]) -> String {
    let [mut thunks, mut decoders, mut viewers] = [const { String::new() }; 3];
    for Line { part, .. } in lines {
        let (table, index, role) = match part {
            Part::Thunk(function) => (&mut thunks, function.0, "Thunk"),
            Part::Decoder(ty) => (&mut decoders, ty.0, "Thunk"),
            Part::Viewer(ty) => (&mut viewers, ty.0, "Viewer"),
            Part::Support(_) | Part::Crate(_) | Part::Scope(_) => continue,
        };
        *table += &format!("({index}, <{} as __runtime::{role}>::run), ", part.type_name());
    }
    format!(
        "__runtime::Tables {{ thunks: &[{thunks}], decoders: &[{decoders}], viewers: &[{viewers}] }}"
    )
}

/// A message without the names that only generated code has.
fn plain(message: &str) -> String {
    let noise =
        ["__subject::", "__shared::", "__testwright_shared::", "__testwright::", "__crate_"];
    noise.iter().fold(message.to_owned(), |message, name| message.replace(name, ""))
}
