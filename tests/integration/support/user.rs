//! Somebody's access to a cluster.

use std::path::{Path, PathBuf};
use std::process::Command;

use http::Method;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::Value;

use super::{Outcome, block_on, run, run_with_input, tool};

/// Methods that take a `kind` accept those in [`url`]. A namespaced object is named `namespace/name`.
#[derive(Clone)]
pub struct User {
    pub kubeconfig: PathBuf,
    /// The bearer token, for an admin or a service account.
    pub token: Option<String>,
    client: Client,
}

impl User {
    pub fn from_kubeconfig(path: &Path, token: Option<String>) -> Self {
        let client = block_on(async {
            let kubeconfig = Kubeconfig::read_from(path).unwrap();
            let mut config =
                Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
                    .await
                    .unwrap();
            config.proxy_url = None;
            config.default_retry = false;
            Client::try_from(config).unwrap()
        });
        Self {
            kubeconfig: path.to_owned(),
            token,
            client,
        }
    }

    /// For use inside [`block_on`].
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// The cluster's folder, which is also a place for a test's own files.
    pub fn folder(&self) -> &Path {
        self.kubeconfig.parent().unwrap()
    }

    /// Any program, set up to reach the cluster as this user.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env("KUBECONFIG", &self.kubeconfig)
            .env("KUBECACHEDIR", self.folder().join("cache"));
        command
            .env("NO_PROXY", "127.0.0.1")
            .env_remove("KUBERNETES_SERVICE_HOST");
        command
    }

    pub fn kyarn(&self, args: &[&str]) -> Outcome {
        run(self.command(env!("CARGO_BIN_EXE_kyarn")).args(args))
    }

    pub fn kubectl(&self, args: &[&str]) -> Outcome {
        self.kubectl_with_input(args, "")
    }

    pub fn kubectl_with_input(&self, args: &[&str], input: &str) -> Outcome {
        run_with_input(
            self.command(tool("kubectl"))
                .arg("--kubeconfig")
                .arg(&self.kubeconfig)
                .args(args),
            input,
        )
    }

    /// `kubectl apply` of YAML or JSON.
    pub fn try_apply(&self, manifests: &str) -> Outcome {
        self.kubectl_with_input(&["apply", "--filename=-"], manifests)
    }

    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        self.try_apply(manifests).ok();
    }

    /// One request to the API server, much cheaper than kubectl. A PATCH is a merge patch.
    pub fn request(&self, method: Method, path: &str, body: &Value) -> kube::Result<Value> {
        let content_type = if method == Method::PATCH {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let body = if body.is_null() {
            Vec::new()
        } else {
            serde_json::to_vec(body).unwrap()
        };
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", content_type);
        block_on(self.client.request(request.body(body).unwrap()))
    }

    /// The object, or null if there is none.
    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> Value {
        match self.request(Method::GET, &url(kind, name), &Value::Null) {
            Err(kube::Error::Api(status)) if status.code == 404 => Value::Null,
            other => other.unwrap(),
        }
    }

    /// The objects in all namespaces that match a label selector, which may be empty.
    #[track_caller]
    pub fn list(&self, kind: &str, selector: &str) -> Vec<Value> {
        let path = format!("{}?labelSelector={selector}", url(kind, ""));
        let mut list = self.request(Method::GET, &path, &Value::Null).unwrap();
        serde_json::from_value(list["items"].take()).unwrap()
    }

    /// Creates an object where its `metadata.namespace` says.
    #[track_caller]
    pub fn create(&self, kind: &str, object: &Value) -> Value {
        let namespace = object["metadata"]["namespace"]
            .as_str()
            .map(|name| format!("{name}/"))
            .unwrap_or_default();
        self.request(Method::POST, &url(kind, &namespace), object)
            .unwrap()
    }

    #[track_caller]
    pub fn patch(&self, kind: &str, name: &str, patch: &Value) -> Value {
        self.request(Method::PATCH, &url(kind, name), patch)
            .unwrap()
    }

    #[track_caller]
    pub fn patch_status(&self, kind: &str, name: &str, status: &Value) -> Value {
        let patch = serde_json::json!({"status": status});
        self.request(
            Method::PATCH,
            &format!("{}/status", url(kind, name)),
            &patch,
        )
        .unwrap()
    }

    /// Asks for the deletion, and does not wait for it.
    #[track_caller]
    pub fn delete(&self, kind: &str, name: &str) {
        self.request(Method::DELETE, &url(kind, name), &Value::Null)
            .unwrap();
    }
}

fn url(kind: &str, name: &str) -> String {
    let (group, plural) = match kind {
        "yapp" => ("apis/kyarn.io/v1alpha1", "applications".to_owned()),
        "yqueue" => ("apis/kyarn.io/v1alpha1", "queues".to_owned()),
        "schedulerpolicy" => ("apis/kyarn.io/v1alpha1", "schedulerpolicies".to_owned()),
        "job" | "cronjob" => ("apis/batch/v1", format!("{kind}s")),
        "deployment" | "replicaset" | "statefulset" => ("apis/apps/v1", format!("{kind}s")),
        "deviceclass" => ("apis/resource.k8s.io/v1", "deviceclasses".to_owned()),
        "resourceclaim" | "resourceclaimtemplate" | "resourceslice" => {
            ("apis/resource.k8s.io/v1", format!("{kind}s"))
        }
        "lease" => ("apis/coordination.k8s.io/v1", "leases".to_owned()),
        "pod"
        | "node"
        | "namespace"
        | "event"
        | "secret"
        | "serviceaccount"
        | "persistentvolume"
        | "persistentvolumeclaim" => ("api/v1", format!("{kind}s")),
        _ => panic!("no URL is known for the kind {kind:?}; use `request` or `kubectl`"),
    };
    let path = match name.split_once('/') {
        Some((namespace, name)) => format!("/{group}/namespaces/{namespace}/{plural}/{name}"),
        None => format!("/{group}/{plural}/{name}"),
    };
    path.trim_end_matches('/').to_owned()
}
