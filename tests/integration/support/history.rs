//! The real `kyarn history`, the servers that it can keep things in, and deletions as the operator leaves them.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use http::Method;
use k8s_openapi::ByteString;
use kyarn::archive::{BATCH_KEY, BATCH_LABEL, pack};
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};

use super::{
    ControlPlane, OPERATOR_NAMESPACE, Outcome, PATIENCE, User, block_on, free_address, http_get,
    poll, run, tool,
};

const S3_KEYS: [(&str, &str); 3] = [
    ("AWS_ACCESS_KEY_ID", "tester"),
    ("AWS_SECRET_ACCESS_KEY", "only-for-loopback"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
];

/// Killed when dropped, as by `kill -9`, or with its control plane.
struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    fn spawn(plane: &ControlPlane, name: &str, command: &mut Command) -> Process {
        let log = plane.new_file(name, ".log");
        let output = File::create(&log).unwrap();
        command.stdout(output.try_clone().unwrap()).stderr(output);
        let child = command.spawn().unwrap();
        plane.script("adopt", &[&child.id().to_string()]);
        Process { child, log }
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    #[track_caller]
    fn wait_to_say(&mut self, words: &str) {
        let said = poll(PATIENCE, || match self.child.try_wait().unwrap() {
            Some(_) => Some(false),
            None => self.log().contains(words).then_some(true),
        });
        assert_eq!(said, Some(true), "{}", self.log());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

pub struct Postgres {
    process: Process,
    pub url: String,
}

impl Postgres {
    pub fn start(plane: &ControlPlane) -> Postgres {
        // It refuses to run as root, so root runs it under another number.
        let command = |name: &str| {
            let program = fs::canonicalize(tool(name)).unwrap();
            if !rustix::process::geteuid().is_root() {
                return Command::new(program);
            }
            let mut command = Command::new("unshare");
            command.args(["--map-user=65534", "--map-group=65534"]);
            command.arg(program);
            command
        };
        let (data, address) = (plane.folder().join("postgres"), free_address());
        let flags = ["--username=kyarn", "--auth=trust", "--encoding=UTF8"];
        run((command("initdb")
            .args(flags)
            .args(["--locale=C", "--no-sync"]))
        .arg(&data))
        .ok();
        let mut server = command("postgres");
        server.arg("-D").arg(&data);
        server.args([
            "-h",
            "127.0.0.1",
            "-k",
            "",
            "-p",
            &address.port().to_string(),
        ]);
        let mut process = Process::spawn(plane, "postgres-", &mut server);
        process.wait_to_say("ready to accept connections");
        let url = format!("postgres://kyarn@{address}/postgres");
        Postgres { process, url }
    }
}

impl Drop for Postgres {
    /// Killed, it would leave its shared memory behind.
    fn drop(&mut self) {
        let pid = rustix::process::Pid::from_child(&self.process.child);
        rustix::process::kill_process(pid, rustix::process::Signal::QUIT).ok();
        self.process.child.wait().ok();
    }
}

/// SeaweedFS, with the bucket `logs`.
pub struct S3 {
    _process: Process,
    address: SocketAddr,
    filer: SocketAddr,
}

impl S3 {
    pub fn start(plane: &ControlPlane) -> S3 {
        let data = plane.folder().join("s3");
        fs::create_dir(&data).unwrap();
        let (address, filer) = (free_address(), free_address());
        let mut server = Command::new(tool("weed"));
        server.current_dir(&data).envs(S3_KEYS);
        server.args([
            "server",
            "-dir=.",
            "-s3",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
        ]);
        server.args([
            "-master.telemetry=false",
            "-master.peers=none",
            "-s3.port.iceberg=0",
        ]);
        server.args([
            "-master.volumeSizeLimitMB=16",
            "-volume.max=32",
            "-volume.minFreeSpace=0",
        ]);
        server.args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]);
        server.arg(format!("-s3.port={}", address.port()));
        server.arg(format!("-filer.port={}", filer.port()));
        for flag in ["master.port", "volume.port"] {
            server.arg(format!("-{flag}={}", free_address().port()));
        }
        for part in ["master", "volume", "filer", "s3"] {
            server.arg(format!("-{part}.port.grpc={}", free_address().port()));
        }
        let mut process = Process::spawn(plane, "s3-", &mut server);
        process.wait_to_say("Start Seaweed S3 API Server");
        let mut mkdir = Command::new("curl");
        mkdir.args([
            "--fail",
            "--silent",
            "--show-error",
            "--noproxy",
            "*",
            "--request",
            "POST",
        ]);
        run(mkdir.arg(format!("http://{filer}/buckets/logs/"))).ok();
        S3 {
            _process: process,
            address,
            filer,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        http_get(self.filer, &format!("/buckets/logs/{key}?metadata=true"))
            .unwrap()
            .0
            == 200
    }
}

/// It keeps its address and its data from one start to the next.
pub struct History {
    pub address: SocketAddr,
    pub data: PathBuf,
    pub namespace: String,
    pub flags: Vec<String>,
    /// The words before the program's, such as `nsenter` and its flags.
    pub wrapper: Vec<String>,
    environment: Vec<(&'static str, String)>,
    account: User,
    process: Option<Process>,
}

impl History {
    /// Under the chart's service account. It is not started.
    pub fn of_chart(plane: &ControlPlane) -> History {
        let account = plane.service_account(OPERATOR_NAMESPACE, "kyarn-history");
        History::new(account, OPERATOR_NAMESPACE)
    }

    /// Several can share a control plane, each with a namespace of its own.
    pub fn new(account: User, namespace: &str) -> History {
        History {
            address: free_address(),
            data: account.folder().join(format!("history-{namespace}")),
            namespace: namespace.into(),
            flags: Vec::new(),
            wrapper: Vec::new(),
            environment: Vec::new(),
            account,
            process: None,
        }
    }

    pub fn use_postgres(&mut self, postgres: &Postgres) {
        (self.environment).push(("KYARN_HISTORY_DATABASE", postgres.url.clone()));
    }

    pub fn set_log_filter(&mut self, filter: &str) {
        self.environment.push(("RUST_LOG", filter.into()));
    }

    pub fn use_s3(&mut self, s3: &S3) {
        self.flags.push("--logs=s3://logs/kyarn".into());
        (self.environment).extend(S3_KEYS.map(|(name, value)| (name, value.into())));
        self.environment.extend([
            ("AWS_ENDPOINT", format!("http://{}", s3.address)),
            ("AWS_ALLOW_HTTP", "true".into()),
            ("AWS_REGION", "us-east-1".into()),
        ]);
    }

    pub fn command(&self) -> Command {
        let words = [&self.wrapper[..], &[env!("CARGO_BIN_EXE_kyarn").into()]].concat();
        let mut command = self.account.command(&words[0]);
        command.args(&words[1..]);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("AWS_")) {
            command.env_remove(name);
        }
        command.envs(self.environment.clone()).arg("history");
        command.args([
            "--namespace",
            &self.namespace,
            "--listen",
            &self.address.to_string(),
        ]);
        command.arg("--data").arg(&self.data).args(&self.flags);
        command
    }

    /// Kills the one that runs, and does not wait for the next.
    pub fn respawn(&mut self, plane: &ControlPlane) {
        self.kill();
        self.process = Some(Process::spawn(plane, "history-", &mut self.command()));
    }

    #[track_caller]
    pub fn start(&mut self, plane: &ControlPlane) {
        self.respawn(plane);
        self.process.as_mut().unwrap().wait_to_say("listening on");
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    /// It keeps its connections, and answers none.
    pub fn freeze(&self, is_frozen: bool) {
        use rustix::process::{Pid, Signal, kill_process};
        let pid = Pid::from_child(&self.process.as_ref().unwrap().child);
        kill_process(
            pid,
            if is_frozen {
                Signal::STOP
            } else {
                Signal::CONT
            },
        )
        .unwrap();
    }

    /// `None` unless it runs.
    pub fn pid(&mut self) -> Option<u32> {
        let child = &mut self.process.as_mut()?.child;
        child.try_wait().unwrap().is_none().then(|| child.id())
    }

    /// Since its latest start.
    pub fn log(&self) -> String {
        self.process.as_ref().map(Process::log).unwrap_or_default()
    }

    /// `kyarn` as the user runs it, told where this history is.
    pub fn client(&self, user: &User) -> Command {
        let mut command = user.command(env!("CARGO_BIN_EXE_kyarn"));
        command.env("KYARN_HISTORY", format!("http://{}", self.address));
        command
    }

    /// Runs a command line whose words have no spaces in them.
    pub fn kyarn(&self, user: &User, line: &str) -> Outcome {
        run(self.client(user).args(line.split(' ')))
    }

    /// Leaves it deleted applications, each as `{"object": …, "deleted": …}`, and waits until it has taken them.
    pub fn hand_over(&self, plane: &ControlPlane, apps: &[Value]) {
        for apps in apps.chunks(2000) {
            let lines = apps
                .iter()
                .map(|app| format!("{}\n", json!({"application": app})));
            let packed = pack(lines.collect::<String>().as_bytes()).unwrap();
            let map = json!({
                "metadata": {"generateName": "deletions-", "labels": {BATCH_LABEL: "true"}},
                "binaryData": {BATCH_KEY: ByteString(packed)},
            });
            plane.request(Method::POST, &self.maps(), &map).unwrap();
        }
        plane.eventually("the history has taken the deletions", || {
            self.batches(plane) == 0
        });
    }

    fn maps(&self) -> String {
        format!("/api/v1/namespaces/{}/configmaps", self.namespace)
    }

    /// How many batches of deletions wait for it.
    pub fn batches(&self, plane: &ControlPlane) -> usize {
        let path = format!("{}?labelSelector={BATCH_LABEL}", self.maps());
        let list = plane.request(Method::GET, &path, &Value::Null).unwrap();
        list["items"].as_array().unwrap().len()
    }

    /// Runs statements on its database.
    #[track_caller]
    pub fn execute(&self, sql: &str) {
        let mut postgres = self
            .environment
            .iter()
            .filter(|it| it.0 == "KYARN_HISTORY_DATABASE");
        let sqlite = || sqlite_url(&self.data);
        let url = postgres.next().map_or_else(sqlite, |it| it.1.clone());
        sqlx::any::install_default_drivers();
        block_on(async {
            let mut connection = AnyConnection::connect(&url).await?;
            connection.execute(AssertSqlSafe(sql)).await?;
            connection.close().await
        })
        .unwrap();
    }
}

fn sqlite_url(data: &Path) -> String {
    fs::create_dir_all(data).unwrap();
    format!("sqlite://{}/history.sqlite?mode=rwc", data.display())
}

/// An application that held one CPU and 1 GiB for some seconds from `start` on, and was deleted when it ended.
pub fn deleted_app(
    number: usize,
    (namespace, user, queue): (&str, &str, &str),
    start: i64,
    seconds: i64,
) -> Value {
    let time = |second: i64| jiff::Timestamp::from_second(second).unwrap().to_string();
    let (begun, ended) = (time(start), time(start + seconds));
    let (state, verdict) = match number % 20 {
        0 => ("FAILED", "FAILED"),
        1 => ("KILLED", "KILLED"),
        _ => ("FINISHED", "SUCCEEDED"),
    };
    let name = format!("job-{number}");
    let attempt = json!({
        "number": 1, "pod": format!("{name}-master-1"), "node": "node-1", "startTime": begun, "finishTime": ended,
        "exitStatus": i32::from(state != "FINISHED"), "reason": "Exited",
    });
    let object = json!({
        "metadata": {
            "namespace": namespace, "name": name, "uid": kyarn::api::name_digest(&name).repeat(3), "resourceVersion": "1",
            "creationTimestamp": begun, "labels": {"team": format!("t{}", number % 7)},
        },
        "spec": {"user": user, "queue": queue, "priority": number % 5},
        "status": {
            "state": state, "finalStatus": verdict, "applicationId": format!("application_1767225600000_{number:04}"),
            "queue": queue, "startTime": begun, "launchTime": begun, "finishTime": ended, "attempts": [attempt],
            "resourceSeconds": {"cpu": seconds, "memory": seconds << 30}, "resourceSecondsAt": ended,
        },
    });
    json!({"object": object, "deleted": ended})
}
