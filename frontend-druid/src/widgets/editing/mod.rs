//! Text editing, for the SQL editor and for one-line fields alike.

mod buffer;
pub(crate) mod cells;
pub(crate) mod find;
mod keys;

pub(crate) use buffer::{Buffer, is_word};
