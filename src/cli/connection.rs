//! The flags that say which cluster and namespace a command means.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::like_yarn::Style;
use super::output::remark;
use crate::client::{Cause, Cluster, Failure, HistoryUse, Scope};
use crate::view::{App, ids::Id};

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Place {
    /// The namespace [default: the context's]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The kubeconfig to use [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

fn namespace(text: &str) -> Result<String, &'static str> {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    let is_valid = !text.is_empty() && text.bytes().all(is_plain);
    is_valid
        .then(|| text.into())
        .ok_or("a namespace's name has lower-case letters, digits and dashes")
}

pub struct Connection {
    pub cluster: Cluster,
    pub namespace: String,
    /// What `-n` or `-A` asked for.
    asked: Option<Scope>,
}

impl Place {
    pub async fn connect(&self, context: Option<String>) -> Result<Connection> {
        let cluster = Cluster::connect(self.kubeconfig.as_deref(), context).await?;
        let cluster = cluster.with_history(HistoryUse {
            most_pods: usize::MAX,
            warn: remark,
        });
        Ok(Connection {
            namespace: self
                .namespace
                .clone()
                .unwrap_or_else(|| cluster.default_namespace().into()),
            asked: if self.all_namespaces {
                Some(Scope::All)
            } else {
                self.namespace.as_deref().map(Scope::one)
            },
            cluster,
        })
    }
}

impl Connection {
    /// YARN has no namespaces, so what is to be like it looks in all that the user may read, unless a flag says otherwise.
    pub async fn in_style(mut self, style: &Style) -> Result<Connection> {
        if style.like_yarn && self.asked.is_none() {
            self.asked = Some(self.cluster.readable_scope(&self.namespace).await?);
        }
        Ok(self)
    }

    /// As kubectl has it: the context's namespace, unless a flag says otherwise.
    pub fn scope(&self) -> Scope {
        self.asked
            .clone()
            .unwrap_or_else(|| Scope::one(&self.namespace))
    }

    /// For what is about the whole cluster: all that the user may see, unless a flag says otherwise.
    pub async fn wide_scope(&self) -> Result<Scope> {
        match &self.asked {
            Some(scope) => Ok(scope.clone()),
            None => Ok(self.cluster.widest_scope(&self.namespace).await?),
        }
    }

    /// What a `--queue` flag gives a filter.
    pub async fn queue_paths(&self, flag: Option<&str>) -> Result<Vec<String>> {
        Ok(match flag {
            Some(reference) => vec![self.cluster.queue_path(reference).await?],
            None => Vec::new(),
        })
    }

    /// Finds an application by its name, by `namespace/name`, or by any of YARN's ids. A record also goes by the name
    /// of its Job or the like.
    pub async fn find(&self, reference: &str) -> Result<App> {
        if let Some(id) = Id::parse(reference) {
            return Ok(self
                .cluster
                .app_with_id(&self.wide_scope().await?, &id)
                .await?);
        }
        if reference.contains('_') {
            bail!(
                "{reference:?} is neither a name nor an id; an id looks like application_1767225600000_0001"
            );
        }
        match reference.split_once('/') {
            Some((namespace, name)) => Ok(self.cluster.app_or_record(namespace, name).await?),
            None if self.asked == Some(Scope::All) => self.find_anywhere(reference).await,
            None => match self.cluster.app_or_record(&self.namespace, reference).await {
                Err(failure) if failure.cause == Cause::NotFound && self.asked.is_none() => {
                    bail!("{failure}; use -n for another namespace, or -A to search them all")
                }
                result => Ok(result?),
            },
        }
    }

    async fn find_anywhere(&self, name: &str) -> Result<App> {
        let apps = self.cluster.apps(&Scope::All).await?;
        let mut found: Vec<_> = apps.iter().filter(|app| app.name == name).collect();
        if found.is_empty() {
            found.extend(
                apps.iter()
                    .filter(|app| app.source_name.as_deref() == Some(name)),
            );
        }
        match found.as_slice() {
            [] => {
                let message = format!("there is no application {name} in any namespace");
                let unknown = Err(Failure::new(Cause::NotFound, message));
                Ok(self
                    .cluster
                    .or_past_named(unknown, &Scope::All, name)
                    .await?)
            }
            [app] => Ok(App::clone(app)),
            several => {
                let references: Vec<_> = several.iter().map(|app| app.reference()).collect();
                bail!("{name} could be {}; say which", references.join(" or "))
            }
        }
    }
}
