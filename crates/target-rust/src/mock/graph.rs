//! The subject's call graph: which callees are worth replacing, and which of them lie nearest.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use testwright_model::mock::Request;
use testwright_model::{Item, ItemId};
use testwright_target_common::callees::Callees;

use super::effects::{self, Distances, Effects};
use super::ir::{Definition, Inlining};
use super::objects::Known;

pub struct Graph {
    nodes: Vec<Node>,
}

/// One instantiation of a function together with its closures, or a constant such as a vtable.
struct Node {
    /// Demangled.
    name: String,
    /// The item within which it is defined.
    item: Option<ItemId>,
    /// `None` if the subject only declares it.
    inlining: Option<Inlining>,
    is_sink: bool,
    effects: Effects,
    /// Each with the number of places that call it.
    callees: BTreeMap<usize, u32>,
}

/// A function that the subject calls, and that a test should be able to replace.
pub struct Callee {
    /// Demangled, with its type arguments.
    pub symbol: String,
    /// The path by which the user knows it.
    pub name: String,
    pub item: Option<ItemId>,
    pub is_named: bool,
    /// Otherwise it is only the exit of one that is.
    pub is_allowed: bool,
    pub is_always_inlined: bool,
    /// A test outside the subject might get a copy of its own, which the subject does not call.
    pub is_copied: bool,
    pub effects: Effects,
    /// The nodes of the calls below it that leave the project for the network, a process or a file.
    pub exits: BTreeSet<usize>,
    pub node: usize,
}

impl Graph {
    pub fn new(items: &[Item], definitions: Vec<Definition>, known: &Known) -> Self {
        let mut by_file: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (position, item) in items.iter().enumerate() {
            by_file.entry(&item.span.file).or_default().push(position);
        }
        let mut reader = Reader::new(known);
        for definition in &definitions {
            let (node, is_whole) = reader.node(&definition.symbol);
            for reference in &definition.references {
                // Awaiting a future names both its function and that function's closure.
                let (callee, is_call) = reader.node(reference);
                *reader.nodes[node].callees.entry(callee).or_default() += u32::from(is_call);
            }
            let node = &mut reader.nodes[node];
            let own = if is_whole { definition.inlining } else { Inlining::Unmarked };
            node.inlining = node.inlining.max(Some(own));
            if let Some((file, line)) =
                definition.place.as_ref().filter(|_| is_whole || node.item.is_none())
            {
                let in_file = by_file.get(&**file).map_or(&[][..], Vec::as_slice);
                node.item = item_at(items, in_file, *line, &node.name).or(node.item);
            }
        }
        let mut graph = Self { nodes: reader.nodes };
        graph.find_foreign_effects(reader.distances);
        graph.find_own_effects();
        graph
    }

    /// The named ones first, then the subject's own.
    pub fn callees(&self, items: &[Item], request: &Request) -> Vec<Callee> {
        let called = self.own_nodes().flat_map(|(node, _)| self.neighbours(node).into_keys());
        let mut callees = Vec::new();
        for position in called.collect::<BTreeSet<_>>() {
            let node = &self.nodes[position];
            let path = effects::path_of(&node.name);
            let item = node.item.map(|item| &items[item.index()]);
            // A nested function lies within an item, and a constant has no path.
            if item.is_some_and(|item| !is_namesake(item, &path)) || !path.contains("::") {
                continue;
            }
            let name = item.map_or(path, Item::path);
            let is_named = (request.is_named)(&name);
            if is_named || node.effects.any() {
                callees.push(Callee {
                    symbol: node.name.clone(),
                    name,
                    item: node.item,
                    is_named,
                    is_allowed: is_named || request.effectful,
                    is_always_inlined: node.inlining == Some(Inlining::Always),
                    is_copied: node.inlining >= Some(Inlining::Hinted)
                        || node.item.is_none() && node.inlining.is_some(),
                    effects: node.effects,
                    exits: self.exits(position),
                    node: position,
                });
            }
        }
        let allowed = callees.iter().filter(|callee| callee.is_allowed);
        let exits: BTreeSet<usize> = allowed.flat_map(|callee| callee.exits.clone()).collect();
        callees.retain(|callee| callee.is_allowed || exits.contains(&callee.node));
        callees.sort_by_key(|it| (!it.is_named, it.item.is_none(), it.symbol.clone()));
        callees
    }

    pub fn own_nodes(&self) -> impl Iterator<Item = (usize, ItemId)> {
        self.nodes.iter().enumerate().filter_map(|(position, node)| Some((position, node.item?)))
    }

    /// The graph of the subject's own calls, with these nodes replaced.
    pub fn with_replaced(&self, replaced: impl Iterator<Item = usize>) -> Callees {
        let mut calls = vec![Vec::new(); self.nodes.len()];
        self.own_nodes().for_each(|(node, _)| calls[node].extend(self.neighbours(node)));
        Callees::new(calls, replaced, u32::MAX)
    }

