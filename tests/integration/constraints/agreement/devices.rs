//! kyarn and the real kube-scheduler agree on whether a pod's claims can be satisfied on a node, and on the allocations.

use std::collections::BTreeMap;
use std::time::Duration;

use http::Method;
use k8s_openapi::api::resource::v1::{DeviceClass, ResourceClaim, ResourceSlice};
use kyarn::cluster::{Kind, Object, Outcome, Write};
use kyarn::engine::Engine;
use kyarn::time::Time;
use serde_json::{Value, json};

use super::case::Case;
use super::cases::{self, Constraint};
use super::claims;
use super::verdicts::{case_of, engine_shown, stored};
use crate::frameworks::stage::{merge, text};
use crate::support::{ControlPlane, has_no_devices};

const CONSTRAINTS: [Constraint; 17] = [
    ("counts", claims::counts),
    ("devices in use", claims::devices_in_use),
    ("attributes", claims::attributes),
    ("quantities and versions", claims::quantities_and_versions),
    ("missing attributes", claims::missing_attributes),
    ("All", claims::all),
    ("several requests", claims::several_requests),
    ("several claims", claims::several_claims),
    ("firstAvailable", claims::first_available),
    ("matchAttribute", claims::match_attribute),
    ("matching alternatives", claims::matching_alternatives),
    ("a shared claim", claims::shared_claim),
    ("state of a claim", claims::state_of_a_claim),
    ("pools", claims::pools),
    ("device taints", claims::taints),
    ("extended resources", claims::extended_resources),
    ("a claim beside an extended resource", |case| {
        claims::extended_resources(case);
        case.nodes[0]["status"]["allocatable"]
            .as_object_mut()
            .unwrap()
            .remove("example.com/gpu");
        claims::claim_one(case);
    }),
];

/// `None` if the pod may not run on the node. Otherwise what each claim that is reserved for it has.
type Verdict = Option<BTreeMap<String, Value>>;

/// The schedulers may take different devices where there are several pools or requests, and name their own claims differently.
fn outline(case: &Case, claim: &Value) -> (String, Value) {
    let (name, allocation) = (
        text(&claim["metadata"]["name"]),
        &claim["status"]["allocation"],
    );
    let results = allocation["devices"]["results"].as_array().unwrap();
    if name.contains("-extended-resources-") {
        return (
            "extended".into(),
            json!([results.len(), allocation["nodeSelector"]]),
        );
    }
    let slices = case
        .objects
        .iter()
        .filter(|it| it["kind"] == "ResourceSlice");
    let has_one_answer = slices.count() == 1
        && claim["spec"]["devices"]["requests"][1].is_null()
        && !case.constraint.contains("extended");
    // Not the tolerations, which kube-scheduler 1.34.3 leaves out; see docs/devices.md.
    let fields = &["request", "driver", "pool", "device"][..if has_one_answer { 4 } else { 1 }];
    let results = (results.iter()).flat_map(|it| fields.iter().map(move |field| &it[field]));
    let (results, config) = (
        results.collect::<Vec<_>>(),
        &allocation["devices"]["config"],
    );
    (
        name,
        json!([
            results,
            config,
            allocation["nodeSelector"],
            claim["metadata"]["finalizers"]
        ]),
    )
}

fn verdicts(cases: &[Case], bound: &[String], claims: &[Value]) -> Vec<Verdict> {
    let mut by_case: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for claim in claims {
        let case = case_of(&text(&claim["metadata"]["name"]));
        let mut pods = claim["status"]["reservedFor"]
            .as_array()
            .into_iter()
            .flatten();
        if pods.any(|pod| pod["name"] == case) {
            by_case.entry(case).or_default().push(claim);
        }
    }
    let verdict = |case: &Case| {
        let claims = by_case.get(&case.name).into_iter().flatten();
        (bound.contains(&case.name)).then(|| claims.map(|it| outline(case, it)).collect())
    };
    cases.iter().map(verdict).collect()
}

