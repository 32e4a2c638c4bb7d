//! Typed indices into the tables of one [`Api`](crate::Api) or one harness.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An index into `Api::types`.
    TypeId,
    /// An index into `Api::functions`. `Function::key` names the same function in another build.
    FunctionId,
    /// An index into `Api::items`.
    ItemId,
    /// An index into `Api::scopes`.
    ScopeId,
    /// An index into a harness's list of region spans. Its span, with the ordinal, names it in another build.
    RegionId,
    /// An index into a subject's list of mutants.
    MutantId
}

impl ScopeId {
    /// Outside the subject, where only its public API is visible. Every other scope lies within.
    pub const PUBLIC: Self = Self(0);
}
