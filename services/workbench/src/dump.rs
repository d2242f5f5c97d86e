//! Dumping and restoring with the system's `pg_dump` and `pg_restore`.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use ide99_core::person::WritePermit;
use ide99_core::sql::{Name, mask_passwords};
use ide99_postgres::Connector;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::sql_file::explain;

/// The lines before a program's end, among which is why it failed.
const LAST_WORDS: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dump {
    /// A name that ends in `.sql` gets plain SQL, and any other the custom format.
    pub path: PathBuf,
    pub table: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restore {
    pub path: PathBuf,
    /// Drops each object before it makes it again.
    pub replaces: bool,
    pub keeps_owners: bool,
}

impl Dump {
    /// The file is replaced only by a whole dump.
    pub(crate) async fn run(&self, connector: &Connector, report: impl Fn(String)) -> Result<(), String> {
        let problem = |error: std::io::Error| explain(&self.path, &error);
        let handover = connector.hand_over().await.map_err(|error| error.to_string())?;
        let mut command = handover.command(&program("pg_dump", handover.major_version).await?);
        let draft = tempfile::NamedTempFile::new_in(self.path.parent().unwrap_or(Path::new("."))).map_err(problem)?;
        let is_plain = self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql"));
        command.args([if is_plain { "--format=plain" } else { "--format=custom" }, "--lock-wait-timeout=30s"]);
        command.arg("--encoding=UTF8").arg("--file").arg(draft.path());
        // Only in quotes is a name not a pattern.
        let exact = |table: &Name| {
            let parts =
                table.schema.iter().chain([&table.name]).map(|part| format!("\"{}\"", part.replace('"', "\"\"")));
            format!("--table={}", parts.collect::<Vec<_>>().join("."))
        };
        command.args(self.table.iter().map(exact));
        follow(command, "pg_dump", report).await?;
        draft.persist(&self.path).map(drop).map_err(|error| problem(error.error))
    }
}

impl Restore {
    /// In one transaction.
    pub(crate) async fn run(
        &self,
        _: WritePermit,
        connector: &Connector,
        report: impl Fn(String),
    ) -> Result<(), String> {
        let handover = connector.hand_over().await.map_err(|error| error.to_string())?;
        let mut command = handover.command(&program("pg_restore", handover.major_version).await?);
        command.arg("--single-transaction");
        command.args(["--clean", "--if-exists"].iter().filter(|_| self.replaces));
        command.args(["--no-owner", "--no-privileges"].iter().filter(|_| !self.keeps_owners));
        command.arg("--").arg(&self.path);
        follow(command, "pg_restore", report).await.map_err(|why| match why {
            _ if why.contains("text format dump") => {
                "This dump is plain SQL. Open it in the editor and run it.".to_owned()
            }
            _ if why.contains("unsupported version") => {
                "A newer pg_dump made this file. Install the client programs of that version.".to_owned()
            }
            why => why,
        })
    }
}

async fn program(name: &str, server: u32) -> Result<PathBuf, String> {
    let mut found = Vec::new();
    for path in ide99_cluster::client_programs(name) {
        let Ok(output) = Command::new(&path).arg("--version").kill_on_drop(true).output().await else { continue };
        let words = String::from_utf8_lossy(&output.stdout);
        let major = words.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok());
        found.extend(major.map(|major| (major, path)));
    }
    choose(name, found, server)
}

/// The oldest that will do, since what a newer one writes may not run on this server.
fn choose(name: &str, mut found: Vec<(u32, PathBuf)>, server: u32) -> Result<PathBuf, String> {
    let install = format!("Install PostgreSQL's client programs, version {server} or later.");
    found.sort_by_key(|(major, _)| *major);
    match (found.iter().find(|(major, _)| *major >= server), found.last()) {
        (Some((_, path)), _) => Ok(path.clone()),
        (None, Some((major, _))) => Err(format!("{name} {major} is too old for this server. {install}")),
        (None, None) => Err(format!("{name} was not found. {install}")),
    }
}

/// Dropping the future ends the program.
async fn follow(mut command: Command, name: &str, report: impl Fn(String)) -> Result<(), String> {
    command.env("LC_ALL", "C").env("PGCLIENTENCODING", "UTF8");
    let starting = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let mut child = starting.map_err(|error| format!("{name} cannot be started: {error}"))?;
    let (mut last, prefix) = (VecDeque::new(), format!("{name}: "));
    if let Some(mut lines) = child.stderr.take().map(|stderr| BufReader::new(stderr).split(b'\n')) {
        while let Ok(Some(line)) = lines.next_segment().await {
            let line = String::from_utf8_lossy(&line);
            let line = ide99_core::clip(&mask_passwords(line.trim().trim_start_matches(&prefix)), 400).into_owned();
            report(line.clone());
            last.drain(..last.len().saturating_sub(LAST_WORDS));
            last.push_back(line);
        }
    }
    let status = child.wait().await.map_err(|error| format!("{name}: {error}"))?;
    let from_error: Vec<_> = last.into_iter().skip_while(|line| !line.starts_with("error")).take(4).collect();
    match from_error.join("\n") {
        _ if status.success() => Ok(()),
        why if why.is_empty() => Err(format!("{name} failed ({status}).")),
        why => Err(format!("{name}: {why}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_program_that_will_do_is_taken_and_the_lack_of_one_is_explained() {
        let chosen = |majors: &[u32]| {
            choose("pg_dump", majors.iter().map(|major| (*major, major.to_string().into())).collect(), 15)
        };
        assert_eq!(chosen(&[18, 13, 16]), Ok("16".into()));
        assert!(chosen(&[13, 14]).unwrap_err().starts_with("pg_dump 14 is too old"));
        assert!(
            chosen(&[]).unwrap_err().ends_with("not found. Install PostgreSQL's client programs, version 15 or later.")
        );
    }
}
