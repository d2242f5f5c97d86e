//! The names and subqueries of an expression.

use super::survey::{Scope, Survey, Use, is_query};
use crate::sql::{Phrase, TokenKind, is_keyword};

const BEFORE_OPERAND: [&str; 13] =
    [",", "where", "and", "or", "not", "by", "when", "then", "else", "set", "like", "ilike", "between"];
/// Keywords whose brackets hold plain expressions. Those of others, such as EXTRACT, have words of their own.
const PLAIN_BRACKETS: [&str; 12] =
    ["in", "any", "all", "coalesce", "nullif", "greatest", "least", "row", "filter", "cast", "left", "right"];

impl Survey<'_> {
    /// `is_plain`: a bare word in an operand's place can only be a column.
    pub(super) fn expression(&mut self, phrase: Phrase<'_>, scope: Scope, is_plain: bool) {
        let mut at = 0;
        while at < phrase.len() {
            let rest = phrase.after(at);
            if let Some((inside, after)) = rest.group() {
                if is_query(inside) {
                    self.statement(inside, scope);
                } else {
                    self.expression(inside, scope, is_plain && holds_operands(phrase, at, after));
                }
                at = phrase.len() - after.len();
            } else if let Some((name, after)) = rest.qualified_name().filter(|_| phrase.word_before(at, 1) != ".") {
                let length = rest.len() - after.len();
                let is_bare = is_plain && !is_keyword(rest.word(0)) && is_operand(phrase, at) && ends_operand(after);
                if !matches!(after.word(0), "(" | ".") {
                    let (span, is_certain) =
                        (rest.items[length - 1].span.clone(), length == 3 || length == 1 && is_bare);
                    self.uses.push(Use { span, qualifier: name.schema, name: name.name, scope, is_certain });
                }
                at += length;
            } else {
                at += 1;
            }
        }
    }
}

fn is_operand(phrase: Phrase<'_>, at: usize) -> bool {
    let Some(last) = at.checked_sub(1).map(|at| &phrase.items[at]) else { return true };
    let is_expected = last.kind == TokenKind::Operator || BEFORE_OPERAND.contains(&last.word());
    is_expected && !matches!(phrase.word_before(at, 2), "is" | ".")
}

fn ends_operand(after: Phrase<'_>) -> bool {
    after.items.first().is_none_or(|next| match next.kind {
        TokenKind::Word => is_keyword(next.word()),
        TokenKind::Operator | TokenKind::Punctuation => !matches!(next.word(), "=>" | ":="),
        _ => false,
    })
}

/// For the bracket at `at`. That of a type holds its modifiers, as in `geometry(point)`.
fn holds_operands(phrase: Phrase<'_>, at: usize, after: Phrase<'_>) -> bool {
    let opener = phrase.word_before(at, 1);
    let qualifiers = (1..).take_while(|step| phrase.word_before(at, 2 * step) == ".").count();
    let is_type = matches!(phrase.word_before(at, 2 * qualifiers + 2), "::" | "as") || after.string(0).is_some();
    let is_special = is_keyword(opener) && !PLAIN_BRACKETS.contains(&opener) && !BEFORE_OPERAND.contains(&opener);
    !is_type && !is_special
}
