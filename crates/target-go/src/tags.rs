//! Finds the generated files that only a build with other tags compiles.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use testwright_seam::OtherBuild;
use testwright_target_common::{tool, walk};

use crate::package::Listing;
use crate::toolchain::Toolchain;
use crate::{Error, suite};

/// The machine and the toolchain set these, as they do those of systems and processors.
const BUILT_IN: [&str; 8] = ["unix", "cgo", "gc", "gccgo", "race", "msan", "asan", "ignore"];

/// The files of the listed packages, and of any other in or below `top`, by the tags that they need.
pub fn other_builds(
    toolchain: &Toolchain,
    listings: &[Listing],
    top: Option<&Path>,
) -> Result<BTreeMap<OtherBuild, BTreeSet<PathBuf>>, Error> {
    let is_wanted = |file: &Path| file.to_string_lossy().ends_with(suite::SUFFIX);
    let is_foreign = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let is_module = listings.iter().any(|listing| listing.module.dir == folder);
        ["vendor", "testdata"].contains(&&*name)
            || name.starts_with('_')
            || folder.join("go.mod").exists() && !is_module
    };
    let mut texts = match top {
        Some(top) => walk::texts(top, &is_wanted, &is_foreign),
        None => {
            listings.iter().flat_map(|it| walk::texts(&it.dir, &is_wanted, &|_| true)).collect()
        }
    };
    let built = listings.iter().flat_map(|it| it.test_files().map(|name| it.dir.join(name)));
    let built: BTreeSet<PathBuf> = built.collect();
    texts.retain(|(path, text)| testwright_suite::is_current_format(text) && !built.contains(path));
    let mut builds: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    let Some((first, _)) = texts.first() else { return Ok(builds) };
    let mut command = std::process::Command::new(&toolchain.go);
    command.args(["tool", "dist", "list"]).current_dir(first.with_file_name(""));
    let platforms = tool::stdout(command, Error::Usage)?;
    let is_built_in = |tag: &str| {
        BUILT_IN.contains(&tag)
            || tag.contains('.')
            || platforms.split(['/', '\n']).any(|it| it == tag)
    };
    for (path, text) in texts {
        let constraint = text.lines().find_map(|line| line.strip_prefix("//go:build "));
        let mut features = required_tags(constraint.unwrap_or_default());
        features.retain(|tag| !is_built_in(tag));
        if let Some(folder) = path.parent().filter(|_| !features.is_empty()) {
            let package = folder.display().to_string();
            let build = OtherBuild { package, features, no_default_features: false };
            builds.entry(build).or_default().insert(path);
        }
    }
    Ok(builds)
}

/// The tags that the constraint does not negate.
fn required_tags(constraint: &str) -> Vec<String> {
    let spaced = constraint.replace('(', " ( ").replace(')', " ) ").replace('!', " ! ");
    let spaced = spaced.replace("&&", " ").replace("||", " ");
    let (mut tags, mut groups, mut is_negated) = (BTreeSet::new(), Vec::new(), false);
    for word in spaced.split_whitespace() {
        match word {
            "!" => {
                is_negated = !is_negated;
                continue;
            }
            "(" => groups.push(is_negated),
            ")" => drop(groups.pop()),
            tag => tags.extend((!is_negated).then(|| tag.to_owned())),
        }
        is_negated = groups.last() == Some(&true);
    }
    Vec::from_iter(tags)
}

#[cfg(test)]
mod tests {
    #[test]
    fn negated_tags_are_not_required() {
        let tags = super::required_tags("pro && !(lite || !full) && (b||a) && !purego");
        assert_eq!(tags, ["a", "b", "full", "pro"]);
    }
}
