//! `ID.rows`: a line of JSON for each row.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Section;

/// Each column's text, with `None` for NULL.
pub type Cells = Vec<Option<String>>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// `None` for a row that was inserted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Cells>,
    /// `None` for one that was deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Cells>,
    /// Its `ctid` afterwards, which finds a row that has no key without a scan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
}

/// The rows of one section. A file that is cut short, or does not fit its table, gives an error.
pub struct Rows {
    lines: BufReader<Take<File>>,
    left: u64,
    width: usize,
    line: Vec<u8>,
}

impl Rows {
    pub(crate) fn open(path: &Path, section: &Section) -> io::Result<Self> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(section.bytes.start))?;
        let lines = BufReader::with_capacity(1 << 16, file.take(section.bytes.end.saturating_sub(section.bytes.start)));
        Ok(Self { lines, left: section.rows.total(), width: section.shape.columns.len(), line: Vec::new() })
    }

    /// Quicker than reading them.
    pub fn pass_over(&mut self, rows: u64) -> io::Result<()> {
        for _ in 0..rows.min(self.left) {
            self.lines.skip_until(b'\n')?;
            self.left -= 1;
        }
        Ok(())
    }

    fn read(&mut self) -> io::Result<Row> {
        self.line.clear();
        self.lines.read_until(b'\n', &mut self.line)?;
        let fits = |row: &Row| {
            let mut versions = row.before.iter().chain(&row.after).peekable();
            versions.peek().is_some() && versions.all(|cells| cells.len() == self.width)
        };
        // The parser's own message may quote a value.
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, "the kept rows are damaged");
        serde_json::from_slice(&self.line).ok().filter(fits).ok_or_else(damaged)
    }
}

impl Iterator for Rows {
    type Item = io::Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        Some(self.read())
    }
}
