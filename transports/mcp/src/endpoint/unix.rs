//! A Unix socket.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{UnixListener, UnixStream};

type Halves = (OwnedReadHalf, OwnedWriteHalf);

pub(super) struct Acceptor {
    listener: UnixListener,
    path: PathBuf,
    /// Held while we listen, so that two windows starting at once cannot both replace a stale socket.
    _lock: File,
}

impl Acceptor {
    pub(super) fn bind(path: &Path) -> io::Result<Self> {
        let lock = File::options().create(true).append(true).mode(0o600).open(path.with_added_extension("lock"))?;
        if fs2::FileExt::try_lock_exclusive(&lock).is_err() || std::os::unix::net::UnixStream::connect(path).is_ok() {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        match fs::symlink_metadata(path) {
            Ok(stale) if stale.file_type().is_socket() => fs::remove_file(path)?,
            Ok(_) => return Err(io::Error::other("something that is not a socket is there")),
            Err(_) => {}
        }
        let listener = UnixListener::bind(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        Ok(Self { listener, path: path.to_owned(), _lock: lock })
    }

    pub(super) async fn accept(&mut self) -> io::Result<Halves> {
        of_this_user(self.listener.accept().await?.0)
    }
}

impl Drop for Acceptor {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub(super) async fn connect(path: &Path) -> io::Result<Halves> {
    of_this_user(UnixStream::connect(path).await?)
}

/// Covers the moment before the socket's mode is set, and a socket that another user put in a shared directory.
fn of_this_user(stream: UnixStream) -> io::Result<Halves> {
    if stream.peer_cred()?.uid() == rustix::process::geteuid().as_raw() {
        Ok(stream.into_split())
    } else {
        Err(io::Error::new(io::ErrorKind::PermissionDenied, "the other end belongs to another user"))
    }
}
