//! Adds lines to the hash chain: finds its end, closes a torn line, and rotates.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::files::{self, KeptOpen, Lock};
use crate::read::LinesBackward;
use crate::{Event, Record};

/// The `prev` of a log's first line.
pub(crate) const GENESIS: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// Enough of a line's start to hold its time, event and call, which together no other line has.
const OPENING: usize = 128;

/// SHA-256 of a line without its newline, in hex.
pub(crate) fn hash(line: &[u8]) -> String {
    let digits = Sha256::digest(line).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

/// What one process keeps between its lines.
pub(crate) struct Tail {
    log: KeptOpen,
    lock: KeptOpen,
    mark: Option<Mark>,
}

impl Tail {
    pub(crate) fn of(log: PathBuf) -> Self {
        Self { lock: KeptOpen::new(files::beside(&log, "lock")), log: KeptOpen::new(log), mark: None }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.log.path
    }

    pub(crate) fn lock(&mut self) -> io::Result<Lock> {
        Lock::take(&mut self.lock)
    }
}

/// The last line that this process wrote.
struct Mark {
    start: u64,
    end: u64,
    opening: Vec<u8>,
    hash: String,
}

impl Mark {
    fn is_in(&self, file: &File) -> bool {
        files::read_at(file, self.start, self.opening.len()).is_ok_and(|found| found == self.opening)
    }

    fn is_in_a_rotated_file(&self, log: &Path) -> io::Result<bool> {
        Ok(files::rotated(log)?.iter().rev().any(|(_, path)| File::open(path).is_ok_and(|file| self.is_in(&file))))
    }
}

/// The end of the chain, held under the lock.
///
/// The file is looked up by name each time, so a log that was deleted, replaced or made read-only is noticed at once.
pub(crate) struct Chain<'a> {
    path: &'a Path,
    pub(crate) file: Arc<File>,
    length: u64,
    /// The hash that the next line must carry.
    pub(crate) head: String,
    mark: &'a mut Option<Mark>,
    _lock: Lock,
}

impl<'a> Chain<'a> {
    pub(crate) fn open(tail: &'a mut Tail, rotate_at: u64) -> io::Result<Self> {
        let lock = tail.lock()?;
        let (file, length) = tail.log.get(File::options().append(true))?;
        let (path, mark) = (&*tail.log.path, &mut tail.mark);
        let mut chain = Self { path, file, length, head: GENESIS.to_owned(), mark, _lock: lock };
        let still_here = chain.mark.as_ref().filter(|mark| mark.end <= length && mark.is_in(&chain.file));
        if let Some(mark) = still_here.filter(|mark| mark.end == length) {
            chain.head.clone_from(&mark.hash);
        } else {
            let lost = match chain.mark.as_ref() {
                Some(mark) if still_here.is_none() && !mark.is_in_a_rotated_file(path)? => Some(mark.hash.clone()),
                _ => None,
            };
            chain.find_head()?;
            if let Some(hash) = lost {
                let message = format!("The log was deleted, cut or replaced while in use. Its line {hash} is gone.");
                chain.push(&mut Record::own(Event::Restarted, message))?;
            }
        }
        if chain.length >= rotate_at {
            chain.rotate()?;
        }
        Ok(chain)
    }

    /// Stamps the record with the time and the chain's head, and writes it.
    pub(crate) fn push(&mut self, record: &mut Record) -> io::Result<()> {
        if record.time.is_empty() {
            record.time = format!("{:.3}", jiff::Timestamp::now());
        }
        record.prev.clone_from(&self.head);
        let mut line = Vec::with_capacity(1024);
        serde_json::to_writer(&mut line, record)?;
        // `arguments` are copied as they came, and JSON allows line breaks between tokens.
        line.iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
        let hash = hash(&line);
        line.push(b'\n');
        let start = self.length;
        self.write(&line)?;
        let opening = line[..line.len().min(OPENING)].to_vec();
        *self.mark = Some(Mark { start, end: self.length, opening, hash: hash.clone() });
        self.head = hash;
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let Err(error) = (&*self.file).write_all(bytes) {
            // A full disk may take part of a line. If that part cannot be taken back, it is closed as a torn line.
            let _ = self.file.set_len(self.length);
            return Err(error);
        }
        self.length += bytes.len() as u64;
        Ok(())
    }

    fn find_head(&mut self) -> io::Result<()> {
        let Some(last) = LinesBackward::new(self.file.try_clone()?)?.next().transpose()? else {
            return self.begin_file();
        };
        self.head = hash(&last);
        if files::read_at(&self.file, self.length - 1, 1)? != b"\n" {
            self.write(b"\n")?;
        }
        if Record::parse(&last).is_none() {
            let message = "The line before was cut short. It is kept as it was found.";
            self.push(&mut Record::own(Event::Repaired, message.to_owned()))?;
        }
        Ok(())
    }

    /// Starts an empty file where the newest full one ends. This also finishes a rotation that a crash cut short.
    fn begin_file(&mut self) -> io::Result<()> {
        files::sync_directory(self.path)?;
        let Some((_, full)) = files::rotated(self.path)?.pop() else { return Ok(()) };
        if let Some(last) = LinesBackward::new(File::open(&full)?)?.next().transpose()? {
            self.head = hash(&last);
        }
        let message = format!("Continues {}.", full.file_name().unwrap_or_default().display());
        self.push(&mut Record::own(Event::Rotated, message))
    }

    fn rotate(&mut self) -> io::Result<()> {
        // Syncs that are still due will reach only the new file.
        self.file.sync_data()?;
        let number = files::rotated(self.path)?.last().map_or(1, |(number, _)| number.saturating_add(1));
        if let Err(error) = fs::rename(self.path, files::beside(self.path, &format!("{number:06}"))) {
            // An append-only file, or on Windows one that a reader holds, cannot be renamed. It can still grow.
            tracing::debug!(%error, "cannot rotate the audit log");
            return Ok(());
        }
        self.file = Arc::new(files::open_private(self.path, File::options().append(true))?);
        self.length = 0;
        self.begin_file()
    }
}
