//! The engine and the simulated cluster, on one virtual clock.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::batch::v1::Job;
use kube::ResourceExt;
use serde_json::Value;

use super::START;
use super::claims::ClaimController;
use super::jobs::Jobs;
use super::kinds::Item;
use super::kubelet::Kubelets;
use super::manifest::Manifest;
use super::network::{Call, Faults, Network, News};
use super::report::Report;
use super::server::Server;
use super::store::{Key, Store};
use super::timeline::{Event, EventType, Timeline};
use crate::cluster::{self, Kind, Object, ObjectRef, Write};
use crate::engine::Engine;
use crate::time::Time;

/// After this many instants in which no work got done, the run is suspected of going round in circles.
const IDLE_INSTANTS: u32 = 500;
/// After this many rounds of the engine within one instant with no work done, a run counts as repeating.
const IDLE_ROUNDS: u32 = 10_000;

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Nothing more can happen.
    Settled,
    TimeLimit,
    /// Things keep happening and no work gets done, as in a crash loop.
    Repeating,
}

/// In the order in which they act within one instant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    MakeWay,
    InOrder,
    Restart,
}

enum Input {
    Apply(Item),
    Delete(Item),
    Restart,
}

#[derive(Default)]
pub struct Simulation {
    now: Time,
    engine: Engine,
    server: Server,
    kubelets: Kubelets,
    claims: ClaimController,
    jobs: Jobs,
    network: Network,
    timeline: Timeline,
    agenda: BTreeMap<(Time, Turn, usize), Input>,
    planned: usize,
    cluster_events: Vec<(Duration, cluster::Event)>,
    writes: u64,
    idle_instants: u32,
    /// Once the run is suspected of repeating: the time by which all that was under way will have had its chance.
    give_up_at: Option<Time>,
    spinning: bool,
    report_interval: Duration,
    stopwatch: Option<fn() -> Duration>,
    engine_time: Duration,
}

impl Simulation {
    pub fn new(manifests: impl IntoIterator<Item = Manifest>) -> Simulation {
        let mut simulation = Simulation {
            now: START,
            ..Simulation::default()
        };
        simulation.start_engine();
        for manifest in manifests {
            simulation.add(manifest);
        }
        simulation
    }

    /// For tests: takes objects as JSON, and does not check them against their schemas.
    pub fn of_objects(objects: impl IntoIterator<Item = Value>) -> Result<Simulation, String> {
        objects
            .into_iter()
            .map(Manifest::decode)
            .collect::<Result<Vec<_>, _>>()
            .map(Simulation::new)
    }

    /// Call it before the first instant.
    pub fn set_faults(&mut self, faults: Faults) {
        self.network.faults = Some(faults);
        self.start_engine();
    }

    /// Refreshes what only informs at most once in `interval`, and when a run stops. Call it before the first instant.
    pub fn set_report_interval(&mut self, interval: Duration) {
        self.report_interval = interval;
        self.start_engine();
    }

    /// Has the engine's part of the run timed by `clock`, for a benchmark.
    pub fn set_stopwatch(&mut self, clock: fn() -> Duration) {
        self.stopwatch = Some(clock);
    }

    pub fn engine_time(&self) -> Duration {
        self.engine_time
    }

    /// A time that has passed means now.
    pub fn add(
        &mut self,
        Manifest {
            item,
            at,
            delete_at,
        }: Manifest,
    ) {
        let deletion = delete_at.map(|deletion| (deletion, Input::Delete(item.clone())));
        self.plan(at, Turn::InOrder, Input::Apply(item));
        if let Some((deletion, input)) = deletion {
            self.plan(
                deletion,
                if deletion > at {
                    Turn::MakeWay
                } else {
                    Turn::InOrder
                },
                input,
            );
        }
    }

    /// Deletes an object now, as its user might.
    pub fn delete(&mut self, object: Object) {
        self.plan(
            Duration::ZERO,
            Turn::InOrder,
            Input::Delete(Item::Watched(object)),
        );
    }

    pub fn restart_at(&mut self, at: Duration) {
        self.plan(at, Turn::Restart, Input::Restart);
    }

    /// Runs until nothing more can happen.
    pub fn run(&mut self) -> Ending {
        self.run_watched(None, |_| {})
    }

    /// Runs all that happens up to and at `limit`. It can be called again with a later one.
    pub fn run_until(&mut self, limit: Duration) -> Ending {
        self.run_watched(Some(limit), |_| {})
    }

