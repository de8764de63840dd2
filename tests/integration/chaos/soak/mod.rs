//! A thousand faults with everything switched on: both queue models, the gateway, the history and devices.
//! `KYARN_FAULTS` gives a shorter or a longer run.

mod books;
mod deck;
mod devices;
mod disk;
mod memory;
mod queues;
mod tally;
mod world;
mod yarn;

use std::time::{Duration, Instant};

use self::memory::Samples;
use self::world::World;
use crate::faults::witness::Witness;
use crate::support::{ControlPlane, OPERATOR_NAMESPACE, has_no_devices};

/// The queue model changes this often in a run.
const TERMS: usize = 10;
/// New work comes by the count of faults and not by the clock, so a slow machine is given no more of it.
const TRIES_PER_BATCH: usize = 10;

#[test]
#[ignore = "takes ten minutes; `make soak` runs it"]
fn a_thousand_faults() {
    let size = std::env::var("KYARN_FAULTS")
        .map_or(1000, |size| size.parse().expect("KYARN_FAULTS is a number"));
    let mut random = super::seeded();
    let plane = (ControlPlane::builder().controllers().for_gateway(&[]))
        .value("history.enabled", &true.into())
        .start();
    assert!(!has_no_devices(&plane), "the soak needs Kubernetes 1.34");
    // They run beside the control plane instead.
    for name in ["kyarn-gateway", "kyarn-history"] {
        plane.delete("deployment", &format!("{OPERATOR_NAMESPACE}/{name}"));
    }
    let witness = Witness::start(&plane, super::NODE_CPUS);
    let mut world = World::start(&plane, &witness, random.fork());
    let mut deck = deck::deal(size, &mut random);
    let (dealt, start) = (deck.len(), Instant::now());
    let (mut samples, mut term, mut misses) = (Samples::default(), 0, 0);
    let (mut is_pinned, mut tries) = (false, 0_usize);

    while let Some(card) = deck.pop_front() {
        let played = dealt - deck.len() - 1;
        if played * TERMS / dealt > term {
            term += 1;
            world.change_model();
        }
        if !is_pinned && !card.is_fatal() && !deck.iter().any(deck::Card::is_fatal) {
            world.pin_leader();
            is_pinned = true;
        }
        tries += 1;
        if tries.is_multiple_of(TRIES_PER_BATCH) {
            world.keep_busy();
            if played >= dealt / 2 {
                samples.take(world.processes());
            }
        }
        println!("{:6.1} s  {card}", start.elapsed().as_secs_f64());
        if world.play(&card) {
            misses = 0;
        } else {
            // It found nothing to strike, and gets another chance soon.
            misses += 1;
            assert!(misses < 200, "\"{card}\" never strikes");
            deck.insert(deck.len().min(5), card);
        }
        std::thread::sleep(Duration::from_millis(random.u64(50..450)));
    }
    world.let_armed_faults_strike();
    samples.take(world.processes());
    world.assert_one_leader_since_pinned();
    let struck = world.tally.report();
    println!("{}", samples.report());
    let work = world.finish();
    println!("{struck} faults in {:.0?}: {work}", start.elapsed());
    assert!(struck >= size, "only {struck} faults struck");
    samples.assert_flat();
}
