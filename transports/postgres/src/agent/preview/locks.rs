//! Completing the core's advice about DDL: who holds a lock now, how big the table is, whether it is rewritten.

use ide99_core::impact::{Backend, LockImpact};
use ide99_core::sql::{self, RewriteQuestion, mask_passwords, quote_literal};
use ide99_core::{Failure, clip};

use super::table::{IN_SCHEMA, Table};
use super::{Probe, is_true, number, text};
use crate::agent::catalog::array;

const MAX_HOLDERS: usize = 10;

const HOLDERS: &str = "
    SELECT pid, mode FROM pg_locks
    WHERE locktype = 'relation' AND granted AND relation = ANY ($1::oid[]) AND pid <> pg_backend_pid()
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    ORDER BY pid";

const BACKENDS: &str = "
    SELECT a.pid, a.usename, a.application_name, a.state, a.query, greatest(extract(epoch FROM now() - a.xact_start), 0)::bigint,
           a.xact_start IS NOT NULL,
           (SELECT string_agg(w.pid::text, ' ' ORDER BY w.pid) FROM pg_stat_activity w
            WHERE w.wait_event_type = 'Lock' AND a.pid = ANY (pg_blocking_pids(w.pid)))
    FROM pg_stat_activity a WHERE a.pid = ANY ($1::int[]) ORDER BY a.xact_start";

/// The column's type now; then whether type `$3` has constraints, is the same underneath, needs no conversion
/// from it, and differs from it only by a time zone that is UTC here.
const RETYPE: &str = "
    SELECT format_type(a.atttypid, a.atttypmod), new.typname,
           new.oid <> old.oid AND (new.typnotnull OR EXISTS (SELECT FROM pg_constraint WHERE contypid = new.oid)),
           base.old = base.new,
           EXISTS (SELECT FROM pg_cast WHERE castsource = base.old AND casttarget = base.new AND castmethod = 'b'),
           ARRAY[base.old, base.new] <@ '{timestamp,timestamptz}'::regtype[]::oid[] AND current_setting('TimeZone') ~* '^(etc/)?(utc|gmt)$'
    FROM pg_attribute a JOIN pg_type old ON old.oid = a.atttypid, pg_type new,
         LATERAL (SELECT coalesce(nullif(old.typbasetype, 0), old.oid), coalesce(nullif(new.typbasetype, 0), new.oid)) base(old, new)
    WHERE a.attrelid = $1::oid AND a.attname = $2::name AND new.oid = $3::oid";

/// The advice for each table, with the table if it exists.
pub(super) async fn with_holders(
    probe: &mut Probe<'_>,
    statement: &str,
) -> Result<Vec<(LockImpact, Option<Table>)>, Failure> {
    let mut locks = Vec::new();
    for mut advice in sql::lock_advice_for(statement, probe.lease.major_version()) {
        let Some(table) = probe.table_named(&advice.table).await? else {
            locks.push((LockImpact::from(advice), None));
            continue;
        };
        let mut rewrites = Some(false);
        for question in &advice.questions {
            rewrites = match answer(probe, &table, question).await? {
                Some(false) => rewrites,
                other => other.or(rewrites.filter(|rewrites| *rewrites)),
            };
        }
        rewrites.into_iter().for_each(|rewrites| advice.answer(rewrites));
        let held = probe.catalog(HOLDERS, &[Some(&table.family)]).await?;
        let conflicting = held.iter().filter(|lock| advice.lock.conflicts_with(&text(lock, 1)));
        let mut pids: Vec<i32> = conflicting.filter_map(|lock| number(lock, 0)).collect();
        pids.dedup();
        let mut holders = backends(probe, &pids).await?;
        holders.truncate(MAX_HOLDERS);
        advice.table = table.name.clone();
        locks.push((LockImpact { holders, ..LockImpact::from(advice) }, Some(table)));
    }
    Ok(locks)
}

