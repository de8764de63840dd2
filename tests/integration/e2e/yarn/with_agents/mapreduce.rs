//! MapReduce, its logs and its pages.

use std::process::Command;

use serde_json::json;

use super::{Yarn, counter, examples};
use crate::e2e::{name, queue};
use crate::support::{run, tool, write_file};

impl Yarn {
    /// Asks `kyarn serve` as a viewer of the namespace.
    #[track_caller]
    fn curl(&self, flags: &[&str]) -> String {
        let _ = self.kubectl(&[
            "create",
            "rolebinding",
            "viewer",
            "--clusterrole=view",
            "--serviceaccount=default:default",
        ]);
        let header = format!(
            "Authorization: Bearer {}",
            self.kubectl(&["create", "token", "default"]).ok()
        );
        let mut curl = self.client("inside");
        run(curl
            .args([
                "curl",
                "--silent",
                "--show-error",
                "--noproxy",
                "*",
                "--header",
                &header,
            ])
            .args(flags))
        .ok()
    }

    #[track_caller]
    fn set_link(&self, node: &str, state: &str) {
        run(self
            .client("inside")
            .args(["ip", "link", "set", node, state]))
        .ok();
        let ready = if state == "up" { "True" } else { "Unknown" };
        let wait = format!("--for=condition=Ready={ready}");
        self.kubectl(&["wait", "node", node, &wait, "--timeout=3m"])
            .ok();
    }
}

#[test]
#[ignore = "needs nodes that run pods, and Hadoop; `make test-yarn` runs it"]
fn a_streaming_job_shows_its_logs_and_pages_while_it_runs_and_afterwards() {
    let yarn = Yarn::with_agents(&[]);
    let count = yarn.count(3);
    let job = yarn.start_gated(&count, &["mapreduce.job.reduces=2"]);
    let application = yarn.application();
    let id = application["spec"]["yarn"]["applicationId"]
        .as_str()
        .unwrap();
    let logs = || yarn.yarn(&format!("logs -applicationId {id}")).ok();
    let live = logs();
    assert!(
        live.contains("at the gate") && live.contains("Created MRAppMaster"),
        "{live}"
    );
    let url = format!("http://10.96.0.1:8088/proxy/{id}/");
    assert!(
        job.output()
            .contains(&format!("The url to track the job: {url}")),
        "{}",
        job.output()
    );
    let page = yarn.curl(&["--location", &url]);
    assert!(
        page.contains("MapReduce Application") && page.contains(&format!("/proxy/{id}/static/")),
        "{page}"
    );

    yarn.finish_gated(job, &application, &count);
    yarn.ended("SUCCEEDED");
    yarn.eventually("the nodes have none of its files", || {
        yarn.node_folders(&application).is_empty()
    });
    let kept = logs();
    assert_eq!(kept.matches("at the gate\n").count(), 3, "{kept}");
    assert!(kept.contains("LogAggregationType: AGGREGATED"));
    let history = yarn.curl(&["--write-out", "%{redirect_url}", &url]);
    assert!(
        history.ends_with(&format!(
            ":19888/jobhistory/job/{}",
            id.replace("application", "job")
        )),
        "{history}"
    );
}

#[test]
#[ignore = "needs nodes that run pods, and Hadoop; `make test-yarn` runs it"]
fn short_maps_share_pods_but_no_processes_and_each_has_its_logs() {
    let narrow = json!({"maxResources": {"memory": "4Gi"}, "maxAMShare": -1});
    let yarn = Yarn::with_agents(&[queue("root.narrow", &narrow)]);
    let (count, queue) = (yarn.count(8), "mapreduce.job.queuename=narrow");
    let said = yarn
        .start_streaming("stray.sh", &count, &[queue])
        .finish(true);
    yarn.check(&count);
    assert!(!said.contains("Failed map tasks"), "{said}");
    let application = yarn.application();
    yarn.ended("SUCCEEDED");
    let pods = yarn.containers("Succeeded").len();
    assert!(
        (2..8).contains(&pods),
        "{pods} pods ran 8 maps and a reduce"
    );
    yarn.eventually("the nodes have none of its files", || {
        yarn.node_folders(&application).is_empty()
    });
    let id = application["spec"]["yarn"]["applicationId"].as_str();
    let logs = yarn
        .yarn(&format!("logs -applicationId {}", id.unwrap()))
        .ok();
    assert_eq!(logs.matches("left a process\n").count(), 8, "{logs}");
}

