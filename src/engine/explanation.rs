//! Puts the scheduler's reasons into words and numbers.

use rustc_hash::FxHashMap;

use super::Engine;
use super::applications::{AppEntry, AppKey};
use crate::api::{Amounts, NodeCount, WaitReason, Waiting};
use crate::scheduler::{AppId, Block, Ceiling, Limit, MASTER, Neighbours, Outlook, PODS, QueueId, Resources, Wait};

/// Counts of nodes by cause, for the workers of one shape and leaf.
pub type Censuses = FxHashMap<(u64, QueueId, bool, Block), Vec<NodeCount>>;

/// Whether the engine gives this reason, as against the application's lifecycle.
pub fn is_schedulers(reason: WaitReason) -> bool {
    use WaitReason::*;
    !matches!(
        reason,
        QueueNotFound
            | MaxPendingApps
            | PodRefused
            | ImagePullFailed
            | ContainerNotStarting
            | PreviousMasterRunning
            | MasterNotRunning
            | NodeLost
            | RetryBackOff
            | ApplicationEnded
            | Other
    )
}

/// The pods that wait, as a message speaks of them.
struct Subject<'a> {
    app: AppId,
    leaf: &'a str,
    wait: &'a Wait,
    /// "its master", or "a map worker".
    name: String,
    requests: Resources,
    requested: Amounts,
}

impl Engine {
    /// `wait` is `None` for an application that has no running slot.
    pub(super) fn explain(
        &mut self,
        key: AppKey,
        block: Block,
        wait: Option<&Wait>,
        censuses: &mut Censuses,
    ) -> Option<Waiting> {
        let app = self.apps.get(key)?.id()?;
        let nodes = wait.map(|wait| self.count_nodes(app, wait, censuses)).unwrap_or_default();
        let entry = self.apps.get(key)?;
        if let Some(waiting) = self.explain_slot(entry, block) {
            return Some(waiting);
        }
        let (wait, leaf) = (wait?, entry.queue()?);
        let pod = self.scheduler.pod(wait.pod);
        let role = entry.role_name(pod.role);
        let name = match wait.together {
            _ if pod.role == MASTER => "its master".into(),
            0 | 1 => format!("its next {role} pod"),
            together => format!("its gang of {together} {role} pods"),
        };
        let requests = pod.shape.requests.times(wait.together as i128);
        let subject = Subject { app, leaf, wait, name, requested: self.terms.amounts(requests.iter()), requests };
        let waiting = self.explain_limit(&subject).or_else(|| self.explain_nodes(&subject, &nodes))?;
        let preemption = self.explain_preemption(&subject);
        Some(Waiting { role: Some(role.into()), requested: Some(subject.requested), nodes, preemption, ..waiting })
    }

    fn explain_slot(&self, entry: &AppEntry, block: Block) -> Option<Waiting> {
        let leaf = entry.queue()?;
        let (queue, waiting) = match block {
            Block::Paused(id) => {
                let path = self.catalog.path_of(id, leaf);
                let waiting =
                    Waiting::new(WaitReason::QueuePaused, format!("the queue {path} is Paused, and starts nothing"));
                (Some(path), waiting.with_remedy(format!("set the state of {path} to Running")))
            }
            Block::RunningApps(id) => {
                let path = self.catalog.path_of(id, leaf);
                let remedy = format!("one of those applications ending, or a higher maxRunningApps on {path}");
                (
                    Some(path),
                    Waiting::new(WaitReason::MaxRunningApps, self.describe_slots(id, path)).with_remedy(remedy),
                )
            }
            Block::UserRunningApps { running, limit } => {
                let user = self.scheduler.app(entry.id()?).user.clone()?;
                let message = format!("the user {user} runs {running} of at most {limit} applications");
                let remedy = "one of those applications ending, or a higher limit in the SchedulerPolicy's userLimits";
                (None, Waiting::new(WaitReason::UserMaxRunningApps, message).with_remedy(remedy))
            }
            _ => return None,
        };
        Some(Waiting { queue: queue.map(String::from), ..waiting })
    }

    fn describe_slots(&self, id: QueueId, path: &str) -> String {
        let limit = self.scheduler.queue(id).max_running_apps.unwrap_or_default();
        format!("{path} runs {} of at most {limit} applications", self.scheduler.running_apps(id))
    }

    pub(super) fn explain_refused_move(&self, block: Block, target: &str) -> String {
        match block {
            Block::RunningApps(id) => self.describe_slots(id, self.catalog.path_of(id, target)),
            Block::QueueMax(id) => {
                format!("what it holds would take {} above its maxResources", self.catalog.path_of(id, target))
            }
            _ => format!("{target} cannot take it now"),
        }
    }

