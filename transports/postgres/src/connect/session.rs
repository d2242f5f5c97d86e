//! One open connection.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Context;
use std::time::Duration;

use ide99_core::data::Origin;
use ide99_core::{ErrorCode, Failure};
use serde::Serialize;
use tokio::io::{AsyncWriteExt, copy, split};
use tokio::task::JoinHandle;
use tokio_postgres::error::DbError;
use tokio_postgres::{AsyncMessage, CancelToken, Client, Connection, SimpleQueryMessage};

use super::settings::Server;
use super::stream::{Route, Stream};
use super::tap::Switches;
use super::tls::Handshake;
use super::{Cause, ConnectError, recode};

const MOST_NOTICES: usize = 100;
const MOST_NOTICES_FOR_PERSON: usize = 400;
const LONGEST_NOTICE: usize = 2000;
const CANCEL_PATIENCE: Duration = Duration::from_secs(10);

/// The encoding of a database that neither checks nor converts text. Asked for UTF-8, it fails on other bytes.
const RAW: &str = "SQL_ASCII";

fn encoding_name(is_raw: bool) -> &'static str {
    if is_raw { RAW } else { "UTF8" }
}

/// A NOTICE, WARNING or the like from the server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Notice {
    pub severity: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Default)]
struct Notices {
    kept: Vec<Notice>,
    dropped: u64,
    is_for_person: bool,
}

impl Notices {
    fn push(&mut self, notice: &DbError) {
        // An agent never sends ROLLBACK, so this is about one of ours that came to be needless.
        if !self.is_for_person && notice.routine() == Some("UserAbortTransactionBlock") {
            return;
        }
        if self.kept.len() == if self.is_for_person { MOST_NOTICES_FOR_PERSON } else { MOST_NOTICES } {
            self.dropped += 1;
            return;
        }
        let cut = |text: &str| match text.char_indices().nth(LONGEST_NOTICE) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.to_owned(),
        };
        self.kept.push(Notice {
            severity: notice.severity().to_owned(),
            message: cut(notice.message()),
            detail: notice.detail().map(cut),
            hint: notice.hint().map(cut),
        });
    }
}

/// Dropping a session closes its socket at once, even in the middle of a query. It lives on the runtime that opened it.
pub(crate) struct Session {
    client: Arc<Client>,
    driver: JoinHandle<()>,
    notices: Arc<Mutex<Notices>>,
    server_version: String,
    route: Route,
    handshake: Handshake,
    tap: Arc<Switches>,
    has_other_encoding: Arc<AtomicBool>,
    /// The catalog queries that we believe the backend has prepared.
    pub(super) prepared: Mutex<HashSet<String>>,
    /// The backend has no others of ours, and no pooler can hand us another.
    pub(super) keeps_prepared: AtomicBool,
    /// Which of the connection string's servers answered.
    pub(super) server: Option<Server>,
}

