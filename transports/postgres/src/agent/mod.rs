//! The database as agents reach it: through permits, on a small pool of connections of their own.

mod catalog;
mod defaults;
mod ending;
mod fresh;
mod guard;
mod hidden;
mod leftovers;
mod pool;
mod preview;
mod proof;
mod pulse;
mod read;
mod reading;
mod report;
mod run;
mod situation;
mod standalone;
mod statement;
mod steps;
mod undo;
mod write;

use std::sync::Arc;
use std::time::Duration;

use ide99_core::bound::Changes;
use ide99_core::guard::{Findings, Situation};
use ide99_core::impact::{Impact, LockImpact};
use ide99_core::tool::Work;
use ide99_core::{CommitPermit, ConnectionId, ErrorCode, Failure, InspectPermit, Permit};
use tokio::sync::mpsc;

pub(crate) use self::reading::statement_in;
pub use self::undo::{Keeper, UndoControl};
pub(crate) use self::undo::{OwnCapture, Placed};
pub(crate) use self::write::own::OwnWrite;
pub(crate) use self::write::query;
use crate::{Connector, reports};

/// The core gives up on a call's inspection sooner. This ends that of a command, which has no core over it.
const LONGEST_INSPECTION: Duration = Duration::from_secs(60);

/// One database, for agents. It connects when first needed, and offers no way to run SQL without a permit
/// for its own connection.
#[derive(Clone)]
pub struct Database {
    connection: ConnectionId,
    pool: Arc<pool::Pool>,
    guard: Arc<guard::Guard>,
    proofs: Arc<proof::Proofs>,
    defaults: Arc<defaults::Defaults>,
    leftovers: Arc<leftovers::Leftovers>,
    keeper: Option<Keeper>,
}

/// A call's result, and for a write the rows that it affected.
#[derive(Debug)]
pub struct Answer {
    pub json: String,
    pub rows_affected: Option<u64>,
}

/// The core's hold on a running call.
pub struct Control {
    /// Gives leave for each COMMIT. Dropping its sender stops the call and rolls it back.
    pub ruling: mpsc::UnboundedReceiver<CommitPermit>,
    pub report: Box<dyn Fn(Progress) + Send + Sync>,
}

#[derive(Debug)]
pub enum Progress {
    /// For the agent, while it waits.
    Status(String),
    /// The write has run, and waits for the ruling.
    Executed(Changes),
}

impl Database {
    pub fn new(connection: ConnectionId, connector: Connector) -> Self {
        let (guard, proofs, defaults, leftovers) = Default::default();
        Self {
            connection,
            pool: Arc::new(pool::Pool::new(connector)),
            guard,
            proofs,
            defaults,
            leftovers,
            keeper: None,
        }
    }

    /// Without a keeper no write can be undone.
    #[must_use]
    pub fn with_keeper(self, keeper: Option<Keeper>) -> Self {
        Self { keeper, ..self }
    }

    pub(crate) fn keeper(&self) -> Option<&Keeper> {
        self.keeper.as_ref()
    }

    /// Closes its connections. The person's statements come seldom, and an idle one takes a place on the server.
    pub fn rest(&self) {
        self.pool.retire();
    }

    fn admit(&self, permitted: ConnectionId) -> Result<(), Failure> {
        match permitted == self.connection {
            true => Ok(()),
            false => Err(Failure::new(ErrorCode::NoConnection, "The call is for another connection.").nothing_ran()),
        }
    }

    /// Judges the call with the catalog, and identifies what it names.
    pub async fn inspect(&self, permit: InspectPermit) -> Result<Findings, Failure> {
        self.admit(permit.connection())?;
        let is_verified_by_run = permit.is_recheck() && permit.is_plain_write();
        let known = self.guard.watch.remembered().filter(|_| permit.may_presume() || is_verified_by_run);
        let recalled = known.as_ref().and_then(|then| self.guard.recall(self.guard.about(&permit, then)));
        let findings = match recalled {
            Some(findings) if permit.may_presume() => Findings { is_presumed: true, ..findings },
            Some(findings) if findings == *permit.findings() => findings,
            _ => {
                let known = known.filter(|_| permit.may_presume());
                Box::pin(in_time(self.inspect_unhurried(&permit, known.as_ref()))).await?
            }
        };
        self.guard.pin(&findings.basis.pins);
        Ok(findings)
    }

    async fn inspect_unhurried(
        &self,
        permit: &InspectPermit,
        known: Option<&Arc<Situation>>,
    ) -> Result<Findings, Failure> {
        if permit.needs_current_defaults() {
            self.defaults.refresh(&self.pool).await?;
        }
        let mut lease = self.pool.lease().await?;
        let mut findings = self.findings(&lease, permit, known).await;
        if lease.replace_if_dead(&findings).await? {
            findings = self.findings(&lease, permit, known).await;
        }
        if let Ok(found) = &findings
            && let Some(named) = permit.unresolved(found)
        {
            let meant = reports::resolve(&lease, named).await;
            findings = meant.map(|meant| Findings { meant: Some(meant), ..Findings::default() });
        }
        lease.release();
        findings
    }

    /// With `known`, they are presumed.
    async fn findings(
        &self,
        lease: &pool::Lease,
        permit: &InspectPermit,
        known: Option<&Arc<Situation>>,
    ) -> Result<Findings, Failure> {
        match (permit.work(), known) {
            (Work::Terminate { pid }, _) => lease.expect_soon(run::identify_backend(lease, *pid)).await,
            (_, Some(then)) => tokio::select! {
                biased;
                silent = lease.silence() => Err(silent),
                findings = self.guard.presume(lease, self.guard.about(permit, then)) => {
                    Ok(Findings { is_presumed: true, ..findings? })
                }
            },
            (_, None) => {
                let now = lease.expect_soon(self.guard.watch.look(lease)).await?;
                self.guard.consult(&now, lease, self.guard.about(permit, &now)).await
            }
        }
    }

    /// Finds out, in at most two seconds, what the call would do. `publish` gets the facts so far, again and again.
    pub async fn preview(&self, permit: InspectPermit, publish: impl Fn(Impact) + Send + Sync) {
        if permit.is_plain_write() && permit.is_for_agent() && self.admit(permit.connection()).is_ok() {
            tokio::spawn(self.pool.clone().open_ahead(permit.findings().basis.clone()));
        }
        preview::preview(self, &permit, &publish).await;
    }

    /// The part of a preview that concerns locks, which reads the catalog alone.
    pub async fn advise(&self, permit: InspectPermit) -> Result<Vec<LockImpact>, Failure> {
        in_time(preview::advise(self, &permit)).await
    }

    pub async fn run(&self, permit: Permit, control: Control) -> Result<Answer, Failure> {
        self.admit(permit.target().id)?;
        run::run(self, &permit, control).await
    }
}

async fn in_time<T>(inspection: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    tokio::time::timeout(LONGEST_INSPECTION, inspection).await.unwrap_or_else(|_| {
        let message = format!("The database has not answered for {} s.", LONGEST_INSPECTION.as_secs());
        Err(Failure::new(ErrorCode::Timeout, message))
    })
}
