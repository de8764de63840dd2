//! PodDisruptionBudgets, as the Eviction API consults them.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use kube::core::{Selector, SelectorExt};

use super::pods;
use super::store::Store;

#[derive(Default)]
pub struct Budgets(BTreeMap<(Option<String>, String), PodDisruptionBudget>);

impl Budgets {
    pub fn set(&mut self, budget: PodDisruptionBudget) {
        self.0
            .insert((budget.namespace(), budget.name_any()), budget);
    }

    pub fn remove(&mut self, budget: &PodDisruptionBudget) {
        self.0.remove(&(budget.namespace(), budget.name_any()));
    }

    /// Why `pod` may not be evicted now, in the API server's words.
    pub fn refusal(&self, pod: &Pod, store: &Store) -> Option<String> {
        let mut covering = self
            .0
            .values()
            .filter(|budget| is_healthy(pod) && covers(budget, pod));
        let budget = covering.next()?;
        if covering.next().is_some() {
            return Some(
                "This pod has more than one PodDisruptionBudget, which eviction does not support."
                    .into(),
            );
        }
        let covered: Vec<_> = store
            .pods()
            .filter(|pod| !pods::has_ended(pod) && covers(budget, pod))
            .collect();
        let healthy = covered.iter().filter(|pod| is_healthy(pod)).count();
        let spec = budget.spec.as_ref()?;
        let needed = match &spec.max_unavailable {
            Some(unavailable) => covered
                .len()
                .saturating_sub(part_of(covered.len(), unavailable)),
            None => part_of(covered.len(), spec.min_available.as_ref()?),
        };
        (healthy <= needed).then(|| {
            format!(
                "Cannot evict pod as it would violate the pod's disruption budget. The disruption budget {} needs \
                 {needed} healthy pods and has {healthy} currently",
                budget.name_any()
            )
        })
    }
}

fn is_healthy(pod: &Pod) -> bool {
    pods::phase(pod) == "Running" && pod.metadata.deletion_timestamp.is_none()
}

fn covers(budget: &PodDisruptionBudget, pod: &Pod) -> bool {
    let selector = || Selector::try_from(budget.spec.as_ref()?.selector.clone()?).ok();
    budget.metadata.namespace == pod.metadata.namespace
        && selector().is_some_and(|it| it.matches(pod.labels()))
}

fn part_of(total: usize, part: &IntOrString) -> usize {
    match part {
        IntOrString::Int(count) => usize::try_from(*count).unwrap_or(0),
        IntOrString::String(percent) => percent
            .trim_end_matches('%')
            .parse()
            .map_or(0, |percent| total.saturating_mul(percent).div_ceil(100)),
    }
}
