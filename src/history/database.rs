//! The connection to SQLite or PostgreSQL, its schema, and transactions.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::{AnyArguments, AnyConnectOptions, AnyPoolOptions, AnyRow};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::query::Query;
use sqlx::{
    Any, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Executor, FromRow, SqlSafeStr,
};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::sql::{Arg, Sql, args};

const READERS: u32 = 5;
/// Rows or keys in one statement.
pub const CHUNK: usize = 250;
/// Any number will do that nothing else in the database locks.
const WRITERS_LOCK: i64 = 0x6b_7961_726e;

// A commit is on the disk before the cluster is told that it may forget. Sorting needs no folder.
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; \
    PRAGMA temp_store = MEMORY; PRAGMA cache_size = -16384; PRAGMA mmap_size = 2000000000; \
    PRAGMA journal_size_limit = 67108864";
// The best index depends on how common the value is that is looked for. With less memory, the index of trigrams
// would give whole pages, and each of their rows would be split again.
const POSTGRES_SETTINGS: &str = "SET plan_cache_mode = force_custom_plan; SET jit = off; SET work_mem = '64MB'; \
    SET client_min_messages = warning; SET idle_in_transaction_session_timeout = '5min'";

#[derive(Clone)]
pub struct Database {
    readers: AnyPool,
    /// One connection. Each of SQLite's has a thread, which keeps the memory of the largest statement that it has run.
    writer: AnyPool,
    is_postgres: bool,
    turns: Arc<Mutex<()>>,
}

/// Rolls back unless it is committed.
pub struct Transaction {
    inner: sqlx::Transaction<'static, Any>,
    pub is_postgres: bool,
    _turn: Option<OwnedMutexGuard<()>>,
}

impl Database {
    /// Opens the PostgreSQL database at `url`, or else a file in `folder`, and brings its schema up to date.
    pub async fn open(folder: &Path, url: Option<&str>) -> Result<Database> {
        sqlx::any::install_default_drivers();
        let file = std::path::absolute(folder.join("history.sqlite"))?;
        let (is_postgres, place) = match url {
            Some(_) => (true, "the PostgreSQL database".into()),
            None => (false, file.display().to_string()),
        };
        let file = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let url = url.map_or_else(|| format!("sqlite:{file}?mode=rwc"), String::from);
        // The URL may hold a password, so no message repeats it.
        ensure!(
            !is_postgres || url.starts_with("postgres://") || url.starts_with("postgresql://"),
            "--database must be a URL such as postgres://kyarn@db.example.com/kyarn; leave it out for SQLite"
        );
        let options: AnyConnectOptions = url.parse().context("cannot read --database")?;
        let options = options.disable_statement_logging();
        let settings = match is_postgres {
            true => POSTGRES_SETTINGS,
            false => SQLITE_SETTINGS,
        };
        // A pool would try for half a minute, and then not say why it failed.
        let opening = async {
            let mut connection = options.connect().await?;
            connection.execute(settings).await?;
            if is_postgres {
                check_encoding(&mut connection).await?;
            }
            migrate(&mut connection, is_postgres).await?;
            anyhow::Ok(connection.close().await?)
        };
        (opening.await).with_context(|| format!("cannot open {place}"))?;
        let pool = AnyPoolOptions::new()
            .after_connect(move |connection, _| {
                Box::pin(async move { connection.execute(settings).await.map(drop) })
            })
            // SQLite reads through its map of the file, so an idle connection needs no cache.
            .after_release(move |connection, _| {
                Box::pin(async move {
                    if !is_postgres {
                        connection.execute("PRAGMA shrink_memory").await?;
                    }
                    Ok(true)
                })
            });
        let of_size =
            |size| (pool.clone().max_connections(size)).connect_lazy_with(options.clone());
        Ok(Database {
            readers: of_size(READERS),
            writer: of_size(1),
            is_postgres,
            turns: Arc::default(),
        })
    }

