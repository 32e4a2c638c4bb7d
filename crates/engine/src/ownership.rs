//! Decides whether a program respects moves, loans and visibility.
//!
//! The harness erases lifetimes, so this check is what keeps it free of dangling references, and
//! what lets the printed test pass a borrow checker. For a language without ownership, it leaves
//! types, visibility and the few values that a call uses up.

use testwright_model::{Api, Arg, Call, Mode, Param, Program, Role, Sharing, TypeId};

/// Sets of values are bit masks over the positions of their calls.
pub const MOST_CALLS: usize = 32;

type Values = u32;

pub fn is_valid(api: &Api, program: &Program) -> bool {
    if program.calls.is_empty() || program.calls.len() > MOST_CALLS {
        return false;
    }
    let mut ledger = Ledger::default();
    (0..program.calls.len()).all(|position| ledger.enter(api, program, position).is_some())
        && program.scope(api).is_some()
        && crate::mocks::are_sound(api, program)
        && crate::routes::are_sound(api, program)
}

/// The earlier values that the last call can write to through loans that its arguments hold, and the
/// sinks that it does not take itself.
pub fn lenders(api: &Api, program: &Program) -> Vec<Arg> {
    let Some((last, earlier)) = program.calls.split_last() else { return Vec::new() };
    let mut ledger = Ledger::default();
    (0..earlier.len()).for_each(|position| _ = ledger.enter(api, program, position));
    let sources = last.args.iter().filter_map(Arg::source);
    let lent = sources.fold(0, |lent, source| lent | ledger.loans[source].exclusive);
    // What holds a loan of another lender is only a link in the chain.
    let is_owner = |at: &usize| lent & 1 << at != 0 && ledger.loans[*at].exclusive == 0;
    let is_sink = |at: &usize| {
        let maker = &api[earlier[*at].function];
        api[maker.returns.value].sharing == Sharing::Sink
            && maker.role != Some(Role::Handle)
            && !last.args.contains(&Arg::Value(*at))
    };
    (0..earlier.len()).filter(|at| is_owner(at) || is_sink(at)).map(Arg::Value).collect()
}

/// The type of an argument that comes from an earlier call.
pub fn type_of(api: &Api, program: &Program, arg: &Arg) -> Option<TypeId> {
    let returns = api[program.calls.get(arg.source()?)?.function].returns;
    if matches!(arg, Arg::Error(_)) { returns.error } else { Some(returns.value) }
}

/// The supertypes of its own as which calls take this argument.
pub fn supertypes_taken(api: &Api, program: &Program, arg: &Arg) -> Vec<TypeId> {
    let all = type_of(api, program, arg).map_or(&[][..], |ty| &api[ty].supertypes);
    let is_taken = |ty: &&TypeId| {
        let mut uses =
            program.calls.iter().flat_map(|call| call.args.iter().zip(&api[call.function].params));
        uses.any(|(given, param)| given == arg && param.ty == **ty)
    };
    all.iter().filter(is_taken).copied().collect()
}

#[derive(Clone, Copy, Default)]
struct Loans {
    shared: Values,
    exclusive: Values,
}

#[derive(Default)]
struct Ledger {
    /// Neither moved, nor cut off from what it borrows.
    usable: Values,
    /// Its destructor needs its loans.
    clinging: Values,
    taken_as_value: Values,
    taken_as_error: Values,
    loans: [Loans; MOST_CALLS],
}

impl Ledger {
    fn enter(&mut self, api: &Api, program: &Program, position: usize) -> Option<()> {
        let call = &program.calls[position];
        let function = &api[call.function];
        let (mut read, mut written, mut moved) = (0, 0, 0);
        // A helper that made a value a part of itself would only lead to false findings.
        let may_alias = api.aliasing && function.item.is_some();
        for (arg, param) in call.args.iter().zip(&function.params) {
            require(*arg != Arg::Null || param.nullable)?;
            let Some(source) = arg.source() else { continue };
            let ty = type_of(api, program, arg).filter(|_| source < position)?;
            let bit = 1 << source;
            let moves = param.mode == Mode::Owned && !api[ty].copied;
            let writes = moves || param.mode == Mode::Exclusive;
            let is_alone = written & bit == 0 && !(writes && read & bit != 0);
            require(
                api.serves(ty, param) && (is_alone || may_alias && !moves && moved & bit == 0),
            )?;
            *(if writes { &mut written } else { &mut read }) |= bit;
            moved |= if moves { bit } else { 0 };
            let as_error = matches!(arg, Arg::Error(_));
            *(if as_error { &mut self.taken_as_error } else { &mut self.taken_as_value }) |= bit;
        }
        if read | written != 0 {
            require(self.taken_as_error & self.taken_as_value == 0)?;
            self.end_conflicting_loans(position, read, written)?;
            require((read | written) & !self.usable == 0)?;
        }
        self.lend(api, program, call, position)?;
        self.usable = self.usable & !moved | 1 << position;
        let whole = &api[function.returns.whole];
        if whole.holds_loans_until_dropped || api[function.returns.value].holds_loans_until_dropped
        {
            self.clinging |= 1 << position;
        }
        Some(())
    }

    fn end_conflicting_loans(&mut self, count: usize, read: Values, written: Values) -> Option<()> {
        for (holder, loans) in self.loans[..count].iter().enumerate() {
            if loans.exclusive & (read | written) | loans.shared & written != 0 {
                require(self.usable & self.clinging & 1 << holder == 0)?;
                self.usable &= !(1 << holder);
            }
        }
        Some(())
    }

    /// Passes the loans of a call's arguments on to its result and to its other arguments.
    fn lend(&mut self, api: &Api, program: &Program, call: &Call, position: usize) -> Option<()> {
        let params = &api[call.function].params;
        for (index, (arg, param)) in call.args.iter().zip(params).enumerate() {
            if !param.kept_by_argument {
                continue;
            }
            let loans = self.carried_by(arg, param);
            let lends_literal = arg.source().is_none() && param.mode != Mode::Owned;
            for (other, (keeper, keeper_param)) in call.args.iter().zip(params).enumerate() {
                let keeps = other != index && keeper_param.mode == Mode::Exclusive;
                let Some(holder) = keeper.source().filter(|_| keeps) else { continue };
                let owners = loans.shared | loans.exclusive;
                if owners == 0 && !lends_literal {
                    continue;
                }
                // Behind a reference, the value that really takes the loan is not known.
                let ty = type_of(api, program, keeper)?;
                require(ty == keeper_param.ty)?;
                let outlived = owners >> holder == 0 && !lends_literal;
                require(outlived || self.clinging & 1 << holder == 0)?;
                self.loans[holder].add(loans);
            }
        }
        for (arg, param) in call.args.iter().zip(params).filter(|(_, param)| param.kept_by_result) {
            let loans = self.carried_by(arg, param);
            self.loans[position].add(loans);
        }
        Some(())
    }

    fn carried_by(&self, arg: &Arg, param: &Param) -> Loans {
        let Some(source) = arg.source() else { return Loans::default() };
        let mut loans = self.loans[source];
        match param.mode {
            Mode::Owned => {}
            Mode::Shared => loans.shared |= 1 << source,
            Mode::Exclusive => loans.exclusive |= 1 << source,
        }
        loans
    }
}

impl Loans {
    fn add(&mut self, more: Loans) {
        self.shared |= more.shared;
        self.exclusive |= more.exclusive;
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
