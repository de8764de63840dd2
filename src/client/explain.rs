//! Gathers what an explanation needs, as far as the user may see it.

use std::sync::Arc;

use futures::{AsyncReadExt, future::join_all};
use kube::api::LogParams;

use super::{Cluster, Result, Scope, now, permitted};
use crate::view::{App, Container, Explanation, Holders, QueueTree};

const LOG_BYTES: i64 = 64 * 1024;

impl Cluster {
    /// `pods` is `None` if the user may not list them. `others` are the applications in `visible`; they and the
    /// queues are only awaited if they matter.
    pub async fn explain(
        &self,
        app: &App,
        pods: Option<&[Container]>,
        visible: &Scope,
        others: impl Future<Output = Result<Vec<Arc<App>>>>,
        queues: impl Future<Output = Result<QueueTree>>,
    ) -> Result<Explanation> {
        let mut explanation = Explanation::new(app, pods.unwrap_or_default(), now());
        if pods.is_none() {
            explanation.notes.push(format!(
                "You may not list pods in namespace {}, so they are left out.",
                app.namespace
            ));
        }
        explanation.notes.extend(self.note_on_past(app).await);
        if !explanation.has_rivals() {
            return Ok(explanation);
        }
        let (others, queues) = tokio::join!(others, queues);
        let others = permitted(others)?;
        match &others {
            None => explanation.notes.push(
                "You may not list applications, so those that hold the room are left out.".into(),
            ),
            Some(_) if *visible != Scope::All => explanation.notes.push(format!(
                "You may list applications only in {visible}; others may hold some of the room too."
            )),
            Some(_) => {}
        }
        explanation.find_holders(
            app,
            &others.unwrap_or_default(),
            &permitted(queues)?.unwrap_or_default(),
        );
        if let Some(holders) = &mut explanation.holders {
            self.weigh_masters(holders).await;
        }
        Ok(explanation)
    }

    /// A master that has just gone, or that the user may not read, is listed without its size.
    async fn weigh_masters(&self, holders: &mut Holders) {
        let reads = holders.applications.iter_mut().map(|holder| async {
            if let Some(master) = &holder.master {
                holder.allocated = self
                    .container(&holder.namespace, master)
                    .await
                    .ok()
                    .map(|pod| pod.requests);
            }
        });
        join_all(reads.collect::<Vec<_>>()).await;
    }

    /// Adds the last `lines` of each failed pod's log.
    pub async fn add_logs(
        &self,
        explanation: &mut Explanation,
        app: &App,
        pods: &[Container],
        lines: u32,
    ) {
        let reads = explanation.failures.iter_mut().map(|failed| async {
            let Some(name) = &failed.pod else { return };
            let log = match pods.iter().find(|pod| pod.pod == *name) {
                Some(pod) => self.last_lines(&app.namespace, pod, lines).await,
                None => Err(format!("pod {name} is gone")),
            };
            (failed.log, failed.log_error) = (log.clone().ok(), log.err());
        });
        join_all(reads).await;
    }

    async fn last_lines(
        &self,
        namespace: &str,
        pod: &Container,
        lines: u32,
    ) -> std::result::Result<Vec<String>, String> {
        let params = LogParams {
            container: Some(
                pod.started
                    .first()
                    .ok_or("its container never started")?
                    .clone(),
            ),
            tail_lines: Some(lines.into()),
            limit_bytes: Some(LOG_BYTES),
            ..LogParams::default()
        };
        let mut bytes = Vec::new();
        let log = self
            .log_of(namespace, pod, &params)
            .await
            .map_err(|failure| failure.message)?;
        std::pin::pin!(log)
            .read_to_end(&mut bytes)
            .await
            .map_err(|error| error.to_string())?;
        Ok(String::from_utf8_lossy(&bytes)
            .lines()
            .map(String::from)
            .collect())
    }
}
