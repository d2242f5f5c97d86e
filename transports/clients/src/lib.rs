//! The configuration that makes each MCP client launch ide99, and the merge of it into that client's own file.
//!
//! These files are the person's, and hold other servers' secrets: all else in them is kept, and none of it is quoted
//! in an error.

mod client;
mod install;
mod json;
mod toml;

use std::io;
use std::path::Path;

pub use client::{Client, Folders};
pub use install::{Declined, Installed};

/// The name of our entry among a client's servers.
const SERVER: &str = "ide99";

/// The command that a client runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
}

impl Launch {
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
