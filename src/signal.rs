//! The request to stop, from a terminal or from Kubernetes.

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};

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
