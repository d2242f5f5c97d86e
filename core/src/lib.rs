//! The policy of ide99: sessions, tiers, confirmation and SQL classification.
//!
//! The core decides and adapters act. It must never know about I/O, clocks, threads or randomness.

pub mod assist;
pub mod bound;
pub mod catalog;
pub mod data;
pub mod design;
pub mod desk;
mod failure;
pub mod guard;
pub mod hidden;
mod ids;
pub mod impact;
mod machine;
mod permit;
pub mod person;
pub mod preview;
pub mod reason;
mod report;
mod rows;
pub mod sql;
mod target;
mod text;
pub mod tool;
pub mod undo;
mod verdict;
pub mod wording;

pub use failure::{ErrorCode, Failure};
pub use ids::{CallId, ClientId, ConnectionId, PromptId};
pub use machine::{
    ARMING_DELAY, AgentEvent, Answer, ClientView, Config, ConnectionEvent, DecidedBy, Dialog, Effect, Entry, Event,
    Grant, MAX_CLIENTS, MAX_OPEN_CALLS, Machine, NameToType, Origin, Outcome, PersonEvent, Presence, Record,
    RunningWrite, Stage, SystemEvent, TrustRecord, Undo, UndoEffect, UndoEvent, UndoStage,
};
pub use permit::{CommitPermit, InspectPermit, Permit, UndoPermit};
pub use report::{Listing, Report};
pub use rows::{Column, Page, RowsWriter};
pub use target::{Environment, OpenConnection, Target};
pub use text::{clip, visible};
pub use verdict::{Tier, Verdict};
