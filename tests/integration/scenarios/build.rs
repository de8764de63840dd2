//! Terse manifests. Times are in seconds, and fields are given as the inside of a YAML flow map.

use serde_json::{Value, json};

/// A number of slots, each of one CPU and 1Gi, or resources such as `"cpu: 1, memory: 2Gi"`.
pub trait Size: Copy {
    fn resources(self) -> Value;
}

impl Size for u32 {
    fn resources(self) -> Value {
        json!({"cpu": self.to_string(), "memory": format!("{self}Gi")})
    }
}

impl Size for &str {
    fn resources(self) -> Value {
        fields(self)
    }
}

#[derive(Clone)]
pub struct Object {
    pub json: Value,
    /// Where the pod or template that was added last is.
    template: String,
}

impl IntoIterator for Object {
    type Item = Object;
    type IntoIter = std::iter::Once<Object>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::once(self)
    }
}

pub fn fields(text: &str) -> Value {
    serde_saphyr::from_str(&format!("{{{text}}}")).unwrap_or_else(|error| panic!("{text}: {error}"))
}

pub fn object(api_version: &str, kind: &str, name: &str) -> Object {
    let json = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    Object {
        json,
        template: String::new(),
    }
}

pub fn node(name: &str, size: impl Size) -> Object {
    object("v1", "Node", name).merge("", json!({"status": {"allocatable": size.resources()}}))
}

/// `n1`, `n2` and so on.
pub fn nodes(count: u32, size: impl Size) -> Vec<Object> {
    (1..=count)
        .map(|number| node(&format!("n{number}"), size))
        .collect()
}

pub fn queue(path: &str, spec: &str) -> Object {
    object("kyarn.io/v1alpha1", "Queue", &kyarn::api::full_path(path)).spec(spec)
}

pub fn queues(paths: &[&str], spec: &str) -> Vec<Object> {
    paths.iter().map(|path| queue(path, spec)).collect()
}

pub fn policy(spec: &str) -> Object {
    object("kyarn.io/v1alpha1", "SchedulerPolicy", "default").spec(spec)
}

/// Lets every queue preempt for its whole fair share after `timeout`, with the usual 15 s of warning.
pub fn fair_preemption(timeout: u64) -> Object {
    queue(
        "root",
        &format!("fairSharePreemptionTimeout: {timeout}s, fairSharePreemptionThreshold: 1"),
    )
}

pub fn min_preemption(timeout: u64) -> Object {
    queue("root", &format!("minSharePreemptionTimeout: {timeout}s"))
}

/// The policy of the Capacity model, with these fields of `preemption.capacity`.
pub fn capacity_policy(preemption: &str) -> Object {
    policy(&format!(
        "queueModel: Capacity, preemption: {{capacity: {{{preemption}}}}}"
    ))
}

/// The policy of each queue model, for a story that is the same under both.
pub fn both_models(spec: &str) -> [Object; 2] {
    [policy(spec), capacity_policy("").spec(spec)]
}

/// The same with preemption at once, up to every queue's whole share.
pub fn both_models_preempting() -> [Vec<Object>; 2] {
    let at_once = "betweenQueues: true, naturalTerminationFactor: 1, totalPerRound: 1";
    [vec![fair_preemption(0)], vec![capacity_policy(at_once)]]
}

pub fn priority_class(name: &str, text: &str) -> Object {
    object("scheduling.k8s.io/v1", "PriorityClass", name).merge("", fields(text))
}

/// An empty `queue` names none.
pub fn app(name: &str, queue: &str) -> Object {
    let spec = if queue.is_empty() {
        json!({})
    } else {
        json!({"queue": queue})
    };
    object("kyarn.io/v1alpha1", "Application", name).merge("", json!({"spec": spec}))
}

/// A pod that something else makes for kyarn to schedule.
pub fn pod(name: &str, size: impl Size) -> Object {
    object("v1", "Pod", name)
        .merge("", template(size))
        .spec("schedulerName: kyarn")
}

/// A pod of another scheduler.
pub fn resident(name: &str, node: &str, size: impl Size) -> Object {
    object("v1", "Pod", name)
        .merge("", template(size))
        .spec(&format!("nodeName: {node}"))
}

