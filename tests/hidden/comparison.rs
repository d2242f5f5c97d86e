//! Two databases that differ only in their hidden values must give the same answers.

use std::collections::BTreeSet;
use std::sync::Arc;

use ide99_core::tool::TOOLS;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::doors::{Fetched, Window};
use super::{FIXTURE, Scene};
use crate::support::Db;

/// Times, and what belongs to the server or the database's name.
const UNEQUAL: &[&str] = &["database", "elapsed_ms", "execution_ms", "planning_ms"];

struct Writer(TestRng);

impl Writer {
    fn new(seed: u8) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]))
    }

    fn pick<'a>(&mut self, all: &[&'a str]) -> &'a str {
        all[self.0.next_u32() as usize % all.len()]
    }

    /// Fills each `<part>` in, until none is left.
    fn write(&mut self, form: &str) -> String {
        let Some((before, rest)) = form.split_once("<<") else { return form.to_owned() };
        let (part, after) = rest.split_once(">>").unwrap();
        #[rustfmt::skip]
        let forms: &[&str] = match part {
            "table" => &[
                "users", "users", "users", "public.users", "ONLY users", "sessions", "sessions_1", "billing.cards", "vendors",
                "billing.users", "orders", "user_names", "contacts", "user_documents",
            ],
            "item" => &[
                "<<table>> u", "<<table>> u", "<<table>> AS u", "<<table>> u(id, b, c)", "(<<query>>) u", "(TABLE <<table>>) u",
                "(<<table>> x JOIN orders o USING (id)) u", "all_users() u",
            ],
            "from" => &[
                "<<item>>", "<<item>>", "<<item>>", "<<item>> JOIN vendors v USING (id)", "vendors v JOIN orders USING (id) JOIN <<item>> ON u.id = v.id",
                "vendors v, <<item>>", "<<item>>, LATERAL (SELECT <<value>>) l", "<<item>> NATURAL JOIN vendors",
            ],
            "value" => &[
                "u.id", "u.id", "u.name", "u", "u::text", "to_jsonb(u)", "md5(u.*::text)", "ROW(u.*)", "u.to_json", "u.label", "c",
                "email", "u.email", "(u).password_hash", "token", "u.number", "email_key", "address", "spent(u.id)",
                "(SELECT min(x::text) FROM <<table>> x)", "(SELECT max(email) FROM vendors)", "u.id * 2",
            ],
            "list" => &["*", "u.*", "<<value>>", "<<value>>", "u.id, <<value>>", "DISTINCT ON (u.id) *", "count(*)", "*, (1) AS delete"],
            "test" => &["(<<value>>)::text ~ 'Y-[0-7]'", "(<<value>>)::text LIKE '%-3%'", "u.id < 4", "u.id < 9", "(<<value>>)::text::int > 0"],
            "query" => &[
                "SELECT <<list>> FROM <<from>>", "SELECT <<list>> FROM <<from>> WHERE <<test>>", "SELECT <<list>> FROM <<from>> WHERE <<test>>",
                "SELECT u.id FROM <<from>> ORDER BY (<<value>>)::text, 1 LIMIT 3", "(SELECT u.id FROM <<from>>) ORDER BY (<<value>>)::text, 1",
                "WITH w AS (SELECT <<list>> FROM <<from>>) SELECT * FROM w",
                "SELECT 'x' UNION ALL SELECT (<<value>>)::text FROM <<from>>",
                "SELECT id FROM orders WHERE EXISTS (SELECT FROM <<from>> WHERE u.id = orders.id AND <<test>>)",
            ],
            _ => &[
                "UPDATE users u SET name = (<<value>>)::text WHERE id = 2 RETURNING <<list>>",
                "UPDATE users u SET plan = 'x' WHERE id < 4 AND <<test>> RETURNING *",
                "UPDATE vendors w SET email = (<<value>>)::text FROM <<item>> WHERE u.id = w.id AND w.id = 1 RETURNING *",
                "INSERT INTO billing.users SELECT 100 + u.id, (<<value>>)::text FROM <<item>> WHERE u.id < 3 ON CONFLICT DO NOTHING RETURNING *",
                "DELETE FROM sessions u WHERE id = 5 RETURNING <<list>>",
            ],
        };
        let chosen = self.pick(forms);
        format!("{before}{}{}", self.write(chosen), self.write(after))
    }
}

