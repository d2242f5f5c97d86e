//! A transport is a byte stream handed to `ide99_mcp::serve`. This one starts an agent and serves it on that
//! program's own standard streams. The core, the guard and the audit log apply unchanged.
//!
//! `cargo run --example new_transport -- postgresql:///shop ./my-agent ARGUMENT...`

use std::process::Stdio;

use anyhow::Context;
use ide99_core::{Config, ConnectionId, Environment, Presence, Target};
use ide99_host::{Host, HostOptions};
use ide99_mcp::{AtEnd, Gateway};
use ide99_postgres::{ConnectionSpec, Connector};
use tokio::process::Command;

/// The whole transport. A `Gateway` can say what an agent did, and cannot answer a prompt.
async fn serve_child(gateway: Gateway, program: String, arguments: Vec<String>) -> anyhow::Result<()> {
    let mut child = Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) = child.stdout.take().zip(child.stdin.take()).context("the agent has no pipes")?;
    ide99_mcp::serve(gateway, input, output, AtEnd::Cancel).await;
    child.wait().await?;
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (url, program) = arguments.next().zip(arguments.next()).context("usage: new_transport URL PROGRAM...")?;

    let spec = ConnectionSpec::parse(&url)?;
    let target = Target { id: ConnectionId(1), name: spec.label(), environment: Environment::Local, read_only: true };
    let config = Config::new(Presence::Unattended);
    let host = Host::start(HostOptions { config, audit_log: "mcp-audit.log".into(), desk: None })?;
    host.activate(Some(target.id));
    host.open(target, Connector::new(spec));
    let served = host.attach(|gateway| serve_child(gateway, program, arguments.collect()));
    host.shutdown();
    served.context("the host stopped")?
}
