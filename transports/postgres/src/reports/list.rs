//! `schema_list`: one page of a database's objects.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use ide99_core::{Column, ErrorCode, Failure, Listing, Page, RowsWriter};
use serde_json::json;
use tokio_postgres::SimpleQueryRow;

use super::describe::nearest;
use super::row::{Cells, rows};
use super::{Site, overview};
use crate::connect::Session;

/// Each source gives `namespace`, `name`, `kind`, `estimated_rows`, `detail` and `oid`.
/// Partitions are folded into their root. Each CASE has plain tables first, as there may be thousands.
const RELATIONS: &str = "
SELECT c.relnamespace, c.relname,
       CASE c.relkind WHEN 'r' THEN 'table' WHEN 'p' THEN 'table' WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized_view'
                      WHEN 'f' THEN 'foreign_table' WHEN 'S' THEN 'sequence' ELSE 'index' END,
       CASE WHEN c.relkind = 'r' THEN nullif(c.reltuples::bigint, -1)
            WHEN c.relkind = 'p' THEN (
                WITH RECURSIVE tree AS (SELECT c.oid UNION ALL SELECT inhrelid FROM pg_inherits, tree WHERE inhparent = tree.oid)
                SELECT sum((SELECT reltuples::bigint FROM pg_class p
                            WHERE p.oid = tree.oid AND relkind <> 'p' AND reltuples >= 0))::bigint FROM tree)
            WHEN c.relkind IN ('m', 'f') THEN nullif(c.reltuples::bigint, -1) END,
       CASE WHEN c.relkind = 'r' THEN NULL
            WHEN c.relkind = 'p' THEN (SELECT count(*) FROM pg_inherits WHERE inhparent = c.oid) || ' partitions'
            WHEN c.relkind IN ('i', 'I') THEN (
                SELECT 'on ' || indrelid::regclass || CASE WHEN indisvalid THEN '' ELSE ', invalid' END
                FROM pg_index WHERE indexrelid = c.oid) END,
       c.oid
FROM pg_class c WHERE c.relkind IN ({kinds}) AND NOT c.relispartition";

/// An extension can bring a thousand functions, so they are listed only when searched for.
const FUNCTIONS: &str = "
SELECT pronamespace, proname,
       CASE prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' ELSE 'function' END, NULL,
       '(' || pg_get_function_identity_arguments(p.oid) || ')' || coalesce(' returns ' || pg_get_function_result(p.oid), ''),
       p.oid
FROM pg_proc p
WHERE $2::text IS NOT NULL
   OR NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')";

const TYPES: &str = "
SELECT typnamespace, typname, 'type', NULL,
       CASE typtype WHEN 'e' THEN 'enum' WHEN 'd' THEN 'domain over ' || format_type(typbasetype, typtypmod)
                    WHEN 'c' THEN 'composite' WHEN 'r' THEN 'range' ELSE 'base' END,
       t.oid
FROM pg_type t
WHERE typtype IN ('e', 'd', 'r') OR typtype = 'b' AND typarray <> 0
   OR typtype = 'c' AND typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')";

const SCHEMAS: &str = "
SELECT oid, nspname, 'schema', NULL, 'owned by ' || pg_get_userbyid(nspowner), oid
FROM pg_namespace";

const EXTENSIONS: &str = "
SELECT extnamespace, extname, 'extension', NULL, 'version ' || extversion, oid
FROM pg_extension";

/// The catalog's statistics are often far off, and a join planned on them can be quadratic. So the server only scans
/// (`IS TRUE` makes the subquery a hash table), and joining, sorting and paging happen here.
///
/// Names have the "C" collation, under which ILIKE would fold only ASCII.
const OBJECTS: &str = r#"
SELECT * FROM ({source}) AS o (namespace, name, kind, estimated_rows, detail, oid)
WHERE {in_schema} AND ($2::text IS NULL OR o.name COLLATE "default" ILIKE $2)"#;
/// A column is found by its own name or comment, or as `table.column`. Its comment comes last.
const FOUND_COLUMNS: &str = r#"
SELECT c.relnamespace, concat(c.relname, '.', attname), 'column', NULL, format_type(atttypid, atttypmod), c.oid, description
FROM (SELECT * FROM (SELECT oid, relname, relnamespace, relkind, relispartition, relnamespace AS namespace FROM pg_class) o
      WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
      AND {in_schema} OFFSET 0) c,
LATERAL (SELECT attname, atttypid, atttypmod,
                (SELECT description FROM pg_description WHERE objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = attnum)
         FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped OFFSET 0) a
WHERE $2::text IS NULL OR attname COLLATE "default" ILIKE $2 OR description COLLATE "default" ILIKE $2
   OR strpos($2, '.') > 0 AND concat(c.relname, '.', attname) COLLATE "default" ILIKE $2"#;
const SCHEMA_NAMES: &str = "SELECT oid, nspname FROM pg_namespace";
const COMMENTS: &str = "SELECT objoid, description FROM pg_description WHERE classoid = $1::regclass AND objsubid = 0";

const USER_SCHEMAS: &str = "n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'";

/// In characters, so that no more tables' columns are read than can fit on the page.
const SHORTEST_ROW: usize = 30;

const COLUMNS: [(&str, &str); 6] = [
    ("schema", "name"),
    ("name", "name"),
    ("kind", "text"),
    ("estimated_rows", "int8"),
    ("detail", "text"),
    ("comment", "text"),
];

