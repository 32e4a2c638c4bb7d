//! Moves the set-up that several tests of a module share into a function with a name.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use heck::ToSnakeCase;
use testwright_model::{FunctionId, Mode, Shape};

use crate::{Dialect, Expr, Fixture, Form, Named, Packing, Register, Step, Test};

/// So many tests have to share it.
const LEAST_USERS: usize = 3;

/// Less text than this is read faster than a fixture is looked up.
const LEAST_WEIGHT: usize = 72;

/// What a statement of its own adds to the width of its text.
const STATEMENT_WEIGHT: usize = 24;

/// A fixture's name lists so many of its calls.
const MOST_LABELS: usize = 2;

pub fn hoist(dialect: &dyn Dialect, tests: &mut [Test], packing: Packing, names: &mut Register) {
    let api = dialect.api();
    let mut modules: BTreeMap<_, Vec<&mut Test>> = BTreeMap::new();
    for test in tests.iter_mut().filter(|test| !test.has_mocks(api)) {
        let module = test.subject.map_or("", |item| dialect.file_of(item));
        modules.entry((module, test.scope)).or_default().push(test);
    }
    for ((module, _), mut tests) in modules {
        let offers = |test: &Test| Hoister { dialect, test }.offers();
        let mut offered: Vec<_> = tests.iter().map(|test| offers(test)).collect();
        let (least_users, mut known) = match packing {
            Packing::Tight => (LEAST_USERS, None),
            Packing::AsBefore(earlier) => (1, Some(earlier.words.clone())),
            Packing::Loose => return,
        };
        let mut claim = |name: &str| match &mut known {
            Some(known) => known.remove(name),
            None => names.claim(module, name),
        };
        while let Some(fixture) = best(dialect, &offered, least_users, &mut claim) {
            for (test, own) in tests.iter_mut().zip(&mut offered) {
                if own.iter().any(|it| is_same(it, &fixture)) {
                    apply(test, &fixture);
                    settle_changes(dialect, test);
                    *own = offers(test);
                    own.retain(|it| !is_same(it, &fixture));
                }
            }
        }
    }
}

/// Of the offers that can have a name, the one that saves most text.
fn best(
    dialect: &dyn Dialect,
    offered: &[Vec<Fixture>],
    least_users: usize,
    claim: &mut dyn FnMut(&str) -> bool,
) -> Option<Rc<Fixture>> {
    let mut tallies: BTreeMap<_, Vec<(&Fixture, usize)>> = BTreeMap::new();
    for offer in offered.iter().flatten() {
        let namesakes = tallies.entry(offer.ty).or_default();
        match namesakes.iter_mut().find(|(known, _)| *known == offer) {
            Some((_, users)) => *users += 1,
            None => namesakes.push((offer, 1)),
        }
    }
    let mut all: Vec<_> = tallies.into_values().flatten().collect();
    all.retain(|(_, users)| *users >= least_users);
    all.sort_by_cached_key(|(offer, users)| Reverse(weight(dialect, offer) * users));
    all.into_iter().find_map(|(offer, _)| {
        let name = wishes(dialect, offer).into_iter().find(|name| claim(name))?;
        Some(Rc::new(Fixture { name, ..offer.clone() }))
    })
}

struct Hoister<'a> {
    dialect: &'a dyn Dialect,
    test: &'a Test,
}

