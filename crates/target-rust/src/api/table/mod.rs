//! What we know of std, for which rustdoc has no JSON, and the stand-ins that tests may define.
//!
//! Each line of a table is one of these:
//!
//! | line | meaning |
//! |---|---|
//! | `use PATH: A B` | short names for the lines that follow |
//! | `@group = a \| b` | a named list |
//! | `for X in a \| @group => LINE` | the line once for each, with `%X` replaced |
//! | `prefer Trait: A \| B` | the types to try for a parameter with that bound |
//! | a Rust item | a type, alias, trait or impl; a free function is a maker of its output |
//!
//! A function's body is its [`Template`](super::world::Template). In a trait, it says how a test
//! reaches the method of that name, and the signature is that of the template. An indented line
//! continues the one before.

mod syntax;

use std::collections::BTreeMap;

use super::world::World;

const TABLES: [&str; 3] =
    [include_str!("types.txt"), include_str!("traits.txt"), include_str!("makers.txt")];

const SOCKETS: &str = include_str!("sockets.txt");
const SUPPORTS: &str = include_str!("supports.txt");

pub fn add_std(world: &mut World, uses_sockets: bool) {
    let mut reader = Reader { world, keys: BTreeMap::new(), groups: BTreeMap::new() };
    for table in TABLES.into_iter().chain(uses_sockets.then_some(SOCKETS)) {
        let joined = table.replace("\n    ", " ");
        let lines = joined.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
        lines.for_each(|line| reader.add_line(line));
    }
    world.makers.retain(|maker| !uses_sockets || maker.inputs.iter().all(|it| &*it.0 != "port"));
    add_supports(world, SUPPORTS);
}

/// Each starts with a line `=== NAME`, and replaces any of that name.
pub fn add_supports(world: &mut World, text: &str) {
    for support in text.split("=== ").skip(1) {
        let (name, text) = support.split_once('\n').expect("a support has a name and a text");
        world.supports.insert(name.to_owned(), text.trim().to_owned());
    }
}

struct Reader<'a> {
    world: &'a mut World,
    keys: BTreeMap<String, String>,
    groups: BTreeMap<String, Vec<String>>,
}

impl Reader<'_> {
    fn add_line(&mut self, line: &str) {
        let split = |text: &'_ str, separator| {
            let (before, after) = text.split_once(separator).expect("the table is well formed");
            (before.to_owned(), after.to_owned())
        };
        if let Some(rest) = line.strip_prefix("use ") {
            let (module, names) = split(rest, ": ");
            for name in names.split_whitespace() {
                let (real, short) = name.split_once('=').unwrap_or((name, name));
                self.keys.insert(short.to_owned(), format!("{module}::{real}"));
            }
        } else if line.starts_with('@') {
            let (group, members) = split(line, " = ");
            self.groups.insert(group, self.members(&members));
        } else if let Some(rest) = line.strip_prefix("for ") {
            let (variable, rest) = split(rest, " in ");
            let (members, body) = split(&rest, " => ");
            for member in self.members(&members) {
                self.add_line(&body.replace(&format!("%{variable}"), &member));
            }
        } else if let Some(rest) = line.strip_prefix("prefer ") {
            let (name, members) = split(rest, ": ");
            let types = self.members(&members).iter().map(|text| self.parse_type(text)).collect();
            self.world.preferred.insert(self.key(&name), types);
        } else {
            self.add_item(line);
        }
    }

    fn members(&self, list: &str) -> Vec<String> {
        let expand = |member: &str| self.groups.get(member).cloned().unwrap_or(vec![member.into()]);
        list.split(" | ").flat_map(expand).collect()
    }
}
