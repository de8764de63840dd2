//! What is stored: searches, reports, limits, and databases from earlier and later versions. No operator runs.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use kyarn::archive::Kept;
use kyarn::time::Time;
use kyarn::view::{App, Filter, Order, StoredApp, parse_states};
use regex::Regex;
use serde_json::{Value, json};

use super::live::serve;
use super::stage::*;
use crate::support::{
    ControlPlane, History, LINES, Postgres, User, deleted_app, project_path, run, run_with_input,
};

static PLANE: LazyLock<ControlPlane> = LazyLock::new(|| plane("cpu=64,memory=64Gi"));
/// 2026-01-30T00:00:00Z.
const START: i64 = 1_769_731_200;
const QUEUES: [&str; 5] = ["root.a", "root.a2", "root.b.x", "root.b.y", "root.b-c"];
const FOREVER: &str = "--keep-records=36500d";

/// One of several on the control plane, with an admin's rights.
fn admitted(name: &str) -> History {
    PLANE.namespace(name);
    History::new(User::clone(&PLANE), name)
}

fn apps() -> Vec<Value> {
    let mut dice = fastrand::Rng::with_seed(1);
    let app = |number| {
        let owner = (
            ["etl", "bi"][dice.usize(..2)],
            ["mira", "Sam", "o'neil?"][dice.usize(..3)],
            QUEUES[dice.usize(..5)],
        );
        deleted_app(
            number,
            owner,
            START + dice.i64(0..4 * 1440) * 60,
            dice.i64(1..2000) * 60,
        )
    };
    (1..=260).map(app).collect()
}

