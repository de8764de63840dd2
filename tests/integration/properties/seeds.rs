//! Runs a property over its seeds on every core, lists all that fail, and cuts the first of each kind down.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use kyarn::simulate::Simulation;

use super::case::Case;
use super::coverage::{Coverage, Situation};
use crate::scenarios::run::story_of;

/// For each kind of fault. To have another seed cut down, run it alone.
const FAILURES_CUT_DOWN: usize = 2;

pub trait Property: Sync {
    /// For the names of files.
    fn name(&self) -> String;

    fn generate(&self, seed: u64) -> Case;

    /// A fault begins with its kind and a colon.
    fn run(
        &self,
        seed: u64,
        case: &Case,
        simulation: &mut Simulation,
        coverage: &mut Coverage,
    ) -> Result<(), String>;
}

/// Unless `KYARN_SEEDS` picks others, runs `usual` seeds, which must also reach each of `situations`.
pub fn check(property: &impl Property, usual: u64, situations: &[Situation]) {
    let chosen = chosen_seeds();
    let seeds = Mutex::new(chosen.clone().unwrap_or(0..usual));
    let findings = Mutex::new((Coverage::default(), BTreeMap::<String, Vec<u64>>::new()));
    let next_seed = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    let mut reached = Coverage::default();
                    let (_, outcome) =
                        try_case(property, seed, &property.generate(seed), &mut reached);
                    let (coverage, failing) = &mut *findings.lock().unwrap();
                    coverage.add_scenario(reached);
                    if let Err(fault) = outcome {
                        // Said at once, since a long run takes a while to end.
                        eprintln!("{} {seed}: {fault}", property.name());
                        failing
                            .entry(kind_of(&fault).into())
                            .or_default()
                            .push(seed);
                    }
                }
            });
        }
    });
    let (coverage, mut failing) = findings.into_inner().unwrap();
    eprintln!(
        "{}: seeds that reach each situation: {coverage:?}",
        property.name()
    );
    let (mut stories, mut summary) = (String::new(), String::new());
    for (kind, seeds) in &mut failing {
        seeds.sort_unstable();
        summary += &format!("{} seeds break \"{kind}\": {seeds:?}\n", seeds.len());
        for seed in seeds.iter().take(FAILURES_CUT_DOWN) {
            stories += &describe(property, *seed, &cut_down(property, *seed, kind));
        }
    }
    assert!(failing.is_empty(), "{stories}{summary}");
    let missed: Vec<_> = situations.iter().filter(|it| !coverage.has(**it)).collect();
    assert!(
        chosen.is_some() || missed.is_empty(),
        "no seed reaches {missed:?}"
    );
}

fn chosen_seeds() -> Option<Range<u64>> {
    let text = std::env::var("KYARN_SEEDS").ok()?;
    let (from, to) = text.split_once("..").unwrap_or(("0", &text));
    let [from, to] = [from, to].map(|it| it.parse().expect("KYARN_SEEDS is a number or a range"));
    Some(from..to)
}

fn kind_of(fault: &str) -> &str {
    fault.split_once(':').map_or(fault, |(kind, _)| kind)
}

/// Stops a run at a fault. Unlike a panic, this prints nothing.
pub fn abort(fault: String) -> ! {
    std::panic::resume_unwind(Box::new(fault))
}

fn try_case(
    property: &impl Property,
    seed: u64,
    case: &Case,
    coverage: &mut Coverage,
) -> (Simulation, Result<(), String>) {
    let mut simulation = case.start();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        property.run(seed, case, &mut simulation, coverage)
    }));
    let outcome = outcome.unwrap_or_else(|cause| {
        Err(cause
            .downcast()
            .map_or("a panic".into(), |it: Box<String>| *it))
    });
    (simulation, outcome)
}

fn cut_down(property: &impl Property, seed: u64, kind: &str) -> Case {
    let fails_alike = |case: &Case| {
        let (_, outcome) = try_case(property, seed, case, &mut Coverage::default());
        outcome.is_err_and(|fault| kind_of(&fault) == kind)
    };
    let mut case = property.generate(seed);
    while let Some(smaller) = case.smaller().into_iter().find(fails_alike) {
        case = smaller;
    }
    case
}

/// Saves the case as manifests, and tells its story up to the fault.
fn describe(property: &impl Property, seed: u64, case: &Case) -> String {
    let (simulation, outcome) = try_case(property, seed, case, &mut Coverage::default());
    let file = format!(
        "{}/{}-{seed}.yaml",
        env!("CARGO_TARGET_TMPDIR"),
        property.name()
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
        "seed {seed} breaks {}\nkyarn simulate {file}{restarts}\n{}\n\n",
        outcome.unwrap_err(),
        story_of(&simulation)
    )
}
