//! Deleted applications, from the history. It trusts the gateway with all its namespaces, so only the caller's is asked for.

use std::sync::Arc;

use tracing::warn;

use super::caller::Caller;
use crate::api::State;
use crate::archive::Search;
use crate::client::{Merged, Scope};
use crate::gateway::server::Server;
use crate::hadoop::Exception;
use crate::hadoop::messages::{GetApplicationsRequest, YarnApplicationState};
use crate::view::{App, Filter};

/// A ResourceManager remembers as many by default.
const NEWEST: usize = 1000;

async fn add(
    server: &Server,
    caller: &Caller,
    apps: &mut Vec<Arc<App>>,
    search: &Search,
    limit: usize,
) -> Merged {
    // An application's own token opens nothing but what is under way.
    if caller.within.is_some() {
        return Merged::default();
    }
    let scope = Scope::one(&caller.namespace);
    server.past.add_past_apps(apps, &scope, search, limit).await
}

pub async fn find(server: &Server, caller: &Caller, id: &str) -> Result<Arc<App>, Exception> {
    let mut unknown = match caller.find(server, id) {
        Ok(app) => return Ok(app),
        Err(unknown) => unknown,
    };
    let search = Search {
        id: Some(id.into()),
        ..Search::default()
    };
    let mut found = Vec::new();
    // It stays the same exception, on which a client that has just submitted does so again.
    if let Some(failure) = add(server, caller, &mut found, &search, 1).await.failure {
        warn!("{failure}");
        unknown.message += " It may have been deleted, and the history does not answer.";
    }
    found.pop().ok_or(unknown)
}

/// Adds the newest that may match. YARN's answer has no place to say that it lacks them.
pub async fn extend(
    server: &Server,
    caller: &Caller,
    apps: &mut Vec<Arc<App>>,
    filter: Filter,
    request: &GetApplicationsRequest,
) {
    let states = request.application_states().flat_map(|state| match state {
        // To YARN, so is one whose master unregistered as failed.
        YarnApplicationState::Finished => vec![State::Finished, State::Failed, State::Killed],
        YarnApplicationState::Failed => vec![State::Failed],
        YarnApplicationState::Killed => vec![State::Killed],
        _ => Vec::new(),
    });
    let period = |begin: Option<i64>, end: Option<i64>| {
        let (begin, end) = (begin.unwrap_or(0), end.unwrap_or(i64::MAX));
        (begin > 0 || end < i64::MAX).then_some((begin, end))
    };
    let search = Search {
        filter: Filter {
            states: (!request.application_states.is_empty()).then(|| states.collect()),
            ..filter
        },
        name: request.name.clone(),
        started: period(request.start_begin, request.start_end),
        finished: period(request.finish_begin, request.finish_end),
        ..Search::default()
    };
    if let Some(failure) = add(server, caller, apps, &search, NEWEST).await.failure {
        warn!("deleted applications are left out: {failure}");
    }
}
