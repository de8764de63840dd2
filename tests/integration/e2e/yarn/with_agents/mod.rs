//! The engines that need the nodes' agents. Most jobs count the words of the same text, and each result is checked.

mod founding;
mod mapreduce;
mod tez;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::{Job, Yarn};
use crate::e2e::name;
use crate::support::{project_path, tool, write_file};

/// A job with this input, and the HDFS folder for its result.
struct Count {
    input: String,
    output: String,
    maps: usize,
}

/// The text of one map.
fn text(map: usize) -> String {
    format!("the quick queue\nthe map{map} {}\n", "yarn ".repeat(map))
}

fn examples() -> PathBuf {
    tool("hadoop").join("share/hadoop/mapreduce/hadoop-mapreduce-examples-3.4.2.jar")
}

impl Count {
    fn paths(&self) -> [&str; 2] {
        [&self.input, &self.output]
    }

    fn expected(&self) -> Vec<String> {
        let (all, mut counts) = (
            (0..self.maps).map(text).collect::<String>(),
            BTreeMap::new(),
        );
        for word in all.split_whitespace() {
            *counts.entry(word).or_insert(0) += 1;
        }
        counts
            .iter()
            .map(|(word, count)| format!("{word}\t{count}"))
            .collect()
    }

    fn again(&self, suffix: &str) -> Count {
        Count {
            input: self.input.clone(),
            output: format!("{}-{suffix}", self.output),
            maps: self.maps,
        }
    }
}

impl Yarn {
    fn count(&self, maps: usize) -> Count {
        let folder = tempfile::tempdir_in(self.folder()).unwrap();
        for map in 0..maps {
            write_file(&folder.path().join(map.to_string()), text(map));
        }
        let input = format!("/tmp/words{}", folder.path().file_name().unwrap().display());
        self.hdfs(&["-put", folder.path().to_str().unwrap(), &input]);
        Count {
            output: format!("{input}-counted"),
            input,
            maps,
        }
    }

    #[track_caller]
    fn check(&self, count: &Count) {
        let result = self.hdfs(&["-cat", &format!("{}/part-*", count.output)]);
        let mut lines: Vec<_> = result.lines().collect();
        lines.sort_unstable();
        assert_eq!(lines, count.expected());
    }

    fn example(&self, name: &str, settings: &[&str]) -> Command {
        let mut client = self.client("hadoop");
        client.arg("jar").arg(examples()).arg(name);
        client.args(settings.iter().map(|it| format!("-D{it}")));
        client
    }

    fn start_wordcount(&self, count: &Count, settings: &[&str]) -> Job<'_> {
        self.start(self.example("wordcount", settings).args(count.paths()))
    }

    /// A streaming job, with one of this folder's scripts for its maps.
    fn start_streaming(&self, mapper: &str, count: &Count, settings: &[&str]) -> Job<'_> {
        let scripts = [mapper, "sum.sh"]
            .map(|it| project_path("tests/integration/e2e/yarn/with_agents").join(it));
        let mut client = self.client("mapred");
        client.args([
            "streaming",
            "-Dmapreduce.job.maps=1",
            "-Dmapreduce.map.speculative=false",
        ]);
        client.args(settings.iter().map(|it| format!("-D{it}")));
        client.args([
            "-files",
            &scripts.map(|it| it.display().to_string()).join(","),
        ]);
        client.args([
            "-mapper",
            &format!("bash {mapper}"),
            "-reducer",
            "bash sum.sh",
        ]);
        self.start(client.args(["-input", &count.input, "-output", &count.output]))
    }

    /// Returns once a map waits at its gate.
    #[track_caller]
    fn start_gated(&self, count: &Count, settings: &[&str]) -> Job<'_> {
        let mut job = self.start_streaming("gated.sh", count, settings);
        job.until("a map is at its gate", || {
            let running = self.containers("Running");
            running
                .iter()
                .any(|pod| self.output(pod).contains("at the gate"))
                .then_some(())
        });
        job
    }

    /// The application's folders on the nodes that have one.
    fn node_folders(&self, application: &Value) -> Vec<PathBuf> {
        let folder = |node| {
            format!(
                "node-{node}/var/lib/kyarn/namespaces/default/apps/{}",
                name(application)
            )
        };
        let all = (1..=3).map(|node| self.folder().join(folder(node)));
        all.filter(|it| it.exists()).collect()
    }

    /// Opens the gate on each node that the job comes to, and returns what its client printed.
    #[track_caller]
    fn finish_gated(&self, mut job: Job, application: &Value, count: &Count) -> String {
        let path = format!("default/{}", name(application));
        job.until("the maps are done", || {
            for folder in self.node_folders(application) {
                // A launcher must make the folder, which is then its user's.
                std::fs::write(folder.join("local/go"), "").ok();
            }
            self.get("yapp", &path)
                .pointer("/spec/yarn/progress/result")
                .map(drop)
        });
        let said = job.finish(true);
        self.check(count);
        said
    }
}

/// Of those that a MapReduce client prints.
#[track_caller]
fn counter(said: &str, name: &str) -> u64 {
    let value = said
        .lines()
        .find_map(|line| line.trim().strip_prefix(name)?.strip_prefix('='));
    value.expect(said).parse().unwrap()
}
