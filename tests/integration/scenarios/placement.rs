//! Which queue an application gets, and who may use it.

use super::build::*;
use super::run::*;

fn job(name: &str, queue: &str, spec: &str) -> Object {
    app(name, queue).spec(spec).workers(1, 1).runs(60)
}

fn rules(list: &str) -> [Object; 2] {
    [node("n1", 20), policy(&format!("placementRules: [{list}]"))]
}

#[test]
fn with_no_rules_an_application_gets_the_queue_it_names_or_the_default() {
    let work = [
        job("short", "p.a", ""),
        job("full", "root.p.a", ""),
        job("none", "", ""),
    ];
    scenario![node("n1", 20), queue("p.a", ""), work].check(|run| {
        assert_eq!(
            run.at(1).placed(["short", "full", "none"]),
            ["root.p.a", "root.p.a", "root.default"]
        )
    });
}

#[test]
fn an_unknown_queue_is_waited_for_a_while() {
    scenario![
        node("n1", 20),
        job("early", "late", ""),
        job("typo", "nope", ""),
        queue("late", "").at(5)
    ]
    .check(|run| {
        assert_eq!(run.at(2).waits("typo"), Some(WaitReason::QueueNotFound));
        run.end().assert_failed("typo", "nope");
        assert_eq!(run.starts("early"), [5]);
    });
}

#[test]
fn a_parent_takes_no_applications() {
    let work = [job("implied", "p", ""), job("typed", "t", "")];
    scenario![
        node("n1", 20),
        queue("p.a", ""),
        queue("t", "type: Parent"),
        work
    ]
    .check(|run| {
        run.at(1).end().assert_failed("implied", "root.p");
        run.assert_failed("typed", "root.t");
    });
}

#[test]
fn a_path_gives_a_queue_a_name_that_no_object_may_have() {
    let work = [job("upper", "cjmQ", ""), job("under", "root.ad_hoc", "")];
    scenario![
        node("n1", 20),
        queue("one", "path: cjmQ"),
        queue("two", "path: root.ad_hoc"),
        work
    ]
    .check(|run| assert_eq!(run.at(1).used(["cjmQ", "ad_hoc"]), [1.0, 1.0]));
}

#[test]
fn specified_passes_on_default_and_on_a_missing_queue_that_it_may_not_make() {
    let work = [
        job("named", "a", "user: u"),
        job("missing", "b", "user: u"),
        job("default", "default", "user: u"),
    ];
    scenario![
        rules("{name: specified, create: false}, {name: user}"),
        queue("a", ""),
        work
    ]
    .check(|run| {
        assert_eq!(
            run.at(1).placed(["named", "missing", "default"]),
            ["root.a", "root.u", "root.u"]
        );
        assert!(
            run.status("missing")
                .placed_by
                .as_ref()
                .unwrap()
                .contains("user")
        );
    });
}

#[test]
fn dots_in_names_of_users_and_groups_are_spelt_out() {
    let work = [
        job("user", "", "user: mira.k"),
        job("group", "", "groups: [data.eng, other]"),
    ];
    scenario![
        rules("{name: user}, {name: primaryGroup}, {name: reject}"),
        work
    ]
    .check(|run| {
        assert_eq!(
            run.at(1).placed(["user", "group"]),
            ["root.mira_dot_k", "root.data_dot_eng"]
        )
    });
}

#[test]
fn a_secondary_group_counts_only_if_its_queue_exists() {
    let work = [
        job("found", "", "groups: [x, z, b, c]"),
        job("none", "", "groups: [x, z]"),
    ];
    scenario![
        rules("{name: secondaryGroupExistingQueue}, {name: default, queue: rest}"),
        queues(&["a", "b", "c"], ""),
        work
    ]
    .check(|run| assert_eq!(run.at(1).placed(["found", "none"]), ["root.b", "root.rest"]));
}

#[test]
fn a_users_queue_can_be_nested_below_the_groups() {
    let work = [
        job("nested", "", "user: mira, groups: [bi]"),
        job("leaf", "", "user: omar, groups: [ops]"),
    ];
    let nested =
        rules("{name: user, parent: {name: primaryGroup, create: false}}, {name: default}");
    scenario![nested, queue("bi", "type: Parent"), queue("ops", ""), work].check(|run| {
        assert_eq!(
            run.at(1).placed(["nested", "leaf"]),
            ["root.bi.mira", "root.default"]
        )
    });
}

#[test]
fn the_namespace_can_name_the_queue() {
    let work = job("x", "", "").metadata("namespace: etl");
    scenario![
        rules("{name: namespace, parent: {name: default, queue: teams}}"),
        work
    ]
    .check(|run| assert_eq!(run.at(1).placed(["x"]), ["root.teams.etl"]));
}

#[test]
fn a_rule_with_a_match_maps_only_those_it_names_and_reject_ends_the_list() {
    let work = [
        job("bi", "", "groups: [x, bi]"),
        job("other", "", "groups: [x]"),
    ];
    scenario![
        rules("{name: default, queue: bi, match: {groups: [bi]}}, {name: reject}"),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(1).placed(["bi"]), ["root.bi"]);
        run.end().assert_failed("other", "reject");
    });
}

