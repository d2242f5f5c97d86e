//! Copying what a TRUNCATE, DROP TABLE or DROP COLUMN is about to take, under the lock that it needs anyway.

use std::collections::BTreeSet;

use ide99_core::Failure;
use ide99_core::bound::{Destroyed, Destruction};
use ide99_core::sql::{Lexemes, Name, Removal, quote_literal};
use ide99_core::undo::{Column, KeyPart, Obstacle, Shape};
use ide99_undo::{Definitions, Draft, Row, Section};

use super::find::first;
use super::rows::{self, PINNED, Stream};
use super::{Keeper, facts, failed};
use crate::agent::write::{number, query};
use crate::connect::{Session, unprepared};
use crate::reports::Restoring;

/// The named table, all below it, and with `$1` all that refer to those.
const TAKEN: &str = "
    WITH RECURSIVE taken(oid) AS (
        SELECT nullif(current_setting('ide99.named'), '')::oid
        UNION SELECT unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = taken.oid)
                            || ARRAY(SELECT conrelid FROM pg_constraint WHERE $1::bool AND contype = 'f' AND confrelid = taken.oid))
        FROM taken)
    SELECT oid, (SELECT nspname FROM pg_namespace n WHERE n.oid = relnamespace), relname,
           relispartition AND oid::text <> current_setting('ide99.named'),
           has_table_privilege(oid, 'SELECT') AND has_table_privilege(oid, 'UPDATE, DELETE, TRUNCATE')
               AND has_schema_privilege(relnamespace, 'USAGE') AND NOT row_security_active(oid)
    FROM pg_class WHERE oid = ANY (ARRAY(TABLE taken)) AND relkind IN ('r', 'p') AND relpersistence <> 't'
    ORDER BY oid::text <> current_setting('ide99.named'), oid";
const COPYING: &str = "ide99_copying";

#[derive(PartialEq)]
struct Taken {
    oid: u32,
    name: Name,
    /// The definition of a table above it covers it.
    is_part: bool,
    can_copy: bool,
}

#[derive(Default)]
pub(super) struct Copies {
    pub draft: Option<Draft>,
    sections: Vec<Section>,
    definitions: Definitions,
    /// Each table, and the column if it is only that.
    copied: BTreeSet<(Name, Option<String>)>,
}

impl Copies {
    /// The outer error is one that the statement itself would have met.
    pub(super) async fn add(
        &mut self,
        keeper: &Keeper,
        writer: &Session,
        statement: &str,
        removals: &[Removal],
    ) -> Result<Result<(), Obstacle>, Failure> {
        let cascades = Lexemes::new(statement).phrase().has("cascade");
        let mut all = Vec::new();
        for removal in removals {
            let (Removal::Rows(named) | Removal::Relation(named) | Removal::Column(named, _)) = removal else {
                continue;
            };
            let follows_keys = cascades && matches!(removal, Removal::Rows(_));
            let tables = taken(writer, named, follows_keys).await?;
            if let Some(table) = tables.iter().find(|table| !table.can_copy) {
                return Ok(Err(Obstacle::CannotRead { table: table.name.clone() }));
            } else if tables.is_empty() {
                continue;
            }
            let names: Vec<_> = tables.iter().map(|table| format!("ONLY {}", table.name)).collect();
            let locking =
                format!("LOCK TABLE {} IN ACCESS EXCLUSIVE MODE; SHOW transaction_isolation", names.join(", "));
            if first::<String>(&query(writer, &locking).await?).is_none_or(|isolation| !isolation.starts_with("read "))
            {
                return Ok(Err(Obstacle::KeepsSnapshot));
            } else if taken(writer, named, follows_keys).await? != tables {
                return Ok(Err(Obstacle::NotAllCopied { table: named.clone() }));
            }
            all.push((removal, tables));
        }
        if all.is_empty() {
            return Ok(Ok(()));
        }
        query(writer, &format!("SAVEPOINT {COPYING}; {PINNED}")).await?;
        let copied = self.copy(keeper, writer, &all).await;
        query(writer, &format!("ROLLBACK TO {COPYING}; RELEASE {COPYING}")).await?;
        Ok(copied)
    }

