//! Output in the very form that `yarn` gives it, for scripts that count its lines and cut at its tabs.

use std::fmt::Write;
use std::sync::Arc;

use crate::api::{self, Amounts, Attempt, CPU, MEMORY, labels};
use crate::client::now;
use crate::escape::one_line;
use crate::time::Time;
use crate::view::sheet::{Cell, Fields};
use crate::view::units::{megabytes, resource_seconds, timeout_text, vcores};
use crate::view::{App, Container, NodeView, QueueTree, QueueView, ids, report};
use crate::yarn::STATES;

/// YARN's word for what it cannot tell.
pub const UNKNOWN: &str = "N/A";
const STATES_BY_DEFAULT: [&str; 3] = ["SUBMITTED", "ACCEPTED", "RUNNING"];
const UTILIZATION: [&str; 2] = [
    "Resource Utilization by Node",
    "Resource Utilization by Containers",
];

#[derive(clap::Args)]
#[group(id = "style")]
pub struct Style {
    /// Print as yarn does, and look in every namespace that you may read. A link to kyarn named yarn implies it
    #[arg(long)]
    pub like_yarn: bool,
    /// The address of `kyarn serve`, for tracking URLs
    #[arg(long, value_name = "URL", env = "KYARN_WEB_URL")]
    web_url: Option<String>,
}

impl Style {
    pub fn tracking_url(&self, app: &App) -> String {
        let site = self.web_url.as_deref().filter(|url| !url.is_empty());
        or_unknown(app.tracking_url(site))
    }
}

fn or_unknown(text: Option<impl ToString>) -> String {
    let text = text.map(|it| it.to_string()).filter(|it| !it.is_empty());
    text.unwrap_or(UNKNOWN.into())
}

/// Each column has its heading and its least width, and is set to the right.
fn line<const N: usize>(columns: &[(&str, usize); N], cells: [impl AsRef<str>; N]) -> String {
    let cells = cells.iter().zip(columns);
    let cells = cells.map(|(cell, &(_, width))| {
        format!("{:>width$}", or_unknown(Some(one_line(cell.as_ref()))))
    });
    cells.collect::<Vec<_>>().join("\t") + "\n"
}

