//! Reading manifests: their forms, and their faults.

use std::path::Path;

use kyarn::simulate::{Simulation, load};
use serde_json::{Value, json};

use super::{contest, events, report, simulate, yaml};
use crate::scenarios::build::*;
use crate::scenarios::run::{EventType, scenario};

fn outcome(path: &Path) -> String {
    let mut simulation = Simulation::new(load(&[path.into()]).unwrap().manifests);
    simulation.run();
    serde_json::to_string(&simulation.report()).unwrap()
}

#[test]
fn a_file_as_people_save_it_gives_the_same_result() {
    let clean = contest();
    let objects: Vec<Value> = serde_saphyr::from_multiple(&clean).unwrap();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let forms = [
        clean.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
        format!("---\n# nothing\n---\n{clean}\n---\n").into_bytes(),
        serde_saphyr::to_string(&list).unwrap().into_bytes(),
        format!("{list:#}").into_bytes(),
        objects
            .iter()
            .map(|object| format!("{object}\n"))
            .collect::<String>()
            .into_bytes(),
    ];
    let folder = tempfile::tempdir().unwrap();
    let outcomes = forms.map(|bytes| {
        let path = folder.path().join("all.yaml");
        std::fs::write(&path, bytes).unwrap();
        outcome(&path)
    });
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
}

#[test]
fn a_folder_is_read_at_any_depth_in_the_order_of_names() {
    let folder = tempfile::tempdir().unwrap();
    let job = |name| yaml(scenario![app(name, "").workers(1, 1).runs(10)]);
    let files = [
        ("b/deep.yml", job("a-second")),
        ("a.YAML", job("z-first")),
        ("nodes.json", node("n1", 1).json.to_string()),
        ("README.md", "not: [yaml".into()),
        (".git/config.yaml", "not: [yaml".into()),
    ];
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(path, text))
            .unwrap();
    }
    let report = report(&[folder.path().to_str().unwrap()], "");
    assert_eq!(
        events(&report, "Started")
            .iter()
            .map(|it| &it["application"])
            .collect::<Vec<_>>(),
        ["z-first", "a-second"]
    );
}

