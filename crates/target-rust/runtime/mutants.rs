//! The switches that mutated code calls. Each spends a step, and notes what a mutant would change.
//!
//! The mutants of one place have consecutive numbers, and a switch is given the first.

use std::any::type_name;
use std::cmp::Ordering;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU8, AtomicUsize};

use crate::conventions::{order, MOST_MUTANTS};
use crate::guards;
use crate::protocol::{mutant, Writer};

const REACHED: u8 = 1;
const INFECTED: u8 = 2;

static ACTIVE: AtomicU32 = AtomicU32::new(mutant::NONE);

// Before Rust 1.79, only named constants can be repeated in an array.
#[allow(clippy::declare_interior_mutable_const)]
const UNTOUCHED: AtomicU8 = AtomicU8::new(0);
#[allow(clippy::declare_interior_mutable_const)]
const VACANT: AtomicU32 = AtomicU32::new(0);
static STATES: [AtomicU8; MOST_MUTANTS] = [UNTOUCHED; MOST_MUTANTS];
/// The mutants whose state is not zero, and how many there are.
static TOUCHED: [AtomicU32; MOST_MUTANTS] = [VACANT; MOST_MUTANTS];
static TOUCHES: AtomicUsize = AtomicUsize::new(0);

/// Starts the body of each loop, so that an endless one runs out of steps.
pub fn step() {
    guards::spend(1);
}

/// Whether a mutant is on that is taken to change something whenever it is reached.
pub fn on(mutant: u32) -> bool {
    reach(mutant, true)
}

pub fn negate(mutant: u32, value: bool) -> bool {
    value != on(mutant)
}

/// Two mutants: always true, and always false.
pub fn force(first: u32, value: bool) -> bool {
    value != (reach(first, !value) && !value) | (reach(first + 1, value) && value)
}

/// Whether the right operand of `&&` (if `and`) or `||` is needed. The mutant is the other operator.
pub fn needs_right(mutant: u32, and: bool, left: bool) -> bool {
    (left == and) != reach(mutant, left != and)
}

/// Whether an operand is evaluated, whose mutant deletes it. [`with_right`] is then given its value.
pub fn keeps(mutant: u32) -> bool {
    ACTIVE.load(Relaxed) != mutant || !on(mutant)
}

/// The value of `&&` or `||`, given the operand that decides.
pub fn with_right(mutant: u32, and: bool, right: bool) -> bool {
    reach(mutant, right != and);
    right
}

/// Its value when the left operand decides.
pub fn without_right(mutant: u32, and: bool) -> bool {
    and == (ACTIVE.load(Relaxed) == mutant)
}

/// `operators` holds the one that was written and then one for each mutant, as bits of [`order`].
pub fn compare<L, R>(first: u32, operators: &[u8], left: &L, right: &R) -> bool
where
    L: PartialOrd<R> + ?Sized,
    R: ?Sized,
{
    decide(first, operators, left.partial_cmp(right))
}

/// The position in `operators` of the one to apply. They are laid out as for [`compare`], each as
/// its first character.
///
/// Operands are recognised by the names of their types, as a bound would disturb type inference.
pub fn choose<L, R>(first: u32, operators: &[u8], left: &L, right: &R) -> usize {
    let left = (type_name::<L>(), left as *const L as *const u8);
    let right = (type_name::<R>(), right as *const R as *const u8);
    // SAFETY: each pointer is to a live value of the type that is named beside it.
    unsafe { choose_for(first, operators, left, right) }
}

/// The values that replace results. The subject may lack std's prelude, or shadow it.
pub fn default<T: Default>() -> T {
    T::default()
}

pub fn one<T, Collection: FromIterator<T>>(element: T) -> Collection {
    std::iter::once(element).collect()
}

pub fn leak<T>(element: T) -> &'static mut [T] {
    vec![element].leak()
}

pub(crate) fn switch(mutant: u32) {
    ACTIVE.store(mutant, Relaxed);
}

pub(crate) fn forget_touches() {
    for mutant in touched() {
        STATES[mutant as usize].store(0, Relaxed);
    }
    TOUCHES.store(0, Relaxed);
}

pub(crate) fn report(out: &mut Writer) {
    let mutants = touched();
    out.word(mutants.len() as u32);
    for mutant in mutants {
        out.word(mutant);
        out.byte(u8::from(STATES[mutant as usize].load(Relaxed) == INFECTED));
    }
}

fn touched() -> impl ExactSizeIterator<Item = u32> {
    TOUCHED.iter().take(TOUCHES.load(Relaxed)).map(|mutant| mutant.load(Relaxed))
}

/// Returns whether the mutant is on.
fn reach(mutant: u32, infected: bool) -> bool {
    step();
    let active = ACTIVE.load(Relaxed);
    let (state, new) = (&STATES[mutant as usize], if infected { INFECTED } else { REACHED });
    if active == mutant::NONE && state.load(Relaxed) < new && state.fetch_max(new, Relaxed) == 0 {
        if let Some(slot) = TOUCHED.get(TOUCHES.fetch_add(1, Relaxed)) {
            slot.store(mutant, Relaxed);
        }
    }
    active == mutant
}

/// The position of the operator to apply. `differs` compares one with the first.
fn pick(first: u32, operators: &[u8], differs: impl Fn(u8) -> bool) -> usize {
    let mut chosen = 0;
    for (position, mutant) in (1..operators.len()).zip(first..) {
        if reach(mutant, differs(operators[position])) {
            chosen = position;
        }
    }
    chosen
}

fn decide(first: u32, operators: &[u8], ordering: Option<Ordering>) -> bool {
    let actual = match ordering {
        Some(Ordering::Less) => order::LESS,
        Some(Ordering::Equal) => order::EQUAL,
        Some(Ordering::Greater) => order::GREATER,
        None => 0,
    };
    let holds = |operator: u8| operator & actual != 0;
    holds(operators[pick(first, operators, |other| holds(other) != holds(operators[0]))])
}

type Operand = (&'static str, *const u8);

unsafe fn choose_for(first: u32, operators: &[u8], left: Operand, right: Operand) -> usize {
    let (Some(left), Some(right)) = (integer(left), integer(right)) else {
        return pick(first, operators, |_| true);
    };
    let written = apply(operators[0], left, right);
    pick(first, operators, |other| written.is_none() || apply(other, left, right) != written)
}

unsafe fn integer((name, value): Operand) -> Option<i128> {
    macro_rules! read {
        ($($ty:ident)*) => {
            match name {
                $(stringify!($ty) => Some(*value.cast::<$ty>() as i128),)*
                _ => None,
            }
        };
    }
    read!(usize u8 u32 u64 i32 i64 u16 isize i16 i8 bool)
}

fn apply(operator: u8, left: i128, right: i128) -> Option<i128> {
    match operator {
        b'+' => left.checked_add(right),
        b'-' => left.checked_sub(right),
        b'*' => left.checked_mul(right),
        b'/' => left.checked_div(right),
        b'%' => left.checked_rem(right),
        b'&' => Some(left & right),
        b'|' => Some(left | right),
        b'^' => Some(left ^ right),
        b'<' => left.checked_shl(right.try_into().ok()?),
        b'>' => left.checked_shr(right.try_into().ok()?),
        _ => None,
    }
}
