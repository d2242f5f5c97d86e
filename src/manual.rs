//! Shell completions and manual pages, generated from the command line's definition.

use std::io::{self, Write};
use std::path::Path;

use clap::CommandFactory;

use crate::cli::Cli;

pub(crate) fn print_completions(shell: clap_complete::Shell) -> io::Result<()> {
    // Buffered, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ide99", &mut script);
    io::stdout().write_all(&script)
}

pub(crate) fn write_pages(dir: &Path) -> io::Result<()> {
    std::fs::create_dir_all(dir)?;
    clap_mangen::generate_to(Cli::command(), dir)
}
