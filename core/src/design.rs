//! From a table as it is, and as a form says it should be, to the statements in between.

use std::collections::BTreeSet;

use crate::catalog::Kind;
use crate::data::{Attribute, Definition};
use crate::sql::{Lexemes, Name, TokenKind, lex, quote_literal, quote_name};

const LONGEST_NAME: usize = 63;

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub name: String,
    pub comment: String,
    /// The table's own in their order, then the new ones.
    pub columns: Vec<ColumnDraft>,
    /// Places among the table's parts.
    pub dropped: BTreeSet<usize>,
    pub added: Vec<Addition>,
    /// Takes more statements, to block other sessions less.
    pub is_safer: bool,
}

/// Its type and default are SQL. Its name is taken as it is.
#[derive(Clone, Debug, Default)]
pub struct ColumnDraft {
    pub name: String,
    pub type_name: String,
    pub default: String,
    pub comment: String,
    pub not_null: bool,
    pub is_dropped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Added {
    PrimaryKey,
    Unique,
    ForeignKey,
    Check,
    Index,
}

#[derive(Clone, Debug)]
pub struct Addition {
    pub kind: Added,
    /// Separated by commas. A check has its condition here.
    pub columns: String,
    /// What follows REFERENCES, or an index's WHERE.
    pub rest: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    Incomplete,
    Repeated(String),
    TooLong(String),
    /// It would reach beyond its place in the statement.
    NotSql(String),
    UnknownColumn(String),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Step {
    pub sql: String,
    /// Earlier steps spare it the scan that its text suggests.
    pub is_prepared: bool,
}

impl ColumnDraft {
    pub fn of(column: &Attribute) -> Self {
        let [default, comment] = [&column.default, &column.comment].map(|text| text.clone().unwrap_or_default());
        let (name, type_name) = (column.name.clone(), column.type_name.clone());
        Self { name, type_name, default, comment, not_null: column.not_null, is_dropped: false }
    }
}

struct Writer<'a> {
    table: &'a Definition,
    draft: &'a Draft,
    steps: Vec<Step>,
    taken: BTreeSet<String>,
}

pub fn steps(table: &Definition, draft: &Draft) -> Result<Vec<Step>, Problem> {
    let mut names = BTreeSet::new();
    for column in draft.columns.iter().filter(|column| !column.is_dropped) {
        if !names.insert(name(&column.name)?) {
            return Err(Problem::Repeated(column.name.clone()));
        }
    }
    let taken = table.parts.iter().map(|part| part.name.clone()).chain(table.columns.iter().map(|it| it.name.clone()));
    let mut writer = Writer { table, draft, steps: Vec::new(), taken: taken.collect() };
    let pairs = || table.columns.iter().zip(&draft.columns);
    // An index goes only once its successor is built, unless it stands in a column's way.
    let is_in_the_way = pairs().any(|(old, new)| new.is_dropped || new.type_name.trim() != old.type_name);
    let is_rekeyed = draft.added.iter().any(|added| added.kind == Added::PrimaryKey) && !is_in_the_way;
    if is_in_the_way {
        writer.drop_parts(true);
    }
    pairs()
        .filter(|(_, new)| new.is_dropped)
        .for_each(|(old, _)| writer.alter(format!("DROP COLUMN {}", quote_name(&old.name))));
    writer.rename_columns();
    for (at, new) in draft.columns.iter().enumerate().filter(|(_, new)| !new.is_dropped) {
        writer.column(table.columns.get(at), new)?;
    }
    draft.added.iter().try_for_each(|added| writer.add(added, is_rekeyed))?;
    if !is_in_the_way {
        writer.drop_parts(!is_rekeyed);
    }
    writer.comment(format!("TABLE {}", table.name), table.comment.as_deref(), &draft.comment);
    if draft.name != table.name.name {
        writer.alter(format!("RENAME TO {}", name(&draft.name)?));
    }
    Ok(writer.steps)
}

fn name(typed: &str) -> Result<String, Problem> {
    match typed.len() {
        0 => Err(Problem::Incomplete),
        1..=LONGEST_NAME => Ok(quote_name(typed).into_owned()),
        _ => Err(Problem::TooLong(typed.to_owned())),
    }
}

fn fragment(typed: &str) -> Result<&str, Problem> {
    let (typed, mut depth) = (typed.trim(), 0);
    let stays_inside = lex(typed).all(|token| {
        let text = &typed[token.start..token.end];
        depth += i32::from(text == "(") - i32::from(text == ")");
        depth >= 0 && text != ";" && !matches!(token.kind, TokenKind::Comment | TokenKind::Unterminated)
    });
    match typed {
        "" => Err(Problem::Incomplete),
        _ if stays_inside && depth == 0 => Ok(typed),
        _ => Err(Problem::NotSql(typed.to_owned())),
    }
}

impl Writer<'_> {
    fn write(&mut self, sql: String) {
        self.steps.push(Step { sql, is_prepared: false });
    }

