//! Checks every running total against a recount.
//!
//! The recount shares no code with the accounting. Where that adds one pod at a time to many
//! totals, this defines each total as a sum over a set of pods, and goes by a table of what each
//! state of a pod counts for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::rc::Rc;

use super::app::{App, Ask, Slot};
use super::cluster::ClusterState;
use super::partition::TaintedNodes;
use super::pod::{Cohort, Plan, Pod};
use super::queue::Queue;
use super::usage::ResourceUsage;
use super::waiting::WaitingShape;
use crate::scheduler::model::{
    Amount, AppId, MASTER, NodeId, NodeState, PODS, Partition, Phase, PodId, QueueId, Resources,
    Role,
};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{total} of {owner} is kept as {kept}, but a recount gives {recounted}")]
pub struct AuditError {
    owner: String,
    total: &'static str,
    kept: String,
    recounted: String,
}

type Audit = Result<(), AuditError>;

fn same<T: PartialEq + Debug>(
    owner: impl Debug,
    total: &'static str,
    kept: T,
    recounted: T,
) -> Audit {
    if kept == recounted {
        return Ok(());
    }
    Err(AuditError {
        owner: format!("{owner:?}"),
        total,
        kept: format!("{kept:?}"),
        recounted: format!("{recounted:?}"),
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Waiting,
    Nominated,
    Staying,
    Leaving,
    Stuck,
}

use Status::{Leaving, Nominated, Staying, Stuck, Waiting};

const USED: &[Status] = &[Staying, Leaving, Stuck];
const PROJECTED: &[Status] = &[Nominated, Staying, Stuck];
const PENDING: &[Status] = &[Waiting, Nominated];
const WITH_NODE: &[Status] = &[Nominated, Staying, Leaving, Stuck];

/// A pod that counts for something.
#[derive(Clone, Copy)]
struct Row<'a> {
    id: PodId,
    pod: &'a Pod,
    status: Status,
    node: Option<NodeId>,
    partition: Partition,
}

impl Row<'_> {
    fn is_master(&self) -> bool {
        self.pod.spec.app.is_some() && self.pod.spec.role == MASTER
    }
}

fn among<'a>(rows: &'a [Row<'a>], statuses: &'a [Status]) -> impl Iterator<Item = &'a Row<'a>> {
    rows.iter().filter(|row| statuses.contains(&row.status))
}

fn sum<'a>(rows: impl Iterator<Item = &'a Row<'a>>) -> Resources {
    rows.map(|row| &row.pod.spec.shape.requests).sum()
}

fn group_by<'a, K: Ord>(
    rows: &[Row<'a>],
    key: impl Fn(&Row<'a>) -> Option<K>,
) -> BTreeMap<K, Vec<Row<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        if let Some(key) = key(row) {
            groups.entry(key).or_default().push(*row);
        }
    }
    groups
}

fn count_roles(rows: &[Row<'_>], test: impl Fn(&Row<'_>) -> bool) -> Vec<(Role, Amount)> {
    let by_role = group_by(rows, |row| test(row).then_some(row.pod.spec.role));
    by_role
        .iter()
        .map(|(role, rows)| (*role, rows.len() as Amount))
        .collect()
}

fn not_zero(by_role: &[Amount]) -> Vec<(Role, Amount)> {
    (0..)
        .zip(by_role.iter().copied())
        .filter(|(_, count)| *count != 0)
        .collect()
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items
}

