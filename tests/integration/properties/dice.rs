//! The random choices that the generators share.

use std::ops::{Deref, DerefMut};

use fastrand::Rng;

pub struct Dice(Rng);

impl Dice {
    pub fn with_seed(seed: u64) -> Dice {
        Dice(Rng::with_seed(seed))
    }

    pub fn one_in(&mut self, chances: u8) -> bool {
        self.u8(..chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())]
    }

    /// Round times, so that things often happen in one instant.
    pub fn time_after(&mut self, earliest: u64) -> u64 {
        earliest + self.u64(1..=20) * 5
    }

    /// Each of the fields with its own chance, one in so many.
    pub fn some_of(&mut self, fields: &[(u8, String)]) -> String {
        let mut chosen = Vec::new();
        for (chances, field) in fields {
            if self.one_in(*chances) {
                chosen.push(field.as_str());
            }
        }
        chosen.join(", ")
    }
}

impl Deref for Dice {
    type Target = Rng;

    fn deref(&self) -> &Rng {
        &self.0
    }
}

impl DerefMut for Dice {
    fn deref_mut(&mut self) -> &mut Rng {
        &mut self.0
    }
}
