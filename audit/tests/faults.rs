//! A log that cannot be written, or that disappears.

use super::*;

#[test]
fn an_unwritable_log_fails_and_recovers_with_its_outcomes() {
    let (dir, path) = scratch();
    let mut log = Log::new(&path);
    log.append(&approval(1)).unwrap();
    // Permissions do not stop root; a directory in the file's place stops everyone.
    let aside = dir.path().join("aside");
    std::fs::rename(&path, &aside).unwrap();
    std::fs::create_dir(&path).unwrap();
    assert!(log.append(&success(1)).unwrap_err().to_string().contains("mcp-audit.log"));
    log.append(&approval(2)).unwrap_err();
    log.probe().unwrap_err();

    std::fs::remove_dir(&path).unwrap();
    std::fs::rename(&aside, &path).unwrap();
    log.probe().unwrap();
    log.probe().unwrap();
    assert_eq!(events(&path), "decision succeeded resumed");
    assert!(sound(&path).notes[0].message.ends_with("Calls refused without a line: 1."));
}

/// A limit on file size cuts a write short and then fails it, as a full disk does, and needs no privilege.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_no_half_line_and_recovers() {
    use std::process::Command;
    if let Some(path) = child_log() {
        let limit = |size: &str| {
            let arguments = [format!("--pid={}", std::process::id()), format!("--fsize={size}:")];
            assert!(Command::new("prlimit").args(arguments).status().unwrap().success());
        };
        let mut log = Log::new(&path);
        log.append(&approval(1)).unwrap();
        let before = std::fs::read(&path).unwrap();
        limit(&(before.len() + 100).to_string());
        log.append(&success(1)).unwrap_err();
        log.append(&approval(2)).unwrap_err();
        log.probe().unwrap_err();
        assert_eq!(std::fs::read(&path).unwrap(), before);
        limit("unlimited");
        log.probe().unwrap();
        return whole_calls(&mut log, 3..4);
    }
    let (_dir, path) = scratch();
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; exec \"$0\" a_full_disk"]).arg(std::env::current_exe().unwrap());
    let output = shell.env("IDE99_TEST_LOG", &path).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(events(&path), "decision succeeded resumed decision succeeded");
    sound(&path);
}

#[test]
fn a_deleted_emptied_or_replaced_log_says_so() {
    let damages: [fn(&Path); 4] = [
        |path| std::fs::remove_file(path).unwrap(),
        |path| std::fs::remove_dir_all(path.parent().unwrap()).unwrap(),
        |path| std::fs::write(path, "").unwrap(),
        |path| {
            std::fs::remove_file(path).unwrap();
            whole_calls(&mut Log::new(path), 1..3);
        },
    ];
    for damage in damages {
        let (_dir, path) = scratch();
        let mut log = Log::new(&path);
        log.append(&approval(1)).unwrap();
        let head = sound(&path).head;
        damage(&path);
        log.append(&success(1)).unwrap();
        assert!(events(&path).ends_with("restarted succeeded"));
        assert!(sound(&path).notes[0].message.contains(&head));
    }
}

#[test]
fn a_stuck_lock_fails_the_append_instead_of_hanging() {
    let (_dir, path) = scratch();
    let mut log = Log::new(&path);
    log.probe().unwrap();
    let lock = path.with_added_extension("lock");
    for is_replaced in [false, true] {
        is_replaced.then(|| std::fs::remove_file(&lock).unwrap());
        let holder = std::fs::File::create(&lock).unwrap();
        fs2::FileExt::lock_exclusive(&holder).unwrap();
        assert!(log.append(&approval(1)).unwrap_err().to_string().contains("holding its lock"));
        fs2::FileExt::unlock(&holder).unwrap();
        log.probe().unwrap();
    }
}
