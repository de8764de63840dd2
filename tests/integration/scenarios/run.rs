//! Runs a scenario, and answers questions about it. Applications are known by name, and times are in seconds.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kyarn::api::{Amounts, ApplicationStatus, CPU, Condition, QueueStatus, full_path, labels};
pub use kyarn::api::{State, WaitReason};
pub use kyarn::simulate::EventType;
use kyarn::simulate::{Ending, Event, Simulation};
use serde_json::Value;

use crate::properties::invariants::{Invariants, holds_node};
use crate::properties::ledger;

/// Takes objects, and lists of them.
macro_rules! scenario {
    ($($part:expr),* $(,)?) => {{
        let mut objects = Vec::new();
        $(objects.extend($part.into_iter().map(|object| object.json));)*
        $crate::scenarios::run::Scenario(objects)
    }};
}
pub(crate) use scenario;

pub struct Scenario(pub Vec<Value>);

impl Scenario {
    /// Runs `story` twice: undisturbed, and with a restart of the operator each time that it calls [`Run::at`].
    pub fn check(&self, story: impl Fn(&mut Run)) {
        story(&mut self.start());
        let mut disturbed = self.start();
        disturbed.restarts = true;
        story(&mut disturbed);
    }

    pub fn start(&self) -> Run {
        let simulation = Simulation::of_objects(self.0.clone()).unwrap();
        let budgets = self
            .0
            .iter()
            .any(|object| object["kind"] == "PodDisruptionBudget");
        Run {
            simulation,
            invariants: (!self.0.iter().any(|object| object["kind"] == "DeviceClass"))
                .then(|| Invariants::new(false, budgets)),
            restarts: false,
        }
    }
}

pub struct Run {
    pub simulation: Simulation,
    /// `None` where there are devices, which have invariants of their own.
    invariants: Option<Invariants>,
    restarts: bool,
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", story_of(&self.simulation));
        }
    }
}

pub fn story_of(simulation: &Simulation) -> String {
    let (report, mut text) = (simulation.report(), Vec::new());
    report
        .write_timeline(&mut text)
        .and_then(|()| report.write_unfinished(&mut text))
        .unwrap();
    String::from_utf8(text)
        .unwrap()
        .lines()
        .take(200)
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn cpus(amounts: &Amounts) -> f64 {
    (amounts.get(CPU) as f64 / 10.0).round() / 100.0
}

/// The condition's status and message.
pub fn condition<'a>(conditions: &'a [Condition], type_: &str) -> (Option<bool>, &'a str) {
    let found = conditions.iter().find(|condition| condition.type_ == type_);
    (
        found.map(Condition::holds),
        found.map_or("", |condition| &condition.message),
    )
}

impl Run {
    pub fn at(&mut self, seconds: u64) -> &mut Run {
        self.advance(Some(seconds));
        if self.restarts {
            self.restart_at(seconds)
        } else {
            self
        }
    }

    pub fn restart_at(&mut self, seconds: u64) -> &mut Run {
        self.advance(Some(seconds));
        self.simulation.restart_at(Duration::from_secs(seconds));
        self.advance(Some(seconds));
        self
    }

    #[track_caller]
    pub fn end(&mut self) -> &mut Run {
        assert_eq!(self.advance(None), Ending::Settled);
        self
    }

    fn advance(&mut self, limit: Option<u64>) -> Ending {
        let check = |simulation: &Simulation| {
            let checked = match &mut self.invariants {
                Some(invariants) => invariants.check(simulation),
                None => ledger::check(simulation, false),
            };
            checked.unwrap_or_else(|fault| panic!("{fault}"))
        };
        self.simulation
            .run_watched(limit.map(Duration::from_secs), check)
    }

    /// The application's pods that hold a node.
    pub fn live_pods(&self, application: &str) -> Vec<&Pod> {
        let is_its = |pod: &&Pod| {
            pod.labels()
                .get(labels::APPLICATION)
                .is_some_and(|name| name == application)
        };
        self.simulation
            .store()
            .pods()
            .filter(|pod| holds_node(pod))
            .filter(is_its)
            .collect()
    }

    pub fn pods<const N: usize>(&self, applications: [&str; N]) -> [usize; N] {
        applications.map(|application| self.live_pods(application).len())
    }

    /// In the order of their names.
    pub fn nodes(&self, application: &str) -> Vec<&str> {
        let pods = self.live_pods(application).into_iter();
        let mut nodes: Vec<_> = pods
            .filter_map(|pod| pod.spec.as_ref()?.node_name.as_deref())
            .collect();
        nodes.sort();
        nodes
    }

