//! Adds to an API what the text of its functions tells.

use std::collections::BTreeMap;
use std::path::Path;

use testwright_languages::Language;
use testwright_model::{Api, Item, ItemId};

use super::guards;
use crate::package::Part;

/// Where a source speaks of files, functions of these names give what a file system or its machine has chosen.
const OF_A_FILE_SYSTEM: [&str; 6] = ["blksize", "dev", "gid", "ino", "rdev", "uid"];

pub(super) fn with_facts_of_source(part: &Part, mut api: Api) -> Api {
    let mut sources = BTreeMap::new();
    for (at, item) in api.items.iter().enumerate() {
        let file = &item.span.file;
        let source = sources.entry(file).or_insert_with(|| part.source(file).unwrap_or_default());
        api.guards.extend(guards::of(item, source));
        api.processor_bound.extend(asks_about_the_processor(item, source).then(|| ItemId::new(at)));
    }
    api
}

fn asks_about_the_processor(item: &Item, source: &str) -> bool {
    let language = Language::of(Path::new(&item.span.file));
    let words = language.map_or(&[][..], |it| it.facts().about_the_processor);
    let lines = source.lines().take(item.span.end_line as usize);
    let mut own = lines.skip(item.span.line.saturating_sub(1) as usize);
    OF_A_FILE_SYSTEM.contains(&&*item.own_name().to_lowercase()) && source.contains("File")
        || own.any(|line| words.iter().any(|word| line.contains(word)))
}
