//! What must hold after every instant of every scenario. A fault starts with the name of the invariant.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kyarn::api::{
    Amounts, Labels, Notice, PolicySpec, QueueFigures, QueueStatus, full_path, lineage,
};
use kyarn::simulate::{Event, EventType, Simulation};

use super::cluster::{Cluster, Member, has_ended, matches};
use super::{topology, waits};

/// Longer than the engine can stay unaware of a change, over a faulty network.
pub const LAG: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Invariants {
    /// The engine sees the cluster late, so its view is only compared when all is quiet.
    lagging: bool,
    /// The selectors of the disruption budgets.
    budgets: Vec<Labels>,
    /// By name, the warned pods that a budget covers, and the group that each is to make room for.
    covered_victims: BTreeMap<String, String>,
    /// The last time that such a pod was let off, by that group. Other victims may already have gone for it.
    last_refusal: BTreeMap<String, Duration>,
    events_seen: usize,
    last_edit: Option<Duration>,
    /// A new application changes every share, and the AM limits with them.
    last_arrival: Option<Duration>,
    last_restart: Option<Duration>,
    last_victim_gone: Option<Duration>,
    /// The last time that any application came, went, or lost a pod by itself.
    last_turnover: Duration,
    warned_at: BTreeMap<String, Duration>,
    /// Pods that others were evicted for, with the time of the warning.
    owed: BTreeMap<String, Duration>,
    /// The last time that a task of each group ended by itself.
    last_task_end: BTreeMap<String, Duration>,
    restarted_at: Option<Duration>,
}

/// A task's name without its attempt, index and try.
fn group_of(pod: &str) -> &str {
    pod.rsplitn(4, '-').last().unwrap_or(pod)
}

pub fn holds_node(pod: &Pod) -> bool {
    pod.spec
        .as_ref()
        .is_some_and(|spec| spec.node_name.is_some())
        && !has_ended(pod)
}

macro_rules! require {
    ($holds:expr, $($fault:tt)*) => {{
        let holds: bool = $holds;
        if !holds { return Err(format!($($fault)*)); }
    }};
}
pub(super) use require;

/// Every queue's figures by path and partition.
pub type Figures<'a> = BTreeMap<(&'a str, &'a str), &'a QueueFigures>;

fn figures<'a>(statuses: impl Iterator<Item = &'a QueueStatus>) -> Figures<'a> {
    let mut figures = Figures::new();
    for status in statuses {
        figures.insert((&status.path, ""), &status.figures);
        figures.extend(
            status
                .partitions
                .iter()
                .map(|(name, it)| ((status.path.as_str(), name.as_str()), it)),
        );
    }
    figures
}

impl Invariants {
    /// With `any_budget`, a disruption budget may cover any pod.
    pub fn new(lagging: bool, any_budget: bool) -> Invariants {
        Invariants::with_budgets(lagging, vec![Labels::new(); any_budget.into()])
    }

    pub fn with_budgets(lagging: bool, budgets: Vec<Labels>) -> Invariants {
        Invariants {
            lagging,
            budgets,
            ..Invariants::default()
        }
    }

    pub fn check(&mut self, simulation: &Simulation) -> Result<(), String> {
        self.check_instant(simulation)
            .map_err(|fault| format!("{fault} (at {:?})", simulation.elapsed()))
    }

    fn check_instant(&mut self, simulation: &Simulation) -> Result<(), String> {
        simulation
            .engine()
            .audit()
            .map_err(|fault| format!("totals equal a recount: {fault}"))?;
        let events = &simulation.events()
            [std::mem::replace(&mut self.events_seen, simulation.events().len())..];
        let in_step = !self.lagging || simulation.is_quiet();
        if events.is_empty() && !in_step {
            return Ok(());
        }
        let (cluster, reports) = (
            Cluster::of(simulation.store()),
            simulation.engine().queues(),
        );
        let figures = figures(reports.iter().map(|report| &report.status));
        for event in events {
            self.follow(event);
            self.follow_covered_victim(event, &cluster);
        }
        self.note_covered_victims(&cluster);
        let edited_lately = simulation.elapsed() < self.last_edit.unwrap_or_default() + LAG;
        for event in events.iter().filter(|event| event.application.is_some()) {
            check_node(event, &cluster)?;
            if !(self.lagging && edited_lately) {
                check_maximums(event, &cluster, &figures)?;
            }
        }
        check_masters(&cluster)?;
        topology::check(&cluster)?;
        if in_step {
            check_usage(&cluster, &figures)?;
            self.check_debts(&cluster)?;
            waits::check(&cluster, &figures)?;
        }
        Ok(())
    }

