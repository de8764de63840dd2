//! Gives each request devices of its own. Once the value of each attribute that must match is fixed, that is a
//! bipartite matching, so a claim that cannot be satisfied is not found out by trying every order of the devices.

use std::rc::Rc;

use super::device::{Device, Scalar};

/// How many matchings one search may try. Only many constraints with many values each come near it.
const EFFORT: u32 = 2000;

#[derive(Clone)]
pub struct Need {
    /// Positions among the devices.
    pub candidates: Vec<usize>,
    pub count: usize,
}

/// The devices of some needs, given by their positions, must share a value of the attribute.
pub struct Agreement<'a> {
    pub attribute: &'a str,
    pub needs: Vec<usize>,
}

/// For each device, the need that gets it.
pub type Owners = Vec<Option<usize>>;

pub fn solve(devices: &[&Rc<Device>], needs: &[Need], rules: &[Agreement<'_>]) -> Option<Owners> {
    search(devices, needs, rules, &mut { EFFORT })
}

fn search(
    devices: &[&Rc<Device>],
    needs: &[Need],
    rules: &[Agreement<'_>],
    effort: &mut u32,
) -> Option<Owners> {
    *effort = effort.checked_sub(1)?;
    let owners = matching(devices.len(), needs)?;
    let Some((rule, rest)) = rules.split_first() else {
        return Some(owners);
    };
    let Some(first) = rule.needs.first() else {
        return search(devices, needs, rest, effort);
    };
    let values = |device: &usize| devices[*device].values(rule.attribute);
    let mut tried: Vec<&Scalar> = Vec::new();
    for value in needs[*first].candidates.iter().flat_map(values) {
        if tried.contains(&value) {
            continue;
        }
        tried.push(value);
        let mut narrowed = needs.to_vec();
        for need in &rule.needs {
            let candidates = &mut narrowed[*need].candidates;
            candidates.retain(|device| values(device).contains(value));
        }
        let found = search(devices, &narrowed, rest, effort);
        if found.is_some() || *effort == 0 {
            return found;
        }
    }
    None
}

fn matching(devices: usize, needs: &[Need]) -> Option<Owners> {
    if needs.iter().any(|need| need.candidates.len() < need.count) {
        return None;
    }
    let mut owners = vec![None; devices];
    for (position, need) in needs.iter().enumerate() {
        for _ in 0..need.count {
            give_one_more(position, needs, &mut owners, &mut vec![false; needs.len()])?;
        }
    }
    Some(owners)
}

/// Takes a free device, or one from a need that can get another in its place.
fn give_one_more(
    need: usize,
    needs: &[Need],
    owners: &mut Owners,
    seen: &mut [bool],
) -> Option<()> {
    seen[need] = true;
    let candidates = || needs[need].candidates.iter().copied();
    let free = candidates().find(|device| owners[*device].is_none());
    let device = free.or_else(|| {
        candidates().find(|device| {
            let other = owners[*device].filter(|other| !seen[*other]);
            other.is_some_and(|other| give_one_more(other, needs, owners, seen).is_some())
        })
    })?;
    owners[device] = Some(need);
    Some(())
}
