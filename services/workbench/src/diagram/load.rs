//! Reading the tables of a diagram.

use std::collections::BTreeSet;
use std::sync::Arc;

use ide99_core::catalog::Kind;
use ide99_core::{ErrorCode, Failure};
use ide99_postgres::console::Browser;

use super::Diagram;
use crate::Drawn;

const MOST_TABLES: usize = 1_000;

pub(crate) async fn load(browser: Browser, drawn: Drawn) -> Result<Arc<Diagram>, Failure> {
    let (catalog, is_table) = (browser.catalog().await?, |kind| matches!(kind, Kind::Table | Kind::ForeignTable));
    let oids: BTreeSet<u32> = match &drawn {
        Drawn::Schema(name) => catalog.in_schema(name).iter().filter(|it| is_table(it.kind)).map(|it| it.oid).collect(),
        Drawn::Table(name) => {
            let table = browser.definition(name).await?;
            let keys = table.iter().flat_map(|table| table.references.iter().chain(&table.referrers));
            keys.map(|key| &key.table)
                .chain([name])
                .flat_map(|name| catalog.meanings(name, Kind::is_relation))
                .map(|it| it.oid)
                .collect()
        }
    };
    if oids.len() > MOST_TABLES {
        let message = format!("A diagram holds at most {MOST_TABLES} tables, and this would have {}.", oids.len());
        return Err(Failure::new(ErrorCode::Refused, message).and("Draw one table and its neighbours instead."));
    }
    let tables = browser.definitions(&Vec::from_iter(oids)).await?;
    let arranged = tokio::task::spawn_blocking(|| Arc::new(Diagram::new(tables))).await;
    arranged.map_err(|_| Failure::new(ErrorCode::Refused, "These tables could not be laid out."))
}
