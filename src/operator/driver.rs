//! The engine's thread: it takes in what has arrived, steps, and passes the requests on.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::time::{Instant, timeout};
use tracing::{info, warn};

use super::clock::Clock;
use super::metrics::Metrics;
use super::queue_metrics::QueueHistory;
use super::spool::Spool;
use super::tenure::Tenure;
use super::user_metrics::UserUsage;
use super::{kinds, summary};
use crate::cluster::{Archived, Kind, Object, ObjectRef, Outcome, Request, RequestId};
use crate::engine::{Engine, Occurrence};
use crate::time::Time;

/// The inputs that may wait for the engine, and the memory that the objects among them may take.
const CAPACITY: usize = 512;
const MOST_WEIGHT: usize = 8 << 20;
/// Within the chart's time-out for a probe.
const ANSWER_WITHIN: Duration = Duration::from_secs(4);
/// The longest that a stream of inputs can put off a step.
const LONGEST_BATCH: Duration = Duration::from_millis(50);
/// Under steady load, the time from one step to the next. A step that takes longer earns a pause as long.
const STEP_INTERVAL: Duration = Duration::from_millis(4);
/// How far steps may run ahead of that pace, so that a lone pod never waits.
const BURST: Duration = Duration::from_millis(40);

pub enum Input {
    /// A new term: start again with an empty engine.
    Begin {
        requests: mpsc::UnboundedSender<Vec<Request>>,
        tenure: Tenure,
    },
    Observe(Object),
    Forget(Kind, Vec<ObjectRef>),
    Undecodable {
        kind: Kind,
        object: ObjectRef,
        error: String,
    },
    /// Every object of the kind has been shown.
    Listed {
        kind: Kind,
        as_leader: bool,
    },
    Outcome(RequestId, Outcome),
    /// With the ids of the applications whose logs the history still lacks.
    Archived(Archived, BTreeSet<String>),
    /// Answered with whether every kind has been listed.
    Probe(oneshot::Sender<bool>),
    Scrape(oneshot::Sender<String>),
}

/// An input with its share of [`MOST_WEIGHT`], which is given back when the engine takes it.
type Weighed = (Input, OwnedSemaphorePermit);

#[derive(Clone)]
pub struct Inputs {
    sender: mpsc::Sender<Weighed>,
    weight: Arc<Semaphore>,
}

pub struct Room<'a>(mpsc::Permit<'a, Weighed>, OwnedSemaphorePermit);

impl Room<'_> {
    pub fn send(self, input: Input) {
        self.0.send((input, self.1));
    }
}

impl Inputs {
    pub fn channel() -> (Inputs, mpsc::Receiver<Weighed>) {
        let (sender, receiver) = mpsc::channel(CAPACITY);
        let weight = Arc::new(Semaphore::new(MOST_WEIGHT));
        (Inputs { sender, weight }, receiver)
    }

    /// For a sender that may be cancelled, and must not record an input that it has not sent.
    pub async fn reserve(&self) -> Option<Room<'_>> {
        self.reserve_for(0).await
    }

    /// Room for an object that takes `weight` bytes of memory.
    pub async fn reserve_for(&self, weight: usize) -> Option<Room<'_>> {
        let share = self
            .weight
            .clone()
            .acquire_many_owned(weight.min(MOST_WEIGHT) as u32);
        let share = share.await.ok()?;
        Some(Room(self.sender.reserve().await.ok()?, share))
    }

    pub async fn send(&self, input: Input) {
        if let Some(room) = self.reserve().await {
            room.send(input);
        }
    }

    /// `None` if the engine's thread does not get to it in time.
    pub async fn ask<T>(&self, question: fn(oneshot::Sender<T>) -> Input) -> Option<T> {
        let (asker, answer) = oneshot::channel();
        let exchange = async {
            self.send(question(asker)).await;
            answer.await.ok()
        };
        timeout(ANSWER_WITHIN, exchange).await.ok()?
    }
}

pub fn spawn(
    metrics: Metrics,
    summaries: Spool,
    scraped: bool,
    users: usize,
) -> std::io::Result<Inputs> {
    let (inputs, receiver) = Inputs::channel();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    std::thread::Builder::new()
        // Unoptimized, the parser of device selectors needs megabytes.
        .stack_size(16 << 20)
        .name("engine".into())
        .spawn(move || {
            let mut driver = Driver::new(Clock::of_host(), metrics, summaries);
            driver.history = scraped.then(QueueHistory::default);
            driver.users = (scraped && users > 0).then(|| UserUsage::new(users));
            runtime.block_on(driver.run(receiver));
        })?;
    Ok(inputs)
}

