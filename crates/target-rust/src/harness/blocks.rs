//! The table by which a running harness turns its counters into regions.
//!
//! A block is the regions of one instance of a function that share a sum of counters. The harness
//! knows only blocks.

use std::collections::BTreeMap;
use std::path::Path;

use object::{Object, ObjectSection};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use testwright_model::{RegionId, Span};

use super::compile::Compiled;
use crate::Error;
use crate::coverage::{Instance, Mapping, Sum};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Blocks {
    /// Laid out as `protocol::at::TABLE` says.
    pub table: Vec<u32>,
    /// Those of each block.
    pub regions: Vec<Vec<RegionId>>,
}

/// All regions of the files that `locate` names, and the blocks that lead to them.
pub fn read(
    compiled: &Compiled,
    locate: impl Fn(&Path) -> Option<String>,
) -> Result<(Vec<Span>, Blocks), Error> {
    let read = |path| Mapping::read(path, &locate).map_err(Error::io("read", path));
    let mapping = read(&compiled.executable)?;
    let mut regions = mapping.regions();
    for object in &compiled.objects {
        regions.append(&mut read(object)?.regions());
    }
    let regions = Vec::from_iter(regions);

    let mut instances: FxHashMap<u64, Vec<&Instance>> = FxHashMap::default();
    mapping.instances.iter().for_each(|one| instances.entry(one.name).or_default().push(one));
    let mut table = Table::default();
    for Counted { name, first, count } in counted_functions(&compiled.executable)? {
        let mut blocks: BTreeMap<&Sum, Vec<RegionId>> = BTreeMap::new();
        for (span, sum) in instances.get(&name).into_iter().flatten().flat_map(|one| &one.regions) {
            blocks.entry(sum).or_default().extend(regions.binary_search(span).map(RegionId::new));
        }
        table.add(first, count, blocks);
    }
    Ok((regions, table.finish()))
}

/// A function's run of counters.
struct Counted {
    name: u64,
    first: u32,
    count: u32,
}

#[derive(Default)]
struct Table {
    owners: Vec<u32>,
    instances: Vec<[u32; 2]>,
    first_terms: Vec<u32>,
    terms: Vec<[u32; 2]>,
    regions: Vec<Vec<RegionId>>,
}

impl Table {
    fn add(&mut self, first: u32, count: u32, blocks: BTreeMap<&Sum, Vec<RegionId>>) {
        let start = self.owners.len() as u32;
        self.owners.resize((first + count) as usize, self.instances.len() as u32);
        self.instances.push([start, self.regions.len() as u32]);
        for (sum, regions) in blocks {
            let first_term = self.terms.len();
            let terms = sum.0.iter().filter(|(position, _)| *position < count);
            self.terms.extend(terms.map(|(position, weight)| [first + position, *weight as u32]));
            if self.terms.len() > first_term {
                self.first_terms.push(first_term as u32);
                self.regions.push(regions);
            }
        }
    }

    fn finish(self) -> Blocks {
        let sizes = [self.owners.len(), self.instances.len(), self.regions.len(), self.terms.len()];
        let sizes @ [counters, _, blocks, terms] = sizes.map(|size| size as u32);
        let lists: [&[u32]; 7] = [
            &sizes,
            &self.owners,
            self.instances.as_flattened(),
            &[counters, blocks],
            &self.first_terms,
            &[terms],
            self.terms.as_flattened(),
        ];
        Blocks { table: lists.concat(), regions: self.regions }
    }
}

/// Each LLVM version has its own size of data record. All start with the name's hash, and have the
/// distance from the record to its counters as their third word.
const RECORD_SIZES: [usize; 5] = [48, 56, 64, 72, 80];

/// The functions that have counters, in the order of those.
fn counted_functions(executable: &Path) -> Result<Vec<Counted>, Error> {
    let unreadable = |cause: &str| {
        Error::Unsupported(format!("cannot find the coverage counters of this toolchain: {cause}"))
    };
    let bytes = std::fs::read(executable).map_err(Error::io("read", executable))?;
    let file = object::File::parse(&*bytes).map_err(|error| unreadable(&error.to_string()))?;
    let sections = ["__llvm_prf_data", "__llvm_prf_cnts"].map(|name| file.section_by_name(name));
    let [Some(records), Some(counters)] = sections else { return Ok(Vec::new()) };
    let data = records.data().map_err(|error| unreadable(&error.to_string()))?;

    let starts_if_sized = |size: usize| -> Option<BTreeMap<u32, u64>> {
        let start = |(index, record): (usize, &[u8])| {
            let (words, _) = record.as_chunks();
            let [name, _, distance] = words.first_chunk()?.map(u64::from_le_bytes);
            let address = (records.address() + (index * size) as u64).wrapping_add(distance);
            let offset = address.checked_sub(counters.address())?;
            let fits = record.len() == size && offset < counters.size() && offset % 8 == 0;
            fits.then_some(((offset / 8) as u32, name))
        };
        data.chunks(size).enumerate().map(start).collect()
    };
    let starts = RECORD_SIZES.into_iter().find_map(starts_if_sized);
    let starts = starts.ok_or_else(|| unreadable("its data records have an unknown layout"))?;
    let ends = starts.keys().skip(1).copied().chain([(counters.size() / 8) as u32]);
    let counted =
        |((&first, &name), end): ((&u32, &u64), u32)| Counted { name, first, count: end - first };
    Ok(starts.iter().zip(ends).map(counted).collect())
}
