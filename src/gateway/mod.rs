//! `kyarn gateway`: to Hadoop's clients and application masters it is a ResourceManager, and a NodeManager on each node.
//!
//! A submission is an Application, and a container is a pod. The gateway talks only to the API server, and keeps there
//! all that a restart needs but the asks, which masters repeat. `job` decides and does no I/O, `keeper` makes its
//! writes, and `client_rm`, `am_rm`, `node_manager` and `launches` each answer one protocol.

mod am_rm;
mod args;
mod client_rm;
mod issued;
mod job;
mod jobs;
mod keeper;
mod keys;
mod launches;
pub mod logins;
mod node_manager;
mod nodes;
mod pods;
mod rivals;
mod server;
mod service;
mod surroundings;
mod survey;
mod terms;
mod tokens;
mod turns;

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tracing::{info, warn};

pub use self::args::Args;
use self::args::Auth;
use self::server::Server;
use self::service::Door;
use crate::client::Cluster;
use crate::hadoop::rpc::{self, Limits};
use crate::signal::run_server;

pub fn run(args: Args, context: Option<String>) -> Result<()> {
    if args.print_site {
        return Ok(io::stdout().write_all(args.site().as_bytes())?);
    }
    run_server(serve(args, context))
}

async fn serve(args: Args, context: Option<String>) -> Result<()> {
    args.check()?;
    if args.auth == Auth::Simple {
        warn!(
            "--auth simple believes any name: whoever reaches {} can run commands as any user, in {}",
            args.listen,
            args.namespace.join(", ")
        );
    }
    let cluster = Cluster::connect(args.kubeconfig.as_deref(), context).await?;
    let (server, mut new_jobs) = Server::new(args, cluster).await?;
    let (server, mut tasks) = (Arc::new(server), JoinSet::new());
    for namespace in &server.args.namespace {
        server.watch(namespace, &mut tasks).await?;
    }
    let (main, nodes) = (
        listen(server.args.listen)?,
        listen(server.args.node_manager_listen)?,
    );
    info!(
        "listening on {}, and as NodeManager on {}",
        main.local_addr()?,
        nodes.local_addr()?
    );
    let door = |is_main| {
        let server = server.clone();
        Arc::new(Door { server, is_main })
    };
    let (main, nodes) = (
        rpc::serve(main, door(true), Limits::default()),
        rpc::serve(nodes, door(false), Limits::default()),
    );
    tasks.spawn(async { match main.await {} });
    tasks.spawn(async { match nodes.await {} });
    let keeping = async {
        loop {
            tokio::select! {
                Some((key, job)) = new_jobs.recv() => {
                    tasks.spawn(keeper::keep(server.clone(), key, job));
                }
                // A task that has died would leave work undone for good.
                Some(ended) = tasks.join_next() => ended?,
            }
        }
    };
    tokio::select! {
        failed = keeping => failed,
        () = server.survey.repeat(|| server.jobs.apps()) => Ok(()),
        error = server.keys.until_replaced(&server.cluster) => Err(error),
    }
}

fn listen(address: SocketAddr) -> Result<TcpListener> {
    rpc::listen(address).with_context(|| format!("cannot listen on {address}"))
}
