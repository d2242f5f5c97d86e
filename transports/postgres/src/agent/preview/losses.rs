//! What a DROP or TRUNCATE would take.

use ide99_core::impact::Loss;
use ide99_core::sql::{self, Name, Removal, quote_literal};
use ide99_core::{ErrorCode, Failure};

use super::table::IN_SCHEMA;
use super::{Board, Probe, is_true, text};
use crate::agent::catalog::array;

const MAX_LOSSES: usize = 500;

// Both queries give an object's description, whether it is a dependent, its oid and kind if it is a relation with data,
// and the schema and name of the table whose rows or column it is.

/// Follows `pg_depend` from the objects `$1` (catalog), `$2` (oid), `$3` (column). What goes automatically with
/// another, such as a table's own indexes, is not listed.
const DROPPED: &str = "
    WITH RECURSIVE named(classid, objid, objsubid) AS (SELECT * FROM unnest($1::regclass[]::oid[], $2::oid[], $3::int[])),
    gone AS (
        TABLE named
        UNION
        SELECT next.* FROM gone g, LATERAL (
            SELECT d.classid, d.objid, d.objsubid FROM pg_depend d
            WHERE d.refclassid = g.classid AND d.refobjid = g.objid AND g.objsubid IN (0, d.refobjsubid)
            UNION ALL
            SELECT 'pg_class'::regclass, ev_class, 0 FROM pg_rewrite
            WHERE g.classid = 'pg_rewrite'::regclass AND oid = g.objid AND ev_type = '1') next),
    automatic AS (
        SELECT d.classid, d.objid, d.objsubid FROM gone g JOIN pg_depend d
          ON d.refclassid = g.classid AND d.refobjid = g.objid AND g.objsubid IN (0, d.refobjsubid) AND d.deptype <> 'n'
        UNION ALL
        SELECT part.* FROM gone part JOIN gone whole USING (classid, objid) WHERE part.objsubid > 0 AND whole.objsubid = 0)
    SELECT pg_describe_object(g.classid, g.objid, g.objsubid), g.dependent, c.oid, c.relkind, n.nspname, t.relname
    FROM (SELECT *, false FROM named UNION ALL SELECT *, true FROM (TABLE gone EXCEPT TABLE automatic EXCEPT TABLE named) rest)
         g(classid, objid, objsubid, dependent)
    LEFT JOIN pg_class c ON g.classid = 'pg_class'::regclass AND g.objsubid = 0 AND c.oid = g.objid AND c.relkind IN ('r', 'p', 'm', 'i')
    LEFT JOIN pg_class t ON g.classid = 'pg_class'::regclass AND t.oid = g.objid AND t.relkind IN ('r', 'p')
    LEFT JOIN pg_namespace n ON n.oid = t.relnamespace
    ORDER BY 2, c.oid IS NULL, 1";

const TRUNCATED: &str = "
    WITH RECURSIVE emptied(oid) AS (
        SELECT unnest($1::oid[])
        UNION SELECT conrelid FROM pg_constraint JOIN emptied ON confrelid = emptied.oid WHERE contype = 'f')
    SELECT pg_describe_object('pg_class'::regclass, oid, 0), oid <> ALL ($1), oid, relkind,
           (SELECT nspname FROM pg_namespace n WHERE n.oid = relnamespace), relname
    FROM emptied JOIN pg_class USING (oid) WHERE NOT relispartition OR oid = ANY ($1) ORDER BY 2, 1";

