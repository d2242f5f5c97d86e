//! The `ide99` command. This package only wires the crates together.

mod audit;
mod check;
mod cli;
mod connection;
mod doctor;
mod headless;
mod manual;
mod setup;
mod stdio;
#[cfg(feature = "desktop")]
mod window;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use cli::{Cli, Command};
use ide99_profile::Profile;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

fn main() -> ExitCode {
    let cli = Cli::read();
    // Standard output belongs to MCP. Libraries are not heard, as they print whole messages, passwords included.
    let own_warnings = Targets::new().with_target("ide99", tracing::Level::WARN);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .with(own_warnings)
        .init();
    run(cli).unwrap_or_else(|error| {
        if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != std::io::ErrorKind::BrokenPipe) {
            eprintln!("ide99: {}", ide99_core::visible(&format!("{error:#}")));
        }
        ExitCode::from(2)
    })
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    let dir = cli.profile.clone().or_else(Profile::default_dir);
    let profile = || dir.clone().map(Profile::at).context("there is no home directory; name a profile with --profile");
    let socket = || profile().map(|profile| cli.socket.clone().unwrap_or_else(|| profile.socket_path()));
    match cli.command {
        Some(Command::Serve { url, hide, show, .. }) => stdio::serve(&profile()?, url.as_deref(), &hide, &show)?,
        Some(Command::Check(arguments)) => return check::run(&arguments),
        Some(Command::Audit(action)) => return audit::run(&profile()?.audit_log_path(), action),
        Some(Command::Setup(arguments)) => {
            return setup::run(&arguments, cli.profile.as_deref(), cli.socket.as_deref());
        }
        Some(Command::Doctor { ref connection }) => return doctor::run(&profile()?, &socket()?, connection.as_deref()),
        Some(Command::Completions { shell }) => manual::print_completions(shell)?,
        Some(Command::Manual { dir }) => manual::write_pages(&dir)?,
        None if cli.mcp_stdio => stdio::bridge(&profile()?, socket()?, cli.call_timeout.map(Duration::from_secs))?,
        #[cfg(feature = "desktop")]
        None if !cli.headless => window::open(profile()?, socket()?, &cli)?,
        None if cli.headless => headless::run()?,
        None => anyhow::bail!("this build has no window; use `ide99 serve --read-only`, or `ide99 --demo --headless`"),
    }
    Ok(ExitCode::SUCCESS)
}
