//! A test as every language has it: a name, steps, claims and rows.

use std::rc::Rc;

use testwright_model::{Api, FunctionId, ItemId, Panic, ScopeId, TypeId, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub name: String,
    /// The function under test.
    pub subject: Option<ItemId>,
    pub scope: ScopeId,
    /// The statement of the law that it shows.
    pub law: Option<String>,
    /// The positions of the cases that it holds. With a table, one for each row.
    pub cases: Vec<usize>,
    /// It leaves a thread or a task behind.
    pub leaks: bool,
    /// With a table, they run once for each row.
    pub steps: Vec<Step>,
    pub table: Option<Table>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Given(Setting),
    Let {
        name: String,
        /// A later call changes it in place.
        is_changed: bool,
        value: Expr,
    },
    Do(Expr),
    Check(Expr, Claim),
    /// The last step, which panics so.
    Raises(Expr, Panic),
    /// In a skeleton, hands these values to what a column holds: answers, or checks.
    Apply(Expr, Vec<Expr>),
}

/// What a test arranges so that it leaves nothing behind.
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    /// The static variable with this path gets its value back.
    Restored(String),
    /// The environment variable is empty, and gets its value back.
    Empty(String),
    /// It is not even set.
    Unset(String),
    /// The process seems to have been started by this name alone.
    Arguments(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Literal),
    /// A plain string.
    Text(String),
    Variable(String, TypeId),
    /// The cell of the present row.
    Column(String, TypeId),
    Call(FunctionId, Vec<Expr>),
    /// A call of [`Form::Record`](crate::Form), with the setters that give it more fields.
    Record(Box<Expr>, Vec<(FunctionId, Expr)>),
    /// The value of a result that may be a failure. If it is one, so is the test.
    Success(Box<Expr>, FunctionId),
    /// The error of such a result.
    Failure(Box<Expr>, FunctionId),
    /// With the type of the part.
    Part(Box<Expr>, Selector, TypeId),
    /// A call of a function that stands beside the test.
    Fixture(Rc<Fixture>),
    /// In a skeleton, a cell whose value needs steps.
    Block(Vec<Step>, Box<Expr>),
    /// In a skeleton, a cell that says nothing.
    Blank,
}

/// Set-up that several tests share.
#[derive(Clone, Debug, PartialEq)]
pub struct Fixture {
    pub name: String,
    pub steps: Vec<Step>,
    pub result: Expr,
    pub ty: TypeId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    pub ty: TypeId,
    pub value: Value,
    /// The function and the parameter that take it, unless it is an expected value.
    pub hole: Option<(FunctionId, usize)>,
    /// Something refers to it after its statement has ended.
    pub is_kept: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    /// Of a type with one variant.
    Field(usize),
    Element(usize),
    /// Of a map, by its key.
    Entry(Literal),
    Referent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Equals(Expr),
    /// Only a reproducer claims this, of the value that shows the fault.
    Differs(Expr),
    /// A float, within the tolerance that the engine assumes.
    Near(Expr),
    /// It agrees with all that is known of the value, which no table can list.
    Matches(Value),
    /// As text, it reads so: an error's message, bytes, a path.
    Says(Expr),
    Length(usize),
    /// A set has this member, or a map this key.
    Contains(Literal),
    HasType(TypeId),
    Null,
    NotNull,
    /// The call of this function gives a value.
    Succeeds(FunctionId),
    /// It gives an error.
    Fails(FunctionId),
    /// It gives neither.
    GivesNothing(FunctionId),
    /// In a skeleton, the call raises an error if this column says so, and its row then ends.
    FailsIf(Expr),
}

