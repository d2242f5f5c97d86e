//! The DDL that brings a dropped table or column back: what must precede its rows, and what must follow them.

use ide99_core::Failure;
use ide99_core::sql::quote_literal;
use tokio_postgres::SimpleQueryRow;

use super::ddl::{Writer, comment, constraint, is_foreign_key};
use super::relation::Relation;
use crate::agent::query;
use crate::connect::{Session, unprepared};
use crate::reports::row::Cells;

/// The constraints and indexes that go with the column `$2`.
const ON_COLUMN: &str = "
    SELECT coalesce((SELECT conname FROM pg_constraint WHERE classid = 'pg_constraint'::regclass AND oid = objid),
                    (SELECT relname FROM pg_class WHERE classid = 'pg_class'::regclass AND oid = objid)) AS name
    FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
    WHERE refclassid = 'pg_class'::regclass AND refobjid = $1::oid AND attname = $2::name";

pub(crate) struct Restoring {
    oid: String,
    relation: Relation,
}

/// Statements with their semicolons, to run before and after the rows go back.
type Parts = (Vec<String>, Vec<String>);

impl Restoring {
    /// Inside the transaction that has the table locked.
    pub(crate) async fn read(session: &Session, oid: u32) -> Result<Self, Failure> {
        let oid = oid.to_string();
        let (queries, parameters) = (Relation::queries(session), [Some(&*oid)]);
        let mut results = query(session, &unprepared(&queries.each_ref().map(|sql| (&**sql, &parameters[..])))).await?;
        let relation = Relation::of(results.split_off(results.len().saturating_sub(queries.len())));
        let gone = || Failure::new(ide99_core::ErrorCode::SqlError, "the table's definition could not be read");
        Ok(Self { relation: relation.ok_or_else(gone)?, oid })
    }

    /// `is_part`: it comes back with the table above it. `dropped` are the tables that go with it.
    pub(crate) fn table(&self, is_part: bool, dropped: &[String]) -> Parts {
        let (relation, writer) = (&self.relation, Writer::new(&self.relation));
        let before = if is_part { Vec::new() } else { writer.structure(|row| !is_foreign_key(row)) };
        let keys = relation
            .parts("constraint")
            .filter(|row| is_foreign_key(row) && row.flag("own") && row.cell("state").is_none());
        let mut after: Vec<_> = keys.map(|row| writer.alter(&format!("ADD {}", constraint(row)))).collect();
        after.extend(writer.trimmings());
        after.extend(self.incoming(|row| !dropped.contains(&row.text("other"))));
        let mut after = ended(after);
        after.extend(self.sequences(None));
        let name = |row: &SimpleQueryRow| ide99_core::visible(&row.text("other")).replace('\n', " ");
        after.extend(
            relation.parts("used_by").map(|row| format!("-- The view {} went with it, and was not kept.", name(row))),
        );
        after.extend((!is_part).then(|| "-- Its owner and grants were not kept.".to_owned()));
        (ended(before), after)
    }

    pub(crate) async fn column(&self, session: &Session, name: &str) -> Result<Parts, Failure> {
        let (relation, writer) = (&self.relation, Writer::new(&self.relation));
        let Some(column) = relation.columns.iter().find(|row| row.cell("name") == Some(name)) else {
            return Ok(Parts::default());
        };
        let dependents = query(session, &unprepared(&[(ON_COLUMN, &[Some(&self.oid), Some(name)])]))
            .await?
            .pop()
            .unwrap_or_default();
        let goes_too = |row: &SimpleQueryRow| dependents.iter().any(|it| it.cell("name") == row.cell("name"));
        let set = |what: &str| writer.alter(&format!("ALTER COLUMN {} {what}", column.text("quoted")));
        let serial = || relation.parts("sequence").filter(|row| row.flag("own") && row.cell("name") == Some(name));
        let (bare, value) = (writer.bare_column(column), writer.value(column));
        let is_computed = !column.text("generated").is_empty();
        // A default would fill the rows that held NULL, and an identity needs its values first.
        let before = vec![writer.alter(&format!("ADD COLUMN {bare}{}", if is_computed { &value } else { "" }))];
        let mut after: Vec<_> =
            serial().flat_map(|row| [writer.create_sequence(row), writer.own_sequence(row)]).collect();
        after.extend(column.flag("not_null").then(|| set("SET NOT NULL")));
        after.extend(
            (!is_computed && !value.is_empty())
                .then(|| set(&format!("{}{value}", if value.starts_with(" DEFAULT") { "SET" } else { "ADD" }))),
        );
        let constraints =
            relation.parts("constraint").filter(|row| row.flag("own") && row.cell("other").is_none() && goes_too(row));
        after.extend(constraints.map(|row| writer.alter(&format!("ADD {}", constraint(row)))));
        after.extend(relation.parts("index").filter(|row| row.flag("own") && goes_too(row)).map(super::ddl::index));
        after.extend(self.incoming(|row| goes_too(row) && row.cell("other") != relation.head.cell("name")));
        after.extend(comment(
            &format!("COLUMN {}.{}", relation.head.text("name"), column.text("quoted")),
            column.cell("comment"),
        ));
        Ok((ended(before), ended(after).into_iter().chain(self.sequences(Some(name))).collect()))
    }

    /// Moves the sequences of the table, or of one column, past the rows that come back.
    pub(crate) fn sequences(&self, column: Option<&str>) -> Vec<String> {
        let table = self.relation.head.text("name");
        let advance = |row: &SimpleQueryRow| {
            let sequence =
                format!("pg_get_serial_sequence({}, {})", quote_literal(&table), quote_literal(&row.text("name")));
            let (pick, aggregate) =
                if row.text("definition").contains("INCREMENT -") { ("least", "min") } else { ("greatest", "max") };
            format!(
                "SELECT setval({sequence}, {pick}({aggregate}({}), nextval({sequence}))) FROM {table};",
                row.text("quoted")
            )
        };
        self.relation
            .parts("sequence")
            .filter(|row| column.is_none_or(|it| row.cell("name") == Some(it)))
            .map(advance)
            .collect()
    }

    fn incoming(&self, is_wanted: impl Fn(&SimpleQueryRow) -> bool) -> Vec<String> {
        let add = |row: &SimpleQueryRow| format!("ALTER TABLE {} ADD {}", row.text("other"), constraint(row));
        self.relation.parts("referenced_by").filter(|row| is_wanted(row)).map(add).collect()
    }
}

fn ended(statements: Vec<String>) -> Vec<String> {
    statements.into_iter().map(|statement| statement + ";").collect()
}
