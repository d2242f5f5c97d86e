#![cfg(test)]

use std::fs;

use ide99_core::Environment;
use ide99_profile::{Error, History, HistoryEntry, Profile, SavedConnection, Theme};
use tempfile::TempDir;

fn empty() -> (TempDir, Profile) {
    let dir = tempfile::tempdir().unwrap();
    let profile = Profile::at(dir.path());
    (dir, profile)
}

fn saved(name: &str, connection: &str) -> SavedConnection {
    SavedConnection { name: name.into(), connection: connection.into(), ..SavedConnection::default() }
}

fn ran(sql: &str) -> HistoryEntry {
    HistoryEntry { sql: sql.into(), connection: "Shop".into(), ..HistoryEntry::default() }
}

#[test]
fn a_profile_of_format_1_is_read_and_written_back_unchanged() {
    let sample = Profile::at(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1"));
    let shop = sample.connection("shop").unwrap().unwrap();
    assert_eq!((shop.environment, shop.read_only), (Environment::Prod, true));
    assert_eq!(sample.settings().unwrap().theme, Theme::Dark);

    let (_dir, copy) = empty();
    copy.change_settings(|settings| *settings = sample.settings().unwrap()).unwrap();
    sample.connections().unwrap().into_iter().for_each(|saved| copy.save_connection(None, saved).unwrap());
    copy.save_history(&sample.history().unwrap()).unwrap();
    for file in ["settings.json", "connections.json", "history.json"] {
        let read = |profile: &Profile| -> serde_json::Value {
            serde_json::from_slice(&fs::read(profile.dir().join(file)).unwrap()).unwrap()
        };
        let written = read(&copy);
        read(&sample).as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&written[key], value, "{file}"));
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(copy.dir().join(file)).unwrap()) & 0o777, 0o600);
    }
}

#[test]
fn connections_are_added_renamed_and_deleted() {
    let (_dir, profile) = empty();
    profile.save_connection(None, saved("Один", "dbname=a")).unwrap();
    profile.save_connection(None, saved("two", "dbname=b")).unwrap();
    assert!(matches!(profile.save_connection(None, saved("один ", "")), Err(Error::Invalid(_))));
    assert!(matches!(profile.save_connection(None, saved(" ", "")), Err(Error::Invalid(_))));
    profile.save_connection(Some("один"), saved("one", "dbname=c")).unwrap();
    assert_eq!(profile.connections().unwrap(), [saved("one", "dbname=c"), saved("two", "dbname=b")]);
    profile.delete_connection("ONE").unwrap();
    assert_eq!(profile.connections().unwrap(), [saved("two", "dbname=b")]);
}

#[test]
fn a_password_is_never_saved_with_a_connection() {
    let (dir, profile) = empty();
    for text in ["postgres://ann:hunter2@db/x", "host=db PASSWORD = 'hunter2'", "postgres://db/x?sslpassword=hunter2"] {
        let error = profile.save_connection(None, saved("x", text)).unwrap_err().to_string();
        assert!(error.contains("holds a password") && !error.contains("hunter2"), "{error}");
    }
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
    profile.save_connection(None, saved("x", "postgres://ann@db:5433/passwords?passfile=/etc/passwd")).unwrap();
}

#[test]
fn a_file_saved_by_notepad_reads_like_a_clean_one() {
    let (dir, profile) = empty();
    let text =
        "\u{feff}{\"connections\": [\r\n\r\n{\"name\": \"a\", \"connection\": \"\", \"environment\": \"PROD\"}]}\r\n";
    fs::write(dir.path().join("connections.json"), text).unwrap();
    assert_eq!(profile.connections().unwrap()[0].environment, Environment::Prod);
}

#[test]
fn a_mistake_in_a_hand_edited_file_is_named_and_the_file_left_alone() {
    let (dir, profile) = empty();
    let path = dir.path().join("connections.json");
    for (text, cause) in [
        (r#"{"connections": [{"name": "a", "connection": "", "readonly": true}]}"#, "unknown field `readonly`"),
        (r#"{"connections": [{"name": "a", "connection": "", "environment": "live"}]}"#, "local, dev, stage, prod"),
        ("{\n// mine\n}", "line 2 has a comment"),
        (r#"{"version": 2}"#, "newer ide99"),
    ] {
        fs::write(&path, text).unwrap();
        let error = profile.save_connection(None, saved("b", "")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn history_is_masked_searchable_and_free_of_repeats() {
    let mut history = History::default();
    for sql in ["SELECT 'Привет' FROM t", "ALTER ROLE ann PASSWORD 'hunter2'", "SELECT 'Привет' FROM t\n"] {
        history.push(ran(sql));
    }
    let found = |query| history.search(query).map(|entry| entry.sql.as_str()).collect::<Vec<_>>();
    assert_eq!(found(""), ["SELECT 'Привет' FROM t", "ALTER ROLE ann PASSWORD '***'"]);
    assert_eq!(found("shop привет select"), ["SELECT 'Привет' FROM t"]);
}

#[test]
fn history_is_bounded_by_count_and_by_size() {
    let mut history = History::default();
    (0..1_005).for_each(|n| history.push(ran(&format!("SELECT {n}"))));
    history.push(ran(&"x".repeat(70_000)));
    assert_eq!(history.search("").count(), 1_000);
    assert_eq!(history.search("").next().unwrap().sql, "SELECT 1004");
    (0..40).for_each(|n| history.push(ran(&format!("{n:02}{}", "x".repeat(65_534)))));
    assert_eq!(history.search("").count(), 32);
}

#[test]
fn a_wrong_setting_is_named_with_the_values_allowed() {
    let (dir, profile) = empty();
    for (text, cause) in [
        (r#"{"font_size": 300}"#, "font_size must be a whole number from 9 to 28"),
        (r#"{"font_size": 3}"#, "font_size is 3; it must be 9 to 28"),
        (r#"{"read_timeout_ms": "30s"}"#, "read_timeout_ms must be a whole number from 1 to"),
        (r#"{"approval_wait_ms": -1.5}"#, "approval_wait_ms must be a whole number"),
        (r#"{"listen": "yes"}"#, "listen must be true or false"),
        (r#"{"theme": 1}"#, "theme: 1 is not one of light, dark"),
        (r#"{"language": "de"}"#, r#"language: "de" is not one of system, en, ru"#),
        (r#"{"fontsize": 12}"#, "`font_size`"),
        ("{\r\r// mine\r}", "line 3 has a comment"),
    ] {
        fs::write(dir.path().join("settings.json"), text).unwrap();
        let error = profile.settings().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
