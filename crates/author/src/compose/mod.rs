//! Divides cases among tests, and makes the tests of laws and the reproducers of faults.

mod joins;

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::law::{Inferred, Law};
use testwright_model::{Case, FunctionId, Program, ScopeId, TypeId};

use crate::flow::Flow;
use crate::layout::{CALL_WIDTH, lay_out};
use crate::names::{self, Description};
use crate::tables::{self, Pattern, Tabled};
use crate::{
    Clues, Dialect, Expr, Named, Register, Row, Step, Table, Test, fixtures, law, listing,
};

/// A longer table is split.
const MOST_ROWS: usize = 32;

/// So many cases with one outcome get a table of their own, which can then be named after it.
const ROWS_OF_AN_OUTCOME: usize = 3;

/// Cases of one statement share a test up to this number.
const MOST_STATEMENTS: usize = 8;

#[derive(Clone, Copy)]
pub struct Author<'a> {
    dialect: &'a dyn Dialect,
    clues: Option<&'a Clues>,
}

/// How much cases and tests share.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing<'a> {
    Tight,
    /// The same, but with the fixtures and the rows of an earlier test.
    AsBefore(&'a Earlier),
    /// Only cases of one shape share a test, so that none can disturb another.
    Loose,
}

/// What a test keeps when its cases, which come in the order of its rows, are recorded again.
#[derive(Default, PartialEq)]
pub struct Earlier {
    /// All that it names.
    pub words: BTreeSet<String>,
    /// The names of its rows, where the language writes them.
    pub rows: Vec<String>,
}

struct Member<'a> {
    position: usize,
    case: &'a Case,
    description: Description,
    steps: Vec<Step>,
    /// The same with as few variables as can be.
    dense: Vec<Step>,
    pattern: Option<Pattern>,
}

/// The cases of one test.
struct Group<'a> {
    members: Vec<Member<'a>>,
    form: Gathering,
}

enum Gathering {
    /// Their steps follow each other.
    Sequence,
    /// They have one shape.
    Table,
    Listing(Tabled),
    /// They test several functions, with these steps.
    Joint(Vec<Step>, Description),
}

impl<'a> Author<'a> {
    pub fn new(dialect: &'a dyn Dialect) -> Self {
        Self { dialect, clues: None }
    }

    /// Names then draw on the subject's own words.
    pub fn with_clues(self, clues: &'a Clues) -> Self {
        Self { clues: Some(clues), ..self }
    }

    /// In the order of their first cases. A case that gives no check gives no test.
    pub fn tests(
        &self,
        cases: &[(usize, &Case)],
        packing: Packing,
        names: &mut Register,
    ) -> Vec<Test> {
        let mut by_subject: BTreeMap<_, Vec<Member>> = BTreeMap::new();
        let members = cases.iter().filter_map(|(position, case)| self.member(*position, case));
        let (lone, members): (Vec<_>, Vec<_>) = members.partition(|member| {
            member
                .case
                .program
                .calls
                .iter()
                .any(|it| self.dialect.manner(it.function).ends_the_test)
        });
        for member in members {
            let subject = self.dialect.api()[member.description.subject].item;
            let scope = member.case.program.scope(self.dialect.api());
            let key = (subject, member.description.title.clone(), scope);
            by_subject.entry(key).or_default().push(member);
        }
        let groups = by_subject.into_values().flat_map(|members| self.divide(members, packing));
        let mut groups = Vec::from_iter(groups);
        if packing != Packing::Loose {
            groups = self.join_relatives(self.join_namesakes(self.join_accessors(groups)));
            groups = self.join_blocks(groups);
        }
        groups.extend(lone.into_iter().map(Group::of));
        groups.sort_by_key(|group| group.members.iter().map(|member| member.position).min());
        let described = |group: &Group| match &group.form {
            Gathering::Joint(_, description) => description.clone(),
            _ => common(&group.members),
        };
        let descriptions: Vec<_> = groups.iter().map(described).collect();
        let titles = names.name_all(self.dialect, &descriptions);
        let mut tests: Vec<_> =
            groups.into_iter().zip(titles).map(|(group, name)| self.test(group, name)).collect();
        if let Packing::AsBefore(earlier) = packing {
            tests.iter_mut().for_each(|test| earlier.restore_rows(test));
        }
        fixtures::hoist(self.dialect, &mut tests, packing, names);
        tests
    }

