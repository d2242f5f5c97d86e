use super::{Live, SHOP};
use crate::widgets::{Point, Role};

fn to_the_end(live: &mut Live) -> Vec<String> {
    (0..4).for_each(|_| live.press_keys("ctrl+down"));
    live.shared(0)
}

#[test]
fn pages_give_every_row_once_in_the_servers_order_whatever_is_sorted_by() {
    let mut live = Live::on(
        r#"CREATE TABLE keyed (id int, "Part" text, maybe int, doc json, f float4 NOT NULL, PRIMARY KEY ("Part", id));
           INSERT INTO keyed SELECT n, chr(97 + n % 3) || '''\', CASE WHEN n % 2 = 0 THEN n % 7 END, to_json(n % 5), n % 9 / 10.0
           FROM generate_series(1, 1300) n; CREATE TABLE bare AS TABLE keyed"#,
    );
    for (table, ties) in [("keyed", &[r#""Part""#, "id"][..]), ("bare", &["ctid"])] {
        live.open(table);
        assert_eq!(live.shared(0).len(), 500);
        for (moves, column) in [("right right", "maybe"), ("right", "doc::text"), ("right", "f")] {
            live.keys(moves);
            for direction in ["ASC", "DESC"] {
                live.press_keys("s");
                let order: Vec<_> = [column].iter().chain(ties).map(|term| format!("{term} {direction}")).collect();
                let expected = live.sql(&format!("SELECT id FROM {table} ORDER BY {}", order.join(", ")));
                assert_eq!(to_the_end(&mut live), expected.lines().collect::<Vec<_>>(), "{table} {order:?}");
            }
        }
        live.assert_shows(&["1,300 rows"]);
    }
    let held = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'";
    assert_eq!(live.sql(held), "0");
}

#[test]
fn a_later_page_is_found_by_its_key_so_a_row_deleted_above_hides_none() {
    let mut live = Live::on("CREATE TABLE many (id int PRIMARY KEY); INSERT INTO many SELECT generate_series(1, 700)");
    live.open("many");
    live.sql("DELETE FROM many WHERE id <= 10");
    live.command("Count the rows");
    live.assert_shows(&["690 rows", "First 500 rows"]);
    assert_eq!(to_the_end(&mut live), (1..=700).map(|id| id.to_string()).collect::<Vec<_>>());
}

#[test]
fn filters_come_from_the_field_with_completion_and_from_a_cell_and_change_nothing() {
    let mut live = Live::on(&format!(
        "{SHOP}; CREATE FUNCTION wipe() RETURNS bool LANGUAGE sql AS 'DELETE FROM child RETURNING true'"
    ));
    live.open("child");
    live.keys("ctrl+l m o tab");
    live.paste(" IS NULL OR n = 1 -- why");
    live.press_keys("enter down");
    assert_eq!(live.shared(1), ["ann", "bob"]);
    live.right_click("glad");
    live.click("Filter by this cell…");
    live.click("All but this value");
    live.settle();
    assert_eq!(live.shared(1), ["bob"]);
    let text = live.workspace.on_show().texts.into_values().next().unwrap().text;
    assert_eq!(
        text,
        "SELECT *\nFROM public.child\nWHERE (mood IS NULL OR n = 1) AND mood IS DISTINCT FROM 'glad'\nORDER BY id"
    );
    for (filter, says) in [
        ("nope = 1", "does not exist"),
        ("true); DELETE FROM child; SELECT (1", "one condition"),
        ("wipe()", "read-only"),
    ] {
        live.filter(filter);
        live.assert_shows(&[says]);
        assert_eq!(live.grid(), [""; 0]);
    }
    live.command("Clear the filter");
    assert_eq!(live.shared(1), ["ann", "bob", "cy"]);
}

#[test]
fn keys_lead_to_the_parent_and_its_children_and_back_and_the_tab_outlasts_a_restart() {
    let mut live = Live::on(SHOP);
    live.open("child");
    live.press_keys("down f12");
    assert_eq!((live.grid(), &*live.names(Role::Tab)[1]), (vec![r"1|x\y|second".to_owned()], r#"Odd "Parent · db"#));
    live.press_keys("shift+f12");
    assert_eq!(live.shared(1), ["ann", "bob"]);
    live.press_keys("alt+left alt+left");
    assert_eq!(
        (live.shared(1).len(), live.workspace.on_show().results.into_values().next().unwrap().selected),
        (3, Some(1..2))
    );
    live.press_keys("alt+right");
    let mut live = live.restart();
    live.settle();
    assert_eq!(live.grid(), [r"1|x\y|second"]);

    live.query(r#"SELECT "b b" AS b, a FROM child WHERE name = 'cy'"#);
    live.press_keys("f12");
    assert_eq!(live.grid(), ["2|z|third"]);
}

#[test]
fn fetched_rows_sort_as_their_type_does_under_the_sessions_settings() {
    let mut live = Live::on("CREATE TYPE size AS ENUM ('small', 'large', 'huge')");
    let cases = [
        ("interval", ["90 minutes", "2 days", "10 days"]),
        ("money", ["-5", "9", "1000"]),
        ("inet", ["9.0.0.1", "10.0.0.2", "10.0.0.10"]),
        ("date", ["0044-03-15 BC", "2023-12-31", "2024-01-02"]),
        ("size", ["small", "large", "huge"]),
        ("int[]", ["{2}", "{9}", "{10}"]),
    ];
    for (type_name, [first, second, third]) in cases {
        live.query(&format!(
            "SET DateStyle = German; BEGIN;
             SELECT v::{type_name}, n FROM (VALUES (NULL, 4), ('{third}', 3), ('{first}', 1), ('{second}', 2)) t(v, n)"
        ));
        for expected in ["1234", "4321", "4312"] {
            live.press_keys("s");
            assert_eq!(
                live.grid().iter().map(|row| &row[row.len() - 1..]).collect::<String>(),
                expected,
                "{type_name}"
            );
        }
        live.assert_shows(&["Commit"]);
    }
}

#[test]
fn columns_hide_move_and_freeze_and_copies_follow_what_is_shown() {
    let mut live = Live::on(SHOP);
    live.open("child");
    live.press_keys("h alt+shift+right right right right h h h");
    assert_eq!(live.grid()[0], "1|ann|glad");
    let (from, to) = (live.place("mood"), live.place("n"));
    live.press(from, 1, false);
    live.workspace.mouse_moved(Some(Point::new(to.x - 20.0, to.y)), true);
    live.workspace.release(Point::new(to.x - 20.0, to.y));
    live.press_keys("ctrl+a ctrl+shift+c");
    assert_eq!(live.clipboard(), "mood\tn\tname\nglad\t1\tann\n\t2\tbob\nsad\t3\tcy\n");
    live.assert_shows(&["4 hidden", "Count 8 · Sum 6 · Average 2"]);
    live.press_keys("ctrl+shift+i right");
    assert_eq!(live.grid(), ["mood|mood|NULL", "n|int4|2", "name|varchar|bob"]);

    let columns: Vec<_> = (1..=40).map(|n| format!("{n} AS column_{n}")).collect();
    live.query(&format!("SELECT {}", columns.join(", ")));
    live.command("Freeze or unfreeze");
    live.press_keys("end");
    assert!(live.grid()[0].starts_with("1|3") && live.grid()[0].ends_with("|40"), "{:?}", live.grid());
}

#[test]
fn a_search_moves_the_cursor_and_a_pinned_result_outlasts_the_next_run() {
    let mut live = Live::on(SHOP);
    live.query("SELECT name, mood FROM child ORDER BY id");
    live.press_keys("ctrl+f a d");
    live.assert_shows(&["2 matches"]);
    live.press_keys("enter esc ctrl+c");
    assert_eq!(live.clipboard(), "sad");
    live.command("Pin this result");
    live.command("Focus editor");
    live.write("SELECT 42");
    live.press_keys("ctrl+enter");
    assert_eq!(live.grid(), ["42"]);
    live.click("Pinned 1");
    assert_eq!(live.grid().len(), 3);
}

#[test]
fn an_export_has_all_the_rows_and_a_cancelled_one_leaves_the_file_alone() {
    let mut live = Live::on("CREATE TABLE many AS SELECT n AS id, 'a,' || n AS v FROM generate_series(1, 3000) n");
    live.open("many");
    live.filter("id > 1000");
    live.command("Export as CSV with exact values");
    let path = live.choose_file("all.csv");
    let text = std::fs::read_to_string(&path).unwrap();
    assert_eq!((text.lines().count(), text.lines().last()), (2001, Some("3000,\"a,3000\"")));

    live.command("Export as JSON");
    live.sql("INSERT INTO many SELECT generate_series(1001, 900000)");
    live.workspace.file_chosen(path.clone());
    live.assert_shows(&["Exporting all rows"]);
    live.press_keys("ctrl+.");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
}
