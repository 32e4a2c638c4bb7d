//! Writes the checks of a call: those of its result, and those of what it did to its arguments.

use testwright_model::{Ending, Place, Shape, Value};

use super::{CALL_WIDTH, Cell, Layout, NAME_WIDTH};
use crate::flow::Use;
use crate::{Claim, Expr, Fact, Form, Literal, Selector, Step, facts};

impl Layout<'_> {
    /// Checks a result that nothing else uses, or else makes the call for its effects.
    pub(super) fn check_result(&mut self, position: usize, call: Expr) {
        let (flow, function) = (self.flow, self.flow.call(position).function);
        let returns = flow.api[function].returns;
        let failed = flow.case.failed.get(position).copied();
        let Some(whole) = flow.expected(position, Place::Result) else {
            // Set-up that fails would only puzzle, further down.
            let must_succeed = failed == Some(false) && returns.error.is_some();
            let call = if must_succeed { self.payload(position, call, false) } else { call };
            return self.discard(call);
        };
        if let Some(claim) = self.comparison_of_whole(position) {
            return self.check(position, call, vec![Fact::new(claim)], "");
        }
        let (facts, failed) = (self.facts_of_payload(position), failed == Some(true));
        if !facts.is_empty() {
            let value = self.payload(position, call, failed);
            return self.check(position, value, facts, if failed { "error" } else { "" });
        }
        let is_followed = flow.case.checks.iter().any(|check| check.call > position)
            || self.has_checked_arguments(position);
        let claim = match returns.ending(failed, whole) {
            _ if !returns.is_fallible() => return self.discard(call),
            // The checks that follow make sense only then, and an error is better shown than denied.
            Ending::Value(_) if returns.error.is_some() && is_followed => {
                return self.discard(self.payload(position, call, false));
            }
            Ending::Value(_) => Claim::Succeeds(function),
            Ending::Error(_) => Claim::Fails(function),
            Ending::Absent => Claim::GivesNothing(function),
        };
        self.steps.push(Step::Check(call, claim));
    }

    pub fn check_argument(&mut self, (position, index): Use, passed: &Expr) {
        let flow = self.flow;
        let Some(value) = flow.expected(position, Place::Argument(index)) else { return };
        let wanted = flow.function(position).params[index].ty;
        let (passed, value) = match (passed, value) {
            // What was converted on its way in is looked at as it was declared.
            (Expr::Call(_, args), Value::Dynamic(_, inner)) if args.len() == 1 => {
                (&args[0], &**inner)
            }
            _ => (passed, value),
        };
        let is_place = |expr: &&Expr| match expr {
            Expr::Call(function, _) => flow.dialect.manner(*function).form == Form::Alias,
            other => matches!(other, Expr::Variable(..) | Expr::Column(..) | Expr::Part(..)),
        };
        let Some(passed) = Some(passed).filter(is_place) else { return };
        let ty = passed.ty(flow.api).unwrap_or(wanted);
        let value = value.as_type(ty);
        let mut facts = facts(flow.dialect, ty, value);
        // Beside a result or an observer, what a call does to private fields is a detail that may change.
        if self.shows_result || flow.case.checks.iter().any(|check| check.call > position) {
            facts.retain(|fact| !fact.is_private);
        }
        facts.retain(|fact| !fact.path.is_empty() || fact.claim != Claim::NotNull);
        self.assert(position, passed, facts);
    }

    pub(super) fn has_checked_arguments(&self, position: usize) -> bool {
        let mut indices = 0..self.flow.call(position).args.len();
        indices.any(|index| self.flow.expected(position, Place::Argument(index)).is_some())
    }

    /// What is known of the value or the error that a call gave.
    pub(super) fn facts_of_payload(&self, position: usize) -> Vec<Fact> {
        let (flow, returns) = (self.flow, self.flow.function(position).returns);
        let Some(whole) = flow.expected(position, Place::Result) else { return Vec::new() };
        let payload = match returns.ending(flow.case.failed[position], whole) {
            Ending::Value(value) => Some((returns.value, value)),
            Ending::Error(error) => returns.error.zip(Some(error)),
            Ending::Absent => None,
        };
        let payload = payload.filter(|(ty, _)| !flow.api.is_unit(*ty));
        let mut found = payload.map(|(ty, it)| facts(flow.dialect, ty, it)).unwrap_or_default();
        // Taking it has shown that it is there.
        found.retain(|it| {
            !returns.is_fallible() || !it.path.is_empty() || it.claim != Claim::NotNull
        });
        found
    }

    /// How much room the expected value takes beside the call.
    pub(super) fn width_of_expected(&self, position: usize) -> usize {
        let claim = match (self.comparison_of_whole(position), &self.facts_of_payload(position)[..])
        {
            (Some(claim), _) => claim,
            (None, [only]) if !self.flow.function(position).returns.is_fallible() => {
                only.claim.clone()
            }
            _ => return 0,
        };
        self.width_of(&claim)
    }

    fn width_of(&self, claim: &Claim) -> usize {
        match claim.expected() {
            None | Some(Expr::Literal(Literal { value: Value::Bool(_), .. })) => 0,
            Some(_) if (self.columns)(self.cells.len()).is_some() => NAME_WIDTH,
            Some(expected) => self.width(expected) + ", ".len(),
        }
    }

    pub(super) fn assert(&mut self, position: usize, actual: &Expr, facts: Vec<Fact>) {
        let is_focus = position == self.flow.case.focus;
        for mut fact in facts {
            let part = fact.part_of(actual);
            let wishes = self.words_for(position, &part);
            if let (Some(expected), Some(ty)) = (fact.claim.expected_mut(), part.ty(self.flow.api))
            {
                *expected = self.cell(Cell { value: expected.clone(), ty, taken_by: None, wishes });
            }
            self.shows_result |= is_focus && !fact.claim.is_a_guard();
            // Two observers may be one method, seen through two types.
            let check = Step::Check(part, fact.claim);
            let is_check = |step: &&Step| matches!(step, Step::Check(..));
            let is_look = position > self.flow.case.focus;
            if !is_look || self.steps.iter().rev().take_while(is_check).all(|it| *it != check) {
                self.steps.push(check);
            }
        }
    }

    /// Where a language has results that hold either a value or a failure, and can compare this one.
    fn comparison_of_whole(&self, position: usize) -> Option<Claim> {
        let (flow, returns) = (self.flow, self.flow.function(position).returns);
        let whole = flow.expected(position, Place::Result).filter(|_| returns.is_in_band())?;
        flow.dialect.claim(returns.whole, whole).filter(|claim| matches!(claim, Claim::Equals(_)))
    }

    fn check(&mut self, position: usize, value: Expr, facts: Vec<Fact>, wish: &str) {
        let is_truth = |fact: &Fact| {
            matches!(
                fact.claim,
                Claim::Equals(Expr::Literal(Literal { value: Value::Bool(_), .. }))
            )
        };
        let is_record = |fact: &Fact| {
            fact.claim.expected().is_some_and(|it| self.flow.dialect.write(it).ends_with('}'))
        };
        // Two statements are fewer lines than one that the formatter has to break.
        let (width, beside) =
            (self.width(&value), facts.first().map_or(0, |it| self.width_of(&it.claim)));
        let would_fit = width > 2 * NAME_WIDTH
            && beside + NAME_WIDTH <= CALL_WIDTH
            && !facts.iter().any(is_record);
        let is_unwieldy = !facts.iter().all(is_truth)
            && (width > CALL_WIDTH || width + beside > CALL_WIDTH && would_fit);
        let has_pattern = |fact: &Fact| matches!(&fact.claim, Claim::Matches(it) if it.cost() > 4);
        let is_unwieldy = is_unwieldy || width > 3 * NAME_WIDTH && facts.iter().any(has_pattern);
        if facts.len() < 2 && !is_unwieldy || matches!(value, Expr::Variable(..)) {
            return self.assert(position, &value, facts);
        }
        let dialect = self.flow.dialect;
        let noun = value.ty(self.flow.api).map(|ty| dialect.nature(ty).noun).unwrap_or_default();
        let variable = self
            .declare(
                &[wish, if facts.len() > 1 { &noun } else { "" }, dialect.habits().result],
                false,
                value,
            )
            .expr;
        self.escapes[position] = true;
        self.assert(position, &variable, facts);
    }

    fn discard(&mut self, call: Expr) {
        if !matches!(call, Expr::Variable(..)) {
            self.steps.push(Step::Do(call));
        }
    }

    /// For the column of what is expected of it.
    fn words_for(&self, position: usize, actual: &Expr) -> Vec<String> {
        let flow = self.flow;
        let detail = match actual {
            Expr::Part(whole, Selector::Field(at), _) => {
                match whole.ty(flow.api).map(|ty| &flow.api[ty].shape) {
                    Some(Shape::Variants(variants)) => variants[0].fields[*at].name.clone(),
                    _ => String::new(),
                }
            }
            Expr::Failure(..) => "error".to_owned(),
            Expr::Variable(name, _) | Expr::Column(name, _) => name.clone(),
            _ if position != flow.case.focus => flow.manners[position].label.clone(),
            _ => String::new(),
        };
        let is_word = detail.starts_with(char::is_alphabetic);
        is_word.then_some(detail).into_iter().chain([String::new()]).collect()
    }
}
