//! What the history is asked, and its answers. Each question is JSON, posted to its own path.

use serde::{Deserialize, Serialize};

use crate::api::FinalStatus;
use crate::time::Time;
use crate::view::levels::Level;
use crate::view::usage::Report;
use crate::view::{Filter, Order};

/// The most applications or pods in one answer.
pub const MOST_ANSWERED: usize = 5000;

pub const ABOUT: &str = "/v1/about";

pub trait Question: Serialize {
    const PATH: &'static str;
}

macro_rules! questions {
    ($($type:ty: $path:literal),*) => { $(impl Question for $type { const PATH: &'static str = $path; })* };
}

questions!(
    AppsQuestion: "/v1/applications", PodsQuestion: "/v1/pods", LogQuestion: "/v1/log",
    UsageQuestion: "/v1/usage", LevelsQuestion: "/v1/levels", PodQuestion: "/v1/pod",
    ChoicesQuestion: "/v1/choices"
);

/// The one answer that needs no secret. It comes only while the database answers too.
#[derive(Serialize, Deserialize)]
pub struct About {
    /// Where callers say who they are.
    pub namespace: String,
}

/// The body of every refusal.
#[derive(Serialize, Deserialize)]
pub struct Problem {
    pub problem: String,
}

/// `None` is all of them.
pub type Namespaces = Option<Vec<String>>;

/// Which applications, and in what order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Search {
    pub filter: Filter,
    pub id: Option<String>,
    /// Its own, that of its source, or the one that a YARN client gave it.
    pub name: Option<String>,
    /// Whether `name` may also be what a record's name was made from, such as `PythonPi`. It then finds a few too many.
    pub or_stem: bool,
    /// The first and the last millisecond.
    pub started: Option<(i64, i64)>,
    pub finished: Option<(i64, i64)>,
    pub final_status: Option<FinalStatus>,
    pub order: Order,
    pub reverse: bool,
}

/// Answered with a list of `Kept<StoredApp>`, in no order.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AppsQuestion {
    pub namespaces: Namespaces,
    pub search: Search,
    pub only_deleted: bool,
    pub offset: usize,
    pub limit: usize,
}

/// Answered with a list of `Kept<Pod>`: masters first, and then the newest.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PodsQuestion {
    pub namespace: String,
    pub application_id: String,
    pub only_deleted: bool,
    pub offset: usize,
    pub limit: usize,
}

/// Answered with a list of `Kept<Pod>`: the latest that had the name, if any did.
#[derive(Serialize, Deserialize)]
pub struct PodQuestion {
    pub namespace: String,
    pub name: String,
}

/// Answered with [`Choices`].
#[derive(Serialize, Deserialize)]
pub struct ChoicesQuestion {
    pub namespaces: Namespaces,
}

/// What deleted applications can be filtered by.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Choices {
    pub queues: Vec<String>,
    pub users: Vec<String>,
    pub types: Vec<String>,
}

/// Answered with the log's bytes.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogQuestion {
    pub namespace: String,
    pub pod_uid: String,
    pub container: String,
    pub tail_lines: Option<usize>,
    pub limit_bytes: Option<usize>,
}

/// Answered with a list of `Usage`.
#[derive(Serialize, Deserialize)]
pub struct UsageQuestion {
    pub namespaces: Namespaces,
    pub report: Report,
}

/// Answered with [`Levels`], of the queue and of its children.
#[derive(Serialize, Deserialize)]
pub struct LevelsQuestion {
    pub queue: String,
    pub partition: Option<String>,
    pub span: ChartSpan,
}

/// How far back a chart goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChartSpan {
    #[default]
    Hour,
    Day,
    Week,
    Month,
}

serde_plain::derive_display_from_serialize!(ChartSpan);

impl ChartSpan {
    pub const ALL: [ChartSpan; 4] = [Self::Hour, Self::Day, Self::Week, Self::Month];
    pub const STEPS: i64 = 240;

    pub fn step_millis(self) -> i64 {
        let hours = match self {
            ChartSpan::Hour => 1,
            ChartSpan::Day => 24,
            ChartSpan::Week => 7 * 24,
            ChartSpan::Month => 30 * 24,
        };
        hours * 3_600_000 / Self::STEPS
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Levels {
    pub start: Time,
    /// Queue and resource, with the mean of each step and of the one under way.
    pub series: Vec<(String, String, Vec<Level>)>,
}

impl Levels {
    pub fn of(&self, queue: &str, resource: &str) -> Vec<Level> {
        let found = (self.series.iter()).find(|it| it.0 == queue && it.1 == resource);
        let idle = || vec![Level::default(); ChartSpan::STEPS as usize + 1];
        found.map_or_else(idle, |it| it.2.clone())
    }
}
