//! Which namespaces exist, and the defaults that they give their pods.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::workload::Stated;

#[derive(Default)]
pub struct Namespaces {
    names: FxHashSet<String>,
    /// Only for namespaces that state a default.
    defaults: FxHashMap<String, Stated>,
}

impl Namespaces {
    /// Returns true if the namespace's defaults have changed.
    pub fn observe(&mut self, name: &str, metadata: &ObjectMeta) -> bool {
        self.names.insert(name.into());
        let stated = Stated::of(metadata);
        if stated == Stated::default() {
            return self.defaults.remove(name).is_some();
        }
        let has_changed = self.defaults.get(name) != Some(&stated);
        if has_changed {
            self.defaults.insert(name.into(), stated);
        }
        has_changed
    }

    pub fn forget(&mut self, name: &str) {
        self.names.remove(name);
        self.defaults.remove(name);
    }

    pub fn exists(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn defaults(&self, namespace: &str) -> Option<&Stated> {
        self.defaults.get(namespace)
    }

    /// What a pod states, with its namespace's defaults.
    pub fn with_defaults(&self, namespace: &str, stated: &Stated) -> Stated {
        self.defaults(namespace)
            .map_or_else(|| stated.clone(), |defaults| stated.or(defaults))
    }
}
