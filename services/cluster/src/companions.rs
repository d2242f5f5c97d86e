//! Servers that tests put beside a cluster: a hot standby, PgBouncer, or any other program.

use std::ffi::OsStr;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::account::run;
use crate::watchdog::Watchdog;
use crate::{Cluster, Error, Result, free_port};

const PATIENCE: Duration = Duration::from_secs(120);

/// A program that runs until this is dropped or our process ends.
#[derive(Debug)]
pub struct Helper {
    _watchdog: Watchdog,
}

impl Helper {
    pub fn start(program_and_args: &[&OsStr]) -> Result<Self> {
        Self::in_shell(Command::new("/bin/sh"), program_and_args)
    }

    fn in_shell(mut shell: Command, program_and_args: &[&OsStr]) -> Result<Self> {
        shell.args(["-c", r#""$@" & read -r _; kill -KILL $!; wait"#, "sh"]).args(program_and_args);
        Ok(Self { _watchdog: Watchdog::spawn(&mut shell)? })
    }
}

/// PgBouncer in transaction mode in front of a cluster.
#[derive(Debug)]
pub struct PgBouncer<'a> {
    cluster: &'a Cluster,
    port: u16,
    _process: Helper,
}

impl PgBouncer<'_> {
    /// The superuser's URL for a database, through the pooler.
    pub fn url(&self, database: &str) -> String {
        self.cluster.url_at(self.port, "postgres", database)
    }

    /// Says, among other things, why each server connection was closed.
    pub fn log(&self) -> Result<String> {
        Ok(std::fs::read_to_string(self.cluster.dir().join(format!("pgbouncer-{}.log", self.port)))?)
    }
}

impl Cluster {
    /// Starts a PgBouncer with up to four server connections a database, which it hands out in turn, so that
    /// anything that leans on session state fails.
    pub fn pgbouncer(&self) -> Result<PgBouncer<'_>> {
        self.pgbouncer_for("postgres", 4)
    }

    /// The same with that many connections, all of which log in as `role`, whoever the client says that it is.
    pub fn pgbouncer_for(&self, role: &str, connections: usize) -> Result<PgBouncer<'_>> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let program = std::env::split_paths(&path)
            .chain([PathBuf::from("/usr/sbin")])
            .map(|dir| dir.join("pgbouncer"))
            .find(|program| program.is_file())
            .ok_or_else(|| Error::Program { program: "pgbouncer".into(), output: "it is not installed".into() })?;
        // The port only names the socket file.
        let port = free_port()?;
        let (dir, server_port) = (self.dir().display(), self.port());
        let config = self.dir().join(format!("pgbouncer-{port}.ini"));
        let log = config.with_extension("log");
        let settings = format!(
            "[databases]\n* = host={dir} port={server_port} user={role}\n\
             [pgbouncer]\nlisten_port = {port}\nunix_socket_dir = {dir}\nlogfile = {}\nauth_type = any\n\
             pool_mode = transaction\ndefault_pool_size = {connections}\nserver_round_robin = 1\nserver_login_retry = 1\n",
            log.display()
        );
        self.account.write(&config, settings)?;
        let shell = self.account.command("/bin/sh", self.dir());
        let process = Helper::in_shell(shell, &[program.as_os_str(), config.as_os_str()])?;
        let socket = self.dir().join(format!(".s.PGSQL.{port}"));
        wait("pgbouncer", &log, || Ok(UnixStream::connect(&socket).is_ok()))?;
        Ok(PgBouncer { cluster: self, port, _process: process })
    }

    /// Starts a hot standby that streams from this cluster.
    pub fn standby(&self) -> Result<Cluster> {
        let standby = Cluster::empty(self.bin_dir.clone(), false)?;
        let mut backup = standby.program("pg_basebackup");
        run(backup.args(["-D", "data", "-R", "--no-sync", "-c", "fast", "-d", &self.url("postgres")]), "")?;
        standby.configure("")?;
        standby.resume()?;
        Ok(standby)
    }

    /// Waits until this standby shows everything that `primary` has committed.
    pub fn catch_up_with(&self, primary: &Cluster) -> Result<()> {
        let position = primary.psql("postgres", "SELECT pg_current_wal_flush_lsn()")?;
        let replayed = format!("SELECT pg_last_wal_replay_lsn() >= '{position}'");
        wait("the standby", &self.dir().join("server.log"), || Ok(self.psql("postgres", &replayed)? == "t"))
    }
}

fn wait(program: &str, log: &Path, ready: impl Fn() -> Result<bool>) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !ready()? {
        if Instant::now() > deadline {
            let output = format!("it was not ready in time\n{}", std::fs::read_to_string(log).unwrap_or_default());
            return Err(Error::Program { program: program.to_owned(), output });
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
