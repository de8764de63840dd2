//! What the history adds to the cluster's own answers.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::AsyncBufRead;
use futures::future::Either;
use futures::io::Cursor;
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use serde::de::DeserializeOwned;

use super::history::PATIENCE;
use super::{Cause, Cluster, Failure, Result, Scope, now, permitted};
use crate::archive::{
    AppsQuestion, ChartSpan, Choices, ChoicesQuestion, Kept, Levels, LevelsQuestion, LogQuestion,
    MOST_ANSWERED, Namespaces, PodQuestion, PodsQuestion, Question, Search, UsageQuestion,
};
use crate::index::charge::Charge;
use crate::view::ids::Id;
use crate::view::usage::{Report, Usage};
use crate::view::{App, Container, StoredApp};

/// For a long report, or a large log on a slow line.
const LONG_PATIENCE: Duration = Duration::from_secs(300);
/// How many applications that go by a name are read to find the one that is meant.
const NAMESAKES: usize = 20;

/// What the history has done for a list.
#[derive(Debug, Default)]
pub struct Merged {
    /// `None` if there is no history.
    pub added: Option<Vec<Arc<App>>>,
    /// Whether it may have more.
    pub is_cut: bool,
    pub failure: Option<Failure>,
}

fn namespaces(scope: &Scope) -> Namespaces {
    match scope {
        Scope::All => None,
        Scope::Namespaces(names) => Some(names.clone()),
    }
}

impl Cluster {
    /// The first `limit` answers. `question` takes an offset and a limit.
    async fn ask_in_pages<Q: Question, T: DeserializeOwned>(
        &self,
        limit: usize,
        question: impl Fn(usize, usize) -> Q,
    ) -> Result<Option<Vec<T>>> {
        let mut all = Vec::new();
        loop {
            let wanted = (limit - all.len()).min(MOST_ANSWERED);
            let question = question(all.len(), wanted);
            let Some(page) = self.ask::<Q, Vec<T>>(&question, PATIENCE).await? else {
                return Ok(None);
            };
            let is_last = page.len() < wanted;
            all.extend(page);
            if is_last || all.len() >= limit {
                return Ok(Some(all));
            }
        }
    }

    async fn search_past(
        &self,
        scope: &Scope,
        search: &Search,
        only_deleted: bool,
        limit: usize,
    ) -> Result<Option<Vec<App>>> {
        let question = |offset, limit| AppsQuestion {
            namespaces: namespaces(scope),
            search: search.clone(),
            only_deleted,
            offset,
            limit,
        };
        let found: Option<Vec<Kept<StoredApp>>> = self.ask_in_pages(limit, question).await?;
        // The history may have yet to hear of a deletion that the caller has seen.
        let deleted = |mut kept: Kept<StoredApp>| {
            kept.deleted.get_or_insert_with(now);
            App::from(kept)
        };
        Ok(found.map(|found| found.into_iter().map(deleted).collect()))
    }

    /// Adds to `apps` the first `limit` deleted applications that `search` finds.
    pub async fn add_past_apps(
        &self,
        apps: &mut Vec<Arc<App>>,
        scope: &Scope,
        search: &Search,
        limit: usize,
    ) -> Merged {
        let states = search.filter.states.as_ref();
        if limit == 0 || states.is_some_and(|states| !states.iter().any(|it| it.is_final())) {
            return Merged::default();
        }
        match self.search_past(scope, search, true, limit).await {
            Ok(None) => Merged::default(),
            Ok(Some(mut past)) => {
                let is_cut = past.len() >= limit;
                let mut known: HashSet<_> = apps.iter().map(|app| app.uid.clone()).collect();
                past.retain(|app| known.insert(app.uid.clone()));
                let added: Vec<_> = past.into_iter().map(Arc::new).collect();
                apps.extend(added.iter().cloned());
                Merged {
                    added: Some(added),
                    is_cut,
                    failure: None,
                }
            }
            Err(failure) => Merged {
                failure: Some(failure),
                ..Merged::default()
            },
        }
    }

    /// The latest application that went by the name, if the cluster has none.
    pub async fn or_past_named(&self, live: Result<App>, scope: &Scope, name: &str) -> Result<App> {
        let search = Search {
            name: Some(name.into()),
            ..Search::default()
        };
        self.or_past(live, scope, &search).await
    }

    pub(super) async fn or_past_with_id(
        &self,
        live: Result<App>,
        scope: &Scope,
        id: &str,
    ) -> Result<App> {
        let search = Search {
            id: Some(id.into()),
            ..Search::default()
        };
        self.or_past(live, scope, &search).await
    }

    async fn or_past(&self, live: Result<App>, scope: &Scope, search: &Search) -> Result<App> {
        let unknown = match live {
            Err(failure) if failure.cause == Cause::NotFound => failure,
            result => return result,
        };
        let found = permitted(self.search_past(scope, search, false, NAMESAKES).await);
        let found =
            found.map_err(|why| Failure::new(why.cause, format!("{unknown} now; {why}")))?;
        let mut found = found.flatten().unwrap_or_default();
        found.sort_by_cached_key(|app| {
            let is_own_name = search.name.as_ref() == Some(&app.name);
            (is_own_name, app.start_time, app.deletion_time)
        });
        let latest = found.pop().ok_or(unknown)?;
        match found.iter().find(|it| it.namespace != latest.namespace) {
            Some(other) => {
                let (one, other) = (latest.reference(), other.reference());
                let message = format!("that could be {one} or {other}; say which");
                Err(Failure::new(Cause::NotFound, message))
            }
            None => Ok(latest),
        }
    }

