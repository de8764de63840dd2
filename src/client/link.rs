//! What one user's connection remembers of the history.

use std::sync::Once;

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::failure::Failure;
use super::route::Route;

#[derive(Clone, Copy)]
pub struct HistoryUse {
    /// How many deleted pods of one application to read.
    pub most_pods: usize,
    /// Told, once, when an answer lacks the history's part.
    pub warn: fn(&str),
}

pub(super) struct Link {
    pub manner: HistoryUse,
    pub warned: Once,
    pub state: Mutex<State>,
}

/// Each with the time until which it is believed.
#[derive(Default)]
pub(super) struct State {
    /// The inner `None` is a cluster that has no history.
    pub door: Option<(Instant, Option<Door>)>,
    pub outage: Option<(Instant, Failure)>,
}

/// All that it takes to ask.
#[derive(Clone)]
pub(super) struct Door {
    pub route: Route,
    /// The history knows the user by it.
    pub secret: String,
}

impl Link {
    pub fn new(manner: HistoryUse) -> Link {
        Link {
            manner,
            warned: Once::new(),
            state: Mutex::default(),
        }
    }

    /// Unless another question has replaced the door already.
    pub async fn forget(&self, stale: &Door) {
        let mut state = self.state.lock().await;
        (state.door).take_if(|(_, door)| door.as_ref().is_some_and(|it| it.secret == stale.secret));
    }

    /// Why the history has just failed to answer, if it has.
    pub async fn outage(&self) -> Option<Failure> {
        let (until, failure) = self.state.lock().await.outage.clone()?;
        (Instant::now() < until).then_some(failure)
    }
}
