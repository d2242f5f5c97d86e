//! One open connection.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use tokio::io::{AsyncWriteExt, copy, split};
use tokio::task::JoinHandle;
use tokio_postgres::error::DbError;
use tokio_postgres::{AsyncMessage, CancelToken, Client, Connection, SimpleQueryMessage};

use super::ConnectError;
use super::stream::{Route, Stream};
use super::tls::Handshake;

const MOST_NOTICES: usize = 100;
const LONGEST_NOTICE: usize = 2000;
const CANCEL_PATIENCE: Duration = Duration::from_secs(10);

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
}

impl Notices {
    fn push(&mut self, notice: &DbError) {
        if self.kept.len() == MOST_NOTICES {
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
    client: Client,
    driver: JoinHandle<()>,
    notices: Arc<Mutex<Notices>>,
    server_version: String,
    route: Route,
    handshake: Handshake,
    /// The catalog queries that we believe the backend has prepared.
    pub(super) prepared: Mutex<HashSet<String>>,
}

impl Session {
    pub(super) async fn start(
        client: Client,
        mut connection: Connection<impl Stream + 'static, impl Stream + 'static>,
        route: Route,
        handshake: Handshake,
    ) -> Result<Self, tokio_postgres::Error> {
        let server_version = connection.parameter("server_version").unwrap_or_default().to_owned();
        let conforming = connection.parameter("standard_conforming_strings") == Some("on");
        let notices = Arc::new(Mutex::new(Notices::default()));
        let inbox = Arc::clone(&notices);
        let driver = tokio::spawn(async move {
            while let Some(Ok(message)) = std::future::poll_fn(|cx| connection.poll_message(cx)).await {
                if let AsyncMessage::Notice(notice) = message {
                    inbox.lock().unwrap_or_else(PoisonError::into_inner).push(&notice);
                }
            }
        });
        let session = Self { client, driver, notices, server_version, route, handshake, prepared: Mutex::default() };
        // The guard reads a backslash in a string as itself, so the server must too. PgBouncer tracks this setting.
        if !conforming {
            session.client.batch_execute("SET standard_conforming_strings = on").await?;
        }
        Ok(session)
    }

    pub(crate) fn client(&self) -> &Client {
        &self.client
    }

    /// Whether an SQL condition is true, asked while connecting.
    pub(super) async fn holds(&self, condition: &str) -> Result<bool, ConnectError> {
        let answer = self.client.simple_query(&format!("SELECT {condition}")).await;
        let is_true = |message| matches!(message, SimpleQueryMessage::Row(row) if row.get(0) == Some("t"));
        Ok(answer.map_err(|error| ConnectError::from_driver(&error))?.into_iter().any(is_true))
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
        let Notices { mut kept, dropped } =
            std::mem::take(&mut *self.notices.lock().unwrap_or_else(PoisonError::into_inner));
        if dropped > 0 {
            let message = format!("{dropped} more notices were left out");
            kept.push(Notice { severity: "NOTICE".to_owned(), message, detail: None, hint: None });
        }
        kept
    }

    pub(crate) fn canceller(&self) -> Canceller {
        Canceller { token: self.client.cancel_token(), route: self.route.clone(), handshake: self.handshake.clone() }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.driver.abort();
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
        tokio::time::timeout(CANCEL_PATIENCE, self.deliver()).await.unwrap_or(false)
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
