//! Pages and reports from a history of a million applications, through `kyarn serve` and `kyarn usage`.
//!
//! One day's applications go in as the operator would hand them over. SQL then copies that day to the days before.

use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::Options;
use crate::support::{
    ControlPlane, History, PATIENCE, Postgres, deleted_app, free_address, http_get, poll,
};
use crate::table::{Row, Target, count};

const DAYS: usize = 100;
const EACH_DAY: usize = 10_000;
const USERS: usize = 500;
/// 2026-04-10T00:00:00Z. With the days before it, it covers all of March.
const LAST_DAY: i64 = 1_775_779_200;
const SECONDS_HELD: i64 = 600;

/// What each shows, its query, and whether it finds a full page.
const PAGES: [(&str, &str, bool); 9] = [
    ("a user", "user=user7", true),
    (
        "a large queue, failed",
        "queue=root.dept3&state=FAILED",
        true,
    ),
    ("a small queue", "queue=root.dept9.team499", true),
    (
        "a user and a queue with nothing in common",
        "user=user7&queue=root.dept3",
        false,
    ),
    ("a common word", "search=dept3", true),
    ("a word that is nowhere", "search=nowhere", false),
    ("two letters that are nowhere", "search=zq", false),
    (
        "a rare word, an id",
        "search=application_1767225600000_0077",
        true,
    ),
    (
        "a large queue, by elapsed time",
        "queue=root.dept3&sort=elapsed",
        true,
    ),
];
const REPORTS: [(&str, &str); 2] = [
    (
        "by queue and user",
        "--by queue,user --since 2026-03-01 --until 2026-04-01",
    ),
    (
        "by day, from 23:00 UTC",
        "--by day --since 2026-02-28T23:00:00Z --until 2026-03-31T23:00:00Z",
    ),
];

pub fn run(options: &Options) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for database in ["SQLite", "PostgreSQL"] {
        let builder = ControlPlane::builder().without_audit().without_kubelet();
        let plane = builder.value("history.enabled", &true.into()).start();
        let postgres = (database == "PostgreSQL").then(|| Postgres::start(&plane));
        let mut history = History::of_chart(&plane);
        history.flags.push("--keep-records=36500d".into());
        postgres.iter().for_each(|it| history.use_postgres(it));
        let each_day = options.scaled(EACH_DAY);
        fill(&plane, &mut history, each_day, postgres.is_some());
        let title = format!("History of {}, {database}", count(each_day * DAYS));
        rows.extend(measure(options, &plane, &history, &title, each_day)?);
    }
    Ok(rows)
}

fn fill(plane: &ControlPlane, history: &mut History, each_day: usize, is_postgres: bool) {
    let mut dice = fastrand::Rng::with_seed(1);
    let app = |number: usize| {
        // Each user has a queue, and a department has a tenth of them and five namespaces.
        let user = if number <= USERS {
            number - 1
        } else {
            dice.usize(..USERS)
        };
        let (namespace, queue) = (
            format!("space{}", user % 50),
            format!("root.dept{}.team{user}", user % 10),
        );
        let start = LAST_DAY + dice.i64(0..86_400 - SECONDS_HELD);
        deleted_app(
            number,
            (&namespace, &format!("user{user}"), &queue),
            start,
            SECONDS_HELD,
        )
    };
    let (apps, start): (Vec<_>, _) = ((1..=each_day).map(app).collect(), Instant::now());
    history.start(plane);
    history.hand_over(plane, &apps);
    eprintln!("  stored {each_day} in {:.1?}", start.elapsed());
    history.kill();
    let shifts = (1..DAYS)
        .rev()
        .map(|day| format!("('-{day}', {})", day * 86_400_000));
    let shifts = shifts.collect::<Vec<_>>().join(",");
    let mut script = format!(
        "BEGIN; CREATE TEMPORARY TABLE shifts (mark TEXT, back BIGINT); INSERT INTO shifts VALUES {shifts};"
    );
    for (table, columns) in [
        (
            "applications",
            "uid || mark, id || mark, namespace, name || mark, alias, username, queue, kind, state, final_status, priority, \
             progress, started - back, finished - back, deleted - back, gone, active, words",
        ),
        (
            "records",
            "uid || mark, version, replace(record, uid, uid || mark), ledger",
        ),
        ("tags", "uid || mark, tag"),
        (
            "charges",
            "uid || mark, hour - back, queue, resource, since - back, until - back, seconds",
        ),
        (
            "days",
            "day - back, namespace, username, queue, resource, amount",
        ),
    ] {
        script += &format!("INSERT INTO {table} SELECT {columns} FROM shifts CROSS JOIN {table};");
    }
    match is_postgres {
        // As its own background process would have, over those days.
        true => [&(script + "COMMIT"), "VACUUM ANALYZE"].map(|sql| history.execute(sql)),
        false => [
            &format!("PRAGMA cache_size = -2000000; {script} COMMIT"),
            "PRAGMA wal_checkpoint(TRUNCATE)",
        ]
        .map(|sql| history.execute(sql)),
    };
    eprintln!("  filled in {:.1?}", start.elapsed());
    history.start(plane);
}

fn measure(
    options: &Options,
    plane: &ControlPlane,
    history: &History,
    title: &str,
    each_day: usize,
) -> Result<Vec<Row>> {
    let timed = |work: &dyn Fn() -> Result<()>| {
        work()?;
        let round = |_| {
            let start = Instant::now();
            work().map(|()| start.elapsed().as_secs_f64() * 1000.0)
        };
        (0..options.rounds).map(round).collect::<Result<Vec<_>>>()
    };
    let (address, mut serve) = (free_address(), history.client(plane));
    serve
        .args(["serve", "--listen", &address.to_string()])
        .stderr(Stdio::null());
    // It ends with the control plane.
    plane.script("adopt", &[&serve.spawn()?.id().to_string()]);
    poll(PATIENCE, || http_get(address, "/healthz")).context("kyarn serve does not answer")?;
    let mut rows = Vec::new();
    for (name, query, is_full) in PAGES {
        let times = timed(&|| {
            let (_, page) =
                http_get(address, &format!("/cluster/apps?{query}")).context("no page")?;
            let shown = page.matches("data-row=").count();
            ensure!(
                shown == if is_full { 50 } else { 0 } && !page.contains("left out"),
                "{query} shows {shown}"
            );
            Ok(())
        })?;
        rows.push(
            Row::new(format!("{title}: page of {name}"), "ms", times).target(Target::AtMost(200.0)),
        );
    }
    for (name, flags) in REPORTS {
        let times = timed(&|| {
            let printed = history.kyarn(plane, &format!("usage -o json {flags}")).ok();
            let lines: Vec<Value> = serde_json::from_str(&printed)?;
            let sum = |pointer| {
                lines
                    .iter()
                    .filter_map(|it| it.pointer(pointer)?.as_f64())
                    .sum::<f64>()
            };
            let (apps, seconds) = (sum("/applications"), sum("/resourceSeconds/cpu"));
            let is_right = apps == (31 * each_day) as f64
                && (seconds - apps * SECONDS_HELD as f64).abs() < 1.0;
            ensure!(
                is_right,
                "{flags} gives {apps} applications and {seconds} CPU-seconds"
            );
            Ok(())
        })?;
        rows.push(
            Row::new(format!("{title}: a month {name}"), "ms", times)
                .target(Target::AtMost(2000.0)),
        );
    }
    Ok(rows)
}
