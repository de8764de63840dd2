//! What tests against a real API server share. Everything here blocks, so write plain `#[test]`s.
//!
//! ```ignore
//! let plane = ControlPlane::start();
//! plane.add_node("node-1", "cpu=8,memory=24Gi");
//! let _operator = plane.operator();
//! plane.apply(MANIFESTS);
//! plane.wait_for("yapp", "default/wordcount", "/status/state", "RUNNING");
//! ```
//!
//! A failed test keeps its control plane's folder, with every log, and prints where it is.
#![allow(
    dead_code,
    unused_imports,
    reason = "the tests and the benchmarks each use a part"
)]

mod agent;
mod command;
mod gateway;
mod history;
mod kubelet;
mod logs;
mod operator;
mod plane;
mod python;
mod tests;
mod user;
mod wait;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use agent::{Agent, shuffle_request, write_file, write_output};
pub use command::{Outcome, cluster_script, helm, run, run_with_input, tool};
pub use gateway::{Gateway, Speaker};
pub use history::{History, Postgres, S3, deleted_app};
pub use kubelet::{Ending, node};
pub use logs::{FAULT, LINES, serve_logs};
pub use operator::{OPERATOR_NAMESPACE, Operator, Write, free_address, http_get};
pub use plane::{Builder, ControlPlane, has_no_devices};
pub use python::python_environment;
pub use user::User;
pub use wait::{PATIENCE, last_lines, poll};

static RUNTIME: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

/// Runs async code on the runtime that all clients share. Tasks that it spawns go on afterwards.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(future)
}

/// Whether the control planes run the older of the two supported versions.
pub fn on_kubernetes_1_33() -> bool {
    std::env::var("KYARN_KUBERNETES").is_ok_and(|version| version == "1.33")
}

/// A path in the checkout.
pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The block of docs/running-jobs.md that starts with these words.
pub fn documented(start: &str) -> String {
    let page = std::fs::read_to_string(project_path("docs/running-jobs.md")).unwrap();
    let mut blocks = page
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| Some(block.split_once('\n')?.1));
    blocks
        .find(|block| block.starts_with(start))
        .expect(start)
        .trim_end()
        .to_owned()
}
