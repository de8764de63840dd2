//! What a pod was admitted as. From its binding on, this counts and its labels and owners do not.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::api::labels::CHARGE;
use crate::api::{Amounts, check_path, full_path};

/// Pods of one application and role give equal values, so that they can share one.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Charge {
    pub application: String,
    /// Tells the application from a later one of its name. Unlike a UID, a record has it before it is stored.
    pub application_id: String,
    pub queue: String,
    pub user: Option<String>,
    pub role: String,
    /// Whether kyarn made the pod from one of the application's templates.
    pub own: bool,
    pub min_available: Option<u32>,
    /// What it counts for on account of its resource claims. This is only shown: the claims decide.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    pub devices: Amounts,
}

/// The annotation's value. The API server chooses a pod's UID, so no pod can be created with a mark that is valid.
#[derive(Serialize, Deserialize)]
struct Mark<S, C> {
    pod: S,
    #[serde(flatten)]
    charge: C,
}

impl Charge {
    /// `None` if the pod has no mark, or one that was not written for it.
    pub fn of(pod: &ObjectMeta) -> Option<Charge> {
        let text = pod.annotations.as_ref()?.get(CHARGE)?;
        let Mark { pod: uid, charge } = serde_json::from_str::<Mark<String, Charge>>(text).ok()?;
        let is_path = check_path(&charge.queue).is_ok() && full_path(&charge.queue) == charge.queue;
        (pod.uid == Some(uid) && is_path).then_some(charge)
    }

    /// The value of the annotation for the pod with this UID.
    pub fn mark(&self, pod: &str) -> String {
        serde_json::to_string(&Mark { pod, charge: self }).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_mark_is_read_only_on_its_own_pod_and_with_a_real_path() {
        let stored = r#"{"pod":"u1","application":"a","applicationId":"application_1_0001","queue":"root.q","user":"mira","role":"w","own":true,"minAvailable":2}"#;
        let read = |uid: &str, text: &str| {
            Charge::of(&ObjectMeta {
                uid: Some(uid.into()),
                annotations: Some([(CHARGE.into(), text.into())].into()),
                ..ObjectMeta::default()
            })
        };
        assert_eq!(read("u1", stored).unwrap().mark("u1"), stored);
        assert_eq!(read("u2", stored), None);
        for path in ["q", "", "root..q"] {
            assert_eq!(read("u1", &stored.replace("root.q", path)), None, "{path}");
        }
        assert_eq!(read("u1", "{"), None);
    }
}
