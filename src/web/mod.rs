//! `kyarn serve`: the web pages and YARN's REST API. It keeps nothing but caches, and has no rights to lend.

mod extract;
mod gate;
mod history;
mod pages;
mod proxy;
mod rest;
mod routes;
mod server;
mod session;
mod tls;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use self::history::History;
pub use self::routes::route_names;
use self::server::Server;
use self::session::Sessions;
use self::tls::Tls;
use crate::client::{Cluster, HistoryUse, now};
use crate::signal::stop_signal;

use crate::view::QueueTree;

const SAMPLE_INTERVAL: Duration = Duration::from_secs(5);
const PAST_PODS_SHOWN: usize = 2000;

#[derive(clap::Args)]
pub struct Args {
    /// The address and port. Off loopback, every request needs a Kubernetes bearer token
    #[arg(long, default_value = "127.0.0.1:8088", value_name = "ADDRESS")]
    listen: SocketAddr,
    /// Ask for tokens on loopback too, as on a shared machine or behind a proxy
    #[arg(long)]
    require_token: bool,
    /// Speak HTTPS, with this certificate and its chain in PEM. It is read again when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Namespaces to try for a user who may not list applications in all of them
    #[arg(short, long, value_delimiter = ',')]
    namespace: Vec<String>,
    /// The gateway, to which it passes submissions in their callers' names
    #[arg(long, value_name = "HOST:PORT", requires = "gateway_namespace")]
    gateway: Option<String>,
    /// The gateway's namespaces. A submission goes to the first in which its caller may run work
    #[arg(long, value_delimiter = ',', value_name = "NAMESPACE")]
    gateway_namespace: Vec<String>,
    /// The kubeconfig to use [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    kubeconfig: Option<PathBuf>,
}

impl Args {
    fn needs_token(&self) -> bool {
        self.require_token || !self.listen.ip().to_canonical().is_loopback()
    }
}

pub fn run(args: Args, context: Option<String>) -> Result<()> {
    tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build()?
        .block_on(serve(args, context))
}

async fn serve(args: Args, context: Option<String>) -> Result<()> {
    let files = args.tls_cert.clone().zip(args.tls_key.clone());
    let tls = files
        .map(|(certificate, key)| Tls::load(certificate, key))
        .transpose()?;
    let cluster = Cluster::connect(args.kubeconfig.as_deref(), context).await?;
    // A page says for itself what it lacks.
    let cluster = cluster.with_history(HistoryUse {
        most_pods: PAST_PODS_SHOWN,
        warn: |_| (),
    });
    let server = Arc::new(Server {
        needs_token: args.needs_token(),
        has_tls: tls.is_some(),
        sessions: Sessions::new(cluster.clone(), args.namespace),
        gateway: args.gateway,
        gateway_namespaces: args.gateway_namespace,
        history: History::default(),
        started: now(),
    });
    if !server.needs_token {
        // Every page would fail in the same way, so say it once.
        server.sessions.open(None).await?.apps().await?;
    }
    let listener = TcpListener::bind(args.listen)
        .await
        .with_context(|| format!("cannot listen on {}", args.listen))?;
    let rights = if server.needs_token {
        "each request needs a bearer token"
    } else {
        "with your own rights"
    };
    let scheme = if server.has_tls { "https" } else { "http" };
    eprintln!("Serving {scheme}://{}/ ({rights})", listener.local_addr()?);
    let serving = async {
        let router = routes::router(server.clone());
        match tls {
            Some(tls) => tls.serve(listener, router).await,
            None => Ok(axum::serve(listener, router).await?),
        }
    };
    tokio::select! {
        result = serving => result,
        () = sample_and_expire(&server, &cluster) => Ok(()),
        () = stop_signal()? => Ok(()),
    }
}

/// Records the queues' usage whether or not anybody is looking, and drops idle sessions.
async fn sample_and_expire(server: &Server, cluster: &Cluster) {
    let queues = cluster.watch_queues();
    loop {
        server
            .history
            .record(queues.read().await.map(QueueTree::new), now());
        server.sessions.drop_idle();
        tokio::time::sleep(SAMPLE_INTERVAL).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_does_without_tokens() {
        let needs_token = |address: &str| {
            let listen = address.parse().unwrap();
            Args {
                listen,
                require_token: false,
                tls_cert: None,
                tls_key: None,
                namespace: Vec::new(),
                gateway: None,
                gateway_namespace: Vec::new(),
                kubeconfig: None,
            }
            .needs_token()
        };
        assert_eq!(
            ["127.0.0.1:1", "127.9.0.1:1", "[::1]:1"].map(needs_token),
            [false; 3]
        );
        assert_eq!(
            ["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "[::ffff:192.0.2.1]:1"].map(needs_token),
            [true; 4]
        );
    }
}
