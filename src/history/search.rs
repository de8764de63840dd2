//! Finds stored applications and pods. Their JSON is passed on as it is.

use anyhow::Result;

use super::database::{Database, Transaction};
use super::reach::Reach;
use super::records::kind_key;
use super::sql::{Sql, args};
use super::trigrams::Clue;
use crate::archive::{AppsQuestion, MOST_ANSWERED, PodQuestion, PodsQuestion};
use crate::view::Order;

/// How many of the newest applications are looked through before an index is tried.
const RECENT: usize = 30_000;
const RECENT_FOR_WORDS: usize = 10_000;
const BY_TIME: &str = "INDEXED BY applications_started";

/// Each an object's JSON, and the time of its deletion.
type Rows = Vec<(String, i64)>;

/// A JSON list of `Kept`.
fn kept_list(rows: Rows) -> String {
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
    let transaction = database.read().await?;
    let mut finder = Finder {
        conditions: conditions(question, reach, transaction.is_postgres),
        limit: question.limit.min(MOST_ANSWERED),
        transaction,
        question,
    };
    Ok(kept_list(finder.find(reach).await?))
}

struct Finder<'a> {
    transaction: Transaction,
    question: &'a AppsQuestion,
    conditions: Sql,
    limit: usize,
}

impl Finder<'_> {
    /// What is common is soonest found among the newest, and what is rare by its own index.
    async fn find(&mut self, reach: &Reach) -> Result<Rows> {
        let question = self.question;
        let (search, filter) = (&question.search, &question.search.filter);
        let is_newest_first = search.order == Order::Started && !search.reverse;
        let is_lookup = search.id.is_some() || search.name.is_some() || search.finished.is_some();
        let goes_by_words = !filter.words.is_empty() && question.only_deleted && !is_lookup;
        if goes_by_words && let Some(clue) = Clue::of(&mut self.transaction, &filter.words).await? {
            if is_newest_first && let Some(found) = self.among_newest(RECENT_FOR_WORDS).await? {
                return Ok(found);
            }
            if let Some(source) = clue.source(&mut self.transaction).await? {
                return self.select(&source, &Sql::default()).await;
            }
        }
        // SQLite plans with no regard to the limit.
        let index = match reach {
            _ if self.transaction.is_postgres || is_lookup || !is_newest_first => None,
            _ if !filter.users.is_empty() => Some("INDEXED BY applications_user"),
            _ if !filter.tags.is_empty() => Some(""),
            _ if !filter.words.is_empty() => Some(BY_TIME),
            _ if !filter.queues.is_empty() => Some("INDEXED BY applications_queue"),
            Reach::Some(_) => Some("INDEXED BY applications_namespace"),
            Reach::All => Some(BY_TIME),
        };
        if index.is_some_and(|it| it != BY_TIME)
            && filter.users.len() != 1
            && let Some(found) = self.among_newest(RECENT).await?
        {
            return Ok(found);
        }
        let source = table(index.unwrap_or_default());
        self.select(&source, &Sql::default()).await
    }

    /// `None` unless that many applications fill the answer.
    async fn among_newest(&mut self, count: usize) -> Result<Option<Rows>> {
        let last = self.question.search.started.map_or(i64::MAX, |it| it.1);
        let sql = Sql::new(
            "SELECT started FROM applications WHERE started <= ? ORDER BY started DESC LIMIT 1 OFFSET ?",
            args![last, count],
        );
        let first: Vec<(i64,)> = self.transaction.rows(sql).await?;
        let first = first.first().map_or(i64::MIN, |row| row.0);
        let source = table(if self.transaction.is_postgres {
            ""
        } else {
            BY_TIME
        });
        let recent = Sql::new("AND started >= ?", args![first]);
        let found = self.select(&source, &recent).await?;
        Ok((found.len() == self.limit).then_some(found))
    }

    async fn select(&mut self, source: &Sql, condition: &Sql) -> Result<Rows> {
        let AppsQuestion { search, offset, .. } = self.question;
        let mut sql = Sql::new(
            "SELECT record, deleted FROM (SELECT uid, deleted FROM",
            args![],
        );
        sql.append(source)
            .append(&self.conditions)
            .append(condition);
        sql.append(&ordering(search.order, search.reverse));
        sql.push("LIMIT ? OFFSET ?", args![self.limit, *offset]);
        sql.push(") a JOIN records r ON r.uid = a.uid", args![]);
        self.transaction.rows(sql).await
    }
}

fn table(index: &'static str) -> Sql {
    let mut sql = Sql::new("applications", args![]);
    sql.push(index, args![]);
    sql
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

pub async fn pod(database: &Database, question: &PodQuestion, reach: &Reach) -> Result<String> {
    let mut sql = Sql::new(
        "SELECT pod, deleted FROM pods WHERE name = ?",
        args![&question.name],
    );
    reach.restrict(&mut sql, "created", 1);
    sql.push("ORDER BY created DESC LIMIT 1", args![]);
    Ok(kept_list(database.rows(sql).await?))
}
