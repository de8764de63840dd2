//! `kyarn logs`, and the following of logs that `kyarn submit --wait` shares.

use std::collections::HashSet;
use std::io::{self, Write};
use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::ArgGroup;
use futures::stream::FuturesUnordered;
use futures::{AsyncBufReadExt, AsyncReadExt, StreamExt};
use kube::api::LogParams;

use super::connection::Place;
use super::output;
use crate::client::{Cause, Cluster, Failure, permitted};
use crate::escape::printable;
use crate::view::{App, Container, ContainerState, ids::Id};

const POLL: Duration = Duration::from_millis(500);
const SLOWEST_POLL: Duration = Duration::from_secs(10);
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);
const STREAMS_AT_ONCE: usize = 64;
/// A longer line is passed on in pieces, so that a log without line breaks cannot fill the memory.
const LONGEST_LINE: u64 = 1 << 20;
/// How long the logs of an ended application get to end, since its pods may take their grace period.
const LAST_WORDS: Duration = Duration::from_secs(45);

#[derive(clap::Args)]
#[command(group(ArgGroup::new("target").required(true).multiple(true).args(["app", "application_id", "container_id"])))]
pub struct Args {
    /// The application: its name, namespace/name, or the YARN id of it or of an attempt
    app: Option<String>,
    /// The same, as YARN spells it
    #[arg(
        long,
        visible_alias = "applicationId",
        alias = "applicationAttemptId",
        value_name = "APP",
        conflicts_with = "app"
    )]
    application_id: Option<String>,
    /// Only masters: ALL, the numbers of their attempts, or -1 for the latest
    #[arg(long, value_name = "ATTEMPTS", num_args = 0..=1, default_missing_value = "ALL", value_delimiter = ',',
        allow_negative_numbers = true, value_parser = masters)]
    am: Vec<Masters>,
    /// Only this pod: its container id, or with an application its name
    #[arg(long, visible_alias = "containerId", value_name = "CONTAINER")]
    container_id: Option<String>,
    /// As on YARN. A pod has one log, which ALL, stdout, stderr and syslog all stand for
    #[arg(long, visible_aliases = ["log_files", "logFiles"], value_name = "FILES", value_delimiter = ',', num_args = 1.., value_parser = log_file)]
    log_files: Vec<String>,
    /// Fail unless the application is this user's
    #[arg(long, visible_alias = "appOwner", value_name = "USER")]
    app_owner: Option<String>,
    /// Only the last lines of each log
    #[arg(long, value_name = "LINES")]
    tail: Option<u32>,
    /// Go on, with pods that start later too, until the application ends
    #[arg(short, long)]
    follow: bool,
    /// Print the logs' bytes as they are, with no pod names and nothing escaped
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    place: Place,
}

#[derive(Clone, Copy)]
enum Masters {
    All,
    Latest,
    Attempt(u32),
}

fn masters(text: &str) -> Result<Masters, &'static str> {
    match text {
        "-1" => Ok(Masters::Latest),
        _ if text.eq_ignore_ascii_case("ALL") => Ok(Masters::All),
        _ => text
            .parse()
            .map(Masters::Attempt)
            .map_err(|_| "write ALL, an attempt's number, or -1 for the latest"),
    }
}

fn log_file(name: &str) -> Result<String, &'static str> {
    let is_output = ["stdout", "stderr", "syslog"]
        .iter()
        .any(|it| name.ends_with(it));
    (is_output || ["ALL", ".*"].contains(&name))
        .then(|| name.into())
        .ok_or("a pod has only one log, of its standard output and error together; write ALL, stdout or stderr")
}

