//! An agent that meets a schema for the first time.

use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, assert_contains, audit_lines};

const SCHEMA: &str = r#"
    CREATE TABLE customers (id bigint PRIMARY KEY, "eMail" varchar(80) UNIQUE, api_key text, since timestamptz NOT NULL DEFAULT now());
    COMMENT ON COLUMN customers.since IS 'First purchase';
    CREATE TABLE "Orders" (id int PRIMARY KEY, customer_id bigint REFERENCES customers, total numeric);
    CREATE INDEX ON "Orders" (total);
    CREATE SCHEMA billing; CREATE TABLE billing.invoices (order_id int REFERENCES "Orders");
    CREATE SCHEMA archive; CREATE TABLE archive.notes (); CREATE TABLE billing.notes ();
    CREATE VIEW keys AS SELECT id, api_key AS key FROM customers;"#;

fn cells(listed: &Value, column: usize) -> Vec<&str> {
    listed["rows"]
        .as_array()
        .unwrap_or_else(|| panic!("{listed}"))
        .iter()
        .map(|row| row[column].as_str().unwrap_or_default())
        .collect()
}

#[test]
fn one_call_gives_every_table_with_its_columns_and_keys() {
    let db = Db::new(SCHEMA);
    let mut agent = Agent::serve(&db.url());
    let overview = agent.call("schema_list", json!({"columns": true, "pattern": "*s"}));
    assert_eq!(
        cells(&overview, 4),
        [
            "",
            r#"order_id integer -> public."Orders".id"#,
            "",
            "id integer PK, customer_id bigint -> customers.id, total numeric",
            r#"id bigint PK, "eMail" varchar(80) UNIQUE, api_key text HIDDEN, since timestamptz"#,
            "id bigint, key text HIDDEN",
        ]
    );
    let second = agent.call("schema_list", json!({"columns": true, "pattern": "*s", "offset": 3, "max_rows": 1}));
    assert_eq!(cells(&second, 4), cells(&overview, 4)[3..4]);
    for (pattern, found) in [("MAIL", "customers.eMail"), ("purchase", "customers.since"), ("orders.t", "Orders.total")]
    {
        assert_eq!(cells(&agent.call("schema_list", json!({"kind": "column", "pattern": pattern})), 1), [found]);
    }
    assert_eq!(cells(&agent.call("schema_list", json!({"kind": "column", "pattern": "api"})), 4), ["text HIDDEN"]);
    let current = agent.call("connection_current", json!({}));
    assert_eq!(json!([current["read_only"], current["connections"][0]["read_only"]]), json!([true, true]));
}

#[test]
fn several_tables_are_described_in_brief_and_long_lists_come_last() {
    let db = Db::new(SCHEMA);
    db.sql(
        "SELECT format('CREATE TABLE r%s (c bigint REFERENCES customers)', n) FROM generate_series(1, 150) n \\gexec",
    );
    let mut agent = Agent::serve(&db.url());
    let several =
        agent.call("schema_describe", json!({"tables": ["customers", "orders", "custmers", "invoices", "keys"]}));
    let [customers, orders, unknown, invoices, keys] = &several["tables"].as_array().unwrap()[..] else {
        panic!("{several}")
    };
    let columns = [
        "id bigint NOT NULL",
        r#""eMail" varchar(80)"#,
        "api_key text HIDDEN",
        "since timestamptz NOT NULL DEFAULT now() -- First purchase",
    ];
    assert_eq!(json!([customers["columns"], customers["referenced_by_more"]]), json!([columns, 141]));
    assert_eq!(
        json!([orders["indexes"], invoices["name"], keys["columns"][1]]),
        json!([["(total)"], "billing.invoices", "key text HIDDEN"])
    );
    assert_contains(&unknown["problem"], "public.customers");
    let one = agent.call("schema_describe", json!({"table": "customers"}));
    assert_eq!(
        json!([one["truncated"], one["referenced_by_count"], one["indexes"].as_array().map(Vec::len)]),
        json!([true, 151, 2])
    );
    assert_contains(&one["ddl"], "CREATE TABLE");
    assert_eq!(agent.call("schema_describe", json!({}))["error"], "invalid_arguments");
}

#[test]
fn an_unknown_name_gets_the_near_ones() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    for (tool, sql, near) in [
        ("db_query_readonly", "SELECT 'é', email FROM customers", "eMail"),
        ("db_query_readonly", r#"SELECT o.custom FROM "Orders" o"#, "customer_id"),
        ("db_query_readonly", "SELECT * FROM orders", r#"public.\"Orders\""#),
        ("db_explain", "SELECT * FROM invoice", "billing.invoices"),
        ("index_advise", "SELECT * FROM public.custommers", "public.customers"),
    ] {
        assert_contains(&agent.call(tool, json!({"sql": sql}))["hint"], near);
    }
    let written =
        ide.approve(&mut agent, "db_query_write", json!({"sql": "UPDATE customers SET sinse = now() WHERE id = 1"}));
    assert_contains(&written["hint"], "customers.since");
}

#[test]
fn built_tools_resolve_names_as_describe_does() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    for (tool, arguments, sql) in [
        ("vacuum_analyze", json!({"table": "orders"}), r#"VACUUM (ANALYZE) public."Orders""#),
        (
            "index_create_concurrently",
            json!({"table": "Invoices", "columns": ["order_id"]}),
            "CREATE INDEX CONCURRENTLY ON billing.invoices (order_id)",
        ),
        ("db_truncate", json!({"table": "invoices", "cascade": true}), "TRUNCATE billing.invoices CASCADE"),
        ("db_drop", json!({"kind": "index", "name": "orders_total_idx"}), r#"DROP INDEX public."Orders_total_idx""#),
        ("db_drop", json!({"kind": "view", "name": "keys"}), "DROP VIEW keys"),
    ] {
        let call = agent.start(tool, arguments);
        let dialog = ide.dialog_of(&mut agent, call);
        assert_eq!(dialog.request.sql(), Some(sql));
        ide.allow(&dialog);
        assert_eq!(agent.finish(call)["committed"], true, "{sql}");
        assert!(
            audit_lines(&ide.profile).iter().any(|line| line["sql"] == sql && line["decision"] == "allow"),
            "{sql}"
        );
    }
    assert_contains(&agent.call("db_truncate", json!({"table": "notes"}))["message"], "archive.notes, billing.notes");
    assert_contains(
        &agent.call("db_drop", json!({"kind": "table", "name": "custmers"}))["message"],
        "Did you mean public.customers",
    );
}

#[test]
fn a_line_over_the_limit_is_logged_by_the_window_whichever_way_it_comes() {
    let db = Db::new("");
    let ide = Ide::open(&db.url());
    let mut bridge = crate::support::ide99();
    bridge.arg("--profile").arg(&ide.profile).arg("--mcp-stdio");
    for (mut agent, count) in [(ide.agent(), 1), (Agent::spawn(&mut bridge).greet(), 2)] {
        let reply = agent.request("tools/call", json!({"name": "db_ddl", "arguments": {"sql": "x".repeat(9 << 20)}}));
        assert_contains(&reply["error"]["message"], "8 MiB");
        let line = crate::support::eventually("its line", || ide.log().get(count - 1).cloned());
        assert_eq!(
            json!([line["tool"], line["decision"], line["error"]]),
            json!(["db_ddl", "deny", "invalid_arguments"])
        );
    }
}
