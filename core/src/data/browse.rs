//! The queries behind a data tab.

use super::{Attribute, Definition, Kind};
use crate::sql::{Lexemes, Name, TokenKind, lex, quote_literal, quote_name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Browse {
    pub table: Name,
    /// A condition, or nothing.
    filter: String,
    /// The column, and whether it is descending.
    pub sort: Option<(String, bool)>,
}

/// Text that would not stay between the brackets that it is put in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadFilter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Different,
    Greater,
    Less,
    Null,
    NotNull,
}

impl Comparison {
    /// `None` where it makes no sense for the value.
    pub fn condition(self, column: &Attribute, value: Option<&str>) -> Option<String> {
        let operator = match (self, value) {
            (Self::Null, _) | (Self::Equal, None) => return Some(format!("{} IS NULL", quote_name(&column.name))),
            (Self::NotNull, _) | (Self::Different, None) => {
                return Some(format!("{} IS NOT NULL", quote_name(&column.name)));
            }
            (Self::Equal, _) => "=",
            (Self::Different, _) if column.not_null => "<>",
            (Self::Different, _) => "IS DISTINCT FROM",
            (Self::Greater, _) => ">",
            (Self::Less, _) => "<",
        };
        Some(format!("{} {operator} {}", ordered(column), constant(column, value?)))
    }
}

impl Browse {
    pub fn of(table: Name) -> Self {
        Self { table, filter: String::new(), sort: None }
    }

