//! The table behind a name, with its partitions and children.

use ide99_core::Failure;
use ide99_core::impact::Count;
use ide99_core::sql::Name;

use super::{Probe, is_true, number, text};

/// A table of up to about this many rows is counted rather than estimated.
const COUNTED_ROWS: u64 = 500_000;

/// Whether `$1`, a schema or NULL, and the search path allow the namespace `n`; then the nearest one first.
pub(super) const IN_SCHEMA: &str =
    "(n.nspname = $1::name OR $1 IS NULL AND n.nspname = ANY (current_setting('ide99.schemas')::name[]))
    ORDER BY array_position(current_setting('ide99.schemas')::name[], n.nspname)";

/// Takes no locks, unlike `pg_partition_tree`.
const FACTS: &str = "
    WITH RECURSIVE family(oid) AS (
        SELECT coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = $1::oid), $1::oid)
        UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid)
    SELECT c.oid, n.nspname, c.relname, c.relkind, row_security_active(c.oid), ARRAY(SELECT oid FROM family),
           (SELECT sum(greatest(reltuples, 0))::bigint FROM pg_class JOIN family USING (oid) WHERE relkind <> 'p'),
           root_schema.nspname, root.relname,
           has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE'), has_any_column_privilege(c.oid, 'UPDATE'),
           (SELECT json_agg(attname ORDER BY attnum) FROM pg_index i JOIN pg_attribute ON attrelid = i.indrelid AND attnum = ANY (i.indkey[:i.indnkeyatts - 1])
            WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
            GROUP BY i.indexrelid, i.indisprimary HAVING bool_and(attnotnull) ORDER BY i.indisprimary DESC, i.indexrelid LIMIT 1)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid) JOIN pg_namespace root_schema ON root_schema.oid = root.relnamespace
    WHERE c.oid = (SELECT oid FROM family LIMIT 1)";

/// The session's own path always has the system's schemas, which no table is created in.
const FIRST_SCHEMA: &str = "
    SELECT name FROM unnest(current_setting('ide99.schemas')::name[]) WITH ORDINALITY path(name, place)
    WHERE name !~ '^pg_(catalog$|temp_)' ORDER BY place LIMIT 1";

#[derive(Clone)]
pub(super) struct Table {
    pub oid: String,
    pub name: Name,
    /// As in `pg_class.relkind`.
    pub kind: String,
    pub has_row_security: bool,
    /// An `oid[]` of the table and all below it.
    pub family: String,
    pub estimated_rows: u64,
    /// For a partition, the table that it is part of; otherwise `name`.
    pub root: Name,
    pub can_read: bool,
    /// The role may lock any row that it can see.
    pub can_lock: bool,
    /// The columns of its primary key, or of another that is unique and never NULL.
    pub key: Vec<String>,
}

impl Table {
    pub(super) fn holds_rows(&self) -> bool {
        matches!(self.kind.as_str(), "r" | "p" | "m")
    }
}

fn oid_by_name() -> String {
    format!(
        "SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relname = $2::name AND {IN_SCHEMA} LIMIT 1"
    )
}

impl Probe<'_> {
    pub(super) async fn relation_oid(&self, name: &Name) -> Result<Option<String>, Failure> {
        Ok(self
            .catalog(&oid_by_name(), &[name.schema.as_deref(), Some(&name.name)])
            .await?
            .first()
            .map(|row| text(row, 0)))
    }

    /// The whole name that CREATE would give the object.
    pub(super) async fn name_for_new(&self, name: &Name) -> Result<Name, Failure> {
        if name.schema.is_some() {
            return Ok(name.clone());
        }
        let schema = self.catalog(FIRST_SCHEMA, &[]).await?.first().map(|row| text(row, 0));
        Ok(Name { schema, name: name.name.clone() })
    }

    /// For an index, its table.
    pub(super) async fn table_named(&self, name: &Name) -> Result<Option<Table>, Failure> {
        self.table_by(
            &FACTS.replace("$1::oid", &format!("({})", oid_by_name())),
            &[name.schema.as_deref(), Some(&name.name)],
        )
        .await
    }

    pub(super) async fn table(&self, oid: &str) -> Result<Option<Table>, Failure> {
        self.table_by(FACTS, &[Some(oid)]).await
    }

    async fn table_by(&self, facts: &str, parameters: &[Option<&str>]) -> Result<Option<Table>, Failure> {
        Ok(self.catalog(facts, parameters).await?.first().map(|row| Table {
            oid: text(row, 0),
            name: Name { schema: Some(text(row, 1)), name: text(row, 2) },
            kind: text(row, 3),
            has_row_security: is_true(row, 4),
            family: text(row, 5),
            estimated_rows: number(row, 6).unwrap_or(0),
            root: Name { schema: Some(text(row, 7)), name: text(row, 8) },
            can_read: is_true(row, 9),
            can_lock: is_true(row, 10) && !is_true(row, 4),
            key: serde_json::from_str(&text(row, 11)).unwrap_or_default(),
        }))
    }

    /// With indexes and TOAST. `oids` is an `oid[]`.
    pub(super) async fn size(&self, oids: &str) -> Result<Option<u64>, Failure> {
        let sql = "SELECT sum(pg_total_relation_size(oid)) FROM unnest($1::oid[]) oid";
        Ok(self.catalog(sql, &[Some(oids)]).await?.first().and_then(|row| number(row, 0)))
    }

    pub(super) async fn rows_of(&mut self, table: &Table, only: bool) -> Count {
        if table.estimated_rows > COUNTED_ROWS {
            return Count::Estimate(table.estimated_rows);
        }
        match self
            .count(&format!("SELECT pg_catalog.count(*) FROM {}{}", if only { "ONLY " } else { "" }, table.name))
            .await
        {
            Ok(rows) if table.has_row_security => Count::AtLeast(rows),
            Ok(rows) => Count::Exact(rows),
            Err(_) if table.estimated_rows > 0 => Count::Estimate(table.estimated_rows),
            Err(failure) => Count::Unknown(failure.message),
        }
    }
}
