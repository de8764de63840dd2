//! The stored logs: a compressed object for each container, and a row that says whose it is.

use std::collections::HashSet;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::sync::Notify;
use tokio::task::spawn_blocking;

use super::database::{CHUNK, Database};
use super::losses;
use super::reach::Reach;
use super::sql::{Sql, args};
use crate::archive::{LogQuestion, pack, unpack};
use crate::client::{install_tls_provider, now};
use crate::time::Time;

const DELETES_AT_ONCE: usize = 8;

/// One container of one pod.
#[derive(Clone, Debug)]
pub struct LogName {
    pub namespace: String,
    pub pod: String,
    pub pod_uid: String,
    pub container: String,
    pub created: Time,
}

pub struct Shelf {
    database: Database,
    store: Arc<dyn ObjectStore>,
    most_bytes: i64,
    /// No less than what is stored.
    bytes: AtomicI64,
    pub overflow: Notify,
    /// By pod's UID and container, the logs that may yet come.
    expected: Mutex<HashSet<(String, String)>>,
}

/// Namespace, pod's UID, container and bytes.
type Row = (String, String, String, i64);

fn path(namespace: &str, pod_uid: &str, container: &str) -> Path {
    Path::from_iter([namespace, pod_uid, &format!("{container}.gz")])
}

fn open_store(place: &str) -> Result<Arc<dyn ObjectStore>> {
    let folder = place.strip_prefix("file://").unwrap_or(place);
    if !folder.contains("://") {
        std::fs::create_dir_all(folder)?;
        let store = LocalFileSystem::new_with_prefix(folder)?;
        return Ok(Arc::new(
            store.with_automatic_cleanup(true).with_fsync(true),
        ));
    }
    install_tls_provider();
    let settings = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .filter(|(name, _)| {
            ["AWS_", "GOOGLE_", "AZURE_"]
                .iter()
                .any(|it| name.starts_with(it))
        });
    let (store, prefix) = object_store::parse_url_opts(&place.parse()?, settings)?;
    Ok(Arc::new(PrefixStore::new(store, prefix)))
}

impl Shelf {
    /// `place` is a folder, or the URL of an object store.
    pub fn open(database: Database, place: &str, most_bytes: i64) -> Result<Shelf> {
        Ok(Shelf {
            store: open_store(place).with_context(|| format!("cannot keep logs in {place}"))?,
            database,
            most_bytes,
            bytes: AtomicI64::new(0),
            overflow: Notify::new(),
            expected: Mutex::default(),
        })
    }

    fn expected(&self) -> MutexGuard<'_, HashSet<(String, String)>> {
        self.expected.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The log is expected for as long as `reading` takes.
    pub async fn expect_during(&self, name: &LogName, reading: impl Future<Output = ()>) {
        let key = (name.pod_uid.clone(), name.container.clone());
        self.expected().insert(key.clone());
        reading.await;
        self.expected().remove(&key);
    }

    pub fn expects(&self, question: &LogQuestion) -> bool {
        let key = (question.pod_uid.clone(), question.container.clone());
        self.expected().contains(&key)
    }

    pub async fn give_up(&self, name: &LogName, loss: &str) -> Result<()> {
        let mut transaction = self.database.write().await?;
        losses::mark(&mut transaction, std::slice::from_ref(&name.pod_uid), loss).await?;
        transaction.commit().await
    }

    /// How many runs of the container are done with.
    pub async fn runs(&self, name: &LogName) -> Result<i64> {
        let sql = Sql::new(
            "SELECT runs FROM logs WHERE pod_uid = ? AND container = ?",
            args![&name.pod_uid, &name.container],
        );
        let rows: Vec<(i64,)> = self.database.rows(sql).await?;
        Ok(rows.first().map_or(0, |row| row.0))
    }

    /// The row goes first, so that whenever the process is killed there is no object that pruning would not find.
    pub async fn save(&self, name: &LogName, log: Vec<u8>, runs: Option<i64>) -> Result<()> {
        let packed = spawn_blocking(move || pack(&log)).await??;
        let (uid, container, bytes) = (&name.pod_uid, &name.container, packed.len());
        let row = Sql::new(
            "INSERT INTO logs (pod_uid, container, namespace, created, saved, bytes, runs) VALUES (?, ?, ?, ?, ?, ?, 0) \
             ON CONFLICT (pod_uid, container) DO UPDATE SET saved = excluded.saved, bytes = excluded.bytes",
            args![
                uid,
                container,
                &name.namespace,
                name.created.0,
                now().0,
                bytes
            ],
        );
        self.database.run(row).await?;
        let path = path(&name.namespace, uid, container);
        self.store.put(&path, packed.into()).await?;
        if let Some(runs) = runs {
            let text = "UPDATE logs SET runs = ? WHERE pod_uid = ? AND container = ?";
            (self
                .database
                .run(Sql::new(text, args![runs, uid, container])))
            .await?;
        }
        if self.bytes.fetch_add(bytes as i64, Ordering::Relaxed) + bytes as i64 > self.most_bytes {
            self.overflow.notify_one();
        }
        Ok(())
    }

