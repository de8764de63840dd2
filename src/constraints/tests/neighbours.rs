use super::*;

fn port(fields: &str) -> String {
    format!("containers: [{{name: c, ports: [{{containerPort: 80, {fields}}}]}}]")
}

#[test]
fn a_host_port_clashes_by_protocol_and_address() {
    let mut cluster = Cluster::new();
    let holder = cluster.run(0, "", &port("hostPort: 80"));
    cluster.run(1, "", &port("hostPort: 80, hostIP: 127.0.0.2"));
    cluster.run(2, "", &port("hostPort: 80, protocol: UDP"));
    let everywhere = cluster.add("", &format!("hostNetwork: true, {}", port("")));
    let on_one = cluster.add("", &port("hostPort: 80, hostIP: 127.0.0.1"));
    assert_eq!(
        (cluster.open(everywhere), cluster.open(on_one)),
        (vec![2, 3], vec![1, 2, 3])
    );
    assert_eq!(cluster.open_without(everywhere, &[holder]), [0, 2, 3]);
}

#[test]
fn the_first_pod_of_an_affinity_may_go_in_any_domain_and_the_rest_follow() {
    let mut cluster = Cluster::new();
    let near_web = required("podAffinity", WEB_BY_ZONE);
    let (peer, client) = (cluster.add(WEB, &near_web), cluster.add("", &near_web));
    assert_eq!(
        (cluster.open(peer), cluster.open(client)),
        (vec![0, 1, 2], vec![])
    );
    assert_ne!(
        cluster.constraints.equivalence_key(peer),
        cluster.constraints.equivalence_key(client)
    );
    let first = cluster.run(0, WEB, &near_web);
    assert_eq!(
        (cluster.open(peer), cluster.open(client)),
        (vec![0, 1], vec![0, 1])
    );
    assert_eq!(
        (
            cluster.open_without(peer, &[first]),
            cluster.open_without(client, &[first])
        ),
        (vec![0, 1, 2], vec![])
    );
}

#[test]
fn anti_affinity_works_both_ways() {
    let mut cluster = Cluster::new();
    let (web, other) = (cluster.add(WEB, ""), cluster.add("labels: {app: db}", ""));
    assert_eq!(cluster.constraints.equivalence_key(web), None);
    let apart = required("podAntiAffinity", &format!("{WEB_BY_ZONE}, {WEB_BY_ZONE}"));
    let shy = pod(
        "",
        &format!("schedulerName: default-scheduler, nodeName: n0, {apart}"),
    );
    assert!(cluster.constraints.set_pod(PodId(9), &shy));
    cluster.constraints.place(PodId(9), NodeId(0));
    assert_eq!(
        (cluster.open(web), cluster.open_without(web, &[PodId(9)])),
        (vec![2, 3], vec![0, 1, 2, 3])
    );
    assert!(
        cluster.constraints.equivalence_key(web).is_some()
            && cluster.constraints.equivalence_key(other).is_none()
    );
    cluster.constraints.place(web, NodeId(2));
    let newcomer = cluster.add("", &apart);
    assert_eq!(cluster.open(newcomer), [0, 1, 3]);
}

#[test]
fn a_term_follows_the_labels_of_namespaces() {
    let mut cluster = Cluster::new();
    cluster.run(2, &format!("namespace: b, {WEB}"), "");
    let term =
        "{topologyKey: host, labelSelector: {}, namespaceSelector: {matchLabels: {team: red}}}";
    let (near, local) = (
        required("podAffinity", term),
        required("podAffinity", WEB_BY_ZONE),
    );
    let (near, local) = (cluster.add("", &near), cluster.add("", &local));
    assert!(cluster.open(near).is_empty());
    assert!(cluster.label_namespace("b", "red") && !cluster.label_namespace("b", "red"));
    assert_eq!((cluster.open(near), cluster.open(local)), (vec![2], vec![]));
}

#[test]
fn a_spread_keeps_the_domains_within_the_skew() {
    let mut cluster = Cluster::new();
    let next = cluster.add(WEB, &spread("zone", ""));
    let wants_three = cluster.add(WEB, &spread("zone", "minDomains: 3"));
    let in_x = cluster.run(0, WEB, "");
    assert_eq!(cluster.open(next), [2]);
    let in_y = cluster.run(2, WEB, "");
    assert_eq!(
        (cluster.open(next), cluster.open(wants_three)),
        (vec![0, 1, 2], vec![])
    );
    assert_eq!(cluster.open_without(next, &[in_y]), [2]);
    assert!(cluster.constraints.set_pod(
        in_x,
        &pod(
            &format!("deletionTimestamp: '2026-01-01T00:00:00Z', {WEB}"),
            ""
        )
    ));
    assert_eq!(cluster.open(next), [0, 1]);
}

#[test]
fn a_spread_leaves_out_nodes_and_pods_as_it_is_told() {
    let mut cluster = Cluster::new();
    cluster.run(0, "labels: {app: web, version: '1'}", "");
    let in_x = |more| format!("nodeSelector: {{zone: x}}, {}", spread("zone", more));
    let (honours, ignores) = (
        cluster.add(WEB, &in_x("")),
        cluster.add(WEB, &in_x("nodeAffinityPolicy: Ignore")),
    );
    let newer = cluster.add(
        "labels: {app: web, version: '2'}",
        &spread("zone", "matchLabelKeys: [version]"),
    );
    assert_eq!(
        [honours, ignores, newer].map(|pod| cluster.open(pod).contains(&0)),
        [true, false, true]
    );
}

#[test]
fn gates_and_native_gangs_are_named() {
    let mut cluster = Cluster::new();
    let gated = cluster.add("", "schedulingGates: [{name: example.com/quota}]");
    assert_eq!(
        cluster.obstacle(gated),
        "SchedulingGated: the pod has scheduling gates: example.com/quota"
    );
    assert!(cluster.constraints.set_pod(gated, &pod("", "")));
    assert_eq!(cluster.obstacle(gated), "");
    let member = cluster.add("", "schedulingGroup: {podGroupName: ring}");
    assert!(
        cluster
            .obstacle(member)
            .starts_with("UnsupportedConstraint: kyarn does not evaluate spec.schedulingGroup")
    );
}

#[test]
fn a_pod_with_too_many_terms_or_volumes_is_held_and_asks_nothing() {
    use crate::api::limits::{POD_TERMS, VOLUMES};
    let list = |count: usize, item: &str| {
        let items: Vec<_> = (0..count)
            .map(|number| item.replace('#', &number.to_string()))
            .collect();
        items.join(", ")
    };
    let term = "{topologyKey: k#, labelSelector: {}}";
    let constraint = "{topologyKey: k#, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}";
    let cases: [(&dyn Fn(usize) -> String, usize); 4] = [
        (
            &|count| required("podAffinity", &list(count, term)),
            POD_TERMS,
        ),
        (
            &|count| required("podAntiAffinity", &list(count, term)),
            POD_TERMS,
        ),
        (
            &|count| format!("topologySpreadConstraints: [{}]", list(count, constraint)),
            POD_TERMS,
        ),
        (
            &|count| format!("volumes: [{}]", list(count, "{name: v#}")),
            VOLUMES,
        ),
    ];
    for (spec, most) in cases {
        let mut cluster = Cluster::new();
        let past = cluster.add("", &spec(most + 1));
        assert!(
            cluster
                .obstacle(past)
                .contains(&format!("more than {most} "))
        );
        assert_eq!(cluster.constraints.census.len(), 0);
        let within = cluster.add("", &spec(most));
        assert_eq!(cluster.obstacle(within), "");
    }
}
