//! The engine's thread: it takes in what has arrived, steps, and passes the requests on.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout};
use tracing::info;

use super::metrics::Metrics;
use super::queue_metrics::QueueHistory;
use super::tenure::Tenure;
use super::{kinds, summary};
use crate::cluster::{Kind, Object, ObjectRef, Outcome, Request, RequestId};
use crate::engine::{Engine, Occurrence};
use crate::time::Time;

/// Decoded objects that may wait for the engine. It bounds the memory that a list takes.
const CAPACITY: usize = 512;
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
    /// Answered with whether every kind has been listed.
    Probe(oneshot::Sender<bool>),
    Scrape(oneshot::Sender<String>),
}

#[derive(Clone)]
pub struct Inputs(mpsc::Sender<Input>);

impl Inputs {
    /// For a sender that may be cancelled, and must not record an input that it has not sent.
    pub async fn reserve(&self) -> Option<mpsc::Permit<'_, Input>> {
        self.0.reserve().await.ok()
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

pub fn spawn(metrics: Metrics, scraped: bool) -> std::io::Result<Inputs> {
    let (sender, receiver) = mpsc::channel(CAPACITY);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    std::thread::Builder::new()
        .name("engine".into())
        .spawn(move || {
            let history = scraped.then(QueueHistory::default);
            runtime.block_on(
                Driver {
                    metrics,
                    history,
                    ..Driver::default()
                }
                .run(receiver),
            );
        })?;
    Ok(Inputs(sender))
}

#[derive(Default)]
struct Driver {
    engine: Engine,
    clock: Clock,
    requests: Option<mpsc::UnboundedSender<Vec<Request>>>,
    tenure: Tenure,
    listed: BTreeSet<Kind>,
    listed_as_leader: BTreeSet<Kind>,
    /// Whether the engine has been told something since its last step.
    changed: bool,
    undecodable: BTreeSet<(Kind, ObjectRef)>,
    metrics: Metrics,
    /// Not kept if nobody can scrape it.
    history: Option<QueueHistory>,
    probes: Vec<oneshot::Sender<bool>>,
    scrapes: Vec<oneshot::Sender<String>>,
}

impl Driver {
    async fn run(mut self, mut inputs: mpsc::Receiver<Input>) {
        let mut paced_until = Instant::now();
        loop {
            let next = match self.time_to_wait() {
                Some(wait) if wait.is_zero() => None,
                Some(wait) => timeout(wait, inputs.recv()).await.ok(),
                None => Some(inputs.recv().await),
            };
            match next {
                Some(Some(input)) => self.take(input),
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
        self.listed_as_leader.len() == kinds::ALL.len()
    }

    fn time_to_wait(&mut self) -> Option<Duration> {
        let sample = self.history.as_ref().and_then(QueueHistory::next_sample);
        let deadline = self
            .leads()
            .then(|| self.engine.next_deadline().into_iter().chain(sample).min())??;
        Some(deadline.since(self.clock.now()))
    }

    /// Sleeping, unlike waiting on the channel, spares both threads a wake-up for each input.
    fn take_batch(&mut self, inputs: &mut mpsc::Receiver<Input>, paced_until: Instant) {
        let start = Instant::now();
        while start.elapsed() < LONGEST_BATCH {
            match inputs.try_recv() {
                Ok(input) => self.take(input),
                Err(_) if Instant::now() + BURST < paced_until => std::thread::sleep(STEP_INTERVAL),
                Err(_) => return,
            }
        }
    }

    fn take(&mut self, input: Input) {
        let now = self.clock.now();
        match input {
            Input::Probe(asker) => return self.probes.push(asker),
            Input::Scrape(asker) => return self.scrapes.push(asker),
            Input::Begin { requests, tenure } => {
                self.report();
                (self.engine, self.requests, self.tenure) =
                    (Engine::default(), Some(requests), tenure);
                (self.listed, self.listed_as_leader, self.undecodable) = Default::default();
                if let Some(history) = &mut self.history {
                    history.interrupt();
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
            Input::Outcome(id, outcome) => self.engine.complete(id, outcome, now),
        }
        self.changed = true;
    }

    /// Says whether a step was due.
    fn step(&mut self) -> bool {
        let now = self.clock.now();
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
        let (now, leads) = (self.clock.now(), self.leads());
        // A standby sees applications finish too, and drops what it saw.
        let mut occurrences = self.engine.take_occurrences();
        if !leads {
            occurrences.clear();
        }
        for occurrence in &occurrences {
            if let Occurrence::Finished(application) = occurrence {
                summary::print(application);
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
        self.metrics.encode(queues)
    }
}

/// The time of day, except that when that is set back, this runs on from where it was.
struct Clock {
    time: Time,
    at: Instant,
}

impl Default for Clock {
    fn default() -> Clock {
        Clock {
            time: Timestamp::now().into(),
            at: Instant::now(),
        }
    }
}

impl Clock {
    fn now(&mut self) -> Time {
        let of_day = Clock::default();
        if of_day.time > self.time + (of_day.at - self.at) + Duration::from_millis(1) {
            *self = of_day;
        }
        self.time + self.at.elapsed()
    }
}
