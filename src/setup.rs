//! `ide99 setup`: prints a client's configuration, or merges it into the client's file.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use ide99_clients::{Client, Folders, Installed, Launch};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// claude-code, claude-desktop, cursor, windsurf, cline, vscode, codex, gemini or zed
    client: Client,

    /// Merge it into the client's file, keeping the rest and a backup
    #[arg(long)]
    write: bool,

    /// The file to merge into, such as a project's .mcp.json, in place of the client's usual one
    #[arg(long, value_name = "PATH", requires = "write")]
    file: Option<PathBuf>,
}

pub(crate) fn run(arguments: &Args, profile: Option<&Path>, socket: Option<&Path>) -> anyhow::Result<ExitCode> {
    let (client, launch) = (arguments.client, Launch::current(profile, socket)?);
    let usual = Folders::current().map(|folders| client.file(&folders));
    let file = arguments.file.clone().or(usual).context("there is no home directory; use --write --file PATH")?;
    let (title, shown) = (client.title(), file.display());
    if !arguments.write {
        eprintln!("Add this to {shown}, or run again with --write:");
        write!(stdout(), "{}", client.snippet(&launch))?;
        return Ok(ExitCode::SUCCESS);
    }
    let report = match client.install(&file, &launch) {
        Ok(Installed::Created) => format!("Created {shown}. Restart {title}."),
        Ok(Installed::Updated { backup }) => {
            format!("Updated {shown}; the old file is {}. Restart {title}.", backup.display())
        }
        Ok(Installed::Unchanged) => format!("{shown} already launches this ide99."),
        Err(declined) => {
            eprintln!("ide99: {declined}. Add this by hand:");
            write!(stdout(), "{}", client.snippet(&launch))?;
            return Ok(ExitCode::FAILURE);
        }
    };
    writeln!(stdout(), "{report}")?;
    Ok(ExitCode::SUCCESS)
}
