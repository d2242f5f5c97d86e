//! What can be known about SQL from its text alone.

mod keywords;
mod lex;
mod literal;
mod mask;
mod name;
mod split;

pub use keywords::{is_keyword, keywords};
pub use lex::{Token, TokenKind, lex};
pub use literal::{quote_literal, quote_name};
pub use mask::mask_passwords;
pub use name::Name;
pub use split::{split, statement_at};