    async fn copy(
        &mut self,
        keeper: &Keeper,
        writer: &Session,
        all: &[(&Removal, Vec<Taken>)],
    ) -> Result<(), Obstacle> {
        let dropped = all.iter().filter(|(removal, _)| matches!(removal, Removal::Relation(_)));
        let dropped: Vec<_> = dropped.flat_map(|(_, tables)| tables).map(|table| table.name.to_string()).collect();
        let (mut definitions, most_rows) = (Definitions::default(), keeper.vault.limits().quota.rows);
        for (removal, tables) in all {
            let column = if let Removal::Column(_, column) = removal { Some(column) } else { None };
            let tables: Vec<_> =
                tables.iter().filter(|it| self.copied.insert((it.name.clone(), column.cloned()))).collect();
            for (at, table) in tables.iter().enumerate() {
                let restoring = Restoring::read(writer, table.oid).await.map_err(failed)?;
                let (before, after) = match (removal, column) {
                    (_, Some(column)) if at == 0 => restoring.column(writer, column).await.map_err(failed)?,
                    (_, Some(_)) => Default::default(),
                    (Removal::Relation(_), _) => restoring.table(table.is_part, &dropped),
                    _ => (Vec::new(), restoring.sequences(None)),
                };
                definitions.before.extend(before);
                definitions.after.extend(after);
            }
            for table in facts::in_transaction(writer, tables.iter().map(|table| table.oid)).await.map_err(failed)? {
                let Some(shape) = column.map_or(Some(table.shape.clone()), |column| with_only(table.shape, column))
                else {
                    continue;
                };
                let draft = match &mut self.draft {
                    Some(draft) => draft,
                    none => none.insert(keeper.draft()?),
                };
                let sql = format!(
                    "SELECT {} FROM ONLY {} t LIMIT {}",
                    rows::whole(&shape),
                    shape.name,
                    most_rows.saturating_add(1)
                );
                let (mut stream, mut section) =
                    (Stream::of(writer, &sql).await.map_err(failed)?, draft.section(shape, true));
                while let Some(row) = stream.next().await.map_err(failed)? {
                    let before = rows::cells(row.try_get(0).ok().flatten().unwrap_or_default()).map_err(failed)?;
                    let after = column.map(|_| before[..before.len() - 1].iter().cloned().chain([None]).collect());
                    draft.push(&mut section, &Row { before: Some(before), after, place: None })?;
                }
                self.sections.push(section);
            }
        }
        // What a later statement drops must come back first.
        self.definitions.before.splice(..0, definitions.before);
        self.definitions.after.splice(..0, definitions.after);
        Ok(())
    }

    /// Names what was destroyed without a copy.
    pub(super) fn missing(&self, destroyed: &[Destruction]) -> Option<Obstacle> {
        let lacks_copy = |Destruction { what, table, .. }: &&Destruction| {
            let column = if let Destroyed::Column(column) = what { Some(column.clone()) } else { None };
            !self.copied.contains(&(table.clone(), column))
        };
        destroyed.iter().find(lacks_copy).map(|it| Obstacle::NotAllCopied { table: it.table.clone() })
    }

    /// The copies of what was in fact destroyed.
    pub(super) fn of(mut self, destroyed: &[Destruction]) -> (Vec<Section>, Definitions) {
        self.sections.retain(|section| destroyed.iter().any(|it| it.table == section.shape.name));
        (self.sections, self.definitions)
    }
}

async fn taken(writer: &Session, named: &Name, follows_keys: bool) -> Result<Vec<Taken>, Failure> {
    let sql = format!(
        "SELECT pg_catalog.set_config('ide99.named', pg_catalog.concat(pg_catalog.to_regclass({})::pg_catalog.oid), true); {}",
        quote_literal(&named.to_string()),
        unprepared(&[(TAKEN, &[Some(&follows_keys.to_string())])])
    );
    let table = |row: &tokio_postgres::SimpleQueryRow| {
        let name = Name { schema: Some(row.get(1)?.to_owned()), name: row.get(2)?.to_owned() };
        Some(Taken { oid: number(row, 0)?, name, is_part: row.get(3) == Some("t"), can_copy: row.get(4) == Some("t") })
    };
    query(writer, &sql)
        .await?
        .pop()
        .unwrap_or_default()
        .iter()
        .map(table)
        .collect::<Option<_>>()
        .ok_or_else(rows::unreadable)
}

/// The key and then that column. Dropping a column moves no row, so without a key a row's version stands in for one.
fn with_only(shape: Shape, column: &str) -> Option<Shape> {
    let dropped = shape.columns.iter().position(|it| it.name == column)?;
    let mut columns: Vec<_> = shape.key.iter().map(|part| shape.columns[part.column].clone()).collect();
    if columns.is_empty() || shape.key.iter().any(|part| part.column == dropped) {
        let system = |(name, type_name): (&str, &str)| Column {
            name: name.into(),
            type_name: type_name.into(),
            is_generated: false,
        };
        columns = [("ctid", "tid"), ("xmin", "xid")].map(system).into();
    }
    let key = (0..columns.len()).map(|column| KeyPart { column, equals: "=".to_owned() }).collect();
    columns.push(shape.columns[dropped].clone());
    Some(Shape { columns, key, ..shape })
}
