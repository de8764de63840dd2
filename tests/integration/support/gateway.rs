//! The real `kyarn gateway`, under the chart's service account, and what it takes to play its callers.

use std::fs::File;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use kyarn::hadoop::rpc::{Auth, Client, ClientError};
use kyarn::hadoop::{Exception, Token};
use prost::Message;
use serde_json::{Value, json};

use super::{
    Builder, ControlPlane, OPERATOR_NAMESPACE, PATIENCE, User, block_on, free_address, poll,
};

/// Killed when dropped, as by `kill -9`. Every node's port is its NodeManager's address.
#[must_use = "the gateway is killed when this is dropped"]
pub struct Gateway {
    pub address: SocketAddr,
    pub node_manager: SocketAddr,
    command: Command,
    child: Child,
    log: PathBuf,
}

impl Builder {
    /// Adds the gateway's account and rules, for work in `default` and in `others`.
    pub fn for_gateway(self, others: &[&str]) -> Self {
        let namespaces = [&["default"], others].concat();
        let values =
            json!({"enabled": true, "namespaces": namespaces, "containers": {"image": "hadoop"}});
        self.value("gateway", &values).namespaces(others)
    }
}

impl ControlPlane {
    /// Starts a gateway for `default`, and waits until it listens.
    #[track_caller]
    pub fn gateway(&self, flags: &[&str]) -> Gateway {
        self.gateway_from(self.command(env!("CARGO_BIN_EXE_kyarn")), flags)
    }

    /// `command` is `kyarn`, with the environment that the gateway is to have.
    #[track_caller]
    pub fn gateway_from(&self, command: Command, flags: &[&str]) -> Gateway {
        let account = self.service_account(OPERATOR_NAMESPACE, "kyarn-gateway");
        let own = format!("--namespace={OPERATOR_NAMESPACE}");
        account
            .kubectl(&["config", "set-context", "--current", &own])
            .ok();
        self.start_gateway(command, &account.kubeconfig, flags)
    }

    #[track_caller]
    pub fn gateway_with(&self, kubeconfig: &Path, flags: &[&str]) -> Gateway {
        self.start_gateway(self.command(env!("CARGO_BIN_EXE_kyarn")), kubeconfig, flags)
    }

    #[track_caller]
    fn start_gateway(&self, mut command: Command, kubeconfig: &Path, flags: &[&str]) -> Gateway {
        let (address, node_manager) = (free_address(), free_address());
        command
            .args([
                "gateway",
                "--namespace=default",
                "--image=hadoop",
                "--kubeconfig",
                kubeconfig.to_str().unwrap(),
            ])
            .arg(format!("--listen={address}"))
            .arg(format!("--node-manager-listen={node_manager}"))
            .arg(format!("--node-port={}", node_manager.port()))
            .args(flags)
            .stdin(Stdio::null());
        let (child, log) = self.spawn_gateway(&mut command);
        Gateway {
            address,
            node_manager,
            command,
            child,
            log,
        }
    }

    #[track_caller]
    fn spawn_gateway(&self, command: &mut Command) -> (Child, PathBuf) {
        let log = self.new_file("gateway-", ".log");
        let mut child = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
        self.script("adopt", &[&child.id().to_string()]);
        let text = || std::fs::read_to_string(&log).unwrap();
        let listens = poll(PATIENCE, || {
            assert!(
                child.try_wait().unwrap().is_none(),
                "the gateway has exited:\n{}",
                text()
            );
            text().contains("listening on").then_some(())
        });
        assert!(listens.is_some(), "the gateway never listened:\n{}", text());
        (child, log)
    }
}

impl User {
    /// What the launchers of the application `namespace/name` are given.
    #[track_caller]
    pub fn launch_token(&self, name: &str) -> Token {
        let (namespace, name) = name.split_once('/').unwrap();
        let path = format!("/api/v1/namespaces/{namespace}/secrets/{name}");
        User::launch_token_in(&self.request(Method::GET, &path, &Value::Null).unwrap())
    }

    pub fn launch_token_in(secret: &Value) -> Token {
        let text = BASE64_STANDARD.decode(secret["data"]["token"].as_str().unwrap());
        String::from_utf8(text.unwrap()).unwrap().parse().unwrap()
    }
}

impl Gateway {
    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }

    /// Kills it, and starts another at the same addresses.
    #[track_caller]
    pub fn restart(&mut self, plane: &ControlPlane) {
        self.kill();
        (self.child, self.log) = plane.spawn_gateway(&mut self.command);
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("The gateway's log:\n{}", self.log());
        }
    }
}

/// Somebody who speaks one protocol, on a new connection for each call.
#[derive(Clone)]
pub struct Speaker {
    pub address: SocketAddr,
    pub protocol: &'static str,
    pub auth: Auth,
}

impl Speaker {
    /// The outer error is the connection's.
    pub fn reach<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> std::io::Result<Result<R, Exception>> {
        let outcome = block_on(async {
            let mut client =
                Client::connect(self.address, self.protocol, self.auth.clone()).await?;
            client.call(method, request).await
        });
        match outcome {
            Ok(response) => Ok(Ok(response)),
            Err(ClientError::Remote(exception)) => Ok(Err(exception)),
            Err(ClientError::Io(error)) => Err(error),
        }
    }

    #[track_caller]
    pub fn try_call<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<R, Exception> {
        self.reach(method, request).expect(method)
    }

    #[track_caller]
    pub fn call<R: Message + Default>(&self, method: &str, request: &impl Message) -> R {
        match self.try_call(method, request) {
            Ok(response) => response,
            Err(exception) => panic!("{method}: {exception:?}"),
        }
    }

    /// The Java class's short name, and the message.
    #[track_caller]
    pub fn refusal(&self, method: &str, request: &impl Message) -> String {
        let exception = self.try_call::<()>(method, request).expect_err(method);
        let class = exception.class.rsplit('.').next().unwrap();
        format!("{class}: {}", exception.message)
    }
}