#[test]
fn both_databases_search_as_the_cluster_does_and_report_what_was_held_when() {
    let (apps, postgres) = (apps(), Postgres::start(&PLANE));
    for name in ["sqlite", "postgres"] {
        let mut history = admitted(name);
        history.flags.push(FOREVER.into());
        if name == "postgres" {
            history.use_postgres(&postgres);
        }
        history.start(&PLANE);
        // No name may make a row that the database refuses, since that would hold up all that follows.
        let noise: String = std::iter::repeat_with(|| fastrand::char('\u{10000}'..))
            .take(511)
            .collect();
        let awkward = deleted_app(
            999,
            ("default", &format!("\0{noise}"), "root.z"),
            START - 86_400 * 90,
            60,
        );
        history.hand_over(
            &PLANE,
            &[apps.as_slice(), &[awkward, json!("garbage")], &apps[..99]].concat(),
        );
        history.hand_over(&PLANE, &apps[200..]);
        assert_eq!(
            json(&history, &PLANE, "app -status default/job-999")["queue"],
            "root.z"
        );
        searches_agree(&history, &apps);
        any_part_of_a_word_is_found(&history);
        reports_agree(&history, &apps);
        a_period_is_replayed(&history, &apps);

        // These are older than the namespace, so they may be an earlier tenant's.
        let tenant = PLANE.editor(name, &[], "etl");
        PLANE.grant(name, "cluster-admin", Some(name));
        assert_eq!(
            json(&history, &tenant, "app -list -appStates ALL -n etl"),
            json!([])
        );
        assert_eq!(json(&history, &tenant, "usage -n etl"), json!([]));

        // The sums of days outlive the records.
        let months = json(&history, &PLANE, "usage --by month --until 2026-03-01");
        history.flags.clear();
        history.flags.push("--keep-records=1h".into());
        history.start(&PLANE);
        PLANE.eventually("the records have expired", || {
            json(
                &history,
                &PLANE,
                "app -list -appStates ALL -A -queue root.b",
            ) == json!([])
        });
        history.hand_over(&PLANE, &apps);
        assert_eq!(
            json(&history, &PLANE, "usage --by month --until 2026-03-01"),
            months
        );
        let page = serve(&history, &PLANE).get("/cluster/apps", &[]).body;
        assert!(!page.contains(r#"<option value="root.b.x""#), "{page}");
        if name == "sqlite" {
            history.execute(INDEX_IS_WHOLE);
        }
    }

    let mut history = admitted("ascii");
    history.use_postgres(&postgres);
    history.execute("CREATE DATABASE ascii ENCODING 'SQL_ASCII' TEMPLATE template0");
    let url = format!(
        "--database={}/ascii",
        postgres.url.rsplit_once('/').unwrap().0
    );
    run(history.command().arg(url)).refused("its encoding is SQL_ASCII");
}

/// It fails unless SQLite's index has the deleted applications, and no others.
const INDEX_IS_WHOLE: &str = "CREATE TEMPORARY TABLE surplus (count CHECK (count = 0)); INSERT INTO surplus \
    SELECT (SELECT COUNT(DISTINCT doc) FROM trigram_uses) - (SELECT COUNT(*) FROM applications WHERE gone > 0)";

/// Whatever its length and its characters, and wherever in the text it is.
fn any_part_of_a_word_is_found(history: &History) {
    let texts = [
        r#"a'b"c\d"#,
        "50%_&|!(x):*",
        "日本語のÉté😀",
        "abcab bcabd",
        "abcabd",
        "NEAR^+-¤",
    ];
    let app = |(number, text): (usize, &&str)| {
        let mut app = deleted_app(
            900 + number,
            ("default", "noor", "root.z"),
            START - 86_400 * 90,
            60,
        );
        let name = format!("odd-{number}");
        app["object"]["metadata"]["name"] = name.into();
        app["object"]["status"]["diagnostics"] = (*text).into();
        app
    };
    let stored: Vec<_> = texts.iter().enumerate().map(app).collect();
    history.hand_over(&PLANE, &stored);
    let shown = |app: &Value| serde_json::from_value::<Kept<StoredApp>>(app.clone()).unwrap();
    let apps: Vec<_> = stored
        .iter()
        .map(|it| Arc::new(App::from(shown(it))))
        .collect();
    let mut searches = BTreeSet::from([
        "nowhere".to_owned(),
        "zq".into(),
        "é 本".into(),
        "abc abd".into(),
    ]);
    for text in texts {
        let characters: Vec<_> = text.chars().collect();
        searches.insert(text.into());
        for length in 1..=3 {
            let parts = characters.windows(length).map(String::from_iter);
            // The last of each length, and those that a query language may take for its own.
            let is_odd = |it: &String| {
                text.ends_with(it) || it.starts_with(['\'', '"', '\\', '%', '&', ':', '本'])
            };
            searches.extend(parts.filter(is_odd));
        }
    }
    let (server, link) = (
        serve(history, &PLANE),
        Regex::new("/cluster/apps/default/(odd-.)").unwrap(),
    );
    for search in searches {
        let query = serde_urlencoded::to_string([("search", &search)]).unwrap();
        let page = server
            .get(&format!("/cluster/apps?queue=root.z&{query}"), &[])
            .body;
        let found: BTreeSet<_> = link
            .captures_iter(&page)
            .map(|it| it[1].to_owned())
            .collect();
        let filter = Filter {
            words: search.split(' ').map(String::from).collect(),
            ..Filter::default()
        };
        let wanted = filter
            .apply(&apps)
            .iter()
            .map(|it| it.name.clone())
            .collect();
        assert_eq!(found, wanted, "{search}");
        assert!(!page.contains("left out"), "{search}: {page}");
    }
    assert_says(
        &server.get("/cluster/apps?search=zq", &[]).body,
        &[
            r#"<option value="root.b.x""#,
            r#"<option value="root.b""#,
            r#"<option value="Sam""#,
        ],
    );
}

fn searches_agree(history: &History, apps: &[Value]) {
    let shown = |app: &Value| serde_json::from_value::<Kept<StoredApp>>(app.clone()).unwrap();
    let apps: Vec<_> = apps
        .iter()
        .map(|app| Arc::new(App::from(shown(app))))
        .collect();
    let names = |filter: Filter, order: Order| {
        let mut found = filter.apply(&apps);
        order.sort(&mut found, Time(0));
        assert!(!found.is_empty(), "{filter:?}");
        found.iter().map(|app| app.name.clone()).collect::<Vec<_>>()
    };
    let one = |text: &str| vec![text.to_owned()];
    let all = Filter::default;
    let states = parse_states(&["FAILED".into(), "KILLED".into()]).unwrap();
    for (flags, filter) in [
        (
            "ALL -queue root.a",
            Filter {
                queues: one("a"),
                ..all()
            },
        ),
        (
            "ALL -queue b",
            Filter {
                queues: one("b"),
                ..all()
            },
        ),
        (
            "ALL -user o'neil?",
            Filter {
                users: one("o'neil?"),
                ..all()
            },
        ),
        (
            "ALL -appTags TEAM=t3 -appTypes yarn",
            Filter {
                tags: one("team=t3"),
                ..all()
            },
        ),
        (
            "FAILED,KILLED -user Sam",
            Filter {
                states,
                users: one("Sam"),
                ..all()
            },
        ),
    ] {
        let found = json(
            history,
            &PLANE,
            &format!("app -list -A --deleted 7 -appStates {flags}"),
        );
        let mut wanted = names(filter, Order::Started);
        wanted.truncate(7);
        let mut found = each(&found, "name");
        found.retain(|name| name.starts_with("job-"));
        assert_eq!(found, wanted, "{flags}");
    }
    let (server, link) = (
        serve(history, &PLANE),
        Regex::new(r#"/cluster/apps/\w+/(job-\d+)["?]"#).unwrap(),
    );
    let on_page = |query: &str| {
        let page = server.get(&format!("/cluster/apps?{query}"), &[]).body;
        link.captures_iter(&page)
            .map(|it| it[1].to_owned())
            .collect::<Vec<_>>()
    };
    let mut spark = deleted_app(998, ("default", "noor", "root.z"), START - 86_400 * 90, 60);
    spark["object"]["metadata"]["name"] = "pythonpi-0123456789".into();
    spark["object"]["spec"]["source"] = json!({"kind": "Spark", "name": "spark-0a1b"});
    history.hand_over(&PLANE, &[spark]);
    for name in ["PythonPi", "spark-0a1b"] {
        let found = server
            .get(&format!("/ws/v1/cluster/apps?name={name}"), &[])
            .json();
        assert_eq!(each(&found["apps"]["app"], "name"), ["pythonpi-0123456789"]);
    }
    let words = vec!["SAM".into(), "job-1".into()];
    assert_eq!(
        on_page("search=SAM+job-1"),
        names(Filter { words, ..all() }, Order::Started)
    );
    // More match than a first page reads, so the database's order decides which are there.
    for (sort, order) in [
        ("name", Order::Name),
        ("user", Order::User),
        ("state", Order::State),
        ("elapsed", Order::Elapsed),
    ] {
        let mut wanted = names(all(), order);
        let query = format!("search=job-&sort={sort}");
        let is_ours = |name: &String| name != "job-999";
        let first: Vec<_> = on_page(&query).into_iter().filter(is_ours).collect();
        assert!(
            first.len() >= 49 && wanted.starts_with(&first),
            "{sort}: {first:?}"
        );
        wanted.reverse();
        let last: Vec<_> = on_page(&(query + "&reverse=true"))
            .into_iter()
            .filter(is_ours)
            .collect();
        assert!(
            last.len() >= 49 && wanted.starts_with(&last),
            "{sort}: {last:?}"
        );
    }
}

/// Counts minute by minute, with none of kyarn's code.
fn reports_agree(history: &History, apps: &[Value]) {
    let second = |time: &str| time.parse::<jiff::Timestamp>().unwrap().as_second();
    for (by, since, until, queue) in [
        (
            "day,queue",
            "2026-01-01T00:00:00Z",
            "2026-03-01T00:00:00Z",
            "root",
        ),
        (
            "month,user",
            "2026-01-30T09:20:00Z",
            "2026-02-02T17:45:00Z",
            "root.b",
        ),
        (
            "namespace",
            "2026-01-31T10:10:00Z",
            "2026-01-31T10:40:00Z",
            "root",
        ),
        (
            "application,day",
            "2026-01-31T00:00:00Z",
            "2026-02-02T00:00:00Z",
            "root.a",
        ),
    ] {
        let (period, mut wanted) = (
            second(since)..second(until),
            BTreeMap::<_, (i64, f64)>::new(),
        );
        for app in apps {
            let text = |pointer: &str| app["object"].pointer(pointer).unwrap().as_str().unwrap();
            if !format!("{}.", text("/status/queue")).starts_with(&format!("{queue}.")) {
                continue;
            }
            let key = |at: i64| {
                let date = jiff::Timestamp::from_second(at).unwrap().to_string();
                let value = |part| match part {
                    "day" => date[..10].to_owned(),
                    "month" => date[..7].to_owned(),
                    "queue" => text("/status/queue").into(),
                    "user" => text("/spec/user").into(),
                    "namespace" => text("/metadata/namespace").into(),
                    _ => format!("{}/{}", text("/metadata/namespace"), text("/metadata/name")),
                };
                by.split(',').map(value).collect::<Vec<_>>()
            };
            let end = second(text("/status/finishTime"));
            let mut days = BTreeMap::<i64, f64>::new();
            for minute in (second(text("/status/startTime"))..end)
                .step_by(60)
                .filter(|it| period.contains(it))
            {
                *days.entry(minute / 86_400).or_default() += 60.0;
            }
            for (day, seconds) in days {
                wanted.entry(key(day * 86_400)).or_default().1 += seconds;
            }
            if period.contains(&end) {
                wanted.entry(key(end)).or_default().0 += 1;
            }
        }
        let line = format!("usage --by {by} --since {since} --until {until} --queue {queue}");
        let rows = json(history, &PLANE, &line);
        let found = rows.as_array().unwrap().iter().map(|row| {
            let key = by
                .split(',')
                .map(|part| row[part].as_str().unwrap().to_owned());
            (
                key.collect(),
                (row["applications"].as_i64().unwrap(), cpu_seconds(row)),
            )
        });
        assert!(!wanted.is_empty());
        assert_eq!(found.collect::<BTreeMap<Vec<_>, _>>(), wanted, "{line}");
    }
}

fn a_period_is_replayed(history: &History, apps: &[Value]) {
    let (since, until) = ("2026-01-31T00:00:00Z", "2026-01-31T03:00:00Z");
    let statuses = apps.iter().map(|app| &app["object"]["status"]);
    let wanted: Vec<_> = statuses
        .filter(|it| (since..until).contains(&it["startTime"].as_str().unwrap()))
        .collect();
    let replay = |cpus: u32| {
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}, "status": {"allocatable": {"cpu": cpus, "memory": "64Gi"}}});
        let queue = |path| json!({"apiVersion": "kyarn.io/v1alpha1", "kind": "Queue", "metadata": {"name": path}, "spec": {}});
        let manifests = QUEUES
            .map(queue)
            .into_iter()
            .chain([node])
            .map(|it| format!("---\n{it}\n"));
        let mut simulate = history.client(&PLANE);
        simulate.args([
            "simulate",
            "-",
            "-o",
            "json",
            "--replay-since",
            since,
            "--replay-until",
            until,
        ]);
        serde_json::from_str::<Value>(
            &run_with_input(&mut simulate, &manifests.collect::<String>()).ok(),
        )
        .unwrap()
    };
    let longest_wait = |result: &Value| {
        let queues = result["replay"]["queues"].as_object().unwrap().values();
        queues
            .map(|it| it["replayed"]["longestWaitSeconds"].as_f64().unwrap())
            .fold(0.0, f64::max)
    };
    let (roomy, tight) = (replay(64), replay(2));
    let replayed = roomy["applications"].as_array().unwrap();
    assert!(
        wanted.len() > 2 && replayed.len() == wanted.len(),
        "{roomy}"
    );
    assert_close(
        replayed.iter().map(|it| cpu_seconds(&it["status"])).sum(),
        wanted.into_iter().map(cpu_seconds).sum(),
    );
    assert!(
        longest_wait(&roomy) == 0.0 && longest_wait(&tight) > 60.0,
        "{}",
        tight["replay"]
    );
}

