//! Reads a generated test back into programs, so that it can be recorded again.
//!
//! A language parses the test and its functions' templates into [`Node`]s, and this matches the two.
//! A case that calls something that no longer exists is left out.

mod calls;
mod node;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use testwright_model::{Api, Arg, Call, FunctionId, Observer, Program, Role, TypeId, Value};

pub use node::{Node, Script, Statement};

/// What the nodes of a language mean, besides calls.
pub trait Grammar {
    fn api(&self) -> &Api;

    /// The value that the node spells. If `is_exact`, nothing around it gives it its type.
    fn literal(&self, ty: TypeId, node: &Node, is_exact: bool) -> Option<Value>;

    /// How null is written.
    fn null(&self) -> Option<&str> {
        None
    }

    /// What the node wraps, if it may be no call.
    fn peel<'a>(&self, _node: &'a Node) -> Option<(Wrapper, &'a Node)> {
        None
    }

    /// A literal of a record as a call that makes it, and then the calls that set more of its
    /// fields. Each has its arguments, less that record.
    fn record<'a>(&self, _node: &'a Node, _wanted: TypeId) -> Vec<(FunctionId, Vec<&'a Node>)> {
        Vec::new()
    }

    /// What the variable at this position is given, among those that take the function's results.
    fn result(&self, _function: FunctionId, _position: usize) -> Option<Handed> {
        Some(Handed::Value)
    }

    /// Whether the function takes the value of `maker` so, if the types fit.
    fn admits(
        &self,
        _parameter: (FunctionId, usize),
        _maker: FunctionId,
        _is_address: Option<bool>,
    ) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// It takes the value out of a result.
    Success,
    /// It takes the error.
    Failure,
    /// It states a type.
    Typed(TypeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handed {
    Value,
    Error,
    /// What this function gives of the value.
    Part(FunctionId),
}

pub struct Template {
    pub function: FunctionId,
    pub node: Node,
    /// It has no effects, and only the type that its user wants can tell it from others.
    pub is_lazy: bool,
}

/// A test, and all that it takes to read it.
pub struct Parsed<'a> {
    pub grammar: Rc<dyn Grammar + 'a>,
    /// Those of the functions that it may call, the likeliest first.
    pub templates: Rc<[Template]>,
    pub script: Script,
    /// The functions without parameters that stand beside it, each with its call.
    pub fixtures: Vec<(Node, Script)>,
}

struct Reader<'a> {
    api: &'a Api,
    grammar: &'a dyn Grammar,
    parsed: &'a Parsed<'a>,
    /// What the first row of the table calls. Only that row may state its literals' types.
    precedents: &'a [FunctionId],
    state: State<'a>,
    attempts: usize,
}

/// All that a failed attempt has to undo.
#[derive(Clone, Default)]
struct State<'a> {
    calls: Vec<Call>,
    /// A later one hides an earlier one of its name.
    variables: Vec<Variable<'a>>,
    /// Those before this position are out of sight, since a fixture is being read.
    scope: usize,
    /// How many fixtures are being read.
    depth: usize,
    /// The calls that have turned out to spell a literal.
    spurious: Vec<usize>,
}

#[derive(Clone)]
struct Variable<'a> {
    name: &'a str,
    node: &'a Node,
    /// The position of its call, if that has been read.
    made: Option<(usize, Handed)>,
    /// It has been read as a call or as a literal.
    is_understood: bool,
    /// The position of its statement. `None` for a cell.
    statement: Option<usize>,
}

/// What has come of one statement.
struct Entry {
    calls: Range<usize>,
    /// The first statement whose variables it names.
    reach: usize,
    is_check: bool,
    is_read: bool,
}

impl Parsed<'_> {
    /// One for each independent case that can still be run.
    pub fn programs(&self) -> Vec<Program> {
        let (mut programs, mut precedents, plain) = (Vec::new(), Vec::new(), [Vec::new()]);
        for row in if self.script.rows.is_empty() { &plain[..] } else { &self.script.rows } {
            let (grammar, state) = (&*self.grammar, State::default());
            let mut reader = Reader {
                api: grammar.api(),
                grammar,
                parsed: self,
                precedents: &precedents,
                state,
                attempts: 0,
            };
            row.iter().for_each(|(name, cell)| reader.declare(name, cell, None, None));
            let entries = Vec::from_iter(
                self.script.statements.iter().enumerate().map(|it| reader.entry(it)),
            );
            programs.extend(reader.programs(&entries));
            if precedents.is_empty() {
                precedents = reader.state.calls.iter().map(|call| call.function).collect();
            }
        }
        programs
    }
}

