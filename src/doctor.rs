//! `ide99 doctor`: checks each link between an agent and the database, and says what to do. It changes nothing.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use ide99_clients::{Client, Entry, Folders};
use ide99_core::{ConnectionId, InspectPermit, sql, visible};
use ide99_postgres::{Cause, ConnectionSpec, Connector, Database};
use ide99_profile::Profile;

const WINDOW_PATIENCE: Duration = Duration::from_secs(5);
const DATABASE_PATIENCE: Duration = Duration::from_secs(20);

enum Finding {
    Ok(String),
    /// Not a fault, but it may be why something does not work. With what to do.
    Note(String, String),
    Failed(String, String),
}

fn note(what: impl Display, advice: impl Display) -> Finding {
    Finding::Note(what.to_string(), advice.to_string())
}

fn failed(what: impl Display, advice: impl Display) -> Finding {
    Finding::Failed(what.to_string(), advice.to_string())
}

#[derive(Default)]
struct Report {
    has_failure: bool,
}

impl Report {
    fn add(&mut self, step: &str, finding: Finding) -> io::Result<()> {
        self.has_failure |= matches!(finding, Finding::Failed(..));
        let (mark, what, advice) = match finding {
            Finding::Ok(what) => ("ok", what, None),
            Finding::Note(what, advice) => ("note", what, Some(advice)),
            Finding::Failed(what, advice) => ("FAILED", what, Some(advice)),
        };
        let mut out = io::stdout().lock();
        writeln!(out, "{mark:<6}  {step:<14}  {}", visible(&what).replace('\n', "; "))?;
        advice.iter().try_for_each(|advice| writeln!(out, "{:24}{}", "", visible(advice)))
    }
}

pub(crate) fn run(profile: &Profile, socket: &Path, connection: Option<&str>) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut report = Report::default();
    report.add("profile", check_profile(profile))?;
    report.add("socket", runtime.block_on(check_socket(profile, socket)))?;
    report.add("audit log", check_log(&profile.audit_log_path()))?;
    let folders = Folders::current();
    let checked = |client: Client| Some((client, check_client(client, &client.file(folders.as_ref()?), socket)?));
    let clients: Vec<_> = Client::ALL.into_iter().filter_map(checked).collect();
    if clients.is_empty() {
        report.add("clients", note("none is set up to launch ide99", "Run: ide99 setup CLIENT --write"))?;
    }
    clients.into_iter().try_for_each(|(client, finding)| report.add(client.title(), finding))?;
    match connection.map(str::to_owned).or_else(|| profile.last_connection()) {
        Some(connection) => runtime.block_on(check_connection(profile, &connection, &mut report))?,
        None => report.add("connection", note("none was checked", "Run: ide99 doctor CONNECTION"))?,
    }
    runtime.shutdown_background();
    Ok(if report.has_failure { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn check_profile(profile: &Profile) -> Finding {
    match profile.settings().and_then(|_| profile.connections()) {
        Ok(saved) => Finding::Ok(format!("{}, saved connections: {}", profile.dir().display(), saved.len())),
        Err(error) => failed(error, "Mend the file, or move it away to start from the defaults."),
    }
}

async fn check_socket(profile: &Profile, socket: &Path) -> Finding {
    let shown = socket.display();
    match tokio::time::timeout(WINDOW_PATIENCE, ide99_mcp::ping(socket)).await {
        Ok(Ok(())) => Finding::Ok(format!("the window answers at {shown}")),
        Err(_) => failed(format!("what listens at {shown} does not answer"), "Restart ide99."),
        Ok(Err(_)) if socket.is_file() || socket.is_dir() => {
            failed(format!("{shown} is not a socket"), "Move it away, or choose another place with --socket.")
        }
        Ok(Err(error)) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
            let is_off = profile.settings().is_ok_and(|settings| !settings.listen);
            let advice = if is_off { "Switch agents on, on the Agents screen." } else { "Start ide99." };
            note(format!("no window listens at {shown}, so agents get ide_not_running"), advice)
        }
        Ok(Err(error)) => failed(format!("{shown}: {error}"), "Choose another place with --socket."),
    }
}

fn check_log(log: &Path) -> Finding {
    let unwritable = |error| {
        failed(
            format!("{} cannot be written: {error}", log.display()),
            "Agents are refused until it can be; mend that.",
        )
    };
    match std::fs::File::options().append(true).open(log) {
        Ok(_) => {}
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let folder = log.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
            return tempfile::tempfile_in(folder).map_or_else(unwritable, |_| Finding::Ok("no calls yet".to_owned()));
        }
        Err(error) => return unwritable(error),
    }
    match ide99_audit::verify(log, None) {
        Ok(found) => match found.failure {
            None => Finding::Ok(format!("the chain is whole; calls: {}", found.calls)),
            Some(failure) => failed(failure, "The log was changed. Keep a copy; move it away to start a new chain."),
        },
        Err(error) => failed(error, "Check the file's permissions."),
    }
}

