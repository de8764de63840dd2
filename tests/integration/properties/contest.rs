//! Random contests for room: early applications fill a small cluster, and later ones want their part of it.
//!
//! The settings that decide who can be a victim are far more frequent here than in the general scenarios, and sizes are
//! few, so that different applications often ask for the same.

use std::time::Duration;

use super::case::Case;
use super::dice::Dice;
use crate::scenarios::build::*;

const LEAVES: [&str; 5] = ["a", "b", "p.x", "p.y", "p.q.z"];

pub fn generate(seed: u64) -> Case {
    let mut dice = Dice::with_seed(seed);
    let (wait, enabled) = (dice.pick(&[0, 2, 15]), !dice.one_in(25));
    let mut case = Case::new(vec![
        node("n0", dice.u32(6..=10)),
        policy(&format!(
            "preemption: {{waitTimeBeforeKill: {wait}s, enabled: {enabled}}}"
        )),
    ]);
    if dice.one_in(4) {
        case.restarts.push(Duration::from_secs(dice.time_after(30)));
    }
    for number in 1..dice.u32(1..=3) {
        case.parts
            .push(vec![node(&format!("n{number}"), dice.u32(3..=6))]);
    }
    if dice.one_in(4) {
        case.parts.push(vec![resident("foreign", "n0", 1)]);
    }
    let timeouts = [
        (
            1,
            format!("minSharePreemptionTimeout: {}s", dice.pick(&[0, 10, 40])),
        ),
        (
            1,
            format!(
                "fairSharePreemptionTimeout: {}s",
                dice.pick(&[0, 10, 40, 3000])
            ),
        ),
        (2, "fairSharePreemptionThreshold: 1".into()),
    ];
    case.parts
        .push(vec![queue("root", &dice.some_of(&timeouts))]);
    for path in ["p", "p.q"].into_iter().chain(LEAVES) {
        case.parts.push(queue_and_edits(&mut dice, path));
    }
    let (early, late) = (dice.u32(1..=3), dice.u32(1..=4));
    let crowded = dice.pick(&LEAVES);
    // These stand alone, since other work would take the room that they are to fill.
    let staged = match dice.u8(..8) {
        0 => masters_in_the_way(&mut dice, crowded).to_vec(),
        1 => modest_neighbours(&mut dice).to_vec(),
        2 if dice.bool() => mixed_sizes(crowded).to_vec(),
        _ => Vec::new(),
    };
    if !staged.is_empty() {
        case.parts.extend(staged);
        return case;
    }
    if dice.one_in(3) {
        case.parts.extend(rival_users(&mut dice, crowded));
    }
    for number in 0..early + late {
        let is_late = number >= early;
        let leaf = if is_late && dice.bool() {
            crowded
        } else {
            dice.pick(&LEAVES)
        };
        case.parts
            .push(application(&mut dice, &format!("x{number}"), leaf, is_late));
    }
    case
}

/// Two users want equal gangs in one leaf, where the first already holds a part of what a user may.
fn rival_users(dice: &mut Dice, leaf: &str) -> [Vec<Object>; 4] {
    let (together, at) = (dice.u32(2..=4), dice.time_after(10));
    let gang = |user: &str| {
        app(user, leaf)
            .spec(&format!("user: {user}"))
            .gang(together, 1)
    };
    [
        queue(leaf, "minResources: {cpu: 8}, maxUserShare: 0.35"),
        app("early", leaf)
            .spec("user: ines")
            .workers(dice.u32(1..=2), 1),
        gang("ines").at(at),
        gang("ravi").at(at + 5),
    ]
    .map(|object| vec![object])
}

/// Masters whose workers come and go stand in the way of a large pod that is within its queue's minimum.
fn masters_in_the_way(dice: &mut Dice, leaf: &str) -> [Vec<Object>; 5] {
    let (min_runtime, size) = (dice.pick(&[0, 70]), dice.pick(&[1, 5]));
    let mut led = |name| {
        let work = app(name, "led")
            .master(dice.u32(1..=3))
            .until_workers_finish();
        work.workers(6, size).tasks("parallelism: 2").runs(60)
    };
    [
        vec![queue(
            "led",
            &format!("minRuntime: {min_runtime}s, maxAMShare: -1, maxResources: {{cpu: 8}}"),
        )],
        vec![led("led0")],
        vec![led("led1")],
        vec![queue(leaf, "minResources: {cpu: 8}")],
        vec![
            app("large", leaf)
                .workers(1, dice.u32(5..=8))
                .at(dice.time_after(50)),
        ],
    ]
}

