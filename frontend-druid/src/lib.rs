//! The window. It renders snapshots and sends the person's intents, and it must never know the policy.
//!
//! Each layer uses only those before it: `widgets`, `pane` (what a pane is, and may see and ask), `panes`, `workspace`
//! and `shell`. Only the shell imports druid, so all the rest is tested without a window.

mod colouring;
mod desk;
mod keys;
mod pane;
mod panes;
mod phrases;
mod shell;
mod strings;
#[cfg(test)]
mod tests;
mod widgets;
mod workspace;

pub use shell::Window;
