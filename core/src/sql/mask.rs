//! Keeping passwords out of logs and away from agents.

use std::borrow::Cow;

use super::literal::string_value;
use super::{TokenKind, lex};

const MASK: &str = "***";
/// Strings inside strings: a DO block that builds a dblink call is three deep.
const MAX_NESTING: usize = 4;

/// Masks the string after `PASSWORD`, `password =` or `crypt(`, and passwords in connection strings and URLs.
///
/// Apart from a URL's password, only text inside a string or a comment is masked, so a statement cannot hide
/// its own code from the log.
pub fn mask_passwords(sql: &str) -> Cow<'_, str> {
    if may_hold_password(sql) { mask_urls(&mask_tokens(sql, 0), false).into() } else { sql.into() }
}

/// The start of a statement on one line, with passwords masked.
pub fn summary(statement: &str) -> String {
    let start = crate::clip(statement, 400);
    crate::clip(&mask_passwords(&start).split_ascii_whitespace().collect::<Vec<_>>().join(" "), 80).into_owned()
}

fn may_hold_password(text: &str) -> bool {
    text.contains("://") || find_word(text, "passw").is_some() || find_word(text, "crypt").is_some()
}

fn find_word(text: &str, word: &str) -> Option<usize> {
    text.as_bytes().windows(word.len()).position(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

fn mask_tokens(sql: &str, nesting: usize) -> String {
    let mut masked = String::with_capacity(sql.len());
    let mut secret_next = false;
    for token in lex(sql) {
        let text = &sql[token.start..token.end];
        match token.kind {
            TokenKind::String | TokenKind::Unterminated if secret_next => masked += &format!("'{MASK}'"),
            TokenKind::String if may_hold_password(text) => masked += &mask_string(text, nesting),
            TokenKind::Comment | TokenKind::Unterminated if may_hold_password(text) => {
                let (opening, inside) = text.split_at(text.ceil_char_boundary(if token.is_trivia() { 2 } else { 1 }));
                masked += opening;
                masked += &mask_inside(inside, nesting);
            }
            _ => masked += text,
        }
        secret_next = match token.kind {
            TokenKind::Word | TokenKind::QuotedName => {
                let word = text.trim_matches('"').to_ascii_lowercase();
                word.ends_with("password") || word.ends_with("passwd") || word == "crypt"
            }
            _ => secret_next && (token.is_trivia() || matches!(text, "=" | "(" | ":=" | "=>")),
        };
    }
    masked
}

fn mask_string(token: &str, nesting: usize) -> String {
    let value = string_value(token);
    let masked = mask_inside(&value, nesting);
    match token.strip_prefix('$').and_then(|rest| rest.split_once('$')) {
        _ if masked == value => token.to_owned(),
        Some((tag, _)) => format!("${tag}${masked}${tag}$"),
        None => super::quote_literal(&masked),
    }
}

fn mask_inside(text: &str, nesting: usize) -> String {
    let text = mask_settings(&mask_urls(text, true));
    if nesting < MAX_NESTING { mask_tokens(&text, nesting + 1) } else { text }
}

/// `password=secret`, in a connection string or a URL's query. A quoted value is left to the token rule.
fn mask_settings(mut rest: &str) -> String {
    let mut masked = String::new();
    while let Some(start) = find_word(rest, "password") {
        let after = &rest[start + "password".len()..];
        let value = after.trim_start().strip_prefix('=').map(str::trim_start);
        masked += &rest[..rest.len() - value.unwrap_or(after).len()];
        rest = value.unwrap_or(after);
        let length = rest.find(|end: char| end.is_whitespace() || end == '\'').unwrap_or(rest.len());
        if value.is_some() && length > 0 {
            masked += MASK;
            rest = &rest[length..];
        }
    }
    masked + rest
}

/// `scheme://user:secret@host`. Outside a string the password must be free of SQL's punctuation.
fn mask_urls(text: &str, in_string: bool) -> String {
    let ends_url = |end: char| end.is_whitespace() || (!in_string && "'\"$*;(".contains(end));
    let mut parts = text.split("://");
    let mut masked = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let url = &part[..part.find(ends_url).unwrap_or(part.len())];
        masked += &match (url.find(':'), url.rfind('@')) {
            (Some(colon), Some(at)) if colon < at => format!("://{}:{MASK}{}", &part[..colon], &part[at..]),
            _ => format!("://{part}"),
        };
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_masked_wherever_sql_carries_them() {
        let cases = [
            ("ALTER ROLE a PASSWORD /* c */ E's3\\'cret'", "ALTER ROLE a PASSWORD /* c */ '***'"),
            ("CREATE USER a password $x$s3cret", "CREATE USER a password '***'"),
            ("OPTIONS (user 'u', \"password\" 's3cret')", "OPTIONS (user 'u', \"password\" '***')"),
            ("dblink('host=h password = s3cret user=u')", "dblink('host=h password = *** user=u')"),
            ("dblink('password=''s3 cret''')", "dblink('password=''***''')"),
            ("CONNECTION 'postgres://u:s3@c:ret@h/db'", "CONNECTION 'postgres://u:***@h/db'"),
            ("DO $$ BEGIN ALTER ROLE a PASSWORD 's3cret'; END $$", "DO $$ BEGIN ALTER ROLE a PASSWORD '***'; END $$"),
            ("SET db_password = crypt('s3cret', x)", "SET db_password = crypt('***', x)"),
            ("-- ALTER ROLE a PASSWORD 's3cret'\nSELECT 1", "-- ALTER ROLE a PASSWORD '***'\nSELECT 1"),
            ("postgresql://u:s3cret@h", "postgresql://u:***@h"),
        ];
        for (sql, expected) in cases {
            assert_eq!(mask_passwords(sql), expected);
        }
    }

    #[test]
    fn code_is_never_masked() {
        for sql in ["SELECT password, 'a' FROM t WHERE password=other", "SELECT 'https://h:80/p', '://a:',f(),'@'"] {
            assert_eq!(mask_passwords(sql), sql);
        }
        assert!(mask_passwords("/* password ' */ DELETE FROM t --'").contains("DELETE FROM t"));
    }
}
