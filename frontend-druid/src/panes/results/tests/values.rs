use super::Live;
use crate::widgets::Role;

#[test]
fn a_row_of_any_types_is_found_again_and_only_the_edited_cell_changes() {
    let mut live = Live::on(
        r#"CREATE TYPE pair AS (a int, b text); CREATE TYPE mood AS ENUM ('a b'); CREATE DOMAIN feeling AS mood;
           CREATE DOMAIN code AS char(4); CREATE EXTENSION citext;
           CREATE TABLE "all $1" (v text, "select" citext, k float8, PRIMARY KEY ("select", k), j json, jb jsonb, x xml, p point, r pair,
               e pair, f feeling, c code, b bytea, m money, i interval, t timestamptz, bits bit(3), n numeric, arr text[], ip inet, ok bool);
           INSERT INTO "all $1" VALUES ('', 'Key', 0.1, '{"a" : 1e400}', '[1.10]', '<a/>', '(1,2)', (1, 'x"'), (NULL, NULL), 'a b', 'ab',
               '\x00ff', 1234.5, '1 mon -1 s', now(), '101', 'NaN', '{{a,NULL},{"",b}}', '10.0.0.1', true)"#,
    );
    let rest = r#"SELECT to_jsonb(t)::text, r, e FROM "all $1" t"#;
    let before = live.sql(rest);
    live.open("all $1");
    live.enter("$2; --");
    live.submit();
    assert_eq!(live.sql(rest), before.replace(r#""v": """#, r#""v": "$2; --""#));

    live.command("Copy as INSERT");
    let (edited, insert) = (live.sql(rest), live.clipboard());
    live.press_keys("delete");
    live.submit();
    live.sql(&insert);
    assert_eq!(live.sql(rest), edited);

    live.press_keys("f5 delete");
    live.sql(r#"UPDATE "all $1" SET "select" = 'KEY'"#);
    live.submit();
    live.assert_shows(&["now has select = KEY"]);
}

#[test]
fn json_folds_gives_its_path_and_is_checked_before_it_is_staged() {
    let text = r#"{"z": 12345678901234567890.10, "it's": [1, {"deep": true}], "a": 1}"#;
    let mut live = Live::on(&format!(
        r#"CREATE TABLE docs ("Doc" json, id int PRIMARY KEY); INSERT INTO docs VALUES ($${text}$$, 1)"#
    ));
    live.open("docs");
    live.press_keys("ctrl+i");
    live.click("deep");
    live.click("Copy path");
    let path = live.clipboard();
    assert_eq!(live.sql(&format!("SELECT {path} FROM docs")), "true");
    live.click("it's");
    assert!(!live.text().lines().any(|line| line == "deep"));
    live.click("Text");
    live.assert_shows(&[r#"  "z": 12345678901234567890.10,"#]);

    live.command("Focus results");
    live.enter("{\"a\": }");
    live.assert_shows(&["This is not JSON"]);
    assert_eq!((live.workspace.model.staged.len(), live.focused().value.as_deref()), (0, Some("{\"a\": }")));
    live.write(&text.replace("true", "false"));
    live.press_keys("enter");
    live.submit();
    assert_eq!(live.sql(r#"SELECT "Doc" FROM docs"#), text.replace("true", "false"));
}

#[test]
fn an_array_is_edited_as_a_list_text_as_lines_and_a_boolean_by_choice() {
    let mut live = Live::on(
        r#"CREATE TABLE things (tags text[], body text, ok bool, id int PRIMARY KEY); INSERT INTO things VALUES ('{"a,b",NULL}', NULL, true, 1)"#,
    );
    live.open("things");
    live.press_keys("shift+f2");
    assert_eq!(live.focused().value.as_deref(), Some("a,b\nNULL"));
    live.press_keys("ctrl+end shift+enter c enter right f2 enter");
    live.assert_shows(&["1 row is changed"]);
    assert!(live.grid()[0].ends_with("|NULL|t|1"), "an untouched editor leaves NULL alone");
    live.press_keys("f2 a shift+enter b enter right f2");
    live.choose("f");
    assert_eq!(live.focused().role, Role::Grid);
    live.submit();
    assert_eq!(
        live.sql("SELECT to_json(things) FROM things"),
        r#"{"tags":["a,b",null,"c"],"body":"a\nb","ok":false,"id":1}"#
    );
}

#[test]
fn bytes_are_shown_as_hex_and_go_to_and_from_a_file() {
    let mut live =
        Live::on(r"CREATE TABLE blobs (data bytea, id int PRIMARY KEY); INSERT INTO blobs VALUES ('\x4100ff', 1)");
    live.open("blobs");
    live.press_keys("ctrl+i");
    live.assert_shows(&["3 bytes", "00000  41 00 ff"]);
    live.command("Save the value to a file");
    assert_eq!(std::fs::read(live.choose_file("out.bin")).unwrap(), b"A\0\xff");
    live.enter("41 0");
    live.assert_shows(&["pairs of hex digits"]);
    live.keys("esc");

    std::fs::write(live.dir.path().join("in.bin"), (0..=255).collect::<Vec<u8>>().repeat(400)).unwrap();
    live.command("Load the value from a file");
    live.choose_file("in.bin");
    live.submit();
    assert_eq!(live.sql("SELECT length(data), get_byte(data, 102399) FROM blobs"), "102400|255");
}
