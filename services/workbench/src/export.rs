//! Rows as CSV, JSON, Markdown or SQL, for a file or the clipboard.

use std::collections::HashSet;
use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};
use ide99_core::Column;
use ide99_core::sql::{Name, quote_literal, quote_name};

use crate::Block;
use crate::table::{is_json, is_numeric};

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CopyForm {
    /// One cell as it is. More are bound for a spreadsheet, so they are separated by tabs and defused.
    Cells {
        header: bool,
    },
    As(Format),
    /// Into that table and those columns. The flag is for one that is `GENERATED ALWAYS AS IDENTITY`.
    Insert(Name, Vec<String>, bool),
    InList,
}

type Cells<'a> = dyn Fn(usize) -> Option<&'a str> + 'a;

/// Writes rows as they come.
pub(crate) struct Writer {
    format: Format,
    delimited: Delimited,
    /// Each with its place in a row. For JSON its name is unique, and in quotes.
    columns: Vec<(usize, Column)>,
    has_rows: bool,
}

impl Writer {
    pub(crate) fn begin(format: Format, all: &[Column], chosen: &[usize], out: &mut dyn Write) -> io::Result<Self> {
        let mut columns: Vec<_> = chosen.iter().filter_map(|at| Some((*at, all.get(*at)?.clone()))).collect();
        let defuse = format == Format::Spreadsheet;
        let delimited = Delimited { separator: ',', newline: if defuse { "\r\n" } else { "\n" }, defuse };
        match format {
            Format::Csv | Format::Spreadsheet => {
                out.write_all(if defuse { "\u{feff}".as_bytes() } else { b"" })?;
                delimited.line(columns.iter().map(|(_, column)| (Some(&*column.name), false)), out)?;
            }
            Format::Json => {
                let mut taken = HashSet::new();
                for (_, column) in &mut columns {
                    let numbered = (2..).map(|n| format!("{}_{n}", column.name));
                    let key = [column.name.clone()].into_iter().chain(numbered).find(|key| taken.insert(key.clone()));
                    column.name = serde_json::Value::from(key).to_string();
                }
                out.write_all(b"[")?;
            }
            Format::Markdown => {
                markdown_line(columns.iter().map(|(_, column)| markdown(&column.name)), out)?;
                markdown_line(columns.iter().map(|(_, it)| if is_numeric(it) { "---:" } else { "---" }.into()), out)?;
            }
        }
        Ok(Self { format, delimited, columns, has_rows: false })
    }

    pub(crate) fn row(&mut self, cell: &Cells<'_>, out: &mut dyn Write) -> io::Result<()> {
        let (is_later, cells) = (std::mem::replace(&mut self.has_rows, true), self.columns.iter());
        let cells = cells.map(|(at, column)| (cell(*at), column));
        match self.format {
            Format::Csv | Format::Spreadsheet => {
                self.delimited.line(cells.map(|(text, column)| (text, is_numeric(column))), out)
            }
            Format::Markdown => markdown_line(cells.map(|(text, _)| text.map_or("*NULL*".to_owned(), markdown)), out),
            Format::Json => {
                out.write_all(if is_later { b",\n  {" } else { b"\n  {" })?;
                for (place, (text, column)) in cells.enumerate() {
                    write!(out, "{}{}: ", if place == 0 { "" } else { ", " }, column.name)?;
                    match text {
                        Some(text) if is_json(column) || is_numeric(column) && is_finite(text) => {
                            out.write_all(text.as_bytes())?;
                        }
                        Some(text) if column.type_name == "bool" => write!(out, "{}", text == "t")?,
                        other => serde_json::to_writer(&mut *out, &other)?,
                    }
                }
                out.write_all(b"}")
            }
        }
    }

    pub(crate) fn end(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(if self.format == Format::Json { b"\n]\n" } else { b"" })
    }
}

pub(crate) fn write(Block { table, rows, columns }: &Block, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer::begin(format, table.columns(), columns, out)?;
    rows.clone().try_for_each(|row| writer.row(&|column| table.cell(row, column), out))?;
    writer.end(out)
}

