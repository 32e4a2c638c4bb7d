//! Collects instances into a catalog, and notes which types still need makers and observers.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::slice::from_ref;

use rustc_hash::{FxHashMap, FxHashSet};
use testwright_model::{
    Api, Function, FunctionId, Item, Mode, Observer, Param, Returns, Routes, ScopeId,
};

use super::analysis::Analysis;
use super::callable::{Callable, Role};
use super::graph::{DEEPEST_VALUE, is_literal};
use super::loans::Loans;
use super::names::Reach;
use super::shapes::Shapes;
use super::solve::Instance;
use super::stubs::{CALLS, names_a_stub};
use super::supply::{Fragment, HOLE, Hole, Place};
use super::ty::{Head, OPTION, RESULT, Ty, is_built_in};
use crate::catalog::{CallSyntax, Catalog, Support};
use crate::code::{Code, paths_in};

pub struct Builder<'a> {
    pub analysis: &'a Analysis,
    pub shapes: Shapes<'a>,
    pub functions: Vec<Function>,
    pub syntax: Vec<CallSyntax>,
    /// The position of each function, by its expression and the types and modes of its holes.
    pub known: FxHashMap<(String, Vec<(Ty, u8)>), usize>,
    /// The types of holes, each with the number of makers between it and an item.
    pub wanted: VecDeque<(Ty, Reach, usize)>,
    asked: FxHashSet<(Ty, Reach)>,
    /// The types of results and of what calls change.
    pub shown: Vec<(Ty, Reach)>,
    /// The number of makers between an item and the functions being added.
    pub generation: usize,
    pub senders: Vec<FunctionId>,
}

