//! Decides for each call of a case whether it is printed, and whether its value gets a variable.

use testwright_model::{Arg, Call, Case, Place, TypeId, Value};

use super::claims;
use crate::catalog::{Catalog, Form, Function, Kind, Param};

/// A call, and one of its parameters.
pub type Use = (usize, usize);

pub struct Plan<'a> {
    pub catalog: &'a Catalog,
    pub case: &'a Case,
    /// The results of the set-up are checked too, as a law's are.
    checks_all: bool,
    /// For each setter that becomes a field of a composite literal, the position of that literal.
    pub folded: Vec<Option<usize>>,
    pub is_live: Vec<bool>,
    pub inspections: Vec<Inspection<'a>>,
}

/// A check of an argument after a call.
pub struct Inspection<'a> {
    pub after: usize,
    /// Where the variable is passed that is looked at. It may go through a conversion first.
    pub variable: Use,
    pub value: &'a Value,
}

/// How a call ended, with as much of its value as is checked.
#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Value(&'a Value),
    Error(&'a Value),
    Nil,
    /// It failed, and the test does not care how.
    Unheeded,
}

impl<'a> Plan<'a> {
    pub fn new(catalog: &'a Catalog, case: &'a Case, checks_all: bool) -> Self {
        let count = case.program.calls.len();
        let (folded, is_live) = (vec![None; count], vec![true; count]);
        let mut plan = Self { catalog, case, checks_all, folded, is_live, inspections: Vec::new() };
        plan.inspections = case
            .checks
            .iter()
            .filter_map(|check| match check.place {
                Place::Argument(index) => plan.inspection(check.call, index, &check.expected),
                Place::Result => None,
            })
            .collect();
        for position in 0..count {
            plan.folded[position] = plan.literal_for(position);
        }
        for position in (0..count).rev() {
            let has_effect =
                matches!(plan.function(position).form, Form::Call | Form::Statement | Form::Setter);
            plan.is_live[position] = !plan.uses(position).is_empty()
                || (has_effect || plan.is_checked(position)) && !plan.repeats_a_look(position);
        }
        plan
    }

