//! A conflict need not mean that an object has changed: the API server gives one for a binding that etcd has failed, and
//! a webhook may for any write. The watch then has nothing to show.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use kyarn::api::labels::CHARGE;
use kyarn::cluster::{Kind, Write};
use kyarn::simulate::Faults;
use serde_json::{Value, json};

use super::build::*;
use super::gear::*;
use super::run::*;

/// Each of these writes meets a conflict for 100 s. `holds` is false until then, and true within a minute more.
fn recovers(
    scenario: Scenario,
    conflicts: fn(&Write) -> bool,
    reason: Option<WaitReason>,
    holds: fn(&Run) -> bool,
) {
    let (mut run, is_over) = (scenario.start(), Rc::new(Cell::new(false)));
    let (ended, met) = (is_over.clone(), Rc::new(Cell::new(0)));
    let counted = met.clone();
    run.simulation.set_faults(Faults {
        dice: Box::new(|| 0.0),
        rate: 0.0,
        max_delay: Duration::ZERO,
        conflicts: Box::new(move |write| {
            let is_met = !ended.get() && conflicts(write);
            counted.set(counted.get() + usize::from(is_met));
            is_met
        }),
    });
    run.simulation.run_until(Duration::from_secs(100));
    let (held, waited) = (holds(&run), run.waits("x"));
    is_over.set(true);
    run.simulation.run_until(Duration::from_secs(160));
    assert_eq!((held, holds(&run)), (false, true));
    assert_eq!(waited, reason);
    assert!(met.get() < 30, "it was tried {} times", met.get());
}

fn has_started(run: &Run) -> bool {
    run.pods(["x"]) == [1] && run.waits("x").is_none()
}

fn first_pod(run: &Run) -> Value {
    json!(run.simulation.store().pods().next())
}

#[test]
fn a_claim_is_written_again() {
    let gear = [slice("n1", 1, 0), template("one", asking(&["big 1"]))];
    let work = app("x", "").workers(1, 1).claiming("one");
    recovers(
        scenario![node("n1", 1), classes(), gear, work],
        |write| matches!(write, Write::Patch { kind, .. } if *kind == Kind::ResourceClaim),
        Some(WaitReason::DevicesNotReady),
        has_started,
    );
}

#[test]
fn a_binding_is_sent_again() {
    recovers(
        scenario![nodes(1, 1), app("x", "").workers(1, 1)],
        |write| matches!(write, Write::Bind { .. }),
        Some(WaitReason::BindingRefused),
        has_started,
    );
}

#[test]
fn a_victim_is_warned_again() {
    let work = [
        app("hog", "a").workers(2, 1),
        app("x", "b").workers(1, 1).at(5),
    ];
    recovers(
        scenario![
            nodes(1, 2),
            fair_preemption(0),
            queues(&["a", "b"], ""),
            work
        ],
        |write| matches!(write, Write::SetCondition { condition, .. } if condition.type_ != "PodScheduled"),
        Some(WaitReason::PreemptionUnderWay),
        has_started,
    );
}

#[test]
fn a_waiting_pod_is_told_why_again() {
    let full = [node("n1", 1), resident("other", "n1", 1)];
    recovers(
        scenario![full, app("x", "").workers(1, 1)],
        |write| matches!(write, Write::SetCondition { .. }),
        Some(WaitReason::NoRoom),
        |run| {
            let mut pods = run.simulation.store().pods();
            pods.any(|pod| json!(pod.status).to_string().contains("Unschedulable"))
        },
    );
}

#[test]
fn a_moved_pod_is_marked_again() {
    let work = [("a", 0), ("b", 5)].map(|(queue, at)| app("x", queue).workers(1, 1).at(at));
    recovers(
        scenario![nodes(1, 1), queues(&["a", "b"], ""), work],
        |write| matches!(write, Write::Patch { kind, .. } if *kind == Kind::Pod),
        None,
        |run| {
            let mark = &first_pod(run)["metadata"]["annotations"][CHARGE];
            mark.as_str().unwrap().contains("root.b")
        },
    );
}

/// Whoever reads an end with no running pods, a new leader included, takes its usage for final.
#[test]
fn an_application_that_has_ended_counts_a_pod_that_may_yet_be_bound() {
    let work = app("x", "").workers(1, 1).spec("lifetime: 3s");
    recovers(
        scenario![nodes(1, 1), work],
        |write| {
            matches!(
                write,
                Write::Bind { .. } | Write::Stop(_) | Write::Delete { .. }
            )
        },
        None,
        |run| {
            assert_eq!(run.states(["x"]), [State::Killed]);
            run.status("x").running_pods == 0
        },
    );
}
