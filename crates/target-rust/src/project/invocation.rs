//! One recorded compiler command, taken apart so that it can be replayed with changes.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Overlay, files};
use crate::Error;

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub folder: PathBuf,
    /// The crate's root file, which may be relative to `folder`.
    pub root: PathBuf,
    /// What cargo added to the environment.
    pub environment: Vec<(String, String)>,
    /// All that the crate depends on, the nearest first. Known only for a package's own crates.
    pub libraries: Vec<Library>,
    /// The user's wrappers, then the compiler.
    programs: Vec<String>,
    flags: Vec<Flag>,
}

/// A compiled dependency.
#[derive(Clone, Debug)]
pub struct Library {
    pub crate_name: String,
    /// Any one of its files: code, or metadata alone.
    pub file: PathBuf,
    pub is_macro: bool,
    /// Of the file, if the library is the project's own. Cargo rebuilds such a one whenever a source is saved.
    pub digest: Option<String>,
}

/// A flag in its short form where it has one: `-C` with `opt-level=1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    pub name: String,
    pub value: Option<String>,
}

const FLAGS_WITH_VALUE: &[&str] = &[
    "--allow",
    "--cap-lints",
    "--cfg",
    "--check-cfg",
    "--color",
    "--crate-name",
    "--crate-type",
    "--deny",
    "--diagnostic-width",
    "--edition",
    "--emit",
    "--error-format",
    "--extern",
    "--forbid",
    "--force-warn",
    "--json",
    "--out-dir",
    "--remap-path-prefix",
    "--remap-path-scope",
    "--sysroot",
    "--target",
    "--warn",
    "-A",
    "-C",
    "-D",
    "-F",
    "-L",
    "-W",
    "-Z",
    "-l",
    "-o",
];

/// These say where and how cargo wanted its output, or would hide the true paths of sources.
const NEVER_REPLAYED: &[&str] = &[
    "--color",
    "--diagnostic-width",
    "--emit",
    "--error-format",
    "--json",
    "--out-dir",
    "--remap-path-prefix",
    "--remap-path-scope",
    "-Cdebuginfo",
    "-Cextra-filename",
    "-Cincremental",
    "-Clinker-plugin-lto",
    "-Clto",
    "-Cprefer-dynamic",
    "-Csplit-debuginfo",
    "-Cstrip",
    "-Zembed-metadata",
];

/// The first names descriptors of a cargo that has ended; the others were for that build alone.
const OUTLIVED_VARIABLES: &[&str] =
    &["CARGO_MAKEFLAGS", "RUSTC_WRAPPER", "LLVM_PROFILE_FILE", "CARGO_BUILD_BUILD_DIR"];

