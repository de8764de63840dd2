//! Modules depend on each other one way, and those that decide do no I/O.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each module may use only those before it.
const ORDER: [&str; 21] = [
    "time",
    "retry",
    "shared",
    "escape",
    "spelling",
    "scheduler",
    "api",
    "cluster",
    "index",
    "constraints",
    "lifecycle",
    "engine",
    "view",
    "signal",
    "client",
    "cli",
    "import",
    "simulate",
    "operator",
    "web",
    "command",
];
const FIRST_WITH_EFFECTS: &str = "signal";

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files(&entry.unwrap().path()))
            .collect(),
        Err(_) => [path.with_extension("rs")]
            .into_iter()
            .filter(|file| file.exists())
            .collect(),
    }
}

/// The places in `module` where the code, comments aside, matches `pattern`.
fn uses(module: &str, pattern: &str) -> Vec<String> {
    let (pattern, comments) = (Regex::new(pattern).unwrap(), Regex::new("//.*").unwrap());
    let files = files(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src")
            .join(module),
    );
    assert!(!files.is_empty(), "there is no module {module}");
    let found = files.iter().filter_map(|file| {
        let code = comments
            .replace_all(&fs::read_to_string(file).unwrap(), "")
            .into_owned();
        pattern
            .find(&code)
            .map(|found| format!("{}: {}", file.display(), found.as_str()))
    });
    found.collect()
}

#[test]
fn every_module_has_a_place_in_the_order() {
    let declared = include_str!("../../src/lib.rs")
        .lines()
        .filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    let unplaced: Vec<_> = declared.filter(|module| !ORDER.contains(module)).collect();
    assert_eq!(unplaced, [""; 0]);
}

#[test]
fn modules_use_only_those_below_them() {
    for (position, module) in ORDER.iter().enumerate().take(ORDER.len() - 1) {
        let above = ORDER[position + 1..].join("|");
        assert_eq!(
            uses(module, &format!(r"crate::(\{{([^;]*, *)?)?({above})\b")),
            [""; 0]
        );
    }
}

#[test]
fn modules_that_decide_have_no_clock_runtime_or_io() {
    let effects = r"\btokio\b|\bfutures\b|kube::(Api|Client|runtime)|std::(fs|net|env|thread|process)|Instant|SystemTime|::now\(";
    for module in ORDER
        .into_iter()
        .take_while(|module| *module != FIRST_WITH_EFFECTS)
    {
        assert_eq!(uses(module, effects), [""; 0]);
    }
}

#[test]
fn the_scheduler_knows_nothing_of_kubernetes() {
    assert_eq!(uses("scheduler", r"\bkube\b|k8s_openapi|serde"), [""; 0]);
}
