//! `ide99 serve` and `ide99 --mcp-stdio`: MCP on this process's standard streams.

use std::path::PathBuf;
use std::time::Duration;

use ide99_core::{Config, ConnectionId, Environment, Presence, Target};
use ide99_host::{Host, HostOptions};
use ide99_mcp::AtEnd;
use ide99_postgres::{ConnectionSpec, Connector};
use ide99_profile::Profile;

/// Reads only the database that the caller names: saved connections and the keyring stay untouched.
pub(crate) fn serve(profile: &Profile, url: Option<&str>) -> anyhow::Result<()> {
    let spec = ConnectionSpec::parse(url.unwrap_or_default())?;
    let read_timeout = Duration::from_millis(profile.settings()?.read_timeout_ms);
    let host = start(profile, Config { read_timeout, ..Config::new(Presence::Unattended) })?;
    let target =
        Target { id: ConnectionId(1), name: spec.label(), environment: Environment::default(), read_only: false };
    host.activate(Some(target.id));
    host.open(target, Connector::new(spec));
    host.attach(|gateway| {
        until_terminated(async {
            let (input, output) = ide99_mcp::stdio();
            ide99_mcp::serve(gateway, input, output, AtEnd::Answer).await;
        })
    });
    host.shutdown();
    Ok(())
}

/// While the window is closed, a core of its own turns calls down and logs them.
pub(crate) fn bridge(profile: &Profile, socket: PathBuf, call_timeout: Option<Duration>) -> anyhow::Result<()> {
    let host = start(profile, Config::new(Presence::Absent))?;
    host.attach(|stand_in| {
        until_terminated(async move {
            let (input, output) = ide99_mcp::stdio();
            ide99_mcp::bridge(&socket, call_timeout, stand_in, input, output).await;
        })
    });
    host.shutdown();
    Ok(())
}

fn start(profile: &Profile, config: Config) -> std::io::Result<Host> {
    // If this fails so does the log, and each call is told why.
    let _ = profile.ensure_dir();
    Host::start(HostOptions { config, audit_log: profile.audit_log_path(), desk: None })
}

/// Clients end their servers with a signal, and a running query should be cancelled and logged first.
async fn until_terminated(work: impl Future<Output = ()>) {
    tokio::select! {
        biased;
        () = work => {}
        () = ide99_host::terminated() => {}
    }
}
