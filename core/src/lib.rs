//! The policy of ide99: sessions, tiers, confirmation and SQL classification.
//!
//! The core decides and adapters act. It must never know about I/O, clocks, threads or randomness.

mod failure;
mod ids;
mod report;
mod rows;
pub mod sql;
mod target;
mod text;
mod verdict;

pub use failure::{ErrorCode, Failure};
pub use ids::{CallId, ClientId, ConnectionId, PromptId};
pub use report::Report;
pub use rows::{Column, Page, RowsWriter};
pub use target::{Environment, Target};
pub use text::{clip, visible};
pub use verdict::{Tier, Verdict};
