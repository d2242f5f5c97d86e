//! Keeping a write's rows before it commits, and putting them back.
//!
//! Until COMMIT, another connection still sees the old rows and the writer holds their locks. Whatever way they are
//! found, they count only once they match the server's own counters.

mod capture;
mod drops;
mod facts;
mod find;
mod forecast;
mod locate;
mod own;
mod rehearsal;
mod replay;
mod reverse;
mod rows;
mod scout;
mod settle;

use ide99_core::Failure;
use ide99_core::undo::{Obstacle, Recovery};
use ide99_undo::{Author, Change, Draft, Pending, Vault};

pub(super) use self::capture::{Capture, Kept};
pub(crate) use self::find::Placed;
pub(super) use self::forecast::forecast;
pub(crate) use self::own::OwnCapture;
pub use self::reverse::UndoControl;

/// Where one connection's writes are kept.
#[derive(Clone)]
pub struct Keeper {
    pub vault: Vault,
    /// The connection's string without its password.
    pub address: String,
    pub connection: String,
    /// When off, new writes are neither kept nor listed.
    pub is_on: bool,
}

impl Keeper {
    fn change(&self, draft: &Draft, author: Author, sql: &str, recovery: Recovery) -> Change {
        Change::new(draft.id(), (&self.address, &self.connection), author, sql, recovery)
    }

    fn draft(&self) -> Result<Draft, Obstacle> {
        self.vault.draft().map_err(unstorable)
    }

    /// Lists a write that has committed with no transaction of ours around it.
    pub(crate) async fn list(&self, author: Author, sql: &str, obstacle: Obstacle) {
        let Some(draft) = self.is_on.then(|| self.draft().ok()).flatten() else { return };
        let change = self.change(&draft, author, sql, Recovery::Lost(obstacle));
        committed(store(draft, change).await.ok()).await;
    }
}

/// What to add to BEGIN. Under one snapshot a copy would miss the rows that came while it waited for its lock, and a
/// statement that only drops something reads no rows itself.
pub(super) fn isolation(statements: &[&str]) -> &'static str {
    let only_drops = statements.iter().all(|statement| !ide99_core::sql::removals(statement).is_empty());
    if only_drops { " ISOLATION LEVEL READ COMMITTED" } else { "" }
}

async fn store(draft: Draft, change: Change) -> Result<Pending, Obstacle> {
    let stored = tokio::task::spawn_blocking(move || draft.keep(change)).await;
    stored.map_err(std::io::Error::other).flatten().map_err(unstorable)
}

/// In the order of their writes.
pub(super) async fn committed(pending: impl IntoIterator<Item = Pending> + Send + 'static) {
    let _ = tokio::task::spawn_blocking(move || pending.into_iter().for_each(Pending::committed)).await;
}

fn unstorable(error: std::io::Error) -> Obstacle {
    Obstacle::Failed { message: error.to_string() }
}

fn failed(failure: Failure) -> Obstacle {
    Obstacle::Failed { message: failure.message }
}
