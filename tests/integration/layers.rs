//! Modules depend on each other one way, and those that decide do no I/O.

mod circles;
mod source;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use circles::circles;
use source::Library;

/// Each module may use only those before it.
const ORDER: &[&str] = &[
    "time",
    "retry",
    "shared",
    "escape",
    "spelling",
    "yarn",
    "scheduler",
    "api",
    "cluster",
    "trim",
    "paging",
    "index",
    "constraints",
    "lifecycle",
    "engine",
    "view",
    "archive",
    "signal",
    "client",
    "hadoop",
    "login",
    "launcher",
    "import",
    "cli",
    "simulate",
    "operator",
    "web",
    "gateway",
    "agent",
    "history",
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

fn library() -> Library {
    Library::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"))
}

#[test]
fn modules_use_only_those_below_them() {
    let library = library();
    let rank = |path: &[String]| {
        let rank = ORDER.iter().position(|module| *module == path[0]);
        rank.unwrap_or_else(|| panic!("{} has no place in the order", path[0]))
    };
    let mut upward = Vec::new();
    for user in library.modules.keys().filter(|path| !path.is_empty()) {
        let own_rank = rank(user);
        for (owner, item) in library.uses(user) {
            if rank(&owner) > own_rank {
                upward.push(format!(
                    "{} uses {}::{item}",
                    user.join("::"),
                    owner.join("::")
                ));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn no_folder_has_a_circle_of_uses() {
    let circles = circles(&library());
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn the_scheduler_and_the_engine_are_each_implemented_in_at_most_three_files() {
    let library = library();
    for name in ["Scheduler", "Engine"] {
        let modules = library.modules.iter();
        let files: BTreeSet<_> = modules
            .filter(|(path, module)| {
                path.first() == Some(&name.to_lowercase()) && module.implemented.contains(name)
            })
            .map(|(_, module)| &module.file)
            .collect();
        assert!(
            (1..=3).contains(&files.len()),
            "`impl {name}` is in {files:#?}"
        );
    }
}

#[test]
fn circles_are_found_through_re_exports_globs_and_macros_but_not_in_tests() {
    let a_and_b = ["src/top: a -> b -> a"].as_slice();
    for (code_of_b, expected) in [
        ("", [].as_slice()),
        ("use super::a::A;", a_and_b),
        ("use crate::top::Renamed;", a_and_b),
        ("use super::*; fn f(_: Renamed) {}", a_and_b),
        ("use super::a::{self}; fn f() { vec![a::A]; }", a_and_b),
        ("mod inner { fn f(_: super::super::a::A) {} }", a_and_b),
        ("use super::Top;", &["src/top: a -> b -> mod.rs -> a"]),
        ("#[cfg(test)] mod tests { use crate::top::a::A; }", &[]),
    ] {
        let src = tempfile::tempdir().unwrap();
        fs::create_dir(src.path().join("top")).unwrap();
        for (file, code) in [
            ("lib.rs", "mod top;"),
            (
                "top/mod.rs",
                "mod a; mod b; pub use a::A as Renamed; struct Top(Renamed);",
            ),
            ("top/a.rs", "pub struct A(super::b::B);"),
            ("top/b.rs", &format!("pub struct B; {code_of_b}")),
        ] {
            fs::write(src.path().join(file), code).unwrap();
        }
        let found = circles(&Library::read(src.path()));
        let found: Vec<_> = found
            .iter()
            .filter_map(|it| it.split(" (").next())
            .collect();
        assert_eq!(found, expected, "{code_of_b}");
    }
}

#[test]
fn modules_that_decide_have_no_clock_runtime_or_io() {
    let effects = r"\btokio\b|\bfutures\b|kube::(Api|Client|runtime)|std::(fs|net|env|thread|process)|Instant|SystemTime|::now\(";
    for module in ORDER
        .iter()
        .copied()
        .take_while(|module| *module != FIRST_WITH_EFFECTS)
        .chain(["gateway/job", "gateway/surroundings"])
    {
        assert_eq!(uses(module, effects), [""; 0]);
    }
}

#[test]
fn the_scheduler_knows_nothing_of_kubernetes() {
    assert_eq!(uses("scheduler", r"\bkube\b|k8s_openapi|serde"), [""; 0]);
}
