//! The window. It renders snapshots and sends the person's intents, and it must never know the policy.
//!
//! Only `shell`, `paint` and `views` import druid. `app` holds the state and turns input into effects, so it, the
//! editor and the grid are tested without a window.

mod app;
mod desk;
mod editor;
mod grid;
mod keys;
mod paint;
mod phrases;
mod scroll;
mod shell;
mod strings;
mod views;

pub use shell::Window;
