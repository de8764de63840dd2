//! Every number in an explanation is recounted or tried at its edge, and every remedy is applied.
//!
//! In each case the application `x` waits at [`NOW`], and pods ask for CPUs alone.

mod numbers;
mod remedies;

use std::time::Duration;

use kyarn::api::Waiting;
use kyarn::simulate::START;
use kyarn::time::Time;
use kyarn::view::{App, Explanation, StoredApp};
use serde_json::{Value, json};

use super::build::*;
use super::run::{EventType, Run, Scenario, WaitReason, scenario};

const NOW: u64 = 20;
/// By then whatever was going to happen has.
const LATER: u64 = 2000;

struct Case {
    objects: Vec<Value>,
    /// Stopped at [`NOW`].
    run: Run,
    waiting: Waiting,
    explanation: Explanation,
}

impl Case {
    fn new(scenario: Scenario) -> Case {
        let mut run = scenario.start();
        let own = run
            .at(NOW)
            .simulation
            .store()
            .application("default", "x")
            .unwrap();
        let app = App::from(serde_json::from_value::<StoredApp>(json!(own)).unwrap());
        let explanation = Explanation::new(&app, &[], Time(START.0 + 1000 * NOW as i64));
        Case {
            objects: scenario.0,
            run,
            waiting: app.status.waiting.unwrap(),
            explanation,
        }
    }

    /// The same case from its beginning, with other objects.
    fn rerun(&self, change: impl FnOnce(&mut Vec<Value>)) -> Run {
        let mut objects = self.objects.clone();
        change(&mut objects);
        let mut run = Scenario(objects).start();
        run.at(LATER);
        run
    }

    /// When the pods that wait would start after `change`.
    fn start_after(&self, change: impl FnOnce(&mut Vec<Value>)) -> Option<Duration> {
        let role = self.waiting.role.as_ref();
        let starts = |run: &Run| -> Vec<_> {
            let all = run.events(EventType::Started, "x").into_iter();
            all.filter(|it| role.is_none() || it.role.as_ref() == role)
                .map(|it| it.at)
                .collect()
        };
        starts(&self.rerun(change))
            .get(starts(&self.run).len())
            .copied()
    }

    fn starts_after(&self, change: impl FnOnce(&mut Vec<Value>)) -> bool {
        self.start_after(change).is_some()
    }
}

fn named<'a>(objects: &'a mut [Value], name: &str) -> &'a mut Value {
    objects
        .iter_mut()
        .find(|it| it["metadata"]["name"] == name)
        .unwrap_or_else(|| panic!("no {name}"))
}

/// The master of `x`, or else its group of workers.
fn part(objects: &mut [Value]) -> &mut Value {
    let spec = &mut named(objects, "x")["spec"];
    if spec["master"].is_object() {
        &mut spec["master"]
    } else {
        &mut spec["workers"][0]
    }
}

fn resize(objects: &mut [Value], millicpus: i128) {
    part(objects)["template"]["spec"]["containers"][0]["resources"]["limits"] =
        json!({"cpu": format!("{millicpus}m")});
}

fn seconds(time: Time) -> u64 {
    time.since(START).as_secs()
}

#[track_caller]
fn check(reason: WaitReason, remedy: &str, scenario: Scenario) {
    let case = Case::new(scenario);
    assert_eq!(case.waiting.reason, reason, "{:?}", case.waiting);
    assert_eq!(case.waiting.remedy.as_deref(), Some(remedy));
    numbers::check(&case);
    remedies::check(&case);
}

fn cluster(count: u32) -> Vec<Object> {
    [nodes(count, "cpu: 8"), queues(&["a"], "")].concat()
}

/// Holds `pods` times 2 CPUs from the start.
fn hog(queue: &str, pods: u32) -> Object {
    app("hog", queue).spec("user: mira").workers(pods, "cpu: 2")
}

fn x() -> Object {
    app("x", "b").spec("user: mira").at(10)
}

const SSD: &str = "nodeSelector: {disk: ssd}";

