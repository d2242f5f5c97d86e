//! Cleans up after an owner that ends in any way, SIGKILL included.
//!
//! A small shell waits on a pipe that only the owner holds. The system closes that pipe however the owner ends.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::account::Account;

#[derive(Debug)]
pub(crate) struct Watchdog(Child);

impl Watchdog {
    /// Stops the server in `dir/data` and removes `dir`.
    #[cfg(unix)]
    pub(crate) fn for_cluster(account: Account, pg_ctl: &Path, dir: &Path) -> std::io::Result<Self> {
        // An owner that was killed sends no line, and may have left initdb or pg_ctl at work: clean up twice.
        const SCRIPT: &str = r#"trap '' HUP INT TERM
            clean() { "$1" stop -D "$2/data" -m immediate; rm -rf "$2"; }
            read -r _ || { clean "$@"; sleep 1; }
            clean "$@""#;
        Self::spawn(account.command("/bin/sh", Path::new("/")).args(["-c", SCRIPT, "sh"]).arg(pg_ctl).arg(dir))
    }

    #[cfg(windows)]
    pub(crate) fn for_cluster(account: Account, pg_ctl: &Path, dir: &Path) -> std::io::Result<Self> {
        use std::os::windows::process::CommandExt;
        const SCRIPT: &str = r#"/D /S /C "set /p _= & "%CTL%" stop -D "%DIR%\data" -m immediate & rd /S /Q "%DIR%"""#;
        Self::spawn(account.command("cmd", &std::env::temp_dir()).raw_arg(SCRIPT).env("CTL", pg_ctl).env("DIR", dir))
    }

    /// The watchdog gets a process group or console of its own, so that Ctrl+C spares it.
    pub(crate) fn spawn(command: &mut Command) -> std::io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some(mut pipe) = self.0.stdin.take() {
            let _ = pipe.write_all(b"\n");
        }
        let _ = self.0.wait();
    }
}
