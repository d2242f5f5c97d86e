//! An undo writes nothing once the rows or their table are no longer as the write left them.

use ide99_core::undo::{Conflict, Difference};
use ide99_core::{ErrorCode, PersonEvent, UndoStage};
use ide99_host::Access;
use serde_json::json;

use super::stage::{FIXTURE, Stage, as_owner};
use crate::support::{assert_contains, eventually, in_parallel};

#[test]
fn each_kind_of_conflict_is_named_and_nothing_is_written() {
    let update = "UPDATE orders SET status = 'paid' WHERE id IN (1, 3)";
    let cases = [
        (update, "UPDATE orders SET customer_id = 3 WHERE id = 3", r#"Changed { table: "orders", row: "id = 3""#),
        (update, "DELETE FROM orders WHERE id = 3", r#"Gone { table: "orders", row: "id = 3""#),
        (update, "ALTER TABLE orders ADD more int", r#"Shape { table: "orders""#),
        (update, "ALTER TABLE orders RENAME TO sales", r#"Shape { table: "orders""#),
        (update, "CREATE TRIGGER t AFTER UPDATE ON orders EXECUTE FUNCTION touch()", r#"Shape { table: "orders""#),
        (
            "DELETE FROM tickets WHERE id = 1",
            "INSERT INTO tickets VALUES (1, 3)",
            r#"Taken { table: "tickets", row: "id = 1""#,
        ),
        (
            "DELETE FROM tickets WHERE id = 1",
            "DROP TABLE tickets; CREATE TABLE tickets (id int PRIMARY KEY, customer_id int)",
            "Shape",
        ),
        (
            "INSERT INTO orders VALUES (5, 1, 'new')",
            "INSERT INTO items VALUES (5, 'nut', 1)",
            r#"Dependents { table: "items", rows: 1"#,
        ),
        (
            "INSERT INTO customers (name) VALUES ('elm')",
            "INSERT INTO tickets SELECT 3, max(id) FROM customers",
            "Dependents",
        ),
        ("UPDATE products SET sku = 'cog' WHERE sku = 'gear'", "INSERT INTO items VALUES (1, 'cog', 1)", "Dependents"),
        ("INSERT INTO products VALUES ('cog', 1)", "INSERT INTO items VALUES (1, 'cog', 1)", "is still referenced"),
        (
            "UPDATE readings SET value = 3 WHERE value = 2",
            "DELETE FROM readings WHERE value = 3",
            r#"row: "sensor = a, value = 3""#,
        ),
    ];
    in_parallel(cases, |(write, since, expected)| {
        let mut stage = Stage::new(FIXTURE);
        let change = stage.write(write);
        as_owner(&stage.db, since);
        let contents = stage.contents();
        let refusal = stage.undo(&change).unwrap_err();
        let told = format!("{refusal:?}").replace(r#"Name { schema: Some("public"), name: "#, "").replace("\" }", "\"");
        assert_contains(told, expected);
        assert_eq!((stage.contents(), stage.ide.vault.history().changes.len()), (contents, 1), "{write}");
    });
}

#[test]
fn a_row_that_changes_after_the_trial_is_shown_with_both_values_and_the_log_has_neither() {
    let mut stage = Stage::new(FIXTURE);
    let change = stage.write("UPDATE orders SET status = upper(status) WHERE id = 1");
    let undo = stage.try_undo(&[change.id]);
    stage.db.sql("UPDATE orders SET status = 'elsewhere' WHERE id = 1");
    let refusal = stage.confirm(&undo).unwrap_err();
    let [Conflict::Changed { columns, .. }] = &refusal.conflicts[..] else { panic!("{refusal:?}") };
    assert_eq!(
        *columns,
        [Difference { column: "status".into(), kept: Some("OPEN".into()), now: Some("elsewhere".into()) }]
    );
    stage.db.sql("UPDATE orders SET status = 'OPEN' WHERE id = 1");
    stage.undo(&change).unwrap();
    let log = stage.ide.log();
    let undos = log.iter().filter(|line| line["tool"] == "undo" && line["event"] == "outcome");
    let undos: Vec<_> = undos.map(|line| json!([line["outcome"], line["decided_by"], line["rows_changed"]])).collect();
    assert_eq!(undos, [json!(["failed", "person", null]), json!(["succeeded", "person", 1])]);
    assert!(!["OPEN", "elsewhere"].iter().any(|value| json!(log).to_string().contains(value)));
    assert_contains(&stage.undo(&change).unwrap_err().failure, "undone already");
}

#[test]
fn several_writes_go_newest_first_and_all_or_nothing() {
    let mut stage = Stage::new(FIXTURE);
    let before = stage.contents();
    let writes = [
        "INSERT INTO orders VALUES (5, 1, 'new')",
        "UPDATE readings SET value = 7 WHERE sensor = 'a'",
        "INSERT INTO items VALUES (5, 'nut', 1)",
        "UPDATE orders SET status = 'paid' WHERE id = 5",
        "DELETE FROM readings WHERE value = 7",
        "DELETE FROM customers WHERE id = 1",
    ];
    let first = writes.map(|sql| stage.write(sql))[0].clone();
    let all: Vec<_> = stage.ide.vault.history().since(&first).map(|change| change.id).collect();
    stage.db.sql("INSERT INTO tickets VALUES (3, NULL); UPDATE tickets SET customer_id = 2 WHERE id = 1");
    let disturbed = stage.contents();
    assert!(stage.confirm(&stage.try_undo(&all)).is_err());
    assert_eq!(stage.contents(), disturbed);
    stage.db.sql("DELETE FROM tickets WHERE id = 3; UPDATE tickets SET customer_id = NULL WHERE id = 1");
    stage.confirm(&stage.try_undo(&all)).unwrap();
    assert_eq!((stage.contents(), stage.ide.vault.history().since(&first).count()), (before, 0));
}

#[test]
fn an_undo_that_waits_for_a_lock_can_be_cancelled_and_gives_up_by_itself() {
    let mut stage = Stage::new(FIXTURE);
    let change = stage.write("UPDATE orders SET status = 'paid' WHERE id = 1");
    let (undo, mut other) = (stage.try_undo(&[change.id]), stage.db.session());
    other.sql("BEGIN; SELECT FROM orders FOR UPDATE;");
    stage.ide.host.send(PersonEvent::UndoConfirmed { call: undo.call, chose_restore: false });
    eventually("the wait", || (stage.db.backends("wait_event_type = 'Lock'") == 1).then_some(()));
    stage.ide.host.send(PersonEvent::UndoCancelled { call: undo.call });
    eventually("the cancel", || {
        (stage.ide.snapshot().undo.is_none() && stage.db.backends("wait_event_type = 'Lock'") == 0).then_some(())
    });
    assert_eq!(stage.undo(&change).unwrap_err().failure.code, ErrorCode::Timeout);
    other.sql("ROLLBACK;");
    assert_eq!(stage.db.sql("SELECT status FROM orders WHERE id = 1"), "paid");
}

#[test]
fn a_connection_keeps_its_rules() {
    let mut stage = Stage::new(FIXTURE);
    let (before, url) = (stage.contents(), stage.db.cluster.url_as(&stage.db.name, &stage.db.name));
    let change = stage.write("DELETE FROM tickets WHERE id = 1");
    stage.ide.connect(&url, true);
    assert_contains(&stage.undo(&change).unwrap_err().failure, "read-only");
    let elsewhere = ide99_postgres::Keeper { address: "another".into(), ..stage.ide.keeper() };
    stage.ide.connect_with(&url, false, Access { keeper: Some(elsewhere), ..Access::default() });
    assert!(matches!(stage.try_undo(&[change.id]).stage, UndoStage::Refused(_)));
    stage.ide.connect_with(
        &url,
        false,
        Access { is_open_to_agents: false, keeper: Some(stage.ide.keeper()), ..Access::default() },
    );
    assert_eq!(stage.agent.call("connection_current", json!({}))["error"], "no_connection");
    let asked =
        stage.agent.request("tools/call", json!({"name": "undo", "arguments": {"changes": [change.id.0.to_string()]}}));
    assert_contains(asked, "There is no tool");
    stage.undo(&change).unwrap();
    assert_eq!(stage.contents(), before);
}