    pub fn call(&self, position: usize) -> &'a Call {
        &self.case.program.calls[position]
    }

    pub fn function(&self, position: usize) -> &'a Function {
        &self.catalog[self.call(position).function]
    }

    /// The parameter, with the type of its argument if that is a subtype.
    pub fn param(&self, (user, index): Use) -> Param {
        let param = &self.function(user).params[index];
        match self.call(user).args[index] {
            Arg::Value(source) => self.catalog.taking(param, self.function(source).value),
            _ => param.clone(),
        }
    }

    /// Where the value of a call is printed. The setters that fold into its literal do not count.
    pub fn uses(&self, position: usize) -> Vec<Use> {
        let later = (position + 1..self.is_live.len()).filter(|user| self.is_live[*user]);
        let all =
            later.flat_map(|user| (0..self.call(user).args.len()).map(move |index| (user, index)));
        all.filter(|&(user, index)| {
            self.call(user).args[index] == Arg::Value(position)
                && (index > 0 || self.folded[user].is_none())
        })
        .collect()
    }

    /// The uses, with those of a conversion in place of that conversion.
    pub fn final_uses(&self, position: usize) -> Vec<Use> {
        let through = |usage: Use| match self.is_transparent(usage.0) {
            true => self.final_uses(usage.0),
            false => vec![usage],
        };
        self.uses(position).into_iter().flat_map(through).collect()
    }

    /// Whether it is a conversion that Go makes by itself wherever its value is used.
    pub fn is_transparent(&self, position: usize) -> bool {
        let needs_interface = |&(user, index): &Use| {
            self.function(user).params[index].pointer || self.function(user).form == Form::Assert
        };
        self.function(position).form == Form::Convert
            && !self.uses(position).iter().any(needs_interface)
    }

    pub fn is_error_used(&self, position: usize) -> bool {
        let mut later = (position + 1..self.is_live.len()).filter(|user| self.is_live[*user]);
        later.any(|user| self.call(user).args.contains(&Arg::Error(position)))
    }

    pub fn is_inspected(&self, usage: Use) -> bool {
        self.inspections.iter().any(|inspection| inspection.variable == usage)
    }

    pub fn is_checked(&self, position: usize) -> bool {
        self.expected(position).is_some()
    }

    pub fn ending(&self, position: usize) -> Ending<'a> {
        let whole = self.expected(position).unwrap_or(&Value::Unknown);
        let payload = whole.parts().first().unwrap_or(&Value::Unknown);
        let has_returned = self.case.failed.get(position);
        match whole {
            _ if !self.function(position).is_fallible() => Ending::Value(whole),
            Value::Returned(_) => Ending::Value(payload),
            Value::Raised(..) => Ending::Error(payload),
            Value::Null => Ending::Nil,
            _ if self.is_error_used(position) => Ending::Error(&Value::Unknown),
            _ if has_returned == Some(&false) || !self.uses(position).is_empty() => {
                Ending::Value(&Value::Unknown)
            }
            _ => Ending::Unheeded,
        }
    }

    /// Whether the call can stand inside its only user without changing the order of any effects.
    pub fn runs_inside_its_user(&self, position: usize) -> bool {
        let function = self.function(position);
        let [(user, index)] = self.final_uses(position)[..] else { return false };
        let is_receiver = index == 0 && self.function(user).template.starts_with("$0.");
        let is_link = match function.form {
            Form::Access | Form::Assert => true,
            _ => {
                is_receiver
                    && function.template.starts_with("$0.")
                    && function.template.ends_with("()")
            }
        };
        let between = |at: usize| !self.is_live[at] || self.function(at).form.is_timeless();
        is_link
            && position != self.case.focus
            && !function.errs
            && function.results.len() == 1
            && !self.function(user).form.is_timeless()
            && self.folded[user].is_none()
            && (position + 1..user).all(between)
    }

    /// Whether it shows again what an earlier observer did, of one value as two types.
    fn repeats_a_look(&self, position: usize) -> bool {
        let look = |at: usize| {
            self.function(at).observer.filter(|_| at > self.case.focus)?;
            let mut source = self.call(at).args.first()?.source()?;
            while self.function(source).form == Form::Convert {
                source = self.call(source).args[0].source()?;
            }
            Some((&self.function(at).template, source, self.expected(at)))
        };
        look(position).is_some() && (0..position).any(|earlier| look(earlier) == look(position))
    }

    fn expected(&self, position: usize) -> Option<&'a Value> {
        let mut checks = self.case.checks.iter().filter(|check| check.place == Place::Result);
        let check = checks.find(|check| check.call == position)?;
        (self.checks_all || position >= self.case.focus).then_some(&check.expected)
    }

    fn inspection(&self, after: usize, index: usize, value: &'a Value) -> Option<Inspection<'a>> {
        let value = value.as_type(TypeId::new(self.param((after, index)).ty));
        let mut inspection = Inspection { after, variable: (after, index), value };
        if let Some(source) =
            self.call(after).args[index].source().filter(|at| self.is_transparent(*at))
        {
            let Value::Dynamic(_, target) = value else { return None };
            let is_seen = !matches!(**target, Value::Null | Value::Present);
            (is_seen && self.function(source).params[0].pointer).then_some(())?;
            inspection = Inspection { after, variable: (source, 0), value: target };
        }
        let ty = self.param(inspection.variable).ty;
        let says_nothing = self.catalog.types[ty].kind == Kind::Tuple
            || claims::assertions(self.catalog, &claims::Place::default(), ty, inspection.value)
                .is_empty();
        (!says_nothing).then_some(inspection)
    }

    /// The composite literal that can take the setter at this position as one more field.
    fn literal_for(&self, position: usize) -> Option<usize> {
        let setter =
            Some(self.function(position)).filter(|function| function.form == Form::Setter)?;
        let literal = self.call(position).args[0].source()?;
        let mut between = literal + 1..position;
        let is_in_the_way = |at: usize| match self.folded[at] == Some(literal) {
            true => self.function(at).label == setter.label,
            false => self.call(at).args.contains(&Arg::Value(literal)),
        };
        let made = self.function(literal);
        let has_field = ["{", " "]
            .iter()
            .any(|start| made.template.contains(&format!("{start}{}: $", setter.label)));
        let is_inspected = self.inspections.iter().any(|inspection| inspection.after == position);
        (made.form == Form::Composite && !has_field && !is_inspected && !between.any(is_in_the_way))
            .then_some(literal)
    }
}
