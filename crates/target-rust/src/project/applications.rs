//! Tells which members of a workspace are applications, whose API nobody outside depends on.

use std::collections::BTreeSet;

use cargo_metadata::semver::Op;
use cargo_metadata::{Dependency, DependencyKind, Package};

/// The names of the programs that are not published, and of the inner libraries of any program.
pub fn among<'a>(members: &[&'a Package]) -> BTreeSet<&'a str> {
    let is_program = |it: &Package| {
        it.targets.iter().any(|target| {
            // A published library may have a small binary for its tests or its upkeep.
            target.is_bin() && (is_unpublished(it) || target.name == *it.name)
        })
    };
    let (mut reached, mut others): (Vec<&Package>, Vec<_>) =
        members.iter().partition(|it| is_program(it));
    let mut names = BTreeSet::from_iter(
        reached.iter().filter(|it| is_unpublished(it)).map(|it| it.name.as_str()),
    );
    // A library that all its users pin to one release promises nothing to anybody else.
    let is_pinned = |library: &Package| {
        let mut uses = members.iter().flat_map(|user| uses(user, library));
        uses.all(|it| matches!(&it.req.comparators[..], [only] if only.op == Op::Exact))
    };
    while let Some(user) = reached.pop() {
        for library in others.extract_if(.., |it| uses(user, it).next().is_some()) {
            names.extend(
                (is_unpublished(library) || is_pinned(library)).then(|| library.name.as_str()),
            );
            reached.push(library);
        }
    }
    names
}

/// No registry takes a package without a description.
fn is_unpublished(package: &Package) -> bool {
    package.publish.as_ref().is_some_and(Vec::is_empty) || package.description.is_none()
}

fn uses<'a>(user: &'a Package, library: &'a Package) -> impl Iterator<Item = &'a Dependency> {
    let own = user.dependencies.iter().filter(|it| it.kind == DependencyKind::Normal);
    own.filter(|it| it.path.is_some() && it.name == *library.name)
}

#[cfg(test)]
mod tests {
    use crate::project::{Selection, Workspace, files};

    #[test]
    fn the_inner_libraries_of_a_program_count_and_those_for_others_do_not() {
        let folder = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| files::write(&folder.path().join(path), text).unwrap();
        write("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['members/*']");
        let (published, secret) = ("description = 'd'", "description = 'd'\npublish = false");
        for (name, root, keys, dependencies) in [
            ("server", "main.rs", secret, &[("domain", "*"), ("client", "1")][..]),
            ("domain", "lib.rs", "", &[("storage", "*")]),
            ("storage", "lib.rs", secret, &[]),
            ("client", "lib.rs", published, &[]),
            ("tool", "main.rs", published, &[("tool-core", "=1.0.0"), ("client", "=1.0.0")]),
            ("tool-core", "lib.rs", published, &[]),
            ("parser", "bin/fixture.rs", published, &[("parser-core", "=1.0.0")]),
            ("parser-core", "lib.rs", published, &[]),
            ("unused", "lib.rs", secret, &[]),
        ] {
            let line = |(it, version): &(&str, &str)| {
                format!("{it} = {{ path = '../{it}', version = '{version}' }}\n")
            };
            let lines = String::from_iter(dependencies.iter().map(line));
            let package =
                format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'");
            write(
                &format!("members/{name}/Cargo.toml"),
                &format!("{package}\n{keys}\n[dependencies]\n{lines}"),
            );
            write(&format!("members/{name}/src/{root}"), "");
        }
        let packages = Workspace::open(&Selection::at(folder.path())).unwrap().packages;
        let found = packages.iter().filter(|it| it.is_application).map(|it| &it.name);
        assert_eq!(Vec::from_iter(found), ["domain", "server", "storage", "tool-core"]);
    }
}
