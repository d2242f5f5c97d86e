//! The server as the oracle: whatever it runs for a read, the walk must have found.
//!
//! `IDE99_ORACLE_SCHEMAS=600 cargo test --test e2e oracle -- --nocapture` is the long run.

mod schema;

use std::collections::{BTreeMap, BTreeSet};

use ide99_core::Tier;
use ide99_core::guard::Lookup;

use self::schema::Schema;
use super::inspector::Inspector;
use crate::support::Db;

const READS: usize = 60;
/// Schemas with a `regclass` in a stored query, and with a domain's check that the server keeps between reads.
const RARE_SEEDS: [u32; 3] = [16, 48, 111];

/// What the server counted for one read.
struct Run {
    failed: bool,
    /// Each function by its oid.
    functions: BTreeMap<u32, String>,
}

/// One transaction, as the counts are visible only until they are flushed. A read that fails may have run code too.
fn run_all(db: &Db, role: &str, reads: &[String]) -> Vec<Run> {
    let each = |read: &String| {
        format!(
            "SAVEPOINT s;\n{read} \\g /dev/null\n\\set failed :ERROR\nROLLBACK TO s;
             SELECT :'failed', string_agg(concat_ws(' ', funcid, funcname, calls), ',') FROM pg_stat_xact_user_functions;\n"
        )
    };
    let script: String = reads.iter().map(each).collect();
    let output = db.sql(&format!(
        "SET track_functions = 'all'; SET SESSION AUTHORIZATION {role}; SET statement_timeout = '2s'; BEGIN READ ONLY;
         \\set ON_ERROR_STOP off\n{script}"
    ));
    let mut before = BTreeSet::new();
    let run = |line: &str| {
        let (failed, counts) = line.split_once('|').unwrap();
        let counts: BTreeSet<_> = counts.split_terminator(',').map(str::to_owned).collect();
        let function = |count: &String| {
            let mut parts = count.split(' ');
            (parts.next().unwrap().parse().unwrap(), parts.next().unwrap().to_owned())
        };
        let functions = counts.difference(&before).map(function).collect();
        before = counts;
        Run { failed: failed == "true", functions }
    };
    output.lines().map(run).collect()
}

#[test]
fn the_walk_finds_every_function_that_the_server_runs() {
    let schemas = std::env::var("IDE99_ORACLE_SCHEMAS").map_or(4, |count| count.parse().unwrap());
    let (mut reads, mut failed, mut with_leaves, mut calls, mut needless) = (0, 0, 0, 0, 0);
    let mut misses = Vec::new();
    for seed in (0..schemas).chain(RARE_SEEDS).collect::<BTreeSet<_>>() {
        let db = Db::new("");
        let version = db.sql("SHOW server_version_num").parse().unwrap();
        let mut schema = Schema::generate(seed, version);
        let statements: Vec<_> = (0..READS).map(|_| schema.read()).collect();
        db.sql(&schema.script());
        for role in schema.sessions() {
            let inspector = Inspector::new(&db.cluster.url_as(&role, &db.name));
            let runs = run_all(&db, &role, &statements);
            assert_eq!(runs.len(), READS);
            for (sql, run) in statements.iter().zip(runs) {
                let findings = inspector.inspect(sql);
                let is_found = |oid: u32| findings.basis.answers.iter().any(|(it, _)| *it == Lookup::Function(oid));
                // A leaf cannot be read, so it is listed if, and only if, the walk expects it to run.
                let is_listed =
                    |name: &str| findings.trustable.iter().any(|it| it.signature == format!("public.{name}()"));
                let is_leaf = |name: &&String| name.starts_with("leaf");
                let missed =
                    run.functions.iter().filter(|(oid, name)| !is_found(**oid) || is_leaf(name) && !is_listed(name));
                misses.extend(missed.map(|(_, name)| format!("seed {seed}, as {role}: {name} in {sql}")));
                let has_leaves = run.functions.values().any(|name| is_leaf(&name));
                reads += 1;
                failed += usize::from(run.failed);
                with_leaves += usize::from(has_leaves);
                calls += run.functions.len();
                needless += usize::from(!has_leaves && !run.failed && findings.verdict.tier() > Tier::Read);
            }
        }
        db.cluster.psql("postgres", &format!("DROP DATABASE {} WITH (FORCE)", db.name)).unwrap();
    }
    println!(
        "{reads} reads: {failed} failed on the server, {with_leaves} ran unreadable code, {needless} asked and ran none; \
         {calls} functions ran, {} missed",
        misses.len()
    );
    assert!(misses.is_empty(), "{}", misses[..misses.len().min(20)].join("\n"));
    assert!(with_leaves > reads / 3 && failed < reads / 3, "the generator has stopped making useful reads");
}