#[test]
fn no_room_offers_preemption_only_where_it_will_come() {
    use WaitReason::{NoRoom, PreemptionUnderWay};
    let full = |root: Object| {
        scenario![
            cluster(2),
            root,
            queue("b", ""),
            hog("a", 8),
            x().workers(1, "cpu: 2")
        ]
    };
    let without = "other pods ending, or more nodes";
    check(NoRoom, without, full(queue("root", "")));
    check(NoRoom, without, full(min_preemption(5)));
    check(
        NoRoom,
        without,
        full(fair_preemption(5).spec("allowPreemptionFrom: false")),
    );
    check(
        NoRoom,
        "other pods ending, preemption, or more nodes",
        full(fair_preemption(60)),
    );
    check(
        PreemptionUnderWay,
        "nothing: it starts once they have stopped",
        full(fair_preemption(5)),
    );
}

#[test]
fn a_gangs_total_is_never_taken_for_one_pod_and_every_node_is_counted() {
    let with = |gang: Object| scenario![cluster(3), queue("b", ""), hog("a", 7), gang];
    check(
        WaitReason::NoRoom,
        "other pods ending, or more nodes",
        with(x().gang(4, "cpu: 4")),
    );
    check(
        WaitReason::NoRoom,
        "a smaller gang, or more nodes",
        with(x().gang(7, "cpu: 4")),
    );
    let apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {kyarn.io/application: x}}}]}}";
    let spread = scenario![
        cluster(3),
        fair_preemption(60),
        queue("b", ""),
        x().gang(4, "cpu: 1").pod_spec(apart)
    ];
    check(
        WaitReason::NoRoom,
        "a smaller gang, looser constraints, or more nodes",
        spread,
    );
}

#[test]
fn nodes_that_could_never_hold_it_are_counted_as_if_empty() {
    use WaitReason::NoSuitableNode;
    let small = || node("small", "cpu: 3").labels("disk: ssd");
    let with = |x: Object| scenario![cluster(2), small(), queue("b", ""), hog("a", 3), x];
    check(
        NoSuitableNode,
        "a smaller request, or a node that suits it",
        with(x().workers(1, "cpu: 9")),
    );
    check(
        NoSuitableNode,
        "a smaller request, or a node that suits it",
        with(x().gang(2, "cpu: 9")),
    );
    let both = "a smaller request, looser constraints, or a node that suits it";
    check(
        NoSuitableNode,
        both,
        with(x().workers(1, "cpu: 4").pod_spec(SSD)),
    );
    let picky = scenario![
        cluster(2),
        queue("b", ""),
        x().workers(1, "cpu: 4").pod_spec(SSD)
    ];
    check(
        NoSuitableNode,
        "looser constraints, or a node that suits it",
        picky,
    );

    // Its CPUs are taken, and that is not why the pod will never run there.
    let heavy = x().workers(1, "cpu: 1, memory: 9Gi");
    let case = Case::new(scenario![
        node("n1", 8),
        queues(&["a", "b"], ""),
        hog("a", 4),
        heavy
    ]);
    assert!(
        case.waiting.message.ends_with("1 by too little memory"),
        "{:?}",
        case.waiting
    );
}

#[test]
fn limits_on_resources_are_exact() {
    use WaitReason::*;
    let with = |spec: &str, x: Object| scenario![cluster(4), queue("b", spec), hog("b", 2), x];
    let released =
        |field: &str| format!("some of that being released, or a higher {field} on root.b");
    let smaller = |field: &str| format!("a smaller request, or a higher {field} on root.b");
    let max = "maxResources: {cpu: 7}";
    check(
        QueueMaxExceeded,
        &released("maxResources"),
        with(max, x().workers(1, "cpu: 4")),
    );
    check(
        QueueMaxExceeded,
        &released("maxResources"),
        with(max, x().gang(2, "cpu: 2")),
    );
    check(
        UserShareExceeded,
        &released("maxUserShare"),
        with(
            "maxResources: {cpu: 14}, maxUserShare: 0.5",
            x().workers(1, "cpu: 4"),
        ),
    );
    let alone = |spec: &str, x: Object| scenario![cluster(4), queue("b", spec), x];
    check(
        TooLargeForQueue,
        &smaller("maxResources"),
        alone(max, x().gang(4, "cpu: 2")),
    );
    let each = "maxContainerAllocation: {cpu: 3}";
    check(
        TooLargeForQueue,
        &smaller("maxContainerAllocation"),
        alone(each, x().gang(3, "cpu: 4")),
    );
    let masters = scenario![
        cluster(4),
        queue("b", "maxResources: {cpu: 16}, maxAMShare: 0.25"),
        app("hog", "b").master("cpu: 3"),
        x().master("cpu: 2")
    ];
    check(AMShareExceeded, &released("maxAMShare"), masters);
}

