//! What the watches and the writer of one term share.

use super::api::Api;
use super::driver::Inputs;
use super::known::Known;
use super::tenure::Tenure;

pub struct Term {
    pub api: Api,
    pub inputs: Inputs,
    pub known: Known,
    pub tenure: Tenure,
}
