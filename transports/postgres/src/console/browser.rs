//! What the window shows of the catalog, on a connection of its own so that it never waits for the person's query.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::data::Definition;
use ide99_core::sql::Name;
use ide99_core::{ErrorCode, Failure};
use tokio::sync::Mutex;
use tokio_postgres::SimpleQueryRow;

use crate::Connector;
use crate::connect::{Query, Session};
use crate::reports::{self, Backend, Description, Indicator};

const PATIENCE: Duration = Duration::from_secs(20);

const SCHEMAS: &str = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_(toast|temp_)'
    ORDER BY nspname IN ('pg_catalog', 'information_schema'), nspname";
const OTHER_DATABASES: &str = "SELECT datname FROM pg_database
    WHERE datallowconn AND NOT datistemplate AND datname <> current_database() AND has_database_privilege(oid, 'CONNECT')
    ORDER BY datname";
const RELATIONS: &str = "SELECT n.nspname, c.relname, c.relkind, CASE WHEN c.reltuples > 0 THEN c.reltuples::int8 END
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = $1::name AND c.relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY c.relname";
const COLUMNS: &str = "SELECT a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull,
        EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indisprimary AND a.attnum = ANY (i.indkey))
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE n.nspname = $1::name AND c.relname = $2::name AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum";
const INDEXES: &str = "SELECT x.relname, pg_get_indexdef(i.indexrelid), i.indisunique, i.indisvalid
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN pg_index i ON i.indrelid = c.oid JOIN pg_class x ON x.oid = i.indexrelid
    WHERE n.nspname = $1::name AND c.relname = $2::name ORDER BY i.indisprimary DESC, x.relname";
const DEFINITION: &str = include_str!("definition.sql");
const SEARCH_PATH: &str = "SELECT unnest(current_setting('ide99.schemas')::name[])";
/// Those on the search path come first, so that the limit cuts the least useful.
const ALL_COLUMNS: &str = "SELECT n.nspname, c.relname, c.relkind, NULL,
        a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull, false
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND n.nspname !~ '^pg_(toast|temp_)'
        AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY n.nspname <> ALL (current_setting('ide99.schemas')::name[]), n.nspname, c.relname, a.attnum LIMIT 200000";