    /// The rows in which these columns have these values.
    pub fn matching<'a>(table: Name, values: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let tests: Vec<_> =
            values.map(|(column, value)| format!("{} = {}", quote_name(column), quote_literal(value))).collect();
        Self { filter: tests.join(" AND "), ..Self::of(table) }
    }

    /// Reads what [`Self::sql`] wrote.
    pub fn parse(sql: &str) -> Option<Self> {
        let lexemes = Lexemes::new(sql);
        let (table, rest) = lexemes.phrase().strip("select * from")?.qualified_name()?;
        let end = rest.find("order by").map_or(sql.len(), |at| rest.items[at].span.start);
        let filter = rest.strip("where").map_or("", |_| &sql[rest.items[0].span.end..end]);
        let first = rest.following("order by").and_then(|order| order.split(",").next());
        let sort = first.and_then(|first| Some((first.name(0)?.to_owned(), first.has("desc"))));
        Self { sort, ..Self::of(table) }.filtered(filter).ok()
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    /// A leading WHERE and a last semicolon are left out.
    pub fn filtered(&self, typed: &str) -> Result<Self, BadFilter> {
        let lexemes = Lexemes::new(typed);
        let words = lexemes.phrase();
        let start = words.strip("where").map_or(0, |_| words.items[0].span.end);
        let end = words.items.last().filter(|last| last.word() == ";").map_or(typed.len(), |last| last.span.start);
        let filter = typed[start..end].trim();
        let enclosed = format!("({filter}\n)");
        let lexemes = Lexemes::new(&enclosed);
        let is_closed = lex(&enclosed).last().is_some_and(|last| last.kind == TokenKind::Punctuation);
        let depths = lexemes.phrase().items.iter().scan(0_i64, |depth, item| {
            *depth += i64::from(item.word() == "(") - i64::from(item.word() == ")");
            Some(if item.word() == ";" { 0 } else { *depth })
        });
        let is_one_group = depths.take_while(|depth| *depth > 0).count() + 1 == lexemes.phrase().len();
        let inner = lexemes.phrase().group().map(|(inner, _)| inner).filter(|_| is_closed && is_one_group);
        let inner = inner.filter(|inner| !["order by", "limit", "union", "group by"].iter().any(|it| inner.has(it)));
        let filter = if inner.ok_or(BadFilter)?.is_empty() { "" } else { filter };
        Ok(Self { filter: filter.to_owned(), ..self.clone() })
    }

    /// With one more condition.
    pub fn narrowed(&self, condition: &str) -> Self {
        let lexemes = Lexemes::new(&self.filter);
        let old = &self.filter[..lexemes.phrase().span().end];
        let filter = match lexemes.phrase() {
            words if words.is_empty() => condition.to_owned(),
            words if words.has("or") => format!("({old}) AND {condition}"),
            _ => format!("{old} AND {condition}"),
        };
        Self { filter, ..self.clone() }
    }

    /// All its rows, in the order of the pages once the table is known.
    pub fn sql(&self, table: Option<&Definition>) -> String {
        let filter = if self.filter.is_empty() { String::new() } else { format!("\nWHERE {}", self.filter) };
        let unchecked = |(column, is_descending): &(String, bool)| {
            format!("\nORDER BY {}{}", quote_name(column), if *is_descending { " DESC" } else { "" })
        };
        let order = table.map_or_else(|| self.sort.iter().map(unchecked).collect(), |table| self.order(table));
        format!("SELECT *\nFROM {}{filter}{order}", self.table)
    }

    pub fn count(&self) -> String {
        format!("SELECT pg_catalog.count(*) FROM {}{}", self.table, self.conditions(None))
    }

    /// The `rows` rows after the first `skipped`. `last` gives a column's value in the last of those.
    pub fn page<'a>(
        &self,
        table: &Definition,
        (skipped, rows): (usize, usize),
        last: impl Fn(&str) -> Option<&'a str>,
    ) -> String {
        let after = (skipped > 0).then(|| self.after(table, last)).flatten();
        let offset = if after.is_none() && skipped > 0 { format!(" OFFSET {skipped}") } else { String::new() };
        format!("SELECT *\nFROM {}{}{}\nLIMIT {rows}{offset}", self.table, self.conditions(after), self.order(table))
    }

    /// The first rows of a table in which any value holds `text`.
    pub fn search(table: &Name, order: &[&str], text: &str, rows: usize) -> String {
        let order: Vec<_> = order.iter().map(|column| format!("t.{}", quote_name(column))).collect();
        let test = format!(
            "WHERE EXISTS (SELECT FROM pg_catalog.jsonb_each_text(pg_catalog.to_jsonb(t.*)) v
             WHERE pg_catalog.strpos(pg_catalog.lower(v.value), pg_catalog.lower({})) > 0)",
            quote_literal(text)
        );
        let test = if text.is_empty() { "" } else { &test };
        format!("SELECT * FROM {table} t {test} ORDER BY {} LIMIT {rows}", order.join(", "))
    }

    fn conditions(&self, more: Option<String>) -> String {
        let own = (!self.filter.is_empty()).then(|| format!("({}\n)", self.filter));
        let all: Vec<_> = own.into_iter().chain(more).collect();
        if all.is_empty() { String::new() } else { format!("\nWHERE {}", all.join(" AND ")) }
    }

    fn sorted<'a>(&self, table: &'a Definition) -> Option<(&'a Attribute, bool)> {
        self.sort.as_ref().and_then(|(column, is_descending)| Some((table.column(column)?, *is_descending)))
    }

    /// The key's columns, less the one that is sorted by.
    fn tie_breakers<'a>(&self, table: &'a Definition) -> impl Iterator<Item = &'a Attribute> {
        let key = table.keys.first().into_iter().flatten().filter_map(|column| table.column(column));
        key.filter(|column| self.sort.as_ref().is_none_or(|(sorted, _)| *sorted != column.name))
    }

    fn order(&self, table: &Definition) -> String {
        let (sorted, is_descending) = self.sorted(table).unzip();
        let mut terms: Vec<_> = sorted.into_iter().chain(self.tie_breakers(table)).map(ordered).collect();
        // Neither ties nor a parallel scan come in the same order twice. A plain scan does.
        if table.keys.is_empty() && table.is_table && (sorted.is_some() || !self.filter.is_empty()) {
            terms.extend(["tableoid", "ctid"].map(str::to_owned));
        }
        let direction = if is_descending == Some(true) { " DESC" } else { "" };
        let terms: Vec<_> = terms.into_iter().map(|term| term + direction).collect();
        if terms.is_empty() { String::new() } else { format!("\nORDER BY {}", terms.join(", ")) }
    }

    /// True of the rows that come after the last one. `None` where only an offset finds them.
    fn after<'a>(&self, table: &Definition, last: impl Fn(&str) -> Option<&'a str>) -> Option<String> {
        let (sorted, is_descending) = self.sorted(table).unzip();
        if table.keys.is_empty() || sorted.is_some_and(|column| !column.is_sortable) {
            return None;
        }
        let is_descending = is_descending == Some(true);
        let beyond = |columns: &[&Attribute]| {
            let names: Vec<_> = columns.iter().map(|column| ordered(column)).collect();
            let values = columns.iter().map(|column| last(&column.name).map(quote_literal));
            let (values, operator) = (values.collect::<Option<Vec<_>>>()?, if is_descending { '<' } else { '>' });
            Some(format!("({}) {operator} ({})", names.join(", "), values.join(", ")))
        };
        let all: Vec<_> = sorted.into_iter().chain(self.tie_breakers(table)).collect();
        let Some(column) = sorted.filter(|column| !column.not_null) else { return beyond(&all) };
        // NULL sorts above every value.
        let name = ordered(column);
        Some(match (last(&column.name), is_descending) {
            (Some(_), false) => format!("({} OR {name} IS NULL)", beyond(&all)?),
            (Some(_), true) => beyond(&all)?,
            (None, false) => format!("{name} IS NULL AND {}", beyond(&all[1..])?),
            (None, true) => format!("({name} IS NOT NULL OR {})", beyond(&all[1..])?),
        })
    }
}

