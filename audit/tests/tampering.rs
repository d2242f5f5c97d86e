//! What `verify` catches, and where it points.

use super::*;

fn failure(path: &Path) -> (u64, String) {
    let finding = ide99_audit::verify(path, None).unwrap().failure.unwrap();
    (finding.line, finding.message)
}

#[test]
fn an_edit_is_named_by_its_line() {
    let (_dir, path) = scratch();
    whole_calls(&mut Log::new(&path), 1..4);
    let original: Vec<_> = records(&path).into_iter().map(|record| record.line).collect();
    type Edit = fn(&mut Vec<String>);
    let cases: [(Edit, u64, &str); 8] = [
        (|lines| lines[2] = lines[2].replace("id = 1", "id = 2"), 4, "chain breaks"),
        (|lines| drop(lines.drain(2..4)), 3, "chain breaks"),
        (|lines| drop(lines.drain(..2)), 1, "chain breaks"),
        (|lines| lines.swap(1, 2), 2, "chain breaks"),
        (|lines| lines.insert(3, String::new()), 4, "not an audit record"),
        (|lines| lines.push("junk".to_owned()), 7, "not an audit record"),
        (|lines| lines.iter_mut().for_each(|line| line.push('\r')), 1, "CRLF"),
        (|lines| lines[5] = lines[5].replace("\"v\":1", "\"v\":2"), 6, "newer ide99"),
    ];
    for (edit, line, words) in cases {
        let mut lines = original.clone();
        edit(&mut lines);
        std::fs::write(&path, lines.join("\n") + "\n").unwrap();
        let (found, message) = failure(&path);
        assert!(found == line && message.contains(words), "line {found}: {message}");
    }
}

#[test]
fn a_write_needs_a_persons_approval_of_the_same_call() {
    let denied = Entry { decision: Some((Decision::Deny, "person")), ..approval(1) };
    let cases = [
        (vec![Entry { decision: Some((Decision::Allow, "grant")), ..approval(1) }], "without a person's approval"),
        (
            vec![Entry { tier: "dangerous", decision: Some((Decision::Allow, "flag")), ..approval(1) }],
            "without a person's approval",
        ),
        (vec![denied, success(1)], "no decision that allows it"),
        (vec![approval(1), success(1), success(1)], "no decision that allows it"),
        (vec![approval(1), approval(1)], "allowed twice"),
        (vec![approval(1), Entry { arguments: RawValue::TRUE, ..success(1) }], "than were allowed"),
        (vec![Entry { tier: "read", ..approval(1) }, success(1)], "than were allowed"),
    ];
    for (entries, words) in cases {
        let (_dir, path) = scratch();
        let mut log = Log::new(&path);
        entries.iter().for_each(|entry| log.append(entry).unwrap());
        let (line, message) = failure(&path);
        assert!(line == entries.len() as u64 && message.contains(words), "line {line}: {message}");
    }
}

#[test]
fn a_missing_middle_file_fails_and_a_cut_end_fails_only_against_an_anchor() {
    let (_dir, path) = scratch();
    whole_calls(&mut Log::new(&path).rotating_at(1500), 1..9);
    let head = sound(&path).head;
    assert!(ide99_audit::verify(&path, Some(&head)).unwrap().anchor_found);
    std::fs::remove_file(&path).unwrap();
    let cut = ide99_audit::verify(&path, Some(&head)).unwrap();
    assert!(cut.failure.is_none() && !cut.anchor_found);
    std::fs::remove_file(path.with_added_extension("000002")).unwrap();
    assert_eq!(failure(&path).0, 1);
}
