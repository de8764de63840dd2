//! The custom resources, and the labels and conditions that kyarn puts on pods.

mod application;
mod application_status;
mod capacity;
mod capacity_value;
mod condition;
mod duration;
pub mod labels;
pub mod limits;
mod login;
mod notice;
mod placement;
mod policy;
mod quantity;
mod queue;
mod resources;
pub mod schema;
mod size;
mod template;
mod topology;
mod waiting;
mod yarn;

pub use application::*;
pub use application_status::*;
pub use capacity::*;
pub use capacity_value::*;
pub use condition::*;
pub use duration::*;
pub use login::*;
pub use notice::*;
pub use placement::*;
pub use policy::*;
pub use quantity::*;
pub use queue::*;
pub use resources::*;
pub use size::*;
pub use template::*;
pub use topology::*;
pub use waiting::*;
pub use yarn::*;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::time::Time;

pub type Labels = std::collections::BTreeMap<String, String>;

pub fn creation_time(metadata: &ObjectMeta) -> Time {
    metadata
        .creation_timestamp
        .as_ref()
        .map(|time| time.0.into())
        .unwrap_or_default()
}

/// The resourceVersion, which orders the writes to objects of one kind.
pub fn version_number(metadata: &ObjectMeta) -> Option<u64> {
    metadata.resource_version.as_deref()?.parse().ok()
}

/// Whether `new` is an earlier resourceVersion of an object than `known`. Replies and watches race, so either
/// can be the stale one. Versions that are not numbers cannot be ordered, and count as fresh.
pub fn is_stale(new: &ObjectMeta, known: &ObjectMeta) -> bool {
    new.uid == known.uid
        && version_number(new)
            .zip(version_number(known))
            .is_some_and(|(new, known)| new < known)
}

/// A short digest for object names. It is FNV-1a, and must never change: names made from it are stored.
pub fn name_digest(text: &str) -> String {
    let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3)
    });
    format!("{:010x}", (hash ^ (hash >> 40)) & 0xff_ffff_ffff)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
