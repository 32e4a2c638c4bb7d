//! Gathers the sources and the documents from which the search of a command line takes its words.

use std::collections::BTreeSet;
use std::path::Path;

use testwright_command::Texts;
use testwright_model::target::Sources;
use testwright_target_common::files;
use testwright_target_common::privacy::Repository;

use super::Built;

/// Where a package or a project keeps its documents.
const FOLDERS: [&str; 3] = ["", "doc", "docs"];

/// `folder` is where the files of the program's spans start. What git ignores is left out.
pub(crate) fn gather(built: &Built, sources: &dyn Sources, root: &Path, folder: &Path) -> Texts {
    let names = BTreeSet::from_iter(built.program.regions.iter().map(|span| &span.file));
    let folders =
        BTreeSet::from([root, folder]).into_iter().flat_map(|top| FOLDERS.map(|it| top.join(it)));
    let mut documents = Vec::from_iter(folders.flat_map(|folder| files::entries(&folder)));
    documents.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    let paths = names.iter().map(|name| folder.join(name)).chain(documents.iter().cloned());
    let repository = Repository::scan(root, paths);
    let read = |path: &Path| {
        let bytes = sources.read(path).filter(|_| !repository.is_private(path))?;
        Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
    };
    let mut texts = Texts::default();
    for (name, text) in names.into_iter().filter_map(|name| Some((name, read(&folder.join(name))?)))
    {
        texts.add_source(name.clone(), &text, built.command.syntax());
    }
    documents.iter().filter_map(|file| read(file)).for_each(|text| texts.add_document(text));
    texts
}
