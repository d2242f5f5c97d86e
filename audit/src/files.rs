//! The files that make up one log.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Appends take microseconds, so a holder that keeps the lock this long has been suspended.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// `mcp-audit.log` and a suffix give `mcp-audit.log.SUFFIX`.
pub(crate) fn beside(log: &Path, suffix: &str) -> PathBuf {
    log.with_added_extension(suffix)
}

pub(crate) fn directory(log: &Path) -> &Path {
    log.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The full files, oldest first, each with its number.
pub(crate) fn rotated(log: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let prefix = format!("{}.", log.file_name().unwrap_or_default().to_string_lossy());
    let mut found = Vec::new();
    for entry in if_present(directory(log).read_dir())?.into_iter().flatten() {
        let entry = entry?;
        let number = entry.file_name().to_string_lossy().strip_prefix(&prefix).and_then(|rest| rest.parse().ok());
        found.extend(number.map(|number| (number, entry.path())));
    }
    found.sort();
    Ok(found)
}

/// The current file, opened, and the full files before it, oldest first: a consistent view while others rotate.
pub(crate) fn snapshot(log: &Path) -> io::Result<(Vec<PathBuf>, Option<File>)> {
    loop {
        let before = rotated(log)?;
        let current = if_present(File::open(log))?;
        if rotated(log)? == before {
            return Ok((before.into_iter().map(|(_, path)| path).collect(), current));
        }
    }
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Opens a file for its owner alone, creating it and its directory if they are missing.
pub(crate) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.read(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    if let Some(file) = if_present(options.open(path))? {
        return Ok(file);
    }
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory(path))?;
    options.open(path)
}

/// Makes a new or renamed file's name survive a power cut. Windows has no such call and needs none.
pub(crate) fn sync_directory(of: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(directory(of))?.sync_all() } else { Ok(()) }
}

pub(crate) fn read_at(mut file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// A file that stays open for as long as its name leads to it and its owner and permissions are the same.
pub(crate) struct KeptOpen {
    pub(crate) path: PathBuf,
    open: Option<(Arc<File>, Identity)>,
}

type Identity = [u64; 5];

#[cfg(unix)]
fn identity(file: &fs::Metadata) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    Some([file.dev(), file.ino(), file.mode().into(), file.uid().into(), file.gid().into()])
}

/// So the file is opened each time.
#[cfg(not(unix))]
fn identity(_: &fs::Metadata) -> Option<Identity> {
    None
}

impl KeptOpen {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, open: None }
    }

    /// With its length.
    pub(crate) fn get(&mut self, options: &mut OpenOptions) -> io::Result<(Arc<File>, u64)> {
        if let Some((file, then)) = &self.open
            && let Ok(now) = self.path.metadata()
            && identity(&now) == Some(*then)
        {
            return Ok((file.clone(), now.len()));
        }
        let file = Arc::new(open_private(&self.path, options)?);
        let now = file.metadata()?;
        self.open = identity(&now).map(|identity| (file.clone(), identity));
        Ok((file, now.len()))
    }
}

/// The right to append. It is a lock on a file of its own, because on Windows a lock also blocks readers.
pub(crate) struct Lock(Arc<File>);

impl Lock {
    pub(crate) fn take(file: &mut KeptOpen) -> io::Result<Self> {
        let (file, _) = file.get(File::options().write(true))?;
        let started = Instant::now();
        while !try_lock(&file)? {
            if started.elapsed() > LOCK_PATIENCE {
                return Err(io::Error::other("another ide99 process is holding its lock"));
            }
            std::thread::sleep(Duration::from_micros(50));
        }
        Ok(Self(file))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs2::FileExt::unlock(&*self.0);
    }
}

pub(crate) fn try_lock(file: &File) -> io::Result<bool> {
    match fs2::FileExt::try_lock_exclusive(file) {
        Ok(()) => Ok(true),
        Err(error) if error.raw_os_error() == fs2::lock_contended_error().raw_os_error() => Ok(false),
        Err(error) => Err(error),
    }
}
