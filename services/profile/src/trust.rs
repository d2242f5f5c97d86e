//! The functions that the person trusts to only read.

use ide99_core::guard::{Trustable, Trusted};
use serde::{Deserialize, Serialize};

use crate::Profile;
use crate::store::{Document, Error};

/// Filed by address, so that a name given to another server brings no trust along.
#[derive(PartialEq, Serialize, Deserialize)]
struct Entry {
    connection: String,
    function: String,
    sha256: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Trust {
    functions: Vec<Entry>,
}

impl Document for Trust {
    const FILE: &'static str = "trust.json";
    const HAND_EDITED: bool = false;
}

impl Profile {
    /// `address` is a connection string without passwords.
    pub fn trusted(&self, address: &str) -> Result<Trusted, Error> {
        let own = self.load::<Trust>()?.functions.into_iter().filter(|entry| entry.connection == address);
        Ok(Trusted::new(own.map(|entry| Trustable { signature: entry.function, digest: entry.sha256 }).collect()))
    }

    /// Stores the difference alone, which leaves what another window has stored.
    pub fn change_trust(&self, address: &str, before: &Trusted, after: &Trusted) -> Result<(), Error> {
        let entry = |function: &Trustable| Entry {
            connection: address.to_owned(),
            function: function.signature.clone(),
            sha256: function.digest.clone(),
        };
        let mut functions = match self.load::<Trust>() {
            Err(Error::Damaged { .. }) => Vec::new(),
            trust => trust?.functions,
        };
        let changed: Vec<_> = before.symmetric_difference(after).map(entry).collect();
        functions.retain(|stored| !changed.contains(stored));
        functions.extend(after.difference(before).map(entry));
        self.save(&Trust { functions })
    }
}
