//! The workspace as a whole, driven by keys, clicks and updates, and read from its nodes.

mod commands;
mod connections;
mod layers;
mod random;
mod rig;

pub(crate) use rig::Rig;
