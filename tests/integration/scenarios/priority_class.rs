//! What a pod's PriorityClass means to kyarn.

use super::build::*;
use super::run::*;

const USES: &str = "usePriorityClass: true";

fn classes() -> [Object; 3] {
    [
        priority_class("high", "value: 1000"),
        priority_class("usual", "value: 10, globalDefault: true"),
        priority_class("polite", "value: 2000, preemptionPolicy: Never"),
    ]
}

fn job(name: &str, queue: &str, class: &str) -> Object {
    let job = app(name, queue).workers(1, 4).runs(100);
    job.pod_spec(&format!("priorityClassName: '{class}'"))
}

#[test]
fn a_class_orders_a_leaf_if_the_policy_says_so_and_the_application_states_no_priority() {
    for (setting, expected) in [(USES, [200, 100, 300]), ("", [100, 200, 300])] {
        for policy in both_models(setting) {
            let work = [
                job("first", "q", ""),
                job("plain", "q", "").at(1),
                job("high", "q", "high").at(2),
                job("stated", "q", "high").spec("priority: -1").at(3),
            ];
            let leaf = queue("q", "schedulingPolicy: fifo");
            scenario![policy, classes(), leaf, nodes(1, 4), work].check(|run| {
                let shown = run.at(50).status("high").effective_priority;
                assert_eq!(shown, (setting == USES).then_some(1000));
                assert_eq!(
                    run.end().first_starts(["plain", "high", "stated"]),
                    expected
                );
            });
        }
    }
}

#[test]
fn a_class_counts_before_the_application_has_a_pod() {
    let work = [
        job("first", "q", ""),
        job("plain", "q", "").at(1),
        job("high", "q", "high").at(2),
    ];
    let leaf = queue("q", "schedulingPolicy: fifo, maxRunningApps: 1");
    scenario![policy(USES), classes(), leaf, nodes(3, 4), work]
        .check(|run| assert_eq!(run.at(50).end().first_starts(["high", "plain"]), [100, 200]));
}

#[test]
fn the_record_of_other_controllers_pods_takes_their_class() {
    for (setting, expected) in [
        (USES, [Some(1000), Some(10), Some(3)]),
        ("", [None, None, Some(3)]),
    ] {
        let bare = |name: &str| pod(name, 1).labels(&format!("kyarn.io/application: {name}"));
        let high = |name| bare(name).spec("priorityClassName: high");
        let pods = [
            high("high"),
            bare("plain"),
            high("stated").labels("kyarn.io/priority: '3'"),
        ];
        let mut run = scenario![policy(setting), classes(), nodes(1, 4), pods].start();
        let records = run.at(5).simulation.store().applications();
        assert_eq!(Vec::from_iter(records.map(|it| it.spec.priority)), expected);
    }
}

#[test]
fn a_class_gets_nothing_from_another_queue() {
    for mut setting in both_models_preempting() {
        let uses = setting
            .iter()
            .find(|it| it.json["kind"] == "SchedulerPolicy")
            .cloned();
        setting.push(uses.unwrap_or(policy("")).spec(USES));
        let work = [
            job("low", "a", ""),
            job("high", "b", "high").tasks("count: 2").at(5),
        ];
        let mut run = scenario![
            setting,
            classes(),
            queues(&["a", "b"], ""),
            nodes(2, 4),
            work
        ]
        .start();
        assert_eq!(
            (run.at(90).pods(["low", "high"]), run.evictions()),
            ([1, 1], 0)
        );
    }
}

#[test]
fn a_pod_that_never_preempts_waits_where_another_would_evict() {
    for (class, evictions) in [("polite", 0), ("high", 1)] {
        for preemption in both_models_preempting() {
            let work = [app("hog", "a").workers(2, 4), job("late", "b", class).at(5)];
            scenario![
                preemption,
                classes(),
                queues(&["a", "b"], ""),
                nodes(2, 4),
                work
            ]
            .check(|run| {
                assert_eq!(run.at(60).evictions(), evictions);
                let outlook = run
                    .status("late")
                    .waiting
                    .as_ref()
                    .and_then(|it| it.preemption.as_deref());
                assert_eq!(
                    outlook,
                    (evictions == 0).then_some("never: its preemptionPolicy is Never")
                );
            });
        }
    }
}