const ROUTINES: &str =
    "SELECT DISTINCT n.nspname, p.proname FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
    WHERE n.nspname = ANY (current_setting('ide99.schemas')::name[])
        AND p.prorettype NOT IN ('internal'::regtype, 'cstring'::regtype, 'trigger'::regtype)
        AND NOT p.proargtypes::oid[] && ARRAY['internal'::regtype, 'cstring'::regtype]::oid[]
        AND p.oid NOT IN (SELECT oprcode FROM pg_operator UNION SELECT aggtransfn FROM pg_aggregate)
    ORDER BY 2, 1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelationKind {
    Table,
    View,
    MaterializedView,
    ForeignTable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relation {
    pub schema: String,
    pub name: String,
    pub kind: RelationKind,
    pub estimated_rows: Option<u64>,
}

impl Relation {
    pub fn full_name(&self) -> Name {
        Name { schema: Some(self.schema.clone()), name: self.name.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelationColumn {
    pub name: String,
    pub type_name: String,
    pub not_null: bool,
    /// Not filled in for completions.
    pub primary_key: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Index {
    pub name: String,
    pub definition: String,
    pub unique: bool,
    pub valid: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Routine {
    pub schema: String,
    pub name: String,
}

/// The names that the editor offers: up to 200,000 columns, and the functions on the search path.
#[derive(Clone, Debug, Default)]
pub struct Completions {
    pub search_path: Vec<String>,
    pub relations: Vec<(Relation, Vec<RelationColumn>)>,
    pub routines: Vec<Routine>,
}

/// Reads the catalog. It connects when first needed, and again after the connection is lost.
#[derive(Clone)]
pub struct Browser {
    connector: Connector,
    session: Arc<Mutex<Option<Arc<Session>>>>,
    pub(super) patience: Duration,
}

impl Browser {
    pub fn new(connector: Connector) -> Self {
        Self { connector, session: Arc::default(), patience: PATIENCE }
    }

    /// The system's own come last.
    pub async fn schemas(&self) -> Result<Vec<String>, Failure> {
        self.list((SCHEMAS, &[]), |row| text(row, 0)).await
    }

    /// Those that this role may connect to.
    pub async fn other_databases(&self) -> Result<Vec<String>, Failure> {
        self.list((OTHER_DATABASES, &[]), |row| text(row, 0)).await
    }

    pub async fn relations(&self, schema: &str) -> Result<Vec<Relation>, Failure> {
        self.list((RELATIONS, &[Some(schema)]), relation).await
    }

    pub async fn columns(&self, schema: &str, relation: &str) -> Result<Vec<RelationColumn>, Failure> {
        self.list((COLUMNS, &[Some(schema), Some(relation)]), |row| column(row, 0)).await
    }

    pub async fn indexes(&self, schema: &str, relation: &str) -> Result<Vec<Index>, Failure> {
        let index = |row: &SimpleQueryRow| Index {
            name: text(row, 0),
            definition: text(row, 1),
            unique: flag(row, 2),
            valid: flag(row, 3),
        };
        self.list((INDEXES, &[Some(schema), Some(relation)]), index).await
    }

    /// By its oid, or else by its name. `None` if there is none, or it has not been committed.
    pub async fn definition(&self, oid: Option<u32>, name: Option<&Name>) -> Result<Option<Definition>, Failure> {
        let oid = oid.map(|oid| oid.to_string());
        let (schema, name) = (name.and_then(|name| name.schema.as_deref()), name.map(|name| &*name.name));
        let read = |row: &SimpleQueryRow| serde_json::from_str(row.get(0).unwrap_or_default());
        let found = self.list((DEFINITION, &[oid.as_deref(), schema, name]), read).await?.pop().transpose();
        found.map_err(|error| {
            Failure::new(ErrorCode::SqlError, format!("The table's definition cannot be read: {error}"))
        })
    }

    pub async fn completions(&self) -> Result<Completions, Failure> {
        let mut relations: Vec<(Relation, Vec<RelationColumn>)> = Vec::new();
        for (relation, column) in self.list((ALL_COLUMNS, &[]), |row| (relation(row), column(row, 4))).await? {
            match relations.last_mut() {
                Some((last, columns)) if *last == relation => columns.push(column),
                _ => relations.push((relation, vec![column])),
            }
        }
        let search_path = self.list((SEARCH_PATH, &[]), |row| text(row, 0)).await?;
        let routines = self.list((ROUTINES, &[]), |row| Routine { schema: text(row, 0), name: text(row, 1) }).await?;
        Ok(Completions { search_path, relations, routines })
    }

    /// An object with its DDL, as `schema_describe` gives it.
    pub async fn describe(&self, schema: &str, name: &str) -> Result<Description, Failure> {
        let name = &Name { schema: Some(schema.to_owned()), name: name.to_owned() };
        self.ask(|session| async move { reports::describe(&session, name).await }).await
    }

    pub async fn health(&self) -> Result<Vec<Indicator>, Failure> {
        self.ask(|session| async move { reports::health(&session).await }).await
    }

    pub async fn activity(&self) -> Result<Vec<Backend>, Failure> {
        self.ask(|session| async move { reports::activity(&session).await }).await
    }

    async fn list<T>(&self, query: Query<'_>, read: fn(&SimpleQueryRow) -> T) -> Result<Vec<T>, Failure> {
        let results = self.ask(|session| async move { session.catalog(&[query]).await }).await?;
        Ok(results.iter().flatten().map(read).collect())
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

fn flag(row: &SimpleQueryRow, at: usize) -> bool {
    row.get(at) == Some("t")
}

fn relation(row: &SimpleQueryRow) -> Relation {
    let kind = match row.get(2) {
        Some("v") => RelationKind::View,
        Some("m") => RelationKind::MaterializedView,
        Some("f") => RelationKind::ForeignTable,
        _ => RelationKind::Table,
    };
    Relation { schema: text(row, 0), name: text(row, 1), kind, estimated_rows: row.get(3).and_then(|n| n.parse().ok()) }
}

fn column(row: &SimpleQueryRow, from: usize) -> RelationColumn {
    let (name, type_name) = (text(row, from), text(row, from + 1));
    RelationColumn { name, type_name, not_null: flag(row, from + 2), primary_key: flag(row, from + 3) }
}
