//! The policy as named [`Invariant`]s, a [`Monitor`] that checks a trace against them, and a [`World`] that drives
//! the shipped core to make such traces.
//!
//! The monitor must never look inside the core, or share a decision with it.

mod action;
mod invariant;
mod monitor;
mod samples;
mod trace;
mod world;

pub use action::{Action, Did, Ending, Found, Kind, Preview, Undid, UndoMove};
pub use invariant::{Invariant, Violation};
pub use monitor::Monitor;
pub use trace::{Line, Output, Screen, Step, UndoOutput};
pub use world::{APPROVAL_WAIT, Owed, World};
