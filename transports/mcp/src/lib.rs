//! MCP over any byte stream, and the streams that ide99 offers: a local socket or pipe, and stdio.
//!
//! This crate can only tell the core what an agent did. It must never know about prompts, permits or the database.

mod bridge;
mod calls;
mod endpoint;
mod gateway;
mod handler;
mod ledger;
mod lines;
mod listing;
mod outbox;
mod pact;
mod sample;
mod shortcut;
mod stdio;
mod unseen;
mod wire;

pub use bridge::bridge;
pub use endpoint::{ListenError, Listener, connect, ping};
pub use gateway::{Envelope, Gateway, Update};
pub use sample::{SampleLine, play_sample};
pub use stdio::stdio;
pub use wire::{AtEnd, serve};
