//! The person's work with a table's rows: the queries that browse them, and the statements that their edits become.

pub mod array;
mod browse;
mod definition;
mod edits;
pub mod json;
mod source;
mod statement;

pub use browse::{BadFilter, Browse, Comparison};
pub use definition::{Attribute, Definition, Kind, Reference};
pub use edits::{Cells, Edits, Fault, MOST_STAGED_ROWS, RowEdit, RowId, Value};
pub use source::{Origin, ReadOnly, Source, only_table};
pub use statement::{Statement, leads};
