//! Getting in: the connection string with its password, from wherever that is known.

use ide99_postgres::{ConnectionSpec, Connector};
use ide99_profile::{Profile, SavedConnection};

use crate::{LinkState, Opening};

pub(crate) fn spec(Opening { saved, database, password, .. }: &Opening) -> Result<ConnectionSpec, String> {
    let own = ConnectionSpec::parse(&saved.connection);
    let spec = database.iter().fold(own, |spec, database| spec?.with("dbname", database));
    Ok(password.iter().fold(spec.map_err(|error| error.to_string())?, ConnectionSpec::with_password))
}

pub(crate) async fn probe(connector: &Connector) -> LinkState {
    match connector.test().await {
        Ok(version) => LinkState::Connected(version),
        Err(error) if error.needs_password() => LinkState::NeedsPassword(error.to_string()),
        Err(error) => LinkState::Failed(error.to_string()),
    }
}

/// Asked only once the server wants a password, since the keyring may put up an unlock dialog.
pub(crate) async fn stored_password(profile: &Profile, opening: &Opening, state: &LinkState) -> Option<String> {
    let (LinkState::NeedsPassword(_), None) = (state, &opening.password) else { return None };
    let (profile, saved) = (profile.clone(), opening.saved.clone());
    tokio::task::spawn_blocking(move || profile.password(&saved)).await.ok()?.ok()?
}

/// The server's version, or what is wrong.
pub(crate) async fn test(profile: Profile, saved: SavedConnection, password: Option<String>) -> Result<String, String> {
    let opening = Opening { saved, password, ..Opening::default() };
    let mut state = probe(&Connector::new(spec(&opening)?)).await;
    if let Some(stored) = stored_password(&profile, &opening, &state).await {
        state = probe(&Connector::new(spec(&opening)?.with_password(stored))).await;
    }
    match state {
        LinkState::Connected(version) => Ok(version),
        LinkState::NeedsPassword(why) | LinkState::Failed(why) => Err(why),
    }
}
