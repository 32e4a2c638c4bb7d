//! What a language may be able to add to a subject. An image has only what was added before it.

use testwright_author::skeleton::Skeleton;
use testwright_model::consult::{Briefing, Goal, Verdict};
use testwright_model::mock::Request;
use testwright_model::target::TargetError;
use testwright_model::{Api, FunctionId, ItemId};
use testwright_suite::{Sketch, Written};

/// Each is `None` in a language that lacks it.
pub trait Abilities {
    /// Says what the next image is for, if that is not to generate tests.
    fn aim(&mut self, _purpose: Purpose) {}

    /// Whether its code uses a dependency that its users may leave out.
    fn has_optional_dependencies(&self) -> Result<bool, TargetError> {
        Ok(false)
    }

    fn mocker(&mut self) -> Option<&mut dyn Mocker> {
        None
    }

    fn templater(&mut self) -> Option<&mut dyn Templater> {
        None
    }

    fn adviser(&mut self) -> Option<&mut dyn Adviser> {
        None
    }
}

/// A harness for tests gives up on a program that no test should have. These want to see more.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// A program goes on after an error, to show what that has left behind.
    Laws,
    /// Every end of a call counts, and a function may do all that its namesake in the `other` may.
    Comparison { other: &'a Api, with_optional_dependencies: bool },
}

/// For `--mock` and `--mock-only`.
pub trait Mocker {
    /// Whether [`mock`](Self::mock) can succeed here, so that it is worth suggesting.
    fn can_mock(&self) -> bool;

    /// Adds to the API the replacements that are asked for, and returns notes for the user. The
    /// items keep their positions.
    fn mock(&mut self, request: &Request) -> Result<Vec<String>, TargetError>;
}

/// For `template`.
pub trait Templater {
    /// Chooses how the skeleton of each item calls it. The API may change.
    fn prepare(&mut self, _items: &[ItemId]) -> Result<(), TargetError> {
        Ok(())
    }

    /// The function that takes the types which the item declares, if the search calls it otherwise.
    fn declared(&self, _item: ItemId) -> Option<FunctionId> {
        None
    }

    /// Prints each, with the best example that can be written.
    fn sketches(&self, skeletons: &[Skeleton]) -> Vec<Sketch>;
}

/// For `--llm`, and for the tests that it has written.
pub trait Adviser {
    /// Adds to the API the helpers of a language model that these tests call.
    fn adopt_helpers(&mut self, tests: &[Written]) -> Result<(), TargetError>;

    /// Describes the types for a language model. It may add the functions whose arguments nothing
    /// makes, which stay `uncallable` until an answer helps. The helpers of `adopted` tests stay.
    fn brief(&mut self, adopted: &[Written]) -> Result<Briefing, TargetError>;

    /// Vets, compiles and runs a model's code, which is untrusted. If it is accepted, the API may
    /// have gained functions at its end.
    fn accept(&mut self, goal: Goal, code: &str) -> Result<Verdict, TargetError>;
}
