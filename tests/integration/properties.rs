//! Random trees, nodes, arrivals, failures, edits and restarts, held to the invariants at every instant.
//!
//! `KYARN_SEEDS=5000` sets the number of seeds for each test, and `KYARN_SEEDS=17..18` a range. A scenario that fails
//! is cut down to the objects that matter, and saved as manifests for `kyarn simulate`.

mod books;
mod capacity;
mod case;
mod clocks;
mod cluster;
mod contest;
mod coverage;
mod devices;
mod dice;
mod ending;
mod generate;
mod gpu_clusters;
mod grounds;
pub mod invariants;
pub mod ledger;
mod liveness;
mod overdue;
mod reasons;
mod referee;
mod seeds;
mod shares;
mod size;
mod topology;
mod victims;
mod waits;

use std::time::Duration;

use kyarn::api::{QueueModel, WaitReason};
use kyarn::simulate::{Faults, Simulation};

use case::Case;
use coverage::{Coverage, Situation};
use generate::Work;
use invariants::Invariants;
use referee::Referee;
use seeds::Property;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Network {
    Perfect,
    Faulty,
}

#[derive(Clone, Copy, Debug)]
enum Scenarios {
    General(Work),
    Contests,
    /// Only for the Capacity model.
    Gaps,
}

const MODELS: [QueueModel; 2] = [QueueModel::Fair, QueueModel::Capacity];

/// Every invariant holds in these scenarios, over this network, under this model.
struct Safety(Scenarios, Network, QueueModel);

#[test]
fn finite_work_finishes() {
    let waits = [WaitReason::NoRoom, WaitReason::RoomReserved];
    seeds::check(
        &Safety(
            Scenarios::General(Work::Finite),
            Network::Perfect,
            QueueModel::Fair,
        ),
        50,
        &waits.map(Situation::Wait),
    );
}

#[test]
fn evictions_end_under_fixed_demand() {
    let waits = [WaitReason::AMShareExceeded, WaitReason::QueueMaxExceeded];
    seeds::check(
        &Safety(
            Scenarios::General(Work::Endless),
            Network::Perfect,
            QueueModel::Fair,
        ),
        50,
        &waits.map(Situation::Wait),
    );
}

#[test]
fn finite_work_finishes_over_a_faulty_network() {
    seeds::check(
        &Safety(
            Scenarios::General(Work::Finite),
            Network::Faulty,
            QueueModel::Fair,
        ),
        50,
        &[],
    );
}

#[test]
fn evictions_end_over_a_faulty_network() {
    seeds::check(
        &Safety(
            Scenarios::General(Work::Endless),
            Network::Faulty,
            QueueModel::Fair,
        ),
        50,
        &[],
    );
}

#[test]
fn the_right_pods_are_evicted_in_contests_for_room() {
    use Situation::*;
    let situations = [
        OwnPodSpared,
        ForeignPodSpared,
        ProtectedPodSpared,
        YoungPodSpared,
        VictimPastMinRuntime,
        VictimWithMinimum,
        MasterWithWorkers,
        WholeGang,
        SeveralVictims,
        Timeout,
        MinShare,
        FairShareWithinLeaf,
        FairShareFromLeaf,
        FairShareFromSubtree,
        AboveMax,
        ExcessWithoutVictims,
        DueWithoutVictims,
        GangDueWithoutVictims,
        Wait(WaitReason::UserShareExceeded),
        Wait(WaitReason::TooLargeForQueue),
        Wait(WaitReason::WorkersWouldNotFit),
        Wait(WaitReason::PreemptionUnderWay),
    ];
    seeds::check(
        &Safety(Scenarios::Contests, Network::Perfect, QueueModel::Fair),
        200,
        &situations,
    );
}

#[test]
#[ignore = "275,000 seeds; see make test-long"]
fn long_run_of_every_invariant() {
    for model in MODELS {
        for network in [Network::Perfect, Network::Faulty] {
            for work in [Work::Finite, Work::Endless] {
                seeds::check(
                    &Safety(Scenarios::General(work), network, model),
                    25_000,
                    &[],
                );
            }
        }
        seeds::check(
            &Safety(Scenarios::Contests, Network::Perfect, model),
            25_000,
            &[],
        );
    }
    let gaps = Safety(Scenarios::Gaps, Network::Perfect, QueueModel::Capacity);
    seeds::check(&gaps, 25_000, &[]);
}

#[test]
fn a_seed_gives_the_same_run_every_time() {
    for seed in 0..5 {
        let case = generate::generate(seed, Work::Finite);
        let [first, second] = [(); 2].map(|()| {
            let mut simulation = case.start();
            simulation.set_faults(faults(seed));
            simulation.run();
            serde_json::to_string(&simulation.report()).unwrap()
        });
        assert!(first == second, "seed {seed}");
    }
}

fn faults(seed: u64) -> Faults {
    let mut dice = fastrand::Rng::with_seed(seed);
    let (rate, max_delay) = (
        0.02 + dice.f64() * 0.2,
        Duration::from_millis(dice.u64(10..5000)),
    );
    let mut conflicts = fastrand::Rng::with_seed(!seed);
    Faults {
        conflicts: Box::new(move |_| conflicts.f64() < rate / 4.0),
        dice: Box::new(move || dice.f64()),
        rate,
        max_delay,
    }
}

impl Property for Safety {
    fn name(&self) -> String {
        match self {
            Safety(Scenarios::General(work), network, model) => {
                format!("{model}-{work:?}-{network:?}")
            }
            Safety(kind, network, model) => format!("{model}-{kind:?}-{network:?}"),
        }
    }

    fn generate(&self, seed: u64) -> Case {
        let (case, work) = match self.0 {
            Scenarios::General(work) => (generate::generate(seed, work), work),
            Scenarios::Contests => (contest::generate(seed), Work::Endless),
            Scenarios::Gaps => return capacity::gaps::generate(seed),
        };
        match self.2 {
            QueueModel::Fair => case,
            QueueModel::Capacity => capacity::convert(case, seed, work == Work::Endless),
        }
    }

    fn run(
        &self,
        seed: u64,
        case: &Case,
        simulation: &mut Simulation,
        coverage: &mut Coverage,
    ) -> Result<(), String> {
        let lagging = self.1 == Network::Faulty;
        if lagging {
            simulation.set_faults(faults(seed));
        }
        let mut invariants = Invariants::with_budgets(lagging, case.budgets());
        let mut referee = Referee::new(lagging, case.budgets());
        let how_it_ended = simulation.run_watched(Some(ending::LONG_ENOUGH), |simulation| {
            if let Err(fault) = referee.check(simulation, coverage) {
                seeds::abort(format!("{fault} (at {:?})", simulation.elapsed()));
            }
            if let Err(fault) = invariants.check(simulation) {
                seeds::abort(fault);
            }
        });
        let work = match self.0 {
            Scenarios::General(work) => work,
            Scenarios::Contests | Scenarios::Gaps => Work::Endless,
        };
        ending::check(case, work, simulation, how_it_ended)?;
        referee.check_lull(ending::LONG_ENOUGH, coverage)
    }
}