pub(super) async fn add_sizes(probe: &Probe<'_>, locks: &mut [(LockImpact, Option<Table>)]) -> Result<(), Failure> {
    for (lock, table) in locks {
        if let Some(table) = table.as_ref().filter(|table| table.holds_rows()) {
            lock.size_bytes = probe.size(&table.family).await?;
        }
    }
    Ok(())
}

pub(super) async fn backends(probe: &Probe<'_>, pids: &[i32]) -> Result<Vec<Backend>, Failure> {
    let pids: Vec<String> = pids.iter().map(i32::to_string).collect();
    let rows = probe.catalog(BACKENDS, &[Some(&array(pids.iter().map(|pid| Some(&**pid))))]).await?;
    let backend = |row| Backend {
        pid: number(row, 0).unwrap_or_default(),
        user: text(row, 1),
        application: text(row, 2),
        state: text(row, 3),
        query: clip(&mask_passwords(&text(row, 4)), 1_000).into_owned(),
        transaction_seconds: number(row, 5).filter(|_| is_true(row, 6)),
        blocks: text(row, 7).split(' ').filter_map(|pid| pid.parse().ok()).collect(),
    };
    Ok(rows.iter().map(backend).collect())
}

/// Whether the change rewrites the table; `None` if it names something that does not exist yet.
async fn answer(probe: &mut Probe<'_>, table: &Table, question: &RewriteQuestion) -> Result<Option<bool>, Failure> {
    match question {
        RewriteQuestion::NewColumn { column_type, default_calls } => {
            let checked = format!(
                "SELECT t.typnotnull AND t.typtype = 'd' OR EXISTS (SELECT FROM pg_constraint WHERE contypid IN (t.oid, nullif(t.typbasetype, 0)))
                 FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.typname = $2::name AND {IN_SCHEMA}"
            );
            let volatile = format!(
                "SELECT p.provolatile = 'v' FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE p.proname = $2::name AND {IN_SCHEMA}"
            );
            for (sql, name) in
                [(&checked, column_type)].into_iter().chain(default_calls.iter().map(|call| (&volatile, call)))
            {
                if probe
                    .catalog(sql, &[name.schema.as_deref(), Some(&name.name)])
                    .await?
                    .first()
                    .is_some_and(|row| is_true(row, 0))
                {
                    return Ok(Some(true));
                }
            }
            Ok(Some(false))
        }
        RewriteQuestion::Retype { column, new_type } => {
            let resolved =
                probe.read(&format!("SELECT pg_catalog.to_regtype({})::pg_catalog.oid", quote_literal(new_type))).await;
            let resolved = resolved.unwrap_or_default();
            let rows = probe
                .catalog(RETYPE, &[Some(&table.oid), Some(column), resolved.first().and_then(|row| row.get(0))])
                .await?;
            Ok(rows.first().map(|row| {
                let [checked, same, coercible, same_instant] = [2, 3, 4, 5].map(|at| is_true(row, at));
                let old = if same || same_instant { modifiers(&text(row, 0)) } else { Vec::new() };
                checked
                    || !(same || coercible || same_instant)
                    || !holds_every_value(&text(row, 1), &old, &modifiers(new_type))
            }))
        }
    }
}

/// The numbers in `numeric(10, 2)`.
fn modifiers(type_name: &str) -> Vec<u32> {
    let inside = type_name.split(['(', ')']).nth(1).unwrap_or_default();
    inside.split(',').filter_map(|number| number.trim().parse().ok()).collect()
}

/// Whether PostgreSQL can tell that the new length or precision needs no value to be checked.
fn holds_every_value(type_name: &str, old: &[u32], new: &[u32]) -> bool {
    match type_name {
        "bpchar" | "bit" => old == if new.is_empty() { &[1] } else { new },
        _ if new.is_empty() || old == new => true,
        "varchar" | "varbit" => !old.is_empty() && new >= old,
        "numeric" => !old.is_empty() && new[0] >= old[0] && new.get(1).unwrap_or(&0) == old.get(1).unwrap_or(&0),
        "timestamp" | "timestamptz" | "time" | "timetz" | "interval" => new[0] >= old.first().copied().unwrap_or(6),
        _ => false,
    }
}
