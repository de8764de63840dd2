//! The queue tree, from the statuses of the Queues.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::{Deserialize, Serialize};

use super::dominant_share;
use crate::api::{
    self, Amounts, CPU, MEMORY, Queue, QueueFigures, QueueSettings, QueueState, QueueStatus, ROOT,
};
use crate::spelling;
use crate::time::Time;

/// A Queue, read without its settings: those in force are in the status, and the rest may be bad.
#[derive(Clone, Debug, Deserialize, kube::Resource)]
#[resource(inherit = Queue)]
pub struct StoredQueue {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: StoredSpec,
    #[serde(default)]
    status: QueueStatus,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct StoredSpec {
    path: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueueView {
    /// The Queue object's name; empty for an ancestor that has none yet.
    pub name: String,
    #[serde(flatten)]
    pub status: QueueStatus,
    #[serde(skip)]
    created: Time,
}

impl From<StoredQueue> for QueueView {
    fn from(
        StoredQueue {
            metadata,
            spec,
            status,
        }: StoredQueue,
    ) -> QueueView {
        let created = api::creation_time(&metadata);
        let name = metadata.name.unwrap_or_default();
        let path = api::full_path(spec.path.as_deref().unwrap_or(&name));
        QueueView {
            name,
            status: QueueStatus { path, ..status },
            created,
        }
    }
}

/// The one thing most worth knowing about a queue now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ShareStatus {
    #[serde(rename = "bad spec")]
    BadSpec,
    #[serde(rename = "stopped")]
    Stopped,
    #[serde(rename = "paused")]
    Paused,
    #[serde(rename = "below minimum")]
    BelowMinimum,
    #[serde(rename = "at maximum")]
    AtMaximum,
    #[serde(rename = "below share")]
    BelowShare,
    #[serde(rename = "above share")]
    AboveShare,
}

serde_plain::derive_display_from_serialize!(ShareStatus);

/// Pods come in lumps, so a busy queue is never exactly at its share.
const NEAR_SHARE: f64 = 0.15;

static NO_FIGURES: LazyLock<QueueFigures> = LazyLock::new(QueueFigures::default);

impl QueueView {
    pub fn path(&self) -> &str {
        &self.status.path
    }

    /// The last part of the path.
    pub fn short_name(&self) -> &str {
        self.path().rsplit('.').next().unwrap_or_default()
    }

    pub fn depth(&self) -> usize {
        self.path().matches('.').count()
    }

    /// The figures of a named partition, or of the nodes outside them all.
    pub fn figures(&self, partition: Option<&str>) -> &QueueFigures {
        partition.map_or(&self.status.figures, |name| {
            self.status.partitions.get(name).unwrap_or(&NO_FIGURES)
        })
    }

    /// Usage, demand and shares, summed over all partitions.
    pub fn overall(&self) -> QueueFigures {
        let mut sum = QueueFigures::default();
        for figures in self
            .status
            .partitions
            .values()
            .chain([&self.status.figures])
        {
            sum.used.add(&figures.used, 1);
            sum.demand.add(&figures.demand, 1);
            sum.fair_share.add(&figures.fair_share, 1);
            sum.steady_fair_share.add(&figures.steady_fair_share, 1);
        }
        sum
    }

    pub fn settings(&self) -> Option<&QueueSettings> {
        self.status
            .effective_spec
            .as_ref()
            .map(|spec| &spec.settings)
    }

    pub fn standing(&self, partition: Option<&str>) -> Option<ShareStatus> {
        let figures = self.figures(partition);
        let QueueFigures {
            used,
            fair_share,
            max_resources,
            ..
        } = figures;
        let is_reached = |(resource, max): (&String, &i128)| *max > 0 && used.get(resource) >= *max;
        let fill = dominant_share(used, fair_share);
        match self.status.state {
            _ if self
                .status
                .conditions
                .iter()
                .any(|found| found.type_ == "Ready" && !found.holds()) =>
            {
                Some(ShareStatus::BadSpec)
            }
            Some(QueueState::Stopped) => Some(ShareStatus::Stopped),
            Some(QueueState::Paused) => Some(ShareStatus::Paused),
            _ if self.path() == ROOT => None,
            _ if figures.is_below_minimum() => Some(ShareStatus::BelowMinimum),
            _ if max_resources.0.iter().any(is_reached) => Some(ShareStatus::AtMaximum),
            _ if fill > 1.0 + NEAR_SHARE => Some(ShareStatus::AboveShare),
            _ if fill < 1.0 - NEAR_SHARE
                && figures
                    .wanted()
                    .any(|resource| fair_share.get(resource) > 0) =>
            {
                Some(ShareStatus::BelowShare)
            }
            _ => None,
        }
    }
}

/// Queues by path. Every ancestor of a queue is in it.
#[derive(Debug, Default)]
pub struct QueueTree {
    queues: BTreeMap<String, Arc<QueueView>>,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no partition {0}; the SchedulerPolicy names them")]
pub struct UnknownPartition(String);

impl QueueTree {
    pub fn new(views: impl IntoIterator<Item = Arc<QueueView>>) -> QueueTree {
        let mut views: Vec<_> = views
            .into_iter()
            .filter(|view| api::check_path(view.path()).is_ok())
            .collect();
        // Of two Queues with one path, the one in force comes last and stays.
        views.sort_by_key(|view| {
            (
                view.status.effective_spec.is_some(),
                std::cmp::Reverse(view.created),
            )
        });
        let mut queues: BTreeMap<_, _> = views
            .iter()
            .map(|view| (view.path().to_owned(), view.clone()))
            .collect();
        for path in views
            .iter()
            .flat_map(|view| api::lineage(view.path()))
            .chain([ROOT])
        {
            if !queues.contains_key(path) {
                let status = QueueStatus {
                    path: path.into(),
                    ..QueueStatus::default()
                };
                queues.insert(
                    path.into(),
                    Arc::new(QueueView {
                        status,
                        ..QueueView::default()
                    }),
                );
            }
        }
        QueueTree { queues }
    }

