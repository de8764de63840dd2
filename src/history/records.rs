//! Stores applications and pods. To store one again changes nothing, so whatever may not have been stored is sent again.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::choices::Additions;
use super::database::{CHUNK, Database, Transaction};
use super::ledger::{Ledger, Postings, end_of};
use super::sql::{Arg, Sql, args, dotted, key};
use crate::api::{ApplicationStatus, creation_time, labels, limits};
use crate::archive::Kept;
use crate::index::charge::Charge;
use crate::time::Time;
use crate::view::{App, StoredApp, searched_text};

/// The values of the column `gone`. Nothing changes a row once its deletion has been seen.
const PRESENT: i64 = 0;
const MISSING: i64 = 1;
const DELETED: i64 = 2;
const PREEMPTIONS_KEPT: usize = 1000;
/// The characters of a type that are searched by.
pub const KIND_LENGTH: usize = 64;

const APPLICATION: [&str; 2] = [
    "INSERT INTO applications (uid, id, namespace, name, alias, username, queue, kind, state, final_status, priority, \
     progress, started, finished, deleted, gone, active, words) VALUES",
    "ON CONFLICT (uid) DO UPDATE SET id = excluded.id, queue = excluded.queue, state = excluded.state, \
     final_status = excluded.final_status, priority = excluded.priority, progress = excluded.progress, \
     started = excluded.started, finished = excluded.finished, deleted = excluded.deleted, gone = excluded.gone, \
     active = excluded.active, words = excluded.words",
];
const RECORD: [&str; 2] = [
    "INSERT INTO records (uid, version, record, ledger) VALUES",
    "ON CONFLICT (uid) DO UPDATE SET version = excluded.version, record = excluded.record, ledger = excluded.ledger",
];
const POD: [&str; 2] = [
    "INSERT INTO pods (uid, namespace, name, application_id, master, created, deleted, gone, version, pod) VALUES",
    "ON CONFLICT (uid) DO UPDATE SET application_id = excluded.application_id, deleted = excluded.deleted, \
     gone = excluded.gone, version = excluded.version, pod = excluded.pod \
     WHERE pods.gone < 2 AND (pods.version <> excluded.version OR pods.gone <> excluded.gone)",
];

/// By UID.
pub type Sightings<T> = HashMap<String, Kept<T>>;

pub async fn store_apps(database: &Database, apps: &Sightings<StoredApp>) -> Result<()> {
    let apps: Vec<_> = apps.values().collect();
    for chunk in apps.chunks(CHUNK) {
        let mut transaction = database.write().await?;
        write_apps(&mut transaction, chunk, DELETED).await?;
        transaction.commit().await?;
    }
    Ok(())
}

