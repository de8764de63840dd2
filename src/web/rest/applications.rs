//! `/ws/v1/cluster/apps` and `appstatistics`.

use std::ops::RangeInclusive;

use axum::body::Bytes;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::{HeaderMap, StatusCode, Uri, header};
use serde::Serialize;
use serde_json::{Value, json};

use super::application_info::{AppInfo, attempt_info, millis};
use super::forms::read_body;
use super::{Answer, Parameters, Viewer, bad_request, past};
use crate::api::FinalStatus;
use crate::archive::Search;
use crate::client::{Result, now};
use crate::view::{Filter, Order, parse_states};
use crate::yarn::STATES;

#[derive(Serialize)]
struct Apps<'a> {
    apps: AppList<'a>,
}

#[derive(Serialize)]
struct AppList<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    app: Vec<AppInfo<'a>>,
}

/// This server's URL, as the client knows it.
fn site(headers: &HeaderMap) -> String {
    let value = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let scheme = if value("x-forwarded-proto") == Some("https") {
        "https"
    } else {
        "http"
    };
    format!("{scheme}://{}", value("host").unwrap_or("localhost"))
}

fn period(parameters: &Parameters, prefix: &str) -> Result<RangeInclusive<i64>> {
    let (begin, end) = (format!("{prefix}Begin"), format!("{prefix}End"));
    let period = parameters.number(&begin, 0)?.unwrap_or(0)
        ..=parameters.number(&end, 0)?.unwrap_or(i64::MAX);
    if period.is_empty() {
        Err(bad_request(format!("{end} must be greater than {begin}")))
    } else {
        Ok(period)
    }
}

fn final_status(text: &str) -> Result<FinalStatus> {
    serde_plain::from_str(&text.to_uppercase()).map_err(|_| {
        bad_request(format!(
            "{text:?} is not a final status; use UNDEFINED, SUCCEEDED, FAILED or KILLED"
        ))
    })
}

pub async fn list(Extension(session): Viewer, uri: Uri, headers: HeaderMap) -> Result<Response> {
    let parameters = Parameters::of(&uri)?;
    let states = [parameters.list("states"), parameters.list("state")].concat();
    let (queues, all) = (session.queues_if_permitted().await?, session.apps().await?);
    let filter = Filter {
        states: parse_states(&states)
            .map_err(bad_request)?
            .filter(|states| !states.is_empty()),
        queues: parameters
            .all("queue")
            .flat_map(|it| Filter::queues_named(it, &queues, &all))
            .collect(),
        users: parameters.all("user").map(String::from).collect(),
        types: parameters.list("applicationTypes"),
        tags: parameters.list("applicationTags"),
        words: Vec::new(),
    };
    let (started, finished) = (
        period(&parameters, "startedTime")?,
        period(&parameters, "finishedTime")?,
    );
    let final_status = parameters
        .one("finalStatus")
        .map(final_status)
        .transpose()?;
    let limit = parameters
        .number("limit", 1)?
        .and_then(|limit| usize::try_from(limit).ok())
        .unwrap_or(usize::MAX);
    let (mut apps, now) = (filter.apply(&all), now());
    let bounds = |period: &RangeInclusive<i64>| {
        Some((*period.start(), *period.end())).filter(|it| *it != (0, i64::MAX))
    };
    let search = Search {
        filter,
        name: parameters.one("name").map(String::from),
        or_stem: true,
        started: bounds(&started),
        finished: bounds(&finished),
        final_status,
        ..Search::default()
    };
    let warning = past::extend(&session, &mut apps, &search, limit).await;
    apps.retain(|app| {
        !app.id().is_empty()
            && started.contains(&app.start_time.0)
            && finished.contains(&millis(app.status.finish_time))
            && final_status.is_none_or(|wanted| app.status.final_status == wanted)
            && parameters
                .one("name")
                .is_none_or(|name| app.is_called(name))
    });
    Order::Started.sort(&mut apps, now);
    let site = site(&headers);
    let app = apps
        .iter()
        .take(limit)
        .map(|app| AppInfo::new(app, &queues, &site, now))
        .collect();
    let apps = AppList { app };
    Ok((warning, Json(Apps { apps })).into_response())
}