impl Claim {
    /// The claim that fails where this one holds.
    pub(crate) fn denied(&self) -> Option<Self> {
        Some(match self {
            Self::Equals(Expr::Literal(flag @ Literal { value: Value::Bool(holds), .. })) => {
                Self::Equals(Expr::Literal(Literal { value: Value::Bool(!holds), ..flag.clone() }))
            }
            Self::Equals(expected) | Self::Near(expected) => Self::Differs(expected.clone()),
            Self::Fails(function) | Self::GivesNothing(function) => Self::Succeeds(*function),
            Self::Null => Self::NotNull,
            Self::NotNull => Self::Null,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub ty: TypeId,
    pub holds: Holds,
    /// A call changes it in place.
    pub is_changed: bool,
}

/// Only skeletons have more than the first two.
#[derive(Clone, Debug, PartialEq)]
pub enum Holds {
    Input,
    Expected,
    /// What the call leaves in the argument at this position.
    Left(usize),
    /// Whether the call raises an error.
    Failure,
    /// What a mock answers.
    Answers,
    /// The calls that a mock should get.
    Calls,
    /// A function that checks these values. It changes those that are marked.
    Checks(Vec<(Expr, bool)>),
}

impl Column {
    pub fn is_input(&self) -> bool {
        self.holds == Holds::Input
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// In plain words, and unlike that of every other row.
    pub name: String,
    /// One for each column.
    pub cells: Vec<Expr>,
}

impl Test {
    /// Every expression in it, those within others included.
    pub fn expressions(&self) -> Vec<&Expr> {
        let rows = self.table.iter().flat_map(|table| &table.rows);
        let roots = self.steps.iter().flat_map(Step::expressions);
        roots.chain(rows.flat_map(|row| &row.cells)).flat_map(Expr::walk).collect()
    }

    /// With repeats.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.expressions().into_iter().flat_map(Expr::own_functions)
    }

    /// Those that it calls, each once.
    pub fn fixtures(&self) -> Vec<&Fixture> {
        let mut fixtures = Vec::new();
        for expr in self.expressions() {
            if let Expr::Fixture(fixture) = expr
                && !fixtures.contains(&&**fixture)
            {
                fixtures.push(fixture);
            }
        }
        fixtures
    }

    pub fn has_mocks(&self, api: &Api) -> bool {
        self.functions().any(|function| api[function].is_step_of_replacement())
    }

    /// The one that it expects.
    pub fn panic(&self) -> Option<&Panic> {
        match self.steps.last()? {
            Step::Raises(_, panic) => Some(panic),
            _ => None,
        }
    }

    /// Such a test passes with nearly any result.
    pub fn only_rules_out_null(&self) -> bool {
        self.steps.iter().all(|step| match step {
            Step::Check(_, claim) => *claim == Claim::NotNull,
            other => !matches!(other, Step::Raises(..)),
        })
    }
}

impl Step {
    /// Those that stand in it directly.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Given(_) => Vec::new(),
            Self::Let { value, .. } | Self::Do(value) | Self::Raises(value, _) => vec![value],
            Self::Check(actual, claim) => [actual].into_iter().chain(claim.expected()).collect(),
            Self::Apply(column, values) => [column].into_iter().chain(values).collect(),
        }
    }

    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Given(_) => Vec::new(),
            Self::Let { value, .. } | Self::Do(value) | Self::Raises(value, _) => vec![value],
            Self::Check(actual, claim) => {
                [actual].into_iter().chain(claim.expected_mut()).collect()
            }
            Self::Apply(column, values) => [column].into_iter().chain(values).collect(),
        }
    }

    pub fn mentions(&self, variable: &str) -> bool {
        let mut all = self.expressions().into_iter().flat_map(Expr::walk);
        all.any(|expr| matches!(expr, Expr::Variable(name, _) if name == variable))
    }
}

impl Fixture {
    pub fn expressions(&self) -> Vec<&Expr> {
        let roots = self.steps.iter().flat_map(Step::expressions).chain([&self.result]);
        roots.flat_map(Expr::walk).collect()
    }
}

impl Expr {
    pub fn expected(ty: TypeId, value: &Value) -> Self {
        Self::Literal(Literal::expected(ty, value))
    }

