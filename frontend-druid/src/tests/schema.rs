//! The tree, the finder and the diagram, on a real schema.

use super::live::Live;
use crate::widgets::{Point, Role, Vec2};

const SCHEMA: &str = "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE users (id int PRIMARY KEY, nickname text, m mood);
    CREATE TABLE events (at date, user_id int REFERENCES users) PARTITION BY RANGE (at);
    CREATE TABLE events_rest PARTITION OF events DEFAULT; CREATE TABLE lonely (); CREATE SEQUENCE tickets;
    CREATE FUNCTION fee(int) RETURNS int LANGUAGE sql AS 'SELECT 1'; CREATE FUNCTION fee(text) RETURNS int LANGUAGE sql AS 'SELECT 2'";

#[test]
fn the_tree_opens_any_object_as_source_which_runs_and_refreshes_it() {
    let mut live = Live::on(SCHEMA);
    live.assert_shows(&["events", "lonely", "users", "Functions", "Sequences", "Types", "Extensions", "Roles"]);
    live.click("events");
    live.press_keys("right");
    live.click("Partitions");
    live.assert_shows(&["user_id", "events_user_id_fkey", "Partitions", "events_rest"]);
    live.click("Partitions");
    live.click("events");
    live.press_keys("left");
    live.click("Functions");
    live.click("(text) → integer");
    live.press_keys("enter");
    let source = live.editor_text();
    live.write(&source.replace("SELECT 2", "SELECT 22"));
    live.press_keys("ctrl+shift+enter");
    assert_eq!(live.sql("SELECT fee(1), fee('x'::text)"), "1|22");

    live.query("BEGIN; CREATE TABLE fresh ()");
    assert!(!live.text().lines().any(|line| line == "fresh"));
    live.command("Commit");
    live.assert_shows(&["events", "\nfresh\n", "lonely"]);
    // A COMMIT of no DDL reads nothing.
    live.sql("CREATE TABLE unseen ()");
    live.query("BEGIN; INSERT INTO users VALUES (1); COMMIT");
    assert!(!live.text().contains("unseen"));
}

#[test]
fn the_finder_takes_a_few_letters_of_an_object_or_a_column() {
    let mut live = Live::on(SCHEMA);
    for (typed, title, selected) in
        [("tckts", "tickets", ""), ("usr.nick", "users", "nickname"), ("id_fkey", "events_user_id_fkey", "")]
    {
        live.keys("ctrl+p");
        live.choose(typed);
        live.settle();
        let (text, selection) = (live.editor_text(), live.focused().selection.clone());
        assert_eq!((live.names(Role::Tab).pop().unwrap(), &text[selection]), (format!("{title} · db"), selected));
    }
}

#[test]
fn the_diagram_is_searched_moved_exported_and_opens_a_table() {
    let mut live = Live::on(SCHEMA);
    let cards = |live: &mut Live| {
        live.names(Role::Row).into_iter().filter(|name| !matches!(name.as_str(), "" | "db")).collect::<Vec<_>>()
    };
    live.press_keys("ctrl+6");
    assert_eq!(cards(&mut live), ["events", "lonely", "users"]);
    assert!(live.place("users").x < live.place("events").x);
    let (from, by) = (live.place("nickname"), Vec2::new(40.0, 30.0));
    live.press(from, 1, false);
    live.workspace.mouse_moved(Some(from + by), true);
    live.workspace.release(from + by);
    assert!(live.place("nickname").distance(from + by) < 2.0);
    live.workspace.wheel(Point::new(700.0, 400.0), Vec2::new(0.0, 900.0));
    assert!(!live.text().contains("nickname"));
    live.press_keys("0 n");
    assert_eq!(cards(&mut live), ["events", "users"]);
    live.keys("ctrl+shift+x");
    let picture = std::fs::read_to_string(live.choose_file("users.svg")).unwrap();
    assert_eq!((picture.matches("<path").count(), picture.contains(">nickname<")), (1, true));
    live.keys("ctrl+f");
    live.choose("user_i");
    assert_eq!(live.names(Role::Tab).pop().unwrap(), "events · db");
}
