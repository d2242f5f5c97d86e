//! A grid of cells with a selection. Only the cells in view cost anything.

mod state;
mod view;

pub(crate) use state::{Grid, Sheet};
