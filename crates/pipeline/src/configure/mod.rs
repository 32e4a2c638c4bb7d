//! What the user asked for, by flags and by `testwright.toml`.

pub(crate) mod feature_set;
mod file;
pub(crate) mod filter;
mod llm;
mod settings;
mod solver;
pub(crate) mod suggest;

use crate::Error;
pub use file::configure;
pub use llm::Llm;
pub use settings::{Opener, Settings, Shard, Technique, Time};
pub use solver::Solver;

/// Returns a note if the user has chosen to do without it.
pub(crate) fn check_sandbox(settings: &Settings) -> Result<Option<String>, Error> {
    if settings.unconfined {
        return Ok(Some("the calls ran without a sandbox, so a test may have effects".to_owned()));
    }
    testwright_sandbox::check().map(|()| None).map_err(refusal)
}

fn refusal(error: testwright_sandbox::Error) -> Error {
    Error::Usage(format!(
        "{error}\ntestwright calls functions with arbitrary arguments and does not do so without a \
         sandbox; in a disposable container or machine, pass --unconfined"
    ))
}
