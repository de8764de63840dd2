//! Serves logs as a kubelet does: one that is followed goes on until its container stops, and none outlives its pod.

use std::convert::Infallible;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, RawQuery, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum_server::tls_rustls::RustlsConfig;
use futures::{StreamExt, stream};
use http::StatusCode;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use super::{ControlPlane, block_on};

/// Annotation: how many lines of noise a pod prints after its first.
pub const LINES: &str = "test.kyarn.io/lines";
/// Annotation: `refuses` or `hangs`, for a pod whose log cannot be had.
pub const FAULT: &str = "test.kyarn.io/log";

/// Returns the status of a node whose logs are served here.
pub fn serve_logs(plane: &ControlPlane) -> Value {
    kyarn::client::install_tls_provider();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let routes = Router::new()
        .route("/containerLogs/{namespace}/{pod}/{container}", get(log))
        .with_state(plane.client());
    let [certificate, key] = ["ca.crt", "ca.key"].map(|file| plane.folder().join(file));
    block_on(async {
        let tls = RustlsConfig::from_pem_file(certificate, key).await.unwrap();
        let server = axum_server::from_tcp_rustls(listener, tls).unwrap();
        tokio::spawn(server.serve(routes.into_make_service()));
    });
    json!({
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
    })
}

fn runs(pod: &Pod) -> bool {
    pod.status.as_ref().and_then(|it| it.phase.as_deref()) == Some("Running")
}

async fn log(
    State(client): State<Client>,
    Path((namespace, name, _)): Path<(String, String, String)>,
    RawQuery(query): RawQuery,
) -> Response {
    let pods = Api::<Pod>::namespaced(client, &namespace);
    let Ok(pod) = pods.get(&name).await else {
        return StatusCode::NOT_FOUND.into_response();
    };
    match pod.annotations().get(FAULT).map(String::as_str) {
        Some("hangs") => return std::future::pending().await,
        Some(_) => return StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        None => {}
    }
    let lines = pod
        .annotations()
        .get(LINES)
        .map_or(0, |it| it.parse().unwrap());
    let mut dice = fastrand::Rng::with_seed(1);
    let noise = (1..=lines).map(|line: u32| format!("{line} {:032x}\n", dice.u128(..)));
    let start = format!("{name} starts\n{}", noise.collect::<String>());
    if runs(&pod) && !query.unwrap_or_default().contains("follow=true") {
        return start.into_response();
    }
    let end = async move {
        while (pods.get(&name).await).is_ok_and(|now| now.uid() == pod.uid() && runs(&now)) {
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
        format!("{name} stops\n")
    };
    let text = stream::iter([start]).chain(stream::once(end));
    Body::from_stream(text.map(Ok::<_, Infallible>)).into_response()
}
