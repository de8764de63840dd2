//! Which write goes next: the most urgent first, namespaces in turn, and no more than the server can take.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::time::Instant;

use super::calls;
use crate::cluster::{Request, Urgency, Write};

const MOST_IN_FLIGHT: f64 = 64.0;
const FEWEST_IN_FLIGHT: f64 = 4.0;
/// Calls that were in flight together fail together, and count as one sign of congestion.
const BETWEEN_CUTS: Duration = Duration::from_millis(500);
/// A lone binding has the server to itself for this long, so that the reports that it causes do not slow it.
const HEAD_START: Duration = Duration::from_millis(30);
/// While no more reports than this wait and each is answered within the head start, they go one at a time. In a burst,
/// they would slow the pod that arrives next.
const FEW_REPORTS: usize = 32;
/// Events that may wait for one namespace.
const MOST_EVENTS: usize = 256;
/// The bytes of new pods that one namespace may have in flight. A namespace with none may send a pod of any size.
const MOST_BYTES: usize = 1 << 20;

struct Rules {
    name: &'static str,
    /// The part of the concurrency limit within which the lane's writes start.
    share: f64,
    /// After this long without a turn the lane gets one, whatever else waits or hangs.
    patience: Duration,
}

const LANES: [Rules; 4] = [
    Rules {
        name: "placement",
        share: 1.0,
        patience: Duration::from_millis(100),
    },
    Rules {
        name: "progress",
        share: 0.5,
        patience: Duration::from_millis(100),
    },
    Rules {
        name: "report",
        share: 0.25,
        patience: Duration::from_millis(200),
    },
    Rules {
        name: "event",
        share: 0.125,
        patience: Duration::from_secs(1),
    },
];
const PLACEMENT_LANE: usize = 0;
const REPORT_LANE: usize = 2;
const EVENT_LANE: usize = 3;

pub struct Backlog {
    lanes: [Lane; 4],
    /// The most calls in flight. The limit grows by one for each round of calls that go well, and halves on congestion.
    limit: f64,
    last_cut: Option<Instant>,
}

#[derive(Default)]
struct Lane {
    tenants: FxHashMap<Rc<str>, Tenant>,
    /// The namespaces that have writes waiting; the next to be served is first.
    turns: VecDeque<Rc<str>>,
    waiting: usize,
    in_flight: usize,
    waiting_since: Option<Instant>,
    /// Since when it has had a write in flight without a break.
    busy_since: Option<Instant>,
}

#[derive(Default)]
struct Tenant {
    waiting: VecDeque<Request>,
    in_flight: usize,
    bytes_in_flight: usize,
}

impl Tenant {
    fn is_held_by_size(&self) -> bool {
        let next = self.waiting.front().map_or(0, bytes);
        self.bytes_in_flight > 0 && self.bytes_in_flight + next > MOST_BYTES
    }
}

/// Only a new pod's size is its user's to choose.
fn bytes(request: &Request) -> usize {
    match &request.write {
        Write::CreatePod(draft) => draft.bytes,
        _ => 0,
    }
}

/// A write's place among those in flight.
pub struct Slot {
    lane: usize,
    namespace: Rc<str>,
    bytes: usize,
}

impl Backlog {
    pub fn new() -> Backlog {
        Backlog {
            lanes: Default::default(),
            limit: MOST_IN_FLIGHT,
            last_cut: None,
        }
    }

    /// Gives back the Event that had to make room, if one did.
    pub fn push(&mut self, request: Request, now: Instant) -> Option<Request> {
        let index = match (&request.write, request.urgency) {
            (Write::Event(_), _) => EVENT_LANE,
            (_, Urgency::Placement) => PLACEMENT_LANE,
            (_, Urgency::Progress) => 1,
            (_, Urgency::Report) => REPORT_LANE,
        };
        let lane = &mut self.lanes[index];
        let namespace: Rc<str> = calls::namespace(&request.write).into();
        let tenant = lane.tenants.entry(namespace.clone()).or_default();
        if tenant.waiting.is_empty() {
            lane.turns.push_back(namespace);
        }
        tenant.waiting.push_back(request);
        if index == EVENT_LANE && tenant.waiting.len() > MOST_EVENTS {
            return tenant.waiting.pop_front();
        }
        lane.waiting += 1;
        lane.waiting_since.get_or_insert(now);
        None
    }

