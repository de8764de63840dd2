//! Counts the faults that have struck. One of calls lies in wait, and counts once a call has met it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::deck::{Card, Process};
use crate::faults::proxy::{Call, Fault};

#[derive(Clone, Default)]
pub struct Tally(Arc<Mutex<Counts>>);

#[derive(Default)]
struct Counts {
    is_capacity: bool,
    /// Under the Fair model, and under the Capacity model.
    struck: BTreeMap<String, [usize; 2]>,
    spoiled_calls: usize,
    armed: Vec<Armed>,
    spared: Option<Process>,
}

struct Armed {
    /// Taken by the first call.
    name: Option<String>,
    process: Process,
    fault: Fault,
    calls: usize,
}

impl Counts {
    fn count(&mut self, name: String) {
        self.struck.entry(name).or_default()[usize::from(self.is_capacity)] += 1;
    }
}

impl Armed {
    fn fits(&self, process: Process, call: &Call) -> bool {
        // The history writes little, and much depends on its reading of logs.
        let matters =
            call.is_write() || process == Process::History && !call.name.starts_with("watch");
        // Only a write with a version can meet a true 409 at any time.
        let is_possible = || {
            !matches!(self.fault, Fault::Status(409))
                || call.body.to_string().contains("resourceVersion")
        };
        self.process == process && matters && is_possible()
    }
}

impl Tally {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap()
    }

    pub fn count(&self, name: &impl ToString) {
        self.counts().count(name.to_string());
    }

    /// Returns whether the model is now the Capacity model.
    pub fn change_model(&self) -> bool {
        let mut counts = self.counts();
        counts.is_capacity ^= true;
        counts.is_capacity
    }

    pub fn arm(&self, card: &Card, process: Process, fault: Fault, calls: usize) {
        let name = Some(card.to_string());
        self.counts().armed.push(Armed {
            name,
            process,
            fault,
            calls,
        });
    }

    pub fn is_armed(&self) -> bool {
        !self.counts().armed.is_empty()
    }

    /// Its faults wait until another, or none, is spared.
    pub fn spare(&self, process: Option<Process>) {
        self.counts().spared = process;
    }

    /// What is to become of a call.
    pub fn draw(&self, process: Process, call: &Call) -> Option<Fault> {
        let mut counts = self.counts();
        if counts.spared == Some(process) {
            return None;
        }
        let armed = counts.armed.iter_mut().find(|it| it.fits(process, call))?;
        armed.calls -= 1;
        let (name, fault) = (armed.name.take(), armed.fault.clone());
        if let Some(name) = name {
            counts.count(name);
        }
        counts.spoiled_calls += 1;
        counts.armed.retain(|it| it.calls > 0);
        Some(fault)
    }

    /// Prints the counts, and returns their sum.
    pub fn report(&self) -> usize {
        let (counts, mut all) = (self.counts(), [0, 0]);
        println!(
            "{:44} {:>5} {:>8}",
            "FAULTS THAT STRUCK", "FAIR", "CAPACITY"
        );
        for (name, [fair, capacity]) in &counts.struck {
            println!("{name:44} {fair:5} {capacity:8}");
            all = [all[0] + fair, all[1] + capacity];
        }
        let name = format!("all, with {} calls spoiled", counts.spoiled_calls);
        println!("{name:44} {:5} {:8}", all[0], all[1]);
        all[0] + all[1]
    }
}
