//! Loading a CSV or TSV file into a table.

mod records;
mod spelling;
mod survey;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use ide99_core::data::Kind;
use ide99_core::person::WritePermit;
use ide99_core::sql::Name;
use ide99_postgres::Connector;
use ide99_postgres::console::{Chunk, Load, LoadFailure};
use tokio::sync::mpsc::{Sender, channel};
use tokio::task::spawn_blocking;

pub use self::records::{ENCODINGS, SEPARATORS, SourceFile, pasted};
pub use self::spelling::{DateOrder, Mark, Spelling, TYPES, kind_of};
pub use self::survey::{Choices, Survey, SurveyedColumn, survey};

const CHUNK_BYTES: usize = 128 << 10;
const REPORT_EVERY: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    pub name: String,
    pub kind: Kind,
    /// As SQL.
    pub type_name: String,
}

impl Destination {
    /// A spreadsheet writes `3.0` for 3, which the server takes for no integer.
    fn without_zero_fraction<'a>(&self, text: &'a str) -> &'a str {
        let is_whole = self.kind == Kind::Number && matches!(&*self.type_name, "smallint" | "integer" | "bigint");
        let parts = is_whole.then(|| text.split_once('.')).flatten();
        parts.filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0')).map_or(text, |(whole, _)| whole)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    pub file: SourceFile,
    pub table: Name,
    pub is_new: bool,
    /// For each of the file's columns. `None` leaves it out.
    pub columns: Vec<Option<Destination>>,
    /// Without these, a value that could be read in two ways stops the import.
    pub mark: Option<Mark>,
    pub order: Option<DateOrder>,
}

impl Import {
    /// `report` gets the rows sent and the share of the file that has been read.
    pub(crate) async fn run(
        self,
        permit: WritePermit,
        connector: &Connector,
        report: impl Fn(u64, f64) + Send + 'static,
        cancel: impl Future<Output = ()>,
    ) -> Result<u64, String> {
        let each = |part: fn(&Destination) -> String| self.columns.iter().flatten().map(part).collect();
        let load = Load {
            table: self.table.clone(),
            columns: each(|column| column.name.clone()),
            types: self.is_new.then(|| each(|column| column.type_name.clone())),
            date_order: self.order.unwrap_or(DateOrder::DayFirst).setting(),
        };
        let ((sender, chunks), reader) = (channel(4), self.clone());
        let reading = spawn_blocking(move || reader.send(&sender, report));
        let loaded = load.run(permit, connector, chunks, cancel).await;
        match (loaded, reading.await.map_err(|error| error.to_string())?) {
            (Ok(rows), _) => Ok(rows),
            (Err(failed), Err(problem)) if failed.failure.sqlstate.is_none() => Err(problem),
            (Err(failed), _) => Err(spawn_blocking(move || self.explain(&failed)).await.unwrap_or_default()),
        }
    }

    /// Stops quietly once nobody listens.
    fn send(&self, sender: &Sender<Chunk>, report: impl Fn(u64, f64)) -> Result<(), String> {
        let (mut records, mut chunk) = (self.file.rows()?, String::new());
        let (mut rows, mut reported) = (0, Instant::now());
        while records.advance_to_row(self.columns.len())? {
            let columns = self.columns.iter().enumerate().filter_map(|(at, column)| Some((at, column.as_ref()?)));
            for (place, (at, column)) in columns.enumerate() {
                let value = spelling::plain(records.field(at), column.kind, self.mark, self.order);
                let value = value.map_err(|why| format!("{}: {why}", place_of(records.line, Some((at, column)))))?;
                chunk.extend((place > 0).then_some('\t'));
                write_value(&mut chunk, value.as_deref().map(|text| column.without_zero_fraction(text)));
            }
            chunk.push('\n');
            rows += 1;
            if chunk.len() >= CHUNK_BYTES {
                let full = std::mem::replace(&mut chunk, String::with_capacity(CHUNK_BYTES + 1024));
                if sender.blocking_send(Chunk::Rows(full)).is_err() {
                    return Ok(());
                }
                if reported.elapsed() >= REPORT_EVERY {
                    report(rows, records.share());
                    reported = Instant::now();
                }
            }
        }
        report(rows, 1.0);
        let _ = sender.blocking_send(Chunk::Rows(chunk)).and_then(|()| sender.blocking_send(Chunk::End));
        Ok(())
    }

    /// The server counts the rows that it was sent, and the person needs the file's line.
    fn explain(&self, failed: &LoadFailure) -> String {
        let line = |row: u64| {
            let mut records = self.file.rows().ok()?;
            (0..row).all(|_| records.advance_to_row(self.columns.len()) == Ok(true)).then_some(records.line)
        };
        let mut columns = self.columns.iter().enumerate().filter_map(|(at, column)| Some((at, column.as_ref()?)));
        let column = columns.find(|(_, column)| Some(&column.name) == failed.column.as_ref());
        let place = failed.row.and_then(line).map(|line| place_of(line, column) + ": ").unwrap_or_default();
        let detail = failed.failure.detail.iter().map(|detail| format!("\n{}", ide99_core::clip(detail, 400)));
        format!("{place}{}{}", ide99_core::clip(&failed.failure.message, 400), detail.collect::<String>())
    }
}

fn place_of(line: u64, column: Option<(usize, &Destination)>) -> String {
    let column = column.map(|(at, column)| format!(", column {} ({})", at + 1, column.name));
    format!("Line {line}{}", column.unwrap_or_default())
}

/// In COPY's text format.
fn write_value(out: &mut String, value: Option<&str>) {
    let Some(mut rest) = value else { return out.push_str("\\N") };
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r')) {
        let escaped = match rest.as_bytes()[at] {
            b'\t' => "\\t",
            b'\n' => "\\n",
            b'\r' => "\\r",
            _ => "\\\\",
        };
        out.extend([&rest[..at], escaped]);
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
}