    fn explain_limit(&self, subject: &Subject<'_>) -> Option<Waiting> {
        let Subject { app, leaf, wait, name, .. } = subject;
        let (leaf_id, partition) = (self.scheduler.app(*app).queue, self.scheduler.pod(wait.pod).shape.partition);
        let (reason, path, holder, field, limit, held) = match wait.block {
            Block::ContainerMax => {
                let limit = self.scheduler.queue(leaf_id).max_container.clone();
                (
                    WaitReason::TooLargeForQueue,
                    *leaf,
                    String::new(),
                    "maxContainerAllocation",
                    limit,
                    Resources::default(),
                )
            }
            Block::QueueMax(id) => {
                let (path, figures) = (self.catalog.path_of(id, leaf), self.scheduler.figures(id, partition));
                (
                    WaitReason::QueueMaxExceeded,
                    path,
                    format!("{path} holds"),
                    "maxResources",
                    figures.max,
                    figures.committed,
                )
            }
            Block::UserShare => {
                let (limit, held) = self.scheduler.user_share(*app, partition)?;
                let holder = format!("in {leaf} the user {} holds", self.scheduler.app(*app).user.as_ref()?);
                (WaitReason::UserShareExceeded, *leaf, holder, "maxUserShare", limit, held)
            }
            Block::AmShare => {
                let figures = self.scheduler.figures(leaf_id, partition);
                (
                    WaitReason::AMShareExceeded,
                    *leaf,
                    format!("masters in {leaf} hold"),
                    "maxAMShare",
                    figures.am_limit?,
                    figures.masters,
                )
            }
            _ => return None,
        };
        let requests = if wait.block == Block::ContainerMax {
            &self.scheduler.pod(wait.pod).shape.requests
        } else {
            &subject.requests
        };
        let never = wait.block != Block::AmShare && !limit.allows(requests, &Resources::default());
        let [needs, holds, allows] = self.where_passed(requests, &held, &limit, never);
        let waiting = if never {
            let message = format!("{name} needs {needs}, but {field} of {path} allows only {allows}");
            Waiting::new(WaitReason::TooLargeForQueue, message)
                .with_remedy(format!("a smaller request, or a higher {field} on {path}"))
        } else {
            let message = format!("{holder} {holds} of at most {allows}; {name} needs {needs}");
            Waiting::new(reason, message)
                .with_remedy(format!("some of that being released, or a higher {field} on {path}"))
        };
        let (used, limit) = (self.terms.amounts(held.iter()), self.terms.amounts(limit.iter()));
        Some(Waiting { queue: Some(path.into()), used: Some(used).filter(|_| !never), limit: Some(limit), ..waiting })
    }

    /// The request, the holding and the limit, in just the resources where the limit would be passed.
    fn where_passed(&self, requests: &Resources, held: &Resources, limit: &Limit, alone: bool) -> [Amounts; 3] {
        let passes = |(resource, amount): &(usize, i128)| {
            *amount > limit.room(*resource, if alone { 0 } else { held.get(*resource) })
        };
        let mut passed: Vec<_> = requests.shared().filter(passes).map(|(resource, _)| resource).collect();
        if passed.is_empty() {
            // Room that is promised to others makes up the difference.
            passed.extend(limit.iter().map(|(resource, _)| resource).filter(|resource| requests.get(*resource) > 0));
        }
        let pick = |amount: &dyn Fn(usize) -> i128| {
            self.terms.amounts(passed.iter().map(|resource| (*resource, amount(*resource))))
        };
        [pick(&|r| requests.get(r)), pick(&|r| held.get(r)), pick(&|r| limit.room(r, 0))]
    }

    fn explain_nodes(&self, subject: &Subject<'_>, nodes: &[NodeCount]) -> Option<Waiting> {
        let Subject { name, requested, wait, .. } = subject;
        let causes: Vec<_> = nodes.iter().map(|NodeCount { cause, count }| format!("{count} by {cause}")).collect();
        let census =
            if causes.is_empty() { String::new() } else { format!("; nodes ruled out: {}", causes.join(", ")) };
        let (reason, message, remedy, until) = match wait.block {
            Block::NoRoom => (
                WaitReason::NoRoom,
                format!("there is no room for {name} ({requested}){census}"),
                "other pods ending, preemption, or more nodes",
                None,
            ),
            Block::NoSuitableNode => (
                WaitReason::NoSuitableNode,
                format!(
                    "no node could hold {name} ({requested}) even when empty{}",
                    if nodes.is_empty() { "; there are no nodes" } else { &census }
                ),
                "a smaller request, looser constraints, or a node that suits it",
                None,
            ),
            Block::Reserved(holder) => {
                let holder = self.apps.scheduled_as(holder)?;
                let message = format!(
                    "the room for {name} ({requested}) is reserved for a larger request of {}/{}",
                    holder.namespace, holder.name
                );
                (WaitReason::RoomReserved, message, "that request starting, or more room", None)
            }
            Block::Held(holder, ceiling) => return self.explain_headroom(subject, holder, ceiling),
            Block::Avoiding { until } => {
                let failed = self.scheduler.pod(wait.pod).avoid.as_ref()?.nodes.join(", ");
                let message = format!(
                    "its master avoids {failed}, where an earlier one failed, and no other node has room for it ({requested})"
                );
                (
                    WaitReason::AvoidingFailedNode,
                    message,
                    "room on another node, or masterAvoidance.maxWait passing",
                    Some(until),
                )
            }
            Block::Locality { until } => (
                WaitReason::PreferredNodeBusy,
                format!("no node that {name} prefers has room for it ({requested})"),
                "room on such a node, or the SchedulerPolicy's localityDelay passing",
                Some(until),
            ),
            Block::Deadlock => (
                WaitReason::WorkersWouldNotFit,
                format!("beside the masters that run, its own ({requested}) would leave its workers no room to finish"),
                "another application ending, or more nodes",
                None,
            ),
            Block::GangIncomplete { have, need } => (
                WaitReason::GangIncomplete,
                format!("{need} of its pods must start together, and only {have} can be scheduled so far"),
                "the rest of the pods being created",
                None,
            ),
            Block::Preempting => {
                let Outlook::UnderWay(node, until) = self.scheduler.outlook(subject.app, wait) else { return None };
                let message = format!(
                    "room for {name} ({requested}) is held on {}, and other pods have yet to leave",
                    self.node_name(node)
                );
                (WaitReason::PreemptionUnderWay, message, "nothing: it starts once they have stopped", until)
            }
            _ => return None,
        };
        Some(Waiting { until, ..Waiting::new(reason, message).with_remedy(remedy) })
    }

