//! Other people's statements, without the constants that may be a hidden column's values.

use std::collections::BTreeSet;

use super::names::is_secret;
use super::{Catalog, Screen};
use crate::sql::{Lexemes, TokenKind, lex, mask_passwords};

#[derive(Clone, Debug, Default)]
pub enum Mask {
    /// For the person.
    #[default]
    Passwords,
    /// Names in lower case.
    Names { columns: BTreeSet<String>, tables: BTreeSet<String> },
    /// For when it is not known what is hidden.
    Everything,
}

impl Mask {
    pub fn of(mut screen: Screen<'_>, catalog: &mut Catalog<'_>) -> Self {
        let all = screen.all(catalog);
        let own = || all.iter().filter(|hidden| !hidden.table.name.starts_with("pg_stat_"));
        let columns = own().flat_map(|hidden| hidden.hidden_columns()).map(|column| column.name.to_lowercase());
        Self::Names { columns: columns.collect(), tables: own().map(|it| it.table.name.to_lowercase()).collect() }
    }

    /// Masks passwords too.
    pub fn apply(&self, sql: &str) -> String {
        let sql = mask_passwords(sql);
        let (mut masked, mut start) = (String::with_capacity(sql.len()), 0);
        let ends = lex(&sql).filter(|token| &sql[token.start..token.end] == ";").map(|token| token.end);
        for end in ends.chain([sql.len()]) {
            let statement = &sql[std::mem::replace(&mut start, end)..end];
            match self.concerns(statement) {
                true => masked.extend(without_constants(statement)),
                false => masked += statement,
            }
        }
        masked
    }

    /// An INSERT need not name its columns.
    pub(super) fn concerns(&self, statement: &str) -> bool {
        let Self::Names { columns, tables } = self else { return matches!(self, Self::Everything) };
        let lexemes = Lexemes::new(statement);
        let items = lexemes.phrase().items;
        let mut names: Vec<_> = items.iter().filter_map(|item| item.name()).map(str::to_owned).collect();
        // Code in a string or a comment names things too, as does a string that the server has cut short.
        for token in lex(statement) {
            let text = &statement[token.start..token.end];
            if text.starts_with('$') || matches!(token.kind, TokenKind::Comment | TokenKind::Unterminated) {
                names.extend(text.split(|it: char| !it.is_alphanumeric() && it != '_').map(str::to_owned));
            }
        }
        let has = |known: &BTreeSet<String>| names.iter().any(|name| known.contains(&name.to_lowercase()));
        let fills = names.iter().any(|name| ["insert", "merge", "copy"].iter().any(|it| name.eq_ignore_ascii_case(it)));
        // The statement may be another database's.
        has(columns)
            || fills && has(tables)
            || items.iter().any(|item| item.word() != "password" && item.name().is_some_and(is_secret))
    }
}

fn without_constants(statement: &str) -> impl Iterator<Item = &str> {
    lex(statement).map(|token| match token.kind {
        TokenKind::String | TokenKind::Unterminated => "'***'",
        TokenKind::Number => "***",
        TokenKind::Comment => "/* *** */",
        _ => &statement[token.start..token.end],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_statements_that_concern_a_hidden_column_lose_their_constants() {
        let mask = Mask::Names { columns: ["email".to_owned()].into(), tables: ["users".to_owned()].into() };
        for (sql, expected) in [
            (
                "SELECT 1; SELECT 2 WHERE \"Email\" = E'x' -- y",
                "SELECT 1; SELECT *** WHERE \"Email\" = '***' /* *** */",
            ),
            ("insert into USERS values (1, 'cut sh", "insert into USERS values (***, '***'"),
            ("DO $$ BEGIN UPDATE t SET email = 'x'; END $$", "DO '***'"),
            ("UPDATE other SET api_key = 'x'", "UPDATE other SET api_key = '***'"),
            (
                "SELECT name FROM users WHERE id = 7 AND a = 'email'",
                "SELECT name FROM users WHERE id = 7 AND a = 'email'",
            ),
        ] {
            assert_eq!(mask.apply(sql), expected);
        }
        assert_eq!(Mask::Everything.apply("SELECT 'a'"), "SELECT '***'");
    }
}
