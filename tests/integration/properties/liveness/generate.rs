//! Small, tight clusters with constraints of every kind. Some have a preemption timeout.

use crate::properties::case::Case;
use crate::properties::dice::Dice;
use crate::scenarios::build::*;

const LEAVES: [&str; 3] = ["a", "p.x", "p.y"];
const NO_SUCH_ZONE: &str = "nowhere";
/// More CPUs than any node has.
const TOO_MANY: u32 = 64;

pub fn generate(seed: u64) -> Case {
    let mut dice = Dice::with_seed(seed);
    let user_limit = format!(
        "userLimits: {{default: {{maxRunningApps: {}}}}}",
        dice.u32(1..=2)
    );
    let mut case = Case::new(vec![policy(&dice.some_of(&[(5, user_limit)]))]);
    for number in 0..dice.pick(&[1, 2, 2, 3, 3, 3, 4, 4]) {
        case.parts.push(node_and_loss(&mut dice, number));
    }
    for path in ["p"].into_iter().chain(LEAVES) {
        let part = queue_and_edit(&mut dice, path);
        // An application fails if its queue is missing.
        case.essential.push(queue(path, ""));
        case.parts.push(part);
    }
    for number in 0..dice.u32(2..=5) {
        let (name, leaf) = (format!("x{number}"), dice.pick(&LEAVES));
        let at = if dice.bool() { 0 } else { dice.time_after(0) };
        let part = if dice.one_in(7) {
            uneven_gang(&mut dice, &name, leaf)
        } else {
            vec![application(&mut dice, &name, leaf)]
        };
        case.parts
            .push(part.into_iter().map(|object| object.at(at)).collect());
    }
    // Nothing would make a preempted bare pod again.
    let has_bare_pods = case.objects().any(|object| object["kind"] == "Pod");
    if !has_bare_pods && dice.one_in(3) {
        let threshold = dice.pick(&[0.5, 1.0]);
        let spec =
            format!("fairSharePreemptionTimeout: 20s, fairSharePreemptionThreshold: {threshold}");
        case.parts.push(vec![queue("root", &spec)]);
    }
    case
}

fn node_and_loss(dice: &mut Dice, number: u32) -> Vec<Object> {
    let size = format!(
        "cpu: {}, memory: {}Gi",
        dice.pick(&[4, 4, 6, 8]),
        dice.pick(&[4, 8, 16])
    );
    let mut plain = node(&format!("n{number}"), &*size).labels(&format!("zone: z{}", number % 2));
    if number > 0 && dice.one_in(4) {
        plain = plain.spec("taints: [{key: special, effect: NoSchedule}]");
    }
    let at = dice.time_after(0);
    match dice.u8(..10) {
        0 | 1 if number > 0 => vec![plain.deleted_at(at)],
        2 if number > 0 => vec![
            plain.clone(),
            plain
                .not_ready()
                .at(at)
                .deleted_at(at + dice.pick(&[60, 400])),
        ],
        _ => vec![plain.labels("lasts: 'yes'")],
    }
}

fn queue_and_edit(dice: &mut Dice, path: &str) -> Vec<Object> {
    let maximum = |dice: &mut Dice| {
        format!(
            "maxResources: {{{}}}",
            dice.pick(&[
                "cpu: 4",
                "cpu: 5",
                "cpu: 6",
                "cpu: 8, memory: 8Gi",
                "'*': 50%"
            ])
        )
    };
    let fields = [
        (5, maximum(dice)),
        (5, format!("maxRunningApps: {}", dice.u32(1..=2))),
        (8, format!("maxUserShare: {}", dice.pick(&[0.5, 0.75]))),
        (5, format!("weight: {}", dice.pick(&[0.5, 3.0]))),
        (
            8,
            format!(
                "schedulingPolicy: {}",
                if LEAVES.contains(&path) {
                    dice.pick(&["fair", "fifo"])
                } else {
                    "fair"
                }
            ),
        ),
    ];
    let mut part = vec![queue(path, &dice.some_of(&fields))];
    if dice.one_in(6) {
        part.push(part[0].clone().spec(&maximum(dice)).at(dice.time_after(0)));
    }
    part
}