struct Driver {
    engine: Engine,
    clock: Clock,
    /// `None` outside a term. Dropping it ends the term.
    requests: Option<mpsc::UnboundedSender<Vec<Request>>>,
    tenure: Tenure,
    listed: BTreeSet<Kind>,
    listed_as_leader: BTreeSet<Kind>,
    /// Whether the engine has been told something since its last step.
    changed: bool,
    undecodable: BTreeSet<(Kind, ObjectRef)>,
    metrics: Metrics,
    summaries: Spool,
    /// Not kept if nobody can scrape it.
    history: Option<QueueHistory>,
    users: Option<UserUsage>,
    probes: Vec<oneshot::Sender<bool>>,
    scrapes: Vec<oneshot::Sender<String>>,
}

impl Driver {
    fn new(clock: Clock, metrics: Metrics, summaries: Spool) -> Driver {
        Driver {
            engine: Engine::default(),
            clock,
            requests: None,
            tenure: Tenure::default(),
            listed: BTreeSet::new(),
            listed_as_leader: BTreeSet::new(),
            changed: false,
            undecodable: BTreeSet::new(),
            metrics,
            summaries,
            history: None,
            users: None,
            probes: Vec::new(),
            scrapes: Vec::new(),
        }
    }

    /// An engine's time cannot go back, so a host's clock that does ends the term, and the next engine follows it.
    fn now(&mut self) -> Time {
        let now = self.clock.now();
        if self.clock.was_set_back() && self.requests.take().is_some() {
            warn!("the host's clock was set back from {now}");
        }
        now
    }

    async fn run(mut self, mut inputs: mpsc::Receiver<Weighed>) {
        let mut paced_until = Instant::now();
        loop {
            let next = match self.time_to_wait() {
                Some(wait) if wait.is_zero() => None,
                Some(wait) => timeout(wait, inputs.recv()).await.ok(),
                None => Some(inputs.recv().await),
            };
            match next {
                Some(Some((input, _))) => self.take(input),
                Some(None) => return,
                None => {}
            }
            self.take_batch(&mut inputs, paced_until);
            let start = Instant::now();
            if self.step() {
                self.metrics.count_step(start.elapsed());
                paced_until = paced_until.max(Instant::now())
                    + start.elapsed().clamp(STEP_INTERVAL, LONGEST_BATCH);
            }
            self.report();
        }
    }

    fn leads(&self) -> bool {
        self.requests.is_some() && self.listed_as_leader.len() == kinds::ALL.len()
    }

    fn time_to_wait(&mut self) -> Option<Duration> {
        let sample = self.history.as_ref().and_then(QueueHistory::next_sample);
        let deadline = self
            .leads()
            .then(|| self.engine.next_deadline().into_iter().chain(sample).min())??;
        Some(deadline.since(self.now()))
    }

    /// Sleeping, unlike waiting on the channel, spares both threads a wake-up for each input.
    fn take_batch(&mut self, inputs: &mut mpsc::Receiver<Weighed>, paced_until: Instant) {
        let start = Instant::now();
        while start.elapsed() < LONGEST_BATCH {
            match inputs.try_recv() {
                Ok((input, _)) => self.take(input),
                Err(_) if Instant::now() + BURST < paced_until => std::thread::sleep(STEP_INTERVAL),
                Err(_) => return,
            }
        }
    }

    fn take(&mut self, input: Input) {
        let now = self.now();
        match input {
            Input::Probe(asker) => return self.probes.push(asker),
            Input::Scrape(asker) => return self.scrapes.push(asker),
            Input::Begin { requests, tenure } => {
                self.report();
                self.clock.reset();
                (self.engine, self.requests, self.tenure) =
                    (Engine::default(), Some(requests), tenure);
                (self.listed, self.listed_as_leader, self.undecodable) = Default::default();
                if let Some(history) = &mut self.history {
                    history.interrupt();
                }
                if let Some(users) = &mut self.users {
                    users.interrupt();
                }
            }
            Input::Observe(object) => {
                if !self.undecodable.is_empty() {
                    self.undecodable
                        .remove(&(object.kind(), ObjectRef::of(object.metadata())));
                }
                self.engine.observe(&object, now);
            }
            Input::Forget(kind, objects) => {
                for object in objects {
                    self.engine.forget(kind, &object, now);
                    self.undecodable.remove(&(kind, object));
                }
            }
            Input::Undecodable {
                kind,
                object,
                error,
            } => {
                self.engine.undecodable(kind, &object, &error, now);
                self.undecodable.insert((kind, object));
            }
            Input::Listed { kind, as_leader } => {
                self.listed.insert(kind);
                if as_leader && self.listed_as_leader.insert(kind) && self.leads() {
                    info!("scheduling");
                }
            }
            Input::Archived(archived, awaited) => self.engine.set_archived(archived, awaited),
            Input::Outcome(id, outcome) => self.engine.complete(id, outcome, now),
        }
        self.changed = true;
    }

    /// Says whether a step was due.
    fn step(&mut self) -> bool {
        let now = self.now();
        if !self.leads()
            || !(self.changed
                || self
                    .engine
                    .next_deadline()
                    .is_some_and(|deadline| deadline <= now))
        {
            return false;
        }
        self.changed = false;
        let batch = self.engine.step(now);
        if !batch.is_empty()
            && let Some(requests) = self.requests.as_ref()
        {
            // The writer is gone only between two terms.
            let _ = requests.send(batch);
        }
        if let Some(history) = &mut self.history {
            history.note_change();
        }
        true
    }