    /// Calls `watch` after each instant in which anything happened.
    pub fn run_watched(
        &mut self,
        limit: Option<Duration>,
        mut watch: impl FnMut(&Simulation),
    ) -> Ending {
        while let Some(next) = self.next_instant() {
            match limit.map(|limit| START + limit) {
                _ if self.spinning => return Ending::Repeating,
                Some(limit) if next > limit => {
                    self.now = self.now.max(limit);
                    self.flush_reports();
                    return Ending::TimeLimit;
                }
                None if self.give_up_at.is_some_and(|last| next > last) => {
                    self.flush_reports();
                    return Ending::Repeating;
                }
                _ => self.now = next,
            }
            self.run_instant();
            watch(self);
        }
        Ending::Settled
    }

    pub fn elapsed(&self) -> Duration {
        self.now.since(START)
    }

    /// Whether no message is under way, and the engine has nothing in mind.
    pub fn is_quiet(&self) -> bool {
        self.network
            .next_arrival()
            .or(self.engine.next_deadline())
            .is_none()
    }

    pub fn store(&self) -> &Store {
        &self.server.store
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn events(&self) -> &[Event] {
        &self.timeline.events
    }

    /// The Kubernetes Events that the engine has recorded.
    pub fn cluster_events(&self) -> &[(Duration, cluster::Event)] {
        &self.cluster_events
    }

    /// How many calls the engine has made to the API server.
    pub fn writes(&self) -> u64 {
        self.writes
    }

    pub fn report(&self) -> Report<'_> {
        Report::of(self.events(), self.store())
    }

    fn plan(&mut self, at: Duration, turn: Turn, input: Input) {
        self.planned += 1;
        self.agenda
            .insert((self.now.max(START + at), turn, self.planned), input);
    }

    fn next_instant(&self) -> Option<Time> {
        let input = self.agenda.first_key_value().map(|((at, ..), _)| *at);
        let sources = [
            input,
            self.kubelets.next_alarm(),
            self.jobs.next_alarm(),
            self.network.next_arrival(),
            self.engine.next_deadline(),
        ];
        // A duration too long to count saturates, and means never.
        sources
            .into_iter()
            .flatten()
            .min()
            .filter(|next| next.0 < i64::MAX)
            .map(|next| next.max(self.now))
    }

    fn run_instant(&mut self) {
        let progress = self.timeline.progress;
        while let Some(input) = self
            .agenda
            .first_entry()
            .filter(|first| first.key().0 <= self.now)
        {
            let input = input.remove();
            self.take_input(input);
            self.timeline.progress += 1;
        }
        let mut idle_rounds = 0;
        loop {
            let before = self.timeline.progress;
            self.round();
            idle_rounds = if self.timeline.progress == before {
                idle_rounds + 1
            } else {
                0
            };
            self.spinning = idle_rounds > IDLE_ROUNDS;
            if self.spinning || self.next_instant() != Some(self.now) {
                break;
            }
        }
        self.timeline.close_instant(&self.server.store, self.now);
        self.note_progress(self.timeline.progress > progress);
    }

    fn flush_reports(&mut self) {
        if !self.report_interval.is_zero() {
            self.engine.flush_reports();
            self.run_instant();
        }
    }

    fn note_progress(&mut self, progress: bool) {
        self.idle_instants = if progress {
            0
        } else {
            self.idle_instants.saturating_add(1)
        };
        if progress {
            self.give_up_at = None;
        } else if self.idle_instants == IDLE_INSTANTS {
            let statuses = self
                .store()
                .applications()
                .filter_map(|application| application.status.as_ref());
            let expiries = statuses
                .filter(|status| !status.state.is_final())
                .filter_map(|status| status.expiry_time);
            let input = self.agenda.last_key_value().map(|((at, ..), _)| *at);
            self.give_up_at = expiries
                .chain(input)
                .chain(self.kubelets.last_alarm())
                .chain(self.jobs.last_alarm())
                .chain([self.now])
                .max();
        }
    }

    fn take_input(&mut self, input: Input) {
        match input {
            Input::Apply(Item::Watched(object)) => {
                let known = self.store().get(&Key::of(&object)).is_some();
                let announced = matches!(object.kind(), Kind::Application | Kind::Pod);
                if self.now > START && (known || !announced) {
                    self.announce(EventType::Applied, &object);
                }
                self.server.apply(object, self.now);
            }
            Input::Delete(Item::Watched(object)) => {
                self.announce(EventType::Deleted, &object);
                self.server.delete(&Key::of(&object), self.now);
            }
            Input::Apply(Item::Budget(budget)) => self.server.budgets.set(*budget),
            Input::Delete(Item::Budget(budget)) => self.server.budgets.remove(&budget),
            Input::Apply(Item::Job(job)) => {
                if self.jobs.has(&job) {
                    self.announce_job(EventType::Applied, &job);
                }
                self.jobs.apply(*job, self.now);
            }
            Input::Delete(Item::Job(job)) => {
                self.announce_job(EventType::Deleted, &job);
                self.jobs.delete(&job, &mut self.server, self.now);
            }
            Input::Restart => self.restart(),
        }
    }

