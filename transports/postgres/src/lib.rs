//! The PostgreSQL adapter.

mod agent;
mod connect;
pub mod console;
pub mod reports;

pub use agent::{Answer, Control, Database, Keeper, Progress, UndoControl};
pub use connect::{Cause, ConnectError, ConnectionSpec, Connector, Handover, Notice, SpecError};
