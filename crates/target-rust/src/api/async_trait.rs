//! Sees a trait's methods that return futures as the `async fn`s that a stub implements them with.

use super::names::Names;
use super::ty::{BOX, Head, Ty, last_segment};
use super::world::{Entry, Facts, Function, Module, Visibility, World};
use crate::project::Unit;

const CRATE: &str = "async_trait";
const MACRO: &str = "async_trait::async_trait";

/// The macro gives this name to the lifetime of each future.
const LIFETIME: &str = "'async_trait";

/// A method as the `async fn` that it was.
pub struct Written {
    pub method: Function,
    is_send: bool,
}

/// Makes the macro nameable if the unit depends on it. A dependency may also export it.
pub fn add_macro(world: &mut World, unit: &Unit) {
    if unit.extern_name(CRATE).is_some() {
        let name = Some(last_segment(MACRO).into());
        let entry = Entry { name, target: MACRO.into(), visibility: Visibility::Public };
        world.modules.insert(CRATE.into(), Module { entries: vec![entry], file: String::new() });
    }
}

/// `None` unless the macro has rewritten it.
pub fn as_written(method: &Function) -> Option<Written> {
    let inside = |ty: &Ty, key: &str| ty.args.first().filter(|_| ty.key() == key).cloned();
    let object = inside(&inside(&method.output, "std::pin::Pin")?, BOX)?;
    (object.head == Head::Dyn && object.lifetimes.contains(&LIFETIME.into())).then_some(())?;
    Some(Written {
        method: awaited(method, &object)?,
        is_send: object.args.iter().any(|bound| bound.key() == "std::marker::Send"),
    })
}

/// As an `async fn` if it returns a future.
pub fn awaited_or_plain(method: &Function) -> Function {
    let of_impl = || awaited(method, Some(&method.output).filter(|it| it.head == Head::Impl)?);
    as_written(method).map(|it| it.method).or_else(of_impl).unwrap_or(method.clone())
}

fn awaited(method: &Function, future: &Ty) -> Option<Function> {
    let bound = future.args.iter().find(|bound| bound.key() == "std::future::Future")?;
    let facts = Facts { is_async: true, ..method.facts.clone() };
    Some(Function { output: bound.bound_to("Output")?.clone(), facts, ..method.clone() })
}

impl Written {
    /// The line in front of an impl that has this method.
    pub fn attribute(&self, names: &Names) -> Option<String> {
        Some(format!("#[{}{}]\n", names.mark(MACRO)?, if self.is_send { "" } else { "(?Send)" }))
    }
}