pub(super) async fn list(site: &impl Site, asked: &Listing, page: Page) -> Result<String, Failure> {
    let (session, [schema, kind, pattern]) =
        (site.session(), [&asked.schema, &asked.kind, &asked.pattern].map(Option::as_deref));
    let ((sql, catalog), pattern) = (query(kind, schema.is_some())?, pattern.map(like_pattern));
    let fetch = async |schema: Option<&str>| {
        let queries =
            [(SCHEMA_NAMES, &[][..]), (COMMENTS, &[Some(catalog)]), (sql.as_str(), &[schema, pattern.as_deref()])];
        Ok::<[Vec<SimpleQueryRow>; 3], Failure>(session.catalog(&queries).await?.try_into().unwrap_or_default())
    };
    let mut found = fetch(schema).await?;
    if let (Some(schema), [_, _, objects]) = (schema, &found)
        && objects.is_empty()
    {
        let real = real_schema(session, schema).await?;
        if real != schema {
            found = fetch(Some(&real)).await?;
        }
    }
    let [schemas, comments, objects] = &found;
    let (schemas, comments) = (by_oid(schemas), by_oid(comments));
    let mut by_schema: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    objects.iter().for_each(|row| {
        by_schema.entry(oid(row, 0)).or_default().push((row.get(1).unwrap_or_default(), oid(row, 5), row))
    });
    by_schema.values_mut().for_each(|objects| objects.sort_unstable_by_key(|(name, oid, _)| (*name, *oid)));
    let by_name: BTreeMap<_, _> = by_schema.iter().map(|(oid, objects)| (schemas.get(oid).copied(), objects)).collect();
    let sorted = || by_name.iter().flat_map(|(schema, objects)| objects.iter().map(|object| (*schema, *object)));
    let on_page = || sorted().skip(page.offset).take(page.max_rows.min(page.max_chars / SHORTEST_ROW + 1));
    let oids = || Vec::from_iter(on_page().map(|(_, (_, oid, _))| oid).collect::<BTreeSet<_>>());
    let (mut columns, mut hidden) = (HashMap::new(), HashSet::new());
    if kind == Some("column") {
        for table in site.hidden_in(&oids(), (&[], &[])).await? {
            hidden.extend(
                table.hidden_columns().map(|column| (table.table.oid, format!("{}.{}", table.table.name, column.name))),
            );
        }
    }
    if asked.with_columns && matches!(kind, None | Some("table" | "view" | "materialized_view" | "foreign_table")) {
        columns = overview::columns(site, &oids()).await?;
    }
    let mut writer = RowsWriter::new(page, &COLUMNS.map(|(name, type_name)| Column::new(name, type_name)));
    let _ = sorted().all(|(schema, (name, oid, row))| {
        let is_hidden = !hidden.is_empty() && hidden.contains(&(oid, name.to_owned()));
        let marked = is_hidden.then(|| format!("{} HIDDEN", row.get(4).unwrap_or_default()));
        let listed = marked.as_ref().or(columns.get(&oid));
        let comment = if kind == Some("column") { row.get(6) } else { comments.get(&oid).copied() };
        writer.push(
            [schema, Some(name), row.get(2), row.get(3), listed.map(String::as_str).or(row.get(4)), comment]
                .into_iter(),
        )
    });
    Ok(writer.finish(&[("total", json!(objects.len()))]))
}

fn oid(row: &SimpleQueryRow, at: usize) -> u32 {
    row.get(at).and_then(|oid| oid.parse().ok()).unwrap_or(0)
}

fn by_oid(rows: &[SimpleQueryRow]) -> BTreeMap<u32, &str> {
    rows.iter().map(|row| (oid(row, 0), row.get(1).unwrap_or_default())).collect()
}

/// The query for objects of this kind, and the catalog that holds them.
fn query(kind: Option<&str>, has_schema: bool) -> Result<(String, &'static str), Failure> {
    let by_default = if kind == Some("extension") { "true" } else { USER_SCHEMAS };
    let in_schema = match has_schema {
        true => "o.namespace = (SELECT oid FROM pg_namespace WHERE nspname = $1::name)".to_owned(),
        false => {
            format!("(o.namespace IN (SELECT oid FROM pg_namespace n WHERE $1::name IS NULL AND {by_default})) IS TRUE")
        }
    };
    let relations = |kinds| (RELATIONS.replace("{kinds}", kinds), "pg_class");
    let (source, catalog) = match kind {
        None => relations("'r', 'p', 'v', 'm', 'f'"),
        Some("table") => relations("'r', 'p'"),
        Some("view") => relations("'v'"),
        Some("materialized_view") => relations("'m'"),
        Some("foreign_table") => relations("'f'"),
        Some("sequence") => relations("'S'"),
        Some("index") => relations("'i', 'I'"),
        Some("column") => return Ok((FOUND_COLUMNS.replace("{in_schema}", &in_schema), "pg_attribute")),
        Some("function") => (FUNCTIONS.to_owned(), "pg_proc"),
        Some("type") => (TYPES.to_owned(), "pg_type"),
        Some("schema") => (SCHEMAS.to_owned(), "pg_namespace"),
        Some("extension") => (EXTENSIONS.to_owned(), "pg_extension"),
        Some(other) => {
            return Err(Failure::new(ErrorCode::InvalidArguments, format!("{other} is not a kind of object.")));
        }
    };
    Ok((OBJECTS.replace("{source}", &source).replace("{in_schema}", &in_schema), catalog))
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
pub(super) async fn real_schema(session: &Session, wanted: &str) -> Result<String, Failure> {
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
