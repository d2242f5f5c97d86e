//! Rows as the tools return them: compact JSON, bounded while it is written.

use serde::Serialize;
use serde_json::{Value, json};

/// Room kept for the envelope and the note that says how to get the rest.
const ENVELOPE_CHARS: usize = 260;
/// A cut cell keeps this much even where the column list alone fills the page, so paging always advances.
const MIN_CELL_CHARS: usize = 16;

/// Which part of a result the agent asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Page {
    pub max_rows: usize,
    pub max_chars: usize,
    pub offset: usize,
    /// Characters skipped at the start of every cell, to continue one that was cut.
    pub cell_offset: usize,
}

impl Default for Page {
    fn default() -> Self {
        Self { max_rows: 200, max_chars: 8_000, offset: 0, cell_offset: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
}

impl Column {
    pub fn new(name: impl Into<String>, type_name: impl Into<String>) -> Self {
        Self { name: name.into(), type_name: type_name.into() }
    }
}

/// Takes a result's rows from the first one on and keeps those of one [`Page`].
#[derive(Debug)]
pub struct RowsWriter {
    page: Page,
    columns: String,
    skipped: usize,
    json: Vec<u8>,
    /// Bytes and characters of `json` after each row.
    ends: Vec<(usize, usize)>,
    /// Kept apart, because its cells are cut when not even one row fits.
    first_row: Option<Vec<Option<String>>>,
    full: bool,
    repeatable: bool,
}

impl RowsWriter {
    pub fn new(page: Page, columns: &[Column]) -> Self {
        let columns = serde_json::to_string(columns).unwrap_or_default();
        let (json, ends) = (Vec::new(), Vec::new());
        Self { page, columns, skipped: 0, json, ends, first_row: None, full: false, repeatable: true }
    }

    /// For rows that a write returned: the note must not invite the agent to call again.
    #[must_use]
    pub fn unrepeatable(self) -> Self {
        Self { repeatable: false, ..self }
    }

    /// Offers the next row. False means that it did not fit, and no later row will.
    pub fn push<'a>(&mut self, cells: impl Iterator<Item = Option<&'a str>> + Clone) -> bool {
        if self.skipped < self.page.offset {
            self.skipped += 1;
            return true;
        }
        if self.full || self.ends.len() >= self.page.max_rows {
            self.full = true;
            return false;
        }
        let page = self.page;
        let cells = cells.map(|cell| cell.map(|text| prefix(skip(text, page.cell_offset), page.max_chars)));
        let (bytes, chars) = self.ends.last().copied().unwrap_or_default();
        if self.ends.is_empty() {
            self.first_row = Some(cells.clone().map(|cell| cell.map(str::to_owned)).collect());
        } else if chars > page.max_chars {
            self.full = true;
            return false;
        } else {
            self.json.push(b',');
        }
        write_row(&mut self.json, cells);
        self.ends.push((self.json.len(), chars + count_chars(&self.json[bytes..])));
        true
    }

    /// The result, with `extra` fields before the columns.
    pub fn finish(mut self, extra: &[(&str, Value)]) -> String {
        let extra: String = extra.iter().map(|(name, value)| format!("{}:{value},", json!(name))).collect();
        let overhead = ENVELOPE_CHARS + extra.chars().count() + self.columns.chars().count();
        let budget = self.page.max_chars.saturating_sub(overhead);
        let mut row_count = self.ends.partition_point(|(_, chars)| *chars <= budget);
        let mut cut_at = None;
        self.json.truncate(row_count.checked_sub(1).map_or(0, |last| self.ends[last].0));
        if let (0, Some(row)) = (row_count, &self.first_row) {
            cut_at = write_cut_row(&mut self.json, row, budget);
            row_count = 1;
        }
        let more_rows = self.full || row_count < self.ends.len();
        let truncated = more_rows || cut_at.is_some();
        let rest = if truncated { self.continuation(row_count, more_rows, cut_at) } else { String::new() };
        let (columns, rows) = (&self.columns, str::from_utf8(&self.json).unwrap_or_default());
        format!(
            r#"{{"truncated":{truncated},"row_count":{row_count},{rest}{extra}"columns":{columns},"rows":[{rows}]}}"#
        )
    }

    fn continuation(&self, row_count: usize, more_rows: bool, cut_at: Option<usize>) -> String {
        if !self.repeatable {
            return r#""note":"Rows are cut. Do not repeat the call: read them with db_query_readonly.","#.to_owned();
        }
        let (offset, next) = (self.page.offset, self.page.offset + row_count);
        let next_rows = if more_rows { format!(r#""next_offset":{next},"#) } else { String::new() };
        match cut_at.map(|chars| self.page.cell_offset + chars) {
            Some(cell) => format!(
                r#"{next_rows}"next_cell_offset":{cell},"note":"Long cells are cut. For their rest call again with offset={offset}, max_rows=1, cell_offset={cell}, or raise max_chars.","#
            ),
            None => format!(
                r#"{next_rows}"note":"More rows follow. Call again with offset={next}, or raise max_rows and max_chars.","#
            ),
        }
    }
}

/// Writes the row with every cell cut to the greatest length that fits, and returns that length if a cell lost text.
fn write_cut_row(json: &mut Vec<u8>, row: &[Option<String>], budget: usize) -> Option<usize> {
    let mut write = |cap: usize| {
        json.clear();
        write_row(json, row.iter().map(|cell| cell.as_deref().map(|text| prefix(text, cap))));
        count_chars(json)
    };
    let (mut fits, mut too_long) = (MIN_CELL_CHARS, budget + 1);
    while fits + 1 < too_long {
        let middle = fits.midpoint(too_long);
        if write(middle) <= budget { fits = middle } else { too_long = middle }
    }
    write(fits);
    row.iter().flatten().any(|text| prefix(text, fits).len() < text.len()).then_some(fits)
}

fn write_row<'a>(json: &mut Vec<u8>, cells: impl Iterator<Item = Option<&'a str>>) {
    // Writing strings to a Vec cannot fail.
    let _ = serde::Serializer::collect_seq(&mut serde_json::Serializer::new(json), cells);
}

fn count_chars(utf8: &[u8]) -> usize {
    utf8.iter().filter(|byte| **byte & 0xC0 != 0x80).count()
}

fn prefix(text: &str, chars: usize) -> &str {
    if text.len() <= chars { text } else { &text[..text.len() - skip(text, chars).len()] }
}

fn skip(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or("", |(start, _)| &text[start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page_of(rows: &[Option<String>], page: Page) -> Value {
        let mut writer = RowsWriter::new(page, &[Column::new("v", "text")]);
        let _ = rows.iter().all(|cell| writer.push([cell.as_deref()].into_iter()));
        let text = writer.finish(&[]);
        assert!(text.chars().count() <= page.max_chars, "{} characters", text.chars().count());
        serde_json::from_str(&text).unwrap()
    }

    #[test]
    fn a_whole_result_is_not_flagged() {
        let page = Page { max_rows: 2, ..Page::default() };
        let expected =
            json!({"truncated":false,"row_count":2,"columns":[{"name":"v","type":"text"}],"rows":[[""],[null]]});
        assert_eq!(page_of(&[Some(String::new()), None], page), expected);
    }

    #[test]
    fn following_the_continuations_gives_every_character_once() {
        let rows: Vec<_> = (0..60).map(|n| Some("я\"\n".repeat(if n % 20 == 7 { 2000 } else { n }))).collect();
        let mut page = Page { max_rows: 9, max_chars: 1000, ..Page::default() };
        let mut seen: Vec<Option<String>> = Vec::new();
        while seen.len() < rows.len() || page.cell_offset > 0 {
            let result = page_of(&rows, page);
            for row in result["rows"].as_array().unwrap() {
                let text = row[0].as_str().unwrap();
                match page.cell_offset {
                    0 => seen.push(Some(text.to_owned())),
                    _ => seen.last_mut().unwrap().as_mut().unwrap().push_str(text),
                }
            }
            page = match result["next_cell_offset"].as_u64() {
                Some(cell) => Page { max_rows: 1, cell_offset: cell as usize, ..page },
                None => Page { max_rows: 9, cell_offset: 0, offset: seen.len(), ..page },
            };
        }
        assert_eq!(seen, rows);
    }
}
