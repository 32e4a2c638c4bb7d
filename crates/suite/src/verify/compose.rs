//! Where the drafts come from that verification judges.

use testwright_author::{Author, Packing, Register, Test};
use testwright_model::law::Inferred;
use testwright_model::{Api, Case};

use crate::{Draft, Suite};

/// Verification asks again when it has found a case or a check to fail.
pub trait Composer {
    /// Each case comes with its position.
    fn drafts(
        &self,
        cases: &[(usize, &Case)],
        packing: Packing,
        names: &mut Register,
    ) -> Vec<Draft>;

    /// One for each case, with all its checks.
    fn lone_drafts(&self, cases: &[(usize, &Case)], names: &mut Register) -> Vec<Draft> {
        self.drafts(cases, Packing::Loose, names)
    }

    /// The positions of the laws count from `first`.
    fn law_drafts(&self, _laws: &[Inferred], _first: usize, _names: &mut Register) -> Vec<Draft> {
        Vec::new()
    }
}

/// The author's tests as a subject prints them.
pub struct Authored<'a> {
    pub api: &'a Api,
    pub author: Author<'a>,
    pub suite: &'a dyn Suite,
}

pub(super) struct NoCases;

impl Composer for NoCases {
    fn drafts(&self, _: &[(usize, &Case)], _: Packing, _: &mut Register) -> Vec<Draft> {
        Vec::new()
    }
}

impl Composer for Authored<'_> {
    fn drafts(
        &self,
        cases: &[(usize, &Case)],
        packing: Packing,
        names: &mut Register,
    ) -> Vec<Draft> {
        self.worthy(self.author.tests(cases, packing, names))
    }

    fn lone_drafts(&self, cases: &[(usize, &Case)], names: &mut Register) -> Vec<Draft> {
        self.printed(self.author.lone_tests(cases, names))
    }

    fn law_drafts(&self, laws: &[Inferred], first: usize, names: &mut Register) -> Vec<Draft> {
        if laws.is_empty() || self.suite.has_laws() {
            return Vec::new();
        }
        self.worthy(self.author.law_tests(laws, first, names))
    }
}

impl Authored<'_> {
    fn worthy(&self, mut tests: Vec<Test>) -> Vec<Draft> {
        tests.retain(|test| self.suite.is_worth_keeping(test));
        self.printed(tests)
    }

    fn printed(&self, tests: Vec<Test>) -> Vec<Draft> {
        let printed = |test: Test| {
            let draft = self.suite.draft(&test)?;
            let (has_mocks, is_weak) = (test.has_mocks(self.api), test.only_rules_out_null());
            Some(Draft {
                scope: test.scope,
                cases: test.cases,
                leaks: test.leaks,
                has_mocks,
                is_weak,
                ..draft
            })
        };
        tests.into_iter().filter_map(printed).collect()
    }
}
