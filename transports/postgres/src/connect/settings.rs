//! Completes a connection string in libpq's order: the string, its service, the `PG*` variables, the defaults.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio_postgres::config::ChannelBinding;

use super::defaults::Defaults;
use super::password::PasswordCommand;
use super::spec::Options;
use super::stream::{Keepalive, Ssh};
use super::tls::{self, CertMode, Loader, SslMode, TlsSettings};
use super::{ConnectionSpec, SpecError, dialects, files, keywords};

const DEFAULT_PORT: u16 = 5432;
const DEFAULT_SOCKET_DIRS: [&str; 3] = ["/var/run/postgresql", "/run/postgresql", "/tmp"];
/// psql waits for ever; a window and an agent need an answer.
const DEFAULT_TIMEOUT_SECONDS: u32 = 15;

/// The environment variables and home directory of this process, or of a test.
#[derive(Default)]
pub(super) struct Surroundings {
    pub(super) variables: HashMap<String, String>,
    pub(super) home: PathBuf,
    /// In place of this system's TLS library.
    pub(super) tls: Option<Loader>,
}

impl Surroundings {
    pub(super) fn current() -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| name.starts_with("PG"))
            .collect();
        let home = if cfg!(windows) { std::env::var_os("APPDATA").map(PathBuf::from) } else { std::env::home_dir() };
        Self { variables, home: home.unwrap_or_default(), tls: None }
    }

    /// Where libpq looks for one of its files.
    fn file(&self, on_unix: &str, on_windows: &str) -> PathBuf {
        if cfg!(windows) { self.home.join("postgresql").join(on_windows) } else { self.home.join(on_unix) }
    }

    pub(super) fn password_file(&self) -> PathBuf {
        self.variables.get("PGPASSFILE").map_or_else(|| self.file(".pgpass", "pgpass.conf"), PathBuf::from)
    }

    pub(super) fn service_files(&self) -> Vec<PathBuf> {
        let named = |variable| self.variables.get(variable).map(PathBuf::from);
        let own = named("PGSERVICEFILE").unwrap_or_else(|| self.file(".pg_service.conf", ".pg_service.conf"));
        let system = named("PGSYSCONFDIR")
            .map_or_else(|| ["/etc/postgresql-common", "/etc"].map(PathBuf::from).to_vec(), |dir| vec![dir]);
        std::iter::once(own).chain(system.iter().map(|dir| dir.join("pg_service.conf"))).collect()
    }
}

/// One of the servers to try.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Server {
    /// A name, an address or a socket's directory. Certificates and `.pgpass` are matched against it.
    pub(super) host: String,
    /// Where to connect instead of looking `host` up.
    pub(super) address: Option<String>,
    pub(super) port: u16,
}

impl Server {
    pub(super) fn socket(&self) -> Option<String> {
        (self.address.is_none() && self.host.starts_with('/')).then(|| format!("{}/.s.PGSQL.{}", self.host, self.port))
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.socket() {
            Some(path) => f.write_str(&path),
            None if self.host.contains(':') => write!(f, "[{}]:{}", self.host, self.port),
            None => write!(f, "{}:{}", self.host, self.port),
        }
    }
}

/// `target_session_attrs`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wanted {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

pub(super) struct Settings {
    pub(super) servers: Vec<Server>,
    pub(super) user: String,
    pub(super) database: String,
    password: Option<String>,
    password_file: PathBuf,
    pub(super) password_command: Option<PasswordCommand>,
    pub(super) options: Option<String>,
    pub(super) defaults: Defaults,
    pub(super) client_encoding: String,
    pub(super) application_name: String,
    pub(super) timeout: Duration,
    pub(super) wanted: Wanted,
    pub(super) shuffle: bool,
    pub(super) channel_binding: ChannelBinding,
    pub(super) keepalive: Keepalive,
    pub(super) tls: TlsSettings,
    pub(super) ssh: Option<Ssh>,
}

impl Settings {
    /// Finds the mistakes that the surroundings cannot mend.
    pub(super) fn check(options: &Options) -> Result<(), SpecError> {
        dialects::check_boundaries(options)?;
        Reader(options).password_command()?;
        Reader(options).ports()?;
        Reader(options).tls(&Surroundings::default()).map(drop)
    }

    pub(super) fn resolve(spec: &ConnectionSpec, around: &Surroundings) -> Result<Self, SpecError> {
        let mut options: Options = keywords::KEYWORDS
            .iter()
            .filter_map(|(keyword, variable)| Some((*keyword, around.variables.get((*variable)?)?.clone())))
            .collect();
        if let Some(name) = spec.options.get("service").or(options.get("service")).filter(|name| !name.is_empty()) {
            options.extend(files::service(name, &around.service_files())?);
        }
        options.extend(spec.options.clone());
        dialects::check_boundaries(&options)?;
        Reader(&options).settings(around)
    }

