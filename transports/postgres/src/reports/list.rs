//! `schema_list`: one page of a database's objects.

use ide99_core::{Column, ErrorCode, Failure, Page, RowsWriter};
use serde_json::json;

use super::describe::nearest;
use super::row::{Cells, rows};
use crate::connect::Session;

/// Each source gives `namespace`, `name`, `kind`, `estimated_rows`, `detail`, and the `class` and `oid` of its comment.
/// Partitions are folded into their root.
const RELATIONS: &str = "
SELECT c.relnamespace, c.relname,
       CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized_view' WHEN 'f' THEN 'foreign_table'
                      WHEN 'S' THEN 'sequence' WHEN 'i' THEN 'index' WHEN 'I' THEN 'index' ELSE 'table' END,
       CASE WHEN c.relkind = 'p' THEN (
                WITH RECURSIVE tree AS (SELECT c.oid UNION ALL SELECT inhrelid FROM pg_inherits, tree WHERE inhparent = tree.oid)
                SELECT sum((SELECT reltuples::bigint FROM pg_class p
                            WHERE p.oid = tree.oid AND relkind <> 'p' AND reltuples >= 0))::bigint FROM tree)
            WHEN c.relkind IN ('r', 'm', 'f') AND c.reltuples >= 0 THEN c.reltuples::bigint END,
       CASE WHEN c.relkind = 'p' THEN (SELECT count(*) FROM pg_inherits WHERE inhparent = c.oid) || ' partitions'
            WHEN c.relkind IN ('i', 'I') THEN (
                SELECT 'on ' || indrelid::regclass || CASE WHEN indisvalid THEN '' ELSE ', invalid' END
                FROM pg_index WHERE indexrelid = c.oid) END,
       'pg_class'::regclass, c.oid
FROM pg_class c WHERE c.relkind IN ({kinds}) AND NOT c.relispartition";

/// An extension can bring a thousand functions, so they are listed only when searched for.
const FUNCTIONS: &str = "
SELECT pronamespace, proname,
       CASE prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' ELSE 'function' END, NULL,
       '(' || pg_get_function_identity_arguments(p.oid) || ')' || coalesce(' returns ' || pg_get_function_result(p.oid), ''),
       'pg_proc'::regclass, p.oid
FROM pg_proc p
WHERE $2::text IS NOT NULL
   OR NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')";

const TYPES: &str = "
SELECT typnamespace, typname, 'type', NULL,
       CASE typtype WHEN 'e' THEN 'enum' WHEN 'd' THEN 'domain over ' || format_type(typbasetype, typtypmod)
                    WHEN 'c' THEN 'composite' WHEN 'r' THEN 'range' ELSE 'base' END,
       'pg_type'::regclass, t.oid
FROM pg_type t
WHERE typtype IN ('e', 'd', 'r') OR typtype = 'b' AND typarray <> 0
   OR typtype = 'c' AND typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')";

const SCHEMAS: &str = "
SELECT oid, nspname, 'schema', NULL, 'owned by ' || pg_get_userbyid(nspowner), 'pg_namespace'::regclass, oid
FROM pg_namespace";

const EXTENSIONS: &str = "
SELECT extnamespace, extname, 'extension', NULL, 'version ' || extversion, 'pg_extension'::regclass, oid
FROM pg_extension";

/// Names have the "C" collation, under which ILIKE would fold only ASCII.
const PAGE: &str = r#"
SELECT n.nspname, o.name, o.kind, o.estimated_rows, o.detail, d.description, count(*) OVER () AS total
FROM ({source}) AS o (namespace, name, kind, estimated_rows, detail, class, oid)
JOIN pg_namespace n ON n.oid = o.namespace
LEFT JOIN pg_description d ON d.objoid = o.oid AND d.classoid = o.class AND d.objsubid = 0
WHERE coalesce(n.nspname = $1::name, {by_default})
  AND coalesce(o.name COLLATE "default" ILIKE $2::text, true)
ORDER BY n.nspname, o.name, o.oid OFFSET $3::bigint LIMIT $4::bigint"#;

