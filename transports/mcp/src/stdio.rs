//! This process's standard streams.

use tokio::io::{AsyncRead, AsyncWrite};

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Standard input and output. Call it inside a runtime.
///
/// tokio's own go through a thread, which costs a fifth of a fast call, so pipes and sockets are polled directly.
pub fn stdio() -> (Input, Output) {
    let (input, output) = polled();
    (input.unwrap_or_else(|| Box::new(tokio::io::stdin())), output.unwrap_or_else(|| Box::new(tokio::io::stdout())))
}

#[cfg(unix)]
fn polled() -> (Option<Input>, Option<Output>) {
    use std::os::fd::{AsFd, BorrowedFd};

    use tokio::net::UnixStream;
    use tokio::net::unix::pipe::{Receiver, Sender};

    // Node gives its children sockets where others give pipes.
    fn socket(stream: BorrowedFd<'_>) -> Option<UnixStream> {
        let socket = std::os::unix::net::UnixStream::from(stream.try_clone_to_owned().ok()?);
        socket.local_addr().and_then(|_| socket.set_nonblocking(true)).and_then(|()| UnixStream::from_std(socket)).ok()
    }

    let (input, output) = (std::io::stdin(), std::io::stdout());
    let (input, output) = (input.as_fd(), output.as_fd());
    let read_pipe = input.try_clone_to_owned().and_then(Receiver::from_owned_fd).ok();
    let write_pipe = output.try_clone_to_owned().and_then(Sender::from_owned_fd).ok();
    (
        read_pipe.map(|pipe| Box::new(pipe) as Input).or_else(|| Some(Box::new(socket(input)?))),
        write_pipe.map(|pipe| Box::new(pipe) as Output).or_else(|| Some(Box::new(socket(output)?))),
    )
}

#[cfg(not(unix))]
fn polled() -> (Option<Input>, Option<Output>) {
    (None, None)
}
