//! What a Job's spec says: whether it is valid, what its pods are, and what a failure means.

use k8s_openapi::api::batch::v1::{Job, JobSpec, PodFailurePolicyRule};
use k8s_openapi::api::core::v1::Pod;
use kube::{Resource, ResourceExt};

use crate::api::labels::SCHEDULER_NAME;
use crate::simulate::{containers, pods, script};

pub const INDEX: &str = "batch.kubernetes.io/job-completion-index";
/// Kubernetes' limit for an indexed Job.
const MOST_AT_ONCE: i32 = 100_000;

/// Why the API server would refuse the Job. An error starts with the field.
pub fn check(job: &Job) -> Result<(), String> {
    let spec = job.spec.as_ref().ok_or("spec: is required")?;
    for (field, value, most) in [
        ("parallelism", spec.parallelism, MOST_AT_ONCE),
        ("completions", spec.completions, i32::MAX),
        ("backoffLimit", spec.backoff_limit, i32::MAX),
    ] {
        if let Some(value) = value.filter(|value| !(0..=most).contains(value)) {
            return Err(format!("spec.{field}: {value} should be from 0 to {most}"));
        }
    }
    let pod = pod(job, spec, 0, 0);
    pods::check(&pod).map_err(|fault| format!("spec.template.{fault}"))?;
    match pod.spec.and_then(|it| it.restart_policy).as_deref() {
        Some("Never" | "OnFailure") => Ok(()),
        _ => Err("spec.template.spec.restartPolicy: a Job needs Never or OnFailure".into()),
    }
}

pub fn surprises(job: &Job) -> Vec<String> {
    let Some(spec) = &job.spec else {
        return Vec::new();
    };
    let ignored = [
        (
            "backoffLimitPerIndex",
            spec.backoff_limit_per_index.is_some(),
        ),
        ("maxFailedIndexes", spec.max_failed_indexes.is_some()),
        ("successPolicy", spec.success_policy.is_some()),
    ];
    let ignored = ignored.into_iter().filter(|(_, is_set)| *is_set);
    let mut notes: Vec<_> = ignored
        .map(|(field, _)| format!("a Job's {field} is not simulated"))
        .collect();
    let template = spec.template.spec.as_ref();
    if template.is_some_and(|it| {
        it.node_name.is_none() && it.scheduler_name.as_deref() != Some(SCHEDULER_NAME)
    }) {
        notes.push("the pods of a Job without schedulerName: kyarn will not start".into());
    }
    notes
}

/// The pod for a task that has failed `failures` times. The API server names it.
pub fn pod(job: &Job, spec: &JobSpec, task: u32, failures: u32) -> Pod {
    let mut metadata = spec.template.metadata.clone().unwrap_or_default();
    script::skip_exits(&mut metadata, failures);
    (metadata.name, metadata.namespace) = (None, job.namespace());
    metadata.generate_name = Some(format!("{}-{task}-", job.name_any()));
    metadata.owner_references = job.controller_owner_ref(&()).map(|owner| vec![owner]);
    let labels = metadata.labels.get_or_insert_default();
    labels.extend(
        ["batch.kubernetes.io/job-name", "job-name"].map(|key| (key.to_owned(), job.name_any())),
    );
    if spec.completion_mode.as_deref() == Some("Indexed") {
        labels.insert(INDEX.into(), task.to_string());
    }
    Pod {
        metadata,
        spec: spec.template.spec.clone(),
        status: None,
    }
}

/// The action of the first rule of the podFailurePolicy that matches.
pub fn action<'a>(spec: &'a JobSpec, pod: &Pod) -> Option<&'a str> {
    let mut rules = spec.pod_failure_policy.iter().flat_map(|it| &it.rules);
    Some(&rules.find(|rule| matches(rule, pod))?.action)
}

fn matches(rule: &PodFailurePolicyRule, pod: &Pod) -> bool {
    let code = containers::termination(pod)
        .map(|end| end.exit_code)
        .filter(|code| *code != 0);
    let by_code = (rule.on_exit_codes.as_ref().zip(code))
        .is_some_and(|(wanted, code)| wanted.values.contains(&code) == (wanted.operator == "In"));
    let conditions = || {
        pod.status
            .iter()
            .flat_map(|it| it.conditions.iter().flatten())
    };
    let by_condition = rule.on_pod_conditions.iter().flatten().any(|wanted| {
        conditions().any(|it| {
            it.type_ == wanted.type_ && it.status == wanted.status.as_deref().unwrap_or("True")
        })
    });
    by_code || by_condition
}
