//! Why the solver gave a branch up.

use testwright_model::Reason;

/// A later variant says more than an earlier one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    NoTime,
    Constant,
    NotInterpreted(String),
    Floats,
    NoValues,
    NoCalls,
    NotConfirmed,
    TooHard,
    Infeasible,
}

impl Verdict {
    pub fn reason(&self) -> Reason {
        let (code, detail) = match self {
            Self::NoTime => ("no-time", "the solver's share of the budget ended first"),
            Self::Constant => (
                "constant",
                "its condition is the same for all arguments, on the paths that were tried",
            ),
            Self::NotInterpreted(cause) => {
                return Reason::new("not-interpreted", format!("the interpreter gave up: {cause}"));
            }
            Self::Floats => ("floats", "it depends on floats, which are not solved for"),
            Self::NoValues => {
                ("no-values", "no values take it, on the paths and at the lengths that were tried")
            }
            Self::Infeasible => ("infeasible", "no arguments of its function take it"),
            Self::NoCalls => (
                "no-calls",
                "it needs an object in a state to which no short sequence of calls leads",
            ),
            Self::NotConfirmed => {
                ("not-confirmed", "the solved values did not reach it in the real code")
            }
            Self::TooHard => ("too-hard", "the solver ran out of effort on its condition"),
        };
        Reason::new(code, detail)
    }
}
