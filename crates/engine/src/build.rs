//! Builds calls and their arguments, from literals, makers and values that are known to work.

use rand::Rng;
use rand::seq::IndexedRandom;
use testwright_model::{
    Api, Arg, Call, FunctionId, Mode, Param, Program, ScopeId, Sharing, TypeId,
};

use crate::graph::{Graph, Maker, Taker};
use crate::literals::{Literals, Source};
use crate::ownership::{self, MOST_CALLS};
use crate::search::Archive;
use crate::{Random, edit};

/// Beyond this many nested makers, only the shallowest are taken.
pub const FREE_DEPTH: u32 = 2;

/// Cuts cycles in the type graph.
const MOST_DEPTH: u32 = 8;

/// How often to look for a maker or a recipe that fits the program's scope.
const ATTEMPTS: usize = 4;

pub struct Builder<'a> {
    pub api: &'a Api,
    pub graph: &'a Graph<'a>,
    pub literals: &'a Literals<'a>,
    pub archive: &'a Archive,
    pub random: &'a mut Random,
    /// The scope of the program being built. Makers that need no narrower one are preferred.
    pub scope: ScopeId,
}

impl<'a> Builder<'a> {
    /// A new program that ends in a call of the function.
    pub fn program(&mut self, function: FunctionId) -> Option<Program> {
        let mut program = Program::default();
        self.scope = self.api[function].scope;
        self.call(&mut program, function, None, 0)?;
        Some(program)
    }

    /// Appends a call that takes `value`, and returns its position.
    pub fn take(&mut self, program: &mut Program, taker: Taker, value: Arg) -> Option<usize> {
        self.scope = self.api.joint_scope(self.scope, self.api[taker.function].scope)?;
        self.call(program, taker.function, Some((taker.param, value)), 1)
    }

    /// Appends a call of the maker, and returns the argument that takes what it made.
    pub fn make(&mut self, program: &mut Program, maker: Maker, depth: u32) -> Option<Arg> {
        self.scope = self.api.joint_scope(self.scope, self.api[maker.function].scope)?;
        self.call(program, maker.function, None, depth + 1).map(|at| maker.output(at))
    }

    /// An argument for the parameter, after appending the calls that it needs.
    pub fn argument(&mut self, program: &mut Program, param: &Param, depth: u32) -> Option<Arg> {
        let literal = self.api[param.ty].literal;
        if param.nullable && (self.random.random_ratio(1, 5) || !self.graph.can_make(param)) {
            return Some(Arg::Null);
        }
        if self.random.random_ratio(1, if literal { 12 } else { 5 })
            && let Some(arg) = self.existing(program, param)
        {
            return Some(arg);
        }
        if literal {
            let value = Arg::Literal(self.source().generate(param.ty, &param.name));
            let Some(function) = self.api.holder_for(param) else { return Some(value) };
            program.calls.push(Call { function, args: vec![value] });
            return Some(Arg::Value(program.calls.len() - 1));
        }
        if self.random.random_ratio(2, 3)
            && let Some(arg) = self.recipe(program, param)
        {
            return Some(arg);
        }
        let maker = self.maker(param, depth)?;
        let arg = self.make(program, maker, depth)?;
        if depth < FREE_DEPTH {
            self.change(program, &arg, depth);
        }
        Some(arg)
    }

