//! A cluster with a gateway, and a master whose every call a test makes.

use std::collections::BTreeMap;
use std::ops::Deref;

use kyarn::hadoop::messages::*;
use kyarn::hadoop::rpc::Auth;
use kyarn::hadoop::{Credentials, Exception};
use kyarn::launcher::protocol::{self, Caller, Confirmed, Fetched, Finished, Launch};
use serde_json::{Value, json};

use crate::support::{ControlPlane, Gateway, Operator, Speaker};

pub const SECRET_WORD: &str = "swordfish";
/// What each earlier container of its pod adds to a container's number.
const TURN: i64 = 1_000_000;

pub struct Stage {
    pub gateway: Gateway,
    pub operator: Operator,
    pub plane: ControlPlane,
}

impl Deref for Stage {
    type Target = ControlPlane;

    fn deref(&self) -> &ControlPlane {
        &self.plane
    }
}

pub fn size(megabytes: i64) -> Option<Resource> {
    Some(Resource {
        memory: Some(megabytes),
        virtual_cores: Some(1),
        ..Default::default()
    })
}

pub fn context(command: &str) -> Option<ContainerLaunchContext> {
    Some(ContainerLaunchContext {
        command: vec![command.into()],
        ..Default::default()
    })
}

/// For containers of a gibibyte, at priority 1.
pub fn ask(name: &str, count: i32) -> ResourceRequest {
    ResourceRequest {
        priority: Some(Priority { priority: Some(1) }),
        resource_name: Some(name.into()),
        capability: size(1024),
        num_containers: Some(count),
        ..Default::default()
    }
}

pub fn asking(ask: impl Into<Vec<ResourceRequest>>) -> AllocateRequest {
    AllocateRequest {
        ask: ask.into(),
        ..Default::default()
    }
}

pub fn name_of(id: ApplicationId) -> String {
    format!(
        "default/application-{}-{:04}",
        id.cluster_timestamp(),
        id.id()
    )
}

impl Stage {
    /// Three nodes of 4 CPUs and 8 GiB, whose addresses are 127.0.0.1, 2 and 3. Authentication is simple.
    pub fn start(manifests: &str, flags: &[&str]) -> Stage {
        Stage::with_nodes(3, manifests, &[&["--auth=simple"], flags].concat())
    }

    pub fn with_nodes(count: u32, manifests: &str, flags: &[&str]) -> Stage {
        let plane = ControlPlane::builder().for_gateway(&["other"]).start();
        for number in 1..=count {
            let name = format!("node-{number}");
            plane.add_node(&name, "cpu=4,memory=8Gi");
            let address = json!({"type": "InternalIP", "address": format!("127.0.0.{number}")});
            plane.patch_status("node", &name, &json!({"addresses": [address]}));
        }
        if !manifests.is_empty() {
            plane.apply(manifests);
        }
        Stage {
            operator: plane.operator(),
            gateway: plane.gateway(flags),
            plane,
        }
    }

    pub fn speaker(&self, protocol: &'static str, auth: Auth) -> Speaker {
        Speaker {
            address: self.gateway.address,
            protocol,
            auth,
        }
    }

    pub fn client(&self, user: &str) -> Speaker {
        self.speaker(CLIENT_PROTOCOL, Auth::Simple(user.into()))
    }

    /// With a new id, and a master that asks for little.
    pub fn submission(&self, user: &str) -> ApplicationSubmissionContext {
        let new: GetNewApplicationResponse = self.client(user).call("getNewApplication", &());
        ApplicationSubmissionContext {
            application_id: new.application_id,
            application_name: Some("Pi & <e>".into()),
            application_type: Some("SPARK".into()),
            am_container_spec: context(SECRET_WORD),
            resource: size(100),
            ..Default::default()
        }
    }

    pub fn try_submit(
        &self,
        user: &str,
        submission: &ApplicationSubmissionContext,
    ) -> Result<(), Exception> {
        let request = SubmitApplicationRequest {
            application_submission_context: Some(submission.clone()),
        };
        self.client(user).try_call("submitApplication", &request)
    }

    #[track_caller]
    pub fn submit(&self, edit: impl FnOnce(&mut ApplicationSubmissionContext)) -> ApplicationId {
        let mut submission = self.submission("mira");
        edit(&mut submission);
        self.try_submit("mira", &submission).unwrap();
        submission.application_id.unwrap()
    }

    pub fn report(&self, id: ApplicationId) -> ApplicationReport {
        self.report_for("mira", id)
    }

    pub fn report_for(&self, user: &str, id: ApplicationId) -> ApplicationReport {
        let request = GetApplicationReportRequest {
            application_id: Some(id),
        };
        let response: GetApplicationReportResponse =
            self.client(user).call("getApplicationReport", &request);
        response.application_report.unwrap()
    }

