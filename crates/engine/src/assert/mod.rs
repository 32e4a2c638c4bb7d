//! Chooses what a test asserts: which observers to call, and which recorded values to check.

mod ambient;
mod excerpts;
pub mod facts;
mod observers;
mod records;
mod stability;
pub mod worth;

use testwright_model::{
    Api, Arg, Case, Check, Detail, End, Ending, FunctionId, Harness, HarnessError, Mode, Observer,
    Outcome, Place, Program, Sharing, TypeId, Value,
};

use crate::runner::Runner;
use crate::{edit, mocks, ownership, routes};
pub use facts::says_something;
pub use observers::{Observers, observers_of, watched_values};
pub use records::{keep_changes, keep_differences};
pub use stability::{forget_differences, stabilise};

/// A program with the values that it produced.
pub struct Recording {
    pub program: Program,
    /// The position of the call whose result and effects are checked.
    pub focus: usize,
    /// That of the call under test: the focus, or an earlier call whose effect the focus shows.
    pub subject: usize,
    pub outcome: Outcome,
    /// A check would fail if the call under test did nothing and gave a blank result.
    pub is_telling: bool,
    /// An observer shows the whole result, so its visible parts need no checks of their own.
    pub summarised: bool,
}

/// Records anew what a given program does. There is no case if it misbehaves or shows nothing stable.
pub fn record(
    api: &Api,
    harness: &mut dyn Harness,
    program: Program,
) -> Result<Option<Case>, HarnessError> {
    if !ownership::is_valid(api, &program) {
        return Ok(None);
    }
    let mut runner = Runner::new(harness, None);
    let program = mocks::without_idle(api, &mut runner, mocks::without_looks(api, &program))?;
    let tested = |call: &testwright_model::Call| {
        api[call.function].item.is_some() && api[call.function].observer.is_none()
    };
    let focus = program.calls.iter().rposition(tested).unwrap_or(program.calls.len() - 1);
    let outcome = runner.one(&program, Detail::Values)?;
    let mut recording = Recording::new(program, focus, outcome);
    let params = &api[recording.program.calls[focus].function].params;
    if focus < recording.outcome.calls.len() && params.iter().any(|it| it.mode == Mode::Exclusive) {
        let whole = recording.outcome.clone();
        keep_changes(api, &recording.program, &mut recording.outcome, focus, &[]);
        if recording.case(api).is_none() {
            recording.outcome = whole;
        }
    }
    let mut recordings = vec![recording];
    stabilise(api, &mut runner, &mut recordings)?;
    let mut cases = Vec::from_iter(recordings.pop().and_then(|recording| recording.case(api)));
    mocks::check_calls(api, &mut runner, &mut cases)?;
    routes::headers::check_once(api, &mut cases);
    Ok(cases.pop())
}

/// What a call of the function gave or left, without the parts that no test would spell out.
pub fn readable(api: &Api, function: FunctionId, ty: TypeId, value: &Value) -> Value {
    let is_request = api.routes.requests.contains_key(&function);
    facts::trim(api, ty, value, if is_request { facts::OF_A_REPLY } else { facts::READABLE })
}

/// Whether the program ended in a panic that its last call's documentation announces, or by which a
/// guard refuses an argument. A function that can return an error should have done that instead.
pub fn is_documented_panic(api: &Api, program: &Program, end: &End) -> bool {
    let (End::Panicked(panic), Some(call)) = (end, program.calls.last()) else { return false };
    let function = &api[call.function];
    let is_guard = api.guards.contains(&panic.origin) && function.returns.error.is_none();
    function.item.is_some_and(|item| {
        // An index that is not there is refused by a panic, by convention.
        let is_index = ["index", "index_mut"].contains(&api[item].own_name())
            && !crate::faults::is_accident(&panic.text());
        api[item].documents_panic
            || is_index
            || is_guard && !crate::faults::is_accident(&panic.text())
    })
}

/// The position of the argument that a call is there to change, or to give back changed.
pub fn receiver(api: &Api, program: &Program, position: usize) -> Option<usize> {
    let (call, function) = (&program.calls[position], &api[program.calls[position].function]);
    let first = function.params.first().filter(|_| matches!(call.args[0], Arg::Value(_)))?;
    // A type that takes plain data too, as Go's `any` does, says nothing about the result.
    let value = function.returns.value;
    let gives_back = api.referent(value) == first.ty
        || api.fits(first.ty, value) && api[value].sharing != Sharing::Never;
    let is_it = match first.mode {
        Mode::Exclusive => gives_back || api.is_unit(function.returns.value),
        Mode::Owned => gives_back && !api[first.ty].copied && function.params.len() > 1,
        Mode::Shared => false,
    };
    is_it.then_some(0)
}

/// Whether the last call fails with an error, or gives or leaves something that is not blank.
pub fn shows_by_itself(api: &Api, program: &Program, outcome: &Outcome) -> bool {
    let last = program.calls.len() - 1;
    let (returns, mut outcome) = (api[program.calls[last].function].returns, outcome.clone());
    keep_changes(api, program, &mut outcome, last, &[]);
    let record = &outcome.calls[last];
    let gives = match returns.ending(record.failed, &record.result) {
        Ending::Value(value) => {
            receiver(api, program, last).is_none()
                && !facts::is_blank(value)
                && !facts::is_bare(value)
        }
        Ending::Error(_) => true,
        Ending::Absent => false,
    };
    gives || record.changed.iter().any(|(_, value)| facts::count(value) > 0)
}

