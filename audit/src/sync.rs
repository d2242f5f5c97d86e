//! Gets written lines onto the disk, on request and within a second.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::Error;
use crate::run::Note;

/// Leaves the sync itself half of the promised second.
const DELAY: Duration = Duration::from_millis(500);

/// Syncs a [`Log`](crate::Log) from any thread, without holding up its appends.
#[derive(Clone, Debug)]
pub struct Syncer {
    path: Arc<PathBuf>,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    files: Option<[Arc<File>; 2]>,
    /// A failure that the log has not yet heard of. The system reports one only once.
    failure: Option<String>,
}

impl Syncer {
    /// Blocks until every line appended so far is on the disk.
    pub fn sync(&self) -> Result<(), Error> {
        let files = self.state().files.clone();
        if let Err(error) = files.iter().flatten().try_for_each(|file| file.sync_data()) {
            self.state().failure = Some(error.to_string());
        }
        self.state().failure.clone().map_or(Ok(()), |why| Err(Error::writing(&self.path)(io::Error::other(why))))
    }

    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path: Arc::new(path), state: Arc::default() }
    }

    pub(crate) fn track(&self, files: [Arc<File>; 2]) {
        self.state().files = Some(files);
    }

    pub(crate) fn take_failure(&self) -> io::Result<()> {
        self.state().failure.take().map_or(Ok(()), |why| Err(io::Error::other(why)))
    }

    /// Starts a thread that syncs shortly after each message, and ends with the sender.
    pub(crate) fn in_background(&self, note: Arc<Note>) -> io::Result<SyncSender<()>> {
        let (sender, due) = sync_channel(1);
        let syncer = self.clone();
        std::thread::Builder::new().name("audit-sync".to_owned()).spawn(move || {
            while due.recv().is_ok() {
                std::thread::sleep(DELAY);
                let _ = due.try_recv();
                let _ = note.catch_up();
                // A failure is kept, and refuses the next append.
                let _ = syncer.sync();
            }
        })?;
        Ok(sender)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
