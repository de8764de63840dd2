//! The time of day as one engine is told it, which never runs backwards.

use std::time::Duration;

use jiff::Timestamp;

use crate::time::Time;

/// The longest that time stands still for a host's clock that was set back.
const LONGEST_HALT: Duration = Duration::from_secs(2);

pub struct Clock {
    host: Box<dyn Fn() -> Time>,
    latest: Time,
    set_back: bool,
}

impl Clock {
    pub fn of_host() -> Clock {
        Clock::following(|| Timestamp::now().into())
    }

    pub fn following(host: impl Fn() -> Time + 'static) -> Clock {
        Clock {
            latest: host(),
            host: Box::new(host),
            set_back: false,
        }
    }

    /// The host's time, or the latest one given if that is later.
    pub fn now(&mut self) -> Time {
        let of_host = (self.host)();
        self.set_back |= self.latest.since(of_host) > LONGEST_HALT;
        self.latest = self.latest.max(of_host);
        self.latest
    }

    /// Whether the host's clock has gone back too far to wait for it. Every time that the engine holds is then wrong.
    pub fn was_set_back(&self) -> bool {
        self.set_back
    }

    /// For a new engine.
    pub fn reset(&mut self) {
        (self.latest, self.set_back) = ((self.host)(), false);
    }
}
