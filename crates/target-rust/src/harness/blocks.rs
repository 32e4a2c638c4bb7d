//! The table by which a running harness turns its counters into regions.
//!
//! A block is the regions of one instance of a function that share a sum of counters. The harness
//! knows only blocks.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use testwright_model::{RegionId, Span};

use super::compile::Compiled;
use super::conventions::LAST_TERM;
use super::executable::{self, Counted};
use crate::Error;
use crate::coverage::{Instance, Mapping, Sum};
use crate::project::TestCode;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Blocks {
    /// Laid out as [`LAST_TERM`] says.
    pub table: Vec<u32>,
    /// Those of each block.
    pub regions: Vec<Vec<RegionId>>,
}

impl Blocks {
    /// Those of a harness that is not instrumented.
    pub fn none() -> Self {
        Table::default().finish(0)
    }

    pub fn counters(&self) -> usize {
        self.table[1] as usize
    }
}

/// All regions of the files that `locate` names, and the blocks that lead to them.
pub fn read(
    compiled: &Compiled,
    locate: impl Fn(&Path) -> Option<String>,
    test_code: &TestCode,
) -> Result<(Vec<Span>, Blocks), Error> {
    let read = |path| Mapping::read(path, &locate).map_err(Error::io("read", path));
    let mapping = read(&compiled.executable)?;
    let mut regions = mapping.regions();
    for object in &compiled.objects {
        regions.append(&mut read(object)?.regions());
    }
    let regions = Vec::from_iter(regions.into_iter().filter(|span| !test_code.holds(span)));

    let mut instances: FxHashMap<u64, Vec<&Instance>> = FxHashMap::default();
    mapping.instances.iter().for_each(|one| instances.entry(one.name).or_default().push(one));
    let mut table = Table::default();
    let (counters_offset, functions) = executable::counted_functions(&compiled.executable)?;
    for Counted { name, first, count } in functions {
        let mut blocks: BTreeMap<&Sum, Vec<RegionId>> = BTreeMap::new();
        for (span, sum) in instances.get(&name).into_iter().flatten().flat_map(|one| &one.regions) {
            blocks.entry(sum).or_default().extend(regions.binary_search(span).map(RegionId::new));
        }
        table.add(first, count, blocks);
    }
    Ok((regions, table.finish(counters_offset)))
}

#[derive(Default)]
struct Table {
    owners: Vec<u32>,
    instances: Vec<[u32; 3]>,
    terms: Vec<[u32; 2]>,
    regions: Vec<Vec<RegionId>>,
}

impl Table {
    fn add(&mut self, first: u32, count: u32, blocks: BTreeMap<&Sum, Vec<RegionId>>) {
        let instance = self.instances.len() as u32;
        self.instances.push(self.ends());
        self.owners.resize((first + count) as usize, instance);
        for (sum, regions) in blocks {
            let first_term = self.terms.len();
            let terms = sum.0.iter().filter(|(position, _)| *position < count);
            self.terms.extend(terms.map(|(position, weight)| [first + position, *weight as u32]));
            if let Some([counter, _]) = self.terms[first_term..].last_mut() {
                *counter |= LAST_TERM;
                self.regions.push(regions);
            }
        }
    }

    fn ends(&self) -> [u32; 3] {
        [self.owners.len(), self.regions.len(), self.terms.len()].map(|length| length as u32)
    }

    fn finish(self, counters_offset: u32) -> Blocks {
        let ends @ [counters, blocks, terms] = self.ends();
        let header = [counters_offset, counters, self.instances.len() as u32, blocks, terms];
        let (instances, terms) = (self.instances.as_flattened(), self.terms.as_flattened());
        let table = [&header[..], &self.owners, instances, &ends, terms].concat();
        Blocks { table, regions: self.regions }
    }
}
