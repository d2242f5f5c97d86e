//! Each client's name and format.

use std::str::FromStr;
use std::time::Duration;

use crate::{Entry, Fields, Launch, Wanted, json, toml};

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

/// Time to read a dialog and for the approved work to end.
const CALL_TIMEOUT: Duration = Duration::from_secs(600);

/// A client's setting for how long it waits for a call.
struct TimeoutSetting {
    key: &'static str,
    per_second: u32,
    /// The client takes a longer one as this.
    longest_seconds: u32,
    /// Unset, it is longer than ours.
    is_long_by_default: bool,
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

    fn timeout_setting(self) -> Option<TimeoutSetting> {
        let (key, per_second, longest_seconds) = match self {
            Self::ClaudeCode | Self::GeminiCli => ("timeout", 1000, u32::MAX),
            Self::Cline => ("timeout", 1, 3600),
            Self::Codex => ("tool_timeout_sec", 1, u32::MAX),
            Self::Zed => ("timeout", 1, 600),
            Self::ClaudeDesktop | Self::Cursor | Self::Windsurf | Self::VsCode => return None,
        };
        Some(TimeoutSetting { key, per_second, longest_seconds, is_long_by_default: self == Self::ClaudeCode })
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
        let mut wanted = Wanted { launch: launch.clone(), timeout: None };
        let known = self.entry_in(text)?.and_then(|entry| entry.timeout);
        if let Some(setting) = self.timeout_setting().filter(|setting| known.is_some() || !setting.is_long_by_default) {
            let kept = known.filter(|known| *known >= CALL_TIMEOUT);
            wanted.timeout =
                kept.is_none().then_some((setting.key, CALL_TIMEOUT.as_secs() as u32 * setting.per_second));
            let seconds = kept.unwrap_or(CALL_TIMEOUT).as_secs();
            wanted.launch.args.extend(["--call-timeout".to_owned(), seconds.to_string()]);
        }
        match self.json_section() {
            Some(section) => json::merge(text, section, (self == Self::VsCode).then_some("stdio"), &wanted),
            None => toml::merge(text, &wanted),
        }
    }

    pub(crate) fn entry_in(self, text: &str) -> Result<Option<Entry>, String> {
        let setting = self.timeout_setting();
        let key = setting.as_ref().map(|setting| setting.key);
        let fields = match self.json_section() {
            Some(section) => json::read(text, section, key)?,
            None => toml::read(text, key)?,
        };
        Ok(fields.map(|Fields { command, args, timeout }| {
            let seconds = timeout.zip(setting).map(|(timeout, setting)| {
                (timeout / f64::from(setting.per_second)).min(setting.longest_seconds.into())
            });
            let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            Entry { launch: Launch { command, args }, timeout }
        }))
    }

    /// `None` for TOML.
    fn json_section(self) -> Option<&'static str> {
        match self {
            Self::Codex => None,
            Self::VsCode => Some("servers"),
            Self::Zed => Some("context_servers"),
            Self::ClaudeCode | Self::ClaudeDesktop | Self::Cursor | Self::Windsurf | Self::Cline | Self::GeminiCli => {
                Some("mcpServers")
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
