//! What a master has asked for and has yet to be granted, and the nodes that it will not have.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::api::{Amount, Amounts, name_digest};
use crate::gateway::surroundings::{Site, Surroundings, names};
use crate::gateway::terms::{self, Sizes};
use crate::hadoop::Exception;
use crate::hadoop::messages::{ResourceBlacklistRequest, ResourceRequest};
use crate::view::NodeView;

const ANYWHERE: &str = "*";
/// Of one master: its asks, the hosts and racks that they name, and the names on its blacklist.
const MOST: [usize; 3] = [10_000, 50_000, 10_000];
const NAME_LENGTH: usize = 255;
/// As many as HDFS has copies of a block.
const HOSTS_PREFERRED: usize = 3;

/// What tells a master's asks apart. They sort in the order in which they are served.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AskKey {
    pub priority: i32,
    pub request_id: i64,
    /// As it was asked, before rounding.
    size: BTreeMap<String, Amount>,
}

impl AskKey {
    pub fn size(&self) -> Amounts {
        Amounts(self.size.clone())
    }
}

#[derive(Default)]
pub struct Ask {
    pub count: u32,
    /// Only the hosts and racks that it names will do.
    is_strict: bool,
    /// Empty for the default.
    partition: String,
    /// How many may go to each host or rack, by the master's name for it.
    named: BTreeMap<String, u32>,
}

/// Where a pod must go, and where it may not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Confines {
    pub partition: String,
    pub only: Option<BTreeSet<Site>>,
    pub never: BTreeSet<Site>,
}

impl Confines {
    /// Tells whether a waiting pod was made for these.
    pub fn digest(&self) -> String {
        name_digest(&format!("{self:?}"))
    }

    pub fn leaves_no_node(&self) -> bool {
        self.only.as_ref().is_some_and(BTreeSet::is_empty)
    }
}

/// One line of a heartbeat, which has been checked.
pub struct Update {
    key: AskKey,
    name: String,
    count: u32,
    relaxes: bool,
    partition: String,
}

impl Update {
    /// `partition` reads a label expression.
    pub fn read(
        request: &ResourceRequest,
        sizes: &Sizes,
        partition: impl Fn(&str) -> Result<String, Exception>,
    ) -> Result<Update, Exception> {
        let size = terms::read_resource(request.capability.as_ref())?;
        let (name, count) = (request.resource_name(), request.num_containers());
        // To take an ask back is always in order.
        let is_withdrawn = count <= 0;
        if !is_withdrawn {
            sizes.check(&size)?;
        }
        Ok(Update {
            key: AskKey {
                priority: request.priority.as_ref().map_or(0, |it| it.priority()),
                request_id: request.allocation_request_id(),
                size: size.0,
            },
            name: terms::clip(name, NAME_LENGTH),
            count: count.try_into().unwrap_or(0),
            relaxes: request.relax_locality(),
            partition: match name == ANYWHERE && !is_withdrawn {
                true => partition(request.node_label_expression())?,
                false => String::new(),
            },
        })
    }
}

#[derive(Default)]
pub struct Asks {
    asks: BTreeMap<AskKey, Ask>,
    blacklist: BTreeSet<String>,
}

