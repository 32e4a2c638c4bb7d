//! Counts the regions of a unit as `cargo test` compiles it, whatever a harness can call.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use testwright_model::target::Census;
use testwright_model::{ItemId, Span};

use super::Mapping;
use super::symbols::Items;
use crate::catalog::Catalog;
use crate::project::Unit;
use crate::{Error, verify};

pub fn census(unit: &Unit, catalog: &Catalog) -> Result<Census, Error> {
    let library = verify::library(unit, testwright_suite::Profile::Measured)?;
    // Cargo reads the files in place, so it must do this before one can be saved during a search.
    unit.tests_with_measured_library();
    let sources: BTreeSet<_> = unit.package_sources().into_iter().collect();
    let locate = |path: &Path| unit.relative(path).filter(|_| sources.contains(path));
    let mapping = Mapping::read(&library, locate).map_err(Error::io("read", &library))?;

    let items = Items::new(&catalog.symbols);
    let mut expansions: BTreeMap<ItemId, BTreeSet<Span>> = BTreeMap::new();
    for instance in &mapping.instances {
        if let Some(item) = items.find(&instance.symbol) {
            let spans = instance.regions.iter().map(|(span, _)| span.clone());
            expansions.entry(item).or_default().extend(spans);
        }
    }
    // One call of a macro may make several functions, and may be given their bodies.
    let mut sharers: BTreeMap<&Span, usize> = BTreeMap::new();
    catalog.api.items.iter().for_each(|item| *sharers.entry(&item.span).or_default() += 1);
    expansions.retain(|item, regions| {
        let span = &catalog.api[*item].span;
        sharers[span] > 1 || !regions.iter().any(|region| span.contains(region))
    });
    let regions = mapping.regions().into_iter().map(|span| (span, 1)).collect();
    Ok(Census { regions, expansions })
}

/// The items of which some tests ran a function, given all that those tests cover.
pub fn items_run(catalog: &Catalog, covered: &BTreeSet<Span>) -> BTreeSet<ItemId> {
    let items = Items::new(&catalog.symbols);
    covered.iter().filter_map(|span| items.find(span.as_symbol()?)).collect()
}
