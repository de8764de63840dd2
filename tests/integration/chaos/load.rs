//! A mixed load whose right end is known, whatever is done to the cluster meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};

use crate::faults::witness::{CAP, Witness, is_master, node};
use crate::faults::work::{Work, bare_pod, full_name, master, resource, tasks, text, with};
use crate::support::ControlPlane;

/// How many applications are kept unfinished.
const BUSY: usize = 10;
/// It holds most of the cluster whenever it can, so that the others get their shares by preemption.
const HOG: &str = "north/hog";
pub const CAPPED_CPUS: u32 = 4;
const QUEUES: [&str; 4] = ["owed", "root.batch.one", "root.batch.two", "capped"];

pub struct Load<'a> {
    plane: &'a ControlPlane,
    random: fastrand::Rng,
    /// The final status that each application must reach, by name.
    expected: BTreeMap<String, &'static str>,
    /// The UIDs of pods that a fault has taken away.
    pub struck: BTreeSet<String>,
    pub dead_nodes: BTreeSet<String>,
    /// If set, half of the groups of tasks claim a device from this template.
    pub claim_template: Option<&'static str>,
    made: usize,
}

impl<'a> Load<'a> {
    pub fn new(plane: &'a ControlPlane, random: fastrand::Rng) -> Self {
        let policy = json!({"preemption": {"waitTimeBeforeKill": "500ms"}, "masterAvoidance": {"maxWait": "2s"}});
        plane.create(
            "schedulerpolicy",
            &resource("SchedulerPolicy", "default", &policy),
        );
        plane.add_queue(
            "root.owed",
            &json!({"minResources": {"cpu": 6}, "minSharePreemptionTimeout": "1s"}),
        );
        plane.add_queue(
            "root.batch.one",
            &json!({"fairSharePreemptionTimeout": "2s"}),
        );
        plane.add_queue(
            "root.batch.two",
            &json!({"schedulingPolicy": "fifo", "maxRunningApps": 2}),
        );
        plane.add_queue(
            "root.capped",
            &json!({"maxResources": {"cpu": CAPPED_CPUS}}),
        );
        for name in ["north", "south"] {
            plane.namespace(name);
        }
        plane.add_queue("root.hog", &json!({"weight": 0.5}));
        plane.submit(HOG, &with(tasks(12, ""), &json!({"queue": "hog"})));
        Load {
            plane,
            random,
            expected: BTreeMap::new(),
            struck: BTreeSet::new(),
            dead_nodes: BTreeSet::new(),
            claim_template: None,
            made: 0,
        }
    }

    pub fn top_up(&mut self) {
        self.top_up_by(BUSY);
    }

    pub fn top_up_by(&mut self, most: usize) {
        for _ in (self.unfinished().len()..BUSY).take(most) {
            self.made += 1;
            let name = format!(
                "{}/work-{}",
                self.random.choice(["north", "south"]).unwrap(),
                self.made
            );
            if self.made.is_multiple_of(5) {
                self.plane
                    .create("pod", &bare_pod(&format!("{name}-bare"), 1, "1s"));
            }
            self.submit(name);
        }
    }

    /// No application has an attempt or a retry to spare, so one that is charged for a fault fails.
    pub fn submit(&mut self, name: String) {
        let (count, time) = (
            self.random.u32(1..6),
            format!("{}ms", self.random.u32(200..2500)),
        );
        let exiting = |codes: &str| {
            let mut spec = with(master(1, &time), &json!({"maxAttempts": 2}));
            spec["master"]["template"]["metadata"]["annotations"]["sim.kyarn.io/exit-codes"] =
                codes.into();
            spec
        };
        let mut group = tasks(count, &time);
        if let Some(template) = self.claim_template.filter(|_| self.random.bool()) {
            group["workers"][0]["template"]["spec"]["resourceClaims"] =
                json!([{"name": "device", "resourceClaimTemplateName": template}]);
        }
        let led = with(master(1, ""), &json!({"completeWhen": "WorkersFinish"}));
        let (mut spec, end) = match self.random.u32(0..9) {
            0 => (master(2, &time), "SUCCEEDED"),
            1 => (exiting("1,0"), "SUCCEEDED"),
            2 => (exiting("1"), "FAILED"),
            3 => (with(master(1, ""), &json!({"lifetime": "3s"})), "KILLED"),
            4 => {
                group["workers"][0]["minAvailable"] = count.min(3).into();
                (group, "SUCCEEDED")
            }
            5 => (group, "SUCCEEDED"),
            6 => (
                with(
                    with(led, &group),
                    &json!({"keepContainersAcrossAttempts": true}),
                ),
                "SUCCEEDED",
            ),
            _ => (with(led, &group), "SUCCEEDED"),
        };
        spec["queue"] = self.random.choice(QUEUES).into();
        if spec["queue"] == "capped" {
            for template in ["/master/template", "/workers/0/template"] {
                if let Some(template) = spec.pointer_mut(template) {
                    template["metadata"]["annotations"][CAP] = CAPPED_CPUS.to_string().into();
                }
            }
        }
        self.plane.submit(&name, &spec);
        self.expected.insert(name, end);
    }

    /// Those of the applications submitted here that have yet to end.
    pub fn unfinished(&self) -> Vec<String> {
        let open = ["FINISHED", "FAILED", "KILLED"]
            .map(|state| format!("status.state!={state}"))
            .join(",");
        let path = format!("/apis/kyarn.io/v1alpha1/applications?fieldSelector={open}");
        let listed = self
            .plane
            .request(http::Method::GET, &path, &Value::Null)
            .unwrap();
        let names = listed["items"].as_array().unwrap().iter().map(full_name);
        names
            .filter(|name| self.expected.contains_key(name))
            .collect()
    }

