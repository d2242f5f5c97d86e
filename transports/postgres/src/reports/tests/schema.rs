//! `schema_list` and `schema_describe`.

use std::process::Command;

use super::*;

const SCHEMA: &str = include_str!("schema.sql");

fn dump(database: &str) -> String {
    let output =
        Command::new(SERVER.bin_dir().join("pg_dump")).args(["-s", "-d", &SERVER.url(database)]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    // Newer releases frame the dump with a random key.
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .filter(|line| !line.starts_with('\\'))
        .collect::<Vec<_>>()
        .join("\n")
}

#[tokio::test]
async fn the_ddl_recreates_what_pg_dump_sees() {
    let session = database("original", SCHEMA).await;
    let newer = [
        (14, "ALTER TABLE notes ADD body text COMPRESSION pglz"),
        (15, "ALTER TABLE notes ADD UNIQUE NULLS NOT DISTINCT (day)"),
        (
            18,
            "ALTER TABLE notes ADD v int GENERATED ALWAYS AS (id + 1) VIRTUAL, ADD CONSTRAINT dated NOT NULL day NOT VALID",
        ),
    ];
    for (_, change) in newer.iter().filter(|(version, _)| session.major_version() >= *version) {
        SERVER.psql("original", change).unwrap();
    }
    let mut script =
        "CREATE SCHEMA \"Склад\"; CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER far FOREIGN DATA WRAPPER nowhere;"
            .to_owned();
    let names = "mood positive pair span touch twice total countdown Склад.Товары events notes base heir empty recent counted remote";
    for name in names.split(' ') {
        script += &whole_ddl(&session, &Name::as_spelled(name)).await;
    }
    database("copy", &script).await;
    let (original, copy) = (dump("original"), dump("copy"));
    assert_eq!(original.lines().zip(copy.lines()).find(|(a, b)| a != b), None, "{script}");
    assert_eq!(original.len(), copy.len());

    let partition = whole_ddl(&session, &Name::as_spelled("events_rest")).await;
    SERVER.psql("copy", &format!("DROP TABLE notes, events_rest; {partition}")).unwrap();
    assert!(dump("copy").contains("ATTACH PARTITION public.events_rest DEFAULT"));
}

#[tokio::test]
async fn a_description_lists_what_belongs_to_a_table() {
    let session = database("described", SCHEMA).await;
    let goods = report(&session, describing("товары")).await;
    assert_eq!((&goods["name"], &goods["comment"]), (&json!("\"Склад\".\"Товары\""), &json!("It's\na \\ table")));
    assert_eq!(goods["columns"][0], json!({"name": "id", "type": "integer", "not_null": true, "identity": "always"}));
    assert_eq!(goods["columns"][2]["enum_labels"], json!(["calm", "it's fine"]));
    assert_eq!(goods["columns"][5]["generated"], "public.twice(id)");
    assert_eq!(each(&goods["referenced_by"], "table"), json!(["public.events"]));
    assert_eq!(each(&goods["triggers"], "state"), json!(["always", "disabled"]));
    assert_eq!(each(&goods["policies"], "name"), json!(["Only cheap", "everyone"]));
    assert_eq!(goods["indexes"].as_array().unwrap().len(), 4);

    let events = report(&session, describing("events")).await;
    assert_eq!(
        each(&events["partitions"], "name"),
        json!(["public.events_old", "public.events_rest", "public.events_old_0"])
    );
    assert_eq!((&events["estimated_rows"], &events["used_by_views"]), (&json!(50), &json!(["public.recent"])));
    assert_eq!(
        each(&report(&session, describing("notes")).await["constraints"], "name"),
        json!(["notes_event_day_fkey"])
    );
    assert_eq!(each(&report(&session, describing("events_rest")).await["triggers"], "name"), json!(["touched"]));
    assert_eq!(each(&report(&session, describing("twice")).await["signatures"], "returns"), json!(["integer", "text"]));
}

#[tokio::test]
async fn a_name_resolves_as_in_sql_or_gets_its_candidates() {
    let script = r#"CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.items (); CREATE TABLE b.items (); CREATE TABLE b.users ();
        CREATE TABLE users (); CREATE TABLE "Users" (); CREATE TABLE "a.b" (); CREATE TABLE a.columns (); CREATE TABLE a.lower ()"#;
    let session = database("names", script).await;
    for (typed, found) in [
        ("users", "public.users"),
        ("Users", "public.\"Users\""),
        ("B.USERS", "b.users"),
        ("\"a.b\"", "public.\"a.b\""),
        ("columns", "a.columns"),
        ("lower", "a.lower"),
        ("pg_am", "pg_catalog.pg_am"),
    ] {
        assert_eq!(report(&session, describing(typed)).await["name"], found);
    }
    for (typed, words) in [
        ("items", "it could be a.items, b.items"),
        ("itmes", "Did you mean a.items, b.items?"),
        ("a.users", "b.users"),
        ("x'; DROP TABLE users; --", "No name is like it"),
    ] {
        let failure = try_report(&session, describing(typed)).await.unwrap_err();
        assert!(failure.message.contains(words), "{failure}");
    }
}

#[tokio::test]
async fn a_list_folds_partitions_and_filters() {
    let session = database("listed", SCHEMA).await;
    let all = report(&session, listing(None, None, None)).await;
    assert_eq!(
        each(&all["rows"], 1),
        json!(["base", "counted", "empty", "events", "heir", "notes", "recent", "remote", "Товары"])
    );
    assert_eq!(all["rows"][3], json!(["public", "events", "table", "50", "2 partitions", null]));
    assert_eq!(all["rows"][8][5], "It's\na \\ table");
    for (asked, names) in [
        (listing(Some("склад"), None, Some("ТОВ")), json!(["Товары"])),
        (listing(None, Some("table"), Some("e*")), json!(["empty", "events"])),
        (listing(None, None, Some("_")), json!([])),
        (listing(None, Some("type"), None), json!(["mood", "pair", "positive", "span"])),
        (listing(None, Some("function"), Some("t%")), json!(["total", "touch", "twice", "twice"])),
        (listing(None, Some("schema"), None), json!(["public", "Склад"])),
        (listing(Some("pg_catalog"), None, Some("pg_amop")), json!(["pg_amop"])),
    ] {
        assert_eq!(each(&report(&session, asked).await["rows"], 1), names);
    }
    assert!(
        try_report(&session, listing(Some("pubilc"), None, None))
            .await
            .unwrap_err()
            .message
            .contains("Did you mean public?")
    );
}

#[tokio::test]
async fn pages_join_up_to_the_whole() {
    let script = r"SELECT format('CREATE TABLE t%s ()', n) FROM generate_series(100, 399) n \gexec
        SELECT format('CREATE TABLE wide (%s)', string_agg(format('колонка_%s text DEFAULT ''\', n) || '''', ','))
        FROM generate_series(1, 400) n \gexec
        SELECT format('COMMENT ON TABLE wide IS %L', repeat('long ', 3000)) \gexec";
    let session = database("paged", script).await;
    let pages = async |ask: &dyn Fn(Page) -> Report| {
        let (mut pages, mut next) = (Vec::new(), Some(0));
        while let Some(offset) = next {
            let page = report(&session, ask(Page { offset: offset as usize, ..Page::default() })).await;
            next = page["next_offset"].as_u64();
            assert_eq!(page["truncated"], next.is_some());
            pages.push(page);
        }
        assert!(pages.len() > 1);
        Value::Array(pages)
    };
    let items = |pages: &Value, list| {
        each(pages, list).as_array().unwrap().iter().filter_map(Value::as_array).flatten().cloned().collect::<Value>()
    };
    let text = |pages: &Value, field| {
        each(pages, field).as_array().unwrap().iter().filter_map(Value::as_str).collect::<String>()
    };

    let listed = pages(&|page| Report::SchemaList {
        listing: ide99_core::Listing { pattern: Some("t".into()), ..Default::default() },
        page,
    })
    .await;
    assert_eq!(each(&items(&listed, "rows"), 1), (100..400).map(|n| format!("t{n}")).collect::<Value>());
    assert_eq!(listed[0]["total"], 300);

    let wide = Name::as_spelled("wide");
    let described = pages(&|page| Report::SchemaDescribe { name: wide.clone(), page }).await;
    assert_eq!(
        each(&items(&described, "columns"), "name"),
        (1..=400).map(|n| format!("колонка_{n}")).collect::<Value>()
    );
    assert_eq!(text(&described, "ddl"), whole_ddl(&session, &wide).await);
    assert_eq!(text(&described, "comment"), "long ".repeat(3000));
}

#[test]
fn an_item_larger_than_a_page_is_cut_and_flagged() {
    let huge = json!({"comment": "é".repeat(50_000), "labels": vec!["label"; 5000]});
    let page = crate::reports::document::Document::new(json!({})).list("columns", [huge]).page(Page::default());
    assert!(
        page.chars().count() <= 8000 && page.starts_with(r#"{"truncated":true,"note":"Values that end in …"#),
        "{page}"
    );
}

async fn whole_ddl(mut session: &Session, name: &Name) -> String {
    let asked = Report::SchemaDescribe { name: name.clone(), page: Page { max_chars: usize::MAX, ..Page::default() } };
    let answer: Value = serde_json::from_str(&crate::reports::run(&mut session, &asked).await.unwrap()).unwrap();
    answer["ddl"].as_str().unwrap().to_owned()
}
