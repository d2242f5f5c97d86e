//! An import, a dump or a restore, on a connection of its own.

use std::sync::Arc;

use ide99_core::{Target, person};
use ide99_postgres::Connector;

use crate::import::Import;
use crate::outbox::LinkOutbox;
use crate::{CANCELLED, Dump, LinkUpdate, Restore};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transfer {
    Import(Arc<Import>),
    Dump(Dump),
    Restore(Restore),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Transferring {
    /// The rows sent, and the share of the file that they are.
    Rows(u64, f64),
    /// What the program says that it is doing.
    Step(String),
    /// With the rows of an import.
    Ended(Result<u64, String>),
}

impl Transfer {
    pub(crate) async fn run(
        self,
        target: Target,
        connector: Connector,
        outbox: LinkOutbox,
        cancel: impl Future<Output = ()>,
    ) {
        let tell = move |progress| outbox.send(LinkUpdate::Transfer(progress));
        let (permit, step) = (person::confirmed_write(&target), |step| tell(Transferring::Step(step)));
        let ended = match (self, permit.map_err(|failure| failure.message)) {
            (Self::Import(_) | Self::Restore(_), Err(refusal)) => Err(refusal),
            (Self::Import(import), Ok(permit)) => {
                let tell = tell.clone();
                let report = move |rows, share| tell(Transferring::Rows(rows, share));
                Arc::unwrap_or_clone(import).run(permit, &connector, report, cancel).await
            }
            (Self::Restore(restore), Ok(permit)) => unless(cancel, restore.run(permit, &connector, step)).await,
            (Self::Dump(dump), _) => unless(cancel, dump.run(&connector, step)).await,
        };
        tell(Transferring::Ended(ended));
    }
}

async fn unless(
    cancel: impl Future<Output = ()>,
    work: impl Future<Output = Result<(), String>>,
) -> Result<u64, String> {
    tokio::select! {
        biased;
        done = work => done.map(|()| 0),
        () = cancel => Err(CANCELLED.to_owned()),
    }
}
