//! A real control plane of one's own.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use http::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;

use super::{
    Ending, OPERATOR_NAMESPACE, RUNTIME, User, block_on, cluster_script, helm, kubelet,
    on_kubernetes_1_33, run,
};

/// By default: etcd and the API server, the chart without its pods, a stand-in kubelet, and no nodes.
#[derive(Default)]
pub struct Builder {
    controllers: bool,
    scheduler: bool,
    alpha_devices: bool,
    without_kyarn: bool,
    without_kubelet: bool,
    without_audit: bool,
    values: Vec<String>,
    namespaces: Vec<String>,
}

impl Builder {
    /// Adds kube-controller-manager: garbage collection, Jobs, quotas, namespace deletion, aggregated roles.
    pub fn controllers(self) -> Self {
        Self {
            controllers: true,
            ..self
        }
    }

    /// Adds kube-scheduler, with its rate limit lifted.
    pub fn scheduler(self) -> Self {
        Self {
            scheduler: true,
            ..self
        }
    }

    /// Turns on what Kubernetes 1.34 has behind feature gates: device taints, and extended resources that a class backs.
    pub fn alpha_devices(self) -> Self {
        Self {
            alpha_devices: !on_kubernetes_1_33(),
            ..self
        }
    }

    /// Installs neither the CRDs nor the chart.
    pub fn without_kyarn(self) -> Self {
        Self {
            without_kyarn: true,
            ..self
        }
    }

    pub fn without_kubelet(self) -> Self {
        Self {
            without_kubelet: true,
            ..self
        }
    }

    /// Does not record the operator's writes, which takes time.
    pub fn without_audit(self) -> Self {
        Self {
            without_audit: true,
            ..self
        }
    }

    /// Sets a chart value.
    pub fn value(mut self, key: &str, value: &Value) -> Self {
        self.values.push(format!("--set-json={key}={value}"));
        self
    }

    /// Makes these besides `default`, before the chart is installed.
    pub fn namespaces(mut self, names: &[&str]) -> Self {
        self.namespaces
            .extend(names.iter().map(|&name| name.into()));
        self
    }

    pub fn start(self) -> ControlPlane {
        let folder = tempfile::Builder::new()
            .prefix("plane-")
            .tempdir_in(env!("CARGO_TARGET_TMPDIR"))
            .unwrap();
        let flags = [
            ("--controllers", self.controllers),
            ("--scheduler", self.scheduler),
            ("--alpha-devices", self.alpha_devices),
            ("--audit", !self.without_audit),
        ];
        let mut script = cluster_script();
        script
            .args(["plane", "start"])
            .arg(folder.path())
            .args(["--parent", &std::process::id().to_string()]);
        run(script.args(
            flags
                .iter()
                .filter(|(_, wanted)| *wanted)
                .map(|(flag, _)| flag),
        ))
        .ok();

        let token = std::fs::read_to_string(folder.path().join("token"))
            .unwrap()
            .trim_end()
            .to_owned();
        let admin = User::from_kubeconfig(&folder.path().join("kubeconfig"), Some(token));
        let kubelet = (!self.without_kubelet).then(|| RUNTIME.spawn(kubelet::run(admin.client())));
        let plane = ControlPlane {
            admin,
            kubelet,
            controllers: self.controllers,
            folder,
        };
        plane.namespace("default");
        for name in &self.namespaces {
            plane.namespace(name);
        }
        if !self.without_kyarn {
            plane.install_chart(&self.values);
        }
        plane
    }
}

/// Acts as the cluster's admin, who may also submit in any user's name. Stops when dropped, or with the test process.
pub struct ControlPlane {
    admin: User,
    kubelet: Option<JoinHandle<()>>,
    controllers: bool,
    folder: TempDir,
}

impl Deref for ControlPlane {
    type Target = User;

    fn deref(&self) -> &User {
        &self.admin
    }
}

impl ControlPlane {
    pub fn start() -> Self {
        Self::builder().start()
    }

    pub fn builder() -> Builder {
        Builder::default()
    }