fn size(dice: &mut Dice) -> String {
    format!(
        "cpu: {}, memory: {}Gi",
        dice.pick(&[1, 1, 1, 1, 2, 2, 3, 3, 4]),
        dice.pick(&[1, 1, 2, 4])
    )
}

/// The longest is an ordinary job that outlasts the deadlock timeout.
fn runtime(dice: &mut Dice) -> u64 {
    dice.pick(&[20, 20, 60, 60, 200, 200, 700])
}

fn application(dice: &mut Dice, name: &str, leaf: &str) -> Object {
    let fields = [
        (2, format!("user: {}", dice.pick(&["mira", "omar"]))),
        (6, format!("priority: {}", dice.i32(-1..3))),
    ];
    let mut work = app(name, leaf).spec(&dice.some_of(&fields));
    if dice.u8(..5) < 3 {
        let size = format!(
            "cpu: {}, memory: {}Gi",
            dice.pick(&[1, 1, 2]),
            dice.pick(&[1, 2, 4])
        );
        work = work.master(&*or_too_large(dice, size));
        work = constrain(dice, work, &format!("{name}-master"));
        work = if dice.one_in(6) {
            work.runs(runtime(dice))
        } else {
            work.until_workers_finish()
        };
    }
    for group in 0..dice.pick(&[1, 1, 1, 1, 1, 2, 2, 3]) {
        let together = dice.pick(&[0, 0, 0, 0, 2, 2, 2, 3]);
        let (count, size) = (together.max(1) + dice.pick(&[0, 0, 0, 1, 2]), size(dice));
        work = work.group(&format!("g{group}"), count, &*or_too_large(dice, size));
        work = work
            .tasks(&format!("minAvailable: {together}"))
            .runs(runtime(dice));
        if group > 0 && dice.bool() {
            work = work.tasks(&format!("after: [g{}]", group - 1));
        }
        work = constrain(dice, work, &format!("{name}-g{group}"));
    }
    work
}

fn or_too_large(dice: &mut Dice, size: String) -> String {
    if dice.one_in(40) {
        format!("cpu: {TOO_MANY}, memory: 1Gi")
    } else {
        size
    }
}

/// Gives the template that was added last some rules about nodes and neighbours.
fn constrain(dice: &mut Dice, work: Object, set: &str) -> Object {
    let zone = if dice.one_in(8) {
        NO_SUCH_ZONE
    } else {
        dice.pick(&["z0", "z0", "z1"])
    };
    // Pods of the set `shy` keep away from those of other applications too.
    let set = if dice.one_in(6) { "shy" } else { set };
    let selector = format!("labelSelector: {{matchLabels: {{set: {set}}}}}");
    let apart = format!(
        "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{selector}, topologyKey: {}}}]}}}}",
        dice.pick(&["kubernetes.io/hostname", "kubernetes.io/hostname", "zone"])
    );
    let spread = format!(
        "topologySpreadConstraints: [{{{selector}, topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}}]"
    );
    let rules = [
        (6, format!("nodeSelector: {{zone: {zone}}}")),
        (3, "tolerations: [{key: special, operator: Exists}]".into()),
        (if set == "shy" { 2 } else { 7 }, apart),
        (10, spread),
    ];
    work.pod_labels(&format!("set: {set}"))
        .pod_spec(&dice.some_of(&rules))
}

/// Nothing makes a bare pod again, so these keep to the nodes that last.
fn uneven_gang(dice: &mut Dice, name: &str, leaf: &str) -> Vec<Object> {
    let (together, seconds) = (dice.u32(2..=3), runtime(dice));
    let labels = format!(
        "kyarn.io/application: {name}, kyarn.io/queue: {leaf}, kyarn.io/min-available: '{together}'"
    );
    let member = |number| {
        let plain = pod(&format!("{name}-{number}"), &*size(dice))
            .labels(&labels)
            .runs(seconds);
        constrain(dice, plain, name).spec("nodeSelector: {lasts: 'yes'}")
    };
    (0..together).map(member).collect()
}
