//! Laws: claims about a few calls, for all values of some variables, and the evidence for them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Api, Case, FunctionId, ItemId, TypeId, Value};

/// After the steps, the relation holds between two terms. It says nothing where a step panics.
#[derive(Clone, Debug, PartialEq)]
pub struct Law {
    /// The name of its template, such as `inverse`.
    pub template: &'static str,
    /// Words for a test's name, in which `{0}` stands for the function of step 0.
    pub wording: &'static str,
    /// The language or the user demands it, so a breach is a finding.
    pub contract: bool,
    pub variables: Vec<Variable>,
    pub steps: Vec<Step>,
    /// Part of the claim: an instance that does not meet them all is not counted.
    pub premises: Vec<Condition>,
    pub left: Term,
    pub relation: Relation,
    /// The same as `left` for a relation of one term.
    pub right: Term,
    /// The constant of [`Relation::Constant`] and [`Relation::Shifted`].
    pub constant: Option<Value>,
    /// What was found to tell the instances that satisfy it from those that do not.
    pub condition: Option<Condition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// That of the first parameter that takes it.
    pub name: String,
    pub ty: TypeId,
    /// Calls make its values. Otherwise they are literals.
    pub made: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub function: FunctionId,
    pub args: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    /// A variable, as the steps so far have left it.
    Variable(usize),
    /// A second value that was made just as the variable was.
    Twin(usize),
    /// The result of the step at this position.
    Result(usize),
    Number(u8),
}

/// The *truth* of a result is its value if that is a boolean, and else whether the call succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// Both failed, or neither did and their values are equal.
    Equal,
    /// The left is the law's constant.
    Constant,
    /// The left is the right plus the law's constant.
    Shifted,
    AtMost,
    SameTruth,
    OppositeTruth,
    /// The left is true.
    True,
    /// The left is true just when the right is 0.
    TellsZero,
    /// The left is true just when the right, an ordering, is a tie.
    TellsTie,
    /// The two orderings are each other's reverse.
    Reversed,
    /// The left is the number of elements of the right.
    Counts,
    /// The left is a lower and an optional upper bound on that number.
    Bounds,
    /// The step of the left does not panic.
    Returns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    /// Two variables are equal, or are not.
    Same { first: usize, second: usize, expected: bool },
    /// A boolean observer of variable 0, before the steps.
    Observer { function: FunctionId, expected: bool },
    /// The truth of a step's result.
    Truth { step: usize, expected: bool },
    /// The ordering that a step gives is "less".
    Less { step: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// It always held, also under a search for a counterexample.
    Universal,
    /// It always held under its condition.
    Conditional,
    /// It held most of the time.
    Common,
}

/// A law with its evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct Inferred {
    pub law: Law,
    pub class: Class,
    /// Distinct instances that satisfied it.
    pub held: u64,
    /// Distinct instances that did not. Those of a conditional law all lie outside its condition.
    pub violated: u64,
    /// No instance ended in a panic.
    pub total: bool,
    /// The smallest instance found that satisfies it.
    pub example: Option<Case>,
    /// The smallest that does not.
    pub counterexample: Option<Case>,
    /// What a property test of it needs, if one can be written.
    pub property: Option<Property>,
}

/// How a property test draws the variables of a law and compares its terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    /// One for each variable.
    pub domains: Vec<Domain>,
    /// Each is a chain of calls of one argument. If there are none, the terms are compared as they are.
    pub observers: Vec<Vec<FunctionId>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// Literals, of which these are known to suit the law.
    Literals(Vec<Value>),
    Made {
        /// A function of literals alone.
        maker: FunctionId,
        /// Argument lists with which it succeeds.
        arguments: Vec<Vec<Value>>,
        /// It was never seen to fail or to panic.
        total: bool,
        /// A function of the value and one literal that never panics, to be called repeatedly.
        grower: Option<FunctionId>,
    },
}

impl Law {
    /// The items that it calls, in order and without repeats.
    pub fn items(&self, api: &Api) -> Vec<ItemId> {
        let mut items = Vec::new();
        for item in self.steps.iter().filter_map(|step| api[step.function].item) {
            if !items.contains(&item) {
                items.push(item);
            }
        }
        items
    }

    /// The type of a term's value, which for a fallible step is that of its success.
    pub fn type_of(&self, api: &Api, term: Term) -> Option<TypeId> {
        match term {
            Term::Variable(index) | Term::Twin(index) => Some(self.variables[index].ty),
            Term::Result(step) => Some(api[self.steps[step].function].returns.value),
            Term::Number(_) => None,
        }
    }

    pub fn is_fallible(&self, api: &Api, term: Term) -> bool {
        matches!(term, Term::Result(step) if api[self.steps[step].function].returns.is_fallible())
    }
}

impl Inferred {
    pub fn is_breach(&self) -> bool {
        self.law.contract && self.violated > 0
    }

    /// The test of what usually happens, and that of the special case. Where a condition is seldom
    /// met, meeting it is the special case.
    pub fn common_and_special(&self) -> (Option<&Case>, Option<&Case>) {
        let (example, counterexample) = (self.example.as_ref(), self.counterexample.as_ref());
        if self.class == Class::Conditional && self.held < self.violated {
            (counterexample, example)
        } else {
            (example, counterexample)
        }
    }
}
