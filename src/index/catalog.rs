//! The queue tree: which Queue object holds each path, and the queues that exist without one.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::time::Duration;

use super::inheritance::in_force;
use super::terms::Terms;
use super::validation::{InvalidField, check_queue};
use crate::api::{
    self, Queue, QueueSettings, QueueSpec, QueueType, ROOT, SchedulingPolicy, labels, limits,
};
use crate::api::{creation_time, lineage, parent_path};
use crate::scheduler::{FilterPlugin, QueueId, Scheduler};
use crate::time::{Earliest, Time};

/// How long a queue that was made on demand stays after its last application.
const LINGER: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Catalog {
    /// By object name.
    objects: BTreeMap<String, Stored>,
    /// By path.
    tree: BTreeMap<String, TreeQueue>,
}

pub struct Stored {
    pub queue: Queue,
    pub path: String,
    /// The last spec that was in order.
    pub good: Option<QueueSpec>,
    /// Why the current one is not in force: a reason and a message.
    pub problem: Option<(&'static str, String)>,
    /// The object stands in for a queue that the tree has yet to take in, as after a restart.
    is_news: bool,
}

pub struct TreeQueue {
    pub id: QueueId,
    pub origin: Origin,
    /// With inheritance and defaults applied.
    pub settings: QueueSettings,
    pub is_parent: bool,
    pub apps: AppCounts,
    idle_since: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Declared {
        object: String,
        spec: QueueSpec,
    },
    /// Deleted, but with work or declared queues below it.
    Draining(QueueSpec),
    /// Implied by a queue below it, or made on demand.
    Made,
}

/// Applications in and below a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AppCounts {
    /// The applications that the scheduler knows, ended ones with pods left included.
    pub all: u32,
    pub running: u32,
    pub pending: u32,
    /// The pending applications that something holds back, as against being about to start.
    pub blocked: u32,
}

impl AppCounts {
    fn replace(&mut self, old: AppCounts, new: AppCounts) {
        self.all = self.all + new.all - old.all;
        self.running = self.running + new.running - old.running;
        self.pending = self.pending + new.pending - old.pending;
        self.blocked = self.blocked + new.blocked - old.blocked;
    }
}

impl Origin {
    pub fn spec(&self) -> Option<&QueueSpec> {
        match self {
            Origin::Declared { spec, .. } | Origin::Draining(spec) => Some(spec),
            Origin::Made => None,
        }
    }
}

impl Stored {
    fn has_label(&self, key: &str) -> bool {
        self.queue
            .metadata
            .labels
            .as_ref()
            .is_some_and(|labels| labels.contains_key(key))
    }

    pub fn is_draining(&self) -> bool {
        self.has_label(labels::MANAGED) && self.has_label(labels::DRAINING)
    }

    /// Made by kyarn to show a queue. One that an admin has given settings counts as declared.
    pub fn is_stand_in(&self) -> bool {
        self.is_draining()
            || self.has_label(labels::MANAGED)
                && self.queue.spec.settings == QueueSettings::default()
    }

    fn take_news(&mut self) -> Option<(String, Origin)> {
        std::mem::take(&mut self.is_news).then(|| {
            let origin = if self.is_draining() {
                Origin::Draining(self.queue.spec.clone())
            } else {
                Origin::Made
            };
            (self.path.clone(), origin)
        })
    }

    fn recorded_spec(&self) -> Option<&QueueSpec> {
        self.queue.status.as_ref()?.effective_spec.as_ref()
    }

    fn check(&self) -> Result<(), InvalidField> {
        check_queue(&self.path, &self.queue.spec.settings)
    }
}

impl Catalog {
    /// Says whether the tree has to be rebuilt.
    pub fn observe(&mut self, queue: Queue) -> bool {
        let name = queue.metadata.name.clone().unwrap_or_default();
        let same = self
            .objects
            .get_mut(&name)
            .filter(|known| known.queue.metadata.uid == queue.metadata.uid);
        if let Some(known) = same {
            if api::is_stale(&queue.metadata, &known.queue.metadata) {
                return false;
            }
            let changed = (&known.queue.spec, &known.queue.metadata.labels)
                != (&queue.spec, &queue.metadata.labels);
            (known.path, known.queue) = (queue.path(), queue);
            return changed;
        }
        let mut stored = Stored {
            path: queue.path(),
            good: None,
            problem: None,
            is_news: false,
            queue,
        };
        stored.is_news =
            stored.is_stand_in() && self.get(&stored.path).is_none() && stored.check().is_ok();
        let changes_tree = stored.is_news || !stored.is_stand_in();
        self.objects.insert(name, stored).is_some() || changes_tree
    }