impl<'a> Builder<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        Self {
            analysis,
            shapes: Shapes::new(analysis),
            functions: Vec::new(),
            syntax: Vec::new(),
            known: FxHashMap::default(),
            wanted: VecDeque::new(),
            asked: FxHashSet::default(),
            shown: Vec::new(),
            generation: 0,
            senders: Vec::new(),
        }
    }

    /// Adds the instance unless it is there. Gives its position, or `None` if it cannot be written.
    pub fn add(&mut self, callable: &Callable, instance: &Instance, reach: Reach) -> Option<usize> {
        let place = Place::anywhere(reach, DEEPEST_VALUE);
        let (call, output) = self.analysis.expression(callable, instance, &place)?;
        let identity = (
            call.text.clone(),
            call.holes.iter().map(|hole| (hole.ty.clone(), hole.mode as u8)).collect(),
        );
        if let Some(position) = self.known.get(&identity) {
            return Some(*position);
        }
        let traits = self.trait_paths(&call)?;
        let scope = self.scope(callable, &call, &traits, &output, reach)?;
        let params = self.params(callable, instance, &call.holes, &output, scope);
        let returns = self.returns(callable, &output, scope);
        let types: Vec<String> =
            instance.arguments.iter().map(|(_, ty)| format!("{ty:#}")).collect();
        let holes: Vec<String> = call.holes.iter().map(|hole| format!("{:#}", hole.ty)).collect();
        self.functions.push(Function {
            key: format!("{}<{}>({})", callable.key, types.join(", "), holes.join(", ")),
            item: callable.item(),
            observer: self.observer(callable, &params, returns),
            role: None,
            params,
            returns,
            scope,
            cost: 1 + call.extra_cost + surcharge(callable, instance),
            usable: true,
        });
        self.syntax.push(CallSyntax {
            expression: number_holes(&call.text),
            traits,
            inferred: call.holes.iter().map(|hole| hole.inferred).collect(),
            label: callable.label.clone(),
            allows: Vec::from_iter(callable.facts.deprecated.then(|| "deprecated".to_owned())),
            discardable: output == instance.output && self.is_discardable(callable, &output),
            drops_the_rest: false,
        });
        let position = self.functions.len() - 1;
        self.note_needs(callable, &call.holes, &output, reach);
        self.known.insert(identity, position);
        for (index, hole) in call.holes.iter().enumerate() {
            if callable.role != Role::Observer
                && self.functions[position].params[index].is_kept_for_writing()
            {
                self.add_lender(&hole.ty, reach);
            } else if callable.role == Role::Maker && hole.ty.key() == CALLS {
                self.add_list_of_calls();
            }
        }
        Some(position)
    }

    pub fn finish(self, items: Vec<Item>) -> Catalog {
        let Analysis { world, names, .. } = self.analysis;
        let type_names = self.shapes.syntax.iter().flat_map(|syntax| &syntax.name);
        let code = self.syntax.iter().map(|syntax| &syntax.expression).chain(type_names);
        let mut pending = Vec::from_iter(code.flat_map(Code::paths));
        let mut used = BTreeSet::new();
        while let Some(path) = pending.pop() {
            let definition = path.strip_prefix("self::").and_then(|it| world.supports.get(it));
            pending.extend(
                definition.filter(|_| used.insert(path)).into_iter().flat_map(|it| paths_in(it)),
            );
        }
        let mut in_harness = BTreeMap::new();
        let support = |path: &&str| {
            let name = path.strip_prefix("self::")?;
            let definition = world.supports.get(name)?;
            let scope = names.scope_of_text(definition)?;
            let mut texts = definition.split("--- in a harness\n").map(|it| mark_std(it.trim()));
            let definition = texts.next()?;
            in_harness.extend(texts.next().map(|text| (name.to_owned(), text)));
            Some(Support { name: name.to_owned(), definition, scope })
        };
        let supports = used.iter().filter_map(support).collect();
        let (functions, types) = (self.functions, self.shapes.types);
        let routes = Routes { senders: self.senders, ..Routes::default() };
        Catalog {
            symbols: super::symbols::of_items(self.analysis, items.len()),
            api: Api {
                items,
                functions,
                types,
                scopes: names.scope_tree(),
                routes,
                ..Api::default()
            },
            functions: self.syntax,
            types: self.shapes.syntax,
            scopes: names.scopes.clone(),
            supports,
            in_harness,
            conditions: Default::default(),
        }
    }

    /// Whether `must_use` is ruled out. The attributes of std's items are unknown here.
    fn is_discardable(&self, callable: &Callable, output: &Ty) -> bool {
        let is_plain = |ty: &Ty| match self.analysis.world.types.get(ty.key()) {
            Some(def) if !is_built_in(ty.key()) => !def.must_use,
            _ => ty.referent().is_some() || ty.key() != RESULT && is_literal(ty),
        };
        let parts = if output.head == Head::Tuple { &output.args[..] } else { from_ref(output) };
        callable.item().is_some()
            && callable.of_trait.is_none()
            && !callable.facts.must_use
            && (output.key() == OPTION || parts.iter().all(is_plain))
    }

    fn trait_paths(&self, call: &Fragment) -> Option<Vec<String>> {
        let path = |key: &str| Some(self.analysis.names.mark(key)?.replace(['«', '»'], ""));
        let paths: Option<BTreeSet<String>> = call.traits.iter().map(|key| path(key)).collect();
        paths.map(Vec::from_iter)
    }

    fn scope(
        &self,
        callable: &Callable,
        call: &Fragment,
        traits: &[String],
        output: &Ty,
        reach: Reach,
    ) -> Option<ScopeId> {
        let names = &self.analysis.names;
        let of_traits = traits.iter().map(|path| names.scope_of_text(&format!("«{path}»")));
        let of_holes = call.holes.iter().map(|hole| names.scope_of_type(&hole.ty));
        let own = [names.scope_of(&callable.visibility), names.scope_of_text(&call.text)];
        let mut needed = own.into_iter().chain(of_traits).chain(of_holes);
        let scope = needed.try_fold(ScopeId::PUBLIC, |joint, scope| names.join(joint, scope?));
        let scope = scope.filter(|scope| reach.allows(Some(*scope)))?;
        // Inside the crate, a test moves to where it can see the result.
        let of_output = names.scope_of_type(output).filter(|_| reach == Reach::Inside);
        Some(of_output.and_then(|other| names.join(scope, other)).unwrap_or(scope))
    }

    fn params(
        &mut self,
        callable: &Callable,
        instance: &Instance,
        holes: &[Hole],
        output: &Ty,
        scope: ScopeId,
    ) -> Vec<Param> {
        let (world, loans) = (&self.analysis.world, Loans::of(callable));
        let is_driven = *output != instance.output;
        let can_hold = |holder: &&Hole| {
            let is_changed = holder.mode == Mode::Exclusive || holder.ty.head == Head::Exclusive;
            is_changed
                && world.borrows(
                    holder
                        .ty
                        .referent()
                        .filter(|_| holder.mode == Mode::Owned)
                        .unwrap_or(&holder.ty),
                )
        };
        let param = |(index, hole): (usize, &Hole)| {
            let lends = hole.mode != Mode::Owned || world.borrows(&hole.ty);
            let by_result =
                is_driven || hole.input.is_none_or(|input| loans.is_kept_by_result(input));
            let others = holes.iter().enumerate().filter(|(other, _)| *other != index);
            let by_argument = others.map(|(_, other)| other).filter(can_hold).any(|holder| {
                hole.input
                    .zip(holder.input)
                    .is_none_or(|(input, holder)| loans.is_kept_by(input, holder))
            });
            Param {
                name: hole.name.to_string(),
                ty: self.shapes.intern(&hole.ty, scope),
                mode: hole.mode,
                exact: false,
                nullable: false,
                kept_by_result: lends && by_result && world.borrows(output),
                kept_by_argument: lends && by_argument,
            }
        };
        holes.iter().enumerate().map(param).collect()
    }

    fn returns(&mut self, callable: &Callable, output: &Ty, scope: ScopeId) -> Returns {
        let whole = self.shapes.intern(output, scope);
        // `Some(x)` and `Err(e)` are made to be passed on whole.
        let is_wrapper = callable.role == Role::Maker
            && callable.output.args.first().is_some_and(|it| matches!(it.head, Head::Param(_)));
        if is_wrapper || !matches!(output.key(), OPTION | RESULT) {
            return Returns::plain(whole);
        }
        let value = self.shapes.intern(&output.args[0], scope);
        let error = output.args.get(1).map(|ty| self.shapes.intern(ty, scope));
        Returns { whole, error, ..Returns::plain(value) }
    }

    fn observer(
        &self,
        callable: &Callable,
        params: &[Param],
        returns: Returns,
    ) -> Option<Observer> {
        let [only] = params else { return None };
        if self.shapes.types[only.ty.index()].literal
            || !callable.has_receiver()
            || !callable.own_params.is_empty()
        {
            return None;
        }
        if let Some(template) = callable.template() {
            return template.observer;
        }
        let is_unit = self.shapes.types[returns.value.index()].name == "()";
        // How much was allocated is no part of a value, and changes with the version of std.
        let is_telling = &*callable.name != "capacity"
            && !is_unit
            && returns.value != only.ty
            && self.shapes.is_transparent(returns.value);
        match only.mode {
            _ if !is_telling || callable.facts.deprecated || callable.facts.documents_panic => None,
            Mode::Shared => Some(Observer::Getter),
            Mode::Owned if self.shapes.types[only.ty.index()].copied => Some(Observer::Getter),
            Mode::Owned => Some(Observer::Drain),
            Mode::Exclusive => None,
        }
    }

    fn note_needs(&mut self, callable: &Callable, holes: &[Hole], output: &Ty, reach: Reach) {
        if callable.role == Role::Observer {
            return;
        }
        for hole in holes.iter().filter(|hole| !is_literal(&hole.ty)) {
            if self.asked.insert((hole.ty.clone(), reach)) {
                self.wanted.push_back((hole.ty.clone(), reach, self.generation));
            }
        }
        if callable.item().is_some() {
            let changed = holes.iter().filter(|hole| hole.mode == Mode::Exclusive);
            let types = changed.map(|hole| &hole.ty).chain([output]);
            self.shown.extend(types.map(|ty| (ty.clone(), reach)));
        }
    }
}

/// What makes an instance harder to read than its text shows.
fn surcharge(callable: &Callable, instance: &Instance) -> u32 {
    const PLAIN_SIZE: usize = 3;
    let is_exotic =
        instance.arguments.iter().any(|(_, ty)| !ty.is_closure() && ty.size() > PLAIN_SIZE);
    let by_role = match callable.role {
        Role::LastResort => 2,
        Role::Foreign => 1,
        Role::Maker if names_a_stub(callable.owner.key()) => 2,
        _ => 0,
    };
    by_role + u32::from(is_exotic) + 2 * u32::from(callable.facts.deprecated)
}

fn number_holes(text: &str) -> Code {
    let numbered = text.split(HOLE).enumerate().map(|(index, piece)| match index {
        0 => piece.to_owned(),
        _ => format!("${}{piece}", index - 1),
    });
    Code::new(numbered.collect::<String>())
}

/// Marks the modules of std in a support, since not every crate has `std` in scope.
fn mark_std(definition: &str) -> Code {
    let mut pieces = definition.split("std::");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once("::").filter(|_| !text.ends_with('«')) {
            Some((module, rest)) => text += &format!("«std::{module}»::{rest}"),
            None => text += &format!("std::{piece}"),
        }
    }
    Code::new(text)
}