#[test]
fn limits_on_applications_and_a_pause_are_lifted_as_they_say() {
    use WaitReason::*;
    let with = |settings: Vec<Object>| {
        scenario![cluster(4), settings, hog("b", 2), x().workers(1, "cpu: 1")]
    };
    let remedy = "one of those applications ending, or a higher maxRunningApps on root.b";
    check(
        MaxRunningApps,
        remedy,
        with(vec![queue("b", "maxRunningApps: 1")]),
    );
    let remedy =
        "one of those applications ending, or a higher limit in the SchedulerPolicy's userLimits";
    check(
        UserMaxRunningApps,
        remedy,
        with(vec![
            queue("b", ""),
            policy("userLimits: {default: {maxRunningApps: 1}}"),
        ]),
    );
    check(
        QueuePaused,
        "set the state of root.b to Running",
        with(vec![queue("b", "state: Paused")]),
    );
}

#[test]
fn the_capacity_models_limits_are_lifted_as_they_say() {
    let with = |spec: &str, hog: Object, x: Object| {
        let policy = policy("queueModel: Capacity, capacity: {resourceCalculator: Dominant}");
        scenario![
            nodes(4, 8),
            policy,
            queue("a", "capacity: 75"),
            queue("b", "capacity: 25").spec(spec),
            hog,
            x
        ]
    };
    let remedy = "some of that being released, or a higher maxCapacity on root.b";
    let capped = with(
        "maxCapacity: 25, userLimit: {factor: 10}",
        hog("b", 3),
        x().workers(1, "cpu: 4"),
    );
    check(WaitReason::QueueMaxExceeded, remedy, capped);
    let remedy = "some of that being released, or a higher userLimit.factor on root.b";
    check(
        WaitReason::UserShareExceeded,
        remedy,
        with("", hog("b", 5), x().workers(1, "cpu: 1")),
    );
}

#[test]
fn a_users_other_limits_under_the_capacity_model_are_lifted_as_they_say() {
    use WaitReason::*;
    let with = |spec: &str, work: Vec<Object>| {
        let policy = policy("queueModel: Capacity");
        scenario![
            nodes(4, 8),
            policy,
            queue("a", "capacity: 75"),
            queue("b", "capacity: 25").spec(spec),
            work
        ]
    };
    let remedy = "a smaller request, or a higher userLimit.factor on root.b";
    check(
        TooLargeForQueue,
        remedy,
        with("", vec![x().gang(4, "cpu: 4")]),
    );
    let remedy = "smaller or fewer masters, or a higher userLimit.factor on root.b";
    check(
        UserShareExceeded,
        remedy,
        with(
            "capacity: 5",
            vec![x().master("cpu: 3").workers(1, "cpu: 1")],
        ),
    );
    let remedy = "some of that being released, or a higher maxAMResourceFraction or userLimit.factor on root.b";
    let masters = vec![
        app("hog", "b").spec("user: mira").master("cpu: 1"),
        x().master("cpu: 2"),
    ];
    check(
        AMShareExceeded,
        remedy,
        with("maxAMResourceFraction: 0.25", masters),
    );
    let remedy =
        "the other users getting their part, or a higher userLimit.minimumPercent on root.b";
    let rival = app("hog", "b")
        .spec("user: bob")
        .workers(1, "cpu: 1")
        .pod_spec(SSD);
    check(
        UserShareExceeded,
        remedy,
        with(
            "userLimit: {minimumPercent: 50}",
            vec![rival, x().workers(8, "cpu: 1")],
        ),
    );
}

