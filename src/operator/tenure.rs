//! The right to write: whether the lease has been won, and how long it is sure to last.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

const FOREVER: Duration = Duration::from_secs(100 * 365 * 86400);

/// Each term has its own.
#[derive(Clone, Default)]
pub struct Tenure(watch::Sender<TenureState>);

#[derive(Default)]
struct TenureState {
    /// `None` until the lease is won.
    until: Option<Instant>,
    resigned: bool,
    writing: usize,
}

/// A write in flight.
struct Writing<'a>(&'a Tenure);

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        self.0.0.send_if_modified(|state| {
            state.writing -= 1;
            state.resigned
        });
    }
}

impl TenureState {
    fn may_write(&self) -> bool {
        !self.resigned && self.until.is_some_and(|until| Instant::now() < until)
    }
}

impl Tenure {
    pub fn unlimited() -> Tenure {
        let tenure = Tenure::default();
        tenure.extend(Instant::now() + FOREVER);
        tenure
    }

    pub fn extend(&self, until: Instant) {
        self.0.send_modify(|state| state.until = Some(until));
    }

    pub fn was_won(&self) -> bool {
        self.0.borrow().until.is_some()
    }

    pub fn may_write(&self) -> bool {
        self.0.borrow().may_write()
    }

    pub async fn won(&self) {
        self.wait_for(|state| state.until.is_some()).await;
    }

    pub async fn writable(&self) {
        self.wait_for(TenureState::may_write).await;
    }

    /// Starts `write` once that is allowed, and abandons it if the lease lapses meanwhile.
    pub async fn guard<T>(&self, write: impl Future<Output = T>) -> Option<T> {
        self.writable().await;
        self.0.send_if_modified(|state| {
            state.writing += 1;
            false
        });
        let _writing = Writing(self);
        tokio::select! {
            biased;
            () = self.lapse() => None,
            result = write => Some(result),
        }
    }

    /// Allows no more writes, and waits for those in flight.
    pub async fn resign(&self) {
        self.0.send_modify(|state| state.resigned = true);
        self.wait_for(|state| state.writing == 0).await;
    }

    async fn lapse(&self) {
        let remaining = || {
            self.0
                .borrow()
                .until
                .filter(|until| Instant::now() < *until)
        };
        while let Some(until) = remaining() {
            sleep_until(until).await;
        }
    }

    async fn wait_for(&self, condition: impl FnMut(&TenureState) -> bool) {
        // The wait fails only once every sender is gone, and `self` is one.
        let _ = self.0.subscribe().wait_for(condition).await;
    }
}