    async fn begin(
        &self,
        [sqlite, postgres]: [&'static str; 2],
        turn: Option<OwnedMutexGuard<()>>,
    ) -> Result<Transaction> {
        let statement = if self.is_postgres { postgres } else { sqlite };
        let pool = if turn.is_some() {
            &self.writer
        } else {
            &self.readers
        };
        Ok(Transaction {
            inner: pool.begin_with(statement).await?,
            is_postgres: self.is_postgres,
            _turn: turn,
        })
    }

    /// It sees the database as of one moment.
    pub async fn read(&self) -> Result<Transaction> {
        let statements = ["BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"];
        self.begin(statements, None).await
    }

    /// One at a time, also where a process that is being replaced has yet to stop.
    pub async fn write(&self) -> Result<Transaction> {
        let turn = self.turns.clone().lock_owned().await;
        let mut transaction = self.begin(["BEGIN IMMEDIATE", "BEGIN"], Some(turn)).await?;
        if self.is_postgres {
            let lock = Sql::new(
                "SELECT 1 FROM pg_advisory_xact_lock(?)",
                args![WRITERS_LOCK],
            );
            transaction.run(lock).await?;
        }
        Ok(transaction)
    }

    pub async fn ping(&self) -> Result<()> {
        self.readers.execute("SELECT 1").await?;
        Ok(())
    }

    pub async fn run(&self, sql: Sql) -> Result<()> {
        let mut transaction = self.write().await?;
        transaction.run(sql).await?;
        transaction.commit().await
    }

    pub async fn rows<T: for<'r> FromRow<'r, AnyRow>>(&self, sql: Sql) -> Result<Vec<T>> {
        self.read().await?.rows(sql).await
    }
}

/// In any other, some names could not be stored, or would not be found.
async fn check_encoding(connection: &mut sqlx::AnyConnection) -> Result<()> {
    let query = sqlx::query_scalar::<Any, String>("SELECT current_setting('server_encoding')");
    let encoding = query.fetch_one(connection).await?;
    ensure!(
        encoding == "UTF8",
        "its encoding is {encoding}; create it with ENCODING 'UTF8'"
    );
    Ok(())
}

async fn migrate(connection: &mut sqlx::AnyConnection, is_postgres: bool) -> Result<()> {
    // A released one is never edited: each database holds the checksums of those that it has had.
    let search = match is_postgres {
        true => include_str!("migrations/3-search.postgres.sql"),
        false => include_str!("migrations/3-search.sqlite.sql"),
    };
    let migrations = [
        (1, "records", include_str!("migrations/1-records.sql")),
        (2, "levels", include_str!("migrations/2-levels.sql")),
        (3, "search", search),
        (4, "choices", include_str!("migrations/4-choices.sql")),
        (5, "losses", include_str!("migrations/5-losses.sql")),
    ];
    let migrations = migrations.map(|(version, name, sql)| {
        // Ranges of queues, and the order of lists, go by bytes.
        let sql = match is_postgres {
            true => sql.replace(" TEXT", " TEXT COLLATE \"C\""),
            false => sql.into(),
        };
        let sql = AssertSqlSafe(sql).into_sql_str();
        Migration::new(version, name.into(), MigrationType::Simple, sql, false)
    });
    let migrator = Migrator::with_migrations(migrations.into());
    migrator.run(connection).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => {
            anyhow!("its schema has version {version}, from a later kyarn; run that one, or restore a backup")
        }
        error => error.into(),
    })
}

impl Transaction {
    fn query(&self, sql: Sql) -> Query<'static, Any, AnyArguments> {
        let (text, args) = sql.render(self.is_postgres);
        // The text differs with the number of rows, so each connection would come to keep a hundred large statements.
        let query = sqlx::query::<Any>(AssertSqlSafe(text)).persistent(false);
        args.into_iter().fold(query, |query, arg| match arg {
            Arg::Integer(value) => query.bind(value),
            Arg::Real(value) => query.bind(value),
            Arg::Text(value) => query.bind(value),
        })
    }

    pub async fn run(&mut self, sql: Sql) -> Result<()> {
        self.query(sql).execute(&mut *self.inner).await?;
        Ok(())
    }

    pub async fn rows<T: for<'r> FromRow<'r, AnyRow>>(&mut self, sql: Sql) -> Result<Vec<T>> {
        let rows = self.query(sql).fetch_all(&mut *self.inner).await?;
        Ok(rows.iter().map(T::from_row).collect::<Result<_, _>>()?)
    }

    /// `head` ends in `VALUES`. No two rows may have one key.
    pub async fn insert(
        &mut self,
        head: &'static str,
        rows: Vec<Vec<Arg>>,
        tail: &'static str,
    ) -> Result<()> {
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let mut sql = Sql::new(head, args![]);
            for (at, row) in rows.by_ref().take(CHUNK).enumerate() {
                sql.push(if at == 0 { "" } else { "," }, args![]).list(row);
            }
            sql.push(tail, args![]);
            self.run(sql).await?;
        }
        Ok(())
    }

    /// `head` ends in `IN`.
    pub async fn run_for(&mut self, head: Sql, keys: &[String]) -> Result<()> {
        for keys in keys.chunks(CHUNK) {
            let mut sql = head.clone();
            sql.list(keys);
            self.run(sql).await?;
        }
        Ok(())
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.inner.commit().await?)
    }
}
