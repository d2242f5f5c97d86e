//! A named pipe for this user on this machine.

use std::io;
use std::path::Path;
use std::time::Duration;

use tokio::io::{DuplexStream, ReadHalf, WriteHalf, copy, duplex, split};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient, NamedPipeServer};
use windows_sys::Win32::Foundation::{ERROR_FILE_NOT_FOUND, ERROR_PIPE_BUSY};

use super::windows_security::{create_private_pipe, current_user, owner};

const PREFIX: &str = r"\\.\pipe\";

pub(super) struct Acceptor {
    name: String,
    user: String,
    /// One instance always waits, so the name is never free for another user to take.
    waiting: NamedPipeServer,
}

impl Acceptor {
    pub(super) fn bind(path: &Path) -> io::Result<Self> {
        let user = current_user()?;
        let name = pipe_name(path, &user)?;
        // Asked first because Wine does not enforce that an instance is the first.
        match ClientOptions::new().open(&name) {
            Err(error) if is(&error, ERROR_FILE_NOT_FOUND) => {}
            Err(error) if !is(&error, ERROR_PIPE_BUSY) => return Err(error),
            _ => return Err(io::ErrorKind::AddrInUse.into()),
        }
        Ok(Self { waiting: create_private_pipe(&name, &user, true)?, name, user })
    }

    pub(super) async fn accept(&mut self) -> io::Result<(ReadHalf<NamedPipeServer>, WriteHalf<NamedPipeServer>)> {
        let connected = self.waiting.connect().await;
        let pipe = std::mem::replace(&mut self.waiting, create_private_pipe(&self.name, &self.user, false)?);
        connected.map(|()| split(pipe))
    }
}

pub(super) async fn connect(path: &Path) -> io::Result<(ReadHalf<DuplexStream>, WriteHalf<DuplexStream>)> {
    let user = current_user()?;
    let pipe = open(&pipe_name(path, &user)?).await?;
    // Pipe names are shared by all users, so anyone could have made this one.
    if owner(&pipe)? != user {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the other end belongs to another user"));
    }
    // A pipe cannot be half closed. The window must hear at once that a client has left, so either end closes it.
    let (near, far) = duplex(64 << 10);
    tokio::spawn(async move {
        let ((mut from_window, mut to_window), (mut from_client, mut to_client)) = (split(pipe), split(far));
        tokio::select! {
            _ = copy(&mut from_window, &mut to_client) => {}
            _ = copy(&mut from_client, &mut to_window) => {}
        }
    });
    Ok(split(near))
}

/// The pipe is busy from one client's arrival until the window has made the next instance.
async fn open(name: &str) -> io::Result<NamedPipeClient> {
    for _ in 0..500 {
        match ClientOptions::new().open(name) {
            Err(error) if is(&error, ERROR_PIPE_BUSY) => tokio::time::sleep(Duration::from_millis(10)).await,
            opened => return opened,
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}

/// A pipe's own name is taken as it is. Any other path, such as the profile's, stands for a pipe of this user's.
fn pipe_name(path: &Path, user: &str) -> io::Result<String> {
    let path = std::path::absolute(path)?.to_string_lossy().to_lowercase();
    if path.starts_with(PREFIX) {
        return Ok(path);
    }
    // FNV-1a: unlike the standard library's hash it stays the same between releases, so old bridges find new windows.
    let hash = path
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    Ok(format!("{PREFIX}ide99-{user}-{hash:016x}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_depends_on_the_user_and_the_place_but_not_on_its_spelling() {
        let name = |path, user| pipe_name(Path::new(path), user).unwrap();
        assert_eq!(name(r"C:\Users\Ann\mcp.sock", "S-1"), name("c:/users/ann/./mcp.sock", "S-1"));
        assert_ne!(name(r"C:\a", "S-1"), name(r"C:\a", "S-2"));
        assert_ne!(name(r"C:\a", "S-1"), name(r"C:\b", "S-1"));
        assert_eq!(name(r"\\.\pipe\mine", "S-1"), r"\\.\pipe\mine");
    }

    #[tokio::test]
    async fn a_pipe_that_another_account_owns_is_not_trusted() {
        const ADMINISTRATORS: &str = "S-1-5-32-544";
        let name = format!("{PREFIX}ide99-test-{}", std::process::id());
        let _theirs = create_private_pipe(&name, ADMINISTRATORS, true).unwrap();
        assert!(connect(Path::new(&name)).await.unwrap_err().to_string().contains("another user"));
    }
}
