//! A TCP relay on loopback in front of a cluster, whose links a test can watch and cut.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Passes bytes on until it is told to lose them. It ends, with all its links, when it is dropped.
pub struct Relay {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    is_closed: bool,
    loses_all: bool,
    /// The link on which a client sends this goes silent: at once, or once the bytes have reached the server.
    trap: Option<(Vec<u8>, bool)>,
    sockets: Vec<TcpStream>,
}

impl Relay {
    pub fn to(server_port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let relay = Self { port: listener.local_addr()?.port(), state: Arc::default() };
        let state = relay.state.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !lock(&state).is_closed) {
                let _ = link(client, server_port, &state);
            }
        });
        Ok(relay)
    }

    /// Loses every byte on every link, new ones too, as a dead network does; or passes them on again.
    pub fn lose_all(&self, loses: bool) {
        lock(&self.state).loses_all = loses;
    }

    /// Silences the next link on which a client sends `text`, and no other. If `delivers`, the text still arrives.
    pub fn silence_at(&self, text: &str, delivers: bool) {
        lock(&self.state).trap = Some((text.into(), delivers));
    }

    /// True until a client has sent the text of [`Relay::silence_at`].
    pub fn is_waiting_to_silence(&self) -> bool {
        lock(&self.state).trap.is_some()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        state.is_closed = true;
        state.sockets.drain(..).for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        // Wakes the thread that accepts.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn link(client: TcpStream, server_port: u16, state: &Arc<Mutex<State>>) -> io::Result<()> {
    let (server, is_silent) =
        (TcpStream::connect((Ipv4Addr::LOCALHOST, server_port))?, Arc::new(AtomicBool::new(false)));
    for (from, to, is_request) in [(&client, &server, true), (&server, &client, false)] {
        to.set_nodelay(true)?;
        let (mut from, mut to, state, is_silent) =
            (from.try_clone()?, to.try_clone()?, state.clone(), is_silent.clone());
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = from.read(&mut buffer) {
                let (bytes, mut state) = (&buffer[..length], lock(&state));
                let sprung =
                    state.trap.take_if(|(text, _)| is_request && bytes.windows(text.len()).any(|part| part == text));
                let was_silent = is_silent.fetch_or(sprung.is_some(), Ordering::SeqCst);
                let passes = !state.loses_all && !was_silent && sprung.is_none_or(|(_, delivers)| delivers);
                drop(state);
                if passes && to.write_all(bytes).is_err() {
                    break;
                }
            }
            if !is_silent.load(Ordering::SeqCst) && !lock(&state).loses_all {
                let _ = to.shutdown(Shutdown::Write);
            }
        });
    }
    lock(state).sockets.extend([client, server]);
    Ok(())
}
