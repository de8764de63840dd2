mod neighbours;
mod upkeep;
mod volumes;

use k8s_openapi::api::core::v1::Namespace;
use serde::de::DeserializeOwned;

use super::*;

fn parse<T: DeserializeOwned>(yaml: &str) -> T {
    serde_saphyr::from_str(&format!("{{{yaml}}}"))
        .unwrap_or_else(|error| panic!("{error} in {yaml}"))
}

fn node(number: u32, zone: &str) -> NodeTraits {
    let name = format!("n{number}");
    let zone = (!zone.is_empty()).then(|| ("zone".into(), zone.into()));
    NodeTraits {
        labels: zone
            .into_iter()
            .chain([("host".into(), name.clone())])
            .collect(),
        name,
        ..Default::default()
    }
}

/// A pod of the namespace `a`, unless `metadata` names another.
fn pod(metadata: &str, spec: &str) -> Pod {
    let mut pod: Pod = parse(&format!("metadata: {{{metadata}}}, spec: {{{spec}}}"));
    pod.metadata.namespace.get_or_insert("a".into());
    pod
}

fn required(kind: &str, terms: &str) -> String {
    format!("affinity: {{{kind}: {{requiredDuringSchedulingIgnoredDuringExecution: [{terms}]}}}}")
}

fn spread(key: &str, more: &str) -> String {
    format!(
        "topologySpreadConstraints: [{{topologyKey: {key}, maxSkew: 1, whenUnsatisfiable: DoNotSchedule,
                                       labelSelector: {{matchLabels: {{app: web}}}}, {more}}}]"
    )
}

const WEB: &str = "labels: {app: web}";
const WEB_BY_ZONE: &str = "{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}";

/// Nodes 0 and 1 are in the zone x, node 2 is in y, and node 3 is in none.
struct Cluster {
    constraints: Constraints,
    pods: u32,
}

impl Cluster {
    fn new() -> Cluster {
        let mut constraints = Constraints::default();
        for (number, zone) in (0..).zip(["x", "x", "y", ""]) {
            constraints.set_node(NodeId(number), &node(number, zone));
        }
        Cluster {
            constraints,
            pods: 0,
        }
    }

    fn add(&mut self, metadata: &str, spec: &str) -> PodId {
        self.pods += 1;
        self.constraints
            .set_pod(PodId(self.pods), &pod(metadata, spec));
        PodId(self.pods)
    }

    fn run(&mut self, node: u32, metadata: &str, spec: &str) -> PodId {
        let id = self.add(metadata, spec);
        self.constraints.place(id, NodeId(node));
        id
    }

    fn show<T: DeserializeOwned + Into<Object>>(&mut self, yaml: &str) -> bool {
        self.constraints.observe(&parse::<T>(yaml).into())
    }

    fn label_namespace(&mut self, name: &str, team: &str) -> bool {
        self.show::<Namespace>(&format!(
            "metadata: {{name: {name}, labels: {{team: {team}}}}}"
        ))
    }

    fn open(&self, pod: PodId) -> Vec<u32> {
        self.open_without(pod, &[])
    }

    fn open_without(&self, pod: PodId, without: &[PodId]) -> Vec<u32> {
        (0..4)
            .filter(|node| self.constraints.check(pod, NodeId(*node), without).is_ok())
            .collect()
    }

    fn obstacle(&self, pod: PodId) -> String {
        self.constraints
            .obstacle(pod)
            .map(|wait| format!("{}: {}", wait.reason, wait.message))
            .unwrap_or_default()
    }
}
