//! The guard's second layer: everything that a statement may run, found through facts from the catalog.

mod findings;

pub use findings::{Findings, Subject};
