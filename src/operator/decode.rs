//! Decodes objects without the bulk that the engine never reads, which is most of a pod or a node.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::kinds;
use crate::cluster::{Kind, Object, ObjectRef};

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
    "securityContext",
    "startupProbe",
    "volumeMounts"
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
const NODE: &[Unread] = unread!["metadata": METADATA, "status": unread!["addresses", "images", "runtimeHandlers", "volumesInUse"]];
const OTHER: &[Unread] = unread!["metadata": METADATA];

/// An object as the server sent it, read as far as its identity.
pub struct Stored {
    kind: Kind,
    json: String,
    pub object: ObjectRef,
    pub version: String,
}

#[derive(Deserialize)]
struct Head {
    metadata: Identity,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Identity {
    namespace: String,
    name: String,
    uid: String,
    resource_version: String,
}

impl Stored {
    pub fn read(kind: Kind, whole: &[u8]) -> serde_json::Result<Stored> {
        let unread = match kind {
            Kind::Pod => POD,
            Kind::Node => NODE,
            _ => OTHER,
        };
        let mut json = String::with_capacity(whole.len());
        Trim {
            unread,
            out: &mut json,
        }
        .deserialize(&mut serde_json::Deserializer::from_slice(whole))?;
        let Identity {
            namespace,
            name,
            uid,
            resource_version,
        } = serde_json::from_str::<Head>(&json)?.metadata;
        Ok(Stored {
            kind,
            json,
            object: ObjectRef {
                namespace,
                name,
                uid,
            },
            version: resource_version,
        })
    }

    pub fn decode(&self) -> Result<Object, String> {
        kinds::from_json(self.kind, &self.json).map_err(|error| {
            // The position is in text that nobody else has seen.
            let position = format!(" at line {} column {}", error.line(), error.column());
            error.to_string().trim_end_matches(&position).to_owned()
        })
    }
}

/// Copies one JSON value to `out`, less what is `unread`.
struct Trim<'a> {
    unread: &'static [Unread],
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
        while items
            .next_element_seed(Trim {
                unread: self.unread,
                out: self.out,
            })?
            .is_some()
        {
            self.out.push(',');
        }
        self.close(']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        self.out.push('{');
        while let Some(key) = fields.next_key::<&RawValue>()? {
            let parts = self
                .unread
                .iter()
                .find(|field| field.0 == key.get().trim_matches('"'))
                .map(|field| field.1);
            if parts.is_some_and(<[Unread]>::is_empty) {
                fields.next_value::<IgnoredAny>()?;
                continue;
            }
            self.out.extend([key.get(), ":"]);
            match parts {
                Some(unread) => fields.next_value_seed(Trim {
                    unread,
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_pod_loses_its_bulk_and_nothing_else() {
        let pod = |bulk: bool| {
            let mut pod = json!({
                "metadata": {"name": "a", "uid": "u", "resourceVersion": "7", "annotations": {"env": "x,", "\"<": ""}},
                "spec": {"containers": [{"name": "a", "resources": {"requests": {"cpu": "1"}}}, {}], "volumes": []},
                "status": null,
            });
            if bulk {
                pod["metadata"]["managedFields"] = json!([{"manager": "}"}]);
                pod["spec"]["containers"][0]["env"] = json!([{"name": "SECRET"}]);
                pod["spec"]["containers"][1]["args"] = json!(["only"]);
            }
            pod
        };
        let stored = Stored::read(Kind::Pod, pod(true).to_string().as_bytes()).unwrap();
        assert_eq!(
            serde_json::from_str::<Value>(&stored.json).unwrap(),
            pod(false)
        );
        assert_eq!(
            (stored.object.uid.as_str(), stored.version.as_str()),
            ("u", "7")
        );
        assert!(stored.decode().is_ok());
    }

    #[test]
    fn an_object_that_cannot_be_decoded_keeps_its_identity() {
        let queue = json!({"metadata": {"name": "a"}, "spec": {"weight": "heavy"}}).to_string();
        let stored = Stored::read(Kind::Queue, queue.as_bytes()).unwrap();
        assert_eq!(stored.object.name, "a");
        assert_eq!(
            stored.decode().unwrap_err(),
            r#"invalid type: string "heavy", expected f64"#
        );
    }
}
