//! Reads that are made once.

use std::fmt;
use std::sync::Arc;

use futures::{AsyncBufRead, future::try_join_all};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::Resource;
use kube::api::{Api, ListParams, LogParams};

use super::pages::{Listed, Stored};
use super::{Cause, Cluster, Failure, Result, permitted};
use crate::api::{POLICY_NAME, PolicySpec, SchedulerPolicy, labels};
use crate::view::{
    App, Container, Machine, NodeView, QueueTree, QueueView, StoredApp, StoredQueue, ids::Id,
};

pub(super) const PODS_ON_NODES: &str =
    "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed";

/// Where to look for applications.
#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    All,
    Namespaces(Vec<String>),
}

impl Scope {
    pub fn one(namespace: &str) -> Scope {
        Scope::Namespaces(vec![namespace.into()])
    }

    /// The namespace of each call that it takes; `None` is all of them.
    pub(super) fn parts(&self) -> Vec<Option<&str>> {
        match self {
            Scope::All => vec![None],
            Scope::Namespaces(names) => names.iter().map(|name| Some(name.as_str())).collect(),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scope::All => f.write_str("any namespace"),
            Scope::Namespaces(names) if names.len() == 1 => {
                write!(f, "namespace {}", names.join(""))
            }
            Scope::Namespaces(names) => write!(f, "namespaces {}", names.join(", ")),
        }
    }
}

/// Names go into URLs as they are, so anything else must not get that far.
fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
}

impl Cluster {
    pub(super) fn within<K: Stored<Scope = NamespaceResourceScope>>(
        &self,
        namespace: Option<&str>,
    ) -> Api<K> {
        namespace.map_or_else(
            || self.everywhere(),
            |namespace| Api::namespaced(self.client.clone(), namespace),
        )
    }

    pub(super) fn everywhere<K: Stored>(&self) -> Api<K> {
        Api::all(self.client.clone())
    }

    async fn list<K: Listed, T: From<K>>(&self, api: Api<K>, params: ListParams) -> Result<Vec<T>> {
        Ok(self.list_with(&api, params, T::from).await?.0)
    }

    async fn apps_with(&self, scope: &Scope, fields: &str) -> Result<Vec<Arc<App>>> {
        let list = |part| {
            self.list::<StoredApp, App>(self.within(part), ListParams::default().fields(fields))
        };
        let parts = try_join_all(scope.parts().into_iter().map(list).collect::<Vec<_>>()).await?;
        Ok(parts.into_iter().flatten().map(Arc::new).collect())
    }

    pub async fn apps(&self, scope: &Scope) -> Result<Vec<Arc<App>>> {
        self.apps_with(scope, "").await
    }

    pub async fn unfinished_apps(&self, scope: &Scope) -> Result<Vec<Arc<App>>> {
        self.apps_with(
            scope,
            "status.state!=FINISHED,status.state!=FAILED,status.state!=KILLED",
        )
        .await
    }

    pub async fn app_named(&self, namespace: &str, name: &str) -> Result<App> {
        let live = self.live_app(namespace, name).await;
        self.or_past_named(live, &Scope::one(namespace), name).await
    }

    async fn live_app(&self, namespace: &str, name: &str) -> Result<App> {
        let unknown = || {
            Failure::new(
                Cause::NotFound,
                format!("there is no application {name} in namespace {namespace}"),
            )
        };
        if !is_name(namespace) || !is_name(name) {
            return Err(unknown());
        }
        let api = self.within::<StoredApp>(Some(namespace));
        match self
            .call(
                &format!("read application {namespace}/{name}"),
                api.get(name),
            )
            .await
        {
            Err(failure) if failure.cause == Cause::NotFound => Err(unknown()),
            result => result.map(App::from),
        }
    }

    /// The application of this name, or else the record of a source that has it: the one that has not ended, or the latest.
    pub async fn app_or_record(&self, namespace: &str, name: &str) -> Result<App> {
        let unknown = match self.live_app(namespace, name).await {
            Err(failure) if failure.cause == Cause::NotFound && is_name(namespace) => failure,
            result => return result,
        };
        let mut records = permitted(self.apps(&Scope::one(namespace)).await)?.unwrap_or_default();
        records.retain(|app| app.source_name.as_deref() == Some(name));
        records.sort_by_key(|app| (!app.status.state.is_final(), app.start_time));
        match records.as_slice() {
            [] => (self.or_past_named(Err(unknown), &Scope::one(namespace), name)).await,
            [.., other, last] if !other.status.state.is_final() => Err(Failure::new(
                Cause::NotFound,
                format!("{name} could be {} or {}; say which", other.name, last.name),
            )),
            [.., last] => Ok(App::clone(last)),
        }
    }

