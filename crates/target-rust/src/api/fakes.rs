//! Writes the methods of a *fake*: a store in memory, for a trait that saves and finds records.
//!
//! Unlike a stub it remembers, so that a test can create something and then fetch it.

use super::analysis::Analysis;
use super::async_trait;
use super::names::escape;
use super::ty::{CLONE, Head, Name, OPTION, PARTIAL_EQ, RESULT, Ty, VEC, is_subject, last_segment};
use super::world::{FieldDef, Function, Impl, TraitDef, Visibility, World};

/// The fake's one field, a `Mutex<Vec<_>>`.
pub const ROWS: &str = "rows";

const LOCKED: &str = "self.rows.lock().unwrap()";

pub const PREFIX: &str = "self::Fake";

/// Whether a store is one that the project itself keeps in memory.
pub fn is_in_memory(store: &Ty) -> bool {
    ["Memory", "Mem", "Fake"].iter().any(|word| last_segment(store.key()).contains(word))
}

/// Whether the impl is that of a store on a disk or in a database, for which there is a fake. Its own
/// methods get tests, but as an argument it would slow the search tenfold.
pub fn is_replaced(world: &World, block: &Impl) -> bool {
    let has_fake =
        |bound: &Ty| world.types.contains_key(&*format!("{PREFIX}{}", last_segment(bound.key())));
    block.in_subject && block.of_trait.as_ref().is_some_and(has_fake)
}

pub struct Store<'a> {
    analysis: &'a Analysis,
    pub record: Ty,
    /// Its public fields that can be compared. The first tells records apart.
    keys: Vec<&'a FieldDef>,
}

impl<'a> Store<'a> {
    /// `None` unless one of its methods takes a record that another gives.
    pub fn of(analysis: &'a Analysis, def: &TraitDef) -> Option<Self> {
        let methods = Vec::from_iter(def.functions.iter().map(async_trait::awaited_or_plain));
        let outputs = methods.iter().map(|method| success(&method.output));
        let given = Vec::from_iter(
            outputs.map(|ty| if matches!(ty.key(), OPTION | VEC) { &ty.args[0] } else { ty }),
        );
        let taken =
            def.functions.iter().flat_map(|it| &it.inputs).map(|(_, ty)| ty.without_references());
        let record = { taken }
            .find(|ty| is_subject(ty.key()) && ty.args.is_empty() && given.contains(ty))?;
        let def = analysis
            .world
            .types
            .get(record.key())
            .filter(|def| !def.is_enum && analysis.implements(record, CLONE))?;
        let is_key = |it: &&FieldDef| {
            it.visibility == Visibility::Public
                && analysis.holds(&it.ty, &Ty::bound(PARTIAL_EQ, vec![it.ty.clone()]))
        };
        let mut keys = Vec::from_iter(def.variants[0].fields.iter().filter(is_key));
        keys.sort_by_key(|field| &*field.name != "id");
        (!keys.is_empty()).then(|| Self { analysis, record: record.clone(), keys })
    }

    /// `None` if neither its types nor its name say what the method does.
    pub fn body(&self, method: &Function) -> Option<String> {
        let (output, inputs) = (
            success(&method.output),
            method.inputs.split_first().filter(|_| method.has_receiver())?.1,
        );
        let holds_records = output.args.first() == Some(&self.record);
        let is_named = |words: &[&str]| method.name.split('_').any(|it| words.contains(&it));
        let is_count = matches!(output.key(), "u32" | "u64" | "i32" | "i64" | "usize");
        let cast =
            if output.key() == "usize" { String::new() } else { format!(" as {}", output.key()) };
        let (steps, result) = match inputs {
            [(name, ty)]
                if *ty.without_references() == self.record && !is_named(&["delete", "remove"]) =>
            {
                let (name, key) = (escape(name), escape(&self.keys[0].name));
                let result = match output {
                    _ if output.is_unit() => "()".to_owned(),
                    _ if *output == self.record => {
                        format!("{name}{}", if ty.referent().is_some() { ".clone()" } else { "" })
                    }
                    _ => return None,
                };
                let is_needed = ty.referent().is_some() || !output.is_unit();
                let saved = format!("{name}{}", if is_needed { ".clone()" } else { "" });
                (
                    format!(
                        "let mut rows = {LOCKED}; rows.retain(|row| row.{key} != {name}.{key}); rows.push({saved});"
                    ),
                    result,
                )
            }
            [] if output.key() == VEC && holds_records => {
                (String::new(), format!("{LOCKED}.clone()"))
            }
            [] if is_count && is_named(&["next"]) => {
                (String::new(), format!("{LOCKED}.len(){cast} + 1"))
            }
            [] if is_count && is_named(&["count", "len"]) => {
                (String::new(), format!("{LOCKED}.len(){cast}"))
            }
            [(name, ty)] => {
                let test = format!("|row| {}", self.comparison(name, ty, "==")?);
                let others = format!("|row| {}", self.comparison(name, ty, "!=")?);
                match output.key() {
                    _ if is_named(&["delete", "remove"]) => {
                        let (found, result) = match output.key() {
                            _ if output.is_unit() => (String::new(), "()"),
                            "bool" => (format!("let found = rows.iter().any({test});"), "found"),
                            OPTION if holds_records => {
                                (format!("let found = rows.iter().find({test}).cloned();"), "found")
                            }
                            _ => return None,
                        };
                        (
                            format!("let mut rows = {LOCKED}; {found} rows.retain({others});"),
                            result.to_owned(),
                        )
                    }
                    OPTION if holds_records => {
                        (String::new(), format!("{LOCKED}.iter().find({test}).cloned()"))
                    }
                    VEC if holds_records => (
                        String::new(),
                        format!("{LOCKED}.iter().filter({test}).cloned().collect()"),
                    ),
                    "bool" if is_named(&["contains", "exists", "has"]) => {
                        (String::new(), format!("{LOCKED}.iter().any({test})"))
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(match method.output.key() {
            RESULT => format!("{steps} Ok({result})"),
            _ if output.is_unit() => steps,
            _ => format!("{steps} {result}"),
        })
    }

    /// With the field that has the parameter's name, or else with the first key.
    fn comparison(&self, name: &Name, ty: &Ty, operator: &str) -> Option<String> {
        let field = self.keys.iter().find(|it| it.name == *name).unwrap_or(&self.keys[0]);
        let compares = Ty::bound(PARTIAL_EQ, vec![ty.without_references().clone()]);
        let is_text = field.ty.key() == super::ty::STRING && ty.without_references().key() == "str";
        let star = if ty.head == Head::Shared && !is_text { "*" } else { "" };
        (is_text || self.analysis.holds(&field.ty, &compares))
            .then(|| format!("row.{} {operator} {star}{}", escape(&field.name), escape(name)))
    }
}

fn success(output: &Ty) -> &Ty {
    if output.key() == RESULT { &output.args[0] } else { output }
}