/// `None` for a client that has no entry for us.
fn check_client(client: Client, file: &Path, socket: &Path) -> Option<Finding> {
    let (shown, setup) = (file.display(), format!("Run: ide99 setup {} --write", client.name()));
    let Entry { launch, timeout } = match client.entry(file) {
        Ok(entry) => entry?,
        Err(cause) => return Some(failed(format!("{shown}: {cause}"), "Mend it; the client cannot read it either.")),
    };
    let has = |argument: &str| launch.args.iter().any(|given| given == argument);
    let profile = launch.option("--profile").map(PathBuf::from).or_else(Profile::default_dir);
    let dialled = launch.option("--socket").map(PathBuf::from).or(profile.map(|dir| Profile::at(dir).socket_path()));
    let told = launch.option("--call-timeout").and_then(|seconds| seconds.parse().ok());
    let (waits, command) = (timeout.map(|timeout| timeout.as_secs()), Path::new(&launch.command));
    Some(if command.is_absolute() && !command.is_file() {
        failed(format!("{shown} launches {}, which does not exist", command.display()), setup)
    } else if !command.is_absolute() {
        note(format!("{shown} launches a command by name, and clients often lack your PATH"), setup)
    } else if has("serve") {
        Finding::Ok(format!("{shown} launches a read-only server"))
    } else if !has("--mcp-stdio") {
        failed(format!("{shown} lacks the argument --mcp-stdio"), setup)
    } else if told > waits {
        failed(format!("in {shown}, --call-timeout is longer than the client is set to wait"), setup)
    } else if dialled.and_then(|path| std::path::absolute(path).ok()) != std::path::absolute(socket).ok() {
        note(format!("{shown} leads to another profile or socket"), setup + ", with the same --profile and --socket")
    } else if told != waits {
        note(format!("in {shown}, --call-timeout does not pass the client's time-out on"), setup)
    } else {
        Finding::Ok(shown.to_string())
    })
}

async fn check_connection(profile: &Profile, text: &str, report: &mut Report) -> io::Result<()> {
    let saved = crate::connection::named(profile, text);
    let spec = match saved.and_then(|saved| Ok(ConnectionSpec::parse(&saved.connection)?)) {
        Ok(spec) => spec,
        Err(error) => return report.add("connection", failed(error, "Correct the connection string.")),
    };
    report.add("connection", Finding::Ok(spec.label()))?;
    let connector = Connector::new(spec);
    match connector.test().await {
        Ok(version) => report.add("login", Finding::Ok(format!("PostgreSQL {version}")))?,
        Err(error)
            if error.cause() == Cause::PasswordNeeded && profile.connection(text).is_ok_and(|it| it.is_some()) =>
        {
            let advice = "Only the window reads the keyring. To check the login here, set PGPASSWORD.";
            return report.add("login", note("the server answers, and asks for a password", advice));
        }
        Err(error) => return report.add("login", failed(&error, advice_for(error.cause()))),
    }
    let read = "SELECT count(*) FROM pg_catalog.pg_tables";
    let database = Database::new(ConnectionId::OF_CHECK, connector);
    let inspected = database.inspect(InspectPermit::for_check(read, sql::classify(read)));
    let finding = match tokio::time::timeout(DATABASE_PATIENCE, inspected).await {
        Ok(Ok(_)) => Finding::Ok("the guard can read it".to_owned()),
        Ok(Err(failure)) => failed(failure, "Let the role read pg_catalog."),
        Err(_) => failed("the server has stopped answering", "Check its load and the network."),
    };
    report.add("catalog", finding)
}

fn advice_for(cause: Cause) -> &'static str {
    match cause {
        Cause::Settings | Cause::OptionRefused => "Correct the connection string, its service or the PG* variables.",
        Cause::UnknownHost => "Check the host's spelling, and any VPN that it needs.",
        Cause::Unreachable | Cause::Timeout => "Check that the server runs, and the host, the port and the firewall.",
        Cause::Tunnel => "Run ssh to that host in a terminal: it must log in without a question.",
        Cause::Tls => "Check sslmode, and that sslrootcert names the server's root certificate.",
        Cause::PasswordNeeded | Cause::WrongPassword => {
            "Give the right password: in .pgpass, PGPASSWORD or the string."
        }
        Cause::NotAdmitted => "Check the user's name, and that pg_hba.conf admits this machine.",
        Cause::UnknownDatabase => "Check the database's name; psql -l lists them.",
        Cause::Unavailable => "Try again shortly, or close other sessions.",
        Cause::WrongRole => "Check target_session_attrs and the list of hosts.",
        Cause::Other => "Try the same string with psql.",
    }
}
