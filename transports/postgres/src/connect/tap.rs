//! A look at the messages between the driver and the server, for what the driver does not offer: the origins of a simple
//! query's columns, text that is not UTF-8, surviving a COPY that fails at once, and the PID that the server announces.
//! Until it is switched on it changes nothing.

use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::task::{Context, Poll, ready};

use bytes::{Buf, BytesMut};
use encoding_rs::Encoding;
use ide99_core::data::Origin;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::recode;

/// A tag and a length.
const HEADER: usize = 5;
/// How the message with the backend's PID starts, and how far into a connection it may come.
const BACKEND_KEY: &[u8; HEADER] = b"K\0\0\0\x0c";
const STARTUP_BYTES: usize = 16 << 10;

/// Switch it on only between requests, where a message begins.
#[derive(Default)]
pub(super) struct Switches {
    serves_person: AtomicBool,
    serves_agents: AtomicBool,
    copies_in: AtomicBool,
    origins: Mutex<Vec<Origin>>,
    encoding: OnceLock<&'static Encoding>,
    pub announced_pid: OnceLock<i32>,
}

impl Switches {
    pub(super) fn serve_person(&self) {
        self.serves_person.store(true, Ordering::Relaxed);
    }

    pub(super) fn serve_agents(&self) {
        self.serves_agents.store(true, Ordering::Relaxed);
    }

    /// Whether the statements that are executed from now on are `COPY … FROM stdin`.
    pub(super) fn copy_in(&self, copies_in: bool) {
        self.copies_in.store(copies_in, Ordering::Relaxed);
    }

    fn is_on(&self) -> bool {
        self.serves_person.load(Ordering::Relaxed) || self.serves_agents.load(Ordering::Relaxed) || self.recodes()
    }

    /// Of the latest result.
    pub(super) fn origins(&self) -> Vec<Origin> {
        self.origins.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn recode(&self, encoding: &'static Encoding) {
        let _ = self.encoding.set(encoding);
    }

    pub(super) fn encoding(&self) -> Option<&'static Encoding> {
        self.encoding.get().copied()
    }

    pub(super) fn recodes(&self) -> bool {
        self.encoding.get().is_some()
    }
}

pub(super) struct Tap<S> {
    pub(super) inner: S,
    switches: Arc<Switches>,
    received: BytesMut,
    for_driver: BytesMut,
    written: BytesMut,
    for_server: BytesMut,
    /// The extended protocol's rows are binary.
    is_bound: bool,
    last_written: u8,
    bytes_passed: usize,
}

impl<S> Tap<S> {
    pub(super) fn new(inner: S, switches: Arc<Switches>) -> Self {
        let [received, for_driver, written, for_server] = Default::default();
        Self {
            inner,
            switches,
            received,
            for_driver,
            written,
            for_server,
            is_bound: false,
            last_written: 0,
            bytes_passed: 0,
        }
    }

    fn look_for_pid(&mut self, bytes: &[u8]) {
        if self.bytes_passed < STARTUP_BYTES && self.switches.announced_pid.get().is_none() {
            self.bytes_passed += bytes.len();
            let pid = bytes.windows(HEADER + 4).find_map(|message| message.strip_prefix(BACKEND_KEY));
            pid.into_iter().for_each(|mut pid| _ = self.switches.announced_pid.set(pid.get_i32()));
        }
    }

    fn pass_written(&mut self) {
        let encoding = self.switches.encoding.get().filter(|encoding| encoding.is_single_byte());
        while let Some(message) = whole_message(&mut self.written) {
            let (tag, body) = (message[0], &message[HEADER..]);
            let (tag, body) = match (std::mem::replace(&mut self.last_written, tag), tag, encoding) {
                // The driver sends a Sync before the rows and another after them. A COPY that fails before it reads
                // answers both, and the driver hangs up at the second answer. So the first becomes a Flush.
                (b'E', b'S', _) if self.switches.copies_in.load(Ordering::Relaxed) => (b'H', body.into()),
                (.., Some(encoding)) => recode::to_server(tag, body, encoding),
                _ => (tag, body.into()),
            };
            put(&mut self.for_server, tag, &body);
        }
    }

    fn pass_received(&mut self) {
        while let Some(message) = whole_message(&mut self.received) {
            let (tag, body) = (message[0], &message[HEADER..]);
            match tag {
                b'2' | b'Z' => self.is_bound = tag == b'2',
                // A read's end is on the way behind it, and has a result without columns.
                b'T' if body.starts_with(&[0, 0]) && self.switches.serves_agents.load(Ordering::Relaxed) => {}
                b'T' => {
                    let origins = recode::columns(body).map(|(_, mut facts)| Origin {
                        table: facts.get_u32(),
                        column: facts.get_i16(),
                        type_oid: facts.get_u32(),
                    });
                    *self.switches.origins.lock().unwrap_or_else(PoisonError::into_inner) = origins.collect();
                }
                _ => {}
            }
            let encoding = self.switches.encoding.get().filter(|_| tag != b'D' || !self.is_bound);
            match encoding.and_then(|encoding| recode::from_server(tag, body, encoding)) {
                Some(body) => put(&mut self.for_driver, tag, &body),
                None => self.for_driver.unsplit(message),
            }
        }
    }
}

fn whole_message(bytes: &mut BytesMut) -> Option<BytesMut> {
    let length = (1 + u32::from_be_bytes(bytes.get(1..HEADER)?.try_into().ok()?) as usize).max(HEADER);
    (bytes.len() >= length).then(|| bytes.split_to(length))
}

fn put(out: &mut BytesMut, tag: u8, body: &[u8]) {
    out.extend_from_slice(&[tag]);
    out.extend_from_slice(&(body.len() as u32 + 4).to_be_bytes());
    out.extend_from_slice(body);
}

impl<S: AsyncRead + Unpin> AsyncRead for Tap<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let start = buf.filled().len();
        if !self.switches.is_on() {
            ready!(Pin::new(&mut self.inner).poll_read(cx, buf))?;
            self.look_for_pid(&buf.filled()[start..]);
            return Poll::Ready(Ok(()));
        }
        while self.for_driver.is_empty() {
            ready!(Pin::new(&mut self.inner).poll_read(cx, buf))?;
            if buf.filled().len() == start {
                break;
            }
            self.received.extend_from_slice(&buf.filled()[start..]);
            buf.set_filled(start);
            self.pass_received();
        }
        let count = self.for_driver.len().min(buf.remaining());
        buf.put_slice(&self.for_driver[..count]);
        self.for_driver.advance(count);
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> Tap<S> {
    fn poll_sent(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.for_server.is_empty() {
            match ready!(Pin::new(&mut self.inner).poll_write(cx, &self.for_server))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.for_server.advance(count),
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Tap<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        if !self.switches.is_on() {
            return Pin::new(&mut self.inner).poll_write(cx, bytes);
        }
        ready!(self.poll_sent(cx))?;
        self.written.extend_from_slice(bytes);
        self.pass_written();
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_sent(cx))?;
        Pin::new(&mut self.inner).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_sent(cx))?;
        Pin::new(&mut self.inner).poll_shutdown(cx)
    }
}
