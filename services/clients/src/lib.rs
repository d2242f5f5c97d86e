//! The configuration that makes each MCP client launch ide99, and the merge of it into that client's own file.
//!
//! These files are the person's, and hold other servers' secrets: all else in them is kept, and none of it is quoted
//! in an error.

mod client;
mod folders;
mod install;
mod json;
mod toml;

use std::io;
use std::path::Path;
use std::time::Duration;

pub use client::Client;
pub use folders::Folders;
pub use install::{Declined, Installed};

/// The name of our entry among a client's servers.
const SERVER: &str = "ide99";

/// The command that a client runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
}

/// Our entry as a client's file has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub launch: Launch,
    /// The client's own setting, as far as the client honours it.
    pub timeout: Option<Duration>,
}

/// What a file says under our name.
#[derive(Default)]
struct Fields {
    command: String,
    args: Vec<String>,
    /// In the client's own unit.
    timeout: Option<f64>,
}

/// What to set under our name.
struct Wanted {
    launch: Launch,
    timeout: Option<(&'static str, u32)>,
}

impl Launch {
    /// The value given to an option such as `--profile`.
    pub fn option(&self, name: &str) -> Option<&str> {
        let joined = self.args.iter().find_map(|arg| arg.strip_prefix(name)?.strip_prefix('='));
        joined.or_else(|| Some(self.args.get(self.args.iter().position(|arg| arg == name)? + 1)?))
    }

    /// This program as a bridge. Paths are absolute, as clients have neither the shell's `PATH` nor its directory.
    pub fn current(profile: Option<&Path>, socket: Option<&Path>) -> io::Result<Self> {
        let text = |path: &Path| {
            let not_text = |_| io::Error::other(format!("{} is not UTF-8", path.display()));
            std::path::absolute(path)?.into_os_string().into_string().map_err(not_text)
        };
        let mut args = Vec::new();
        for (option, path) in [("--profile", profile), ("--socket", socket)] {
            if let Some(path) = path {
                args.extend([option.to_owned(), text(path)?]);
            }
        }
        args.push("--mcp-stdio".to_owned());
        Ok(Self { command: text(&std::env::current_exe()?)?, args })
    }
}
