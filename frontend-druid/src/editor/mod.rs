//! Text editing, for the SQL editor and for one-line fields alike.

pub(crate) mod buffer;
pub(crate) mod cells;
pub(crate) mod commands;
pub(crate) mod complete;
pub(crate) mod find;
pub(crate) mod syntax;
