//! The generated files of a package, and the features under which each was recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Meta, Token};
use testwright_seam::OtherBuild;
use testwright_suite::is_current_format;
use testwright_target_common::walk;

use crate::project::Package;

/// Those that this version may change, with their texts.
pub fn generated_files(package_root: &Path) -> Vec<(PathBuf, String)> {
    let is_rust = |file: &Path| file.extension().is_some_and(|extension| extension == "rs");
    // Another package, or a target directory. Cargo does not tag one that we made before it.
    let marks = ["Cargo.toml", "CACHEDIR.TAG", "testwright/lock"];
    let is_foreign = |folder: &Path| marks.iter().any(|mark| folder.join(mark).exists());
    let mut files = walk::texts(package_root, &is_rust, &is_foreign);
    files.retain(|(_, text)| is_current_format(text));
    files
}

/// The files whose `cfg` is not the `selected` one, by the features that make it hold.
pub fn other_builds(
    package: &Package,
    selected: Option<&str>,
) -> BTreeMap<OtherBuild, BTreeSet<PathBuf>> {
    let selected = selected.and_then(|gate| build_for(package, &syn::parse_str(gate).ok()?));
    let mut builds: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (path, text) in generated_files(&package.root) {
        let attributes = syn::parse_file(&text).map(|file| file.attrs).unwrap_or_default();
        let gate = attributes.iter().find(|attribute| attribute.path().is_ident("cfg"));
        let build = gate.and_then(|gate| build_for(package, &gate.parse_args().ok()?));
        if let Some(build) = build.filter(|build| Some(build) != selected.as_ref()) {
            builds.entry(build).or_default().insert(path);
        }
    }
    builds
}

/// `None` for a predicate that we did not write, or that names a feature which is gone.
fn build_for(package: &Package, gate: &Meta) -> Option<OtherBuild> {
    let terms: Vec<Meta> = match gate {
        Meta::List(list) if list.path.is_ident("all") => {
            Vec::from_iter(list.parse_args_with(Punctuated::<_, Token![,]>::parse_terminated).ok()?)
        }
        only => vec![only.clone()],
    };
    let mut build = OtherBuild { package: package.name.clone(), ..OtherBuild::default() };
    for term in terms {
        let term = term.to_token_stream().to_string().replace(' ', "");
        match term.strip_prefix("feature=").map(|name| name.trim_matches('"')) {
            Some("default") => {}
            Some(name) if package.metadata.features.contains_key(name) => {
                build.features.push(name.to_owned());
            }
            None if term == "not(feature=\"default\")" => build.no_default_features = true,
            _ => return None,
        }
    }
    Some(build)
}
