//! What an explanation is about, and what it may read.

use crate::api::Amounts;
use crate::engine::apps::Applications;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::Catalog;
use crate::scheduler::{AppId, GangFit, Resources, Wait};

/// A read-only view of the state that a message may name.
pub struct Explainer<'a> {
    pub scheduler: &'a SchedulerHandle,
    pub catalog: &'a Catalog,
    pub apps: &'a Applications,
}

/// The pods that wait, as a message speaks of them.
pub struct Subject<'a> {
    pub app: AppId,
    pub leaf: &'a str,
    pub wait: &'a Wait,
    /// "its master", or "its next map pod".
    pub name: String,
    pub requests: Resources,
    pub requested: Amounts,
    /// Whether that is for several pods.
    pub is_gang: bool,
    /// Only for a gang that the nodes could never hold.
    pub gang_fit: Option<GangFit>,
}

impl Subject<'_> {
    /// Some of what it requests, in words that nobody takes for the size of one pod of a gang.
    pub fn size(&self, amounts: &Amounts) -> String {
        format!("{amounts}{}", if self.is_gang { " in all" } else { "" })
    }
}