    #[track_caller]
    pub fn await_state(&self, id: ApplicationId, state: YarnApplicationState) -> ApplicationReport {
        self.until(&format!("the application is {state:?}"), || {
            Some(self.report(id)).filter(|report| report.yarn_application_state() == state)
        })
    }

    pub fn pods(&self, id: ApplicationId, role: &str) -> Vec<Value> {
        let name = name_of(id).replace("default/", "");
        self.list(
            "pod",
            &format!("kyarn.io/application={name},kyarn.io/role={role}"),
        )
    }

    pub fn launcher(&self, id: ApplicationId) -> Speaker {
        self.speaker(
            protocol::PROTOCOL,
            Auth::Token(self.launch_token(&name_of(id))),
        )
    }

    /// Plays the launcher of the attempt's master, once its pod runs. The master has yet to register.
    #[track_caller]
    pub fn launch_master(&self, id: ApplicationId, attempt: u32) -> Master {
        let pod = self.until("the master's pod runs", || {
            let mut pods = self.pods(id, "master").into_iter();
            pods.find(|pod| {
                pod["metadata"]["labels"]["kyarn.io/attempt"] == *attempt.to_string()
                    && is_running(pod)
            })
        });
        self.patch_status("pod", &pod_name(&pod), &json!({"podIP": "127.0.0.9"}));
        let launcher = self.launcher(id);
        let launch = run_launcher(&launcher, &pod).unwrap();
        let credentials =
            Credentials::from_bytes(launch.context.as_ref().unwrap().tokens()).unwrap();
        let token = credentials.tokens.into_values().next().unwrap();
        Master {
            pod: pod_name(&pod),
            launch,
            ..self.unmanaged_master(id, token)
        }
    }

    pub fn unmanaged_master(&self, id: ApplicationId, token: kyarn::hadoop::Token) -> Master {
        Master {
            id,
            pod: String::new(),
            launch: Launch::default(),
            launcher: self.launcher(id),
            scheduler: self.speaker(MASTER_PROTOCOL, Auth::Token(token)),
            node_manager: None,
            node_manager_address: self.gateway.node_manager,
            last: AllocateResponse::default(),
            granted: Vec::new(),
            ended: Vec::new(),
            launchers: BTreeMap::new(),
        }
    }

    /// A new application whose master has registered.
    #[track_caller]
    pub fn master(&self, edit: impl FnOnce(&mut ApplicationSubmissionContext)) -> Master {
        let mut master = self.launch_master(self.submit(edit), 1);
        master.register();
        master
    }
}

pub fn is_running(pod: &Value) -> bool {
    pod["status"]["phase"] == "Running" && pod["metadata"]["deletionTimestamp"].is_null()
}

pub fn pod_name(pod: &Value) -> String {
    format!("default/{}", pod["metadata"]["name"].as_str().unwrap())
}

pub fn caller(pod: &Value) -> Caller {
    Caller {
        pod: pod["metadata"]["name"].as_str().unwrap().into(),
        pod_uid: pod["metadata"]["uid"].as_str().unwrap().into(),
        turn: 0,
    }
}

/// As a launcher does, it calls again when the gateway is away. `None` if it is turned down, or the gateway stays away.
fn run_launcher(launcher: &Speaker, pod: &Value) -> Option<Launch> {
    fn call<R: prost::Message + Default>(
        launcher: &Speaker,
        method: &str,
        pod: &Value,
    ) -> Option<R> {
        let answer = crate::support::poll(crate::support::PATIENCE, || {
            launcher.reach(method, &caller(pod)).ok()
        });
        answer?.ok()
    }
    let launch = loop {
        if let Some(launch) = call::<Fetched>(launcher, protocol::FETCH, pod)?.launch {
            break launch;
        }
    };
    call::<Confirmed>(launcher, protocol::CONFIRM, pod).map(|_| launch)
}

pub struct Master {
    pub id: ApplicationId,
    pub pod: String,
    pub launch: Launch,
    pub launcher: Speaker,
    pub scheduler: Speaker,
    pub node_manager: Option<Speaker>,
    node_manager_address: std::net::SocketAddr,
    /// The last reply that it took in, and all that it has been told.
    pub last: AllocateResponse,
    pub granted: Vec<Container>,
    pub ended: Vec<ContainerStatus>,
    /// By pod.
    launchers: BTreeMap<String, std::thread::JoinHandle<Option<Launch>>>,
}

impl Master {
    #[track_caller]
    pub fn register(&mut self) -> RegisterApplicationMasterResponse {
        let request = RegisterApplicationMasterRequest {
            host: Some("master.example".into()),
            rpc_port: Some(4040),
            ..Default::default()
        };
        let response: RegisterApplicationMasterResponse =
            self.scheduler.call("registerApplicationMaster", &request);
        self.take_in(AllocateResponse {
            nm_tokens: response.nm_tokens_from_previous_attempts.clone(),
            ..Default::default()
        });
        response
    }

