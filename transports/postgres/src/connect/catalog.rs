//! Runs our own catalog queries: prepared, read-only, out of reach of user-defined names, and in one round trip.

use std::collections::HashSet;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::Ordering;
use std::sync::{MutexGuard, PoisonError};

use futures_util::FutureExt;
use ide99_core::{ErrorCode, Failure};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, SimpleQueryMessage, SimpleQueryRow};

use super::{Session, failure};

/// A `SELECT` of our own, and the text of its `$n` parameters.
pub(crate) type Query<'a> = (&'a str, &'a [Option<&'a str>]);

/// Such a query that runs too often to be named anew each time.
pub(crate) struct Frequent {
    sql: String,
    name: String,
}

impl Frequent {
    pub(crate) fn new(sql: String) -> Self {
        Self { name: statement_name(&sql), sql }
    }

    /// For after [`Session::begin_with`] has been given it.
    pub(crate) fn push_execution(&self, script: &mut String, parameters: &[Option<&str>]) {
        push_execution(script, &self.name, parameters);
    }
}

/// The session's own path is kept in `ide99.schemas` (a `name[]`) for queries that resolve a name as the user would.
/// It is first set to itself, so that the backend works it out anew now, and not only once it has been put back.
const SETTINGS: &str = "\
    SET LOCAL search_path FROM CURRENT;\
    SELECT pg_catalog.set_config('ide99.schemas', pg_catalog.concat(pg_catalog.current_schemas(true)), true);\
    SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan;";
const LIST_PREPARED: &str = "SELECT name FROM pg_catalog.pg_prepared_statements";

/// Each prepared statement takes some of the backend's memory, so past this many it gets none that it can do without.
const ROOM: usize = 64;

/// Never lengthens the role's own limit.
pub(crate) const TIME_LIMITS: &str = "\
    SELECT pg_catalog.set_config('statement_timeout', '30s', true)
    WHERE current_setting('statement_timeout')::interval NOT BETWEEN '1 ms' AND '30 s'; SET LOCAL lock_timeout = '2s';";

fn begin() -> String {
    format!("BEGIN READ ONLY; {SETTINGS} {TIME_LIMITS}")
}

impl Session {
    /// Rolls back, and gives up the one thing that a rollback leaves with the session. It is one message, so that a
    /// pooler keeps us on the same backend.
    pub(crate) const END_OF_READ: &str = "ROLLBACK; SELECT FROM pg_catalog.pg_advisory_unlock_all()";

