use std::cell::RefCell;

use ide99_core::impact::Count;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use crate::support::{Db, Ide, seeded};

const SCHEMA: &str = r#"
    CREATE TABLE plain AS SELECT n AS id, nullif(n % 7, 3) AS k, CASE WHEN n % 5 > 0 THEN 'v' || n % 4 END AS v FROM generate_series(1, 60) n;
    CREATE TABLE parted (LIKE plain) PARTITION BY HASH (id);
    CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO parted TABLE plain;
    CREATE TABLE "Base" AS SELECT * FROM plain WHERE id <= 30;
    CREATE TABLE heir () INHERITS ("Base");
    INSERT INTO heir SELECT * FROM plain WHERE id > 30;
    CREATE TABLE other AS SELECT nullif(n % 9, 4) AS ref, n AS weight FROM generate_series(1, 25) n;"#;

/// `@` stands for the target's name or alias.
fn condition(joined: bool) -> impl Strategy<Value = String> {
    let mut leaves = vec![
        "@.k = {n}",
        "@.id <= {n} * 6",
        "@.v IS NULL",
        "@.v <> 'v{n}' /* where */",
        "@.k IS DISTINCT FROM {n}",
        "@.k IN (SELECT ref FROM other WHERE weight < {n})",
        "@.k NOT IN (SELECT ref FROM other WHERE weight > {n} * 3)",
        "EXISTS (SELECT FROM picked WHERE picked.ref = @.k)",
        "@.id > (SELECT avg(weight) FROM other) + {n}",
        "@.id IN (SELECT id FROM plain ORDER BY id DESC LIMIT {n})",
        "NULL",
    ];
    if joined {
        leaves.extend(["o.ref = @.k", "o.ref = @.k", "o.weight > @.id + {n}", "o.ref IS NULL"]);
    }
    let leaf = (select(leaves), 0..10_u32).prop_map(|(leaf, n): (&str, u32)| leaf.replace("{n}", &n.to_string()));
    leaf.prop_recursive(2, 6, 2, |inner| {
        (inner.clone(), select(vec!["AND", "OR", "AND NOT"]), inner)
            .prop_map(|(left, join, right)| format!("({left}) {join} {right}"))
    })
}

fn statement() -> impl Strategy<Value = String> {
    let with = select(vec![
        "WITH picked AS (SELECT ref FROM other WHERE weight % 3 = 0)",
        "WITH RECURSIVE picked(ref) AS (VALUES (1) UNION SELECT ref + 2 FROM picked WHERE ref < 4)",
        // Shadows the table in a query, but not as the statement's target.
        "WITH plain AS (SELECT 2 AS id), picked AS MATERIALIZED (SELECT id AS ref FROM plain)",
    ]);
    let table = select(vec![
        ("plain", "plain"),
        ("public.parted", "parted"),
        ("parted_1", "parted_1"),
        ("\"Base\" *", "\"Base\""),
        ("ONLY \"Base\"", "\"Base\""),
    ]);
    let alias = select(vec![("", None), (" x", Some("x")), (" AS \"Set\"", Some("\"Set\""))]);
    let joined = select(vec![
        "",
        "",
        "other o",
        "other o LEFT JOIN picked p USING (ref)",
        "picked, LATERAL (SELECT * FROM other WHERE ref > picked.ref) o",
    ]);
    let set = select(vec![
        None,
        None,
        Some("v = 'new'"),
        Some("(k, v) = (@.k + 1, NULL)"),
        Some("v = (@.k IS DISTINCT FROM 1)::text, k = DEFAULT"),
    ]);
    let filter =
        joined.prop_flat_map(|joined| (Just(joined), prop::option::weighted(0.95, condition(!joined.is_empty()))));
    (with, table, alias, set, filter, select(vec!["", " RETURNING @.id", "; -- done"])).prop_map(
        |(with, (table, bare), (alias, called), set, (joined, condition), end)| {
            let (head, join) = match set {
                Some(set) => (format!("UPDATE {table}{alias} SET {set}"), " FROM "),
                None => (format!("DELETE FROM {table}{alias}"), " USING "),
            };
            let joined = if joined.is_empty() { String::new() } else { format!("{join}{joined}") };
            let condition = condition.map(|condition| format!(" -- c\nWHERE {condition}")).unwrap_or_default();
            format!("{with} {head}{joined}{condition}{end}").replace('@', called.unwrap_or(bare))
        },
    )
}

#[test]
fn the_previewed_count_is_the_real_one() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let (agent, psql) = (RefCell::new(ide.agent()), RefCell::new(db.session()));
    let config = proptest::test_runner::Config { source_file: Some(file!()), max_shrink_iters: 50, ..seeded(250) };
    let outcome = TestRunner::new(config).run(&statement(), |sql| {
        let impact = ide.full_preview(&mut agent.borrow_mut(), &sql).1;
        let sql = sql.trim_end_matches("; -- done");
        let output =
            psql.borrow_mut().sql(&format!("BEGIN;\n{sql};\n\\set changed :ROW_COUNT\nROLLBACK;\n\\echo :changed"));
        let real: u64 = output.lines().last().unwrap().parse().unwrap();
        let rows = impact.statements[0].rows.clone().unwrap();
        prop_assert_eq!(rows.count, Count::Exact(real));
        prop_assert_eq!(rows.every_row, rows.table_rows == Some(Count::Exact(real)));
        prop_assert_eq!(rows.sample.rows.is_empty(), real == 0);
        Ok(())
    });
    assert_eq!(outcome, Ok(()));
}
