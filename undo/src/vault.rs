//! The folder, with two files for each write.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use ide99_core::undo::{ChangeId, Quota};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::change::{VERSION, now};
use crate::{Change, Draft, History, Rows, Section};

/// A file that no change names, and that is older than this, was left by a crash.
const LONGEST_DRAFT: Duration = Duration::from_secs(24 * 3_600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub quota: Quota,
    pub days: u64,
    pub total_mib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { quota: Quota { rows: 100_000, mib: 256 }, days: 7, total_mib: 2_048 }
    }
}

/// Several processes may share the folder. Its methods wait for the disk.
#[derive(Clone)]
pub struct Vault(Arc<Shared>);

struct Shared {
    dir: PathBuf,
    limits: Limits,
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    /// This process's writes that have not ended. They are not listed yet.
    in_flight: BTreeSet<ChangeId>,
    /// Each with the time and length of its file when it was read.
    read: BTreeMap<ChangeId, ((SystemTime, u64), Arc<Change>)>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    #[serde(flatten)]
    change: T,
}

impl Vault {
    /// The folder need not exist yet.
    pub fn new(dir: PathBuf, mut limits: Limits) -> Self {
        limits.quota.mib = limits.quota.mib.min(limits.total_mib);
        Self(Arc::new(Shared { dir, limits, state: Mutex::default(), changed: watch::Sender::new(()) }))
    }

    pub fn limits(&self) -> Limits {
        self.0.limits
    }

    /// Fires whenever this process has changed what [`Self::history`] gives.
    pub fn watch(&self) -> watch::Receiver<()> {
        self.0.changed.subscribe()
    }

    pub fn draft(&self) -> io::Result<Draft> {
        let mut builder = fs::DirBuilder::new();
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        {
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        builder.recursive(true).create(&self.0.dir)?;
        loop {
            let id = self.next_id();
            match options.write(true).create_new(true).open(self.path(id, "rows")) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => {
                    let file = file?;
                    self.state().in_flight.insert(id);
                    return Ok(Draft::new(self.clone(), id, file));
                }
            }
        }
    }

    /// The time in microseconds, unless the clock has gone back.
    fn next_id(&self) -> ChangeId {
        let mut state = self.state();
        state.last_id = u64::try_from(now().as_micros()).unwrap_or(0).max(state.last_id.saturating_add(1));
        ChangeId(state.last_id)
    }

    pub fn rows(&self, id: ChangeId, section: &Section) -> io::Result<Rows> {
        Rows::open(&self.path(id, "rows"), section)
    }

    pub fn history(&self) -> History {
        let (mut changes, mut problems) = (Vec::new(), Vec::new());
        let files = self.files().unwrap_or_else(|error| {
            problems.extend(
                (error.kind() != io::ErrorKind::NotFound).then(|| format!("{}: {error}", self.0.dir.display())),
            );
            Vec::new()
        });
        let ids: BTreeSet<_> = files.iter().filter_map(|path| id_of(path, "json")).collect();
        self.state().read.retain(|id, _| ids.contains(id));
        for id in ids.into_iter().rev().filter(|id| !self.state().in_flight.contains(id)) {
            match self.change(id) {
                Ok(change) => changes.push(change),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => problems.push(format!("{}: {error}", self.path(id, "json").display())),
            }
        }
        History::new(changes, problems)
    }

    pub fn change(&self, id: ChangeId) -> io::Result<Arc<Change>> {
        let path = self.path(id, "json");
        let stamp = fs::metadata(&path).and_then(|file| Ok((file.modified()?, file.len())))?;
        if let Some((_, known)) = self.state().read.get(&id).filter(|(read, _)| *read == stamp) {
            return Ok(known.clone());
        }
        let change = Arc::new(parse(&fs::read(path)?, id)?);
        let mut state = self.state();
        state.last_id = state.last_id.max(id.0);
        state.read.insert(id, (stamp, change.clone()));
        Ok(change)
    }

    pub fn update(&self, id: ChangeId, change: impl FnOnce(&mut Change)) -> io::Result<()> {
        let mut known = Arc::unwrap_or_clone(self.change(id)?);
        change(&mut known);
        self.save(known).map(|()| self.0.changed.send_replace(()))
    }

