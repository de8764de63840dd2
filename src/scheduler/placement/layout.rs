//! The domains to try for some pods of a cohort, best first.
//!
//! A narrower level always comes first. Within one, free room goes by the tightest fit, which leaves the large domains
//! whole. Room that has yet to be made is made where there is most of it already.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ordered_float::OrderedFloat;

use super::survey::{Horizon, Name, Site, Survey};
use crate::scheduler::model::{Amount, Domain};
use crate::scheduler::policy::PendingPod;
use crate::scheduler::state::{ClusterState, Cohort, Node};

/// Of one level, so many of the best domains are tried, and then so many of the roomiest.
const DOMAINS_TRIED: usize = 32;

/// A domain for each pod.
pub struct Layout {
    /// The narrowest level at which all the pods are in one domain.
    pub level: usize,
    cohort: Cohort,
    /// The domains in the order of the pods, each with its number of them. Pods past the end may go anywhere.
    parts: Vec<(Domain, usize)>,
}

impl Layout {
    pub fn apply(&self, pods: &[PendingPod]) -> Vec<PendingPod> {
        let mut pods = pods.to_vec();
        let domains = self.parts.iter().copied();
        let domains = domains.flat_map(|(domain, pods)| std::iter::repeat_n(domain, pods));
        for (pod, domain) in pods.iter_mut().zip(domains) {
            match self.cohort {
                Cohort::Application => pod.app_domain = Some(domain),
                Cohort::Group(..) => pod.own_domain = Some(domain),
            }
        }
        pods
    }
}

/// An error is the most pods that a domain of the required level has room for, which is too few.
pub fn layouts(
    state: &ClusterState,
    cohort: Option<Cohort>,
    pods: &[PendingPod],
    horizon: Horizon<'_>,
) -> Result<Vec<Layout>, usize> {
    let anywhere = |level| Layout {
        level,
        cohort: Cohort::Application,
        parts: Vec::new(),
    };
    let Some((cohort, survey)) = cohort.and_then(|it| Some((it, Survey::new(state, it, pods)?)))
    else {
        return Ok(vec![anywhere(0)]);
    };
    let (levels, is_required) = (survey.rule.levels.len(), survey.rule.required().is_some());
    let has_home = survey
        .homes()
        .any(|it| survey.name(levels - 1, it).is_some());
    if is_required && has_home && levels == 1 {
        return Ok(vec![anywhere(0)]);
    }
    let mut sites = survey.sites(horizon);
    if is_required && !has_home {
        keep_viable(&survey, &mut sites);
    }
    let choice = Choice {
        by_level: (0..levels).map(|it| survey.domains(it, &sites)).collect(),
        survey: &survey,
        cohort,
        pods: pods.len(),
        horizon,
    };

    let (mut layouts, mut is_cut_short) = (Vec::new(), false);
    for level in 0..levels {
        let mut candidates = choice.candidates(level);
        is_cut_short = candidates.len() > 2 * DOMAINS_TRIED;
        if let Some(rest) = candidates.get_mut(DOMAINS_TRIED..) {
            rest.sort_by_key(|(total, _)| Reverse(total.places[survey.main()]));
        }
        for (total, nodes) in candidates.into_iter().take(2 * DOMAINS_TRIED) {
            layouts.extend(choice.compact(level, nodes));
            layouts.push(Layout {
                level,
                cohort,
                parts: vec![(domain(level, total), pods.len())],
            });
        }
    }
    if !is_required {
        layouts.extend(choice.compact(levels, &Vec::from_iter(&sites)));
    }
    // Where a domain is required, the first pod's node then decides on it.
    if !is_required || is_cut_short {
        layouts.push(anywhere(levels));
    }
    if layouts.is_empty() {
        let widest = choice
            .by_level
            .last()
            .into_iter()
            .flat_map(BTreeMap::values);
        let most = widest.map(|(total, _)| total.places[0]).max().unwrap_or(0);
        return Err((most as usize).min(pods.len() - 1));
    }
    Ok(layouts)
}

fn domain(level: usize, site: &Site) -> Domain {
    Domain {
        level: level as u8,
        like: site.like,
    }
}

/// A cohort's first pods must not tie it to a domain that could never hold its later ones, if some other could.
fn keep_viable(survey: &Survey<'_>, sites: &mut Vec<Site>) {
    if sites.is_empty() || survey.demands.iter().all(|it| it.together <= it.now) {
        return;
    }
    let widest = survey.rule.levels.len() - 1;
    let empty = survey.sites(Horizon::Later(&|_, node| node.rooms(Node::own_room)));
    let mut viable = survey.domains(widest, &empty);
    viable.retain(|_, (total, _)| survey.holds_each(total, |it| it.together));
    if !viable.is_empty() {
        sites.retain(|site| {
            (survey.name(widest, site.like)).is_some_and(|it| viable.contains_key(&it))
        });
    }
}

