use crate::Page;
use crate::sql::Name;

/// A read that the database adapter answers with queries of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Report {
    /// `kind` is one of [`Report::KINDS`].
    SchemaList {
        schema: Option<String>,
        kind: Option<String>,
        pattern: Option<String>,
        page: Page,
    },
    /// `page.offset` and `page.max_chars` continue a description that was cut.
    SchemaDescribe {
        name: Name,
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
        sql: Option<String>,
        page: Page,
    },
    Connection,
}

impl Report {
    pub const KINDS: &[&str] = &[
        "table",
        "view",
        "materialized_view",
        "foreign_table",
        "sequence",
        "index",
        "function",
        "type",
        "schema",
        "extension",
    ];
    pub const ORDERS: &[&str] = &["total_time", "mean_time", "calls", "rows"];
}
