//! Each user's own view of the cluster. It is read with that user's credentials and shared with nobody, so the API
//! server alone decides what they see.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::client::{Cause, Cluster, Failure, Feed, Result, Rights, Scope, permitted};
use crate::view::{App, Container, Machine, NodeView, QueueTree, QueueView, ids::Id};

/// A watch outlives the token and the rights that opened it, so both are confirmed this often.
const RECHECK: Duration = Duration::from_secs(5);
/// Trying every namespace for new rights costs more, and is done this often.
const RESEARCH: Duration = Duration::from_secs(60);
const IDLE: Duration = Duration::from_secs(300);
const SESSIONS_KEPT: usize = 64;

/// Each watch starts when it is first needed.
pub struct Session {
    pub cluster: Cluster,
    pub user: String,
    pub has_token: bool,
    pub rights: Rights,
    apps: OnceLock<Feed<App>>,
    queues: OnceLock<Feed<QueueView>>,
    nodes: OnceLock<Feed<Machine>>,
    pods: OnceLock<Feed<Container>>,
}

impl Session {
    fn require(&self, may: bool, what: &str) -> Result<()> {
        may.then_some(()).ok_or_else(|| {
            Failure::new(
                Cause::Forbidden,
                format!("{} may not list {what}", self.user),
            )
        })
    }

    fn scope(&self) -> Result<&Scope> {
        let scope = &self.rights.applications;
        let what =
            "applications in any namespace that kyarn serve knows of; its --namespace names more";
        self.require(*scope != Scope::Namespaces(Vec::new()), what)
            .map(|()| scope)
    }

    pub async fn apps(&self) -> Result<Vec<Arc<App>>> {
        let scope = self.scope()?;
        self.apps
            .get_or_init(|| self.cluster.watch_apps(scope))
            .read()
            .await
    }

    /// A live read, so that a client sees its own change.
    pub async fn app(&self, id: &str) -> Result<App> {
        let invalid = || Failure::new(Cause::Refused, format!("Invalid ApplicationId: {id}"));
        let id = Id::parse(id)
            .filter(|id| id.attempt.is_none())
            .ok_or_else(invalid)?;
        self.cluster.app_with_id(self.scope()?, &id).await
    }

    pub async fn queues(&self) -> Result<QueueTree> {
        self.require(self.rights.queues, "queues")?;
        self.queues
            .get_or_init(|| self.cluster.watch_queues())
            .read()
            .await
            .map(QueueTree::new)
    }

    /// For a view that only uses queues to add detail: empty if the user may not list them.
    pub async fn queues_if_permitted(&self) -> Result<QueueTree> {
        Ok(permitted(self.queues().await)?.unwrap_or_default())
    }

    pub async fn pods_on_nodes(&self) -> Result<Vec<Arc<Container>>> {
        self.require(self.rights.all_pods, "every pod")?;
        self.pods
            .get_or_init(|| self.cluster.watch_pods_on_nodes())
            .read()
            .await
    }

    pub fn sees_applications(&self) -> bool {
        self.scope().is_ok()
    }

    pub async fn nodes(&self) -> Result<Vec<NodeView>> {
        self.require(self.rights.nodes, "nodes")?;
        let machines = self.nodes.get_or_init(|| self.cluster.watch_nodes());
        let pods = permitted(self.pods_on_nodes().await)?;
        Ok(NodeView::list(
            &machines.read().await?,
            &self.cluster.policy().await?,
            pods.as_deref(),
        ))
    }
}

#[derive(Clone)]
struct Entry {
    session: Arc<Session>,
    checked: Instant,
    searched: Instant,
}

pub struct Sessions {
    own: Cluster,
    namespaces: Vec<String>,
    /// By token; the server's own user has none.
    entries: Mutex<HashMap<Option<String>, Entry>>,
}

impl Sessions {
    pub fn new(own: Cluster, namespaces: Vec<String>) -> Sessions {
        Sessions {
            own,
            namespaces,
            entries: Mutex::default(),
        }
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<Option<String>, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn open(&self, token: Option<String>) -> Result<Arc<Session>> {
        let known = self.entries().get(&token).cloned();
        if let Some(entry) = known
            .as_ref()
            .filter(|entry| entry.checked.elapsed() < RECHECK)
        {
            return Ok(entry.session.clone());
        }
        let entry = self.check(token.as_deref(), known).await?;
        let mut entries = self.entries();
        entries.insert(token, entry.clone());
        if entries.len() > SESSIONS_KEPT {
            let oldest = entries.values().map(|entry| entry.checked).min();
            entries.retain(|_, entry| Some(entry.checked) != oldest);
        }
        Ok(entry.session)
    }

    pub fn drop_idle(&self) {
        self.entries()
            .retain(|_, entry| entry.checked.elapsed() < IDLE);
    }

    /// Keeps the `known` session, with its watches, only if the user and the rights are still the same.
    async fn check(&self, token: Option<&str>, known: Option<Entry>) -> Result<Entry> {
        let cluster = match (&known, token) {
            (Some(entry), _) => entry.session.cluster.clone(),
            (None, Some(token)) => self.own.with_token(token)?,
            (None, None) => self.own.clone(),
        };
        let checked = Instant::now();
        let user = cluster.identity().await?.username.unwrap_or_default();
        let recent = known
            .as_ref()
            .filter(|entry| entry.searched.elapsed() < RESEARCH);
        let candidates = async {
            match recent.map(|entry| &entry.session.rights.applications) {
                Some(Scope::Namespaces(held)) if !held.is_empty() => Ok(held.clone()),
                _ => self.candidates(&cluster, &user).await,
            }
        };
        let rights = cluster.rights(candidates).await?;
        let searched = recent.map_or(checked, |entry| entry.searched);
        let unchanged = known
            .map(|entry| entry.session)
            .filter(|session| session.user == user && session.rights == rights);
        let session = unchanged.unwrap_or_else(|| {
            let (apps, queues, nodes, pods) = Default::default();
            Arc::new(Session {
                cluster,
                user,
                has_token: token.is_some(),
                rights,
                apps,
                queues,
                nodes,
                pods,
            })
        });
        Ok(Entry {
            session,
            checked,
            searched,
        })
    }

    /// The namespaces in which the user might have rights.
    async fn candidates(&self, cluster: &Cluster, user: &str) -> Result<Vec<String>> {
        let mut names = self.namespaces.clone();
        names.push(self.own.default_namespace().into());
        if let Some(account) = user.strip_prefix("system:serviceaccount:")
            && let Some(namespace) = account.split(':').next()
        {
            names.push(namespace.into());
        }
        names.extend(cluster.namespaces().await?);
        // The server may have no credentials of its own at all.
        names.extend(self.own.namespaces().await.unwrap_or_default());
        Ok(names)
    }
}
