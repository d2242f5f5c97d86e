use super::*;
use crate::console::{Browser, RelationKind};

#[tokio::test]
async fn the_tree_and_completions_show_odd_names_as_they_are() {
    let setup = r#"CREATE SCHEMA "It's"; CREATE TABLE "It's"."a.B" (id int PRIMARY KEY, gone int, "имя" varchar(9));
        ALTER TABLE "It's"."a.B" DROP gone; CREATE VIEW "It's".v AS SELECT 1 AS one;
        CREATE FUNCTION mine() RETURNS int LANGUAGE sql AS 'SELECT 1'"#;
    drop(Person::in_new_database("tree", setup));
    let browser = Browser::new(connector(&SERVER.url("tree")));
    assert_eq!(browser.schemas().await.unwrap(), ["It's", "public", "information_schema", "pg_catalog"]);
    let relations = browser.relations("It's").await.unwrap();
    let relations: Vec<_> = relations.iter().map(|it| (it.name.as_str(), it.kind)).collect();
    assert_eq!(relations, [("a.B", RelationKind::Table), ("v", RelationKind::View)]);
    let columns = browser.columns("It's", "a.B").await.unwrap();
    let columns: Vec<_> = columns.iter().map(|it| (it.name.as_str(), it.type_name.as_str(), it.primary_key)).collect();
    assert_eq!(columns, [("id", "integer", true), ("имя", "character varying(9)", false)]);
    assert_eq!(browser.indexes("It's", "a.B").await.unwrap()[0].name, "a.B_pkey");
    assert!(browser.describe("It's", "a.B").await.unwrap().ddl.contains(r#"CREATE TABLE "It's"."a.B""#));

    let completions = browser.completions().await.unwrap();
    assert_eq!(completions.search_path, ["pg_catalog", "public"]);
    assert_eq!(completions.relations.iter().find(|(it, _)| it.name == "a.B").unwrap().1.len(), 2);
    let offers = |name| completions.routines.iter().any(|routine| routine.name == name);
    assert_eq!(["mine", "count", "lower", "int4pl", "int4in"].map(offers), [true, true, true, false, false]);
}
