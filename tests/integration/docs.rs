//! The README and the pages under docs/ say what is so.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::support::{project_path, run, run_with_input};

const NODE: &str = "{apiVersion: v1, kind: Node, metadata: {name: node}, status: {allocatable: {cpu: 8, memory: 32Gi}}}";

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(project_path("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs
        .filter(|path| path.extension().is_some_and(|kind| kind == "md"))
        .chain(["README.md", "CONTRIBUTING.md"].map(project_path));
    pages
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// The YAML blocks that are whole manifests of kyarn's kinds.
fn manifests(page: &str) -> Vec<&str> {
    let blocks = page
        .split("```yaml\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    blocks
        .filter(|block| block.contains("apiVersion: kyarn.io/"))
        .collect()
}

fn simulate(manifests: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kyarn"));
    command.args(["simulate", "-", "--until", "1m", "-o", "json"]);
    serde_json::from_str(&run_with_input(&mut command, &format!("{NODE}\n---\n{manifests}")).ok())
        .unwrap()
}

#[test]
fn the_readme_application_runs_in_its_queue() {
    let readme = fs::read_to_string(project_path("README.md")).unwrap();
    let status = &simulate(manifests(&readme)[0])["applications"][0]["status"];
    assert_eq!(
        (&status["queue"], &status["runningPods"]),
        (&"root.analytics".into(), &6.into())
    );
}

#[test]
fn every_manifest_in_the_docs_is_valid() {
    for (path, page) in pages() {
        for manifest in manifests(&page) {
            let outcome = simulate(manifest);
            let queues = outcome["queues"].as_array().unwrap();
            let ready = queues
                .iter()
                .all(|queue| queue["status"]["conditions"][0]["status"] == "True");
            assert!(
                ready,
                "{} has a queue that is not ready: {queues:?}",
                path.display()
            );
        }
    }
}

/// The names by which links reach a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(|line| line.trim_start_matches('#').trim());
    let kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    headings
        .map(|text| {
            text.to_lowercase()
                .chars()
                .filter(kept)
                .collect::<String>()
                .replace(' ', "-")
        })
        .collect()
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    for (path, page) in pages() {
        for (whole, [file, anchor]) in link.captures_iter(&page).map(|found| found.extract()) {
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let has_anchor = || {
                anchors(&fs::read_to_string(&target).unwrap())
                    .iter()
                    .any(|found| found == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{} has {whole}",
                path.display()
            );
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(project_path("README.md")).unwrap();
    for (path, _) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(name),
            "the README does not list {name}"
        );
    }
}

/// With `--help` last, the parser refuses what it would refuse otherwise, and nothing is run.
#[test]
fn every_kyarn_command_in_the_docs_parses() {
    let command = Regex::new(r"(?m)^ *kyarn ((?:.*\\\n)*[^#>|\n]*)").unwrap();
    let mut count = 0;
    for (path, page) in pages() {
        let blocks = page
            .split("```sh\n")
            .skip(1)
            .filter_map(|rest| rest.split("```").next());
        for found in blocks.flat_map(|block| command.captures_iter(block)) {
            let script = format!("\"$0\" {} --help", found[1].split(" -- ").next().unwrap());
            let outcome =
                run(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_kyarn")]));
            assert!(
                outcome.succeeded(),
                "{}: {}\n{}",
                path.display(),
                &found[0],
                outcome.stderr
            );
            count += 1;
        }
    }
    assert!(count >= 10, "only {count} commands were found");
}
