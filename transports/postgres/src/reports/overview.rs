//! Many tables' columns and keys, each table's as one line.

use std::collections::HashMap;

use ide99_core::Failure;

use super::Site;
use super::row::Cells;

const CHOOSE: &str = "SELECT set_config('ide99.relations', $1, true)";
const COLUMNS: &str = "
SELECT c.oid, attname AS name, quote_ident(attname) AS quoted, format_type(atttypid, atttypmod) AS type,
       (SELECT string_agg(CASE contype WHEN 'p' THEN 'PK' WHEN 'u' THEN 'UNIQUE' ELSE (
                   SELECT format('-> %s.%I', CASE WHEN t.relnamespace = c.relnamespace THEN quote_ident(t.relname)
                                                  ELSE concat(t.oid::regclass) END, key.attname)
                   FROM pg_class t, pg_attribute key
                   WHERE t.oid = confrelid AND key.attrelid = confrelid AND key.attnum = confkey[array_position(conkey, a.attnum)])
               END, ' ' ORDER BY contype DESC, conname)
        FROM pg_constraint WHERE conrelid = c.oid AND conparentid = 0 AND a.attnum = ANY (conkey)
          AND (contype IN ('p', 'f') OR contype = 'u' AND cardinality(conkey) = 1)) AS keys
FROM unnest(current_setting('ide99.relations')::oid[]) k(oid),
     LATERAL (SELECT oid, relnamespace FROM pg_class WHERE oid = k.oid OFFSET 0) c,
     LATERAL (SELECT * FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped OFFSET 0) a
ORDER BY c.oid, attnum";

/// Such as `id bigint PK, customer_id bigint -> customers.id, api_key text HIDDEN`.
pub(super) async fn columns(site: &impl Site, oids: &[u32]) -> Result<HashMap<u32, String>, Failure> {
    let list = format!("{{{}}}", oids.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
    let chosen = [Some(&*list)];
    let queries: Vec<_> = [(CHOOSE, &chosen[..]), (COLUMNS, &[])].into_iter().chain(site.columns_query()).collect();
    let mut results = site.session().catalog(&queries).await?.into_iter().skip(1);
    let [columns, facts] = [(); 2].map(|()| results.next().unwrap_or_default());
    let hidden = site.hidden_in(oids, (oids, &facts)).await?;
    let hidden: HashMap<_, _> = hidden.iter().map(|hidden| (hidden.table.oid, hidden)).collect();
    let mut lines: HashMap<u32, String> = HashMap::new();
    for row in &columns {
        let oid = row.number("oid").unwrap_or_default();
        let is_hidden =
            hidden.get(&oid).is_some_and(|it| it.hidden_columns().any(|it| row.cell("name") == Some(&it.name)));
        let type_name = short_type(&row.text("type"));
        let words = [row.cell("quoted"), Some(&*type_name), row.cell("keys"), is_hidden.then_some("HIDDEN")];
        let line = lines.entry(oid).or_default();
        *line += if line.is_empty() { "" } else { ", " };
        *line += &words.into_iter().flatten().collect::<Vec<_>>().join(" ");
    }
    Ok(lines)
}

/// The shorter of the spellings that SQL has for it.
pub(super) fn short_type(name: &str) -> String {
    match name.split_once(" with time zone") {
        Some((time, array)) => {
            let (kind, precision) = time.split_at(time.find('(').unwrap_or(time.len()));
            format!("{kind}tz{precision}{array}")
        }
        None => name.replace(" without time zone", "").replace("character varying", "varchar"),
    }
}
