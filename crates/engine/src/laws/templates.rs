//! The table of templates: the shapes of law that are looked for, the most telling first.

use testwright_model::law::{Condition, Relation};
use testwright_model::{Observer, Role};

use Hole::{A, Argument, B, More, Number, R, S, T, X, Y, Z};
use Relation::{
    AtMost, Bounds, Constant, Counts, Equal, OppositeTruth, Returns, Reversed, SameTruth, Shifted,
    TellsTie, TellsZero, True,
};
use Slot::{AnyOrder, Exclusive, F, G, M, N, P, Q};

pub struct Template {
    pub name: &'static str,
    pub wording: &'static str,
    pub steps: &'static [(Slot, &'static [Hole])],
    pub claim: (Hole, Relation, Hole),
    pub premises: &'static [Condition],
    /// How much a law of this shape tells a reader, from 1 to 10.
    pub weight: u8,
    pub standing: Standing,
    /// Swapping its two slots gives the same law.
    pub symmetric: bool,
    /// It follows from a law of one of these templates about the same functions or fewer.
    pub follows_from: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// A breach is a finding.
    Contract,
    /// Its exceptions are worth a look.
    Expected,
    /// It is of interest only if it has no unexplained exception.
    Plain,
    /// As `Expected`, and where it always holds, each of its functions stands for the other.
    Alias,
}

/// A place for a function. One slot is one function throughout a template, and two slots are two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// This and the next were seen to change their first argument.
    M,
    N,
    /// It may change its first argument.
    Exclusive,
    /// This and the next read a made value, and their results vary.
    Q,
    P,
    /// This and the next change nothing.
    F,
    G,
    Role(Role),
    /// An order, whether or not it has to agree with equality.
    AnyOrder,
    Observer(Observer),
}

/// A place for arguments, or for a term of the claim.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hole {
    /// The state, a made value.
    S,
    /// The twin of the state.
    T,
    X,
    Y,
    Z,
    /// This and the next fill all remaining parameters: with new variables at first, and from then
    /// on with those same ones.
    A,
    B,
    /// As `A`, with new variables for the parameters that those of `A` do not fit.
    More,
    /// In a claim, one of the variables of `A`.
    Argument,
    /// The result of a step.
    R(usize),
    Number(u8),
}

const EQ: Slot = Slot::Role(Role::Equality);
const ORDER: Slot = Slot::Role(Role::Order);
const PARTIAL_ORDER: Slot = Slot::Role(Role::PartialOrder);
const COPY: Slot = Slot::Role(Role::Copy);
const RESERIALIZE: Slot = Slot::Role(Role::Reserialize);
const ITEMS: Slot = Slot::Role(Role::Items);

const fn truth(step: usize, expected: bool) -> Condition {
    Condition::Truth { step, expected }
}

/// A value that is not equal to itself, such as NaN, breaches no contract.
const BOTH_TRUE: &[Condition] = &[truth(0, true), truth(1, true)];
const FIRST_TRUE: &[Condition] = &[truth(0, true)];
const FIRST_FALSE: &[Condition] = &[truth(0, false)];
const ASCENDING: &[Condition] = &[Condition::Less { step: 0 }, Condition::Less { step: 1 }];

