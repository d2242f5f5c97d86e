//! `ide99 serve` and `ide99 --mcp-stdio`: MCP on this process's standard streams.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ide99_core::hidden::{Pattern, Rules};
use ide99_core::{Config, ConnectionId, Environment, Presence, Target, visible};
use ide99_host::{Access, Host, HostOptions};
use ide99_mcp::AtEnd;
use ide99_postgres::{ConnectionSpec, Connector, Database};
use ide99_profile::Profile;

/// Reads only the database that the caller names: saved connections and the keyring stay untouched.
pub(crate) fn serve(profile: &Profile, url: Option<&str>, hide: &[String], show: &[String]) -> anyhow::Result<()> {
    let spec = ConnectionSpec::parse(url.unwrap_or_default())?;
    let mut rules = profile.hidden("", &spec.without_password())?;
    for (patterns, texts) in [(&mut rules.hide, hide), (&mut rules.show, show)] {
        for text in texts {
            patterns.extend(Pattern::list(text).map_err(anyhow::Error::msg)?);
        }
    }
    let read_timeout = Duration::from_millis(profile.settings()?.read_timeout_ms);
    let host = start(profile, Config { read_timeout, ..Config::new(Presence::Unattended) })?;
    let target =
        Target { id: ConnectionId(1), name: spec.label(), environment: Environment::default(), read_only: false };
    host.activate(Some(target.id));
    let (connector, rules) = (Connector::new(spec), Arc::new(rules));
    let surveyor = Database::new(target.id, connector.clone());
    host.open_with(target, connector, Access { hidden: Some(rules.clone()), ..Access::default() });
    host.attach(|gateway| {
        until_terminated(async {
            tokio::spawn(report_unmatched(surveyor, rules));
            let (input, output) = ide99_mcp::stdio();
            ide99_mcp::serve(gateway, input, output, AtEnd::Answer).await;
        })
    });
    host.shutdown();
    Ok(())
}

async fn report_unmatched(database: Database, rules: Arc<Rules>) {
    if !rules.hide.is_empty() {
        for rule in database.survey(&rules).await.map(|survey| survey.unmatched).unwrap_or_default() {
            eprintln!("ide99: the pattern {} matches no column, so it hides nothing", visible(&rule.to_string()));
        }
    }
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
