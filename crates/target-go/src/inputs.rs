//! Finds all that a package is built from, for the rules on its files and secrets.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use testwright_target_common::privacy::{Inputs, Privacy};
use testwright_target_common::{files, tool};

use crate::Error;
use crate::package::Listing;
use crate::toolchain::{self, Toolchain};

const CHANGES_FILES: &str = concat!(
    r"\b(os|ioutil|syscall|unix)\.(Remove|RemoveAll|Rename|Truncate|Create|OpenFile|WriteFile",
    r#"|OpenRoot|Unlink|Unlinkat|StartProcess|Exec)\b|"os/exec"|(\.|\w*os\w*) "os""#,
);
const USES_SOCKETS: &str = r"\b(net\.(Listen|Dial|Conn\b|TCP|UDP)|http\.(Client|DefaultClient|Get\(|Post|Head\(|NewRequest))";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Dependency {
    dir: PathBuf,
    standard: bool,
    module: Module,
    go_files: Vec<String>,
    cgo_files: Vec<String>,
    embed_files: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Module {
    /// Empty for a module in a folder of the user's.
    version: String,
    replace: Option<Box<Module>>,
}

pub fn privacy(toolchain: &Toolchain, root: &Path, listing: &Listing) -> Result<Privacy, Error> {
    let mut command = toolchain.command(&listing.module.dir, "list");
    command.args(["-deps", "-json=Dir,Standard,Module,GoFiles,CgoFiles,EmbedFiles"]);
    command.arg(&listing.import_path);
    let text = tool::stdout(command, Error::Build)?;

    // The package's Go files differ as soon as the tests are written.
    let is_data = |path: &PathBuf| {
        path.ends_with("testdata") || path.is_file() && path.extension().is_none_or(|it| it != "go")
    };
    let mut inputs = Inputs {
        root: root.to_owned(),
        folders: vec![listing.dir.clone()],
        data: files::entries(&listing.dir).into_iter().filter(is_data).collect(),
        examples: files::entries(&listing.dir).into_iter().filter(|it| it.is_file()).collect(),
        extension: "go",
        changes_files: CHANGES_FILES,
        uses_sockets: USES_SOCKETS,
        ..Inputs::default()
    };
    for dependency in serde_json::Deserializer::from_str(&text).into_iter::<Dependency>() {
        let Dependency { dir, standard, module, go_files, cgo_files, embed_files } =
            dependency.map_err(toolchain::unreadable)?;
        if !standard {
            inputs.has_native_code |= !cgo_files.is_empty();
            let names = go_files.iter().chain(&cgo_files).chain(&embed_files);
            let is_own = module.replace.map_or(module.version, |it| it.version).is_empty();
            let list = if is_own { &mut inputs.own } else { &mut inputs.foreign };
            list.extend(names.map(|name| dir.join(name)));
        }
    }
    Ok(Privacy::new(&inputs))
}
