//! Says why a connection or a statement failed.

use std::error::Error;
use std::{fmt, io};

use ide99_core::{ErrorCode, Failure};
use tokio_postgres::error::{DbError, ErrorPosition, Severity, SqlState};

/// A mistake in a connection string, a service file or a `PG*` variable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SpecError(String);

impl SpecError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Settings,
    UnknownHost,
    Unreachable,
    Timeout,
    Tunnel,
    Tls,
    PasswordNeeded,
    WrongPassword,
    /// `pg_hba.conf` turns the client away, or the role does not exist.
    NotAdmitted,
    UnknownDatabase,
    /// The server is starting, stopping or full.
    Unavailable,
    /// A primary where `target_session_attrs` wants a standby, or the like.
    WrongRole,
    /// A pooler takes no startup options.
    OptionRefused,
    Other,
}

impl Cause {
    /// Like libpq, we do not offer credentials that one server has refused to the next.
    pub(super) fn ends_the_search(self) -> bool {
        matches!(self, Self::PasswordNeeded | Self::WrongPassword | Self::NotAdmitted | Self::UnknownDatabase)
    }
}

/// A failed connection, with what happened at each server. It never holds a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ConnectError {
    cause: Cause,
    message: String,
    sqlstate: Option<Box<str>>,
    /// The CONNECTION LIMIT of the role or the database was reached, rather than the whole server's.
    pub(super) is_rationed: bool,
}

impl ConnectError {
    /// The cause at the last server tried.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// Whether asking the person for a password could help.
    pub fn needs_password(&self) -> bool {
        matches!(self.cause, Cause::PasswordNeeded | Cause::WrongPassword)
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.sqlstate.as_deref() == Some(SqlState::TOO_MANY_CONNECTIONS.code())
    }

    pub(super) fn new(cause: Cause, message: impl fmt::Display) -> Self {
        Self { cause, message: message.to_string(), sqlstate: None, is_rationed: false }
    }

    pub(super) fn unreachable(error: &io::Error) -> Self {
        let message = match error.kind() {
            io::ErrorKind::ConnectionRefused => "connection refused; is PostgreSQL running and listening there?".into(),
            io::ErrorKind::NotFound => "there is no such socket; is PostgreSQL running, and on this port?".into(),
            _ => error.to_string(),
        };
        Self::new(Cause::Unreachable, message)
    }

    pub(super) fn from_driver(error: &tokio_postgres::Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            return Self::from_server(refusal);
        }
        // The driver keeps the kind of an error private, and tells it only in words.
        let (kind, reason) = (error.to_string(), error.source().map(ToString::to_string).unwrap_or_default());
        if reason == "password missing" {
            Self::new(Cause::PasswordNeeded, "the server asks for a password, and none was given or found in .pgpass")
        } else if kind.contains("TLS") || reason.contains("SSL routines") {
            Self::new(Cause::Tls, format!("TLS failed: {reason}"))
        } else if error.is_closed() || kind.contains("communicating") {
            Self::new(Cause::Unreachable, format!("the other end hung up or is not PostgreSQL ({})", words(error)))
        } else {
            Self::new(Cause::Other, words(error))
        }
    }

    fn from_server(refusal: &DbError) -> Self {
        let cause = match *refusal.code() {
            SqlState::INVALID_PASSWORD => Cause::WrongPassword,
            // PgBouncer gives every refusal this code.
            SqlState::PROTOCOL_VIOLATION if refusal.message().contains("authentication failed") => Cause::WrongPassword,
            SqlState::PROTOCOL_VIOLATION if refusal.message().contains("startup parameter") => Cause::OptionRefused,
            SqlState::INVALID_AUTHORIZATION_SPECIFICATION => Cause::NotAdmitted,
            SqlState::INVALID_CATALOG_NAME => Cause::UnknownDatabase,
            SqlState::CANNOT_CONNECT_NOW | SqlState::TOO_MANY_CONNECTIONS => Cause::Unavailable,
            _ => Cause::Other,
        };
        let mut message = refusal.message().to_owned();
        // Before the login the server writes in its own code page, which it does not name.
        if message.contains(char::REPLACEMENT_CHARACTER) {
            let meaning = match cause {
                Cause::WrongPassword => "password authentication failed",
                Cause::NotAdmitted => "the role does not exist, may not log in, or is not admitted by pg_hba.conf",
                Cause::UnknownDatabase => "the database does not exist",
                Cause::Unavailable => "the server is starting, stopping or full",
                _ if *refusal.code() == SqlState::INSUFFICIENT_PRIVILEGE => "the role may not connect to the database",
                _ => "the server refused the connection",
            };
            message = format!("{meaning} (SQLSTATE {}; the server's own words are not UTF-8)", refusal.code().code());
        }
        if *refusal.code() == SqlState::TOO_MANY_CONNECTIONS {
            message += "; a tab keeps its connection while it runs a statement or has a transaction or other state. \
                Close such a tab or another program, or raise the CONNECTION LIMIT";
        }
        // The routine tells the limits apart in any language.
        let is_rationed = matches!(refusal.routine(), Some("InitializeSessionUserId" | "CheckMyDatabase"));
        Self { cause, message, sqlstate: Some(refusal.code().code().into()), is_rationed }
    }

    /// Adds the failure of a second attempt at the same server.
    pub(super) fn and(self, second: Self) -> Self {
        if self.message == second.message {
            return self;
        }
        let message = format!("{}; then {}", self.message, second.message);
        Self { message, ..if second.cause == Cause::Tls { self } else { second } }
    }

    pub(super) fn of_all(mut failures: Vec<(String, Self)>) -> Self {
        let lines = failures.iter().map(|(server, error)| format!("Cannot connect to {server}: {error}"));
        let message = lines.collect::<Vec<_>>().join("\n");
        match failures.pop() {
            Some((_, last)) => Self { message, ..last },
            None => Self::new(Cause::Settings, "no host was given"),
        }
    }
}