    /// Says whether the tree has to be rebuilt.
    pub fn forget(&mut self, name: &str, uid: &str) -> bool {
        let is_known = self
            .objects
            .get(name)
            .is_some_and(|known| known.queue.metadata.uid.as_deref() == Some(uid));
        is_known
            && self
                .objects
                .remove(name)
                .is_some_and(|gone| !gone.is_stand_in())
    }

    pub fn objects(&self) -> impl Iterator<Item = (&String, &Stored)> {
        self.objects.iter()
    }

    pub fn object(&self, name: &str) -> Option<&Stored> {
        self.objects.get(name)
    }

    pub fn get(&self, path: &str) -> Option<&TreeQueue> {
        self.tree.get(path)
    }

    /// Parents come before their children.
    pub fn queues(&self) -> impl ExactSizeIterator<Item = (&String, &TreeQueue)> {
        self.tree.iter()
    }

    /// Whether the queue, or one below it, has a spec.
    pub fn is_declared(&self, path: &str) -> bool {
        self.get(path)
            .into_iter()
            .chain(below(&self.tree, path))
            .any(|queue| queue.origin != Origin::Made)
    }

    pub fn is_full(&self) -> bool {
        self.tree.len() >= limits::QUEUES
    }

    /// The queue, where it exists, and its ancestors that do.
    pub fn lineage<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a str, &'a TreeQueue)> {
        lineage(path).filter_map(|path| Some((path, self.tree.get(path)?)))
    }

    /// The ancestor of `path`, or the queue itself, that has this id.
    pub fn path_of<'a>(&'a self, id: QueueId, path: &'a str) -> &'a str {
        self.lineage(path)
            .find(|(_, queue)| queue.id == id)
            .map_or(path, |(path, _)| path)
    }

    /// Whether the queue, or an ancestor, is idle and kept by no declaration.
    pub fn may_go(&self, path: &str) -> bool {
        let is_loose = |queue: &TreeQueue| {
            queue.apps.all == 0 && !matches!(queue.origin, Origin::Declared { .. })
        };
        self.lineage(path).any(|(_, queue)| is_loose(queue))
    }

    pub fn recount(&mut self, path: &str, old: AppCounts, new: AppCounts) {
        for path in lineage(path) {
            if let Some(queue) = self.tree.get_mut(path) {
                queue.apps.replace(old, new);
                queue.idle_since = None;
            }
        }
    }

    /// Brings the tree in line with the objects and the policy.
    pub fn rebuild<N: FilterPlugin>(&mut self, terms: &mut Terms, scheduler: &mut Scheduler<N>) {
        for queue in self.tree.values_mut() {
            if let Origin::Declared { spec, .. } = &queue.origin {
                queue.origin = Origin::Draining(spec.clone());
            }
        }
        self.insert(ROOT, scheduler);
        let news: Vec<_> = self
            .objects
            .values_mut()
            .filter_map(Stored::take_news)
            .collect();
        for (path, origin) in news.into_iter().chain(self.choose_holders()) {
            self.insert(&path, scheduler);
            if origin != Origin::Made
                && let Some(queue) = self.tree.get_mut(&path)
            {
                queue.origin = origin;
            }
        }
        self.flag_fifo_parents();
        self.resolve(self.tree.keys().cloned().collect(), terms, scheduler);
    }

    /// Of two objects with one path the older holds, and one that kyarn made gives way to any other.
    fn choose_holders(&mut self) -> BTreeMap<String, Origin> {
        let mut declared: Vec<_> = self
            .objects
            .iter_mut()
            .filter(|(_, stored)| !stored.is_stand_in())
            .collect();

        declared.sort_by_key(|(_, stored)| {
            let metadata = &stored.queue.metadata;
            (
                stored.has_label(labels::MANAGED),
                creation_time(metadata),
                stored.recorded_spec().is_none(),
                api::version_number(metadata),
            )
        });
        let mut holders = BTreeMap::new();
        for (name, stored) in declared {
            stored.problem = stored
                .check()
                .err()
                .map(|error| ("InvalidSpec", error.to_string()));
            if stored.problem.is_none() {
                stored.good = Some(stored.queue.spec.clone());
            } else if stored.good.is_none() {
                stored.good = stored.recorded_spec().cloned();
            }
            if let Some(Origin::Declared { object, .. }) = holders.get(&stored.path) {
                let message = format!(
                    "the older Queue {object} has the path {}; delete one, or change its path",
                    stored.path
                );
                stored.problem = Some(("DuplicatePath", message));
            } else if holders.len() >= limits::QUEUES {
                stored.problem = Some((
                    "TooManyQueues",
                    format!("there may be at most {} queues", limits::QUEUES),
                ));
            } else if let Some(spec) = stored.good.clone() {
                holders.insert(
                    stored.path.clone(),
                    Origin::Declared {
                        object: name.clone(),
                        spec,
                    },
                );
            }
        }
        holders
    }

    fn flag_fifo_parents(&mut self) {
        for stored in self
            .objects
            .values_mut()
            .filter(|stored| stored.problem.is_none())
        {
            let is_parent = stored.path == ROOT || below(&self.tree, &stored.path).next().is_some();
            if is_parent
                && stored.queue.spec.settings.scheduling_policy == Some(SchedulingPolicy::Fifo)
            {
                let message = "spec.schedulingPolicy is fifo, which only a leaf may have; fair is used until it is drf or fair";
                stored.problem = Some(("InvalidSpec", message.into()));
            }
        }
    }

    /// The queue at `path`, made with its ancestors if need be.
    pub fn ensure<N: FilterPlugin>(
        &mut self,
        path: &str,
        terms: &mut Terms,
        scheduler: &mut Scheduler<N>,
    ) -> QueueId {
        let missing: Vec<_> = lineage(path)
            .take_while(|path| !self.tree.contains_key(*path))
            .map(String::from)
            .collect();
        let id = self.insert(path, scheduler);
        self.resolve(missing.into_iter().rev().collect(), terms, scheduler);
        id
    }

    fn insert<N: FilterPlugin>(&mut self, path: &str, scheduler: &mut Scheduler<N>) -> QueueId {
        if let Some(queue) = self.tree.get(path) {
            return queue.id;
        }
        let parent = parent_path(path).map(|parent| self.insert(parent, scheduler));
        let id = parent.map_or(scheduler.root(), |parent| scheduler.add_queue(parent, path));
        let (settings, apps) = Default::default();
        self.tree.insert(
            path.into(),
            TreeQueue {
                id,
                origin: Origin::Made,
                settings,
                is_parent: false,
                apps,
                idle_since: None,
            },
        );
        id
    }

    /// `paths` has parents before their children.
    fn resolve<N: FilterPlugin>(
        &mut self,
        paths: Vec<String>,
        terms: &mut Terms,
        scheduler: &mut Scheduler<N>,
    ) {
        for path in paths {
            let Some(queue) = self.tree.get(&path) else {
                continue;
            };
            let spec = queue.origin.spec();
            let is_parent = path == ROOT
                || spec.is_some_and(|spec| spec.type_ == Some(QueueType::Parent))
                || below(&self.tree, &path).next().is_some();
            let parent = parent_path(&path)
                .and_then(|parent| self.tree.get(parent))
                .map(|parent| &parent.settings);
            let settings = in_force(
                spec.map(|spec| &spec.settings),
                parent,
                &terms.policy().queue_defaults,
                is_parent,
            );
            scheduler.set_queue(queue.id, terms.queue_spec(&settings));
            self.tree
                .entry(path)
                .and_modify(|queue| (queue.settings, queue.is_parent) = (settings, is_parent));
        }
    }

    /// Removes the queues that nothing keeps any more. Says whether the tree has to be rebuilt, and when to look again.
    pub fn tidy<N: FilterPlugin>(
        &mut self,
        scheduler: &mut Scheduler<N>,
        now: Time,
    ) -> (bool, Option<Time>) {
        let (mut changed, mut again) = (false, Earliest::default());
        let idle = self.tree.iter().rev().filter(|(_, queue)| {
            queue.apps.all == 0 && !matches!(queue.origin, Origin::Declared { .. })
        });
        for path in idle.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let is_childless = below(&self.tree, &path).next().is_none();
            let is_needed = below(&self.tree, &path)
                .any(|queue| matches!(queue.origin, Origin::Declared { .. }));
            if is_needed {
                continue;
            }
            let Some(queue) = self.tree.get_mut(&path) else {
                continue;
            };
            if queue.origin != Origin::Made {
                (queue.origin, queue.idle_since, changed) =
                    (Origin::Made, Some(Time::default()), true);
            }
            // A parent that was only implied goes with its last child.
            let idle_since = *queue.idle_since.get_or_insert(if queue.is_parent {
                Time::default()
            } else {
                now
            });
            if !is_childless || path == ROOT {
                continue;
            }
            if idle_since + LINGER > now {
                again.offer(idle_since + LINGER);
                continue;
            }
            scheduler.remove_queue(queue.id);
            self.tree.remove(&path);
            changed = true;
        }
        (changed, again.0)
    }
}

fn below<'a>(
    tree: &'a BTreeMap<String, TreeQueue>,
    path: &str,
) -> impl Iterator<Item = &'a TreeQueue> + use<'a> {
    // '/' is the character after '.'.
    tree.range((
        Bound::Included(format!("{path}.")),
        Bound::Excluded(format!("{path}/")),
    ))
    .map(|(_, queue)| queue)
}
