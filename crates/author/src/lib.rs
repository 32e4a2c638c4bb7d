//! Turns cases, laws, reproducers and skeletons into tests of no particular language.
//!
//! | step | modules |
//! |---|---|
//! | follow the values through a case | `flow` |
//! | choose the assertions that show a value | `facts` |
//! | choose what gets a variable, and lay out the steps | `layout`, `variables` |
//! | gather cases of one shape in a table | `tables` |
//! | gather cases that make their values in different ways | `listing` |
//! | hoist the set-up that tests share | `fixtures` |
//! | lay out a table for the user to fill in | `skeleton` |
//! | name the tests and their rows | `names` |
//!
//! A target describes its language as a [`Dialect`], and prints a [`Test`]. This crate is internal
//! to testwright and has no stable API.

mod compose;
mod dialect;
mod facts;
mod fixtures;
mod flow;
mod law;
mod layout;
mod listing;
mod names;
pub mod skeleton;
mod tables;
mod test;
mod variables;

pub use compose::{Author, Earlier, Packing};
pub use dialect::{Collection, Dialect, Form, Habits, Manner, Named, Nature};
pub use facts::{Fact, facts};
pub use law::variable_names;
pub use names::{Clues, Register, is_still_true, words};
pub use test::{
    Claim, Column, Expr, Fixture, Holds, Literal, Row, Selector, Setting, Step, Table, Test,
};
pub use variables::Variables;
