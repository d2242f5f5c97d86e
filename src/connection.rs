//! The CONNECTION of a command line.

use ide99_postgres::ConnectionSpec;
use ide99_profile::{Profile, SavedConnection};

/// A saved connection's name, or else a connection string or a database's name.
pub(crate) fn named(profile: &Profile, text: &str) -> anyhow::Result<SavedConnection> {
    match profile.connection(text) {
        Ok(Some(saved)) => Ok(saved),
        // It may be one of the names that cannot be read.
        Err(error) if !text.contains(['=', ':']) => Err(error.into()),
        _ => {
            let name = ConnectionSpec::parse(text)?.label();
            Ok(SavedConnection { name, connection: text.to_owned(), ..SavedConnection::default() })
        }
    }
}