    /// A lane counts only its own and more urgent writes against its share, so slow reports hold up no binding.
    pub fn pop(&mut self, now: Instant) -> Option<(Request, Slot)> {
        let (mut in_flight, mut outranked) = (0, false);
        let has_just_begun = |lane: &Lane| lane.busy_since.is_some_and(|it| now < it + HEAD_START);
        let reports = &self.lanes[REPORT_LANE];
        let has_head_start = has_just_begun(&self.lanes[PLACEMENT_LANE])
            || has_just_begun(reports) && reports.waiting <= FEW_REPORTS;
        for (index, (lane, rules)) in self.lanes.iter_mut().zip(&LANES).enumerate() {
            let share = (self.limit * rules.share).ceil() as usize;
            in_flight += lane.in_flight;
            outranked |= has_head_start && index >= REPORT_LANE;
            let overdue = lane
                .waiting_since
                .is_some_and(|since| now >= since + rules.patience);
            if (overdue || (!outranked && in_flight < share))
                && let Some((request, namespace)) = lane.pop(share, now)
            {
                let slot = Slot {
                    lane: index,
                    namespace,
                    bytes: bytes(&request),
                };
                return Some((request, slot));
            }
            outranked |= lane
                .turns
                .iter()
                .any(|namespace| !lane.is_held_by_size(namespace));
        }
        None
    }

    pub fn finish(&mut self, slot: Slot) {
        let lane = &mut self.lanes[slot.lane];
        lane.in_flight -= 1;
        if lane.in_flight == 0 {
            lane.busy_since = None;
        }
        if let Some(tenant) = lane.tenants.get_mut(&slot.namespace) {
            tenant.in_flight -= 1;
            tenant.bytes_in_flight -= slot.bytes;
            if tenant.in_flight == 0 && tenant.waiting.is_empty() {
                lane.tenants.remove(&slot.namespace);
            }
        }
    }

    pub fn adapt(&mut self, congested: bool, now: Instant) {
        if !congested {
            self.limit = (self.limit + 1.0 / self.limit).min(MOST_IN_FLIGHT);
        } else if self.last_cut.is_none_or(|cut| now >= cut + BETWEEN_CUTS) {
            (self.limit, self.last_cut) = ((self.limit / 2.0).max(FEWEST_IN_FLIGHT), Some(now));
        }
    }

    pub fn limit(&self) -> usize {
        self.limit as usize
    }

    /// How many writes wait in each lane, by its name.
    pub fn waiting(&self) -> impl Iterator<Item = (&'static str, usize)> {
        LANES
            .iter()
            .zip(&self.lanes)
            .map(|(rules, lane)| (rules.name, lane.waiting))
    }
}

impl Lane {
    /// A namespace that waits only for its own large pods is no reason for a lower lane to wait.
    fn is_held_by_size(&self, namespace: &str) -> bool {
        self.tenants
            .get(namespace)
            .is_some_and(Tenant::is_held_by_size)
    }

