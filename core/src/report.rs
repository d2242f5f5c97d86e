use crate::Page;
use crate::sql::Name;

/// A read that the database adapter answers with queries of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Report {
    SchemaList {
        listing: Listing,
        page: Page,
    },
    /// `page.offset` and `page.max_chars` continue a description that was cut.
    SchemaDescribe {
        name: Name,
        page: Page,
    },
    /// Each in brief.
    SchemaDescribeSeveral {
        names: Vec<Name>,
        page: Page,
    },
    Health {
        page: Page,
    },
    Activity {
        page: Page,
    },
    /// `order_by` is one of [`Report::ORDERS`].
    SlowQueries {
        order_by: String,
        page: Page,
    },
    /// `sql` is one statement whose plain EXPLAIN passed the guard.
    IndexAdvice {
        sql: String,
        /// The same before any hidden column was taken out of it.
        written: String,
        page: Page,
    },
    /// For the statements in `pg_stat_statements`.
    WorkloadAdvice {
        budget_bytes: Option<u64>,
        page: Page,
    },
    /// The plan for any values of `$1` and the like. `sql` is as for [`Report::IndexAdvice`].
    GenericPlan {
        sql: String,
        as_json: bool,
        page: Page,
    },
    Connection,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Listing {
    pub schema: Option<String>,
    /// One of [`Report::KINDS`].
    pub kind: Option<String>,
    pub pattern: Option<String>,
    pub with_columns: bool,
}

impl Report {
    pub const KINDS: &[&str] = &[
        "table",
        "view",
        "materialized_view",
        "foreign_table",
        "column",
        "sequence",
        "index",
        "function",
        "type",
        "schema",
        "extension",
    ];
    pub const ORDERS: &[&str] = &["total_time", "mean_time", "calls", "rows"];

    /// The agent's statement, if it has one.
    pub fn sql(&self) -> Option<&str> {
        match self {
            Self::IndexAdvice { sql, .. } | Self::GenericPlan { sql, .. } => Some(sql),
            _ => None,
        }
    }
}