const USER_SCHEMAS: &str = "n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'";

const COLUMNS: [(&str, &str); 6] = [
    ("schema", "name"),
    ("name", "name"),
    ("kind", "text"),
    ("estimated_rows", "int8"),
    ("detail", "text"),
    ("comment", "text"),
];

pub(super) async fn list(
    session: &Session,
    schema: Option<&str>,
    kind: Option<&str>,
    pattern: Option<&str>,
    page: Page,
) -> Result<String, Failure> {
    let (sql, pattern) = (query(kind)?, pattern.map(like_pattern));
    let (offset, limit) = (page.offset.min(i32::MAX as usize).to_string(), (page.max_rows + 1).to_string());
    let fetch = async |schema: Option<&str>| {
        rows(session, &sql, &[schema, pattern.as_deref(), Some(&offset), Some(&limit)]).await
    };
    let mut found = fetch(schema).await?;
    if let (Some(schema), true) = (schema, found.is_empty()) {
        let real = real_schema(session, schema).await?;
        if real != schema {
            found = fetch(Some(&real)).await?;
        }
    }
    let mut writer = RowsWriter::new(page, &COLUMNS.map(|(name, type_name)| Column::new(name, type_name)));
    // The server has skipped the rows before the offset; the writer counts them to name the next one.
    let skipped = if found.is_empty() { 0 } else { page.offset };
    (0..skipped).for_each(|_| _ = writer.push(std::iter::empty()));
    let _ = found.iter().all(|row| writer.push((0..COLUMNS.len()).map(|column| row.get(column))));
    let total = found.first().and_then(|row| row.number::<u64>("total")).or((page.offset == 0).then_some(0));
    Ok(writer.finish(total.map(|total| ("total", json!(total))).as_slice()))
}

fn query(kind: Option<&str>) -> Result<String, Failure> {
    let relations = |kinds| RELATIONS.replace("{kinds}", kinds);
    let source = match kind {
        None => relations("'r', 'p', 'v', 'm', 'f'"),
        Some("table") => relations("'r', 'p'"),
        Some("view") => relations("'v'"),
        Some("materialized_view") => relations("'m'"),
        Some("foreign_table") => relations("'f'"),
        Some("sequence") => relations("'S'"),
        Some("index") => relations("'i', 'I'"),
        Some("function") => FUNCTIONS.to_owned(),
        Some("type") => TYPES.to_owned(),
        Some("schema") => SCHEMAS.to_owned(),
        Some("extension") => EXTENSIONS.to_owned(),
        Some(other) => {
            return Err(Failure::new(ErrorCode::InvalidArguments, format!("{other} is not a kind of object.")));
        }
    };
    let by_default = if kind == Some("extension") { "true" } else { USER_SCHEMAS };
    Ok(PAGE.replace("{source}", &source).replace("{by_default}", by_default))
}

/// Text with `%` or `*` is a pattern for the whole name; any other is a part of it.
fn like_pattern(text: &str) -> String {
    if text.contains(['%', '*']) {
        text.replace('*', "%")
    } else {
        format!("%{}%", text.replace('\\', "\\\\").replace('_', "\\_"))
    }
}

/// The schema of this name, in this or else in another letter case.
async fn real_schema(session: &Session, wanted: &str) -> Result<String, Failure> {
    let all = rows(session, "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_(toast|temp)'", &[]).await?;
    let names: Vec<_> = all.iter().map(|row| row.text("nspname")).collect();
    let similar: Vec<_> = names.iter().filter(|name| name.to_lowercase() == wanted.to_lowercase()).collect();
    match similar[..] {
        _ if similar.iter().any(|name| *name == wanted) => Ok(wanted.to_owned()),
        [only] => Ok(only.clone()),
        _ => {
            let candidates = nearest(wanted, names.iter().map(|name| (name.as_str(), name.clone())));
            let message = format!("There is no schema \"{}\". {candidates}", ide99_core::clip(wanted, 100));
            Err(Failure::new(ErrorCode::InvalidArguments, message).and("schema_list with kind=schema lists them all."))
        }
    }
}
