//! Tries each server, address and kind of encryption in libpq's order.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_postgres::Config;
use tokio_postgres::config::{SslMode as DriverSslMode, SslNegotiation};

use super::settings::{Server, Settings, Surroundings, Wanted};
use super::stream::Route;
use super::tap::{Switches, Tap};
use super::tls::{CertMode, SslMode, Tls};
use super::{Cause, ConnectError, ConnectionSpec, Handover, Session, SpecError};

/// Milliseconds between tries at a server that is full. One of our own connections may be about to end.
const CROWDED_PAUSES: [u64; 5] = [50, 100, 250, 600, 1000];
/// How long ssh gets to finish saying why it failed.
const SSH_LAST_WORDS: Duration = Duration::from_secs(2);

/// Opens connections to one database. Making one costs nothing: no server or certificate is touched before first use.
///
/// The service file and the `PG*` variables are read once, so it means the same database for as long as it lives.
#[derive(Clone)]
pub struct Connector(Arc<Result<Dialer, SpecError>>);

impl Connector {
    pub fn new(spec: ConnectionSpec) -> Self {
        Self::within(&spec, &Surroundings::current())
    }

    pub(super) fn within(spec: &ConnectionSpec, surroundings: &Surroundings) -> Self {
        let dialer =
            |settings: Settings| Dialer { tls: Tls::new(settings.tls.clone()), settings, crowded: Default::default() };
        Self(Arc::new(Settings::resolve(spec, surroundings).map(dialer)))
    }

    /// Connects and disconnects, and returns the server's version.
    pub async fn test(&self) -> Result<String, ConnectError> {
        Ok(self.connect().await?.server_version().to_owned())
    }

    /// Connects once, to learn which server, route and password work.
    pub async fn hand_over(&self) -> Result<Handover, ConnectError> {
        let problem = |why: &dyn fmt::Display| ConnectError::new(Cause::Settings, why.to_string());
        let (session, dialer) = (self.connect().await?, self.0.as_ref().as_ref().map_err(|error| problem(error))?);
        let (settings, server) = (&dialer.settings, session.server.as_ref().ok_or_else(|| problem(&"no server"))?);
        let password = match &settings.password_command {
            Some(command) => Some(command.password(None).await.map_err(|why| problem(&why))?.0),
            None => settings.password(server).ok().flatten(),
        };
        Handover::of(&session, settings, server, password).await.map_err(|error| problem(&error))
    }

    /// Set to true each time a CONNECTION LIMIT refuses a connection. Idle ones should then be closed. A server that
    /// is full does not count: a place given up there would go to someone else.
    pub(crate) fn crowded(&self) -> watch::Receiver<bool> {
        self.0.as_ref().as_ref().map_or_else(|_| watch::channel(false).1, |dialer| dialer.crowded.subscribe())
    }

    pub(crate) async fn connect(&self) -> Result<Session, ConnectError> {
        let dialer = self.0.as_ref().as_ref().map_err(|error| ConnectError::new(Cause::Settings, error))?;
        let mut pauses = CROWDED_PAUSES.into_iter();
        loop {
            match (Self::log_in(dialer).await, pauses.next()) {
                (Err(error), Some(pause)) if error.is_crowded() => {
                    if error.is_rationed {
                        dialer.crowded.send_replace(true);
                    }
                    sleep(Duration::from_millis(pause)).await;
                }
                (connected, _) => return connected,
            }
        }
    }

    async fn log_in(dialer: &Dialer) -> Result<Session, ConnectError> {
        let Some(command) = &dialer.settings.password_command else { return dialer.connect(None).await };
        let mut refused = None;
        loop {
            let password = command.password(refused.as_deref()).await;
            let (password, is_old) = password.map_err(|why| ConnectError::new(Cause::Settings, why))?;
            // A cloud's token check refuses as PAM does, with the code of `pg_hba.conf`.
            let is_refusal = |error: &ConnectError| matches!(error.cause(), Cause::WrongPassword | Cause::NotAdmitted);
            match dialer.connect(Some(&password)).await {
                Err(error) if is_refusal(&error) && is_old && refused.is_none() => refused = Some(password),
                Err(error) if error.needs_password() => {
                    return Err(ConnectError::new(Cause::Settings, format!("{error} (from the password command)")));
                }
                connected => return connected,
            }
        }
    }
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Connector").field(&self.0.as_ref().as_ref().map(|dialer| dialer.settings.label())).finish()
    }
}