impl Hoister<'_> {
    /// The fixtures that the test could do with, each once and still without a name.
    fn offers(&self) -> Vec<Fixture> {
        let steps = &self.test.steps;
        let names = Vec::from_iter(steps.iter().filter_map(|step| match step {
            Step::Let { name, .. } => Some(name),
            _ => None,
        }));
        let is_one_case = (0..names.len()).all(|at| !names[..at].contains(&names[at]));
        let leading = (2..steps.len()).filter(|_| is_one_case).filter_map(|count| {
            Some((steps[..count].to_vec(), survivor(steps, count, self.dialect)?))
        });
        let mut values = Vec::new();
        for step in steps {
            match step {
                Step::Let { value, .. } => gather_values(value, &mut values),
                _ => {
                    step.expressions().into_iter().for_each(|it| gather_arguments(it, &mut values))
                }
            }
        }
        let mut offers = Vec::new();
        for (steps, result) in leading.chain(values.into_iter().map(|it| (Vec::new(), it.clone())))
        {
            let Some(ty) = result.ty(self.dialect.api()) else { continue };
            let offer = Fixture { name: String::new(), steps, result, ty };
            if self.is_fit(&offer) && !offers.contains(&offer) {
                offers.push(offer);
            }
        }
        offers
    }

    fn is_fit(&self, offer: &Fixture) -> bool {
        let (dialect, api) = (self.dialect, self.dialect.api());
        let is_declared = |name: &String| {
            offer.steps.iter().any(|it| matches!(it, Step::Let { name: own, .. } if own == name))
        };
        let is_closed = |expr: &Expr| match expr {
            Expr::Column(..) | Expr::Fixture(_) | Expr::Failure(..) => false,
            Expr::Variable(name, _) => is_declared(name),
            _ => true,
        };
        // The call under test stays in sight, and nothing that is lent outlives the fixture.
        let is_set_up = |id: FunctionId| {
            let (function, manner) = (&api[id], dialect.manner(id));
            let is_sender = |id: &FunctionId| api.routes.senders.contains(id);
            let is_of_route = self.test.functions().any(|it| is_sender(&it));
            (function.item.is_none() || function.item != self.test.subject || is_of_route)
                && !is_sender(&id)
                && !function.params.iter().any(|it| it.kept_by_result || it.kept_by_argument)
                && (manner.form != Form::Alias || !function.params.is_empty())
                && !manner.stays_in_test
        };
        let is_whole = match &offer.result {
            Expr::Call(id, _) => {
                !api[*id].returns.is_fallible() && dialect.manner(*id).form != Form::Alias
            }
            other => matches!(other, Expr::Variable(..) | Expr::Record(..) | Expr::Success(..)),
        };
        let (ty, expressions) = (&api[offer.ty], offer.expressions());
        is_whole
            && !ty.borrows
            && !ty.literal
            && !matches!(ty.shape, Shape::Reference { .. })
            && dialect.nature(offer.ty).can_be_returned
            && offer.steps.iter().all(|it| matches!(it, Step::Let { .. } | Step::Do(_)))
            && expressions.iter().all(|it| is_closed(it))
            && expressions.iter().flat_map(|it| it.own_functions()).all(is_set_up)
            && weight(dialect, offer) >= LEAST_WEIGHT
    }
}

/// The one variable of the first steps that the later ones use, if the last of them is about it.
fn survivor(steps: &[Step], count: usize, dialect: &dyn Dialect) -> Option<Expr> {
    let (set_up, rest) = steps.split_at(count);
    let mut used = set_up.iter().filter_map(|step| match step {
        Step::Let { name, value, .. } if rest.iter().any(|it| it.mentions(name)) => {
            Some((name, value))
        }
        _ => None,
    });
    let ((name, value), None) = (used.next()?, used.next()) else { return None };
    let last = &set_up[count - 1];
    let is_about_it =
        last.mentions(name) || matches!(last, Step::Let { name: own, .. } if own == name);
    is_about_it.then_some(Expr::Variable(name.clone(), value.ty(dialect.api())?))
}

fn gather_values<'e>(expr: &'e Expr, values: &mut Vec<&'e Expr>) {
    values.push(expr);
    gather_arguments(expr, values);
}

/// Those of all calls in the expression. A record and its first call are one value.
fn gather_arguments<'e>(expr: &'e Expr, values: &mut Vec<&'e Expr>) {
    for (at, operand) in expr.operands().into_iter().enumerate() {
        if is_argument(expr, at) {
            gather_values(operand, values);
        } else {
            gather_arguments(operand, values);
        }
    }
}

fn is_argument(expr: &Expr, operand: usize) -> bool {
    matches!(expr, Expr::Call(..)) || matches!(expr, Expr::Record(..)) && operand > 0
}

fn is_same(offer: &Fixture, fixture: &Fixture) -> bool {
    (&offer.steps, &offer.result) == (&fixture.steps, &fixture.result)
}