    /// `scripts/cluster plane COMMAND`, such as `script("restart", &["etcd"])` or `script("halt", &["apiserver"])`.
    pub fn script(&self, command: &str, args: &[&str]) -> String {
        run(cluster_script()
            .args(["plane", command])
            .arg(self.folder())
            .args(args))
        .ok()
        .trim_end()
        .to_owned()
    }

    /// The API server's URL. Its certificate is signed by `ca.crt` in the folder.
    pub fn server(&self) -> String {
        std::fs::read_to_string(self.folder().join("server"))
            .unwrap()
            .trim_end()
            .to_owned()
    }

    fn install_chart(&self, values: &[String]) {
        let mut args = vec![
            "template",
            "kyarn",
            "charts/kyarn",
            "--namespace",
            OPERATOR_NAMESPACE,
        ];
        args.extend(["--kube-version=1.33.0", "--set=replicas=0"]);
        args.extend(values.iter().map(String::as_str));
        let rendered = helm(&args).ok();
        // Policies take effect within a second, in order. So once the last refuses something, all are in force.
        let mut objects: Vec<_> = rendered.split("\n---\n").collect();
        objects.sort_by_key(|object| object.contains("admission/applications.yaml"));
        self.namespace(OPERATOR_NAMESPACE);
        self.kubectl_with_input(
            &["create", "--validate=false", "--filename=-"],
            &objects.join("\n---\n"),
        )
        .ok();

        for plural in ["applications", "queues", "schedulerpolicies"] {
            let path = format!("/apis/kyarn.io/v1alpha1/{plural}");
            self.eventually("the CRDs are served", || {
                self.request(Method::GET, &path, &Value::Null).is_ok()
            });
        }
        if rendered.contains("admission/applications.yaml") {
            self.eventually("the admission policies are in force", || {
                self.refuses_a_source()
            });
        }
    }

    fn refuses_a_source(&self) -> bool {
        let probe = json!({
            "apiVersion": "kyarn.io/v1alpha1", "kind": "Application", "metadata": {"name": "probe"},
            "spec": {"source": {"kind": "Job", "name": "probe", "uid": "probe"}},
        });
        let path = "/apis/kyarn.io/v1alpha1/namespaces/default/applications?dryRun=All";
        match self.request(Method::POST, path, &probe) {
            Err(kube::Error::Api(status)) if status.code == 422 => {
                panic!("the probe is invalid: {}", status.message)
            }
            answer => answer.is_err_and(|error| error.to_string().contains("only kyarn sets")),
        }
    }

    /// Makes sure that the namespace exists and takes pods.
    pub fn namespace(&self, name: &str) {
        match self.request(
            Method::POST,
            "/api/v1/namespaces",
            &json!({"metadata": {"name": name}}),
        ) {
            Err(kube::Error::Api(status)) if status.code == 409 => {}
            other => drop(other.unwrap()),
        }
        if self.controllers {
            self.wait_for(
                "serviceaccount",
                &format!("{name}/default"),
                "/metadata/name",
                "default",
            );
        }
    }

    /// Somebody with a client certificate and no rights.
    pub fn user(&self, name: &str, groups: &[&str]) -> User {
        User::from_kubeconfig(
            Path::new(&self.script("user", &[&[name], groups].concat())),
            None,
        )
    }

    /// A user with what the built-in `edit` role gives in a namespace. It needs no controller manager.
    pub fn editor(&self, name: &str, groups: &[&str], namespace: &str) -> User {
        for role in [
            "system:aggregate-to-view",
            "system:aggregate-to-edit",
            "kyarn-edit",
        ] {
            self.grant(name, role, Some(namespace));
        }
        self.user(name, groups)
    }