/// A domain's total, and its nodes.
type Counted<'s> = (Site, Vec<&'s Site>);

struct Choice<'a, 's> {
    survey: &'s Survey<'a>,
    by_level: Vec<BTreeMap<Name<'a>, Counted<'s>>>,
    cohort: Cohort,
    pods: usize,
    horizon: Horizon<'s>,
}

impl<'s> Choice<'_, 's> {
    /// The domains that may hold the pods. If the cohort has pods already, only theirs.
    fn candidates(&self, level: usize) -> Vec<&Counted<'s>> {
        let survey = self.survey;
        let homes = survey.homes().filter_map(|node| survey.name(level, node));
        let homes: BTreeSet<_> = homes.collect();
        let near = (self.by_level[level].iter())
            .filter(|(name, _)| homes.is_empty() || homes.contains(*name))
            .map(|(_, counted)| counted);
        let mut found: Vec<_> = near
            .filter(|(total, _)| survey.holds(total, |it| it.now))
            .collect();
        match self.horizon {
            Horizon::Now => found.sort_by_cached_key(|(total, _)| self.tightness(level, total)),
            Horizon::Later(_) => found.sort_by_cached_key(|(total, nodes)| {
                (!survey.holds(total, |it| it.wanted), self.distance(nodes))
            }),
        }
        found
    }

    /// Goes by the narrowest domain around this one that has room for the whole cohort. Where none has, the roomiest is
    /// first.
    fn tightness(&self, level: usize, own: &Site) -> (usize, Amount, Reverse<Amount>) {
        let (survey, main) = (self.survey, self.survey.main());
        let mut around = self.by_level.iter().enumerate().skip(level);
        let fit = around.find_map(|(level, domains)| {
            let (total, _) = domains.get(&survey.name(level, own.like)?)?;
            let holds_all = !survey.is_open_ended && survey.holds(total, |it| it.wanted);
            holds_all.then_some((level, total.places[main]))
        });
        let (level, places) = fit.unwrap_or((usize::MAX, 0));
        (level, places, Reverse(own.places[main]))
    }

    /// The load on the emptiest nodes that would hold the pods.
    fn distance(&self, nodes: &[&Site]) -> OrderedFloat<f64> {
        let load = |site: &Site| OrderedFloat(self.survey.state.node(site.like).load());
        let mut loads: Vec<_> = nodes.iter().map(|it| (load(it), it.places[0])).collect();
        loads.sort_unstable();
        let (mut left, mut sum) = (self.pods as Amount, OrderedFloat(0.0));
        for (load, places) in loads.into_iter().filter(|(_, places)| *places > 0) {
            if left > 0 {
                (left, sum) = (left - places, sum + load);
            }
        }
        sum
    }

    /// Puts pods that are alike, and have room now, in the fewest narrower domains among these nodes.
    fn compact(&self, level: usize, nodes: &[&Site]) -> Option<Layout> {
        let are_alike = self.survey.demands[0].now == self.pods as Amount;
        if !are_alike || !matches!(self.horizon, Horizon::Now) {
            return None;
        }
        let mut parts = Vec::new();
        self.divide(
            level.checked_sub(1)?,
            nodes,
            self.pods as Amount,
            &mut parts,
        )?;
        Some(Layout {
            level,
            cohort: self.cohort,
            parts,
        })
    }

    /// Takes the roomiest domains whole, and the tightest one for the rest.
    fn divide(
        &self,
        level: usize,
        nodes: &[&Site],
        mut pods: Amount,
        parts: &mut Vec<(Domain, usize)>,
    ) -> Option<()> {
        let domains = self.survey.domains(level, nodes.iter().copied());
        let mut domains: Vec<_> = domains.into_values().rev().collect();
        domains.sort_by_key(|(total, _)| total.places[0]);
        while pods > 0 {
            let tightest = domains.partition_point(|(total, _)| total.places[0] < pods);
            let (total, nodes) = domains.remove(tightest.min(domains.len().checked_sub(1)?));
            let taken = pods.min(total.places[0]);
            match level.checked_sub(1) {
                Some(narrower) => self.divide(narrower, &nodes, taken, parts)?,
                None => parts.push((domain(level, &total), taken as usize)),
            }
            pods -= taken;
        }
        Some(())
    }
}
