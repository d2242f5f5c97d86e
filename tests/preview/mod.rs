//! Informed approval: the dialog's facts are true, and only what it showed is committed.

mod binding;
mod counts;
mod definitions;
mod locks;
mod rows;
