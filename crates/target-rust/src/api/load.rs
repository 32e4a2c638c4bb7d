//! Reads the subject's definitions, and those of the dependencies that its signatures mention.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::routes::Framework;
use super::ty::{Ty, crate_of, is_built_in, is_subject};
use super::world::{Function, Generics, Impl, Visibility, World};
use super::{async_trait, recipes, rustdoc, table};
use crate::Error;
use crate::project::{TestCode, Unit};

/// Documenting a dependency takes seconds. Beyond this many, the rest are taken on trust.
const MOST_DEPENDENCIES: usize = 12;

pub fn world(unit: &Unit, more_crates: &[&str]) -> Result<World, Error> {
    let mut world = World::default();
    let path = unit.rustdoc()?;
    let json = fs::read(&path).map_err(Error::io("read", &path))?;
    let locate = |file: &Path| unit.relative(file).unwrap_or_default();
    rustdoc::add_crate(&mut world, &json, "crate", &locate, &unit.test_code())
        .map_err(Error::Unsupported)?;
    refuse_facade(&world, &unit.crate_name)?;
    let mut crates = needed_crates(&world, unit);
    let more = more_crates.iter().map(ToString::to_string);
    crates.extend(Vec::from_iter(more.filter(|name| !crates.contains(name))));
    for name in crates.iter().take(MOST_DEPENDENCIES) {
        // A dependency that cannot be documented costs only the functions that need it.
        let json = unit.dependency_rustdoc(name).ok().and_then(|path| fs::read(path).ok());
        json.map(|json| {
            rustdoc::add_crate(&mut world, &json, name, &|_| String::new(), &TestCode::default())
        });
    }
    async_trait::add_macro(&mut world, unit);
    table::add_std(&mut world, unit.privacy.uses_sockets);
    if world.types.contains_key("tokio::runtime::builder::Builder") {
        let on_tokio = world.supports.remove("block_on_tokio");
        world.supports.extend(on_tokio.map(|text| ("block_on".to_owned(), text)));
    }
    recipes::install(&mut world, unit);
    Framework::install(&mut world, unit);
    world.canonicalise();
    Ok(world)
}

/// The direct dependencies that were read: each crate's name, and its name in paths.
pub fn direct_dependencies(world: &World, unit: &Unit) -> Vec<(String, String)> {
    let roots = world.modules.keys().filter(|key| !key.contains("::") && &***key != "crate");
    roots.filter_map(|key| Some((key.to_string(), unit.extern_name(key)?.to_owned()))).collect()
}

fn refuse_facade(world: &World, name: &str) -> Result<(), Error> {
    let entries = world.modules.values().flat_map(|module| &module.entries);
    let foreign = entries.map(|entry| crate_of(&entry.target));
    let sources: BTreeSet<&str> =
        foreign.filter(|it| !matches!(*it, "crate" | "std" | "core" | "alloc")).collect();
    if sources.is_empty() || functions(world).any(|function| function.facts.has_body) {
        return Ok(());
    }
    let sources: Vec<String> = sources.iter().map(|source| format!("`{source}`")).collect();
    Err(Error::Unsupported(format!(
        "`{name}` has no functions of its own and only re-exports: run testwright on {}",
        sources.join(", ")
    )))
}

/// Those that most signatures depend on come first.
fn needed_crates(world: &World, unit: &Unit) -> Vec<String> {
    let mut types: Vec<&Ty> = world.aliases.values().map(|alias| &alias.ty).collect();
    let mut generics: Vec<&Generics> = world.traits.values().map(|def| &def.generics).collect();
    for function in functions(world).filter(|function| !function.facts.is_unsafe) {
        types.extend(function.inputs.iter().map(|(_, ty)| ty).chain([&function.output]));
        generics.push(&function.generics);
    }
    let is_marker = |block: &Impl| block.functions.is_empty() && block.associated.is_empty();
    for block in world.impls.iter().filter(|block| !block.derived && !is_marker(block)) {
        types.extend(block.of_trait.iter().chain([&block.owner]));
        types.extend(block.associated.iter().map(|(_, ty)| ty));
        generics.push(&block.generics);
    }
    types.extend(generics.iter().flat_map(|of| &of.predicates).map(|predicate| &predicate.bound));
    // An application's records are mostly written as literals, with times and ids in them.
    let variants = world.types.values().flat_map(|def| &def.variants);
    let records = variants.filter(|it| {
        unit.package.is_application
            && it.fields.iter().all(|it| it.visibility == Visibility::Public)
    });
    types.extend(records.flat_map(|it| &it.fields).map(|field| &field.ty));
    let mut mentions: BTreeMap<String, usize> = BTreeMap::new();
    let mut note = |ty: &Ty| {
        if !is_built_in(ty.key()) && !is_subject(ty.key()) {
            *mentions.entry(crate_of(ty.key()).to_owned()).or_default() += 1;
        }
    };
    types.iter().for_each(|ty| ty.visit(&mut note));
    // A crate such as `serde_core` is reached through the dependency whose name it extends.
    for direct in &unit.dependencies {
        let behind = mentions.iter().filter(|(name, _)| name.starts_with(&format!("{direct}_")));
        if let count @ 1.. = behind.map(|(_, count)| count).sum::<usize>() {
            *mentions.entry(direct.clone()).or_default() += count;
        }
    }
    // Futures that use this runtime panic on any other.
    if unit.extern_name("tokio") == Some("tokio") && functions(world).any(|it| it.facts.is_async) {
        mentions.insert("tokio".to_owned(), usize::MAX);
    }
    let mut needed = Vec::from_iter(mentions);
    needed.sort_by_key(|(name, count)| (Reverse(*count), unit.extern_name(name).is_none()));
    needed.into_iter().map(|(name, _)| name).collect()
}

fn functions(world: &World) -> impl Iterator<Item = &Function> {
    let in_impls =
        world.impls.iter().filter(|block| !block.derived).flat_map(|block| &block.functions);
    let in_traits = world.traits.values().flat_map(|def| &def.functions);
    world.values.values().chain(in_impls).chain(in_traits)
}