#[test]
#[ignore = "needs nodes that run pods, and Hadoop; `make test-yarn` runs it"]
fn terasort_sorts_with_several_reducers() {
    let yarn = Yarn::with_agents(&[]);
    let step = |name, setting, arguments: [&str; 2]| {
        yarn.start(yarn.example(name, &[setting]).args(arguments))
            .finish(true)
    };
    let made = step("teragen", "mapreduce.job.maps=3", ["300000", "/tmp/rows"]);
    let sorted = step(
        "terasort",
        "mapreduce.job.reduces=3",
        ["/tmp/rows", "/tmp/sorted"],
    );
    let figures = ["Shuffled Maps ", "Failed Shuffles", "Reduce output records"]
        .map(|it| counter(&sorted, it));
    assert_eq!(figures, [9, 0, 300_000]);
    step(
        "teravalidate",
        "mapreduce.job.reduces=1",
        ["/tmp/sorted", "/tmp/verdict"],
    );
    assert_eq!(
        yarn.hdfs(&["-cat", "/tmp/verdict/part-*"]),
        format!("checksum\t{:x}\n", counter(&made, "CHECKSUM"))
    );
}

#[test]
#[ignore = "needs nodes that run pods, and Hadoop; `make test-yarn` runs it"]
fn a_job_recovers_from_a_node_that_is_lost_between_map_and_reduce() {
    // There is room for the master and two maps, but not for the reducer.
    let yarn = Yarn::with_agents(&[queue(
        "root.etl",
        &json!({"maxResources": {"memory": "4Gi"}}),
    )]);
    let count = yarn.count(4);
    let settings = [
        "mapreduce.job.queuename=etl",
        "mapreduce.job.am.strict.locality=/default-rack/10.96.0.101",
        "mapreduce.job.reduce.slowstart.completedmaps=1",
        "mapreduce.reduce.memory.mb=3072",
    ];
    let mut job = yarn.start_wordcount(&count, &settings);
    let log = job.log.clone();
    job.until("the maps are done", || {
        std::fs::read_to_string(&log)
            .unwrap()
            .contains("map 100% reduce 0%")
            .then_some(())
    });
    let maps = yarn.list("pod", "kyarn.io/role=container");
    let mut nodes = maps
        .iter()
        .filter_map(|pod| pod["spec"]["nodeName"].as_str());
    let lost = nodes.find(|node| *node != "node-1").unwrap();
    yarn.set_link(lost, "down");
    yarn.apply(&queue(
        "root.etl",
        &json!({"maxResources": {"memory": "8Gi"}}),
    ));
    let said = job.finish(true);
    yarn.set_link(lost, "up");

    yarn.check(&count);
    assert!(counter(&said, "Launched map tasks") > 4, "{said}");
    assert!(yarn.master_output().contains("ran on unusable node"));
}

