//! Text editing, for the SQL editor and for one-line fields alike.

mod buffer;
mod carets;
pub(crate) mod cells;
pub(crate) mod find;
mod keys;
mod layout;
mod rows;

pub(crate) use buffer::{Buffer, is_word};
