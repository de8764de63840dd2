//! Pods with claims to devices: what they count for, and what is refused.

use kyarn::view::Container;
use serde_json::{Value, json};

use super::build::*;
use super::gear::*;
use super::run::*;
use crate::properties::ledger::results;

/// Nodes of 16 slots, with so many big and small devices.
fn machines(sizes: &[(u32, u32)]) -> Vec<Object> {
    let machines = sizes.iter().zip(1..).flat_map(|((big, small), number)| {
        let name = format!("n{number}");
        [node(&name, 16), slice(&name, *big, *small)]
    });
    machines.chain(classes()).collect()
}

fn one_big() -> Object {
    template("one", asking(&["big 1"]))
}

/// The big and the small devices that a queue counts.
fn used(run: &Run, queue: &str) -> [i128; 2] {
    [BIG, SMALL].map(|resource| run.queue(queue).figures.used.get(resource))
}

#[test]
fn devices_count_in_shares_and_maximums() {
    let work = ["a", "b", "c"].map(|name| app(name, name).workers(12, 1).claiming("one"));
    let tree = [
        queue("a", "weight: 3"),
        queue("b", "weight: 1"),
        queue("c", &format!("maxResources: {{{BIG}: 1}}")),
    ];
    scenario![machines(&[(5, 0), (4, 0)]), one_big(), tree, work].check(|run| {
        assert_eq!(run.at(10).pods(["a", "b", "c"]), [6, 2, 1]);
        assert_eq!(used(run, "root"), [9, 0]);
        assert_eq!(run.waits("c"), Some(WaitReason::QueueMaxExceeded));
        assert_eq!(run.waits("b"), Some(WaitReason::NoRoom));
        assert!(
            run.message("b").contains("too few free devices"),
            "{}",
            run.message("b")
        );
    });
}

#[test]
fn a_minimum_of_devices_is_taken_back_from_the_pods_that_have_the_right_ones() {
    let mut pair = asking(&["big 2"]);
    pair["constraints"] = json!([{"matchAttribute": format!("{DRIVER}/numa")}]);
    let work = [
        app("hog", "a").workers(4, 1).claiming("one").stops_in(10),
        app("plain", "a").workers(4, 1).at(5),
        app("owed", "b").workers(1, 1).claiming("pair").at(20),
    ];
    let tree = [
        min_preemption(5),
        queue("a", ""),
        queue("b", &format!("minResources: {{{BIG}: 2}}")),
    ];
    scenario![
        machines(&[(4, 0)]),
        one_big(),
        template("pair", pair),
        tree,
        work
    ]
    .check(|run| {
        assert_eq!(
            run.at(30).at(45).end().pods(["hog", "plain", "owed"]),
            [2, 4, 1]
        );
        assert_eq!((run.evictions(), run.starts("owed")), (2, vec![50]));
    });
}

#[test]
fn a_queue_takes_its_capacity_of_devices_back() {
    let policy = capacity_policy(
        "betweenQueues: true, totalPerRound: 1, naturalTerminationFactor: 1, maxIgnoredOverCapacity: 0",
    );
    let work = [("a", 0), ("b", 20)]
        .map(|(name, at)| app(name, name).workers(8, 1).claiming("one").at(at));
    let tree = queues(&["a", "b"], "capacity: 50, userLimit: {factor: -1}");
    scenario![machines(&[(4, 0), (4, 0)]), one_big(), policy, tree, work].check(|run| {
        assert_eq!(run.at(10).pods(["a", "b"]), [8, 0]);
        assert_eq!(run.at(30).end().pods(["a", "b"]), [4, 4]);
    });
}

#[test]
fn a_gang_has_no_claim_allocated_until_all_of_it_fits() {
    let late = [node("n2", 16), slice("n2", 2, 0).at(60)];
    scenario![
        machines(&[(2, 0)]),
        late,
        one_big(),
        app("x", "").gang(4, 1).claiming("one")
    ]
    .check(|run| {
        let claims: Vec<_> = run.at(30).simulation.store().claims().collect();
        assert!(claims.len() == 4 && claims.iter().all(|it| results(it).is_empty()));
        assert_eq!(run.end().starts("x"), [60; 4]);
    });
}

