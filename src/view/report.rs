//! The tables and lists of fields that both the commands and the pages show.

use std::collections::BTreeSet;

use super::sheet::{Cell, Fields, Link, Table, age, cells};
use super::{App, Container, NodeView, QueueTree, QueueView, ids};
use crate::api::{
    Acl, Amount, Amounts, Attempt, CPU, MEMORY, QueueFigures, State, is_bytes, readable,
};
use crate::lifecycle::exit_meaning;
use crate::time::Time;

const MIB: f64 = 1_048_576.0;

/// The labels are those of `yarn application -status`, where it has one, for scripts that grep for them.
pub fn application(app: &App, now: Time) -> Fields {
    let status = &app.status;
    let seconds = app.resource_seconds(now);
    let held = |resource: &str| seconds.get(resource).copied().unwrap_or(0.0);
    let aggregate = format!(
        "{:.0} MB-seconds, {:.0} vcore-seconds",
        held(MEMORY) / MIB,
        held(CPU)
    );
    let master_node = status
        .attempts
        .last()
        .and_then(|attempt| attempt.node.as_deref());
    vec![
        ("Application-Id", app.id().into()),
        ("Application-Name", app.yarn_name().into()),
        ("Application-Type", (&app.application_type).into()),
        ("Namespace", (&app.namespace).into()),
        ("User", app.user().into()),
        ("Queue", queue_of(app)),
        ("Application Priority", app.priority.into()),
        ("Start-Time", Cell::time(Some(app.start_time))),
        ("Launch-Time", Cell::time(status.launch_time)),
        ("Finish-Time", Cell::time(status.finish_time)),
        ("Expiry-Time", Cell::time(status.expiry_time)),
        ("Progress", app.percent_done().into()),
        ("State", status.state.into()),
        ("Final-State", status.final_status.into()),
        (
            "AM Host",
            Cell::linked(Link::Node, master_node.unwrap_or_default()),
        ),
        ("Running Containers", status.running_pods.into()),
        ("Preempted Containers", status.preempted_pods.into()),
        ("Allocated Resources", (&status.allocated).into()),
        ("Aggregate Resource Allocation", aggregate.into()),
        ("Avoided Nodes", status.avoided_nodes.join(", ").into()),
    ]
}

pub fn queue_of(app: &App) -> Cell {
    app.status.queue.as_ref().map_or_else(
        || app.queue().into(),
        |queue| Cell::linked(Link::Queue, queue),
    )
}

/// The state that YARN would give the attempt.
pub fn attempt_state(app: &App, attempt: &Attempt) -> &'static str {
    let is_last = app
        .status
        .attempts
        .last()
        .is_some_and(|last| last.number == attempt.number);
    match app.status.state {
        State::Finished if is_last => "FINISHED",
        State::Killed if is_last => "KILLED",
        State::Failed => "FAILED",
        _ if attempt.finish_time.is_some() || !is_last => "FAILED",
        State::Running => "RUNNING",
        _ if attempt.node.is_some() => "ALLOCATED",
        _ => "SCHEDULED",
    }
}

pub fn attempts(app: &App) -> Table {
    let row = |attempt: &Attempt| {
        cells![
            ids::attempt_id(app.id(), attempt.number),
            attempt_state(app, attempt),
            Cell::optional(attempt.pod.as_ref()),
            Cell::linked(Link::Node, attempt.node.as_deref().unwrap_or_default()),
            Cell::time(attempt.start_time),
            Cell::optional(attempt.exit_status),
            Cell::optional(attempt.reason.as_ref()),
        ]
    };
    Table::new(
        &[
            "Attempt-Id",
            "State",
            "Master",
            "Node",
            "Started",
            "Exit",
            "Reason",
        ],
        app.status.attempts.iter().map(row),
    )
}

/// A sentence for each of YARN's own exit statuses that the attempts have.
pub fn exit_notes(app: &App) -> Vec<String> {
    let statuses = app.status.attempts.iter().filter_map(|it| it.exit_status);
    let statuses: BTreeSet<_> = statuses.collect();
    statuses.into_iter().filter_map(exit_note).collect()
}

pub fn exit_note(status: i32) -> Option<String> {
    exit_meaning(status).map(|it| format!("{status} is YARN's exit status for {it}."))
}

