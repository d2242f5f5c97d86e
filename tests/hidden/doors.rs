//! The ways round a query's own columns.

use std::sync::{Arc, Mutex};

use ide99_core::desk::{Desk, EditorState, LastResult, Rows};
use ide99_core::{Column, ConnectionId};
use serde_json::json;

use super::{FIXTURE, Scene};
use crate::support::{Db, SHOP, assert_contains, eventually};

#[test]
fn definitions_cannot_carry_a_hidden_column_away() {
    let mut scene = Scene::new(
        "CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
         CREATE TRIGGER touch BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION touch();
         CREATE FUNCTION spill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.name := NEW.email; RETURN NEW; END';",
    );
    scene.withholds(&[
        "CREATE TABLE copy AS SELECT * FROM users",
        "CREATE TABLE copy AS TABLE sessions",
        "CREATE TABLE copy AS (SELECT id FROM users) ORDER BY email",
        "SELECT email INTO copy FROM users",
        "CREATE VIEW v AS SELECT upper(email) FROM users",
        "CREATE MATERIALIZED VIEW v AS SELECT address_of(1)",
        "CREATE FUNCTION f() RETURNS text LANGUAGE sql AS 'SELECT max(token) FROM sessions'",
        "CREATE FUNCTION f(q text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE q; END'",
        "CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS
         $$ BEGIN IF NEW.email > 'm' THEN NEW.plan := 'pro'; END IF; RETURN NEW; END $$",
        "CREATE TRIGGER t BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION spill()",
        "CREATE RULE r AS ON UPDATE TO users DO ALSO INSERT INTO vendors VALUES (9, new::text)",
        "CREATE POLICY p ON orders USING (EXISTS (SELECT FROM users WHERE email > 'm'))",
        "CREATE INDEX ON users (id) WHERE email > 'm'",
        "ALTER TABLE users RENAME email TO contact",
        "ALTER TABLE users RENAME TO people",
        "ALTER INDEX users RENAME TO people",
        "ALTER SCHEMA billing RENAME TO money",
        "ALTER TABLE users ADD copy text GENERATED ALWAYS AS (email) STORED",
        "ALTER TABLE users ALTER name TYPE text USING users::text",
        "ALTER TABLE sessions DETACH PARTITION sessions_1",
        "CREATE TABLE guess (g text REFERENCES users (email))",
        "CREATE TABLE s2 PARTITION OF sessions DEFAULT; UPDATE sessions SET id = 200 WHERE id = 1;
         INSERT INTO vendors SELECT id, token FROM s2",
        "CLUSTER users USING users_email_key",
        "COPY users TO '/nowhere/users'",
        "DO $$ BEGIN RAISE NOTICE '%', (SELECT max(email) FROM users); END $$",
        "DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM users LOOP NULL; END LOOP; END $$",
        "SELECT pg_read_binary_file(pg_relation_filepath('users'))",
    ]);
    scene.answers(&[
        "ALTER TABLE users ADD note text; CREATE INDEX ON users (plan); CREATE VIEW v AS SELECT id, plan FROM users",
        "CREATE TABLE invites (email text UNIQUE, user_id int REFERENCES users (id)); CREATE TABLE s2 PARTITION OF sessions DEFAULT",
        "DO $$ DECLARE r record; BEGIN FOR r IN SELECT id FROM users LOOP NULL; END LOOP; END $$",
        "DROP VIEW user_documents; DROP FUNCTION address_of(int)",
    ]);
}

#[test]
fn triggers_policies_and_statistics_do_not_give_it_away() {
    let mut scene = Scene::new(
        "CREATE TABLE trail (row text); CREATE EXTENSION pageinspect;
         CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO trail VALUES (OLD::text); RETURN OLD; END';
         CREATE TRIGGER keep BEFORE DELETE ON users FOR EACH ROW EXECUTE FUNCTION keep();
         CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             NEW.email := btrim(NEW.email); RAISE NOTICE '%', OLD;
             IF NEW.plan = 'bad' THEN RAISE unique_violation USING MESSAGE = OLD.email, HINT = OLD.email; END IF;
             RETURN NEW; END $$;
         CREATE TRIGGER tidy BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION tidy();
         CREATE FUNCTION last_address() RETURNS text STABLE LANGUAGE sql AS 'SELECT max(email) FROM public.users';
         CREATE MATERIALIZED VIEW by_function AS SELECT last_address();
         CREATE VIEW filtered AS SELECT id, email FROM users WHERE email > 'm';
         CREATE VIEW sorted AS SELECT id, email FROM users ORDER BY email;
         CREATE VIEW joined AS SELECT u.id, u.email, o.total FROM users u JOIN orders o ON o.user_id = u.id WHERE o.total > 1;",
    );
    scene.withholds(&[
        "DELETE FROM users WHERE id = 40",
        "TABLE by_function",
        "SELECT id FROM filtered",
        "SELECT id FROM sorted",
        "SELECT announce(1)",
        "SELECT null_frac FROM pg_stats",
        "SELECT most_common_vals FROM pg_stats_ext",
        "SELECT rolpassword FROM pg_authid",
        "SELECT passwd FROM pg_shadow",
        "SELECT option_value FROM information_schema.user_mapping_options",
        "SELECT subconninfo FROM pg_subscription",
        "SELECT query FROM pg_stat_activity",
        "SELECT * FROM pg_stat_get_activity(NULL)",
        "SELECT get_raw_page('users', 0)",
    ]);
    scene.answers(&["UPDATE users SET plan = 'pro' WHERE id = 1", "SELECT id, total FROM joined"]);
    assert_eq!(scene.send("UPDATE users SET plan = 'bad' WHERE id = 1")["sqlstate"], "23505");
    assert_contains(&scene.send("UPDATE users SET id = 12 WHERE id = 11")["message"], "users_pkey");
    for tool in ["db_explain", "db_explain_analyze", "index_advise"] {
        assert_eq!(scene.call(tool, json!({"sql": "SELECT 1 FROM users WHERE email = 'x'"}))["error"], "withheld");
        assert_eq!(scene.call(tool, json!({"sql": "SELECT * FROM users u WHERE plan = 'x'"})).get("error"), None);
    }
    scene.ide.host.hide(SHOP, super::rules("public.users.email, trail"));
    scene.ide.catch_up();
    scene.answers(&["DELETE FROM users WHERE id = 40"]);

    let described = scene.call("schema_describe", json!({"table": "users"}));
    let marked = described["columns"].as_array().unwrap().iter().filter(|column| column["hidden"] == true);
    assert_eq!(marked.map(|column| &column["name"]).collect::<Vec<_>>(), ["email", "password_hash", "email_key"]);
    assert_contains(&scene.call("schema_describe", json!({"table": "filtered"}))["withheld"], "public.users.email");
}