    fn follow(&mut self, event: &Event) {
        let pod = format!(
            "{}/{}",
            event.namespace.as_deref().unwrap_or(""),
            event.pod.as_deref().unwrap_or("")
        );
        match event.type_ {
            EventType::Applied | EventType::Deleted | EventType::Moved => {
                self.last_edit = Some(event.at)
            }
            EventType::Submitted => {
                (self.last_arrival, self.last_turnover) = (Some(event.at), event.at)
            }
            EventType::Finished => self.last_turnover = event.at,
            EventType::Exited if event.reason.as_deref() != Some("EvictionByEvictionAPI") => {
                self.last_turnover = event.at;
                self.last_task_end.insert(group_of(&pod).into(), event.at);
            }
            EventType::Exited => self.last_victim_gone = Some(event.at),
            // With its victims gone and its binding not made, nothing records a claim.
            EventType::Restarted if self.lagging || self.last_victim_gone == Some(event.at) => {
                self.last_restart = Some(event.at)
            }
            EventType::Restarted => self.restarted_at = Some(event.at),
            EventType::Warned => _ = self.warned_at.insert(pod, event.at),
            EventType::Preempted => {
                let warned = self.warned_at.get(&pod).copied().unwrap_or_default();
                self.owed.extend(
                    event
                        .for_pod
                        .clone()
                        .map(|beneficiary| (beneficiary, warned)),
                );
            }
            EventType::Started | EventType::LaunchFailed => self.pay(pod),
            _ => {}
        }
    }

    fn is_covered(&self, pod: &Pod) -> bool {
        self.budgets
            .iter()
            .any(|selector| matches(selector, pod.labels()))
    }

    fn follow_covered_victim(&mut self, event: &Event, cluster: &Cluster) {
        let Some(member) = cluster
            .pods
            .iter()
            .find(|it| it.pod.metadata.name == event.pod)
        else {
            return;
        };
        let name = member.pod.name_any();
        match (event.type_, &event.for_pod) {
            (EventType::Warned, Some(claimant)) if self.is_covered(member.pod) => {
                self.covered_victims.insert(name, group_of(claimant).into());
            }
            (EventType::WarningWithdrawn, _) => {
                if let Some(group) = self.covered_victims.remove(&name) {
                    self.last_refusal.insert(group, event.at);
                }
            }
            _ => {}
        }
    }

    /// A warning can pass to another claimant with no event.
    fn note_covered_victims(&mut self, cluster: &Cluster) {
        for member in &cluster.pods {
            if self.is_covered(member.pod)
                && let Some(held) = Notice::of(member.pod).and_then(|notice| notice.held_for)
            {
                let group = format!("{}/{}", held.namespace, group_of(&held.pod));
                self.covered_victims.insert(member.pod.name_any(), group);
            }
        }
    }

    /// Victims that left before a restart no longer name their pod, so another of its group may get the room.
    fn pay(&mut self, pod: String) {
        let is_forgotten = |warned: &Duration| self.restarted_at >= Some(*warned);
        let fellow = self
            .owed
            .iter()
            .find(|(owed, warned)| group_of(owed) == group_of(&pod) && is_forgotten(warned));
        let paid = fellow
            .filter(|_| !self.owed.contains_key(&pod))
            .map_or(pod.clone(), |(owed, _)| owed.clone());
        self.owed.remove(&paid);
    }

    fn check_debts(&mut self, cluster: &Cluster) -> Result<(), String> {
        if cluster.pods.iter().any(Member::is_leaving) {
            return Ok(());
        }
        for (name, warned) in std::mem::take(&mut self.owed) {
            let pod = cluster
                .store
                .pods()
                .find(|pod| format!("{}/{}", pod.namespace().unwrap(), pod.name_any()) == name);
            let started = pod.is_some_and(|pod| {
                pod.spec
                    .as_ref()
                    .is_some_and(|spec| spec.node_name.is_some())
            });
            let since = warned.saturating_sub(if self.lagging { LAG } else { Duration::ZERO });
            // A spare pod of a gang whose other pods have ended can no longer start alone.
            let needs_company = |member: &Member| {
                Some(member.pod) == pod
                    && member.node.is_none()
                    && waits::party(cluster, member) > 1
            };
            let gang_changed = self.last_task_end.get(group_of(&name)) >= Some(&since)
                && cluster.pods.iter().any(needs_company);
            let world_changed = self.last_edit.max(self.last_restart) >= Some(since)
                || self.last_arrival >= Some(since)
                || (pod.is_none() && self.last_turnover >= since);
            let was_refused = self.last_refusal.get(group_of(&name)) >= Some(&since);
            require!(
                started || world_changed || gang_changed || was_refused,
                "an eviction is followed by its beneficiary: not by {name}"
            );
        }
        Ok(())
    }
}

