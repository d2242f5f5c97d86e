//! Several processes, rotation and crashes.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use super::*;

#[test]
fn a_line_has_the_promised_fields_and_is_private() {
    let (_dir, path) = scratch();
    let mut log = Log::new(&path);
    assert!(!path.exists());
    whole_calls(&mut log, 1..2);
    log.syncer().sync().unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    assert_eq!(text.lines().count(), 2);
    for line in text.lines() {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        for field in
            "v time event tool decision client_id call_id client_name connection tier decided_by prev".split(' ')
        {
            assert!(!line[field].is_null(), "{field}");
        }
        assert_eq!(line["arguments"]["sql"], "DELETE FROM t\nWHERE id = 1");
        assert!(line["time"].as_str().unwrap().ends_with('Z'));
    }
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn processes_share_one_chain_across_rotations() {
    if let Some(path) = child_log() {
        let mut log = Log::new(path).rotating_at(100_000);
        for entry in (0..200).flat_map(|call| [approval(call), success(call)]) {
            // On a stalled machine the wait for the lock runs out. An outcome is then kept, a decision is not.
            while log.append(&entry).is_err() && entry.event == Event::Decision {}
        }
        return while log.probe().is_err() {};
    }
    let (_dir, path) = scratch();
    let children: Vec<_> = (0..4).map(|_| child("processes_share_one_chain", &path).spawn().unwrap()).collect();
    for child in children {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    let found = sound(&path);
    assert_eq!((found.calls, found.approved_writes, found.open_calls), (800, 800, 0));
    assert!(path.with_added_extension("000005").exists());
    assert!(!events(&path).contains("restarted") && !events(&path).contains("unknown"));
}

#[test]
fn only_a_dead_process_has_its_calls_recorded_as_unknown() {
    if let Some(path) = child_log() {
        let mut log = Log::new(path).rotating_at(2000);
        whole_calls(&mut log, 1..3);
        log.append(&approval(3)).unwrap();
        whole_calls(&mut log, 4..9);
        log.append(&approval(9)).unwrap();
        println!("\nready");
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let (_dir, path) = scratch();
    let mut writer = child("only_a_dead_process", &path).stdin(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(writer.stdout.take().unwrap()).lines();
    assert!(output.any(|line| line.unwrap() == "ready"));
    let mut live = Log::new(&path);
    live.append(&approval(3)).unwrap();
    assert_eq!(sound(&path).open_calls, 3);

    writer.kill().unwrap();
    writer.wait().unwrap();
    for _ in 0..2 {
        Log::new(&path).probe().unwrap();
    }
    let unknown = records(&path).into_iter().filter(|record| record.outcome == Some(Outcome::Unknown));
    let calls: Vec<_> = unknown.map(|record| record.call_id.unwrap().split_off(13)).collect();
    assert_eq!(calls, ["3", "9"]);
    live.append(&success(3)).unwrap();
    assert_eq!(sound(&path).open_calls, 0);
    drop(live);
    assert_eq!(path.with_added_extension("runs").read_dir().unwrap().count(), 0);
}

#[test]
fn a_call_left_open_is_found_after_a_burst_and_after_a_pause() {
    for pauses in [false, true] {
        let (_dir, path) = scratch();
        let mut log = Log::new(&path);
        whole_calls(&mut log, 1..20);
        let run = path.with_added_extension("runs").read_dir().unwrap().next().unwrap().unwrap().path();
        // At rest it leaves nothing to search for. Windows lets nobody else read a locked file.
        if pauses && cfg!(unix) {
            let is_at_rest = || std::fs::read_to_string(&run).unwrap().starts_with('-');
            assert!((0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(10))).any(|_| is_at_rest()));
        }
        log.append(&approval(20)).unwrap();
        whole_calls(&mut log, 21..23);
        drop(log);
        Log::new(&path).probe().unwrap();
        let unknown = records(&path).into_iter().filter(|record| record.outcome == Some(Outcome::Unknown));
        assert_eq!(unknown.map(|record| record.call_id.unwrap().split_off(13)).collect::<Vec<_>>(), ["20"]);
    }
}

#[test]
fn a_line_torn_anywhere_is_kept_and_closed() {
    let (_dir, path) = scratch();
    whole_calls(&mut Log::new(&path), 1..2);
    let whole = std::fs::read(&path).unwrap();
    let second = whole.iter().position(|byte| *byte == b'\n').unwrap() + 1;
    for cut in (1..whole.len()).step_by(37).chain([second - 1, second, second + 1, whole.len() - 1]) {
        std::fs::write(&path, &whole[..cut]).unwrap();
        sound(&path);
        whole_calls(&mut Log::new(&path), 1..2);
        assert!(std::fs::read(&path).unwrap().starts_with(&whole[..cut]));
        let torn = ![second - 1, second, whole.len() - 1].contains(&cut);
        assert_eq!((sound(&path).notes.len() == 1, events(&path).contains("repaired")), (torn, torn), "{cut}");
    }
}

#[test]
fn a_torn_outcome_becomes_unknown() {
    let (_dir, path) = scratch();
    Log::new(&path).append(&approval(1)).unwrap();
    std::fs::File::options().append(true).open(&path).unwrap().write_all(b"{\"v\":1,\"time\":\"20").unwrap();
    Log::new(&path).probe().unwrap();
    assert_eq!(events(&path), "decision repaired unknown");
    assert_eq!(sound(&path).open_calls, 0);
}

#[test]
fn a_rotation_cut_short_is_finished_and_old_files_may_be_archived() {
    let (_dir, path) = scratch();
    whole_calls(&mut Log::new(&path), 1..2);
    let full = path.with_added_extension("000001");
    std::fs::rename(&path, &full).unwrap();
    whole_calls(&mut Log::new(&path), 1..2);
    assert_eq!(events(&path), "decision succeeded rotated decision succeeded");
    assert!(sound(&path).notes.is_empty());
    std::fs::remove_file(full).unwrap();
    assert!(sound(&path).notes[0].message.contains("the log starts here"));
}