#[test]
fn a_large_claim_gets_a_reservation_against_small_ones() {
    let small = (0..4).map(|n| {
        app(&format!("s{n}"), "a")
            .workers(50, 1)
            .tasks("parallelism: 1")
            .claiming("one")
            .runs(40)
            .at(n * 10)
    });
    let large = app("large", "b").workers(1, 1).claiming("four").at(35);
    let templates = [one_big(), template("four", asking(&["big 4"]))];
    let mut run = scenario![
        machines(&[(4, 0)]),
        templates,
        queues(&["a", "b"], ""),
        small,
        large
    ]
    .start();
    assert_eq!(run.at(300).starts("large"), [70]);
}

#[test]
fn a_shared_claim_counts_once_for_as_long_as_any_pod_has_it() {
    let shared = [
        claim("team", asking(&["big 4"])),
        claim("ring", asking(&["big 2"])),
    ];
    let work = [
        app("first", "a").workers(1, 1).sharing("team").runs(20),
        app("others", "b")
            .workers(3, 1)
            .sharing("team")
            .runs(40)
            .at(5),
        app("gang", "c").gang(6, 1).sharing("ring").runs(30),
    ];
    let tree = [
        queue("a", ""),
        queue("b", ""),
        queue("c", &format!("maxResources: {{{BIG}: 2}}")),
    ];
    scenario![machines(&[(2, 0), (4, 0)]), shared, tree, work].check(|run| {
        assert_eq!(run.at(10).nodes("others"), ["n2"; 3]);
        assert_eq!(run.starts("gang"), [0; 6]);
        assert_eq!(["a", "b", "c"].map(|it| used(run, it)[0]), [4, 0, 2]);
        run.at(25);
        assert_eq!(["a", "b"].map(|it| used(run, it)[0]), [0, 4]);
        run.assert_all_finish();
    });
}

/// Of the big devices, those of one NUMA node.
fn on_numa_0(count: u32) -> Value {
    let mut devices = asking(&[&format!("big {count}")]);
    let expression = format!("device.attributes['{DRIVER}'].numa == 0");
    devices["requests"][0]["exactly"]["selectors"] = json!([{"cel": {"expression": expression}}]);
    devices
}

#[test]
fn a_reservation_holds_the_devices_that_its_selector_takes() {
    for (small, large) in [
        (on_numa_0(1), on_numa_0(4)),
        (asking(&["big 1"]), on_numa_0(4)),
    ] {
        for model in both_models("") {
            let stream = (0..30).map(|n| {
                let job = app(&format!("s{n}"), "a").workers(1, 1);
                job.claiming("small").runs(35).at(n * 10)
            });
            let wide = app("large", "a")
                .workers(1, 1)
                .claiming("large")
                .runs(10)
                .at(25);
            let templates = [
                template("small", small.clone()),
                template("large", large.clone()),
            ];
            let mut run = scenario![
                model,
                queue("a", ""),
                machines(&[(8, 0)]),
                templates,
                stream,
                wide
            ]
            .start();
            assert_eq!(run.end().starts("large"), [55]);
        }
    }
}

#[test]
fn a_claim_that_no_node_could_satisfy_says_so_and_holds_nothing_back() {
    for model in both_models("") {
        let work = [
            app("early", "a").workers(1, 1).claiming("one"),
            app("never", "a").workers(1, 1).claiming("four").at(5),
            app("later", "a").workers(3, 1).claiming("one").at(10),
        ];
        let templates = [one_big(), template("four", on_numa_0(4))];
        scenario![model, queue("a", ""), machines(&[(4, 0)]), templates, work].check(|run| {
            assert_eq!(run.at(20).pods(["later"]), [3]);
            assert_eq!(run.waits("never"), Some(WaitReason::NoSuitableNode));
        });
    }
}

#[test]
fn the_pods_of_a_shared_claim_are_preempted_together() {
    let [fair, capacity] = both_models_preempting();
    for (setting, spec) in [
        (fair, ""),
        (capacity, "capacity: 50, userLimit: {factor: -1}"),
    ] {
        let claims = ["p", "q"].map(|name| claim(name, asking(&["big 4"])));
        let holders = ["p", "q"].into_iter().flat_map(|name| {
            [0, 5].map(|at| {
                app(&format!("{name}{at}"), "a")
                    .workers(1, 1)
                    .sharing(name)
                    .at(at)
            })
        });
        let owed = app("owed", "b").workers(1, 1).claiming("one").at(20);
        let tree = queues(&["a", "b"], spec);
        scenario![
            setting,
            machines(&[(4, 0), (4, 0)]),
            one_big(),
            claims,
            tree,
            holders,
            owed
        ]
        .check(|run| {
            assert_eq!(run.at(30).at(60).end().pods(["owed"]), [1]);
            assert_eq!((run.evictions(), used(run, "a")[0]), (2, 4));
        });
    }
}