#[test]
fn nothing_is_made_below_a_leaf() {
    scenario![
        rules("{name: specified}, {name: default}"),
        queue("leaf", ""),
        job("x", "leaf.below", "")
    ]
    .check(|run| {
        run.at(1).assert_failed("x", "root.leaf is a leaf");
        assert!(run.find_queue("leaf.below").is_none());
    });
}

#[test]
fn a_made_queue_is_an_object_until_it_is_idle() {
    scenario![rules("{name: user}"), job("x", "", "user: Mira_K")].check(|run| {
        assert_eq!(run.at(10).used(["Mira_K"]), [1.0]);
        assert!(run.at(61).end().find_queue("Mira_K").is_none());
    });
}

#[test]
fn a_made_queue_gives_way_to_a_declared_one() {
    let declared = queue("other-name", "path: root.mira, maxResources: {cpu: 2}").at(10);
    let work = app("x", "").spec("user: mira").workers(40, 1).runs(20);
    scenario![rules("{name: user}"), declared, work].check(|run| {
        assert_eq!(run.at(5).at(25).pods(["x"]), [2]);
        assert_eq!(
            run.end()
                .simulation
                .store()
                .queues()
                .filter(|queue| queue.path() == "root.mira")
                .count(),
            1
        );
    });
}

#[test]
fn an_application_stays_where_it_was_placed_when_the_rules_change() {
    let later = policy("placementRules: [{name: default, queue: b}]").at(10);
    scenario![
        rules("{name: default, queue: a}"),
        later,
        job("old", "", ""),
        job("new", "", "").at(20)
    ]
    .check(|run| {
        assert_eq!(
            run.at(15).at(30).placed(["old", "new"]),
            ["root.a", "root.b"]
        )
    });
}

#[test]
fn nothing_is_restricted_until_root_is() {
    scenario![
        node("n1", 20),
        queue("q", "aclSubmitApps: {users: [mira]}"),
        job("x", "q", "user: omar")
    ]
    .check(|run| run.at(1).assert_all_finish());
}

#[test]
fn a_match_on_the_queue_or_an_ancestor_admits() {
    let tree = [
        queue(
            "root",
            "aclSubmitApps: {}, aclAdministerApps: {groups: [ops]}",
        ),
        queue("p", "aclSubmitApps: {groups: [bi]}"),
        queue("p.q", "aclSubmitApps: {users: [mira], namespaces: [etl]}"),
        queue("open", "aclSubmitApps: {users: ['*']}"),
    ];
    let admitted = [
        job("user", "p.q", "user: mira"),
        job("group", "p.q", "user: omar, groups: [x, bi]"),
        job("admin", "p.q", "user: omar, groups: [ops]"),
        job("namespace", "p.q", "").metadata("namespace: etl"),
        job("anybody", "open", ""),
    ];
    scenario![
        node("n1", 20),
        tree,
        admitted,
        job("stranger", "p.q", "user: omar"),
        job("nobody", "p.q", "")
    ]
    .check(|run| {
        assert_eq!(
            run.at(1)
                .pods(["user", "group", "admin", "namespace", "anybody"]),
            [1; 5]
        );
        run.end().assert_failed("stranger", "omar");
        run.assert_failed("nobody", "root.p.q");
    });
}

#[test]
fn a_pod_states_its_queue_or_takes_that_of_its_namespace() {
    let namespace = object("v1", "Namespace", "etl").labels("kyarn.io/queue: a");
    let work = [
        pod("plain", 1),
        pod("stated", 2).labels("kyarn.io/queue: b"),
    ]
    .map(|pod| pod.metadata("namespace: etl").runs(60));
    scenario![node("n1", 20), queues(&["a", "b"], ""), namespace, work].check(|run| {
        assert_eq!(run.at(1).used(["a", "b"]), [1.0, 2.0]);
        run.assert_all_finish();
    });
}

#[test]
fn executors_follow_their_driver() {
    let spark = |name, role: &str| {
        pod(name, 1).labels(&format!("spark-app-selector: spark-1, spark-role: {role}"))
    };
    let driver = spark("pi-driver", "driver")
        .metadata("uid: driver-uid")
        .labels("kyarn.io/queue: a");
    let owner = "ownerReferences: [{apiVersion: v1, kind: Pod, name: pi-driver, uid: driver-uid, controller: true}]";
    let executors = ["e1", "e2"].map(|name| spark(name, "executor").metadata(owner).at(5));
    scenario![node("n1", 20), queue("a", ""), driver, executors].check(|run| {
        assert_eq!(
            (
                run.at(2).at(10).used(["a"]),
                run.am_used(["a"]),
                run.queue("a").running_apps
            ),
            ([3.0], [1.0], 1)
        );
    });
}

#[test]
fn work_with_no_user_gets_the_default_queue_where_the_last_rule_goes_by_user() {
    scenario![
        rules("{name: specified}, {name: user}"),
        job("none", "", ""),
        job("default", "default", "")
    ]
    .check(|run| assert_eq!(run.at(1).placed(["none", "default"]), ["root.default"; 2]));
}
