//! Counts how many of a cohort's pods each domain has room for.
//!
//! A count only bounds what fits, since it knows nothing of reservations, limits or the pods' rules about each other.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::cohort;
use crate::scheduler::model::{
    Amount, MASTER, NodeId, Partition, Resources, Role, Shape, Topology,
};
use crate::scheduler::policy::PendingPod;
use crate::scheduler::state::{ClusterState, Cohort, Node};

/// Which room counts.
#[derive(Clone, Copy)]
pub enum Horizon<'a> {
    Now,
    /// What a node would have once some pods had left.
    Later(&'a dyn Fn(&ClusterState, &Node) -> Resources),
}

/// Pods of a cohort that are alike.
pub struct Demand<'a> {
    role: Role,
    shape: &'a Shape,
    partition: Partition,
    /// How many are being placed.
    pub now: Amount,
    /// How many must have room at one time, now or later.
    pub together: Amount,
    /// How many could use room.
    pub wanted: Amount,
}

/// A node, or a whole domain, and its room.
pub struct Site {
    pub like: NodeId,
    /// By demand, for how many of its pods.
    pub places: SmallVec<[Amount; 2]>,
    room: Resources,
}

/// A domain's values, from its own level to the widest.
pub type Name<'a> = SmallVec<[Option<&'a str>; 3]>;

pub struct Survey<'a> {
    pub state: &'a ClusterState,
    pub rule: &'a Topology,
    cohort: Cohort,
    first: PendingPod,
    /// Those that are being placed come first.
    pub demands: Vec<Demand<'a>>,
    /// More pods may come than are known of.
    pub is_open_ended: bool,
}

impl<'a> Survey<'a> {
    /// `None` unless the pods are of this cohort.
    pub fn new(state: &'a ClusterState, cohort: Cohort, pods: &[PendingPod]) -> Option<Survey<'a>> {
        let first = *pods.first()?;
        let (_, rule) = cohort::of(state, first).find(|(own, _)| *own == cohort)?;
        let mut survey = Survey {
            state,
            rule,
            cohort,
            first,
            demands: Vec::new(),
            is_open_ended: false,
        };
        for pod in pods {
            let spec = &state.pod(pod.id).spec;
            let demand = survey.demand(spec.role, &spec.shape);
            demand.now += 1;
            (demand.together, demand.wanted) = (demand.now, demand.now);
            demand.partition = pod.partition;
        }
        survey.add_those_to_come();
        Some(survey)
    }

    fn demand(&mut self, role: Role, shape: &'a Shape) -> &mut Demand<'a> {
        let is_alike = |it: &Demand<'_>| (it.role, it.shape.id) == (role, shape.id);
        let position = self.demands.iter().position(is_alike).unwrap_or_else(|| {
            self.demands.push(Demand {
                role,
                shape,
                partition: shape.partition,
                now: 0,
                together: 1,
                wanted: 0,
            });
            self.demands.len() - 1
        });
        &mut self.demands[position]
    }

    fn add_those_to_come(&mut self) {
        let (state, cohort) = (self.state, self.cohort);
        let app = state.app(self.first.app);
        for waiting in app.partitions.iter().flat_map(|part| part.asks.values()) {
            if let Some(spec) = waiting.first().map(|(_, pod)| &state.pod(*pod).spec)
                && cohort.includes(spec.role, &spec.shape)
            {
                let demand = self.demand(spec.role, &spec.shape);
                demand.wanted = demand.wanted.max(waiting.len() as Amount);
                let gang = app.gang_shortfall(spec.role).min(demand.wanted);
                demand.together = demand.together.max(gang);
            }
        }
        for need in &app.spec.needs {
            let shortfall = app.gang_shortfall(need.role);
            let to_come = Amount::from(need.at_once) - (app.gang_size(need.role) - shortfall);
            if to_come <= 0 || !cohort.includes(need.role, &need.shape) {
                continue;
            }
            // A pod may differ from its template, and then says more.
            let made = self.demands.iter().find(|it| it.role == need.role);
            let shape = made.map_or(&*need.shape, |it| it.shape);
            let demand = self.demand(need.role, shape);
            demand.wanted = demand.wanted.max(to_come);
            if demand.now == 0 {
                demand.together = demand.together.max(shortfall);
            }
        }
        let is_sized =
            |role| app.gang_size(role) > 1 || app.spec.needs.iter().any(|it| it.role == role);
        let mut workers = self
            .demands
            .iter()
            .filter(|it| it.role != MASTER)
            .peekable();
        self.is_open_ended = workers.peek().is_none() || !workers.all(|it| is_sized(it.role));
    }

    /// The demand by which room is measured.
    pub fn main(&self) -> usize {
        let first_worker = self.demands.iter().position(|it| it.role != MASTER);
        first_worker.unwrap_or(0)
    }

    /// The nodes on which the cohort already has pods.
    pub fn homes(&self) -> impl Iterator<Item = NodeId> + 'a {
        self.state.app(self.first.app).nodes_of(self.cohort)
    }

    /// The nodes that could take some pod of the cohort.
    pub fn sites(&self, horizon: Horizon<'_>) -> Vec<Site> {
        let open = self.state.nodes().filter(|(_, node)| node.is_open());
        open.filter_map(|(id, node)| self.site(id, node, horizon))
            .collect()
    }

    fn site(&self, like: NodeId, node: &Node, horizon: Horizon<'_>) -> Option<Site> {
        let (state, pod) = (self.state, self.first);
        let room = match horizon {
            Horizon::Now => node.rooms(Node::room),
            Horizon::Later(room) => room(state, node),
        };
        let (traits, queue) = (&node.spec.traits, &state.queue(pod.leaf).spec);
        let places = |demand: &Demand<'_>| {
            let Shape {
                requests, rules, ..
            } = demand.shape;
            let suits = node.spec.partition == demand.partition
                && requests.fits(|resource| room.get(resource))
                && rules.check(traits).is_ok()
                && traits.has_all(&queue.node_labels)
                && (demand.role != MASTER || traits.has_all(&queue.master_node_labels));
            match suits {
                true => (requests.count_in(|resource| room.get(resource))).min(u32::MAX.into()),
                false => 0,
            }
        };
        let places: SmallVec<_> = self.demands.iter().map(places).collect();
        let is_allowed = || match self.cohort {
            Cohort::Application => {
                cohort::check_one(state, pod.app, self.cohort, self.rule, node).is_ok()
            }
            Cohort::Group(..) => {
                cohort::check(state, pod, node).is_ok() && cohort::is_tried(state, pod, node)
            }
        };
        (places.iter().any(|it| *it > 0) && is_allowed()).then_some(Site { like, places, room })
    }

