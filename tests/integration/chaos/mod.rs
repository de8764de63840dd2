//! Everything going wrong at once, under load. `KYARN_SEED` picks the work and the faults; timing is the machine's.

mod flood;
mod havoc;
mod load;
mod soak;

use std::time::{Duration, Instant};

use self::havoc::{HAVOC, Havoc};
use self::load::Load;
use crate::faults::replica::ELECTED;
use crate::faults::witness::Witness;
use crate::support::ControlPlane;

const NODE_CPUS: u32 = 4;

#[test]
fn short_run() {
    run(1);
}

#[test]
#[ignore = "takes several minutes; `make chaos` runs it"]
fn long_run() {
    run(200_usize.div_ceil(HAVOC.len()));
}

#[test]
#[ignore = "takes minutes; `make chaos` runs it"]
fn long_flood() {
    flood::run();
}

fn seeded() -> fastrand::Rng {
    let seed =
        std::env::var("KYARN_SEED").map_or(1, |seed| seed.parse().expect("KYARN_SEED is a number"));
    println!("KYARN_SEED={seed}");
    fastrand::Rng::with_seed(seed)
}

/// Each round has every fault once, in a new order.
fn run(rounds: usize) {
    let mut random = seeded();
    let plane = ControlPlane::builder().controllers().start();
    let witness = Witness::start(&plane, NODE_CPUS);
    let mut havoc = Havoc::new(
        &plane,
        &witness,
        Load::new(&plane, random.fork()),
        random.fork(),
        ELECTED,
    );
    let start = Instant::now();
    for _ in 0..rounds {
        let mut faults = HAVOC;
        random.shuffle(&mut faults);
        for (name, fault) in faults {
            havoc.load.top_up();
            havoc.supervise();
            println!("{:6.1} s  {name}", start.elapsed().as_secs_f64());
            fault(&mut havoc);
            std::thread::sleep(Duration::from_millis(random.u64(0..600)));
        }
    }
    havoc.calm_down();
    let summary = havoc.load.judge(&witness);
    havoc.assert_nothing_is_held();
    witness.testify(&plane);
    println!(
        "{} faults in {:.0?}: {summary}; {}",
        rounds * HAVOC.len(),
        start.elapsed(),
        havoc.summary()
    );
}