#[test]
#[ignore = "needs nodes that run pods, and Hadoop; `make test-yarn` runs it"]
fn clients_of_other_versions_ask_and_submit() {
    let yarn = Yarn::with_agents(&[]);
    let input = yarn.count(2);
    for version in ["2.10", "3.5"] {
        let home = tool(&format!("hadoop-{version}"));
        let client = |program: &str| -> Command {
            let mut client = yarn.client("inside");
            client.arg(home.join("bin").join(program));
            client
        };
        let ask = |words: &str| run(client("yarn").args(words.split(' '))).ok();
        assert!(ask("version").starts_with(&format!("Hadoop {version}.")));
        let count = input.again(version);
        // The job brings its own MapReduce, so its master and its reducer are of that version too.
        let archive = yarn.folder().join(format!("hadoop-{version}.tar"));
        run(Command::new("tar")
            .arg("-cf")
            .arg(&archive)
            .arg("hadoop")
            .current_dir(home.join("share")))
        .ok();
        yarn.hdfs(&["-put", "-f", archive.to_str().unwrap(), "/tmp"]);
        let jars = ["common", "common/lib", "hdfs", "mapreduce", "yarn"]
            .map(|it| format!("$PWD/own/hadoop/{it}/*"));
        let own = [
            format!("-Dmapreduce.application.framework.path=/tmp/hadoop-{version}.tar#own"),
            format!("-Dmapreduce.application.classpath={}", jars.join(",")),
        ];
        let mut job = client("hadoop");
        job.arg("jar").arg(examples()).arg("wordcount").args(own);
        yarn.start(job.args(count.paths())).finish(true);
        yarn.check(&count);
        let id = name(&yarn.application()).replace('-', "_");
        assert!(ask("application -list -appStates FINISHED").contains(&id));
        assert!(ask(&format!("application -status {id}")).contains("Final-State : SUCCEEDED"));
        yarn.ended("SUCCEEDED");
        yarn.eventually("its logs are uploaded", || {
            yarn.node_folders(&yarn.application()).is_empty()
        });
        let mut logs = client("yarn");
        if version == "2.10" {
            // It knows nothing of buckets.
            let (conf, other) = (
                yarn.folder().join("hadoop/conf"),
                yarn.folder().join("hadoop/conf-2"),
            );
            let suffix = format!(
                "<configuration><property><name>yarn.nodemanager.remote-app-log-dir-suffix</name>\
                 <value>bucket-logs-tfile/{}</value></property>",
                &id[id.len() - 4..]
            );
            for name in ["core-site.xml", "yarn-site.xml"] {
                let text = std::fs::read_to_string(conf.join(name)).unwrap();
                write_file(&other.join(name), text.replace("<configuration>", &suffix));
            }
            logs.arg("--config").arg(other);
        }
        assert!(
            run(logs.args(["logs", "-applicationId", &id]))
                .ok()
                .contains("Created MRAppMaster")
        );
        assert!(ask("node -list").contains("Total Nodes:3"));
        assert!(ask("queue -status default").contains("State : RUNNING"));
    }
}

#[test]
#[ignore = "needs nodes that run pods, and Hadoop; `make test-yarn` runs it"]
fn a_job_submits_another_from_its_container() {
    let yarn = Yarn::with_agents(&[]);
    let count = yarn.count(1);
    let inner = format!(
        "hadoop jar /opt/hadoop/share/hadoop/mapreduce/{} wordcount -Dmapreduce.framework.name=yarn \
         -Dmapreduce.jobhistory.address=10.96.0.1:10020 -Dmapreduce.jobhistory.intermediate-done-dir=/tmp/history/new {} {}",
        examples().file_name().unwrap().display(),
        count.input,
        count.output
    );
    let mut client = yarn.client("mapred");
    client.args([
        "streaming",
        "-Dmapreduce.job.maps=1",
        "-Dmapreduce.job.reduces=0",
        "-Dstream.non.zero.exit.is.failure=true",
    ]);
    client.args([
        "-mapper",
        &inner,
        "-input",
        &count.input,
        "-output",
        &count.again("outer").output,
    ]);
    yarn.start(&mut client).finish(true);
    yarn.check(&count);
    let [outer, inner] = &yarn.list("yapp", "")[..] else {
        panic!("{}", yarn.overview())
    };
    assert_eq!(
        inner["spec"]["yarn"]["submittedBy"],
        outer["spec"]["yarn"]["applicationId"]
    );
    assert_eq!(inner["spec"]["user"], outer["spec"]["user"]);
}
