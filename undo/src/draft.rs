//! A write's files, from its first row until its COMMIT is answered.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use ide99_core::bound::Tally;
use ide99_core::undo::{ChangeId, Obstacle, Quota, Shape};

use crate::{Change, Fate, Row, Rows, Section, Vault};

/// Dropping it removes what it has written.
pub struct Draft {
    pending: Pending,
    file: BufWriter<File>,
    quota: Quota,
    rows: u64,
    bytes: u64,
    line: Vec<u8>,
}

impl Draft {
    pub(crate) fn new(vault: Vault, id: ChangeId, file: File) -> Self {
        let (quota, file) = (vault.limits().quota, BufWriter::with_capacity(1 << 16, file));
        Self { pending: Pending { vault, id, stays: false }, file, quota, rows: 0, bytes: 0, line: Vec::new() }
    }

    pub fn id(&self) -> ChangeId {
        self.pending.id
    }

    /// The section for the rows that are pushed next.
    pub fn section(&self, shape: Shape, is_own: bool) -> Section {
        let (rows, changed, bytes) = (Tally::default(), Vec::new(), self.bytes..self.bytes);
        Section { shape, rows, changed, is_own, is_backwards: false, bytes }
    }

    pub fn push(&mut self, section: &mut Section, row: &Row) -> Result<(), Obstacle> {
        let failed = |error: io::Error| Obstacle::Failed { message: error.to_string() };
        self.line.clear();
        serde_json::to_writer(&mut self.line, row).map_err(|error| failed(error.into()))?;
        self.line.push(b'\n');
        if self.rows >= self.quota.rows {
            return Err(self.quota.too_many_rows());
        } else if self.bytes + self.line.len() as u64 > self.quota.mib << 20 {
            return Err(self.quota.too_many_bytes());
        }
        self.file.write_all(&self.line).map_err(failed)?;
        (self.rows, self.bytes) = (self.rows + 1, self.bytes + self.line.len() as u64);
        section.bytes.end = self.bytes;
        match (&row.before, &row.after) {
            (Some(before), Some(after)) => {
                section.rows.updated += 1;
                for (column, _) in before.iter().zip(after).enumerate().filter(|(_, (old, new))| old != new) {
                    if let Err(at) = section.changed.binary_search(&column) {
                        section.changed.insert(at, column);
                    }
                }
            }
            (Some(_), None) => section.rows.deleted += 1,
            (None, _) => section.rows.inserted += 1,
        }
        Ok(())
    }

    /// Makes what was pushed readable through [`Vault::rows`].
    pub fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }

    pub fn rows(&mut self, section: &Section) -> io::Result<Rows> {
        self.flush()?;
        self.pending.vault.rows(self.id(), section)
    }

    /// Returns once the rows of the change's sections, and the change itself, are on disk.
    pub fn keep(self, change: Change) -> io::Result<Pending> {
        let Self { pending, file, .. } = self;
        let (file, unwritten) = file.into_parts();
        if change.bytes() == 0 {
            file.set_len(0)?;
        } else {
            (&file).write_all(&unwritten.map_err(|_| io::Error::from(io::ErrorKind::WriteZero))?)?;
            file.set_len(change.bytes())?;
            file.sync_data()?;
        }
        pending.vault.save(change)?;
        Ok(pending)
    }
}

/// A write that is on disk and not yet committed. Dropping it removes it, unless COMMIT may have been sent.
pub struct Pending {
    vault: Vault,
    id: ChangeId,
    stays: bool,
}

impl Pending {
    /// Call it just before COMMIT is sent.
    pub fn commit_is_sent(&mut self) {
        self.stays = true;
    }

    pub fn committed(mut self) {
        self.stays = true;
        // If this cannot be written, the fate is asked for again.
        if let Err(error) = self.vault.update(self.id, |change| change.fate = Fate::Committed) {
            tracing::warn!("undo data: {error}");
        }
    }

    /// The server has said that it did not commit.
    pub fn rolled_back(mut self) {
        self.stays = false;
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.vault.land(self.id, self.stays);
    }
}
