//! Columns that agents may not read: which they are, and what takes their place.
//!
//! Whether a statement would read one is for the guard's walk to say.

mod mask;
mod names;
mod pattern;
mod result;
mod rules;
mod screen;
mod survey;
mod table;

pub use mask::Mask;
pub use pattern::{ColumnName, Pattern};
pub use result::Clearance;
pub use rules::{Change, Pin, Pins, Rules, Sieve};
pub use screen::{Catalog, Cause, Hidden, Screen};
pub use survey::{Listed, Survey};
pub use table::{Column, Table};
