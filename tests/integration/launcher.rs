//! `kyarn launch` as a process, with a real bash and Hadoop, against a gateway that the test plays.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use kyarn::hadoop::messages::{
    ContainerLaunchContext, LocalResource, LocalResourceType, LocalResourceVisibility,
    StringLocalResourceMap, StringStringMap, Url,
};
use kyarn::hadoop::rpc::{self, Call, Fault, Limits, Service};
use kyarn::hadoop::{Credentials, Exception, Token};
use kyarn::launcher::protocol::{
    Agent, CONFIRM, Caller, Confirmed, FETCH, FINISH, Fetched, Finished, Launch,
};
use prost::Message;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::support::{Outcome, run, tool};

const WRITTEN: u64 = 1_700_000_000_123;

type Reply = (&'static str, Result<Vec<u8>, Fault>);

/// Gives its replies in order, each to a call of the method that it names.
struct Gateway(Mutex<Vec<Reply>>);

impl Service for Gateway {
    fn allows_simple(&self) -> bool {
        false
    }

    async fn password(&self, _: &[u8]) -> Result<Vec<u8>, Exception> {
        Ok(token().password)
    }

    async fn call(&self, call: Call) -> Result<Vec<u8>, Fault> {
        let (method, reply) = self.0.lock().unwrap().remove(0);
        if call.method != method || call.decode::<Caller>()?.pod_uid != "uid" {
            return Err(Exception::yarn(format!("expected {method}")).into());
        }
        reply
    }
}

fn token() -> Token {
    Token {
        identifier: b"launcher".into(),
        password: b"password".into(),
        kind: "kind".into(),
        service: "service".into(),
    }
}

fn context(command: &str, variables: &[(&str, &str)]) -> ContainerLaunchContext {
    let pair = |&(key, value): &(&str, &str)| StringStringMap {
        key: Some(key.into()),
        value: Some(value.into()),
    };
    ContainerLaunchContext {
        command: vec![command.into()],
        environment: variables.iter().map(pair).collect(),
        ..ContainerLaunchContext::default()
    }
}

fn starting(context: ContainerLaunchContext) -> Vec<Reply> {
    let launch = Some(Launch {
        container_id: "container_1_0001_01_000001".into(),
        application_id: "application_1_0001".into(),
        user: "ann".into(),
        context: Some(context),
        ..Launch::default()
    });
    vec![
        (FETCH, Ok(Fetched { launch }.encode_to_vec())),
        (CONFIRM, Ok(Confirmed {}.encode_to_vec())),
    ]
}

struct Pod {
    launcher: Command,
    address: String,
    gateway: Arc<Gateway>,
    root: TempDir,
    _server: tokio::runtime::Runtime,
}

impl Pod {
    fn new(replies: Vec<Reply>) -> Self {
        let server = tokio::runtime::Runtime::new().unwrap();
        let listener = server
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let gateway = Arc::new(Gateway(Mutex::new(replies)));
        server.spawn(rpc::serve(listener, gateway.clone(), Limits::default()));
        let root = tempfile::tempdir().unwrap();
        File::create(root.path().join("why")).unwrap();
        let mut launcher = Command::new(env!("CARGO_BIN_EXE_kyarn"));
        launcher
            .arg("launch")
            .arg("--termination-log")
            .arg(root.path().join("why"));
        launcher
            .env("KYARN_LAUNCH_ROOT", root.path())
            .env("KYARN_GATEWAY", &address);
        launcher.env("KYARN_LAUNCH_TOKEN", token().to_text());
        launcher.envs([
            ("KYARN_POD", "pod"),
            ("KYARN_POD_UID", "uid"),
            ("KYARN_POD_IP", "127.0.0.1"),
        ]);
        Self {
            launcher,
            address,
            gateway,
            root,
            _server: server,
        }
    }

    fn run_with_hadoop(&mut self) -> Outcome {
        run(self.launcher.env("HADOOP_HOME", tool("hadoop")))
    }

    fn termination_message(&self) -> String {
        fs::read_to_string(self.root.path().join("why")).unwrap()
    }
}

fn resource(key: &str, file: &Path, kind: LocalResourceType) -> StringLocalResourceMap {
    let written = SystemTime::UNIX_EPOCH + Duration::from_millis(WRITTEN);
    File::open(file).unwrap().set_modified(written).unwrap();
    let url = Url {
        scheme: Some("file".into()),
        file: Some(file.to_str().unwrap().into()),
        ..Url::default()
    };
    let value = LocalResource {
        resource: Some(url),
        timestamp: Some(WRITTEN as i64),
        r#type: Some(kind.into()),
        pattern: Some("META-INF/M.*".into()),
        ..LocalResource::default()
    };
    StringLocalResourceMap {
        key: Some(key.into()),
        value: Some(value),
    }
}

fn file(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

#[test]
fn with_an_agent_it_runs_containers_in_turn_for_as_long_as_it_is_told_to_stay() {
    let turn = |number: u32, command: &str, stay: Option<bool>| {
        let launch = Some(Launch {
            container_id: format!("container_1_0001_01_{number}"),
            context: Some(context(&format!("{command} ><LOG_DIR>/stdout"), &[])),
            agent: Some(Agent::default()),
            ..Launch::default()
        });
        let start = [
            (FETCH, Ok(Fetched { launch }.encode_to_vec())),
            (CONFIRM, Ok(Confirmed {}.encode_to_vec())),
        ];
        let end = stay.map(|stay| (FINISH, Ok(Finished { stay }.encode_to_vec())));
        start.into_iter().chain(end)
    };
    let first = || turn(2, "touch mine; echo one", Some(true));
    let second = "test ! -e mine && echo $CONTAINER_ID";
    let mut pod = Pod::new(first().chain(turn(1000002, second, Some(false))).collect());
    assert_eq!(
        run(&mut pod.launcher).ok(),
        "one\ncontainer_1_0001_01_1000002\n"
    );
    assert_eq!(pod.gateway.0.lock().unwrap().len(), 0);

    let mut pod = Pod::new(first().chain(turn(1000002, "exit 3", None)).collect());
    assert!(!run(&mut pod.launcher).succeeded());
    assert!(pod.termination_message().contains("exit code 3"));
}

#[test]
fn the_command_runs_once_after_outages_with_its_own_secrets_and_not_the_launchers() {
    let mut tokens = Credentials::default();
    tokens.add_token(
        "alias",
        Token {
            password: b"for-the-job".into(),
            ..token()
        },
    );
    let command = r"{ echo $USER '\$A' \$B; grep -c for-the-job $HADOOP_TOKEN_FILE_LOCATION; env | grep -c ^KYARN_; } ><LOG_DIR>/stdout; true";
    let variables = [("A", "hunter2"), ("B", "{{CONTAINER_ID}}<CPS>x")];
    let mut replies = starting(ContainerLaunchContext {
        tokens: Some(tokens.to_bytes()),
        ..context(command, &variables)
    });
    replies.insert(1, (CONFIRM, Err(Fault::Close)));
    replies.insert(0, (FETCH, Ok(Fetched::default().encode_to_vec())));
    replies.insert(0, (FETCH, Err(Exception::retriable("not yet").into())));
    let mut pod = Pod::new(replies);
    let outcome = run(&mut pod.launcher);
    assert!(!outcome.stderr.contains("hunter2"), "{}", outcome.stderr);
    assert_eq!(outcome.ok(), "ann $A container_1_0001_01_000001:x\n1\n0\n");
    assert_eq!(pod.gateway.0.lock().unwrap().len(), 0);
    assert_eq!(pod.termination_message(), "");
}

#[test]
fn nothing_runs_unless_the_gateway_confirms() {
    let mut replies = starting(context("echo ran", &[]));
    replies[1].1 = Err(Exception::yarn("it was released").into());
    let mut pod = Pod::new(replies);
    let outcome = run(&mut pod.launcher);
    assert_eq!(outcome.stdout, "");
    outcome.refused("it was released");
    assert!(pod.termination_message().contains("it was released"));
}

#[test]
fn a_failure_gives_its_code_and_the_end_of_its_errors() {
    for (end, code) in [("exit 7", 7), (r"kill -KILL \$\$", 137)] {
        let mut pod = Pod::new(starting(context(
            &format!("printf broken ><LOG_DIR>/stderr; {end}"),
            &[],
        )));
        let outcome = run(&mut pod.launcher);
        assert_eq!((outcome.code, &*outcome.stderr), (Some(code), "broken\n"));
        assert_eq!(
            pod.termination_message(),
            format!(
                "Container exited with a non-zero exit code {code}.\nThe end of stderr:\nbroken"
            )
        );
    }
}

#[test]
fn sigterm_reaches_every_process_and_their_last_words_are_copied() {
    // The inner shell speaks only once the outer one has gone.
    let inner = "trap 'while kill -0 $JVM_PID; do :; done; echo goodbye; exit' TERM; echo ready; while :; do sleep 0.05; done";
    let mut pod = Pod::new(starting(context(
        &format!("({inner}) ><LOG_DIR>/stdout 2>/dev/null; true"),
        &[],
    )));
    let mut launcher = pod.launcher.stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut text) = (
        BufReader::new(launcher.stdout.take().unwrap()),
        String::new(),
    );
    output.read_line(&mut text).unwrap();
    kill_process(Pid::from_child(&launcher), Signal::TERM).unwrap();
    output.read_to_string(&mut text).unwrap();
    assert_eq!(
        (launcher.wait().unwrap().code(), &*text),
        (Some(143), "ready\ngoodbye\n")
    );
}

#[test]
fn hadoop_localizes_files_folders_and_archives() {
    let sources = tempfile::tempdir().unwrap();
    let script = file(&sources, "a [1] *.sh", "echo script");
    let folder = file(&sources, "data/part", "part\n").with_file_name("");
    let (tar, jar) = (
        sources.path().join("data.tgz"),
        sources.path().join("job.jar"),
    );
    run(Command::new("tar")
        .arg("-czf")
        .arg(&tar)
        .arg("data")
        .current_dir(&sources))
    .ok();
    fs::copy(
        tool("hadoop").join("share/hadoop/common/lib/hadoop-annotations-3.4.2.jar"),
        &jar,
    )
    .unwrap();
    let local_resources = vec![
        resource("bin/run", &script, LocalResourceType::File),
        resource("folder", &folder, LocalResourceType::File),
        resource("archive", &tar, LocalResourceType::Archive),
        resource("job", &jar, LocalResourceType::Pattern),
        resource("whole.jar", &jar, LocalResourceType::File),
    ];
    let command = "bin/run && cat folder/part archive/data/part && cmp whole.jar job/job.jar && find job/ -type f | sort";
    let mut pod = Pod::new(starting(ContainerLaunchContext {
        local_resources,
        ..context(command, &[("LC_ALL", "C")])
    }));
    assert_eq!(
        pod.run_with_hadoop().ok(),
        "script\npart\npart\njob/META-INF/MANIFEST.MF\njob/job.jar\n"
    );
}

#[test]
fn the_node_keeps_a_users_resources_and_an_applications_own_for_that_application_alone() {
    let (sources, node) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let wanted = |name: &str, visibility: LocalResourceVisibility| {
        let mut wanted = resource(name, &file(&sources, name, name), LocalResourceType::File);
        wanted.value.as_mut().unwrap().visibility = Some(visibility.into());
        wanted
    };
    let both = [
        wanted("jar", LocalResourceVisibility::Private),
        wanted("job", LocalResourceVisibility::Application),
    ];
    let container = |application: &str, user: &str, resources: &[StringLocalResourceMap]| {
        let mut pod = Pod::new(starting(ContainerLaunchContext {
            local_resources: resources.into(),
            ..context("cat j* ><LOG_DIR>/stdout", &[])
        }));
        for (mount, folder) in [("app", application), ("cache", user)] {
            fs::create_dir_all(node.path().join(folder)).unwrap();
            symlink(node.path().join(folder), pod.root.path().join(mount)).unwrap();
        }
        pod.run_with_hadoop()
    };
    assert_eq!(container("first", "ann", &both).ok(), "jarjob\n");
    sources.close().unwrap();
    assert_eq!(container("first", "ann", &both).ok(), "jarjob\n");
    assert_eq!(container("second", "ann", &both[..1]).ok(), "jar\n");
    container("second", "ann", &both).refused("job': No such file");
    container("third", "bob", &both[..1]).refused("jar': No such file");
}

#[test]
fn a_container_ends_when_its_files_are_removed() {
    let mut pod = Pod::new(starting(context("rm -r <LOG_DIR>; sleep 600", &[])));
    assert_eq!(run(&mut pod.launcher).code, Some(137));
    assert!(pod.termination_message().contains("--max-disk"));
}

#[test]
fn a_resource_that_changed_or_vanished_fails_the_launch() {
    let sources = tempfile::tempdir().unwrap();
    let path = file(&sources, "job.sh", "old");
    let local_resources = vec![resource("job", &path, LocalResourceType::File)];
    let replies = starting(ContainerLaunchContext {
        local_resources,
        ..context("true", &[])
    });
    fs::write(&path, "new").unwrap();
    Pod::new(replies.clone())
        .run_with_hadoop()
        .refused("job.sh changed on its file system");
    fs::remove_file(&path).unwrap();
    Pod::new(replies)
        .run_with_hadoop()
        .refused("job.sh': No such file");
}

#[test]
fn hadoop_finds_the_gateway_whatever_the_client_shipped_and_keeps_the_images_settings() {
    let folders = tempfile::tempdir().unwrap();
    let site = |name: &str, properties: &[(&str, &str)]| {
        let property = |(name, value): &(&str, &str)| {
            format!("<property><name>{name}</name><value>{value}</value></property>")
        };
        let all: String = properties.iter().map(property).collect();
        file(
            &folders,
            name,
            &format!("<configuration>{all}</configuration>"),
        )
    };
    let scheduler = "yarn.resourcemanager.scheduler.address";
    let image = site(
        "image/yarn-site.xml",
        &[("of.the.image", "kept"), (scheduler, "old:1")],
    )
    .with_file_name("");
    let shipped = site("shipped/yarn-site.xml", &[(scheduler, "shipped:1")]);
    let program = file(
        &folders,
        "Show.java",
        "class Show { public static void main(String[] words) {
           var settings = new org.apache.hadoop.yarn.conf.YarnConfiguration();
           settings.addResource(new org.apache.hadoop.fs.Path(words[0]));
           System.out.println(settings.get(words[1]) + ' ' + settings.get(words[2]));
         } }",
    );
    let command = format!(
        "java -XX:TieredStopAtLevel=1 {} {} {scheduler} of.the.image",
        program.display(),
        shipped.display()
    );
    let jars = ["common", "common/lib", "yarn"]
        .map(|part| format!("<CPS>$HADOOP_COMMON_HOME/share/hadoop/{part}/*"));
    let class_path = shipped.with_file_name("").display().to_string() + &jars.concat();
    let mut pod = Pod::new(starting(context(&command, &[("CLASSPATH", &class_path)])));
    pod.launcher.env("HADOOP_CONF_DIR", image);
    assert_eq!(
        pod.run_with_hadoop().ok(),
        format!("{} kept\n", pod.address)
    );
}
