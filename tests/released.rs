//! A profile exactly as the last release left it.

use ide99_core::{Config, Environment, Presence};
use ide99_profile::{Profile, TabKeeper};

use crate::support::{Db, Ide, audit_lines, eventually};

#[test]
fn the_released_profile_opens_whole_and_its_log_goes_on() {
    let dir = tempfile::tempdir().unwrap();
    for file in std::fs::read_dir("tests/data/released").unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), dir.path().join(file.file_name())).unwrap();
    }
    let profile = Profile::at(dir.path());

    assert_eq!(profile.settings().unwrap().font_size, 14);
    let saved = profile.connections().unwrap();
    let saved: Vec<_> = saved.iter().map(|it| (&*it.name, &*it.connection, it.environment, it.read_only)).collect();
    assert_eq!(
        saved,
        [
            ("Local", "host=127.0.0.1 port=42903 user=postgres dbname=postgres", Environment::Local, false),
            ("Shop, live", "host=127.0.0.1 port=1 dbname=shop", Environment::Prod, true),
        ]
    );
    let history = profile.history().unwrap();
    let ran: Vec<_> = history.search("").map(|it| (&*it.sql, &*it.connection, it.rows)).collect();
    assert_eq!(ran, [("SELECT 'ran earlier'", "Local", Some(1))]);

    // The second turn reads what the first has written in today's format.
    for _ in 0..2 {
        let (mut keeper, saved, problems) = TabKeeper::open(&profile);
        assert!(problems.is_empty(), "{problems:?}");
        let tabs: Vec<_> =
            saved.tabs.iter().map(|tab| (&*tab.title, tab.text.to_string(), tab.caret, tab.agent.as_deref())).collect();
        assert_eq!(
            tabs,
            [
                ("Query 1", "SELECT 'first tab'".to_owned(), 18, None),
                ("Query 2", "-- второй\nSELECT 2".to_owned(), 24, None),
                ("Proposed", "SELECT 3".to_owned(), 0, Some("mcpbench")),
            ]
        );
        assert_eq!((saved.active, profile.last_connection().as_deref()), (1, Some("Local")));
        keeper.keep(&saved).unwrap();
    }

    let (old, old_lines) = (std::fs::read(profile.audit_log_path()).unwrap(), audit_lines(dir.path()).len());
    let db = Db::new("");
    let ide = Ide::at(dir.path(), &profile.socket_path(), &db.url(), Config::new(Presence::Window));
    assert_eq!(ide.trusted_agent().value("SELECT 'new call'"), "new call");
    let last = eventually("both calls' lines", || audit_lines(dir.path()).get(old_lines + 3).cloned());
    assert_eq!(last["arguments"]["sql"], "SELECT 'new call'");
    assert!(std::fs::read(profile.audit_log_path()).unwrap().starts_with(&old));
}
