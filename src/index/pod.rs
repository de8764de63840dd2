//! What a pod asks of a node.

use std::num::NonZeroU32;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Container, NodeSelectorRequirement, NodeSelectorTerm, Pod, PodSpec, PodStatus,
    ResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity as Text;

use crate::api::{Amounts, CPU, MEMORY, Quantity};
use crate::scheduler::{Amount, NodeRules, NodeTerm, Test, TimeLimits, Toleration};

const OS: &str = "kubernetes.io/os";

/// What the kubelet counts for a stored pod, without resources of which it requests 0.
pub fn requests(pod: &Pod) -> Amounts {
    pod.spec
        .as_ref()
        .map(|spec| effective_requests(spec, pod.status.as_ref()))
        .unwrap_or_default()
}

/// The requests of a template, in which a lone limit has yet to become the request.
pub fn template_requests(spec: &PodSpec) -> Amounts {
    effective_requests(spec, None)
}

/// Text that is no quantity is left out: the API server stores none.
pub fn amounts(quantities: Option<&BTreeMap<String, Text>>) -> Amounts {
    quantities
        .into_iter()
        .flatten()
        .filter_map(|(resource, text)| Some((resource, amount(resource, text)?)))
        .collect()
}

fn amount(resource: &str, text: &Text) -> Option<Amount> {
    Some(text.0.parse::<Quantity>().ok()?.amount(resource))
}

/// What a YARN container of this size asks of Kubernetes. As on YARN, it may use idle CPU.
pub fn requirements(size: &Amounts) -> ResourceRequirements {
    let texts = size.0.iter().map(|(resource, amount)| {
        let text = Quantity::of(resource, *amount).to_string();
        (resource.clone(), Text(text))
    });
    ResourceRequirements {
        limits: Some(texts.clone().filter(|(name, _)| name != CPU).collect()),
        requests: Some(texts.collect()),
        claims: None,
    }
}

pub fn is_bound(pod: &Pod) -> bool {
    pod.spec
        .as_ref()
        .and_then(|spec| spec.node_name.as_ref())
        .is_some_and(|node| !node.is_empty())
}

pub fn is_sidecar(init_container: &Container) -> bool {
    init_container.restart_policy.as_deref() == Some("Always")
}

fn effective_requests(spec: &PodSpec, status: Option<&PodStatus>) -> Amounts {
    let mut total = Amounts::default();
    let mut init_peak = Amounts::default();
    for container in spec.init_containers.iter().flatten() {
        if is_sidecar(container) {
            total.add(&held_by(container, status), 1);
        } else {
            let mut with_sidecars = declared(container.resources.as_ref());
            with_sidecars.add(&total, 1);
            raise(&mut init_peak, with_sidecars);
        }
    }
    for container in &spec.containers {
        match held_by(container, status) {
            held if total.is_empty() => total = held,
            held => total.add(&held, 1),
        }
    }
    raise(&mut total, init_peak);
    if let Some(resources) = &spec.resources {
        apply_pod_level(&mut total, resources);
    }
    total.add(&amounts(spec.overhead.as_ref()), 1);
    if let Some(status) = status {
        apply_pod_status(&mut total, spec, status);
    }
    total.0.retain(|_, amount| *amount > 0);
    total
}

/// What the kubelet reports for the pod as a whole, overhead included. It tells more than the containers do during a
/// resize of pod-level resources, and where a device takes some of the node's CPU or memory.
fn apply_pod_status(total: &mut Amounts, spec: &PodSpec, status: &PodStatus) {
    if spec.resources.is_none() && status.node_allocatable_resource_claim_statuses.is_none() {
        return;
    }
    let mut held = amounts(
        status
            .resources
            .as_ref()
            .and_then(|it| it.requests.as_ref()),
    );
    raise(&mut held, amounts(status.allocated_resources.as_ref()));
    if is_resize_infeasible(status) {
        total.0.extend(held.0);
    } else {
        raise(total, held);
    }
}

fn is_resize_infeasible(status: &PodStatus) -> bool {
    (status.conditions.iter().flatten()).any(|condition| {
        condition.type_ == "PodResizePending" && condition.reason.as_deref() == Some("Infeasible")
    })
}

pub fn declared(resources: Option<&ResourceRequirements>) -> Amounts {
    let Some(resources) = resources else {
        return Amounts::default();
    };
    let mut declared = amounts(resources.requests.as_ref());
    for (resource, limit) in resources.limits.iter().flatten() {
        if !declared.0.contains_key(resource) {
            let limit = amount(resource, limit);
            declared.0.extend(limit.map(|it| (resource.clone(), it)));
        }
    }
    declared
}

