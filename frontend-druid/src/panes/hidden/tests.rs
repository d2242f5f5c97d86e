use crate::tests::live::Live;

const SCHEMA: &str = "CREATE TABLE users (id int PRIMARY KEY, name text, email text, password_hash text);
    INSERT INTO users VALUES (1, 'a', 'a@example.test', 'x'); CREATE VIEW contacts AS SELECT email AS address FROM users";

fn stored(live: &Live) -> String {
    std::fs::read_to_string(live.dir.path().join("hidden.json")).unwrap_or_default()
}

fn shows(live: &mut Live, text: &str) {
    live.until(|live| live.text().contains(text));
}

#[test]
fn a_suggestion_takes_one_click_and_follows_a_rename_after_a_restart() {
    let mut live = Live::on(SCHEMA);
    live.press_keys("ctrl+7");
    shows(&mut live, "public.users.password_hash");
    live.assert_shows(&["Suggested", "public.users.email", "A secret, by its name"]);
    live.click("Hide all suggested");
    shows(&mut live, "Follows from public.users.email");
    live.until(|live| stored(live).matches("\"table\"").count() == 2);

    live.sql("ALTER TABLE users RENAME email TO contact; ALTER TABLE users RENAME password_hash TO x; ALTER TABLE users RENAME TO people");
    let mut live = live.restart();
    live.press_keys("ctrl+7");
    shows(&mut live, "public.people.contact");
    live.assert_shows(&["By the rule public.users.email", "public.people.x"]);
    live.click("Grants as SQL");
    assert!(
        live.editor_text()
            .contains("REVOKE SELECT ON public.people FROM agent;\nGRANT SELECT (id, name) ON public.people TO agent;")
    );
}

#[test]
fn a_rule_that_matches_nothing_is_reported_until_it_is_removed() {
    let mut live = Live::on(SCHEMA);
    live.press_keys("ctrl+7");
    live.write("users.emial");
    live.press_keys("Enter");
    shows(&mut live, "Matches no column");
    live.press_keys("ctrl+1");
    live.assert_shows(&["users.emial matches no column"]);
    live.click("Review");
    live.press_keys("Down Enter");
    live.until(|live| !live.text().contains("users.emial") && !stored(live).contains("emial"));
}

#[test]
fn the_grid_and_the_tree_hide_and_show() {
    let mut live = Live::on(SCHEMA);
    live.open("users");
    live.press_keys("Right");
    live.command("Hide this column from agents");
    live.until(|live| stored(live).contains("\"hide\": [\n        \"public.users.name\""));
    live.right_click("contacts");
    live.click("Hide from agents, or show again");
    live.until(|live| stored(live).contains("public.contacts.*"));
    live.press_keys("ctrl+7");
    shows(&mut live, "public.contacts.address");
    live.press_keys("ctrl+1");
    live.command("Hide this column from agents");
    live.until(|live| stored(live).contains("\"show\": [\n        \"public.users.name\""));
}

#[test]
fn a_damaged_list_is_kept_and_said_to_shut_agents_out() {
    let live = Live::on(SCHEMA);
    std::fs::write(live.dir.path().join("hidden.json"), r#"{"conections": []}"#).unwrap();
    let mut live = live.restart();
    shows(&mut live, "Agents get nothing");
    assert_eq!(stored(&live), r#"{"conections": []}"#);
}
