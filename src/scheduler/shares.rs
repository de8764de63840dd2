//! Each queue's share of its partition.

use smallvec::SmallVec;

use super::queues::Account;
use super::{
    Amount, AppId, CPU, FilterPlugin, Partition, Portion, Portions, QueueId, Resources, Scheduler,
    SchedulingPolicy,
};

/// By resource, and not rounded.
#[derive(Clone, Debug, Default)]
pub struct Share(SmallVec<[f64; 4]>);

impl Share {
    fn of(resources: &Resources) -> Share {
        Share(
            (0..resources.width())
                .map(|resource| resources.float(resource))
                .collect(),
        )
    }

    pub fn get(&self, resource: usize) -> f64 {
        self.0.get(resource).copied().unwrap_or(0.0)
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    pub fn rounded(&self) -> Resources {
        self.0
            .iter()
            .map(|share| share.round() as Amount)
            .enumerate()
            .collect()
    }
}

#[derive(Clone, Copy)]
struct Bid {
    weight: f64,
    min: f64,
    max: f64,
}

/// Each bid gets its weight times a common level, held between its minimum and maximum, at the level where they add up
/// to `total`. Minimums are not scaled down when they alone exceed it.
fn divide(total: f64, bids: &[Bid]) -> impl Iterator<Item = f64> {
    // The sum is piecewise linear in the level: a bid starts to rise at its minimum, and stops at its maximum.
    let weighted = bids.iter().filter(|bid| bid.weight > 0.0);
    let bends = weighted.flat_map(|bid| {
        [
            (bid.min / bid.weight, bid.weight),
            (bid.max / bid.weight, -bid.weight),
        ]
    });
    let mut bends: Vec<_> = bends.collect();
    bends.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut level, mut slope) = (0.0, 0.0);
    let mut left = total - bids.iter().map(|bid| bid.min).sum::<f64>();
    for (bend, change) in bends {
        let rise = if slope > 0.0 {
            slope * (bend - level)
        } else {
            0.0
        };
        if left <= rise {
            level += if left > 0.0 { left / slope } else { 0.0 };
            break;
        }
        (level, slope, left) = (bend, slope + change, left - rise);
    }
    bids.iter().map(move |bid| {
        if bid.weight > 0.0 {
            (bid.weight * level).max(bid.min).min(bid.max)
        } else {
            bid.min
        }
    })
}

