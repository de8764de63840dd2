//! Preferred pod affinity and anti-affinity, and spread with `ScheduleAnyway`.

use super::build::*;
use super::run::*;

/// The larger a node, the emptier it stays, and so the more it is liked by a pod with no preferences.
fn zones() -> [Object; 4] {
    [
        ("a1", 64, "a"),
        ("a2", 32, "a"),
        ("b1", 2, "b"),
        ("c1", 8, "c"),
    ]
    .map(|(name, size, zone)| node(name, size).labels(&format!("zone: {zone}")))
}

fn preferring(kind: &str, terms: &[(u32, &str)]) -> String {
    let terms = terms.iter().map(|(weight, name)| {
        format!("{{weight: {weight}, podAffinityTerm: {{topologyKey: zone, labelSelector: {{matchLabels: {{app: {name}}}}}}}}}")
    });
    let terms = terms.collect::<Vec<_>>().join(", ");
    format!("affinity: {{{kind}: {{preferredDuringSchedulingIgnoredDuringExecution: [{terms}]}}}}")
}

#[test]
fn pods_go_near_what_they_prefer_most_while_there_is_room() {
    let others = [
        resident("cache", "b1", 1).labels("app: cache"),
        resident("db", "c1", 6).labels("app: db"),
    ];
    let near = preferring("podAffinity", &[(10, "db"), (50, "cache")]);
    let work = [1, 2, 3, 4].map(|at| {
        app(&format!("x{at}"), "")
            .workers(1, 1)
            .pod_spec(&near)
            .at(at)
    });
    scenario![zones(), others, work].check(|run| {
        run.at(2).at(10);
        assert_eq!(
            ["x1", "x2", "x3", "x4"].map(|it| run.nodes(it)[0]),
            ["b1", "c1", "c1", "a1"]
        );
    });
}

#[test]
fn pods_that_prefer_to_be_apart_share_a_zone_only_when_they_must() {
    let apart = preferring("podAntiAffinity", &[(1, "web")]);
    let web = |count| {
        app("x", "")
            .gang(count, 1)
            .pod_labels("app: web")
            .pod_spec(&apart)
    };
    assert_eq!(
        scenario![zones(), web(3)].start().end().nodes("x"),
        ["a1", "b1", "c1"]
    );
    assert_eq!(scenario![zones(), web(12)].start().end().pods(["x"]), [12]);
}

#[test]
fn a_soft_spread_is_even_until_a_zone_is_full_and_takes_a_node_without_the_label_last() {
    let spread = "topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, \
                  labelSelector: {matchLabels: {app: web}}}]";
    let web = app("x", "")
        .workers(10, 1)
        .pod_labels("app: web")
        .pod_spec(spread);
    scenario![zones(), node("d1", 128), web].check(|run| {
        let nodes = run.at(5).nodes("x");
        let in_zone = |zone| nodes.iter().filter(|it| it.starts_with(zone)).count();
        assert_eq!(["a", "b", "c", "d"].map(in_zone), [4, 2, 4, 0]);
    });
}