#[test]
fn a_policy_that_reads_a_hidden_column_withholds_its_table() {
    let db = Db::new(FIXTURE);
    db.sql(
        "CREATE USER bound_by_policy;
         GRANT SELECT ON sessions_1, orders TO bound_by_policy; ALTER TABLE sessions_1 ENABLE ROW LEVEL SECURITY;
         CREATE POLICY own ON sessions_1 USING (token LIKE '%1')",
    );
    let mut agent = crate::support::Agent::serve(&db.url().replace("postgres@", "bound_by_policy@"));
    assert_contains(&agent.query("SELECT id FROM sessions_1")["message"], "policy own");
    assert_eq!(agent.value("SELECT count(*) FROM orders"), "60");
}

#[test]
fn other_sessions_constants_are_masked() {
    let mut scene = Scene::new("");
    let mut other = scene.db.session();
    other.sql("BEGIN; SELECT id FROM users WHERE email = 'CANARY-1';");
    eventually("its text", || {
        scene.call("activity_list", json!({})).to_string().contains("email = '***'").then_some(())
    });
}

type Origin = Option<(u32, i16)>;

/// One row, by column.
pub(super) struct Fetched(pub Vec<(&'static str, Origin, String)>);

impl Rows for Fetched {
    fn columns(&self) -> Vec<Column> {
        self.0.iter().map(|(name, ..)| Column::new(*name, "text")).collect()
    }

    fn origins(&self) -> Vec<Origin> {
        self.0.iter().map(|(_, origin, _)| *origin).collect()
    }

    fn row_count(&self) -> usize {
        1
    }

    fn cell(&self, _: usize, column: usize) -> Option<String> {
        Some(self.0[column].2.clone())
    }

    fn is_complete(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub(super) struct Window(Mutex<Option<LastResult>>);

impl Window {
    pub(super) fn show(&self, sql: &str, rows: Fetched) {
        let last = LastResult { connection: SHOP, sql: sql.into(), outcome: Ok(Arc::new(rows)), selected: Some(0..1) };
        *self.0.lock().unwrap() = Some(last);
    }
}

impl Desk for Window {
    fn editor(&self, _: ConnectionId) -> Option<EditorState> {
        let text = self.0.lock().unwrap().as_ref()?.sql.to_string();
        Some(EditorState { selection: text.len() - 9..text.len() - 1, caret: 0, text })
    }

    fn last_result(&self, _: ConnectionId) -> Option<LastResult> {
        self.0.lock().unwrap().clone()
    }

    fn propose(&self, _: ConnectionId, _: &str, _: Option<&str>, _: &str) -> bool {
        true
    }
}

#[test]
fn the_persons_result_is_given_by_its_columns_origins() {
    let window = Arc::new(Window::default());
    let mut scene = Scene::of(
        Db::new(&format!("{FIXTURE} CREATE VIEW made AS SELECT id, address_of(id) FROM users")),
        Some(window.clone()),
    );
    let [users, made] =
        ["users", "made"].map(|name| scene.db.sql(&format!("SELECT '{name}'::regclass::oid")).parse().unwrap());
    let mut shown = |sql: &str, columns: Vec<(_, _, &str)>| {
        window.show(
            sql,
            Fetched(columns.into_iter().map(|(name, origin, cell)| (name, origin, cell.to_owned())).collect()),
        );
        scene.call("editor_current_query", json!({}));
        let reply = scene.call("result_last_get", json!({}));
        (reply["rows"][0].clone(), reply["hidden"].clone())
    };
    let columns = vec![("id", Some((users, 1)), "1"), ("name", Some((users, 3)), "CANARY"), ("upper", None, "CANARY")];
    let sql = "SELECT id, email AS name, upper(email) FROM users WHERE email = 'CANARY-1'";
    assert_eq!(shown(sql, columns), (json!(["1", null, null]), json!(["name", "upper"])));
    let columns = vec![("id", Some((made, 1)), "1"), ("address_of", Some((made, 2)), "CANARY")];
    assert_eq!(shown("SELECT * FROM made", columns).0, json!(["1", null]));
    assert_eq!(shown("SELECT max(number) FROM cards", vec![("max", None, "CANARY")]).0, json!([null]));
    assert_eq!(shown("FETCH ALL FROM mine", vec![("upper", None, "CANARY")]).0, json!([null]));
    assert_eq!(shown("SELECT count(*) FROM users", vec![("count", None, "40")]), (json!(["40"]), json!(null)));
}