/// `uncreated` is what is asked for by pods that do not exist yet.
fn usage_of(rows: &[Row<'_>], uncreated: &Resources) -> ResourceUsage {
    ResourceUsage {
        used: sum(among(rows, USED)),
        projected: sum(among(rows, PROJECTED)),
        pending: [&sum(among(rows, PENDING)), uncreated].into_iter().sum(),
        am_used: sum(among(rows, USED).filter(|row| row.is_master())),
        am_committed: sum(among(rows, WITH_NODE).filter(|row| row.is_master())),
        am_leaving: sum(among(rows, &[Leaving]).filter(|row| row.is_master())),
        nominated: sum(among(rows, &[Nominated])),
    }
}

fn uncreated(app: &App, partition: Partition) -> Resources {
    let needs = app
        .spec
        .needs
        .iter()
        .filter(|need| need.shape.partition == partition);
    let amounts: Vec<_> = needs
        .map(|need| need.shape.requests.times(need.uncreated.into()))
        .collect();
    amounts.iter().sum()
}

impl ClusterState {
    pub fn audit(&self) -> Audit {
        same(
            "the scheduler",
            "open transactions",
            (self.open_transactions, self.journal.len()),
            (0, 0),
        )?;
        let rows: Vec<_> = self
            .pods
            .iter()
            .filter_map(|(id, pod)| self.row(id, pod))
            .collect();
        self.audit_nodes(&rows)?;
        self.audit_partitions(&rows)?;

        let by_app = group_by(&rows, |row| row.pod.spec.app);
        let rows_of = |app: AppId| by_app.get(&app).map_or(&[][..], Vec::as_slice);
        self.audit_members()?;
        for (id, app) in self.apps.iter() {
            self.audit_app(id, app, rows_of(id))?;
        }
        for (id, queue) in self.queues.iter() {
            let is_below = |app: &App| self.queues[app.spec.queue].path.contains(&id);
            let apps: Vec<_> = self.apps.iter().filter(|(_, app)| is_below(app)).collect();
            let rows: Vec<_> = apps
                .iter()
                .flat_map(|(app, _)| rows_of(*app))
                .copied()
                .collect();
            self.audit_slots(id, queue, &apps)?;
            for partition in self.partitions() {
                let here = rows.iter().filter(|row| row.partition == partition);
                self.audit_queue(id, partition, &apps, &here.copied().collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }

    fn row<'a>(&self, id: PodId, pod: &'a Pod) -> Option<Row<'a>> {
        let (status, node) = match (pod.spec.phase, pod.plan) {
            (Phase::Held, _) => return None,
            (Phase::Waiting, Plan::Nominated(node)) => (Nominated, Some(node)),
            (Phase::Waiting, _) => (Waiting, None),
            (Phase::Placed(node), Plan::Victim) | (Phase::Terminating(node), _) => {
                (Leaving, Some(node))
            }
            (Phase::Placed(node), _) => (Staying, Some(node)),
            (Phase::Stuck(node), _) => (Stuck, Some(node)),
        };
        let partition = node.map_or(pod.spec.shape.partition, |node| {
            self.nodes[node].spec.partition
        });
        Some(Row {
            id,
            pod,
            status,
            node,
            partition,
        })
    }

    fn audit_nodes(&self, rows: &[Row<'_>]) -> Audit {
        let mut by_node = group_by(rows, |row| row.node);
        let mut capacities = vec![Resources::default(); self.partitions.len()];
        let mut tainted = vec![BTreeMap::<_, TaintedNodes>::new(); self.partitions.len()];
        for (id, node) in self.nodes.iter() {
            let rows = by_node.remove(&id).unwrap_or_default();
            let foreign = sum(rows.iter().filter(|row| row.pod.spec.app.is_none()));
            same(
                id,
                "the pods",
                sorted(node.pods.iter().copied()),
                sorted(rows.iter().map(|row| row.id)),
            )?;
            same(
                id,
                "the usage",
                &node.usage,
                &usage_of(&rows, &Resources::default()),
            )?;
            same(id, "the foreign usage", &node.foreign, &foreign)?;

            let own = sum(among(&rows, USED).filter(|row| row.pod.spec.app.is_some()));
            let mut capacity = Resources::default();
            for (resource, all) in node
                .spec
                .allocatable
                .iter()
                .filter(|(resource, _)| *resource != PODS)
            {
                let offered = match (node.spec.state, node.spec.set_aside) {
                    (NodeState::NotReady | NodeState::Outside, _) => 0,
                    (NodeState::Open, false) => {
                        (all - node.spec.repeated.get(resource) - foreign.get(resource)).max(0)
                    }
                    _ => own.get(resource).min(all),
                };
                capacity.set(resource, offered);
            }
            capacities[node.spec.partition].add(&capacity, 1);
            let masters = sum(rows.iter().filter(|row| row.is_master()));
            let taints = &node.spec.traits.taints;
            if !taints.is_empty() && capacity.iter().chain(masters.iter()).next().is_some() {
                let nodes = tainted[node.spec.partition]
                    .entry(taints.clone())
                    .or_default();
                nodes.capacity.add(&capacity, 1);
                nodes.masters.add(&masters, 1);
            }
        }
        for (partition, kept) in self.partitions.iter().enumerate() {
            same(
                partition,
                "the capacity",
                &kept.capacity,
                &capacities[partition],
            )?;
            same(
                partition,
                "the tainted nodes",
                &kept.tainted,
                &tainted[partition],
            )?;
        }
        Ok(())
    }

    fn audit_partitions(&self, rows: &[Row<'_>]) -> Audit {
        for (partition, kept) in self.partitions.iter().enumerate() {
            let shapes = group_by(rows, |row| {
                let waits = row.status == Waiting && row.pod.spec.app.is_some();
                (waits && row.partition == partition).then_some(row.pod.spec.shape.id)
            });
            for WaitingShape { shape, .. } in kept.waiting.values() {
                if let Some(counts) = self.ruled_out(shape) {
                    let inside = self
                        .nodes
                        .iter()
                        .filter(|(_, node)| node.spec.state != NodeState::Outside);
                    let mut causes: Vec<_> = inside
                        .map(|(_, node)| shape.check(&node.spec).err())
                        .collect();
                    causes.sort();
                    let kept = counts
                        .iter()
                        .flat_map(|(cause, count)| vec![Some(*cause); *count as usize]);
                    same(
                        shape.id,
                        "the nodes ruled out",
                        Vec::from_iter(kept),
                        causes,
                    )?;
                }
            }
            let kept = kept
                .waiting
                .iter()
                .map(|(shape, waiting)| (*shape, waiting.pods));
            let recounted = shapes
                .iter()
                .map(|(shape, rows)| (*shape, rows.len() as Amount));
            same(
                partition,
                "the waiting pods",
                Vec::from_iter(kept),
                recounted.collect(),
            )?;
        }
        let masters = among(rows, WITH_NODE).filter(|row| row.is_master());
        same(
            "the cluster",
            "the masters",
            &self.masters,
            &masters.map(|row| row.id).collect(),
        )?;

        let is_stopping = |row: &&Row<'_>| {
            !matches!(row.pod.spec.phase, Phase::Placed(_)) && row.pod.spec.app.is_some()
        };
        let stopping = among(rows, USED)
            .filter(is_stopping)
            .map(|row| (row.pod.spec.time_limits.grace_period(), row.id));
        same(
            "the cluster",
            "the stopping pods",
            &self.stopping,
            &stopping.collect(),
        )?;

        let exempt = self.apps.iter().filter(|(_, app)| {
            app.slot == Slot::None && !app.spec.ended && app.spec.exemption.depth > 0
        });
        same(
            "the cluster",
            "the exempt applications",
            &self.exempt,
            &exempt.map(|(id, _)| id).collect(),
        )?;

        let runnable = self.apps.iter().filter(|(_, app)| app.slot == Slot::Held);
        let launched = (self.apps.iter())
            .filter(|(_, app)| app.slot == Slot::Held && app.spec.exemption.depth > 0);
        same(
            "the cluster",
            "the launched applications",
            &self.launched,
            &launched.map(|(id, _)| id).collect(),
        )?;
        let mut users: Vec<_> = runnable
            .filter_map(|(_, app)| app.spec.user.clone())
            .collect();
        users.sort();
        let running = users
            .chunk_by(Rc::eq)
            .map(|apps| (apps[0].clone(), apps.len() as u32));
        same(
            "the users",
            "the running slots",
            &self.running_by_user,
            &running.collect(),
        )
    }

    /// Held pods are their application's too, though they count for nothing.
    fn audit_members(&self) -> Audit {
        let kept = self
            .apps
            .iter()
            .flat_map(|(id, app)| app.pods.iter().map(move |pod| (id, *pod)));
        let recounted = self
            .pods
            .iter()
            .filter_map(|(id, pod)| Some((pod.spec.app?, id)));
        same(
            "the applications",
            "the pods",
            BTreeSet::from_iter(kept),
            recounted.collect(),
        )
    }

    fn audit_app(&self, id: AppId, app: &App, rows: &[Row<'_>]) -> Audit {
        let is_present = |row: &Row<'_>| [Nominated, Staying].contains(&row.status);
        let is_running = |row: &Row<'_>| matches!(row.pod.spec.phase, Phase::Placed(_));
        same(
            id,
            "the present pods",
            not_zero(&app.present),
            count_roles(rows, is_present),
        )?;
        same(
            id,
            "the running pods",
            not_zero(&app.running),
            count_roles(rows, is_running),
        )?;

        let mut homes = BTreeMap::new();
        for row in among(rows, &[Nominated, Staying, Leaving]) {
            let own = row.pod.spec.shape.rules.topology.as_ref();
            let cohorts = [
                app.spec.topology.is_some().then_some(Cohort::Application),
                own.map(|it| Cohort::Group(row.pod.spec.role, it.id)),
            ];
            for home in cohorts.into_iter().filter_map(|it| it.zip(row.node)) {
                *homes.entry(home).or_default() += 1;
            }
        }
        same(id, "the cohorts' nodes", &app.homes, &homes)?;

        let is_idle = rows.is_empty() && app.spec.needs.iter().all(|need| need.uncreated == 0);
        let mut by_partition = group_by(rows, |row| Some(row.partition));
        for (partition, kept) in app.partitions.iter().enumerate() {
            let (owner, rows) = (
                (id, partition),
                by_partition.remove(&partition).unwrap_or_default(),
            );
            let usage = usage_of(&rows, &uncreated(app, partition));
            same(owner, "the usage", &kept.usage, &usage)?;

            let nominated = among(&rows, &[Nominated]).count() as Amount;
            same(owner, "the nominated pods", kept.nominated, nominated)?;
            let staying = among(&rows, &[Staying]).map(|row| (row.pod.spec.since, row.id));
            let listed: Vec<_> = kept.staying.iter().copied().collect();
            same(owner, "the staying pods", listed, sorted(staying))?;
            let asks = group_by(&rows, |row| {
                let (role, shape) = (row.pod.spec.role, row.pod.spec.shape.id);
                (row.status == Waiting).then_some(Ask { role, shape })
            });
            let in_order =
                |rows: Vec<Row<'_>>| sorted(rows.iter().map(|row| (row.pod.spec.position, row.id)));
            let asks = asks.into_iter().map(|(ask, rows)| (ask, in_order(rows)));
            let listed =
                (kept.asks.iter()).map(|(ask, pods)| (*ask, Vec::from_iter(pods.iter().copied())));
            same(
                owner,
                "the asks",
                BTreeMap::from_iter(listed),
                asks.collect(),
            )?;

            let wants_share = usage.pending.get(PODS) > 0 || is_idle && partition == app.spec.home;
            let active = among(&rows, USED).count() > 0 || app.slot != Slot::None && wants_share;
            let pending = app.slot != Slot::None && among(&rows, PENDING).count() > 0;
            let activity = (kept.activity.active, kept.activity.pending);
            same(owner, "the activity", activity, (active, pending))?;
        }
        same(id, "the unlisted partitions", 0, by_partition.len())
    }

    fn audit_slots(&self, id: QueueId, queue: &Queue, below: &[(AppId, &App)]) -> Audit {
        let running = below
            .iter()
            .filter(|(_, app)| app.slot == Slot::Held)
            .count();
        same(id, "the running slots", queue.running as usize, running)?;
        let waits = |app: &App| app.spec.queue == id && app.slot == Slot::None && !app.spec.ended;
        let mut by_user = rustc_hash::FxHashMap::default();
        let waiting = below.iter().filter(|(_, app)| waits(app));
        for user in waiting.filter_map(|(_, app)| app.spec.user.clone()) {
            *by_user.entry(user).or_default() += 1;
        }
        same(id, "the users in line", &queue.unadmitted_by_user, &by_user)?;
        let unadmitted = below
            .iter()
            .filter(|(_, app)| waits(app))
            .map(|(id, app)| (app.rank(), *id));
        same(
            id,
            "the line for a slot",
            &queue.unadmitted,
            &unadmitted.collect(),
        )
    }

    /// Relies on the applications' activities, which have been audited by now.
    fn audit_queue(
        &self,
        id: QueueId,
        partition: Partition,
        below: &[(AppId, &App)],
        rows: &[Row<'_>],
    ) -> Audit {
        let (owner, kept) = ((id, partition), self.queue_in(id, partition));
        let demands: Vec<_> = below
            .iter()
            .map(|(_, app)| uncreated(app, partition))
            .collect();
        same(
            owner,
            "the usage",
            &kept.usage,
            &usage_of(rows, &demands.iter().sum()),
        )?;

        let limits_users = self.queues[id].spec.limits_users();
        let user_of = |app: &App| {
            let is_counted = limits_users && app.spec.queue == id;
            if is_counted {
                app.spec.user.clone()
            } else {
                None
            }
        };
        let mut by_user = group_by(rows, |row| user_of(&self.apps[row.pod.spec.app?]));
        let mut to_come = BTreeMap::<_, Resources>::new();
        for ((_, app), demand) in below.iter().zip(&demands) {
            if let Some(user) = user_of(app) {
                to_come.entry(user).or_default().add(demand, 1);
            }
        }
        let users = to_come.into_iter().map(|(user, demand)| {
            let usage = usage_of(&by_user.remove(&user).unwrap_or_default(), &demand);
            (user, usage)
        });
        let users = users.filter(|(_, usage)| *usage != ResourceUsage::default());
        same(owner, "the users' usage", &kept.users, &users.collect())?;

        let activities = below.iter().filter_map(|(app_id, app)| {
            let activity = app.partitions.get(partition)?.activity;
            Some((activity, app.spec.queue == id, (app.rank(), *app_id)))
        });
        let active = activities.clone().filter(|(activity, ..)| activity.active);
        let pending = activities.filter(|(activity, ..)| activity.pending);
        let counts = (active.clone().count(), pending.clone().count());
        same(
            owner,
            "the applications",
            (kept.active as usize, kept.pending as usize),
            counts,
        )?;

        let own_active = active.filter(|(_, is_own, _)| *is_own);
        let weight = own_active
            .clone()
            .map(|(activity, ..)| activity.weight)
            .sum();
        same(owner, "the weight", kept.active_weight, weight)?;
        same(
            owner,
            "the active applications",
            &kept.active_apps,
            &own_active.map(|(.., key)| key).collect(),
        )?;
        let own_pending = pending
            .filter(|(_, is_own, _)| *is_own)
            .map(|(.., key)| key);
        same(
            owner,
            "the pending applications",
            &kept.pending_apps,
            &own_pending.collect(),
        )
    }
}
