//! The writer.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use crate::chain::{Chain, Tail};
use crate::run::{Note, Run};
use crate::{Entry, Error, Event, Record, Syncer};

const ROTATE_AT: u64 = 64 << 20;

/// One process's handle on the log. Nothing is opened before the first [`Log::probe`] or [`Log::append`].
///
/// Append a call's decision before it runs, and for a write also wait for [`Syncer::sync`]. After an error, refuse
/// calls until `probe` succeeds.
pub struct Log {
    rotate_at: u64,
    /// Makes this process's call and client numbers unique in the log.
    run_id: String,
    started: Option<Started>,
    tail: Tail,
    /// Allowed calls without an outcome line, oldest first, each with the `prev` of its decision.
    open_calls: VecDeque<(Option<String>, String)>,
    /// Outcomes that could not be written yet. No call opens meanwhile, which bounds them.
    unwritten: VecDeque<Record>,
    outage: Option<Outage>,
    syncer: Syncer,
}

struct Started {
    run: Run,
    note: Arc<Note>,
    sync_due: SyncSender<()>,
}

struct Outage {
    since: jiff::Timestamp,
    cause: String,
    unrecorded_calls: u64,
}

impl Log {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        // fastrand's seed alone can repeat in processes that start together.
        let random = fastrand::u64(..) ^ u64::from(std::process::id());
        Self {
            syncer: Syncer::new(path.clone()),
            tail: Tail::of(path),
            rotate_at: ROTATE_AT,
            run_id: format!("{:012x}", random & 0xffff_ffff_ffff),
            started: None,
            open_calls: VecDeque::new(),
            unwritten: VecDeque::new(),
            outage: None,
        }
    }

    /// Starts a new file when the current one has this many bytes, instead of 64 MiB.
    #[must_use]
    pub fn rotating_at(mut self, bytes: u64) -> Self {
        self.rotate_at = bytes;
        self
    }

    pub fn path(&self) -> &Path {
        self.tail.path()
    }

    pub fn syncer(&self) -> Syncer {
        self.syncer.clone()
    }

    /// Writes one line, which is synced within a second.
    ///
    /// An outcome that fails is kept and written when the log recovers, so do not append it again.
    pub fn append(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        let record = Record::of(entry, &self.run_id);
        if entry.event == Event::Outcome {
            self.unwritten.push_back(record);
            return self.attempt(None);
        }
        let result = self.attempt(Some(record));
        if let Some(outage) = &mut self.outage {
            outage.unrecorded_calls += 1;
        }
        result
    }

    pub fn append_trust(&mut self, trust: &crate::Trust<'_>) -> Result<(), Error> {
        self.attempt(Some(Record::of_trust(trust)))
    }

    /// Opens the log, closes a torn line, and records the calls of dead processes as unknown.
    /// After a failure it succeeds only by writing a line again.
    pub fn probe(&mut self) -> Result<(), Error> {
        let recovering = self.outage.is_some();
        self.attempt(None)?;
        if recovering { self.syncer.sync() } else { Ok(()) }
    }

    fn attempt(&mut self, decision: Option<Record>) -> Result<(), Error> {
        self.write(decision).map_err(|error| {
            let since = jiff::Timestamp::now();
            self.outage.get_or_insert_with(|| Outage { since, cause: error.to_string(), unrecorded_calls: 0 });
            Error::writing(self.path())(error)
        })
    }

    fn write(&mut self, decision: Option<Record>) -> io::Result<()> {
        self.syncer.take_failure()?;
        let Started { run, note, sync_due } = match self.started {
            Some(ref started) => started,
            None => {
                let started = self.start()?;
                &*self.started.insert(started)
            }
        };
        let mut chain = Chain::open(&mut self.tail, self.rotate_at)?;
        self.syncer.track([Arc::clone(&chain.file), Arc::clone(&run.file)]);
        let _ = sync_due.try_send(());

        while let Some(outcome) = self.unwritten.front_mut() {
            chain.push(outcome)?;
            self.open_calls.retain(|(id, _)| *id != outcome.call_id);
            self.unwritten.pop_front();
            note.call_ended(self.open_calls.front().map(|(_, prev)| prev.clone()));
        }
        if let Some(Outage { since, cause, unrecorded_calls }) = &self.outage {
            let message = format!(
                "The log could not be written from {since:.3}: {cause}. Calls refused without a line: {unrecorded_calls}."
            );
            chain.push(&mut Record::own(Event::Resumed, message))?;
            self.outage = None;
        }
        if let Some(mut decision) = decision {
            if decision.opens_a_call() && self.open_calls.is_empty() {
                note.first_call_opens(&chain.head)?;
            }
            chain.push(&mut decision)?;
            if decision.opens_a_call() {
                self.open_calls.push_back((decision.call_id, decision.prev));
            }
        }
        Ok(())
    }

    /// Settles what dead processes left, then announces this one.
    fn start(&mut self) -> io::Result<Started> {
        let dead = self.tail.lock().and_then(|_lock| Run::dead(self.path()))?;
        for run in dead {
            // The search can be long, so it does not hold the log's lock.
            let missing = run.missing_outcomes(self.path())?;
            if !missing.is_empty() {
                let mut chain = Chain::open(&mut self.tail, self.rotate_at)?;
                missing.into_iter().try_for_each(|mut outcome| chain.push(&mut outcome))?;
                let file = Arc::clone(&chain.file);
                drop(chain);
                file.sync_data()?;
            }
            run.remove();
        }
        let (run, note) = self.tail.lock().and_then(|_lock| Run::begin(self.path(), &self.run_id))?;
        let note = Arc::new(note);
        Ok(Started { run, sync_due: self.syncer.in_background(note.clone())?, note })
    }
}

impl Drop for Log {
    /// Calls that are still open keep the run's file in place, for the next process to settle.
    fn drop(&mut self) {
        let flushed = if self.unwritten.is_empty() { Ok(()) } else { self.attempt(None) };
        if let Err(error) = flushed.and(self.syncer.sync()) {
            tracing::error!(%error, "the last lines of the audit log may be missing");
        }
        match self.started.take() {
            Some(Started { run, .. }) if self.open_calls.is_empty() => run.remove(),
            // The syncer may keep the file open, and with it the lock, for a while yet.
            Some(Started { run, .. }) => drop(fs2::FileExt::unlock(&*run.file)),
            None => {}
        }
    }
}
