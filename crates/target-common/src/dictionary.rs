//! Makes a dictionary of the literals that a target has found in a project.

use std::collections::BTreeSet;

use serde::Deserialize;
use testwright_model::{Dictionary, Secrets, Value};

/// The literals of one file or folder, by where they stand.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Found {
    /// As examples in documentation.
    pub shown: Vec<Value>,
    /// In its prose.
    pub mentioned: Vec<Value>,
    pub tests: Vec<Value>,
    pub code: Vec<Value>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// Of examples, and of tokens. It keeps the chance of drawing any one worth having.
    pub entries: usize,
    pub example_bytes: usize,
    pub token_bytes: usize,
}

/// It has no repeats, no empty texts and no secrets.
pub fn join(all: &[Found], use_tests: bool, limits: Limits, secrets: &Secrets) -> Dictionary {
    let shown = all.iter().map(|found| &found.shown[..]);
    let tests = all.iter().filter(|_| use_tests).map(|found| &found.tests[..]);
    let mentioned = all.iter().map(|found| &found.mentioned[..]);
    let code = all.iter().map(|found| &found.code[..]);
    secrets.sift(Dictionary {
        examples: fair_share(
            shown.chain(tests).chain(mentioned),
            limits.entries,
            limits.example_bytes,
        ),
        tokens: fair_share(code, limits.entries, limits.token_bytes),
        programs: Vec::new(),
    })
}

/// If there is too much, the longest lists lose their ends.
fn fair_share<'a>(
    lists: impl Iterator<Item = &'a [Value]>,
    most: usize,
    longest: usize,
) -> Vec<Value> {
    let fits = |value: &Value| match value {
        Value::Text(text) => (1..=longest).contains(&text.len()),
        Value::Bytes(bytes) => (1..=longest).contains(&bytes.len()),
        _ => true,
    };
    let (mut seen, mut entries) = (BTreeSet::new(), Vec::new());
    for list in lists {
        entries.extend(list.iter().filter(|value| fits(value) && seen.insert(*value)).enumerate());
    }
    let mut kept: Vec<usize> = (0..entries.len()).collect();
    kept.sort_by_key(|&index| entries[index].0);
    kept.truncate(most);
    kept.sort_unstable();
    kept.into_iter().map(|index| entries[index].1.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_long_list_does_not_crowd_out_the_others() {
        let long: Vec<Value> = (0..5000).map(Value::Unsigned).collect();
        let short = [Value::Text("last".to_owned())];
        let joined = fair_share([&long[..], &short[..]].into_iter(), 100, 40);
        assert_eq!((joined.len(), joined.last()), (100, short.last()));
    }
}