impl Args {
    pub async fn run(self, context: Option<String>) -> Result<()> {
        let connection = self.place.connect(context).await?;
        let reference = [&self.app, &self.application_id, &self.container_id]
            .into_iter()
            .flatten()
            .next();
        let reference = reference.map_or("", String::as_str);
        let app = connection.find(reference).await?;
        if let Some(owner) = self
            .app_owner
            .as_ref()
            .filter(|it| app.user.as_ref().is_some_and(|user| user != *it))
        {
            bail!(
                "{} belongs to {}, not to {owner}",
                app.reference(),
                app.user()
            );
        }
        if !self.log_files.is_empty() && !self.log_files.iter().any(|it| it == "ALL") {
            output::remark("A pod has one log, so its standard output and error come together.");
        }
        let is_wanted = |app: &App, pod: &Container| self.selects(reference, app, pod);
        let reader = Reader {
            cluster: &connection.cluster,
            tail: self.tail,
            raw: self.raw,
        };
        let mut pods = connection.cluster.containers(&app).await?;
        if self.follow {
            return reader.follow(app, is_wanted, |_| ()).await.map(drop);
        }
        let others = pods.extract_if(.., |pod| !is_wanted(&app, pod)).count();
        let first = pods.first().cloned();
        pods.retain(|pod| !pod.started.is_empty());
        if pods.is_empty() {
            let why = match first {
                Some(pod) => why_unstarted(&pod),
                None => {
                    let has_history = connection.cluster.has_history().await;
                    why_no_pod(&app, self.container_id.as_deref(), others, has_history)
                }
            };
            bail!(
                "there is no such log of {0}: {why}; see kyarn explain {1}",
                app.reference(),
                app.handle()
            );
        }
        reader.print_all(&app, &pods).await
    }

    fn selects(&self, reference: &str, app: &App, pod: &Container) -> bool {
        let id = Id::parse(reference);
        let is_chosen = |masters: &Masters| match masters {
            Masters::All => true,
            Masters::Latest => app
                .status
                .attempts
                .last()
                .is_some_and(|last| last.number == pod.attempt),
            Masters::Attempt(number) => *number == pod.attempt,
        };
        id.as_ref()
            .and_then(|id| id.attempt)
            .is_none_or(|attempt| attempt == pod.attempt)
            && (id.is_none_or(|id| id.container.is_none()) || pod.is_named(reference))
            && self
                .container_id
                .as_ref()
                .is_none_or(|name| pod.is_named(name))
            && (self.am.is_empty() || (pod.is_master() && self.am.iter().any(is_chosen)))
    }
}

/// `pod` is the first of those that are asked for.
fn why_unstarted(pod: &Container) -> String {
    let state = match (pod.state, &pod.node) {
        (ContainerState::Complete, _) => "ended before it could".into(),
        (_, Some(node)) => format!("is starting on {node}"),
        (_, None) => "waits for a node".to_owned(),
    };
    let detail = pod.diagnostics.as_ref().map(|it| format!(" ({it})"));
    format!(
        "none has started, and pod {} {state}{}",
        pod.pod,
        detail.unwrap_or_default()
    )
}

/// `others` is the number of its pods that were not asked for.
fn why_no_pod(app: &App, pod: Option<&str>, others: usize, has_history: bool) -> String {
    let status = &app.status;
    let mut victims = status.preemptions.iter().filter(|it| it.evicted);
    let victim = victims.rfind(|it| pod.map_or(others == 0, |pod| it.pod == pod));
    let history = match has_history {
        true => "the history has given nothing",
        false => "the cluster has no history",
    };
    match victim {
        Some(victim) => format!(
            "{} was preempted, and its log went with it: {history}",
            victim.pod
        ),
        None if others > 0 => format!(
            "none of its pods is the one asked for, and kyarn container -list {} shows them",
            app.reference()
        ),
        None if status.launch_time.is_some() => {
            format!("its pods have been deleted, and {history}")
        }
        None if status.state.is_final() => {
            format!("it ended as {} before any pod ran", status.state)
        }
        None => "none has started, since it has no pod yet".into(),
    }
}

pub struct Reader<'a> {
    pub cluster: &'a Cluster,
    pub tail: Option<u32>,
    pub raw: bool,
}

/// The log of one container of a pod.
struct Log {
    namespace: String,
    pod: Container,
    container: String,
    label: String,
}

fn logs_of<'a>(app: &'a App, pod: &'a Container) -> impl Iterator<Item = Log> + 'a {
    pod.started.iter().map(|container| Log {
        namespace: app.namespace.clone(),
        pod: pod.clone(),
        container: container.clone(),
        label: if pod.started.len() > 1 {
            format!("{}/{container}", pod.pod)
        } else {
            pod.pod.clone()
        },
    })
}

