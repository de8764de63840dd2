//! What a user with neither Docker nor root gets.

use super::{Cluster, demo};

#[test]
fn the_demo_works_on_stand_in_nodes() {
    let cluster = Cluster::start(&["--route", "stand-in"]);
    demo(&cluster);
    cluster.script("cluster", ["down"]);
    assert!(!cluster.folder().exists());
}
