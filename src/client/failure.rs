//! What can go wrong with a call, each as one clear line.

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    /// The call may have had its effect, and may succeed if it is made again.
    pub is_passing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Unreachable,
    NotInstalled,
    Unauthenticated,
    Forbidden,
    NotFound,
    /// The request was understood, and is wrong.
    Refused,
    /// The change is stored, but the operator has not acted on it.
    Unanswered,
}

impl Failure {
    pub fn new(cause: Cause, message: impl AsRef<str>) -> Failure {
        Failure {
            cause,
            is_passing: cause == Cause::Unreachable,
            message: message
                .as_ref()
                .lines()
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(" "),
        }
    }
}

/// For what a view can do without: `None` if the user may not have it.
pub fn permitted<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(failure) if failure.cause == Cause::Forbidden => Ok(None),
        result => result.map(Some),
    }
}
