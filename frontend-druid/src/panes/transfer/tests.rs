//! Imports, dumps and restores, by keys and clicks, on a real database.

use crate::tests::live::Live;

const PRICES: &str =
    "CREATE TABLE prices (id int PRIMARY KEY, \"Unit price\" numeric CHECK (\"Unit price\" > 0), day date, note text)";

fn import(live: &mut Live, command: &str, name: &str, bytes: &[u8]) {
    std::fs::write(live.dir.path().join(name), bytes).unwrap();
    live.command(command);
    live.choose_file(name);
}

fn set(live: &mut Live, button: &str, choice: &str) {
    live.click(button);
    live.choose(choice);
    live.settle();
}

#[test]
fn a_spreadsheets_file_becomes_a_new_table_once_its_encoding_and_its_doubts_are_settled() {
    let mut live = Live::on("");
    let file = b"Report;;;\r\n;;;\r\nCode;Amount;Day;Caf\xe9\r\n007;1.234;01/02/2024;cr\xe8me\r\n;;;\r\n12;5;03/04/2024;\"a;\r\nb\"\r\n";
    import(&mut live, "Import a CSV file", "My Report.csv", file);
    live.assert_shows(&["Line 3 is not UTF-8 text"]);
    set(&mut live, "UTF-8", "1252");
    live.assert_shows(&["Line 4 has “1.234”"]);
    live.press_keys("ctrl+enter");
    set(&mut live, "Numbers: Not chosen", "comma");
    live.assert_shows(&["Line 4 has “01/02/2024”"]);
    set(&mut live, "Dates: Not chosen", "Day, month");
    set(&mut live, "numeric", "integer");
    live.press_keys("tab");
    live.write("amount");
    live.press_keys("ctrl+enter");
    live.assert_shows(&["Imported 2 rows into public.my_report"]);
    let expected = r#"{"Code":"007","amount":1234,"Day":"2024-02-01","Café":"crème"}{"Code":"12","amount":5,"Day":"2024-04-03","Café":"a;\r\nb"}"#;
    assert_eq!(live.sql("SELECT string_agg(to_json(t)::text, '') FROM my_report t"), expected);
    assert_eq!(live.grid().len(), 2);
}

#[test]
fn a_bad_row_names_its_line_and_column_and_nothing_is_loaded() {
    let mut live = Live::on(PRICES);
    live.open("prices");
    let good: String = (1..=20_000).map(|id| format!("x,{id},1.5\n")).collect();
    let cases = [
        ("y,20001,abc", "Line 20006, column 3 (Unit price): invalid input syntax"),
        ("y,20001,-1", "Line 20006: new row for relation"),
        ("y,7,1", "Line 20006: duplicate key"),
        ("y,20001", "Line 20006 has 2 values"),
        ("\"y,20001,1", "Line 20006: a quote is not closed"),
    ];
    for (bad, says) in cases {
        import(
            &mut live,
            "Import into this table",
            "p.csv",
            format!("NOTE,id,unit_price\n\n\"a\nb\",0,1\n{good}\n{bad}\n").as_bytes(),
        );
        live.press_keys("ctrl+enter");
        live.assert_shows(&[says]);
        live.keys("esc");
        assert_eq!(live.sql("SELECT count(*) FROM prices"), "0");
    }
    import(&mut live, "Import into this table", "p.csv", b"cost,id\n2.5,1.00\n");
    set(&mut live, "Left out", "Unit price");
    live.press_keys("ctrl+enter");
    assert_eq!(live.grid(), ["1|2.5|NULL|NULL"]);
}

#[test]
fn what_is_exported_comes_back_the_same() {
    let mut live = Live::on(
        r#"CREATE TABLE first (id int PRIMARY KEY, v text, j jsonb, a int[], b bytea, t timestamptz); CREATE TABLE second (LIKE first);
           INSERT INTO first SELECT n, v, '{"a": "\\"}', '{1,NULL}', '\x00', now()
           FROM unnest(ARRAY['', NULL, 'NULL', '\.', '\N', ' a ', E'"\t,\r\n;', 'я']) WITH ORDINALITY u(v, n)"#,
    );
    live.open("first");
    live.command("Export as CSV with exact values");
    live.choose_file("first.csv");
    live.open("second");
    live.command("Import into this table");
    live.choose_file("first.csv");
    live.press_keys("ctrl+enter");
    assert_eq!(live.sql("SELECT count(*) FROM (TABLE first INTERSECT TABLE second) same"), "8");
}

#[test]
fn an_import_can_be_set_aside_and_cancelled() {
    let mut live = Live::on(&format!(
        "{PRICES}; CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(600); RETURN NEW; END $$;
         CREATE TRIGGER slow BEFORE INSERT ON prices FOR EACH ROW WHEN (NEW.id = 2) EXECUTE FUNCTION slow()"
    ));
    live.open("prices");
    import(&mut live, "Import into this table", "p.csv", b"id\n1\n2\n");
    live.keys("ctrl+enter");
    live.until(|live| live.text().contains("2 rows · 100%"));
    live.keys("enter ctrl+q");
    live.assert_shows(&["It will be rolled back"]);
    live.keys("esc");
    live.click("Show");
    live.press_keys("esc");
    live.assert_shows(&["Nothing was loaded. Cancelled."]);
    assert_eq!(live.sql("BEGIN; LOCK prices; SELECT count(*) FROM prices"), "0");
}

#[test]
fn a_dump_is_restored_whole_or_not_at_all() {
    let mut live = Live::on(r#"CREATE TABLE "a*" AS SELECT 'я' AS v; CREATE TABLE ab AS SELECT 2 AS v"#);
    live.command("Dump the database");
    live.choose_file("all.dump");
    live.open("a*");
    live.command("Dump the selected table");
    let plain = std::fs::read_to_string(live.choose_file("one.sql")).unwrap();
    assert!(plain.contains('я') && !plain.contains("public.ab"), "{plain}");

    live.sql(r#"DROP TABLE "a*"; DELETE FROM ab"#);
    live.command("Restore a dump");
    live.choose_file("all.dump");
    live.press_keys("ctrl+enter");
    live.assert_shows(&["Nothing was loaded", "already exists"]);
    assert_eq!(live.sql(r#"SELECT to_regclass('"a*"') IS NULL"#), "t");
    live.click("Drop and replace what exists");
    live.press_keys("ctrl+enter");
    assert_eq!((live.grid(), live.sql("TABLE ab")), (vec!["я".into()], "2".into()));

    live.command("Restore a dump");
    live.choose_file("one.sql");
    live.press_keys("ctrl+enter");
    live.assert_shows(&["This dump is plain SQL"]);
}
