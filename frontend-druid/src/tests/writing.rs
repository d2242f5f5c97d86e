//! Writing and running SQL, against a real catalog.

use ide99_core::Environment;
use ide99_profile::SavedConnection;

use super::Rig;
use super::live::Live;
use crate::widgets::{Held, Point, Role, Vec2};
use crate::workspace::Press;

const SCHEMA: &str = "CREATE TYPE mood AS ENUM ('calm', 'cross'); CREATE TABLE users (id int PRIMARY KEY, name text, m mood);
    COMMENT ON COLUMN users.name IS 'As they spell it'; INSERT INTO users VALUES (1, 'a'), (2, 'b');
    CREATE TABLE posts (id int, author int REFERENCES users); CREATE FUNCTION fee(amount int) RETURNS int LANGUAGE sql AS 'SELECT 1'";

/// The middle of the caret.
fn caret(rig: &mut Rig) -> Point {
    rig.workspace.frame().caret.unwrap().rect.center()
}

/// What resting the mouse just before the caret shows.
fn hover(live: &mut Live) -> String {
    let at = caret(live) - Vec2::new(10.0, 0.0);
    live.workspace.mouse_moved(Some(at), false);
    live.pause();
    live.text()
}

#[test]
fn completion_reads_the_tables_that_it_needs_and_offers_snippets() {
    let mut live = Live::on(SCHEMA);
    live.write("SELECT 1 FROM users u JOIN");
    live.press_keys("space tab");
    live.paste(" WHERE m = ");
    live.press_keys("' c r tab");
    assert_eq!(live.editor_text(), "SELECT 1 FROM users u JOIN posts ON posts.author = u.id WHERE m = 'cross'");
    live.palette("Save as a snippet");
    live.choose("grumpy");
    let mut live = live.restart();
    live.until(|live| {
        live.keys("ctrl+a g r u tab");
        live.editor_text().ends_with("m = 'cross'")
    });
    live.write("SELECT fee");
    live.keys("(");
    live.assert_shows(&["fee(amount integer) → integer"]);
}

#[test]
fn a_name_is_described_followed_and_underlined_only_if_it_is_missing_now() {
    let mut live = Live::on(SCHEMA);
    live.write("SELECT * FROM users WHERE name");
    assert!(hover(&mut live).contains("column users.name: text\nAs they spell it"));
    let at = caret(&mut live) - Vec2::new(10.0, 0.0);
    live.workspace.press(Press { at, clicks: 1, held: Held { command: true, ..Held::default() }, is_for_menu: false });
    live.workspace.release(at);
    live.settle();
    assert!(live.editor_text().starts_with("CREATE TABLE public.users"));

    live.sql("CREATE TABLE elsewhere (); ALTER TABLE users ADD added int");
    for (sql, fault) in [
        ("TABLE elsewhere", None),
        ("TABLE nowhere", Some("table")),
        ("SELECT * FROM users WHERE addd", Some("column")),
        ("SELECT * FROM users WHERE added", None),
    ] {
        live.write(sql);
        let shown = hover(&mut live);
        assert_eq!(shown.lines().find_map(|line| line.strip_prefix("No such ")), fault, "{sql}");
    }
}

#[test]
fn parameters_are_asked_for_remembered_and_stay_values() {
    let mut live = Live::on(SCHEMA);
    live.write("SELECT :text, $1::int + 1, (ARRAY[7, 8])[2:2], ':no', :text IS NULL");
    live.keys("ctrl+enter 4 1 tab");
    live.choose("x'); DROP TABLE posts; --\\");
    live.settle();
    assert_eq!(live.grid()[0], "x'); DROP TABLE posts; --\\|42|{8}|:no|f");
    live.press_keys("ctrl+enter tab ctrl+shift+n enter");
    assert_eq!(live.grid()[0], "NULL|42|{8}|:no|t");

    live.write("SELECT $1; SELECT nope, $1");
    live.press_keys("ctrl+shift+enter enter");
    assert_eq!(live.focused().selection, 18..18);
}

