use std::process::Command;

use super::*;

fn dump(database: &str) -> String {
    let output = Command::new(SERVER.bin_dir().join("pg_dump")).arg(SERVER.url(database)).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_dump_restores_the_database_that_it_came_from() {
    const AWKWARD: &str = r#"CREATE TYPE mood AS ENUM ('я'); CREATE TABLE empty (a serial);
        CREATE TABLE t (a text, "b;" mood); INSERT INTO t VALUES (E'it\'s;\n\\.\t/* $$', 'я'), ('\.', NULL), ('', NULL);
        INSERT INTO t SELECT repeat('ю', n) FROM generate_series(1, 600) n;
        CREATE FUNCTION f() RETURNS text LANGUAGE sql AS $$ SELECT '\connect'; $$"#;
    database("dumped", AWKWARD);
    let (script, bench) = (dump("dumped"), Bench::on(database("restored", "")));
    let refused = bench.run(&format!("{script}\\connect other\n")).failure.unwrap();
    assert!(refused.message.starts_with("\\connect is") && refused.message.ends_with("Nothing ran."), "{refused}");
    assert_eq!(bench.run(&script).failure, None);
    let without_keys =
        |dump: &str| dump.lines().filter(|line| !line.contains("restrict ")).collect::<Vec<_>>().join("\n");
    assert!(without_keys(&dump("restored")) == without_keys(&script));
    assert_eq!(&*bench.run("TABLE public.t").table.columns()[1].type_name, "mood");
}

#[test]
fn a_stopped_script_says_what_is_committed_and_where_nothing_would_run_twice() {
    let bench = Bench::on(database("stopped", "CREATE TABLE t (a int UNIQUE DEFERRABLE INITIALLY DEFERRED)"));
    let backend = bench.value("SELECT pg_backend_pid()");
    // `+` adds a row, `!` fails, and `|` marks where to go on.
    for (earlier, script, committed, uncommitted, rows) in [
        ("", "|!; +", 0, 0, "0"),
        ("", "+; +;| !; +", 2, 0, "2"),
        ("", "+;| BEGIN; +; !; COMMIT", 1, 2, "1"),
        ("", "BEGIN; +; COMMIT; BEGIN; +; ROLLBACK;| !", 3, 0, "1"),
        ("", "+;| BEGIN; INSERT INTO t VALUES (1), (1); COMMIT; +", 1, 2, "1"),
        ("", "+;| COPY t FROM stdin;\n1\nx\n\\.\n+", 1, 0, "1"),
        ("", "+;| COPY missing FROM stdin;\n1\n\\.\n+", 1, 0, "1"),
        ("", "+;| COPY pg_roles (oid) FROM stdin;\n1\n\\.\n+", 1, 0, "1"),
        ("", "|BEGIN; +; COPY missing FROM stdin;\n1\n\\.\n+", 0, 2, "0"),
        ("", "BEGIN; +; COMMIT AND CHAIN; +; !", 3, 1, "1"),
        ("BEGIN", "+; !; +", 0, 1, "0"),
    ] {
        let script = script.replace('+', "INSERT INTO t VALUES (NULL)").replace('!', "SELECT 1 / 0");
        bench.run(&format!("TRUNCATE t; {earlier}"));
        let stop = bench.run(&script.replace('|', "")).stop.unwrap();
        assert_eq!(
            (stop.committed, stop.uncommitted, stop.resume),
            (committed, uncommitted, script.find('|')),
            "{script}"
        );
        assert_eq!(bench.value("ROLLBACK; SELECT count(*) FROM t"), rows, "{script}");
        assert_eq!(bench.value("SELECT pg_backend_pid()"), backend, "{script}");
    }
}

#[test]
fn connecting_again_keeps_what_a_tab_has_set_and_disconnecting_forgets_it() {
    let bench = Bench::on(database("again", ""));
    bench.run("SET search_path = mine");
    bench.reconnect();
    assert_eq!(bench.value("SHOW search_path"), "mine");
    bench.send(Job::Close(LINK));
    bench.reconnect();
    assert_eq!(bench.value("SHOW search_path"), r#""$user", public"#);
}

#[test]
fn a_role_with_one_connection_has_the_tree_and_two_tabs() {
    database("single", "CREATE ROLE single LOGIN CONNECTION LIMIT 1");
    let bench = Bench::on(SERVER.url_as("single", "single"));
    for tab in [1, 2, 1] {
        bench.ask(LinkJob::Catalog);
        bench
            .wait(|update| if let Update::On(_, LinkUpdate::Catalog(found)) = update { Some(found) } else { None })
            .unwrap();
        bench.start(TabId(tab), "SELECT 1", Purpose::Execute);
        assert_eq!(bench.finish().failure, None);
    }
}
