use ide99_core::Environment;
use ide99_profile::SavedConnection;

use super::{CHILDREN, Live, SHOP};
use crate::widgets::Role;

#[test]
fn every_kind_of_change_is_staged_shown_written_together_and_undone() {
    let mut live = Live::with(SHOP, SavedConnection { environment: Environment::Prod, ..SavedConnection::default() });
    let all = "TABLE child ORDER BY id";
    live.open("child");
    let before = live.sql(all);
    live.keys("right");
    live.enter("o'\\я");
    live.press_keys("right ctrl+shift+d right f2");
    live.choose("calm");
    live.press_keys("down delete down ctrl+shift+n ctrl+d home right");
    live.enter("copy");
    live.press_keys("insert");
    live.enter("new");
    live.assert_shows(&["5 rows are changed and not yet submitted"]);
    assert_eq!((live.sql(all), live.shared(1)), (before.clone(), vec!["ann".into(), "bob".into(), "cy".into()]));

    live.palette("Submit changes");
    live.assert_shows(&[
        "PROD",
        r"UPDATE public.child SET name = E'o''\\я', n = DEFAULT, mood = 'calm'",
        "DELETE FROM public.child",
        "INSERT",
    ]);
    live.press_keys("enter");
    assert_eq!(live.sql(all), before, "Enter alone says no");
    live.submit();
    let expected = [r"1|o'\я|7|calm|1|x\y|14", "3|cy|3|NULL|2|z|6", "4|copy|3|NULL|2|z|6", "5|new|7|NULL|NULL|NULL|14"];
    assert_eq!(live.grid(), expected);

    live.until(|live| live.text().contains("Undo…"));
    live.palette("Undo last write");
    live.until(|live| live.text().contains("brings 1 row back"));
    live.keys("ctrl+enter");
    live.until(|live| live.text().contains("Taken back"));
    assert_eq!(live.sql(all), before);
}

#[test]
fn a_row_that_has_changed_stops_the_whole_submit_and_shows_the_other_value() {
    let mut live = Live::on(SHOP);
    live.open("child");
    live.keys("right right shift+down");
    live.enter("9");
    live.sql("UPDATE child SET name = 'rob' WHERE id = 2");
    live.submit();
    assert_eq!(live.sql(CHILDREN), "ann:1 rob:2 cy:3");
    live.assert_shows(&["id = 2 has changed since it was loaded, and now has name = rob"]);
    assert!(live.grid()[1].starts_with("2|rob|9|"));

    live.sql("UPDATE child SET n = 5 WHERE id = 1");
    live.press_keys("f5");
    live.assert_shows(&["now has n = 5", "2 rows are changed"]);
    live.palette("Submit changes");
    live.assert_shows(&["2 of these rows have changed"]);
    live.press_keys("ctrl+enter");
    assert_eq!(live.sql(CHILDREN), "ann:9 rob:9 cy:3");

    live.press_keys("delete");
    live.sql("DELETE FROM child");
    live.press_keys("f5");
    live.submit();
    live.assert_shows(&["is no longer there"]);
    live.click("Take this change back");
    assert!(live.workspace.model.staged.is_empty());
}

#[test]
fn a_server_error_points_at_its_cell_and_the_edits_stay() {
    let mut live = Live::on(SHOP);
    live.open("child");
    let cases = [
        ("toolong\t5", "name: value too long", "toolong"),
        ("ok\tfive", "n: invalid input syntax", "five"),
        ("ok\t-5", "n: new row for relation", "-5"),
        ("bob\t5", "name: duplicate key", "bob"),
    ];
    for (row, says, cell) in cases {
        live.keys("ctrl+home home right");
        live.paste(row);
        live.keys("end");
        live.submit();
        live.assert_shows(&["Nothing was written", says, "1 row is changed"]);
        live.press_keys("ctrl+c");
        assert_eq!((live.clipboard(), live.sql(CHILDREN)), (cell.into(), "ann:1 bob:2 cy:3".into()));
    }
}

