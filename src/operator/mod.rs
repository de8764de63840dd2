//! Drives the engine from a real cluster.
//!
//! ```text
//!  I/O thread:     watch (one per kind) ──┐                ┌──► writer ──► API server
//!                  server (probes) ───────┤ inputs         │ requests │
//!  engine thread:                         └──► driver ─────┘          │
//!                                                 ▲─────── outcomes ──┘
//! ```
//!
//! A *term* is one engine with its watches and its writer. It begins as a standby, may come to lead, and ends when
//! what the engine believes can no longer be trusted. The next term starts from nothing, as a new process would.

mod api;
mod backlog;
mod calls;
mod clock;
mod decode;
mod driver;
mod handover;
mod kinds;
mod known;
mod lease;
mod metrics;
mod preflight;
mod queue_metrics;
mod server;
mod spool;
mod summary;
mod tenure;
mod term;
mod user_metrics;
mod watch;
mod writer;

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::{JoinSet, LocalSet};
use tokio::time::timeout;
use tracing::{info, warn};
use tracing_subscriber::EnvFilter;

use self::api::Api;
use self::driver::Input;
use self::handover::Handover;
use self::known::Known;
use self::lease::Elector;
use self::metrics::Metrics;
use self::spool::Spool;
use self::tenure::Tenure;
use self::term::Term;
use crate::api::Span;
use crate::constraints::is_evaluating_selector;
use crate::signal::stop_signal;
use crate::time::Time;

/// How long writes in flight may take to end at shutdown.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);
/// How long the exit waits for a stream that nobody reads.
const OUTPUT_GRACE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// Serve /healthz, /readyz and /metrics on this address, such as 127.0.0.1:8080
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// Also report usage by user, with series of their own for at most this many users
    #[arg(long, value_name = "USERS", default_value_t = 0)]
    user_metrics: usize,
    /// The namespace of the Lease that elects the leader [default: that of the context, or of this pod]
    #[arg(long, value_name = "NAMESPACE", value_parser = object_name)]
    lease_namespace: Option<String>,
    /// The name of that Lease
    #[arg(long, value_name = "NAME", default_value = "kyarn", value_parser = object_name)]
    lease_name: String,
    /// How long a silent leader keeps the Lease. Time-outs of requests and watches grow with it
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = lease_duration)]
    lease_duration: Duration,
    /// Lead at once, with no Lease. Safe only if no other operator runs
    #[arg(long, conflicts_with_all = ["lease_namespace", "lease_name"])]
    no_leader_election: bool,
    /// The namespace of `kyarn history`, in which to leave it what is deleted [default: there is no history]
    #[arg(long, value_name = "NAMESPACE", value_parser = object_name)]
    history_namespace: Option<String>,
    /// How long records wait in the cluster for a history that is down
    #[arg(
        long,
        value_name = "DURATION",
        default_value = "24h",
        requires = "history_namespace"
    )]
    history_hold: Span,
}

fn object_name(text: &str) -> Result<String, &'static str> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c);
    let valid = text.starts_with(char::is_alphanumeric) && text.chars().all(allowed);
    valid
        .then(|| text.into())
        .ok_or("use lower-case letters, digits, '-' and '.'")
}

fn lease_duration(text: &str) -> anyhow::Result<Duration> {
    let duration = text.parse::<Span>()?.0;
    let valid = duration.subsec_nanos() == 0 && (2..=3600).contains(&duration.as_secs());
    anyhow::ensure!(valid, "use whole seconds, from 2s to 1h");
    Ok(duration)
}

pub fn run(args: Args, context: Option<String>) -> anyhow::Result<()> {
    let metrics = Metrics::default();
    let log = Spool::start(
        "standard error",
        io::stderr(),
        metrics.dropped_lines("stderr"),
    )?;
    // Standard output holds nothing else.
    let summaries = Spool::start(
        "standard output",
        io::stdout(),
        metrics.dropped_lines("stdout"),
    )?;
    start_logging(log.clone());
    exit_on_panic();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let operating = operate(args, context, metrics, summaries.clone());
    let result = LocalSet::new().block_on(&runtime, operating);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    summaries.finish(OUTPUT_GRACE);
    log.finish(OUTPUT_GRACE);
    result
}

