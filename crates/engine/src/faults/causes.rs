//! Lists the faults that one change would mend under the most serious of them.

use std::collections::BTreeMap;

use testwright_model::{Api, Fault, FaultKind, FunctionId, ItemId};

/// What two faults may have in common. The words are those of the message, without its numbers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cause<'a> {
    /// A length is not checked before it is allocated.
    Oversize,
    /// The kind of a value is not checked before reflection is used on it.
    Reflection,
    /// Arithmetic is not checked in this top-level module.
    Overflow(&'a str),
    /// This function does not check its arguments.
    Function(ItemId),
    /// A maker lets a bad value in.
    Maker(Result<ItemId, FunctionId>, String),
    /// Functions of this name are copies of each other, as for several types.
    Namesake(&'a str, String),
    /// One check is repeated throughout this file.
    Check(&'a str, String),
}

/// The faults come most serious first, and stay so.
pub fn gather(api: &Api, faults: Vec<Fault>) -> Vec<Fault> {
    let (mut gathered, mut leaders) = (Vec::<Fault>::new(), BTreeMap::new());
    for fault in faults {
        let causes = causes(api, &fault);
        let leader = causes.iter().find_map(|cause| leaders.get(cause).copied());
        for cause in causes {
            leaders.entry(cause).or_insert(leader.unwrap_or(gathered.len()));
        }
        match leader {
            Some(leader) => gathered[leader].others.push(fault),
            None => gathered.push(fault),
        }
    }
    gathered
}

fn causes<'a>(api: &'a Api, fault: &Fault) -> Vec<Cause<'a>> {
    let item = &api[fault.item];
    if super::is_oversize(fault.kind, &fault.message) {
        return vec![Cause::Oversize];
    }
    if fault.message.starts_with("reflect") {
        return vec![Cause::Reflection];
    }
    let words = || fault.message.replace(|c: char| c.is_ascii_digit(), "");
    let mut causes = vec![Cause::Namesake(item.own_name(), words())];
    // Two crashes of a parser are two bugs, however alike they read.
    if fault.kind != FaultKind::Panic || super::mildness(api, fault) == 0 {
        causes.retain(|_| fault.message.contains("overflow"));
        return causes;
    }
    causes.push(Cause::Function(fault.item));
    if fault.message.contains("overflow") && super::mildness(api, fault) > 1 {
        let module = item.module.split(item.separator()).next().unwrap_or_default();
        causes.push(Cause::Overflow(module));
    }
    if !super::is_accident(&fault.message) {
        causes.push(Cause::Check(&item.span.file, words()));
    }
    let mut set_up =
        fault.program.calls[..fault.program.calls.len() - 1].iter().map(|it| it.function);
    let maker = set_up.clone().find_map(|it| api[it].item).map(Ok).or(set_up.next().map(Err));
    causes.extend(maker.map(|maker| Cause::Maker(maker, words())));
    causes
}
