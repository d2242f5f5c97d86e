//! Passwords in the OS keyring. There is no fallback: without a keyring the person is asked each time.

use keyring::Entry;

use crate::{Profile, SavedConnection};

/// The keyring is missing, locked or refused the request.
#[derive(Debug, thiserror::Error)]
#[error("the system keyring is not available ({0}), so the password is asked for each time")]
pub struct NoKeyring(#[from] keyring::Error);

/// These calls block, for as long as the system's unlock dialog is up.
impl Profile {
    pub fn password(&self, connection: &SavedConnection) -> Result<Option<String>, NoKeyring> {
        match self.entry(connection)?.get_password() {
            Err(keyring::Error::NoEntry) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub fn save_password(&self, connection: &SavedConnection, password: &str) -> Result<(), NoKeyring> {
        Ok(self.entry(connection)?.set_password(password)?)
    }

    pub fn forget_password(&self, connection: &SavedConnection) -> Result<(), NoKeyring> {
        match self.entry(connection)?.delete_credential() {
            Err(keyring::Error::NoEntry) => Ok(()),
            deleted => Ok(deleted?),
        }
    }

    /// Filed under the address rather than the name, so that an edited address never receives the old password.
    fn entry(&self, connection: &SavedConnection) -> keyring::Result<Entry> {
        let dir = std::path::absolute(&self.dir).unwrap_or_else(|_| self.dir.clone());
        Entry::new("ide99", &format!("{} ({})", connection.connection, dir.display()))
    }
}
