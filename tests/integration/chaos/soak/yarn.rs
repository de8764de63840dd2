//! A YARN job through the gateway. Its client, its masters and its launchers are played here, and call again as
//! Hadoop's do.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::{self, JoinHandle, sleep};
use std::time::Duration;

use http::Method;
use kyarn::hadoop::messages::*;
use kyarn::hadoop::rpc::Auth;
use kyarn::hadoop::{Credentials, Exception};
use kyarn::launcher::protocol::{self, Confirmed, Fetched, Launch};
use prost::Message;
use serde_json::{Value, json};

use crate::chaos::load::is_final;
use crate::faults::work::text;
use crate::gateway::stage::{ask, caller, context, is_running, name_of, size, starting};
use crate::support::{Gateway, Speaker, User, poll};

const PAUSE: Duration = Duration::from_millis(500);
const LONGEST_JOB: Duration = Duration::from_secs(300);

pub struct Job {
    shared: Arc<Shared>,
    thread: JoinHandle<()>,
}

struct Shared {
    admin: User,
    address: SocketAddr,
    node_manager: SocketAddr,
    tasks: usize,
    name: OnceLock<String>,
    books: Mutex<Books>,
}

#[derive(Debug, Default)]
struct Books {
    /// The UIDs of its pods that run.
    running: HashSet<String>,
    granted: HashSet<ContainerId>,
    /// The command that was run in each container, by the container's id.
    launched: HashMap<String, String>,
    /// Like MapReduce's, a new master knows them.
    done: BTreeSet<usize>,
    last_error: String,
}

impl Job {
    pub fn start(admin: &User, gateway: &Gateway, queue: &'static str, tasks: usize) -> Job {
        let shared = Arc::new(Shared {
            admin: admin.clone(),
            address: gateway.address,
            node_manager: gateway.node_manager,
            tasks,
            name: OnceLock::new(),
            books: Mutex::default(),
        });
        let own = shared.clone();
        let thread = thread::spawn(move || own.run(queue));
        Job { shared, thread }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.shared.name.get().is_some_and(|own| own == name)
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    /// Fails if the job did. Returns how many containers it ran.
    pub fn join(self) -> usize {
        self.thread.join().expect("a YARN job has gone wrong");
        self.shared.books().launched.len()
    }
}

impl Shared {
    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    fn speaker(&self, protocol: &'static str, auth: Auth) -> Speaker {
        Speaker {
            address: self.address,
            protocol,
            auth,
        }
    }

    fn get(&self, path: &str) -> Option<Value> {
        self.admin.request(Method::GET, path, &Value::Null).ok()
    }

    /// With one attempt, so that it fails if it is charged for a fault.
    fn submit(&self, queue: &str) -> String {
        let client = self.speaker(CLIENT_PROTOCOL, Auth::Simple("mira".into()));
        let new = poll(LONGEST_JOB, || client.reach("getNewApplication", &()).ok());
        let new: GetNewApplicationResponse = new.unwrap().unwrap();
        let name = name_of(new.application_id.unwrap());
        self.name.set(name.clone()).unwrap();
        let request = SubmitApplicationRequest {
            application_submission_context: Some(ApplicationSubmissionContext {
                application_id: new.application_id,
                queue: Some(queue.into()),
                am_container_spec: context("lead"),
                resource: size(1024),
                max_app_attempts: Some(1),
                ..Default::default()
            }),
        };
        let answer = poll(LONGEST_JOB, || {
            client.reach::<()>("submitApplication", &request).ok()
        });
        answer.unwrap().unwrap();
        name.replace("default/", "")
    }

    /// Gives each pod that runs a launcher, until the application has ended.
    fn run(self: Arc<Self>, queue: &str) {
        let name = self.submit(queue);
        let pods = format!(
            "/api/v1/namespaces/default/pods?labelSelector=kyarn.io/application={name}&fieldSelector=status.phase=Running"
        );
        let path = format!("/apis/kyarn.io/v1alpha1/namespaces/default/applications/{name}");
        let secret = format!("/api/v1/namespaces/default/secrets/{name}");
        let secret = poll(LONGEST_JOB, || self.get(&secret)).unwrap();
        let launcher = self.speaker(
            protocol::PROTOCOL,
            Auth::Token(User::launch_token_in(&secret)),
        );
        let mut launchers: HashMap<String, Option<JoinHandle<()>>> = HashMap::new();
        let application = poll(LONGEST_JOB, || {
            sleep(PAUSE);
            let list = self.get(&pods)?;
            let running = list["items"].as_array()?.iter().filter(|it| is_running(it));
            self.books().running = running.clone().map(|pod| uid(pod).into()).collect();
            for pod in running {
                launchers.entry(uid(pod).into()).or_insert_with(|| {
                    let (this, launcher, pod) = (self.clone(), launcher.clone(), pod.clone());
                    Some(thread::spawn(move || _ = this.launch(&launcher, &pod)))
                });
            }
            for thread in launchers.values_mut() {
                if let Some(ended) = thread.take_if(|it| it.is_finished()) {
                    ended.join().expect("a master or a launcher has gone wrong");
                }
            }
            let is_idle = self.books().running.is_empty();
            is_idle.then(|| self.get(&path))?.filter(is_final)
        });
        let books = self.books();
        let status =
            &application.unwrap_or_else(|| panic!("{name} never ends: {books:#?}"))["status"];
        assert_eq!(status["finalStatus"], "SUCCEEDED", "{name}: {status:#}");
        assert_eq!(books.done.len(), self.tasks, "{name}: {books:#?}");
    }