impl From<ConnectError> for Failure {
    fn from(error: ConnectError) -> Self {
        Self { sqlstate: error.sqlstate, ..Self::new(ErrorCode::NoConnection, error.message) }.and("Nothing ran.")
    }
}

/// A failed statement: `timeout`, `no_connection` if the session is gone, else `sql_error`.
///
/// The caller adds whether anything ran, which only it knows.
pub(crate) fn failure(error: &tokio_postgres::Error) -> Failure {
    let Some(reported) = error.as_db_error() else {
        return if error.is_closed() || error.to_string().contains("communicating") {
            Failure::new(ErrorCode::NoConnection, format!("The connection to the database was lost ({})", words(error)))
        } else {
            Failure::new(ErrorCode::SqlError, words(error))
        };
    };
    let code = match (reported.code(), reported.parsed_severity()) {
        (_, Some(Severity::Fatal | Severity::Panic)) => ErrorCode::NoConnection,
        (&SqlState::QUERY_CANCELED | &SqlState::LOCK_NOT_AVAILABLE, _) => ErrorCode::Timeout,
        _ => ErrorCode::SqlError,
    };
    Failure {
        sqlstate: Some(reported.code().code().into()),
        detail: reported.detail().map(str::to_owned),
        hint: reported.hint().map(str::to_owned),
        position: match reported.position() {
            Some(ErrorPosition::Original(position)) => Some(*position),
            Some(ErrorPosition::Internal { .. }) | None => None,
        },
        may_quote_values: code == ErrorCode::SqlError && !names_only(reported),
        ..Failure::new(code, reported.message())
    }
}

/// Whether the message is about the statement's own text, or is one of the server's that names objects and no values.
fn names_only(error: &tokio_postgres::error::DbError) -> bool {
    const CLASSES: [&str; 9] = ["0A", "21", "23", "25", "2B", "40", "44", "53", "55"];
    let (class, is_in_code) = (error.code().code().get(..2).unwrap_or_default(), error.where_().is_some());
    // A function can raise any code, and look up any value as a name.
    let is_raised = error.routine() == Some("exec_stmt_raise");
    matches!(error.position(), Some(ErrorPosition::Original(_)))
        || !is_raised && (CLASSES.contains(&class) || matches!(class, "3F" | "42") && !is_in_code)
}

fn words(error: &tokio_postgres::Error) -> String {
    error.source().map_or_else(|| error.to_string(), |reason| format!("{error}: {reason}"))
}
