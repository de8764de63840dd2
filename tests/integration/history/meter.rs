//! An application's totals become stretches, whichever of its statuses are seen.

use std::collections::BTreeMap;

use kyarn::time::Time;
use kyarn::view::meter::{DAY, HOUR, Meter};
use kyarn::view::{App, StoredApp};
use serde_json::json;

/// By day and queue.
type Held = BTreeMap<(i64, String), f64>;

/// Each status of an application that changes its size or its queue every few hours, and what it held, hour by hour.
fn life(dice: &mut fastrand::Rng) -> (Vec<App>, Held) {
    let (mut hour, mut cpus, mut queue, mut total) = (dice.i64(1..24), 0, 0, 0.0);
    let (mut statuses, mut held) = (Vec::new(), Held::new());
    let time = |hour| json!(Time(hour * HOUR));
    let mut status = json!({"launchTime": time(hour), "queue": "root.q0", "earlierQueues": []});
    for change in 0..12 {
        if change > 0 && change < 11 && dice.u8(..3) == 0 {
            let left = json!({"queue": status["queue"], "until": time(hour), "resourceSeconds": {"cpu": total}});
            status["earlierQueues"].as_array_mut().unwrap().push(left);
            queue = (queue + dice.u8(1..3)) % 3;
            status["queue"] = format!("root.q{queue}").into();
        } else {
            cpus = if change == 11 { 0 } else { dice.u32(0..5) };
            status["allocated"] = json!({"cpu": cpus});
            (status["resourceSeconds"], status["resourceSecondsAt"]) =
                (json!({"cpu": total}), time(hour));
        }
        let stored = json!({"metadata": {"creationTimestamp": time(0)}, "status": status});
        statuses.push(serde_json::from_value::<StoredApp>(stored).unwrap().into());
        for _ in 0..dice.u8(1..30) {
            let seconds = f64::from(cpus * 3600);
            *held
                .entry((hour / 24, format!("root.q{queue}")))
                .or_default() += seconds;
            (hour, total) = (hour + 1, total + seconds);
        }
    }
    (statuses, held)
}

fn measured<'a>(statuses: impl Iterator<Item = &'a App>) -> Held {
    let (mut meter, mut held) = (Meter::default(), Held::new());
    for stretch in statuses.flat_map(|app| meter.advance(app, None)) {
        for part in stretch.split(DAY) {
            *held.entry((part.from / DAY, part.queue)).or_default() += part.seconds["cpu"];
        }
    }
    held
}

/// To the second, and without what is nothing.
fn summed(held: &Held, by_day: bool) -> Held {
    let mut sums = Held::new();
    for ((day, queue), seconds) in held {
        *sums
            .entry((day * i64::from(by_day), queue.clone()))
            .or_default() += seconds;
    }
    let rounded = sums.into_iter().map(|(key, sum)| (key, sum.round()));
    rounded.filter(|(_, sum)| *sum != 0.0).collect()
}

#[test]
fn every_status_gives_each_day_its_own_and_any_few_give_each_queue_its_own() {
    for seed in 0..200 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let (statuses, held) = life(&mut dice);
        let twice = statuses.iter().flat_map(|app| [app, app]);
        assert_eq!(
            summed(&measured(twice), true),
            summed(&held, true),
            "seed {seed}"
        );
        let few = statuses
            .iter()
            .filter(|_| dice.u8(..4) == 0)
            .chain(statuses.last());
        assert_eq!(
            summed(&measured(few), false),
            summed(&held, false),
            "seed {seed}"
        );
    }
}