    /// Tries until there is an outcome. `None` once the pod has stopped, and with it whatever ran there.
    fn insist<T>(&self, pod: &Value, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        while self.books().running.contains(uid(pod)) {
            if let Some(outcome) = attempt() {
                return Some(outcome);
            }
            sleep(PAUSE);
        }
        None
    }

    /// Any failure is a reason to call again, except that the master must register.
    fn call<R: Message + Default>(
        &self,
        pod: &Value,
        (speaker, method): (&Speaker, &str),
        request: &impl Message,
    ) -> Option<Result<R, Exception>> {
        self.insist(pod, || {
            let error = match speaker.reach(method, request) {
                Ok(Err(refusal)) if !refusal.class.ends_with("NotRegisteredException") => {
                    refusal.message
                }
                Ok(answer) => return Some(answer),
                Err(error) => error.to_string(),
            };
            self.books().last_error = format!("{method}: {error}");
            None
        })
    }

    fn patch(&self, pod: &Value, part: &str, patch: &Value) -> Option<Value> {
        let path = format!(
            "/api/v1/namespaces/default/pods/{}{part}",
            text(pod, "/metadata/name")
        );
        self.insist(pod, || self.admin.request(Method::PATCH, &path, patch).ok())
    }

    fn launch(&self, launcher: &Speaker, pod: &Value) -> Option<Value> {
        let launch: Launch = self.insist(pod, || {
            self.call::<Fetched>(pod, (launcher, protocol::FETCH), &caller(pod))?
                .unwrap()
                .launch
        })?;
        self.call::<Confirmed>(pod, (launcher, protocol::CONFIRM), &caller(pod))?
            .unwrap();
        let context = launch.context.unwrap();
        let earlier =
            (self.books().launched).insert(launch.container_id.clone(), context.command.concat());
        assert_eq!(earlier, None, "{} has run twice", launch.container_id);
        if launch.is_master {
            self.patch(pod, "/status", &json!({"status": {"podIP": "127.0.0.9"}}))?;
            let tokens = Credentials::from_bytes(context.tokens()).unwrap().tokens;
            let token = tokens.into_values().next().unwrap();
            self.lead(pod, &self.speaker(MASTER_PROTOCOL, Auth::Token(token)))?;
        }
        // The stand-in kubelet then ends it with 0.
        self.patch(
            pod,
            "",
            &json!({"metadata": {"annotations": {"sim.kyarn.io/runs-for": "1s"}}}),
        )
    }

    /// Runs each task until it has succeeded, in one container at a time.
    fn lead(&self, pod: &Value, scheduler: &Speaker) -> Option<()> {
        let register = || {
            let request = RegisterApplicationMasterRequest::default();
            self.call::<()>(pod, (scheduler, "registerApplicationMaster"), &request)
                .map(Result::unwrap)
        };
        register()?;
        let (mut response_id, mut at_work) = (None, HashMap::new());
        while self.books().done.len() < self.tasks {
            sleep(PAUSE);
            let done = self.books().done.clone();
            let is_open =
                |task: &usize| !done.contains(task) && at_work.values().all(|it| it != task);
            let mut open: Vec<_> = (0..self.tasks).filter(is_open).collect();
            let request = AllocateRequest {
                ask: vec![ask("*", open.len() as i32)],
                response_id,
                ..Default::default()
            };
            let Ok(reply) =
                self.call::<AllocateResponse>(pod, (scheduler, "allocate"), &request)?
            else {
                register()?;
                response_id = None;
                continue;
            };
            response_id = reply.response_id;
            for container in &reply.allocated_containers {
                let id = container.id.unwrap();
                assert!(self.books().granted.insert(id), "{id:?} is granted twice");
                let task = open.pop().expect("more is granted than was asked for");
                at_work.insert(id, task);
                let node_manager = Speaker {
                    address: self.node_manager,
                    protocol: CONTAINER_PROTOCOL,
                    auth: Auth::Token(reply.nm_tokens[0].token.clone().unwrap().into()),
                };
                let request = starting(container, &command(task, id));
                self.call::<()>(pod, (&node_manager, "startContainers"), &request)?
                    .unwrap();
            }
            for end in &reply.completed_container_statuses {
                let id = end.container_id.unwrap();
                let task = at_work.remove(&id);
                let task =
                    task.unwrap_or_else(|| panic!("{end:?} is told twice, or was never granted"));
                let mut books = self.books();
                if end.exit_status() == 0 {
                    let has_run = books.launched.values().any(|it| *it == command(task, id));
                    assert!(has_run, "{end:?} has succeeded without running");
                    books.done.insert(task);
                }
            }
        }
        let request = FinishApplicationMasterRequest {
            final_application_status: Some(FinalApplicationStatus::Succeeded.into()),
            ..Default::default()
        };
        self.call::<()>(pod, (scheduler, "finishApplicationMaster"), &request)
            .map(Result::unwrap)
    }
}

fn command(task: usize, container: ContainerId) -> String {
    format!("task {task} in {container:?}")
}

fn uid(pod: &Value) -> &str {
    text(pod, "/metadata/uid")
}
