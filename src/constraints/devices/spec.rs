//! What a claim asks for.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use k8s_openapi::api::resource::v1::{
    DeviceClaim, DeviceClaimConfiguration, DeviceRequest, DeviceSubRequest, DeviceToleration,
};

use super::selector::{Selector, Selectors};
use crate::index::pod::toleration;
use crate::scheduler::{Taint, Toleration};

/// The most devices that an allocation can list.
pub const MOST_DEVICES: usize = 32;
/// The most ways in which the alternatives of a pod's requests may combine.
pub const MOST_CHOICES: usize = 64;

#[derive(Default)]
pub struct Spec {
    /// The alternatives of each request, best first.
    pub requests: Vec<Vec<Ask>>,
    pub matches: Vec<Match>,
    pub config: Vec<DeviceClaimConfiguration>,
    /// Something in it that is not evaluated.
    pub refused: Option<String>,
    /// The same for claims that the same devices would satisfy.
    pub digest: u64,
}

#[derive(Default)]
pub struct Ask {
    /// `request`, or `request/alternative`.
    pub name: String,
    pub class: String,
    pub selectors: Vec<Rc<Selector>>,
    /// `None` for all that match on the node.
    pub count: Option<usize>,
    pub tolerations: Vec<DeviceToleration>,
}

/// The devices of these requests, or of all if it names none, must agree on an attribute.
pub struct Match {
    pub attribute: String,
    pub requests: Vec<String>,
}

impl Ask {
    /// Whether a constraint's or a configuration's list of requests covers it.
    pub fn is_among(&self, requests: &[String]) -> bool {
        let parent = self.name.split('/').next().unwrap_or_default();
        requests.is_empty() || requests.iter().any(|it| *it == self.name || it == parent)
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        let read = |it: &DeviceToleration| -> Toleration {
            toleration(&it.key, &it.operator, &it.value, &it.effect)
        };
        self.tolerations.iter().any(|it| read(it).tolerates(taint))
    }
}

impl Spec {
    pub fn of(claim: Option<&DeviceClaim>, selectors: &mut Selectors) -> Spec {
        let Some(claim) = claim else {
            return Spec::default();
        };
        let mut spec = Spec {
            config: claim.config.clone().unwrap_or_default(),
            digest: digest(serde_json::to_vec(&(&claim.requests, &claim.constraints)).ok()),
            ..Spec::default()
        };
        for request in claim.requests.iter().flatten() {
            let asks = alternatives(request);
            if asks.is_empty() {
                spec.refuse("a request with neither exactly nor firstAvailable");
            }
            if (request.exactly.as_ref()).is_some_and(|it| it.admin_access == Some(true)) {
                spec.refuse("adminAccess");
            }
            let asks = asks.into_iter().map(|it| spec.ask(it, selectors)).collect();
            spec.requests.push(asks);
        }
        for constraint in claim.constraints.iter().flatten() {
            match &constraint.match_attribute {
                Some(attribute) => spec.matches.push(Match {
                    attribute: attribute.clone(),
                    requests: constraint.requests.clone().unwrap_or_default(),
                }),
                None if constraint.distinct_attribute.is_some() => spec.refuse("distinctAttribute"),
                None => spec.refuse("a constraint other than matchAttribute"),
            }
        }
        spec
    }

    fn ask(&mut self, stated: DeviceSubRequest, selectors: &mut Selectors) -> Ask {
        if stated.capacity.is_some() {
            self.refuse("capacity.requests");
        }
        if stated.derived_attributes.is_some() {
            self.refuse("derivedAttributes");
        }
        let selectors = selectors.all_of(&stated.selectors);
        if let Some(what) = selectors.iter().find_map(|it| it.refusal()) {
            self.refuse(&format!("a selector with {what}"));
        }
        let count = usize::try_from(stated.count.unwrap_or(1)).unwrap_or(0);
        let count = match stated.allocation_mode.as_deref() {
            Some("All") => None,
            None | Some("ExactCount") => Some(count.max(1)),
            Some(other) => {
                self.refuse(&format!("allocationMode {other:?}"));
                Some(1)
            }
        };
        Ask {
            name: stated.name,
            class: stated.device_class_name,
            selectors,
            count,
            tolerations: stated.tolerations.unwrap_or_default(),
        }
    }

    fn refuse(&mut self, what: &str) {
        self.refused.get_or_insert_with(|| what.into());
    }

    pub fn asks(&self) -> impl Iterator<Item = &Ask> {
        self.requests.iter().flatten()
    }

    /// In how many ways one alternative can be taken from each request.
    pub fn choices(&self) -> usize {
        combinations(self.requests.iter().map(Vec::len))
    }

    /// The alternatives of one choice. Lower choices are better.
    pub fn chosen(&self, choice: usize) -> Vec<&Ask> {
        let digits = digits(choice, self.requests.iter().map(Vec::len));
        let chosen = self.requests.iter().zip(digits);
        chosen.filter_map(|(asks, at)| asks.get(at)).collect()
    }

    pub fn asks_the_same(&self, other: &Spec) -> bool {
        let outline = |ask: &Ask| (ask.name.clone(), ask.class.clone(), ask.count);
        self.asks().map(outline).eq(other.asks().map(outline))
    }
}

/// An exact request as the only alternative, and each with its full name.
fn alternatives(request: &DeviceRequest) -> Vec<DeviceSubRequest> {
    let exact = request.exactly.clone().map(|it| DeviceSubRequest {
        name: request.name.clone(),
        allocation_mode: it.allocation_mode,
        capacity: it.capacity,
        count: it.count,
        derived_attributes: it.derived_attributes,
        device_class_name: it.device_class_name,
        selectors: it.selectors,
        tolerations: it.tolerations,
    });
    let others = (request.first_available.iter().flatten()).map(|it| DeviceSubRequest {
        name: format!("{}/{}", request.name, it.name),
        ..it.clone()
    });
    exact.into_iter().chain(others).collect()
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn combinations(sizes: impl Iterator<Item = usize>) -> usize {
    sizes.fold(1, usize::saturating_mul)
}

/// A position in each of several lists, for one of their combinations. The first list changes most slowly.
pub fn digits(mut number: usize, sizes: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    let mut digits = Vec::new();
    for size in sizes.rev() {
        digits.push(number % size.max(1));
        number /= size.max(1);
    }
    digits.reverse();
    digits
}