pub fn budget(application: &str, spec: &str) -> Object {
    let selector = format!("selector: {{matchLabels: {{kyarn.io/application: {application}}}}}");
    object("policy/v1", "PodDisruptionBudget", application)
        .spec(spec)
        .spec(&selector)
}

fn template(size: impl Size) -> Value {
    json!({"spec": {"containers": [{"name": "main", "image": "busybox", "resources": {"limits": size.resources()}}]}})
}

fn merge(target: &mut Value, more: Value) {
    match more {
        Value::Object(more) if target.is_object() => {
            for (key, it) in more {
                merge(&mut target[key], it);
            }
        }
        more => *target = more,
    }
}

impl Object {
    pub fn merge(mut self, pointer: &str, more: Value) -> Object {
        merge(self.json.pointer_mut(pointer).unwrap(), more);
        self
    }

    pub fn spec(self, text: &str) -> Object {
        self.merge("", json!({"spec": fields(text)}))
    }

    pub fn metadata(self, text: &str) -> Object {
        self.merge("/metadata", fields(text))
    }

    pub fn labels(self, text: &str) -> Object {
        self.merge("/metadata", json!({"labels": fields(text)}))
    }

    pub fn at(self, seconds: u64) -> Object {
        self.script("", "at", &format!("{seconds}s"))
    }

    pub fn deleted_at(self, seconds: u64) -> Object {
        self.script("", "delete-at", &format!("{seconds}s"))
    }

    pub fn broken(self) -> Object {
        self.script("", "broken", "true")
    }

    pub fn not_ready(self) -> Object {
        self.merge(
            "/status",
            fields("conditions: [{type: Ready, status: Unknown}]"),
        )
    }

    pub fn master(self, size: impl Size) -> Object {
        let master = json!({"master": {"template": template(size)}});
        Object {
            template: "/spec/master/template".into(),
            ..self.merge("/spec", master)
        }
    }

    /// A group named `w`.
    pub fn workers(self, count: u32, size: impl Size) -> Object {
        self.group("w", count, size)
    }

    pub fn group(mut self, name: &str, count: u32, size: impl Size) -> Object {
        let mut groups = self.json["spec"]["workers"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        self.template = format!("/spec/workers/{}/template", groups.len());
        groups.push(json!({"name": name, "count": count, "template": template(size)}));
        self.merge("/spec", json!({"workers": groups}))
    }

    pub fn gang(self, count: u32, size: impl Size) -> Object {
        self.workers(count, size)
            .tasks(&format!("minAvailable: {count}"))
    }

    /// The master is stopped when the workers are done.
    pub fn until_workers_finish(self) -> Object {
        self.spec("completeWhen: WorkersFinish")
    }

    // The rest are about the master, group or pod that was added last.

    pub fn tasks(self, text: &str) -> Object {
        let group = self.template.trim_end_matches("/template").to_string();
        self.merge(&group, fields(text))
    }

    pub fn pod_spec(self, text: &str) -> Object {
        let template = self.template.clone();
        self.merge(&template, json!({"spec": fields(text)}))
    }

    pub fn pod_labels(self, text: &str) -> Object {
        let template = self.template.clone();
        self.merge(&template, json!({"metadata": {"labels": fields(text)}}))
    }

    pub fn pod_annotations(self, text: &str) -> Object {
        let template = self.template.clone();
        self.merge(
            &template,
            json!({"metadata": {"annotations": fields(text)}}),
        )
    }

    pub fn runs(self, seconds: u64) -> Object {
        self.behaves("runs-for", &format!("{seconds}s"))
    }

    pub fn stops_in(self, seconds: u64) -> Object {
        self.behaves("stops-in", &format!("{seconds}s"))
    }

    pub fn exits(self, codes: &str) -> Object {
        self.behaves("exit-codes", codes)
    }

    pub fn behaves(self, name: &str, value: &str) -> Object {
        let template = self.template.clone();
        self.script(&template, name, value)
    }

    fn script(self, pointer: &str, name: &str, value: &str) -> Object {
        self.merge(
            pointer,
            json!({"metadata": {"annotations": {format!("sim.kyarn.io/{name}"): value}}}),
        )
    }
}
