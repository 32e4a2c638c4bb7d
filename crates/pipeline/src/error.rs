//! Why a run ended without a report.

use testwright_model::HarnessError;
use testwright_model::target::TargetError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A wrong flag, configuration or path, or a machine that cannot serve the request.
    #[error("{0}")]
    Usage(String),
    /// Carries the compiler's message.
    #[error("{0}")]
    DoesNotBuild(String),
    #[error("this is a bug in testwright: {0}")]
    Bug(String),
    #[error("interrupted before the search began; nothing was written")]
    Interrupted,
}

impl From<TargetError> for Error {
    fn from(error: TargetError) -> Self {
        match error {
            TargetError::Usage(message) | TargetError::Unsupported(message) => Self::Usage(message),
            TargetError::DoesNotBuild(message) => Self::DoesNotBuild(message),
            TargetError::Bug(message) => Self::Bug(message),
        }
    }
}

impl From<HarnessError> for Error {
    fn from(error: HarnessError) -> Self {
        Self::Bug(error.to_string())
    }
}
