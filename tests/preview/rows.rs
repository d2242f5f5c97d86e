use ide99_core::Tier;
use ide99_core::impact::{CascadeAction, Count, RowImpact, SampleCell};
use serde_json::json;

use crate::support::{Db, Ide, assert_contains, audit_lines, eventually};

fn rows(ide: &Ide, sql: &str) -> RowImpact {
    ide.full_preview(&mut ide.agent(), sql).1.statements[0].rows.clone().unwrap()
}

#[test]
fn an_update_shows_old_and_new_values_and_changes_nothing() {
    let db = Db::new(
        "CREATE TABLE t (id serial PRIMARY KEY, price numeric(6, 2), note text, n int); CREATE SEQUENCE s;
         INSERT INTO t (price) SELECT generate_series(1, 20);
         CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
         CREATE TRIGGER on_price BEFORE UPDATE OF price ON t FOR EACH ROW EXECUTE FUNCTION keep();
         CREATE TRIGGER on_n BEFORE UPDATE OF n ON t FOR EACH ROW EXECUTE FUNCTION keep();
         CREATE TRIGGER on_delete BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION keep()",
    );
    let state = "SELECT pg_relation_size('t'), (SELECT is_called FROM s), (SELECT last_value FROM t_id_seq), max(xmax::text) FROM t";
    let (ide, before) = (Ide::open(&db.url()), db.sql(state));
    let text = |text: &str| Some(text.to_owned());

    let update = rows(&ide, "UPDATE t SET price = price / 3, note = DEFAULT WHERE id = 2");
    assert_eq!(
        (update.count, update.table_rows, update.triggers),
        (Count::Exact(1), Some(Count::Exact(20)), vec!["on_price".to_owned()])
    );
    assert_eq!(update.sample.columns, ["id", "price", "note"]);
    let changed = SampleCell::Changed { old: text("2.00"), new: text("0.67") };
    assert_eq!(update.sample.rows, [[SampleCell::Kept(text("2")), changed, SampleCell::Replaced { old: None }]]);

    assert_eq!(
        rows(&ide, "UPDATE t SET n = nextval('s') WHERE id = 2").sample.rows[0][1],
        SampleCell::Replaced { old: None }
    );
    // The trigger returns NEW, which for a DELETE is NULL and skips the row.
    assert_eq!(rows(&ide, "DELETE FROM t WHERE id < 4").count, Count::AtMost(3));
    assert_eq!(rows(&ide, "INSERT INTO t (n) VALUES (nextval('s')), (DEFAULT)").count, Count::Exact(2));
    assert_eq!(
        rows(&ide, "INSERT INTO t (SELECT * FROM t WHERE id < 6) ON CONFLICT DO NOTHING").count,
        Count::AtMost(5)
    );
    for guess in [
        "UPDATE t SET n = 1 WHERE nextval('s') > 3",
        "UPDATE t SET n = 1 WHERE random() < 0.1",
        "INSERT INTO t (n) SELECT id FROM t WHERE random() < 0.1",
        "WITH u AS (UPDATE t SET n = 1 WHERE id = 1 RETURNING id) DELETE FROM t WHERE id IN (TABLE u)",
    ] {
        assert!(matches!(rows(&ide, guess).count, Count::Unknown(_)), "{guess}");
    }
    assert_contains(format!("{:?}", rows(&ide, "DELETE FROM t WHERE no_such = 1").count), "no_such");
    assert_eq!(db.sql(state), before);
}

#[test]
fn cascades_are_counted_by_table() {
    let db = Db::new(
        "CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a SELECT generate_series(1, 10);
         CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a ON DELETE CASCADE); INSERT INTO b SELECT n, 1 + n % 10 FROM generate_series(1, 30) n;
         CREATE TABLE c (a int REFERENCES a ON DELETE CASCADE, b int REFERENCES b ON DELETE CASCADE) PARTITION BY LIST (a);
         CREATE TABLE c_all PARTITION OF c DEFAULT; INSERT INTO c SELECT 1 + n % 7, n FROM generate_series(1, 30) n;
         CREATE TABLE d (b int REFERENCES b ON DELETE SET NULL); INSERT INTO d SELECT id FROM b;
         CREATE TABLE e (a int REFERENCES a); INSERT INTO e VALUES (3)",
    );
    let ide = Ide::open(&db.url());
    let cascades = |sql| -> Vec<_> {
        rows(&ide, sql).cascades.into_iter().map(|found| (found.table.to_string(), found.action, found.count)).collect()
    };
    let real = db.sql(
        "BEGIN; DELETE FROM a WHERE id < 3;
         SELECT 30 - count(*) FROM b; SELECT 30 - count(*) FROM c; SELECT count(*) FROM d WHERE b IS NULL; ROLLBACK",
    );
    let expected = [
        ("public.b", CascadeAction::Deleted),
        ("public.c", CascadeAction::Deleted),
        ("public.d", CascadeAction::SetToNull),
    ];
    let expected: Vec<_> = expected
        .into_iter()
        .zip(real.lines())
        .map(|((table, action), rows)| (table.to_owned(), action, Count::Exact(rows.parse().unwrap())))
        .collect();
    assert_eq!(cascades("DELETE FROM a WHERE id < 3"), expected);
    assert!(cascades("DELETE FROM a WHERE id = 3").contains(&(
        "public.e".to_owned(),
        CascadeAction::Blocks,
        Count::Exact(1)
    )));
}

