//! Keeps a connection's trusted functions from one run to the next.

use ide99_core::guard::Trusted;
use ide99_core::{ConnectionId, PersonEvent};
use ide99_host::{Host, Snapshot};
use ide99_profile::Profile;
use tokio::task::spawn_blocking;

use crate::Update;
use crate::outbox::Outbox;

/// Hands the host what was stored at once, so that no agent is asked needlessly, and then stores each change.
pub(crate) fn keep(
    host: &Host,
    profile: Profile,
    (connection, address): (ConnectionId, String),
    outbox: Outbox,
) -> impl Future<Output = ()> + use<> {
    let complain = move |error: ide99_profile::Error| outbox.send(Update::Problem(error.to_string()));
    let mut seen = profile.trusted(&address).map_err(&complain).unwrap_or_default();
    host.send(PersonEvent::TrustRestored { connection, functions: seen.clone() });
    let mut snapshots = host.snapshots();
    // The host lists every connection that it has open, and none once it has quit.
    let own = move |snapshot: &Snapshot| -> Option<Trusted> {
        snapshot.trusted.iter().find(|(id, _)| *id == connection).map(|(_, own)| own.clone())
    };
    async move {
        // Until then the snapshot may be of the address that this id had before.
        let mut is_followed = snapshots.wait_for(|snapshot| own(snapshot).as_ref() == Some(&seen)).await.is_ok();
        while is_followed {
            let now = own(&snapshots.borrow_and_update());
            if let Some(now) = now.filter(|now| *now != seen) {
                let (before, profile, address) =
                    (std::mem::replace(&mut seen, now.clone()), profile.clone(), address.clone());
                let change = move || profile.change_trust(&address, &before, &now);
                spawn_blocking(change).await.ok().and_then(Result::err).map(&complain);
            }
            is_followed = snapshots.changed().await.is_ok();
        }
    }
}
