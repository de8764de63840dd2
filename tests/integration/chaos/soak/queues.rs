//! Settings under which the load runs in either queue model, and edits of them.

use serde_json::{Value, json};

use crate::chaos::load::CAPPED_CPUS;
use crate::faults::work::Work;
use crate::support::ControlPlane;

const LEAVES: [&str; 5] = ["owed", "batch.one", "batch.two", "capped", "hog"];
const SPARE: &str = "root.spare";

fn capped_at(cpus: u32) -> Value {
    json!({"maxResources": {"cpu": cpus}, "maxCapacity": {"cpu": cpus, "memory": "100%", "*": "100%"}})
}

/// Says whether that changed anything.
fn set(plane: &ControlPlane, leaf: &str, spec: &Value) -> bool {
    let name = format!("root.{leaf}");
    let before = plane.get("yqueue", &name);
    plane.patch("yqueue", &name, &json!({"spec": spec}))["spec"] != before["spec"]
}

/// Each model ignores the other's fields.
pub fn add_capacities(plane: &ControlPlane) {
    let common = json!({"maxAMResourceFraction": 0.5, "userLimit": {"factor": -1}});
    plane.add_queue("root.default", &common);
    for leaf in LEAVES {
        set(plane, leaf, &common);
    }
    set(plane, "owed", &json!({"capacity": "35%"}));
    set(plane, "capped", &capped_at(CAPPED_CPUS));
    let capacity = json!({"betweenQueues": true, "interval": "1s"});
    // Work that a lost node leaves in a deadlock must end within the run.
    let preemption = json!({"capacity": capacity, "deadlockTimeout": "15s"});
    plane.patch(
        "schedulerpolicy",
        "default",
        &json!({"spec": {"preemption": preemption}}),
    );
}

pub fn use_model(plane: &ControlPlane, is_capacity: bool) {
    let model = if is_capacity { "Capacity" } else { "Fair" };
    plane.patch(
        "schedulerpolicy",
        "default",
        &json!({"spec": {"queueModel": model}}),
    );
    println!("          the queue model is {model}");
}

/// Says whether anything changed. `paused` is a leaf that the caller has yet to resume.
pub fn edit(
    plane: &ControlPlane,
    random: &mut fastrand::Rng,
    paused: &mut Option<&'static str>,
) -> bool {
    let leaf = random.choice(LEAVES).unwrap();
    match random.u32(0..5) {
        0 if paused.is_none() => {
            *paused = Some(leaf);
            set(plane, leaf, &json!({"state": "Paused"}))
        }
        // The largest gang needs three.
        1 => set(plane, "capped", &capped_at(random.u32(3..=CAPPED_CPUS))),
        2 => {
            match plane.get("yqueue", SPARE).is_null() {
                true => plane.add_queue(SPARE, &json!({})),
                false => plane.delete("yqueue", SPARE),
            }
            true
        }
        3 => set(
            plane,
            "owed",
            &json!({"minResources": {"cpu": random.u32(3..8)}, "capacity": format!("{}%", random.u32(20..45))}),
        ),
        _ => {
            let (leaf, weight) = (random.choice(&LEAVES[1..4]).unwrap(), random.u32(1..5));
            set(
                plane,
                leaf,
                &json!({"weight": weight, "capacity": format!("{weight}w")}),
            )
        }
    }
}

pub fn resume(plane: &ControlPlane, leaf: &str) {
    set(plane, leaf, &json!({"state": "Running"}));
}
