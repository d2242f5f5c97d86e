//! The loop that feeds events to the core and carries out its effects, on a thread of its own.
//!
//! It must never decide anything: no tier, grant or answer is examined here. It knows nothing of druid.

mod driver;
mod handle;
mod recorder;
mod signal;
mod snapshot;

pub use handle::{Access, Host, HostOptions};
pub use ide99_mcp::{ListenError, SampleLine};
pub use signal::terminated;
pub use snapshot::{Client, Ended, Snapshot};
