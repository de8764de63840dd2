//! The deleted applications in `/ws/v1/cluster/apps`.

use std::sync::Arc;

use http::header::WARNING;
use http::{HeaderMap, HeaderValue};

use crate::archive::Search;
use crate::view::App;
use crate::web::session::Session;

/// For a request with neither a limit nor a beginning. A ResourceManager remembers as many by default.
const NEWEST: usize = 1000;
const MOST: usize = 200_000;

/// YARN's answer has no place to say that it lacks some, so a header does.
pub async fn extend(
    session: &Session,
    apps: &mut Vec<Arc<App>>,
    search: &Search,
    limit: usize,
) -> HeaderMap {
    let has_beginning = [search.started, search.finished]
        .iter()
        .any(|period| period.is_some_and(|(begin, _)| begin > 0));
    let most = match limit == usize::MAX && !has_beginning {
        true => NEWEST,
        false => limit.min(MOST),
    };
    let scope = &session.rights.applications;
    let merged = (session.cluster.add_past_apps(apps, scope, search, most)).await;
    let lack = match merged.failure {
        Some(failure) => Some(format!("deleted applications are left out: {failure}")),
        None if merged.is_cut && most < limit => Some(format!(
            "of the deleted applications, only the newest {most} are listed"
        )),
        None => None,
    };
    let value = lack.and_then(|lack| HeaderValue::try_from(format!("199 kyarn {lack:?}")).ok());
    value.map(|value| (WARNING, value)).into_iter().collect()
}
