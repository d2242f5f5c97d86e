//! Handing a connection to one of PostgreSQL's own programs, through its environment.

use std::ffi::OsString;
use std::io;
use std::net::Ipv4Addr;
use std::path::Path;

use tokio::net::TcpListener;
use tokio::process::Command;
use tokio::task::JoinSet;
use tokio_postgres::config::ChannelBinding;

use super::Session;
use super::settings::{Server, Settings};
use super::stream::{Route, background};
use super::tls::{CertMode, SslMode};

/// A way to the very server that a session has just reached. It lasts until it is dropped.
pub struct Handover {
    /// The server's.
    pub major_version: u32,
    variables: Vec<(&'static str, OsString)>,
    _relay: JoinSet<io::Result<(u64, u64)>>,
}

impl Handover {
    pub(super) async fn of(
        session: &Session,
        settings: &Settings,
        server: &Server,
        password: Option<String>,
    ) -> io::Result<Self> {
        let (tls, mut relay) = (&settings.tls, JoinSet::new());
        let address = match session.route().clone() {
            Route::Tcp(address, _) => Some(address),
            Route::Socket(_) => None,
            // These programs cannot speak through a pipe. The port takes one connection and is then closed.
            tunnel @ Route::Tunnel(..) => {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
                let address = listener.local_addr()?;
                relay.spawn(async move {
                    let (mut program, _) = listener.accept().await?;
                    drop(listener);
                    tokio::io::copy_bidirectional(&mut program, &mut tunnel.open().await?.0).await
                });
                Some(address)
            }
        };
        let mode = match tls.mode {
            _ if !session.is_encrypted() => "disable",
            SslMode::VerifyFull => "verify-full",
            SslMode::VerifyCa => "verify-ca",
            _ => "require",
        };
        let nowhere = || Path::new("/nonexistent").into();
        let roots = tls.roots.clone().map_or("system".into(), OsString::from);
        let certificate = if tls.cert_mode == CertMode::Disable { nowhere() } else { tls.certificate.clone().into() };
        let mut variables: Vec<(_, OsString)> = vec![
            ("PGHOST", server.host.clone().into()),
            ("PGPORT", address.map_or(server.port, |address| address.port()).to_string().into()),
            ("PGUSER", settings.user.clone().into()),
            ("PGDATABASE", settings.database.clone().into()),
            ("PGCONNECT_TIMEOUT", settings.timeout.as_secs().to_string().into()),
            ("PGGSSENCMODE", "disable".into()),
            ("PGSSLMODE", mode.into()),
            ("PGSSLROOTCERT", if tls.mode == SslMode::NoVerify || mode == "disable" { nowhere() } else { roots }),
            ("PGSSLCERT", certificate),
            ("PGSSLKEY", tls.key.clone().into()),
        ];
        variables.extend(address.map(|address| ("PGHOSTADDR", address.ip().to_string().into())));
        variables.extend(password.map(|password| ("PGPASSWORD", password.into())));
        variables.extend(settings.options.clone().map(|options| ("PGOPTIONS", options.into())));
        variables
            .extend(tls.revoked.iter().map(|it| (if it.is_dir() { "PGSSLCRLDIR" } else { "PGSSLCRL" }, it.into())));
        if settings.channel_binding == ChannelBinding::Require {
            variables.push(("PGCHANNELBINDING", "require".into()));
        }
        Ok(Self { major_version: session.major_version(), variables, _relay: relay })
    }

    /// No argument holds a secret or a name, as other users can read arguments.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = background(program);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("PG")) {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned()).args([
            "--verbose",
            "--no-password",
            "--dbname=application_name=ide99",
        ]);
        command
    }
}