impl Invocation {
    /// Reads a record as `wrapper/main.rs` writes it.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self::parse(&files::read(path)?))
    }

    /// The command without a root file or outputs, and with the flags that `keep` accepts.
    pub fn replay(&self, keep: impl Fn(&Flag) -> bool) -> Command {
        let mut command = self.replay_with(&self.programs[0], |_| false);
        command.args(&self.programs[1..]).args(self.arguments(keep));
        command
    }

    /// As [`replay`](Self::replay), for a tool that takes the compiler's flags.
    pub fn replay_with(&self, program: impl AsRef<OsStr>, keep: impl Fn(&Flag) -> bool) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).envs(self.environment.iter().cloned());
        command.args(self.arguments(keep));
        command
    }

    pub fn features(&self) -> impl Iterator<Item = &str> {
        let cfgs = self.flags.iter().filter(|flag| flag.name == "--cfg");
        cfgs.filter_map(|flag| flag.value.as_ref()?.strip_prefix("feature=\"")?.strip_suffix('"'))
    }

    /// Gives a replayed command the crate's root file, or the overlay's copy of it.
    pub fn add_root(&self, command: &mut Command, overlay: Option<&Overlay>) {
        match overlay {
            None => command.arg(&self.root),
            Some(overlay) if self.root.is_absolute() => command.arg(overlay.path(&self.root)),
            Some(overlay) => command.current_dir(overlay.path(&self.folder)).arg(&self.root),
        };
    }

    /// Of a crate of unit tests: the same without its `#[test]` functions and their `main`.
    pub fn without_harness(&self) -> Self {
        let mut plain = self.clone();
        plain.flags.retain(|flag| flag.name != "--test");
        plain.flags.push(Flag::new("--cfg", "test"));
        plain
    }

    /// What cargo would run for an integration test of this library, less the dev-dependencies.
    pub fn integration_test(&self, name: &str, root_file: &Path, library: Option<&Path>) -> Self {
        let mut test = Self { root: root_file.to_owned(), ..self.clone() };
        test.flags.retain(|flag| !flag.is_any(&["--crate-name", "--crate-type", "--test", "-l"]));
        let subject = self.value("--crate-name").unwrap_or_default();
        let metadata = library.map(|it| it.with_extension("rmeta")).filter(|file| file.exists());
        for file in library.map(Path::to_owned).into_iter().chain(metadata) {
            test.flags.push(Flag::new("--extern", format!("{subject}={}", file.display())));
        }
        test.flags.extend([
            Flag { name: "--test".to_owned(), value: None },
            Flag::new("--crate-name", name),
            Flag::new("-C", "metadata=test"),
        ]);
        test
    }

    /// Whether its sources are the user's. Cargo caps the lints of whatever it has downloaded.
    pub fn is_local(&self) -> bool {
        self.value("--cap-lints").is_none()
    }

    /// The value of a flag such as `--crate-name`.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.flags.iter().find(|flag| flag.name == name)?.value.as_deref()
    }

    /// Each direct dependency's name in the code, and the first of its files.
    pub fn externs(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        let mut seen = BTreeSet::new();
        self.flags.iter().filter_map(Flag::as_extern).filter(move |(name, _)| seen.insert(*name))
    }

    pub fn has_test_harness(&self) -> bool {
        self.flags.iter().any(|flag| flag.name == "--test")
    }

    /// Whether the crate depends directly on what `library` compiles.
    pub fn links(&self, library: &Self) -> bool {
        self.externs().any(|(_, path)| library.output_like(&path) == path)
    }

    /// The folders in which build scripts left native libraries.
    pub fn native_folders(&self) -> impl Iterator<Item = PathBuf> {
        let paths = self.flags.iter().filter(|flag| flag.name == "-L");
        let paths = paths.filter_map(|flag| flag.value.as_deref());
        let native = paths.filter(|path| !path.starts_with("dependency="));
        native.map(|path| self.folder.join(path.split_once('=').map_or(path, |(_, path)| path)))
    }

    /// Where the dynamic linker must look for what the crate links.
    pub fn dynamic_folders(&self) -> impl Iterator<Item = PathBuf> {
        let linked = self.libraries.iter().filter(|library| !library.is_macro);
        let dynamic = linked.filter(|library| library.file.with_extension("so").exists());
        self.native_folders().chain(dynamic.map(Library::folder))
    }

    /// Tells the crate from all others, and from itself under other features.
    pub fn key(&self) -> String {
        let root = self.root.as_os_str().as_encoded_bytes();
        let place = files::digest([self.output_folder().as_os_str().as_encoded_bytes(), root]);
        format!("{}-{}", self.stem(), &place[..8])
    }

    /// The name of the outputs without prefix or extension.
    fn stem(&self) -> String {
        let mut values = self.flags.iter().filter_map(|flag| flag.value.as_deref());
        let suffix = values.find_map(|value| value.strip_prefix("extra-filename="));
        format!("{}{}", self.value("--crate-name").unwrap_or_default(), suffix.unwrap_or_default())
    }

    /// This command's output of the same kind as `file`.
    pub fn output_like(&self, file: &Path) -> PathBuf {
        let extension = file.extension().unwrap_or_default();
        let is_library =
            ["rlib", "rmeta", "so", "dylib", "a"].iter().any(|known| extension == *known);
        let prefix = if is_library { "lib" } else { "" };
        self.output_folder().join(format!("{prefix}{}", self.stem())).with_extension(extension)
    }

    /// The list of sources that the compiler wrote for cargo.
    pub fn dep_info(&self) -> PathBuf {
        self.output_folder().join(format!("{}.d", self.stem()))
    }

    /// The files that a dep-info text names, absolute but with any `..` still in them.
    pub fn sources_in(&self, dep_info: &str) -> Vec<PathBuf> {
        let rules = dep_info.lines().filter(|line| !line.starts_with('#'));
        let names = rules.filter_map(|line| line.strip_suffix(':'));
        names.map(|name| self.folder.join(name.replace("\\ ", " "))).collect()
    }

    /// Changes with the flags and with every library that the crate is compiled against.
    pub fn fingerprint(&self) -> String {
        self.fingerprint_without(&[])
    }

    /// The same, whatever becomes of the libraries with these names.
    pub fn fingerprint_without(&self, names: &[String]) -> String {
        let is_library = |file: &PathBuf| {
            file.extension().is_some_and(|found| ["a", "o", "so"].iter().any(|it| found == *it))
        };
        let native =
            self.native_folders().flat_map(|folder| files::entries(&folder)).filter(is_library);
        let externs = self.externs().filter(|(name, _)| names.iter().all(|it| it != name));
        let state = |path: PathBuf| {
            let library = self.libraries.iter().find(|it| it.file == path);
            library.and_then(|it| it.digest.clone()).unwrap_or_else(|| files::stamp(&path))
        };
        let libraries = externs.map(|(_, path)| path).chain(native).map(state);
        files::digest(self.arguments(|_| true).into_iter().chain(libraries))
    }

    fn output_folder(&self) -> PathBuf {
        self.folder.join(self.value("--out-dir").unwrap_or_default())
    }

    fn arguments(&self, keep: impl Fn(&Flag) -> bool) -> Vec<String> {
        let own = self.flags.iter().filter(|flag| !flag.is_any(NEVER_REPLAYED));
        let own = own.flat_map(|flag| self.replayed(flag));
        // Cargo names only the folders that this very crate needs. One that depends on it needs more.
        let folders = self.libraries.iter().map(Library::folder);
        let searched = folders.map(|it| Flag::new("-L", format!("dependency={}", it.display())));
        let mut seen = BTreeSet::new();
        let is_new = |flag: &Flag| flag.name != "-L" || seen.insert(flag.value.clone());
        let kept = own.chain(searched).filter(keep).filter(is_new);
        kept.flat_map(|flag| [Some(flag.name), flag.value]).flatten().collect()
    }

    fn replayed(&self, flag: &Flag) -> Vec<Flag> {
        let value = flag.value.as_deref().unwrap_or_default();
        let is_all_there_is = || {
            let name = flag.as_extern().map(|(name, _)| name);
            let externs = self.flags.iter().filter_map(Flag::as_extern);
            externs.filter(|(other, _)| Some(*other) == name).count() == 1
        };
        match (flag.name.as_str(), value.strip_suffix(".rmeta")) {
            // Metadata alone cannot be linked, and the code may come without it.
            ("--extern", Some(stem)) if is_all_there_is() => {
                vec![Flag::new("--extern", format!("{stem}.rlib")), flag.clone()]
            }
            // An overlay runs in another folder.
            ("-L", _) => {
                let (kind, path) = value.split_once('=').unwrap_or(("all", value));
                vec![Flag::new("-L", format!("{kind}={}", self.folder.join(path).display()))]
            }
            _ => vec![flag.clone()],
        }
    }

    fn parse(record: &str) -> Self {
        let fields =
            |letter| record.split('\0').filter_map(move |field| field.strip_prefix(letter));
        let variables = fields('v').filter_map(|field| field.split_once('='));
        let variables = variables.filter(|(name, _)| !OUTLIVED_VARIABLES.contains(name));
        let mut invocation = Self {
            folder: fields('d').collect(),
            environment: variables
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            ..Self::default()
        };
        let mut words = fields('w').peekable();
        while let Some(program) = words.next_if(|word| !word.starts_with('-')) {
            invocation.programs.push(program.to_owned());
        }
        while let Some(word) = words.next() {
            if word.starts_with('-') || !invocation.root.as_os_str().is_empty() {
                invocation.flags.push(Flag::parse(word, &mut words));
            } else {
                invocation.root = word.into();
            }
        }
        invocation
    }
}

