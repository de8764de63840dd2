//! The volume that an unbound claim is assumed to get, from its pod's placement until the claim is bound.

use super::facts::Claim;

#[derive(Clone)]
pub enum Supply {
    /// The volume of this name.
    Existing(String),
    /// A volume that the class's provisioner makes.
    New { node: String },
}

pub struct AssumedVolume {
    pub supply: Supply,
    /// The claim has been seen to name a node. A provisioner that gives up takes the name off again.
    pub ordered: bool,
}

impl AssumedVolume {
    pub fn observe(&mut self, claim: &Claim) {
        self.ordered |= claim.selected_node.is_some();
    }
}