    /// Returns each query's rows. Call it outside any transaction.
    ///
    /// Statements are named after their text, so a pooler may hand us any backend: one that lacks a name says so,
    /// and one that has it means the same query by it.
    pub(crate) async fn catalog(&self, queries: &[Query<'_>]) -> Result<Vec<Vec<SimpleQueryRow>>, Failure> {
        if queries.iter().flat_map(|(_, parameters)| parameters.iter().flatten()).any(|text| text.contains('\0')) {
            return Err(Failure::new(ErrorCode::InvalidArguments, "A name cannot contain a NUL character."));
        }
        let names = statement_names(queries);
        if self.has_prepared(&names) {
            let transaction = Rollback::on_drop(self.client());
            match transaction.finish(begin(), queries, &names).await {
                Ok(mut results) => return Ok(results.split_off(results.len().saturating_sub(queries.len()))),
                Err(error) if error.code() == Some(&SqlState::INVALID_SQL_STATEMENT_NAME) => self.forget_prepared(),
                Err(error) => return Err(failure(&error)),
            }
        }
        match self.prepare_and_run(queries, &names).await {
            // The person has deallocated some, or a message failed before it prepared them.
            Err(error) if error.code() == Some(&SqlState::INVALID_SQL_STATEMENT_NAME) => {
                self.prepare_and_run(queries, &names).await
            }
            results => results,
        }
        .map_err(|error| failure(&error))
    }

    async fn prepare_and_run(&self, queries: &[Query<'_>], names: &[String]) -> Result<Results, tokio_postgres::Error> {
        let transaction = Rollback::on_drop(self.client());
        let (script, is_direct) = self.preparations(&begin(), queries, names).await?;
        let mut results = transaction.finish(script, queries, names).await?;
        self.note_prepared(names, is_direct);
        Ok(results.split_off(results.len().saturating_sub(queries.len())))
    }

    /// The same for one query that runs before every call. It keeps the session's settings, so it must qualify every name.
    pub(crate) async fn probe(&self, sql: &str) -> Result<Vec<SimpleQueryRow>, Failure> {
        let name = statement_name(sql);
        let run = async |statement: &str| {
            let messages = self.client().simple_query(&format!("SET TRANSACTION READ ONLY; {statement}")).await?;
            Ok::<_, tokio_postgres::Error>(results(messages).pop().unwrap_or_default())
        };
        if self.prepared().contains(&name) {
            match run(&format!("EXECUTE {name}")).await {
                Err(error) if error.code() == Some(&SqlState::INVALID_SQL_STATEMENT_NAME) => self.forget_prepared(),
                rows => return rows.map_err(|error| failure(&error)),
            }
        }
        // Prepared for next time. A pooler may give this time to another backend.
        self.catalog(&[(sql, &[])]).await?;
        run(sql).await.map_err(|error| failure(&error))
    }

    /// SQL that starts the caller's transaction, in which `frequent` and the queries can then be executed. Both it and
    /// `begin` come with the number of their results.
    ///
    /// If any of them is new to this session, the transaction may have begun on return, and the SQL goes on with it.
    pub(crate) async fn begin_with(
        &self,
        (begin, results): (String, usize),
        frequent: &[&Frequent],
        queries: &[Query<'_>],
    ) -> Result<(String, usize), tokio_postgres::Error> {
        let mut names = statement_names(queries);
        if self.has_prepared(frequent.iter().map(|it| &it.name).chain(&names)) {
            return Ok((begin, results));
        }
        names.extend(frequent.iter().map(|it| it.name.clone()));
        let all: Vec<_> = queries.iter().copied().chain(frequent.iter().map(|it| (&*it.sql, &[][..]))).collect();
        let (script, is_direct) = Box::pin(self.preparations(&begin, &all, &names)).await?;
        self.note_prepared(&names, is_direct);
        Ok(match script.strip_prefix(&begin) {
            Some(rest) => (begin + &apart(rest) + ";", results + 1),
            None => (apart(&script) + ";", 1),
        })
    }

    /// As [`unprepared`], but quicker for queries that [`Self::catalog`] has run on this very backend.
    pub(crate) fn inline(&self, queries: &[Query<'_>]) -> String {
        let names = statement_names(queries);
        match self.has_own_backend() && self.has_prepared(&names) {
            true => prepared(queries),
            false => unprepared(queries),
        }
    }

    /// False behind a pooler, and while that is not known.
    pub(crate) fn has_own_backend(&self) -> bool {
        self.keeps_prepared.load(Ordering::Relaxed)
    }

    /// Whether its own backend has the query, or room for it.
    pub(crate) fn can_keep(&self, query: &Frequent) -> bool {
        let prepared = self.prepared();
        self.has_own_backend() && (prepared.len() < ROOM || prepared.contains(&query.name))
    }

    /// For when the backend has said that it lacks a statement.
    pub(crate) fn forget_prepared(&self) {
        self.keeps_prepared.store(false, Ordering::Relaxed);
        self.prepared().clear();
    }

    fn has_prepared<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> bool {
        let prepared = self.prepared();
        names.into_iter().all(|name| prepared.contains(name))
    }

    fn note_prepared(&self, names: &[String], is_direct: bool) {
        self.prepared().extend(names.iter().cloned());
        self.keeps_prepared.store(is_direct, Ordering::Relaxed);
    }

    /// SQL that prepares the queries which the backend lacks, and whether the backend is ours alone. The SQL starts with
    /// `begin`, unless that had to be sent to ask what the backend has: an open transaction keeps a pooler on one.
    async fn preparations(
        &self,
        begin: &str,
        queries: &[Query<'_>],
        names: &[String],
    ) -> Result<(String, bool), tokio_postgres::Error> {
        // Until the SQL has run, it is not known which of them the backend has.
        let (mut is_direct, mut script) = (self.keeps_prepared.swap(false, Ordering::Relaxed), String::new());
        if is_direct {
            script += begin;
        } else {
            let listing = format!("SAVEPOINT ide99; {LIST_PREPARED}; SELECT {}; RELEASE ide99", self.is_direct());
            let client = self.client();
            let (began, listed) = tokio::join!(biased; client.batch_execute(begin), client.simple_query(&listing));
            let mut listed = match began.map(|()| listed)? {
                Ok(listed) => results(listed),
                Err(error) if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
                    return self.prepare_unlisted(queries, names).await.map(|()| (String::new(), false));
                }
                Err(error) => return Err(error),
            };
            is_direct = listed.pop().is_some_and(|rows| rows.iter().any(|row| row.get(0) == Some("t")));
            *self.prepared() = listed.iter().flatten().filter_map(|row| row.get(0)).map(str::to_owned).collect();
        }
        let mut present = self.prepared().clone();
        for ((sql, _), name) in queries.iter().zip(names) {
            if present.insert(name.clone()) {
                let _ = writeln!(script, "PREPARE {name} AS {sql}\n;");
            }
        }
        Ok((script, is_direct))
    }

    /// Where the list is withheld, each is tried. A prepared statement outlasts the rollback that clears a failure.
    async fn prepare_unlisted(&self, queries: &[Query<'_>], names: &[String]) -> Result<(), tokio_postgres::Error> {
        for ((sql, _), name) in queries.iter().zip(names) {
            match self.client().batch_execute(&format!("ROLLBACK TO ide99; {SETTINGS} PREPARE {name} AS {sql}")).await {
                Err(error) if error.code() != Some(&SqlState::DUPLICATE_PSTATEMENT) => return Err(error),
                _ => {}
            }
        }
        self.client().batch_execute("ROLLBACK TO ide99; RELEASE ide99").await
    }

    fn prepared(&self) -> MutexGuard<'_, HashSet<String>> {
        self.prepared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// SQL that runs prepared queries inside the caller's transaction, and leaves its settings as they were.
pub(crate) fn prepared(queries: &[Query<'_>]) -> String {
    apart(&executions(queries, &statement_names(queries)))
}

/// The same for queries that are not prepared.
pub(crate) fn unprepared(queries: &[Query<'_>]) -> String {
    let mut script = String::new();
    for (sql, parameters) in queries {
        let mut pieces = sql.split('$');
        script += pieces.next().unwrap_or_default();
        for piece in pieces {
            let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit());
            let number = piece[..piece.len() - rest.len()].parse::<usize>().ok();
            match number.and_then(|number| parameters.get(number.checked_sub(1)?)) {
                Some(text) => {
                    push_literal(&mut script, *text);
                    script += rest;
                }
                None => script.extend(["$", piece]),
            }
        }
        script += "\n;";
    }
    apart(&script)
}

/// Runs the statements under our settings, and then puts the transaction's own back.
fn apart(statements: &str) -> String {
    format!("SAVEPOINT ide99; {SETTINGS} {statements} ROLLBACK TO ide99; RELEASE ide99")
}

type Results = Vec<Vec<SimpleQueryRow>>;

/// Ends the transaction after an error, and also when the caller's future is dropped halfway.
pub(crate) struct Rollback<'a>(&'a Client);

impl<'a> Rollback<'a> {
    pub(crate) fn on_drop(client: &'a Client) -> Self {
        Self(client)
    }

    async fn finish(
        self,
        mut script: String,
        queries: &[Query<'_>],
        names: &[String],
    ) -> Result<Results, tokio_postgres::Error> {
        script += &executions(queries, names);
        script.push_str("ROLLBACK");
        let messages = self.0.simple_query(&script).await?;
        std::mem::forget(self);
        Ok(results(messages))
    }
}

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        // The first poll queues the request ahead of any later one; its answer is not needed.
        let _ = self.0.batch_execute("ROLLBACK").now_or_never();
    }
}

fn executions(queries: &[Query<'_>], names: &[String]) -> String {
    let mut script = String::new();
    queries.iter().zip(names).for_each(|((_, parameters), name)| push_execution(&mut script, name, parameters));
    script
}

fn push_execution(script: &mut String, name: &str, parameters: &[Option<&str>]) {
    script.extend(["EXECUTE ", name]);
    for (at, text) in parameters.iter().enumerate() {
        script.push(if at == 0 { '(' } else { ',' });
        push_literal(script, *text);
    }
    script.push_str(if parameters.is_empty() { ";" } else { ");" });
}

fn results(messages: Vec<SimpleQueryMessage>) -> Results {
    let mut results = Results::new();
    for message in messages {
        match (message, results.last_mut()) {
            (SimpleQueryMessage::RowDescription(_), _) => results.push(Vec::new()),
            (SimpleQueryMessage::Row(row), Some(rows)) => rows.push(row),
            _ => {}
        }
    }
    results
}

/// An `E` string reads the same under either value of `standard_conforming_strings`.
fn push_literal(script: &mut String, text: Option<&str>) {
    let Some(text) = text else { return script.push_str("NULL") };
    script.push_str("E'");
    for piece in text.split_inclusive(['\\', '\'']) {
        script.push_str(piece);
        script.extend(piece.chars().next_back().filter(|last| matches!(last, '\\' | '\'')));
    }
    script.push('\'');
}

fn statement_names(queries: &[Query<'_>]) -> Vec<String> {
    queries.iter().map(|(sql, _)| statement_name(sql)).collect()
}

fn statement_name(sql: &str) -> String {
    let mut hasher = DefaultHasher::new();
    sql.hash(&mut hasher);
    format!("ide99_{:x}", hasher.finish())
}