/// `gone` is for those that have a time of deletion.
async fn write_apps(
    transaction: &mut Transaction,
    apps: &[&Kept<StoredApp>],
    gone: i64,
) -> Result<()> {
    let mut sql = Sql::new(
        "SELECT a.uid, gone, version, record, ledger FROM applications a JOIN records r ON r.uid = a.uid WHERE a.uid IN",
        args![],
    );
    let uids: Vec<_> = (apps.iter().map(|it| it.object.uid().unwrap_or_default())).collect();
    sql.list(&uids);
    let known: Vec<(String, i64, String, String, String)> = transaction.rows(sql).await?;
    let known: HashMap<_, _> = known.iter().map(|row| (&row.0, row)).collect();
    let (mut rows, mut records, mut tags) = (Vec::new(), Vec::new(), Vec::new());
    let (mut postings, mut retagged) = (Postings::default(), Vec::new());
    let mut choices = Additions::default();
    for (kept, uid) in apps.iter().zip(&uids) {
        let gone = kept.deleted.map_or(PRESENT, |_| gone);
        let version = kept.object.resource_version().unwrap_or_default();
        let (mut kept, mut ledger, mut has_new_tags) = (Kept::clone(kept), Ledger::default(), true);
        if let Some((_, was_gone, old_version, record, old_ledger)) = known.get(uid) {
            if *was_gone == DELETED || (*was_gone, old_version) == (gone, &version) {
                continue;
            }
            let old: StoredApp = serde_json::from_str(record)?;
            has_new_tags = old.labels() != kept.object.labels();
            retagged.extend(has_new_tags.then(|| uid.clone()));
            keep_earlier(&mut kept.object.status, old.status);
            ledger = serde_json::from_str(old_ledger)?;
        }
        let record = Arg::json(&kept.object)?;
        let app = App::from(kept);
        postings.post(&app, &mut ledger);
        choices.add(&app);
        records.push(args![uid, &version, record, Arg::json(&ledger)?]);
        rows.push(searched_by(&app, gone));
        let own = app.tags.iter().filter(|_| has_new_tags);
        let own: BTreeSet<_> = own.map(|tag| key(&tag.to_ascii_lowercase())).collect();
        tags.extend(own.iter().map(|tag| args![uid, tag]));
    }
    (transaction.insert(APPLICATION[0], rows, APPLICATION[1])).await?;
    transaction.insert(RECORD[0], records, RECORD[1]).await?;
    let untag = Sql::new("DELETE FROM tags WHERE uid IN", args![]);
    transaction.run_for(untag, &retagged).await?;
    (transaction.insert("INSERT INTO tags (uid, tag) VALUES", tags, "")).await?;
    choices.write(transaction).await?;
    postings.write(transaction).await
}

pub fn kind_key(application_type: &str) -> String {
    let start: String = application_type.chars().take(KIND_LENGTH).collect();
    start.to_ascii_lowercase()
}

fn searched_by(app: &App, gone: i64) -> Vec<Arg> {
    let status = &app.status;
    let yarn_name = app.yarn.as_ref().map(|yarn| yarn.name.as_str());
    args![
        &app.uid,
        app.id(),
        &app.namespace,
        &app.name,
        (app.source_name.as_deref().or(yarn_name)).unwrap_or_default(),
        app.user(),
        &dotted(status.queue.as_deref().unwrap_or_default()),
        &kind_key(&app.application_type),
        &status.state.to_string(),
        &status.final_status.to_string(),
        i64::from(app.priority),
        app.progress,
        app.start_time.0,
        end_of(app).map_or(0, |at| at.0),
        app.deletion_time.map_or(0, |at| at.0),
        gone,
        !status.state.is_final() || !status.allocated.is_empty(),
        &searched_text(app),
    ]
}

/// A status holds only the latest attempts and preemptions.
fn keep_earlier(new: &mut ApplicationStatus, old: ApplicationStatus) {
    let first = new.attempts.first().map_or(0, |attempt| attempt.number);
    let earlier = old.attempts.into_iter().filter(|it| it.number < first);
    new.attempts.splice(..0, earlier);
    let surplus = new.attempts.len().saturating_sub(limits::ATTEMPTS as usize);
    new.attempts.drain(..surplus);

    let mut earlier = old.preemptions;
    earlier.retain(|it| it.evicted && new.preemptions.iter().all(|later| later.pod != it.pod));
    new.preemptions.splice(..0, earlier);
    let surplus = new.preemptions.len().saturating_sub(PREEMPTIONS_KEPT);
    new.preemptions.drain(..surplus);
}

/// A pod is kept under the application that it was charged to.
pub async fn store_pods(database: &Database, pods: &Sightings<Pod>) -> Result<()> {
    let pods: Vec<_> = pods.iter().collect();
    for chunk in pods.chunks(4 * CHUNK) {
        let mut rows = Vec::new();
        for (uid, Kept { object, deleted }) in chunk {
            let Some(charge) = Charge::of(&object.metadata) else {
                continue;
            };
            rows.push(args![
                *uid,
                &object.namespace().unwrap_or_default(),
                &object.name_any(),
                &charge.application_id,
                charge.role == labels::MASTER_ROLE,
                creation_time(&object.metadata).0,
                deleted.map_or(0, |at| at.0),
                deleted.map_or(PRESENT, |_| DELETED),
                &object.resource_version().unwrap_or_default(),
                Arg::json(object)?,
            ]);
        }
        let mut transaction = database.write().await?;
        transaction.insert(POD[0], rows, POD[1]).await?;
        transaction.commit().await?;
    }
    Ok(())
}

