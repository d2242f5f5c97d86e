use ide99_core::Tier;
use ide99_core::sql::{
    KnownReads, MAX_SQL_BYTES, TokenKind, classify, classify_script, lex, lock_advice, mask_passwords, removals,
    row_changes, split,
};
use proptest::prelude::*;

use crate::support::seeded;

fn tier(sql: &str) -> Tier {
    classify(sql).verdict().tier()
}

fn any_case() -> impl Strategy<Value = String> {
    let cases = include_str!("../data/cases.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    prop::sample::select(cases.map(|case| case["sql"].as_str().unwrap().to_owned()).collect::<Vec<_>>())
}

fn any_write() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec![
        "INSERT INTO t VALUES (1) RETURNING *",
        "UPDATE t SET a = 1 WHERE b = 2 RETURNING *",
        "UPDATE ONLY t AS x SET a = (SELECT 1 WHERE true) RETURNING (x).*",
        "DELETE FROM t RETURNING *",
        "DELETE FROM t USING u WHERE t.a ISNULL RETURNING *",
        "MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE",
        "SELECT * FROM t FOR NO KEY UPDATE",
        "SELECT pg_terminate_backend(1)",
        "SELECT set_config('a', 'b', true)",
    ])
}

fn any_wrapper() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec![
        "WITH w AS ({}) SELECT * FROM w",
        "WITH a AS (SELECT 1), w(x) AS MATERIALIZED ({}) TABLE a",
        "(WITH RECURSIVE w AS NOT MATERIALIZED ({}) VALUES (1)) UNION SELECT (r).* FROM r",
        "WITH w AS ({}) INSERT INTO u SELECT 1 end",
        "WITH unused AS (SELECT 1) {}",
    ])
}

/// Everything that reads SQL text. None of it may panic.
fn digest(sql: &str) -> Tier {
    assert_eq!(lex(sql).map(|token| &sql[token.start..token.end]).collect::<String>(), sql);
    let _ = (split(sql), classify_script(sql), mask_passwords(sql), lock_advice(sql), removals(sql), row_changes(sql));
    tier(sql)
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn comments_case_and_whitespace_never_change_a_tier(
        sql in any_case(),
        noise in prop::collection::vec((prop::sample::select(vec!["", " ", "\t", "\r\n", "/* ' ; */", "/* /* drop */ \" */", " -- $$ where\n", " --\r"]), any::<bool>()), 1..20),
    ) {
        let mut noise = noise.into_iter().cycle();
        let respelled: String = lex(&sql).map(|token| {
            let (text, (gap, upper)) = (&sql[token.start..token.end], noise.next().unwrap());
            match token.kind {
                TokenKind::Word if upper => format!("{gap}{}", text.to_ascii_uppercase()),
                TokenKind::Word => format!("{gap}{}", text.to_ascii_lowercase()),
                _ if token.is_trivia() => text.to_owned(),
                _ => format!("{gap}{text}"),
            }
        }).collect();
        prop_assert_eq!(tier(&respelled), tier(&sql), "{}", respelled);
    }

    #[test]
    fn wrapping_a_write_never_lowers_it(
        write in any_write(),
        wrappers in prop::collection::vec(any_wrapper(), 1..14),
        outer in prop::sample::select(vec!["", "EXPLAIN ANALYZE ", "EXPLAIN (VERBOSE, ANALYSE on) ", "CREATE TABLE c AS "]),
    ) {
        // Two WITH clauses in a row are not SQL.
        let mut wrapped = write.to_owned();
        for wrapper in wrappers {
            if !wrapper.ends_with("{}") || wrapped == write {
                wrapped = wrapper.replace("{}", &wrapped);
            }
        }
        // Nor is a table made from a statement that is no query.
        prop_assume!(!(outer.starts_with("CREATE") && wrapped.ends_with(write) && !write.starts_with("SELECT")));
        prop_assert!(tier(write) > Tier::Read);
        prop_assert!(tier(&format!("{outer}{wrapped}")) >= tier(write), "{}{}", outer, wrapped);
    }

    #[test]
    fn a_remembered_verdict_is_the_one_that_classifying_gives(
        sql in prop_oneof![any_case(), Just("EXPLAIN DELETE FROM t WHERE 1 = 1".to_owned()), Just("SELECT 1 = 1".to_owned())],
        values in prop::collection::vec(prop::sample::select(vec!["1", "2", "'a'", "'", "'\0'", "'a'\n'b'", "1e", "'';"]), 2..6),
    ) {
        let mut known = KnownReads::default();
        for value in values {
            let is_constant = |kind| matches!(kind, TokenKind::Number | TokenKind::String);
            let varied: String = lex(&sql).map(|token| if is_constant(token.kind) { value } else { &sql[token.start..token.end] }).collect();
            for text in [varied, format!("{sql} = {value}")] {
                prop_assert_eq!(known.classify(&text), classify(&text), "{}", text);
            }
        }
    }

    #[test]
    fn a_second_statement_is_refused(first in any_case(), second in any_write()) {
        prop_assume!(!split(&first).is_empty());
        prop_assert_eq!(tier(&format!("{first}\n;{second}")), Tier::Refuse);
    }

    #[test]
    fn spliced_text_gets_an_answer(one in any_case(), other in any_case(), cuts in any::<(prop::sample::Index, prop::sample::Index)>(), glue in "[ '\"$()*/,.;&eEuU\\\\я-]{0,4}") {
        let head = &one[..one.floor_char_boundary(cuts.0.index(one.len() + 1))];
        let tail = &other[other.floor_char_boundary(cuts.1.index(other.len() + 1))..];
        digest(&format!("{head}{glue}{tail}"));
    }
}