    pub fn events(&self, type_: EventType, application: &str) -> Vec<&Event> {
        let events = self
            .simulation
            .events()
            .iter()
            .filter(|event| event.type_ == type_);
        events
            .filter(|event| event.application.as_deref() == Some(application))
            .collect()
    }

    pub fn times(&self, type_: EventType, application: &str) -> Vec<u64> {
        self.events(type_, application)
            .iter()
            .map(|event| event.at.as_secs())
            .collect()
    }

    pub fn reasons(&self, type_: EventType, application: &str) -> Vec<&str> {
        self.events(type_, application)
            .iter()
            .filter_map(|event| event.reason.as_deref())
            .collect()
    }

    pub fn starts(&self, application: &str) -> Vec<u64> {
        self.times(EventType::Started, application)
    }

    #[track_caller]
    pub fn first_starts<const N: usize>(&self, applications: [&str; N]) -> [u64; N] {
        applications.map(|name| {
            *self
                .starts(name)
                .first()
                .unwrap_or_else(|| panic!("{name} never started"))
        })
    }

    pub fn preempted<const N: usize>(&self, applications: [&str; N]) -> [usize; N] {
        applications.map(|application| self.events(EventType::Preempted, application).len())
    }

    pub fn count(&self, type_: EventType) -> usize {
        self.simulation
            .events()
            .iter()
            .filter(|event| event.type_ == type_)
            .count()
    }

    pub fn evictions(&self) -> usize {
        self.count(EventType::Preempted)
    }

    #[track_caller]
    pub fn status(&self, application: &str) -> &ApplicationStatus {
        let found = self
            .simulation
            .store()
            .applications()
            .find(|found| found.name_any() == application);
        found
            .and_then(|found| found.status.as_ref())
            .unwrap_or_else(|| panic!("{application} has no status"))
    }

    pub fn states<const N: usize>(&self, applications: [&str; N]) -> [State; N] {
        applications.map(|application| self.status(application).state)
    }

    pub fn waits(&self, application: &str) -> Option<WaitReason> {
        self.status(application)
            .waiting
            .as_ref()
            .map(|waiting| waiting.reason)
    }

    pub fn message(&self, application: &str) -> &str {
        self.status(application)
            .waiting
            .as_ref()
            .map_or("", |waiting| &waiting.message)
    }

    pub fn placed<const N: usize>(&self, applications: [&str; N]) -> [&str; N] {
        applications.map(|application| {
            self.status(application)
                .queue
                .as_deref()
                .unwrap_or("nowhere")
        })
    }

    /// Where each attempt's master was placed.
    pub fn attempts(&self, application: &str) -> Vec<&str> {
        self.status(application)
            .attempts
            .iter()
            .filter_map(|attempt| attempt.node.as_deref())
            .collect()
    }

    #[track_caller]
    pub fn assert_failed(&self, application: &str, words: &str) {
        let ApplicationStatus {
            state, diagnostics, ..
        } = self.status(application);
        assert_eq!(*state, State::Failed, "{application}");
        assert!(
            diagnostics
                .as_ref()
                .is_some_and(|text| text.contains(words)),
            "{application}: {diagnostics:?}"
        );
    }

    #[track_caller]
    pub fn assert_all_finish(&mut self) {
        for application in self.end().simulation.store().applications() {
            assert_eq!(
                application.status.as_ref().map(|it| it.state),
                Some(State::Finished),
                "{}",
                application.name_any()
            );
        }
    }

    /// What `kubectl get yqueue` would show.
    pub fn find_queue(&self, path: &str) -> Option<&QueueStatus> {
        self.simulation
            .store()
            .queues()
            .find(|queue| queue.path() == full_path(path))?
            .status
            .as_ref()
    }

    #[track_caller]
    pub fn queue(&self, path: &str) -> &QueueStatus {
        self.find_queue(path)
            .unwrap_or_else(|| panic!("no Queue shows {path}"))
    }

    /// In CPUs, as are the next three.
    pub fn used<const N: usize>(&self, paths: [&str; N]) -> [f64; N] {
        paths.map(|path| cpus(&self.queue(path).figures.used))
    }

    pub fn am_used<const N: usize>(&self, paths: [&str; N]) -> [f64; N] {
        paths.map(|path| cpus(&self.queue(path).figures.am_used))
    }

    pub fn shares<const N: usize>(&self, paths: [&str; N]) -> [f64; N] {
        paths.map(|path| cpus(&self.queue(path).figures.fair_share))
    }

    pub fn steady_shares<const N: usize>(&self, paths: [&str; N]) -> [f64; N] {
        paths.map(|path| cpus(&self.queue(path).figures.steady_fair_share))
    }
}
