//! Which faults a soak has, how many of each, and in what order.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use crate::faults::proxy::{Fault, WatchFault};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Process {
    Operator,
    Gateway,
    History,
}

#[derive(Clone, Copy, Debug)]
pub enum Blow {
    KillLeader,
    StopLeader,
    PauseLeader,
    KillStandby,
    KillGateway,
    KillHistory,
    KillApiServer,
    KillEtcd,
    FillDisk,
    LoseNode,
    DeleteNode,
    DeleteRunningPod,
    DeleteYarnPod,
    CollectFinishedPods,
    RecreateApplication,
    KillApplication,
    DeleteNamespace,
    EditQueue,
}

#[derive(Clone)]
pub enum Card {
    Calls(&'static str, Process, Fault),
    Watches(&'static str, Process, WatchFault),
    Other(&'static str, Blow),
}

const PROCESSES: [Process; 3] = [Process::Operator, Process::Gateway, Process::History];
const LATE: Duration = Duration::from_millis(500);

// How many of each there are in a thousand. Three numbers are for the `PROCESSES`.
const CALLS: [(&str, Fault, [usize; 3]); 10] = [
    ("drop requests", Fault::LoseRequest, [60, 15, 10]),
    ("drop replies", Fault::LoseReply, [70, 20, 10]),
    ("delay requests", Fault::Delay(LATE), [55, 15, 10]),
    ("delay replies", Fault::DelayReply(LATE), [55, 15, 10]),
    ("repeat requests", Fault::Repeat, [70, 20, 10]),
    ("answer 500 after acting", Fault::FailAfter, [60, 15, 10]),
    ("answer 503", Fault::Status(503), [40, 10, 10]),
    ("answer 429", Fault::Status(429), [30, 10, 5]),
    ("answer 409", Fault::Status(409), [30, 0, 0]),
    ("hang after acting", Fault::HangAfter, [4, 1, 1]),
];
const WATCHES: [(&str, WatchFault, [usize; 3]); 5] = [
    ("close watches", WatchFault::Close, [20, 8, 8]),
    ("break watches", WatchFault::Break, [15, 6, 6]),
    ("expire watches", WatchFault::Expire, [20, 8, 8]),
    ("repeat watch events", WatchFault::Repeat, [15, 6, 6]),
    // The other two take five minutes to notice.
    ("silence watches", WatchFault::Silence, [3, 0, 0]),
];
const OTHERS: [(&str, Blow, usize); 18] = [
    ("kill -9 the leader", Blow::KillLeader, 5),
    ("stop the leader cleanly", Blow::StopLeader, 3),
    ("pause the leader past its lease", Blow::PauseLeader, 2),
    ("kill -9 the standby", Blow::KillStandby, 4),
    ("kill -9 the gateway", Blow::KillGateway, 8),
    ("kill -9 the history", Blow::KillHistory, 8),
    ("kill -9 the API server", Blow::KillApiServer, 3),
    ("kill -9 etcd", Blow::KillEtcd, 3),
    ("fill the history's disk", Blow::FillDisk, 6),
    ("lose a node for a while", Blow::LoseNode, 20),
    ("delete a node", Blow::DeleteNode, 10),
    ("force-delete a running pod", Blow::DeleteRunningPod, 25),
    ("force-delete a YARN pod", Blow::DeleteYarnPod, 10),
    ("collect finished pods", Blow::CollectFinishedPods, 15),
    (
        "delete an application and make it again",
        Blow::RecreateApplication,
        10,
    ),
    ("kill an application", Blow::KillApplication, 10),
    ("delete a namespace", Blow::DeleteNamespace, 5),
    ("edit a queue", Blow::EditQueue, 58),
];

impl Card {
    /// Whether it costs one of kyarn's processes all that it knows, and with that whatever it has leaked.
    pub fn is_fatal(&self) -> bool {
        use Blow::*;
        matches!(
            self,
            Card::Other(
                _,
                KillLeader | StopLeader | PauseLeader | KillStandby | KillGateway | KillHistory
            )
        )
    }
}

impl fmt::Display for Card {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Card::Calls(name, process, _) | Card::Watches(name, process, _) => {
                write!(out, "{name}: {}", format!("{process:?}").to_lowercase())
            }
            Card::Other(name, _) => out.write_str(name),
        }
    }
}

/// At least `size` cards, and one of every kind. The fatal ones come early enough for every process to have warmed up
/// by half time.
pub fn deal(size: usize, random: &mut fastrand::Rng) -> VecDeque<Card> {
    let mut cards = Vec::new();
    let mut add = |card, count: usize| {
        cards.extend(std::iter::repeat_n(card, (count * size).div_ceil(1000)));
    };
    for (at, process) in PROCESSES.into_iter().enumerate() {
        for (name, fault, counts) in CALLS {
            add(Card::Calls(name, process, fault), counts[at]);
        }
        for (name, fault, counts) in WATCHES {
            add(Card::Watches(name, process, fault), counts[at]);
        }
    }
    for (name, blow, count) in OTHERS {
        add(Card::Other(name, blow), count);
    }
    random.shuffle(&mut cards);
    cards.sort_by_key(|card| !card.is_fatal());
    let early = cards.len() * 35 / 100;
    random.shuffle(&mut cards[..early]);
    cards.into()
}