impl Recording {
    pub fn new(program: Program, focus: usize, outcome: Outcome) -> Self {
        Self { program, focus, subject: focus, outcome, is_telling: false, summarised: false }
    }

    /// The case, if something about the call under test can be asserted.
    pub fn case(&self, api: &Api) -> Option<Case> {
        let Self { program, outcome, .. } = self;
        let in_last_call = outcome.calls.len() + 1 == program.calls.len();
        // The calls of a replacement are checked last, which a panic would prevent.
        let is_mocked = mocks::are_used(api, program);
        let panic = match &outcome.end {
            End::Completed => None,
            _ if is_mocked => return None,
            End::Panicked(panic)
                if in_last_call && is_documented_panic(api, program, &outcome.end) =>
            {
                Some(panic.clone())
            }
            _ => return None,
        };
        let mut checks = self.checks(api, facts::READABLE);
        let is_unchecked = |at: usize| {
            api[program.calls[at].function].observer.is_some()
                && !program.is_used(at)
                && checks.iter().all(|check| check.call != at)
        };
        let observes_in_vain = (self.focus + 1..outcome.calls.len()).any(is_unchecked);
        if panic.is_none() && (observes_in_vain || checks.iter().all(|c| c.call < self.focus)) {
            checks = self.checks(api, facts::BEARABLE);
            // The calls of a replacement that only the set-up needs say nothing about this call.
            let item = api[program.calls[self.focus].function].item;
            let calls_mock =
                is_mocked && item.is_some_and(|it| api.mocks.nearest.contains_key(&it));
            (calls_mock || checks.iter().any(|check| check.call >= self.focus)).then_some(())?;
        }
        let failed = outcome.calls.iter().map(|call| call.failed).collect();
        Some(Case {
            program: program.clone(),
            focus: self.subject,
            failed,
            checks,
            panic,
            traces: outcome.traces.clone(),
            new_regions: Vec::new(),
        })
    }

    /// Removes the observer calls whose results say nothing.
    fn drop_idle_observers(&mut self, api: &Api) {
        for position in (self.focus + 1..self.outcome.calls.len()).rev() {
            let function = &api[self.program.calls[position].function];
            let (ty, result) = (function.returns.whole, &self.outcome.calls[position].result);
            let idle = !says_something(api, ty, &facts::trim(api, ty, result, facts::BEARABLE));
            if idle && function.observer.is_some() && !self.program.is_used(position) {
                self.program = edit::only(&self.program, !(1 << position));
                self.outcome.calls.remove(position);
                self.summarised = false;
            }
        }
    }

    fn checks(&self, api: &Api, size: facts::Size) -> Vec<Check> {
        let mut checks = Vec::new();
        for (position, (call, record)) in
            self.program.calls.iter().zip(&self.outcome.calls).enumerate().skip(self.focus)
        {
            let function = &api[call.function];
            let is_aside =
                position != self.subject && function.observer == Some(Observer::DebugText);
            let size = if is_aside && function.item.is_some() { facts::READABLE } else { size };
            let is_request = api.routes.requests.contains_key(&call.function);
            let size = if is_request { facts::OF_A_REPLY } else { size };
            let expected = facts::trim(api, function.returns.whole, &record.result, size);
            if self.is_worth_checking(api, position, &expected) {
                checks.push(Check { call: position, place: Place::Result, expected });
            }
            for (index, value) in record.changed.iter().filter(|_| position == self.focus) {
                let ty = function.params[*index].ty;
                let expected = facts::trim(api, ty, value, size);
                // An untouched literal is worth a check only where nothing else is.
                let untouched =
                    matches!(&call.args[*index], Arg::Literal(before) if before == value);
                let alone = checks.last().is_none_or(|check| check.call != position);
                let arg = &call.args[*index];
                let given = ownership::type_of(api, &self.program, arg).unwrap_or(ty);
                let is_repeated = arg.source().is_some()
                    && record.changed.iter().any(|(at, _)| at < index && call.args[*at] == *arg);
                if says_something(api, given, expected.as_type(given))
                    && !is_repeated
                    && (alone || !untouched)
                    && !self.still_lent(api, *index)
                {
                    checks.push(Check { call: position, place: Place::Argument(*index), expected });
                }
            }
        }
        checks
    }

    fn is_worth_checking(&self, api: &Api, position: usize, result: &Value) -> bool {
        let function = &api[self.program.calls[position].function];
        let (returns, used) = (function.returns, self.program.is_used(position));
        let chains = function.params.first().is_some_and(|receiver| {
            returns.whole != receiver.ty
                && api.referent(returns.whole) == receiver.ty
                && !api[receiver.ty].literal
        });
        if !used {
            return !chains && says_something(api, returns.whole, result);
        }
        // Taking the value or the error already asserts which of them there is.
        let payload = facts::payload(returns, &self.outcome.calls[position], result);
        position == self.focus
            && !self.summarised
            && payload.is_some_and(|(ty, value)| says_something(api, ty, value))
    }

    /// Whether an argument of the call under test stays lent to a result that is needed later.
    fn still_lent(&self, api: &Api, index: usize) -> bool {
        let function = &api[self.program.calls[self.focus].function];
        let needed = self.program.is_used(self.focus)
            || api[function.returns.whole].holds_loans_until_dropped;
        function.params[index].kept_by_argument || function.params[index].kept_by_result && needed
    }
}
