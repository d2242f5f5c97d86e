//! Plans the agent's statement, never running it, with and without hypothetical indexes.

use futures_util::FutureExt;
use ide99_core::sql::{TokenKind, lex, quote_literal};
use ide99_core::{ErrorCode, Failure};
use tokio_postgres::{Client, SimpleQueryMessage};

use crate::connect::{Session, failure};
use crate::reports::plan::{Plan, analyze};
use crate::reports::{Site, extension};

/// The qualified names of HypoPG's functions.
pub(super) struct HypoPg {
    create: String,
    size: String,
    reset: String,
}

impl HypoPg {
    pub(super) async fn find(session: &Session) -> Result<Option<Self>, Failure> {
        let usable = async |name, types| {
            let found = extension::function(session, "hypopg", name, types).await?;
            Ok::<_, Failure>(found.filter(|function| function.is_permitted).map(|function| function.name))
        };
        let Some(create) = usable("hypopg_create_index", "text").await? else { return Ok(None) };
        let (size, reset) = (usable("hypopg_relation_size", "oid").await?, usable("hypopg_reset", "").await?);
        Ok(size.zip(reset).map(|(size, reset)| Self { create, size, reset }))
    }
}

pub(super) struct WithIndex {
    pub(super) cost: f64,
    pub(super) bytes: Option<u64>,
}

/// One read-only transaction, which also keeps a pooler on the backend that holds the hypothetical index.
pub(super) struct Trial<'a> {
    client: &'a Client,
    explain: String,
    hypopg: Option<HypoPg>,
}

impl<'a> Trial<'a> {
    pub(super) async fn begin(site: &'a mut impl Site, sql: &str, hypopg: Option<HypoPg>) -> Result<Self, Failure> {
        let generic = lex(sql).any(|token| token.kind == TokenKind::Parameter);
        if generic && site.session().major_version() < 16 {
            let message = "Before PostgreSQL 16 a statement with $1 cannot be planned. Put in typical values.";
            return Err(Failure::new(ErrorCode::InvalidArguments, message));
        }
        let prefix = format!("EXPLAIN (VERBOSE, {}FORMAT JSON) ", if generic { "GENERIC_PLAN, " } else { "" });
        let explain = format!("{prefix}{sql}");
        site.begin_planning(&explain).await.map_err(|failure| Failure {
            position: failure.position.and_then(|at| at.checked_sub(prefix.len() as u32)),
            ..failure
        })?;
        let trial = Self { client: site.session().client(), explain, hypopg };
        if trial.hypopg.is_some() {
            trial.value("SAVEPOINT ide99").await?;
        }
        Ok(trial)
    }

    /// `None` for an index that HypoPG cannot imitate, such as a GIN index.
    pub(super) async fn with_index(&self, create_index: &str) -> Result<Option<WithIndex>, Failure> {
        let Some(HypoPg { create, size, .. }) = &self.hypopg else { return Ok(None) };
        let create =
            format!("SELECT {size}(indexrelid) FROM {create}({}::pg_catalog.text)", quote_literal(create_index));
        let result = match self.value(&create).await {
            Ok(bytes) => {
                Some(WithIndex { cost: self.plan().await?.root.number("Total Cost"), bytes: bytes.parse().ok() })
            }
            Err(failure) if failure.code == ErrorCode::SqlError => None,
            Err(failure) => return Err(failure),
        };
        self.value(&self.forget_indexes()).await?;
        Ok(result)
    }

    pub(super) async fn plan(&self) -> Result<Plan, Failure> {
        analyze(&self.value(&self.explain).await?)
    }

    /// Hypothetical indexes outlive a rollback. The savepoint lets us reset them after an error, on the same backend.
    fn forget_indexes(&self) -> String {
        self.hypopg.as_ref().map(|it| format!("ROLLBACK TO ide99; SELECT {}();", it.reset)).unwrap_or_default()
    }

    /// The first cell of the result, or nothing.
    async fn value(&self, sql: &str) -> Result<String, Failure> {
        let messages = self.client.simple_query(sql).await.map_err(|error| failure(&error))?;
        let cell = messages.iter().find_map(|it| if let SimpleQueryMessage::Row(row) = it { row.get(0) } else { None });
        Ok(cell.unwrap_or_default().to_owned())
    }
}

impl Drop for Trial<'_> {
    /// The first poll queues a request ahead of any later one.
    fn drop(&mut self) {
        if self.hypopg.is_some() {
            let _ = self.client.batch_execute(&self.forget_indexes()).now_or_never();
        }
        let _ = self.client.batch_execute(Session::END_OF_READ).now_or_never();
    }
}