struct Dialer {
    settings: Settings,
    tls: Tls,
    crowded: watch::Sender<bool>,
}

/// One try at connecting.
#[derive(Clone, Copy)]
struct Dial<'a> {
    settings: &'a Settings,
    tls: &'a Tls,
    /// The password command's answer.
    token: Option<&'a str>,
    sends_defaults: bool,
}

impl Dialer {
    async fn connect(&self, token: Option<&str>) -> Result<Session, ConnectError> {
        let dial = Dial { settings: &self.settings, tls: &self.tls, token, sends_defaults: true };
        match dial.preferred_server().await {
            Err(error) if error.cause() == Cause::OptionRefused && !self.settings.defaults.is_empty() => {
                Dial { sends_defaults: false, ..dial }.preferred_server().await
            }
            connected => connected,
        }
    }
}

impl Dial<'_> {
    async fn preferred_server(&self) -> Result<Session, ConnectError> {
        match self.settings.wanted {
            Wanted::PreferStandby => match self.any_server(Wanted::Standby).await {
                Ok(session) => Ok(session),
                Err(_) => self.any_server(Wanted::Any).await,
            },
            wanted => self.any_server(wanted).await,
        }
    }

    async fn any_server(&self, wanted: Wanted) -> Result<Session, ConnectError> {
        let mut servers: Vec<_> = self.settings.servers.iter().collect();
        if self.settings.shuffle {
            fastrand::shuffle(&mut servers);
        }
        let mut failures = Vec::new();
        for server in servers {
            let error = match self.any_route(server, wanted).await {
                Ok(mut session) => {
                    session.server = Some(server.clone());
                    return Ok(session);
                }
                Err(error) => error,
            };
            let last = error.cause().ends_the_search();
            failures.push((server.to_string(), error));
            if last {
                break;
            }
        }
        self.tls.forget();
        Err(ConnectError::of_all(failures))
    }

    async fn any_route(&self, server: &Server, wanted: Wanted) -> Result<Session, ConnectError> {
        let limit = self.settings.timeout;
        let late = || {
            let advice = "check the address, the firewall and any VPN, or raise connect_timeout";
            ConnectError::new(Cause::Timeout, format!("no answer within {} s; {advice}", limit.as_secs()))
        };
        let unknown =
            |why: &dyn fmt::Display| ConnectError::new(Cause::UnknownHost, format!("the host is unknown ({why})"));
        let routes = timeout(limit, Route::all_to(server, self.settings)).await.map_err(|_| late())?;
        let mut failure = unknown(&"it has no address");
        for route in routes.map_err(|error| unknown(&error))? {
            let attempt = async {
                let session = self.any_encryption(server, &route).await?;
                check_role(&session, wanted).await?;
                check_certificate_was_used(&session, self.settings.tls.cert_mode).await?;
                self.settings.defaults.confirm(&session).await.map(|()| session)
            };
            failure = match timeout(limit, attempt).await.unwrap_or_else(|_| Err(late())) {
                Ok(session) => return Ok(session),
                Err(error) if matches!(error.cause(), Cause::Unreachable | Cause::Timeout | Cause::WrongRole) => error,
                Err(error) => return Err(error),
            };
        }
        Err(failure)
    }

    async fn any_encryption(&self, server: &Server, route: &Route) -> Result<Session, ConnectError> {
        let mode = if server.socket().is_some() { SslMode::Disable } else { self.settings.tls.mode };
        let (first, second) = match mode {
            SslMode::Disable => (DriverSslMode::Disable, None),
            SslMode::Allow => (DriverSslMode::Disable, Some(DriverSslMode::Require)),
            SslMode::Prefer => (DriverSslMode::Prefer, Some(DriverSslMode::Disable)),
            SslMode::NoVerify | SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull => {
                (DriverSslMode::Require, None)
            }
        };
        let (error, encrypted) = match self.attempt(server, route, first).await {
            Ok(session) => return Ok(session),
            Err(failed) => failed,
        };
        // Only pg_hba.conf or TLS itself can make the other kind succeed. A wrong password is not sent twice.
        let differs = encrypted || mode == SslMode::Allow;
        match second.filter(|_| differs && matches!(error.cause(), Cause::Tls | Cause::NotAdmitted)) {
            None => Err(error),
            Some(second) => self.attempt(server, route, second).await.map_err(|(other, _)| error.and(other)),
        }
    }

    /// The error comes with whether the server had agreed to TLS.
    async fn attempt(
        &self,
        server: &Server,
        route: &Route,
        mode: DriverSslMode,
    ) -> Result<Session, (ConnectError, bool)> {
        let settings = self.settings;
        let mut config = Config::new();
        config.user(&settings.user).dbname(&settings.database).application_name(&settings.application_name);
        config.ssl_mode(mode).channel_binding(settings.channel_binding);
        if settings.tls.direct {
            config.ssl_negotiation(SslNegotiation::Direct);
        }
        let defaults = settings.defaults.as_options().filter(|_| self.sends_defaults);
        let options: Vec<_> = settings.options.clone().into_iter().chain(defaults).collect();
        if !options.is_empty() {
            config.options(options.join(" "));
        }
        let password = self.token.map_or_else(|| settings.password(server), |token| Ok(Some(token.to_owned())));
        if let Ok(Some(password)) = &password {
            config.password(password);
        }
        let (stream, complaints) = route.open().await.map_err(|error| (ConnectError::unreachable(&error), false))?;
        let handshake = self.tls.handshake_with(&server.host);
        let plain = Arc::<Switches>::default();
        // Boxed, or the compiler cannot prove that a future which holds the driver's own is `Send`.
        let started = match config.connect_raw(Tap::new(stream, plain.clone()), handshake.clone()).boxed().await {
            Ok((client, connection)) => {
                Session::start(client, connection, route.clone(), handshake.clone(), plain, &settings.client_encoding)
                    .boxed()
                    .await
            }
            Err(error) => Err(ConnectError::from_driver(&error)),
        };
        let mut error = match started {
            Ok(session) => return Ok(session),
            Err(error) => error,
        };
        if let (Cause::PasswordNeeded, Err(ignored)) = (error.cause(), password) {
            error = ConnectError::new(Cause::PasswordNeeded, format!("the server asks for a password, and {ignored}"));
        }
        if let (Cause::Unreachable, Some(complaints)) = (error.cause(), complaints)
            && let Ok(Ok(text)) = timeout(SSH_LAST_WORDS, complaints).await
            && !text.is_empty()
        {
            error = ConnectError::new(Cause::Tunnel, format!("the SSH tunnel failed: {text}"));
        }
        Err((error, handshake.began()))
    }
}

