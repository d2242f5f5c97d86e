//! The PostgreSQL adapter.

mod connect;

pub use connect::{Cause, ConnectError, ConnectionSpec, Connector, Notice, SpecError};
