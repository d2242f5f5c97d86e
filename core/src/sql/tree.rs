//! Classification by sqlparser's syntax tree.

use std::ops::ControlFlow;

use sqlparser::ast::{AlterColumnOperation, AlterTableOperation, Query, Select, Statement, Visit, Visitor};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::TokenKind;
use super::phrase::Phrase;
use crate::Tier;
use crate::reason::Reason;

// sqlparser recurses and backtracks, so it gets only statements within these bounds. Token rules judge the others.
const MAX_TOKENS: usize = 2_000;
const MAX_BRACKET_DEPTH: usize = 10;
const MAX_RECURSION: usize = 24;
const STACK_BYTES: usize = 6 << 20;

/// The tier that the tree shows, with its reason, or `None` where sqlparser cannot read the whole statement.
pub(super) fn classify(statement: Phrase<'_>, bracket_depth: usize) -> Option<(Tier, Reason)> {
    if statement.len() > MAX_TOKENS || bracket_depth > MAX_BRACKET_DEPTH {
        return None;
    }
    stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || {
        let dialect = PostgreSqlDialect {};
        let parser = Parser::new(&dialect).with_recursion_limit(MAX_RECURSION);
        let mut parser = parser.try_with_sql(&plain_text(statement)).ok()?;
        let tree = parser.parse_statement().ok()?;
        if parser.peek_token_ref().token != Token::EOF {
            return None;
        }
        let mut highest = Highest((Tier::Read, Reason::NotAQuery));
        let _ = tree.visit(&mut highest);
        Some(highest.0)
    })
}

/// The statement without comments, string contents or odd names: the places where sqlparser's lexer differs.
fn plain_text(statement: Phrase<'_>) -> String {
    let mut text = String::new();
    for item in statement.items {
        text += match item.kind {
            TokenKind::String => "''",
            TokenKind::QuotedName => "\"name\"",
            TokenKind::Word if !item.value.is_ascii() => "name",
            _ => &item.value,
        };
        text.push(' ');
    }
    text
}

/// The reason means nothing while the tier is `Read`.
struct Highest((Tier, Reason));

impl Highest {
    fn raise(&mut self, tier: Tier, reason: Reason) -> ControlFlow<()> {
        if tier > self.0.0 {
            self.0 = (tier, reason);
        }
        ControlFlow::Continue(())
    }
}

impl Visitor for Highest {
    type Break = ();

    fn pre_visit_statement(&mut self, statement: &Statement) -> ControlFlow<()> {
        match statement {
            Statement::Query(_) | Statement::ShowVariable { .. } => ControlFlow::Continue(()),
            Statement::Update(update) if update.selection.is_none() => {
                self.raise(Tier::Dangerous, Reason::NoWhere { verb: "UPDATE".into() })
            }
            Statement::Delete(delete) if delete.selection.is_none() => {
                self.raise(Tier::Dangerous, Reason::NoWhere { verb: "DELETE".into() })
            }
            Statement::Drop { .. } | Statement::Truncate { .. } => self.raise(Tier::Dangerous, Reason::DestroysData),
            Statement::AlterTable(alter) if alter.operations.iter().any(loses_a_column) => {
                self.raise(Tier::Dangerous, Reason::LosesSomeColumn)
            }
            _ => self.raise(Tier::Write, Reason::NotAQuery),
        }
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.raise(if query.locks.is_empty() { Tier::Read } else { Tier::Write }, Reason::LocksRows)
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        self.raise(if select.into.is_none() { Tier::Read } else { Tier::Write }, Reason::SelectInto)
    }
}

fn loses_a_column(operation: &AlterTableOperation) -> bool {
    matches!(
        operation,
        AlterTableOperation::DropColumn { .. }
            | AlterTableOperation::AlterColumn { op: AlterColumnOperation::SetDataType { .. }, .. }
    )
}

#[cfg(test)]
mod tests {
    use super::super::phrase::Lexemes;
    use super::*;

    fn tier(sql: &str) -> Option<Tier> {
        let lexemes = Lexemes::new(sql);
        classify(lexemes.phrase(), lexemes.depth).map(|(tier, _)| tier)
    }

    #[test]
    fn the_whole_tree_is_visited() {
        assert_eq!(tier("SELECT o.a::int, $€$;$€$ FROM s.o WHERE b ->> 'c' = '' &--\n 1"), Some(Tier::Read));
        assert_eq!(tier("SELECT * FROM (SELECT 1 FROM t FOR UPDATE) s"), Some(Tier::Write));
        assert_eq!(tier("SELECT 1 INTO t UNION SELECT 2"), Some(Tier::Write));
        assert_eq!(tier("WITH d AS (DELETE FROM t) SELECT 1 WHERE true"), Some(Tier::Dangerous));
        assert_eq!(tier("ALTER TABLE t ADD a int, ALTER b TYPE text"), Some(Tier::Dangerous));
    }

    #[test]
    fn a_partial_parse_is_no_answer() {
        assert_eq!(tier("SELECT 1 end INTO t"), None);
    }
}