impl Library {
    pub fn folder(&self) -> PathBuf {
        self.file.parent().map(Path::to_owned).unwrap_or_default()
    }

    /// Its code, if that can be linked statically.
    pub fn archive(&self) -> Option<PathBuf> {
        Some(self.file.with_extension("rlib")).filter(|file| file.is_file())
    }
}

impl Flag {
    fn new(name: &str, value: impl Into<String>) -> Self {
        Self { name: name.to_owned(), value: Some(value.into()) }
    }

    /// Whether it is one of `names`, where `-Cpanic` stands for `-C` with any value of `panic`.
    pub fn is_any(&self, names: &[&str]) -> bool {
        let option = self.value.as_deref().and_then(|value| value.split('=').next());
        names.iter().any(|name| match name.split_at_checked(2) {
            Some((kind @ ("-C" | "-Z"), wanted)) if !wanted.is_empty() => {
                self.name == kind && option == Some(wanted)
            }
            _ => self.name == *name,
        })
    }

    fn as_extern(&self) -> Option<(&str, PathBuf)> {
        let (name, path) =
            self.value.as_deref().filter(|_| self.name == "--extern")?.split_once('=')?;
        Some((name.rsplit(':').next()?, path.into()))
    }

    fn parse<'a>(word: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> Self {
        let (name, attached) = match word.split_at_checked(2) {
            Some(("--", _)) => word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v))),
            Some((name, value)) if name.starts_with('-') && !value.is_empty() => {
                (name, Some(value))
            }
            _ => (word, None),
        };
        let name = if name == "--codegen" { "-C" } else { name };
        let value = attached.or_else(|| FLAGS_WITH_VALUE.contains(&name).then(|| rest.next())?);
        Self { name: name.to_owned(), value: value.map(str::to_owned) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(words: &str) -> Invocation {
        let words: String = words.split(' ').map(|word| format!("w{word}\0")).collect();
        Invocation::parse(&format!("d/shop\0{words}vCARGO_MAKEFLAGS=-j\0vOUT_DIR=/a=b\0"))
    }

    #[test]
    fn replays_without_outputs_and_with_linkable_libraries() {
        let invocation = recorded(
            "cache rustc --crate-name shop --edition=2021 src/lib.rs --emit=link -Cincremental=x \
             -C extra-filename=-1f --out-dir /out --extern a=/out/liba-2.rmeta -L libs -Dwarnings \
             -Z embed-metadata=no --extern b=/b/libb.so --extern b=/b/libb.rmeta",
        );
        let command = invocation.replay(|_| true);
        let arguments: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
        assert_eq!(command.get_program(), "cache");
        assert_eq!(
            arguments.join(" "),
            "rustc --crate-name shop --edition 2021 --extern a=/out/liba-2.rlib \
             --extern a=/out/liba-2.rmeta -L all=/shop/libs -D warnings --extern b=/b/libb.so \
             --extern b=/b/libb.rmeta"
        );
        assert_eq!(invocation.root, Path::new("src/lib.rs"));
        assert_eq!(invocation.dep_info(), Path::new("/out/shop-1f.d"));
        assert_eq!(invocation.environment, [("OUT_DIR".to_owned(), "/a=b".to_owned())]);
    }

    #[test]
    fn reads_sources_with_spaces() {
        let dep_info = "/out/a.d: src/a\\ b.rs\n\nsrc/a\\ b.rs:\n\n# env-dep:NAME=x:\n";
        assert_eq!(recorded("rustc").sources_in(dep_info), [Path::new("/shop/src/a b.rs")]);
    }
}
