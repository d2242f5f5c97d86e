//! Finds PostgreSQL's programs, which most packages keep off PATH.

use std::env;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Directories whose entries are installations, each with the start of those entries' names.
const LAYOUTS: &[(&str, &str)] = &[
    ("/usr/lib/postgresql", ""),                          // Debian, Ubuntu
    ("/usr", "pgsql-"),                                   // the PostgreSQL project's RPMs
    ("/usr/lib64/pgsql", "postgresql"),                   // Fedora
    ("/usr/lib", "postgresql"),                           // openSUSE
    ("/usr/local", "pgsql"),                              // built from source
    ("/opt/homebrew/opt", "postgresql"),                  // Homebrew on Apple silicon
    ("/usr/local/opt", "postgresql"),                     // Homebrew on Intel
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),     // Homebrew on Linux
    ("/Applications/Postgres.app/Contents/Versions", ""), // Postgres.app
    ("/Library/PostgreSQL", ""),                          // the macOS installer
];

/// The chosen directory, else IDE99_PG_BIN, else PATH, else the newest installed version.
pub(crate) fn find(chosen: Option<PathBuf>) -> Result<PathBuf> {
    if let Some(dir) = chosen.or_else(|| env::var_os("IDE99_PG_BIN").filter(|dir| !dir.is_empty()).map(PathBuf::from)) {
        return if has_server(&dir) { Ok(std::path::absolute(dir)?) } else { Err(Error::WrongDirectory(dir)) };
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(|dir| dir.is_absolute())
        .map(behind_links)
        .find(|dir| has_server(dir))
        .or_else(|| newest(layouts()))
        .ok_or(Error::NotInstalled)
}

/// Every copy of a client program such as `pg_dump`: in IDE99_PG_BIN if that is set, else on PATH and in each installation.
pub fn client_programs(name: &str) -> Vec<PathBuf> {
    let dirs: Vec<_> = match env::var_os("IDE99_PG_BIN").filter(|dir| !dir.is_empty()) {
        Some(dir) => vec![dir.into()],
        None => {
            let path = env::var_os("PATH").unwrap_or_default();
            let on_path = env::split_paths(&path).filter(|dir| dir.is_absolute());
            installations(layouts()).map(|(_, dir)| dir).chain(on_path).collect()
        }
    };
    let program = |dir: PathBuf| dir.join(format!("{name}{}", env::consts::EXE_SUFFIX));
    dirs.into_iter().map(program).filter(|program| program.is_file()).collect()
}

fn layouts() -> impl Iterator<Item = (PathBuf, &'static str)> {
    let windows = env::var_os("ProgramFiles").map(|dir| (Path::new(&dir).join("PostgreSQL"), ""));
    LAYOUTS.iter().map(|(parent, prefix)| (PathBuf::from(parent), *prefix)).chain(windows)
}

/// Each with its major version.
fn installations<'a>(
    layouts: impl Iterator<Item = (PathBuf, &'a str)>,
) -> impl Iterator<Item = (Option<u32>, PathBuf)> {
    layouts.flat_map(|(parent, prefix)| {
        parent.read_dir().into_iter().flatten().flatten().filter_map(move |entry| {
            let name = entry.file_name().into_string().ok().filter(|name| name.starts_with(prefix))?;
            let major = name.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u32>().ok());
            Some((major, entry.path().join("bin")))
        })
    })
}

pub(crate) fn newest<'a>(layouts: impl Iterator<Item = (PathBuf, &'a str)>) -> Option<PathBuf> {
    installations(layouts).filter(|(_, dir)| has_server(dir)).max().map(|(_, dir)| dir)
}

/// PATH often has links to only some of an installation's programs.
fn behind_links(dir: PathBuf) -> PathBuf {
    dir.join("initdb").canonicalize().ok().and_then(|initdb| Some(initdb.parent()?.to_owned())).unwrap_or(dir)
}

/// Client-only packages ship `initdb` and `pg_ctl` without the server itself.
fn has_server(dir: &Path) -> bool {
    ["initdb", "pg_ctl", "psql", "postgres"]
        .iter()
        .all(|name| dir.join(format!("{name}{}", env::consts::EXE_SUFFIX)).is_file())
}