    fn exits(&self, start: usize) -> BTreeSet<usize> {
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![start]);
        while let Some(node) = waiting.pop() {
            if self.nodes[node].item.is_some() {
                let callees = self.neighbours(node).into_keys();
                waiting.extend(
                    callees.filter(|it| self.nodes[*it].effects.is_confined && seen.insert(*it)),
                );
            }
        }
        seen.retain(|node| self.nodes[*node].item.is_none());
        seen
    }

    /// What a node of the subject calls: foreign functions, also through std's adapters, and the
    /// subject's own through any foreign code. Each with the number of places.
    fn neighbours(&self, start: usize) -> BTreeMap<usize, u32> {
        let mut found = BTreeMap::new();
        let (mut seen, mut waiting) = (BTreeSet::from([start]), vec![(start, true)]);
        while let Some((caller, is_direct)) = waiting.pop() {
            for (&position, &count) in &self.nodes[caller].callees {
                let callee = &self.nodes[position];
                let counts =
                    caller == start || callee.item.is_some() || is_direct && callee.is_sink;
                if counts && position != start {
                    *found.entry(position).or_default() += count;
                }
                if callee.item.is_none() && !callee.is_sink && seen.insert(position) {
                    waiting.push((position, is_direct && is_adapter(&callee.name)));
                }
            }
        }
        found.values_mut().for_each(|count: &mut u32| *count = (*count).max(1));
        found
    }

    /// What a foreign function does only by calling back into the subject is not its own.
    fn find_foreign_effects(&mut self, mut distances: Vec<Distances>) {
        let mut callers = vec![Vec::new(); self.nodes.len()];
        for (position, node) in self.nodes.iter().enumerate() {
            if node.item.is_none() && !node.is_sink && !effects::is_destructor(&node.name) {
                node.callees.keys().for_each(|callee| callers[*callee].push(position));
            }
        }
        effects::spread(&mut distances, &callers);
        self.nodes.iter_mut().zip(distances).for_each(|(node, it)| node.effects = it.effects());
    }

    fn find_own_effects(&mut self) {
        let mut callers = vec![Vec::new(); self.nodes.len()];
        for (node, _) in self.own_nodes() {
            self.neighbours(node).keys().for_each(|callee| callers[*callee].push(node));
        }
        let mut waiting: Vec<usize> = (0..self.nodes.len()).collect();
        while let Some(callee) = waiting.pop() {
            for &caller in &callers[callee] {
                let joint = self.nodes[caller].effects.join(self.nodes[callee].effects);
                if std::mem::replace(&mut self.nodes[caller].effects, joint) != joint {
                    waiting.push(caller);
                }
            }
        }
    }
}

/// Gives each symbol its node.
struct Reader<'a> {
    known: &'a Known,
    nodes: Vec<Node>,
    distances: Vec<Distances>,
    by_name: FxHashMap<String, usize>,
    by_symbol: FxHashMap<&'a str, (usize, bool)>,
}

impl<'a> Reader<'a> {
    fn new(known: &'a Known) -> Self {
        let (nodes, distances, by_name, by_symbol) = Default::default();
        Self { known, nodes, distances, by_name, by_symbol }
    }

    /// The node, and whether the symbol is the function itself rather than one of its closures.
    fn node(&mut self, symbol: &'a str) -> (usize, bool) {
        if let Some(found) = self.by_symbol.get(symbol) {
            return *found;
        }
        let name = effects::function_of(symbol);
        let is_whole = name == format!("{:#}", rustc_demangle::demangle(symbol));
        let position = *self.by_name.entry(name.clone()).or_insert(self.nodes.len());
        if position == self.nodes.len() {
            let sink = effects::sink(&name);
            self.distances.push(sink.map_or(Distances::NONE, Distances::at));
            let (item, inlining, effects, callees) = Default::default();
            self.nodes.push(Node {
                name,
                item,
                inlining,
                is_sink: sink.is_some(),
                effects,
                callees,
            });
        }
        if let Some(distances) = self.known.get(symbol).filter(|_| !self.nodes[position].is_sink) {
            self.distances[position] = *distances;
        }
        *self.by_symbol.entry(symbol).or_insert((position, is_whole))
    }
}

/// Of the items around the line, the one of that name, and otherwise the innermost.
fn item_at(items: &[Item], in_file: &[usize], line: u32, name: &str) -> Option<ItemId> {
    let path = effects::path_of(name);
    let holds = |at: &&usize| (items[**at].span.line..=items[**at].span.end_line).contains(&line);
    let rank = |at: &&usize| {
        let item = &items[**at];
        (path.ends_with(&format!("::{}", item.name)), is_namesake(item, &path), item.span.line)
    };
    in_file.iter().filter(holds).max_by_key(rank).map(|at| ItemId::new(*at))
}

fn is_namesake(item: &Item, path: &str) -> bool {
    item.name.rsplit("::").next() == path.rsplit("::").next()
}

fn is_adapter(name: &str) -> bool {
    let path = name.trim_start_matches('<');
    ["core::", "alloc::", "std::"].iter().any(|start| path.starts_with(start))
        || name.contains(" as core::ops::function::")
}