    fn alter(&mut self, action: String) {
        self.write(format!("ALTER TABLE {} {action}", self.table.name));
    }

    fn alter_prepared(&mut self, action: String) {
        self.steps.push(Step { sql: format!("ALTER TABLE {} {action}", self.table.name), is_prepared: true });
    }

    /// A partitioned table can build no index concurrently.
    fn concurrently(&self) -> &'static str {
        if self.draft.is_safer && !self.table.is_partitioned { " CONCURRENTLY" } else { "" }
    }

    /// As the server would choose it.
    fn free_name(&mut self, columns: &[String], suffix: &str) -> String {
        let stem = [std::slice::from_ref(&self.draft.name), columns].concat().join("_");
        let numbers = [String::new()].into_iter().chain((1..).map(|number: u32| number.to_string()));
        let mut names = numbers.map(|number| {
            format!(
                "{}_{suffix}{number}",
                &stem[..stem.floor_char_boundary(LONGEST_NAME - 1 - suffix.len() - number.len())]
            )
        });
        quote_name(&names.find(|name| self.taken.insert(name.clone())).unwrap_or_default()).into_owned()
    }

    fn drop_parts(&mut self, with_key: bool) {
        let table = self.table;
        for part in self.draft.dropped.iter().filter_map(|at| table.parts.get(*at)).filter(|it| with_key || !it.is_key)
        {
            match part.kind {
                Kind::Index => self.write(format!("DROP INDEX{} {}", self.concurrently(), part.full_name())),
                _ => self.alter(format!("DROP CONSTRAINT {}", quote_name(&part.name))),
            }
        }
    }

    /// A column steps aside first if another is to take its name.
    fn rename_columns(&mut self) {
        let pairs = self.table.columns.iter().zip(&self.draft.columns);
        let renamed: Vec<_> = pairs.filter(|(old, new)| !new.is_dropped && old.name != new.name).collect();
        let mut renames = Vec::new();
        for (old, new) in &renamed {
            let mut from = quote_name(&old.name).into_owned();
            if renamed.iter().any(|(_, other)| other.name == old.name) {
                let aside = self.free_name(std::slice::from_ref(&old.name), "old");
                self.alter(format!("RENAME COLUMN {from} TO {aside}"));
                from = aside;
            }
            renames.push(format!("RENAME COLUMN {from} TO {}", quote_name(&new.name)));
        }
        renames.into_iter().for_each(|rename| self.alter(rename));
    }

    fn column(&mut self, old: Option<&Attribute>, new: &ColumnDraft) -> Result<(), Problem> {
        let (column, type_name) = (name(&new.name)?, fragment(&new.type_name)?);
        let default = Some(new.default.trim()).filter(|it| !it.is_empty()).map(fragment).transpose()?;
        if let Some(old) = old {
            let (is_retyped, has_new_default) =
                (type_name != old.type_name, default != old.default.as_deref().map(str::trim));
            if has_new_default && old.default.is_some() && (is_retyped || default.is_none()) {
                self.alter(format!("ALTER COLUMN {column} DROP DEFAULT"));
            }
            // With no USING, as a cast would cut text that is too long in silence.
            if is_retyped {
                self.alter(format!("ALTER COLUMN {column} TYPE {type_name}"));
            }
            if let Some(default) = default.filter(|_| has_new_default) {
                self.alter(format!("ALTER COLUMN {column} SET DEFAULT {default}"));
            }
            match (old.not_null, new.not_null) {
                (true, false) => self.alter(format!("ALTER COLUMN {column} DROP NOT NULL")),
                (false, true) => self.forbid_null(&new.name),
                _ => {}
            }
        } else {
            let default = default.map(|default| format!(" DEFAULT {default}")).unwrap_or_default();
            self.alter(format!(
                "ADD COLUMN {column} {type_name}{default}{}",
                if new.not_null { " NOT NULL" } else { "" }
            ));
        }
        self.comment(
            format!("COLUMN {}.{column}", self.table.name),
            old.and_then(|old| old.comment.as_deref()),
            &new.comment,
        );
        Ok(())
    }

    fn forbid_null(&mut self, column: &str) {
        let action = format!("ALTER COLUMN {} SET NOT NULL", quote_name(column));
        if !self.draft.is_safer {
            return self.alter(action);
        }
        let check = self.free_name(&[column.to_owned()], "filled");
        self.constrain(&check, format!("CHECK ({} IS NOT NULL)", quote_name(column)), true);
        self.alter_prepared(action);
        self.alter(format!("DROP CONSTRAINT {check}"));
    }

    fn constrain(&mut self, name: &str, definition: String, is_validated_later: bool) {
        self.alter(format!("ADD CONSTRAINT {name} {definition}{}", if is_validated_later { " NOT VALID" } else { "" }));
        if is_validated_later {
            self.alter(format!("VALIDATE CONSTRAINT {name}"));
        }
    }

    fn comment(&mut self, target: String, old: Option<&str>, new: &str) {
        if old.unwrap_or_default() != new {
            self.write(format!(
                "COMMENT ON {target} IS {}",
                if new.is_empty() { "NULL".into() } else { quote_literal(new) }
            ));
        }
    }

    /// The columns that a list names, and the list as SQL. An index may also have expressions.
    fn keys(&self, added: &Addition) -> Result<(Vec<String>, String), Problem> {
        let (lexemes, mut names, mut spelled) = (Lexemes::new(fragment(&added.columns)?), Vec::new(), Vec::new());
        let kept = || self.draft.columns.iter().filter(|column| !column.is_dropped).map(|column| &column.name);
        for item in lexemes.phrase().split(",") {
            let typed = Name::part(item.text());
            match kept().find(|name| **name == typed).or_else(|| kept().find(|name| name.eq_ignore_ascii_case(&typed)))
            {
                Some(name) => {
                    names.push(name.clone());
                    spelled.push(quote_name(name).into_owned());
                }
                None if added.kind == Added::Index && item.len() > 1 => spelled.push(item.text().to_owned()),
                None => return Err(Problem::UnknownColumn(typed)),
            }
        }
        Ok((names, spelled.join(", ")))
    }

    fn add(&mut self, added: &Addition, is_rekeyed: bool) -> Result<(), Problem> {
        let (table, draft, concurrently) = (self.table, self.draft, self.concurrently());
        if added.kind == Added::Check {
            let name = self.free_name(&[], "check");
            self.constrain(&name, format!("CHECK ({})", fragment(&added.columns)?), draft.is_safer);
            return Ok(());
        }
        let (names, list) = self.keys(added)?;
        let (name, keyword) = match added.kind {
            Added::PrimaryKey => (self.free_name(&[], "pkey"), "PRIMARY KEY"),
            Added::Unique => (self.free_name(&names, "key"), "UNIQUE"),
            Added::ForeignKey => {
                let (name, target) = (self.free_name(&names, "fkey"), fragment(&added.rest)?);
                self.constrain(&name, format!("FOREIGN KEY ({list}) REFERENCES {target}"), !concurrently.is_empty());
                return Ok(());
            }
            Added::Index | Added::Check => {
                let filter = if added.rest.trim().is_empty() {
                    String::new()
                } else {
                    format!(" WHERE {}", fragment(&added.rest)?)
                };
                let name = self.free_name(&names, "idx");
                self.write(format!("CREATE INDEX{concurrently} {name} ON {} ({list}){filter}", table.name));
                return Ok(());
            }
        };
        // In one statement, so that the table is never without a key.
        let mut dropped = draft.dropped.iter().filter_map(|at| table.parts.get(*at));
        let old_key = dropped.find(|part| part.is_key && is_rekeyed && added.kind == Added::PrimaryKey);
        let dropping = old_key.map(|key| format!("DROP CONSTRAINT {}, ", quote_name(&key.name))).unwrap_or_default();
        if concurrently.is_empty() {
            self.alter(format!("{dropping}ADD CONSTRAINT {name} {keyword} ({list})"));
            return Ok(());
        }
        let nullable = draft
            .columns
            .iter()
            .filter(|it| added.kind == Added::PrimaryKey && !it.not_null && names.contains(&it.name));
        nullable.for_each(|column| self.forbid_null(&column.name));
        self.write(format!("CREATE UNIQUE INDEX CONCURRENTLY {name} ON {} ({list})", table.name));
        self.alter_prepared(format!("{dropping}ADD CONSTRAINT {name} {keyword} USING INDEX {name}"));
        Ok(())
    }
}
