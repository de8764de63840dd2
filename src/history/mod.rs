//! `kyarn history`: keeps applications, pods, logs and usage after Kubernetes has forgotten them.
//!
//! ```text
//!  watches ─────────────────► collect ──► records, ledger ──► database ◄── search, usage, levels ◄── routes ◄── access ◄── callers
//!  the operator's deletions ──┘   └─────► capture ──► shelf ──► a folder or an object store
//! ```

mod access;
mod args;
mod callers;
mod capture;
mod choices;
mod collect;
mod database;
mod ledger;
mod levels;
mod losses;
mod reach;
mod records;
mod ring;
mod routes;
mod search;
mod shelf;
mod sql;
mod trigrams;
mod usage;
mod waiting;

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio::runtime::Builder;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::timeout;
use tracing::info;

use self::access::Access;
pub use self::args::Args;
use self::callers::Callers;
use self::capture::{Captures, Reader};
use self::collect::{Collector, repeat};
use self::database::Database;
use self::routes::Server;
use self::shelf::Shelf;
use crate::client::{Cluster, now};
use crate::signal::run_server_on;

const QUESTIONS_AT_ONCE: usize = 4;
/// Of each kind: for tasks, and for files. The allocator keeps for each thread the most that it has ever needed.
const THREADS: usize = 4;
const PRUNE_INTERVAL: Duration = Duration::from_secs(600);
const SECOND: Duration = Duration::from_secs(1);

pub fn run(args: Args, context: Option<String>) -> Result<()> {
    // Each log that is being read takes a connection and a file.
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.maximum;
    let _ = setrlimit(Resource::Nofile, files);
    let _lock =
        (lock(&args.data)).with_context(|| format!("cannot use {}", args.data.display()))?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut threads = Builder::new_multi_thread();
    (threads.worker_threads(cores.min(THREADS))).max_blocking_threads(THREADS);
    run_server_on(&mut threads, serve(args, context))
}

fn lock(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder.join("reading"))?;
    let file = File::create(folder.join("lock"))?;
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => bail!("another kyarn history is using it"),
        result => Ok(result.map(|()| file)?),
    }
}

async fn serve(args: Args, context: Option<String>) -> Result<()> {
    let cluster = Cluster::connect(args.kubeconfig.as_deref(), context).await?;
    let namespace = (args.namespace).unwrap_or_else(|| cluster.default_namespace().into());
    let database = Database::open(&args.data, args.database.as_deref()).await?;
    let logs = (args.logs).unwrap_or_else(|| args.data.join("logs").display().to_string());
    let shelf = Arc::new(Shelf::open(database.clone(), &logs, args.all_logs_size)?);
    let (keep_records, keep_logs) = (args.keep_records.0, args.keep_logs.0);
    let limits = (args.log_size, keep_logs, args.follow);
    let reader = Reader::new(
        cluster.clone(),
        shelf.clone(),
        args.data.join("reading"),
        limits,
    );
    let (captures, terms) = (Captures::new(reader), (namespace.clone(), keep_records));
    let collector = Collector::new(cluster.clone(), database.clone(), captures, terms);
    let callers = Arc::new(Callers::default());
    let server = Arc::new(Server {
        access: Access {
            cluster: cluster.clone(),
            callers: callers.clone(),
        },
        namespace: namespace.clone(),
        keep_logs: args.keep_logs,
        database: database.clone(),
        shelf: shelf.clone(),
        turns: Semaphore::new(QUESTIONS_AT_ONCE),
        pulse: Mutex::default(),
    });
    let listener = (TcpListener::bind(args.listen).await)
        .with_context(|| format!("cannot listen on {}", args.listen))?;
    // These two are tasks of their own, so that no work on records makes the history look dead.
    let introductions = tokio::spawn(callers.clone().follow(cluster.clone(), namespace));
    let answers = tokio::spawn(async move {
        callers.ready.notified().await;
        info!("listening on {}", listener.local_addr()?);
        axum::serve(listener, routes::router(server)).await
    });

    let prune_records = async || {
        choices::prune(&database, now() - keep_records).await?;
        records::prune(&database, now() - keep_records).await?;
        levels::prune(&database, now()).await
    };
    let prune_logs = async || {
        shelf.prune(now() - keep_logs).await?;
        let _ = timeout(PRUNE_INTERVAL.min(keep_logs), shelf.overflow.notified()).await;
        Ok(())
    };
    let interval = keep_records.clamp(SECOND, PRUNE_INTERVAL);
    tokio::select! {
        result = answers => result??,
        result = introductions => result?,
        () = Arc::new(collector).run() => {}
        () = levels::sample(&database, &cluster) => {}
        () = repeat("delete old records", interval, prune_records) => {}
        () = repeat("delete old logs", SECOND, prune_logs) => {}
    }
    bail!("a watch has ended")
}
