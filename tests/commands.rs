//! `ide99 audit` and `ide99 setup`, as a person runs them.

use std::fs;
use std::path::Path;

use crate::support::{assert_contains, ide99};

const SAMPLE_LOG: &str = include_str!("../audit/tests/format-1.log");

/// The exit code, standard output and standard error of a run in a home directory of its own.
fn run(home: &Path, arguments: &str) -> (i32, String, String) {
    let output = ide99().env_clear().env("HOME", home).current_dir(home).args(arguments.split(' ')).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn audit(log: &str, arguments: &str) -> (i32, String) {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("mcp-audit.log"), log).unwrap();
    let (code, out, _) = run(home.path(), &format!("--profile . audit {arguments}"));
    (code, out)
}

#[test]
fn show_filters_the_log() {
    let lines: Vec<&str> = SAMPLE_LOG.split_inclusive('\n').filter(|line| line.ends_with("}\n")).collect();
    for (filter, expected) in [
        ("--client CLAUDE --tool readonly", &lines[..2]),
        ("--decision Deny --until 2026-03-02T09:02", &lines[2..3]),
        ("--last 2", &lines[lines.len() - 2..]),
        ("--since 2026-03-02T12:02:00+03:00", &lines[3..]),
        ("--client nobody", &[]),
        ("--connection SHO --tool readonly", &lines[..2]),
        ("--connection staging", &[]),
    ] {
        assert_eq!(audit(SAMPLE_LOG, &format!("show --jsonl {filter}")), (0, expected.concat()), "{filter}");
    }
}

#[test]
fn the_table_keeps_an_agents_text_on_its_own_line() {
    let (_, table) = audit(&SAMPLE_LOG.replace("DELETE FROM orders", r"DELETE\u001b[2J\nFROM orders"), "show");
    assert_eq!(table.lines().count(), 1 + SAMPLE_LOG.matches("}\n").count());
    let denial = table.lines().nth(3).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        denial,
        "2026-03-02 09:01:10 claude-code shop db_query_write dangerous deny: denied DELETE<U+001B>[2J FROM orders"
    );
}

#[test]
fn verify_names_the_line_and_checks_an_anchor() {
    let (code, report) = audit(SAMPLE_LOG, "verify");
    assert_eq!(code, 0, "{report}");
    let anchored = format!("verify --anchor {}", report.split_whitespace().last().unwrap());
    assert_eq!(audit(SAMPLE_LOG, &anchored).0, 0);
    assert_eq!(audit(&SAMPLE_LOG.split_inclusive('\n').take(3).collect::<String>(), &anchored).0, 1);
    let (code, report) = audit(&SAMPLE_LOG.replace("DELETE FROM orders", "SELECT 1"), "verify");
    assert_eq!(code, 1);
    assert_contains(report, "line 4: the chain breaks");
}

#[test]
fn setup_prints_writes_or_declines() {
    let home = tempfile::tempdir().unwrap();
    let (home, file) = (home.path(), home.path().join(".cursor/mcp.json"));
    let (_, snippet, _) = run(home, "--profile work setup Cursor");
    let entry = &serde_json::from_str::<serde_json::Value>(&snippet).unwrap()["mcpServers"]["ide99"];
    assert_eq!(entry["command"], env!("CARGO_BIN_EXE_ide99"));
    assert_eq!(
        entry["args"],
        serde_json::json!(["--profile", home.canonicalize().unwrap().join("work"), "--mcp-stdio"])
    );
    assert_eq!(fs::read_dir(home).unwrap().count(), 0);

    assert_eq!(run(home, "--profile work setup cursor --write").0, 0);
    assert_eq!(fs::read_to_string(&file).unwrap(), snippet);

    fs::write(&file, "{oops").unwrap();
    let (code, printed, complaint) = run(home, "--profile work setup cursor --write");
    assert_eq!((code, printed, fs::read_to_string(&file).unwrap().as_str()), (1, snippet, "{oops"));
    assert_contains(complaint, "line 1 is not valid JSON");
}

#[test]
fn setup_follows_the_variables_that_move_a_clients_files() {
    for (client, variable, value, file) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", "~/work", "work/.claude.json"),
        ("claude-code", "CLAUDE_CONFIG_DIR", "", ".claude.json"),
        ("codex", "CODEX_HOME", "elsewhere", "elsewhere/config.toml"),
        ("cline", "CLINE_MCP_SETTINGS_PATH", "own.json", "own.json"),
        ("cline", "CLINE_DIR", "c", "c/data/settings/cline_mcp_settings.json"),
        ("gemini", "GEMINI_CLI_HOME", "g", "g/.gemini/settings.json"),
    ] {
        let home = tempfile::tempdir().unwrap();
        let mut setup = ide99();
        setup.env_clear().env("HOME", home.path()).env(variable, value).current_dir(home.path());
        assert!(setup.args(["setup", client, "--write"]).output().unwrap().status.success());
        assert_contains(fs::read_to_string(home.path().join(file)).unwrap(), "--mcp-stdio");
    }
}

#[test]
fn a_connection_string_that_cannot_be_read_is_repeated_nowhere() {
    let home = tempfile::tempdir().unwrap();
    for arguments in [
        "serve --read-only host=h,password=hunter2",
        "serve --read-only host=h password=hunter2",
        "check --url Host=h;Pasword=hunter2",
        "doctor ann:hunter2@h/d",
        "host=h password=hunter2",
    ] {
        let (code, out, complaint) = run(home.path(), arguments);
        assert!(code > 0 && !(out + &complaint).contains("hunter2"), "{arguments}: {complaint}");
    }
}
