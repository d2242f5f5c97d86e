//! Staging and production open side by side, as two databases, with one agent on both.

use std::sync::{Arc, Mutex};

use ide99_core::desk::{Desk, EditorState, LastResult};
use ide99_core::{
    Answer, Config, ConnectionId, Environment, ErrorCode, Failure, Grant, InspectPermit, PersonEvent, Presence, Target,
    sql,
};
use ide99_postgres::{ConnectionSpec, Connector, Database};
use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, SHOP, assert_contains, eventually, ide99};

const STAGING: ConnectionId = ConnectionId(2);

/// Only staging has a tab, and only production a result.
#[derive(Default)]
struct Window {
    proposals: Mutex<Vec<(ConnectionId, String)>>,
}

impl Desk for Window {
    fn editor(&self, connection: ConnectionId) -> Option<EditorState> {
        (connection == STAGING).then(|| EditorState { text: "SELECT 'draft'".into(), ..EditorState::default() })
    }

    fn last_result(&self, _: ConnectionId) -> Option<LastResult> {
        let outcome = Err(Failure::new(ErrorCode::SqlError, "It failed"));
        Some(LastResult { connection: SHOP, sql: "TABLE secrets".into(), outcome, selected: None })
    }

    fn propose(&self, connection: ConnectionId, _: &str, _: Option<&str>, sql: &str) -> bool {
        self.proposals.lock().unwrap().push((connection, sql.into()));
        true
    }
}

/// Production is called "shop", and is active.
struct Both {
    ide: Ide,
    window: Arc<Window>,
    production: Db<'static>,
    staging: Db<'static>,
}

fn connector(db: &Db) -> Connector {
    Connector::new(ConnectionSpec::parse(&db.url()).unwrap())
}

impl Both {
    fn open() -> Self {
        let db = |place| Db::new(&format!("CREATE TABLE t AS SELECT 1 AS id, '{place}' AS place"));
        let (production, staging, window) = (db("production"), db("staging"), Arc::new(Window::default()));
        let ide = Ide::with_desk(&production.url(), Config::new(Presence::Window), Some(window.clone()));
        let both = Self { ide, window, production, staging };
        both.open_staging(&both.staging);
        both
    }

    fn open_staging(&self, db: &Db) {
        let target =
            Target { id: STAGING, name: "Стенд".into(), environment: Environment::Stage, read_only: false };
        self.ide.host.open(target, connector(db));
        self.ide.catch_up();
    }

    /// It has a grant on each, and its last call went to staging.
    fn agent(&self) -> Agent {
        let mut agent = self.ide.trusted_agent();
        let call = agent.start("db_query_readonly", on_staging("SELECT place FROM t"));
        let dialog = self.ide.dialog_of(&mut agent, call);
        assert_eq!((dialog.target.id, &dialog.moved_from), (STAGING, &None));
        self.ide.answer(&dialog, Answer::AllowReadOnlySession, "");
        assert_eq!(agent.finish(call)["rows"], json!([["staging"]]));
        agent
    }

    fn grants(&self) -> Vec<(ConnectionId, Grant)> {
        self.ide.snapshot().clients[0].view.grants.iter().map(|(target, grant)| (target.id, *grant)).collect()
    }
}

fn on_staging(sql: &str) -> Value {
    json!({"sql": sql, "connection": "стенд"})
}

#[test]
fn an_agent_works_on_both_under_separate_grants_and_the_log_says_where() {
    let both = Both::open();
    let (ide, mut agent) = (&both.ide, both.agent());
    assert_eq!(both.grants(), [(SHOP, Grant::ConfirmEach), (STAGING, Grant::ReadOnly)]);
    let named = agent.call("db_query_readonly", json!({"sql": "SELECT place FROM t", "connection": "SHOP"}));
    assert_eq!((&named["rows"], named.get("connection")), (&json!([["production"]]), None));

    let current = agent.call("connection_current", json!({"connection": "Стенд"}));
    assert_eq!((&current["name"], &current["database"]), (&json!("Стенд"), &json!(both.staging.name)));
    let listed = json!([
        {"name": "shop", "environment": "prod", "read_only": false, "active": true},
        {"name": "Стенд", "environment": "stage", "read_only": false, "active": false},
    ]);
    assert_eq!(current["connections"], listed);

    // The guard and the preview must look at staging too, where this deletes a row.
    let call = agent.start("db_query_write", on_staging("DELETE FROM t WHERE place = 'staging'"));
    let dialog = ide.dialog_of(&mut agent, call);
    assert_eq!((dialog.row_limit, dialog.is_exception), (Some(1), true));
    ide.allow(&dialog);
    assert_eq!(agent.finish(call)["rows_affected"], 1);
    assert_eq!([&both.production, &both.staging].map(|db| db.sql("SELECT count(*) FROM t")), ["1", "0"]);
    assert_eq!(eventually("the ending", || ide.snapshot().ended.pop()).target.id, STAGING);

    let mut show = ide99();
    show.arg("--profile").arg(&ide.profile).args(["audit", "show", "--connection", "стенд"]);
    let table = String::from_utf8(show.output().unwrap().stdout).unwrap();
    let connections: Vec<_> = table.lines().skip(1).map(|line| line.split_whitespace().nth(3).unwrap()).collect();
    assert_eq!(connections, ["Стенд"; 7], "{table}");
    assert_eq!(ide.log().iter().filter(|line| line["connection"] == "shop").count(), 4);

    ide.host.send(PersonEvent::Revoked { client: dialog.client });
    eventually("the revocation", || both.grants().is_empty().then_some(()));
}

