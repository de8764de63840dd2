//! Which applications to show, and in what order.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{App, QueueTree};
use crate::api::{self, CPU, MEMORY, State};
use crate::time::Time;

/// An empty list lets every application through; of a list's values, any one must match.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// `None` is every state.
    pub states: Option<Vec<State>>,
    /// Queues below these count too.
    pub queues: Vec<String>,
    pub users: Vec<String>,
    pub types: Vec<String>,
    pub tags: Vec<String>,
    /// Words that must each occur in the namespace, name, id, user, queue, or why it waits or failed.
    pub words: Vec<String>,
}

impl Filter {
    pub const UNFINISHED: [State; 3] = [State::New, State::Accepted, State::Running];

    /// The queues that a name stands for in a filter: the one with that path, or else all that end in it.
    pub fn queues_named(name: &str, tree: &QueueTree, apps: &[Arc<App>]) -> Vec<String> {
        let path = tree.path_of(name);
        let used = || apps.iter().flat_map(|app| api::lineage(app.queue()));
        if tree.get(&path).is_some() || used().any(|it| it == path) {
            return vec![path];
        }
        let namesakes = used().filter(|it| it.rsplit('.').next() == Some(name));
        let paths: BTreeSet<_> = namesakes.chain([path.as_str()]).collect();
        paths.into_iter().map(String::from).collect()
    }

    pub fn apply(&self, apps: &[Arc<App>]) -> Vec<Arc<App>> {
        let queues: Vec<_> = self
            .queues
            .iter()
            .map(|queue| api::full_path(queue))
            .collect();
        let words: Vec<_> = self.words.iter().map(|word| word.to_lowercase()).collect();
        let passes = |app: &&Arc<App>| {
            self.states
                .as_ref()
                .is_none_or(|states| states.contains(&app.status.state))
                && any_or_empty(&queues, |queue| app.is_under(queue))
                && any_or_empty(&self.users, |user| app.user() == user)
                && any_or_empty(&self.types, |type_| {
                    app.application_type.eq_ignore_ascii_case(type_)
                })
                && any_or_empty(&self.tags, |tag| {
                    app.tags.iter().any(|own| own.eq_ignore_ascii_case(tag))
                })
                && mentions(app, &words)
        };
        apps.iter().filter(passes).cloned().collect()
    }
}

fn any_or_empty(values: &[String], matches: impl Fn(&str) -> bool) -> bool {
    values.is_empty() || values.iter().any(|value| matches(value))
}

fn mentions(app: &App, words: &[String]) -> bool {
    if words.is_empty() {
        return true;
    }
    let text = searched_text(app);
    words.iter().all(|word| text.contains(word))
}

/// What a search looks for its words in.
pub fn searched_text(app: &App) -> String {
    let reason = app
        .wait_reason()
        .map(|reason| reason.to_string())
        .unwrap_or_default();
    let (reference, status) = (app.reference(), &app.status);
    let mut parts = vec![
        &reference,
        app.yarn_name(),
        app.id(),
        app.user(),
        app.queue(),
        &reason,
    ];
    parts.extend(status.attempts.iter().filter_map(|it| it.reason.as_deref()));
    parts.extend(status.diagnostics.as_deref());
    let mut text = parts.join(" ").to_lowercase();
    // A worker's end is told only in words, and people look for the one that kubectl shows.
    if text.contains("killed for memory") {
        text.insert_str(0, "oomkilled ");
    }
    text
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not an application state; use ALL, NEW, ACCEPTED, RUNNING, FINISHED, FAILED or KILLED"
)]
pub struct UnknownState(String);

/// Reads YARN's state names, in any case. `None` is ALL.
pub fn parse_states(names: &[String]) -> Result<Option<Vec<State>>, UnknownState> {
    let names: Vec<_> = names
        .iter()
        .map(|name| name.trim().to_uppercase())
        .collect();
    let states = names
        .iter()
        .filter(|name| *name != "ALL")
        .map(|name| match name.as_str() {
            "NEW_SAVING" | "SUBMITTED" => Ok(State::New),
            _ => serde_plain::from_str(name).map_err(|_| UnknownState(name.clone())),
        });
    let states = states.collect::<Result<Vec<_>, _>>()?;
    Ok((states.len() == names.len()).then_some(states))
}

/// Names sort upwards; of anything else, the newest or largest comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Name,
    User,
    Queue,
    State,
    Priority,
    Progress,
    Pods,
    Cpu,
    Memory,
    #[default]
    Started,
    Elapsed,
}

impl Order {
    pub fn ascends(self) -> bool {
        matches!(
            self,
            Order::Name | Order::User | Order::Queue | Order::State
        )
    }

    pub fn sort(self, apps: &mut [Arc<App>], now: Time) {
        apps.sort_by(|a, b| self.compare(a, b, now).then_with(|| newest_first(a, b)));
    }

    fn compare(self, a: &App, b: &App, now: Time) -> Ordering {
        let upwards = match self {
            Order::Name => (&a.name, &a.namespace).cmp(&(&b.name, &b.namespace)),
            Order::User => a.user().cmp(b.user()),
            Order::Queue => a.queue().cmp(b.queue()),
            Order::State => a.status.state.cmp(&b.status.state),
            Order::Priority => a.priority.cmp(&b.priority),
            Order::Progress => a.progress.total_cmp(&b.progress),
            Order::Pods => a.status.running_pods.cmp(&b.status.running_pods),
            Order::Cpu => a
                .status
                .allocated
                .get(CPU)
                .cmp(&b.status.allocated.get(CPU)),
            Order::Memory => a
                .status
                .allocated
                .get(MEMORY)
                .cmp(&b.status.allocated.get(MEMORY)),
            Order::Started => a.start_time.cmp(&b.start_time),
            Order::Elapsed => a.elapsed(now).cmp(&b.elapsed(now)),
        };
        if self.ascends() {
            upwards
        } else {
            upwards.reverse()
        }
    }
}

/// Creation times are whole seconds, so ids break ties; a longer id is a later one.
fn newest_first(a: &App, b: &App) -> Ordering {
    (b.start_time, b.id().len(), b.id(), &b.uid).cmp(&(a.start_time, a.id().len(), a.id(), &a.uid))
}
