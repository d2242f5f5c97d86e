//! The tools, and the turning of a call's arguments into work.

mod arguments;
mod build;
mod catalog;
mod request;
mod work;

pub use catalog::{Argument, ArgumentKind, TOOLS, Tool, ToolSpec};
pub(crate) use request::Plan;
pub use request::Request;
pub use work::{EditorWork, Output, SqlWork, Transaction, Work};
