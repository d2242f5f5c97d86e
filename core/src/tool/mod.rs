//! The tools, and the turning of a call's arguments into work.

mod arguments;
mod build;
mod catalog;
mod migration;
mod request;
mod settings;
mod work;

pub use build::{Class, Named};
pub use catalog::{Argument, ArgumentKind, TOOLS, Tool, ToolSpec};
pub(crate) use request::Plan;
pub use request::Request;
pub use settings::Setting;
pub use work::{EditorWork, Output, SqlWork, Step, Transaction, Work};
