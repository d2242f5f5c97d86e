use serde_json::{Value, json};

use crate::support::{Db, assert_contains, ide99, run_with_input};

fn check(arguments: &[&str], input: impl Into<Vec<u8>>) -> (Option<i32>, String, String) {
    let output = run_with_input(ide99().arg("check").args(arguments), input);
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

const MIGRATION: &str =
    "BEGIN;\n-- widen\nALTER TABLE t ALTER v TYPE varchar(20);\nCREATE INDEX ON t (v);\nTABLE risky;\nCOMMIT;\n";

#[test]
fn a_migration_is_judged_and_not_run() {
    let db = Db::new("CREATE TABLE t (v varchar(10)); CREATE VIEW risky AS SELECT pg_reload_conf()");
    let (code, by_text, _) = check(&[], MIGRATION);
    assert_eq!(code, Some(0));
    for expected in [
        "dangerous  line 3: ALTER TABLE t ALTER v TYPE varchar(20)",
        "ACCESS EXCLUSIVE lock on t blocks reads and writes; may rewrite the table",
        "SHARE lock on t blocks writes; scans the table",
        "safer: add CONCURRENTLY",
        "read       line 5: TABLE risky",
        "Highest tier: dangerous",
        "by the text alone",
    ] {
        assert_contains(&by_text, expected);
    }
    let (_, with_catalog, _) = check(&["--url", &db.url()], MIGRATION);
    assert_contains(&with_catalog, "write      line 5: TABLE risky\n           - view risky reaches pg_reload_conf()");
    assert!(!with_catalog.contains("rewrite") && !with_catalog.contains("text alone"), "{with_catalog}");
    assert_eq!(db.sql("SELECT count(*) FROM pg_indexes WHERE tablename = 't'"), "0");
}

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    assert_eq!(check(&[], format!("\u{feff}{}", MIGRATION.replace('\n', "\r\n"))), check(&[], MIGRATION));
    let (code, _, error) = check(&[], b"\xff\xfeS\0".to_vec());
    assert_eq!(code, Some(2));
    assert_contains(error, "not UTF-8");
}

#[test]
fn a_dump_is_read_as_psql_reads_it_whatever_its_line_ends() {
    let rows = "it's; DROP TABLE t\n".repeat(60_000);
    let dump = format!(
        "\\restrict k\nCREATE TABLE t (a text);\nCOPY t FROM stdin;\n{rows}\\.\n\\connect b\nTABLE t;\n\\unrestrict k\n"
    );
    let (code, output, _) = check(&[], dump.clone());
    let lines: Vec<_> = output.lines().filter_map(|line| Some(line.split_once("  line ")?.1)).collect();
    let expected = ["2: CREATE TABLE t (a text)", "3: COPY t FROM stdin", "60005: \\connect b", "60006: TABLE t"];
    assert_eq!((code, lines), (Some(0), expected.to_vec()));
    assert_contains(&output, "lines of data: 60000");
    assert_contains(&output, "\\connect is a command of psql's");
    for line_end in ["\r\n", "\r"] {
        assert_eq!(check(&[], dump.replace('\n', line_end)).1, output);
    }
}

#[test]
fn jsonl_gives_a_line_for_a_line() {
    let input = "\u{feff}{\"sql\":\"SELECT 1\",\"id\":7}\r\n\n{\"sql\":\"DROP TABLE t\"}\nnot json\n{\"sql\":\"SELECT 1; SELECT 2\"}";
    let (code, output, errors) = check(&["--jsonl"], input);
    let lines: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        lines[..2],
        [json!({"tier": "read", "reasons": []}), json!({"tier": "dangerous", "reasons": ["DROP removes table t"]})]
    );
    assert_eq!(
        (lines.len(), &lines[2]["tier"], &lines[3]["tier"], code),
        (4, &json!("refuse"), &json!("refuse"), Some(2))
    );
    assert_contains(errors, "line 4");
}

#[test]
fn sql_cannot_drive_the_terminal_or_show_a_password() {
    let (_, output, _) = check(&[], "DROP TABLE \"\u{1b}[2J\"; ALTER ROLE a PASSWORD 's3cret'");
    assert!(!output.contains('\u{1b}') && !output.contains("s3cret"), "{output}");
}
