//! What `--update` has added to a subject for its stale tests, and keeps from the search.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{Api, Item, ScopeId};
use testwright_suite::StaleTest;

#[derive(Default)]
pub(crate) struct Renewal {
    pub(crate) has_stale: bool,
    /// The API as the run's flags made it, if stale tests have widened it since.
    pub(crate) asked: Option<Api>,
    pub(crate) has_gained_private: bool,
    /// The tests whose mocks cannot be made, each with the cause.
    pub(crate) unmockable: BTreeMap<StaleTest, String>,
}

impl Renewal {
    /// The API less what only stale tests may use.
    pub(crate) fn for_search<'a>(&self, whole: &'a Api) -> Cow<'a, Api> {
        let Some(asked) = &self.asked else { return Cow::Borrowed(whole) };
        let mut api = whole.clone();
        let keys: BTreeSet<&str> = asked.functions.iter().map(|it| &*it.key).collect();
        let has_mocks = !asked.mocks.replacements.is_empty();
        for function in &mut api.functions {
            let is_private = function.scope != ScopeId::PUBLIC && !keys.contains(&*function.key);
            function.usable &= match function.is_step_of_replacement() {
                true => has_mocks,
                false => !(is_private && self.has_gained_private),
            };
        }
        for replacement in &whole.mocks.replacements {
            let is_asked = asked.mocks.replacements.iter().any(|it| it.name == replacement.name);
            api.functions[replacement.install.index()].usable &= is_asked;
        }
        if !has_mocks {
            api.mocks = Default::default();
        }
        for (position, item) in api.items.iter_mut().enumerate() {
            self.private_item(position).inspect(|private| item.clone_from(private));
        }
        Cow::Owned(api)
    }

    /// The item at this position as the run's flags have it, if those leave it out as private.
    pub(crate) fn private_item(&self, position: usize) -> Option<&Item> {
        let item = self.asked.as_ref()?.items.get(position)?;
        item.uncallable.as_ref().is_some_and(|reason| reason.code == "private").then_some(item)
    }
}
