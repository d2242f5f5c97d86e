//! The definition that `CREATE OR REPLACE` would overwrite.

use ide99_core::Failure;
use ide99_core::impact::Replacement;
use ide99_core::preview::Replaces;
use ide99_core::sql::{Name, quote_literal};

use super::{Probe, text};

/// Printed under the session's own path, so that names are qualified no more than the new text's.
const VIEW: &str = "
    SELECT pg_describe_object('pg_class'::regclass, oid, 0),
           concat('CREATE VIEW v', ' WITH (' || array_to_string(reloptions, ', ') || ')', ' AS ',
                  CASE WHEN set_config('search_path', $2, true) IS NOT NULL THEN pg_get_viewdef(oid, true) END),
           set_config('search_path', 'pg_catalog, pg_temp', true)
    FROM pg_class WHERE oid = $1::oid AND relkind = 'v'";

const PATH: &str =
    "SELECT string_agg(quote_ident(name), ', ') FROM unnest(current_setting('ide99.schemas')::name[]) name";

const ROUTINE: &str = "
    SELECT pg_describe_object('pg_proc'::regclass, oid, 0), pg_get_functiondef(oid)
    FROM pg_proc WHERE oid = $1::oid AND prokind <> 'a'";

/// `None` if there is nothing of that name yet.
pub(super) async fn preview(probe: &mut Probe<'_>, replaces: &Replaces) -> Result<Option<Replacement>, Failure> {
    // An object of the same name further along the path is not replaced.
    let name: Name = probe.name_for_new(&replaces.name).await?;
    let rows = match &replaces.arguments {
        None => {
            let (oid, path) = (probe.relation_oid(&name).await?, probe.catalog(PATH, &[]).await?);
            probe.catalog(VIEW, &[oid.as_deref(), path.first().and_then(|row| row.get(0))]).await?
        }
        Some(arguments) => {
            let signature = quote_literal(&format!("{name}({arguments})"));
            let found = probe.read(&format!("SELECT pg_catalog.to_regprocedure({signature})::pg_catalog.oid")).await;
            // Before PostgreSQL 16 a type that the script has yet to create is an error here.
            let found = found.or_else(|failure| {
                if failure.sqlstate.as_deref() == Some("42704") { Ok(Vec::new()) } else { Err(failure) }
            })?;
            probe.catalog(ROUTINE, &[found.first().and_then(|row| row.get(0))]).await?
        }
    };
    Ok(rows.first().map(|row| Replacement { object: text(row, 0), lines: replaces.diff(&text(row, 1)) }))
}
