//! What the editor understands of a statement: which names are in scope, what may come next, and what does not exist.
//!
//! It reads tokens and not a syntax tree, because a statement that is being typed seldom parses.

mod check;
mod expression;
mod from;
mod lookup;
mod shortlist;
mod suggest;
mod survey;
#[cfg(test)]
mod tests;

pub use check::{Checked, Unknown, check};
pub use lookup::{Looked, Meaning, look_up};
pub use shortlist::{Offer, Suggestion};
pub use suggest::{Snippet, Suggestions, suggest};