    pub async fn app_with_id(&self, scope: &Scope, id: &Id) -> Result<App> {
        let found = self
            .apps_with(scope, &format!("status.applicationId={}", id.application))
            .await?;
        let unknown = || {
            Failure::new(
                Cause::NotFound,
                format!("there is no application {} in {scope}", id.application),
            )
        };
        let live = found.into_iter().next().map(Arc::unwrap_or_clone);
        (self.or_past_with_id(live.ok_or_else(unknown), scope, &id.application)).await
    }

    /// The application again, unless it has been deleted or replaced.
    pub async fn reread(&self, app: &App) -> Result<App> {
        if app.deletion_time.is_some() {
            return Ok(app.clone());
        }
        match self.live_app(&app.namespace, &app.name).await {
            Ok(current) if current.uid == app.uid => Ok(current),
            Err(failure) if failure.cause != Cause::NotFound => Err(failure),
            _ => Err(Failure::new(
                Cause::NotFound,
                format!("application {} has been deleted", app.reference()),
            )),
        }
    }

    pub async fn queues(&self) -> Result<QueueTree> {
        let queues = self
            .list::<StoredQueue, QueueView>(self.everywhere(), ListParams::default())
            .await?;
        Ok(QueueTree::new(queues.into_iter().map(Arc::new)))
    }

    /// The full path of a queue, which under the Capacity model may be named by its last part.
    pub async fn queue_path(&self, reference: &str) -> Result<String> {
        let is_short = !reference.contains('.') && self.policy().await?.is_capacity();
        let queues = match is_short {
            true => permitted(self.queues().await)?,
            false => None,
        };
        Ok(queues.unwrap_or_default().path_of(reference))
    }

    /// The policy in force; the default one for a user who may not read it.
    pub async fn policy(&self) -> Result<PolicySpec> {
        let api = self.everywhere::<SchedulerPolicy>();
        let policy = permitted(
            self.call("read the SchedulerPolicy", api.get_opt(POLICY_NAME))
                .await,
        )?
        .flatten();
        Ok(policy
            .map(|it| {
                it.status
                    .and_then(|status| status.effective_spec)
                    .unwrap_or(it.spec)
            })
            .unwrap_or_default())
    }

    pub async fn nodes(&self) -> Result<Vec<NodeView>> {
        let (machines, policy, pods) = tokio::join!(
            self.list::<Node, Machine>(self.everywhere(), ListParams::default()),
            self.policy(),
            self.list::<Pod, Container>(
                self.everywhere(),
                ListParams::default().fields(PODS_ON_NODES)
            ),
        );
        let machines: Vec<_> = machines?.into_iter().map(Arc::new).collect();
        let pods: Option<Vec<_>> =
            permitted(pods)?.map(|pods| pods.into_iter().map(Arc::new).collect());
        Ok(NodeView::list(&machines, &policy?, pods.as_deref()))
    }

    pub async fn containers(&self, app: &App) -> Result<Vec<Container>> {
        // Those that the cluster has under its name may be a later namesake's.
        if app.deletion_time.is_some() {
            return Ok(Container::of_application(app, self.past_pods(app).await?));
        }
        // Pods made from a template carry the application's name, but those that its master makes need not.
        let selectors = match app.has_source {
            true => vec![String::new()],
            false => vec![
                format!("{}={}", labels::APPLICATION, app.name),
                format!("!{}", labels::APPLICATION),
            ],
        };
        let params =
            ListParams::default().fields(&format!("spec.schedulerName={}", labels::SCHEDULER_NAME));
        let mut pods = Vec::new();
        for selector in selectors {
            pods.extend(
                self.list::<Pod, Container>(
                    self.within(Some(&app.namespace)),
                    params.clone().labels(&selector),
                )
                .await?,
            );
        }
        self.add_past_pods(app, &mut pods).await;
        Ok(Container::of_application(app, pods))
    }

    pub async fn container(&self, namespace: &str, pod: &str) -> Result<Container> {
        let api = self.within::<Pod>(Some(namespace));
        self.call(&format!("read pod {namespace}/{pod}"), api.get(pod))
            .await
            .map(Container::from)
    }

    pub async fn log(
        &self,
        namespace: &str,
        pod: &str,
        params: &LogParams,
    ) -> Result<impl AsyncBufRead + use<>> {
        let action = format!("read the log of {namespace}/{pod}");
        let request =
            kube::core::Request::new(Pod::url_path(&(), Some(namespace))).logs(pod, params);
        let request =
            request.map_err(|error| self.failure(&action, &kube::Error::BuildRequest(error)))?;
        self.call(&action, self.client.request_stream(request))
            .await
    }
}