    /// One test that makes every check of the case, those of its set-up included.
    pub fn lone_test(&self, case: &Case) -> Test {
        let description = Description::of(&Flow::of(self.dialect, case), self.clues);
        let name = Register::default().name_all(self.dialect, &[description]).remove(0);
        Test { name, ..self.unabridged(case) }
    }

    /// Each case that gives a check, as a test of its own that leaves nothing out.
    pub fn lone_tests(&self, cases: &[(usize, &Case)], names: &mut Register) -> Vec<Test> {
        let tests = cases.iter().map(|(position, case)| {
            let description = Description::of(&Flow::of(self.dialect, case), self.clues);
            (Test { cases: vec![*position], ..self.unabridged(case) }, description)
        });
        let (tests, descriptions): (Vec<_>, Vec<_>) =
            tests.filter(|(test, _)| test.steps.iter().any(is_check)).unzip();
        let titles = names.name_all(self.dialect, &descriptions);
        tests.into_iter().zip(titles).map(|(test, name)| Test { name, ..test }).collect()
    }

    /// A test of each law that has an example. Its one case is its position, counted from `first`.
    pub fn law_tests(&self, laws: &[Inferred], first: usize, names: &mut Register) -> Vec<Test> {
        let test = |(position, Inferred { law, example, .. }): (usize, &Inferred)| {
            let test = self.unabridged(example.as_ref()?);
            let (name, law) = (self.law_name(law, names), Some(self.statement(law)));
            Some(Test { name, law, cases: vec![position], ..test })
        };
        (first..).zip(laws).filter_map(test).collect()
    }

    pub fn law_name(&self, law: &Law, names: &mut Register) -> String {
        names.name(self.dialect, Named::Law, "", law::names(self.dialect, law))
    }

    /// As in `stack.push(item); stack.len() == old(stack.len()) + 1`.
    pub fn statement(&self, law: &Law) -> String {
        law::statement(self.dialect, law)
    }

    /// Steps that run the program, and check nothing.
    pub fn reproducer(&self, program: &Program) -> Test {
        let focus = program.calls.len() - 1;
        let failed = Vec::new();
        self.unabridged(&Case { program: program.clone(), focus, failed, ..Case::default() })
    }

    /// A test that fails as long as the case passes: it denies the last value that the case checks.
    pub fn refutation(&self, case: &Case) -> Test {
        if case.panic.is_some() {
            return self.reproducer(&case.program);
        }
        let mut test = self.lone_test(case);
        let denial = test.steps.iter().enumerate().rev().find_map(|(at, step)| match step {
            Step::Check(actual, claim) => Some((at, Step::Check(actual.clone(), claim.denied()?))),
            _ => None,
        });
        if let Some((at, step)) = denial {
            test.steps[at] = step;
        }
        test
    }

    /// A call with a blank for each argument.
    pub fn label(&self, function: FunctionId) -> String {
        let blank = |ty: TypeId| Expr::Variable("_".to_owned(), ty);
        let args = self.dialect.api()[function].params.iter().map(|param| blank(param.ty));
        self.dialect.write(&Expr::Call(function, args.collect()))
    }

    fn unabridged(&self, case: &Case) -> Test {
        let flow = Flow::new(self.dialect, case, 0..usize::MAX, |_| true, Vec::new());
        let steps = lay_out(&flow, &[], &|_| None).steps;
        self.plain(case, String::new(), vec![0], steps)
    }

