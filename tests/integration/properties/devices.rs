//! Random work with claims of every kind, under limits, preemption and restarts, held to the ledger of devices.

use std::time::Duration;

use kube::ResourceExt;
use kyarn::api::{QueueModel, State, WaitReason};
use kyarn::simulate::{Ending, EventType, Simulation};
use serde_json::json;

use super::case::Case;
use super::cluster::Cluster;
use super::coverage::{Coverage, Situation};
use super::dice::Dice;
use super::invariants::require;
use super::seeds::{self, Property};
use super::{MODELS, Network, ending, faults, ledger};
use crate::scenarios::build::*;
use crate::scenarios::gear::{
    BIG, DRIVER, SMALL, asking, claim, classes, roaming, slice, template,
};

struct Devices(Network, QueueModel);

fn check_all(seeds: u64) {
    for model in MODELS {
        let waits = [WaitReason::NoRoom, WaitReason::QueueMaxExceeded].map(Situation::Wait);
        let situations = [&waits[..], &[Situation::VictimWithDevices]].concat();
        seeds::check(&Devices(Network::Perfect, model), seeds, &situations);
        seeds::check(
            &Devices(Network::Faulty, model),
            seeds,
            &[Situation::ClaimAwaitsUndoing],
        );
    }
}

#[test]
fn work_with_claims_finishes_and_no_device_is_given_twice() {
    check_all(10);
}

#[test]
#[ignore = "10,000 seeds; see make test-long"]
fn long_run_with_claims() {
    check_all(2500);
}

/// Any gang of these fits the first node, and every maximum.
fn application(dice: &mut Dice, name: &str) -> Vec<Object> {
    let (queue, is_gang) = (dice.pick(&["a", "b", "c"]), dice.one_in(3));
    let alternatives: &[&[&str]] = &[
        &["big 1"],
        &["big 2"],
        &["small 1"],
        &["big 2", "small 1"],
        &["small 2", "big 1", "small 1"],
        &["big 2", "big 1"],
        &["small All"],
    ];
    let mut devices = asking(dice.pick(&alternatives[..7 - usize::from(is_gang)]));
    if dice.one_in(4) && !devices.to_string().contains("All") {
        devices["constraints"] = json!([{"matchAttribute": format!("{DRIVER}/numa")}]);
    }
    let (kind, tasks) = (dice.u8(..5), dice.u32(2..=5));
    let size = format!(
        "cpu: 1, {BIG}: {}",
        if kind == 0 { dice.u8(1..=2) } else { 0 }
    );
    let mut application = app(name, queue)
        .spec(&format!("user: {name}"))
        .at(dice.time_after(0));
    if dice.one_in(4) {
        application = application.until_workers_finish().master("cpu: 100m");
    }
    application = application
        .workers(if is_gang { 2 } else { tasks }, &*size)
        .runs(dice.time_after(10));
    if is_gang {
        application = application.tasks("minAvailable: 2");
    }
    if dice.one_in(3) {
        application = application.stops_in(dice.u64(1..20));
    }
    match kind {
        0 => vec![application],
        1 => vec![application.sharing(name), claim(name, devices)],
        _ => vec![application.claiming(name), template(name, devices)],
    }
}

impl Property for Devices {
    fn name(&self) -> String {
        format!("{}-Devices-{:?}", self.1, self.0)
    }

