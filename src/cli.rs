//! The command line. Its names are a contract: add to them, never rename them.

use std::path::PathBuf;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

/// A PostgreSQL IDE that is also a local MCP server. A write never runs without its own approval.
#[derive(Parser)]
#[command(name = "ide99", version, subcommand_precedence_over_arg = true)]
pub(crate) struct Cli {
    /// Keep settings, the audit log and the socket in this directory
    #[arg(long, value_name = "DIR")]
    pub profile: Option<PathBuf>,

    /// Where the window listens for agents
    #[arg(long, value_name = "PATH")]
    pub socket: Option<PathBuf>,

    /// Work on a private throwaway PostgreSQL with a sample shop
    #[arg(long, conflicts_with = "connection")]
    pub demo: bool,

    /// With --demo: open no window, play a sample agent against `serve`, and print the exchange and the log
    #[arg(long, requires = "demo")]
    pub headless: bool,

    /// Bridge standard input and output to the running window. This is what MCP clients launch
    #[arg(long, conflicts_with_all = ["connection", "demo"])]
    pub mcp_stdio: bool,

    /// With --mcp-stdio: how long the client is set to wait for a call, so that the window can budget for it
    #[arg(long, value_name = "SECONDS", requires = "mcp_stdio", value_parser = clap::value_parser!(u64).range(1..))]
    pub call_timeout: Option<u64>,

    /// Saved connections' names, databases' names, or connection strings. Each gets a tab
    #[arg(value_name = "CONNECTION")]
    pub connection: Vec<String>,

    #[command(subcommand)]
    pub command: Option<Command>,
}

impl Cli {
    /// Exits on a mistake. clap would quote a stray argument, which may be the rest of an unquoted connection string.
    pub(crate) fn read() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            let stray = [ContextKind::InvalidArg, ContextKind::InvalidSubcommand].map(|kind| error.get(kind));
            let is_option = stray.iter().flatten().any(|stray| stray.to_string().starts_with('-'));
            if matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand) && !is_option {
                let message = "an argument is not expected; put a connection string that has spaces in quotes";
                Self::command().error(ErrorKind::UnknownArgument, message).exit();
            }
            error.exit()
        })
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Serve MCP on standard input and output with no window. Whatever would ask is refused
    Serve {
        /// Grant reads, as there is nobody to ask
        #[arg(long, required = true)]
        read_only: bool,

        /// Hide columns from the agent: column, table.column or schema.table.column, with * for any text
        #[arg(long, value_name = "PATTERN")]
        hide: Vec<String>,

        /// Show columns that are hidden as secrets. '*' shows them all
        #[arg(long, value_name = "PATTERN")]
        show: Vec<String>,

        /// A connection string; without it, the PG* variables
        url: Option<String>,
    },
    /// Print each statement's tier and the reasons, and run none
    Check(crate::check::Args),
    /// Read or check the log of agents' calls
    #[command(subcommand)]
    Audit(crate::audit::Action),
    /// Print the configuration that makes an MCP client launch ide99
    Setup(crate::setup::Args),
    /// Check the profile, the socket, the log, the clients' configurations and a connection, and say what to do
    Doctor {
        /// A saved connection's name or a connection string; without it, the one last used
        connection: Option<String>,
    },
    /// Print completions for a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Write the manual pages into a directory
    #[command(hide = true)]
    Manual { dir: PathBuf },
}
