//! Which columns are hidden, and what happens when that changes.

use std::process::Stdio;

use ide99_core::hidden::Rules;
use ide99_postgres::{ConnectionSpec, Connector, Database};
use serde_json::json;

use super::{FIXTURE, HIDE, Scene, rules};
use crate::support::{Agent, Db, SHOP, ide99};

fn serve(url: &str, flags: &[&str]) -> Agent {
    let profile = tempfile::tempdir().unwrap();
    let mut command = ide99();
    command.arg("--profile").arg(profile.path()).args(["serve", "--read-only"]).args(flags).arg(url);
    let mut agent = Agent::spawn(command.stderr(Stdio::piped())).greet();
    agent.profile = Some(profile);
    agent
}

#[test]
fn serve_hides_secrets_unasked_and_takes_patterns_either_way() {
    let db = Db::new(&format!(
        "{FIXTURE} CREATE TABLE t (password_changed_at text, token_count int, token int, api_key bytea)"
    ));
    let is_withheld = |agent: &mut Agent, sql: &str| agent.query(sql)["error"] == "withheld";
    let mut plain = serve(&db.url(), &[]);
    assert!(
        is_withheld(&mut plain, "SELECT password_hash FROM users")
            && !is_withheld(&mut plain, "SELECT email FROM users")
    );
    assert_eq!(plain.query("TABLE t")["hidden"], json!(["public.t.api_key"]));
    assert!(!is_withheld(
        &mut serve(&db.url(), &["--show", "*"]),
        "SELECT password_hash, rolpassword FROM users, pg_authid"
    ));

    let mut agent =
        serve(&db.url(), &["--hide", "EMAIL, billing.cards", "--hide", "users.emial", "--show", "vendors.email"]);
    assert!(
        is_withheld(&mut agent, "SELECT email FROM billing.users")
            && is_withheld(&mut agent, "SELECT id FROM billing.cards")
    );
    assert_eq!(agent.value("SELECT min(email) FROM vendors"), "help@example.test");
    let mut said = String::new();
    let errors = agent.child.as_mut().unwrap().stderr.take().unwrap();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(errors), &mut said).unwrap();
    assert_eq!(said, "ide99: the pattern users.emial matches no column, so it hides nothing\n");

    let refused = ide99().args(["serve", "--read-only", "--hide", "a..b", &db.url()]).output().unwrap();
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("is no pattern"));
}

#[test]
fn hiding_follows_renames_and_new_columns() {
    let mut scene = Scene::new("");
    scene.answers(&["TABLE users", "TABLE sessions"]);
    scene.db.sql(
        "ALTER TABLE users RENAME email TO contact; ALTER TABLE users RENAME TO people; ALTER TABLE sessions RENAME token TO t;
         ALTER TABLE orders ADD api_key text DEFAULT 'CANARY'; CREATE TABLE sessions_2 PARTITION OF sessions DEFAULT",
    );
    scene.withholds(&["SELECT contact FROM people", "SELECT t FROM sessions_1", "SELECT t FROM sessions_2"]);
    scene.answers(&["TABLE people", "TABLE orders"]);
    scene.db.sql("ALTER TABLE vendors ADD note text");
    for change in ["ADD secret text DEFAULT 'CANARY'", "ADD copy text GENERATED ALWAYS AS (secret) STORED"] {
        scene.answers(&["SELECT * FROM vendors WHERE id = 1"; 3]);
        scene.db.sql(&format!("ALTER TABLE vendors {change}"));
    }
    assert_eq!(scene.send("SELECT * FROM vendors WHERE id = 1")["hidden"].as_array().unwrap().len(), 2);
}

#[test]
fn a_new_rule_stops_what_is_under_way_and_lost_rules_stop_everything() {
    let mut scene = Scene::new("");
    let call =
        scene.agent.start("db_query_write", json!({"sql": "UPDATE vendors SET id = 5 WHERE id = 1 RETURNING email"}));
    scene.ide.dialog_of(&mut scene.agent, call);
    scene.ide.host.hide(SHOP, rules("email"));
    assert_eq!(scene.agent.finish(call)["error"], "denied");

    scene.ide.host.hide(SHOP, None);
    scene.ide.catch_up();
    for (tool, arguments) in [("db_query_readonly", json!({"sql": "SELECT 1"})), ("schema_list", json!({}))] {
        assert_eq!(scene.call(tool, arguments)["error"], "withheld");
    }
}

/// The role with the offered grants is the exact judge: what is sent for an agent must run as that role.
#[test]
fn whatever_is_sent_for_an_agent_runs_under_the_offered_grants() {
    let db = Db::new(FIXTURE);
    let survey = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let database = Database::new(SHOP, Connector::new(ConnectionSpec::parse(&db.url()).unwrap()));
        database.survey(&Rules::clone(&rules(HIDE).unwrap())).await.unwrap()
    });
    assert_eq!(
        survey.suggested.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["billing.users.email", "public.vendors.email"]
    );
    db.sql(&format!(
        "CREATE USER column_agent; GRANT USAGE ON SCHEMA billing TO column_agent;
         GRANT SELECT ON ALL TABLES IN SCHEMA public, billing TO column_agent; {}",
        survey.grants.replace(" agent;", " column_agent;")
    ));
    let limited = db.url().replace("postgres@", "column_agent@");
    assert_eq!(serve(&limited, &["--show", "*"]).query("SELECT email FROM users")["sqlstate"], "42501");
    let (mut agent, mut answered) = (serve(&limited, &["--hide", HIDE]), 0);
    for sql in super::comparison::queries(7, 1_500) {
        let reply = agent.query(&sql);
        assert_ne!(reply["sqlstate"], "42501", "{sql}");
        answered += usize::from(reply.get("rows").is_some());
    }
    assert!(answered > 300, "{answered}");
}
