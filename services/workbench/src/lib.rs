//! The person's own database and file work, on threads of its own so that the window never waits.
//!
//! The window sends a [`Job`] and later receives [`Update`]s. This crate knows nothing of druid, and no agent's call
//! passes through it.

mod cells;
mod changes;
pub mod diagram;
mod dump;
mod export;
mod file_watch;
mod hidden;
pub mod import;
mod link;
mod links;
mod login;
mod notify;
mod outbox;
mod progress;
mod protocol;
mod service;
mod session;
mod sql_file;
mod store;
mod table;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod transfer;
mod trust;
mod watch;

pub use cells::{Block, CellsJob, CellsUpdate, Sorting, Totals, bytes_of};
pub use changes::{ChangesJob, ChangesUpdate, PAGE_ROWS, Page};
pub use dump::{Dump, Restore};
pub use export::{CopyForm, Format};
pub use hidden::Hiding;
pub use ide99_postgres::ConnectionSpec;
pub use ide99_postgres::console::{Batch, Done, Fate, Output, Rejection, Transaction};
pub use ide99_postgres::reports::{Advice, Backend, Evidence, Indicator, Status, Unchecked, plan};
pub use progress::Stop;
pub use protocol::{
    Drawn, Health, Job, LinkJob, LinkState, LinkUpdate, Opening, Purpose, RunEvent, SessionJob, StoreJob, TabId,
    Update, Wanted,
};
pub use service::{IDLE_TIME, Start, Startup, Workbench};
pub use session::{Answer, Aside};
pub use sql_file::SqlFile;
pub use table::Table;
pub use transfer::{Transfer, Transferring};

/// All that is said of work that the person cancelled. The window has its own word for it.
pub const CANCELLED: &str = "Cancelled.";
