//! Typed access to the text rows of our own queries.

use std::str::FromStr;

use ide99_core::Failure;
use serde_json::Value;
use tokio_postgres::SimpleQueryRow;

use crate::connect::Session;

pub(super) trait Cells {
    fn cell(&self, column: &str) -> Option<&str>;

    fn optional(&self, column: &str) -> Option<String> {
        self.cell(column).map(str::to_owned)
    }

    fn text(&self, column: &str) -> String {
        self.optional(column).unwrap_or_default()
    }

    fn flag(&self, column: &str) -> bool {
        self.cell(column) == Some("t")
    }

    fn number<T: FromStr>(&self, column: &str) -> Option<T> {
        self.cell(column)?.parse().ok()
    }

    /// A column that the query made with `to_json` or `json_agg`.
    fn list<T: serde::de::DeserializeOwned>(&self, column: &str) -> Vec<T> {
        self.cell(column).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }
}

impl Cells for SimpleQueryRow {
    fn cell(&self, column: &str) -> Option<&str> {
        let cell = self.try_get(column);
        debug_assert!(cell.is_ok(), "the query has no column {column}");
        cell.ok().flatten()
    }
}

/// The rows of one catalog query.
pub(super) async fn rows(
    session: &Session,
    sql: &str,
    parameters: &[Option<&str>],
) -> Result<Vec<SimpleQueryRow>, Failure> {
    Ok(session.catalog(&[(sql, parameters)]).await?.pop().unwrap_or_default())
}

/// Drops an object's null, false and empty fields, which cost a model tokens and tell it nothing.
pub(super) fn lean(mut value: Value) -> Value {
    if let Value::Object(fields) = &mut value {
        fields.retain(|_, field| {
            !(field.is_null() || *field == false || *field == "" || field.as_array().is_some_and(Vec::is_empty))
        });
    }
    value
}
