use std::sync::Arc;

use ide99_core::catalog::{Kind, Object, Query};

use super::*;
use crate::console::Browser;

const EVERY_KIND: &str = r#"
    CREATE SCHEMA "It's"; CREATE ROLE "a role" LOGIN CONNECTION LIMIT 3; GRANT pg_monitor TO "a role"; CREATE EXTENSION hstore;
    SET search_path = "It's";
    CREATE TYPE mood AS ENUM ('ok', 'it''s'); CREATE DOMAIN positive AS int DEFAULT 1 NOT NULL CHECK (VALUE > 0);
    CREATE TABLE "a.B" (id int PRIMARY KEY, gone int, "имя" varchar(9), n positive CONSTRAINT small CHECK (n < 9));
    ALTER TABLE "a.B" DROP gone; CREATE INDEX by_name ON "a.B" (lower("имя")); COMMENT ON INDEX by_name IS 'it''s';
    CREATE VIEW v AS SELECT 1 AS one; CREATE MATERIALIZED VIEW m AS SELECT 1; CREATE SEQUENCE s INCREMENT 5;
    CREATE TABLE events (at date) PARTITION BY RANGE (at); CREATE TABLE events_rest PARTITION OF events DEFAULT;
    CREATE FUNCTION f(a int) RETURNS TABLE (x int) LANGUAGE sql AS 'SELECT 1';
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'; CREATE PROCEDURE p() LANGUAGE sql AS '';
    CREATE TRIGGER touch BEFORE UPDATE ON "a.B" FOR EACH ROW EXECUTE FUNCTION f(); ALTER TABLE "a.B" DISABLE TRIGGER touch;
    CREATE POLICY mine ON "a.B" AS RESTRICTIVE FOR UPDATE TO "a role" USING (id > 0)"#;

fn browser_on(name: &str, setup: &str) -> Browser {
    drop(Person::in_new_database(name, setup));
    Browser::new(connector(&SERVER.url(name)))
}

#[tokio::test]
async fn every_kind_of_object_is_listed_found_and_opens_as_sql_that_runs() {
    let browser = browser_on("tree", EVERY_KIND);
    let catalog = browser.catalog().await.unwrap();
    let listed = |objects: &[Arc<Object>]| {
        objects.iter().map(|it| format!("{:?} {}{}", it.kind, it.name, it.detail)).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(
        listed(catalog.in_schema("It's")),
        "Table a.B, Table events, Function f() → trigger, Function f(a integer) → TABLE(x integer), MaterializedView m, \
         Type moodenum, Procedure p(), Domain positiveinteger, Sequence s, View v"
    );
    assert_eq!(listed(catalog.partitions(catalog.named("events")[0].oid)), "Table events_rest");
    assert_eq!(catalog.search_path, ["pg_catalog", "public"]);
    assert_eq!(
        ["count", "lower", "int4pl", "int4in"].map(|name| catalog.named(name).is_empty()),
        [false, false, true, true]
    );

    let table = browser.definitions(&[catalog.named("a.B")[0].oid]).await.unwrap().remove(0);
    let columns: Vec<_> = table.columns.iter().map(|it| (&*it.name, &*it.type_name, it.is_key)).collect();
    assert_eq!(columns[..2], [("id", "integer", true), ("имя", "character varying(9)", false)]);
    let parts: Vec<_> = table.parts.iter().cloned().map(Arc::new).collect();
    assert_eq!(listed(&parts), "Constraint a.B_pkeyid, Constraint smalln, Index by_name, Trigger touch, Policy mine");
    for (typed, expected) in
        [("ИМ", "Column имяcharacter varying(9)"), ("ab.tch", "Trigger touch"), ("y_n", "Index by_name"), ("%", "")]
    {
        assert_eq!(listed(&browser.find_parts(&Query::new(typed)).await.unwrap()), expected);
    }

    let global = ["It's", "a role", "hstore"]
        .map(|name| catalog.named(name).iter().find(|it| it.schema.is_empty()).unwrap().clone());
    for object in catalog.in_schema("It's").iter().chain(&parts).chain(&global) {
        let source = browser.source(object).await.unwrap();
        if matches!(object.kind, Kind::Table | Kind::MaterializedView) {
            assert!(source.starts_with("CREATE ") && source.contains(&object.spelled()), "{source}");
            continue;
        }
        SERVER.psql("tree", &source).unwrap();
        let parts = browser.definitions(&[table.oid]).await.unwrap()[0].parts.clone();
        let now = parts.iter().find(|it| it.name == object.name).unwrap_or(object);
        assert_eq!(browser.source(now).await.unwrap(), source);
    }
}

#[tokio::test]
async fn a_refresh_reads_only_what_has_changed() {
    let tables: String =
        (0..400).map(|n| format!("CREATE TABLE t{n} (v text) WITH (autovacuum_enabled = off);")).collect();
    let browser =
        browser_on("refreshing", &format!("CREATE TABLE first (); {tables} CREATE SCHEMA a; CREATE TABLE a.last ()"));
    let before = browser.catalog().await.unwrap();
    SERVER.psql("refreshing", "DROP TABLE t399; ALTER SCHEMA a RENAME TO b; CREATE TYPE fresh AS ENUM ()").unwrap();
    let after = browser.catalog().await.unwrap();
    assert_eq!((after.named("t399").len(), &*after.named("last")[0].schema, after.named("fresh").len()), (0, "b", 1));
    // Roles belong to the whole server, so other tests may touch any one range.
    let is_kept = |object: &&Arc<Object>| after.named(&object.name).iter().any(|now| Arc::ptr_eq(now, object));
    assert!(before.all().iter().filter(is_kept).count() > before.all().len() / 3);
}

#[tokio::test]
async fn names_are_read_while_a_table_is_locked() {
    let browser = browser_on(
        "locked_names",
        "CREATE TABLE t (id int PRIMARY KEY DEFAULT 1 CHECK (id > 0)); CREATE INDEX ON t ((id + 1))",
    );
    let holder = connector(&SERVER.url("locked_names")).connect().await.unwrap();
    holder.client().batch_execute("BEGIN; LOCK t").await.unwrap();
    let oid = browser.catalog().await.unwrap().named("t")[0].oid;
    assert_eq!(browser.definitions(&[oid]).await.unwrap()[0].parts.len(), 3);
}

#[tokio::test]
async fn nothing_is_underlined_in_the_servers_own_views_until_a_name_is_misspelt() {
    let browser = browser_on("underlining", "");
    let mut names = ide99_core::catalog::Names::default();
    names.take_catalog(browser.catalog().await.unwrap());
    let tables: Vec<_> = names.catalog.all().iter().filter(|it| it.kind.is_relation()).map(|it| it.oid).collect();
    browser.definitions(&tables).await.unwrap().into_iter().for_each(|table| names.take_definition(table));
    let views = SERVER.psql("underlining", "SELECT definition FROM pg_views").unwrap();
    let (mut misspelt, mut found) = (0, 0);
    for view in ide99_core::sql::split(&views).into_iter().map(|span| &views[span]) {
        let unknown = |sql: &str| ide99_core::assist::check(sql, &names).unknown;
        assert_eq!(unknown(view), [], "{view}");
        let wrong = view.replacen(".relname", ".relnme", 1);
        misspelt += usize::from(wrong != view);
        found += usize::from(!unknown(&wrong).is_empty());
    }
    assert!(misspelt > 30 && found * 10 >= misspelt * 9, "{found} of {misspelt}");
}