#[test]
fn a_slow_count_is_given_up_and_gets_the_default_limit() {
    let db = Db::new("CREATE TABLE t AS SELECT generate_series(1, 100) id; ANALYZE t");
    let ide = Ide::open(&db.url());
    let (dialog, impact) =
        ide.look(&mut ide.agent(), "db_query_write", json!({"sql": "DELETE FROM t WHERE pg_sleep(id * 600) IS NULL"}));
    assert!(matches!(impact.statements[0].rows.as_ref().unwrap().count, Count::Unknown(_)));
    assert_eq!(dialog.row_limit, Some(1_000));
}

#[test]
fn every_row_makes_the_call_dangerous_and_the_agent_learns_nothing() {
    let db = Db::new(
        "CREATE TABLE many AS SELECT generate_series(1, 777) id; CREATE TABLE few AS SELECT generate_series(1, 3) id",
    );
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    for sql in [
        "DELETE FROM many WHERE id > 0",
        "DELETE FROM many WHERE id > 1",
        "SELECT 1; UPDATE many SET id = 0 WHERE id > 0",
    ] {
        let (dialog, _) = ide.full_preview(&mut agent, sql);
        assert_eq!((dialog.tier, dialog.name_to_type.unwrap().label()), (Tier::Dangerous, "many"));
    }
    for sql in ["DELETE FROM many WHERE id > 300", "DELETE FROM few WHERE id > 0"] {
        assert_eq!(ide.full_preview(&mut agent, sql).0.tier, Tier::Write);
    }
    let call = agent.start("db_query_write", json!({"sql": "DELETE FROM many WHERE id > 0"}));
    ide.answer(&ide.dialog(), ide99_core::Answer::Deny, "");
    let told = agent.finish(call).to_string();
    assert!(!told.contains("777") && !told.contains("every row"), "{told}");
}

#[test]
fn a_change_deep_in_a_document_is_shown_and_a_plain_update_reaches_no_default() {
    let db = Db::new(
        "CREATE TABLE t (id serial PRIMARY KEY, doc jsonb);
         INSERT INTO t (doc) SELECT jsonb_build_object('a', repeat('x', 5000), 'plan', 'free') FROM generate_series(1, 9)",
    );
    let ide = Ide::open(&db.url());
    let sql = r#"UPDATE t SET doc = jsonb_set(doc, '{plan}', '"gold"') WHERE id = 1"#;
    let (dialog, impact) = ide.full_preview(&mut ide.agent(), sql);
    let sample = &impact.statements[0].rows.as_ref().unwrap().sample;
    let SampleCell::Changed { old: Some(old), new: Some(new) } = &sample.rows[0][1] else { panic!("{sample:?}") };
    assert!(old.contains(r#""plan": "free""#) && new.contains(r#""plan": "gold""#) && new.len() < 80, "{old} {new}");
    assert!(!format!("{:?}", dialog.reasons).contains("nextval"), "{:?}", dialog.reasons);
}

#[test]
fn the_log_has_the_statement_while_its_preview_still_runs() {
    let db = Db::new("CREATE TABLE t AS SELECT generate_series(1, 9) id");
    let ide = Ide::open(&db.url());
    let (mut agent, sql) = (ide.agent(), "DELETE FROM t WHERE id = 4");
    agent.start("db_query_write", json!({"sql": sql}));
    eventually("the first facts", || ide.dialog().impact);
    let lines = audit_lines(&ide.profile);
    assert!(matches!(&lines[..], [only] if only["event"] == "preview" && only["arguments"]["sql"] == sql), "{lines:?}");
}
