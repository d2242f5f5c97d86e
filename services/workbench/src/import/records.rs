//! A file's records, with what the `csv` crate does not tell: true line numbers, and which fields were in quotes.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;

use csv::{ByteRecord, ReaderBuilder, StringRecord};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::export::is_formula;
use crate::sql_file::explain;

pub const ENCODINGS: [&str; 16] = [
    "UTF-8",
    "UTF-16LE",
    "UTF-16BE",
    "windows-1250",
    "windows-1251",
    "windows-1252",
    "windows-1253",
    "windows-1254",
    "windows-1257",
    "ISO-8859-2",
    "KOI8-R",
    "IBM866",
    "macintosh",
    "Shift_JIS",
    "GBK",
    "EUC-KR",
];
/// Where two fit a file equally well, the earlier is meant: a comma may be a decimal one.
pub const SEPARATORS: [u8; 4] = *b"\t;|,";

/// A longer one is a quote that is never closed.
const LONGEST_RECORD: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    pub path: PathBuf,
    /// One of [`ENCODINGS`]. A byte order mark overrules it.
    pub encoding: &'static str,
    pub separator: u8,
    /// The rows of a title, not counting empty ones.
    pub skipped: usize,
    pub has_header: bool,
    /// Every separator has a space after it, which is no part of the value.
    pub is_spaced: bool,
}

impl SourceFile {
    pub(super) fn records(&self) -> Result<Records, String> {
        let opening = || {
            if !self.path.metadata()?.is_file() {
                return Err(io::Error::other("this is not a file"));
            }
            File::open(&self.path).and_then(|file| Ok((file.try_clone()?, file)))
        };
        let (file, position) = opening().map_err(|error| explain(&self.path, &error))?;
        let encoding = Encoding::for_label(self.encoding.as_bytes()).filter(|it| *it != encoding_rs::UTF_8);
        let mut decoding = DecodeReaderBytesBuilder::new();
        let text = decoding.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(file);
        let records = Records::of(Box::new(text), self.separator, true);
        Ok(Records {
            file: Some(position),
            is_decoded: encoding.is_some(),
            encoding: self.encoding,
            is_spaced: self.is_spaced,
            ..records
        })
    }

    /// Past the title and the header.
    pub(super) fn rows(&self) -> Result<Records, String> {
        let mut records = self.records()?;
        for _ in 0..self.skipped.saturating_add(self.has_header.into()) {
            if !records.advance_to_filled()? {
                break;
            }
        }
        Ok(records)
    }
}

/// Keeps the bytes that have been read, until they are taken.
struct Tee {
    inner: Box<dyn Read>,
    bytes: Vec<u8>,
    taken: usize,
}

impl Read for Tee {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        if self.bytes.len() > LONGEST_RECORD {
            return Err(io::Error::other("a row is over 64 MiB long. Is a quote not closed?"));
        }
        self.inner.read(buffer).inspect(|count| self.bytes.extend_from_slice(&buffer[..*count]))
    }
}

pub(super) struct Records {
    reader: csv::Reader<Tee>,
    record: Option<StringRecord>,
    quoted: Vec<bool>,
    /// Where the record starts, from 1.
    pub line: u64,
    /// The lines that have ended, and the last byte read.
    counted: (u64, u8),
    /// How many empty lines came just before the record.
    gap: u64,
    /// A quote is not closed where its field ends.
    is_misquoted: bool,
    has_quotes: bool,
    is_decoded: bool,
    is_spaced: bool,
    encoding: &'static str,
    file: Option<File>,
}

