//! The profile directory: settings, saved connections, open tabs, history and secrets.
//!
//! Only a [`TabKeeper`] remembers anything between calls. This crate knows nothing of the window, of PostgreSQL's
//! protocol or of agents.

mod connections;
mod hidden;
mod history;
#[cfg(feature = "keyring")]
mod secrets;
mod settings;
mod snippets;
mod store;
mod tabs;
mod trust;

use std::io;
use std::path::{Path, PathBuf};

pub use connections::SavedConnection;
pub use history::{History, HistoryEntry};
#[cfg(feature = "keyring")]
pub use secrets::NoKeyring;
pub use settings::{Language, Settings, Theme};
pub use store::{Error, replace_file};
pub use tabs::{Home, SavedTab, SavedTabs, TabKeeper, TabKind};

/// A directory that holds all of one person's state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    dir: PathBuf,
}

impl Profile {
    /// The profile in `dir`, which need not exist yet.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// Where the profile lives without `--profile`; `None` for a user with no home directory.
    pub fn default_dir() -> Option<PathBuf> {
        // MCP clients withhold XDG_CONFIG_HOME from the programs they launch, so honouring it would send the bridge
        // and the window to different sockets.
        let base = if cfg!(any(windows, target_os = "macos")) {
            dirs::config_dir()
        } else {
            dirs::home_dir().map(|home| home.join(".config"))
        };
        base.map(|base| base.join("ide99"))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn audit_log_path(&self) -> PathBuf {
        self.dir.join("mcp-audit.log")
    }

    pub fn undo_dir(&self) -> PathBuf {
        self.dir.join("undo")
    }

    pub fn socket_path(&self) -> PathBuf {
        self.dir.join("mcp.sock")
    }

    /// Creates the directory, for its owner only, unless it exists.
    pub fn ensure_dir(&self) -> io::Result<()> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.dir)
    }
}