/// The fixture is what version 1 of the schema held. It is never made again.
#[test]
fn a_database_of_the_first_version_opens_and_one_of_a_later_version_is_refused() {
    let fixture = project_path("tests/fixtures/history");
    let mut history = admitted("upgrade");
    history
        .flags
        .extend([FOREVER.into(), "--keep-logs=36500d".into()]);
    history.execute(&std::fs::read_to_string(fixture.join("version-1.sql")).unwrap());
    run(Command::new("cp")
        .arg("-r")
        .arg(fixture.join("logs"))
        .arg(&history.data))
    .ok();
    history.start(&PLANE);
    let app = json(&history, &PLANE, "app -status etl/long");
    assert_eq!(
        (&app["state"], &app["preemptedPods"]),
        (&"KILLED".into(), &1.into())
    );
    let victim = app["preemptions"][0]["pod"].as_str().unwrap();
    let logs = history.kyarn(&PLANE, &format!("logs etl/long --container-id {victim}"));
    assert_says(&logs.ok(), &[&format!("{victim} stops")]);
    let by_pod = json(&history, &PLANE, &format!("explain etl/{victim}"));
    assert_eq!(by_pod["application"], "etl/long");
    assert_says(
        &serve(&history, &PLANE)
            .get("/cluster/apps?search=later", &[])
            .body,
        &["/cluster/apps/etl/long", r#"<option value="root.urgent""#],
    );
    // Its row leads to it by id, since another may take its name.
    let (server, id) = (
        serve(&history, &PLANE),
        app["applicationId"].as_str().unwrap(),
    );
    let link = format!("/cluster/apps/etl/long?id={id}");
    assert_says(
        &server.get("/cluster/apps?search=later", &[]).body,
        &[&link],
    );
    let by_other_name = server.get(&link.replace("long", "other"), &[]).body;
    assert_says(&by_other_name, &[id, "root.later"]);
    let usage = json(&history, &PLANE, "usage -n etl");
    assert_eq!(each(&usage, "queue"), ["root.batch", "root.later"]);
    assert_close(
        cpu_seconds(&usage[0]) + cpu_seconds(&usage[1]),
        cpu_seconds(&app),
    );

    run(&mut history.command()).refused("another kyarn history is using it");
    history.kill();
    history.execute("UPDATE _sqlx_migrations SET version = 99 WHERE version = 2");
    run(&mut history.command()).refused("version 99, from a later kyarn");
    let other = run(history
        .command()
        .arg("--database=mysql://kyarn:hunter2@127.0.0.1/kyarn"));
    assert!(
        !other
            .refused("must be a URL such as postgres://")
            .contains(SECRET)
    );
    run(history.command().arg("--log-size=10")).refused("less than 1Ki");
}

/// An application with one pod, as the operator would have left them, which prints some lines and ends.
fn print(reference: &str, number: usize, lines: u32) {
    let (namespace, name) = reference.split_once('/').unwrap();
    let id = format!("application_5_{number:04}");
    let app = PLANE.create("yapp", &tasks(reference, "logs", 1, json!({})));
    PLANE.patch_status("yapp", reference, &json!({"applicationId": id}));
    let owner = json!({
        "apiVersion": "kyarn.io/v1alpha1", "kind": "Application", "name": name, "uid": app["metadata"]["uid"], "controller": true,
    });
    let metadata = json!({
        "namespace": namespace, "name": name, "labels": {"kyarn.io/application": name}, "ownerReferences": [owner],
        "annotations": {LINES: lines.to_string(), "sim.kyarn.io/runs-for": "1ms"},
    });
    let spec = json!({"schedulerName": "kyarn", "nodeName": "node-1", "containers": [{"name": "main", "image": "job"}]});
    let pod = PLANE.create("pod", &json!({"metadata": metadata, "spec": spec}));
    let charge = json!({
        "pod": pod["metadata"]["uid"], "application": name, "applicationId": id, "queue": "root.logs", "role": "task", "own": true,
    });
    PLANE.patch(
        "pod",
        reference,
        &json!({"metadata": {"annotations": {"kyarn.io/charge": charge.to_string()}}}),
    );
    PLANE.wait_for("pod", reference, "/status/phase", "Succeeded");
}

#[test]
fn a_long_log_keeps_its_end_and_a_noisy_namespace_loses_only_its_own_oldest() {
    let mut history = admitted("limits");
    history.flags = ["--log-size=8Ki", "--all-logs-size=16Ki"]
        .map(String::from)
        .into();
    history.start(&PLANE);
    let apps = [
        "quiet/first",
        "noisy/n1",
        "noisy/n2",
        "noisy/n3",
        "noisy/n4",
    ];
    for (number, reference) in apps.into_iter().enumerate() {
        let namespace = reference.split_once('/').unwrap().0;
        PLANE.namespace(namespace);
        print(reference, number + 1, if number == 0 { 3 } else { 1000 });
        let uid = PLANE.get("pod", reference)["metadata"]["uid"].take();
        let file = format!("logs/{namespace}/{}/main.gz", uid.as_str().unwrap());
        PLANE.eventually("its log is stored", || history.data.join(&file).exists());
        delete(&PLANE, reference);
    }
    PLANE.eventually("the oldest noise is gone", || {
        history
            .kyarn(&PLANE, "logs noisy/n1")
            .stderr
            .contains("has dropped its log to make room")
    });
    assert_says(
        &history.kyarn(&PLANE, "logs quiet/first --raw").ok(),
        &["first starts\n1 ", "first stops\n"],
    );
    let end = history.kyarn(&PLANE, "logs noisy/n4 --raw").ok();
    let (note, kept) = end.split_once('\n').unwrap();
    let whole: usize = (1..=1000)
        .map(|line| line.to_string().len() + 34)
        .sum::<usize>()
        + "n4 starts\nn4 stops\n".len();
    assert_eq!(
        note,
        format!(
            "[kyarn: the first {} bytes of this log were not kept]",
            whole - kept.len()
        )
    );
    assert!((8192 - 40..=8192).contains(&kept.len()) && kept.ends_with("n4 stops\n"));
    let numbers = kept
        .lines()
        .filter_map(|line| line.split(' ').next()?.parse::<usize>().ok());
    assert!(
        numbers.rev().eq((1002 - kept.lines().count()..=1000).rev()),
        "{kept}"
    );
}
