//! `postgresql://` URLs. General URL parsers reject several hosts, and passwords as people type them.

use super::spec::Options;
use super::{SpecError, keywords};

pub(super) fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once("://")?;
    ["postgresql", "postgres"].iter().any(|known| scheme.eq_ignore_ascii_case(known)).then_some(rest)
}

pub(super) fn parse(text: &str) -> Result<Options, SpecError> {
    let (credentials, text) = match end_of_credentials(text)? {
        Some(at) => (&text[..at], &text[at + 1..]),
        None => ("", text),
    };
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (text, query) = text.split_once('?').unwrap_or((text, ""));
    let (addresses, database) = text.split_once('/').unwrap_or((text, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = addresses.split(',').map(host_and_port).collect::<Result<_, _>>()?;
    let ports = if ports.iter().all(|port| port.is_empty()) { String::new() } else { ports.join(",") };

    let mut options = Options::new();
    let parts = [("user", user), ("password", password), ("host", &hosts.join(",")), ("port", &ports)];
    for (keyword, value) in parts.into_iter().chain([("dbname", database)]).filter(|(_, value)| !value.is_empty()) {
        options.insert(keyword, decode(value)?);
    }
    let mut after_secret = false;
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        // libpq accepts JDBC's spelling.
        let pair = if pair == "ssl=true" { "sslmode=require" } else { pair };
        let (word, value) = pair.split_once('=').ok_or_else(|| SpecError::new("an option in the URL has no \"=\""))?;
        let keyword = keywords::expect(&decode(word)?, after_secret)?;
        after_secret = keywords::is_secret(keyword);
        options.insert(keyword, decode(value)?);
    }
    Ok(options)
}

/// Finds the `@` before the host, although a password may hold `@`, `/` and `?` unescaped.
fn end_of_credentials(text: &str) -> Result<Option<usize>, SpecError> {
    let starts_option = |rest: &str| rest.split_once('=').is_some_and(|(word, _)| keywords::find(word).is_some());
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