    fn plain(&self, case: &Case, name: String, cases: Vec<usize>, steps: Vec<Step>) -> Test {
        let api = self.dialect.api();
        let subject = api[case.program.calls[case.focus].function].item;
        let scope = case.program.scope(api).unwrap_or(ScopeId::PUBLIC);
        Test {
            name,
            subject,
            scope,
            law: None,
            cases,
            leaks: case.traces.leaks,
            steps,
            table: None,
        }
    }

    fn member<'c>(&self, position: usize, case: &'c Case) -> Option<Member<'c>> {
        let flow = Flow::of(self.dialect, case);
        let steps = lay_out(&flow, &[], &|_| None).steps;
        steps.iter().any(is_check).then(|| Member {
            position,
            case,
            description: Description::of(&flow, self.clues),
            steps,
            dense: lay_out(&Flow { is_dense: true, ..Flow::of(self.dialect, case) }, &[], &|_| {
                None
            })
            .steps,
            pattern: Pattern::of(self.dialect, case),
        })
    }

    /// Makes tables of the cases of one function where it can, and tests of the rest.
    fn divide<'c>(&self, members: Vec<Member<'c>>, packing: Packing) -> Vec<Group<'c>> {
        let shapes = gather(members, Member::has_shape_of);
        let (mut groups, mut loose) = (Vec::new(), Vec::new());
        for shape in shapes {
            // The table of an enum is read as a whole.
            let is_whole = shape
                .iter()
                .all(|it| it.pattern.as_ref().is_some_and(|it| it.lists_variants(self.dialect)));
            let outcomes =
                gather(shape, |one, other| is_whole || one.description.ends_as(&other.description));
            let (mut tables, rest): (Vec<_>, Vec<_>) =
                outcomes.into_iter().partition(|rows| rows.len() >= ROWS_OF_AN_OUTCOME);
            let rest: Vec<_> = rest.into_iter().flatten().collect();
            if rest.len() >= ROWS_OF_AN_OUTCOME {
                tables.push(rest)
            } else {
                loose.extend(rest)
            }
            for mut rows in tables {
                rows.sort_by_cached_key(|Member { description, case, .. }| {
                    let rank = (description.ending.clone(), case.program.cost(self.dialect.api()));
                    ((!is_whole).then_some(rank), &case.program)
                });
                let length = rows.len().div_ceil(rows.len().div_ceil(MOST_ROWS));
                groups.extend(
                    chunks(rows, length).map(|members| Group { members, form: Gathering::Table }),
                );
            }
        }
        type Likeness<'l> = &'l dyn Fn(&Member, &Member) -> bool;
        let alike: [Likeness; 2] =
            [&|one, other| one.description.ends_as(&other.description), &|one, other| {
                one.has_failed() == other.has_failed()
            }];
        for are_alike in alike {
            let mut gathered: Vec<Group> = Vec::new();
            for member in loose {
                let mut hosts = gathered.iter_mut().filter(|it| are_alike(&it.members[0], &member));
                match hosts
                    .find_map(|host| Some((self.gathering(&host.members, &member, packing)?, host)))
                {
                    Some((form, host)) => {
                        host.form = form;
                        host.members.push(member);
                    }
                    None => gathered.push(Group::of(member)),
                }
            }
            let alone = gathered.extract_if(.., |group| group.members.len() == 1);
            loose = alone.flat_map(|group| group.members).collect();
            groups.extend(gathered);
        }
        groups.extend(loose.into_iter().map(Group::of));
        groups
    }

    /// How these cases of one function could share a test with one more.
    fn gathering(&self, members: &[Member], new: &Member, packing: Packing) -> Option<Gathering> {
        let all = Vec::from_iter(members.iter().chain([new]));
        let are_lines = all.len() <= MOST_STATEMENTS
            && all.iter().all(|it| matches!(it.steps[..], [Step::Check(..)]));
        let is_short = |member: &&Member| {
            let width = |expr: &&Expr| self.dialect.write(expr).chars().count();
            member.steps[0].expressions().iter().map(width).sum::<usize>() < CALL_WIDTH
        };
        let has_one_shape = all.iter().all(|it| it.has_shape_of(all[0]));
        if are_lines
            && all.iter().all(is_short)
            && (!has_one_shape || all.len() < self.dialect.habits().least_rows)
        {
            return Some(Gathering::Sequence);
        }
        (all.len() <= MOST_ROWS).then_some(())?;
        let dense = Vec::from_iter(all.iter().map(|it| &it.dense[..]));
        let listing = || listing::table(self.dialect, &dense).filter(|_| packing != Packing::Loose);
        let table = has_one_shape.then_some(Gathering::Table);
        table
            .or_else(|| listing().map(Gathering::Listing))
            .or(are_lines.then_some(Gathering::Sequence))
    }

    fn test(&self, Group { members, form }: Group, name: String) -> Test {
        let (first, cases) = (members[0].case, members.iter().map(|it| it.position).collect());
        let leaks = members.iter().any(|member| member.case.traces.leaks);
        let without_table = |steps| Tabled { steps, columns: Vec::new(), rows: Vec::new() };
        let Tabled { steps, columns, rows } = match form {
            Gathering::Sequence => {
                without_table(members.iter().flat_map(|it| it.steps.clone()).collect())
            }
            Gathering::Joint(steps, _) => without_table(steps),
            Gathering::Listing(tabled) => tabled,
            Gathering::Table => {
                let patterns = Vec::from_iter(members.iter().filter_map(|it| it.pattern.as_ref()));
                tables::table(self.dialect, first, &patterns)
            }
        };
        let descriptions: Vec<_> = members.iter().map(|member| &member.description).collect();
        let titles = names::of_rows(self.dialect, &descriptions, &columns, &rows);
        let rows = titles.into_iter().zip(rows).map(|(name, cells)| Row { name, cells }).collect();
        let table = (!columns.is_empty()).then_some(Table { columns, rows });
        Test { table, leaks, ..self.plain(first, name, cases, steps) }
    }
}

