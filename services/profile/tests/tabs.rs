#![cfg(test)]

use std::fs;
use std::path::Path;

use ide99_profile::{Error, Profile, SavedTab, SavedTabs, TabKeeper};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn open(dir: &Path) -> (TabKeeper, SavedTabs) {
    let (keeper, saved, problems) = TabKeeper::open(&Profile::at(dir));
    assert!(problems.is_empty(), "{problems:?}");
    (keeper, saved)
}

fn tabs(texts: &[&str]) -> SavedTabs {
    let tab = |(id, text): (u64, &&str)| SavedTab { id, text: (*text).into(), ..SavedTab::default() };
    SavedTabs { tabs: (1..).zip(texts).map(tab).collect(), ..SavedTabs::default() }
}

fn texts(saved: &SavedTabs) -> Vec<String> {
    saved.tabs.iter().map(|tab| tab.text.to_string()).collect()
}

fn journals(dir: &Path) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = dir.join("tabs").read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn long() -> String {
    "SELECT 'я';\n".repeat(1000)
}

#[test]
fn tabs_of_format_1_open_whole_and_are_written_as_format_2() {
    let mut old: Value = serde_json::from_str(include_str!("format-1/tabs.json")).unwrap();
    old["tabs"].as_array_mut().unwrap().push(json!({"title": "Long", "text": long(), "caret": 7, "modified": true}));
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("tabs.json"), old.to_string()).unwrap();
    for _ in 0..2 {
        let (mut keeper, saved) = open(dir.path());
        assert_eq!((saved.tabs.len(), saved.active, &*saved.open[0].name), (3, 1, "Shop"));
        assert!(saved.tabs.iter().all(|tab| tab.home.as_ref() == saved.open.first()));
        for (tab, old) in saved.tabs.iter().zip(old["tabs"].as_array().unwrap()) {
            let mut read = json!(tab);
            read["text"] = tab.text.to_string().into();
            old.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&read[key], value));
        }
        keeper.keep(&saved).unwrap();
    }
    let index = fs::read_to_string(dir.path().join("tabs.json")).unwrap();
    assert!(index.contains("\"version\": 2") && index.len() < 2000, "{index}");
    #[cfg(unix)]
    for file in ["tabs.json", "tabs/1.jsonl"] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(dir.path().join(file)).unwrap()) & 0o777, 0o600);
    }
}

#[test]
fn a_key_press_writes_a_few_bytes_and_a_closed_tab_leaves_nothing() {
    let dir = tempfile::tempdir().unwrap();
    open(dir.path()).0.keep(&tabs(&[&long(), &long()])).unwrap();
    let ((mut keeper, mut saved), mut expected) = (open(dir.path()), journals(dir.path()));
    saved.tabs[1].text.insert(6008, "ю");
    keeper.keep(&saved).unwrap();
    expected[1].extend("{\"at\":6008,\"removed\":0,\"text\":\"ю\"}\n".bytes());
    assert!(journals(dir.path()) == expected);
    for text in ["a", "b"].repeat(10) {
        saved.tabs = vec![SavedTab { text: text.repeat(5000).into(), ..saved.tabs[0].clone() }];
        keeper.keep(&saved).unwrap();
        assert!(journals(dir.path()).concat().len() < 50_000);
    }
    keeper.keep(&tabs(&[""])).unwrap();
    assert!(journals(dir.path()).is_empty());
}

#[test]
fn a_save_that_fails_half_way_leaves_the_last_one_whole() {
    let (dir, long) = (tempfile::tempdir().unwrap(), long());
    let (index, aside) = (dir.path().join("tabs.json"), dir.path().join("aside"));
    for next in [None, Some(format!("{long}third"))] {
        let (mut keeper, _) = open(dir.path());
        keeper.keep(&tabs(&[&long])).unwrap();
        fs::rename(&index, &aside).and_then(|()| fs::create_dir(&index)).unwrap();
        keeper.keep(&tabs(&[&format!("second{long}"), &long])).unwrap_err();
        fs::remove_dir(&index).and_then(|()| fs::rename(&aside, &index)).unwrap();
        assert_eq!(journals(dir.path()).len(), 1);
        next.iter().for_each(|text| keeper.keep(&tabs(&[text])).unwrap());
        drop(keeper);
        assert_eq!(texts(&open(dir.path()).1), [next.unwrap_or(long.clone())]);
    }
}

#[test]
fn other_windows_keep_their_tabs_and_the_first_takes_those_of_closed_ones_once() {
    let dir = tempfile::tempdir().unwrap();
    let [mut first, mut second, mut third] = [(); 3].map(|()| open(dir.path()).0);
    assert!(!first.is_second() && second.is_second());
    first.keep(&tabs(&["one"])).and(second.keep(&tabs(&["", &long()]))).and(third.keep(&tabs(&["three"]))).unwrap();
    drop((first, second));
    for keeps in [false, true, false] {
        let (mut keeper, saved) = open(dir.path());
        assert_eq!(texts(&saved), ["one", &long()]);
        keeps.then(|| keeper.keep(&saved).unwrap());
    }
    drop(third);
    assert_eq!(texts(&open(dir.path()).1), ["one", &long(), "three"]);
    assert!(!dir.path().join("tabs-2").exists());
}

#[test]
fn what_is_damaged_is_reported_and_set_aside_for_new_work() {
    for (file, aside, left) in [("tabs.json", "tabs.json.damaged-1", 0), ("tabs/1.jsonl", "tabs/1.damaged-1", 2)] {
        let dir = tempfile::tempdir().unwrap();
        open(dir.path()).0.keep(&tabs(&[&long(), "short"])).unwrap();
        fs::write(dir.path().join(file), "{\"te").unwrap();
        let (mut keeper, saved, problems) = TabKeeper::open(&Profile::at(dir.path()));
        assert!(matches!(problems[..], [Error::Damaged { .. }]) && saved.tabs.len() == left, "{problems:?}");
        let tab = SavedTab { text: "я\0".into(), caret: 1, ..SavedTab::default() };
        keeper.keep(&SavedTabs { tabs: vec![tab], active: 7, open: Vec::new() }).unwrap();
        drop(keeper);
        let read = open(dir.path()).1;
        assert_eq!((read.active, read.tabs[0].caret, texts(&read)), (0, 0, vec!["я\0".to_owned()]));
        assert_eq!((fs::read(dir.path().join(aside)).unwrap(), journals(dir.path()).len()), (b"{\"te".into(), 1));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(99), cases: 32, failure_persistence: None, ..Default::default() })]

    /// The letters share leading and trailing bytes.
    #[test]
    fn any_edits_come_back_as_they_were_typed(edits in prop::collection::vec((0..4200usize, 0..4usize, "[ÐĐÑa\n]{0,3}"), 8)) {
        let (dir, mut saved) = (tempfile::tempdir().unwrap(), tabs(&[&"ÐĐ".repeat(2000)]));
        let (mut keeper, _) = open(dir.path());
        for (at, removed, inserted) in edits {
            let text = &mut saved.tabs[0].text;
            let at = at.saturating_sub(100).min(text.len_chars());
            text.remove(at..text.len_chars().min(at + removed));
            text.insert(at, &inserted);
            keeper.keep(&saved).unwrap();
        }
        drop(keeper);
        prop_assert_eq!(texts(&open(dir.path()).1), texts(&saved));
    }
}
