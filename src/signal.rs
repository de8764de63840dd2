//! The request to stop, from a terminal or from Kubernetes.

use std::io::{self, IsTerminal};

use anyhow::Context;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

/// From this call on, SIGINT and SIGTERM complete the future instead of ending the process.
pub fn stop_signal() -> anyhow::Result<impl Future<Output = ()>> {
    let listen = |kind| signal(kind).context("cannot listen for signals");
    let (mut terminate, mut interrupt) = (
        listen(SignalKind::terminate())?,
        listen(SignalKind::interrupt())?,
    );
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Runs a server that logs to standard error, until it fails or is asked to stop.
pub fn run_server(server: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    run_server_on(&mut Builder::new_multi_thread(), server)
}

pub fn run_server_on(
    threads: &mut Builder,
    server: impl Future<Output = anyhow::Result<()>>,
) -> anyhow::Result<()> {
    let wanted = std::env::var("RUST_LOG").unwrap_or_else(|_| "info".into());
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("kube_client=off,{wanted}")))
        .with_target(false)
        .with_ansi(io::stderr().is_terminal())
        .with_writer(io::stderr)
        .init();
    let runtime = threads.enable_all().build()?;
    let result = runtime.block_on(async {
        tokio::select! {
            result = server => result,
            () = stop_signal()? => Ok(()),
        }
    });
    runtime.shutdown_background();
    result
}
