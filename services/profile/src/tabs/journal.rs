//! A long text as the edits that make it, one line of JSON each, so that a key press writes a few bytes.

use std::fs::{self, File};
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use ropey::Rope;
use serde::{Deserialize, Serialize};

/// Only the first `length` bytes count. The index is written after them, so a crash or a full disk tears nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Journal {
    pub number: u64,
    length: u64,
}

/// In characters.
#[derive(Serialize, Deserialize)]
struct Edit {
    at: usize,
    removed: usize,
    text: String,
}

impl Journal {
    /// An empty one, under a number that is free.
    pub(super) fn create(dir: &Path) -> io::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut journal = Self { number: 1, length: 0 };
        loop {
            match options.write(true).create_new(true).open(journal.path(dir)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => journal.number += 1,
                created => return created.map(|_| journal),
            }
        }
    }

    pub(super) fn path(self, dir: &Path) -> PathBuf {
        dir.join(format!("{}.jsonl", self.number))
    }

    /// Whether it is mostly history. JSON takes up to six bytes for one, so a fresh journal never is.
    pub(super) fn has_outgrown(self, text: &Rope) -> bool {
        self.length > 8 * text.len_bytes() as u64
    }

    /// Builds the text, as far as the journal can be read.
    pub(super) fn replay(self, dir: &Path, text: &mut Rope) -> io::Result<()> {
        let mut lines = io::BufReader::new(File::open(self.path(dir))?).take(self.length);
        for line in lines.by_ref().lines() {
            let Edit { at, removed, text: inserted } = serde_json::from_str(&line?)?;
            text.try_remove(at..at.saturating_add(removed))
                .and_then(|()| text.try_insert(at, &inserted))
                .map_err(io::Error::other)?;
        }
        if lines.limit() > 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }

    /// The journal that goes on from `old`, which this one builds, to `new`.
    pub(super) fn append(self, dir: &Path, old: &Rope, new: &Rope) -> io::Result<Self> {
        let mut file = File::options().write(true).open(self.path(dir))?;
        file.set_len(self.length)?;
        file.seek(SeekFrom::End(0))?;
        let mut out = io::BufWriter::new(&file);
        serde_json::to_writer(&mut out, &difference(old, new))?;
        out.write_all(b"\n")?;
        out.into_inner()?.sync_data()?;
        Ok(Self { length: file.stream_position()?, ..self })
    }

    /// False once something else has removed or cut the file.
    pub(super) fn is_whole(self, dir: &Path) -> bool {
        fs::metadata(self.path(dir)).is_ok_and(|file| file.len() >= self.length)
    }
}

fn difference(old: &Rope, new: &Rope) -> Edit {
    let at = old.byte_to_char(shared_bytes(old, new, false));
    let most = old.len_bytes().min(new.len_bytes()) - old.char_to_byte(at);
    let tail = old.len_bytes() - shared_bytes(old, new, true).min(most);
    let within = old.byte_to_char(tail);
    let end = within + usize::from(old.char_to_byte(within) < tail);
    Edit { at, removed: end - at, text: new.slice(at..new.len_chars() - (old.len_chars() - end)).into() }
}

/// How many bytes the texts have in common at their starts, or at their ends.
fn shared_bytes<'a>(a: &'a Rope, b: &'a Rope, from_end: bool) -> usize {
    let chunks = |text: &'a Rope| {
        if from_end { text.chunks_at_byte(text.len_bytes()).0.reversed() } else { text.chunks() }.map(str::as_bytes)
    };
    let take = |rest: &mut &'a [u8], count: usize| {
        if from_end { rest.split_off(rest.len() - count..) } else { rest.split_off(..count) }.unwrap_or_default()
    };
    let (mut chunks, mut rests, mut shared) = ([chunks(a), chunks(b)], [&[][..]; 2], 0);
    loop {
        for (rest, chunks) in rests.iter_mut().zip(&mut chunks).filter(|(rest, _)| rest.is_empty()) {
            *rest = chunks.next().unwrap_or_default();
        }
        let count = rests[0].len().min(rests[1].len());
        let [a, b] = rests.each_mut().map(|rest| take(rest, count));
        if count == 0 || a != b {
            let mut differs = a.iter().zip(b).map(|(a, b)| a != b);
            return shared
                + if from_end { differs.rev().position(|it| it) } else { differs.position(|it| it) }.unwrap_or(0);
        }
        shared += count;
    }
}
