//! The two schedulers, as processes.

use std::fmt;
use std::fs::File;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::Result;

use crate::support::{ControlPlane, OPERATOR_NAMESPACE, cluster_script, free_address, run, tool};

#[derive(Clone, Copy, PartialEq)]
pub enum Contestant {
    Kyarn,
    KubeScheduler,
}

/// Killed when dropped.
pub struct Running {
    pub since: Instant,
    child: Child,
}

impl Contestant {
    /// kyarn, and its peer if that can be had here.
    pub fn both() -> [Option<Contestant>; 2] {
        let has_peer = run(cluster_script().args(["tool", "kube-scheduler"])).succeeded();
        [
            Some(Contestant::Kyarn),
            has_peer.then_some(Contestant::KubeScheduler),
        ]
    }

    pub fn scheduler_name(self) -> &'static str {
        match self {
            Contestant::Kyarn => kyarn::api::labels::SCHEDULER_NAME,
            Contestant::KubeScheduler => "default-scheduler",
        }
    }

    pub fn start(self, plane: &ControlPlane) -> Result<Running> {
        self.start_with_output(plane, None)
    }

    /// With no `output`, standard output goes to the log.
    pub fn start_with_output(self, plane: &ControlPlane, output: Option<Stdio>) -> Result<Running> {
        let command = match self {
            Contestant::Kyarn => kyarn(plane),
            Contestant::KubeScheduler => kube_scheduler(plane),
        };
        Running::start(plane, &self.to_string(), command, output)
    }
}

impl Running {
    pub fn start(
        plane: &ControlPlane,
        name: &str,
        mut command: Command,
        output: Option<Stdio>,
    ) -> Result<Running> {
        let log = File::create(plane.new_file(&format!("{name}-"), ".log"))?;
        let running = Running {
            since: Instant::now(),
            child: command
                .stdout(output.unwrap_or(log.try_clone()?.into()))
                .stderr(log)
                .spawn()?,
        };
        plane.script("adopt", &[&running.pid().to_string()]);
        Ok(running)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }
}

/// One replica as the chart runs it: its flags, service account and API priority. It finds the lease free.
fn kyarn(plane: &ControlPlane) -> Command {
    let lease = format!("{OPERATOR_NAMESPACE}/kyarn");
    if !plane.get("lease", &lease).is_null() {
        plane.delete("lease", &lease);
    }
    let mut command = plane.command(env!("CARGO_BIN_EXE_kyarn"));
    command
        .env("KUBECONFIG", plane.operator_account().kubeconfig)
        .env("RUST_LOG", "info");
    command.args([
        "operator",
        "--listen",
        &free_address().to_string(),
        "--lease-namespace",
        OPERATOR_NAMESPACE,
    ]);
    command
}

/// With no rate limit and no lease, and as the admin, whom the server neither authorizes nor makes wait.
fn kube_scheduler(plane: &ControlPlane) -> Command {
    let mut command = plane.command(tool("kube-scheduler"));
    command.arg("--kubeconfig").arg(&plane.kubeconfig);
    command.args([
        "--secure-port=0",
        "--leader-elect=false",
        "--kube-api-qps=10000",
        "--kube-api-burst=10000",
    ]);
    command
}

impl fmt::Display for Contestant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Contestant::Kyarn {
            "kyarn"
        } else {
            "kube-scheduler"
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
