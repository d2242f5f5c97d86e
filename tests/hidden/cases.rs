//! Statements with what each must get.

use serde_json::{Value, json};

use super::Scene;
use crate::support::assert_contains;

#[test]
fn every_labelled_case_holds() {
    let (mut scene, mut wrong) = (Scene::new(""), Vec::new());
    for line in include_str!("../data/hidden-cases.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let reply = scene.send(case["sql"].as_str().unwrap());
        let got = match reply["error"].as_str() {
            None => "answers",
            Some("sql_error") if reply["sqlstate"] == "23502" && reply.get("detail").is_none() => "answers",
            Some(error) => error,
        };
        wrong.extend((case["expect"] != got).then(|| format!("{case}: {reply}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(scene.db.sql("SELECT count(*) FROM vendors WHERE id = 11 AND email IS NULL"), "1");
}

#[test]
fn a_star_gives_null_and_says_so_and_a_name_is_named() {
    let mut scene = Scene::new("");
    for sql in ["SELECT * FROM users WHERE id = 1", "SELECT u.* FROM users u JOIN vendors USING (id) WHERE id = 1"] {
        let reply = scene.send(sql);
        assert_eq!(reply["rows"], json!([["1", "user 1", null, null, "free", null]]));
        assert_eq!(
            reply["hidden"],
            json!(["public.users.email", "public.users.email_key", "public.users.password_hash"])
        );
        assert_eq!(reply["columns"][2], json!({"name": "email", "type": "text"}));
    }
    assert_eq!(scene.send("SELECT count(*) FROM users u WHERE u::text LIKE '%hash-3%'")["rows"], json!([["0"]]));
    assert_eq!(scene.send("SELECT id FROM users").get("hidden"), None);
    assert_contains(&scene.send("SELECT id FROM users ORDER BY email")["message"], "hidden column public.users.email");
    assert_contains(&scene.send("SELECT address_of(1)")["message"], "address_of()");
    let denied = scene.ide.log().pop().unwrap();
    assert_eq!((&denied["error"], &denied["decided_by"]), (&json!("withheld"), &json!("policy")));
}

#[test]
fn no_spelling_or_scope_gets_round_the_guard() {
    let long = "c".repeat(63);
    let mut scene =
        Scene::new(&format!("CREATE TABLE wide ({long} text); ALTER TABLE wide RENAME {long} TO {}_token", &long[6..]));
    scene.withholds(&[
        "(SELECT id FROM users) ORDER BY email",
        "SELECT 1 WHERE 1 IN ((SELECT id FROM users) ORDER BY email LIMIT 1)",
        r#"SELECT U&"\0065mail" FROM users"#,
        "SELECT EMAIL FROM ONLY (users)",
        "SELECT (u).email FROM users u",
        "SELECT (email) delete FROM users",
        "SELECT *, (1) delete FROM users",
        "SELECT v.id FROM vendors v JOIN orders USING (id) JOIN users x ON x.email > v.email",
        "SELECT 1 FROM vendors JOIN users USING (email)",
        "SELECT j.password_hash FROM (users JOIN orders USING (id)) j",
        "SELECT 1 FROM users u, LATERAL (SELECT u.email) l",
        "SELECT count(*) FILTER (WHERE email > 'a') FROM users",
        "SELECT rank() OVER w FROM users WINDOW w AS (ORDER BY email)",
        "SELECT extract(year FROM email::date) FROM users",
        "SELECT 1 FROM users WHERE name IS DISTINCT FROM email",
        "SELECT token FROM sessions_1",
        "SELECT ctid, * FROM users",
        "SELECT * FROM users TABLESAMPLE system (100)",
        "SELECT id FROM user_documents",
        "SELECT address FROM contacts_again",
        "SELECT table_to_xml('users', true, false, '')",
        "SELECT query_to_xml('SELECT * FROM users', true, false, '')",
        &format!("SELECT {}_token_and_more FROM wide", &long[6..]),
        "UPDATE vendors SET id = vendors.id FROM users WHERE users.id = vendors.id RETURNING plan, password_hash",
        "UPDATE users SET plan = 'x' FROM vendors v WHERE v.id = users.id RETURNING *",
        "UPDATE users u SET plan = 'x' WHERE id = 1 RETURNING u.label",
        "UPDATE users SET plan = 'x' WHERE id = 1 RETURNING id, email = 'x'",
        "UPDATE users excluded SET name = excluded.email WHERE id = 1",
        "INSERT INTO users AS u (id, name) VALUES (1, 'x') ON CONFLICT (id) DO UPDATE SET name = u.email",
        "INSERT INTO users (id, name, email) VALUES (99, 'x', 'guess') ON CONFLICT (email) DO NOTHING",
        "DELETE FROM orders USING users WHERE password_hash LIKE '%3'",
    ]);
    scene.answers(&[
        "SELECT *, 1 AS \"select\" FROM users",
        "SELECT*FROM users,vendors",
        "SELECT u.label, u.to_jsonb FROM users u",
        "SELECT j FROM (users JOIN orders USING (id)) j",
        "SELECT email(u) FROM users u",
        "SELECT * FROM ONLY public.users AS u WHERE u.id = 1 FOR SHARE",
        "SELECT email FROM vendors WHERE id IN (SELECT id FROM users)",
        "SELECT u.id, u.name FROM orders JOIN vendors USING (id) JOIN users u ON u.id = user_id GROUP BY u.id",
        "SELECT o.*, u.id * 2 FROM orders o JOIN users u ON u.id = o.user_id",
        "WITH users AS (SELECT 1 AS email) SELECT email FROM users",
        "SELECT id FROM contacts_again",
        "SELECT count(*) FROM mailing_list",
        "SELECT usename FROM pg_user, pg_roles",
        "SELECT * FROM pg_authid, pg_shadow, pg_user_mappings, pg_stat_activity",
        "INSERT INTO vendors (id, email) SELECT id + 20, name FROM users WHERE id = 1",
        "DELETE FROM orders USING users u WHERE u.id = user_id AND orders.id = 1 RETURNING *",
    ]);
}

#[test]
fn a_constant_can_be_written_and_the_person_sees_what_it_replaces() {
    let mut scene = Scene::new("");
    let (_, impact) =
        scene.ide.look(&mut scene.agent, "db_query_write", json!({"sql": "UPDATE users SET email = 'b' WHERE id = 2"}));
    assert!(format!("{impact:?}").contains("CANARY"));
    scene.answers(&[
        "UPDATE users SET email = 'a', (password_hash, plan) = ('h', 'pro') WHERE id = 1",
        "INSERT INTO users (id, name, email) VALUES (2, 'x', 'b') ON CONFLICT (id) DO UPDATE SET email = excluded.email",
    ]);
    let inserted = scene.send("INSERT INTO users (id, name, email) VALUES (50, 'x', 'c') RETURNING *");
    assert_eq!(inserted["rows"], json!([["50", "x", null, null, "free", null]]));
    assert_eq!(scene.db.sql("SELECT string_agg(email, '' ORDER BY id) FROM users WHERE id IN (1, 2, 50)"), "abc");

    let copy = json!({"sql": "INSERT INTO vendors SELECT a + 10, c FROM users u(a, b, c)"});
    assert_eq!(scene.ide.look(&mut scene.agent, "db_query_write", copy).0.nulled.len(), 3);
}
