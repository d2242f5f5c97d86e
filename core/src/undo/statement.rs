//! What a statement's text says about keeping it.

use crate::sql::phrase::{Lexemes, Phrase};
use crate::sql::{self, Name, Removal};

/// An INSERT that also returns the table and the place of each row that it writes, as its last two columns.
#[derive(Debug, PartialEq, Eq)]
pub struct Placing {
    pub table: Name,
    pub sql: String,
    /// The statement has a RETURNING of its own.
    pub returns_rows: bool,
}

/// Nothing else leads to a new row without a scan of its table.
pub fn placing(statement: &str) -> Option<Placing> {
    let lexemes = Lexemes::new(statement);
    let whole = lexemes.phrase().until(";");
    let insert = sql::main_part(whole).strip("insert into")?;
    let returns_rows = insert.has("returning");
    let (before, after) = statement.split_at(whole.span().end);
    let sql = format!("{before}{} tableoid, ctid{after}", if returns_rows { "," } else { " RETURNING" });
    Some(Placing { table: insert.relation()?.0, sql, returns_rows })
}

/// As far as its text shows. Code that it calls may do more.
pub fn changes_only_rows(statement: &str) -> bool {
    const VERBS: [&str; 13] = [
        "insert", "update", "delete", "merge", "with", "select", "values", "table", "(", "do", "call", "set", "notify",
    ];
    let lexemes = Lexemes::new(statement);
    VERBS.contains(&lexemes.phrase().word(0)) && !sql::selects_into(lexemes.phrase())
}

/// How to treat a statement that the person runs outside a transaction.
#[derive(Debug, PartialEq, Eq)]
pub enum OwnWrite {
    /// It gets a transaction, in which it is kept.
    Kept,
    /// The same, if one of these functions is a volatile one of the database's own.
    KeptIfVolatile(Vec<String>),
    /// The same, unless the procedure may end the transaction.
    KeptUnlessItCommits(String),
    /// It runs as it is, and is then listed as beyond undo.
    Listed(super::Obstacle),
    Ignored,
}

pub fn own_write(statement: &str) -> OwnWrite {
    let lexemes = Lexemes::new(statement);
    let phrase = lexemes.phrase();
    let takes_rows = |it: &Removal| matches!(it, Removal::Rows(_) | Removal::Relation(_) | Removal::Column(..));
    let is_standalone = sql::classify_any_size(statement).needs_no_transaction;
    match phrase.word(0) {
        "create" | "alter" | "drop" if is_standalone => OwnWrite::Listed(super::Obstacle::Definitions),
        _ if is_standalone => OwnWrite::Ignored,
        _ if sql::removals(statement).iter().any(takes_rows) => OwnWrite::Kept,
        "create" | "alter" | "drop" | "grant" | "revoke" | "comment" | "refresh" | "import" | "reassign" => {
            OwnWrite::Listed(super::Obstacle::Definitions)
        }
        "copy" if phrase.has("from") => OwnWrite::Kept,
        "do" if may_commit(statement) => OwnWrite::Listed(super::Obstacle::NoTransaction),
        "do" | "execute" => OwnWrite::Kept,
        "call" => {
            phrase.after(1).qualified_name().map_or(OwnWrite::Ignored, |it| OwnWrite::KeptUnlessItCommits(it.0.name))
        }
        _ if !sql::row_changes(statement).is_empty() => OwnWrite::Kept,
        "select" | "with" | "values" | "(" => match called(phrase) {
            functions if functions.is_empty() => OwnWrite::Ignored,
            functions => OwnWrite::KeptIfVolatile(functions),
        },
        _ => OwnWrite::Ignored,
    }
}

fn may_commit(code: &str) -> bool {
    let mut words = code.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.any(|word| ["commit", "rollback", "call"].iter().any(|ends| word.eq_ignore_ascii_case(ends)))
}

fn called(phrase: Phrase<'_>) -> Vec<String> {
    let names = (0..phrase.len()).filter(|at| phrase.word(at + 1) == "(").filter_map(|at| phrase.name(at));
    let names: std::collections::BTreeSet<_> =
        names.filter(|name| !matches!(*name, "in" | "as" | "from" | "values")).collect();
    names.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_places_are_asked_for_before_any_comment_or_semicolon() {
        let sql = |statement| placing(statement).map(|placing| placing.sql);
        assert_eq!(
            sql("INSERT INTO t VALUES (1) -- x").unwrap(),
            "INSERT INTO t VALUES (1) RETURNING tableoid, ctid -- x"
        );
        assert_eq!(
            sql("insert into t table u returning *;").unwrap(),
            "insert into t table u returning *, tableoid, ctid;"
        );
        assert_eq!(
            sql("WITH d AS (DELETE FROM u RETURNING *) INSERT INTO t TABLE d").unwrap(),
            "WITH d AS (DELETE FROM u RETURNING *) INSERT INTO t TABLE d RETURNING tableoid, ctid"
        );
        assert_eq!(
            [sql("WITH i AS (INSERT INTO t VALUES (1)) SELECT 1"), sql("EXPLAIN INSERT INTO t TABLE u")],
            [None, None]
        );
    }

    #[test]
    fn only_what_may_write_gets_a_transaction_that_the_person_did_not_ask_for() {
        for kept in
            ["update t set a = 1", "TRUNCATE t", "ALTER TABLE t DROP c", "DO $$ BEGIN END $$", "COPY t FROM stdin"]
        {
            assert_eq!(own_write(kept), OwnWrite::Kept, "{kept}");
        }
        for ignored in
            ["TABLE t", "SELECT 1 WHERE 1 IN (1)", "BEGIN", "SET a = 1", "VACUUM", "COPY (SELECT FROM t) TO stdout"]
        {
            assert_eq!(own_write(ignored), OwnWrite::Ignored, "{ignored}");
        }
        for listed in ["DO $$ BEGIN COMMIT; END $$", "DROP INDEX CONCURRENTLY i", "CREATE TABLE t ()"] {
            assert!(matches!(own_write(listed), OwnWrite::Listed(_)), "{listed}");
        }
        assert_eq!(own_write("SELECT s.close(1)"), OwnWrite::KeptIfVolatile(vec!["close".into()]));
    }
}