#[test]
fn a_result_is_editable_through_aliases_or_says_why_not() {
    let mut live = Live::on(&format!("{SHOP}; CREATE VIEW seen AS TABLE child; CREATE TABLE bare AS SELECT 1 AS v"));
    let cases = [
        ("SELECT n FROM child", "lacks the key"),
        ("SELECT 1", "no column comes from a table"),
        (r#"SELECT id, label FROM child JOIN "Odd ""Parent" USING (a)"#, "several tables"),
        ("SELECT a.id, b.n FROM child a JOIN child b ON b.id = a.id + 1", "reads a table twice"),
        ("TABLE seen", "a view"),
        ("TABLE bare", "has no key"),
        ("UPDATE child SET n = n WHERE id = 1 RETURNING *", "not a plain query"),
        ("SELECT twice, id FROM child", "The server generates twice"),
        ("SELECT n + 1 AS more, id FROM child", "more is computed"),
    ];
    for (sql, says) in cases {
        live.query(sql);
        live.press_keys("f2");
        assert_eq!(live.focused().role, Role::Grid, "{sql}");
        live.assert_shows(&[says]);
    }
    live.query("SELECT c.n AS name, c.id AS n, n * 10 FROM child c WHERE id IN (SELECT 2 FROM child)");
    live.enter("8");
    live.command("Focus editor");
    live.press_keys("ctrl+enter");
    assert_eq!(live.grid(), ["8|2|20"], "the edit outlasts running the query again");
    live.submit();
    assert_eq!((live.grid(), live.sql(CHILDREN)), (vec!["8|2|80".into()], "ann:1 bob:8 cy:3".into()));
}

#[test]
fn in_the_persons_transaction_a_submit_commits_nothing_and_a_failed_one_spoils_nothing() {
    let mut live = Live::on(SHOP);
    live.query("BEGIN; UPDATE child SET n = 4 WHERE id = 3; SELECT n, id FROM child ORDER BY id");
    for value in ["x", "6"] {
        live.enter(value);
        live.submit();
    }
    assert_eq!(
        (live.grid(), live.sql(CHILDREN)),
        (vec!["6|1".into(), "2|2".into(), "4|3".into()], "ann:1 bob:2 cy:3".into())
    );
    live.command("Commit");
    assert_eq!(live.sql(CHILDREN), "ann:6 bob:2 cy:4");
}

#[test]
fn without_a_key_a_row_is_known_by_its_values_and_twins_are_left_alone() {
    let mut live = Live::on(
        "CREATE TABLE bare AS SELECT v, '(1,2)'::point AS p, NULL::json AS j FROM unnest('{a,b,b}'::text[]) v",
    );
    live.open("bare");
    live.enter("c");
    live.submit();
    live.press_keys("delete");
    live.submit();
    live.assert_shows(&["2 rows have these values"]);
    assert_eq!(live.sql("SELECT string_agg(v, '' ORDER BY v) FROM bare"), "bbc");
}

#[test]
fn a_block_is_pasted_as_a_spreadsheet_wrote_it_and_each_step_can_be_taken_back() {
    let mut live = Live::on(
        "CREATE TABLE notes (id serial PRIMARY KEY, body text, n int); INSERT INTO notes VALUES (0, 'old', 0)",
    );
    live.open("notes");
    live.keys("right");
    live.paste("\"two\nlines, \"\"quoted\"\"\"\t1\r\n'=1+1\t\r\n");
    live.paste("a\tb\tc\n");
    live.assert_shows(&["2 rows are changed", "does not fit"]);
    live.submit();
    assert_eq!(
        live.sql("SELECT jsonb_agg(array[body, n::text] ORDER BY id) FROM notes"),
        r#"[["two\nlines, \"quoted\"", "1"], ["=1+1", null]]"#
    );

    live.press_keys("ctrl+home ctrl+c down ctrl+v right");
    live.enter("5");
    live.press_keys("ctrl+backspace up delete ctrl+z");
    live.submit();
    assert_eq!(live.sql("SELECT count(DISTINCT body), count(*), count(n) FROM notes"), "1|2|1");
}

#[test]
fn a_foreign_key_is_picked_whole_from_its_table() {
    let mut live = Live::on(SHOP);
    live.open("child");
    live.press_keys("end left left alt+down");
    assert_eq!(live.grid().len(), 3);
    live.keys("f i r");
    live.settle();
    assert_eq!(live.grid(), ["1|it's|first"]);
    live.press_keys("enter");
    live.submit();
    assert_eq!(live.sql(r#"SELECT a, "b b" FROM child WHERE id = 1"#), "1|it's");
}

#[test]
fn a_click_elsewhere_stages_esc_does_not_and_closing_or_quitting_asks() {
    let mut live = Live::on(SHOP);
    live.open("child");
    live.click("ann");
    let at = live.place("ann");
    live.press(at, 2, false);
    live.keys("x esc");
    assert!(live.workspace.model.staged.is_empty());
    live.keys("f2 y");
    live.click("cy");
    live.settle();
    assert!(live.grid()[0].starts_with("1|y|"));
    for key in ["ctrl+w", "ctrl+q"] {
        live.keys(key);
        live.assert_shows(&["not submitted. They will be lost"]);
        live.keys("enter");
    }
    assert_eq!((live.has_quit(), live.names(Role::Tab).len()), (false, 2));
}

#[test]
fn a_read_only_connection_stages_and_imports_nothing() {
    let mut live = Live::with(SHOP, SavedConnection { read_only: true, ..SavedConnection::default() });
    live.open("child");
    live.workspace.clipboard.put("x");
    live.press_keys("right f2 delete insert ctrl+d ctrl+v ctrl+shift+n");
    live.command("Import into this table");
    live.assert_shows(&["Read-only connection"]);
    assert_eq!((live.workspace.model.staged.len(), live.focused().role), (0, Role::Grid));
}

#[test]
fn a_slow_submit_can_be_cancelled() {
    let slow =
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(600); RETURN NEW; END $$;
        CREATE TRIGGER slow BEFORE UPDATE ON child FOR EACH ROW WHEN (NEW.id = 2) EXECUTE FUNCTION slow()";
    let mut live = Live::on(&format!("{SHOP}; {slow}"));
    live.open("child");
    live.keys("right right shift+down shift+down");
    live.enter("9");
    live.palette("Submit changes");
    live.keys("ctrl+enter");
    live.until(|_| true);
    while live
        .sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()")
        == "0"
    {}
    live.press_keys("esc");
    live.assert_shows(&["Nothing was written", "3 rows are changed"]);
    assert_eq!(live.sql(CHILDREN), "ann:1 bob:2 cy:3");
}
