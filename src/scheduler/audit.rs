//! Checks the running totals against a recount.

use std::fmt::Debug;

use rustc_hash::FxHashMap;

use super::ledger::Tally;
use super::{AppId, FilterPlugin, Partition, QueueId, Resources, Scheduler};

fn same<T: PartialEq + Debug>(what: impl Debug, kept: &T, recounted: &T) -> Result<(), String> {
    if kept == recounted {
        Ok(())
    } else {
        Err(format!(
            "{what:?} is kept as {kept:?}, but a recount gives {recounted:?}"
        ))
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    pub fn audit(&self) -> Result<(), String> {
        self.audit_nodes()?;
        let mut parts: FxHashMap<(AppId, Partition), Tally> = FxHashMap::default();
        let mut accounts: FxHashMap<(QueueId, Partition), Tally> = FxHashMap::default();
        let mut count = |app: AppId, partition: Partition, change: &dyn Fn(&mut Tally)| {
            change(parts.entry((app, partition)).or_default());
            for queue in &self.queues[self.apps[app].spec.queue].lineage {
                change(accounts.entry((*queue, partition)).or_default());
            }
        };
        for (_, pod) in self.pods.iter() {
            pod.spec
                .app
                .into_iter()
                .for_each(|app| count(app, self.partition_of(pod), &|tally| tally.count(pod, 1)));
        }
        for (id, need) in self
            .apps
            .iter()
            .flat_map(|(id, app)| app.spec.needs.iter().map(move |need| (id, need)))
        {
            count(id, need.shape.partition, &|tally| {
                tally
                    .wanted
                    .add(&need.shape.requests, need.uncreated.into())
            });
        }
        for (id, app) in self.apps.iter() {
            for (partition, part) in app.parts.iter().enumerate() {
                same(
                    (id, partition),
                    &part.tally,
                    &parts.remove(&(id, partition)).unwrap_or_default(),
                )?;
            }
        }
        for (id, queue) in self.queues.iter() {
            let below = || {
                self.apps
                    .iter()
                    .filter(|(app, _)| self.is_below(*app, id))
                    .map(|(_, app)| app)
            };
            same(
                (id, "running"),
                &(queue.running as usize),
                &below().filter(|app| app.runnable).count(),
            )?;
            for (partition, account) in queue.accounts.iter().enumerate() {
                let active = below().filter(|app| {
                    app.parts
                        .get(partition)
                        .is_some_and(|part| part.entry.active)
                });
                same(
                    (id, partition, "active"),
                    &(account.active as usize),
                    &active.count(),
                )?;
                same(
                    (id, partition),
                    &account.tally,
                    &accounts.remove(&(id, partition)).unwrap_or_default(),
                )?;
            }
        }
        Ok(())
    }

    fn audit_nodes(&self) -> Result<(), String> {
        let mut tallies: FxHashMap<_, Tally> = FxHashMap::default();
        for (_, pod) in self.pods.iter() {
            pod.node()
                .into_iter()
                .for_each(|node| tallies.entry(node).or_default().count(pod, 1));
        }
        let mut capacities = vec![Resources::default(); self.pools.len()];
        for (id, node) in self.nodes.iter() {
            same(id, &node.tally, &tallies.remove(&id).unwrap_or_default())?;
            capacities[node.spec.partition].add(&node.current_contribution(), 1);
        }
        self.pools
            .iter()
            .zip(&capacities)
            .try_for_each(|(pool, capacity)| same("capacity", &pool.capacity, capacity))
    }
}