    /// A value needs no variable just to be handed out.
    pub(crate) fn block(mut steps: Vec<Step>, value: Self) -> Self {
        let declares_it = |step: &mut Step| matches!((step, &value), (Step::Let { name, .. }, Self::Variable(own, _)) if name == own);
        let value = match steps.pop_if(declares_it) {
            Some(Step::Let { value, .. }) => value,
            _ => value,
        };
        if steps.is_empty() { value } else { Self::Block(steps, Box::new(value)) }
    }

    /// The steps of a block and its value, or else none and itself.
    pub fn as_block(&self) -> (&[Step], &Self) {
        match self {
            Self::Block(steps, value) => (steps, value),
            _ => (&[], self),
        }
    }

    /// `None` for a plain string and a blank.
    pub fn ty(&self, api: &Api) -> Option<TypeId> {
        match self {
            Self::Text(_) | Self::Blank => None,
            Self::Block(_, value) => value.ty(api),
            Self::Literal(Literal { ty, .. })
            | Self::Variable(_, ty)
            | Self::Column(_, ty)
            | Self::Part(.., ty) => Some(*ty),
            Self::Call(function, _) => Some(api[*function].returns.whole),
            Self::Record(call, _) => call.ty(api),
            Self::Fixture(fixture) => Some(fixture.ty),
            Self::Success(_, function) => Some(api[*function].returns.value),
            Self::Failure(_, function) => api[*function].returns.error,
        }
    }

    /// Itself and all within it, in the order in which they are evaluated.
    pub fn walk(&self) -> Vec<&Self> {
        self.operands().into_iter().flat_map(Self::walk).chain([self]).collect()
    }

    /// Those that stand in it directly.
    pub(crate) fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Call(_, args) => args.iter().collect(),
            Self::Block(steps, value) => {
                steps.iter().flat_map(Step::expressions).chain([&**value]).collect()
            }
            Self::Record(call, fields) => {
                [&**call].into_iter().chain(fields.iter().map(|(_, value)| value)).collect()
            }
            Self::Success(whole, _) | Self::Failure(whole, _) | Self::Part(whole, ..) => {
                vec![whole]
            }
            _ => Vec::new(),
        }
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Call(_, args) => args.iter_mut().collect(),
            Self::Record(call, fields) => {
                [&mut **call].into_iter().chain(fields.iter_mut().map(|(_, value)| value)).collect()
            }
            Self::Success(whole, _) | Self::Failure(whole, _) | Self::Part(whole, ..) => {
                vec![whole]
            }
            _ => Vec::new(),
        }
    }

    /// Those that it calls itself.
    pub fn own_functions(&self) -> Vec<FunctionId> {
        match self {
            Self::Call(function, _) => vec![*function],
            Self::Record(_, fields) => fields.iter().map(|(setter, _)| *setter).collect(),
            Self::Fixture(fixture) => {
                fixture.expressions().into_iter().flat_map(Self::own_functions).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Literal {
    pub fn expected(ty: TypeId, value: &Value) -> Self {
        Self { ty, value: value.clone(), hole: None, is_kept: false }
    }
}

impl Claim {
    /// What a table may list for it.
    pub fn expected(&self) -> Option<&Expr> {
        match self {
            Self::Equals(expected)
            | Self::Differs(expected)
            | Self::Near(expected)
            | Self::Says(expected) => Some(expected),
            _ => None,
        }
    }

    pub(crate) fn expected_mut(&mut self) -> Option<&mut Expr> {
        match self {
            Self::Equals(expected)
            | Self::Differs(expected)
            | Self::Near(expected)
            | Self::Says(expected) => Some(expected),
            _ => None,
        }
    }

    /// Whether later checks of the same value make no sense unless it holds.
    pub fn is_a_guard(&self) -> bool {
        matches!(self, Self::NotNull | Self::Length(1..) | Self::HasType(_) | Self::Succeeds(_))
    }
}