impl Portions {
    /// A percentage of a resource that the partition lacks bounds nothing, so that it can grow from no nodes.
    fn resolve<'a>(
        &'a self,
        base: &'a Resources,
        width: usize,
    ) -> impl Iterator<Item = (usize, Amount)> + 'a {
        let is_named = |resource: &usize| self.named.iter().any(|(named, _)| named == resource);
        let others = (CPU..width)
            .filter(move |resource| !is_named(resource))
            .filter_map(|r| Some((r, self.others?)));
        self.named
            .iter()
            .copied()
            .chain(others)
            .filter_map(|(resource, portion)| match portion {
                Portion::Absolute(amount) => Some((resource, amount)),
                Portion::Percent(percent) if percent > 0.0 && base.get(resource) == 0 => None,
                Portion::Percent(percent) => Some((
                    resource,
                    (base.float(resource) * percent / 100.0 + 1e-6) as Amount,
                )),
            })
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    /// Works out minimums, maximums and shares anew, in the partitions where they may have changed.
    pub fn refresh_shares(&mut self) {
        for partition in 0..self.pools.len() {
            let pool = &mut self.pools[partition];
            let (due, activity_changed) = (
                std::mem::take(&mut pool.shares_due),
                std::mem::take(&mut pool.activity_changed),
            );
            if due {
                self.resolve_entitlements(partition);
                self.share_out(
                    partition,
                    false,
                    |_| true,
                    |account| &mut account.steady_share,
                );
            }
            if (activity_changed && self.note_active_queues(partition)) || due {
                self.share_out(
                    partition,
                    false,
                    |account| account.active > 0,
                    |account| &mut account.share,
                );
                self.share_out(
                    partition,
                    true,
                    |account| account.active > 0,
                    |account| &mut account.full_size_share,
                );
            }
        }
    }

    /// Says whether any queue has become active or idle.
    fn note_active_queues(&mut self, partition: Partition) -> bool {
        let accounts = self
            .queues
            .iter_mut()
            .map(|(_, queue)| &mut queue.accounts[partition]);
        accounts.fold(false, |changed, account| {
            let active = account.active > 0;
            (std::mem::replace(&mut account.was_active, active) != active) | changed
        })
    }

    fn resolve_entitlements(&mut self, partition: Partition) {
        let pool = &mut self.pools[partition];
        pool.full_size = pool.capacity.clone();
        for (resource, size) in self
            .settings
            .full_sizes
            .get(partition)
            .into_iter()
            .flat_map(Resources::shared)
        {
            pool.full_size
                .set(resource, size.max(pool.capacity.get(resource)));
        }
        let (base, width) = (&pool.full_size, pool.full_size.width());
        for (_, queue) in self.queues.iter_mut() {
            let Some(entitlement) = queue.spec.entitlements.get(partition) else {
                continue;
            };
            let account = &mut queue.accounts[partition];
            account.weight = entitlement.weight;
            account.min = entitlement.min.resolve(base, width).collect();
            let max = entitlement.max.resolve(base, width);
            account.max = max
                .map(|(resource, max)| (resource, max.max(account.min.get(resource))))
                .collect();
        }
    }

    fn share_out(
        &mut self,
        partition: Partition,
        at_full_size: bool,
        takes_part: fn(&Account) -> bool,
        slot: fn(&mut Account) -> &mut Share,
    ) {
        let pool = &self.pools[partition];
        let mut pending = vec![(
            self.root,
            Share::of(if at_full_size {
                &pool.full_size
            } else {
                &pool.capacity
            }),
        )];
        while let Some((id, share)) = pending.pop() {
            pending.extend(self.split(id, partition, &share, takes_part));
            let account = &mut self.queues[id].accounts[partition];
            *slot(account) = share;
            account.clocks.outdated = true;
        }
    }

    fn split(
        &self,
        id: QueueId,
        partition: Partition,
        total: &Share,
        takes_part: fn(&Account) -> bool,
    ) -> Vec<(QueueId, Share)> {
        let children = &self.queues[id].children;
        let nothing = Share(SmallVec::from_elem(0.0, total.width()));
        let mut shares: Vec<_> = children
            .iter()
            .map(|child| (*child, nothing.clone()))
            .collect();
        for resource in (CPU..total.width()).filter(|_| !children.is_empty()) {
            let bid = |child: &QueueId| match self.account(*child, partition) {
                account if takes_part(account) => Bid {
                    weight: account.weight,
                    min: account.min.float(resource),
                    max: account
                        .max
                        .get(resource)
                        .map_or(f64::INFINITY, |max| max as f64),
                },
                _ => Bid {
                    weight: 0.0,
                    min: 0.0,
                    max: 0.0,
                },
            };
            let bids: Vec<_> = children.iter().map(bid).collect();
            for ((_, share), amount) in shares.iter_mut().zip(divide(total.get(resource), &bids)) {
                share.0[resource] = amount;
            }
        }
        shares
    }

    /// The fraction of its leaf's share that an application is due.
    pub(super) fn app_fraction(&self, id: AppId, partition: Partition) -> f64 {
        let app = &self.apps[id];
        let account = self.account(app.spec.queue, partition);
        match self.queues[app.spec.queue].spec.policy {
            SchedulingPolicy::Fifo => f64::from(
                account
                    .members
                    .first()
                    .is_some_and(|(_, first)| *first == id),
            ),
            SchedulingPolicy::Drf | SchedulingPolicy::Fair => {
                app.parts[partition].entry.weight as f64 / account.member_weight.max(1) as f64
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: f64 = f64::INFINITY;

    fn shares(total: f64, bids: &[(f64, f64, f64)]) -> Vec<f64> {
        let bids: Vec<_> = bids
            .iter()
            .map(|&(weight, min, max)| Bid { weight, min, max })
            .collect();
        divide(total, &bids).collect()
    }

    #[test]
    fn what_a_maximum_leaves_goes_to_the_others() {
        assert_eq!(
            shares(60.0, &[(1.0, 0.0, 6.0), (2.0, 0.0, NONE), (1.0, 0.0, NONE)]),
            [6.0, 36.0, 18.0]
        );
        assert_eq!(
            shares(60.0, &[(1.0, 0.0, 6.0), (2.0, 0.0, 8.0)]),
            [6.0, 8.0]
        );
    }

    #[test]
    fn minimums_come_first_and_are_not_scaled_down() {
        assert_eq!(
            shares(
                60.0,
                &[(1.0, 40.0, NONE), (1.0, 0.0, NONE), (1.0, 5.0, NONE)]
            ),
            [40.0, 10.0, 10.0]
        );
        assert_eq!(
            shares(
                60.0,
                &[(1.0, 40.0, NONE), (1.0, 30.0, NONE), (1.0, 0.0, NONE)]
            ),
            [40.0, 30.0, 0.0]
        );
    }

    #[test]
    fn a_weight_of_zero_gets_its_minimum_alone() {
        assert_eq!(
            shares(60.0, &[(0.0, 4.0, NONE), (1.0, 0.0, NONE)]),
            [4.0, 56.0]
        );
        assert_eq!(
            shares(60.0, &[(0.0, 0.0, NONE), (0.0, 0.0, NONE)]),
            [0.0, 0.0]
        );
    }
}
