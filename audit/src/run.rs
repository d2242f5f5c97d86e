//! Tells calls that a dead process left open from calls that a live one is still running.
//!
//! Each writing process keeps a locked file in `mcp-audit.log.runs/`. The system drops the lock however the process
//! ends. The file holds the `prev` of the process's oldest open call, or of a call just before it, so the search for its
//! calls stops there.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Event, Outcome, Record, files, read};

/// As long as a hash, so that overwriting one with the other needs no new space on a full disk.
const IDLE: &str = "----------------------------------------------------------------";

pub(crate) struct Run {
    path: PathBuf,
    pub(crate) file: Arc<File>,
}

/// What a live run's file says. One that lags only makes a search longer, so a burst of calls writes it once.
pub(crate) struct Note {
    file: Arc<File>,
    oldest: Mutex<Oldest>,
}

#[derive(Default)]
struct Oldest {
    open: Option<String>,
    written: Option<String>,
}

impl Note {
    /// Call it before the line of a call that opens while no other is open.
    pub(crate) fn first_call_opens(&self, prev: &str) -> io::Result<()> {
        let mut oldest = self.oldest();
        oldest.open = Some(prev.to_owned());
        if oldest.written.is_some() { Ok(()) } else { self.write(&mut oldest) }
    }

    pub(crate) fn call_ended(&self, oldest_open: Option<String>) {
        self.oldest().open = oldest_open;
    }

    pub(crate) fn catch_up(&self) -> io::Result<()> {
        let mut oldest = self.oldest();
        if oldest.open == oldest.written { Ok(()) } else { self.write(&mut oldest) }
    }

    fn write(&self, oldest: &mut Oldest) -> io::Result<()> {
        oldest.written = None;
        (&*self.file).rewind()?;
        (&*self.file).write_all(oldest.open.as_deref().unwrap_or(IDLE).as_bytes())?;
        oldest.written.clone_from(&oldest.open);
        Ok(())
    }

    fn oldest(&self) -> MutexGuard<'_, Oldest> {
        self.oldest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Run {
    /// Call this and [`Run::dead`] under the log's lock, or a file could be seen before it is locked.
    pub(crate) fn begin(log: &Path, id: &str) -> io::Result<(Self, Note)> {
        let path = files::beside(log, "runs").join(id);
        let file = Arc::new(files::open_private(&path, File::options().write(true))?);
        if !files::try_lock(&file)? {
            return Err(io::Error::other(format!("{} is locked", path.display())));
        }
        let note = Note { file: file.clone(), oldest: Mutex::default() };
        note.write(&mut note.oldest())?;
        Ok((Self { path, file }, note))
    }

    /// Claims the runs whose process has ended.
    pub(crate) fn dead(log: &Path) -> io::Result<Vec<Self>> {
        let mut dead = Vec::new();
        for entry in files::if_present(files::beside(log, "runs").read_dir())?.into_iter().flatten() {
            let path = entry?.path();
            if let Ok(file) = File::options().read(true).write(true).open(&path)
                && files::try_lock(&file)?
            {
                dead.push(Self { path, file: Arc::new(file) });
            }
        }
        Ok(dead)
    }

    /// An `unknown` outcome for each call of this run that was allowed and never ended, oldest first.
    pub(crate) fn missing_outcomes(&self, log: &Path) -> io::Result<Vec<Record>> {
        let mut oldest = Vec::new();
        (&*self.file).rewind()?;
        (&*self.file).read_to_end(&mut oldest)?;
        let oldest = String::from_utf8_lossy(&oldest);
        if oldest.is_empty() || oldest == IDLE {
            return Ok(Vec::new());
        }
        let ours = format!("\"call_id\":\"{}-", self.path.file_name().unwrap_or_default().display());
        let last = format!("\"prev\":\"{oldest}\"}}");
        let (mut ended, mut missing) = (HashSet::new(), Vec::new());
        for (index, line) in read::lines_newest_first(log)?.enumerate() {
            let line = line?;
            // The process died between noting a call and writing its line.
            if index == 0 && crate::chain::hash(&line) == oldest {
                break;
            }
            if String::from_utf8_lossy(&line).contains(&ours)
                && let Some(record) = Record::parse(&line)
                && record.call_id.as_ref().is_some_and(|id| ours.ends_with(id.trim_end_matches(char::is_numeric)))
            {
                if record.event == Event::Outcome {
                    ended.insert(record.call_id);
                } else if !ended.remove(&record.call_id) && record.opens_a_call() {
                    missing.push(unknown(record));
                }
            }
            if line.ends_with(last.as_bytes()) {
                break;
            }
        }
        missing.reverse();
        Ok(missing)
    }

    pub(crate) fn remove(self) {
        // One that stays is looked at again by the next process, to no harm.
        let _ = fs::remove_file(&self.path);
    }
}

fn unknown(decision: Record) -> Record {
    let message = "ide99 ended before this call did. Check the database to see whether it took effect.";
    Record {
        time: String::new(),
        event: Event::Outcome,
        outcome: Some(Outcome::Unknown),
        error: Some("outcome_unknown".to_owned()),
        message: Some(message.to_owned()),
        ..decision
    }
}
