//! A running `kyarn serve`, and the Python that drives it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{PATIENCE, User, cluster_script, project_path, python_environment, run};

/// Ends when dropped, or with its control plane.
pub struct Server {
    pub address: String,
    pub process: Child,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

impl Server {
    pub fn start(user: &User, flags: &[&str]) -> Server {
        Server::run(user.command(env!("CARGO_BIN_EXE_kyarn")), user, flags)
    }

    /// `command` is `kyarn`, with the user's kubeconfig.
    pub fn run(mut command: Command, user: &User, flags: &[&str]) -> Server {
        command
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(flags)
            .stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        run(cluster_script()
            .args(["plane", "adopt"])
            .arg(user.folder())
            .arg(process.id().to_string()))
        .ok();
        let line = BufReader::new(process.stderr.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let address = line
            .strip_prefix("Serving http")
            .and_then(|rest| rest.split('/').nth(2));
        Server {
            address: address.unwrap_or_else(|| panic!("{line}")).into(),
            process,
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn get(&self, path: &str, headers: &[&str]) -> Reply {
        self.send("GET", path, headers, "")
    }

    /// Written by hand, so that a test can say any Host.
    pub fn send(&self, method: &str, path: &str, headers: &[&str], body: &str) -> Reply {
        let mut lines = vec![
            format!("{method} {path} HTTP/1.0"),
            format!("Content-Length: {}", body.len()),
        ];
        lines.extend(headers.iter().map(|header| header.to_string()));
        if !headers.iter().any(|header| header.starts_with("Host:")) {
            lines.push(format!("Host: {}", self.address));
        }
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
            .write_all(format!("{}\r\n\r\n{body}", lines.join("\r\n")).as_bytes())
            .unwrap();
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Reply {
            status: head[9..12].parse().unwrap(),
            head: head.into(),
            body: body.into(),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

static ENVIRONMENT: LazyLock<PathBuf> =
    LazyLock::new(|| python_environment("web", include_str!("requirements.txt")));

/// Runs a script of this folder, which must succeed.
#[track_caller]
pub fn python(script: &str, args: &[&str]) -> String {
    let mut python = Command::new(ENVIRONMENT.join("bin/python"));
    run(python
        .arg(project_path("tests/integration/web").join(script))
        .args(args)
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("no_proxy", "127.0.0.1"))
    .ok()
}
