//! A grid of cells with a selection. Only the cells in view cost anything.

mod form;
mod state;
mod view;

pub(crate) use state::{Cell, Grid, Sheet};
