//! A test as data: calls whose arguments are literals or earlier results.

use crate::{Api, FunctionId, Param, ScopeId, Value};

/// Values that were not moved are dropped at the end, latest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Program {
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Call {
    pub function: FunctionId,
    /// One for each parameter.
    pub args: Vec<Arg>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arg {
    /// It lives to the end of the program, however it is passed.
    Literal(Value),
    /// Only for a [nullable](Param::nullable) parameter.
    Null,
    /// What the earlier call at this position gave. If that call failed, the program stops here.
    Value(usize),
    /// The error of the earlier call at this position. If it succeeded, the program stops here.
    Error(usize),
}

/// A call weighs as much as this many characters of a literal.
const CALL_COST: u32 = 12;

/// A set-up call that can fail needs a check. One that takes more than plain literals is mostly a
/// conversion or a whole run, which reaches the state only by the way.
const FALLIBLE_SET_UP_COST: u32 = 1;
const ROUNDABOUT_SET_UP_COST: u32 = 3 * CALL_COST;

/// The error of one call seldom makes sense as what a stub answers to another.
const BORROWED_ERROR_COST: u32 = 12 * CALL_COST;

/// More than any public program costs, so that the public route wins wherever there is one.
const PRIVATE_COST: u32 = 1 << 16;

impl Program {
    /// How much the program burdens a reader. Of two that reach a goal, the cheaper is kept.
    pub fn cost(&self, api: &Api) -> u32 {
        let mut cost = 0;
        let mut private = false;
        for (position, call) in self.calls.iter().enumerate() {
            let function = &api[call.function];
            if function.returns.error.is_some() && position + 1 < self.calls.len() {
                let is_plain = |arg: &Arg| arg.literal().is_some_and(|it| it.parts().is_empty());
                cost += match call.args.is_empty() || call.args.iter().any(is_plain) {
                    true => FALLIBLE_SET_UP_COST,
                    false => ROUNDABOUT_SET_UP_COST,
                };
            }
            private |= function.scope != ScopeId::PUBLIC;
            // A reader has to work out why a value of another type will do.
            let is_of_subtype = |(arg, param): &(&Arg, &Param)| {
                let maker = arg.source().and_then(|source| self.calls.get(source));
                maker.is_some_and(|it| {
                    api[api[it.function].returns.value].supertypes.contains(&param.ty)
                })
            };
            let subtypes = call.args.iter().zip(&function.params).filter(is_of_subtype).count();
            // Null stands only where nothing else will do.
            let nulls = call.args.iter().filter(|arg| **arg == Arg::Null).count();
            cost += CALL_COST * (function.cost + (subtypes + 2 * nulls) as u32);
        }
        cost += u32::from(self.borrows_an_error(api)) * BORROWED_ERROR_COST;
        cost + self.literal_cost() + if private { PRIVATE_COST } else { 0 }
    }

    /// Whether a helper, such as a stub, is handed the error of another call.
    pub fn borrows_an_error(&self, api: &Api) -> bool {
        self.calls.iter().any(|call| {
            call.args.iter().any(|arg| matches!(arg, Arg::Error(_)))
                && api[call.function].item.is_none()
                && api[call.function].observer.is_none()
        })
    }

    pub fn literal_cost(&self) -> u32 {
        self.calls
            .iter()
            .flat_map(|call| &call.args)
            .filter_map(Arg::literal)
            .map(Value::cost)
            .sum()
    }

    /// The widest scope in which every call is possible, if there is one.
    pub fn scope(&self, api: &Api) -> Option<ScopeId> {
        let mut scopes = self.calls.iter().map(|call| api[call.function].scope);
        scopes.try_fold(ScopeId::PUBLIC, |joint, scope| api.joint_scope(joint, scope))
    }

    /// Whether a later call takes the value or the error of the call at `position`.
    pub fn is_used(&self, position: usize) -> bool {
        let mut later = self.calls[position + 1..].iter().flat_map(|call| &call.args);
        later.any(|arg| arg.source() == Some(position))
    }
}

impl Arg {
    pub fn literal(&self) -> Option<&Value> {
        match self {
            Self::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// The position of the call that this argument comes from.
    pub fn source(&self) -> Option<usize> {
        match self {
            Self::Literal(_) | Self::Null => None,
            Self::Value(position) | Self::Error(position) => Some(*position),
        }
    }

    pub fn source_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Literal(_) | Self::Null => None,
            Self::Value(position) | Self::Error(position) => Some(position),
        }
    }
}
