//! Passwords against a real Secret Service. Each test runs itself again, on a private D-Bus or on none.
#![cfg(test)]
#![cfg(all(target_os = "linux", feature = "keyring"))]

use std::process::Command;

use ide99_profile::{Profile, SavedConnection};

const IS_CHILD: &str = "IDE99_TEST_KEYRING";
const PASSWORD: &str = "p@ss пароль";

/// In the child, gives the profile to work on. In the parent, runs the child under `shell` and checks what it left.
fn isolated(test: &str, shell: &str) -> Option<Profile> {
    if std::env::var_os(IS_CHILD).is_some() {
        return Some(Profile::at(Profile::default_dir().unwrap()));
    }
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", shell]).arg(std::env::current_exe().unwrap()).arg(test);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env(IS_CHILD, "1");
    command.env("HOME", home.path()).env("XDG_RUNTIME_DIR", home.path());
    let output = command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/none", home.path().display())).output();
    assert!(String::from_utf8_lossy(&output.as_ref().unwrap().stdout).contains("1 passed"), "{output:?}");
    assert!(!home.path().join(".config/ide99").exists());
    None
}

fn shop(name: &str, host: &str) -> SavedConnection {
    SavedConnection { name: name.into(), connection: format!("host={host}"), ..SavedConnection::default() }
}

#[test]
fn a_password_follows_the_address_and_not_the_name() {
    let with_keyring = r#"dbus-run-session -- sh -c '
        printf unlock | gnome-keyring-daemon --unlock --components=secrets >/dev/null; "$0" "$1"' "$0" "$1""#;
    let Some(profile) = isolated("a_password_follows", with_keyring) else { return };
    assert_eq!(profile.password(&shop("shop", "a")).unwrap(), None);
    profile.save_password(&shop("shop", "a"), PASSWORD).unwrap();
    assert_eq!(profile.password(&shop("renamed", "a")).unwrap().as_deref(), Some(PASSWORD));
    assert_eq!(profile.password(&shop("shop", "b")).unwrap(), None);
    assert_eq!(Profile::at("other").password(&shop("shop", "a")).unwrap(), None);
    for _ in 0..2 {
        profile.forget_password(&shop("shop", "a")).unwrap();
    }
    assert_eq!(profile.password(&shop("shop", "a")).unwrap(), None);
}

#[test]
fn without_a_keyring_nothing_is_stored() {
    let Some(profile) = isolated("without_a_keyring", r#""$0" "$1""#) else { return };
    let error = profile.save_password(&shop("shop", "a"), PASSWORD).unwrap_err().to_string();
    assert!(error.contains("asked for each time") && !error.contains(PASSWORD), "{error}");
    assert!(profile.password(&shop("shop", "a")).is_err());
}
