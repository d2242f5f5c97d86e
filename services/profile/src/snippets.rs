//! The person's own pieces of SQL, which completion offers by name.

use ide99_core::assist::Snippet;
use serde::{Deserialize, Serialize};

use crate::Profile;
use crate::store::{Document, Error};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Snippets {
    snippets: Vec<Snippet>,
}

impl Document for Snippets {
    const FILE: &'static str = "snippets.json";
    const HAND_EDITED: bool = true;
}

impl Profile {
    pub fn snippets(&self) -> Result<Vec<Snippet>, Error> {
        Ok(self.load::<Snippets>()?.snippets)
    }

    /// Adds or replaces one, or without `sql` deletes it.
    pub fn change_snippet(&self, name: &str, sql: Option<String>) -> Result<(), Error> {
        let mut snippets = self.snippets()?;
        snippets.retain(|snippet| snippet.name != name);
        snippets.extend(sql.map(|sql| Snippet { name: name.to_owned(), sql }));
        self.save(&Snippets { snippets })
    }
}