#[test]
fn a_copy_of_a_busy_cluster_goes_on_from_where_it_was() {
    let work = [
        app("old", "a").master(1).workers(7, 1).runs(100),
        app("new", "b").workers(1, 2).runs(10).at(10),
    ];
    let mut run = scenario![
        nodes(2, 4),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work
    ]
    .start();
    let store = run.at(15).simulation.store();
    let items = json!([
        store.nodes().collect::<Vec<_>>(),
        store.queues().collect::<Vec<_>>(),
        store.applications().collect::<Vec<_>>(),
        store.pods().collect::<Vec<_>>()
    ]);
    let mut items: Vec<_> = items
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|kind| kind.as_array().unwrap().clone())
        .collect();
    for item in &mut items {
        item["metadata"]["managedFields"] =
            json!([{"manager": "kubectl", "fieldsV1": {"f:spec": {".": {}}}}]);
        item["metadata"]["annotations"]["sim.kyarn.io/at"] = "0s".into();
    }
    items[0]["status"]["fromALaterKubernetes"] = true.into();
    let copy =
        serde_saphyr::to_string(&json!({"apiVersion": "v1", "kind": "List", "items": items}))
            .unwrap();

    let expected: Vec<_> = run
        .end()
        .times(EventType::Exited, "old")
        .iter()
        .map(|at| json!(at - 15))
        .collect();
    for year in ["2026", "2031", "2024"] {
        let report = report(
            &["-"],
            &copy.replace("2026-01-01T", &format!("{year}-01-01T")),
        );
        let exits = events(&report, "Exited")
            .into_iter()
            .filter(|event| event["application"] == "old");
        assert_eq!(
            exits.map(|event| event["at"].clone()).collect::<Vec<_>>(),
            expected,
            "{year}: {}",
            report["events"]
        );
        assert_eq!(
            report["applications"][1]["status"]["attempts"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
    }
}

#[test]
fn other_kinds_are_skipped_with_a_note() {
    let others = [
        object("batch/v1", "CronJob", "j"),
        object("argoproj.io/v1alpha1", "Application", "a"),
        object("scheduling.volcano.sh/v1beta1", "Queue", "q"),
    ];
    let outcome = simulate(
        &["-"],
        &yaml(scenario![others, pod("p", 1).spec("schedulerName: other")]),
    );
    for note in [
        "CronJob (batch/v1)",
        "argoproj.io",
        "volcano",
        "no Node",
        "will not start",
    ] {
        assert!(
            outcome.succeeded() && outcome.stderr.contains(note),
            "{note}: {outcome:?}"
        );
    }
}

#[test]
fn every_fault_names_the_file_the_object_the_field_and_the_fix() {
    let job = || app("x", "").workers(1, 1);
    let annotated =
        |object: Object, text: &str| object.metadata(&format!("annotations: {{{text}}}"));
    let faults = [
        (
            queue("q", "wieght: 2"),
            "Queue root.q: spec.wieght: unknown field; did you mean weight?",
        ),
        (queue("q", "maxAmShare: 0.2"), "did you mean maxAMShare?"),
        (
            queue("q", "weight: heavy"),
            "spec.weight: \"heavy\" should be a number",
        ),
        (
            queue("q", "weight: -1"),
            "spec.weight: -1 should be at least 0",
        ),
        (queue("q", "schedulingPolicy: FIFO"), "did you mean fifo?"),
        (
            queue("q", "minRuntime: 30"),
            "spec.minRuntime: 30 should be a duration",
        ),
        (
            queue("q", "maxResources: {memory: 16GB}"),
            "spec.maxResources.memory: \"16GB\" should be a quantity",
        ),
        (
            queue("q", "maxAMShare: 2"),
            "spec.maxAMShare: write a fraction",
        ),
        (
            queue("q", "minResources: {cpu: 4}, maxResources: {cpu: 2}"),
            "the minimum of cpu is above its maximum",
        ),
        (queue("cjmQ", ""), "metadata.name: \"root.cjmQ\" should be"),
        (
            policy("").metadata("name: mine"),
            "set metadata.name to default",
        ),
        (
            app("x", "").metadata("namespace: etl"),
            "Application etl/x: spec: there is nothing to run",
        ),
        (
            job().workers(1, 1),
            "spec.workers[1]: name \"w\" is in the list twice",
        ),
        (
            job().pod_spec("nodeSelecter: {a: b}"),
            "spec.workers[0].template.spec.nodeSelecter: unknown field",
        ),
        (
            job().behaves("run-for", "5s"),
            "annotations[sim.kyarn.io/run-for]: unknown annotation; did you mean runs-for?",
        ),
        (
            job().behaves("runs-for", "5 min"),
            "\"5 min\" is not a duration",
        ),
        (job().exits("1;0"), "write a list like"),
        (
            job().behaves("at", "5s"),
            "belongs in the Application's own metadata",
        ),
        (
            annotated(job(), "sim.kyarn.io/runs-for: 5s"),
            "belongs on a pod or a pod template",
        ),
        (
            annotated(job(), "kyarn.io/at: 5s"),
            "did you mean sim.kyarn.io/at?",
        ),
        (
            annotated(pod("p", 1), "sim.kyarn.io/exit-codes: 1"),
            "put it in quotes",
        ),
        (
            job().at(10).deleted_at(5),
            "5s is before the object is applied",
        ),
        (job().labels("sim.kyarn.io/at: 5s"), "must be an annotation"),
        (
            pod("p", 1).labels("kyarn.io/queeu: a"),
            "did you mean kyarn.io/queue?",
        ),
        (
            pod("p", 1).labels("kyarn.io/user: a@b"),
            "metadata.labels[kyarn.io/user]: \"a@b\" should be",
        ),
        (
            pod("p", "memory: 1GB"),
            "spec.containers[0].resources.limits.memory: \"1GB\" is not a quantity",
        ),
        (
            node("n", 1).merge("/status", json!({"alocatable": {}})),
            "Node n: status.alocatable: unknown field",
        ),
        (
            object("kyarn.io/v1alpha1", "Queu", "q"),
            "did you mean Queue?",
        ),
        (object("v1", "NODE", "n"), "did you mean Node?"),
        (
            object("kyarn.io/v1", "Queue", "q"),
            "write kyarn.io/v1alpha1",
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (number, (object, _)) in faults.iter().enumerate() {
        let path = folder.path().join(format!("{}/{number}.yaml", number / 15));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, yaml(scenario![object.clone()])).unwrap();
    }
    let errors = ["0", "1"]
        .map(|half| format!("{:#}", load(&[folder.path().join(half)]).err().unwrap()))
        .join("\n");
    for (number, (_, fault)) in faults.iter().enumerate() {
        let mut lines = errors
            .lines()
            .filter(|line| line.contains(&format!("/{number}.yaml: ")));
        assert!(
            lines.any(|line| line.contains(fault)),
            "{number}.yaml should say {fault:?}:\n{errors}"
        );
    }
}

#[test]
fn an_edit_is_checked_against_what_it_replaces() {
    let moved = queue("q", "path: other").at(10);
    simulate(&["-"], &yaml(scenario![moved.clone(), queue("q", "")]))
        .refused("spec.path: cannot be changed");
    simulate(
        &["-"],
        &yaml(scenario![moved, queue("q", "").deleted_at(10)]),
    )
    .ok();
}

#[test]
fn what_is_not_a_manifest_is_refused_with_its_place() {
    let deep = "[".repeat(100_000);
    for (input, fault) in [
        ("a: b\nc: [d", "line 2"),
        ("a: 1\na: 2", "line 2"),
        ("a: b", "kind: is missing"),
        ("", "nothing to simulate"),
        (&deep, "standard input"),
    ] {
        let outcome = simulate(&["-"], input);
        assert_eq!(outcome.code, Some(1), "{fault}");
        outcome.refused(fault);
    }
    simulate(&["nowhere.yaml"], "").refused("cannot read nowhere.yaml");
}

#[test]
fn aliases_that_expand_beyond_all_proportion_are_refused() {
    let list = |item: &str, count| format!("[{}]", vec![item; count].join(", "));
    let of_text = format!(
        "a: &a {}\nb: &b {}\nc: {}",
        "x".repeat(200_000),
        list("*a", 200),
        list("*b", 200)
    );
    let of_escapes = of_text
        .replacen("&a ", "&a \"\\n", 1)
        .replacen("\nb:", "\"\nb:", 1);
    let mut of_lists = format!("l0: &l0 {}\n", list("{a: 1}", 9));
    for level in 1..12 {
        of_lists += &format!(
            "l{level}: &l{level} {}\n",
            list(&format!("*l{}", level - 1), 9)
        );
    }
    for input in [of_text, of_escapes, of_lists] {
        let mut limited = std::process::Command::new("sh");
        limited.args([
            "-c",
            "ulimit -d 524288; exec \"$0\" simulate -",
            env!("CARGO_BIN_EXE_kyarn"),
        ]);
        let outcome = crate::support::run_with_input(&mut limited, &input);
        assert_eq!(outcome.code, Some(1), "{}", outcome.stderr);
        outcome.refused("standard input: its aliases expand to far more than the file holds");
    }
}

#[test]
fn a_large_file_may_use_an_anchor_for_every_object() {
    let mut text = "kind: List\napiVersion: v1\nitems:\n- &node {apiVersion: v1, kind: Node, metadata: {name: first}, \
                    status: {allocatable: {cpu: 1}}}\n- &other {apiVersion: v1, kind: ConfigMap}\n"
        .to_owned();
    text += &"- {<<: *other}\n".repeat(51_000);
    text += "- {<<: *node, metadata: {name: last}}\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    assert_eq!(load(&[file.path().into()]).unwrap().manifests.len(), 2);
}