    /// `None` for a node that lacks the level's label.
    pub fn name(&self, level: usize, node: NodeId) -> Option<Name<'a>> {
        let (node, keys) = (self.state.node(node), self.rule.levels.iter().skip(level));
        let name: Name<'a> = keys.map(|key| cohort::label(node, key)).collect();
        name.first()?.is_some().then_some(name)
    }

    /// The domains of a level, each with its total and its nodes.
    pub fn domains<'s>(
        &self,
        level: usize,
        sites: impl IntoIterator<Item = &'s Site>,
    ) -> BTreeMap<Name<'a>, (Site, Vec<&'s Site>)> {
        let mut domains = BTreeMap::new();
        for site in sites {
            let Some(name) = self.name(level, site.like) else {
                continue;
            };
            let (total, nodes) = domains.entry(name).or_insert_with(|| {
                let nothing = Site {
                    like: site.like,
                    places: SmallVec::from_elem(0, site.places.len()),
                    room: Resources::default(),
                };
                (nothing, Vec::new())
            });
            total.room.add(&site.room, 1);
            for (total, places) in total.places.iter_mut().zip(&site.places) {
                *total += places;
            }
            nodes.push(site);
        }
        domains
    }

    /// Whether there may be room for so many pods of each demand, side by side.
    pub fn holds(&self, site: &Site, pods: impl Fn(&Demand<'_>) -> Amount) -> bool {
        let mut total = Resources::default();
        for demand in &self.demands {
            total.add(&demand.shape.requests, pods(demand));
        }
        self.holds_each(site, pods) && total.fits(|resource| site.room.get(resource))
    }

    /// The same, one demand at a time.
    pub fn holds_each(&self, site: &Site, pods: impl Fn(&Demand<'_>) -> Amount) -> bool {
        (self.demands.iter().zip(&site.places)).all(|(demand, places)| pods(demand) <= *places)
    }
}