/// During a resize a container holds the larger of its two sizes, unless the kubelet has ruled the new one out.
fn held_by(container: &Container, status: Option<&PodStatus>) -> Amounts {
    let wanted = declared(container.resources.as_ref());
    let Some(status) = status else { return wanted };
    let mut statuses = status
        .container_statuses
        .iter()
        .chain(&status.init_container_statuses)
        .flatten();
    let Some(actual) = statuses.find(|actual| actual.name == container.name) else {
        return wanted;
    };
    let Some(resources) = &actual.resources else {
        return wanted;
    };
    let mut held = amounts(resources.requests.as_ref());
    raise(&mut held, amounts(actual.allocated_resources.as_ref()));
    if !is_resize_infeasible(status) {
        raise(&mut held, wanted);
    }
    held
}

/// A lone pod-level limit of CPU or memory becomes the request only if no container requests that resource.
fn apply_pod_level(total: &mut Amounts, resources: &ResourceRequirements) {
    let requested = |resource: &str| {
        resources
            .requests
            .as_ref()
            .is_some_and(|named| named.contains_key(resource))
    };
    for (resource, amount) in declared(Some(resources)).0 {
        let replaces = match resource.as_str() {
            CPU | MEMORY => requested(&resource) || !total.0.contains_key(&resource),
            other => other.starts_with("hugepages-"),
        };
        if replaces {
            total.0.insert(resource, amount);
        }
    }
}

fn raise(amounts: &mut Amounts, floor: Amounts) {
    for (resource, floor) in floor.0 {
        let amount = amounts.0.entry(resource).or_default();
        *amount = floor.max(*amount);
    }
}

/// The grace period of a pod that is being deleted is the one that the deletion gave it.
pub fn time_limits(pod: &Pod) -> TimeLimits {
    const DEFAULT_GRACE_PERIOD: i64 = 30;
    let seconds = |seconds: i64| u32::try_from(seconds.max(0)).unwrap_or(u32::MAX);
    let spec = pod.spec.as_ref();
    let stated = spec.and_then(|spec| spec.termination_grace_period_seconds);
    let grace_period = pod.metadata.deletion_grace_period_seconds.or(stated);
    TimeLimits {
        active_deadline: spec
            .and_then(|spec| NonZeroU32::new(seconds(spec.active_deadline_seconds?))),
        grace_period: seconds(grace_period.unwrap_or(DEFAULT_GRACE_PERIOD)),
    }
}

pub fn node_rules(spec: &PodSpec) -> NodeRules {
    let affinity = spec
        .affinity
        .as_ref()
        .and_then(|affinity| affinity.node_affinity.as_ref());
    let required = affinity.and_then(|affinity| {
        affinity
            .required_during_scheduling_ignored_during_execution
            .as_ref()
    });
    let preferred = affinity.and_then(|affinity| {
        affinity
            .preferred_during_scheduling_ignored_during_execution
            .as_ref()
    });
    let mut rules = NodeRules {
        selector: spec.node_selector.clone().unwrap_or_default(),
        required: required
            .map(|required| required.node_selector_terms.iter().map(node_term).collect()),
        preferred: preferred
            .into_iter()
            .flatten()
            .map(|term| (term.weight, node_term(&term.preference)))
            .collect(),
        tolerations: (spec.tolerations.iter().flatten())
            .map(|it| toleration(&it.key, &it.operator, &it.value, &it.effect))
            .collect(),
        topology: None,
        never_preempts: spec.preemption_policy.as_deref() == Some("Never"),
    };
    if let Some(os) = &spec.os {
        require_os(&mut rules, &os.name);
    }
    rules
}

/// Of a pod, or of a request for devices. An operator or a bound that cannot be read tolerates nothing.
pub fn toleration(
    key: &Option<String>,
    operator: &Option<String>,
    value: &Option<String>,
    effect: &Option<String>,
) -> Toleration {
    let values = [value.clone().unwrap_or_default()];
    let value = match operator.as_deref().unwrap_or_default() {
        "" | "Equal" => label_test("In", Some(&values)),
        known @ ("Exists" | "Gt" | "Lt") => label_test(known, Some(&values)),
        _ => None,
    };
    Toleration {
        key: key.clone().unwrap_or_default(),
        value: value.unwrap_or(Test::In(Vec::new())),
        effect: effect.clone().unwrap_or_default(),
    }
}

/// A kubelet rejects a pod that is meant for another system. A node with no label may be of either.
fn require_os(rules: &mut NodeRules, os: &str) {
    let other = if os == "windows" { "linux" } else { "windows" };
    let test = (OS.to_owned(), Test::NotIn(vec![other.into()]));
    match &mut rules.required {
        None => {
            rules.required = Some(vec![NodeTerm {
                labels: vec![test],
                name: Vec::new(),
            }])
        }
        Some(terms) => {
            terms.retain(|term| *term != NodeTerm::default());
            for term in terms.iter_mut() {
                term.labels.push(test.clone());
            }
        }
    }
}

