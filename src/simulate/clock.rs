//! The origin of the virtual clock.

use crate::time::Time;

/// 2026-01-01T00:00:00Z, where the virtual clock starts.
pub const START: Time = Time(1_767_225_600_000);
