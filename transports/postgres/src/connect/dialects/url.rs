//! `postgresql://` URLs. General URL parsers reject several hosts, and passwords as people type them.

use super::keys::{self, Collected};
use super::{Options, SpecError};

/// `None` if the text is not a URL of PostgreSQL's, with or without a driver's name in its scheme.
pub(super) fn parse(text: &str) -> Option<Result<Options, SpecError>> {
    let (mut scheme, mut rest) = text.split_once(':')?;
    let is_jdbc = scheme.eq_ignore_ascii_case("jdbc");
    if is_jdbc || scheme.eq_ignore_ascii_case("r2dbc") {
        (scheme, rest) = rest.split_once(':')?;
    }
    let database = scheme.split('+').next()?.to_ascii_lowercase();
    ["postgresql", "postgres", "postgis", "pgsql"].contains(&database.as_str()).then_some(())?;
    match rest.strip_prefix("//") {
        Some(rest) => Some(after_scheme(rest, is_jdbc)),
        None => is_jdbc.then(|| after_scheme(&format!("localhost/{}", rest.trim_start_matches('/')), true)),
    }
}

fn after_scheme(text: &str, is_jdbc: bool) -> Result<Options, SpecError> {
    let (credentials, text) = match end_of_credentials(text)? {
        Some(at) => (&text[..at], &text[at + 1..]),
        None => ("", text),
    };
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (text, query) = text.split_once('?').unwrap_or((text, ""));
    let (addresses, database) = text.split_once('/').unwrap_or((text, ""));
    let (hosts, ports) = hosts_and_ports(addresses, "")?;

    let mut collected = if is_jdbc { Collected::for_jdbc() } else { Collected::default() };
    let parts = [("user", user), ("password", password), ("host", &hosts), ("port", &ports), ("dbname", database)];
    for (keyword, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
        collected.options.insert(keyword, decode(value)?);
    }
    let query = query.replace("&amp;", "&").replace('+', if is_jdbc { " " } else { "+" });
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let pair = if pair == "ssl" { "ssl=true" } else { pair };
        let (word, value) = pair.split_once('=').ok_or_else(|| SpecError::new("an option in the URL has no \"=\""))?;
        collected.add(&decode(word)?, decode(value)?)?;
    }
    // URLs are passed around and pasted unread.
    if collected.options.contains_key("password_command") {
        return Err(SpecError::new("a URL cannot name a password command; use key=value pairs or the form"));
    }
    collected.finish()
}

/// `a:1,b` as two lists.
pub(super) fn hosts_and_ports(addresses: &str, usual_port: &str) -> Result<(String, String), SpecError> {
    let (hosts, ports): (Vec<_>, Vec<_>) = addresses.split(',').map(host_and_port).collect::<Result<_, _>>()?;
    let ports: Vec<_> = ports.into_iter().map(|port| if port.is_empty() { usual_port } else { port }).collect();
    Ok((hosts.join(","), if ports.iter().all(|port| port.is_empty()) { String::new() } else { ports.join(",") }))
}

/// Finds the `@` before the host, although a password may hold `@`, `/` and `?` unescaped.
fn end_of_credentials(text: &str) -> Result<Option<usize>, SpecError> {
    let starts_option = |rest: &str| rest.split_once('=').is_some_and(|(word, _)| keys::is_known(word));
    let query = text.match_indices('?').map(|(at, _)| at).find(|at| starts_option(&text[at + 1..]));
    let text = &text[..query.unwrap_or(text.len())];
    let Some(last) = text.rfind('@') else { return Ok(None) };
    match text[..last].split_once('/') {
        None => Ok(Some(last)),
        Some((authority, _)) if !authority.contains(':') => Ok(authority.rfind('@')),
        Some(_) if text[last..].contains('/') => Ok(Some(last)),
        // A wrong guess would send the password to another host, or show part of it as a name.
        Some(_) => Err(SpecError::new(
            "the URL can be read in two ways; write \"/\" in a password as %2F, and \"@\" in a database's name as %40",
        )),
    }
}

fn host_and_port(address: &str) -> Result<(&str, &str), SpecError> {
    let Some(bracketed) = address.strip_prefix('[') else {
        return Ok(address.split_once(':').unwrap_or((address, "")));
    };
    let (host, rest) = bracketed.split_once(']').ok_or_else(|| SpecError::new("an IPv6 address lacks its \"]\""))?;
    Ok((host, rest.strip_prefix(':').unwrap_or(rest)))
}

/// A `%` that starts no valid escape stands for itself.
fn decode(part: &str) -> Result<String, SpecError> {
    let decoded = percent_encoding::percent_decode_str(part).decode_utf8().map_or_else(|_| part.into(), String::from);
    if decoded.contains('\0') { Err(SpecError::new("a URL cannot contain %00")) } else { Ok(decoded) }
}
