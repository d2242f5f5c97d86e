//! Where each client keeps its servers.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::Client;

/// The variables by which people move a client's files.
const VARIABLES: [&str; 6] =
    ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "CLINE_MCP_SETTINGS_PATH", "CLINE_DATA_DIR", "CLINE_DIR", "GEMINI_CLI_HOME"];

/// Where the person's files are.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    pub home: PathBuf,
    /// `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    pub config: PathBuf,
    /// `%LOCALAPPDATA%\Packages`, on Windows.
    pub packages: Option<PathBuf>,
    pub variables: HashMap<&'static str, PathBuf>,
}

impl Folders {
    /// `None` for a user with no home directory.
    pub fn current() -> Option<Self> {
        let packages = dirs::data_local_dir().filter(|_| cfg!(windows)).map(|local| local.join("Packages"));
        let variables = VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?.into()))).collect();
        Some(Self { home: dirs::home_dir()?, config: dirs::config_dir()?, packages, variables })
    }

    fn named_by(&self, variable: &str) -> Option<PathBuf> {
        let path = self.variables.get(variable).filter(|path| !path.as_os_str().is_empty())?;
        Some(path.strip_prefix("~").map_or_else(|_| path.clone(), |rest| self.home.join(rest)))
    }

    /// Windows gives a packaged program a private `%APPDATA%`. A file there hides the one in the real folder.
    fn claude_desktop(&self) -> PathBuf {
        const FILE: &str = "Claude/claude_desktop_config.json";
        let packages = self.packages.iter().filter_map(|packages| packages.read_dir().ok()).flatten().flatten();
        let private = packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
        let files = private.map(|package| package.path().join("LocalCache/Roaming").join(FILE));
        let in_use = files.chain([self.config.join(FILE)]);
        let rank = |file: &PathBuf| (!file.is_file(), !file.parent().is_some_and(|folder| folder.is_dir()));
        in_use.min_by_key(rank).unwrap_or_default()
    }
}

impl Client {
    /// The file that holds the client's servers for all of the person's projects.
    pub fn file(self, folders: &Folders) -> PathBuf {
        let Folders { home, config, .. } = folders;
        let named = |variable, usual: PathBuf| folders.named_by(variable).unwrap_or(usual);
        // These two keep to ~/.config on macOS as well.
        let dot_config = if cfg!(target_os = "macos") { home.join(".config") } else { config.clone() };
        let file = match self {
            Self::ClaudeCode => named("CLAUDE_CONFIG_DIR", home.clone()).join(".claude.json"),
            Self::ClaudeDesktop => folders.claude_desktop(),
            Self::Cursor => home.join(".cursor/mcp.json"),
            // Windsurf moved when it became Devin Desktop.
            Self::Windsurf if !dot_config.join("devin").is_dir() && home.join(".codeium/windsurf").is_dir() => {
                home.join(".codeium/windsurf/mcp_config.json")
            }
            Self::Windsurf => dot_config.join("devin/mcp_config.json"),
            Self::Cline => {
                let data = named("CLINE_DATA_DIR", named("CLINE_DIR", home.join(".cline")).join("data"));
                named("CLINE_MCP_SETTINGS_PATH", data.join("settings/cline_mcp_settings.json"))
            }
            Self::VsCode => config.join("Code/User/mcp.json"),
            Self::Codex => named("CODEX_HOME", home.join(".codex")).join("config.toml"),
            Self::GeminiCli => named("GEMINI_CLI_HOME", home.clone()).join(".gemini/settings.json"),
            Self::Zed => dot_config.join("zed/settings.json"),
        };
        // Gives it the system's own separators.
        file.components().collect()
    }
}