pub(super) async fn preview(
    probe: &mut Probe<'_>,
    statement: &str,
    follows_rename: bool,
    board: &mut Board<'_>,
    at: usize,
) -> Result<(), Failure> {
    let removals = sql::removals(statement);
    let mut objects = Vec::new();
    for removal in removals.iter().take(MAX_LOSSES) {
        objects.extend(identify(probe, removal).await?);
    }
    let [catalogs, oids, columns] =
        [0, 1, 2].map(|part| array(objects.iter().map(|object: &[String; 3]| Some(&*object[part]))));
    let mut rows = match removals.first() {
        None => return Ok(()),
        Some(Removal::Rows(_)) => probe.catalog(TRUNCATED, &[Some(&oids)]).await?,
        Some(_) => probe.catalog(DROPPED, &[Some(&catalogs), Some(&oids), Some(&columns)]).await?,
    };
    let left_out = rows.split_off(rows.len().min(MAX_LOSSES)).len();
    let loss = |row: &tokio_postgres::SimpleQueryRow| {
        let table = row.get(5).map(|name| Name { schema: Some(text(row, 4)), name: name.to_owned() });
        Loss { object: text(row, 0), table, dependent: is_true(row, 1), rows: None, size_bytes: None }
    };
    if follows_rename && objects.len() < removals.len() {
        return Err(Failure::new(ErrorCode::Refused, "the script renames objects, and this name means nothing yet"));
    }
    board.update(at, |found| {
        found.losses = rows.iter().map(loss).collect();
        found.gap = (left_out > 0).then(|| format!("{left_out} more objects are not listed"));
    });
    for (index, row) in rows.iter().enumerate() {
        let Some(oid) = row.get(2) else { continue };
        let table = probe.table(oid).await?.filter(|_| row.get(3) != Some("i"));
        let size_bytes =
            probe.size(&table.as_ref().map_or_else(|| format!("{{{oid}}}"), |table| table.family.clone())).await?;
        let rows = match &table {
            Some(table) => Some(probe.rows_of(table, false).await),
            None => None,
        };
        board.update(at, |found| (found.losses[index].rows, found.losses[index].size_bytes) = (rows, size_bytes));
    }
    Ok(())
}

/// The catalog, oid and column number of the object, if it exists.
async fn identify(probe: &mut Probe<'_>, removal: &Removal) -> Result<Option<[String; 3]>, Failure> {
    let by_name = async |probe: &Probe<'_>, catalog: &str, prefix: &str, name: &Name| {
        let sql = format!(
            "SELECT o.oid FROM {catalog} o JOIN pg_namespace n ON n.oid = o.{prefix}namespace WHERE o.{prefix}name = $2::name AND {IN_SCHEMA}"
        );
        probe.catalog(&sql, &[name.schema.as_deref(), Some(&name.name)]).await
    };
    let (catalog, rows) = match removal {
        Removal::Rows(name) | Removal::Relation(name) => ("pg_class", by_name(probe, "pg_class", "rel", name).await?),
        Removal::Type(name) => ("pg_type", by_name(probe, "pg_type", "typ", name).await?),
        Removal::Function(name, None) => ("pg_proc", by_name(probe, "pg_proc", "pro", name).await?),
        Removal::Function(name, Some(arguments)) => {
            let signature = quote_literal(&format!("{name}({arguments})"));
            ("pg_proc", probe.read(&format!("SELECT pg_catalog.to_regprocedure({signature})::pg_catalog.oid")).await?)
        }
        Removal::Schema(name) => {
            ("pg_namespace", probe.catalog("SELECT oid FROM pg_namespace WHERE nspname = $1", &[Some(name)]).await?)
        }
        Removal::Extension(name) => {
            ("pg_extension", probe.catalog("SELECT oid FROM pg_extension WHERE extname = $1", &[Some(name)]).await?)
        }
        Removal::Column(table, column) => {
            let table = probe.relation_oid(table).await?;
            let sql = "SELECT attrelid, attnum FROM pg_attribute WHERE attrelid = $1::oid AND attname = $2";
            ("pg_class", probe.catalog(sql, &[table.as_deref(), Some(column)]).await?)
        }
        Removal::Other => {
            return Err(Failure::new(ErrorCode::Refused, "what depends on this kind of object is not looked up"));
        }
    };
    let object = rows.first().and_then(|row| Some((row.get(0)?, row.try_get(1).ok().flatten().unwrap_or("0"))));
    Ok(object.map(|(oid, column)| [catalog, oid, column].map(str::to_owned)))
}