    pub(crate) fn save(&self, change: Change) -> io::Result<()> {
        let (id, mut file) = (change.id, tempfile::NamedTempFile::new_in(&self.0.dir)?);
        file.write_all(&serde_json::to_vec(&Versioned { version: VERSION, change })?)?;
        file.as_file().sync_data()?;
        file.persist(self.path(id, "json"))?;
        self.state().read.remove(&id);
        // The names of both files must be on disk too. Windows cannot open a folder.
        if cfg!(unix) { File::open(&self.0.dir)?.sync_all() } else { Ok(()) }
    }

    /// The write has ended.
    pub(crate) fn land(&self, id: ChangeId, stays: bool) {
        if !stays && let Err(error) = self.remove(id) {
            tracing::warn!("undo data: {error}");
        }
        self.state().in_flight.remove(&id);
        self.0.changed.send_if_modified(|()| stays);
    }

    pub fn delete(&self, ids: &[ChangeId]) -> io::Result<()> {
        let deleted = ids.iter().try_for_each(|id| self.remove(*id));
        self.0.changed.send_replace(());
        deleted
    }

    fn remove(&self, id: ChangeId) -> io::Result<()> {
        ["json", "rows"].into_iter().try_for_each(|kind| match fs::remove_file(self.path(id, kind)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        })
    }

    /// Deletes what is too old, and then the oldest until the rest fit. That holds for files that cannot be read too.
    pub fn prune(&self) -> io::Result<()> {
        let files = match self.files() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            files => files?,
        };
        let ids: BTreeSet<_> = files.iter().filter_map(|path| id_of(path, "json")).collect();
        let age = |path: &Path| fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
        for path in &files {
            let is_named = id_of(path, "json").or(id_of(path, "rows")).is_some_and(|id| ids.contains(&id));
            let is_ours = id_of(path, "rows").is_some()
                || path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(".tmp"));
            if is_ours && !is_named && age(path).is_some_and(|age| age > LONGEST_DRAFT) {
                fs::remove_file(path)?;
            }
        }
        let Limits { days, total_mib, .. } = self.limits();
        let oldest = now().saturating_sub(Duration::from_secs(days.saturating_mul(24 * 3_600)));
        let (mut total, mut expired) = (0, Vec::new());
        for (place, id) in ids.into_iter().rev().filter(|id| !self.state().in_flight.contains(id)).enumerate() {
            total += ["json", "rows"]
                .map(|kind| fs::metadata(self.path(id, kind)).map_or(0, |it| it.len()))
                .iter()
                .sum::<u64>();
            if Duration::from_micros(id.0) < oldest || place > 0 && total > total_mib << 20 {
                expired.push(id);
            }
        }
        if expired.is_empty() { Ok(()) } else { self.delete(&expired) }
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        fs::read_dir(&self.0.dir)?.map(|entry| Ok(entry?.path())).collect()
    }

    fn path(&self, id: ChangeId, kind: &str) -> PathBuf {
        self.0.dir.join(format!("{}.{kind}", id.0))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn id_of(path: &Path, kind: &str) -> Option<ChangeId> {
    path.file_stem().filter(|_| path.extension().is_some_and(|it| it == kind))?.to_str()?.parse().ok().map(ChangeId)
}

fn parse(bytes: &[u8], id: ChangeId) -> io::Result<Change> {
    #[derive(Deserialize)]
    struct Anything {}
    let invalid = |problem: &str| io::Error::new(io::ErrorKind::InvalidData, problem);
    if serde_json::from_slice::<Versioned<Anything>>(bytes).is_ok_and(|file| file.version > VERSION) {
        return Err(invalid("it was written by a newer ide99"));
    }
    let is_sound = |section: &Section| {
        let keys = section.shape.key.iter().map(|part| &part.column);
        section.changed.iter().chain(keys).all(|column| *column < section.shape.columns.len())
    };
    let change = serde_json::from_slice::<Versioned<Change>>(bytes).ok().map(|file| file.change);
    change
        .filter(|change| change.id == id && change.sections.iter().all(is_sound))
        .ok_or_else(|| invalid("it is damaged"))
}
