//! The audit log: hash-chained JSON lines that several processes append to.
//!
//! [`Log`] writes, [`newest_first`] and [`Follower`] read from the end, and [`verify`] checks it all. The crate
//! records what it is told. It must never know the policy, the database or the protocol.

mod chain;
mod files;
mod filter;
mod log;
mod read;
mod record;
mod run;
mod sync;
mod verify;

use std::path::{Path, PathBuf};

pub use filter::{Filter, parse_time};
pub use jiff::Timestamp;
pub use log::Log;
pub use read::{Follower, newest_first, oldest_first};
pub use record::{Decision, Entry, Event, Outcome, Record, Trust};
pub use sync::Syncer;
pub use verify::{Finding, Verification, verify};

/// Why the log could not be written or read.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} the audit log {}: {cause}", path.display())]
pub struct Error {
    action: &'static str,
    path: PathBuf,
    cause: std::io::Error,
}

impl Error {
    fn writing(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self { action: "write", path: path.to_owned(), cause }
    }

    fn reading(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self { action: "read", path: path.to_owned(), cause }
    }
}
