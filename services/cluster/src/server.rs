//! Creates, starts and stops one cluster.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::account::{Account, run};
use crate::watchdog::Watchdog;
use crate::{DEMO_DATABASE, Error, Result, SHOP, programs};

/// A socket's path holds about 104 bytes, and ours adds about 35 to the temporary directory's.
const LONGEST_TEMP_DIR: usize = 64;

const SETTINGS: &str = "
fsync = off
full_page_writes = off
shared_buffers = 64MB
max_connections = 200
timezone = 'UTC'
lc_messages = 'C'
";

/// Options for a [`Cluster`].
#[derive(Debug, Default)]
pub struct Builder {
    bin_dir: Option<PathBuf>,
    tcp: bool,
    settings: Vec<(String, String)>,
    files: Vec<(String, Vec<u8>)>,
}

impl Builder {
    /// Uses the PostgreSQL in this directory.
    pub fn bin_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.bin_dir = Some(dir.into());
        self
    }

    /// Also listens on 127.0.0.1, at a free [`Cluster::port`], where a password is required.
    pub fn tcp(mut self) -> Self {
        self.tcp = true;
        self
    }

    /// Adds a line to `postgresql.conf`.
    pub fn setting(mut self, name: &str, value: &str) -> Self {
        self.settings.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Puts a file, such as `pg_hba.conf` or `server.key`, into the data directory.
    pub fn file(mut self, name: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.files.push((name.to_owned(), contents.into()));
        self
    }

    pub fn start(self) -> Result<Cluster> {
        let cluster = Cluster::empty(programs::find(self.bin_dir)?, self.tcp)?;
        cluster.initdb()?;
        let mut settings = SETTINGS.to_owned();
        if cluster.has_statement_statistics() {
            settings.push_str("shared_preload_libraries = 'pg_stat_statements'\n");
        }
        for (name, value) in &self.settings {
            let _ = writeln!(settings, "{name} = {}", quoted(value));
        }
        cluster.configure(&settings)?;
        for (name, contents) in &self.files {
            cluster.account.write(&cluster.data().join(name), contents)?;
        }
        cluster.resume()?;
        Ok(cluster)
    }
}

/// A running PostgreSQL whose superuser is `postgres`. It is removed when dropped, or when this process ends.
///
/// It listens only on a Unix socket in a private directory. Windows has no such socket for us, so there it listens
/// on 127.0.0.1 behind a random password.
#[derive(Debug)]
pub struct Cluster {
    pub(crate) account: Account,
    pub(crate) bin_dir: PathBuf,
    dir: PathBuf,
    port: u16,
    tcp: bool,
    password: Option<String>,
    _watchdog: Watchdog,
}

impl Cluster {
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub fn start() -> Result<Self> {
        Self::builder().start()
    }

    /// A cluster with the sample shop in [`DEMO_DATABASE`].
    pub fn demo() -> Result<Self> {
        let cluster = Self::start()?;
        cluster.create_database(DEMO_DATABASE)?;
        cluster.psql(DEMO_DATABASE, SHOP)?;
        Ok(cluster)
    }

    /// The superuser's URL for a database.
    pub fn url(&self, database: &str) -> String {
        self.url_as("postgres", database)
    }

    /// The URL for another role. The socket asks nobody for a password.
    pub fn url_as(&self, role: &str, database: &str) -> String {
        self.url_at(self.port, role, database)
    }

    pub(crate) fn url_at(&self, port: u16, role: &str, database: &str) -> String {
        let (role, database) = (escaped(role), escaped(database));
        match &self.password {
            Some(password) => format!("postgresql://{role}:{password}@127.0.0.1:{port}/{database}"),
            None => format!("postgresql://{role}@{}:{port}/{database}", escaped(&self.dir.to_string_lossy())),
        }
    }

    /// The private directory that holds the socket, `data/` and `server.log`.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The directory of the PostgreSQL programs in use.
    pub fn bin_dir(&self) -> &Path {
        &self.bin_dir
    }

    /// Runs a script up to its first error. Returns rows as `psql -At` prints them, without the last newline.
    pub fn psql(&self, database: &str, script: &str) -> Result<String> {
        let mut psql = self.program("psql");
        psql.args(["-XqAt", "-v", "ON_ERROR_STOP=1", "-d", &self.url(database)]).env("PGCLIENTENCODING", "UTF8");
        let output = run(&mut psql, script)?;
        Ok(output.strip_suffix('\n').unwrap_or(&output).to_owned())
    }

    pub fn create_database(&self, name: &str) -> Result<()> {
        self.psql("postgres", &format!("CREATE DATABASE \"{}\"", name.replace('"', "\"\""))).map(drop)
    }

    /// Ends every session and starts again at the same address.
    pub fn restart(&self) -> Result<()> {
        self.stop()?;
        self.resume()
    }

