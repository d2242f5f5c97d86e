use ide99_core::impact::{Count, DiffLine};

use crate::support::{Db, Ide};

#[test]
fn a_drop_or_truncate_lists_what_cascade_would_take() {
    let db = Db::shop();
    db.sql("CREATE MATERIALIZED VIEW top AS SELECT * FROM customer_totals LIMIT 3; CREATE SCHEMA s; CREATE TABLE s.t (id serial PRIMARY KEY)");
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    for sql in [
        "DROP TABLE orders CASCADE",
        "DROP TYPE order_status CASCADE",
        "DROP FUNCTION touch_updated_at() CASCADE",
        "DROP SCHEMA s CASCADE",
        "ALTER TABLE orders DROP total CASCADE",
    ] {
        let (_, impact) = ide.full_preview(&mut agent, sql);
        let mut shown: Vec<_> = impact.statements[0]
            .losses
            .iter()
            .filter(|loss| loss.dependent)
            .map(|loss| loss.object.replace("public.", ""))
            .collect();
        // Without CASCADE the server lists the same objects in its error.
        let refusal = db.cluster.psql(&db.name, sql.trim_end_matches("CASCADE")).unwrap_err().to_string();
        let lines = refusal
            .lines()
            .filter_map(|line| Some(line.split_once(" depends on ")?.0.rsplit("DETAIL:  ").next()?.to_owned()));
        let mut real: Vec<_> = lines.collect();
        shown.sort();
        real.sort();
        assert!(!real.is_empty(), "{refusal}");
        assert_eq!(shown, real, "{sql}");
    }
    let losses = ide.full_preview(&mut agent, "TRUNCATE customers CASCADE").1.statements[0].losses.clone();
    let count = |table: &str| Some(Count::Exact(db.sql(&format!("SELECT count(*) FROM {table}")).parse().unwrap()));
    let expected =
        ["customers", "order_items", "orders"].map(|table| (format!("table public.{table}"), count(table), true));
    assert_eq!(
        losses.into_iter().map(|loss| (loss.object, loss.rows, loss.size_bytes > Some(0))).collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn a_replaced_view_or_function_shows_only_the_lines_that_change() {
    let body = |n| format!("RETURNS int LANGUAGE plpgsql AS $$\nBEGIN\n    RETURN a + {n};\nEND $$");
    let db = Db::new(&format!(
        "CREATE TABLE t (id int, n int); CREATE VIEW v AS SELECT id, n FROM t WHERE n > 1;
         CREATE FUNCTION f(a int) {}; CREATE FUNCTION f(a text) RETURNS int LANGUAGE sql AS 'SELECT 0'",
        body(1)
    ));
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    for (sql, old, new) in [
        ("CREATE OR REPLACE VIEW v AS SELECT id, n FROM t WHERE n > 2".to_owned(), "n > 1", "n > 2"),
        (format!("CREATE OR REPLACE FUNCTION f(a integer) {}", body(2)), "a + 1", "a + 2"),
    ] {
        let impact = ide.full_preview(&mut agent, &sql).1;
        let mut lines = impact.statements.iter().find_map(|part| part.replaced.clone()).unwrap().lines;
        lines.retain(|line| matches!(line, DiffLine::Removed(_) | DiffLine::Added(_)));
        assert!(
            matches!(&lines[..], [DiffLine::Removed(was), DiffLine::Added(is)] if was.contains(old) && is.contains(new)),
            "{lines:?}"
        );
    }
}

#[test]
fn an_index_on_a_table_of_the_same_script_gets_no_advice() {
    let db = Db::new("CREATE TABLE old (a int)");
    let ide = Ide::open(&db.url());
    let script = "CREATE TABLE fresh (a int); CREATE INDEX ON fresh (a); CREATE INDEX ON old (a)";
    let impact = ide.full_preview(&mut ide.agent(), script).1;
    let advised = impact.statements.iter().filter(|it| it.locks.iter().any(|lock| lock.advice.safer.is_some()));
    assert_eq!(advised.map(|statement| statement.index).collect::<Vec<_>>(), [2]);
}
