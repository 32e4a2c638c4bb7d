//! Formats source text as the project's rustfmt would at a given place.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;
use crate::project::{Unit, files, tool};

pub struct Formatter {
    rustfmt: PathBuf,
    edition: u16,
    input: PathBuf,
    /// Verification plans the same files several times.
    known: RefCell<BTreeMap<(PathBuf, String), Option<String>>>,
}

impl Formatter {
    pub fn new(unit: &Unit) -> Self {
        Self {
            rustfmt: unit.toolchain().tool("rustfmt").unwrap_or_else(|| "rustfmt".into()),
            edition: unit.edition,
            input: unit.cache.join("unformatted.rs"),
            known: RefCell::default(),
        }
    }

    /// Formats new text, by built-in rules where rustfmt is missing or fails. Lines end in LF.
    pub fn format(&self, file: &Path, text: &str) -> Result<String, Error> {
        let built_in = || syn::parse_file(text).ok().map(|file| prettyplease::unparse(&file));
        Ok(self.rustfmt(file, text)?.or_else(built_in).unwrap_or_else(|| text.to_owned()))
    }

    /// What rustfmt makes of the text, with lines that end in LF.
    pub fn rustfmt(&self, file: &Path, text: &str) -> Result<Option<String>, Error> {
        Ok(self.run(file, text)?.map(|formatted| formatted.replace("\r\n", "\n")))
    }

    /// Whether the project's settings ask for CRLF in a new file.
    pub fn wants_crlf(&self, file: &Path) -> Result<bool, Error> {
        Ok(self.run(file, "mod a;\n")?.is_some_and(|text| text.ends_with("\r\n")))
    }

    fn run(&self, file: &Path, text: &str) -> Result<Option<String>, Error> {
        // For standard input, rustfmt looks for its settings from the current folder upwards.
        let folder = file.ancestors().find(|folder| folder.is_dir()).unwrap_or(file);
        let key = (folder.to_owned(), text.to_owned());
        if let Some(known) = self.known.borrow().get(&key) {
            return Ok(known.clone());
        }
        files::write(&self.input, text)?;
        let mut command = Command::new(&self.rustfmt);
        command.arg(format!("--edition={}", self.edition)).current_dir(folder);
        let input = File::open(&self.input).map_err(Error::io("read", &self.input))?;
        let output = tool::output_from(command, input.into()).ok();
        let output = output.filter(|output| output.status.success() && !output.stdout.is_empty());
        let formatted = output.and_then(|output| String::from_utf8(output.stdout).ok());
        self.known.borrow_mut().insert(key, formatted.clone());
        Ok(formatted)
    }
}
