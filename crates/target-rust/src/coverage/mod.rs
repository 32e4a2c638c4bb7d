//! Reads LLVM's coverage mapping and raw profiles, with no LLVM tools.

mod census;
mod objects;
mod sums;
mod symbols;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use llvm_profparser::{CounterMappingRegion, FunctionRecordV3, RegionKind};
use rustc_hash::FxHashMap;
use testwright_model::Span;

use crate::project::files::normalize;
pub use census::{census, items_run};
pub use sums::Sum;
pub use symbols::Symbol;

/// How the counters of one instrumented object file, rlib or executable map to source regions.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// Only those with a region in a file of interest.
    pub instances: Vec<Instance>,
}

/// One instantiation of a function or closure.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The hash of its symbol, by which profiles name it.
    pub name: u64,
    /// Demangled, without hashes.
    pub symbol: String,
    pub regions: Vec<(Span, Sum)>,
}

impl Mapping {
    /// Reads the mapping. `locate` gets each absolute source path and gives the name that spans
    /// carry, or `None` to leave the file out; [`within`] is the usual choice.
    pub fn read(object: &Path, locate: impl Fn(&Path) -> Option<String>) -> io::Result<Self> {
        let infos = objects::mappings(object)
            .map_err(|error| unreadable("the coverage mapping", object, &error))?;
        let mut instances = Vec::new();
        for info in &infos {
            let mut files: FxHashMap<u64, Vec<Option<String>>> = FxHashMap::default();
            for function in &info.cov_fun {
                let files = files.entry(function.header.filenames_ref).or_insert_with_key(|list| {
                    let paths = info.get_files_from_id(*list);
                    paths.iter().map(|path| locate(&normalize(path))).collect()
                });
                let name = info.prof_names.get(&function.header.name_hash);
                instances.extend(Instance::new(function, name.map_or("", String::as_str), files));
            }
        }
        Ok(Self { instances })
    }

    /// The distinct code regions, those of functions that were never instantiated included.
    pub fn regions(&self) -> BTreeSet<Span> {
        let regions = self.instances.iter().flat_map(|instance| &instance.regions);
        regions.map(|(span, _)| span.clone()).collect()
    }

    /// The regions that ran in any instantiation, by any of these `.profraw` files, and the
    /// [symbol](Span::of_symbol) of each function that ran.
    pub fn covered(&self, profiles: &[impl AsRef<Path>]) -> io::Result<BTreeSet<Span>> {
        let mut covered = BTreeSet::new();
        for path in profiles.iter().map(AsRef::as_ref) {
            // A process that died leaves an empty file.
            if path.metadata()?.len() == 0 {
                continue;
            }
            let profile = llvm_profparser::parse(path)
                .map_err(|error| unreadable("the coverage profile", path, &error))?;
            let touched: FxHashMap<u64, &[u64]> = (profile.records().iter())
                .filter(|record| record.counts().iter().any(|count| *count != 0))
                .filter_map(|record| Some((record.name_hash?, record.counts())))
                .collect();
            for instance in &self.instances {
                let Some(counters) = touched.get(&instance.name) else { continue };
                let ran = instance.regions.iter().filter(|(_, sum)| sum.evaluate(counters) > 0);
                covered.extend(ran.map(|(span, _)| span.clone()));
                covered.insert(Span::of_symbol(&instance.symbol));
            }
        }
        Ok(covered)
    }
}

/// The name of `path` relative to `root`, if it lies within.
pub fn within(root: &Path, path: &Path) -> Option<String> {
    path.strip_prefix(root).ok().map(|relative| relative.to_string_lossy().replace('\\', "/"))
}

impl Instance {
    fn new(function: &FunctionRecordV3, mangled: &str, files: &[Option<String>]) -> Option<Self> {
        let mut sums = sums::Expander::new(&function.expressions);
        let locate = |region: &CounterMappingRegion| {
            let span = Span {
                file: files.get(region.file_id)?.clone()?,
                line: region.loc.line_start as u32,
                column: region.loc.column_start as u32,
                end_line: region.loc.line_end as u32,
                end_column: region.loc.column_end as u32,
                ordinal: 0,
            };
            Some((span, sums.expand(region.count)))
        };
        let code = function.regions.iter().filter(|region| region.kind == RegionKind::Code);
        let regions: Vec<_> = code.filter_map(locate).collect();
        (!regions.is_empty()).then(|| {
            // The name of a function that only its object file sees starts with that of the file.
            let mangled = mangled.rsplit([';', ':']).next().unwrap_or(mangled);
            let symbol = format!("{:#}", rustc_demangle::demangle(mangled));
            Self { name: function.header.name_hash, symbol, regions }
        })
    }
}

fn unreadable(what: &str, path: &Path, error: &dyn std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot read {what} in {}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    const SOURCE: &str = "fn sign<T: PartialOrd + Default>(n: T) -> i8 {
    if n > T::default() {
        1
    } else if n < T::default() {
        -1
    } else {
        0
    }
}
fn unused<T>(_: T) {}
fn main() {
    sign(5u8);
    sign(0.0);
}
";

    #[test]
    fn merges_instantiations_and_keeps_unused_functions() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::write(root.join("main.rs"), SOURCE).unwrap();
        let flags = ["main.rs", "-Cinstrument-coverage", "--cap-lints=allow"];
        assert!(Command::new("rustc").args(flags).current_dir(&root).status().unwrap().success());
        let profile = root.join("run.profraw");
        Command::new(root.join("main")).env("LLVM_PROFILE_FILE", &profile).status().unwrap();

        let mapping = Mapping::read(&root.join("main"), |path| within(&root, path)).unwrap();
        let (all, covered) = (mapping.regions(), mapping.covered(&[profile]).unwrap());
        let missed: BTreeSet<_> = all.difference(&covered).map(|span| span.line).collect();
        assert_eq!(missed, BTreeSet::from([5, 10]));
        assert!(all.iter().all(|span| span.file == "main.rs"));
    }
}
