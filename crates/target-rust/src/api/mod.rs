//! Works out what a test can call in a subject, and how each call and each value is written.
//!
//! | step | modules |
//! |---|---|
//! | read definitions | `load`, `rustdoc`, `table` into `world` and `ty`; `source`, `documents` |
//! | list what could be called | `items`, `makers`, `stubs`, `fakes`, `recipes`, `async_trait` into `callable`; `names` |
//! | choose types and values | `solve`, `unify`, `candidates`, `graph` |
//! | write expressions | `supply`, `call`, `drive` |
//! | fill the catalog | `plan`, `variations`, `helpers`, `roles`, `routes`, `environment`, `builder`, `shapes`, `loans`, `symbols` |

mod analysis;
mod async_trait;
mod builder;
mod call;
mod callable;
mod candidates;
mod conditions;
mod documents;
mod drive;
mod environment;
mod fakes;
mod graph;
mod helpers;
mod items;
mod load;
mod loans;
mod makers;
pub(crate) mod mocks;
mod names;
mod plan;
mod recipes;
mod roles;
mod routes;
mod rustdoc;
mod shapes;
pub(crate) mod sheets;
mod solve;
mod source;
mod stubs;
mod supply;
mod symbols;
mod table;
mod ty;
mod unify;
mod variations;
pub(crate) mod wide;
mod world;

use std::{fs, thread};

use testwright_model::Item;

use self::analysis::Analysis;
use self::callable::Callable;
pub(crate) use self::drive::COLLECT;
pub(crate) use self::environment::HAS_VARIABLES;
use self::names::{Dialect, Names};
use self::source::Source;
pub(crate) use self::stubs::names_a_stub;
use crate::Error;
use crate::catalog::Catalog;
use crate::project::{Unit, UnitKind, files};

/// The solver recurses once for each goal, and type-level numbers nest deeply.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Gives functions to private items too. A binary's items get them in any case.
    pub private: bool,
}

/// The catalog of a library or a binary, cached for as long as the unit is unchanged.
pub fn read(unit: &Unit, options: &Options) -> Result<Catalog, Error> {
    let private = options.private || unit.kind == UnitKind::Binary;
    let cache = unit.cache.join(if private { "api-private.json" } else { "api-public.json" });
    if let Some(catalog) = fs::read(&cache).ok().and_then(|json| serde_json::from_slice(&json).ok())
    {
        return Ok(catalog);
    }
    let mut catalog = with_analysis(unit, &[], |analysis, mut items| {
        let (source, mut builder) = (Source::read(unit), plan::fill(analysis, &mut items, private));
        builder.add_environments(&source, &items);
        let mut catalog = builder.finish(items);
        analysis.world.framework.inspect(|it| routes::read(*it, &source, &mut catalog));
        catalog
    })?;
    catalog.conditions = conditions::read(unit, &catalog);
    let json =
        serde_json::to_string(&catalog).map_err(|cause| Error::Internal(cause.to_string()))?;
    files::write(&cache, json)?;
    Ok(catalog)
}

/// It also reads `more_crates`, which no signature need mention.
fn with_analysis<T: Send>(
    unit: &Unit,
    more_crates: &[&str],
    work: impl FnOnce(&Analysis, Vec<Item>) -> T + Send,
) -> Result<T, Error> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_BYTES);
        let work = || analyse(unit, more_crates).map(|(analysis, items)| work(&analysis, items));
        let worker = worker.spawn_scoped(scope, work);
        let outcome = worker.map_err(Error::io("start a thread for", &unit.root_file))?.join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn analyse(unit: &Unit, more_crates: &[&str]) -> Result<(Analysis, Vec<Item>), Error> {
    let world = load::world(unit, more_crates)?;
    let dependencies = load::direct_dependencies(&world, unit);
    let is_binary = unit.kind == UnitKind::Binary;
    let dialect = Dialect { is_binary, edition: unit.edition, rust_version: unit.rust_version };
    let names = Names::new(&world, dialect, &dependencies);
    // Stubs and items ask which types implement which traits, but call nothing yet.
    let outline = Analysis::new(world, names, Vec::new());
    let stubs = stubs::design(&outline);
    let source = Source::read(unit);
    let (items, mut callables) =
        items::list(&outline, &|ways| in_world(&outline, &source, unit, ways));
    let Analysis { mut world, mut names, .. } = outline;
    stubs.into_iter().for_each(|stub| stub.install(&mut world, &mut names));
    callables.extend(makers::list(&world));
    callables.extend(recipes::makers(&world, &source, unit));
    Ok((Analysis::new(world, names, callables), items))
}

/// The ways to call an item with the folders, files, servers and applications that a test sets up.
fn in_world(
    analysis: &Analysis,
    source: &Source,
    unit: &Unit,
    ways: Vec<Callable>,
) -> Vec<Callable> {
    if let Some(application) =
        analysis.world.framework.and_then(|it| (it.ways)(analysis, source, &ways[0]))
    {
        return vec![application];
    }
    let uses_files = |file: &str| {
        let text = unit.read(&unit.package_root.join(file)).unwrap_or_default();
        text.contains("fs::") || text.contains("File::")
    };
    // Any other folder would be the project's own.
    let in_folders = Vec::from_iter(ways.iter().flat_map(Callable::with_temporary_folders));
    let ways = if in_folders.is_empty() || !uses_files(&ways[0].facts.span.file) {
        ways
    } else {
        in_folders
    };
    let on_files = ways.iter().filter_map(Callable::with_temporary_files);
    let on_servers =
        ways.iter().filter_map(recipes::with_stand_in).filter(|_| recipes::is_client(unit));
    let further = Vec::from_iter(on_files.chain(on_servers));
    [ways, further].concat()
}
