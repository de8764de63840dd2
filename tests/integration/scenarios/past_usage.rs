//! Fairness over time: what a queue has held counts against it for a while.

use std::time::Duration;

use kyarn::simulate::Simulation;

use super::build::*;
use super::run::*;

const HOUR: u64 = 3600;
const REMEMBERS: &str = "usageHalfLife: 1h";

/// `a` and `b` below a root with these fields, under each model and with these weights.
fn teams(root: &str, weights: [u32; 2], preempts: bool) -> [Vec<Object>; 2] {
    let [fair, capacity] = both_models_preempting();
    let [plain_fair, plain_capacity] = both_models("");
    let children = |field: fn(u32) -> String| {
        [
            queue("a", &field(weights[0])),
            queue("b", &field(weights[1])),
        ]
    };
    let mut fair = match preempts {
        true => vec![fair[0].clone().spec(root)],
        false => vec![plain_fair, queue("root", root)],
    };
    fair.extend(children(|it| format!("weight: {it}")));
    let mut capacity = if preempts {
        capacity
    } else {
        vec![plain_capacity]
    };
    capacity.push(queue("root", root));
    capacity.extend(children(|it| format!("capacity: {it}w")));
    [fair, capacity]
}

/// The jobs of both teams that start first, each of which takes the whole cluster for ten minutes.
fn turns(setting: Vec<Object>, restarts: bool) -> String {
    let jobs = ["a", "b"].into_iter().flat_map(|team| {
        (0..12).map(move |number| app(&format!("{team}{number}"), team).gang(2, 4).runs(600))
    });
    let mut run = scenario![setting, nodes(2, 4), jobs].start();
    for job in (0..12).filter(|_| restarts) {
        run.restart_at(job * 600 + 590);
    }
    assert_eq!(run.at(12 * 600 - 1).evictions(), 0);
    let starts = run
        .simulation
        .events()
        .iter()
        .filter(|it| it.type_ == EventType::Started);
    starts
        .step_by(2)
        .map(|it| &it.application.as_ref().unwrap()[..1])
        .collect()
}

#[test]
fn teams_whose_jobs_need_the_whole_cluster_take_turns_by_weight_across_restarts() {
    for preempts in [false, true] {
        for setting in teams("usageHalfLife: 1d", [3, 1], preempts) {
            let order = turns(setting.clone(), false);
            assert_eq!(order.matches('b').count(), 3, "{order}");
            assert_eq!(turns(setting, true), order);
        }
    }
    for setting in teams("", [1, 1], false) {
        assert_eq!(turns(setting, false), "a".repeat(12));
    }
}

#[test]
fn queues_that_both_have_a_minimum_take_turns() {
    let mut setting = queues(&["a", "b"], "minResources: {cpu: 2}");
    setting.push(queue("root", REMEMBERS));
    assert_eq!(turns(setting, false), "ab".repeat(6));
}

/// `a` has had the whole cluster for hours. Then `b` takes it, and `a` comes back for more.
fn after_a_binge(setting: Vec<Object>) -> Scenario {
    let binge = app("binge", "a").workers(8, 1).runs(4 * HOUR);
    let later = [("b", 0), ("a", 60)]
        .map(|(team, delay)| app(team, team).workers(8, 1).at(4 * HOUR + delay));
    scenario![setting, nodes(2, 4), binge, later]
}

#[test]
fn a_queue_that_has_had_more_gets_its_share_back_as_its_past_fades_and_then_evictions_end() {
    let [fair, _] = teams(REMEMBERS, [1, 1], true);
    after_a_binge(fair).check(|run| {
        assert_eq!(run.at(4 * HOUR + 120).pods(["a", "b"]), [0, 8]);
        assert!(
            run.message("a")
                .contains("root.a has lately used more than a sibling")
        );
        let past = run.queue("a").figures.past_usage.clone().unwrap();
        assert_eq!(past.average["cpu"], 7.5);
        assert!((1..4).contains(&run.at(4 * HOUR + 1500).pods(["a"])[0]));
        assert_eq!((run.end().pods(["a", "b"]), run.evictions()), ([4, 4], 4));
    });
}

#[test]
fn past_usage_never_goes_against_a_minimum_or_a_capacity() {
    let [mut fair, capacity] = teams(REMEMBERS, [1, 1], true);
    fair[0] = fair[0].clone().spec("minSharePreemptionTimeout: 0s");
    fair[1] = fair[1].clone().spec("minResources: {cpu: 4, memory: 4Gi}");
    for setting in [fair, capacity] {
        after_a_binge(setting)
            .check(|run| assert_eq!(run.at(4 * HOUR + 180).pods(["a", "b"]), [4, 4]));
    }
}

