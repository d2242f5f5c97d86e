//! `slow_queries`: the costliest statements of this database, from `pg_stat_statements`.

use ide99_core::hidden::Mask;
use ide99_core::{Failure, Page};
use serde_json::json;

use super::document::Document;
use super::extension::{self, Function};
use super::row::{Cells, lean, rows};
use crate::connect::Session;

const PRELOAD: &str = "Add pg_stat_statements to shared_preload_libraries in postgresql.conf and restart the server.";
const CREATE: &str = "Run CREATE EXTENSION pg_stat_statements in this database, as a superuser.";
const GRANT: &str = "Grant this role USAGE on the schema of pg_stat_statements and EXECUTE on its function.";

/// Its settings exist once the library is loaded, and unlike `shared_preload_libraries` every role may read them.
const IS_LOADED: &str = "SELECT 1 WHERE current_setting('pg_stat_statements.max', true) IS NOT NULL";

/// How our own catalog queries start, the driver's, and the statements that frame every call.
const BOOKKEEPING: &[&str] = &[
    r"(PREPARE|EXECUTE|DEALLOCATE|DECLARE|FETCH ALL( FROM)?) ide99_|CLOSE ALL|WITH answer AS \(\n +SELECT \*, hashtextextended",
    // A write's measurements.
    r"(SELECT|WITH|--).*pg_stat_get_xact_tuples_deleted\(|SELECT current_setting\(\$1\)::bool, pg_current_xact_id",
    // Keeping its rows, and putting them back.
    r".*(pg_catalog\.concat\(t\.ctid, t\.xmin\)|CASE num_nulls\(t\.|\) ide99_(row|kept)\M)",
    r"WITH (RECURSIVE )?ide99_|SELECT WHERE \$1$|SELECT FROM set_config\(\$\d, \$\d, \$\d\)$|SELECT pg_current_xact_id\(\), current_setting",
    r"SELECT pg_catalog\.pg_export_snapshot|SELECT FROM pg_catalog\.pg_class WHERE oid OPERATOR|SELECT pg_relation_size\(\$1\)$",
    r"LOCK /\* ide99 \*/|BEGIN|ROLLBACK|SAVEPOINT|RELEASE|RESET (ALL|ROLE)|DISCARD TEMP|SET (LOCAL|TRANSACTION|CONSTRAINTS) ",
    r"SELECT pg_catalog\.(set_config\(|pg_advisory_unlock_all\(|current_database\(\), pg_catalog\.concat)",
    r"SELECT FROM pg_catalog\.pg_advisory_unlock_all|WITH RECURSIVE schemas AS",
    r"EXPLAIN \(VERBOSE, (GENERIC_PLAN, )?FORMAT JSON\)|SELECT (FROM )?\S+\.hypopg_|SELECT ARRAY\(SELECT \(setdatabase",
    r"SELECT name FROM pg_catalog\.pg_prepared_statements|SELECT \(pg_catalog\.pg_backend_pid\(\) OPERATOR",
    r"SELECT t\.typname, t\.typtype, t\.typelem, r\.rngsubtype, t\.typbasetype",
    r"SELECT (enumlabel|attname, atttypid)\nFROM pg_catalog\.",
];

const STATEMENTS: &str = "
SELECT queryid::text AS id, query, calls, rows, pg_get_userbyid(userid) AS role, temp_blks_written AS temp_blocks,
       round(total_{time}::numeric, 1) AS total_ms, round(mean_{time}::numeric, 3) AS mean_ms,
       round(max_{time}::numeric, 1) AS max_ms,
       round((100 * total_{time} / nullif(sum(total_{time}) OVER (), 0))::numeric, 1) AS percent,
       round(100.0 * shared_blks_hit / nullif(shared_blks_hit + shared_blks_read, 0), 1) AS cache_hit,
       count(*) OVER () AS total, count(*) FILTER (WHERE queryid IS NULL) OVER () AS hidden
FROM {function}(true)
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND query !~ $3::text
ORDER BY CASE $1::text WHEN 'mean_time' THEN mean_{time} WHEN 'calls' THEN calls WHEN 'rows' THEN rows
         ELSE total_{time} END DESC, queryid
LIMIT $2::bigint";

/// A pattern for the statements that ide99 sends on its own account.
pub(super) fn bookkeeping() -> String {
    format!(r"^\s*({})", BOOKKEEPING.join("|"))
}

/// The extension's function, or else the steps that would make it usable.
pub(super) async fn source(session: &Session) -> Result<Result<Function, Vec<&'static str>>, Failure> {
    let function = extension::function(session, "pg_stat_statements", "pg_stat_statements", "boolean").await?;
    let loaded = !rows(session, IS_LOADED, &[]).await?.is_empty();
    Ok(match function {
        Some(function) if loaded && function.is_permitted => Ok(function),
        function => {
            let access = function.map_or(Some(CREATE), |function| (!function.is_permitted).then_some(GRANT));
            Err([(!loaded).then_some(PRELOAD), access].into_iter().flatten().collect())
        }
    })
}

pub(super) async fn slow_queries(
    session: &Session,
    order_by: &str,
    mask: &Mask,
    page: Page,
) -> Result<Document, Failure> {
    let function = match source(session).await? {
        Ok(function) => function,
        Err(steps) => {
            let meanwhile = "activity_list shows what is running now.";
            return Ok(Document::new(json!({"available": false, "to_enable": steps, "meanwhile": meanwhile})));
        }
    };
    // A database that came through pg_upgrade may still have the extension's older columns.
    let time = if function.argument_names.iter().any(|name| name == "total_exec_time") { "exec_time" } else { "time" };
    let sql = STATEMENTS.replace("{time}", time).replace("{function}", &function.name);
    let limit = page.offset.saturating_add(page.max_rows).min(i32::MAX as usize).to_string();
    let found = rows(session, &sql, &[Some(order_by), Some(&limit), Some(&bookkeeping())]).await?;

    let count = |column| found.first().and_then(|row| row.number::<usize>(column)).unwrap_or(0);
    let hidden = count("hidden");
    let mut head = lean(json!({
        "available": true,
        "order_by": order_by,
        "total": count("total"),
        "hidden": (hidden > 0).then(|| format!("The text of {hidden} statements needs the pg_read_all_stats role.")),
    }));
    head["statements"] = json!([]);
    let statements = found.iter().map(|row| {
        json!({
            "query": mask.apply(&row.text("query")),
            "calls": row.number::<u64>("calls"),
            "total_ms": row.number::<f64>("total_ms"),
            "mean_ms": row.number::<f64>("mean_ms"),
            "max_ms": row.number::<f64>("max_ms"),
            "percent_of_time": row.number::<f64>("percent"),
            "rows": row.number::<u64>("rows"),
            "cache_hit_percent": row.number::<f64>("cache_hit"),
            "temp_blocks": row.number::<u64>("temp_blocks").filter(|blocks| *blocks > 0),
            "role": row.text("role"),
            "query_id": row.optional("id"),
        })
    });
    let document = Document::new(head).list("statements", statements);
    Ok(document.of_at_least(count("total")).clipping("query", page.max_chars / 8))
}