    /// A heartbeat whose reply is not taken in.
    pub fn try_allocate(
        &self,
        mut request: AllocateRequest,
    ) -> Result<AllocateResponse, Exception> {
        request.response_id = self.last.response_id;
        self.scheduler.try_call("allocate", &request)
    }

    #[track_caller]
    pub fn allocate(&mut self, request: AllocateRequest) {
        let response = self.try_allocate(request).unwrap();
        self.take_in(response);
    }

    pub fn take_in(&mut self, response: AllocateResponse) {
        self.granted.extend(response.allocated_containers.clone());
        self.ended
            .extend(response.completed_container_statuses.clone());
        if let Some(token) = response.nm_tokens.first().and_then(|it| it.token.clone()) {
            self.node_manager = Some(Speaker {
                address: self.node_manager_address,
                protocol: CONTAINER_PROTOCOL,
                auth: Auth::Token(token.into()),
            });
        }
        self.last = response;
    }

    /// Gives each running pod of its containers a launcher.
    pub fn tend_pods(&mut self, stage: &Stage) {
        for pod in stage
            .pods(self.id, "container")
            .into_iter()
            .filter(is_running)
        {
            let launcher = self.launcher.clone();
            let entry = self.launchers.entry(pod_name(&pod));
            entry.or_insert_with(|| std::thread::spawn(move || run_launcher(&launcher, &pod)));
        }
    }

    #[track_caller]
    pub fn beat_until(&mut self, stage: &Stage, what: &str, holds: impl Fn(&Master) -> bool) {
        stage.eventually(what, || {
            self.tend_pods(stage);
            self.allocate(AllocateRequest::default());
            holds(self)
        });
    }

    /// Asks, and returns the `count` containers that are then granted.
    #[track_caller]
    pub fn obtain(
        &mut self,
        stage: &Stage,
        request: AllocateRequest,
        count: usize,
    ) -> Vec<Container> {
        let before = self.granted.len();
        self.allocate(request);
        self.beat_until(stage, "the containers are granted", |it| {
            it.granted.len() >= before + count
        });
        assert_eq!(self.granted.len(), before + count);
        self.granted[before..].to_vec()
    }

    pub fn pod_of(&self, container: &Container) -> String {
        let id = container.id.unwrap();
        format!(
            "{}-{}-{}",
            name_of(self.id),
            id.app_attempt_id.unwrap().attempt_id(),
            id.id() - turn_of(container) * TURN
        )
    }

    /// Plays the launcher of a container that has succeeded. Whether it is to stay, in which case it calls again.
    #[track_caller]
    pub fn finish(&mut self, stage: &Stage, container: &Container) -> bool {
        let pod = self.pod_of(container);
        let caller = Caller {
            turn: turn_of(container) as u32,
            ..caller(&stage.get("pod", &pod))
        };
        let Finished { stay } = self.launcher.call(protocol::FINISH, &caller);
        if stay {
            self.launchers.remove(&pod);
        }
        stay
    }

    /// Returns what the container's launcher was given.
    #[track_caller]
    pub fn start(&mut self, container: &Container, command: &str) -> Launch {
        let request = starting(container, command);
        let response: StartContainersResponse = self
            .node_manager
            .as_ref()
            .unwrap()
            .call("startContainers", &request);
        assert_eq!(response.succeeded_requests, [container.id.unwrap()]);
        let pod = self.pod_of(container);
        let launcher = self.launchers.insert(pod, std::thread::spawn(|| None));
        launcher.unwrap().join().unwrap().unwrap()
    }

    /// Heartbeats until it hears of the container's end, which it must hear of once.
    #[track_caller]
    pub fn await_end(&mut self, stage: &Stage, container: &Container) -> ContainerStatus {
        let is_its = |status: &&ContainerStatus| status.container_id == container.id;
        self.beat_until(stage, "the container's end is reported", |it| {
            it.ended.iter().any(|it| is_its(&it))
        });
        let reports: Vec<_> = self.ended.iter().filter(is_its).collect();
        assert_eq!(reports.len(), 1);
        reports[0].clone()
    }

    #[track_caller]
    pub fn unregister(&self, status: FinalApplicationStatus, diagnostics: &str) {
        let request = FinishApplicationMasterRequest {
            final_application_status: Some(status.into()),
            diagnostics: Some(diagnostics.into()),
            tracking_url: None,
        };
        let response: FinishApplicationMasterResponse =
            self.scheduler.call("finishApplicationMaster", &request);
        assert!(response.is_unregistered());
    }
}

pub fn starting(container: &Container, command: &str) -> StartContainersRequest {
    StartContainersRequest {
        start_container_request: vec![StartContainerRequest {
            container_launch_context: context(command),
            container_token: container.container_token.clone(),
        }],
    }
}

fn turn_of(container: &Container) -> i64 {
    container.id.unwrap().id() % (1 << 40) / TURN
}

pub fn host(container: &Container) -> &str {
    container.node_id.as_ref().unwrap().host()
}