async fn missing(
    database: &Database,
    query: &'static str,
    listed: &HashSet<String>,
) -> Result<Vec<String>> {
    let present: Vec<(String,)> = database.rows(Sql::new(query, args![])).await?;
    let uids = present.into_iter().map(|row| row.0);
    Ok(uids.filter(|uid| !listed.contains(uid)).collect())
}

/// When the cluster was last known to hold nothing but what is stored.
async fn last_seen(database: &Database) -> Result<Time> {
    let sql = Sql::new("SELECT at FROM marks WHERE name = 'seen'", args![]);
    let rows: Vec<(i64,)> = database.rows(sql).await?;
    Ok(Time(rows.first().map_or(0, |row| row.0)))
}

pub async fn mark_seen(database: &Database, at: Time) -> Result<()> {
    let text = "INSERT INTO marks (name, at) VALUES ('seen', ?) ON CONFLICT (name) DO UPDATE SET at = excluded.at";
    database.run(Sql::new(text, args![at.0])).await
}

/// Those that a list lacks are taken to have gone when they were last seen, until the operator's account of them comes.
pub async fn close_missing_apps(database: &Database, listed: &HashSet<String>) -> Result<()> {
    let query = "SELECT uid FROM applications WHERE deleted = 0";
    let seen = last_seen(database).await?;
    for uids in missing(database, query, listed).await?.chunks(CHUNK) {
        let mut transaction = database.write().await?;
        let mut sql = Sql::new("SELECT record FROM records WHERE uid IN", args![]);
        sql.list(uids);
        let mut apps = Vec::new();
        for (record,) in transaction.rows::<(String,)>(sql).await? {
            let object: StoredApp = serde_json::from_str(&record)?;
            let deleted = Some(seen.max(creation_time(kube::Resource::meta(&object))));
            apps.push(Kept { object, deleted });
        }
        write_apps(&mut transaction, &Vec::from_iter(&apps), MISSING).await?;
        transaction.commit().await?;
    }
    Ok(())
}

pub async fn close_missing_pods(database: &Database, listed: &HashSet<String>) -> Result<()> {
    let uids = missing(database, "SELECT uid FROM pods WHERE deleted = 0", listed).await?;
    let seen = last_seen(database).await?.0;
    let update = Sql::new(
        "UPDATE pods SET gone = ?, deleted = CASE WHEN created > ? THEN created ELSE ? END WHERE gone = 0 AND uid IN",
        args![MISSING, seen, seen],
    );
    let mut transaction = database.write().await?;
    transaction.run_for(update, &uids).await?;
    transaction.commit().await
}

/// Forgets what was deleted before `cutoff`. The sums of each day stay.
pub async fn prune(database: &Database, cutoff: Time) -> Result<()> {
    let of_apps = [
        "DELETE FROM records WHERE uid IN",
        "DELETE FROM tags WHERE uid IN",
        "DELETE FROM charges WHERE uid IN",
        "DELETE FROM applications WHERE uid IN",
    ];
    let kinds = [
        ("SELECT uid FROM applications", of_apps.as_slice()),
        ("SELECT uid FROM pods", &["DELETE FROM pods WHERE uid IN"]),
    ];
    for (select, deletes) in kinds {
        loop {
            let mut sql = Sql::new(select, args![]);
            let condition = "WHERE deleted > 0 AND deleted < ? LIMIT ?";
            sql.push(condition, args![cutoff.0, CHUNK]);
            let mut transaction = database.write().await?;
            let old: Vec<(String,)> = transaction.rows(sql).await?;
            if old.is_empty() {
                break;
            }
            let uids: Vec<_> = old.into_iter().map(|row| row.0).collect();
            for delete in deletes {
                (transaction.run_for(Sql::new(delete, args![]), &uids)).await?;
            }
            transaction.commit().await?;
        }
    }
    Ok(())
}