fn check_node(event: &Event, cluster: &Cluster) -> Result<(), String> {
    let rejected = event
        .reason
        .as_ref()
        .is_some_and(|reason| reason.starts_with("OutOf"));
    let room = event
        .node
        .as_deref()
        .and_then(|node| cluster.nodes.get(node))
        .filter(|_| event.type_ == EventType::Started);
    let overfull = room.is_some_and(|room| room.free.0.values().any(|free| *free < 0));
    require!(
        !rejected && !overfull,
        "no node is overfilled: {:?} is, by {:?}",
        event.node,
        event.pod
    );
    Ok(())
}

fn check_maximums(event: &Event, cluster: &Cluster, figures: &Figures) -> Result<(), String> {
    let member = cluster
        .pods
        .iter()
        .find(|it| event.type_ == EventType::Started && it.pod.metadata.name == event.pod);
    let Some((member, room)) =
        member.and_then(|member| Some((member, cluster.nodes.get(member.node?)?)))
    else {
        return Ok(());
    };
    // A move is in force before it is stored.
    let is_moving = |member: &Member| {
        let edited = member
            .application
            .filter(|application| application.metadata.generation > Some(1));
        edited.is_some_and(|application| {
            application.spec.queue.as_deref().map(full_path).as_deref() != member.queue()
        })
    };
    for queue in member
        .queue()
        .filter(|_| !cluster.pods.iter().any(is_moving))
        .into_iter()
        .flat_map(lineage)
    {
        let held = cluster.held(queue, room.partition).all;
        let whole = figures.get(&("root", room.partition));
        for (resource, max) in figures
            .get(&(queue, room.partition))
            .iter()
            .flat_map(|it| &it.max_resources.0)
        {
            // Under the Capacity model a maximum of the whole partition is none, and a borrower is under none.
            let is_lifted = cluster.policy.is_some_and(PolicySpec::is_capacity)
                && (waits::partition(cluster, member) != room.partition
                    || whole.is_some_and(|it| it.max_resources.get(resource) == *max));
            let within =
                is_lifted || member.requests.get(resource) == 0 || held.get(resource) <= *max;
            require!(
                within,
                "no maximum is overfilled: {queue} holds {held} after {:?} started",
                event.pod
            );
        }
    }
    Ok(())
}

fn check_masters(cluster: &Cluster) -> Result<(), String> {
    let mut led = BTreeSet::new();
    let masters = cluster
        .pods
        .iter()
        .filter(|member| member.is_master() && member.node.is_some());
    for application in masters.filter_map(|master| master.application) {
        require!(
            led.insert(application.uid()),
            "an application has one live master: not {}",
            application.name_any()
        );
    }
    Ok(())
}

fn check_usage(cluster: &Cluster, figures: &Figures) -> Result<(), String> {
    // The objects do not say where the last pods of a deleted application are charged.
    if cluster
        .pods
        .iter()
        .any(|member| !member.role.is_empty() && member.node.is_some() && member.queue().is_none())
    {
        return Ok(());
    }
    let same = |a: &Amounts, b: &Amounts| {
        a.0.keys()
            .chain(b.0.keys())
            .all(|it| a.get(it) == b.get(it))
    };
    for key @ (queue, partition) in figures.keys().chain(cluster.held.keys()) {
        let (held, none) = (cluster.held(queue, partition), QueueFigures::default());
        let QueueFigures { used, am_used, .. } = figures.get(key).copied().unwrap_or(&none);
        require!(
            same(used, &held.all),
            "usage equals a rebuild: {queue} shows {used}, not {}",
            held.all
        );
        require!(
            same(am_used, &held.masters),
            "amUsed is the sum of live masters: {queue} shows {am_used}"
        );
    }
    Ok(())
}
