//! `connection_current`: what the server says about this session.

use ide99_core::Failure;
use serde_json::{Value, json};

use super::row::{Cells, rows};
use crate::connect::Session;

const FACTS: &str = "
SELECT current_database() AS database, current_user AS role, r.rolsuper AS superuser, r.rolbypassrls AS bypasses,
       pg_has_role('pg_read_all_stats', 'usage') AS sees_all, pg_is_in_recovery() AS standby,
       current_setting('TimeZone') AS time_zone, current_setting('server_encoding') AS encoding,
       to_json((array_remove(current_setting('ide99.schemas')::name[], 'pg_catalog'))[1:20]) AS search_path,
       to_json(ARRAY(SELECT extname || ' ' || extversion FROM pg_extension ORDER BY 1 LIMIT 100)) AS extensions
FROM pg_roles r WHERE r.rolname = current_user";

pub(super) async fn current(session: &Session) -> Result<Value, Failure> {
    let facts = rows(session, FACTS, &[]).await?;
    Ok(facts.first().map_or_else(
        || json!({}),
        |row| {
            json!({
                "database": row.text("database"),
                "role": row.text("role"),
                "superuser": row.flag("superuser"),
                "bypasses_row_security": row.flag("superuser") || row.flag("bypasses"),
                "sees_all_activity": row.flag("sees_all"),
                "server_version": session.server_version(),
                "standby": row.flag("standby"),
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
