//! Terse builders for this module's tests.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{App, QueueTree, StoredApp, StoredQueue};

pub fn app(name: &str, status: Value) -> Arc<App> {
    app_of("mira", name, status)
}

pub fn app_of(user: &str, name: &str, status: Value) -> Arc<App> {
    let stored = json!({
        "metadata": {"namespace": "etl", "name": name, "uid": name},
        "spec": {"user": user},
        "status": status,
    });
    Arc::new(serde_json::from_value::<StoredApp>(stored).unwrap().into())
}

/// A tree of the queues with these names and statuses.
pub fn tree(statuses: Value) -> QueueTree {
    let queues = statuses.as_object().unwrap().iter().map(|(name, status)| {
        let stored = json!({"metadata": {"name": name}, "status": status});
        Arc::new(
            serde_json::from_value::<StoredQueue>(stored)
                .unwrap()
                .into(),
        )
    });
    QueueTree::new(queues)
}
