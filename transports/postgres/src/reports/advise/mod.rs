//! `index_advise`: indexes for one query or for the workload, and for foreign keys that have none.

mod condition;
mod ideas;
mod index;
mod query;
mod rewrites;
mod table;
mod workload;

use ide99_core::Failure;
use serde_json::{Value, json};

use self::query::Advised;
use super::Site;
use super::document::Document;
use super::row::{Cells, rows};

pub(super) async fn for_query(site: &mut impl Site, sql: &str, written: &str) -> Result<Document, Failure> {
    let advised = query::advise(site, sql, written).await?;
    with_foreign_keys(site, advised).await
}

pub(super) async fn for_workload(site: &mut impl Site, budget_bytes: Option<u64>) -> Result<Document, Failure> {
    let advised = workload::advise(site, budget_bytes).await?;
    with_foreign_keys(site, advised).await
}

async fn with_foreign_keys(
    site: &impl Site,
    Advised { mut head, candidates, rewrites }: Advised,
) -> Result<Document, Failure> {
    let keys = rows(site.session(), include_str!("foreign_keys.sql"), &[]).await?;
    head["unindexed_foreign_key_count"] = json!(keys.len());
    let keys = keys.iter().map(|row| {
        json!({
            "table": row.cell("table_name"),
            "columns": row.list::<String>("columns"),
            "references": row.cell("referenced"),
            "estimated_rows": row.number::<u64>("estimated_rows"),
            "sql": index::create_index(&row.text("table_name"), row.flag("partitioned"), &row.text("definition")),
        })
    });
    Ok(Document::new(head)
        .list("candidates", candidates)
        .list("rewrites", rewrites)
        .list("unindexed_foreign_keys", keys))
}

/// An index worth trying for one statement.
#[derive(Clone, Debug)]
pub struct Advice {
    pub table: String,
    pub sql: String,
    /// The planner's, without the index and with it, where HypoPG could tell.
    pub costs: Option<(f64, f64)>,
}

pub(crate) async fn advice(site: &mut impl Site, sql: &str) -> Result<Vec<Advice>, Failure> {
    let Advised { head, candidates, .. } = query::advise(site, sql, sql).await?;
    let advice = |item: Value| {
        let [table, sql] = ["table", "sql"].map(|field| item[field].as_str().unwrap_or_default().to_owned());
        Advice { table, sql, costs: head["cost"].as_f64().zip(item["cost_with_index"].as_f64()) }
    };
    Ok(candidates.into_iter().filter(|item| item["needs_rewrite"] != true).map(advice).collect())
}
