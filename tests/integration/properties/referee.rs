//! Keeps the books through a generated scenario, and runs the checks that read them.

use std::time::Duration;

use kyarn::api::Labels;
use kyarn::simulate::{Event, EventType, Simulation};

use super::books::Books;
use super::capacity;
use super::clocks::Clocks;
use super::cluster::Cluster;
use super::coverage::Coverage;
use super::invariants::LAG;
use super::overdue::Lull;
use super::reasons;
use super::victims::Instant;

#[derive(Default)]
pub struct Referee {
    /// The operator sees the cluster late, so the state that it decided on is not known.
    lagging: bool,
    /// Claims may be withheld, as past usage and preemptionPolicy do. Each eviction must still have its grounds.
    withholds_claims: bool,
    budgets: Vec<Labels>,
    books: Books,
    clocks: Clocks,
    events_seen: usize,
    last_edit: Option<Duration>,
}

impl Referee {
    pub fn new(lagging: bool, budgets: Vec<Labels>) -> Referee {
        Referee {
            lagging,
            budgets,
            ..Referee::default()
        }
    }

    pub fn of_evictions_alone(budgets: Vec<Labels>) -> Referee {
        Referee {
            withholds_claims: true,
            ..Referee::new(false, budgets)
        }
    }

    pub fn check(
        &mut self,
        simulation: &Simulation,
        coverage: &mut Coverage,
    ) -> Result<(), String> {
        let now = simulation.elapsed();
        let events = &simulation.events()[self.events_seen..];
        self.events_seen += events.len();
        if self.lagging && events.is_empty() && !simulation.is_quiet() {
            return Ok(());
        }
        let has = |types: &[EventType]| events.iter().any(|event| types.contains(&event.type_));
        if has(&[EventType::Applied, EventType::Deleted, EventType::Moved]) {
            self.last_edit = Some(now);
        }
        if !self.lagging && !self.withholds_claims {
            self.check_lull(now, coverage)?;
        }
        let cluster = Cluster::of(simulation.store());
        let books = Books::of(&cluster, now, &self.books);
        if has(&[EventType::Warned, EventType::Preempted]) {
            let mut across = Books::across(&self.books, &books, events);
            let mut verdict = self.check_victims(&across, events, coverage);
            // The decision may have come before a move of the same instant.
            if verdict.is_err() && has(&[EventType::Moved]) {
                for app in across.apps.values_mut() {
                    if let Some(earlier) = self.books.apps.get(&app.uid) {
                        app.leaf.clone_from(&earlier.leaf);
                    }
                }
                verdict = self.check_victims(&across, events, coverage);
            }
            verdict?;
        }
        if books.is_capacity() && !self.lagging && self.last_edit != Some(now) {
            let across = Books::across(&self.books, &books, events);
            capacity::check_starts(&across, events, coverage)?;
        }
        if !self.lagging || simulation.is_quiet() {
            reasons::check(&cluster, &books, coverage)?;
        }
        if !self.lagging {
            self.clocks.update(&books);
        }
        self.books = books;
        Ok(())
    }

    /// For a stretch from the last instant in which nothing happened.
    pub fn check_lull(&self, until: Duration, coverage: &mut Coverage) -> Result<(), String> {
        Lull {
            books: &self.books,
            until,
            budgets: &self.budgets,
        }
        .check(coverage)
    }

    fn check_victims(
        &self,
        books: &Books,
        events: &[Event],
        coverage: &mut Coverage,
    ) -> Result<(), String> {
        let instant = Instant {
            before: &self.books,
            books,
            clocks: &self.clocks,
            events,
        };
        if !self.lagging {
            instant.check_exemptions(false)?;
            instant.check_grounds(coverage)
        } else if self.last_edit.is_none_or(|edit| edit + LAG < books.at) {
            instant.check_exemptions(true)
        } else {
            Ok(())
        }
    }
}
