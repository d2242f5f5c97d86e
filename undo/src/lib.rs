//! The rows that are kept to take writes back: their files, their limits, and the SQL script made from them.
//!
//! It knows nothing of PostgreSQL's protocol or of agents, and no tool reads it.

mod change;
mod draft;
mod history;
mod rows;
mod script;
mod vault;

pub use change::{Author, Change, Definitions, Fate, Section};
pub use draft::{Draft, Pending};
pub use history::History;
pub use rows::{Cells, Row, Rows};
pub use script::write_script;
pub use vault::{Limits, Vault};
