//! What can be known about SQL from its text alone.

pub(crate) mod body;
mod change;
mod classify;
pub(crate) mod commands;
mod format;
pub(crate) mod functions;
pub(crate) mod hazard;
mod index_build;
mod keywords;
mod lex;
mod literal;
mod locks;
mod mask;
mod name;
mod parameters;
pub(crate) mod phrase;
mod plannable;
mod psql;
mod query;
pub(crate) mod references;
mod removal;
mod script;
mod shape;
mod split;
mod tree;
pub(crate) mod usage;

pub use change::{AffectedRows, RowChange, Selection, Verb, row_changes, tables_written};
pub use classify::{Classification, MAX_SQL_BYTES, classify, counts_returned_rows};
pub(crate) use classify::{classify_any_size, classify_statement};
pub use format::format;
pub use index_build::{IndexBuild, index_build};
pub use keywords::{is_keyword, keywords};
pub use lex::{Token, TokenKind, lex};
pub use literal::{dollar_quoted, quote_literal, quote_name};
pub use locks::{
    Blocks, Lock, LockAdvice, Safer, TableWork, facts as lock_facts, lock_advice, lock_advice_with, may_lock,
};
pub use mask::{mask_passwords, summary};
pub use name::Name;
pub use parameters::{parameter_count, parameter_value, parameters};
pub use phrase::{Lexeme, Lexemes, Phrase};
pub use plannable::plannable;
pub use psql::{Part, PartKind, line_breaks, parts, statement_at};
pub use query::Change;
pub(crate) use query::{main_part, selects_into};
pub use references::Events;
pub use removal::{Removal, removals};
pub(crate) use script::classify_spans;
pub use script::{Purpose, ScriptStatement, changes_names, classify_script, for_session};
pub use shape::{KnownReads, sole_statement};
pub use split::split;
