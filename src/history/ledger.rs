//! What a new state of an application adds to the usage that is stored.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::database::Transaction;
use super::sql::{args, dotted, key};
use crate::time::Time;
use crate::view::App;
use crate::view::meter::{DAY, HOUR, Meter, floor};

/// The resource under which ended applications are counted.
pub const ENDED: &str = "";

/// What has been charged for one application. It changes in the same transaction as the charges.
#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub meter: Meter,
    /// When and in which queue it was counted as ended.
    end: Option<(Time, String)>,
}

/// Since, until and seconds.
type Held = (i64, i64, f64);

#[derive(Default)]
pub struct Postings {
    /// By UID, hour, queue and resource.
    charges: BTreeMap<(String, i64, String, String), Held>,
    /// By day, namespace, user, queue and resource.
    days: BTreeMap<(i64, String, String, String, String), f64>,
}

impl Postings {
    pub fn post(&mut self, app: &App, ledger: &mut Ledger) {
        for stretch in ledger.meter.advance(app, None) {
            for part in stretch.split(HOUR) {
                for (resource, seconds) in &part.seconds {
                    let hour = floor(part.from, HOUR);
                    let row = (app.uid.clone(), hour, dotted(&part.queue), key(resource));
                    let charge = self.charges.entry(row).or_insert((part.from, 0, 0.0));
                    *charge = (charge.0, part.until, charge.2 + seconds);
                    self.add_to_day(app, part.from, &part.queue, resource, *seconds);
                }
            }
        }
        // A record that has ended can come back to life, and end again.
        let queue = app.status.queue.clone().unwrap_or_default();
        let end = end_of(app).map(|at| (at, queue));
        if end != ledger.end {
            for (end, count) in [(&ledger.end, -1.0), (&end, 1.0)] {
                if let Some((at, queue)) = end {
                    self.add_to_day(app, at.0, queue, ENDED, count);
                }
            }
            ledger.end = end;
        }
    }

    fn add_to_day(&mut self, app: &App, at: i64, queue: &str, resource: &str, amount: f64) {
        let (day, user) = (floor(at, DAY), key(app.user()));
        let row = (
            day,
            app.namespace.clone(),
            user,
            dotted(queue),
            key(resource),
        );
        *self.days.entry(row).or_default() += amount;
    }

    pub async fn write(self, transaction: &mut Transaction) -> Result<()> {
        let charges = (self.charges.iter())
            .map(|(it, sums)| args![&it.0, it.1, &it.2, &it.3, sums.0, sums.1, sums.2])
            .collect();
        let head = "INSERT INTO charges (uid, hour, queue, resource, since, until, seconds) VALUES";
        let tail = "ON CONFLICT (uid, hour, queue, resource) \
            DO UPDATE SET until = excluded.until, seconds = charges.seconds + excluded.seconds";
        transaction.insert(head, charges, tail).await?;
        let days = (self.days.iter())
            .map(|(it, amount)| args![it.0, &it.1, &it.2, &it.3, &it.4, *amount])
            .collect();
        let head = "INSERT INTO days (day, namespace, username, queue, resource, amount) VALUES";
        let tail = "ON CONFLICT (day, namespace, username, queue, resource) \
            DO UPDATE SET amount = days.amount + excluded.amount";
        transaction.insert(head, days, tail).await
    }
}

pub fn end_of(app: &App) -> Option<Time> {
    let status = &app.status;
    (status.state.is_final()).then(|| status.finish_time.unwrap_or(app.start_time))
}