/// Four nodes of one slot, and four big devices that all of them reach.
fn fabric() -> Vec<Object> {
    [nodes(4, 1), classes().into(), vec![roaming(4), one_big()]].concat()
}

#[test]
fn devices_that_every_node_reaches_are_taken_back_from_several_nodes() {
    let [fair, capacity] = both_models_preempting();
    for (setting, spec) in [
        (fair, ""),
        (capacity, "capacity: 50, userLimit: {factor: -1}"),
    ] {
        let work = [
            app("hog", "a").workers(4, 1).claiming("one"),
            app("owed", "b").workers(1, 1).claiming("two").at(20),
        ];
        let two = template("two", asking(&["big 2"]));
        scenario![setting, fabric(), two, queues(&["a", "b"], spec), work].check(|run| {
            assert_eq!(run.at(30).at(60).end().pods(["hog", "owed"]), [2, 1]);
            assert_eq!(run.evictions(), 2);
        });
    }
}

#[test]
fn a_reservation_holds_devices_against_other_nodes_and_against_pods_that_join_a_claim() {
    for (cluster, joins) in [(fabric(), false), (machines(&[(4, 0)]), true)] {
        for model in [policy(""), capacity_policy("betweenQueues: true")] {
            let stream = (0..30).map(|n| {
                let job = app(&format!("s{n}"), "a").workers(1, 1).runs(25).at(n * 10);
                if joins {
                    job.sharing("team")
                } else {
                    job.claiming("one")
                }
            });
            let large = app("large", "a")
                .workers(1, 1)
                .claiming("four")
                .runs(10)
                .at(25);
            let claims = [
                claim("team", asking(&["big 1"])),
                template("four", asking(&["big 4"])),
            ];
            let mut run = scenario![
                model,
                cluster.clone(),
                claims,
                queue("a", ""),
                stream,
                large
            ]
            .start();
            assert_eq!(run.end().starts("large"), [45]);
        }
    }
}

#[test]
fn an_application_is_not_moved_while_it_shares_a_claim_with_another() {
    let job = |name, queue| app(name, queue).workers(1, 1).sharing("team");
    let work = [
        job("owner", "b").runs(20),
        job("rider", "b").at(5),
        job("rider", "a").at(10),
    ];
    let tree = [
        queue("a", &format!("maxResources: {{{BIG}: 0}}")),
        queue("b", ""),
    ];
    let team = claim("team", asking(&["big 4"]));
    scenario![machines(&[(4, 0)]), team, tree, work].check(|run| {
        assert_eq!(run.at(15).at(40).placed(["rider"]), ["root.b"]);
    });
}

#[test]
fn joining_a_claim_is_no_way_round_a_limit() {
    let by_queue = format!("maxResources: {{{BIG}: 2}}");
    let cases = [
        ("b", by_queue.as_str(), WaitReason::QueueMaxExceeded),
        ("a", "maxUserShare: 0.5", WaitReason::UserShareExceeded),
    ];
    for (owners_queue, limit, reason) in cases {
        let job = |name: &str, queue, claim| {
            app(name, queue)
                .spec(&format!("user: {name}"))
                .workers(1, 1)
                .sharing(claim)
        };
        let work = [
            job("owner", owners_queue, "theirs").runs(20),
            job("rider", "a", "own")
                .group("more", 1, 1)
                .sharing("theirs")
                .at(5),
        ];
        let claims = ["theirs", "own"].map(|name| claim(name, asking(&["big 2"])));
        scenario![
            machines(&[(4, 0)]),
            claims,
            queue("a", limit),
            queue("b", ""),
            work
        ]
        .check(|run| {
            assert_eq!(run.at(10).waits("rider"), Some(reason));
            assert!(run.message("rider").contains("would share a claim"));
            assert_eq!((run.at(40).pods(["rider"]), used(run, "a")[0]), ([1], 2));
        });
    }
}

#[test]
fn a_claim_leads_to_the_only_partition_that_has_its_class() {
    let partitions = policy("partitions: [{name: gpu, nodeSelector: {pool: gpu}}]");
    let cluster = [
        node("cpu", 16),
        node("gpu", 16).labels("pool: gpu"),
        slice("gpu", 4, 0),
    ];
    let claims = [
        one_big(),
        claim("own", asking(&["big 1"])),
        claim("bare", asking(&["big 1"])),
    ];
    let work = [
        app("made", "").workers(1, 1).claiming("one"),
        app("named", "").workers(2, 1).sharing("own"),
    ];
    let pods = [("first", 0), ("second", 5)].map(|(name, at)| {
        pod(name, 1)
            .labels("kyarn.io/application: pods")
            .sharing("bare")
            .at(at)
    });
    scenario![partitions, classes(), cluster, claims, work, pods].check(|run| {
        assert_eq!(run.at(10).pods(["made", "named", "pods"]), [1, 2, 2]);
    });
}

