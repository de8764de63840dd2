//! Every route. The paths are YARN's, so that scripts and bookmarks carry over.

use std::sync::Arc;

use axum::routing::{MethodRouter, get, post, put};
use axum::{Router, middleware};

use super::rest::{applications, cluster, submit};
use super::server::Server;
use super::{gate, pages, proxy};
use crate::client::{Cause, Failure};

fn table() -> Vec<(&'static str, &'static str, MethodRouter<Arc<Server>>)> {
    let asset = |type_: &'static str, text: &'static str| {
        get(async move || ([("content-type", type_)], text))
    };
    vec![
        ("GET", "/healthz", get("ok\n")),
        ("GET", "/login", get(gate::ask_for_token)),
        ("POST", "/login", post(gate::log_in)),
        ("POST", "/logout", post(gate::log_out)),
        (
            "GET",
            "/assets/kyarn.css",
            asset("text/css; charset=utf-8", include_str!("assets/kyarn.css")),
        ),
        (
            "GET",
            "/assets/kyarn.js",
            asset(
                "text/javascript; charset=utf-8",
                include_str!("assets/kyarn.js"),
            ),
        ),
        ("GET", "/", get(pages::home)),
        ("GET", "/cluster", get(pages::applications::list)),
        ("GET", "/cluster/scheduler", get(pages::queues::tree)),
        ("GET", "/cluster/queue", get(pages::queues::one)),
        ("GET", "/cluster/apps", get(pages::applications::list)),
        (
            "GET",
            "/cluster/apps/{state}",
            get(pages::applications::in_state),
        ),
        ("GET", "/cluster/app/{id}", get(pages::application::by_id)),
        (
            "GET",
            "/cluster/apps/{namespace}/{name}",
            get(pages::application::by_name),
        ),
        ("GET", "/cluster/nodes", get(pages::nodes::list)),
        ("GET", "/cluster/nodes/{id}", get(pages::nodes::one)),
        ("GET", "/proxy/{id}", get(proxy::follow)),
        ("GET", "/proxy/{id}/", get(proxy::follow)),
        ("GET", "/proxy/{id}/{*path}", get(proxy::follow)),
        ("GET", "/ws/v1/cluster", get(cluster::info)),
        ("GET", "/ws/v1/cluster/info", get(cluster::info)),
        ("GET", "/ws/v1/cluster/metrics", get(cluster::metrics)),
        ("GET", "/ws/v1/cluster/scheduler", get(cluster::scheduler)),
        ("GET", "/ws/v1/cluster/nodes", get(cluster::nodes)),
        ("GET", "/ws/v1/cluster/nodes/{id}", get(cluster::node)),
        (
            "GET",
            "/ws/v1/cluster/appstatistics",
            get(applications::statistics),
        ),
        ("GET", "/ws/v1/cluster/apps", get(applications::list)),
        ("POST", "/ws/v1/cluster/apps", post(submit::submit)),
        (
            "POST",
            "/ws/v1/cluster/apps/new-application",
            post(submit::new_application),
        ),
        ("GET", "/ws/v1/cluster/apps/{id}", get(applications::one)),
        (
            "GET",
            "/ws/v1/cluster/apps/{id}/appattempts",
            get(applications::attempts),
        ),
        (
            "GET",
            "/ws/v1/cluster/apps/{id}/state",
            get(applications::state),
        ),
        (
            "PUT",
            "/ws/v1/cluster/apps/{id}/state",
            put(applications::set_state),
        ),
        (
            "GET",
            "/ws/v1/cluster/apps/{id}/queue",
            get(applications::queue),
        ),
        (
            "PUT",
            "/ws/v1/cluster/apps/{id}/queue",
            put(applications::set_queue),
        ),
        (
            "GET",
            "/ws/v1/cluster/apps/{id}/priority",
            get(applications::priority),
        ),
        (
            "PUT",
            "/ws/v1/cluster/apps/{id}/priority",
            put(applications::set_priority),
        ),
    ]
}

/// Each route as `GET /path`.
pub fn route_names() -> Vec<String> {
    table()
        .into_iter()
        .map(|(method, path, _)| format!("{method} {path}"))
        .collect()
}

pub fn router(server: Arc<Server>) -> Router {
    let routes = table()
        .into_iter()
        .fold(Router::new(), |router, (_, path, handler)| {
            router.route(path, handler)
        });
    let routes = routes
        .fallback(async || Failure::new(Cause::NotFound, "kyarn serves nothing at this path"));
    // The gate stands outside the router, so that it also covers unknown paths and can tidy a path first.
    let routes = routes.with_state(server.clone());
    Router::new()
        .fallback_service(routes)
        .layer(middleware::from_fn_with_state(server, gate::admit))
}
