//! All that the gateway's calls share, and the tasks that keep it current.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::args::Args;
use super::issued::Issued;
use super::job::{Job, JobPod};
use super::jobs::{Handle, Jobs};
use super::keys::Keys;
use super::logins::Logins;
use super::pods::{MARK, PodMaker};
use super::surroundings::Conventions;
use super::survey::Survey;
use super::tokens::{AppKey, AttemptKey};
use super::turns::Turns;
use crate::api::MEMORY;
use crate::client::{self, Change, Cluster, Failure, HistoryUse};
use crate::hadoop::Exception;
use crate::hadoop::rpc::Fault;
use crate::view::App;

const WRITES: usize = 64;
/// How many pods of a deleted application are looked through for a container.
const PAST_PODS: usize = 5000;
/// How long a call waits for the API server. Its caller then calls again.
const PATIENCE: Duration = Duration::from_secs(40);

pub struct Server {
    pub args: Args,
    pub cluster: Cluster,
    /// The same with the history, which nothing that runs ever waits for.
    pub past: Cluster,
    pub keys: Keys,
    pub logins: Logins,
    pub pod_maker: PodMaker,
    pub survey: Survey,
    pub jobs: Jobs,
    pub issued: Issued,
    pub write_turns: Semaphore,
    /// By user, and for launchers by application.
    pub turns: Turns,
}

/// Gives the first list's outcome to whoever waits for it. Later failures are only logged: the last state stands.
struct FirstList(Option<oneshot::Sender<client::Result<()>>>);

impl FirstList {
    fn report(&mut self, outcome: client::Result<()>) {
        match (self.0.take(), outcome) {
            (Some(waiter), outcome) => drop(waiter.send(outcome)),
            (None, Err(failure)) => tracing::warn!("{failure}"),
            (None, Ok(())) => {}
        }
    }
}

impl Server {
    /// Each new job comes out of the receiver.
    pub async fn new(
        args: Args,
        cluster: Cluster,
    ) -> Result<(Server, mpsc::UnboundedReceiver<(AppKey, Handle)>)> {
        let pod_maker = PodMaker::new(&args)?;
        let keys = Keys::claim(&cluster, &args.state_secret).await?;
        let conventions = Conventions {
            node_address: args.node_address,
            node_port: args.node_port,
            agent_port: args.agent_port,
            memory_step: args.min_memory.amount(MEMORY),
        };
        let (opened, new_jobs) = mpsc::unbounded_channel();
        let server = Server {
            logins: Logins::start(cluster.client(), &args.namespace).await?,
            survey: Survey::start(&cluster, conventions).await?,
            jobs: Jobs::new(opened),
            issued: Issued::new(keys.cluster_timestamp, keys.earlier_timestamps.clone()),
            write_turns: Semaphore::new(WRITES),
            turns: Turns::default(),
            past: cluster.clone().with_history(HistoryUse {
                most_pods: PAST_PODS,
                warn: |_| (),
            }),
            args,
            cluster,
            keys,
            pod_maker,
        };
        Ok((server, new_jobs))
    }

    /// Returns once all is listed. Applications come first, since the pods of an unknown one are stopped.
    pub async fn watch(self: &Arc<Self>, namespace: &str, tasks: &mut JoinSet<()>) -> Result<()> {
        let (listed, first) = oneshot::channel();
        let (server, place, mut list) =
            (self.clone(), namespace.to_owned(), FirstList(Some(listed)));
        let tell = move |change: Change<App>| match change {
            Change::Listed(apps) => list.report(
                apps.map(|apps| server.jobs.observe_all(&place, apps.into_iter().collect())),
            ),
            Change::Applied(_, app) => server.jobs.observe(app),
            Change::Deleted(_, app) => server.jobs.forget(&app),
        };
        tasks.spawn(self.cluster.clone().follow_apps(namespace.into(), tell));
        first.await??;

        let (listed, first) = oneshot::channel();
        let (server, place, mut list) =
            (self.clone(), namespace.to_owned(), FirstList(Some(listed)));
        let tell = move |change: Change<JobPod>| match change {
            Change::Listed(pods) => list.report(pods.map(|pods| {
                (server.jobs).observe_all_pods(&place, pods.into_iter().map(|(_, pod)| pod));
            })),
            Change::Applied(_, pod) => server.jobs.observe_pod(&place, &pod, false),
            Change::Deleted(_, pod) => server.jobs.observe_pod(&place, &pod, true),
        };
        let mark = format!("{}={}", MARK.0, MARK.1);
        tasks.spawn(
            self.cluster
                .clone()
                .follow_pods(namespace.into(), mark, tell),
        );
        Ok(first.await??)
    }

    /// The job of an attempt that has not ended, and its application.
    pub fn attempt(&self, attempt: &AttemptKey) -> Result<(Handle, Arc<App>), Exception> {
        let job = self.jobs.job(&attempt.app);
        let job = job.ok_or_else(|| Exception::attempt_not_found("its application has ended"))?;
        let app = job.borrow().check_attempt(attempt.number)?;
        Ok((job, app))
    }
}

/// Whether the job came to be so within the time.
pub async fn within(time: Duration, job: &Handle, holds: impl FnMut(&Job) -> bool) -> bool {
    timeout(time, job.subscribe().wait_for(holds)).await.is_ok()
}

/// Waits for the job to be so, or has the caller call again.
pub async fn until(job: &Handle, holds: impl FnMut(&Job) -> bool) -> Result<(), Fault> {
    let has_come = within(PATIENCE, job, holds).await;
    has_come.then_some(()).ok_or(Fault::Close)
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Fault {
        match failure.is_passing {
            true => {
                tracing::warn!("{failure}");
                Fault::Close
            }
            false => Exception::yarn(failure.message).into(),
        }
    }
}