/// The column, or its text if its type has no order.
fn ordered(column: &Attribute) -> String {
    format!("{}{}", quote_name(&column.name), if column.is_sortable { "" } else { "::text" })
}

/// Whole numbers and booleans are written as people write them. A bare fraction would not equal a float.
pub(super) fn constant(column: &Attribute, value: &str) -> String {
    let is_small_and_whole = (1..7).contains(&value.len()) && value.bytes().all(|byte| byte.is_ascii_digit());
    match (column.kind, value) {
        (Kind::Number, _) if is_small_and_whole => value.to_owned(),
        (Kind::Boolean, "t") => "true".to_owned(),
        (Kind::Boolean, "f") => "false".to_owned(),
        _ => quote_literal(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn orders() -> Browse {
        Browse::of(Name::as_spelled(r#"shop."Order by""#))
    }

    #[test]
    fn a_filter_is_one_condition_however_it_is_typed() {
        for typed in ["a = 1", " WHERE a = 1 ", "where a = 1;"] {
            assert_eq!(orders().filtered(typed).unwrap().filter(), "a = 1");
        }
        assert_eq!(orders().filtered("-- nothing").unwrap().filter(), "");
        for typed in ["true) OR (true", "(a", "a = 1; DROP TABLE t", "a = 'x", "a /* x", "a ORDER BY b", "a LIMIT 1"] {
            assert_eq!(orders().filtered(typed), Err(BadFilter), "{typed}");
        }
    }

    #[test]
    fn a_tabs_text_gives_its_table_filter_and_order_back() {
        for filter in ["", "note = '\nORDER BY x' -- why", "id IN (SELECT 1 ORDER BY 1)"] {
            for sort in [None, Some(("desc".to_owned(), false)), Some(("A, b".to_owned(), true))] {
                let browse = Browse { sort, ..orders().filtered(filter).unwrap() };
                assert_eq!(Browse::parse(&browse.sql(None)), Some(browse));
            }
        }
    }

    #[test]
    fn one_more_condition_applies_to_all_of_the_old_one() {
        let narrowed = |filter| orders().filtered(filter).unwrap().narrowed("c").filter;
        assert_eq!(["", "a -- why", "a OR b"].map(narrowed), ["c", "a AND c", "(a OR b) AND c"]);
    }
}
