//! A connection string as the person gave it.

use std::collections::BTreeMap;
use std::fmt;

use super::settings::{Settings, Surroundings};
use super::{SpecError, keywords, url};

pub(super) type Options = BTreeMap<&'static str, String>;

/// A parsed URL or list of `key=value` pairs. What it leaves out comes from a service file, the `PG*` variables and
/// `.pgpass`. Neither `Debug` nor any error shows a password.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct ConnectionSpec {
    pub(super) options: Options,
}

impl ConnectionSpec {
    /// The empty string is valid, and leaves everything to the `PG*` variables.
    pub fn parse(text: &str) -> Result<Self, SpecError> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.contains('\0') {
            return Err(SpecError::new("a connection string cannot contain a NUL character"));
        }
        let options = match url::after_scheme(text) {
            Some(rest) => url::parse(rest)?,
            None => parse_pairs(text)?,
        };
        Settings::check(&options)?;
        Ok(Self { options })
    }

    pub fn with_password(mut self, password: impl Into<String>) -> Self {
        self.options.insert("password", password.into());
        self
    }

    /// The value that the string itself gives to a keyword other than a password.
    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.options.get(keyword).filter(|_| !keywords::is_secret(keyword)).map(String::as_str)
    }

    /// Sets a keyword from a form's field. An empty value removes it.
    pub fn with(mut self, keyword: &str, value: &str) -> Result<Self, SpecError> {
        let keyword = keywords::expect(keyword, false)?;
        match value {
            "" => self.options.remove(keyword),
            _ if value.contains('\0') => {
                return Err(SpecError::new(format!("{keyword} cannot contain a NUL character")));
            }
            _ => self.options.insert(keyword, value.to_owned()),
        };
        Settings::check(&self.options)?;
        Ok(self)
    }

    /// The password in the string itself, never one from the surroundings.
    pub fn password(&self) -> Option<&str> {
        self.options.get("password").map(String::as_str).filter(|password| !password.is_empty())
    }

    /// `key=value` pairs that parse back to this connection without `password` and `sslpassword`.
    pub fn without_password(&self) -> String {
        let pairs = keywords::KEYWORDS.iter().filter(|(key, _)| !keywords::is_secret(key)).filter_map(|(key, _)| {
            let value = self.options.get(key)?;
            if value.is_empty() || value.contains(|c: char| c.is_whitespace() || c == '\'' || c == '\\') {
                Some(format!("{key}='{}'", value.replace('\\', "\\\\").replace('\'', "\\'")))
            } else {
                Some(format!("{key}={value}"))
            }
        });
        pairs.collect::<Vec<_>>().join(" ")
    }

    /// `user@host/database`, completed from the surroundings.
    pub fn label(&self) -> String {
        Settings::resolve(self, &Surroundings::current()).map_or_else(|_| self.without_password(), |it| it.label())
    }

    /// The database's name, completed from the surroundings.
    pub fn database(&self) -> Result<String, SpecError> {
        Ok(Settings::resolve(self, &Surroundings::current())?.database)
    }
}

impl fmt::Debug for ConnectionSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ConnectionSpec").field(&self.without_password()).finish()
    }
}

fn parse_pairs(mut text: &str) -> Result<Options, SpecError> {
    let mut options = Options::new();
    let mut after_secret = false;
    while !text.is_empty() {
        let Some((word, rest)) = text.split_once('=').filter(|(word, _)| !word.contains("://")) else {
            return Err(SpecError::new(
                "expected a URL (postgresql://user@host/database) or key=value pairs (host=… dbname=…); \
                 put a value with spaces in single quotes",
            ));
        };
        let keyword = keywords::expect(word.trim_end(), after_secret)?;
        let (value, rest) = take_value(rest.trim_start())
            .ok_or_else(|| SpecError::new(format!("the quote around the value of {keyword} is not closed")))?;
        // In `user= password=x` libpq takes all that follows as the user, who is then shown and logged.
        if !keywords::is_secret(keyword) && value.split_once('=').is_some_and(|(word, _)| keywords::is_secret(word)) {
            return Err(SpecError::new(format!("{keyword} has no value; write {keyword}='' or leave it out")));
        }
        after_secret = keywords::is_secret(keyword);
        options.insert(keyword, value);
        text = rest.trim_start();
    }
    Ok(options)
}

fn take_value(text: &str) -> Option<(String, &str)> {
    let quoted = text.starts_with('\'');
    let mut chars = text[usize::from(quoted)..].chars();
    let mut value = String::new();
    loop {
        match chars.next() {
            None if quoted => return None,
            None => break,
            Some('\\') => value.extend(chars.next()),
            Some('\'') if quoted => break,
            Some(c) if c.is_ascii_whitespace() && !quoted => break,
            Some(c) => value.push(c),
        }
    }
    Some((value, chars.as_str()))
}
