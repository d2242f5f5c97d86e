//! The workspace as a whole, driven by keys, clicks and updates, and read from its nodes.

mod commands;
mod connections;
mod layers;
#[cfg(unix)]
pub(crate) mod live;
mod random;
mod rig;
#[cfg(unix)]
mod schema;
#[cfg(unix)]
mod writing;

pub(crate) use rig::Rig;