#[test]
fn a_gang_with_claims_keeps_to_one_rack() {
    let racks = [
        ("n1", "r1", 2),
        ("n2", "r2", 1),
        ("n3", "r2", 2),
        ("n4", "r1", 0),
    ];
    let cluster = racks.into_iter().flat_map(|(name, rack, devices)| {
        [
            node(name, 16).labels(&format!("rack: {rack}")),
            slice(name, devices, 0),
        ]
    });
    let gang = app("x", "")
        .gang(3, 1)
        .tasks("topology: {required: rack}")
        .claiming("one");
    scenario![classes(), cluster, one_big(), gang]
        .check(|run| assert_eq!(run.at(5).nodes("x"), ["n2", "n3", "n3"]));
}

#[test]
fn a_pod_takes_the_first_alternative_that_the_nodes_and_its_queue_have_room_for() {
    let either = template("either", asking(&["big 2", "small 1"]));
    for (spec, expected) in [
        (String::new(), [4, 3]),
        (format!("maxResources: {{{BIG}: 3}}"), [2, 3]),
    ] {
        let work = app("x", "q").workers(8, 1).claiming("either");
        scenario![
            machines(&[(0, 3), (4, 0)]),
            either.clone(),
            queue("q", &spec),
            work
        ]
        .check(|run| assert_eq!(used(run.at(5), "q"), expected));
    }
    let fewer = template("fewer", asking(&["big 2", "big 1"]));
    scenario![
        machines(&[(4, 0)]),
        fewer,
        app("x", "").gang(4, 1).claiming("fewer")
    ]
    .check(|run| assert_eq!(run.at(5).starts("x"), [0; 4]));
}

#[test]
fn all_counts_for_as_many_as_the_node_has() {
    let (all, limit) = (
        template("all", asking(&["big All"])),
        format!("maxResources: {{{BIG}: 7}}"),
    );
    scenario![
        machines(&[(8, 0), (2, 0), (4, 0)]),
        all,
        queue("q", &limit),
        app("x", "q").workers(3, 1).claiming("all")
    ]
    .check(|run| {
        assert_eq!(run.at(5).nodes("x"), ["n2", "n3"]);
        assert_eq!(used(run, "q"), [6, 0]);
    });
}

#[test]
fn devices_that_every_node_reaches_are_in_the_shares_once() {
    let network = slice("fabric", 4, 0).spec("nodeName: null, allNodes: true");
    let work = [("a", 0), ("b", 20)]
        .map(|(name, at)| app(name, name).workers(6, 1).claiming("one").at(at));
    scenario![
        nodes(3, 16),
        classes(),
        network,
        one_big(),
        queues(&["a", "b"], ""),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(30).pods(["a", "b"]), [4, 0]);
        assert_eq!(run.queue("b").figures.fair_share.get(BIG), 2);
    });
}

#[test]
fn an_extended_resource_comes_from_a_plugin_or_from_a_claim_that_init_containers_borrow_from() {
    let (two, plugin) = (format!("cpu: 1, {BIG}: 2"), format!("cpu: 4, {BIG}: 2"));
    let init = format!(
        "initContainers: [{{name: prepare, image: busybox, resources: {{limits: {{{BIG}: 3}}}}}}]"
    );
    let work = [
        app("wide", "q").workers(1, &*two).pod_spec(&init),
        app("x", "q").workers(3, &*two).at(1),
        app("by-class", "q").workers(2, &*format!("{SMALL}: 1")),
    ];
    scenario![
        machines(&[(5, 1)]),
        node("plugin", &*plugin),
        queue("q", ""),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(5).nodes("x"), ["n1", "plugin"]);
        assert_eq!(used(run, "q"), [7, 1]);
        let status = json!(run.live_pods("wide")[0].status);
        let mappings = status["extendedResourceClaimStatus"]["requestMappings"]
            .as_array()
            .unwrap();
        let mapped: Vec<_> = mappings
            .iter()
            .map(|it| [&it["containerName"], &it["requestName"]])
            .collect();
        assert_eq!(
            json!(mapped),
            json!([
                ["prepare", "request-0"],
                ["main", "request-0"],
                ["prepare", "request-1"]
            ])
        );
    });
}

