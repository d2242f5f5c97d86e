//! The profile and the person's files.

use ide99_profile::{Home, SavedTab, SavedTabs};

use super::*;

impl Bench {
    fn store(&self, job: StoreJob) {
        self.send(Job::Store(job));
    }

    fn saved_names(&self) -> Vec<String> {
        let all = self.wait(|update| if let Update::Connections(all) = update { Some(all) } else { None });
        all.into_iter().map(|saved| saved.name).collect()
    }

    fn restart(self) -> Self {
        self.workbench.shutdown();
        Self::start_in(self.profile, IDLE_TIME)
    }
}

#[test]
fn connections_are_saved_renamed_and_deleted_and_a_clash_changes_nothing() {
    let (bench, named) = (Bench::new(), |name: &str| SavedConnection { name: name.into(), ..Default::default() });
    let save = |replaces: Option<&str>, name| {
        bench.store(StoreJob::SaveConnection { replaces: replaces.map(named), saved: named(name), password: None });
        bench.wait(|update| if let Update::ConnectionSaved(result) = update { Some(result) } else { None })
    };
    for (replaces, name, expected) in [(None, "a", &["a"][..]), (None, "b", &["a", "b"]), (Some("a"), "c", &["c", "b"])]
    {
        save(replaces, name).unwrap();
        assert_eq!(bench.saved_names(), expected);
    }
    assert!(save(None, " B").unwrap_err().contains("two connections are named"));
    bench.store(StoreJob::DeleteConnection(named("c")));
    assert_eq!(bench.saved_names(), ["b"]);
}

#[test]
fn tabs_history_and_settings_that_were_sent_before_quitting_are_there_afterwards() {
    let bench = Bench::on(database("kept", ""));
    let home = Home { name: "first".into(), database: Some("other".into()), address: None };
    let tab = SavedTab { text: "SELECT 'я'".into(), home: Some(home.clone()), ..SavedTab::default() };
    bench.run("SELECT 1");
    bench.store(StoreJob::KeepTabs(SavedTabs { tabs: vec![tab.clone()], active: 0, open: vec![home.clone()] }));
    bench.store(StoreJob::ChangeSettings(Box::new(|settings| settings.sidebar_width = 300)));
    let bench = bench.restart();
    let tabs = bench.wait(|update| if let Update::Tabs(tabs) = update { Some(tabs) } else { None });
    assert_eq!((SavedTab { id: 0, ..tabs.tabs[0].clone() }, tabs.open), (tab, vec![home]));
    let history = bench.wait(|update| if let Update::History(history) = update { Some(history) } else { None });
    assert_eq!(history.search("").map(|it| (&*it.sql, &*it.connection)).collect::<Vec<_>>(), [("SELECT 1", "first")]);
    assert_eq!(Profile::at(bench.profile.path()).settings().unwrap().sidebar_width, 300);
}

#[test]
fn a_file_that_changed_is_overwritten_only_on_request() {
    let bench = Bench::new();
    let path = bench.profile.path().join("q.sql");
    std::fs::write(&path, "old").unwrap();
    bench.store(StoreJob::Open(path.clone()));
    let file = bench.wait(|update| if let Update::Opened(file, _) = update { Some(file) } else { None });
    std::fs::write(&path, "theirs").unwrap();
    for (overwrite, expected) in [(false, "theirs"), (true, "mine")] {
        bench.store(StoreJob::Save { tab: TAB, file: file.clone(), text: "mine".into(), revision: 1, overwrite });
        let is_saved = bench.wait(|update| match update {
            Update::Saved { .. } => Some(true),
            Update::NotSaved { .. } => Some(false),
            _ => None,
        });
        assert_eq!((is_saved, std::fs::read_to_string(&path).unwrap()), (overwrite, expected.into()));
    }
}