    /// Binds a ClusterRole to a user, in one namespace or everywhere.
    pub fn grant(&self, user: &str, role: &str, namespace: Option<&str>) {
        let group = "rbac.authorization.k8s.io";
        let binding = json!({
            "metadata": {"generateName": "test-"},
            "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": role},
            "subjects": [{"apiGroup": group, "kind": "User", "name": user}],
        });
        let path = namespace.map_or("clusterrolebindings".to_owned(), |name| {
            format!("namespaces/{name}/rolebindings")
        });
        self.request(Method::POST, &format!("/apis/{group}/v1/{path}"), &binding)
            .unwrap();
    }

    /// A service account, made if need be, with a bearer token. Its user name is `system:serviceaccount:NS:NAME`.
    pub fn service_account(&self, namespace: &str, name: &str) -> User {
        if self
            .get("serviceaccount", &format!("{namespace}/{name}"))
            .is_null()
        {
            self.create(
                "serviceaccount",
                &json!({"metadata": {"namespace": namespace, "name": name}}),
            );
        }
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let issued = self
            .request(
                Method::POST,
                &path,
                &json!({"spec": {"expirationSeconds": 86_400}}),
            )
            .unwrap();
        let token = issued["status"]["token"].as_str().unwrap();
        let admins = std::fs::read_to_string(&self.kubeconfig).unwrap();
        let kubeconfig = self.new_file("account-", ".kubeconfig");
        std::fs::write(
            &kubeconfig,
            admins.replace(self.token.as_deref().unwrap(), token),
        )
        .unwrap();
        User::from_kubeconfig(&kubeconfig, Some(token.to_owned()))
    }

    /// An empty file with a new name in the folder.
    pub fn new_file(&self, prefix: &str, suffix: &str) -> PathBuf {
        tempfile::Builder::new()
            .prefix(prefix)
            .suffix(suffix)
            .tempfile_in(self.folder())
            .unwrap()
            .keep()
            .unwrap()
            .1
    }

    /// A ready stand-in node, such as `add_node("node-1", "cpu=8,memory=24Gi")`.
    pub fn add_node(&self, name: &str, resources: &str) {
        self.create("node", &kubelet::node(name, resources));
    }

    /// The stand-in kubelet does nothing on a node that is not ready, so its pods stay terminating.
    pub fn set_node_ready(&self, name: &str, ready: bool) {
        self.patch_status(
            "node",
            name,
            &json!({"conditions": [kubelet::ready_condition(ready)]}),
        );
    }

    /// Ends the pod `namespace/name` as its kubelet would.
    #[track_caller]
    pub fn end_pod(&self, name: &str, ending: Ending) {
        self.report(name, |pod| kubelet::ended(pod, ending));
    }

    /// Reports the pod's containers as waiting, for a reason such as `ErrImagePull`.
    #[track_caller]
    pub fn stall_pod(&self, name: &str, reason: &str, message: &str) {
        self.report(name, |pod| kubelet::waiting(pod, reason, message));
    }

    #[track_caller]
    fn report(&self, name: &str, status: impl Fn(&Value) -> Value) {
        self.until_within(
            Duration::from_secs(30),
            &format!("the status of {name} is written"),
            || {
                let pod = self.get("pod", name);
                assert!(!pod.is_null(), "there is no pod {name}");
                block_on(kubelet::report(&self.client(), &pod, status(&pod))).ok()
            },
        );
    }
}

/// True on Kubernetes 1.33, where all that a test of devices can show is that their API is not served.
pub fn has_no_devices(plane: &ControlPlane) -> bool {
    let is_served = plane
        .request(Method::GET, "/apis/resource.k8s.io/v1", &Value::Null)
        .is_ok();
    assert_eq!(is_served, !on_kubernetes_1_33());
    if !is_served {
        eprintln!("NOT RUN: Kubernetes 1.33 has no resource.k8s.io/v1");
    }
    !is_served
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        if let Some(kubelet) = &self.kubelet {
            kubelet.abort();
        }
        let stopped = run(cluster_script().args(["plane", "stop"]).arg(self.folder()));
        if std::thread::panicking() || !stopped.succeeded() {
            self.folder.disable_cleanup(true);
            eprintln!(
                "{}The control plane's logs are in {}",
                stopped.stderr,
                self.folder().display()
            );
        }
    }
}