    pub async fn read(&self, question: &LogQuestion, reach: &Reach) -> Result<Option<Vec<u8>>> {
        let mut sql = Sql::new(
            "SELECT namespace, pod_uid, container, bytes FROM logs WHERE pod_uid = ? AND container = ?",
            args![&question.pod_uid, &question.container],
        );
        reach.restrict(&mut sql, "created", 1);
        let Some((namespace, uid, container, _)) = self.database.rows::<Row>(sql).await?.pop()
        else {
            return Ok(None);
        };
        let packed = match self.store.get(&path(&namespace, &uid, &container)).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            found => found?.bytes().await?,
        };
        let mut log = spawn_blocking(move || unpack(&packed)).await??;
        if let Some(lines) = question.tail_lines {
            let last = log.split_inclusive(|byte| *byte == b'\n').rev().take(lines);
            let length: usize = last.map(<[u8]>::len).sum();
            log.drain(..log.len() - length);
        }
        log.truncate(question.limit_bytes.unwrap_or(usize::MAX));
        Ok(Some(log))
    }

    /// Deletes what was saved before `cutoff`. If too much is left, it then deletes the oldest logs of whichever namespace
    /// has the most, so that a noisy tenant costs only itself.
    pub async fn prune(&self, cutoff: Time) -> Result<()> {
        let select = |which, values| {
            let head = "SELECT namespace, pod_uid, container, bytes FROM logs WHERE";
            let mut sql = Sql::new(head, args![]);
            sql.push(which, values);
            sql.push("ORDER BY saved LIMIT ?", args![CHUNK]);
            sql
        };
        loop {
            let old: Vec<Row> = (self.database.rows(select("saved < ?", args![cutoff.0]))).await?;
            if old.is_empty() {
                break;
            }
            self.delete(old, losses::AGE).await?;
        }
        let counted = self.bytes.load(Ordering::Relaxed);
        let text = "SELECT CAST(SUM(bytes) AS BIGINT), namespace FROM logs GROUP BY namespace";
        let mut sizes: Vec<(i64, String)> = self.database.rows(Sql::new(text, args![])).await?;
        let mut total: i64 = sizes.iter().map(|size| size.0).sum();
        // Some room is made, so that this is not needed again for the next log.
        let goal = match total > self.most_bytes {
            true => self.most_bytes / 10 * 9,
            false => total,
        };
        while total > goal {
            sizes.sort();
            let Some((size, namespace)) = sizes.pop() else {
                break;
            };
            let lead = size - sizes.last().map_or(0, |next| next.0);
            let (wanted, mut freed) = ((total - goal).min(lead.max(goal / 100)).max(1), 0);
            let oldest = select("namespace = ?", args![&namespace]);
            let mut oldest: Vec<Row> = self.database.rows(oldest).await?;
            oldest.retain(|row| {
                let is_needed = freed < wanted;
                freed += if is_needed { row.3 } else { 0 };
                is_needed
            });
            total -= freed;
            sizes.extend((!oldest.is_empty()).then_some((size - freed, namespace)));
            self.delete(oldest, losses::ROOM).await?;
        }
        self.bytes.fetch_add(total - counted, Ordering::Relaxed);
        Ok(())
    }

    async fn delete(&self, rows: Vec<Row>, loss: &str) -> Result<()> {
        let paths: Vec<_> = rows.iter().map(|it| path(&it.0, &it.1, &it.2)).collect();
        let delete = |path: Path| async move {
            match self.store.delete(&path).await {
                Err(object_store::Error::NotFound { .. }) => Ok(()),
                result => result,
            }
        };
        let deletes = stream::iter(paths).map(delete);
        (deletes
            .buffer_unordered(DELETES_AT_ONCE)
            .try_collect::<()>())
        .await?;
        let mut transaction = self.database.write().await?;
        let uids: Vec<_> = rows.iter().map(|row| row.1.clone()).collect();
        losses::mark(&mut transaction, &uids, loss).await?;
        for (_, uid, container, _) in &rows {
            let text = "DELETE FROM logs WHERE pod_uid = ? AND container = ?";
            transaction
                .run(Sql::new(text, args![uid, container]))
                .await?;
        }
        transaction.commit().await
    }
}
