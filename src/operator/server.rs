//! Probes and metrics. Each is answered by the engine's thread, so a stuck loop fails them all.

use std::net::SocketAddr;

use anyhow::Context as _;
use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;
use tracing::info;

use super::driver::{Input, Inputs};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const STUCK: Unavailable = (
    StatusCode::SERVICE_UNAVAILABLE,
    "the scheduling loop does not answer\n",
);
const SYNCING: Unavailable = (
    StatusCode::SERVICE_UNAVAILABLE,
    "still reading the cluster\n",
);

type Unavailable = (StatusCode, &'static str);

pub async fn spawn(address: SocketAddr, inputs: Inputs) -> anyhow::Result<()> {
    let listener = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}"))?;
    info!("listening on http://{}", listener.local_addr()?);
    let routes = Router::new()
        .route("/healthz", get(health))
        .route("/readyz", get(readiness));
    tokio::spawn(
        axum::serve(
            listener,
            routes.route("/metrics", get(metrics)).with_state(inputs),
        )
        .into_future(),
    );
    Ok(())
}

async fn health(State(inputs): State<Inputs>) -> Result<&'static str, Unavailable> {
    inputs.ask(Input::Probe).await.map(|_| "ok\n").ok_or(STUCK)
}

/// A standby is ready too, or a rolling update would wait for ever.
async fn readiness(State(inputs): State<Inputs>) -> Result<&'static str, Unavailable> {
    inputs
        .ask(Input::Probe)
        .await
        .ok_or(STUCK)?
        .then_some("ok\n")
        .ok_or(SYNCING)
}

async fn metrics(State(inputs): State<Inputs>) -> Result<impl IntoResponse, Unavailable> {
    Ok((
        [(CONTENT_TYPE, OPEN_METRICS)],
        inputs.ask(Input::Scrape).await.ok_or(STUCK)?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_probes_notice_a_stuck_loop() {
        let (inputs, _never_read) = Inputs::channel();
        let answers = tokio::join!(health(State(inputs.clone())), readiness(State(inputs)));
        assert_eq!(answers, (Err(STUCK), Err(STUCK)));
    }
}