impl Records {
    fn of(text: Box<dyn Read>, separator: u8, has_quotes: bool) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).quoting(has_quotes).buffer_capacity(64 << 10);
        let reader = builder.from_reader(Tee { inner: text, bytes: Vec::new(), taken: 0 });
        let (record, quoted, line, counted, gap, is_misquoted, is_decoded, is_spaced, file) = Default::default();
        Self {
            reader,
            record,
            quoted,
            line,
            counted,
            gap,
            is_misquoted,
            has_quotes,
            is_decoded,
            is_spaced,
            encoding: "UTF-8",
            file,
        }
    }

    fn advance(&mut self) -> Result<bool, String> {
        let (from, mut record) = (
            self.reader.position().byte(),
            self.record.take().map_or_else(ByteRecord::new, StringRecord::into_byte_record),
        );
        let has_record = self.reader.read_byte_record(&mut record);
        if !has_record.map_err(|error| format!("Line {}: {error}", self.counted.0 + 1))? {
            return Ok(false);
        }
        let (length, tee) = ((self.reader.position().byte() - from) as usize, self.reader.get_mut());
        let raw = &tee.bytes[tee.taken..tee.taken + length];
        tee.taken += length;
        let (blank, raw) = raw.split_at(raw.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count());
        let count = |(lines, last): (u64, u8), byte: &u8| {
            (lines + u64::from(*byte == b'\r' || *byte == b'\n' && last != b'\r'), *byte)
        };
        let before = blank.iter().fold(self.counted, count);
        (self.gap, self.line, self.counted) = (before.0 - self.counted.0, before.0 + 1, raw.iter().fold(before, count));
        self.quoted.clear();
        self.is_misquoted = false;
        let mut at = 0;
        for field in &record {
            let is_quoted = self.has_quotes && raw.get(at) == Some(&b'"');
            at += field.len() + if is_quoted { 2 + field.iter().filter(|byte| **byte == b'"').count() } else { 0 };
            self.is_misquoted |= is_quoted && raw.get(at - 1) != Some(&b'"');
            self.quoted.push(is_quoted);
            at += 1;
        }
        if record.as_slice().contains(&0) {
            return Err(format!("Line {} has a NUL character, which no text can hold. Is the file UTF-16?", self.line));
        }
        let is_sound = |record: &StringRecord| !(self.is_decoded && record.as_slice().contains('\u{fffd}'));
        self.record = StringRecord::from_byte_record(record).ok().filter(is_sound);
        let foreign = || format!("Line {} is not {} text. Choose the file's encoding.", self.line, self.encoding);
        self.record.as_ref().map(|_| true).ok_or_else(foreign)
    }

    /// Passes over the empty rows that spreadsheets leave.
    pub(super) fn advance_to_filled(&mut self) -> Result<bool, String> {
        while self.advance()? {
            if self.fields().any(|field| field.is_some_and(|text| !text.trim().is_empty())) || self.quoted == [true] {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same for a row of the table, which has `width` columns.
    pub(super) fn advance_to_row(&mut self, width: usize) -> Result<bool, String> {
        let (has_row, line) = (self.advance_to_filled()?, self.line);
        let count = if self.len() > width { self.extent().max(width) } else { self.len() };
        match has_row {
            true if self.is_misquoted => Err(format!("Line {line}: a quote is not closed where its value ends.")),
            true if count != width => Err(format!("Line {line} has {count} values, but there are {width} columns.")),
            _ => Ok(has_row),
        }
    }

    pub(super) fn is_misquoted(&self) -> bool {
        self.is_misquoted
    }

    pub(super) fn len(&self) -> usize {
        self.quoted.len()
    }

    /// The fields up to the last that holds anything.
    pub(super) fn extent(&self) -> usize {
        (0..self.len()).rfind(|at| self.field(*at).is_some_and(|text| !text.trim().is_empty())).map_or(0, |at| at + 1)
    }

    /// An empty field is NULL, unless it is in quotes.
    pub(super) fn field(&self, at: usize) -> Option<&str> {
        let text = self.record.as_ref()?.get(at)?;
        let text = if self.is_spaced && at > 0 { text.strip_prefix(' ').unwrap_or(text) } else { text };
        Some(text).filter(|text| !text.is_empty() || self.quoted[at])
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = Option<&str>> {
        (0..self.len()).map(|at| self.field(at))
    }

    pub(super) fn bytes_read(&self) -> u64 {
        self.reader.position().byte()
    }

    /// Of the file, from 0 to 1.
    pub(super) fn share(&self) -> f64 {
        let share =
            |mut file: &File| Some(file.stream_position().ok()? as f64 / file.metadata().ok()?.len().max(1) as f64);
        self.file.as_ref().and_then(share).unwrap_or_default()
    }
}

/// A block of cells as spreadsheets put it on the clipboard. They leave a value that merely starts with a quote as it is.
pub fn pasted(text: &str) -> Vec<Vec<Option<String>>> {
    let cell = |text: &str| text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text).to_owned();
    let read = |has_quotes| {
        let mut records = Records::of(Box::new(io::Cursor::new(text.to_owned())), b'\t', has_quotes);
        let mut rows = Vec::new();
        while records.advance().ok()? {
            rows.extend((0..records.gap).map(|_| vec![None]));
            rows.push(Some(records.fields().map(|field| field.map(cell)).collect()).filter(|_| !records.is_misquoted)?);
        }
        let ended = text.replace("\r\n", "\n").matches(['\r', '\n']).count() as u64;
        rows.extend((records.counted.0..ended).map(|_| vec![None]));
        Some(rows)
    };
    read(true).or_else(|| read(false)).unwrap_or_default()
}
