//! What the watches and the writer of one term share.

use std::rc::Rc;

use super::api::Api;
use super::driver::Inputs;
use super::handover::Handover;
use super::known::Known;
use super::tenure::Tenure;

pub struct Term {
    pub api: Api,
    pub inputs: Inputs,
    pub known: Known,
    pub tenure: Tenure,
    /// `None` in a cluster that has no history.
    pub handover: Option<Rc<Handover>>,
}