pub fn workers(app: &App) -> Table {
    let groups = app.status.workers.iter();
    let rows = groups.map(|group| {
        cells![
            &group.name,
            group.pending,
            group.running,
            group.succeeded,
            group.failed
        ]
    });
    Table::new(
        &["Group", "Pending", "Running", "Succeeded", "Failed"],
        rows,
    )
}

pub fn preemptions(app: &App) -> Table {
    let rows = app.status.preemptions.iter().map(|victim| {
        let stage = if victim.evicted { "evicted" } else { "warned" };
        cells![
            &victim.pod,
            stage,
            Cell::time(Some(victim.evict_time)),
            &victim.message
        ]
    });
    Table::new(&["Pod", "State", "Eviction", "Why"], rows)
}

pub fn containers<'a>(containers: impl IntoIterator<Item = &'a Container>, now: Time) -> Table {
    let row = |container: &Container| {
        cells![
            &container.container_id,
            &container.pod,
            &container.role,
            container.state,
            Cell::linked(Link::Node, container.node.as_deref().unwrap_or_default()),
            &container.requests,
            age(now.since(container.creation_time)),
            Cell::optional(container.exit_status),
            Cell::optional(container.diagnostics.as_ref()),
        ]
    };
    let headers = [
        "Container-Id",
        "Pod",
        "Role",
        "State",
        "Node",
        "Requests",
        "Age",
        "Exit",
        "Diagnostics",
    ];
    Table::new(&headers, containers.into_iter().map(row))
}

/// A queue under the Fair model.
pub fn queue(queue: &QueueView) -> Fields {
    let settings = queue.settings().cloned().unwrap_or_default();
    let weight = ("Weight", Cell::optional(queue.status.figures.weight));
    let timeouts = vec![
        (
            "Min Share Preemption Timeout",
            Cell::optional(settings.min_share_preemption_timeout),
        ),
        (
            "Fair Share Preemption Timeout",
            Cell::optional(settings.fair_share_preemption_timeout),
        ),
    ];
    queue_with(queue, vec![weight], timeouts)
}

/// What a queue has under either model, around that model's own `shares` and `limits`.
pub(super) fn queue_with(queue: &QueueView, shares: Fields, limits: Fields) -> Fields {
    let status = &queue.status;
    let settings = queue.settings().cloned().unwrap_or_default();
    let problems = status
        .conditions
        .iter()
        .filter(|found| !found.holds() && found.type_ != "Drained");
    let identity = vec![
        ("Queue Name", queue.path().into()),
        (
            "State",
            Cell::optional(
                status
                    .state
                    .map(|state| format!("{state:?}").to_uppercase()),
            ),
        ),
        (
            "Type",
            Cell::optional(status.type_.map(|type_| format!("{type_:?}"))),
        ),
        (
            "Scheduling Policy",
            Cell::optional(
                status
                    .scheduling_policy
                    .and_then(|p| serde_plain::to_string(&p).ok()),
            ),
        ),
    ];
    let counts = vec![
        ("Running Applications", status.running_apps.into()),
        ("Pending Applications", status.pending_apps.into()),
        (
            "Max Running Applications",
            Cell::optional(status.max_running_apps),
        ),
    ];
    let rest = vec![
        (
            "Submit ACL",
            Cell::optional(settings.acl_submit_apps.as_ref().map(acl)),
        ),
        (
            "Administer ACL",
            Cell::optional(settings.acl_administer_apps.as_ref().map(acl)),
        ),
        (
            "Problems",
            problems
                .map(|found| found.message.as_str())
                .collect::<Vec<_>>()
                .join("; ")
                .into(),
        ),
    ];
    [identity, shares, past_usage(queue), counts, limits, rest].concat()
}

/// Only for a queue whose past usage counts.
fn past_usage(queue: &QueueView) -> Fields {
    let named = queue.status.partitions.iter();
    let named = named.map(|(name, figures)| (format!(" in {name}"), figures));
    let all = [(String::new(), &queue.status.figures)]
        .into_iter()
        .chain(named);
    let parts: Vec<_> = all
        .filter_map(|(place, figures)| {
            let past = figures.past_usage.as_ref()?;
            let amounts = past
                .average
                .iter()
                .map(|(name, average)| match is_bytes(name) {
                    true => format!("{name} {}", readable(name, *average as Amount)),
                    false => format!("{name} {average:.2}"),
                });
            let amounts = amounts.reduce(|all, next| format!("{all}, {next}"));
            let (amounts, time) = (
                amounts.unwrap_or("0".into()),
                Cell::time(Some(past.time)).text,
            );
            Some(format!(
                "{amounts}{place} at {time}, with a half-life of {}",
                past.half_life
            ))
        })
        .collect();
    let field = (!parts.is_empty()).then(|| ("Past Usage", parts.join("; ").into()));
    field.into_iter().collect()
}