#[test]
fn a_wait_that_time_ends_ends_then() {
    let preferring = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: \
        [{weight: 1, preference: {matchExpressions: [{key: disk, operator: In, values: [ssd]}]}}]}}";
    let busy = [
        node("fast", "cpu: 2").labels("disk: ssd"),
        hog("a", 1).pod_spec(SSD),
    ];
    let delayed = scenario![
        cluster(1),
        policy("localityDelay: 1m"),
        queue("b", ""),
        busy,
        x().workers(1, "cpu: 1").pod_spec(preferring)
    ];
    let remedy = "room on such a node, or the SchedulerPolicy's localityDelay passing";
    check(WaitReason::PreferredNodeBusy, remedy, delayed);
}

#[test]
fn room_that_is_reserved_comes_once_the_larger_request_has_started() {
    let (large, small) = (
        app("large", "b").workers(1, "cpu: 7").at(1),
        x().workers(1, "cpu: 1"),
    );
    let on_a_node = scenario![
        cluster(1),
        queue("b", ""),
        hog("b", 3),
        large.clone(),
        small.clone()
    ];
    check(
        WaitReason::RoomReserved,
        "that request starting, the reservation expiring, or more room",
        on_a_node,
    );
    let early = app("early", "b").workers(3, "cpu: 2").runs(5);
    let capped = scenario![
        cluster(4),
        queue("b", "maxResources: {cpu: 8}"),
        early,
        large,
        hog("b", 1).at(2),
        small
    ];
    check(
        WaitReason::RoomReserved,
        "that request starting, the reservation expiring, or a higher maxResources on root.b",
        capped,
    );
}

#[test]
fn a_master_that_is_held_for_the_sake_of_workers_is_let_go_as_it_says() {
    let staged = app("hog", "b")
        .master("cpu: 3")
        .workers(1, "cpu: 1")
        .group("last", 1, "cpu: 5")
        .tasks("after: [w]");
    let unsafe_ = scenario![
        cluster(1),
        queue("b", "maxAMShare: 1"),
        staged,
        x().master("cpu: 2").workers(1, "cpu: 5")
    ];
    check(
        WaitReason::WorkersWouldNotFit,
        "another application ending, or more nodes",
        unsafe_,
    );

    let crowded = || {
        let tainted = node("other", "cpu: 64").spec("taints: [{key: other, effect: NoSchedule}]");
        let masters = [
            app("hog", "b").master("cpu: 3"),
            x().master("cpu: 2").workers(1, "cpu: 1"),
        ];
        scenario![cluster(1), tainted, queue("b", ""), masters]
    };
    let remedy = "another application ending, more nodes, or a maxAMShare above that on root.b";
    check(WaitReason::AMShareExceeded, remedy, crowded());
    let case = Case::new(crowded());
    assert!(case.waiting.message.contains("more than 50% of the cpu"));
    assert_eq!(
        [1000, 1001].map(|size| case.starts_after(|objects| resize(objects, size))),
        [true, false]
    );
}

#[test]
fn a_master_leaves_a_failed_node_and_a_gang_waits_for_its_last_pod() {
    let busy = [
        node("fast", "cpu: 2").labels("disk: ssd"),
        hog("a", 1).pod_spec(SSD),
    ];
    let failing = x().master("cpu: 1").runs(1).exits("1,0").at(1);
    let remedy = "room on another node, or masterAvoidance.maxWait passing";
    check(
        WaitReason::AvoidingFailedNode,
        remedy,
        scenario![cluster(1), queue("b", ""), busy, failing],
    );

    let members = ["first", "second"].map(|name| {
        pod(name, "cpu: 1").labels("kyarn.io/application: x, kyarn.io/min-available: '3'")
    });
    let incomplete = || scenario![cluster(1), members.clone()];
    check(
        WaitReason::GangIncomplete,
        "the rest of the pods being created",
        incomplete(),
    );
    assert!(
        Case::new(incomplete())
            .waiting
            .message
            .starts_with("3 of its pods must start together, and only 2")
    );
}
