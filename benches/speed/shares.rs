//! The queues' weights, and a check of shares that owes nothing to the scheduler's own sums.

use anyhow::{Result, ensure};

pub fn weight(queue: usize) -> f64 {
    (1 + queue % 3) as f64
}

/// Each queue must hold its part of the total, in proportion to `due`, give or take `slack`.
pub fn check(held: &[f64], due: impl Fn(usize) -> f64, slack: f64) -> Result<()> {
    let level = held.iter().sum::<f64>() / (0..held.len()).map(&due).sum::<f64>();
    for (queue, held) in held.iter().enumerate() {
        let share = due(queue) * level;
        ensure!(
            (held - share).abs() <= slack,
            "queue {queue} holds {held}, but its share is {share:.1}"
        );
    }
    Ok(())
}