    pub fn source(&mut self) -> Source<'_> {
        Source::new(self.literals, &self.archive.learned, self.random)
    }

    /// What the call at `position` leaves for later calls: its error if one takes that.
    pub fn output(&self, program: &Program, position: usize) -> Option<(Arg, TypeId)> {
        let error = Arg::Error(position);
        let failed = program.calls[position..].iter().any(|call| call.args.contains(&error));
        let arg = edit::output(position, failed);
        ownership::type_of(self.api, program, &arg).map(|ty| (arg, ty))
    }

    fn call(
        &mut self,
        program: &mut Program,
        function: FunctionId,
        mut given: Option<(usize, Arg)>,
        depth: u32,
    ) -> Option<usize> {
        if depth > MOST_DEPTH {
            return None;
        }
        let params = &self.api[function].params;
        let mut args = Vec::with_capacity(params.len());
        for (index, param) in params.iter().enumerate() {
            args.push(match given.take_if(|(position, _)| *position == index) {
                Some((_, arg)) => arg,
                None => self.argument(program, param, depth)?,
            });
        }
        self.source().echo(params, &mut args);
        program.calls.push(Call { function, args });
        (program.calls.len() <= MOST_CALLS).then_some(program.calls.len() - 1)
    }

    fn existing(&mut self, program: &Program, param: &Param) -> Option<Arg> {
        let count = program.calls.len();
        let start = self.random.random_range(0..count.max(1));
        (0..count).map(|step| (start + step) % count).find_map(|position| {
            let (arg, ty) = self.output(program, position)?;
            let free =
                param.mode != Mode::Owned || self.api[ty].copied || !program.is_used(position);
            (free && self.api.serves(ty, param)).then_some(arg)
        })
    }

    /// Copies from the archive the calls that once made such a value.
    fn recipe(&mut self, program: &mut Program, param: &Param) -> Option<Arg> {
        let archive = self.archive;
        let ty = self.serving_type(param, |ty| !archive.recipes(ty).is_empty())?;
        for _ in 0..ATTEMPTS {
            let recipe = archive.recipes(ty).choose(self.random)?;
            let fits = program.calls.len() + recipe.program.calls.len() < MOST_CALLS;
            if fits && self.api.serves(recipe.ty, param) && self.admits(recipe.scope) {
                self.scope = self.api.joint_scope(self.scope, recipe.scope)?;
                return Some(recipe.append_to(program));
            }
        }
        None
    }

    fn maker(&mut self, param: &Param, depth: u32) -> Option<Maker> {
        let graph = self.graph;
        let own = self.serving_type(param, |ty| !graph.makers(ty).is_empty());
        (own.is_some() || !graph.subtypes(param).is_empty()).then_some(())?;
        let least_depth = |ty: TypeId| graph.makers(ty)[0].depth;
        let mut chosen = None;
        for attempt in 0..ATTEMPTS {
            let shallow = depth >= FREE_DEPTH && attempt < ATTEMPTS - 1 || self.random.random();
            let subtype = self
                .subtype(param)
                .filter(|ty| !shallow || own.is_none_or(|own| least_depth(*ty) < least_depth(own)));
            let all = graph.makers(subtype.or(own)?);
            let shallowest = &all[..all.partition_point(|maker| maker.depth == all[0].depth)];
            chosen = if shallow { shallowest } else { all }.choose(self.random).copied();
            if self.admits(self.api[chosen?.function].scope) {
                break;
            }
        }
        chosen
    }

    /// Each subtype is as likely as each maker of the parameter's own type, for which there is none.
    pub fn subtype(&mut self, param: &Param) -> Option<TypeId> {
        let subtypes = Some(self.graph.subtypes(param)).filter(|it| !it.is_empty())?;
        let choices = subtypes.len() + self.graph.makers(param.ty).len();
        subtypes.get(self.random.random_range(0..choices)).copied()
    }

    /// Mostly the parameter's own type, sometimes a reference to it.
    fn serving_type(&mut self, param: &Param, usable: impl Fn(TypeId) -> bool) -> Option<TypeId> {
        let mut types = self.graph.serving(param).filter(|ty| usable(*ty));
        let first = types.next()?;
        Some(types.next().filter(|_| self.random.random_ratio(1, 8)).unwrap_or(first))
    }

    fn admits(&mut self, scope: ScopeId) -> bool {
        self.api.joint_scope(self.scope, scope).is_some_and(|joint| {
            joint == self.scope || self.scope != ScopeId::PUBLIC || self.random.random_ratio(1, 8)
        })
    }

    /// Sometimes appends calls that change a new value in place.
    fn change(&mut self, program: &mut Program, value: &Arg, depth: u32) {
        let Some(ty) = ownership::type_of(self.api, program, value) else { return };
        while self.random.random_ratio(2, 5) {
            let Some(taker) = self.graph.changers(ty).choose(self.random) else { return };
            let function = &self.api[taker.function];
            if function.params[taker.param].mode == Mode::Exclusive && self.admits(function.scope) {
                let length = program.calls.len();
                let given = Some((taker.param, value.clone()));
                match self.call(program, taker.function, given, depth + FREE_DEPTH) {
                    Some(position) => self.change_part(program, position),
                    None => program.calls.truncate(length),
                }
            }
        }
    }

    /// Mostly appends a call that changes the value at `position`, if that may be a part of an
    /// argument. Merely taking a part reaches nothing new, so no later mutation would build on it.
    pub fn change_part(&mut self, program: &mut Program, position: usize) {
        let function = &self.api[program.calls[position].function];
        let ty = function.returns.value;
        let is_part = self.api[ty].sharing == Sharing::Aliased
            && function.params.iter().all(|param| param.ty != ty);
        if !is_part || self.random.random_ratio(1, 4) {
            return;
        }
        let Some(&taker) = self.graph.changers(ty).choose(self.random) else { return };
        let length = program.calls.len();
        if !self.admits(self.api[taker.function].scope)
            || self.take(program, taker, Arg::Value(position)).is_none()
        {
            program.calls.truncate(length);
        }
    }
}
