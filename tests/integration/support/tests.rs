//! Other tests lean on the stand-in kubelet and the cluster script, so those are tested too.

use std::process::Command;

use serde_json::{Value, json};

use super::{ControlPlane, Ending, PATIENCE, cluster_script, poll, run};

fn bound_pod(name: &str, node: &str, annotations: Value) -> Value {
    json!({
        "metadata": {"namespace": "default", "name": name, "annotations": annotations},
        "spec": {"nodeName": node, "restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox"}]},
    })
}

#[test]
fn the_stand_in_kubelet_follows_the_annotations_and_outlasts_a_restart() {
    const EXIT_CODE: &str = "/status/containerStatuses/0/state/terminated/exitCode";
    let plane = ControlPlane::builder().without_kyarn().start();
    plane.add_node("good", "cpu=1");
    plane.create(
        "node",
        &json!({"metadata": {"name": "bad", "annotations": {"sim.kyarn.io/broken": "true"}}}),
    );
    plane.script("restart", &["etcd"]);
    plane.script("restart", &["apiserver"]);

    let second_try = json!({"sim.kyarn.io/runs-for": "100ms", "sim.kyarn.io/exit-codes": "1,2,0", "kyarn.io/try": "2"});
    plane.create("pod", &bound_pod("second-try", "good", second_try));
    plane.create("pod", &bound_pod("unlucky", "bad", json!({})));
    plane.create(
        "pod",
        &bound_pod("by-hand", "good", json!({"test.kyarn.io/manual": "true"})),
    );
    for name in ["deleted", "stopped"] {
        plane.create("pod", &bound_pod(name, "good", json!({})));
        plane.wait_for(
            "pod",
            &format!("default/{name}"),
            "/status/phase",
            "Running",
        );
    }
    plane.wait_for("pod", "default/second-try", EXIT_CODE, 2);
    plane.wait_for("pod", "default/unlucky", EXIT_CODE, 128);
    plane.patch(
        "pod",
        "default/stopped",
        &json!({"spec": {"activeDeadlineSeconds": 1}}),
    );
    plane.wait_for(
        "pod",
        "default/stopped",
        "/status/reason",
        "DeadlineExceeded",
    );
    assert_eq!(
        plane.get("pod", "default/by-hand")["status"]["phase"],
        "Pending"
    );
    plane.end_pod("default/by-hand", Ending::OomKilled);
    plane.wait_for("pod", "default/by-hand", EXIT_CODE, 137);
    plane.delete("pod", "default/deleted");
    plane.wait_for("pod", "default/deleted", "", Value::Null);
}

#[test]
fn a_control_plane_stops_when_its_parent_ends() {
    let folder = tempfile::tempdir().unwrap();
    let mut parent = Command::new("sleep").arg("300").spawn().unwrap();
    run(cluster_script()
        .args(["plane", "start"])
        .arg(folder.path())
        .args(["--parent", &parent.id().to_string()]))
    .ok();
    let etcd_data = folder.path().join("etcd");
    assert!(etcd_data.exists());

    parent.kill().unwrap();
    parent.wait().unwrap();
    // The data goes last, once every process has ended.
    poll(PATIENCE, || etcd_data.symlink_metadata().err())
        .expect("the control plane is still there");
}

/// With no conda on PATH, and a `curl` that serves a folder in place of the release sites.
#[test]
fn a_downloaded_program_is_kept_only_if_its_checksum_is_right() {
    let folder = tempfile::tempdir().unwrap();
    let shell = |script: &str| {
        run(Command::new("sh")
            .current_dir(folder.path())
            .args(["-ec", script]))
        .ok()
    };
    shell(
        r#"mkdir bin
        for name in bash dirname mkdir ln mv rm chmod cat cut tr sed awk tar gzip openssl; do
          ln -s "$(command -v $name)" bin
        done
        printf '#!/bin/sh\n[ $1 = -s ] && echo Linux || echo x86_64' >bin/uname
        printf '#!/bin/bash\n[ $4 != -o ] || exec >"$5"; url=${!#}; cat "${url##*/}"' >bin/curl
        chmod +x bin/uname bin/curl
        mkdir etcd-v3.4.16-linux-amd64
        echo the-real-etcd >etcd-v3.4.16-linux-amd64/etcd
        tar -czf etcd-v3.4.16-linux-amd64.tar.gz etcd-v3.4.16-linux-amd64
        sha256sum bin/curl *.gz >SHA256SUMS
        echo the-real-kubectl | sha256sum | cut -d ' ' -f 1 >kubectl.sha256
        echo tampered >kubectl"#,
    );
    let fetch = |name: &str| {
        let mut script = cluster_script();
        script
            .current_dir(folder.path())
            .env("PATH", folder.path().join("bin"))
            .env("KYARN_TOOLS", "tools");
        run(script.args(["tool", name]))
    };
    let content = |name: &str| std::fs::read_to_string(fetch(name).ok().trim_end()).unwrap();

    assert_eq!(content("etcd"), "the-real-etcd\n");
    fetch("kubectl").refused("has the SHA-256");
    shell("echo the-real-kubectl >kubectl");
    assert_eq!(content("kubectl"), "the-real-kubectl\n");
}