    /// The id of the application of the latest pod that had the name.
    pub async fn past_owner(&self, namespace: &str, pod: &str) -> Result<Option<Id>> {
        let question = PodQuestion {
            namespace: namespace.into(),
            name: pod.into(),
        };
        let found: Option<Vec<Kept<Pod>>> = self.ask(&question, PATIENCE).await?;
        let latest = found.into_iter().flatten().next();
        Ok(latest.and_then(|it| Id::parse(&Charge::of(&it.object.metadata)?.application_id)))
    }

    /// `None` if there is no history.
    pub async fn past_choices(&self, scope: &Scope) -> Result<Option<Choices>> {
        let namespaces = namespaces(scope);
        self.ask(&ChoicesQuestion { namespaces }, PATIENCE).await
    }

    /// All the pods of a deleted application, or the deleted pods of any other.
    pub(super) async fn past_pods(&self, app: &App) -> Result<Vec<Container>> {
        let Some(link) = self.history.as_ref().filter(|_| !app.id().is_empty()) else {
            return Ok(Vec::new());
        };
        let question = |offset, limit| PodsQuestion {
            namespace: app.namespace.clone(),
            application_id: app.id().into(),
            only_deleted: app.deletion_time.is_none(),
            offset,
            limit,
        };
        let found = self.ask_in_pages(link.manner.most_pods, question).await?;
        let shown = |kept: Kept<Pod>| match kept.deleted {
            Some(_) => Container::from(kept),
            None => Container::from(kept.object),
        };
        let mut known = HashSet::new();
        let pods = found.into_iter().flatten().map(shown);
        Ok(pods.filter(|pod| known.insert(pod.uid.clone())).collect())
    }

    /// What runs can be shown whether or not the history answers.
    pub(super) async fn add_past_pods(&self, app: &App, pods: &mut Vec<Container>) {
        match (self.past_pods(app).await, &self.history) {
            (Ok(mut past), _) => {
                let live: HashSet<_> = pods.iter().map(|pod| pod.uid.clone()).collect();
                past.retain(|pod| !live.contains(&pod.uid));
                pods.extend(past);
            }
            (Err(failure), Some(link)) => link.warned.call_once(|| {
                (link.manner.warn)(&format!("Deleted pods are left out: {failure}"));
            }),
            (Err(_), None) => {}
        }
    }

    /// What an explanation should say of the history, once the application's pods have been read.
    pub(super) async fn note_on_past(&self, app: &App) -> Option<String> {
        if let Some(deleted) = app.deletion_time {
            return Some(format!(
                "It was deleted at {deleted}; this is from the history."
            ));
        }
        let failure = self.history.as_ref()?.outage().await?;
        Some(format!("Deleted pods are left out: {failure}"))
    }

    /// From the pod's node, or else from the history.
    pub async fn log_of(
        &self,
        namespace: &str,
        pod: &Container,
        params: &LogParams,
    ) -> Result<impl AsyncBufRead + use<>> {
        let mut live = None;
        if !pod.is_deleted {
            match self.log(namespace, &pod.pod, params).await {
                Ok(log) => return Ok(Either::Left(Box::pin(log))),
                Err(failure) if failure.cause == Cause::Forbidden => return Err(failure),
                Err(failure) => live = Some(failure),
            }
        }
        let count = |number: Option<i64>| number.and_then(|it| usize::try_from(it).ok());
        let question = LogQuestion {
            namespace: namespace.into(),
            pod_uid: pod.uid.clone(),
            container: params.container.clone().unwrap_or_default(),
            tail_lines: count(params.tail_lines),
            limit_bytes: count(params.limit_bytes),
        };
        let name = &pod.pod;
        let gone = |cause, why: &str| {
            Failure::new(cause, format!("pod {name} has been deleted, and {why}"))
        };
        match self.ask_for_bytes(&question, LONG_PATIENCE).await {
            Ok(Some(log)) => Ok(Either::Right(Cursor::new(log))),
            Ok(None) => Err(live.unwrap_or_else(|| gone(Cause::NotFound, "its log with it"))),
            Err(why) => Err(live.unwrap_or_else(|| gone(why.cause, &why.message))),
        }
    }

    /// `None` if there is no history.
    pub async fn past_usage(&self, scope: &Scope, report: &Report) -> Result<Option<Vec<Usage>>> {
        let question = UsageQuestion {
            namespaces: namespaces(scope),
            report: report.clone(),
        };
        self.ask(&question, LONG_PATIENCE).await
    }

    /// `None` if there is no history.
    pub async fn past_levels(
        &self,
        queue: &str,
        partition: Option<&str>,
        span: ChartSpan,
    ) -> Result<Option<Levels>> {
        let question = LevelsQuestion {
            queue: queue.into(),
            partition: partition.map(String::from),
            span,
        };
        self.ask(&question, PATIENCE).await
    }
}
