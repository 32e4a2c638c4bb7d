//! Follows the values through a case: which calls are written, and where each value goes.

use std::ops::Range;

use testwright_model::{Api, Arg, Call, Case, Function, Mode, Place, TypeId, Value};

use crate::{Dialect, Form, Manner};

/// The position of a call and the index of one of its arguments.
pub type Use = (usize, usize);

pub struct Flow<'a> {
    pub dialect: &'a dyn Dialect,
    pub api: &'a Api,
    pub case: &'a Case,
    /// One for each call, as are the next two.
    pub manners: Vec<Manner>,
    pub is_written: Vec<bool>,
    /// For a setter that becomes a field of a record, the position of that record.
    pub folded: Vec<Option<usize>>,
    /// No expression is too wide to be inlined.
    pub is_dense: bool,
    /// The calls whose checks count.
    pub checked: Range<usize>,
    /// Arguments that are needed although their calls are not written.
    pub handed_out: Vec<Use>,
}

impl<'a> Flow<'a> {
    /// The set-up is not checked.
    pub fn of(dialect: &'a dyn Dialect, case: &'a Case) -> Self {
        Self::new(dialect, case, case.focus..usize::MAX, |_| true, Vec::new())
    }

    pub fn new(
        dialect: &'a dyn Dialect,
        case: &'a Case,
        checked: Range<usize>,
        includes: impl Fn(usize) -> bool,
        handed_out: Vec<Use>,
    ) -> Self {
        let calls = &case.program.calls;
        let mut flow = Self {
            dialect,
            api: dialect.api(),
            case,
            manners: calls.iter().map(|call| dialect.manner(call.function)).collect(),
            is_written: (0..calls.len()).map(includes).collect(),
            folded: vec![None; calls.len()],
            is_dense: false,
            checked,
            handed_out,
        };
        for position in 0..calls.len() {
            flow.folded[position] = flow.record_for(position);
        }
        for position in (0..calls.len()).rev() {
            flow.is_written[position] &= !flow.manners[position].form.is_pure()
                || flow.gives_mock(position)
                || flow.expected(position, Place::Result).is_some()
                || !flow.uses(position).is_empty();
        }
        flow
    }

    pub fn call(&self, position: usize) -> &'a Call {
        &self.case.program.calls[position]
    }

    pub fn function(&self, position: usize) -> &'a Function {
        &self.api[self.call(position).function]
    }

    pub fn expected(&self, call: usize, place: Place) -> Option<&'a Value> {
        let mut checks = self.case.checks.iter().filter(|_| self.checked.contains(&call));
        checks.find(|check| check.call == call && check.place == place).map(|it| &it.expected)
    }

    pub fn is_checked(&self, call: usize) -> bool {
        self.checked.contains(&call) && self.case.checks.iter().any(|check| check.call == call)
    }

    /// Where the value or the error of a call is written. The setters that fold into it do not count.
    pub fn uses(&self, position: usize) -> Vec<Use> {
        let later = position + 1..self.is_written.len();
        let all = later.flat_map(|user| (0..self.call(user).args.len()).map(move |at| (user, at)));
        all.filter(|&(user, index)| {
            self.call(user).args[index].source() == Some(position)
                && (self.is_written[user] || self.handed_out.contains(&(user, index)))
                && (index > 0 || self.folded[user].is_none())
        })
        .collect()
    }

    /// The uses, with those of an alias in place of that alias.
    pub fn final_uses(&self, position: usize) -> Vec<Use> {
        let through = |usage: Use| match self.manners[usage.0].form {
            Form::Alias if !self.is_checked(usage.0) => self.final_uses(usage.0),
            _ => vec![usage],
        };
        self.uses(position).into_iter().flat_map(through).collect()
    }

    /// Whether a written call changes this value, of this type, in place.
    pub fn is_changed(&self, position: usize, ty: TypeId) -> bool {
        self.uses(position).into_iter().any(|(user, index)| {
            let param = &self.function(user).params[index];
            self.is_written[user] && param.mode == Mode::Exclusive && param.ty == ty
        })
    }

    /// Whether later calls take its error.
    pub fn is_error_used(&self, position: usize) -> bool {
        let is_error = |&(user, index): &Use| matches!(self.call(user).args[index], Arg::Error(_));
        self.uses(position).first().is_some_and(is_error)
    }

    pub fn gives_mock(&self, position: usize) -> bool {
        let function = self.function(position);
        function.is_step_of_replacement() && function.role != Some(testwright_model::Role::Calls)
    }

    /// The call that installs the mock which this one gives.
    pub fn installer(&self, position: usize) -> usize {
        let earlier = self.call(position).args.first().and_then(Arg::source);
        earlier.filter(|at| self.gives_mock(*at)).map_or(position, |at| self.installer(at))
    }

    /// Whether it is made for what it does to static state or to the surroundings.
    pub fn acts_on_the_world(&self, position: usize) -> bool {
        let mut sources = self.call(position).args.iter().filter_map(Arg::source);
        let is_static = |at: usize| self.manners[at].form == Form::Alias && self.is_free(at);
        self.is_written[position]
            && (self.gives_mock(position)
                || sources.clone().any(is_static)
                || sources.next().is_none() && self.uses(position).is_empty())
    }

    /// Whether it takes literals alone.
    pub fn is_free(&self, position: usize) -> bool {
        self.call(position).args.iter().all(|arg| arg.source().is_none())
    }

    /// The record that can take the setter at this position as one more field.
    fn record_for(&self, position: usize) -> Option<usize> {
        let setter = Some(&self.manners[position]).filter(|it| it.form == Form::Setter)?;
        let record = self.call(position).args[0].source()?;
        let is_in_the_way = |at: usize| match self.folded[at] == Some(record) {
            true => self.manners[at].label == setter.label,
            false => self.call(at).args.contains(&Arg::Value(record)),
        };
        (self.manners[record].form == Form::Record
            && !self.manners[record].fields.contains(&setter.label)
            && self.is_written[position]
            && !self.is_checked(position)
            && !(record + 1..position).any(is_in_the_way))
        .then_some(record)
    }
}
