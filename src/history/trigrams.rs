//! Narrows a search for words to the deleted applications that have the same runs of three characters.
//! It only leaves out what cannot match, so the words themselves are still looked for.

use std::collections::BTreeSet;

use anyhow::Result;

use super::database::Transaction;
use super::sql::{Arg, Sql, args, key};

/// How many of the newest applications show what is too common to narrow anything.
const SAMPLE: usize = 200;
const MOST_TRIGRAMS: usize = 64;
/// Beyond this, SQLite sooner reads all words than fetches these rows one by one.
const MOST_FETCHED: usize = 20_000;

pub enum Clue {
    /// It has all of these.
    Trigrams(Vec<String>),
    /// It has one that starts with this shorter word.
    Start(String),
}

impl Clue {
    pub async fn of(transaction: &mut Transaction, words: &[String]) -> Result<Option<Clue>> {
        let text = "SELECT words FROM applications ORDER BY started DESC LIMIT ?";
        let sample: Vec<(String,)> = transaction.rows(Sql::new(text, args![SAMPLE])).await?;
        let uses = |part: &String| sample.iter().filter(|row| row.0.contains(part)).count();
        let is_telling = |part: &String| uses(part) < SAMPLE * 9 / 10;
        let (mut trigrams, mut short) = (BTreeSet::<String>::new(), Vec::new());
        for word in words {
            let word = key(&word.to_lowercase());
            let characters: Vec<_> = word.chars().collect();
            trigrams.extend(characters.windows(3).map(String::from_iter));
            short.extend(matches!(characters.len(), 1 | 2).then_some(word));
        }
        let telling = trigrams
            .into_iter()
            .take(16 * MOST_TRIGRAMS)
            .filter(is_telling);
        let telling: Vec<_> = telling.take(MOST_TRIGRAMS).collect();
        Ok(match telling.is_empty() {
            true => short
                .into_iter()
                .min_by_key(uses)
                .filter(is_telling)
                .map(Clue::Start),
            false => Some(Clue::Trigrams(telling)),
        })
    }

    /// What to read in place of the table `applications`, unless that would be slower.
    pub async fn source(&self, transaction: &mut Transaction) -> Result<Option<Sql>> {
        if transaction.is_postgres {
            let text = "(SELECT * FROM applications WHERE gone > 0 AND trigrams(words) @@ CAST(? AS tsquery)) applications";
            return Ok(Some(Sql::new(text, vec![Arg::Text(self.for_postgres())])));
        }
        let (hits, mut count) = (
            self.for_sqlite(),
            Sql::new("SELECT COUNT(*) FROM (", args![]),
        );
        count.append(&hits).push("LIMIT ?)", args![MOST_FETCHED]);
        let count: Vec<(i64,)> = transaction.rows(count).await?;
        let mut source = Sql::new("(SELECT DISTINCT hit FROM (", args![]);
        let joins =
            ")) CROSS JOIN numbers ON number = hit CROSS JOIN applications ON uid = numbered";
        source.append(&hits).push(joins, args![]);
        Ok((count.iter().all(|row| row.0 < MOST_FETCHED as i64)).then_some(source))
    }

    fn for_postgres(&self) -> String {
        let quoted = |text: &String| format!("'{}'", text.replace('\\', r"\\").replace('\'', "''"));
        match self {
            Clue::Trigrams(all) => all.iter().map(quoted).collect::<Vec<_>>().join(" & "),
            Clue::Start(word) => quoted(word) + ":*",
        }
    }

    fn for_sqlite(&self) -> Sql {
        let quoted = |text: &String| format!("\"{}\" ", text.replace('"', "\"\""));
        match self {
            Clue::Trigrams(all) => Sql::new(
                "SELECT rowid AS hit FROM trigrams WHERE trigrams MATCH ?",
                vec![Arg::Text(all.iter().map(quoted).collect())],
            ),
            Clue::Start(word) => Sql::new(
                "SELECT doc AS hit FROM trigram_uses WHERE term >= ? AND term <= ?",
                args![word, &format!("{word}{0}{0}", char::MAX)],
            ),
        }
    }
}
