//! Rows as CSV, JSON, Markdown, or tab-separated text for the clipboard.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::Range;

use crate::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Exact values, as `COPY … CSV HEADER` writes them.
    Csv,
    /// CSV with a byte-order mark, in which no value can become a formula.
    Spreadsheet,
    Json,
    Markdown,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv | Self::Spreadsheet => "csv",
            Self::Json => "json",
            Self::Markdown => "md",
        }
    }
}

pub(crate) fn write(table: &Table, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let (rows, columns) = (0..table.row_count(), 0..table.columns().len());
    match format {
        Format::Csv => {
            Delimited { separator: ',', newline: "\n", defuse: false }.write(table, true, rows, columns, out)
        }
        Format::Spreadsheet => {
            out.write_all("\u{feff}".as_bytes())?;
            Delimited { separator: ',', newline: "\r\n", defuse: true }.write(table, true, rows, columns, out)
        }
        Format::Json => json(table, out),
        Format::Markdown => markdown(table, out),
    }
}

/// One cell is copied as it is. More are bound for a spreadsheet, so they are separated by tabs and defused.
pub(crate) fn clipboard(table: &Table, header: bool, rows: Range<usize>, columns: Range<usize>) -> String {
    if !header && rows.len() == 1 && columns.len() == 1 {
        return table.cell(rows.start, columns.start).unwrap_or_default().to_owned();
    }
    let mut text = Vec::new();
    let _ = Delimited { separator: '\t', newline: "\n", defuse: true }.write(table, header, rows, columns, &mut text);
    String::from_utf8(text).unwrap_or_default()
}

struct Delimited {
    separator: char,
    newline: &'static str,
    defuse: bool,
}

impl Delimited {
    fn write(
        &self,
        table: &Table,
        header: bool,
        rows: Range<usize>,
        columns: Range<usize>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let separator = self.separator.to_string();
        let mut line = |fields: Vec<Cow<'_, str>>| write!(out, "{}{}", fields.join(&separator), self.newline);
        if header {
            line(table.columns()[columns.clone()].iter().map(|column| self.field(&column.name, false)).collect())?;
        }
        for row in rows {
            let field = |column| table.cell(row, column).map(|text| self.field(text, table.is_numeric(column)));
            line(columns.clone().map(|column| field(column).unwrap_or_default()).collect())?;
        }
        Ok(())
    }

    fn field<'a>(&self, text: &'a str, numeric: bool) -> Cow<'a, str> {
        const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
        let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(FORMULA);
        let guard = if self.defuse && is_formula && !(numeric && is_finite(text)) { "'" } else { "" };
        // In many locales a spreadsheet splits at semicolons, which would start a cell in the middle of a value.
        let splits = text.contains([self.separator, '"', '\n', '\r']) || self.defuse && text.contains([';', '\t']);
        match (splits || text.is_empty(), guard) {
            (true, _) => format!("\"{guard}{}\"", text.replace('"', "\"\"")).into(),
            (false, "") => text.into(),
            (false, _) => format!("{guard}{text}").into(),
        }
    }
}

fn is_finite(number: &str) -> bool {
    number.ends_with(|c: char| c.is_ascii_digit())
}

fn json(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let mut taken = HashSet::new();
    let mut unique = |name: &str| {
        let numbered = (2..).map(|n| format!("{name}_{n}"));
        std::iter::once(name.to_owned()).chain(numbered).find(|key| taken.insert(key.clone())).unwrap_or_default()
    };
    let keys: Vec<_> = table.columns().iter().map(|column| serde_json::Value::from(unique(&column.name))).collect();
    out.write_all(b"[")?;
    for row in 0..table.row_count() {
        out.write_all(if row == 0 { b"\n  {" } else { b",\n  {" })?;
        for (column, key) in keys.iter().enumerate() {
            write!(out, "{}{key}: ", if column == 0 { "" } else { ", " })?;
            match table.cell(row, column) {
                Some(text) if table.is_json(column) || table.is_numeric(column) && is_finite(text) => {
                    out.write_all(text.as_bytes())?;
                }
                Some(text) if table.columns()[column].type_name == "bool" => write!(out, "{}", text == "t")?,
                other => serde_json::to_writer(&mut *out, &other)?,
            }
        }
        out.write_all(b"}")?;
    }
    out.write_all(b"\n]\n")
}

fn markdown(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let escape = |text: &str| {
        let mut escaped = String::new();
        for c in text.replace("\r\n", "\n").chars() {
            match c {
                '\n' | '\r' => escaped.push_str("<br>"),
                '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' => escaped.extend(['\\', c]),
                _ => escaped.push(c),
            }
        }
        escaped
    };
    let mut line = |cell: &dyn Fn(usize) -> String| {
        writeln!(out, "| {} |", (0..table.columns().len()).map(cell).collect::<Vec<_>>().join(" | "))
    };
    line(&|column| escape(&table.columns()[column].name))?;
    line(&|column| if table.is_numeric(column) { "---:" } else { "---" }.to_owned())?;
    (0..table.row_count())
        .try_for_each(|row| line(&|column| table.cell(row, column).map_or("*NULL*".to_owned(), escape)))
}

#[cfg(test)]
mod tests {
    use ide99_core::Column;

    use super::*;
    use crate::Batch;

    fn table() -> Table {
        let mut rows = Batch::default();
        let mut table =
            Table::new(vec![Column::new("=n", "numeric"), Column::new("t", "text"), Column::new("t", "jsonb")]);
        rows.push([Some("-1.50"), Some("=1+1"), Some(r#"{"a": 1}"#)]);
        rows.push([Some("-Infinity"), Some(""), None]);
        rows.push([None, Some(" @x;|\n"), Some("1")]);
        table.push(rows);
        table
    }

    fn exported(format: Format) -> String {
        let mut out = Vec::new();
        write(&table(), format, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn plain_csv_is_exact_and_tells_null_from_empty() {
        assert_eq!(exported(Format::Csv), "=n,t,t\n-1.50,=1+1,\"{\"\"a\"\": 1}\"\n-Infinity,\"\",\n,\" @x;|\n\",1\n");
    }

    #[test]
    fn nothing_bound_for_a_spreadsheet_is_a_formula_and_numbers_stay_numbers() {
        let expected = "\u{feff}'=n,t,t\r\n-1.50,'=1+1,\"{\"\"a\"\": 1}\"\r\n'-Infinity,\"\",\r\n,\"' @x;|\n\",1\r\n";
        assert_eq!(exported(Format::Spreadsheet), expected);
        assert_eq!(clipboard(&table(), true, 0..1, 0..2), "'=n\tt\n-1.50\t'=1+1\n");
        assert_eq!(clipboard(&table(), false, 0..1, 1..2), "=1+1");
    }

    #[test]
    fn json_keeps_types_and_every_column() {
        let expected = serde_json::json!([
            {"=n": -1.5, "t": "=1+1", "t_2": {"a": 1}},
            {"=n": "-Infinity", "t": "", "t_2": null},
            {"=n": null, "t": " @x;|\n", "t_2": 1},
        ]);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&exported(Format::Json)).unwrap(), expected);
    }

    #[test]
    fn a_markdown_cell_stays_one_cell() {
        assert_eq!(exported(Format::Markdown).lines().last(), Some(r"| *NULL* |  @x;\|<br> | 1 |"));
    }
}
