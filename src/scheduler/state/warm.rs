//! Fetches what a placement is about to read, all at once.
//!
//! In a large cluster the application and the node of each placement are in none of the processor's caches. Read one by
//! one as they are needed, their fields each cost a trip to memory; read side by side, they share one.

use std::hint::black_box;

use super::cluster::ClusterState;
use super::usage::ResourceUsage;
use crate::scheduler::model::{AppId, NodeId, PODS, Partition, QueueId, Resources};

/// Both ends of a vector, which can lie in two lines of the cache.
fn ends(resources: &Resources) -> usize {
    resources.width() ^ resources.get(PODS) as usize
}

fn totals(usage: &ResourceUsage) -> usize {
    ends(&usage.used) ^ ends(&usage.projected) ^ ends(&usage.pending)
}

impl ClusterState {
    pub fn warm_queue(&self, id: QueueId, partition: Partition) {
        let (queue, part) = (self.queue(id), self.queue_in(id, partition));
        let spec = &queue.spec;
        black_box((totals(&part.usage), part.changed, part.users.len()));
        black_box((queue.path.len(), queue.position, spec.paused));
        black_box((spec.max_container.is_empty(), spec.limits_users()));
        black_box(spec.capacity.partitions.len());
    }

    pub fn warm_app(&self, id: AppId, partition: Partition) {
        let (app, part) = (self.app(id), self.app_in(id, partition));
        let spec = &app.spec;
        black_box((totals(&part.usage), app.rank(), app.slot, app.restriction));
        black_box((spec.gangs.len(), spec.needs.len(), spec.topology.is_some()));
        black_box((spec.queue, app.present.len(), app.running.len()));
        black_box(part.staying.last().copied());
        black_box(part.first_pods().next().map(|it| self.pod(it).spec.since));
    }

    pub fn warm_node(&self, id: NodeId) {
        let node = self.node(id);
        let (spec, usage) = (&node.spec, &node.usage);
        black_box([&usage.used, &usage.projected].map(ends));
        black_box([&spec.allocatable, &node.reserved].map(ends));
        black_box((spec.state, spec.gpus.len(), node.contribution_outdated));
        black_box((spec.traits.taints.len(), spec.traits.soft_taints.len()));
        black_box(node.pods.last().copied());
    }
}
