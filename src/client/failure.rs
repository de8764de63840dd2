//! What can go wrong with a call, each as one clear line.

use std::error::Error;

use kube::core::Status;

use super::Cluster;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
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

impl Cluster {
    pub(super) fn failure(&self, action: &str, error: &kube::Error) -> Failure {
        let deepest =
            std::iter::successors(Some(error as &dyn Error), |error| (*error).source()).last();
        let deepest = deepest.map(ToString::to_string).unwrap_or_default();
        match error {
            kube::Error::Api(status) => self.refusal(action, status),
            kube::Error::SerdeError(_) | kube::Error::BuildRequest(_) => {
                Failure::new(Cause::Refused, format!("cannot {action}: {deepest}"))
            }
            _ => self.unreachable(&deepest),
        }
    }

    pub(super) fn unreachable(&self, why: &str) -> Failure {
        let server = self.config.cluster_url.to_string();
        Failure::new(
            Cause::Unreachable,
            format!(
                "cannot reach the cluster at {}: {why}",
                server.trim_end_matches('/')
            ),
        )
    }

    fn refusal(&self, action: &str, status: &Status) -> Failure {
        let names_an_object = status
            .details
            .as_ref()
            .is_some_and(|details| !details.name.is_empty());
        let message = &status.message;
        match status.code {
            401 => Failure::new(
                Cause::Unauthenticated,
                "the cluster does not accept these credentials; log in again",
            ),
            403 => Failure::new(Cause::Forbidden, format!("you may not {action}: {message}")),
            404 if names_an_object => {
                Failure::new(Cause::NotFound, format!("cannot {action}: {message}"))
            }
            404 => Failure::new(
                Cause::NotInstalled,
                "kyarn's CRDs are not in this cluster; install the chart, or run: kyarn crds | kubectl apply -f -",
            ),
            429 | 502..=504 => self.unreachable(message),
            _ => Failure::new(Cause::Refused, format!("cannot {action}: {message}")),
        }
    }
}
