//! What a job has written to the API server.

use std::sync::Arc;

use super::asks::Confines;
use super::facts::{Allocation, ContainerKey, JobPod};
use crate::api::{Amounts, YarnProgress};
use crate::gateway::surroundings::Site;
use crate::view::App;

#[derive(Debug)]
pub enum Write {
    CreatePod(ContainerKey, Box<PodOrder>),
    Allocation(ContainerKey, Arc<JobPod>, Allocation),
    DeletePod(ContainerKey, Arc<JobPod>),
    Progress(Arc<App>, Box<YarnProgress>),
    /// The master's launch context holds the user's tokens, and is of no use after the end.
    DeleteSecret(Arc<App>),
}

#[derive(Debug)]
pub struct PodOrder {
    pub app: Arc<App>,
    /// An unmanaged master has no pod.
    pub master: Option<Arc<JobPod>>,
    pub allocation: Allocation,
    pub size: Amounts,
    pub confines: Confines,
    pub preferred: Vec<Site>,
    /// The operator is to write in the selectors of its queue and partition.
    pub is_gated: bool,
}

/// The pod that was made, if one was.
pub type Outcome = Result<Option<Arc<JobPod>>, Setback>;

#[derive(Debug)]
pub struct Setback {
    pub why: String,
    /// The write may have landed all the same, and may succeed if it is made again.
    pub is_passing: bool,
}