/// A term that cannot be read matches no node, as in kube-scheduler.
pub fn node_term(term: &NodeSelectorTerm) -> NodeTerm {
    let test = |rule: &NodeSelectorRequirement| label_test(&rule.operator, rule.values.as_deref());
    let labels = term
        .match_expressions
        .iter()
        .flatten()
        .map(|rule| Some((rule.key.clone(), test(rule)?)));
    let name = term
        .match_fields
        .iter()
        .flatten()
        .map(|rule| test(rule).filter(|_| rule.key == "metadata.name"));
    match (labels.collect(), name.collect()) {
        (Some(labels), Some(name)) => NodeTerm { labels, name },
        _ => NodeTerm::default(),
    }
}

pub fn label_test(operator: &str, values: Option<&[String]>) -> Option<Test> {
    Some(match (operator, values.unwrap_or_default()) {
        ("In", values) => Test::In(values.to_vec()),
        ("NotIn", values) => Test::NotIn(values.to_vec()),
        ("Exists", _) => Test::Exists,
        ("DoesNotExist", _) => Test::DoesNotExist,
        ("Gt", [bound]) => Test::GreaterThan(bound.parse().ok()?),
        ("Lt", [bound]) => Test::LessThan(bound.parse().ok()?),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scheduler::NodeTraits;

    fn requested(yaml: &str) -> String {
        requests(&serde_saphyr::from_str(yaml).unwrap()).to_string()
    }

    fn container(cpu: u32, more: &str) -> String {
        format!("{{name: c, resources: {{requests: {{cpu: '{cpu}'}}}}, {more}}}")
    }

    #[test]
    fn an_init_container_runs_beside_the_sidecars_before_it() {
        let (main, sidecar, init) = (
            container(1, ""),
            container(2, "restartPolicy: Always"),
            container(4, ""),
        );
        let with = |first, second| {
            requested(&format!(
                "spec: {{containers: [{main}], initContainers: [{first}, {second}]}}"
            ))
        };
        assert_eq!(with(&sidecar, &init), "cpu 6");
        assert_eq!(with(&init, &sidecar), "cpu 4");
        assert_eq!(with(&sidecar, &sidecar), "cpu 5");
    }

    #[test]
    fn a_lone_limit_is_the_request() {
        let resources = "{limits: {cpu: '2', memory: 1Gi}, requests: {cpu: '0'}}";
        assert_eq!(
            requested(&format!(
                "spec: {{containers: [{{name: c, resources: {resources}}}]}}"
            )),
            "memory 1Gi"
        );
    }

    #[test]
    fn pod_level_resources_replace_the_sum_and_overhead_is_added() {
        let with = |rest| {
            requested(&format!(
                "spec: {{containers: [{}], {rest}}}",
                container(1, "")
            ))
        };
        assert_eq!(
            with("resources: {requests: {cpu: '3'}}, overhead: {cpu: 250m}"),
            "cpu 3.25"
        );
        assert_eq!(
            with("resources: {limits: {cpu: '3', memory: 2Gi}}"),
            "cpu 1, memory 2Gi"
        );
    }

    #[test]
    fn a_resize_counts_the_larger_size_unless_it_is_infeasible() {
        let resized = |from, to, reason| {
            let condition = format!("{{type: PodResizePending, status: 'True', reason: {reason}}}");
            let status = format!(
                "{{containerStatuses: [{}], conditions: [{condition}]}}",
                container(from, "")
            );
            requested(&format!(
                "{{spec: {{containers: [{}]}}, status: {status}}}",
                container(to, "")
            ))
        };
        assert_eq!(resized(2, 1, "Deferred"), "cpu 2");
        assert_eq!(resized(2, 8, "Deferred"), "cpu 8");
        assert_eq!(resized(2, 8, "Infeasible"), "cpu 2");
    }

    fn allows(spec: &str, labels: &[(&str, &str)]) -> bool {
        let labels = labels
            .iter()
            .map(|(key, value)| (key.to_string(), value.to_string()))
            .collect();
        let node = NodeTraits {
            name: "n1".into(),
            labels,
            ..NodeTraits::default()
        };
        node_rules(&serde_saphyr::from_str(spec).unwrap())
            .check(&node)
            .is_ok()
    }

    fn requiring(terms: &str) -> String {
        format!(
            "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{terms}]}}}}}}"
        )
    }

    #[test]
    fn one_term_must_match_and_a_broken_one_matches_nothing() {
        let broken = "{matchExpressions: [{key: size, operator: Gt, values: [big]}]}";
        let by_name = "{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}";
        assert!(!allows(&requiring(broken), &[("size", "3")]));
        assert!(allows(&requiring(&format!("{broken}, {by_name}")), &[]));
    }

    #[test]
    fn a_pod_keeps_off_nodes_of_another_system() {
        assert!(!allows("os: {name: windows}", &[(OS, "linux")]));
        assert!(allows("os: {name: linux}", &[(OS, "linux")]) && allows("os: {name: linux}", &[]));
        assert!(!allows(
            &format!("{{os: {{name: linux}}, {}}}", requiring("{}")),
            &[(OS, "linux")]
        ));
    }
}
