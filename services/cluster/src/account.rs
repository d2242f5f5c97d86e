//! The operating-system account that the server runs as.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Error, Result};

/// Our own account, or an unprivileged one when we are root, as whom PostgreSQL refuses to run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Account {
    other: Option<(u32, u32)>,
}

impl Account {
    pub(crate) fn choose() -> Result<Self> {
        let id = |args: &[&str]| run(Command::new("id").args(args), "").ok()?.trim().parse::<u32>().ok();
        if cfg!(windows) || id(&["-u"]) != Some(0) {
            return Ok(Self { other: None });
        }
        let other = ["postgres", "nobody"].iter().find_map(|name| id(&["-u", name]).zip(id(&["-g", name])));
        other.map(|other| Self { other: Some(other) }).ok_or(Error::NoAccount)
    }

    pub(crate) fn is_ours(self) -> bool {
        self.other.is_none()
    }

    /// A command that the caller's `PG*` variables cannot point at another server.
    pub(crate) fn command(self, program: impl AsRef<OsStr>, dir: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(dir);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")) {
            command.env_remove(name);
        }
        // On macOS the server does not start without a valid locale.
        command.env("LC_ALL", "C");
        #[cfg(unix)]
        if let Some((user, group)) = self.other {
            use std::os::unix::process::CommandExt;
            command.uid(user).gid(group).env("HOME", dir);
        }
        command
    }

    /// Makes `path` this account's alone.
    #[cfg(unix)]
    pub(crate) fn own(self, path: &Path) -> std::io::Result<()> {
        use std::os::unix::fs::{PermissionsExt, chown};
        std::fs::set_permissions(path, PermissionsExt::from_mode(if path.is_dir() { 0o700 } else { 0o600 }))?;
        self.other.map_or(Ok(()), |(user, group)| chown(path, Some(user), Some(group)))
    }

    /// On Windows the temporary directory already belongs to its user alone.
    #[cfg(not(unix))]
    pub(crate) fn own(self, _path: &Path) -> std::io::Result<()> {
        Ok(())
    }

    pub(crate) fn write(self, path: &Path, contents: impl AsRef<[u8]>) -> std::io::Result<()> {
        std::fs::write(path, contents)?;
        self.own(path)
    }
}

/// Runs a program to its end with `input` on its stdin, and returns what it printed.
pub(crate) fn run(command: &mut Command, input: &str) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let failed = |output: String| Error::Program { program: program.clone(), output };
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // A program that stops early breaks this pipe; its own message is the one to report.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output()
    })?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
