//! Usage by user.

use serde_json::json;

use crate::cli::stage::{LIVE, store, template};
use crate::support::ControlPlane;

#[test]
fn only_so_many_users_have_series_and_the_rest_share_one() {
    assert!(
        !LIVE
            .operator
            .get("/metrics")
            .unwrap()
            .1
            .contains("kyarn_user_")
    );
    let plane = ControlPlane::builder().without_audit().start();
    plane.add_node("node-1", "cpu=64,memory=64Gi");
    let flags = ["--no-leader-election", "--user-metrics=2"];
    let mut operator = plane.spawn_operator(&plane.operator_account().kubeconfig, &flags);
    operator.wait_until_ready();
    let value = |metric: &str, user: &str| {
        let series = format!("kyarn_user_{metric}{{user=\"{user}\",resource=\"cpu\"}} ");
        let page = operator.get("/metrics")?.1;
        page.lines()
            .find_map(|line| line.strip_prefix(&series)?.parse::<f64>().ok())
    };
    for (number, (user, cpu, shown_as, total)) in [
        ("ann", 1, "ann", 1.0),
        ("bob", 2, "bob", 2.0),
        ("cy", 3, "(others)", 3.0),
        ("di", 4, "(others)", 7.0),
        ("ann", 5, "ann", 6.0),
    ]
    .into_iter()
    .enumerate()
    {
        let spec = json!({"user": user, "master": {"template": template(&json!({"cpu": cpu}))}});
        let metadata = json!({"namespace": "default", "name": format!("job-{number}")});
        store(
            &plane,
            json!({"kind": "Application", "metadata": metadata, "spec": spec}),
        );
        plane.eventually(&format!("{shown_as} holds {total}"), || {
            value("used", shown_as) == Some(total)
        });
    }
    plane.delete("yapp", "default/job-1");
    plane.eventually("bob holds nothing", || value("used", "bob") == Some(0.0));
    let [bobs, anns] = ["bob", "ann"].map(|user| value("resource_seconds_total", user).unwrap());
    plane.eventually("ann's total grows", || {
        value("resource_seconds_total", "ann").unwrap() > anns + 6.0
    });
    assert!(bobs > 0.0 && value("resource_seconds_total", "bob") == Some(bobs));
    assert_eq!(value("used", "cy"), None);
}
