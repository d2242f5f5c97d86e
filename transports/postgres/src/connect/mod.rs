//! Connecting as psql does: a [`ConnectionSpec`] is what the person typed, a [`Connector`] completes it from the
//! surroundings, and a `Session` is one open connection.

mod catalog;
mod connector;
mod defaults;
mod dialects;
mod error;
mod files;
mod keywords;
mod libpq;
mod password;
mod recode;
mod session;
mod settings;
mod spec;
mod stream;
mod tap;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod tls;

pub(crate) use catalog::{Frequent, Query, Rollback, TIME_LIMITS, prepared, unprepared};
pub use connector::Connector;
pub(crate) use error::failure;
pub use error::{Cause, ConnectError, SpecError};
pub use libpq::Handover;
pub use session::Notice;
pub(crate) use session::Session;
pub use spec::ConnectionSpec;
