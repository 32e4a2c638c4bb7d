//! Which of the requested features a package gets, and the `cfg` that its tests then need.

use std::collections::BTreeSet;

use cargo_metadata::Package;

use super::Selection;

/// Every feature named in the selection. Like cargo, it takes commas and spaces as separators.
pub fn requested(selection: &Selection) -> impl Iterator<Item = &str> {
    selection
        .features
        .iter()
        .flat_map(|list| list.split([',', ' ']))
        .filter(|name| !name.is_empty())
}

/// `feature` as cargo takes it when it builds `package` alone, if it concerns that package.
pub fn for_package<'a>(package: &Package, feature: &'a str) -> Option<&'a str> {
    match feature.split_once('/') {
        None => package.features.contains_key(feature).then_some(feature),
        Some((owner, own)) if owner == package.name.as_str() => for_package(package, own),
        Some((owner, _)) => {
            let mut names =
                package.dependencies.iter().map(|d| d.rename.as_ref().unwrap_or(&d.name));
            names.any(|name| name == owner.trim_end_matches('?')).then_some(feature)
        }
    }
}

/// The `cfg` predicate for tests recorded under this selection, unless no feature is on or off.
pub fn gate(package: &Package, selection: &Selection) -> Option<String> {
    let defaults = implied(package, "default");
    let chosen: BTreeSet<&str> = if selection.all_features {
        package.features.keys().map(String::as_str).collect()
    } else {
        let own = requested(selection).filter_map(|feature| for_package(package, feature));
        // `serde/derive` also switches on the package's own `serde`, if it has one.
        let names = own.filter_map(|feature| feature.split('/').next());
        names.filter(|name| package.features.contains_key(*name)).collect()
    };
    let has_defaults = defaults.len() > 1;
    let lacks_defaults =
        has_defaults && selection.no_default_features && !chosen.contains("default");
    let is_implied = |name: &str| {
        chosen.iter().any(|other| *other != name && implied(package, other).contains(name))
    };
    let mut terms: Vec<String> = chosen
        .iter()
        .filter(|name| !is_implied(name))
        .filter(|name| lacks_defaults || !defaults.contains(*name))
        .map(|name| format!("feature = \"{name}\""))
        .collect();
    if lacks_defaults {
        terms.push("not(feature = \"default\")".to_owned());
    } else if has_defaults {
        terms.insert(0, "feature = \"default\"".to_owned());
    }
    if terms.len() > 1 { Some(format!("all({})", terms.join(", "))) } else { terms.pop() }
}

/// A feature and all that it switches on.
fn implied<'a>(package: &'a Package, feature: &'a str) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    let mut waiting = vec![feature];
    while let Some(name) = waiting.pop() {
        if found.insert(name) {
            let entries = package.features.get(name).into_iter().flatten();
            waiting.extend(entries.filter_map(|entry| entry.split('/').next()));
        }
    }
    found
}
