//! Deletions on their way from the operator to the history: lines of JSON, compressed, in a ConfigMap.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use k8s_openapi::api::core::v1::Pod;
use serde::{Deserialize, Serialize};

use super::kept::{Kept, reduced_app, reduced_pod};
use crate::cluster::Kind;
use crate::index::charge::Charge;
use crate::time::Time;
use crate::view::StoredApp;

/// Label, `"true"`, on such a ConfigMap.
pub const BATCH_LABEL: &str = "kyarn.io/deletions";
/// Label: its size in bytes, so that it need not be read to be weighed.
pub const BATCH_SIZE_LABEL: &str = "kyarn.io/bytes";
pub const BATCH_KEY: &str = "deletions.jsonl.gz";
/// Above the largest batch, and the largest log that may be kept.
const MOST_UNPACKED: u64 = 257 << 20;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Deletion {
    Application(Box<Kept<StoredApp>>),
    Pod(Box<Kept<Pod>>),
}

impl Deletion {
    /// `None` for what the history does not keep, such as a pod that kyarn never gave a node.
    pub fn of(kind: Kind, json: &str, now: Time) -> Option<Deletion> {
        let deleted = Some(now);
        match kind {
            Kind::Application => {
                let object = reduced_app(serde_json::from_str(json).ok()?);
                Some(Deletion::Application(Box::new(Kept { object, deleted })))
            }
            Kind::Pod => {
                let object = reduced_pod(serde_json::from_str(json).ok()?);
                Charge::of(&object.metadata)?;
                Some(Deletion::Pod(Box::new(Kept { object, deleted })))
            }
            _ => None,
        }
    }
}

pub fn pack(lines: &[u8]) -> io::Result<Vec<u8>> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(lines)?;
    packer.finish()
}

pub fn unpack(packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    GzDecoder::new(packed)
        .take(MOST_UNPACKED)
        .read_to_end(&mut lines)?;
    Ok(lines)
}
