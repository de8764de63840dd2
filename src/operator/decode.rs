//! Decodes objects, less their bulk, and only once they are known to be news.

use serde::Deserialize;

use super::kinds;
use crate::cluster::{Kind, Object, ObjectRef};
use crate::trim::trimmed;

/// An object as the server sent it, read as far as its identity.
pub struct Stored {
    kind: Kind,
    pub json: String,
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
        let json = trimmed(kind, whole)?;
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

    /// About how much memory the object takes once decoded.
    pub fn weight(&self) -> usize {
        const BYTES_PER_OBJECT: usize = 512;
        let objects = self.json.bytes().filter(|byte| *byte == b'{').count();
        self.json.len() + objects * BYTES_PER_OBJECT
    }

    pub fn decode(&self) -> Result<Object, String> {
        kinds::from_json(self.kind, &self.json).map_err(|error| {
            // The position is in text that nobody else has seen.
            let position = format!(" at line {} column {}", error.line(), error.column());
            error.to_string().trim_end_matches(&position).to_owned()
        })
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

    #[test]
    fn volumes_far_past_their_limit_are_not_decoded() {
        let most = crate::api::limits::VOLUMES;
        for (count, kept) in [(most, most), (50 * most, most + 1)] {
            let spec = json!({"containers": [], "volumes": vec![json!({"name": "v"}); count]});
            let pod = json!({"metadata": {}, "spec": spec}).to_string();
            let Ok(Object::Pod(pod)) = Stored::read(Kind::Pod, pod.as_bytes()).unwrap().decode()
            else {
                panic!("not a pod");
            };
            assert_eq!(pod.spec.unwrap().volumes.unwrap().len(), kept);
        }
    }
}
