//! `ide99 [CONNECTION]...` and `ide99 --demo`: the window, with the host and the workbench behind it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use ide99_clients::{Client, Launch};
use ide99_core::{Config, Presence};
use ide99_frontend_druid::Window;
use ide99_host::{Host, HostOptions};
use ide99_profile::{Profile, Settings};
use ide99_workbench::{IDLE_TIME, Start, Startup, Update, Workbench};

use crate::cli::Cli;

pub(crate) fn open(profile: Profile, socket: PathBuf, cli: &Cli) -> anyhow::Result<()> {
    let window = Window::prepare();
    let start =
        if cli.demo { Start::Demo } else { Start::Connections(crate::connection::all(&profile, &cli.connection)?) };
    anyhow::ensure!(
        !cfg!(target_os = "linux")
            || ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().filter_map(std::env::var_os).any(|it| !it.is_empty()),
        "there is no display; use `ide99 serve --read-only`, or `ide99 --demo --headless`"
    );
    // A mistake in the settings must not lock the person out of the editor, nor switch agents back on.
    let settings = profile.settings().unwrap_or_else(|error| {
        window.inbox()(Update::Problem(error.to_string()));
        Settings { listen: false, ..Settings::default() }
    });
    let config = Config {
        read_timeout: Duration::from_millis(settings.read_timeout_ms),
        lock_timeout: Duration::from_millis(settings.lock_timeout_ms),
        approval_wait: settings.approval_wait_ms.map(Duration::from_millis),
        row_limit: settings.row_limit,
        ..Config::new(Presence::Window)
    };
    // If this fails so does the log, and the window says why.
    let _ = profile.ensure_dir();
    let host = Host::start(HostOptions { config, audit_log: profile.audit_log_path(), desk: Some(window.desk()) })?;
    let launch = Launch::current(cli.profile.as_deref(), cli.socket.as_deref())?;
    let client_snippets =
        Client::ALL.iter().map(|client| (client.title().to_owned(), client.snippet(&launch))).collect();
    let startup = Startup { profile, settings: settings.clone(), socket, start, client_snippets, idle_time: IDLE_TIME };
    let workbench = Workbench::start(startup, host.clone(), window.inbox())?;
    let shown = window.run(settings, host.clone(), workbench.sender());
    host.shutdown();
    workbench.shutdown();
    shown.map_err(anyhow::Error::msg).context("cannot open the window")
}
