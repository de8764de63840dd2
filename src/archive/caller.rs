//! How the history is told who asks, with no credential and no new object.
//!
//! Every caller overwrites one ConfigMap, which admission accepts only in the writer's own name. The history watches it,
//! and so sees each version.

use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, ObjectMeta};
use sha2::{Digest, Sha256};

/// The ConfigMap's name.
pub const CALLER_MAP: &str = "kyarn-history-caller";
/// The header with the secret whose digest the caller has written there.
pub const SECRET_HEADER: &str = "kyarn-secret";

#[derive(Debug)]
pub struct Caller {
    pub user: String,
    pub groups: Vec<String>,
    pub digest: String,
}

impl Caller {
    pub fn digest_of(secret: &[u8]) -> String {
        let bytes = Sha256::digest(secret);
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// It must split the groups as the chart's policy does.
    pub fn of(map: ConfigMap) -> Option<Caller> {
        let mut data = map.data?;
        Some(Caller {
            user: data.remove("user")?,
            digest: data.remove("digest")?,
            groups: data.get("groups")?.split('\n').map(String::from).collect(),
        })
    }

    pub fn into_map(self) -> ConfigMap {
        let data = [
            ("user", self.user),
            ("groups", self.groups.join("\n")),
            ("digest", self.digest),
        ];
        ConfigMap {
            metadata: ObjectMeta {
                name: Some(CALLER_MAP.into()),
                // That clears them. The policy allows none, since a writer could make them any size.
                managed_fields: Some(vec![ManagedFieldsEntry::default()]),
                ..ObjectMeta::default()
            },
            data: Some(data.map(|(key, value)| (key.to_owned(), value)).into()),
            ..ConfigMap::default()
        }
    }
}