/// `3`, or `3/10` where there is a limit.
pub fn running_apps(queue: &QueueView) -> String {
    let limit = queue
        .status
        .max_running_apps
        .map(|limit| format!("/{limit}"));
    format!("{}{}", queue.status.running_apps, limit.unwrap_or_default())
}

fn acl(acl: &Acl) -> String {
    let lists = [
        ("users", &acl.users),
        ("groups", &acl.groups),
        ("namespaces", &acl.namespaces),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let parts: Vec<_> = lists
        .map(|(kind, names)| format!("{kind} {}", names.join(", ")))
        .collect();
    if parts.is_empty() {
        "nobody".into()
    } else {
        parts.join("; ")
    }
}

/// A limit's amount of a resource; empty where it sets none.
pub fn limit(amounts: &Amounts, resource: &str) -> Cell {
    Cell::optional(
        amounts
            .0
            .get(resource)
            .map(|amount| readable(resource, *amount)),
    )
}

/// A row for each resource in each partition: its name, and then `values`.
pub(super) fn figure_rows(
    tree: &QueueTree,
    queue: &QueueView,
    values: impl Fn(&QueueFigures, &str) -> Vec<Cell>,
) -> Vec<Vec<Cell>> {
    let mut rows = Vec::new();
    for partition in tree.all_partitions() {
        let figures = queue.figures(partition);
        let mut resources = tree.resources(partition);
        for bounded in figures
            .min_resources
            .0
            .keys()
            .chain(figures.max_resources.0.keys())
        {
            if !resources.contains(&bounded.as_str()) {
                resources.push(bounded);
            }
        }
        rows.extend(resources.into_iter().map(|resource| {
            let name = partition.map_or(resource.into(), |it| format!("{resource} in {it}"));
            [cells![name], values(figures, resource)].concat()
        }));
    }
    rows
}

/// Every figure of a queue under the Fair model.
pub fn queue_figures(tree: &QueueTree, queue: &QueueView) -> Table {
    let rows = figure_rows(tree, queue, |figures, resource| {
        let amount = |amounts: &Amounts| readable(resource, amounts.get(resource));
        cells![
            amount(&figures.used),
            amount(&figures.demand),
            amount(&figures.fair_share),
            amount(&figures.steady_fair_share),
            limit(&figures.min_resources, resource),
            limit(&figures.max_resources, resource),
            amount(&figures.am_used),
            figures
                .am_limit
                .as_ref()
                .map(|amounts| limit(amounts, resource))
                .unwrap_or_default(),
        ]
    });
    Table::new(
        &[
            "Resource",
            "Used",
            "Demand",
            "Fair share",
            "Steady share",
            "Min",
            "Max",
            "AM used",
            "AM limit",
        ],
        rows,
    )
}

pub fn node(node: &NodeView) -> Fields {
    let load = node.load.as_ref();
    vec![
        ("Node-Id", (&node.name).into()),
        ("Rack", (&node.rack).into()),
        ("Node-State", node.state.into()),
        ("Node-Labels", Cell::optional(node.partition.as_ref())),
        ("Last-Health-Update", Cell::time(node.last_health_update)),
        ("Health-Report", (&node.health_report).into()),
        (
            "Containers",
            Cell::optional(load.map(|load| load.running_pods)),
        ),
        (
            "Cordoned",
            Cell::optional(node.cordoned.then_some("it takes no new pods")),
        ),
        ("Allocatable", (&node.allocatable).into()),
        ("Used", Cell::optional(load.map(|load| &load.used))),
        (
            "Used by other schedulers",
            Cell::optional(load.map(|load| &load.used_by_others)),
        ),
        ("Available", Cell::optional(node.available())),
        ("Version", (&node.version).into()),
    ]
}