#[test]
fn on_production_the_persons_write_is_previewed_and_runs_only_once_it_could_be_read() {
    let mut live = Live::with(SCHEMA, SavedConnection { environment: Environment::Prod, ..SavedConnection::default() });
    live.write("UPDATE users SET name = 'renamed' WHERE id = 1");
    for (answer, expected) in [("enter", "a"), ("ctrl+enter", "renamed")] {
        live.keys("ctrl+enter");
        live.until(|live| live.text().contains("Can be undone"));
        live.assert_shows(&["db is production", "1 row", "→", "These rows only"]);
        live.keys("ctrl+enter");
        assert_eq!(live.names(Role::Dialog).len(), 1);
        live.pause();
        live.keys(answer);
        live.until(|live| !live.workspace.model.has_live_work_on(live.id("db")));
        assert_eq!(live.sql("SELECT name FROM users WHERE id = 1"), expected);
    }
}

#[test]
fn a_plan_offers_an_index_and_is_compared_with_the_one_before() {
    let mut live =
        Live::on("CREATE TABLE big AS SELECT n, n % 5000 AS k FROM generate_series(1, 50000) n; ANALYZE big");
    live.write("SELECT * FROM big WHERE k = 7");
    live.press_keys("ctrl+shift+e");
    assert!(!live.text().contains("index_advise"));
    live.click("Index advice");
    live.settle();
    assert!(live.editor_text().ends_with("CREATE INDEX CONCURRENTLY ON public.big (k);\n"), "{}", live.editor_text());
    live.press_keys("ctrl+shift+enter ctrl+shift+tab ctrl+shift+e");
    live.click("Compare");
    live.keys("enter");
    live.assert_shows(&["EARLIER", "Seq Scan on big", "changed", "↓"]);
}

#[test]
fn the_text_is_formatted_wrapped_and_moved_about_in() {
    let mut rig = Rig::on(&["a"]);
    rig.write("select 1;\nselect f(a,(')')) from t");
    rig.palette("Format SQL");
    assert_eq!(rig.editor_text(), "select 1;\nselect f(a, (')'))\nfrom t");
    rig.keys("ctrl+g");
    rig.choose(" 2:9");
    rig.keys("ctrl+shift+m");
    assert_eq!(rig.focused().selection, 27..27);
    let at = caret(&mut rig) - Vec2::new(0.0, 20.0);
    rig.workspace.press(Press { at, clicks: 1, held: Held { alt: true, ..Held::default() }, is_for_menu: false });
    rig.keys("! esc ?");
    assert_eq!(rig.editor_text(), "select 1;!?\nselect f(a, (')')!)\nfrom t");

    rig.write(&"word ".repeat(60));
    rig.keys("alt+z ctrl+home");
    let top = caret(&mut rig);
    rig.keys("down");
    assert!(caret(&mut rig).x == top.x && caret(&mut rig).y > top.y && rig.focused().selection.start.is_multiple_of(5));
}

#[test]
fn tabs_are_renamed_reordered_and_reopened() {
    let mut rig = Rig::on(&["a"]);
    rig.keys("ctrl+t x ctrl+t");
    rig.palette("Rename the tab");
    rig.choose(" mine ");
    rig.keys("ctrl+shift+pageup");
    assert_eq!(rig.names(Role::Tab), ["Query 1 · a", "mine · a", "Query 2 · a"]);
    let (from, to) = (rig.place("Query 2"), rig.place("Query 1"));
    rig.press(from, 1, false);
    rig.workspace.mouse_moved(Some(to), true);
    rig.workspace.release(to);
    assert_eq!(rig.names(Role::Tab), ["Query 2 · a", "Query 1 · a", "mine · a"]);
    rig.keys("ctrl+w shift+tab enter ctrl+shift+t");
    assert_eq!((rig.names(Role::Tab).pop().unwrap(), rig.editor_text()), ("Query 2 · a".into(), "x".into()));
}
