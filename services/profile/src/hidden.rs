//! The columns that the person hides from agents.

use std::collections::BTreeSet;

use ide99_core::hidden::{Pattern, Pins, Rules};
use serde::{Deserialize, Serialize};

use crate::Profile;
use crate::store::{Document, Error};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    /// The connection's name, by which what is hidden stays so when its address is edited.
    name: String,
    connection: String,
    hide: BTreeSet<Pattern>,
    show: BTreeSet<Pattern>,
    pins: Pins,
}

/// A misspelt key must not pass for an empty list.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Hidden {
    connections: Vec<Entry>,
}

impl Document for Hidden {
    const FILE: &'static str = "hidden.json";
    // Moved aside, it would hide nothing.
    const HAND_EDITED: bool = true;
}

impl Entry {
    fn is_of(&self, name: &str, address: &str) -> bool {
        self.connection == address || !name.is_empty() && self.name.to_lowercase() == name.to_lowercase()
    }
}

impl Hidden {
    /// What is shown goes by the address alone, so that a name given to another server shows nothing there.
    fn rules(&self, name: &str, address: &str) -> Rules {
        let mut rules = Rules::default();
        for entry in self.connections.iter().filter(|entry| entry.is_of(name, address)) {
            rules.hide.extend(entry.hide.iter().cloned());
            rules.pins.extend(entry.pins.iter().cloned());
            rules.show.extend(entry.show.iter().filter(|_| entry.connection == address).cloned());
        }
        rules
    }
}

impl Profile {
    /// `address` is a connection string without passwords.
    pub fn hidden(&self, name: &str, address: &str) -> Result<Rules, Error> {
        Ok(self.load::<Hidden>()?.rules(name, address))
    }

    /// Changes the rules as they are stored now, and returns them.
    pub fn change_hidden(&self, name: &str, address: &str, change: impl FnOnce(&mut Rules)) -> Result<Rules, Error> {
        let mut stored = self.load::<Hidden>()?;
        let before = stored.rules(name, address);
        let mut rules = before.clone();
        change(&mut rules);
        if rules != before {
            // An entry for the name's former address stays, nameless, as that server may be opened again.
            stored.connections.retain(|entry| entry.connection != address);
            for entry in stored.connections.iter_mut().filter(|entry| entry.is_of(name, address)) {
                entry.name.clear();
            }
            let Rules { hide, show, pins } = rules.clone();
            stored.connections.push(Entry { name: name.to_owned(), connection: address.to_owned(), hide, show, pins });
            self.save(&stored)?;
        }
        Ok(rules)
    }
}