#[rustfmt::skip]
pub const TEMPLATES: &[Template] = &[
    contract("equal-hash", "equal values have equal hashes",
        &[(EQ, &[X, Y]), (Slot::Role(Role::SameHash), &[X, Y])], (R(1), True, R(1))).given(FIRST_TRUE),
    contract("equal-order", "values are equal just when their order is a tie",
        &[(EQ, &[X, X]), (EQ, &[Y, Y]), (EQ, &[X, Y]), (ORDER, &[X, Y])], (R(2), TellsTie, R(3))).given(BOTH_TRUE),
    contract("equal-partial-order", "values are equal just when their partial order is a tie",
        &[(EQ, &[X, Y]), (PARTIAL_ORDER, &[X, Y])], (R(0), TellsTie, R(1))).after(&["equal-order"]),
    contract("orders-agree", "the partial order agrees with the total order",
        &[(PARTIAL_ORDER, &[X, X]), (PARTIAL_ORDER, &[Y, Y]), (PARTIAL_ORDER, &[X, Y]), (ORDER, &[X, Y])],
        (R(2), Equal, R(3))).given(BOTH_TRUE),
    contract("order-reverses", "swapping two values reverses their order",
        &[(AnyOrder, &[X, Y]), (AnyOrder, &[Y, X])], (R(0), Reversed, R(1))),
    contract("order-transitive", "the order is transitive",
        &[(AnyOrder, &[X, Y]), (AnyOrder, &[Y, Z]), (AnyOrder, &[X, Z])], (R(2), Equal, R(0))).given(ASCENDING),
    contract("equal-symmetric", "equality is symmetric",
        &[(EQ, &[X, Y]), (EQ, &[Y, X])], (R(0), Equal, R(1))),
    contract("equal-transitive", "equality is transitive",
        &[(EQ, &[X, Y]), (EQ, &[Y, Z]), (EQ, &[X, Z])], (R(2), True, R(2))).given(BOTH_TRUE),
    contract("clone-equal", "a clone is equal to its source",
        &[(EQ, &[X, X]), (Slot::Role(Role::Clone), &[X]), (EQ, &[R(1), X])], (R(2), True, R(2))).given(FIRST_TRUE),
    contract("copy-equal", "a clone is equal to its source",
        &[(EQ, &[S, T]), (COPY, &[S]), (EQ, &[R(1), S])], (R(2), True, R(2))).given(FIRST_TRUE),
    contract("copy-apart", "a change to a clone leaves its source alone",
        &[(COPY, &[S]), (M, &[R(0), A])], (S, Equal, T)),
    contract("serializes", "a serializable value can be written and read back",
        &[(RESERIALIZE, &[X])], (R(0), True, R(0))),
    contract("serialized-equal", "a value that is read back is equal to the one that was written",
        &[(EQ, &[S, T]), (RESERIALIZE, &[S]), (EQ, &[R(1), S])], (R(2), True, R(2))).given(FIRST_TRUE),
    contract("equal-strangers", "a value equals neither null nor an unrelated object",
        &[(Slot::Role(Role::UnequalToStrangers), &[X])], (R(0), True, R(0))),
    contract("tells-of-next", "an iterator tells whether it has a next item, and keeps that item",
        &[(Slot::Role(Role::TellsOfNext), &[X])], (R(0), True, R(0))),
    contract("throws-at-end", "an iterator throws NoSuchElementException at its end",
        &[(Slot::Role(Role::ThrowsAtEnd), &[X])], (R(0), True, R(0))).after(&["tells-of-next"]),
    contract("counts-its-items", "the size is the number of items",
        &[(Slot::Role(Role::CountsItems), &[X])], (R(0), True, R(0))).after(&["tells-of-next"]),
    contract("size-hint", "the size hint bounds the number of items",
        &[(Slot::Role(Role::SizeHint), &[S]), (ITEMS, &[S])], (R(0), Bounds, R(1))),
    contract("exact-size", "the length is the number of items",
        &[(Slot::Role(Role::ExactSize), &[S]), (ITEMS, &[S])], (R(0), Counts, R(1))),
    contract("text-returns", "formatting does not panic",
        &[(Slot::Observer(Observer::Text), &[X])], (R(0), Returns, R(0))),
    contract("debug-text-returns", "formatting for developers does not panic",
        &[(Slot::Observer(Observer::DebugText), &[X])], (R(0), Returns, R(0))),

    law(10, "round-trip", "{1} undoes {0}", &[(F, &[X]), (G, &[R(0)])], (R(1), Equal, X)),
    law(10, "take-back", "{1} returns what {0} put in", &[(M, &[S, A]), (N, &[S, A])], (R(1), Equal, Argument)),
    law(10, "read-back", "{1} sees what {0} put in", &[(M, &[S, A]), (Q, &[S, A])], (R(1), Equal, Argument)),
    law(10, "take-by-handle", "{1} returns what {0} put in", &[(M, &[S, A]), (N, &[S, R(0)])], (R(1), Equal, Argument)),
    law(10, "read-by-handle", "{1} sees what {0} put in", &[(M, &[S, A]), (Q, &[S, R(0)])], (R(1), Equal, Argument)),
    law(9, "inverse", "{1} undoes {0}", &[(M, &[S, A]), (N, &[S, A])], (S, Equal, T)),
    law(9, "inverse-by-result", "{1} undoes {0}", &[(M, &[S, A]), (N, &[S, R(0)])], (S, Equal, T)),
    law(9, "shift", "{1} shifts {0}", &[(Q, &[S]), (M, &[S, A]), (Q, &[S])], (R(2), Shifted, R(0))),
    law(9, "failure-changes-nothing", "failed {0} changes nothing", &[(M, &[S, A])], (S, Equal, T)).given(FIRST_FALSE),
    law(9, "involution", "{0} undoes itself", &[(F, &[X]), (F, &[R(0)])], (R(1), Equal, X)),
    law(8, "self-inverse", "{0} undoes itself", &[(M, &[S, A]), (M, &[S, A])], (S, Equal, T)),
    law(8, "foretold", "{1} returns what {0} showed", &[(Q, &[S, A]), (M, &[S, More])], (R(1), Equal, R(0))),
    law(8, "commutative", "{0} is commutative", &[(F, &[X, Y]), (F, &[Y, X])], (R(0), Equal, R(1))),
    law(8, "associative", "{0} is associative",
        &[(F, &[X, Y]), (F, &[R(0), Z]), (F, &[Y, Z]), (F, &[X, R(2)])], (R(1), Equal, R(3))),
    law(8, "counts", "{0} counts {1}", &[(Q, &[S]), (P, &[S])], (R(0), Counts, R(1))),
    law(8, "counts-items", "{0} counts the items of {1}", &[(Q, &[S]), (F, &[S]), (ITEMS, &[R(1)])], (R(0), Counts, R(2))),
    law(7, "constant-after", "{1} is fixed after {0}", &[(M, &[S, A]), (Q, &[S, A])], (R(1), Constant, R(1)))
        .after(&["read-back"]),
    law(7, "tells-zero", "{0} tells whether {1} is zero", &[(Q, &[S]), (P, &[S])], (R(0), TellsZero, R(1))).alias(),
    law(7, "identity", "{0} is the identity of {1}", &[(G, &[]), (F, &[X, R(0)])], (R(1), Equal, X)),
    law(7, "identity-zero", "zero is the identity of {0}", &[(F, &[X, Number(0)])], (R(0), Equal, X)),
    law(7, "identity-one", "one is the identity of {0}", &[(F, &[X, Number(1)])], (R(0), Equal, X)),
    law(7, "success-foretold", "{0} tells whether {1} succeeds",
        &[(Q, &[S, A]), (M, &[S, More])], (R(1), SameTruth, R(0))).after(&["foretold"]),
    law(7, "failure-foretold", "{0} tells whether {1} fails",
        &[(Q, &[S, A]), (M, &[S, More])], (R(1), OppositeTruth, R(0))),
    law(6, "commute", "{0} commutes with {1}",
        &[(M, &[S, A]), (N, &[S, B]), (N, &[T, B]), (M, &[T, A])], (S, Equal, T)).symmetric(),
    law(6, "order-free", "order of {0} calls does not matter",
        &[(M, &[S, A]), (M, &[S, B]), (M, &[T, B]), (M, &[T, A])], (S, Equal, T)).after(&["resets"]),
    law(6, "last-write-wins", "last {0} wins",
        &[(M, &[S, A]), (M, &[S, B]), (M, &[T, B])], (S, Equal, T)).after(&["resets"]),
    law(6, "idempotent", "{0} is idempotent",
        &[(M, &[S, A]), (M, &[S, A]), (M, &[T, A])], (S, Equal, T)).after(&["resets", "last-write-wins"]),
    law(6, "idempotent-function", "{0} is idempotent", &[(F, &[X]), (F, &[R(0)]), (F, &[X])], (R(1), Equal, R(2))),
    law(6, "keeps-argument", "{1} returns what {0} was given", &[(F, &[A]), (Q, &[R(0)])], (R(1), Equal, Argument))
        .after(&["round-trip"]),
    law(6, "constant-by-handle", "{1} is fixed after {0}", &[(M, &[S, A]), (Q, &[S, R(0)])], (R(1), Constant, R(1))),
    law(5, "observers-agree", "{0} agrees with {1}", &[(Q, &[S, A]), (P, &[S, A])], (R(0), Equal, R(1))).symmetric().alias(),
    law(5, "truths-agree", "{0} agrees with {1}", &[(Q, &[S, A]), (P, &[S, A])], (R(0), SameTruth, R(1))).symmetric().alias()
        .after(&["observers-agree"]),
    law(5, "truths-differ", "{0} is the opposite of {1}", &[(Q, &[S, A]), (P, &[S, A])], (R(0), OppositeTruth, R(1)))
        .symmetric().alias(),
    law(5, "same-effect", "{0} does what {1} does", &[(M, &[S, A]), (N, &[T, A])], (S, Equal, T)).symmetric().alias(),
    law(5, "functions-agree", "{0} agrees with {1}", &[(F, &[A]), (G, &[A])], (R(0), Equal, R(1))).symmetric().alias()
        .after(&["observers-agree"]),
    law(5, "resets", "{0} forgets the state", &[(M, &[S, A]), (M, &[X, A])], (S, Equal, X)).plain(),
    law(5, "returns-argument", "{0} returns its argument", &[(Exclusive, &[S, A])], (R(0), Equal, Argument)),
    law(5, "self-identity", "{0} of a value with itself is that value", &[(F, &[X, X])], (R(0), Equal, X)),
    law(4, "second-call", "second {0} has a fixed result", &[(M, &[S, A]), (M, &[S, A])], (R(1), Constant, R(1))),
    law(4, "unchanged", "{0} changes nothing", &[(Exclusive, &[S, A])], (S, Equal, T)).plain()
        .after(&["failure-changes-nothing"]),
    law(4, "bounded", "{0} is at most {1}", &[(Q, &[S]), (P, &[S])], (R(0), AtMost, R(1))).plain()
        .after(&["observers-agree"]),
    law(3, "constant-when-made", "{1} is fixed after {0}", &[(F, &[A]), (Q, &[R(0)])], (R(1), Constant, R(1))).plain(),
    law(3, "preserved", "{1} leaves {0} alone", &[(Q, &[S, B]), (M, &[S, A]), (Q, &[S, B])], (R(2), Equal, R(0))).plain(),
    law(2, "grows", "{1} never lowers {0}", &[(Q, &[S]), (M, &[S, A]), (Q, &[S])], (R(0), AtMost, R(2))).plain()
        .after(&["shift", "preserved", "constant-after"]),
    law(2, "shrinks", "{1} never raises {0}", &[(Q, &[S]), (M, &[S, A]), (Q, &[S])], (R(2), AtMost, R(0))).plain()
        .after(&["shift", "preserved", "constant-after"]),
];