#[test]
fn a_taint_rule_keeps_claims_off_devices_that_they_do_not_tolerate() {
    let rule = resource("DeviceTaintRule", "hot")
        .spec("deviceSelector: {device: big-1}, taint: {key: hot, effect: NoSchedule}");
    let mut tolerant = asking(&["big 1"]);
    tolerant["requests"][0]["exactly"]["tolerations"] =
        json!([{"key": "hot", "operator": "Exists"}]);
    let work = [
        app("x", "").workers(4, 1).claiming("one"),
        app("hardy", "").workers(1, 1).claiming("hardy").at(5),
    ];
    scenario![
        machines(&[(2, 0), (2, 0)]),
        rule.deleted_at(20),
        one_big(),
        template("hardy", tolerant),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(10).pods(["x", "hardy"]), [2, 1]);
        assert_eq!(run.at(30).pods(["x", "hardy"]), [3, 1]);
        let allocated = run.simulation.store().claims().flat_map(results);
        assert_eq!(allocated.filter(|it| it.tolerations.is_some()).count(), 1);
    });
}

#[test]
fn claims_that_differ_only_in_tolerations_wait_for_their_own_reasons() {
    let rule = resource("DeviceTaintRule", "hot")
        .spec("deviceSelector: {device: big-0}, taint: {key: hot, effect: NoSchedule}");
    let mut tolerant = asking(&["big 1"]);
    tolerant["requests"][0]["exactly"]["tolerations"] =
        json!([{"key": "hot", "operator": "Exists"}]);
    let job = |name, claim| app(name, "").workers(1, 1).claiming(claim);
    let work = [
        job("holder", "hardy"),
        job("frail", "one").at(5),
        job("hardy", "hardy").at(5),
    ];
    let templates = [one_big(), template("hardy", tolerant)];
    scenario![machines(&[(1, 0)]), rule, templates, work].check(|run| {
        assert_eq!(run.at(10).at(20).waits("hardy"), Some(WaitReason::NoRoom));
        assert_eq!(run.waits("frail"), Some(WaitReason::NoSuitableNode));
    });
}

#[test]
fn a_limit_on_storage_keeps_no_pod_from_joining_a_claim() {
    let size = "cpu: 1, ephemeral-storage: 1Gi";
    let job = |name, queue| app(name, queue).workers(1, size).sharing("team");
    scenario![
        [
            node("n1", "cpu: 8, memory: 8Gi, ephemeral-storage: 100Gi"),
            slice("n1", 2, 0)
        ],
        classes(),
        claim("team", asking(&["big 2"])),
        [
            queue("a", "maxResources: {ephemeral-storage: 10Gi}"),
            queue("b", "")
        ],
        [job("owner", "b"), job("rider", "a").at(5)]
    ]
    .check(|run| assert_eq!(run.at(10).pods(["owner", "rider"]), [1, 1]));
}

#[test]
fn pods_that_have_only_storage_are_not_taken_for_devices() {
    let size = "cpu: 1, ephemeral-storage: 1Gi";
    let cluster = fabric().into_iter().filter(|it| it.json["kind"] != "Node");
    let hog = app("hog", "a").workers(4, size).claiming("one");
    let work = [
        // The youngest pods would use up all that the queue has above its minimum.
        hog.group("gate", 1, size)
            .runs(5)
            .group("plain", 2, size)
            .tasks("after: [gate]"),
        app("owed", "b").workers(1, size).claiming("two").at(20),
    ];
    scenario![
        nodes(4, "cpu: 8, memory: 8Gi, ephemeral-storage: 100Gi"),
        cluster,
        template("two", asking(&["big 2"])),
        fair_preemption(0),
        [queue("a", "minResources: {cpu: 4}"), queue("b", "")],
        work
    ]
    .check(|run| assert_eq!(run.at(30).at(60).pods(["hog", "owed"]), [4, 1]));
}

#[test]
fn a_container_shows_the_devices_that_it_counts_for() {
    let shown = |run: &Run, application| -> Vec<_> {
        let pods = run.live_pods(application).into_iter().cloned();
        pods.map(|pod| Container::from(pod).requests.get(BIG))
            .collect()
    };
    let work = [
        app("own", "").workers(1, 1).claiming("one"),
        app("first", "").workers(1, 1).sharing("team").runs(20),
        app("second", "").workers(1, 1).sharing("team").at(5),
    ];
    let team = claim("team", asking(&["big 2"]));
    scenario![machines(&[(4, 0)]), one_big(), team, work].check(|run| {
        run.at(10);
        assert_eq!(
            ["own", "first", "second"].map(|it| shown(run, it)),
            [[1], [2], [0]]
        );
        run.at(30);
        assert_eq!(["own", "second"].map(|it| shown(run, it)), [[1], [2]]);
    });
}

