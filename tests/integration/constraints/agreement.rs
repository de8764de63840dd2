//! kyarn and the real kube-scheduler agree on whether a pod may run on a node, and on the volumes that it gets there.
//!
//! `KYARN_SEED=7` tries other cases than the usual ones.

mod case;
mod cases;
mod claims;
mod devices;
mod neighbours;
mod nodes;
mod verdicts;
mod volumes;

use std::time::Duration;

use self::cases::Constraint;
use crate::support::{ControlPlane, on_kubernetes_1_33, poll};

const CONSTRAINTS: [Constraint; 23] = [
    ("node affinity", nodes::node_affinity),
    ("taints and cordons", nodes::taints),
    ("scheduling gates", nodes::gates),
    ("host ports", nodes::host_ports),
    ("sidecars", nodes::sidecars),
    ("pod-level resources", nodes::pod_level_resources),
    ("overhead", nodes::overhead),
    ("in-place resize", nodes::resize),
    ("pod affinity", neighbours::affinity),
    ("pod anti-affinity", neighbours::anti_affinity),
    (
        "other pods' anti-affinity",
        neighbours::anti_affinity_of_others,
    ),
    ("topology spread", neighbours::spread),
    ("topology spread policies", neighbours::spread_policies),
    ("volume node affinity", volumes::node_affinity),
    ("volume zone labels", volumes::zone_labels),
    ("state of a claim", volumes::claim_state),
    ("late binding to a volume", volumes::static_binding),
    ("late provisioning", volumes::provisioning),
    ("storage capacity", volumes::storage_capacity),
    ("ephemeral volumes", volumes::ephemeral),
    ("ReadWriteOncePod", volumes::read_write_once_pod),
    ("in-line disks", volumes::inline_disks),
    ("CSI volume limits", volumes::attachment_limit),
];

#[test]
fn kyarn_and_kube_scheduler_agree() {
    let cases = cases::generate(&CONSTRAINTS);
    let plane = cases::plane(ControlPlane::builder());
    cases::store_all(&plane, &cases);
    let ours = verdicts::of_kyarn(&plane, &cases);
    plane.script("resume", &["scheduler"]);

    let ask = || verdicts::of_kube_scheduler(&plane, &cases);
    let mut theirs = plane.until_within(
        Duration::from_secs(300),
        "kube-scheduler has judged every pod",
        ask,
    );
    // A pod's volumes are written one at a time.
    poll(Duration::from_secs(20), || {
        (theirs == ours)
            .then_some(())
            .or_else(|| ask().map(|now| theirs = now).and(None))
    });
    cases::compare(&cases, &ours, &theirs, |name| {
        on_kubernetes_1_33() && name == "pod-level resources"
    });
}
