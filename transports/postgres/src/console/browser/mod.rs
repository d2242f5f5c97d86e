//! What the window shows of the catalog, on a connection of its own so that it never waits for the person's query.

mod index;

use std::sync::Arc;
use std::time::Duration;

use ide99_core::catalog::{Catalog, Object};
use ide99_core::data::Definition;
use ide99_core::hidden::Mask;
use ide99_core::sql::Name;
use ide99_core::{ErrorCode, Failure};
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use tokio_postgres::SimpleQueryRow;

use crate::Connector;
use crate::connect::{Query, Session};
use crate::reports::{self, Backend, Indicator};

const PATIENCE: Duration = Duration::from_secs(20);

const OTHER_DATABASES: &str = "SELECT datname FROM pg_database
    WHERE datallowconn AND NOT datistemplate AND datname <> current_database() AND has_database_privilege(oid, 'CONNECT')
    ORDER BY datname";
const DEFINITION: &str = include_str!("definition.sql");

/// Reads the catalog. It connects when first needed, and again after the connection is lost.
#[derive(Clone)]
pub struct Browser {
    connector: Connector,
    session: Arc<Mutex<Option<Arc<Session>>>>,
    known: Arc<std::sync::Mutex<Arc<Catalog>>>,
    pub(super) patience: Duration,
}

impl Browser {
    pub fn new(connector: Connector) -> Self {
        Self { connector, session: Arc::default(), known: Arc::default(), patience: PATIENCE }
    }

    /// Those that this role may connect to.
    pub async fn other_databases(&self) -> Result<Vec<String>, Failure> {
        self.list((OTHER_DATABASES, &[]), |row| Ok(text(row, 0))).await
    }

    /// Those that exist. They have no SQL in them, and so wait for no table's lock.
    pub async fn definitions(&self, oids: &[u32]) -> Result<Vec<Arc<Definition>>, Failure> {
        self.list((DEFINITION, &[Some(&array(oids)), None, None, Some("f")]), |row| parsed(row, 0)).await
    }

    /// With the SQL of its defaults, constraints and indexes.
    pub async fn definition_with_sql(&self, oid: u32) -> Result<Option<Arc<Definition>>, Failure> {
        Ok(self.list((DEFINITION, &[Some(&array(&[oid])), None, None, Some("t")]), |row| parsed(row, 0)).await?.pop())
    }

    /// `None` if there is none, or it has not been committed.
    pub async fn definition(&self, Name { schema, name }: &Name) -> Result<Option<Arc<Definition>>, Failure> {
        Ok(self
            .list((DEFINITION, &[Some("{}"), schema.as_deref(), Some(name), Some("f")]), |row| parsed(row, 0))
            .await?
            .pop())
    }

    pub async fn source(&self, object: &Object) -> Result<String, Failure> {
        self.ask(|session| async move { reports::source(&session, object).await }).await
    }

    pub async fn health(&self) -> Result<Vec<Indicator>, Failure> {
        self.ask(|session| async move { reports::health(&session, &Mask::Passwords).await }).await
    }

    pub async fn activity(&self) -> Result<Vec<Backend>, Failure> {
        self.ask(|session| async move { reports::activity(&session, &Mask::Passwords).await }).await
    }

    async fn list<T>(
        &self,
        query: Query<'_>,
        read: fn(&SimpleQueryRow) -> Result<T, Failure>,
    ) -> Result<Vec<T>, Failure> {
        let results = self.ask(|session| async move { session.catalog(&[query]).await }).await?;
        results.iter().flatten().map(read).collect()
    }

    async fn ask<T, F>(&self, question: impl Fn(Arc<Session>) -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let late = |_| {
            let message = format!("The server has not answered for {} s.", self.patience.as_secs());
            Failure::new(ErrorCode::Timeout, message).and("Check its load and the network, then try again.")
        };
        tokio::time::timeout(self.patience, self.ask_in_turn(question)).await.map_err(late)?
    }

    /// The session is out of its slot meanwhile, so that a question that is given up closes it.
    async fn ask_in_turn<T, F>(&self, question: impl Fn(Arc<Session>) -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut slot = self.session.lock().await;
        loop {
            let (session, is_fresh) = match slot.take() {
                Some(session) => (session, false),
                None => (Arc::new(self.connector.connect().await?), true),
            };
            let answer = question(session.clone()).await;
            let is_lost = answer.as_ref().is_err_and(|failure| failure.code == ErrorCode::NoConnection);
            if is_fresh || !is_lost {
                *slot = (!is_lost && !*self.connector.crowded().borrow()).then_some(session);
                return answer;
            }
        }
    }

    /// Gives the idle connection up once the server has none to spare. It is opened for each question from then on.
    pub async fn make_way(&self) {
        if self.connector.crowded().wait_for(|is_crowded| *is_crowded).await.is_ok() {
            *self.session.lock().await = None;
        }
    }
}

fn text(row: &SimpleQueryRow, at: usize) -> String {
    row.get(at).unwrap_or_default().to_owned()
}

fn parsed<T: DeserializeOwned>(row: &SimpleQueryRow, at: usize) -> Result<T, Failure> {
    serde_json::from_str(row.get(at).unwrap_or_default())
        .map_err(|error| Failure::new(ErrorCode::SqlError, format!("The catalog cannot be read: {error}")))
}

fn array(numbers: &[u32]) -> String {
    format!("{{{}}}", numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
}
