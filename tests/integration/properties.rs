//! Random trees, nodes, arrivals, failures, edits and restarts, held to the invariants at every instant.
//!
//! `KYARN_SEEDS=5000` sets the number of seeds for each test, and `KYARN_SEEDS=17..18` a range. A scenario that fails
//! is cut down to the objects that matter, and saved as manifests for `kyarn simulate`.

mod cluster;
mod generate;
pub mod invariants;
mod waits;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use kyarn::simulate::{Faults, Simulation};

use crate::scenarios::run::story_of;
use generate::{Case, Work};
use invariants::Invariants;

const FAILURES_SHOWN: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Network {
    Perfect,
    Faulty,
}

#[test]
fn finite_work_finishes() {
    check_seeds(Work::Finite, Network::Perfect, 50);
}

#[test]
fn evictions_end_under_fixed_demand() {
    check_seeds(Work::Endless, Network::Perfect, 50);
}

#[test]
fn finite_work_finishes_over_a_faulty_network() {
    check_seeds(Work::Finite, Network::Faulty, 50);
}

#[test]
fn evictions_end_over_a_faulty_network() {
    check_seeds(Work::Endless, Network::Faulty, 50);
}

#[test]
#[ignore = "100,000 seeds; see make test-long"]
fn long_run_of_every_property() {
    std::thread::scope(|scope| {
        for network in [Network::Perfect, Network::Faulty] {
            scope.spawn(move || {
                [Work::Finite, Work::Endless].map(|work| check_seeds(work, network, 25_000))
            });
        }
    });
}

#[test]
fn a_seed_gives_the_same_run_every_time() {
    for seed in 0..5 {
        let case = Case::generate(seed, Work::Finite);
        let [first, second] = [(); 2].map(|()| {
            let mut simulation = start(&case, Network::Faulty);
            simulation.run();
            serde_json::to_string(&simulation.report()).unwrap()
        });
        assert!(first == second, "seed {seed}");
    }
}

fn seeds(usual: u64) -> Range<u64> {
    let Ok(text) = std::env::var("KYARN_SEEDS") else {
        return 0..usual;
    };
    let (from, to) = text.split_once("..").unwrap_or(("0", &text));
    from.parse().expect("KYARN_SEEDS is a number or a range")
        ..to.parse().expect("KYARN_SEEDS is a number or a range")
}

fn check_seeds(work: Work, network: Network, usual: u64) {
    let failing = seeds(usual)
        .map(|seed| Case::generate(seed, work))
        .filter(|case| {
            // Said at once, since a long run takes a while to end.
            try_case(case, network)
                .inspect_err(|(fault, _)| eprintln!("{work:?} {network:?} {}: {fault}", case.seed))
                .is_err()
        });
    let failures: Vec<_> = failing
        .take(FAILURES_SHOWN)
        .map(|case| describe(shrink(case, network), network))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn start(case: &Case, network: Network) -> Simulation {
    let mut simulation = Simulation::of_objects(case.objects()).unwrap();
    case.restarts
        .iter()
        .for_each(|at| simulation.restart_at(*at));
    if network == Network::Faulty {
        let mut dice = fastrand::Rng::with_seed(case.seed);
        let (rate, max_delay) = (
            0.02 + dice.f64() * 0.2,
            Duration::from_millis(dice.u64(10..5000)),
        );
        simulation.set_faults(Faults {
            dice: Box::new(move || dice.f64()),
            rate,
            max_delay,
        });
    }
    simulation
}

/// A failure is the invariant that broke, and the story up to then.
fn try_case(case: &Case, network: Network) -> Result<(), (String, String)> {
    let mut simulation = start(case, network);
    let mut invariants =
        Invariants::new(network == Network::Faulty, case.has("PodDisruptionBudget"));
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let ending = simulation.run_watched(Some(generate::LONG_ENOUGH), |simulation| {
            // Unlike a panic, this prints nothing.
            invariants
                .check(simulation)
                .unwrap_or_else(|fault| std::panic::resume_unwind(Box::new(fault)));
        });
        case.check_end(
            &simulation,
            ending,
            if network == Network::Faulty {
                invariants::LAG
            } else {
                Duration::ZERO
            },
        )
    }));
    let panicked = |cause: Box<dyn std::any::Any + Send>| {
        Err(cause
            .downcast()
            .map_or("a panic".into(), |it: Box<String>| *it))
    };
    outcome
        .unwrap_or_else(panicked)
        .map_err(|fault| (fault, story_of(&simulation)))
}

fn shrink(mut case: Case, network: Network) -> Case {
    let broken = |case: &Case| {
        Some(
            try_case(case, network)
                .err()?
                .0
                .split(':')
                .next()?
                .to_string(),
        )
    };
    let original = broken(&case);
    while let Some(smaller) = case
        .smaller()
        .into_iter()
        .find(|smaller| broken(smaller) == original)
    {
        case = smaller;
    }
    case
}

fn describe(case: Case, network: Network) -> String {
    let (fault, story) = try_case(&case, network).unwrap_err();
    let file = format!(
        "{}/{:?}-{network:?}-{}.yaml",
        env!("CARGO_TARGET_TMPDIR"),
        case.work,
        case.seed
    );
    let manifests: String = case
        .objects()
        .map(|object| format!("---\n{object}\n"))
        .collect();
    std::fs::write(&file, manifests).unwrap();
    let restarts: String = case
        .restarts
        .iter()
        .map(|at| format!(" --restart-at {}ms", at.as_millis()))
        .collect();
    format!(
        "seed {} breaks {fault}\nkyarn simulate {file}{restarts}\n{story}",
        case.seed
    )
}
