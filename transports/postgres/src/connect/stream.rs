//! The byte stream to a server: TCP, a Unix socket, or the system's `ssh`.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::Pin;
use std::process::Stdio;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::process::{Child, ChildStdout, Command};
use tokio::task::JoinHandle;

use super::settings::{Server, Settings};

pub(super) trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

#[derive(Clone, Copy)]
pub(super) struct Keepalive {
    pub(super) enabled: bool,
    pub(super) idle: Option<Duration>,
    pub(super) interval: Option<Duration>,
    pub(super) count: Option<u32>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has this option"))]
    pub(super) user_timeout: Option<Duration>,
}

#[derive(Clone)]
pub(super) struct Ssh {
    /// `[user@]host[:port]`, or a name from ssh's configuration.
    pub(super) destination: String,
    pub(super) key: Option<PathBuf>,
    pub(super) config: Option<PathBuf>,
}

/// One exact way to a server. A cancel request must take the same one as its session.
#[derive(Clone)]
pub(super) enum Route {
    Tcp(SocketAddr, Keepalive),
    Socket(String),
    Tunnel(Ssh, String),
}

/// What ssh printed on stderr, complete once it has ended.
pub(super) type Complaints = JoinHandle<String>;

impl Route {
    pub(super) async fn all_to(server: &Server, settings: &Settings) -> io::Result<Vec<Self>> {
        let host = server.address.as_ref().unwrap_or(&server.host);
        Ok(match (&settings.ssh, server.socket()) {
            (Some(ssh), socket) => {
                vec![Self::Tunnel(ssh.clone(), socket.unwrap_or_else(|| format!("[{host}]:{}", server.port)))]
            }
            (None, Some(path)) => vec![Self::Socket(path)],
            (None, None) => {
                let addresses = tokio::net::lookup_host((host.as_str(), server.port)).await?;
                addresses.map(|address| Self::Tcp(address, settings.keepalive)).collect()
            }
        })
    }

    pub(super) async fn open(&self) -> io::Result<(Box<dyn Stream>, Option<Complaints>)> {
        match self {
            Self::Tcp(address, keepalive) => Ok((Box::new(tcp(*address, keepalive).await?), None)),
            #[cfg(unix)]
            Self::Socket(path) => Ok((Box::new(tokio::net::UnixStream::connect(path).await?), None)),
            #[cfg(not(unix))]
            Self::Socket(path) => Err(io::Error::other(format!("{path} is a Unix socket; use a host name here"))),
            Self::Tunnel(ssh, target) => tunnel(ssh, target).map(|(stream, complaints)| (stream, Some(complaints))),
        }
    }
}

async fn tcp(address: SocketAddr, keepalive: &Keepalive) -> io::Result<tokio::net::TcpStream> {
    let stream = tokio::net::TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let socket = socket2::SockRef::from(&stream);
    if keepalive.enabled {
        // Far sooner than the system's two hours, so that a connection that a NAT or a sleep has cut is noticed.
        let probes = socket2::TcpKeepalive::new()
            .with_time(keepalive.idle.unwrap_or(Duration::from_secs(60)))
            .with_interval(keepalive.interval.unwrap_or(Duration::from_secs(10)));
        socket.set_tcp_keepalive(&keepalive.count.into_iter().fold(probes, socket2::TcpKeepalive::with_retries))?;
    }
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(keepalive.user_timeout)?;
    Ok(stream)
}

/// A program that opens no console window and ends with its handle.
pub(super) fn background(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(CREATE_NO_WINDOW);
    }
    command.kill_on_drop(true);
    command
}

/// `ssh -W` carries the connection on its stdin and stdout, so no local port is opened for others to find.
fn tunnel(ssh: &Ssh, target: &str) -> io::Result<(Box<dyn Stream>, Complaints)> {
    let mut command = background("ssh");
    // Nobody is at ssh's terminal to answer a question.
    command.args(["-o", "BatchMode=yes", "-o", "ServerAliveInterval=30", "-W", target]);
    for (flag, path) in [("-i", &ssh.key), ("-F", &ssh.config)] {
        if let Some(path) = path {
            command.arg(flag).arg(path);
        }
    }
    match ssh.destination.split_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => command.args(["-p", port, "--", host]),
        _ => command.args(["--", &ssh.destination]),
    };
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| io::Error::other(format!("cannot start ssh: {error}")))?;
    let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::Error::other("ssh was started without its pipes"));
    };
    let complaints = tokio::spawn(async move {
        let mut text = Vec::new();
        let _ = stderr.take(16 * 1024).read_to_end(&mut text).await;
        String::from_utf8_lossy(&text).split_whitespace().collect::<Vec<_>>().join(" ")
    });
    Ok((Box::new(tokio::io::join(SshOutput { stdout, _child: child }, stdin)), complaints))
}

/// Ties ssh's life to the stream's.
struct SshOutput {
    stdout: ChildStdout,
    _child: Child,
}

impl AsyncRead for SshOutput {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stdout).poll_read(cx, buf)
    }
}