fn apply(test: &mut Test, fixture: &Rc<Fixture>) {
    let call = Expr::Fixture(Rc::clone(fixture));
    if let Expr::Variable(name, _) = &fixture.result {
        let rest = test.steps.split_off(fixture.steps.len());
        let was_changed =
            |it: &Step| matches!(it, Step::Let { name: own, is_changed: true, .. } if own == name);
        let is_changed = test.steps.iter().any(was_changed);
        test.steps = vec![Step::Let { name: name.clone(), is_changed, value: call }];
        return test.steps.extend(rest);
    }
    for step in &mut test.steps {
        match step {
            Step::Let { value, .. } if *value == fixture.result => *value = call.clone(),
            _ => step
                .expressions_mut()
                .into_iter()
                .for_each(|it| replace(it, &fixture.result, &call)),
        }
    }
}

fn replace(within: &mut Expr, old: &Expr, new: &Expr) {
    let arguments: Vec<_> =
        (0..within.operands().len()).map(|at| is_argument(within, at)).collect();
    for (operand, is_argument) in within.operands_mut().into_iter().zip(arguments) {
        if is_argument && operand == old {
            *operand = new.clone()
        } else {
            replace(operand, old, new)
        }
    }
}

/// Where a variable is changed only by the steps that are now its fixture, it need not be open to change.
fn settle_changes(dialect: &dyn Dialect, test: &mut Test) {
    let api = dialect.api();
    let changes = |steps: &[Step], variable: &str| {
        let all = steps.iter().flat_map(Step::expressions).flat_map(Expr::walk);
        { all }.any(|expr| {
            let Expr::Call(id, args) = expr else { return false };
            args.iter().zip(&api[*id].params).any(|(arg, param)| {
                param.mode == Mode::Exclusive
                    && matches!(arg, Expr::Variable(name, _) if name == variable)
            })
        })
    };
    if let [Step::Let { name, is_changed, value: Expr::Fixture(_) }, rest @ ..] =
        &mut test.steps[..]
    {
        *is_changed &= changes(rest, name);
    }
}

/// About the number of characters that it takes within a test.
fn weight(dialect: &dyn Dialect, offer: &Fixture) -> usize {
    let roots = offer.steps.iter().flat_map(Step::expressions).chain([&offer.result]);
    let functions = offer.expressions().into_iter().flat_map(Expr::own_functions);
    let statements =
        offer.steps.len() + 2 * functions.filter(|it| dialect.manner(*it).needs_variable).count();
    roots.map(|it| dialect.write(it).chars().count()).sum::<usize>() + statements * STATEMENT_WEIGHT
}

/// What it makes, and then also how.
fn wishes(dialect: &dyn Dialect, offer: &Fixture) -> Vec<String> {
    let (api, noun) = (dialect.api(), dialect.nature(offer.ty).noun.to_snake_case());
    let functions = offer.expressions().into_iter().flat_map(Expr::own_functions);
    let functions =
        functions.filter(|it| api[*it].item.is_some() || dialect.manner(*it).form == Form::Setter);
    let (mut makers, mut changers) = (Vec::new(), Vec::new());
    for id in functions.rev() {
        let label = dialect.manner(id).label.to_snake_case();
        let is_change = api[id].params.first().is_some_and(|it| it.ty == offer.ty);
        let starts = ["with_", "set_", "add_", "from_", "new_", &format!("{noun}_")];
        let bare =
            starts.iter().fold(&*label, |rest, start| rest.strip_prefix(start).unwrap_or(rest));
        let list = if is_change { &mut changers } else { &mut makers };
        if !list.contains(&bare.to_owned()) && !["new", &noun].contains(&bare) {
            list.push(bare.to_owned());
        }
    }
    let counts = 1..=changers.len().min(MOST_LABELS);
    let with = counts.map(|count| format!("{noun}_with_{}", changers[..count].join("_and_")));
    let from = makers.first().map(|maker| format!("{noun}_from_{maker}"));
    let words = with.chain([noun.clone()]).chain(from).chain([format!("other_{noun}")]);
    let words = words.filter(|_| !noun.is_empty());
    words.filter_map(|it| dialect.identifier(Named::Fixture, &it)).collect()
}
