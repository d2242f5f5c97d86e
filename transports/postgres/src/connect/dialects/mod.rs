//! Connection strings as people paste them: libpq's two forms, other drivers', a psql command, or a `.env` line.
//!
//! Any part of a string that cannot be read may be a password, so no error here repeats one.

mod keys;
mod pairs;
mod semicolons;
mod shell;
mod url;

use std::collections::BTreeMap;

use super::spec::Options;
use super::{SpecError, keywords};

pub(super) fn parse(text: &str) -> Result<Options, SpecError> {
    let lines: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let text = lines.join("\n");
    let text = json_member(text.trim()).unwrap_or(text);
    shell::parse(text.trim()).unwrap_or_else(|| parse_plain(text.trim()))
}

/// The string in a line of `appsettings.json` or the like: `"Default": "Host=db",`.
fn json_member(line: &str) -> Option<String> {
    let object = format!("{{{}}}", line.trim_end_matches(','));
    let mut members = serde_json::from_str::<BTreeMap<String, String>>(&object).ok()?.into_values();
    members.next().filter(|_| members.next().is_none())
}

fn parse_plain(text: &str) -> Result<Options, SpecError> {
    let text = unquoted(text).trim();
    if let Some(options) = url::parse(text) {
        options
    } else if semicolons::is_meant(text) {
        semicolons::parse(text)
    } else if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        Ok(Options::from([("dbname", text.to_owned())]))
    } else {
        pairs::parse(text)
    }
}

fn unquoted(text: &str) -> &str {
    ['"', '\'', '`'].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// Hosts, names and paths are shown and logged. One that has swallowed the options after it may hold the password.
pub(super) fn check_boundaries(options: &Options) -> Result<(), SpecError> {
    let shown = options.iter().filter(|(keyword, _)| !keywords::is_secret(keyword) && **keyword != "password_command");
    for (keyword, value) in shown {
        let compact = value.to_ascii_lowercase().replace(char::is_whitespace, "");
        let has_option = compact.split_once([';', '&']).is_some_and(|(_, rest)| rest.contains('='));
        let names_secret = ["password=", "passwd=", "pwd=", "password:"].iter().any(|word| compact.contains(word));
        let is_address = matches!(*keyword, "host" | "hostaddr");
        let is_name = is_address || matches!(*keyword, "user" | "dbname" | "service");
        let login = value.split_once("://").map(|(_, rest)| rest).or(is_name.then_some(value));
        let has_login = login.and_then(|login| login.split_once(':')).is_some_and(|(_, rest)| rest.contains('@'));
        let is_odd_host = |host: &str| !host.starts_with('/') && host.contains([' ', '\n', '@', '=', ';', '&', '/']);
        if names_secret || has_option || has_login || (is_address && value.split(',').map(str::trim).any(is_odd_host)) {
            return Err(SpecError::new(format!(
                "{keyword} has no value of its own, or runs into what follows; separate options with spaces \
                 (host=… dbname=…), or with \"&\" after a URL's \"?\""
            )));
        }
    }
    Ok(())
}