    fn generate(&self, seed: u64) -> Case {
        let mut dice = Dice::with_seed(seed);
        // For every other seed, all nodes reach half of the first one's big devices.
        let devices = match seed % 2 {
            1 => vec![slice("n0", 4, 4)],
            _ => vec![slice("n0", 2, 4), roaming(2)],
        };
        let mut essential = [&classes()[..], &[node("n0", 8)], &devices].concat();
        let (most, least) = (format!("{{{BIG}: 4, {SMALL}: 4}}"), format!("{{{BIG}: 2}}"));
        essential.extend(match self.1 {
            QueueModel::Fair => [
                fair_preemption(10),
                queue("a", &format!("maxResources: {most}")),
                queue("b", &format!("minResources: {least}, minSharePreemptionTimeout: 5s")),
                queue("c", ""),
            ],
            QueueModel::Capacity => [
                capacity_policy("betweenQueues: true, totalPerRound: 1, naturalTerminationFactor: 1")
                    ,
                queue("a", &format!("capacity: 20, maxCapacity: {{cpu: 8, memory: 8Gi, {BIG}: 4, {SMALL}: 4}}, userLimit: {{factor: -1}}")),
                queue("b", "capacity: 50, userLimit: {factor: -1}"),
                queue("c", "capacity: 30, userLimit: {factor: -1}"),
            ],
        });
        let mut case = Case::new(essential);
        for name in &["n1", "n2"][..dice.usize(..=2)] {
            case.parts.push(if dice.one_in(5) {
                vec![node(name, &*format!("cpu: 4, {BIG}: 2"))]
            } else {
                let devices = slice(name, dice.u32(..=4), dice.u32(..=3));
                vec![
                    node(name, dice.u32(2..=8)),
                    devices.at(dice.pick(&[0, 0, 40])),
                ]
            });
        }
        for number in 0..dice.u8(3..=8) {
            let mut objects = application(&mut dice, &format!("x{number}"));
            case.essential.extend(objects.drain(1..));
            case.parts.push(objects);
        }
        // Soon after a round time, when the writes for what has just arrived may be half made.
        let restart =
            |dice: &mut Dice| Duration::from_millis(dice.time_after(0) * 1000 + dice.u64(..5000));
        case.restarts = (0..dice.u8(..=3)).map(|_| restart(&mut dice)).collect();
        case
    }

    fn run(
        &self,
        seed: u64,
        _: &Case,
        simulation: &mut Simulation,
        coverage: &mut Coverage,
    ) -> Result<(), String> {
        let lagging = self.0 == Network::Faulty;
        if lagging {
            simulation.set_faults(faults(seed));
        }
        let mut events_seen = 0;
        let mut watch = |simulation: &Simulation| {
            let events = simulation.events().len();
            if std::mem::replace(&mut events_seen, events) == events && !simulation.is_quiet() {
                return;
            }
            if let Err(fault) = ledger::check(simulation, lagging) {
                seeds::abort(format!("{fault} (at {:?})", simulation.elapsed()));
            }
            note_situations(simulation, coverage);
        };
        // The operator also dies, twice, while claims are written and their pods are not bound.
        let mut deaths = if lagging { 2 } else { 0 };
        for at in (0..200).map(Duration::from_secs) {
            simulation.run_watched(Some(at), &mut watch);
            if deaths > 0 && is_half_bound(simulation) {
                simulation.restart_at(at);
                deaths -= 1;
            }
        }
        let how_it_ended = simulation.run_watched(Some(ending::LONG_ENOUGH), watch);
        ending::check_evictions_end(simulation, Duration::from_secs(4 * 3600))?;
        require!(
            how_it_ended == Ending::Settled,
            "the cluster settles: {how_it_ended:?}"
        );
        for application in simulation.store().applications() {
            let state = application.status.as_ref().map(|it| it.state);
            require!(
                state == Some(State::Finished),
                "finite work finishes: not {}",
                application.name_any()
            );
        }
        let mut claims = simulation.store().claims();
        let left = claims.find(|claim| !ledger::results(claim).is_empty());
        require!(
            left.is_none(),
            "every device is given back: not by {left:?}"
        );
        Ok(())
    }
}

fn note_situations(simulation: &Simulation, coverage: &mut Coverage) {
    let statuses = simulation
        .store()
        .applications()
        .filter_map(|it| it.status.as_ref());
    for waiting in statuses.filter_map(|it| it.waiting.as_ref()) {
        coverage.note(Situation::Wait(waiting.reason));
    }
    let latest = simulation.events().iter().rev();
    for event in latest.take_while(|event| event.at == simulation.elapsed()) {
        coverage.note_if(
            event.type_ == EventType::Preempted,
            Situation::VictimWithDevices,
        );
        let is_cut_short = event.type_ == EventType::Restarted && is_half_bound(simulation);
        coverage.note_if(is_cut_short, Situation::ClaimAwaitsUndoing);
    }
}

fn is_half_bound(simulation: &Simulation) -> bool {
    let cluster = Cluster::of(simulation.store());
    let claims = simulation.store().claims();
    let mut users = claims.flat_map(|it| ledger::consumers(it, &cluster));
    users.any(|it| it.node.is_none())
}
