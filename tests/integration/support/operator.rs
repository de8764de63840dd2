//! The real `kyarn operator`, under the chart's service account.

use std::fs::File;
use std::io::{Read, Write as _};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{ControlPlane, PATIENCE, User, poll, run};

pub const OPERATOR_NAMESPACE: &str = "kyarn-system";

/// Killed when dropped, as by `kill -9`.
#[must_use = "the operator is killed when this is dropped"]
pub struct Operator {
    pub address: SocketAddr,
    child: Child,
    log: PathBuf,
}

/// A write by the operator's service account, from the API server's audit log. Lease renewals are left out.
#[derive(Debug, Clone, PartialEq)]
pub struct Write {
    /// `create`, `update`, `patch` or `delete`.
    pub verb: String,
    /// With its subresource, as in `pods/binding`.
    pub resource: String,
    pub namespace: String,
    pub name: String,
    pub code: u64,
}

impl ControlPlane {
    /// Starts an operator with no leader election, and waits until it is ready.
    #[track_caller]
    pub fn operator(&self) -> Operator {
        let mut operator = self.spawn_operator(
            &self.operator_account().kubeconfig,
            &["--no-leader-election"],
        );
        operator.wait_until_ready();
        operator
    }

    pub fn operator_account(&self) -> User {
        self.service_account(OPERATOR_NAMESPACE, "kyarn")
    }

    /// Starts an operator and does not wait. The chart's lease is `kyarn` in [`OPERATOR_NAMESPACE`].
    pub fn spawn_operator(&self, kubeconfig: &Path, flags: &[&str]) -> Operator {
        self.spawn_operator_of(Path::new(env!("CARGO_BIN_EXE_kyarn")), kubeconfig, flags)
    }

    /// The same with another build of kyarn.
    pub fn spawn_operator_of(&self, program: &Path, kubeconfig: &Path, flags: &[&str]) -> Operator {
        let (address, log) = (free_address(), self.new_file("operator-", ".log"));
        let output = File::create(&log).unwrap();
        let mut command = self.command(program);
        command
            .env("KUBECONFIG", kubeconfig)
            .args(["operator", "--listen", &address.to_string()])
            .args(flags);
        let child = command
            .stdin(Stdio::null())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap();
        self.script("adopt", &[&child.id().to_string()]);
        Operator {
            address,
            child,
            log,
        }
    }

    /// Every write that operators have made here, oldest first, refused ones too.
    pub fn writes(&self) -> Vec<Write> {
        let log = std::fs::read_to_string(self.folder().join("audit.log"))
            .expect("this control plane keeps no audit log");
        let whole_lines = log
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        whole_lines
            .map(|line| Write::from_audit(&serde_json::from_str(line).unwrap()))
            .collect()
    }

    /// Waits until the operator has written nothing for `quiet`, and fails if that never happens.
    #[track_caller]
    pub fn settle(&self, quiet: Duration) {
        let (mut count, mut since) = (0, Instant::now());
        let settled = poll(PATIENCE, || {
            let now = self.writes().len();
            if now != count {
                (count, since) = (now, Instant::now());
            }
            (since.elapsed() >= quiet).then_some(())
        });
        assert!(
            settled.is_some(),
            "the operator keeps writing: {:#?}",
            &self.writes()[count.saturating_sub(10)..]
        );
    }
}

impl Write {
    fn from_audit(entry: &Value) -> Self {
        let object = |field: &str| {
            entry["objectRef"][field]
                .as_str()
                .unwrap_or_default()
                .to_owned()
        };
        Self {
            verb: entry["verb"].as_str().unwrap().to_owned(),
            resource: format!("{}/{}", object("resource"), object("subresource"))
                .trim_end_matches('/')
                .to_owned(),
            namespace: object("namespace"),
            name: object("name"),
            code: entry["responseStatus"]["code"].as_u64().unwrap_or_default(),
        }
    }
}

impl Operator {
    #[track_caller]
    pub fn wait_until_ready(&mut self) {
        let ready = poll(PATIENCE, || {
            assert!(
                self.exited().is_none(),
                "the operator has exited:\n{}",
                self.log()
            );
            self.get("/readyz").filter(|(code, _)| *code == 200)
        });
        assert!(
            ready.is_some(),
            "the operator never became ready:\n{}",
            self.log()
        );
    }

    /// The status code and body of one of its pages, if it answers.
    pub fn get(&self, path: &str) -> Option<(u16, String)> {
        http_get(self.address, path)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends `STOP`, `CONT`, `TERM` or `KILL`, unless it has exited.
    pub fn signal(&mut self, name: &str) {
        if self.exited().is_none() {
            run(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.pid())])).ok();
        }
    }

    pub fn exited(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// A loopback address that nothing listens on.
/// Below the ephemeral ports, so that no connection takes it first, and never given twice by one process.
pub fn free_address() -> SocketAddr {
    static GIVEN: AtomicU32 = AtomicU32::new(0);
    let next_port =
        || 12_000 + (std::process::id() % 80 * 100 + GIVEN.fetch_add(1, Ordering::Relaxed)) % 8000;
    let mut addresses =
        std::iter::repeat_with(|| SocketAddr::from(([127, 0, 0, 1], next_port() as u16)))
            .take(8000);
    addresses
        .find(|address| TcpListener::bind(address).is_ok())
        .unwrap()
}

pub fn http_get(address: SocketAddr, path: &str) -> Option<(u16, String)> {
    let mut stream = TcpStream::connect(address).ok()?;
    stream
        .set_read_timeout(Some(Duration::from_secs(20)))
        .ok()?;
    stream
        .write_all(format!("GET {path} HTTP/1.0\r\nHost: {address}\r\n\r\n").as_bytes())
        .ok()?;
    let mut response = String::new();
    stream.read_to_string(&mut response).ok()?;
    let (head, body) = response.split_once("\r\n\r\n")?;
    Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned()))
}
