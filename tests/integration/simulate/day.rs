//! A large run. It leaves its manifests in `target/tmp/day.yaml`, for timing a release build.

use crate::scenarios::build::*;
use crate::scenarios::run::scenario;

#[test]
#[ignore = "slow in a debug build; see make test-long"]
fn long_day_of_2000_applications_on_200_nodes() {
    let mut dice = fastrand::Rng::with_seed(1);
    let leaves: Vec<_> = (0..20)
        .map(|leaf| format!("division{}.team{leaf}", leaf % 4))
        .collect();
    let tree: Vec<_> = leaves
        .iter()
        .map(|path| queue(path, &format!("weight: {}", dice.u8(1..4))))
        .collect();
    let work = (0..2000).map(|number| {
        // Most of it arrives in eight working hours, and then wants more than there is.
        let at = if dice.u8(..4) == 0 {
            dice.u64(..86_400)
        } else {
            dice.u64(9 * 3600..17 * 3600)
        };
        let job = app(&format!("job{number}"), &leaves[dice.usize(..20)])
            .until_workers_finish()
            .master(1);
        job.workers(dice.u32(1..=40), dice.u32(1..=4))
            .runs(dice.u64(60..2400))
            .at(at)
    });
    let root = queue("root", "fairSharePreemptionTimeout: 2m");
    let path = format!("{}/day.yaml", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(
        &path,
        super::yaml(scenario![nodes(200, 16), root, tree, work]),
    )
    .unwrap();

    let report = super::report(&[&path], "");
    let total = |key| {
        report["summary"]
            .as_object()
            .unwrap()
            .values()
            .map(|it| it[key].as_u64().unwrap())
            .sum::<u64>()
    };
    assert_eq!(total("finished"), 2000);
    assert!(total("preemptedPods") > 0);
}