#[test]
fn deep_and_long_input_gets_its_tier_on_a_small_stack() {
    let shapes = [
        ("SELECT ", "(", "1", ")"),
        ("SELECT * FROM ", "(", "t", ")"),
        ("SELECT * FROM ", "(SELECT * FROM ", "t", ") s"),
        ("SELECT * FROM t ", "JOIN t ", "", " ON true"),
        ("SELECT ", "CASE WHEN ", "1", " THEN 1 END"),
        ("SELECT ", "NOT ", "true", ""),
        ("SELECT ", "- ", "1", "::int"),
        ("SELECT ", "ARRAY[", "1", "]"),
        ("SELECT ", "CAST(", "1", " AS int)"),
        ("SELECT 1", "", "", " + 1"),
        ("SELECT 1", "", "", " UNION SELECT 1"),
        ("SELECT a", "", "", ".a"),
        ("SELECT 1 WHERE 1 IN (0", ", 1", ")", ""),
        ("SELECT 1 ", "/*", "", "*/"),
        ("SELECT 1 ", "+", " 1", ""),
        ("", "WITH w AS (", "SELECT 1", ") SELECT 1"),
    ];
    let judge = move || {
        for ((start, open, middle, close), depth) in
            shapes.into_iter().flat_map(|shape| [9, 22, 50, 600, 30_000].map(|depth| (shape, depth)))
        {
            let query = format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth));
            assert_eq!(digest(&query), Tier::Read, "{open} x {depth}");
            assert_eq!(
                tier(&format!("WITH a AS ({query}), b AS (DELETE FROM t) SELECT 1")),
                Tier::Dangerous,
                "{open} x {depth}"
            );
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(judge).unwrap().join().unwrap();
}

#[test]
fn the_end_of_a_long_script_is_judged_like_its_start() {
    let padding = "x".repeat(33 << 10);
    for line in include_str!("../data/cases.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let tiers = |before: &str| -> Vec<_> {
            let script = format!("{before}{}", case["sql"].as_str().unwrap());
            let own = classify_script(&script).into_iter().filter(|statement| statement.span.start >= before.len());
            own.map(|statement| statement.classification.verdict().tier()).collect()
        };
        assert_eq!(tiers(&format!("SELECT '{padding}';")), tiers("SELECT 1;"), "{case}");
    }
}

#[test]
fn the_size_limit_is_exact() {
    let of_size = |bytes: usize| format!("SELECT '{}'", "x".repeat(bytes - 9));
    assert_eq!(tier(&of_size(MAX_SQL_BYTES)), Tier::Read);
    assert!(classify(&of_size(MAX_SQL_BYTES + 1)).verdict().reasons()[0].contains("1 MiB"));
}

#[test]
fn a_script_may_have_only_what_migrations_usually_have() {
    let highest =
        |script| classify_script(script).iter().map(|statement| statement.classification.verdict().tier()).max();
    for (script, expected) in [
        ("SET lock_timeout = '1s'; BEGIN; SET LOCAL search_path TO a, \"B\"; CREATE TABLE t (); COMMIT;", Tier::Write),
        (
            "SELECT pg_catalog.set_config('search_path', '', false); SET standard_conforming_strings = on; CREATE TABLE t ()",
            Tier::Write,
        ),
        ("START TRANSACTION; CREATE TABLE t (); DROP TABLE u; END", Tier::Dangerous),
        ("CREATE FUNCTION f() RETURNS void LANGUAGE sql AS $$ TRUNCATE t $$; SELECT f()", Tier::Dangerous),
        ("BEGIN; CREATE TABLE t (); COMMIT; BEGIN; CREATE TABLE u (); COMMIT", Tier::Write),
        ("BEGIN; CREATE TABLE t (); ROLLBACK", Tier::Refuse),
        ("BEGIN; CREATE TABLE t ()", Tier::Refuse),
        ("SET standard_conforming_strings = off; CREATE TABLE t ()", Tier::Refuse),
        ("SET SESSION AUTHORIZATION x; CREATE TABLE t ()", Tier::Refuse),
        ("\\i other.sql", Tier::Refuse),
    ] {
        assert_eq!(highest(script), Some(expected), "{script}");
    }
}

#[test]
fn only_a_list_of_plain_constants_is_a_ping() {
    for sql in ["SELECT 1", "select 1 as ok;", "/* up? */ SELECT 'a' AS \"B\", TRUE, null -- yes"] {
        assert!(classify(sql).is_ping(), "{sql}");
    }
    let more = [
        "",
        "1,",
        "x",
        "\"true\"",
        "-1",
        "(1)",
        "1 + 1",
        "1::text",
        "text 'a'",
        "N'a'",
        "U&'a'",
        r"'a\'",
        "1e1",
        "$1",
        "1 x",
        "1 AS",
        "1 AS x y",
        "1 AS x.y",
        "1, f()",
        "1 FROM t",
        "1 AS x FROM t",
        "1 INTO t",
        "1 WHERE 1",
        "1 LIMIT true",
        "1 ORDER BY 1",
        "DISTINCT 1",
        "1 UNION SELECT 2",
        "1 FOR UPDATE",
        "'a' COLLATE \"C\"",
        "true.f",
        "null IS NULL",
        "current_user",
        "1; SELECT 2",
    ];
    for list in more {
        assert!(!classify(&format!("SELECT {list}")).is_ping(), "{list}");
    }
    assert!(!classify("EXPLAIN SELECT 1").is_ping());
}
