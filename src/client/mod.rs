//! The calls that the commands and the web server make to Kubernetes, with their user's own rights.

mod connection;
mod explain;
mod failure;
mod feed;
mod follow;
mod history;
mod link;
mod login;
mod pages;
mod past;
mod read;
mod rights;
mod route;
mod steer;

pub use self::connection::Cluster;
pub use self::failure::{Cause, Failure, Result, permitted};
pub use self::feed::Feed;
pub use self::follow::Change;
pub use self::history::install_tls_provider;
pub use self::link::HistoryUse;
pub use self::past::Merged;
pub use self::read::Scope;
pub use self::rights::Rights;
use crate::time::Time;

pub fn now() -> Time {
    jiff::Timestamp::now().into()
}