    fn announce(&mut self, type_: EventType, object: &Object) {
        let key = Key::of(object);
        let name_if = |kind| (key.kind == kind).then(|| key.name.clone());
        self.timeline.events.push(Event {
            namespace: object.metadata().namespace.clone(),
            application: name_if(Kind::Application),
            pod: name_if(Kind::Pod),
            node: name_if(Kind::Node),
            queue: if let Object::Queue(queue) = object {
                Some(queue.path())
            } else {
                None
            },
            message: Some(format!("{:?} {}", key.kind, key.name)),
            ..Event::new(type_, self.now)
        });
    }

    fn announce_job(&mut self, type_: EventType, job: &Job) {
        self.timeline.events.push(Event {
            namespace: job.namespace(),
            message: Some(format!("Job {}", job.name_any())),
            ..Event::new(type_, self.now)
        });
    }

    fn restart(&mut self) {
        for write in self.network.cut() {
            self.server.write(&write, self.now);
        }
        self.let_the_cluster_react();
        self.network.cut();
        self.start_engine();
        let mut kinds: Vec<_> = self.store().all().map(Object::kind).collect();
        kinds.dedup();
        for kind in kinds {
            self.relist(kind);
        }
        self.timeline
            .events
            .push(Event::new(EventType::Restarted, self.now));
    }

    /// On a perfect network writes cost nothing. A faulty one gets the operator's pacing.
    fn start_engine(&mut self) {
        let paced = self.network.faults.is_some();
        self.engine = if paced {
            Engine::default()
        } else {
            Engine::with_report_interval(self.report_interval)
        };
    }

    fn relist(&mut self, kind: Kind) {
        let missed = self.network.relist(kind, &self.server.store);
        for object in self.server.store.list(kind) {
            self.engine.observe(object, self.now);
        }
        for object in missed.iter() {
            self.engine.forget(kind, object, self.now);
        }
    }

    /// Everything that has arrived is taken in, and then the engine decides once.
    fn round(&mut self) {
        self.let_the_cluster_react();
        while let Some(call) = self.network.take_call(self.now) {
            self.serve(call);
            self.let_the_cluster_react();
        }
        for request in self.timed(|it| it.engine.step(it.now)) {
            self.writes += 1;
            self.network.request(request, self.now);
        }
        self.engine.take_occurrences();
    }

    fn timed<T>(&mut self, work: impl FnOnce(&mut Simulation) -> T) -> T {
        let start = self.stopwatch.map(|clock| (clock, clock()));
        let result = work(self);
        if let Some((clock, start)) = start {
            self.engine_time += clock().saturating_sub(start);
        }
        result
    }

    fn serve(&mut self, call: Call) {
        match call {
            Call::Write(write, id) => {
                let answer = self.jobs.answer(&write);
                let outcome = answer.unwrap_or_else(|| self.server.write(&write, self.now));
                if let Write::Event(event) = *write {
                    self.cluster_events.push((self.elapsed(), event));
                }
                if let Some(id) = id {
                    self.network.reply(id, outcome, self.now);
                }
            }
            Call::Relist(kind) => self.relist(kind),
        }
    }

    fn deliver_news(&mut self) {
        while let Some(news) = self.network.take_news(self.now) {
            self.timed(|it| it.tell_engine(news));
        }
    }

    fn tell_engine(&mut self, news: News) {
        match news {
            News::Reply(id, outcome) => self.engine.complete(id, outcome, self.now),
            News::Watch(change) => {
                let gone = change.deleted.then(|| {
                    (
                        change.object.kind(),
                        ObjectRef::of(change.object.metadata()),
                    )
                });
                self.engine.observe(&change.object, self.now);
                if let Some((kind, object)) = gone {
                    self.engine.forget(kind, &object, self.now);
                }
            }
        }
    }

    fn let_the_cluster_react(&mut self) {
        loop {
            self.deliver_news();
            for change in self.server.store.take_changes() {
                (self.claims).observe(&change, &mut self.server.store, self.now);
                self.kubelets.observe(&change, self.now);
                self.jobs.observe(&change, self.now);
                self.timeline.observe(&change, self.now);
                self.network.publish(change, self.now);
                self.deliver_news();
            }
            if self.server.store.has_changes() {
                continue;
            }
            let is_due = |alarm: Option<Time>| alarm.is_some_and(|alarm| alarm <= self.now);
            if is_due(self.kubelets.next_alarm()) {
                self.kubelets.tick(&mut self.server, self.now);
            } else if is_due(self.jobs.next_alarm()) {
                self.jobs.tick(&mut self.server, self.now);
            } else {
                return;
            }
        }
    }
}