fn of_kube_scheduler(plane: &ControlPlane, cases: &[Case]) -> Option<Vec<Verdict>> {
    let (pods, claims) = (plane.list("pod", ""), plane.list("resourceclaim", ""));
    // It says nothing of a pod whose claim is missing or being deleted. Were it to bind one, that would be a dispute.
    let is_never_queued = |pod: &Value| {
        let name = &pod["spec"]["resourceClaims"][0]["resourceClaimName"];
        let mut stored = claims.iter().map(|claim| &claim["metadata"]);
        let is_usable = |it: &Value| {
            it["name"] == *name && it["namespace"] == "own" && it["deletionTimestamp"].is_null()
        };
        name.is_string() && !stored.any(is_usable)
    };
    let mut bound = Vec::new();
    for pod in pods {
        if pod["spec"]["nodeName"].is_string() {
            bound.push(text(&pod["metadata"]["name"]));
        } else if pod["status"]["conditions"][0]["status"] != "False" && !is_never_queued(&pod) {
            return None;
        }
    }
    Some(verdicts(cases, &bound, &claims))
}

/// Makes the engine's writes on a copy of the cluster. The API server checks each allocation of a stored claim, in a dry run.
fn of_kyarn(plane: &ControlPlane, cases: &[Case]) -> Vec<Verdict> {
    let now = Time::from(jiff::Timestamp::now());
    let more = [
        stored::<DeviceClass>,
        stored::<ResourceSlice>,
        stored::<ResourceClaim>,
    ];
    let mut engine: Engine =
        engine_shown(plane, more.into_iter().flat_map(|list| list(plane)), now);
    let by_name = |kind| {
        let objects = plane.list(kind, "").into_iter();
        objects
            .map(|it| (text(&it["metadata"]["name"]), it))
            .collect::<BTreeMap<_, _>>()
    };
    let (mut claims, mut pods, mut bound) = (by_name("resourceclaim"), by_name("pod"), Vec::new());
    while engine
        .next_deadline()
        .is_some_and(|deadline| deadline <= now)
    {
        for request in engine.step(now) {
            let (kind, name, change) = match request.write {
                Write::Bind { pod, .. } => {
                    bound.push(pod.name);
                    continue;
                }
                Write::Create(Object::ResourceClaim(claim)) => (
                    Kind::ResourceClaim,
                    claim.metadata.name.clone().unwrap(),
                    json!(claim),
                ),
                Write::Patch {
                    kind,
                    object,
                    patch,
                    ..
                } => (kind, object.name, patch),
                Write::PatchStatus {
                    kind,
                    object,
                    status,
                    ..
                } => {
                    let change = json!({"status": status});
                    let collection = match kind {
                        Kind::Pod => "/api/v1/namespaces/own/pods",
                        _ => "/apis/resource.k8s.io/v1/namespaces/own/resourceclaims",
                    };
                    if !object.uid.is_empty() {
                        let path = format!("{collection}/{}/status?dryRun=All", object.name);
                        plane.request(Method::PATCH, &path, &change).unwrap();
                    }
                    (kind, object.name, change)
                }
                _ => continue,
            };
            let objects = if kind == Kind::Pod {
                &mut pods
            } else {
                &mut claims
            };
            let object = objects.entry(name).or_default();
            merge(object, change);
            object["metadata"]["resourceVersion"] = (1_000_000 + request.id.0).to_string().into();
            let changed = if kind == Kind::Pod {
                object["spec"]["schedulerName"] = "kyarn".into();
                Object::Pod(serde_json::from_value(object.clone()).unwrap())
            } else {
                Object::ResourceClaim(serde_json::from_value(object.clone()).unwrap())
            };
            engine.complete(request.id, Outcome::Done(None), now);
            engine.observe(&changed, now);
        }
    }
    let mut claims: Vec<_> = claims.into_values().collect();
    for devices in claims
        .iter_mut()
        .filter_map(|it| it.pointer_mut("/status/allocation/devices"))
    {
        // The API server stores no empty list.
        devices
            .as_object_mut()
            .unwrap()
            .retain(|_, list| *list != json!([]));
    }
    verdicts(cases, &bound, &claims)
}

#[test]
fn kyarn_and_kube_scheduler_agree_on_devices() {
    let cases = cases::generate(&CONSTRAINTS);
    let plane = cases::plane(ControlPlane::builder().alpha_devices());
    if has_no_devices(&plane) {
        return;
    }
    for class in claims::classes() {
        plane.create("deviceclass", &class);
    }
    cases::store_all(&plane, &cases);
    let ours = of_kyarn(&plane, &cases);
    plane.script("resume", &["scheduler"]);
    let theirs = plane.until_within(
        Duration::from_secs(120),
        "kube-scheduler has judged every pod",
        || of_kube_scheduler(&plane, &cases),
    );
    cases::compare(&cases, &ours, &theirs, |_| false);
}