    /// Stops the server and keeps its data, for [`Cluster::resume`].
    pub fn stop(&self) -> Result<()> {
        run(self.program("pg_ctl").args(["stop", "-D", "data", "-m", "fast"]), "").map(drop)
    }

    /// Starts the stopped server and waits until it accepts connections.
    pub fn resume(&self) -> Result<()> {
        let mut pg_ctl = self.program("pg_ctl");
        pg_ctl.args(["start", "-w", "-t", "300", "-l", "server.log", "-D"]).arg(self.data());
        // On Windows the server would inherit pipes and hold them open.
        if pg_ctl.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status()?.success() {
            return Ok(());
        }
        let log = std::fs::read(self.dir.join("server.log"))?;
        Err(Error::Program { program: "postgres".to_owned(), output: String::from_utf8_lossy(&log).into_owned() })
    }

    /// A watched private directory with no data in it yet.
    pub(crate) fn empty(bin_dir: PathBuf, tcp: bool) -> Result<Self> {
        let account = Account::choose()?;
        let mut parent = std::path::absolute(std::env::temp_dir())?;
        // Root's temporary directory may be closed to the account that runs the server.
        if cfg!(unix) && (!account.is_ours() || parent.as_os_str().len() > LONGEST_TEMP_DIR) {
            parent = PathBuf::from("/tmp");
        }
        let tcp = tcp || cfg!(windows);
        let port = if tcp { free_port()? } else { 5432 };
        let password = password()?;
        let dir = tempfile::Builder::new().prefix("ide99-pg-").tempdir_in(parent)?;
        account.own(dir.path())?;
        let watchdog = Watchdog::for_cluster(account, &bin_dir.join("pg_ctl"), dir.path())?;
        Ok(Self { account, bin_dir, dir: dir.keep(), port, tcp, password, _watchdog: watchdog })
    }

    fn initdb(&self) -> Result<()> {
        let locale = match std::env::consts::OS {
            "linux" => "C.UTF-8",
            "macos" => "en_US.UTF-8",
            _ => "C",
        };
        let mut initdb = self.program("initdb");
        initdb.args(["-D", "data", "-U", "postgres", "-E", "UTF8", "--no-sync", "--locale", locale]);
        initdb.args(["--auth-local=trust", "--auth-host=scram-sha-256"]);
        if let Some(password) = &self.password {
            self.account.write(&self.dir.join("password"), password)?;
            initdb.arg("--pwfile=password");
        }
        run(&mut initdb, "").map(drop)
    }

    /// Appends settings and this cluster's address to `postgresql.conf`.
    pub(crate) fn configure(&self, settings: &str) -> Result<()> {
        let sockets = if cfg!(unix) { quoted(&format!("\"{}\"", self.dir.display())) } else { quoted("") };
        let listen = if self.tcp { "127.0.0.1" } else { "" };
        let mut file = std::fs::File::options().append(true).open(self.data().join("postgresql.conf"))?;
        writeln!(file, "port = {}\nlisten_addresses = '{listen}'\nunix_socket_directories = {sockets}", self.port)?;
        Ok(file.write_all(settings.as_bytes())?)
    }

    /// Some systems package the contrib modules apart, and preloading a missing library stops the server.
    fn has_statement_statistics(&self) -> bool {
        let configured = run(self.program("pg_config").arg("--pkglibdir"), "").map(|dir| PathBuf::from(dir.trim()));
        let usual = ["../lib", "../lib64/pgsql", "../lib/postgresql"].map(|dir| self.bin_dir.join(dir));
        let library = |dir: &Path, kind| dir.join("pg_stat_statements").with_extension(kind).is_file();
        configured.into_iter().chain(usual).any(|dir| ["so", "dylib", "dll"].iter().any(|kind| library(&dir, kind)))
    }

    pub(crate) fn program(&self, name: &str) -> Command {
        self.account.command(self.bin_dir.join(name), &self.dir)
    }

    fn data(&self) -> PathBuf {
        self.dir.join("data")
    }
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> std::io::Result<u16> {
    Ok(std::net::TcpListener::bind(("127.0.0.1", 0))?.local_addr()?.port())
}

#[cfg(windows)]
fn password() -> std::io::Result<Option<String>> {
    let random = || getrandom::u64().map_err(|error| std::io::Error::other(error.to_string()));
    Ok(Some(format!("{:016x}{:016x}", random()?, random()?)))
}

#[cfg(not(windows))]
fn password() -> std::io::Result<Option<String>> {
    Ok(None)
}

fn quoted(setting: &str) -> String {
    format!("'{}'", setting.replace('\\', "\\\\").replace('\'', "''"))
}

fn escaped(url_part: &str) -> String {
    percent_encoding::utf8_percent_encode(url_part, URL_RESERVED).to_string()
}

const URL_RESERVED: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