async fn check_role(session: &Session, wanted: Wanted) -> Result<(), ConnectError> {
    const IN_RECOVERY: &str = "pg_catalog.pg_is_in_recovery()";
    const READ_ONLY: &str = "pg_catalog.current_setting('transaction_read_only')::pg_catalog.bool";
    let (condition, unwanted, complaint) = match wanted {
        Wanted::Any | Wanted::PreferStandby => return Ok(()),
        Wanted::ReadWrite => (READ_ONLY, true, "is read-only"),
        Wanted::ReadOnly => (READ_ONLY, false, "is not read-only"),
        Wanted::Primary => (IN_RECOVERY, true, "is a standby"),
        Wanted::Standby => (IN_RECOVERY, false, "is not a standby"),
    };
    if session.holds(condition).await? == unwanted {
        let message = format!("the server {complaint}, which target_session_attrs rules out");
        return Err(ConnectError::new(Cause::WrongRole, message));
    }
    Ok(())
}

async fn check_certificate_was_used(session: &Session, mode: CertMode) -> Result<(), ConnectError> {
    const WAS_USED: &str =
        "client_serial IS NOT NULL FROM pg_catalog.pg_stat_ssl WHERE pid = pg_catalog.pg_backend_pid()";
    if mode == CertMode::Require && !session.holds(WAS_USED).await? {
        let message = "the server took no client certificate, which sslcertmode=require asks for";
        return Err(ConnectError::new(Cause::Tls, message));
    }
    Ok(())
}
