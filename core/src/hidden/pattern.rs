//! How the person names columns.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::sql::quote_name;

const MAX_CHARS: usize = 400;

/// It displays as SQL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnName {
    pub schema: String,
    pub table: String,
    pub column: String,
}

impl fmt::Display for ColumnName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", quote_name(&self.schema), quote_name(&self.table), quote_name(&self.column))
    }
}

/// `column`, `table.column` or `schema.table.column`, in any letter case, where `*` stands for any text.
///
/// One that ends in a plain name also hides a table of that name, as `billing.cards` may mean either.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Vec<Part>);

/// The pieces between its stars, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Part(Vec<String>);

impl Part {
    fn exact(name: &str) -> Self {
        Self(vec![name.to_lowercase()])
    }

    fn is_exact(&self) -> bool {
        self.0.len() == 1
    }

    fn is_anything(&self) -> bool {
        self.0.iter().all(String::is_empty)
    }

    fn matches(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let [first, between @ .., last] = &self.0[..] else { return self.0 == [name] };
        let rest = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        rest.and_then(|rest| between.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
    }

    /// For the server, which need only find a superset. Its idea of letter case ends with ASCII.
    fn sieve(&self) -> String {
        let escape = |it: char| if it.is_ascii_alphanumeric() || it == '_' { it.to_string() } else { ".*".to_owned() };
        let pieces: Vec<String> = self.0.iter().map(|piece| piece.chars().map(escape).collect()).collect();
        format!("^{}$", pieces.join(".*"))
    }
}

impl Pattern {
    pub fn of_column(name: &ColumnName) -> Self {
        Self([&name.schema, &name.table, &name.column].map(|part| Part::exact(part)).into())
    }

    pub fn of_table(schema: &str, table: &str) -> Self {
        Self(vec![Part::exact(schema), Part::exact(table), Part(vec![String::new(); 2])])
    }

    /// Reads patterns that are parted by commas or line ends.
    pub fn list(text: &str) -> Result<Vec<Self>, String> {
        let patterns = unquoted_split(text.trim_start_matches('\u{feff}'), &[',', '\n', '\r']);
        let found: Vec<_> = patterns.filter(|it| !it.trim().is_empty()).map(str::parse).collect::<Result<_, _>>()?;
        if found.is_empty() { text.parse().map(|only| vec![only]) } else { Ok(found) }
    }

    pub(super) fn matches_column(&self, schema: &str, table: &str, column: &str) -> bool {
        self.0.iter().rev().zip([column, table, schema]).all(|(part, name)| part.matches(name))
    }

    /// Whether it takes in every column of the table, those yet to be added too.
    pub(super) fn matches_table(&self, schema: &str, table: &str) -> bool {
        let matches = |parts: &[Part]| parts.iter().rev().zip([table, schema]).all(|(part, name)| part.matches(name));
        self.table_parts().is_some_and(matches)
    }

    fn table_parts(&self) -> Option<&[Part]> {
        let (last, before) = self.0.split_last()?;
        if last.is_anything() { Some(before) } else { (last.is_exact() && before.len() < 2).then_some(&self.0) }
    }

    pub(super) fn names_schema(&self) -> bool {
        self.0.len() == 3 && self.0[0].is_exact()
    }

    /// Of two that disagree, the one with more plain names wins.
    pub(super) fn precision(&self) -> usize {
        self.0.iter().filter(|part| part.is_exact()).count()
    }

    /// Regular expressions for the names of columns and of tables. Whatever it matches has one of the two.
    pub(super) fn sieves(&self) -> (Option<String>, Option<String>) {
        let column = self.0.last().filter(|last| !last.is_anything()).map(Part::sieve);
        (column, self.table_parts().map(|parts| parts.last().map_or_else(|| ".".to_owned(), Part::sieve)))
    }
}

fn unquoted_split<'a>(text: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    let mut is_quoted = false;
    text.split(move |it| {
        is_quoted ^= it == '"';
        !is_quoted && separators.contains(&it)
    })
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let part = |text: &str| match text.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(quoted) => (!quoted.is_empty()).then(|| Part::exact(&quoted.replace("\"\"", "\""))),
            None if text.trim().is_empty() || text.contains(['"', '\'', ',', ';', '\0']) => None,
            None => Some(Part(text.trim().to_lowercase().split(['*', '%']).map(str::to_owned).collect())),
        };
        let parts: Option<Vec<_>> = unquoted_split(text, &['.']).map(part).collect();
        parts.filter(|parts| parts.len() <= 3 && text.chars().count() <= MAX_CHARS).map(Self).ok_or_else(|| {
            format!(
                "\"{}\" is no pattern: write column, table.column or schema.table.column, with * for any text",
                crate::clip(text.trim(), 80)
            )
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelled = |part: &Part| match &part.0[..] {
            [name] if !name.chars().all(|it| it.is_alphanumeric() || it == '_') => {
                format!("\"{}\"", name.replace('"', "\"\""))
            }
            pieces => pieces.join("*"),
        };
        formatter.write_str(&self.0.iter().map(spelled).collect::<Vec<_>>().join("."))
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hides(pattern: &str, [schema, table, column]: [&str; 3]) -> bool {
        let pattern: Pattern = pattern.parse().unwrap();
        assert_eq!(pattern.to_string().parse(), Ok(pattern.clone()));
        pattern.matches_column(schema, table, column) || pattern.matches_table(schema, table)
    }

    #[test]
    fn a_pattern_is_read_as_people_type_it() {
        let column = ["billing", "Cards", "card_number"];
        for pattern in
            ["card_number", " CARDS . Card_Number ", "*number", "%NUM%", "billing.*.*", "cards", "billing.cards"]
        {
            assert!(hides(pattern, column), "{pattern}");
        }
        for pattern in ["number", "public.cards.*", "*cards*", "billing", "\"card*\"", "card_*_number"] {
            assert!(!hides(pattern, column), "{pattern}");
        }
        assert!(hides(r#""a.b"."c""*""#, ["s", "a.b", "c\"*"]) && hides("ПОЧТА", ["s", "t", "почта"]));
        assert_eq!(Pattern::list("\u{feff}a, \"b,c\"\r\n\r\nd,").unwrap().len(), 3);
    }

    #[test]
    fn what_could_never_match_is_refused() {
        for text in ["", " ", "a..b", "a.b.c.d", "\"a", "'email'", "a.", "email;"] {
            assert!(Pattern::list(text).unwrap_err().contains("is no pattern"), "{text}");
        }
    }
}
