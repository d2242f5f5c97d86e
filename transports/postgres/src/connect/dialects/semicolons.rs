//! .NET's `Key=Value;`.

use super::keys::{self, Collected};
use super::{Options, SpecError, pairs, url};

/// A libpq password may hold a semicolon too, so after one there must also be a key that we know.
pub(super) fn is_meant(text: &str) -> bool {
    let Some((first, rest)) = text.split_once(';') else { return false };
    let Some((key, value)) = first.split_once('=').filter(|(key, _)| !key.contains("://")) else { return false };
    if key.to_ascii_lowercase().contains("password") {
        return rest.split(';').filter_map(|pair| pair.split_once('=')).any(|(key, _)| keys::is_known(key.trim()));
    }
    let is_open_quote = pairs::take_value(value.trim_start()).is_none();
    !value.contains('=') && !is_open_quote
}

pub(super) fn parse(mut text: &str) -> Result<Options, SpecError> {
    let mut collected = Collected::with_system_roots();
    loop {
        text = text.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
        if text.is_empty() {
            break;
        }
        let unclear = || SpecError::new("expected Key=Value pairs; put a value with a semicolon in double quotes");
        let (key, rest) = text.split_once('=').ok_or_else(unclear)?;
        let (value, rest) = take_value(rest.trim_start()).ok_or_else(unclear)?;
        collected.add(key.trim_end(), value)?;
        text = rest;
    }
    let mut options = collected.finish()?;
    if let Some(hosts) = options.get("host").filter(|hosts| hosts.split(',').any(|host| host.matches(':').count() == 1))
    {
        let (hosts, ports) = url::hosts_and_ports(hosts, options.get("port").map_or("", String::as_str))?;
        options.extend([("host", hosts), ("port", ports)]);
    }
    Ok(options)
}

/// Inside quotes, a doubled quote stands for itself.
fn take_value(text: &str) -> Option<(String, &str)> {
    let Some(quote) = text.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
        let (value, rest) = text.split_once(';').unwrap_or((text, ""));
        return Some((value.trim_end().to_owned(), rest));
    };
    let (mut value, mut rest) = (String::new(), &text[1..]);
    loop {
        let (part, after) = rest.split_once(quote)?;
        value.push_str(part);
        let Some(more) = after.strip_prefix(quote) else {
            return after.trim_start().chars().next().is_none_or(|next| next == ';').then_some((value, after));
        };
        value.push(quote);
        rest = more;
    }
}