    pub(super) fn label(&self) -> String {
        let hosts = self.servers.iter().map(|server| match (server.socket(), server.port) {
            (Some(_), DEFAULT_PORT) => "local".to_owned(),
            (Some(_), port) => format!("local:{port}"),
            (None, DEFAULT_PORT) => server.host.clone(),
            (None, _) => server.to_string(),
        });
        let via = self.ssh.as_ref().map(|ssh| format!(" via {}", ssh.destination)).unwrap_or_default();
        format!("{}@{}/{}{via}", self.user, hosts.collect::<Vec<_>>().join(","), self.database)
    }

    /// Read at each connection, so that a rotated password needs no restart.
    pub(super) fn password(&self, server: &Server) -> Result<Option<String>, String> {
        if self.password.is_some() {
            return Ok(self.password.clone());
        }
        let port = server.port.to_string();
        let find = |host| files::password(&self.password_file, [host, &port, &self.database, &self.user]);
        match find(&server.host)? {
            None if DEFAULT_SOCKET_DIRS.contains(&server.host.as_str()) => find("localhost"),
            found => Ok(found),
        }
    }
}

struct Reader<'a>(&'a Options);

impl Reader<'_> {
    fn settings(&self, around: &Surroundings) -> Result<Settings, SpecError> {
        if let Some(keyword) = keywords::UNSUPPORTED.iter().find(|keyword| self.text(keyword).is_some()) {
            return Err(SpecError::new(format!("ide99 cannot make the check that {keyword} asks for")));
        }
        self.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        let user = match self.text("user") {
            Some(user) => user,
            None => {
                whoami::username().map_err(|_| SpecError::new("no user was given, and this account has no name"))?
            }
        };
        let seconds = |keyword| Ok(self.number(keyword)?.map(|n| Duration::from_secs(n.into())));
        let wanted = [
            ("any", Wanted::Any),
            ("read-write", Wanted::ReadWrite),
            ("read-only", Wanted::ReadOnly),
            ("primary", Wanted::Primary),
            ("standby", Wanted::Standby),
            ("prefer-standby", Wanted::PreferStandby),
        ];
        let bindings = [
            ("disable", ChannelBinding::Disable),
            ("prefer", ChannelBinding::Prefer),
            ("require", ChannelBinding::Require),
        ];
        let application_name = self.text("application_name").or(self.text("fallback_application_name"));
        let unless_default = |keyword| self.text(keyword).filter(|value| !value.eq_ignore_ascii_case("default"));
        Ok(Settings {
            servers: self.servers()?,
            database: self.text("dbname").unwrap_or_else(|| user.clone()),
            user,
            password: self.text("password"),
            password_file: self.path("passfile", around).unwrap_or_else(|| around.file(".pgpass", "pgpass.conf")),
            password_command: self.password_command()?,
            options: self.text("options"),
            client_encoding: self.text("client_encoding").unwrap_or_default(),
            defaults: Defaults {
                time_zone: unless_default("timezone"),
                date_style: unless_default("datestyle"),
                search_path: self.text("search_path"),
            },
            application_name: application_name.unwrap_or_else(|| "ide99".to_owned()),
            timeout: match self.text("connect_timeout").as_deref() {
                Some("0") => Duration::MAX,
                _ => seconds("connect_timeout")?.unwrap_or(Duration::from_secs(DEFAULT_TIMEOUT_SECONDS.into())),
            },
            wanted: self.choice("target_session_attrs", &wanted)?.unwrap_or(Wanted::Any),
            shuffle: self.choice("load_balance_hosts", &[("disable", false), ("random", true)])?.unwrap_or(false),
            channel_binding: self.choice("channel_binding", &bindings)?.unwrap_or(ChannelBinding::Prefer),
            keepalive: Keepalive {
                enabled: self.text("keepalives").is_none_or(|value| value != "0"),
                idle: seconds("keepalives_idle")?,
                interval: seconds("keepalives_interval")?,
                count: self.number("keepalives_count")?,
                user_timeout: self.number("tcp_user_timeout")?.map(|n| Duration::from_millis(n.into())),
            },
            tls: self.tls(around)?,
            ssh: self.text("ssh").map(|destination| Ssh {
                destination,
                key: self.path("ssh_key", around),
                config: self.path("ssh_config", around),
            }),
        })
    }

    fn password_command(&self) -> Result<Option<PasswordCommand>, SpecError> {
        self.text("password_command").map(|line| PasswordCommand::parse(&line)).transpose()
    }

    fn servers(&self) -> Result<Vec<Server>, SpecError> {
        let (hosts, addresses, ports) = (self.list("host"), self.list("hostaddr"), self.ports()?);
        let count = hosts.len().max(addresses.len()).max(1);
        if !hosts.is_empty() && !addresses.is_empty() && hosts.len() != addresses.len() {
            return Err(SpecError::new("host and hostaddr must list the same number of servers"));
        }
        if ports.len() > 1 && ports.len() != count {
            return Err(SpecError::new(format!("{} ports cannot be matched to {count} hosts", ports.len())));
        }
        let server = |index: usize| {
            let item = |list: &[&str]| list.get(index).filter(|item| !item.is_empty()).map(|item| item.to_string());
            let port = ports.get(index).or(ports.first()).copied().unwrap_or(DEFAULT_PORT);
            let host = item(&hosts).or(item(&addresses)).unwrap_or_else(|| self.default_host());
            Server { host, address: item(&addresses), port }
        };
        Ok((0..count).map(server).collect())
    }

    /// libpq's default directory is chosen when it is built, so take the one that this system's packages use.
    fn default_host(&self) -> String {
        if cfg!(windows) || self.text("ssh").is_some() {
            return "localhost".to_owned();
        }
        // Anyone can create a socket in /tmp, so it counts only where the system has no directory for PostgreSQL.
        if Path::new(DEFAULT_SOCKET_DIRS[0]).is_dir() { DEFAULT_SOCKET_DIRS[0] } else { "/tmp" }.to_owned()
    }

    /// The error leaves the value out: in a URL that lacks its `@`, the password stands where the port does.
    fn ports(&self) -> Result<Vec<u16>, SpecError> {
        let port =
            |text: &&str| if text.is_empty() { Some(DEFAULT_PORT) } else { text.parse().ok().filter(|n| *n > 0) };
        let ports = self.list("port").iter().map(port).collect::<Option<_>>();
        ports.ok_or_else(|| SpecError::new("the port must be a number from 1 to 65535"))
    }

    fn tls(&self, around: &Surroundings) -> Result<TlsSettings, SpecError> {
        let modes = [
            ("disable", SslMode::Disable),
            ("allow", SslMode::Allow),
            ("prefer", SslMode::Prefer),
            ("require", SslMode::Require),
            ("verify-ca", SslMode::VerifyCa),
            ("verify-full", SslMode::VerifyFull),
            ("no-verify", SslMode::NoVerify),
        ];
        let system_roots = self.text("sslrootcert").as_deref() == Some("system");
        let mode =
            self.choice("sslmode", &modes)?.unwrap_or(if system_roots { SslMode::VerifyFull } else { SslMode::Prefer });
        if system_roots && mode != SslMode::VerifyFull {
            return Err(SpecError::new("sslrootcert=system needs sslmode=verify-full"));
        }
        let file = |keyword, name| {
            self.path(keyword, around).unwrap_or_else(|| around.file(&format!(".postgresql/{name}"), name))
        };
        let versions = [("TLSv1", false), ("TLSv1.1", false), ("TLSv1.2", false), ("TLSv1.3", true)];
        let cert_modes = [("disable", CertMode::Disable), ("allow", CertMode::Allow), ("require", CertMode::Require)];
        Ok(TlsSettings {
            mode,
            roots: (!system_roots).then(|| file("sslrootcert", "root.crt")),
            revoked: ["sslcrl", "sslcrldir"].into_iter().filter_map(|keyword| self.path(keyword, around)).collect(),
            usual_revoked: around.file(".postgresql/root.crl", "root.crl"),
            loader: around.tls.unwrap_or(tls::load),
            certificate: file("sslcert", "postgresql.crt"),
            key: file("sslkey", "postgresql.key"),
            cert_mode: self.choice("sslcertmode", &cert_modes)?.unwrap_or(CertMode::Allow),
            key_password: self.text("sslpassword"),
            sni: self.choice("sslsni", &[("0", false), ("1", true)])?.unwrap_or(true),
            direct: self.choice("sslnegotiation", &[("postgres", false), ("direct", true)])?.unwrap_or(false),
            only_newest: self.choice("ssl_min_protocol_version", &versions)?.unwrap_or(false),
        })
    }

    fn text(&self, keyword: &str) -> Option<String> {
        self.0.get(keyword).filter(|value| !value.is_empty()).cloned()
    }

    /// No shell expands `~` in the window's form or in a client's configuration.
    fn path(&self, keyword: &str, around: &Surroundings) -> Option<PathBuf> {
        let text = self.text(keyword)?;
        Some(
            text.strip_prefix("~/")
                .filter(|_| cfg!(unix))
                .map_or_else(|| PathBuf::from(&text), |it| around.home.join(it)),
        )
    }

    fn list(&self, keyword: &str) -> Vec<&str> {
        let value = self.0.get(keyword).filter(|value| !value.is_empty());
        value.map(|value| value.split(',').map(str::trim).collect()).unwrap_or_default()
    }

    /// Zero means the default, as it does for libpq.
    fn number(&self, keyword: &str) -> Result<Option<u32>, SpecError> {
        let number = self.text(keyword).map(|text| text.trim().parse()).transpose();
        Ok(number.map_err(|_| SpecError::new(format!("{keyword} must be a whole number")))?.filter(|n| *n > 0))
    }

    fn choice<T: Copy>(&self, keyword: &str, choices: &[(&str, T)]) -> Result<Option<T>, SpecError> {
        let Some(text) = self.text(keyword) else { return Ok(None) };
        match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text)) {
            Some((_, value)) => Ok(Some(*value)),
            None => {
                let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
                Err(SpecError::new(format!("{keyword} must be one of: {}", names.join(", "))))
            }
        }
    }
}