#[test]
fn a_gang_above_its_share_keeps_its_turn_but_not_for_ever() {
    let [fair, _] = teams(REMEMBERS, [1, 1], true);
    let work = [app("a", "a").gang(2, 4), app("b", "b").workers(2, 1).at(60)];
    scenario![fair, nodes(2, 4), work].check(|run| {
        // From nothing, its past is half way from its share to the whole after two half-lives.
        assert_eq!(run.at(2 * HOUR - 60).pods(["a", "b"]), [2, 0]);
        assert_eq!(run.at(2 * HOUR + 900).pods(["a", "b"]), [0, 2]);
        assert_eq!(run.end().evictions(), 2);
    });
}

#[test]
fn a_queue_that_was_made_keeps_its_past_through_a_pause() {
    let by_user = policy("placementRules: [{name: user}]");
    let job = |name, user: &str, at| {
        app(name, "")
            .spec(&format!("user: {user}"))
            .gang(2, 4)
            .runs(600)
            .at(at)
    };
    let work = [
        job("first", "ann", 0),
        job("other", "zoe", 600),
        job("again", "ann", 900),
        job("new", "bob", 910),
    ];
    scenario![by_user, queue("root", REMEMBERS), nodes(2, 4), work].check(|run| {
        assert_eq!(
            run.at(800).at(2000).first_starts(["new", "again"]),
            [1200, 1800]
        );
        assert!(run.end().find_queue("ann").is_none());
    });
}

#[test]
fn the_past_is_dropped_with_the_setting_and_a_leaf_is_told_that_it_has_no_use_for_one() {
    let edits = [
        queue("root", REMEMBERS),
        queue("a", REMEMBERS),
        queue("root", "").at(100),
    ];
    let mut run = scenario![edits, nodes(1, 4), app("a", "a").workers(1, 1)].start();
    assert!(run.at(50).queue("a").figures.past_usage.is_some());
    assert!(
        condition(&run.queue("a").conditions, "Plausible")
            .1
            .contains("set it on the parent")
    );
    assert!(run.at(150).queue("a").figures.past_usage.is_none());
}

/// Team `a`'s part of the GPU-hours of 30 days. Both teams always have jobs waiting, each of which takes all 16 GPUs
/// for two to eight hours. The operator restarts every day.
fn month(setting: Vec<Object>) -> f64 {
    const MONTH: u64 = 30 * 24 * HOUR;
    let (size, mut dice) = (
        "cpu: 64, memory: 512Gi, nvidia.com/gpu: 8",
        fastrand::Rng::with_seed(1),
    );
    let mut jobs = Vec::new();
    for team in ["a", "b"] {
        let mut total = 0;
        while total < MONTH {
            let seconds = dice.u64(2 * HOUR..8 * HOUR);
            jobs.push(
                app(&format!("{team}{total}"), team)
                    .gang(2, size)
                    .runs(seconds)
                    .at(total / 2),
            );
            total += seconds;
        }
    }
    // Without a bound, the waiting pods would take most of the time.
    let bounded = setting
        .into_iter()
        .map(|it| match it.json["metadata"]["name"].as_str() {
            Some("root.a" | "root.b") => it.spec("maxRunningApps: 2"),
            _ => it,
        });
    let mut simulation =
        Simulation::of_objects(scenario![bounded, nodes(2, size), jobs].0).unwrap();
    for day in 1..30 {
        simulation.restart_at(Duration::from_secs(day * 24 * HOUR));
    }
    simulation.run_until(Duration::from_secs(MONTH));
    let mut held = [0.0; 2];
    for event in simulation.events() {
        let team = usize::from(event.queue.as_deref() == Some("root.b"));
        match event.type_ {
            EventType::Started => held[team] += (MONTH - event.at.as_secs()) as f64,
            EventType::Exited => held[team] -= (MONTH - event.at.as_secs()) as f64,
            _ => {}
        }
    }
    assert!(
        held[0] + held[1] > 0.99 * 2.0 * MONTH as f64,
        "the GPUs were idle"
    );
    held[0] / (held[0] + held[1])
}

#[test]
#[ignore = "eighteen simulated months; see make test-long"]
fn long_months_give_each_team_gpu_hours_by_its_weight() {
    for weights in [[1, 1], [3, 1], [2, 5]] {
        let due = f64::from(weights[0]) / f64::from(weights[0] + weights[1]);
        for half_life in ["0s", "1d", "7d"] {
            let parts = teams(&format!("usageHalfLife: {half_life}"), weights, false).map(month);
            println!(
                "weights {weights:?}, half-life {half_life}: a is due {due:.3}, and has {parts:.3?} (Fair, Capacity)"
            );
            let is_close = |part: f64| (part - due).abs() <= 0.05 * due.min(1.0 - due);
            assert!(half_life != "7d" || parts.into_iter().all(is_close));
        }
    }
}
