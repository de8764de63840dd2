//! Who in the cluster may be waiting for room, by the statuses of queues and applications.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::api::QueueType;
use crate::view::{App, QueueTree};

#[derive(Default)]
pub struct Rivals {
    /// The leaves that want more than they hold.
    wanting: Vec<String>,
    /// By leaf, the UIDs of the running applications that are known to wait for nothing.
    content: HashMap<String, HashSet<String>>,
}

impl Rivals {
    pub fn new(queues: &QueueTree, apps: &[Arc<App>]) -> Rivals {
        let leaves = (queues.all()).filter(|it| it.status.type_ == Some(QueueType::Leaf));
        let wanting = leaves
            .filter(|it| it.status.pending_apps > 0 || it.overall().wanted().next().is_some());
        let mut content: HashMap<_, HashSet<_>> = HashMap::new();
        for app in apps {
            let App { status, uid, .. } = &**app;
            let is_content = !status.state.is_final()
                && status.running_pods > 0
                && status.waiting.is_none()
                && app.pending_pods() == 0;
            if let Some(queue) = status.queue.clone().filter(|_| is_content) {
                content.entry(queue).or_default().insert(uid.clone());
            }
        }
        Rivals {
            wanting: wanting.map(|it| it.path().into()).collect(),
            content,
        }
    }

    /// An application of its leaf that the gateway does not follow is taken for a rival.
    pub fn are_none_for(&self, app: &App, queues: &QueueTree) -> bool {
        let Some(leaf) = app.status.queue.as_deref().and_then(|it| queues.get(it)) else {
            return false;
        };
        let content = (self.content.get(leaf.path()))
            .map_or(0, |all| all.len() - usize::from(all.contains(&app.uid)));
        self.wanting.iter().all(|path| path == leaf.path())
            && leaf.status.pending_apps == 0
            && leaf.status.running_apps as usize <= content + 1
    }
}