impl<'a> Reader<'a> {
    fn entry(&mut self, (position, statement): (usize, &'a Statement)) -> Entry {
        let names = statement.nodes().into_iter().flat_map(Node::leaves);
        let reach = names.filter_map(|name| self.state.variables[self.find(name)?].statement).min();
        let start = self.state.calls.len();
        let is_read = self.statement(statement, Some(position));
        let is_check = matches!(statement, Statement::Check(_) | Statement::Compare(..));
        Entry {
            calls: start..self.state.calls.len(),
            reach: reach.unwrap_or(position),
            is_check,
            is_read,
        }
    }

    /// Says whether it could be read.
    fn statement(&mut self, statement: &'a Statement, position: Option<usize>) -> bool {
        match statement {
            Statement::Let(names, node) => {
                // One that is no call yet may be a literal, whose type shows only where it is used.
                let outcome = self.outcome(node, None, false);
                for (at, name) in names.iter().enumerate() {
                    let made = outcome.as_ref().and_then(|arg| match *arg {
                        Arg::Value(call) => {
                            Some((call, self.grammar.result(self.state.calls[call].function, at)?))
                        }
                        _ => Some((arg.source()?, Handed::Error)),
                    });
                    self.declare(
                        name,
                        node,
                        made,
                        position.filter(|_| outcome.is_some() || name != "_"),
                    );
                    self.state
                        .variables
                        .last_mut()
                        .into_iter()
                        .for_each(|it| it.is_understood = outcome.is_some());
                }
                true
            }
            Statement::Do(node) => self.outcome(node, None, true).is_some() || self.look_at(node),
            Statement::Compare(node, _) if self.comparison(node) => true,
            Statement::Check(nodes) | Statement::Compare(_, nodes) => nodes.iter().any(|node| {
                node.head.is_empty()
                    || self.look_at(node)
                    || self.outcome(node, None, false).is_some()
            }),
        }
    }

    fn declare(
        &mut self,
        name: &'a str,
        node: &'a Node,
        made: Option<(usize, Handed)>,
        statement: Option<usize>,
    ) {
        self.state.variables.push(Variable { name, node, made, is_understood: false, statement });
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.state
            .variables
            .iter()
            .rposition(|it| it.name == name)
            .filter(|at| *at >= self.state.scope)
    }

    fn comparison(&mut self, node: &Node) -> bool {
        let call = |reader: &mut Self| {
            let start = reader.state.calls.len();
            let position = reader.outcome(node, None, false)?.source()?;
            let calls = &reader.state.calls;
            let is_constant = |at: usize| {
                at >= start
                    && calls[at].args.is_empty()
                    && reader.api[calls[at].function].item.is_none()
            };
            // A value beside its expectation is a check, and no call of the comparison.
            let is_check = matches!(&calls[position].args[..], [actual, expected]
                if actual.source().is_some() && expected.source().is_none_or(is_constant));
            (!is_check).then_some(())
        };
        self.attempt(call).is_some()
    }

    /// Says whether the node is a variable, and makes the calls that a check of it stands for.
    fn look_at(&mut self, node: &Node) -> bool {
        let Some(at) = self.find(&node.head).filter(|_| node.children.is_empty()) else {
            return false;
        };
        if !self.state.variables[at].is_understood {
            self.force(at, None);
        }
        if let Some((position, _)) = self.state.variables[at].made {
            let holder = &self.api[self.state.calls[position].function];
            let mut looks =
                self.api.usable_functions().filter(|_| holder.role == Some(Role::Holder));
            let look = looks.find(|(_, it)| {
                it.observer == Some(Observer::DebugText) && it.params[0].ty == holder.returns.value
            });
            self.state.calls.extend(
                look.map(|(function, _)| Call { function, args: vec![Arg::Value(position)] }),
            );
        }
        true
    }

    /// A case ends with a check if nothing later goes back to it. A mock bears on all that follows.
    fn programs(&self, entries: &[Entry]) -> Vec<Program> {
        let State { calls, variables, .. } = &self.state;
        let has_mocks = calls.iter().any(|call| self.api[call.function].is_step_of_replacement());
        let (mut programs, mut first) = (Vec::new(), 0);
        for (last, entry) in entries.iter().enumerate() {
            let (later, end) = (&entries[last + 1..], entry.calls.end);
            let mut sources =
                calls[end..].iter().flat_map(|call| &call.args).filter_map(Arg::source);
            let goes_on = !entry.is_check
                || has_mocks
                || later.iter().any(|it| it.reach <= last)
                || sources.any(|at| at < end);
            if goes_on && !later.is_empty() {
                continue;
            }
            let own = std::mem::replace(&mut first, last + 1)..=last;
            let mut declared =
                variables.iter().filter(|it| it.statement.is_some_and(|at| own.contains(&at)));
            if declared.all(|it| it.is_understood)
                && entries[own.clone()].iter().all(|it| it.is_read)
            {
                programs.push(self.program(entries[*own.start()].calls.start..end));
            }
        }
        programs.retain(|it| it.calls.iter().any(|call| self.api[call.function].item.is_some()));
        programs
    }

    fn program(&self, positions: Range<usize>) -> Program {
        let State { calls, spurious, .. } = &self.state;
        let is_used =
            |at: usize| calls.iter().flat_map(|call| &call.args).any(|it| it.source() == Some(at));
        let kept = positions.filter(|at| !spurious.contains(at) || is_used(*at));
        let places = BTreeMap::from_iter(kept.zip(0..));
        let mut calls = Vec::from_iter(places.keys().map(|at| calls[*at].clone()));
        let sources = calls.iter_mut().flat_map(|call| &mut call.args).filter_map(Arg::source_mut);
        sources.for_each(|source| *source = places[source]);
        Program { calls }
    }
}