/// For two implementations of one interface. Its laws are not bound through slots.
pub const SAME_RESULT: &Template =
    &contract("same-result", "both give the same result", &[], (R(0), Equal, R(1)));

type Steps = &'static [(Slot, &'static [Hole])];

const fn law(
    weight: u8,
    name: &'static str,
    wording: &'static str,
    steps: Steps,
    claim: (Hole, Relation, Hole),
) -> Template {
    Template {
        name,
        wording,
        steps,
        claim,
        premises: &[],
        weight,
        standing: Standing::Expected,
        symmetric: false,
        follows_from: &[],
    }
}

/// That a contract holds is no news.
const fn contract(
    name: &'static str,
    wording: &'static str,
    steps: Steps,
    claim: (Hole, Relation, Hole),
) -> Template {
    Template { standing: Standing::Contract, ..law(3, name, wording, steps, claim) }
}

impl Template {
    const fn given(self, premises: &'static [Condition]) -> Self {
        Self { premises, ..self }
    }

    const fn after(self, follows_from: &'static [&'static str]) -> Self {
        Self { follows_from, ..self }
    }

    const fn symmetric(self) -> Self {
        Self { symmetric: true, ..self }
    }

    const fn plain(self) -> Self {
        Self { standing: Standing::Plain, ..self }
    }

    const fn alias(self) -> Self {
        Self { standing: Standing::Alias, ..self }
    }
}
