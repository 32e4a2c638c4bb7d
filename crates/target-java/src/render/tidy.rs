//! Rearranges steps as people write them in Java, whose lines are wide and whose builders chain.

use heck::ToLowerCamelCase;
use testwright_author::{Claim, Dialect, Expr, Named, Step};
use testwright_model::FunctionId;

use super::Printer;
use super::statements::Writer;
use crate::catalog::Form;

impl Printer<'_> {
    /// With `is_dense`, no variable stays that a line has room to do without.
    pub(super) fn tidy(&self, steps: &[Step], is_dense: bool) -> Vec<Step> {
        let mut steps = steps.to_vec();
        (0..steps.len()).for_each(|at| self.drop_alias(&mut steps[at..]).unwrap_or_default());
        while (0..steps.len()).any(|at| self.chain(&mut steps, at).is_some()) {}
        while (1..steps.len()).rev().any(|at| self.inline(&mut steps, at - 1, is_dense).is_some()) {
        }
        if let ([.., last], false) = (&steps[..], is_dense)
            && steps.iter().filter(|it| matches!(it, Step::Check(..))).count() == 1
            && let Some(lifted) = self.lift_receiver(last, &steps)
        {
            steps.splice(steps.len() - 1.., lifted);
        }
        steps
    }

    /// A builder that the first step gives back needs no second name.
    fn drop_alias(&self, steps: &mut [Step]) -> Option<()> {
        let Step::Let { name, value, .. } = steps[0].clone() else { return None };
        let (function, [receiver @ Expr::Variable(_, ty), ..]) = called(&value)? else {
            return None;
        };
        (self.catalog[function].chains && self.catalog[function].value == *ty).then_some(())?;
        let same = |it: &Expr| {
            matches!(it, Expr::Variable(own, _) if *own == name).then(|| receiver.clone())
        };
        let is_checked = |it: &Step| {
            matches!(it, Step::Check(actual, _) if same(actual).is_some())
                || matches!(it, Step::Apply(..))
        };
        (!steps.iter().any(is_checked)).then_some(())?;
        steps[1..].iter_mut().flat_map(Step::expressions_mut).for_each(|it| replace(it, &same));
        steps[0] = Step::Do(value);
        Some(())
    }

    /// Joins to a new builder the next step that uses it, if that gives the same builder back.
    fn chain(&self, steps: &mut Vec<Step>, at: usize) -> Option<()> {
        let Step::Let { name, is_changed, value } = steps.get(at)?.clone() else { return None };
        let next = at + 1 + steps[at + 1..].iter().position(|it| it.mentions(&name))?;
        let Step::Do(call) = &steps[next] else { return None };
        let (function, [Expr::Variable(receiver, ty), rest @ ..]) = called(call)? else {
            return None;
        };
        let is_apart = |step: &Step| matches!(step, Step::Let { .. }) && !mentions_any(&value);
        let names_it = |arg: &Expr| Step::Do(arg.clone()).mentions(&name);
        (self.catalog[function].chains && self.catalog[function].value == *ty && *receiver == name)
            .then_some(())?;
        (steps[at + 1..next].iter().all(is_apart) && !rest.iter().any(names_it)).then_some(())?;
        let value = Expr::Call(function, [value].into_iter().chain(rest.iter().cloned()).collect());
        steps[next] = Step::Let { name, is_changed, value };
        steps.remove(at);
        Some(())
    }

    /// Puts a value into the next step, if only that uses it and its name tells nothing.
    fn inline(&self, steps: &mut Vec<Step>, at: usize, is_dense: bool) -> Option<()> {
        let (Step::Let { name, value, .. }, next) = (steps.get(at)?, steps.get(at + 1)?) else {
            return None;
        };
        let is_it = |expr: &Expr| matches!(expr, Expr::Variable(own, _) if own == name);
        let used = Vec::from_iter(next.expressions().into_iter().flat_map(Expr::walk));
        let (position, (function, _)) = (used.iter().position(|it| is_it(it))?, called(value)?);
        let is_last_use = used.iter().filter(|it| is_it(it)).count() == 1
            && !steps[at + 2..].iter().any(|it| it.mentions(name));
        let (user, arguments) = used
            .iter()
            .filter_map(|it| called(it))
            .find(|(_, args)| args.iter().any(is_it))
            .unzip();
        let user = user.map(|it| &self.catalog[it]);
        let is_receiver = user.is_some_and(|it| it.template.starts_with("$0."))
            && arguments.is_some_and(|it| is_it(&it[0]));
        let has_effects = |expr: &&Expr| {
            expr.own_functions().iter().any(|it| self.catalog[*it].form == Form::Call)
        };
        let is_pure = !value.walk().iter().any(has_effects);
        let keeps_order = is_pure || !used[..position].iter().any(has_effects);
        let is_built =
            self.catalog[function].chains && is_receiver && matches!(next, Step::Let { .. });
        let is_nameless = is_dense || name == "result" || is_pure && !is_receiver;
        let is_guarded = matches!(next, Step::Check(Expr::Failure(..), _)) && !is_pure;
        let can_move =
            !matches!(value, Expr::Failure(..)) && user.is_none_or(|it| it.form != Form::Lambda);
        (is_last_use && keeps_order && can_move && !is_guarded && (is_built || is_nameless))
            .then_some(())?;
        let mut joint = next.clone();
        joint
            .expressions_mut()
            .into_iter()
            .for_each(|it| replace(it, &|it| is_it(it).then(|| value.clone())));
        (is_built || self.fits(&joint)).then_some(())?;
        steps.splice(at..=at + 1, [joint]);
        Some(())
    }

    /// An exception must come from the one call that its assertion is about.
    fn lift_receiver(&self, check: &Step, all: &[Step]) -> Option<[Step; 2]> {
        let Step::Check(Expr::Failure(call, function), claim @ Claim::Equals(_)) = check else {
            return None;
        };
        let (_, [receiver, rest @ ..]) = called(call)? else { return None };
        (self.catalog[called(receiver)?.0].item.is_some()
            && self.catalog[*function].template.starts_with("$0."))
        .then_some(())?;
        let ty = receiver.ty(self.api)?;
        let name =
            self.identifier(Named::Variable, &self.catalog[ty].noun.to_lower_camel_case())?;
        let is_taken = |step: &Step| {
            let mut all = step.expressions().into_iter().flat_map(Expr::walk);
            matches!(step, Step::Let { name: own, .. } if *own == name)
                || all.any(|it| matches!(it, Expr::Column(own, _) if *own == name))
        };
        (!all.iter().any(is_taken) && !["error", "result"].contains(&&*name)).then_some(())?;
        let arguments = [Expr::Variable(name.clone(), ty)].into_iter().chain(rest.iter().cloned());
        let call = Expr::Failure(Box::new(Expr::Call(*function, arguments.collect())), *function);
        Some([
            Step::Let { name, is_changed: false, value: receiver.clone() },
            Step::Check(call, claim.clone()),
        ])
    }

    /// Whether it needs no line of its own to be broken.
    pub(super) fn fits(&self, step: &Step) -> bool {
        let mut writer = Writer::new(self);
        writer.steps(std::slice::from_ref(step));
        writer.lines.iter().all(|line| self.style.fits(line, 1))
    }
}

/// Puts what `other` gives in the place of an expression, or else of those within it.
pub fn replace(expr: &mut Expr, other: &dyn Fn(&Expr) -> Option<Expr>) {
    match other(expr) {
        Some(new) => *expr = new,
        None => expr.operands_mut().into_iter().for_each(|it| replace(it, other)),
    }
}

fn called(expr: &Expr) -> Option<(FunctionId, &[Expr])> {
    match expr {
        Expr::Success(call, _) => called(call),
        Expr::Call(function, args) => Some((*function, args)),
        _ => None,
    }
}

fn mentions_any(expr: &Expr) -> bool {
    expr.walk().iter().any(|it| matches!(it, Expr::Variable(..)))
}