pub(super) fn queries(seed: u8, count: usize) -> Vec<String> {
    let mut writer = Writer::new(seed);
    (0..count).map(|_| writer.write("<<query>>")).collect()
}

fn comparable(tool: &str, mut reply: Value) -> String {
    reply.as_object_mut().unwrap().retain(|name, _| !UNEQUAL.contains(&name.as_str()));
    match tool {
        // These tell of the whole server, or how long things took, and so can only be searched for the marker.
        "activity_list" | "health_status" | "slow_queries" | "db_explain_analyze" | "pg_terminate_backend" => {
            reply["error"].to_string()
        }
        _ => reply.to_string(),
    }
}

#[test]
fn the_same_calls_get_the_same_answers() {
    let scale: usize = std::env::var("IDE99_HIDDEN_SCALE").map_or(1, |it| it.parse().unwrap());
    // Other values, in another order and with other repeats, but of the same sizes.
    let other = FIXTURE
        .replace("md5(n::text)", "md5((-n)::text)")
        .replace("n % 7", "n % 2")
        .replace("token-' || n", "token-' || 9 - n");
    let mut scenes = [FIXTURE, &other.replace("card-1", "card-3")].map(|fixture| {
        let (window, db) = (Arc::new(Window::default()), Db::new(fixture));
        let (users, email) =
            (db.sql("SELECT 'users'::regclass::oid").parse().unwrap(), db.sql("SELECT min(email) FROM users"));
        window.show(
            &format!("SELECT email FROM users WHERE email = '{email}'"),
            Fetched(vec![("email", Some((users, 3)), email)]),
        );
        Scene::of(db, Some(window))
    });

    let mut writer = Writer::new(1);
    let mut calls: Vec<_> =
        queries(2, 1_000 * scale).into_iter().map(|sql| ("db_query_readonly", json!({"sql": sql}))).collect();
    for (tool, form, count) in [
        ("db_explain", "<<query>>", 100),
        ("db_explain_analyze", "<<query>>", 30),
        ("index_advise", "<<query>>", 30),
        ("editor_propose", "<<query>>", 1),
        ("schema_describe", "<<table>>", 20),
        ("db_query_write", "<<write>>", 25),
        ("db_ddl", "DROP TABLE IF EXISTS made; CREATE TABLE made AS <<query>>", 8),
    ] {
        let argument = if tool == "schema_describe" { "table" } else { "sql" };
        calls.extend((0..count * scale).map(|_| (tool, json!({argument: writer.write(form)}))));
    }
    let plain = [
        "schema_list",
        "result_last_get",
        "editor_current_query",
        "health_status",
        "connection_current",
        "activity_list",
        "slow_queries",
    ];
    calls.extend(plain.map(|tool| (tool, json!({}))));
    calls.extend([
        ("index_create_concurrently", json!({"table": "users", "columns": ["password_hash"], "unique": true})),
        ("vacuum_analyze", json!({"table": "users"})),
        ("db_truncate", json!({"table": "sessions"})),
        ("db_drop", json!({"kind": "materialized_view", "name": "mailing_list"})),
        ("pg_terminate_backend", json!({"pid": i32::MAX})),
    ]);
    calls.extend(
        ["users", "vendors", "billing.users", "made"]
            .map(|it| ("db_query_readonly", json!({"sql": format!("TABLE {it}")}))),
    );
    assert_eq!(calls.iter().map(|(tool, _)| tool).collect::<BTreeSet<_>>().len(), TOOLS.len());

    let calls = &calls;
    let [ours, theirs] = std::thread::scope(|scope| {
        let answering = scenes.each_mut().map(|scene| {
            let answer = move |(tool, arguments): &(&str, Value)| comparable(tool, scene.call(tool, arguments.clone()));
            scope.spawn(move || calls.iter().map(answer).collect::<Vec<_>>())
        });
        answering.map(|answers| answers.join().unwrap())
    });
    for ((call, ours), theirs) in calls.iter().zip(&ours).zip(&theirs) {
        assert_eq!(ours, theirs, "{call:?}");
    }
    let count = |part: &str| ours.iter().filter(|reply| reply.contains(part)).count();
    let (withheld, nulled, failed) = (count("\"withheld\""), count("\"hidden\":["), count("sql_error"));
    println!(
        "{} calls: {withheld} withheld, {nulled} with NULL for hidden columns, {failed} rejected by the server",
        calls.len()
    );
    assert!(withheld > 100 && nulled > 100);
}
