//! A master's heartbeats, from its registration with this gateway.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::asks::{AskKey, Asks};
use super::facts::{ContainerKey, Exit, Reply};
use crate::api::Amounts;
use crate::gateway::terms::Sizes;
use crate::hadoop::messages::NodeId;
use crate::yarn::{MASTER_CONTAINER, container_number, next_pod_sequence};

pub struct Session {
    pub attempt: u32,
    /// What the master was told when it registered, and is held to.
    pub sizes: Sizes,
    pub asks: Asks,
    /// The master's own word, from 0 to 1.
    pub progress: f32,
    /// The last reply, and what it carried. Its id is 0 before the first.
    pub last: (Reply, Arc<News>),
    /// The nodes that the master knows to be unusable.
    pub unusable: Arc<BTreeSet<String>>,
    /// The nodes that it has had containers on, and what it calls them.
    pub nodes: BTreeMap<String, NodeId>,
    /// The next reply waits for writes that name it. Further news waits for the one after, or that might never end.
    pub is_held: bool,
    made: u64,
}

#[derive(Debug, Default)]
pub struct News {
    pub granted: Vec<Grant>,
    pub ended: Vec<(ContainerKey, Exit)>,
    /// All that are to be preempted.
    pub warned: Vec<ContainerKey>,
    /// The nodes that have become usable, or unusable.
    pub changed_nodes: Vec<String>,
    /// Those that it has used and that have been deleted, with the output of its maps.
    pub gone_nodes: Vec<NodeId>,
}

#[derive(Debug)]
pub struct Grant {
    pub key: ContainerKey,
    pub ask: AskKey,
    pub size: Amounts,
    pub node: String,
}

impl Session {
    pub fn new(attempt: u32, epoch: u32, sizes: Sizes) -> Session {
        Session {
            attempt,
            sizes,
            asks: Asks::default(),
            progress: 0.0,
            last: (
                Reply {
                    attempt,
                    epoch,
                    id: 0,
                },
                Arc::default(),
            ),
            unusable: Arc::default(),
            nodes: BTreeMap::new(),
            is_held: false,
            made: MASTER_CONTAINER,
        }
    }

    /// Until then, the master has yet to repeat its asks.
    pub fn has_heartbeat(&self) -> bool {
        self.last.0.id > 0
    }

    pub fn next_reply(&self) -> Reply {
        let id = self.last.0.id.saturating_add(1);
        Reply { id, ..self.last.0 }
    }

    /// The reply for what is new now.
    pub fn open_reply(&self) -> Option<Reply> {
        (!self.is_held).then(|| self.next_reply())
    }

    pub fn has_sent(&self, reply: Option<Reply>) -> bool {
        reply.is_some_and(|reply| reply <= self.last.0)
    }

    /// Whether a later heartbeat has shown that the reply arrived.
    pub fn has_delivered(&self, reply: Option<Reply>) -> bool {
        reply.is_some_and(|reply| reply < self.last.0)
    }

    pub fn next_number(&mut self) -> u64 {
        self.made = next_pod_sequence(self.made);
        container_number(self.last.0.epoch, self.made)
    }
}