impl Session {
    /// `plain` is the tap below TLS, and `stored_as` the value of `client_encoding`.
    pub(super) async fn start(
        client: Client,
        mut connection: Connection<impl Stream + 'static, impl Stream + 'static>,
        route: Route,
        handshake: Handshake,
        plain: Arc<Switches>,
        stored_as: &str,
    ) -> Result<Self, ConnectError> {
        let server_version = connection.parameter("server_version").unwrap_or_default().to_owned();
        let conforming = connection.parameter("standard_conforming_strings") == Some("on");
        let is_raw = connection.parameter("server_encoding") == Some(RAW);
        let (notices, has_other_encoding) = (Arc::new(Mutex::new(Notices::default())), Arc::<AtomicBool>::default());
        let (inbox, differs) = (Arc::clone(&notices), has_other_encoding.clone());
        let driver = tokio::spawn(async move {
            let mut poll = |cx: &mut Context<'_>| {
                let message = connection.poll_message(cx);
                let spoken = connection.parameter("client_encoding");
                differs.store(spoken.is_some_and(|spoken| spoken != encoding_name(is_raw)), Ordering::Relaxed);
                message
            };
            while let Some(Ok(message)) = std::future::poll_fn(&mut poll).await {
                if let AsyncMessage::Notice(notice) = message {
                    inbox.lock().unwrap_or_else(PoisonError::into_inner).push(&notice);
                }
            }
        });
        let tap = if handshake.began() { handshake.switches.clone() } else { plain };
        let prepared = Mutex::default();
        let session = Self {
            client: Arc::new(client),
            driver,
            notices,
            server_version,
            route,
            handshake,
            tap,
            has_other_encoding,
            prepared,
            keeps_prepared: AtomicBool::new(false),
            server: None,
        };
        let mut setup = Vec::new();
        if is_raw {
            let unknown =
                "for a SQL_ASCII database, client_encoding must be UTF8 or of one byte a character, like LATIN1";
            session.tap.recode(recode::encoding(stored_as).ok_or_else(|| ConnectError::new(Cause::Settings, unknown))?);
            setup.push("SET client_encoding = SQL_ASCII");
        }
        // The guard reads a backslash in a string as itself, so the server must too. PgBouncer tracks both settings.
        setup.extend((!conforming).then_some("SET standard_conforming_strings = on"));
        if !setup.is_empty() {
            session.client.batch_execute(&setup.join(";")).await.map_err(|error| ConnectError::from_driver(&error))?;
        }
        Ok(session)
    }

    /// Makes [`Session::origins`] work, and keeps more notices. Call it while nothing runs.
    pub(crate) fn serve_person(&self) {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).is_for_person = true;
        self.tap.serve_person();
    }

    /// Makes [`Session::origins`] work. Call it while nothing runs.
    pub(crate) fn serve_agents(&self) {
        self.tap.serve_agents();
    }

    /// Says whether the person's next statement is a `COPY … FROM stdin`.
    pub(crate) fn expect_copy_in(&self, copies_in: bool) {
        self.tap.copy_in(copies_in);
    }

    /// Of the latest result's columns. Preparing a statement would tell them too, but the driver then looks
    /// types up with statements of its own, which a pooler loses.
    pub(crate) fn origins(&self) -> Vec<Origin> {
        self.tap.origins()
    }

    /// Undoes a change of `client_encoding`, and says whether there was one.
    pub(crate) async fn restore_encoding(&self) -> bool {
        self.has_other_encoding.load(Ordering::Relaxed) && {
            let restore = format!("SET client_encoding = {}", encoding_name(self.tap.recodes()));
            self.client.batch_execute(&restore).await.is_ok()
        }
    }

    /// The database has no encoding, so its text is converted on our side and may not be what is stored.
    pub(crate) fn is_recoded(&self) -> bool {
        self.tap.recodes()
    }

    /// A value to bind, as the database stores it.
    pub(crate) fn encode<'a>(&self, text: &'a str) -> Result<Cow<'a, [u8]>, Failure> {
        let encoding = self.tap.encoding().unwrap_or(encoding_rs::UTF_8);
        match encoding.encode(text) {
            (bytes, _, false) => Ok(bytes),
            _ => {
                Err(Failure::new(ErrorCode::SqlError, format!("A character cannot be written in {}", encoding.name())))
            }
        }
    }

    /// SQL that is true only where no pooler stands in between, as a pooler announces a PID of its own making.
    pub(crate) fn is_direct(&self) -> String {
        format!("(pg_catalog.pg_backend_pid() OPERATOR(pg_catalog.=) '{}')", self.pid().unwrap_or(0))
    }

    /// As announced, so behind a pooler it is no backend's.
    pub(crate) fn pid(&self) -> Option<i32> {
        self.tap.announced_pid.get().copied()
    }

    pub(super) fn route(&self) -> &Route {
        &self.route
    }

    pub(crate) fn client(&self) -> &Arc<Client> {
        &self.client
    }

    /// Whether an SQL condition is true, asked while connecting.
    pub(super) async fn holds(&self, condition: &str) -> Result<bool, ConnectError> {
        let answer = self.client.simple_query(&format!("SELECT {condition}")).await;
        let is_true = |message| matches!(message, SimpleQueryMessage::Row(row) if row.get(0) == Some("t"));
        Ok(answer.map_err(|error| ConnectError::from_driver(&error))?.into_iter().any(is_true))
    }

    /// Closes the socket now, so that the server has room for another connection.
    pub(crate) fn hang_up(&self) {
        self.driver.abort();
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    /// As the server reports it, such as `15.4 (Debian 15.4-1)`.
    pub(crate) fn server_version(&self) -> &str {
        &self.server_version
    }

    pub(crate) fn major_version(&self) -> u32 {
        self.server_version.split(|c: char| !c.is_ascii_digit()).next().and_then(|it| it.parse().ok()).unwrap_or(0)
    }

    pub(crate) fn is_encrypted(&self) -> bool {
        self.handshake.began()
    }

    pub(crate) fn is_tunnelled(&self) -> bool {
        matches!(self.route, Route::Tunnel(..))
    }

    /// The notices since the last call. Past a hundred, a last one counts the rest.
    pub(crate) fn take_notices(&self) -> Vec<Notice> {
        let (mut kept, dropped) = self.take_notices_and_count();
        if dropped > 0 {
            let message = format!("{dropped} more notices were left out");
            kept.push(Notice { severity: "NOTICE".to_owned(), message, detail: None, hint: None });
        }
        kept
    }

    /// The notices since the last call, and how many more there was no room for.
    pub(crate) fn take_notices_and_count(&self) -> (Vec<Notice>, u64) {
        let mut notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
        (std::mem::take(&mut notices.kept), std::mem::take(&mut notices.dropped))
    }

    pub(crate) fn canceller(&self) -> Canceller {
        Canceller { token: self.client.cancel_token(), route: self.route.clone(), handshake: self.handshake.again() }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.hang_up();
    }
}

/// Stops whatever a session is running, from any task.
#[derive(Clone)]
pub(crate) struct Canceller {
    token: CancelToken,
    route: Route,
    handshake: Handshake,
}

impl Canceller {
    /// Returns true once the server has dealt with the request, so that it cannot hit a statement sent afterwards.
    /// After false it may yet arrive, and the session must not be used again.
    pub(crate) async fn cancel(&self) -> bool {
        // It goes on if the caller gives up, as PgBouncer 1.18 crashes when a cancel's socket closes early.
        let own = self.clone();
        let delivering = tokio::spawn(async move { tokio::time::timeout(CANCEL_PATIENCE, own.deliver()).await });
        matches!(delivering.await, Ok(Ok(true)))
    }

    /// The server acknowledges by hanging up. The driver does not wait for that, so it gets a pipe and we keep the socket.
    async fn deliver(&self) -> bool {
        let Ok((stream, _)) = self.route.open().await else { return false };
        let (near, far) = tokio::io::duplex(16 * 1024);
        let ((mut from_driver, mut to_driver), (mut from_server, mut to_server)) = (split(far), split(stream));
        let until_hang_up = async {
            let _ = copy(&mut from_server, &mut to_driver).await;
            let _ = to_driver.shutdown().await;
            let _ = copy(&mut from_server, &mut tokio::io::sink()).await;
        };
        let request = self.token.cancel_query_raw(near, self.handshake.clone());
        let (sent, forwarded, ()) = tokio::join!(request, copy(&mut from_driver, &mut to_server), until_hang_up);
        sent.is_ok() && forwarded.is_ok_and(|bytes| bytes > 0)
    }
}