    fn explain_headroom(&self, subject: &Subject<'_>, holder: AppId, ceiling: Ceiling) -> Option<Waiting> {
        let (path, field) = match ceiling {
            Ceiling::Maximum(queue) => (self.catalog.path_of(queue, subject.leaf), "maxResources"),
            Ceiling::AmLimit => (subject.leaf, "maxAMShare"),
            Ceiling::UserShare => (subject.leaf, "maxUserShare"),
        };
        let AppEntry { namespace, name, .. } = self.apps.scheduled_as(holder)?;
        let message =
            format!("what is left under {field} of {path} is reserved for a larger request of {namespace}/{name}");
        let remedy = format!("that request starting, or a higher {field} on {path}");
        Some(Waiting {
            queue: Some(path.into()),
            ..Waiting::new(WaitReason::RoomReserved, message).with_remedy(remedy)
        })
    }

    fn explain_preemption(&self, subject: &Subject<'_>) -> Option<String> {
        let leaf = subject.leaf;
        let helps = matches!(
            subject.wait.block,
            Block::NoRoom
                | Block::Reserved(_)
                | Block::Held(..)
                | Block::QueueMax(_)
                | Block::Avoiding { .. }
                | Block::Preempting
        );
        Some(match self.scheduler.outlook(subject.app, subject.wait) {
            _ if !helps => "it would not help: no eviction lifts what holds it".into(),
            Outlook::SwitchedOff => "never: it is switched off in the SchedulerPolicy".into(),
            Outlook::NoTimeout => {
                format!("never: {leaf} has no minSharePreemptionTimeout or fairSharePreemptionTimeout")
            }
            Outlook::NotShort => format!(
                "not now: neither it nor {leaf} is below a minimum or a fair-share threshold that has a timeout"
            ),
            Outlook::ClusterNotBusy => {
                "not now: the cluster is below the SchedulerPolicy's utilizationThreshold".into()
            }
            Outlook::DueAt(time) => format!("it may take room from others at {time}, when the timeout has passed"),
            Outlook::NoVictims => "it has a claim, but no pods that may be taken would make room for it".into(),
            Outlook::UnderWay(_, Some(time)) => format!("its victims are evicted at {time}"),
            Outlook::UnderWay(_, None) => "the pods in its way are stopping".into(),
        })
    }

    fn count_nodes(&mut self, app: AppId, wait: &Wait, censuses: &mut Censuses) -> Vec<NodeCount> {
        use Block::*;
        if !matches!(wait.block, NoRoom | NoSuitableNode | Reserved(_) | Avoiding { .. } | Locality { .. } | Deadlock) {
            return Vec::new();
        }
        let pod = self.scheduler.pod(wait.pod);
        let likeness = (pod.shape.id, self.scheduler.app(app).queue, pod.role == MASTER, wait.block);
        let is_typical = pod.avoid.is_none() && self.scheduler.neighbours.entanglement(wait.pod).is_none();
        if let Some(known) = censuses.get(&likeness).filter(|_| is_typical) {
            return known.clone();
        }
        let counts = self.scheduler.census(app, wait.pod).into_iter().map(|(cause, count)| {
            let cause = match cause {
                Ok(misfit) => misfit.0.into(),
                Err(PODS) => "their limit on pods".into(),
                Err(resource) => format!("too little {}", self.terms.resource_name(resource)),
            };
            NodeCount { cause, count }
        });
        let counts: Vec<_> = counts.collect();
        censuses.extend(is_typical.then(|| (likeness, counts.clone())));
        counts
    }
}