pub async fn statistics(Extension(session): Viewer, uri: Uri) -> Answer {
    let parameters = Parameters::of(&uri)?;
    let or = |given: Vec<String>, all: &[&str]| {
        if given.is_empty() {
            all.iter().map(|it| it.to_string()).collect()
        } else {
            given
        }
    };
    let (states, types) = (
        or(parameters.list("states"), &STATES),
        or(parameters.list("applicationTypes"), &["*"]),
    );
    parse_states(&states).map_err(bad_request)?;
    let apps = session.apps().await?;
    let mut items = Vec::new();
    for type_ in &types {
        let of_type = apps
            .iter()
            .filter(|app| type_ == "*" || app.application_type.eq_ignore_ascii_case(type_));
        let found: Vec<_> = of_type.map(|app| app.status.state.to_string()).collect();
        for state in states.iter().map(|state| state.to_uppercase()) {
            let count = found
                .iter()
                .filter(|found| **found == state || state == "ALL")
                .count();
            items.push(json!({"state": state, "type": type_.to_lowercase(), "count": count}));
        }
    }
    Ok(Json(json!({"appStatInfo": {"statItem": items}})))
}

pub async fn one(Extension(session): Viewer, Path(id): Path<String>, headers: HeaderMap) -> Answer {
    let (app, queues) = (
        session.app(&id).await?,
        session.queues_if_permitted().await?,
    );
    Ok(Json(
        json!({"app": AppInfo::new(&app, &queues, &site(&headers), now())}),
    ))
}

pub async fn attempts(Extension(session): Viewer, Path(id): Path<String>) -> Answer {
    let app = session.app(&id).await?;
    let attempts: Value = app
        .status
        .attempts
        .iter()
        .map(|attempt| attempt_info(&app, attempt))
        .collect();
    Ok(Json(json!({"appAttempts": {"appAttempt": attempts}})))
}

pub async fn state(Extension(session): Viewer, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"state": session.app(&id).await?.status.state})))
}

pub async fn queue(Extension(session): Viewer, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"queue": session.app(&id).await?.queue()})))
}

pub async fn priority(Extension(session): Viewer, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"priority": session.app(&id).await?.priority})))
}

/// The one value of a body such as `{"state": "KILLED"}`. YARN takes a number with or without quotes.
fn stated(body: &[u8], key: &str) -> Result<String> {
    match read_body(body).ok().as_ref().and_then(|body| body.get(key)) {
        Some(Value::String(text)) => Ok(text.clone()),
        Some(Value::Number(number)) => Ok(number.to_string()),
        _ => Err(bad_request(format!(
            "the body must be a JSON object, or an XML element, that holds {key:?}"
        ))),
    }
}

/// As on YARN: 202 while the kill is under way, and 200 once the application has ended.
pub async fn set_state(
    Extension(session): Viewer,
    Path(id): Path<String>,
    uri: Uri,
    body: Bytes,
) -> Result<Response> {
    let (target, app) = (stated(&body, "state")?, session.app(&id).await?);
    let state = app.status.state;
    if target == state.to_string() || (target == "KILLED" && state.is_final()) {
        return Ok(Json(json!({"state": state})).into_response());
    }
    if target != "KILLED" {
        return Err(bad_request("Only 'KILLED' is allowed as a target state."));
    }
    session.cluster.kill(&app).await?;
    Ok((
        StatusCode::ACCEPTED,
        [(header::LOCATION, uri.path())],
        Json(json!({"state": state})),
    )
        .into_response())
}

pub async fn set_queue(Extension(session): Viewer, Path(id): Path<String>, body: Bytes) -> Answer {
    let (target, app) = (stated(&body, "queue")?, session.app(&id).await?);
    Ok(Json(
        json!({"queue": session.cluster.move_to(&app, &target).await?.queue()}),
    ))
}

pub async fn set_priority(
    Extension(session): Viewer,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer {
    let text = stated(&body, "priority")?;
    let target = text
        .parse()
        .map_err(|_| bad_request(format!("priority must be a whole number, not {text:?}")))?;
    let app = session.app(&id).await?;
    Ok(Json(
        json!({"priority": session.cluster.set_priority(&app, target).await?.priority}),
    ))
}
