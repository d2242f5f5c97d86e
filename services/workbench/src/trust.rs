//! Keeps a connection's trusted functions from one run to the next.

use ide99_core::guard::Trusted;
use ide99_core::{ConnectionId, PersonEvent};
use ide99_host::Host;
use ide99_profile::{Profile, SavedConnection};
use tokio::task::spawn_blocking;

use crate::Update;
use crate::outbox::Outbox;

/// Hands the host what was stored at once, so that no agent is asked needlessly, and then stores each change.
pub(crate) fn keep(
    host: &Host,
    profile: Profile,
    (connection, saved): (ConnectionId, SavedConnection),
    outbox: Outbox,
) -> impl Future<Output = ()> + use<> {
    let complain = move |error: ide99_profile::Error| outbox.send(Update::Problem(error.to_string()));
    let stored = profile.trusted(&saved).map_err(&complain).unwrap_or_default();
    host.send(PersonEvent::TrustRestored { connection, functions: stored });
    let mut snapshots = host.snapshots();
    async move {
        let mut seen = Trusted::default();
        loop {
            let now = snapshots.borrow_and_update().trusted.iter().find(|(id, _)| *id == connection).cloned();
            if let Some((_, now)) = now.filter(|(_, now)| *now != seen) {
                let (before, profile, saved) =
                    (std::mem::replace(&mut seen, now.clone()), profile.clone(), saved.clone());
                let change = move || match profile.trusted(&saved) {
                    Ok(stored) if stored == now => Ok(()),
                    _ => profile.change_trust(&saved, &before, &now),
                };
                spawn_blocking(change).await.ok().and_then(Result::err).map(&complain);
            }
            let Ok(()) = snapshots.changed().await else { return };
        }
    }
}
