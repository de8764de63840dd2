//! Takes from an object's JSON the bulk that kyarn never reads, which is most of a pod or a node.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::api::limits;
use crate::cluster::Kind;

/// A field to leave out or, if it has parts, one to leave those out of. Lists are looked through.
struct Unread(&'static str, &'static [Unread]);

macro_rules! unread {
    ($($name:literal $(: $parts:expr)?),*) => { &[$(Unread($name, unread!(@parts $($parts)?))),*] };
    (@parts) => { &[] };
    (@parts $parts:expr) => { $parts };
}

const METADATA: &[Unread] = unread!["managedFields", "annotations": unread!["kubectl.kubernetes.io/last-applied-configuration"]];
const CONTAINER: &[Unread] = unread![
    "args",
    "command",
    "env",
    "envFrom",
    "lifecycle",
    "livenessProbe",
    "readinessProbe",
    "resizePolicy",
    "securityContext",
    "startupProbe",
    "volumeDevices",
    "volumeMounts": unread!["mountPath", "name", "subPath", "subPathExpr"]
];
const CONTAINER_STATUS: &[Unread] = unread!["containerID", "user", "volumeMounts"];
const POD: &[Unread] = unread![
    "metadata": METADATA,
    "spec": unread![
        "containers": CONTAINER, "initContainers": CONTAINER, "ephemeralContainers",
        "volumes": unread!["projected": unread!["sources"]]
    ],
    "status": unread!["containerStatuses": CONTAINER_STATUS, "initContainerStatuses": CONTAINER_STATUS, "hostIPs"]
];
const NODE: &[Unread] =
    unread!["metadata": METADATA, "status": unread!["images", "runtimeHandlers", "volumesInUse"]];
const OTHER: &[Unread] = unread!["metadata": METADATA];

pub fn trimmed(kind: Kind, whole: &[u8]) -> serde_json::Result<String> {
    let unread = match kind {
        Kind::Pod => POD,
        Kind::Node => NODE,
        _ => OTHER,
    };
    let mut json = String::with_capacity(whole.len());
    Trim {
        unread,
        most_items: usize::MAX,
        out: &mut json,
    }
    .deserialize(&mut serde_json::Deserializer::from_slice(whole))?;
    Ok(json)
}

/// A volume takes kilobytes once decoded. One more than the limit is enough to show that a pod is past it.
fn most_items(list: &str) -> usize {
    match list {
        "volumes" => limits::VOLUMES + 1,
        _ => usize::MAX,
    }
}

/// Copies one JSON value to `out`, less what is `unread`.
struct Trim<'a> {
    unread: &'static [Unread],
    most_items: usize,
    out: &'a mut String,
}

impl Trim<'_> {
    fn close(self, bracket: char) {
        if self.out.ends_with(',') {
            self.out.pop();
        }
        self.out.push(bracket);
    }
}

impl<'de> DeserializeSeed<'de> for Trim<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Trim<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.out.push_str("null");
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.out.push('[');
        for _ in 0..self.most_items {
            let item = Trim {
                unread: self.unread,
                most_items: usize::MAX,
                out: self.out,
            };
            if items.next_element_seed(item)?.is_none() {
                break;
            }
            self.out.push(',');
        }
        while items.next_element::<IgnoredAny>()?.is_some() {}
        self.close(']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        self.out.push('{');
        while let Some(key) = fields.next_key::<&RawValue>()? {
            let name = key.get().trim_matches('"');
            let parts = self
                .unread
                .iter()
                .find(|field| field.0 == name)
                .map(|field| field.1);
            if parts.is_some_and(<[Unread]>::is_empty) {
                fields.next_value::<IgnoredAny>()?;
                continue;
            }
            // Kubernetes 1.35 has this name for what 1.36 renamed, and it must not go unnoticed there.
            let key = match name {
                "workloadRef" => "\"schedulingGroup\"",
                _ => key.get(),
            };
            self.out.extend([key, ":"]);
            match parts {
                Some(unread) => fields.next_value_seed(Trim {
                    unread,
                    most_items: most_items(name),
                    out: self.out,
                })?,
                None => self.out.push_str(fields.next_value::<&RawValue>()?.get()),
            }
            self.out.push(',');
        }
        self.close('}');
        Ok(())
    }
}
