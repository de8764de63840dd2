//! The applications that have pods to lose, fullest first.
//!
//! They are kept in the shape of the queue tree, so that a search passes over a queue that owes the preemptor nothing
//! with one look, however many applications are below it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Bound;

use rustc_hash::FxHashMap;

use super::apps::Rank;
use super::starvation::Standing;
use super::{AppId, FilterPlugin, Partition, QueueId, Resources, Scheduler, SchedulingPolicy};

/// Those of one partition.
#[derive(Default)]
pub struct Suspects {
    /// For each queue, its own applications and the first below each of its children.
    lines: FxHashMap<QueueId, BTreeSet<Suspect>>,
    entries: FxHashMap<AppId, Suspect>,
    /// A count of the pods, applications and queues that searches have looked at.
    pub effort: u64,
}

/// Lower is taken first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suspect {
    /// An eviction from it has just been refused.
    pub guarded: bool,
    /// The bits of a ratio that is not negative, which sort as the ratio does.
    pub fill: Reverse<u64>,
    rank: Reverse<Rank>,
    pub app: AppId,
}

pub struct Walk {
    /// The next suspect in each line that it has entered, with the depth of that line's queue.
    heads: BinaryHeap<Reverse<(Suspect, usize)>>,
    /// It passes over the sides that could not lose this much.
    pub must_spare: Option<Resources>,
}

impl Suspects {
    pub fn of<N: FilterPlugin>(scheduler: &Scheduler<N>, partition: Partition) -> Suspects {
        let mut suspects = Suspects::default();
        for (app, _) in scheduler.apps.iter() {
            suspects.update(scheduler, partition, app);
        }
        suspects
    }

    pub fn update<N: FilterPlugin>(
        &mut self,
        scheduler: &Scheduler<N>,
        partition: Partition,
        app: AppId,
    ) {
        self.effort += 1;
        let has_pods = scheduler.apps[app]
            .parts
            .get(partition)
            .is_some_and(|part| !part.staying.is_empty());
        let (mut old, mut new) = (
            self.entries.remove(&app),
            has_pods.then(|| scheduler.suspect(app, partition)),
        );
        self.entries.extend(new.map(|suspect| (app, suspect)));
        for queue in scheduler.lineage_of(app).iter().rev() {
            if old == new {
                return;
            }
            let line = self.lines.entry(*queue).or_default();
            let first = line.first().copied();
            old.map(|old| line.remove(&old));
            line.extend(new);
            (old, new) = (first, line.first().copied());
        }
    }

    /// The walk holds until the next update.
    pub fn walk(&self, root: QueueId) -> Walk {
        let first = self.lines.get(&root).and_then(BTreeSet::first);
        Walk {
            heads: first
                .map(|first| Reverse((*first, 0)))
                .into_iter()
                .collect(),
            must_spare: None,
        }
    }
}

impl Walk {
    /// The fullest application not seen yet whose queues may all lose room to the preemptor.
    pub fn next<N: FilterPlugin>(
        &mut self,
        scheduler: &Scheduler<N>,
        suspects: &mut Suspects,
        standing: &Standing,
    ) -> Option<AppId> {
        let can_spare = |queue| {
            self.must_spare
                .as_ref()
                .is_none_or(|loss| scheduler.can_spare(standing, queue, loss))
        };
        loop {
            let Reverse((suspect, from)) = self.heads.pop()?;
            let lineage = scheduler.lineage_of(suspect.app);
            for (depth, queue) in lineage.iter().enumerate().skip(from) {
                suspects.effort += 1;
                let mut rest = suspects
                    .lines
                    .get(queue)?
                    .range((Bound::Excluded(suspect), Bound::Unbounded));
                self.heads
                    .extend(rest.next().map(|next| Reverse((*next, depth))));
                match lineage.get(depth + 1) {
                    None => return Some(suspect.app),
                    Some(child) if scheduler.may_lose(standing, *child) && can_spare(*child) => {}
                    Some(_) => break,
                }
            }
        }
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    pub(super) fn suspect(&self, id: AppId, partition: Partition) -> Suspect {
        let app = &self.apps[id];
        let fill = self.app_fill(
            id,
            partition,
            &app.parts[partition].tally.projected,
            SchedulingPolicy::Drf,
        );
        Suspect {
            guarded: app.guarded_until > self.now,
            fill: Reverse(fill.to_bits()),
            rank: Reverse(app.rank()),
            app: id,
        }
    }

    fn lineage_of(&self, app: AppId) -> &[QueueId] {
        &self.queues[self.apps[app].spec.queue].lineage
    }
}
