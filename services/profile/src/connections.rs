use ide99_core::Environment;
use ide99_core::sql::{mask_passwords, quote_literal};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Profile;
use crate::store::{Document, Error, choice};

/// An entry of `connections.json`. An unknown key is an error: a misspelt `read_only` must not mean "writable".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedConnection {
    pub name: String,
    /// A URL or `key=value` pairs, with any SSH tunnel and without a password.
    pub connection: String,
    #[serde(default, deserialize_with = "environment")]
    pub environment: Environment,
    #[serde(default)]
    pub read_only: bool,
    /// Agents never learn of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub closed_to_agents: bool,
    /// No rows are kept to take its writes back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_undo: bool,
}

fn environment<'de, D: Deserializer<'de>>(input: D) -> Result<Environment, D::Error> {
    choice(input, &Environment::ALL.map(|environment| (environment.as_str(), environment)))
}

impl SavedConnection {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.trim().to_lowercase() == name.trim().to_lowercase()
    }

    fn holds_password(&self) -> bool {
        let literal = quote_literal(&self.connection);
        let compact = self.connection.to_ascii_lowercase().replace(' ', "");
        mask_passwords(&literal) != literal || ["pwd=", "psw="].iter().any(|synonym| compact.contains(synonym))
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Connections {
    connections: Vec<SavedConnection>,
}

impl Document for Connections {
    const FILE: &'static str = "connections.json";
    const HAND_EDITED: bool = true;

    fn check(&self) -> Result<(), String> {
        let mut names = std::collections::HashSet::new();
        for saved in &self.connections {
            let name = saved.name.trim();
            if name.is_empty() {
                return Err("a connection needs a name".into());
            } else if !names.insert(name.to_lowercase()) {
                return Err(format!("two connections are named {name:?}"));
            } else if saved.holds_password() {
                return Err(format!(
                    "the connection {name:?} holds a password, which belongs in the keyring or .pgpass"
                ));
            }
        }
        Ok(())
    }
}

impl Profile {
    pub fn connections(&self) -> Result<Vec<SavedConnection>, Error> {
        Ok(self.load::<Connections>()?.connections)
    }

    /// The connection of this name, in any letter case.
    pub fn connection(&self, name: &str) -> Result<Option<SavedConnection>, Error> {
        Ok(self.connections()?.into_iter().find(|saved| saved.is_named(name)))
    }

    /// Puts `connection` in the place of the one named `replaces`, or else adds it.
    pub fn save_connection(&self, replaces: Option<&str>, connection: SavedConnection) -> Result<(), Error> {
        let mut connections = self.connections()?;
        match connections.iter_mut().find(|saved| replaces.is_some_and(|name| saved.is_named(name))) {
            Some(saved) => *saved = connection,
            None => connections.push(connection),
        }
        self.save(&Connections { connections })
    }

    pub fn delete_connection(&self, name: &str) -> Result<(), Error> {
        let mut connections = self.connections()?;
        connections.retain(|saved| !saved.is_named(name));
        self.save(&Connections { connections })
    }
}
