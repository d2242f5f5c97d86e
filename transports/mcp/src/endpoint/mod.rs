//! The window's address for agents, reachable by its owner only.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
mod windows_security;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

#[cfg(unix)]
use unix as platform;
#[cfg(windows)]
use windows as platform;

use crate::lines::{Line, Lines};
use crate::{AtEnd, Gateway, pact, serve};

#[derive(Debug, thiserror::Error)]
pub enum ListenError {
    #[error("another ide99 window already listens on {0}")]
    AlreadyRunning(PathBuf),
    #[error("cannot listen on {path}: {source}. Choose another place with --socket")]
    Io { path: PathBuf, source: io::Error },
}

/// Holds the address, and gives it up when dropped.
pub struct Listener(platform::Acceptor);

impl Listener {
    /// Replaces what a dead process left at `path`, and nothing else. Call it inside a runtime.
    pub fn bind(path: &Path) -> Result<Self, ListenError> {
        platform::Acceptor::bind(path).map(Self).map_err(|source| match source.kind() {
            io::ErrorKind::AddrInUse => ListenError::AlreadyRunning(path.to_owned()),
            _ => ListenError::Io { path: path.to_owned(), source },
        })
    }

    /// Serves each client in a task of its own, until this future is dropped.
    pub async fn run(mut self, gateway: Gateway) {
        loop {
            match self.0.accept().await {
                Ok((input, output)) => drop(tokio::spawn(serve(gateway.clone(), input, output, AtEnd::Cancel))),
                Err(error) => {
                    tracing::warn!("a client was not accepted: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

/// Connects to the window that listens at `path`.
pub async fn connect(
    path: &Path,
) -> io::Result<(impl AsyncRead + Send + Unpin + use<>, impl AsyncWrite + Send + Unpin + use<>)> {
    platform::connect(path).await
}

/// Whether a window at `path` would take one more client.
pub async fn ping(path: &Path) -> io::Result<()> {
    let (input, mut output) = connect(path).await?;
    output.write_all(format!("{}\n", pact::greeting(None)).as_bytes()).await?;
    let Some(Line::Message(reply)) = Lines::new(input).next().await else {
        return Err(io::ErrorKind::UnexpectedEof.into());
    };
    let reply: serde_json::Value = serde_json::from_slice(&reply)?;
    reply["error"]["message"].as_str().map_or(Ok(()), |refusal| Err(io::Error::other(refusal)))
}
