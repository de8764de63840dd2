//! Why a pod's log is not there.

use anyhow::Result;

use super::database::{Database, Transaction};
use super::reach::Reach;
use super::sql::{Sql, args};
use crate::api::Span;
use crate::archive::LogQuestion;

/// The values of the column `loss`.
pub const AGE: &str = "age";
pub const ROOM: &str = "room";
pub const UNREADABLE: &str = "unreadable";

pub async fn mark(transaction: &mut Transaction, pod_uids: &[String], loss: &str) -> Result<()> {
    let update = Sql::new("UPDATE pods SET loss = ? WHERE uid IN", args![loss]);
    transaction.run_for(update, pod_uids).await
}

/// The words follow "the pod has been deleted, and".
pub async fn explain(
    database: &Database,
    question: &LogQuestion,
    reach: &Reach,
    is_expected: bool,
    keep: Span,
) -> Result<String> {
    let mut sql = Sql::new(
        "SELECT loss FROM pods WHERE uid = ?",
        args![&question.pod_uid],
    );
    reach.restrict(&mut sql, "created", 1);
    let rows: Vec<(String,)> = database.rows(sql).await?;
    let why = match rows.first().map(|row| row.0.as_str()) {
        Some(AGE) => {
            return Ok(format!(
                "its log has expired: the history keeps one for {keep}"
            ));
        }
        Some(ROOM) => "the history has dropped its log to make room for newer ones",
        Some(UNREADABLE) => "its node did not let the history read its log",
        Some(_) if is_expected => "the history is still reading its log; try again in a moment",
        Some(_) => {
            "its log went before the history could read it, as when the history is down or a pod is deleted by force"
        }
        None => "the history has no record of it",
    };
    Ok(why.into())
}
