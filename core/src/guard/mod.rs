//! The guard's second layer: everything that a statement may run, found through facts from the catalog.
//!
//! The adapter answers each [`Lookup`] with [`Facts`]; [`walk`] decides what to look up and gives the verdict.

mod facts;
mod findings;
mod node_tree;
mod walk;

pub use facts::{Fact, Facts, Lookup, Occasion, Routine, Stored};
pub use findings::{Escape, Findings, Subject};
pub use walk::walk;
