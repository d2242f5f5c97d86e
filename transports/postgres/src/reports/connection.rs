//! `connection_current`: what the server says about this session.

use ide99_core::{ErrorCode, Failure};
use serde_json::{Value, json};

use super::row::{Cells, rows};
use crate::connect::Session;

const FACTS: &str = "
SELECT current_database() AS database, current_user AS role, current_setting('is_superuser')::bool AS superuser,
       pg_has_role('pg_read_all_stats', 'usage') AS sees_all, current_setting('in_hot_standby', true)::bool AS standby,
       current_setting('TimeZone') AS time_zone, current_setting('server_encoding') AS encoding,
       to_json((array_remove(current_setting('ide99.schemas')::name[], 'pg_catalog'))[1:20]) AS search_path,
       to_json(ARRAY(SELECT extname || ' ' || extversion FROM pg_extension ORDER BY 1 LIMIT 100)) AS extensions";
const BYPASSES: &str = "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user";

/// `None` where the server withholds what the query needs.
async fn optional_flag(session: &Session, sql: &str) -> Result<Option<bool>, Failure> {
    match rows(session, sql, &[]).await {
        Err(failure) if failure.code == ErrorCode::SqlError => Ok(None),
        found => Ok(found?.first().map(|row| row.get(0) == Some("t"))),
    }
}

pub(super) async fn current(session: &Session) -> Result<Value, Failure> {
    let facts = rows(session, FACTS, &[]).await?;
    let bypasses = optional_flag(session, BYPASSES).await?;
    let standby = match facts.first().and_then(|row| row.cell("standby")) {
        Some(standby) => Some(standby == "t"),
        // PostgreSQL 13 has no such setting.
        None => optional_flag(session, "SELECT pg_is_in_recovery()").await?,
    };
    Ok(facts.first().map_or_else(
        || json!({}),
        |row| {
            json!({
                "database": row.text("database"),
                "role": row.text("role"),
                "superuser": row.flag("superuser"),
                "bypasses_row_security": bypasses,
                "sees_all_activity": row.flag("sees_all"),
                "server_version": session.server_version(),
                "standby": standby,
                "tls": session.is_encrypted(),
                "ssh_tunnel": session.is_tunnelled(),
                "search_path": row.list::<String>("search_path"),
                "time_zone": row.text("time_zone"),
                "encoding": row.text("encoding"),
                "extensions": row.list::<String>("extensions"),
            })
        },
    ))
}