impl Asks {
    /// Counts are absolute, and a blacklist is sent as changes. Nothing is changed if they are too many.
    pub fn update(
        &mut self,
        updates: Vec<Update>,
        blacklist: &ResourceBlacklistRequest,
    ) -> Result<(), Exception> {
        let wanted = || updates.iter().filter(|it| it.count > 0);
        let new_asks = wanted().filter(|it| !self.asks.contains_key(&it.key));
        let is_named = |it: &Update| {
            (self.asks.get(&it.key)).is_some_and(|ask| ask.named.contains_key(&it.name))
        };
        let named: usize = self.asks.values().map(|ask| ask.named.len()).sum();
        let counts = [
            self.asks.len() + new_asks.map(|it| &it.key).collect::<BTreeSet<_>>().len(),
            named
                + wanted()
                    .filter(|it| it.name != ANYWHERE && !is_named(it))
                    .count(),
            self.blacklist.len() + blacklist.blacklist_additions.len(),
        ];
        if counts.iter().zip(MOST).any(|(count, most)| *count > most) {
            let [asks, named, blacklisted] = MOST;
            return Err(Exception::invalid_resource_request(format!(
                "a master may have {asks} asks, name {named} hosts and racks in them, and blacklist {blacklisted}"
            )));
        }
        for update in updates {
            let ask = self.asks.entry(update.key).or_default();
            if update.name == ANYWHERE {
                (ask.count, ask.is_strict) = (update.count, !update.relaxes);
                ask.partition = update.partition;
            } else if update.count > 0 && (update.relaxes || !update.name.starts_with('/')) {
                ask.named.insert(update.name, update.count);
            } else {
                // A rack that does not relax is named only for the sake of its hosts.
                ask.named.remove(&update.name);
            }
        }
        self.asks
            .retain(|_, ask| ask.count > 0 || !ask.named.is_empty());
        let clipped = |name: &String| terms::clip(name, NAME_LENGTH);
        (self.blacklist).extend(blacklist.blacklist_additions.iter().map(clipped));
        for name in &blacklist.blacklist_removals {
            self.blacklist.remove(&clipped(name));
        }
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&AskKey, &Ask)> {
        self.asks.iter().filter(|(_, ask)| ask.count > 0)
    }

    pub fn count(&self, key: &AskKey) -> u32 {
        self.asks.get(key).map_or(0, |ask| ask.count)
    }

    pub fn would_take(&self, key: &AskKey, node: &NodeView) -> bool {
        self.asks.get(key).is_some_and(|ask| {
            ask.count > 0
                && (!ask.is_strict || names(node).any(|name| ask.named.contains_key(name)))
                && !names(node).any(|name| self.blacklist.contains(name))
        })
    }

    /// Counts a grant, as the master will once it hears of it.
    pub fn take(&mut self, key: &AskKey, node: &NodeView) {
        let Some(ask) = self.asks.get_mut(key) else {
            return;
        };
        ask.count = ask.count.saturating_sub(1);
        for name in names(node).collect::<BTreeSet<_>>() {
            match ask.named.get_mut(name) {
                Some(1) => drop(ask.named.remove(name)),
                Some(count) => *count -= 1,
                None => {}
            }
        }
    }

    pub fn blacklisted(&self, surroundings: &Surroundings) -> BTreeSet<Site> {
        sites(self.blacklist.iter(), surroundings)
    }
}

fn sites<'a>(names: impl Iterator<Item = &'a String>, known: &Surroundings) -> BTreeSet<Site> {
    names.filter_map(|name| known.site(name)).cloned().collect()
}

impl Ask {
    pub fn confines(&self, never: &BTreeSet<Site>, surroundings: &Surroundings) -> Confines {
        Confines {
            partition: self.partition.clone(),
            only: (self.is_strict).then(|| &sites(self.named.keys(), surroundings) - never),
            never: never.clone(),
        }
    }

    /// What each further pod should prefer, given what the waiting ones do: the hosts that are most in want of one,
    /// and their racks.
    pub fn preferences(
        &self,
        waiting: Vec<&Site>,
        surroundings: &Surroundings,
    ) -> impl Iterator<Item = Vec<Site>> + use<> {
        let mut wants: BTreeMap<Site, u32> = (self.named.iter())
            .filter_map(|(name, count)| Some((surroundings.site(name)?.clone(), *count)))
            .collect();
        for site in waiting {
            if let Some(count) = wants.get_mut(site) {
                *count = count.saturating_sub(1);
            }
        }
        let (mut hosts, mut racks): (Vec<_>, Vec<_>) = (wants.into_iter())
            .filter(|(site, _)| *site != Site::Zone(None))
            .partition(|(site, _)| matches!(site, Site::Node(_)));
        std::iter::repeat_with(move || {
            let mut preferred = Vec::new();
            for (wants, most) in [(&mut hosts, HOSTS_PREFERRED), (&mut racks, 1)] {
                wants.retain(|(_, count)| *count > 0);
                wants.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
                for (site, count) in wants.iter_mut().take(most) {
                    *count -= 1;
                    preferred.push(site.clone());
                }
            }
            preferred
        })
    }
}