impl Reader<'_> {
    /// A log that cannot be had, as on a lost node, does not keep back the others.
    async fn print_all(&self, app: &App, pods: &[Container]) -> Result<()> {
        let mut missing = Vec::new();
        for (pod, log) in pods
            .iter()
            .flat_map(|pod| logs_of(app, pod).map(move |log| (pod, log)))
        {
            if !self.raw {
                let node = pod.node.as_deref().unwrap_or_default();
                output::print(&printable(&format!(
                    "==> {} ({} on {node}) <==\n",
                    log.label, pod.container_id
                )))?;
            }
            if let Some(failure) = skippable(self.copy(log, false).await)? {
                missing.push(failure);
            }
        }
        match missing.as_slice() {
            [] => Ok(()),
            [only] => bail!("{only}"),
            [first, others @ ..] => bail!("{first}; {} more could not be read", others.len()),
        }
    }

    /// Prints the logs as they are written, and shows `report` the application as it changes, until it has ended.
    pub async fn follow(
        &self,
        mut app: App,
        is_wanted: impl Fn(&App, &Container) -> bool,
        mut report: impl FnMut(&App),
    ) -> Result<App> {
        let (mut begun, mut streams) = (HashSet::new(), FuturesUnordered::new());
        loop {
            let asked = Instant::now();
            let pods;
            (app, pods) = self.look_again(&app).await?;
            // The more pods there are to list, the less often it is done.
            let pause = (asked.elapsed() * 4).clamp(POLL, SLOWEST_POLL);
            report(&app);
            let logs = pods
                .iter()
                .filter(|pod| is_wanted(&app, pod))
                .flat_map(|pod| logs_of(&app, pod));
            let unread: Vec<_> = logs
                .filter(|log| !begun.contains(&(log.pod.uid.clone(), log.container.clone())))
                .collect();
            let room = STREAMS_AT_ONCE - streams.len();
            let is_last = app.status.state.is_final() && unread.len() <= room;
            for log in unread.into_iter().take(room) {
                begun.insert((log.pod.uid.clone(), log.container.clone()));
                streams.push(self.copy(log, true));
            }
            let copying = async {
                while let Some(result) = streams.next().await {
                    skippable(result)?.inspect(|failure| output::remark(&failure.message));
                }
                if is_last {
                    anyhow::Ok(())
                } else {
                    std::future::pending().await
                }
            };
            tokio::time::timeout(if is_last { LAST_WORDS } else { pause }, copying)
                .await
                .unwrap_or(Ok(()))?;
            if is_last {
                return Ok(app);
            }
        }
    }

    /// Sits out a restart of the API server, which a long job may well see. A user who may not list pods gets none.
    async fn look_again(&self, app: &App) -> Result<(App, Vec<Container>), Failure> {
        let mut lost: Option<Instant> = None;
        loop {
            let look = async {
                let app = self.cluster.reread(app).await?;
                let pods = permitted(self.cluster.containers(&app).await)?;
                Ok::<_, Failure>((app, pods.unwrap_or_default()))
            };
            match look.await {
                Err(failure) if lost.is_none() && failure.cause == Cause::Unreachable => {
                    output::remark(&format!("Trying again: {failure}"));
                    lost = Some(Instant::now());
                }
                // A server that is starting refuses everybody until it has read their rights.
                Err(failure)
                    if failure.cause != Cause::NotFound
                        && lost.is_some_and(|at| at.elapsed() < LONGEST_OUTAGE) => {}
                result => return result,
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn copy(&self, log: Log, follow: bool) -> Result<()> {
        let tail_lines = self.tail.map(i64::from);
        let params = LogParams {
            container: Some(log.container),
            follow,
            tail_lines,
            ..LogParams::default()
        };
        let mut stream = pin!(
            self.cluster
                .log_of(&log.namespace, &log.pod, &params)
                .await?
        );
        let prefix = if follow {
            format!("[{}] ", log.label)
        } else {
            String::new()
        };
        let mut line = Vec::new();
        loop {
            line.clear();
            let read = stream
                .as_mut()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)
                .await;
            let cut_off = |error| {
                Failure::new(
                    Cause::Unreachable,
                    format!("the log of {} broke off: {error}", log.label),
                )
            };
            if read.map_err(cut_off)? == 0 {
                return Ok(());
            } else if self.raw {
                io::stdout().write_all(&line).context("cannot print")?;
            } else {
                let text = String::from_utf8_lossy(&line);
                output::print(&format!(
                    "{prefix}{}\n",
                    printable(text.trim_end_matches(['\r', '\n']))
                ))?;
            }
        }
    }
}

/// Separates the failure to read one log from a failure to print, which ends the command.
fn skippable(result: Result<()>) -> Result<Option<Failure>> {
    result.err().map(anyhow::Error::downcast).transpose()
}