    /// `root.` may be left out.
    pub fn get(&self, reference: &str) -> Option<&QueueView> {
        self.queues.get(&api::full_path(reference)).map(Arc::as_ref)
    }

    pub fn root(&self) -> Option<&QueueView> {
        self.get(ROOT)
    }

    /// False until the operator has written root's status.
    pub fn is_reported(&self) -> bool {
        self.root().is_some_and(|root| root.status.type_.is_some())
    }

    pub fn children(&self, path: &str) -> impl Iterator<Item = &QueueView> {
        let below = self
            .queues
            .range(format!("{path}.")..format!("{path}/"))
            .map(|(_, queue)| queue.as_ref());
        let length = path.len();
        below.filter(move |queue| queue.path().rfind('.') == Some(length))
    }

    pub fn is_leaf(&self, queue: &QueueView) -> bool {
        queue.status.type_ != Some(api::QueueType::Parent)
            && self.children(queue.path()).next().is_none()
    }

    /// `top` and all below it, each parent before its children.
    pub fn walk<'a>(&'a self, top: &'a QueueView) -> Vec<&'a QueueView> {
        std::iter::once(top)
            .chain(self.children(top.path()).flat_map(|child| self.walk(child)))
            .collect()
    }

    pub fn all(&self) -> impl Iterator<Item = &QueueView> {
        self.queues.values().map(Arc::as_ref)
    }

    /// The size of the cluster, which is root's share.
    pub fn total(&self, partition: Option<&str>) -> &Amounts {
        &self
            .root()
            .map_or(&*NO_FIGURES, |root| root.figures(partition))
            .steady_fair_share
    }

    pub fn partitions(&self) -> impl Iterator<Item = &str> {
        self.root()
            .into_iter()
            .flat_map(|root| root.status.partitions.keys().map(String::as_str))
    }

    /// The default partition, as `None`, and then the named ones.
    pub fn all_partitions(&self) -> impl Iterator<Item = Option<&str>> {
        std::iter::once(None).chain(self.partitions().map(Some))
    }

    pub fn check_partition(&self, partition: Option<&str>) -> Result<(), UnknownPartition> {
        match partition.filter(|name| self.partitions().all(|known| known != *name)) {
            Some(unknown) => Err(UnknownPartition(unknown.into())),
            None => Ok(()),
        }
    }

    /// The resources worth a column: CPU, memory, and any other that is in use or asked for.
    pub fn resources(&self, partition: Option<&str>) -> Vec<&str> {
        let demand = self
            .root()
            .into_iter()
            .flat_map(|root| &root.figures(partition).demand.0);
        let others =
            demand.filter(|(name, amount)| **amount > 0 && ![CPU, MEMORY].contains(&name.as_str()));
        [CPU, MEMORY]
            .into_iter()
            .chain(others.map(|(name, _)| name.as_str()))
            .collect()
    }

    /// The line for a path that is not in the tree.
    pub fn unknown(&self, reference: &str) -> String {
        let path = api::full_path(reference);
        // Every path starts with root, which would make short ones all look alike.
        let known = self
            .queues
            .keys()
            .filter_map(|known| known.strip_prefix(ROOT)?.strip_prefix('.'));
        let nearest = spelling::closest(path.split_once('.').unwrap_or_default().1, known);
        let hint = nearest.map(|known| format!("; did you mean {ROOT}.{known}?"));
        format!("there is no queue {path}{}", hint.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::samples::tree;
    use super::*;

    #[test]
    fn a_walk_keeps_families_together_and_implies_ancestors() {
        let tree = tree(json!({"root.a-b": {}, "a.x.y": {}, "root.b": {}}));
        let paths: Vec<_> = tree
            .walk(tree.root().unwrap())
            .iter()
            .map(|queue| queue.path())
            .collect();
        assert_eq!(
            paths,
            [
                "root",
                "root.a",
                "root.a.x",
                "root.a.x.y",
                "root.a-b",
                "root.b"
            ]
        );
    }

    #[test]
    fn standing_names_what_matters_most() {
        let cpu = |amount: u32| json!({"cpu": amount});
        let tree = tree(json!({
            "starved": {"used": cpu(1), "demand": cpu(6), "fairShare": cpu(4), "minResources": cpu(2)},
            "behind": {"used": cpu(2), "demand": cpu(6), "fairShare": cpu(4), "minResources": cpu(2)},
            "content": {"used": cpu(1), "demand": cpu(1), "fairShare": cpu(4), "minResources": cpu(2)},
            "borrowing": {"used": cpu(5), "demand": cpu(6), "fairShare": cpu(4)},
            "near": {"used": cpu(11), "demand": cpu(20), "fairShare": cpu(10)},
            "capped": {"used": cpu(4), "demand": cpu(4), "fairShare": cpu(4), "maxResources": cpu(4)},
        }));
        let standing = |name| tree.get(name).unwrap().standing(None);
        assert_eq!(standing("starved"), Some(ShareStatus::BelowMinimum));
        assert_eq!(standing("behind"), Some(ShareStatus::BelowShare));
        assert_eq!((standing("content"), standing("near")), (None, None));
        assert_eq!(standing("borrowing"), Some(ShareStatus::AboveShare));
        assert_eq!(standing("capped"), Some(ShareStatus::AtMaximum));
    }
}
