//! What the author has to know of a language.

use testwright_model::law::Law;
use testwright_model::{Api, FunctionId, ItemId, TypeId, Value};

use crate::{Claim, Expr};

pub trait Dialect {
    fn api(&self) -> &Api;

    fn habits(&self) -> Habits {
        Habits::default()
    }

    /// Equal for the items whose tests stand in one file.
    fn file_of(&self, item: ItemId) -> &str {
        &self.api()[item].module
    }

    fn manner(&self, function: FunctionId) -> Manner;

    fn nature(&self, ty: TypeId) -> Nature;

    /// One claim that says all that is known of the value, if the language has one. Otherwise the
    /// value is checked part by part.
    fn claim(&self, ty: TypeId, value: &Value) -> Option<Claim>;

    /// As a reader would see it. It is measured and shown, and never compiled.
    fn write(&self, expr: &Expr) -> String;

    /// Makes a name of words in snake case. `None` if the language would not take it.
    fn identifier(&self, named: Named, words: &str) -> Option<String>;

    /// The relation of a law between two expressions, where the language has its own way to say it.
    fn relation(&self, _law: &Law, _left: &str, _right: &str) -> Option<String> {
        None
    }
}

/// How people write tests in a language.
#[derive(Clone, Copy, Debug)]
pub struct Habits {
    /// So many cases of one statement make a table. Longer cases make one from two on.
    pub least_rows: usize,
    /// What a result is called whose type gives no name.
    pub result: &'static str,
    /// The word for no value.
    pub absent: &'static str,
    /// How many checks the fields of a value get, at its top and further down.
    pub most_fields: [usize; 2],
    /// Any call can stand in the cell of a table.
    pub lists_calls: bool,
    /// A variable may be declared again, so that cases can follow each other as they are.
    pub shadows: bool,
    /// Only a function that says so can fail, so that it is worth saying that a call does not.
    pub declares_failures: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Manner {
    /// Words for it: `pop`, `version_display`. For a mock's answer, only a failure has any.
    pub label: String,
    pub form: Form,
    /// It is written behind its first argument.
    pub is_method: bool,
    /// Its value must get a variable, even if it is used once.
    pub needs_variable: bool,
    /// It cannot stand in code that tests share: some builds lack it, or its value must last.
    pub stays_in_test: bool,
    /// The test goes on in another process and ends with it, so its case cannot share a test.
    pub ends_the_test: bool,
    /// The names in it, which no variable may hide.
    pub mentions: Vec<String>,
    /// For a [`Form::Record`], the labels of the setters whose fields it has already.
    pub fields: Vec<String>,
    /// What `true` and `false` mean as its result, if it is a helper of ours.
    pub verdicts: Option<[&'static str; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// It may have effects, or see those of other calls.
    #[default]
    Call,
    /// It means the same wherever it stands after its arguments.
    Pure,
    /// Pure, and as good as a literal.
    Constant,
    /// Pure, and the setters that follow it can become its fields.
    Record,
    Setter,
    /// It names what is there already, and may be written any number of times.
    Alias,
}

#[derive(Clone, Debug, Default)]
pub struct Nature {
    /// A word for one of its values, or nothing.
    pub noun: String,
    pub collection: Collection,
    /// The positions of the fields that users of the subject cannot see.
    pub private_fields: Vec<usize>,
    /// A function beside the tests can declare it as its result.
    pub can_be_returned: bool,
    /// A column of a skeleton can be declared with it.
    pub has_name: bool,
    /// Two of its values can be compared, and shown if they differ.
    pub is_comparable: bool,
}

/// How one element of a list is reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Collection {
    #[default]
    Sequence,
    Set,
    Map,
}

/// What a name is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    Variable,
    /// A column of expected values. The words may be none.
    Expectation,
    /// A test of this function. The words, which may be none, follow its name.
    Test(FunctionId),
    /// A test of several functions, whose words are its whole name.
    Group,
    Law,
    /// The skeleton of this item. There are no words.
    Skeleton(ItemId),
    /// A column of a skeleton's inputs.
    Column,
    Fixture,
}

impl Default for Habits {
    fn default() -> Self {
        Self {
            least_rows: 3,
            result: "result",
            absent: "none",
            most_fields: [usize::MAX; 2],
            lists_calls: false,
            shadows: false,
            declares_failures: true,
        }
    }
}

impl Form {
    pub fn is_pure(self) -> bool {
        !matches!(self, Self::Call | Self::Setter)
    }
}