/// A side is far above its share through pods that are too young to go, beside older ones that hold little.
fn modest_neighbours(dice: &mut Dice) -> [Vec<Object>; 8] {
    let leaf = dice.pick(&["big.x", "big.y"]);
    [
        queue("big", "minRuntime: 150s"),
        queue("big.x", ""),
        queue("big.y", "weight: 3"),
        queue("new", ""),
        app("modest", "big.y").workers(dice.u32(1..=4), 1),
        app("greedy", leaf).workers(20, 1).at(140),
        app("patient", "big.y").workers(1, 12).at(145),
        app("newcomer", "new").workers(2, 1).at(150),
    ]
    .map(|object| vec![object])
}

/// The youngest pods are too small to make the room, and are not needed once a large one goes.
fn mixed_sizes(leaf: &str) -> [Vec<Object>; 4] {
    [
        queue("mixed", ""),
        queue(leaf, "minResources: {cpu: 8}"),
        app("mixed", "mixed")
            .workers(8, 3)
            .group("small", 6, 1)
            .stops_in(3),
        app("large", leaf).workers(1, 3).at(20),
    ]
    .map(|object| vec![object])
}

fn queue_and_edits(dice: &mut Dice, path: &str) -> Vec<Object> {
    let is_leaf = LEAVES.contains(&path);
    let fields = [
        (2, format!("minResources: {{cpu: {}}}", dice.u32(1..=8))),
        (4, format!("weight: {}", dice.pick(&[0.5, 2.0, 3.0]))),
        (
            5,
            format!(
                "schedulingPolicy: {}",
                if is_leaf {
                    dice.pick(&["fair", "fifo"])
                } else {
                    "fair"
                }
            ),
        ),
        (5, format!("minRuntime: {}s", dice.pick(&[30, 70, 150]))),
        (10, "allowPreemptionFrom: false".into()),
        (12, "maxUserShare: 0.5".into()),
    ];
    let plain = queue(path, &dice.some_of(&fields));
    if !dice.one_in(if is_leaf { 6 } else { 3 }) {
        return vec![plain];
    }
    let maximum = format!(
        "maxResources: {{cpu: {}}}, evictAboveMax: {}",
        dice.u32(2..=6),
        !dice.one_in(4)
    );
    // A maximum below the minimum is refused.
    let lowered = plain.clone().spec(&maximum).spec("minResources: {cpu: 1}");
    vec![plain, lowered.at(dice.time_after(20))]
}

fn application(dice: &mut Dice, name: &str, leaf: &str, is_late: bool) -> Vec<Object> {
    let fields = [
        (1, format!("user: {}", dice.pick(&["mira", "omar"]))),
        (6, "keepContainersAcrossAttempts: true".into()),
    ];
    let mut work = app(name, leaf).spec(&dice.some_of(&fields));
    if dice.one_in(if is_late { 4 } else { 2 }) {
        work = work
            .master(dice.pick(&[1, 1, 2]))
            .until_workers_finish()
            .stops_in(dice.pick(&[0, 3]));
    }
    let size = dice.pick(&[
        "cpu: 1, memory: 1Gi",
        "cpu: 1, memory: 1Gi",
        "cpu: 2, memory: 2Gi",
        "cpu: 2, memory: 1Gi",
    ]);
    let together = dice.pick(if is_late {
        &[0, 0, 2, 2, 3]
    } else {
        &[0, 0, 0, 2, 3]
    });
    let count = together.max(1) + dice.u32(..if is_late { 3 } else { 9 });
    work = work
        .workers(count, size)
        .tasks(&format!("minAvailable: {together}"))
        .stops_in(dice.pick(&[0, 3, 3]));
    if dice.one_in(4) {
        work = work.runs(dice.pick(&[45, 100]));
    }
    if !is_late && dice.one_in(3) {
        work = work
            .group("small", dice.u32(1..=3), "cpu: 500m, memory: 512Mi")
            .stops_in(3);
    }
    let at = if is_late {
        dice.time_after(10)
    } else {
        dice.pick(&[0, 0, 5])
    };
    let mut part = vec![work.at(at)];
    if !is_late && dice.one_in(10) {
        part.push(budget(name, "minAvailable: 2").deleted_at(400));
    }
    part
}
