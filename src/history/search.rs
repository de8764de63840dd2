//! Finds stored applications and pods. Their JSON is passed on as it is.

use anyhow::Result;

use super::database::{Database, Transaction};
use super::reach::Reach;
use super::records::kind_key;
use super::sql::{Sql, args};
use crate::archive::{AppsQuestion, MOST_ANSWERED, PodsQuestion};
use crate::view::Order;

/// How many of the newest applications are looked through before an index is tried.
const RECENT: usize = 30_000;

/// A JSON list of `Kept`.
fn kept_list(rows: Vec<(String, i64)>) -> String {
    let each = rows.iter().map(|(object, deleted)| match deleted {
        0 => format!(r#"{{"object":{object}}}"#),
        at => {
            let at = crate::time::Time(*at);
            format!(r#"{{"object":{object},"deleted":"{at}"}}"#)
        }
    });
    format!("[{}]", each.collect::<Vec<_>>().join(","))
}

pub async fn applications(
    database: &Database,
    question: &AppsQuestion,
    reach: &Reach,
) -> Result<String> {
    let (search, limit) = (&question.search, question.limit.min(MOST_ANSWERED));
    let mut transaction = database.read().await?;
    let conditions = conditions(question, reach, transaction.is_postgres);
    let select = |index: &'static str, conditions: &Sql| {
        let head = "SELECT record, deleted FROM (SELECT uid, deleted FROM applications";
        let mut sql = Sql::new(head, args![]);
        sql.push(index, args![]).append(conditions);
        sql.append(&ordering(search.order, search.reverse));
        sql.push("LIMIT ? OFFSET ?", args![limit, question.offset]);
        sql.push(") a JOIN records r ON r.uid = a.uid", args![]);
        sql
    };
    let is_newest_first = search.order == Order::Started && !search.reverse;
    let is_lookup = search.id.is_some() || search.name.is_some() || search.finished.is_some();
    if transaction.is_postgres || is_lookup || !is_newest_first {
        return Ok(kept_list(transaction.rows(select("", &conditions)).await?));
    }
    // SQLite plans with no regard to the limit. What is common is soonest found among the newest, and what is rare
    // by its own index.
    let (filter, by_time) = (&search.filter, "INDEXED BY applications_started");
    let index = match reach {
        _ if !filter.users.is_empty() => "INDEXED BY applications_user",
        _ if !filter.tags.is_empty() => "",
        _ if !filter.words.is_empty() => by_time,
        _ if !filter.queues.is_empty() => "INDEXED BY applications_queue",
        Reach::Some(_) => "INDEXED BY applications_namespace",
        Reach::All => by_time,
    };
    if index != by_time && filter.users.len() != 1 {
        let mut recent = conditions.clone();
        let since = recent_since(&mut transaction, search.started).await?;
        recent.push("AND started >= ?", args![since]);
        let found = transaction.rows(select(by_time, &recent)).await?;
        if found.len() == limit {
            return Ok(kept_list(found));
        }
    }
    Ok(kept_list(
        transaction.rows(select(index, &conditions)).await?,
    ))
}

async fn recent_since(transaction: &mut Transaction, period: Option<(i64, i64)>) -> Result<i64> {
    let sql = Sql::new(
        "SELECT started FROM applications WHERE started <= ? ORDER BY started DESC LIMIT 1 OFFSET ?",
        args![period.map_or(i64::MAX, |it| it.1), RECENT],
    );
    let rows: Vec<(i64,)> = transaction.rows(sql).await?;
    Ok(rows.first().map_or(i64::MIN, |row| row.0))
}

/// The same as `Filter::apply`, and what else a search asks.
fn conditions(question: &AppsQuestion, reach: &Reach, is_postgres: bool) -> Sql {
    let (search, filter) = (&question.search, &question.search.filter);
    let mut sql = Sql::new("WHERE gone >= ?", args![question.only_deleted]);
    match search.id.is_some() || search.name.is_some() {
        true => reach.sift(&mut sql),
        false => reach.restrict(&mut sql, "started", 1),
    }
    if let Some(states) = &filter.states {
        let states: Vec<_> = states.iter().map(ToString::to_string).collect();
        sql.push("AND state IN", args![]).list(&states);
    }
    let kinds: Vec<_> = filter.types.iter().map(|it| kind_key(it)).collect();
    sql.and_under(&filter.queues);
    sql.and_any_of("username", &filter.users);
    sql.and_any_of("kind", &kinds);
    if !filter.tags.is_empty() {
        let tags: Vec<_> = (filter.tags.iter().map(|it| it.to_ascii_lowercase())).collect();
        let text = "AND EXISTS (SELECT 1 FROM tags WHERE tags.uid = applications.uid AND tag IN";
        sql.push(text, args![]).list(&tags).push(")", args![]);
    }
    let mentions = match is_postgres {
        true => "AND strpos(words, ?) > 0",
        false => "AND instr(words, ?) > 0",
    };
    for word in &filter.words {
        sql.push(mentions, args![&word.to_lowercase()]);
    }
    if let Some(id) = &search.id {
        sql.push("AND id = ?", args![id]);
    }
    if let Some(name) = &search.name {
        sql.push("AND (name = ? OR alias = ?", args![name, name]);
        if search.or_stem {
            let stem = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            let [first, last] = ["-", "."].map(|end| stem.to_ascii_lowercase() + end);
            let text = "OR name >= ? AND name < ? AND alias <> ''";
            sql.push(text, args![&first, &last]);
        }
        sql.push(")", args![]);
    }
    if let Some((first, last)) = search.started {
        sql.push("AND started BETWEEN ? AND ?", args![first, last]);
    }
    if let Some((first, last)) = search.finished {
        sql.push("AND finished BETWEEN ? AND ?", args![first, last]);
    }
    if let Some(status) = search.final_status {
        sql.push("AND final_status = ?", args![&status.to_string()]);
    }
    sql
}

/// The same as `Order::sort`, for applications that have ended and hold nothing.
fn ordering(order: Order, reverse: bool) -> Sql {
    let first: &[&'static str] = match order {
        Order::Name => &["name", "namespace"],
        Order::User => &["username"],
        Order::Queue => &["queue"],
        Order::State => &["CASE state WHEN 'FINISHED' THEN 0 WHEN 'FAILED' THEN 1 ELSE 2 END"],
        Order::Priority => &["priority"],
        Order::Progress => &["progress"],
        Order::Elapsed => &["finished - started"],
        Order::Pods | Order::Cpu | Order::Memory | Order::Started => &[],
    };
    let first = first.iter().map(|term| (*term, order.ascends()));
    let ties = ["started", "length(id)", "id", "uid"].map(|term| (term, false));
    let mut sql = Sql::default();
    for (at, (term, ascends)) in first.chain(ties).enumerate() {
        sql.push(if at == 0 { "ORDER BY" } else { "," }, args![]);
        sql.push(term, args![]);
        sql.push(if ascends == reverse { "DESC" } else { "" }, args![]);
    }
    sql
}

pub async fn pods(database: &Database, question: &PodsQuestion, reach: &Reach) -> Result<String> {
    let mut sql = Sql::new(
        "SELECT pod, deleted FROM pods WHERE application_id = ? AND gone >= ?",
        args![&question.application_id, question.only_deleted],
    );
    reach.restrict(&mut sql, "created", 1);
    sql.push(
        "ORDER BY master DESC, created DESC, uid LIMIT ? OFFSET ?",
        args![question.limit.min(MOST_ANSWERED), question.offset],
    );
    Ok(kept_list(database.rows(sql).await?))
}
