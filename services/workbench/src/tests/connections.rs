//! Several connections at once.

use ide99_core::ErrorCode;
use ide99_core::guard::{Trustable, Trusted};

use super::*;

const OTHER: ConnectionId = ConnectionId(2);

fn eventually(mut is_so: impl FnMut() -> bool) {
    assert!((0..3000).any(|_| is_so() || {
        std::thread::sleep(Duration::from_millis(20));
        false
    }));
}

impl Bench {
    fn open_other(&self, opening: Opening) -> LinkState {
        self.send(Job::Open(OTHER, Opening { name: "other".into(), ..opening }));
        self.link()
    }

    fn run_on_other(&self, sql: &str) -> Ran {
        self.send(Job::On(OTHER, LinkJob::Session(TabId(2), SessionJob::Run(sql.into(), Purpose::Execute))));
        self.finish()
    }

    fn known_to_agents(&self) -> Vec<ConnectionId> {
        self.host.snapshots().borrow().trusted.iter().map(|(id, _)| *id).collect()
    }
}

#[test]
fn each_connection_keeps_its_sessions_while_another_opens_and_closes() {
    let bench = Bench::on(database("one", ""));
    bench.run("BEGIN");
    let saved = SavedConnection { connection: database("two", ""), read_only: true, ..Default::default() };
    bench.open_other(Opening { saved, ..Opening::default() });
    assert_eq!(bench.run_on_other("SELECT current_database()").table.cell(0, 0), Some("two"));
    assert_eq!(bench.run_on_other("CREATE TABLE t ()").failure.unwrap().sqlstate.as_deref(), Some("25006"));
    bench.send(Job::Close(OTHER));
    assert_eq!(bench.run_on_other("SELECT 1").failure.unwrap().code, ErrorCode::NoConnection);
    let ran = bench.run("SELECT current_database()");
    assert_eq!((ran.table.cell(0, 0), ran.transaction), (Some("one"), Transaction::Open));
}

#[test]
fn another_database_is_listed_and_opens_with_the_password_that_worked_for_its_server() {
    database("sister", "");
    database("barred", "REVOKE CONNECT ON DATABASE barred FROM PUBLIC; CREATE ROLE guarded LOGIN PASSWORD 'hunter2'");
    let bench = Bench::new();
    let connection = format!("host=127.0.0.1 port={} user=guarded dbname=postgres", SERVER.port());
    let server = Opening { saved: SavedConnection { connection, ..Default::default() }, ..Opening::default() };
    let sister = Opening { database: Some("sister".into()), ..server.clone() };
    for (password, works) in [("wrong", false), ("hunter2", true)] {
        bench.send(Job::Open(LINK, Opening { password: Some(password.into()), ..server.clone() }));
        assert_eq!(matches!(bench.link(), LinkState::Connected(_)), works);
    }
    bench.ask(LinkJob::OtherDatabases);
    let names =
        bench.wait(|it| if let Update::On(LINK, LinkUpdate::OtherDatabases(names)) = it { names.ok() } else { None });
    assert_eq!(
        ["sister", "barred", "postgres", "template1"].map(|name| names.contains(&name.into())),
        [true, false, false, false]
    );
    assert!(matches!(bench.open_other(sister), LinkState::Connected(_)));
    assert_eq!(bench.run_on_other("SELECT current_database()").table.cell(0, 0), Some("sister"));
}

#[test]
fn the_host_loses_a_connection_that_is_closed_to_agents() {
    let bench = Bench::on(database("hidden", ""));
    for (closed_to_agents, known) in [(false, &[LINK, OTHER][..]), (true, &[LINK])] {
        bench.open_other(Opening {
            saved: SavedConnection { closed_to_agents, ..bench.saved.clone() },
            ..Opening::default()
        });
        eventually(|| bench.known_to_agents() == known);
    }
    assert_eq!(bench.run_on_other("SELECT 1").failure, None);
}

#[test]
fn trust_is_filed_without_the_password_and_outlasts_connecting_again_and_quitting() {
    database("trusting", "");
    let bench =
        Bench::on(format!("host=127.0.0.1 port={} user=postgres dbname=trusting password=hunter2", SERVER.port()));
    let functions = Trusted::new([Trustable { signature: "f()".into(), digest: "0".into() }].into());
    let (path, host) = (bench.profile.path().join("trust.json"), bench.host.clone());
    let is_stored =
        || std::fs::read_to_string(&path).is_ok_and(|text| text.contains("f()") && !text.contains("hunter2"));
    eventually(|| bench.known_to_agents() == [LINK]);
    // A statement takes the workbench through a turn in which it starts to follow the host.
    bench.run("SELECT 1");
    host.send(ide99_core::PersonEvent::TrustRestored { connection: LINK, functions: functions.clone() });
    eventually(is_stored);
    bench.reconnect();
    bench.link();
    eventually(|| host.snapshots().borrow().trusted == [(LINK, functions.clone())]);
    host.shutdown();
    bench.run("SELECT 1");
    assert!(is_stored());
}

#[test]
fn an_idle_tab_gives_its_connection_back_unless_it_holds_something() {
    let url = database("idle", "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'");
    let bench = Bench::start_in(tempfile::tempdir().unwrap(), Duration::from_millis(50)).connected_to(url);
    let holding =
        ["BEGIN", "SET work_mem = '5MB'", "CREATE TEMP TABLE t ()", "LISTEN a", "PREPARE p AS SELECT 1", "SELECT f()"];
    for (tab, sql) in (2..).zip(holding) {
        bench.start(TabId(tab), sql, Purpose::Execute);
        assert_eq!(bench.finish().failure, None);
    }
    let backend = bench.value("SELECT pg_backend_pid(), date_trunc('day', now())");
    let count = |filter: &str| {
        SERVER.psql("postgres", &format!("SELECT count(*) FROM pg_stat_activity WHERE {filter}")).unwrap()
    };
    eventually(|| count(&format!("pid = {backend}")).trim() == "0");
    assert_eq!(count("datname = 'idle' AND backend_type = 'client backend'").trim(), holding.len().to_string());
    assert_eq!(bench.run("CREATE TABLE later ()").failure, None);
}