    pub fn submit_and_kill(&mut self, name: String) {
        self.plane.submit(
            &name,
            &with(
                with(master(1, ""), &tasks(2, "")),
                &json!({"queue": "owed"}),
            ),
        );
        std::thread::sleep(Duration::from_millis(self.random.u64(0..1000)));
        self.plane
            .patch("yapp", &name, &json!({"spec": {"kill": true}}));
        self.expected.insert(name, "KILLED");
    }

    /// What Kubernetes' own collector does, but only after a minute.
    pub fn collect_orphans(&self) {
        let pods = self.plane.list("pod", "");
        for pod in pods
            .iter()
            .filter(|pod| self.dead_nodes.contains(node(pod)))
        {
            self.plane.force_delete(pod);
        }
    }

    pub fn kill_hog(&self) {
        self.plane
            .patch("yapp", HOG, &json!({"spec": {"kill": true}}));
    }

    /// Checks an application that has ended, if it was submitted here, and expects no more of it.
    pub fn retire(&mut self, application: &Value, witness: &Witness) {
        if let Some(end) = self.expected.remove(&full_name(application)) {
            self.check(application, end, witness);
        }
    }

    /// Those that were submitted here, and have not been retired.
    pub fn expected(&self) -> impl Iterator<Item = &String> {
        self.expected.keys()
    }

    /// Waits for the end, checks every application, and says what there was.
    pub fn judge(&self, witness: &Witness) -> String {
        self.kill_hog();
        let applications = self.plane.until_within(
            Duration::from_secs(240),
            "every application has ended",
            || {
                self.collect_orphans();
                Some(self.plane.list("yapp", "")).filter(|all| all.iter().all(is_final))
            },
        );
        witness.testify(self.plane);
        let by_name: BTreeMap<_, _> = applications
            .iter()
            .map(|one| (full_name(one), one))
            .collect();
        let mut pods = 0;
        for (name, end) in &self.expected {
            pods += self.check(by_name[name], end, witness);
        }
        let ids: BTreeSet<_> = applications
            .iter()
            .map(|one| text(one, "/status/applicationId"))
            .collect();
        assert_eq!(
            ids.len(),
            applications.len(),
            "two applications have one id"
        );
        let preempted: u64 = applications
            .iter()
            .filter_map(|one| one["status"]["preemptedPods"].as_u64())
            .sum();
        assert_eq!(by_name[HOG]["status"]["finalStatus"], "KILLED");
        assert!(preempted > 0, "the load is too light");
        format!(
            "{} applications, {pods} pods, {preempted} preempted",
            self.expected.len()
        )
    }

    /// Returns how many pods it had.
    fn check(&self, application: &Value, end: &str, witness: &Witness) -> usize {
        let (name, status) = (full_name(application), &application["status"]);
        assert_eq!(status["finalStatus"], end, "{name}: {status:#}");
        assert!(
            text(status, "/applicationId").starts_with("application_"),
            "{name}: {status:#}"
        );
        let history = witness.pods_of(application);
        check_runs(application, &history);
        self.check_attempts(application, &history);
        history.len()
    }

    /// A master is followed by another only if it failed, was preempted, or was struck by a fault.
    fn check_attempts(&self, application: &Value, history: &[Value]) {
        let ran = history
            .iter()
            .filter(|pod| is_master(pod) && !node(pod).is_empty());
        let unexplained = ran.filter(|pod| {
            let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
            let evicted = conditions.any(|condition| condition["type"] == "DisruptionTarget");
            let struck = self.struck.contains(text(pod, "/metadata/uid"))
                || self.dead_nodes.contains(node(pod));
            !evicted && !struck && exit_code(pod) != Some(1)
        });
        let unexplained: Vec<_> = unexplained.map(full_name).collect();
        assert!(
            unexplained.len() <= 1,
            "masters were replaced for no cause: {unexplained:?} {:#}",
            application["status"]
        );
    }
}

pub fn is_final(application: &Value) -> bool {
    !matches!(text(application, "/status/finalStatus"), "" | "UNDEFINED")
}

fn check_runs(application: &Value, history: &[Value]) {
    let (name, status) = (full_name(application), &application["status"]);
    let masters_with = |code| {
        history
            .iter()
            .filter(|pod| is_master(pod) && exit_code(pod) == Some(code))
            .count()
    };
    match (
        text(status, "/finalStatus"),
        application["spec"]["workers"][0]["count"].as_u64(),
    ) {
        ("SUCCEEDED", Some(count)) => {
            let done = history
                .iter()
                .filter(|pod| !is_master(pod) && exit_code(pod) == Some(0));
            let indexes: BTreeSet<_> = done
                .map(|pod| text(pod, "/metadata/annotations/kyarn.io~1index"))
                .collect();
            assert_eq!(
                indexes.len() as u64,
                count,
                "of {name} only the tasks {indexes:?} ran to their end: {status:#}"
            );
        }
        ("SUCCEEDED", None) => assert!(
            masters_with(0) >= 1,
            "no master of {name} succeeded: {status:#}"
        ),
        ("FAILED", _) => assert!(
            masters_with(1) >= 2,
            "{name} did not get its two attempts: {status:#}"
        ),
        _ => {}
    }
}

fn exit_code(pod: &Value) -> Option<i64> {
    pod["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"].as_i64()
}
