//! Reads the log from either end, in memory that does not grow with its size.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{Error, Record, files};

const CHUNK: usize = 8 * 1024;

/// The records from the newest back, across rotated files, read only as far as they are taken.
/// A missing log is empty. Lines that are no records are left to [`verify`](crate::verify).
pub fn newest_first(path: &Path) -> Result<impl Iterator<Item = Result<Record, Error>>, Error> {
    Ok(records(path, lines_newest_first(path).map_err(Error::reading(path))?))
}

/// Like [`newest_first`], from the start.
pub fn oldest_first(path: &Path) -> Result<impl Iterator<Item = Result<Record, Error>>, Error> {
    let (rotated, current) = files::snapshot(path).map_err(Error::reading(path))?;
    let files = rotated.into_iter().map(File::open).chain(current.map(Ok));
    Ok(records(path, files.flat_map(|file| or_error(file.map(|file| BufReader::new(file).split(b'\n'))))))
}

fn records(path: &Path, lines: impl Lines) -> impl Iterator<Item = Result<Record, Error>> {
    lines.filter_map(|line| line.map(|line| Record::parse(&line)).map_err(Error::reading(path)).transpose())
}

pub(crate) trait Lines: Iterator<Item = io::Result<Vec<u8>>> {}
impl<T: Iterator<Item = io::Result<Vec<u8>>>> Lines for T {}

pub(crate) fn lines_newest_first(path: &Path) -> io::Result<impl Lines> {
    let (rotated, current) = files::snapshot(path)?;
    let files = current.map(Ok).into_iter().chain(rotated.into_iter().rev().map(File::open));
    Ok(files.flat_map(|file| or_error(file.and_then(LinesBackward::new))))
}

fn or_error(lines: io::Result<impl Lines>) -> impl Lines {
    let (lines, error) = match lines {
        Ok(lines) => (Some(lines), None),
        Err(error) => (None, Some(Err(error))),
    };
    lines.into_iter().flatten().chain(error)
}

/// One file's lines from the last to the first, without their newlines.
pub(crate) struct LinesBackward {
    file: File,
    /// How much of the file lies before `buffer`.
    unread: u64,
    buffer: Vec<u8>,
}

impl LinesBackward {
    pub(crate) fn new(file: File) -> io::Result<Self> {
        Ok(Self { unread: file.metadata()?.len(), file, buffer: Vec::new() })
    }
}

impl Iterator for LinesBackward {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let text = self.buffer.strip_suffix(b"\n").unwrap_or(&self.buffer);
            let start = text.iter().rposition(|byte| *byte == b'\n').map(|newline| newline + 1);
            if let Some(start) = start.or((self.unread == 0 && !self.buffer.is_empty()).then_some(0)) {
                let line = text[start..].to_vec();
                self.buffer.truncate(start);
                return Some(Ok(line));
            }
            // Doubling keeps a long line's cost in proportion to its length.
            let wanted = self.unread.min(CHUNK.max(self.buffer.len()) as u64);
            if wanted == 0 {
                return None;
            }
            self.unread -= wanted;
            match files::read_at(&self.file, self.unread, wanted as usize) {
                Ok(earlier) => self.buffer = [earlier, std::mem::take(&mut self.buffer)].concat(),
                Err(error) => {
                    (self.unread, self.buffer) = (0, Vec::new());
                    return Some(Err(error));
                }
            }
        }
    }
}

/// Watches the end of the log for a live view, whichever process writes it.
#[derive(Debug)]
pub struct Follower {
    path: PathBuf,
    limit: usize,
    seen_file: Option<(u64, SystemTime)>,
    seen_line: Option<String>,
}

impl Follower {
    pub fn new(path: impl Into<PathBuf>, limit: usize) -> Self {
        Self { path: path.into(), limit, seen_file: None, seen_line: None }
    }

    /// The records since the last call, oldest first; of more than `limit`, the newest. One `stat` if there are none.
    pub fn poll(&mut self) -> Result<Vec<Record>, Error> {
        let file = self.path.metadata().and_then(|it| Ok((it.len(), it.modified()?))).ok();
        if file.is_some() && file == self.seen_file {
            return Ok(Vec::new());
        }
        let mut fresh = newest_first(&self.path)?
            .take_while(|record| !record.as_ref().is_ok_and(|record| Some(&record.line) == self.seen_line.as_ref()))
            .take(self.limit)
            .collect::<Result<Vec<_>, _>>()?;
        self.seen_file = file;
        if let Some(newest) = fresh.first() {
            self.seen_line = Some(newest.line.clone());
        }
        fresh.reverse();
        Ok(fresh)
    }
}
