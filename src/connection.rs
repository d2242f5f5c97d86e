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

/// The words of an unquoted `host=a dbname=b` must not each become a connection, nor a password a database's name.
#[cfg(feature = "desktop")]
pub(crate) fn all(profile: &Profile, texts: &[String]) -> anyhow::Result<Vec<SavedConnection>> {
    let is_lone_pair = |text: &String| {
        text.split_once('=').is_some_and(|(key, value)| {
            key != "service"
                && !key.contains(':')
                && !value.contains(['=', ':'])
                && profile.connection(text).is_ok_and(|saved| saved.is_none())
        })
    };
    anyhow::ensure!(
        texts.len() < 2 || !texts.iter().any(is_lone_pair),
        "an argument is not expected; put a connection string that has spaces in quotes"
    );
    texts.iter().map(|text| named(profile, text)).collect()
}
