//! Reads calls and their arguments: variables, literals, other calls and fixtures.

use testwright_model::{Arg, Call, FunctionId, TypeId};

use super::{Handed, Node, Reader, Template, Wrapper};

/// Chains of generic calls could otherwise be tried in exponentially many ways.
const MOST_ATTEMPTS: usize = 20_000;

/// How deep fixtures may call each other. An edited one may call itself.
const MOST_DEPTH: usize = 8;

/// What an argument has to be.
#[derive(Clone, Copy)]
pub(super) struct Want {
    ty: TypeId,
    /// The function and the parameter that take it.
    hole: (FunctionId, usize),
    /// That function is a conversion that the language makes by itself.
    is_converted: bool,
}

impl Reader<'_> {
    /// Undoes all that `work` has done, if that comes to nothing.
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.attempts += 1;
        let before = (self.attempts <= MOST_ATTEMPTS).then(|| self.state.clone())?;
        let outcome = work(self);
        if outcome.is_none() {
            self.state = before;
        }
        outcome
    }

    /// Reads a call, with whatever wraps it. Lazy ones count only if `is_needed`.
    pub(super) fn outcome(
        &mut self,
        node: &Node,
        want: Option<Want>,
        is_needed: bool,
    ) -> Option<Arg> {
        let peeled = self.grammar.peel(node);
        let unwrapped = match peeled {
            Some((Wrapper::Success, call)) => self.call(call, want, Arg::Value, is_needed),
            Some((Wrapper::Failure, call)) => self.call(call, want, Arg::Error, is_needed),
            _ => None,
        };
        let plain = unwrapped.or_else(|| self.call(node, want, Arg::Value, is_needed));
        let made = plain.or_else(|| self.fixture(node, want)).or_else(|| self.record(node, want?));
        made.or_else(|| match (peeled?, want?) {
            ((Wrapper::Typed(ty), inner), want) if self.fits(ty, want) => {
                let want = Want { ty, is_converted: false, ..want };
                self.attempt(|reader| {
                    reader.value(inner, want).filter(|arg| arg.literal().is_none())
                })
            }
            _ => None,
        })
    }

    /// Reads the expression of a variable, now that it is used.
    pub(super) fn force(&mut self, at: usize, want: Option<Want>) -> Option<Arg> {
        // Its expression may name an earlier variable of the same name.
        let (node, name) =
            (self.state.variables[at].node, std::mem::take(&mut self.state.variables[at].name));
        let outcome = self.outcome(node, want, true);
        let variable = &mut self.state.variables[at];
        variable.name = name;
        variable.made = Some((
            outcome.as_ref()?.source()?,
            if let Some(Arg::Error(_)) = outcome { Handed::Error } else { Handed::Value },
        ));
        variable.is_understood = true;
        outcome
    }

    /// Appends the call and those in its arguments. `taken` says whether its value is wanted or its error.
    fn call(
        &mut self,
        node: &Node,
        want: Option<Want>,
        taken: fn(usize) -> Arg,
        is_needed: bool,
    ) -> Option<Arg> {
        let given = |it: &Template| self.type_given(it.function, &taken(0));
        let suits = |it: &&Template| {
            it.node.head == node.head
                && (is_needed || !it.is_lazy)
                && want.is_none_or(|want| given(it).is_some_and(|ty| self.fits(ty, want)))
        };
        let mut namesakes = Vec::from_iter(self.parsed.templates.iter().filter(suits));
        namesakes.sort_by_key(|it| {
            (given(it) != want.map(|want| want.ty), !self.precedents.contains(&it.function))
        });
        namesakes.into_iter().find_map(|template| self.fill(template, node)).map(taken)
    }

    fn fill(
        &mut self,
        Template { function, node: template, .. }: &Template,
        node: &Node,
    ) -> Option<usize> {
        let (holes, count) = (node.holes(template)?, self.api[*function].params.len());
        self.attempt(|reader| {
            let arg = |at| match holes.get(&at) {
                Some(hole) => reader.argument(hole, (*function, at), template.is_hole()),
                None => reader.unwritten((*function, at)),
            };
            let args = (0..count).map(arg).collect::<Option<_>>()?;
            Some(reader.push(*function, args))
        })
    }

    fn push(&mut self, function: FunctionId, args: Vec<Arg>) -> usize {
        self.state.calls.push(Call { function, args });
        self.state.calls.len() - 1
    }

    fn argument(
        &mut self,
        node: &Node,
        hole: (FunctionId, usize),
        is_converted: bool,
    ) -> Option<Arg> {
        let param = &self.api[hole.0].params[hole.1];
        let is_null = node.children.is_empty() && Some(&*node.head) == self.grammar.null();
        if param.nullable && is_null {
            return Some(Arg::Null);
        }
        let arg = self.value(node, Want { ty: param.ty, hole, is_converted })?;
        // A literal that the callee keeps for writing becomes a value, which later statements may check.
        let Some(holder) = self.api.holder_for(param).filter(|_| arg.literal().is_some()) else {
            return Some(arg);
        };
        let position = self.push(holder, vec![arg]);
        if let Some(at) = self.find(&node.head) {
            self.state.variables[at].made = Some((position, Handed::Value));
        }
        Some(Arg::Value(position))
    }

    fn value(&mut self, node: &Node, want: Want) -> Option<Arg> {
        let variable = self.find(&node.head).filter(|_| node.children.is_empty());
        let is_address =
            node.is_address.or_else(|| self.state.variables[variable?].node.is_address);
        let made = |reader: &mut Self| {
            let arg = match variable {
                Some(at) if reader.state.variables[at].made.is_none() => {
                    reader.force(at, Some(want))
                }
                Some(at) => reader.handed(at),
                None => reader.outcome(node, Some(want), true),
            }?;
            let maker = reader.state.calls[arg.source()?].function;
            let fits = reader.fits(reader.type_given(maker, &arg)?, want);
            (fits && reader.grammar.admits(want.hole, maker, is_address)).then_some(arg)
        };
        let is_made = variable.is_some_and(|at| self.state.variables[at].made.is_some());
        let known = if is_made { self.attempt(made) } else { None };
        let arg = known.or_else(|| self.literal(node, variable, want));
        let arg = arg.or_else(|| if is_made { None } else { self.attempt(made) });
        arg.or_else(|| self.converted(node, want))
    }

    fn handed(&mut self, at: usize) -> Option<Arg> {
        Some(match self.state.variables[at].made? {
            (position, Handed::Value) => Arg::Value(position),
            (position, Handed::Error) => Arg::Error(position),
            (position, Handed::Part(function)) => {
                let part = self.push(function, vec![Arg::Value(position)]);
                self.state.variables[at].made = Some((part, Handed::Value));
                Arg::Value(part)
            }
        })
    }

    fn literal(&mut self, node: &Node, variable: Option<usize>, want: Want) -> Option<Arg> {
        let spelled = self.api[want.ty].literal.then(|| self.spelled_out(node))?;
        let value = self.grammar.literal(want.ty, &spelled, want.is_converted)?;
        if let Some(variable) = variable.map(|at| &mut self.state.variables[at]) {
            variable.is_understood = true;
            self.state.spurious.extend(variable.made.map(|(position, _)| position));
        }
        Some(Arg::Literal(value))
    }

    /// With each variable's own expression in its place.
    fn spelled_out(&self, node: &Node) -> Node {
        match self.find(&node.head).filter(|_| node.children.is_empty()) {
            Some(at) => self.state.variables[at].node.clone(),
            None => {
                Node::new(&node.head, node.children.iter().map(|it| self.spelled_out(it)).collect())
            }
        }
    }

    /// By a function that is not written at all.
    fn converted(&mut self, node: &Node, want: Want) -> Option<Arg> {
        let (api, templates) = (self.api, &self.parsed.templates);
        let gives_it =
            |it: &&Template| it.node.is_hole() && api[it.function].returns.value == want.ty;
        let mut conversions = templates.iter().filter(|_| !want.is_converted).filter(gives_it);
        conversions.find_map(|template| self.fill(template, node)).map(Arg::Value)
    }

    /// For a parameter without a hole, which stands for state that the function uses.
    fn unwritten(&mut self, hole: (FunctionId, usize)) -> Option<Arg> {
        let (api, ty) = (self.api, self.api[hole.0].params[hole.1].ty);
        let gives_it = |function: FunctionId| api[function].returns.value == ty;
        let known =
            self.state.calls.iter().rposition(|call| gives_it(call.function)).map(Arg::Value);
        let want = Some(Want { ty, hole, is_converted: false });
        let waiting = Vec::from_iter(
            (self.state.scope..self.state.variables.len())
                .filter(|at| !self.state.variables[*at].is_understood),
        );
        known.or_else(|| waiting.into_iter().find_map(|at| self.force(at, want))).or_else(|| {
            let mut makers =
                self.parsed.templates.iter().filter(|it| it.is_lazy && gives_it(it.function));
            let maker = makers
                .find(|it| it.node.children.is_empty() && api[it.function].params.is_empty())?;
            Some(Arg::Value(self.push(maker.function, Vec::new())))
        })
    }

    fn record(&mut self, node: &Node, want: Want) -> Option<Arg> {
        let steps = self.grammar.record(node, want.ty);
        self.fits(self.api[steps.first()?.0].returns.value, want).then_some(())?;
        self.attempt(|reader| {
            let mut record = None;
            for (function, nodes) in steps {
                let mut args = Vec::from_iter(record.clone());
                for node in nodes {
                    args.push(reader.argument(node, (function, args.len()), false)?);
                }
                let position = reader.push(function, args);
                record.get_or_insert(Arg::Value(position));
            }
            record
        })
    }

    /// A call of a fixture reads as its body.
    fn fixture(&mut self, node: &Node, want: Option<Want>) -> Option<Arg> {
        let is_it = |call: &Node| (&call.head, &call.children) == (&node.head, &node.children);
        let (_, script) = self.parsed.fixtures.iter().find(|(call, _)| is_it(call))?;
        let result = script.result.as_ref().filter(|_| self.state.depth < MOST_DEPTH)?;
        self.attempt(|reader| {
            let start = reader.state.variables.len();
            let scope = std::mem::replace(&mut reader.state.scope, start);
            reader.state.depth += 1;
            script.statements.iter().all(|it| reader.statement(it, None)).then_some(())?;
            let arg = match reader.find(&result.head).filter(|_| result.children.is_empty()) {
                Some(at) => reader.handed(at).or_else(|| reader.force(at, want)),
                None => reader.outcome(result, want, want.is_some()),
            };
            (reader.state.scope, reader.state.depth) = (scope, reader.state.depth - 1);
            let is_understood = reader.state.variables.drain(start..).all(|it| it.is_understood);
            arg.filter(|_| is_understood)
        })
    }

    fn type_given(&self, function: FunctionId, taken: &Arg) -> Option<TypeId> {
        let returns = self.api[function].returns;
        if matches!(taken, Arg::Error(_)) { returns.error } else { Some(returns.value) }
    }

    fn fits(&self, given: TypeId, Want { ty, hole: (function, at), .. }: Want) -> bool {
        given == ty
            || !self.api[function].params[at].exact && self.api.fits(given, ty)
            || !self.api[given].nullable && self.api.referent(given) == ty
    }
}