pub(crate) fn clipboard(block: &Block, form: &CopyForm) -> String {
    let (Block { table, rows, columns }, mut out) = (block, Vec::new());
    let constants = |row| {
        let each = columns.iter().map(|at| constant(table.cell(row, *at), &table.columns()[*at]));
        each.collect::<Vec<_>>().join(", ")
    };
    let _ = match form {
        CopyForm::Cells { header: false } if rows.len() == 1 && columns.len() == 1 => {
            return table.cell(rows.start, columns[0]).unwrap_or_default().to_owned();
        }
        CopyForm::Cells { header } => {
            let tabs = Delimited { separator: '\t', newline: "\n", defuse: true };
            if *header {
                let _ = tabs.line(columns.iter().map(|at| (Some(&*table.columns()[*at].name), false)), &mut out);
            }
            let cells = |row| columns.iter().map(move |at| (table.cell(row, *at), table.is_numeric(*at)));
            rows.clone().try_for_each(|row| tabs.line(cells(row), &mut out))
        }
        CopyForm::As(format) => write(block, *format, &mut out),
        CopyForm::Insert(name, names, overrides) => {
            let names: Vec<_> = names.iter().map(|name| quote_name(name)).collect();
            let overriding = if *overrides { " OVERRIDING SYSTEM VALUE" } else { "" };
            let values: Vec<_> = rows.clone().map(|row| format!("\n    ({})", constants(row))).collect();
            writeln!(out, "INSERT INTO {name} ({}){overriding} VALUES{};", names.join(", "), values.join(","))
        }
        CopyForm::InList => {
            // NULL equals nothing, and makes NOT IN true of nothing.
            let whole = rows.clone().filter(|row| columns.iter().all(|at| table.cell(*row, *at).is_some()));
            let (mut seen, element) = (HashSet::new(), |it| if columns.len() > 1 { format!("({it})") } else { it });
            let values: Vec<_> = whole.map(constants).filter(|it| seen.insert(it.clone())).map(element).collect();
            write!(out, "({})", if values.is_empty() { "NULL".to_owned() } else { values.join(", ") })
        }
    };
    String::from_utf8(out).unwrap_or_default()
}

/// A float stays in quotes, as a bare fraction is a `numeric` and would not equal it.
fn constant(text: Option<&str>, column: &Column) -> String {
    match (text, &*column.type_name) {
        (None, _) => "NULL".to_owned(),
        (Some(text @ ("t" | "f")), "bool") => (text == "t").to_string(),
        (Some(text), "int2" | "int4" | "int8" | "numeric") if text.bytes().all(|it| b"-.0123456789".contains(&it)) => {
            text.to_owned()
        }
        (Some(text), _) => quote_literal(text),
    }
}

#[derive(Clone, Copy)]
struct Delimited {
    separator: char,
    newline: &'static str,
    defuse: bool,
}

impl Delimited {
    /// Each cell comes with whether its column is numeric.
    ///
    /// A `csv::Writer` quotes all fields by one rule, which cannot tell NULL from an empty string. So it gets each
    /// field that needs quotes by itself.
    fn line<'a>(self, cells: impl Iterator<Item = (Option<&'a str>, bool)>, out: &mut dyn Write) -> io::Result<()> {
        for (place, (text, is_numeric)) in cells.enumerate() {
            if place > 0 {
                write!(out, "{}", self.separator)?;
            }
            let Some(text) = text else { continue };
            let guard = if self.defuse && is_formula(text) && !(is_numeric && is_finite(text)) { "'" } else { "" };
            // In many locales a spreadsheet splits at semicolons, which would start a cell in the middle of a value.
            let splits = text.contains([self.separator, '"', '\n', '\r']) || self.defuse && text.contains([';', '\t']);
            if splits || matches!(text, "" | "\\.") {
                let mut quoting = WriterBuilder::new();
                let mut field = quoting.quote_style(QuoteStyle::Always).buffer_capacity(256).from_writer(Vec::new());
                field.write_record([[guard, text].concat()])?;
                out.write_all(field.into_inner().map_err(|error| error.into_error())?.trim_ascii_end())?;
            } else {
                write!(out, "{guard}{text}")?;
            }
        }
        out.write_all(self.newline.as_bytes())
    }
}

pub(crate) fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

fn is_finite(number: &str) -> bool {
    number.ends_with(|c: char| c.is_ascii_digit())
}

fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\r' => escaped.push_str("<br>"),
            '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

fn markdown_line(cells: impl Iterator<Item = String>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "| {} |", cells.collect::<Vec<_>>().join(" | "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Batch, Table};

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

    fn copied(rows: std::ops::Range<usize>, columns: &[usize], form: CopyForm) -> String {
        clipboard(&Block { table: table(), rows, columns: columns.into() }, &form)
    }

    fn exported(format: Format) -> String {
        let mut out = Vec::new();
        write(&Block { table: table(), rows: 0..3, columns: vec![0, 1, 2] }, format, &mut out).unwrap();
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
        assert_eq!(copied(0..1, &[0, 1], CopyForm::Cells { header: true }), "'=n\tt\n-1.50\t'=1+1\n");
        assert_eq!(copied(0..1, &[1], CopyForm::Cells { header: false }), "=1+1");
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
    fn an_in_list_has_each_value_once_and_no_null() {
        assert_eq!(copied(0..3, &[0], CopyForm::InList), "(-1.50, '-Infinity')");
        assert_eq!(copied(1..3, &[1, 0], CopyForm::InList), "(('', '-Infinity'))");
        assert_eq!(copied(2..3, &[0], CopyForm::InList), "(NULL)");
    }

    #[test]
    fn a_markdown_cell_stays_one_cell() {
        assert_eq!(exported(Format::Markdown).lines().last(), Some(r"| *NULL* |  @x;\|<br> | 1 |"));
    }
}