    fn report(&mut self) {
        let (now, leads) = (self.now(), self.leads());
        // A standby sees applications finish too, and drops what it saw.
        let mut occurrences = self.engine.take_occurrences();
        if !leads {
            occurrences.clear();
        }
        for occurrence in &occurrences {
            if let Occurrence::Finished(application) = occurrence {
                summary::print(application, &mut self.summaries);
            }
            if let Some(history) = &mut self.history {
                history.count(occurrence);
            }
        }
        if leads
            && let Some(history) = &mut self.history
            && history.next_sample().is_some_and(|due| due <= now)
        {
            history.sample(&self.engine.queues(), now);
            if let Some(users) = &mut self.users {
                users.sample(self.engine.users(), now);
            }
        }
        for asker in std::mem::take(&mut self.scrapes) {
            let _ = asker.send(self.scrape(now));
        }
        for asker in self.probes.drain(..) {
            let _ = asker.send(self.listed.len() == kinds::ALL.len());
        }
    }

    fn scrape(&mut self, now: Time) -> String {
        let leads = self.leads() && self.tenure.may_write();
        let queues = self.history.as_mut().filter(|_| leads).map(|history| {
            debug_assert_eq!(self.engine.audit(), Ok(()));
            history.snapshot(self.engine.queues(), now)
        });
        for kind in kinds::ALL {
            self.metrics.show_undecodable(
                *kind,
                self.undecodable
                    .iter()
                    .filter(|(other, _)| other == kind)
                    .count(),
            );
        }
        let users = self.users.as_mut().filter(|_| leads).map(|users| {
            users.sample(self.engine.users(), now);
            users.clone()
        });
        self.metrics.encode(queues, users)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::rc::Rc;

    use k8s_openapi::api::core::v1::Namespace;
    use serde_json::json;

    use super::*;
    use crate::api::{Application, State};
    use crate::cluster::{Status, Write};

    const START: Time = Time(1_767_225_600_000);

    fn driver() -> (Driver, Rc<Cell<Time>>) {
        let host = Rc::new(Cell::new(START));
        let read = host.clone();
        let summaries = Spool::start("nowhere", std::io::sink(), Default::default()).unwrap();
        let clock = Clock::following(move || read.get());
        (Driver::new(clock, Metrics::default(), summaries), host)
    }

    fn lead(driver: &mut Driver) -> mpsc::UnboundedReceiver<Vec<Request>> {
        let (requests, received) = mpsc::unbounded_channel();
        driver.take(Input::Begin {
            requests,
            tenure: Tenure::unlimited(),
        });
        let namespace: Namespace =
            serde_json::from_value(json!({"metadata": {"name": "etl"}})).unwrap();
        driver.take(Input::Observe(namespace.into()));
        for &kind in kinds::ALL {
            driver.take(Input::Listed {
                kind,
                as_leader: true,
            });
        }
        assert!(driver.step());
        received
    }

    fn submit_with_lifetime(driver: &mut Driver) {
        let metadata =
            json!({"name": "a", "namespace": "etl", "uid": "u", "creationTimestamp": START});
        let spec = json!({"lifetime": "1h", "master": {"template": {"spec": {"containers": []}}}});
        let application: Application =
            serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap();
        driver.take(Input::Observe(application.into()));
        driver.step();
    }

    fn states(requests: &mut mpsc::UnboundedReceiver<Vec<Request>>) -> Vec<State> {
        let requests = std::iter::from_fn(|| requests.try_recv().ok()).flatten();
        let state = |request: Request| match request.write {
            Write::SetStatus {
                status: Status::Application(status),
                ..
            } => Some(status.state),
            _ => None,
        };
        requests.filter_map(state).collect()
    }

    #[test]
    fn a_jump_of_the_clock_that_is_put_right_kills_no_later_application() {
        let (mut driver, host) = driver();
        let mut requests = lead(&mut driver);
        host.set(START + Duration::from_secs(86_400));
        driver.step();
        host.set(START);
        submit_with_lifetime(&mut driver);
        assert_eq!(states(&mut requests), []);
        assert!(requests.is_closed());

        let mut requests = lead(&mut driver);
        submit_with_lifetime(&mut driver);
        assert_eq!(states(&mut requests), [State::Accepted]);
    }

    #[test]
    fn time_waits_for_a_clock_that_is_set_back_a_little() {
        let (mut driver, host) = driver();
        let requests = lead(&mut driver);
        for (of_host, expected) in [(1000, 1000), (0, 1000), (1001, 1001)] {
            host.set(Time(START.0 + of_host));
            assert_eq!(driver.now(), Time(START.0 + expected));
        }
        assert!(!requests.is_closed());
    }
}
