//! A connection string as the person gave it.

use std::collections::BTreeMap;
use std::fmt;

use super::settings::{Settings, Surroundings};
use super::{SpecError, dialects, files, keywords};

pub(super) type Options = BTreeMap<&'static str, String>;

/// A parsed connection string. What it leaves out comes from a service file, the `PG*` variables and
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
        let options = dialects::parse(text)?;
        Settings::check(&options)?;
        Ok(Self { options })
    }

    /// The services and the `.pgpass` entries of this account, each with a name, and why a file was passed over.
    pub fn importable() -> (Vec<(String, Self)>, Vec<String>) {
        Self::importable_in(&Surroundings::current())
    }

    pub(super) fn importable_in(around: &Surroundings) -> (Vec<(String, Self)>, Vec<String>) {
        let (mut found, mut problems) = (Vec::new(), Vec::new());
        for path in around.service_files() {
            let names = files::service_names(&path).unwrap_or_else(|problem| {
                problems.push(problem);
                Vec::new()
            });
            found.extend(names.into_iter().map(|name| (name.clone(), Self { options: [("service", name)].into() })));
        }
        match files::logins(&around.password_file()) {
            Ok(logins) => found.extend(logins.into_iter().filter_map(|options| {
                let spec = Self { options };
                Some((Settings::resolve(&spec, around).ok()?.label(), spec))
            })),
            Err(problem) => problems.push(problem),
        }
        (found, problems)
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
        let keyword = keywords::find(keyword).ok_or_else(|| SpecError::new("there is no such connection option"))?;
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
            if value.is_empty() || value.contains(|c: char| c.is_whitespace() || "'\\;".contains(c)) {
                Some(format!("{key}='{}'", value.replace('\\', "\\\\").replace('\'', "\\'")))
            } else {
                Some(format!("{key}={value}"))
            }
        });
        pairs.collect::<Vec<_>>().join(" ")
    }

    /// `user@host/database`, completed from the surroundings.
    pub fn label(&self) -> String {
        let named =
            || ["service", "dbname", "host"].into_iter().find_map(|key| self.get(key)).unwrap_or("?").to_owned();
        Settings::resolve(self, &Surroundings::current()).map_or_else(|_| named(), |it| it.label())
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