fn table<const N: usize>(
    columns: &[(&str, usize); N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows = rows.map(|row| line(columns, row));
    line(columns, columns.map(|(heading, _)| heading)) + &rows.collect::<String>()
}

fn fields(fields: &[(&str, String)]) -> String {
    fields
        .iter()
        .fold(String::new(), |mut text, (label, value)| {
            let _ = writeln!(text, "\t{label} : {}", one_line(value));
            text
        })
}

fn millis(time: Option<Time>) -> String {
    time.map_or(0, |time| time.0).to_string()
}

fn date(time: Option<Time>, format: &str) -> String {
    or_unknown(time.map(|time| jiff::Timestamp::from(time).strftime(format).to_string()))
}

fn progress(app: &App) -> String {
    format!("{}%", (app.progress * 100.0).floor() / 100.0)
}

/// `states`, `types` and `tags` are the filters as they were typed.
pub fn applications(
    apps: &[Arc<App>],
    [states, types, tags]: [&[String]; 3],
    style: &Style,
) -> String {
    let is_asked = |name: &str| states.iter().any(|it| it.trim().eq_ignore_ascii_case(name));
    let is_shown = |name: &&str| match states {
        [] => STATES_BY_DEFAULT.contains(name),
        _ => is_asked(name) || is_asked("ALL"),
    };
    let states: Vec<_> = STATES.into_iter().filter(is_shown).collect();
    let preamble = format!(
        "Total number of applications (application-types: [{}], states: [{}] and tags: [{}]):{}",
        types.join(", ").to_uppercase(),
        states.join(", "),
        tags.join(", "),
        apps.len()
    );
    let columns = [
        ("Application-Id", 30),
        ("Application-Name", 20),
        ("Application-Type", 20),
        ("User", 10),
        ("Queue", 10),
        ("State", 18),
        ("Final-State", 18),
        ("Progress", 15),
        ("Tracking-URL", 35),
    ];
    let rows = apps.iter().map(|app| {
        [
            app.id().into(),
            app.yarn_name().into(),
            app.application_type.clone(),
            app.user().into(),
            app.queue().into(),
            app.status.state.to_string(),
            app.status.final_status.to_string(),
            progress(app),
            style.tracking_url(app),
        ]
    });
    format!("{}\n{}", one_line(&preamble), table(&columns, rows))
}

/// The lines about a master's address.
fn master(app: &App, attempt: Option<&Attempt>, style: &Style) -> [(&'static str, String); 3] {
    let registration = attempt.and_then(|it| app.registration(it));
    let host = registration
        .map(|it| &it.host)
        .or(attempt.and_then(|it| it.node.as_ref()));
    [
        ("Tracking-URL", style.tracking_url(app)),
        (
            "RPC Port",
            registration.map_or(-1, |it| it.port).to_string(),
        ),
        ("AM Host", or_unknown(host)),
    ]
}

pub fn application(app: &App, style: &Style) -> String {
    let (status, now) = (&app.status, now());
    let seconds = resource_seconds(app, now);
    let usage = |memory: i64, cores: i64| format!("{memory} MB-seconds, {cores} vcore-seconds");
    let held = |resource: &str| seconds.get(resource).copied().unwrap_or(0);
    let label = app
        .tags
        .iter()
        .find_map(|tag| tag.strip_prefix(labels::PARTITION)?.strip_prefix('='));
    let partition = app
        .yarn
        .as_ref()
        .and_then(|it| it.partition.as_deref())
        .or(label);
    let partition = partition.filter(|name| !name.is_empty());
    let mut all = vec![
        ("Application-Id", app.id().into()),
        ("Application-Name", app.yarn_name().into()),
        ("Application-Type", app.application_type.clone()),
        ("User", app.user().into()),
        ("Queue", app.queue().into()),
        ("Application Priority", app.priority.to_string()),
        ("Start-Time", millis(Some(app.start_time))),
        ("Finish-Time", millis(status.finish_time)),
        ("Progress", progress(app)),
        ("State", status.state.to_string()),
        ("Final-State", status.final_status.to_string()),
    ];
    all.extend(master(app, status.attempts.last(), style));
    all.extend([
        (
            "Aggregate Resource Allocation",
            usage(held(MEMORY), held(CPU)),
        ),
        // What preempted pods had held is not counted apart.
        (
            "Aggregate Resource Preempted",
            or_unknown((status.preempted_pods == 0).then(|| usage(0, 0))),
        ),
        ("Log Aggregation Status", "DISABLED".into()),
        ("Diagnostics", app.diagnostics().into()),
        ("Unmanaged Application", app.is_unmanaged().to_string()),
        (
            "Application Node Label Expression",
            partition.unwrap_or("<Not set>").into(),
        ),
        (
            "AM container Node Label Expression",
            partition.unwrap_or("<DEFAULT_PARTITION>").into(),
        ),
    ]);
    let (expiry, left) = timeout_text(app, now);
    format!(
        "Application Report : \n{}\tTimeoutType : LIFETIME\tExpiryTime : {expiry}\tRemainingTime : {left}seconds\n\n",
        fields(&all)
    )
}

pub fn attempts(app: &App, style: &Style) -> String {
    let columns = [
        ("ApplicationAttempt-Id", 30),
        ("State", 20),
        ("AM-Container-Id", 35),
        ("Tracking-URL", 35),
    ];
    let rows = app.status.attempts.iter().map(|attempt| {
        [
            ids::attempt_id(app.id(), attempt.number),
            report::attempt_state(app, attempt).into(),
            or_unknown(ids::master_id(app, attempt)),
            style.tracking_url(app),
        ]
    });
    format!(
        "Total number of application attempts :{}\n{}",
        rows.len(),
        table(&columns, rows)
    )
}

pub fn attempt(app: &App, attempt: &Attempt, style: &Style) -> String {
    let mut all = vec![
        (
            "ApplicationAttempt-Id",
            ids::attempt_id(app.id(), attempt.number),
        ),
        ("State", report::attempt_state(app, attempt).into()),
        ("AMContainer", or_unknown(ids::master_id(app, attempt))),
    ];
    all.extend(master(app, Some(attempt), style));
    all.push((
        "Diagnostics",
        attempt.diagnostics.clone().unwrap_or_default(),
    ));
    format!("Application Attempt Report : \n{}", fields(&all))
}

/// On YARN there is no container until it has a node.
pub fn containers(pods: &[Container]) -> String {
    let columns = [
        ("Container-Id", 30),
        ("Start Time", 20),
        ("Finish Time", 20),
        ("State", 20),
        ("Host", 20),
        ("Node Http Address", 20),
        ("LOG-URL", 35),
    ];
    let placed: Vec<_> = pods.iter().filter(|pod| pod.node.is_some()).collect();
    let rows = placed.iter().map(|pod| {
        let [start, finish] = [Some(pod.creation_time), pod.finish_time]
            .map(|it| date(it, "%a %b %d %H:%M:%S %z %Y"));
        let (id, host) = (pod.container_id.clone(), or_unknown(pod.node.as_ref()));
        [
            id,
            start,
            finish,
            pod.state.to_string(),
            host,
            UNKNOWN.into(),
            UNKNOWN.into(),
        ]
    });
    format!(
        "Total number of containers :{}\n{}",
        placed.len(),
        table(&columns, rows)
    )
}

pub fn container(pod: &Container) -> String {
    let all = [
        ("Container-Id", pod.container_id.clone()),
        ("Start-Time", millis(Some(pod.creation_time))),
        ("Finish-Time", millis(pod.finish_time)),
        ("State", pod.state.to_string()),
        ("Execution-Type", "GUARANTEED".into()),
        ("LOG-URL", UNKNOWN.into()),
        ("Host", or_unknown(pod.node.as_ref())),
        ("NodeHttpAddress", UNKNOWN.into()),
        ("ExposedPorts", String::new()),
        (
            "Diagnostics",
            pod.diagnostics.clone().unwrap_or("null".into()),
        ),
    ];
    format!("Container Report : \n{}", fields(&all))
}

pub fn nodes(nodes: &[&NodeView], with_details: bool) -> String {
    let columns = [
        ("Node-Id", 16),
        ("Node-State", 15),
        ("Node-Http-Address", 17),
        ("Number-of-Running-Containers", 28),
    ];
    let size = |amounts: &Amounts| {
        format!(
            "<memory:{}, vCores:{}>",
            megabytes(amounts),
            vcores(amounts)
        )
    };
    let mut text = format!(
        "Total Nodes:{}\n{}",
        nodes.len(),
        table(&columns, std::iter::empty())
    );
    for node in nodes {
        let load = node.load.as_ref();
        let pods = or_unknown(load.map(|it| it.running_pods));
        text += &line(
            &columns,
            [
                node.name.clone(),
                node.state.to_string(),
                UNKNOWN.into(),
                pods,
            ],
        );
        if with_details {
            text += "Detailed Node Information :\n";
            text += &fields(&[
                ("Configured Resources", size(&node.allocatable)),
                (
                    "Allocated Resources",
                    or_unknown(load.map(|it| size(&it.used))),
                ),
                (UTILIZATION[0], String::new()),
                (UTILIZATION[1], String::new()),
                ("Node-Labels", node.partition.clone().unwrap_or_default()),
            ]);
        }
    }
    text
}

/// kyarn's own lines, and those of `yarn node -status` about memory and CPU.
pub fn node_fields(node: &NodeView) -> Fields {
    let load = node.load.as_ref();
    let sizes = vec![
        (
            "Memory-Used",
            Cell::optional(load.map(|it| format!("{}MB", megabytes(&it.used)))),
        ),
        (
            "Memory-Capacity",
            format!("{}MB", megabytes(&node.allocatable)).into(),
        ),
        (
            "CPU-Used",
            Cell::optional(load.map(|it| format!("{} vcores", vcores(&it.used)))),
        ),
        (
            "CPU-Capacity",
            format!("{} vcores", vcores(&node.allocatable)).into(),
        ),
    ];
    [report::node(node), sizes].concat()
}

pub fn node(node: &NodeView) -> String {
    let own = node_fields(node);
    let same = |label: &'static str| {
        let found = own.iter().find(|(own, _)| *own == label);
        (
            label,
            found.map(|(_, cell)| cell.text.clone()).unwrap_or_default(),
        )
    };
    let mut all = Vec::from(["Node-Id", "Rack", "Node-State"].map(same));
    all.push(("Node-Http-Address", UNKNOWN.into()));
    // Kubernetes keeps whole seconds.
    all.push((
        "Last-Health-Update",
        date(node.last_health_update, "%a %d/%b/%y %H:%M:%S:00UTC"),
    ));
    let rest = [
        "Health-Report",
        "Containers",
        "Memory-Used",
        "Memory-Capacity",
        "CPU-Used",
        "CPU-Capacity",
        "Node-Labels",
    ];
    all.extend(rest.map(same));
    all.extend(
        ["Node Attributes", UTILIZATION[0], UTILIZATION[1]].map(|label| (label, String::new())),
    );
    format!("Node Report : \n{}\n", fields(&all))
}

/// A queue under the Fair model.
pub fn queue(tree: &QueueTree, queue: &QueueView) -> String {
    let figures = queue.figures(None);
    let size = |amounts: &Amounts| {
        format!(
            "<memory : {}, vCores:{}>",
            megabytes(amounts),
            vcores(amounts)
        )
    };
    let mut most = tree.total(None).clone();
    most.0.extend(figures.max_resources.0.clone());
    let mut settings = api::lineage(queue.path()).filter_map(|path| tree.get(path)?.settings());
    let is_protected = settings.any(|it| it.allow_preemption_from == Some(false));
    let is_stopped = queue.status.state == Some(api::QueueState::Stopped);
    let all = [
        ("Weight", format!("{:.2}", figures.weight.unwrap_or(1.0))),
        (
            "State",
            if is_stopped { "STOPPED" } else { "RUNNING" }.into(),
        ),
        ("MinResource", size(&figures.min_resources)),
        ("MaxResource", size(&most)),
        ("ReservedResource", size(&Amounts::default())),
        ("SteadyFairShare", size(&figures.steady_fair_share)),
        (
            "Queue Preemption",
            if is_protected { "disabled" } else { "enabled" }.into(),
        ),
    ];
    let name = one_line(queue.path());
    format!(
        "Queue Information : \nScheduler Name : FairScheduler\nQueue Name : {name}\n{}",
        fields(&all)
    )
}