    /// Passes over a namespace that holds the lane's whole `share`: its writes hang, perhaps on a webhook.
    /// So too one whose pods in flight are large.
    fn pop(&mut self, share: usize, now: Instant) -> Option<(Request, Rc<str>)> {
        let has_room = |namespace| {
            self.tenants
                .get(namespace)
                .is_some_and(|tenant| tenant.in_flight < share && !tenant.is_held_by_size())
        };
        let turn = self.turns.iter().position(has_room)?;
        let namespace = self.turns.remove(turn)?;
        let tenant = self.tenants.get_mut(&namespace)?;
        let request = tenant.waiting.pop_front()?;
        if !tenant.waiting.is_empty() {
            self.turns.push_back(namespace.clone());
        }
        tenant.in_flight += 1;
        tenant.bytes_in_flight += bytes(&request);
        self.in_flight += 1;
        self.busy_since.get_or_insert(now);
        self.waiting -= 1;
        self.waiting_since = (self.waiting > 0).then_some(now);
        Some((request, namespace))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::{Event, Kind, ObjectRef, PodDraft, RequestId, Subject};

    fn fill(backlog: &mut Backlog, namespace: &str, urgency: Urgency, count: u64, now: Instant) {
        for id in 0..count {
            let write = Write::Evict(
                ObjectRef {
                    namespace: namespace.into(),
                    ..ObjectRef::default()
                },
                None,
            );
            assert!(
                backlog
                    .push(
                        Request {
                            id: RequestId(id),
                            urgency,
                            write
                        },
                        now
                    )
                    .is_none()
            );
        }
    }

    fn start_all(backlog: &mut Backlog, now: Instant) -> Vec<(Request, Slot)> {
        std::iter::from_fn(|| backlog.pop(now)).collect()
    }

    #[test]
    fn reports_in_flight_hold_up_no_binding() {
        let (mut backlog, now) = (Backlog::new(), Instant::now());
        fill(&mut backlog, "a", Urgency::Report, 1000, now);
        assert_eq!(start_all(&mut backlog, now).len(), 16);
        fill(&mut backlog, "a", Urgency::Placement, 1000, now);
        assert_eq!(start_all(&mut backlog, now).len(), 64);
    }

    #[test]
    fn reports_wait_for_bindings_but_not_for_ever() {
        let (mut backlog, now) = (Backlog::new(), Instant::now());
        fill(&mut backlog, "a", Urgency::Report, 1000, now);
        fill(&mut backlog, "a", Urgency::Placement, 1000, now);
        assert!(
            start_all(&mut backlog, now)
                .iter()
                .all(|(request, _)| request.urgency == Urgency::Placement)
        );
        let later = start_all(&mut backlog, now + Duration::from_secs(1));
        assert!(matches!(later.as_slice(), [(request, _)] if request.urgency == Urgency::Report));
    }

    #[test]
    fn reports_give_a_lone_binding_a_head_start() {
        for answered in [true, false] {
            let (mut backlog, now) = (Backlog::new(), Instant::now());
            fill(&mut backlog, "a", Urgency::Report, 1, now);
            fill(&mut backlog, "a", Urgency::Placement, 1, now);
            let mut started = start_all(&mut backlog, now);
            assert_eq!(started.len(), 1);
            for (_, slot) in started.drain(..) {
                if answered {
                    backlog.finish(slot);
                }
            }
            assert_eq!(
                start_all(&mut backlog, if answered { now } else { now + HEAD_START }).len(),
                1
            );
        }
    }

    #[test]
    fn a_few_reports_go_one_at_a_time_unless_one_is_slow() {
        let (mut backlog, now) = (Backlog::new(), Instant::now());
        fill(&mut backlog, "a", Urgency::Report, 10, now);
        let mut started = start_all(&mut backlog, now);
        assert_eq!(started.len(), 1);
        backlog.finish(started.remove(0).1);
        assert_eq!(start_all(&mut backlog, now).len(), 1);
        assert_eq!(start_all(&mut backlog, now + HEAD_START).len(), 8);
    }

    #[test]
    fn a_flood_from_one_namespace_takes_turns_with_another() {
        let (mut backlog, now) = (Backlog::new(), Instant::now());
        fill(&mut backlog, "flood", Urgency::Progress, 10_000, now);
        fill(&mut backlog, "other", Urgency::Progress, 1, now);
        assert_eq!(&*start_all(&mut backlog, now)[1].1.namespace, "other");
    }

    #[test]
    fn a_namespace_whose_writes_hang_does_not_stop_another() {
        let (mut backlog, now) = (Backlog::new(), Instant::now());
        fill(&mut backlog, "hanging", Urgency::Progress, 10_000, now);
        start_all(&mut backlog, now);
        fill(&mut backlog, "other", Urgency::Progress, 1, now);
        let later = start_all(&mut backlog, now + Duration::from_secs(1));
        assert!(matches!(later.as_slice(), [(_, slot)] if &*slot.namespace == "other"));
    }

    #[test]
    fn the_limit_halves_once_for_a_burst_of_failures_and_then_recovers() {
        let (mut backlog, now) = (Backlog::new(), Instant::now());
        for _ in 0..64 {
            backlog.adapt(true, now);
        }
        assert_eq!(backlog.limit(), 32);
        for _ in 0..2000 {
            backlog.adapt(false, now);
        }
        assert_eq!(backlog.limit(), 64);
    }

    #[test]
    fn the_oldest_events_are_dropped() {
        let (mut backlog, now) = (Backlog::new(), Instant::now());
        let event = Event {
            kind: Subject::Watched(Kind::Pod),
            regarding: ObjectRef::default(),
            warning: false,
            reason: "A",
            note: "".into(),
        };
        let request = |id| Request {
            id: RequestId(id),
            urgency: Urgency::Report,
            write: Write::Event(event.clone()),
        };
        let dropped = (0..MOST_EVENTS as u64 + 2).filter_map(|id| backlog.push(request(id), now));
        assert_eq!(
            dropped.map(|request| request.id.0).collect::<Vec<_>>(),
            [0, 1]
        );
    }

    #[test]
    fn large_pods_hold_up_only_their_own_namespace() {
        let (mut backlog, now) = (Backlog::new(), Instant::now());
        for (namespace, bytes) in [("large", MOST_BYTES / 2), ("larger", 2 * MOST_BYTES)] {
            let make = std::sync::Arc::new(Default::default);
            let write = Write::CreatePod(PodDraft {
                namespace: namespace.into(),
                bytes,
                make,
            });
            let request = Request {
                id: RequestId(0),
                urgency: Urgency::Progress,
                write,
            };
            for _ in 0..100 {
                backlog.push(request.clone(), now);
            }
        }
        fill(&mut backlog, "other", Urgency::Progress, 1, now);
        fill(&mut backlog, "other", Urgency::Report, 1, now);
        let mut started = start_all(&mut backlog, now);
        let namespaces: Vec<_> = started.iter().map(|(_, slot)| &*slot.namespace).collect();
        assert_eq!(namespaces, ["large", "larger", "other", "large", "other"]);
        backlog.finish(started.remove(0).1);
        assert_eq!(start_all(&mut backlog, now).len(), 1);
    }
}