async fn operate(
    args: Args,
    context: Option<String>,
    metrics: Metrics,
    summaries: Spool,
) -> anyhow::Result<()> {
    let config = preflight::load_config(context).await?;
    let namespace = args
        .lease_namespace
        .unwrap_or_else(|| config.default_namespace.clone());
    let api = Api::new(config, args.lease_duration, metrics.clone())?;
    preflight::check(&api).await?;

    let inputs = driver::spawn(metrics, summaries, args.listen.is_some(), args.user_metrics)?;
    if let Some(address) = args.listen {
        server::spawn(address, inputs.clone()).await?;
    }
    let handover = (args.history_namespace)
        .map(|namespace| Handover::start(api.clone(), namespace, args.history_hold.0));
    let mut stopped = pin!(stop_signal()?);
    let mut elector =
        (!args.no_leader_election).then(|| Elector::new(api.clone(), &namespace, &args.lease_name));
    loop {
        let tenure = match &mut elector {
            Some(elector) => elector.stand().await?,
            None => Tenure::unlimited(),
        };
        let term = Rc::new(Term {
            api: api.clone(),
            inputs: inputs.clone(),
            known: Known::default(),
            tenure,
            handover: handover.clone(),
        });
        let mut tasks = begin(&term).await;
        let cause = tokio::select! {
            Some(()) = async { elector.as_mut()?.campaign(&term.tenure).await; Some(()) } => "the lease was lost",
            Some(cause) = tasks.join_next() => cause?,
            () = &mut stopped => break shut_down(&term, elector).await,
        };
        warn!("{cause}; starting again from nothing");
        tasks.shutdown().await;
    }
    Ok(())
}

/// Starts a term's tasks. One that ends gives the cause, and ends the term.
async fn begin(term: &Rc<Term>) -> JoinSet<&'static str> {
    let (requests, received) = mpsc::unbounded_channel();
    term.inputs
        .send(Input::Begin {
            requests,
            tenure: term.tenure.clone(),
        })
        .await;
    let mut tasks = JoinSet::new();
    if let Some(handover) = &term.handover {
        // Before any object, so that none expires early.
        let nothing = handover.archived(Time::default(), Default::default());
        term.inputs.send(nothing).await;
        tasks.spawn_local(handover.clone().follow_progress(term.inputs.clone()));
    }
    tasks.spawn_local(writer::run(term.clone(), received));
    for kind in kinds::ALL {
        tasks.spawn_local(watch::run(term.clone(), *kind));
    }
    tasks
}

/// Hands over the lease, unless a write may still land: then the standby has to wait for it to run out.
async fn shut_down(term: &Term, elector: Option<Elector>) {
    info!("stopping");
    let quiet = timeout(SHUTDOWN_GRACE, term.tenure.resign()).await.is_ok();
    if quiet && let Some(elector) = elector {
        elector.release().await;
    }
    if let Some(handover) = &term.handover {
        let _ = timeout(SHUTDOWN_GRACE, handover.flush()).await;
    }
    // The last outcomes may have finished applications, whose summaries are yet to be printed.
    term.inputs.ask(Input::Probe).await;
}

fn start_logging(log: Spool) {
    let wanted = std::env::var("RUST_LOG")
        .ok()
        .filter(|filter| !filter.is_empty());
    // kube logs each failed request without saying which it was.
    let filter = EnvFilter::new(format!(
        "kube_client=off,{}",
        wanted.as_deref().unwrap_or("info")
    ));
    let logger = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .log_internal_errors(false);
    logger
        .with_ansi(io::stderr().is_terminal())
        .with_writer(move || log.clone())
        .init();
}

/// A process with a dead task would keep its lease and schedule nothing.
fn exit_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if is_evaluating_selector() {
            return;
        }
        // The report blocks if nobody reads standard error.
        let _ = std::thread::Builder::new().spawn(|| {
            std::thread::sleep(OUTPUT_GRACE);
            std::process::exit(1);
        });
        report(panic);
        std::process::exit(1);
    }));
}

#[cfg(test)]
mod tests {
    /// This test runs itself in a second process, which would pass if it outlived its thread.
    #[test]
    fn a_panic_in_any_thread_ends_the_process() {
        const INNER: &str = "KYARN_TEST_PANIC";
        if std::env::var_os(INNER).is_some() {
            super::exit_on_panic();
            return drop(std::thread::spawn(|| panic!("on purpose")).join());
        }
        let mut inner = std::process::Command::new(std::env::current_exe().unwrap());
        let output = inner
            .arg("a_panic_in_any_thread")
            .env(INNER, "1")
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
    }
}