#[test]
fn a_click_on_a_tab_never_moves_an_agent_in_silence() {
    let both = Both::open();
    let (ide, mut agent, read) = (&both.ide, both.agent(), json!({"sql": "SELECT place FROM t"}));
    ide.activate(Some(STAGING));
    assert_eq!(agent.value("SELECT place FROM t"), "staging");

    // A write that waits stays where it was sent.
    let write = agent.start("db_query_write", json!({"sql": "UPDATE t SET id = 2 WHERE id = 1"}));
    let dialog = ide.dialog_of(&mut agent, write);
    ide.activate(Some(SHOP));
    ide.allow(&dialog);
    assert_eq!(agent.finish(write)["connection"], "Стенд");
    assert_eq!([&both.production, &both.staging].map(|db| db.sql("SELECT id FROM t")), ["1", "2"]);

    for _ in 0..2 {
        let (dialog, _) = ide.look(&mut agent, "db_query_readonly", read.clone());
        assert_eq!((dialog.target.id, dialog.moved_from.unwrap().id), (SHOP, STAGING));
    }
    let moved = ide.approve(&mut agent, "db_query_readonly", read);
    assert_eq!((&moved["connection"], &moved["rows"]), (&json!("shop"), &json!([["production"]])));
    assert_eq!(agent.value("SELECT place FROM t"), "production");
}

#[test]
fn closing_a_connection_rolls_back_its_write_and_leaves_the_other_alone() {
    let both = Both::open();
    let (ide, mut agent) = (&both.ide, both.agent());
    let mut holders = [&both.production, &both.staging].map(Db::session);
    let calls = [("shop", 0), ("Стенд", 1)].map(|(connection, at)| {
        holders[at].sql("SELECT pg_advisory_lock(1);");
        let sql = "SET lock_timeout = 0; INSERT INTO t VALUES (2); SELECT pg_advisory_xact_lock(1)";
        let call = agent.start("db_ddl", json!({"sql": sql, "connection": connection}));
        ide.allow(&ide.dialog_of(&mut agent, call));
        let db = [&both.production, &both.staging][at];
        eventually("the write waiting", || (db.backends("wait_event = 'advisory'") == 1).then_some(()));
        call
    });
    assert_eq!(ide.snapshot().running.iter().map(|write| write.target.id).collect::<Vec<_>>(), [SHOP, STAGING]);
    ide.host.close(STAGING);
    assert_contains(agent.finish(calls[1]), "nothing was committed");
    drop(holders);
    assert_eq!(agent.finish(calls[0])["committed"], true);
    assert_eq!([&both.production, &both.staging].map(|db| db.sql("SELECT count(*) FROM t")), ["2", "1"]);
    assert_eq!(both.grants(), [(SHOP, Grant::ConfirmEach)]);
    eventually("staging's sessions ending", || (both.staging.backends("true") == 0).then_some(()));
    assert_eq!(agent.call("db_query_readonly", on_staging("SELECT 1"))["error"], "invalid_arguments");
}

#[test]
fn a_connection_that_is_opened_anew_asks_again_and_leads_to_its_new_database() {
    let both = Both::open();
    let mut agent = both.agent();
    both.open_staging(&both.production);
    let result = both.ide.approve(&mut agent, "db_query_readonly", on_staging("SELECT place FROM t"));
    assert_eq!(result["rows"], json!([["production"]]));
}

#[test]
fn a_call_with_nowhere_to_go_hears_the_names_and_never_a_password() {
    let both = Both::open();
    let mut agent = both.agent();
    both.ide.activate(None);
    for (connection, code) in [
        (Value::Null, "no_connection"),
        (json!("elsewhere"), "invalid_arguments"),
        (json!("postgresql://me:s3cret@db/shop"), "invalid_arguments"),
    ] {
        let failure = agent.call("editor_current_query", json!({"connection": connection}));
        assert_eq!(failure["error"], code);
        assert_contains(failure["message"].as_str().unwrap(), r#"one of: "shop", "Стенд"."#);
        assert!(!failure.to_string().contains("s3cret"));
        assert_eq!(both.ide.log().last().unwrap()["connection"], "");
    }
    assert_eq!(agent.call("schema_list", json!({"connection": 2}))["error"], "invalid_arguments");
    assert!(!json!(both.ide.log()).to_string().contains("s3cret"));
    assert_eq!(agent.call("db_query_readonly", on_staging("SELECT 1"))["row_count"], 1);
}

#[test]
fn the_editor_tools_keep_to_their_connection() {
    let both = Both::open();
    let mut agent = both.agent();
    let mut ask =
        |tool, field: &str| ["shop", "Стенд"].map(|it| agent.call(tool, json!({"connection": it}))[field].take());
    assert_eq!(ask("editor_current_query", "text"), ["", "SELECT 'draft'"]);
    assert_eq!(ask("result_last_get", "sql"), [json!("TABLE secrets"), Value::Null]);
    assert_eq!(agent.call("editor_propose", on_staging("TABLE t"))["opened"], true);
    assert_eq!(*both.window.proposals.lock().unwrap(), [(STAGING, "TABLE t".to_owned())]);
}

#[test]
fn a_database_turns_down_a_permit_for_another_connection() {
    let db = Db::new("");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let permit = || InspectPermit::for_check("SELECT 1", sql::classify("SELECT 1"));
    for (connection, is_served) in [(ConnectionId::OF_CHECK, true), (STAGING, false)] {
        let database = Database::new(connection, connector(&db));
        assert_eq!(runtime.block_on(database.inspect(permit())).is_ok(), is_served);
        assert_eq!(runtime.block_on(database.advise(permit())).is_ok(), is_served);
    }
}
