//! Victims that are slow to leave, or whose disruption budget refuses.

use super::build::*;
use super::run::*;

const YEAR: u64 = 365 * 86_400;

fn slow(work: Object) -> Object {
    work.pod_spec(&format!("terminationGracePeriodSeconds: {YEAR}"))
        .stops_in(YEAR)
}

/// At 60 s `new` asks for half of a full cluster, which is within its minimum.
fn contest(policy_spec: &str, others: impl IntoIterator<Item = Object>) -> Scenario {
    let tree = [
        min_preemption(10),
        queue("a", ""),
        queue("c", ""),
        queue("b", "minResources: {cpu: 4}"),
    ];
    scenario![
        nodes(2, 4),
        tree,
        policy(policy_spec),
        others,
        app("new", "b").workers(2, 2).runs(60).at(60)
    ]
}

fn outlook(run: &Run) -> String {
    run.status("new")
        .waiting
        .as_ref()
        .and_then(|waiting| waiting.preemption.clone())
        .unwrap_or_default()
}

#[test]
fn victims_that_leave_soon_are_preferred_to_those_further_above_their_share() {
    let work = [
        slow(app("slow", "a").workers(2, 2)),
        app("quick", "c").spec("priority: 1").workers(2, 2),
    ];
    for mut work in [work.to_vec(), work.into_iter().rev().collect()] {
        work.push(queue("c", "weight: 5"));
        contest("", work).check(|run| {
            assert_eq!(
                (run.at(100).preempted(["slow", "quick"]), run.starts("new")),
                ([0, 2], vec![85; 2])
            )
        });
    }
}

#[test]
fn other_victims_are_sought_when_one_overstays() {
    let work = [
        slow(app("slow", "a").workers(2, 2)),
        app("young", "c").workers(2, 2),
        queue("c", "minRuntime: 150s"),
    ];
    contest("", work).check(|run| {
        assert_eq!(run.at(100).preempted(["slow", "young"]), [2, 0]);
        assert_eq!(run.at(210).at(250).starts("new"), [220; 2]);
    });
}

#[test]
fn an_overstay_leads_to_no_further_slow_victims_and_the_wait_names_the_pods() {
    contest("", slow(app("slow", "a").workers(4, 2))).check(|run| {
        for at in [100, 3000] {
            let outlook = outlook(run.at(at));
            assert!(
                outlook.contains("pod default/slow-w-") && outlook.contains("grace period"),
                "{outlook}"
            );
        }
        assert_eq!((run.preempted(["slow"]), run.starts("new")), ([2], vec![]));
    });
}

#[test]
fn the_grace_period_of_an_eviction_can_be_capped() {
    contest(
        "preemption: {maxGracePeriod: 20s}",
        slow(app("slow", "a").workers(4, 2)),
    )
    .check(|run| assert_eq!(run.at(90).at(300).starts("new"), [105; 2]));
}

#[test]
fn a_pod_that_is_already_stopping_is_cut_short_only_for_a_starved_pod() {
    for stopped in [
        slow(app("slow", "a").spec("lifetime: 5s").workers(4, 2)),
        slow(app("slow", "a").workers(4, 2)).deleted_at(5),
    ] {
        contest("preemption: {maxGracePeriod: 20s}", stopped).check(|run| {
            assert_eq!(run.at(65).count(EventType::Exited), 0);
            assert_eq!(run.at(300).starts("new"), [70; 2]);
        });
    }
}

#[test]
fn a_protected_queue_keeps_its_grace_periods() {
    let work = [
        slow(app("slow", "a").spec("lifetime: 5s").workers(4, 2)),
        queue("a", "allowPreemptionFrom: false"),
    ];
    contest("preemption: {maxGracePeriod: 20s}", work)
        .check(|run| assert_eq!(run.at(1000).count(EventType::Exited), 0));
}

#[test]
fn a_budget_that_allows_nothing_is_named() {
    let mut run = contest(
        "",
        [
            app("hog", "a").workers(4, 2),
            budget("hog", "maxUnavailable: 0"),
        ],
    )
    .start();
    let outlook = outlook(run.at(1000));
    assert!(outlook.contains("The disruption budget hog"), "{outlook}");
    assert_eq!(run.evictions(), 0);
}

#[test]
fn a_budget_is_overridden_once_it_has_refused_for_the_stated_time() {
    let hog = app("hog", "a")
        .workers(4, 2)
        .tasks("maxRetries: 0")
        .stops_in(10);
    let mut run = contest(
        "preemption: {overrideBudgetAfter: 1m}",
        [hog, budget("hog", "maxUnavailable: 0")],
    )
    .start();
    assert_eq!(run.at(144).evictions(), 0);
    assert_eq!(run.restart_at(165).end().starts("new"), [170; 2]);
    assert_eq!(
        (
            run.preempted(["hog"]),
            run.pods(["hog"]),
            run.states(["hog"])
        ),
        ([2], [4], [State::Running])
    );
}