impl Earlier {
    fn restore_rows(&self, test: &mut Test) {
        let Some(Table { rows, .. }) = &mut test.table else { return };
        let mut numbered = Vec::from_iter(test.cases.drain(..).zip(rows.drain(..)));
        numbered.sort_by_key(|(case, _)| *case);
        (test.cases, *rows) = numbered.into_iter().unzip();
        for (row, name) in
            rows.iter_mut().zip(&self.rows).filter(|_| test.cases.len() == self.rows.len())
        {
            if names::is_still_true(name, &row.name) {
                row.name.clone_from(name);
            }
        }
    }
}

impl Member<'_> {
    fn has_failed(&self) -> bool {
        self.description.ending.starts_with("fails")
            || self.description.ending.starts_with("rejects")
    }

    fn has_shape_of(&self, other: &Self) -> bool {
        self.pattern
            .as_ref()
            .zip(other.pattern.as_ref())
            .is_some_and(|(own, other)| own.has_shape_of(other))
    }
}

impl<'a> Group<'a> {
    fn of(member: Member<'a>) -> Self {
        Self { members: vec![member], form: Gathering::Sequence }
    }
}

fn common(members: &[Member]) -> Description {
    Description::common(&Vec::from_iter(members.iter().map(|it| &it.description)))
}

fn is_check(step: &Step) -> bool {
    matches!(step, Step::Check(..) | Step::Raises(..))
}

/// Puts each with the first that it belongs with.
fn gather<T>(all: Vec<T>, belong: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for one in all {
        match groups.iter_mut().find(|group| belong(&group[0], &one)) {
            Some(group) => group.push(one),
            None => groups.push(vec![one]),
        }
    }
    groups
}

fn chunks<T>(all: Vec<T>, length: usize) -> impl Iterator<Item = Vec<T>> {
    let mut rest = all.into_iter();
    std::iter::from_fn(move || Some(Vec::from_iter(rest.by_ref().take(length))))
        .take_while(|chunk| !chunk.is_empty())
}
