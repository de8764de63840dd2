//! Failed writes, lost replies, reordered news and restarts, at random.

use std::collections::BTreeSet;
use std::time::Duration;

use kube::ResourceExt;

use super::world::{is_live, node, role};
use super::*;

const TASKS: usize = 6;

#[test]
fn whatever_happens_every_task_runs_and_no_two_masters_do() {
    for seed in 0..60 {
        run(seed);
    }
}

fn run(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let keeps = random.bool();
    let mut world = World::of(&format!(
        "{MASTER}, maxAttempts: 1, completeWhen: WorkersFinish, keepContainersAcrossAttempts: {keeps},
         workers: [{{name: w, count: {TASKS}, parallelism: 3, maxRetries: 0, template: TEMPLATE}}]"
    ));
    world.chaos = Some(random.fork());
    let mut done = BTreeSet::new();
    for turn in 0..20_000 {
        world.jostle();
        world.step();
        let names = world.names(is_live);
        match (random.u8(..100), random.choice(&names)) {
            (0..=19, Some(name)) => progress(&mut world, name, &mut done),
            (20, Some(name)) if turn < 1000 => world.delete(name),
            (21, Some(name)) if turn < 1000 => world.remove(name),
            (22, _) if turn < 1000 => world.restart(),
            (23..=26, _) => world.obey(),
            (27..=36, _) => world.now = world.now + Duration::from_millis(700),
            _ => {}
        }
        let masters =
            world.names(|pod| role(pod) == "master" && is_live(pod) && node(pod).is_some());
        assert!(masters.len() <= 1, "seed {seed}: {masters:?}");
        if world
            .stored
            .as_ref()
            .unwrap()
            .status
            .as_ref()
            .is_some_and(|status| status.state.is_final())
        {
            break;
        }
    }
    world.settle();
    world.chaos = None;
    world.pass(60);
    world.obey();
    let status = world.status();
    assert_eq!(
        (status.state, done.len(), status.running_pods),
        (State::Finished, TASKS, 0),
        "seed {seed}: {status:#?}"
    );
    assert_eq!(world.names(is_live), [""; 0], "seed {seed}");
    assert_settled(&mut world);
}

/// Binds a pod that the lifecycle knows and clears, or lets a worker succeed.
fn progress(world: &mut World, name: &str, done: &mut BTreeSet<String>) {
    let pod = &world.pods[name];
    let uid = pod.uid().unwrap();
    if node(pod).is_none() {
        if world.life.pods.get(&uid).is_some() && !world.is_held(name) {
            world.life.assume_bound(&uid, true);
            world.start(name, "n1");
        }
    } else if role(pod) == "w" && pod.metadata.deletion_timestamp.is_none() {
        done.insert(pod.annotations()[labels::INDEX].clone());
        world.exit(name, 0);
    }
}
