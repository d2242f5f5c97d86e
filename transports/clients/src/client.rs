//! Each client's name, file and format.

use std::path::PathBuf;
use std::str::FromStr;

use crate::{Launch, json, toml};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Windsurf,
    Cline,
    VsCode,
    Codex,
    GeminiCli,
    Zed,
}

/// Where the person's files are.
#[derive(Clone, Debug)]
pub struct Folders {
    pub home: PathBuf,
    /// `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    pub config: PathBuf,
}

impl Folders {
    /// `None` for a user with no home directory.
    pub fn current() -> Option<Self> {
        Some(Self { home: dirs::home_dir()?, config: dirs::config_dir()? })
    }
}

impl Client {
    pub const ALL: [Self; 9] = [
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::Cursor,
        Self::Windsurf,
        Self::Cline,
        Self::VsCode,
        Self::Codex,
        Self::GeminiCli,
        Self::Zed,
    ];

    /// As `ide99 setup` takes it.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    pub fn title(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::ClaudeCode => ("claude-code", "Claude Code"),
            Self::ClaudeDesktop => ("claude-desktop", "Claude Desktop"),
            Self::Cursor => ("cursor", "Cursor"),
            Self::Windsurf => ("windsurf", "Windsurf"),
            Self::Cline => ("cline", "Cline"),
            Self::VsCode => ("vscode", "VS Code"),
            Self::Codex => ("codex", "Codex"),
            Self::GeminiCli => ("gemini", "Gemini CLI"),
            Self::Zed => ("zed", "Zed"),
        }
    }

    /// The file that holds the client's servers for all of the person's projects.
    pub fn file(self, folders: &Folders) -> PathBuf {
        let Folders { home, config } = folders;
        // These two keep to ~/.config on macOS as well.
        let dot_config = if cfg!(target_os = "macos") { home.join(".config") } else { config.clone() };
        let file = match self {
            Self::ClaudeCode => home.join(".claude.json"),
            Self::ClaudeDesktop => config.join("Claude/claude_desktop_config.json"),
            Self::Cursor => home.join(".cursor/mcp.json"),
            // Windsurf moved when it became Devin Desktop.
            Self::Windsurf if !dot_config.join("devin").is_dir() && home.join(".codeium/windsurf").is_dir() => {
                home.join(".codeium/windsurf/mcp_config.json")
            }
            Self::Windsurf => dot_config.join("devin/mcp_config.json"),
            Self::Cline => home.join(".cline/data/settings/cline_mcp_settings.json"),
            Self::VsCode => config.join("Code/User/mcp.json"),
            Self::Codex => home.join(".codex/config.toml"),
            Self::GeminiCli => home.join(".gemini/settings.json"),
            Self::Zed => dot_config.join("zed/settings.json"),
        };
        // Gives it the system's own separators.
        file.components().collect()
    }

    /// A whole file that holds only our entry.
    pub fn snippet(self, launch: &Launch) -> String {
        self.merge_lines("", launch).unwrap_or_default()
    }

    /// `text` with our entry added or brought up to date, or why that cannot be done safely.
    pub(crate) fn merge(self, text: &str, launch: &Launch) -> Result<String, String> {
        let body = text.trim_start_matches('\u{feff}');
        let mark = &text[..text.len() - body.len()];
        Ok(mark.to_owned() + &self.merge_lines(body, launch)?)
    }

    fn merge_lines(self, text: &str, launch: &Launch) -> Result<String, String> {
        match self {
            Self::Codex => toml::merge(text, launch),
            Self::VsCode => json::merge(text, "servers", Some("stdio"), launch),
            Self::Zed => json::merge(text, "context_servers", None, launch),
            Self::ClaudeCode | Self::ClaudeDesktop | Self::Cursor | Self::Windsurf | Self::Cline | Self::GeminiCli => {
                json::merge(text, "mcpServers", None, launch)
            }
        }
    }
}

/// Takes a name or a title, in any letter case and with any separators.
impl FromStr for Client {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let letters = |text: &str| text.to_lowercase().replace([' ', '-', '_'], "");
        let is_meant = |client: &Self| [client.name(), client.title()].map(letters).contains(&letters(typed));
        let found = Self::ALL.into_iter().find(is_meant);
        found.ok_or_else(|| format!("the clients are {}", Self::ALL.map(Self::name).join(", ")))
    }
}
