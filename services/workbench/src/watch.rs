//! What happens outside the window and must show in it.

use std::path::PathBuf;
use std::time::Duration;

use ide99_audit::Follower;
use ide99_host::Host;
use tokio::task::spawn_blocking;

use crate::Update;
use crate::outbox::Outbox;

const LOG_RECORDS: usize = 2000;
const LOG_POLL: Duration = Duration::from_millis(300);

pub(crate) async fn agents(host: Host, outbox: Outbox) {
    let mut snapshots = host.snapshots();
    loop {
        let snapshot = snapshots.borrow_and_update().clone();
        outbox.send(Update::Agents(snapshot.into()));
        let Ok(()) = snapshots.changed().await else { return };
    }
}

/// So that a logout or Ctrl+C keeps the tabs and settles the log, as closing the window does.
pub(crate) async fn termination(outbox: Outbox) {
    ide99_host::terminated().await;
    outbox.send(Update::Terminated);
}

pub(crate) async fn audit_log(path: PathBuf, outbox: Outbox) {
    let mut follower = Follower::new(path, LOG_RECORDS);
    let mut last = None;
    while let Ok((back, records)) = spawn_blocking(move || {
        let records = follower.poll().map_err(|error| error.to_string());
        (follower, records)
    })
    .await
    {
        let problem = Some(records.as_ref().err().cloned());
        if problem != last || records.as_ref().is_ok_and(|records| !records.is_empty()) {
            outbox.send(Update::Log(records));
        }
        (follower, last) = (back, problem);
        tokio::time::sleep(LOG_POLL).await;
    }
}
