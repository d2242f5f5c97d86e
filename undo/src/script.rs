//! A kept write as SQL that the person can read, change and run.

use std::io::{self, Write};

use ide99_core::sql::{quote_literal, quote_name, summary};

use crate::{Cells, Change, Row, Section, Vault};

const OPENING: &str = "\
-- It does not check whether the rows have changed since, and triggers will fire.
BEGIN;
SET LOCAL IntervalStyle = postgres; SET LOCAL lc_monetary = 'C'; SET LOCAL xmloption = content;";

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Delete,
    Update,
    Insert,
}

/// All rows go in one statement, as foreign keys are checked at its end and so need no order.
pub fn write_script(vault: &Vault, change: &Change, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "-- Takes back: {}\n{OPENING}", ide99_core::visible(&summary(&change.sql)).replace('\n', " "))?;
    change.definitions.before.iter().try_for_each(|sql| writeln!(out, "{sql}"))?;
    let mut counts = Vec::new();
    for step in [Step::Delete, Step::Update, Step::Insert] {
        for section in change.to_put_back().filter(|section| step.applies_to(section)) {
            let name = format!("step_{}", counts.len() + 1);
            write!(out, "{} {name} AS (\n    ", if counts.is_empty() { "WITH" } else { "," })?;
            step.write(section, vault.rows(change.id, section)?, out)?;
            write!(out, "\n    RETURNING 1\n)")?;
            counts.push(format!("(SELECT count(*) FROM {name}) AS {name}"));
        }
    }
    if !counts.is_empty() {
        writeln!(out, "\nSELECT {};", counts.join(", "))?;
    }
    if !change.definitions.after.is_empty() {
        // A table with checks still to run cannot be altered.
        writeln!(out, "SET CONSTRAINTS ALL IMMEDIATE;\n{}", change.definitions.after.join("\n"))?;
    }
    writeln!(out, "COMMIT;")
}

impl Step {
    fn applies_to(self, section: &Section) -> bool {
        match self {
            Self::Delete => section.rows.inserted > 0,
            Self::Update => section.assigned().next().is_some(),
            Self::Insert => section.rows.deleted > 0,
        }
    }

    fn write(
        self,
        section: &Section,
        rows: impl Iterator<Item = io::Result<Row>>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (shape, table) = (&section.shape, &section.shape.name);
        let name = |at: &usize| quote_name(&shape.columns[*at].name).into_owned();
        let list = |columns: &[usize], each: &dyn Fn(&usize) -> String| {
            columns.iter().map(each).collect::<Vec<_>>().join(", ")
        };
        let matched: Vec<_> = match self {
            Self::Insert => Vec::new(),
            _ if shape.key.is_empty() => (0..shape.columns.len()).collect(),
            _ => shape.key.iter().map(|part| part.column).collect(),
        };
        let set: Vec<_> = match self {
            Self::Delete => Vec::new(),
            Self::Update => section.assigned().collect(),
            Self::Insert => section.stored().collect(),
        };
        let assignments = list(&set, &|at| format!("{} = kept.old_{at}", name(at)));
        match self {
            Self::Insert if set.is_empty() => {
                return write!(out, "INSERT INTO {table} SELECT FROM generate_series(1, {})", section.rows.deleted);
            }
            Self::Insert => write!(out, "INSERT INTO {table} ({}) OVERRIDING SYSTEM VALUE VALUES", list(&set, &name))?,
            Self::Delete if matched.is_empty() => {
                return write!(
                    out,
                    "DELETE FROM ONLY {table} WHERE ctid IN (SELECT ctid FROM ONLY {table} LIMIT {})",
                    section.rows.inserted
                );
            }
            Self::Delete => write!(out, "DELETE FROM ONLY {table} AS t USING ")?,
            Self::Update => write!(out, "UPDATE ONLY {table} AS t SET {assignments} FROM ")?,
        }
        let current = list(&matched, &|at| format!("now_{at}"));
        let aliases = [current.clone(), list(&set, &|at| format!("old_{at}"))];
        let aliases = aliases.into_iter().filter(|list| !list.is_empty()).collect::<Vec<_>>().join(", ");
        let numbered =
            |row: &str| format!("{row}::text AS whole, row_number() OVER (PARTITION BY {row}::text) AS copy");
        match self {
            Self::Insert => {}
            // Equal rows are paired off by number.
            _ if shape.key.is_empty() => {
                write!(out, "(SELECT *, {} FROM (VALUES", numbered(&format!("ROW({current})")))?
            }
            _ => write!(out, "(VALUES")?,
        }
        let mut is_first = true;
        for row in rows {
            let Row { before, after, .. } = row?;
            let is_wanted = match (&before, &after) {
                (None, _) => self == Self::Delete,
                (_, None) => self == Self::Insert,
                _ => self == Self::Update && before != after,
            };
            if is_wanted {
                let values = |cells: &Option<Cells>, columns: &[usize]| {
                    let value = |at: &usize| {
                        let text =
                            cells.as_ref().and_then(|cells| cells[*at].as_deref()).map_or("NULL".into(), quote_literal);
                        // The first row gives the list its types.
                        if is_first && self != Self::Insert {
                            format!("{text}::{}", shape.columns[*at].type_name)
                        } else {
                            text
                        }
                    };
                    columns.iter().map(value).collect::<Vec<_>>()
                };
                let values = [values(&after, &matched), values(&before, &set)].concat().join(", ");
                write!(out, "{}\n        ({values})", if is_first { "" } else { "," })?;
                is_first = false;
            }
        }
        match self {
            Self::Insert => Ok(()),
            _ if shape.key.is_empty() => write!(
                out,
                "\n    ) AS v ({aliases})) AS kept\n    JOIN (SELECT ctid AS place, {} FROM ONLY {table} AS x) AS found USING (whole, copy)\n    WHERE t.ctid = found.place",
                numbered("ROW(x.*)")
            ),
            _ => {
                let tests: Vec<_> = matched.iter().map(|at| format!("t.{} = kept.now_{at}", name(at))).collect();
                write!(out, "\n    ) AS kept ({aliases})\n    WHERE {}", tests.join(" AND "))
            }
        }
    }
}
