#![cfg(test)]

use std::fs;
use std::path::Path;

use ide99_core::sql::Name;
use ide99_core::undo::{ChangeId, Column, Quota, Recovery, Shape};
use ide99_undo::{Author, Change, Fate, Limits, Pending, Row, Vault, write_script};

fn write(vault: &Vault, author: Author, value: &str) -> (ChangeId, Pending) {
    let mut draft = vault.draft().unwrap();
    let columns = vec![Column { name: "v".into(), type_name: "text".into(), is_generated: false }];
    let mut section = draft.section(Shape { oid: 1, name: Name::as_spelled("s.t"), columns, key: Vec::new() }, true);
    draft.push(&mut section, &Row { before: Some(vec![Some(value.into())]), ..Row::default() }).unwrap();
    let sql = "ALTER ROLE r PASSWORD 'secret'\n; -- x";
    let change =
        Change { sections: vec![section], ..Change::new(draft.id(), ("host=a", "a"), author, sql, Recovery::Undo) };
    (draft.id(), draft.keep(change).unwrap())
}

fn committed(vault: &Vault, author: Author, value: &str) -> ChangeId {
    let (id, pending) = write(vault, author, value);
    pending.committed();
    id
}

fn files(dir: &Path) -> usize {
    dir.read_dir().unwrap().count()
}

#[test]
fn format_1_opens_whole() {
    let vault = Vault::new("tests/format-1".into(), Limits::default());
    let (history, mut script) = (vault.history(), Vec::new());
    let change = &history.changes[0];
    assert_eq!(
        (&change.author, change.fate, change.recovery.can_run()),
        (&Author::Agent("claude-code".into()), Fate::Committed, true)
    );
    write_script(&vault, change, &mut script).unwrap();
    assert!(
        String::from_utf8(script)
            .unwrap()
            .contains("SET body = kept.old_1 FROM (VALUES\n        ('1'::integer, NULL::text)")
    );
}

#[test]
fn only_a_write_whose_commit_may_have_been_sent_stays() {
    let dir = tempfile::tempdir().unwrap();
    let vault = Vault::new(dir.path().into(), Limits::default());
    drop((vault.draft().unwrap(), write(&vault, Author::Person, "dropped")));
    let (_, mut refused) = write(&vault, Author::Person, "refused");
    refused.commit_is_sent();
    refused.rolled_back();
    assert_eq!(files(dir.path()), 0);
    let (_, mut unheard) = write(&vault, Author::Person, "unheard");
    unheard.commit_is_sent();
    assert_eq!(vault.history().changes, []);
    drop(unheard);
    let change = vault.history().changes[0].clone();
    assert_eq!((change.fate, change.sql.contains("secret")), (Fate::InDoubt, false));
}

#[test]
fn an_undo_of_an_undo_puts_the_write_back_in_effect() {
    let dir = tempfile::tempdir().unwrap();
    let vault = Vault::new(dir.path().into(), Limits::default());
    let undo = |of| committed(&vault, Author::Undo { of, differs: Vec::new() }, "");
    let first = committed(&vault, Author::Agent("a".into()), "");
    let others = [Author::Person, Author::Agent("b".into()), Author::Agent("a".into())]
        .map(|author| committed(&vault, author, ""));
    let since = || {
        let history = vault.history();
        history.since(history.get(first).unwrap()).map(|change| change.id).collect::<Vec<_>>()
    };
    assert_eq!(since(), [others[2], first]);
    let undone = undo(first);
    assert_eq!(since(), [others[2]]);
    let redone = undo(undone);
    assert_eq!([first, undone, redone].map(|id| vault.history().is_undone(id)), [false, true, false]);
    undo(first);
    assert_eq!([first, undone, redone].map(|id| vault.history().is_undone(id)), [true, false, true]);
}

#[test]
fn the_oldest_go_first_and_a_file_that_cannot_be_read_is_reported() {
    let dir = tempfile::tempdir().unwrap();
    let vault = Vault::new(dir.path().into(), Limits { quota: Quota { rows: 9, mib: 1 }, days: 7, total_mib: 1 });
    fs::write(dir.path().join("5.json"), r#"{"version":2}"#).unwrap();
    fs::write(dir.path().join("6.json"), "{").unwrap();
    fs::write(dir.path().join("notes.txt"), "not ours").unwrap();
    let ids = [(); 3].map(|()| committed(&vault, Author::Person, &"x".repeat(400 << 10)));
    let problems = vault.history().problems;
    assert!(problems[0].ends_with("it is damaged") && problems[1].ends_with("newer ide99"), "{problems:?}");
    vault.prune().unwrap();
    let history = vault.history();
    assert_eq!(
        (history.changes.iter().map(|it| it.id).collect::<Vec<_>>(), files(dir.path())),
        (vec![ids[2], ids[1]], 5)
    );

    fs::write(dir.path().join(format!("{}.rows", ids[2].0)), "{\"before\":[\"cut").unwrap();
    let error = write_script(&vault, &history.changes[0], &mut Vec::new()).unwrap_err();
    assert_eq!(error.to_string(), "the kept rows are damaged");
}
