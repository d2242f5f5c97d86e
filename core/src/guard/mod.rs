//! The guard's second layer: everything that a statement may run, found through facts from the catalog.
//!
//! The adapter answers each [`Lookup`] with [`Facts`]; [`walk`] decides what to look up and gives the verdict.

mod facts;
mod findings;
mod lookup;
mod memory;
mod node_tree;
mod routine;
mod scope;
mod tree_columns;
mod walk;

pub use facts::{Candidate, Fact, Facts, Occasion, Stored};
pub use findings::{Basis, Escape, Findings, Hiding, Lock, Subject, Terms, Trustable, Trusted};
pub use lookup::{Kind, Lookup, Place, Role};
pub use memory::Memory;
pub(crate) use node_tree::FIRST_USER_OID;
pub use routine::Routine;
pub use scope::Situation;
pub use walk::walk;

pub use crate::sql::functions::Argument;
