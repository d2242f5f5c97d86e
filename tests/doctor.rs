//! `ide99 doctor` on a healthy installation, then with one fault at a time.

use std::fs;
use std::path::Path;

use ide99_core::{Config, Presence};

use crate::support::{Db, Ide, assert_contains, ide99};

fn run(home: &Path, arguments: &[&str]) -> (i32, String) {
    let output = ide99().env_clear().env("HOME", home).arg("--profile").arg(home).args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn each_fault_is_named_with_what_to_do() {
    let (db, home) = (Db::new(""), tempfile::tempdir().unwrap());
    let home = home.path();
    let (code, report) = run(home, &["doctor"]);
    assert_eq!((code, fs::read_dir(home).unwrap().count()), (0, 0), "{report}");
    assert_contains(report, "Start ide99.");

    let ide = Ide::at(home, &home.join("mcp.sock"), &db.url(), Config::new(Presence::Window));
    ide.trusted_agent().value("SELECT 'needle'");
    run(home, &["setup", "codex", "--write"]);
    let (code, report) = run(home, &["doctor", &db.url()]);
    assert_eq!((code, report.lines().filter(|line| line.starts_with("ok")).count()), (0, 7), "{report}");
    drop(ide);

    let codex = ".codex/config.toml";
    for (file, old, new, cause) in [
        (codex, env!("CARGO_BIN_EXE_ide99"), "/gone/ide99", "does not exist"),
        (codex, "--mcp-stdio", "--stdio", "ide99 setup codex --write"),
        (codex, "tool_timeout_sec = 600", "tool_timeout_sec = 60", "longer than the client is set to wait"),
        (codex, "[mcp_servers.ide99]", "[mcp_servers", "not valid TOML"),
        ("mcp-audit.log", "needle", "thread", "the chain breaks"),
        ("settings.json", "", r#"{"font_size": "big"}"#, "font_size"),
    ] {
        let whole = fs::read_to_string(home.join(file)).unwrap_or_default();
        fs::write(home.join(file), whole.replacen(old, new, 1)).unwrap();
        let (code, report) = run(home, &["doctor"]);
        assert_eq!((code, report.matches("FAILED").count()), (1, 1), "{report}");
        assert_contains(report, cause);
        fs::write(home.join(file), whole).unwrap();
    }
    for (connection, advice) in
        [(db.cluster.url("missing"), "psql -l"), (format!("host={}", home.display()), "server runs")]
    {
        let (code, report) = run(home, &["doctor", &connection]);
        assert_eq!(code, 1, "{report}");
        assert_contains(report, advice);
    }
}
