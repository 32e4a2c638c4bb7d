//! Finds the coverage counters in a linked harness, and makes them cheaper to count with.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use object::{Architecture, Object, ObjectSection, ObjectSegment};

use crate::Error;

const COUNTERS: &str = "__llvm_prf_cnts";
const RECORDS: &str = "__llvm_prf_data";

/// Each LLVM version has its own size of data record. All start with the name's hash, and have the
/// distance from the record to its counters as their third word.
const RECORD_SIZES: [usize; 5] = [48, 56, 64, 72, 80];

/// x86-64 for `lock inc qword [rip + distance]`, up to the distance's four bytes.
const LOCKED_INCREMENT: [u8; 4] = [0xf0, 0x48, 0xff, 0x05];
const NO_OPERATION: u8 = 0x90;

/// A function's run of counters.
pub struct Counted {
    pub name: u64,
    pub first: u32,
    pub count: u32,
}

/// The counters' offset in the loaded executable, and the functions that own them, in order.
pub fn counted_functions(executable: &Path) -> Result<(u32, Vec<Counted>), Error> {
    let bytes = fs::read(executable).map_err(Error::io("read", executable))?;
    let file = object::File::parse(&*bytes).map_err(unreadable)?;
    let (Some(records), Some(counters)) = (file.section_by_name(RECORDS), counters(&file)) else {
        return Ok((0, Vec::new()));
    };
    let data = records.data().map_err(unreadable)?;
    let starts_if_sized = |size: usize| -> Option<BTreeMap<u32, u64>> {
        let start = |(index, record): (usize, &[u8])| {
            let (words, _) = record.as_chunks();
            let [name, _, distance] = words.first_chunk()?.map(u64::from_le_bytes);
            let address = (records.address() + (index * size) as u64).wrapping_add(distance);
            Some((counter_at(&counters, address).filter(|_| record.len() == size)?, name))
        };
        data.chunks(size).enumerate().map(start).collect()
    };
    let starts = RECORD_SIZES.into_iter().find_map(starts_if_sized);
    let starts = starts.ok_or_else(|| unreadable("its data records have an unknown layout"))?;
    let ends = starts.keys().skip(1).copied().chain([((counters.end - counters.start) / 8) as u32]);
    let runs = starts.iter().zip(ends);
    let functions = runs.map(|((&first, &name), end)| Counted { name, first, count: end - first });
    let image = file.segments().map(|segment| segment.address()).min().unwrap_or(0);
    Ok(((counters.start - image) as u32, functions.collect()))
}

/// rustc always counts atomically, which takes most of a small function's time, and has no flag
/// against it. This blanks the `lock` prefix of each instruction that increments a counter.
pub fn unlock_counters(executable: &Path) -> Result<(), Error> {
    let mut bytes = fs::read(executable).map_err(Error::io("read", executable))?;
    let file = object::File::parse(&*bytes).map_err(unreadable)?;
    let (Architecture::X86_64, Some(text), Some(counters)) =
        (file.architecture(), file.section_by_name(".text"), counters(&file))
    else {
        return Ok(());
    };
    let Some((start, _)) = text.file_range() else { return Ok(()) };
    let mut prefixes = Vec::new();
    for (offset, instruction) in (0..).zip(text.data().map_err(unreadable)?.windows(8)) {
        let Some(&[a, b, c, d]) = instruction.strip_prefix(&LOCKED_INCREMENT) else { continue };
        let distance = i32::from_le_bytes([a, b, c, d]);
        let target = (text.address() + offset + 8).wrapping_add_signed(distance.into());
        prefixes.extend(counter_at(&counters, target).map(|_| (start + offset) as usize));
    }
    prefixes.into_iter().for_each(|prefix| bytes[prefix] = NO_OPERATION);
    fs::write(executable, bytes).map_err(Error::io("write", executable))
}

fn counters(file: &object::File) -> Option<Range<u64>> {
    let section = file.section_by_name(COUNTERS)?;
    Some(section.address()..section.address() + section.size())
}

fn counter_at(counters: &Range<u64>, address: u64) -> Option<u32> {
    let is_counter = counters.contains(&address) && address.is_multiple_of(8);
    is_counter.then(|| ((address - counters.start) / 8) as u32)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("cannot find the coverage counters of this toolchain: {cause}"))
}