/// Why a pod waits whose claim has `changes` in its request, on a node whose one device has `device`.
fn wait_with(changes: Value, device: Value) -> (WaitReason, String) {
    let claim =
        template("t", asking(&["big 1"])).merge("/spec/spec/devices/requests/0/exactly", changes);
    let devices = slice("n1", 1, 0).merge("/spec/devices/0", device);
    let mut run = scenario![
        node("n1", 4),
        classes(),
        devices,
        claim,
        app("x", "").workers(1, 1).claiming("t")
    ]
    .start();
    (
        run.end().waits("x").expect("it waits"),
        run.message("x").into(),
    )
}

fn selecting(expression: &str) -> Value {
    json!({"selectors": [{"cel": {"expression": expression}}]})
}

#[test]
fn what_is_not_evaluated_is_refused_by_name() {
    let in_requests = [
        (
            "so many operations",
            selecting(&format!(
                "{}true{}",
                "[1, 2, 3, 4, 5, 6, 7, 8].all(a, ".repeat(4),
                ")".repeat(4)
            )),
        ),
        (
            "deep",
            selecting(&format!(
                "{}true{}",
                r"(r'\' + ')' == '' || ".repeat(99),
                ")".repeat(99)
            )),
        ),
        ("adminAccess", json!({"adminAccess": true})),
        (
            "capacity.requests",
            json!({"capacity": {"requests": {"memory": "1Gi"}}}),
        ),
        (
            "derivedAttributes",
            json!({"derivedAttributes": [{"name": "a", "expression": "1"}]}),
        ),
        ("allocationMode \"Some\"", json!({"allocationMode": "Some"})),
        ("the function isURL", selecting("isURL(device.driver)")),
        (
            "a message",
            selecting("google.protobuf.BoolValue{value: true}"),
        ),
        ("deep", selecting(&format!("{}1 > 0", "1 + ".repeat(240)))),
        (
            "deep",
            selecting(&format!("{}true{}", "(".repeat(240), ")".repeat(240))),
        ),
    ];
    let in_devices = [
        (
            "consumesCounters",
            json!([{"counterSet": "a", "counters": {}}]),
        ),
        ("allowMultipleAllocations", json!(true)),
        ("bindingConditions", json!(["attached"])),
        ("nodeAllocatableResources", json!({"cpu": {}})),
    ];
    let waits = (in_requests
        .map(|(words, changes)| (words, wait_with(changes, json!({}))))
        .into_iter())
    .chain(in_devices.map(|(field, value)| (field, wait_with(json!({}), json!({field: value})))));
    for (words, (reason, message)) in waits {
        assert!(
            reason == WaitReason::UnsupportedConstraint && message.contains(words),
            "{words}: {message}"
        );
    }
    let mut distinct = asking(&["big 1"]);
    distinct["constraints"] = json!([{"distinctAttribute": format!("{DRIVER}/numa")}]);
    let mut run = scenario![
        machines(&[(1, 0)]),
        template("t", distinct),
        app("x", "").workers(1, 1).claiming("t")
    ]
    .start();
    assert!(run.end().message("x").contains("distinctAttribute"));
}

#[test]
fn a_selector_that_fails_and_what_is_missing_are_named() {
    for (words, changes) in [
        (
            "colour",
            selecting("device.attributes['gpu.example.com'].colour == 'red'"),
        ),
        ("a selector fails", selecting("[[1]][0] in {1: 1}")),
        (
            "the DeviceClass huge does not exist",
            json!({"deviceClassName": "huge"}),
        ),
    ] {
        let (reason, message) = wait_with(changes, json!({}));
        assert!(
            reason == WaitReason::DevicesNotReady && message.contains(words),
            "{words}: {message}"
        );
    }
    scenario![
        machines(&[(1, 0)]),
        one_big().at(30),
        app("x", "").workers(1, 1).claiming("one")
    ]
    .check(|run| {
        assert!(
            run.at(10)
                .message("x")
                .contains("ResourceClaimTemplate one does not exist")
        );
        assert_eq!(run.end().starts("x"), [30]);
    });
}
