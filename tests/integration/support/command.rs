//! Running programs.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

use super::project_path;

/// How a program ended.
#[derive(Debug)]
#[must_use = "call `ok` or `refused`"]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// Standard output of a program that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(
            self.succeeded(),
            "{} failed:\n{}{}",
            self.command,
            self.stdout,
            self.stderr
        );
        self.stdout
    }

    /// Standard error of a program that must have failed and said `reason`.
    #[track_caller]
    pub fn refused(self, reason: &str) -> String {
        assert!(
            !self.succeeded(),
            "{} succeeded, but should have said {reason:?}:\n{}",
            self.command,
            self.stdout
        );
        assert!(
            self.stderr.contains(reason),
            "{} should have said {reason:?}, but said:\n{}",
            self.command,
            self.stderr
        );
        self.stderr
    }
}

pub fn run(command: &mut Command) -> Outcome {
    run_with_input(command, "")
}

pub fn run_with_input(command: &mut Command, input: &str) -> Outcome {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A program may end without reading it all.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        child.wait_with_output().unwrap()
    });
    Outcome {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        command: format!("{command:?}"),
    }
}

pub fn cluster_script() -> Command {
    Command::new(project_path("scripts/cluster"))
}

/// The path of a pinned program, such as `kubectl` or `prometheus`, fetched if need be.
pub fn tool(name: &str) -> PathBuf {
    static PATHS: LazyLock<Mutex<HashMap<String, PathBuf>>> = LazyLock::new(Mutex::default);
    let known = PATHS.lock().unwrap().get(name).cloned();
    known.unwrap_or_else(|| {
        let path = PathBuf::from(run(cluster_script().args(["tool", name])).ok().trim_end());
        PATHS.lock().unwrap().insert(name.to_owned(), path.clone());
        path
    })
}

/// Helm with no cluster, in the checkout: `helm(&["template", "charts/kyarn"])`.
pub fn helm(args: &[&str]) -> Outcome {
    run(Command::new(tool("helm"))
        .current_dir(project_path(""))
        .env("KUBECONFIG", "/dev/null")
        .args(args))
}
