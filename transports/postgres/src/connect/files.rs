//! libpq's two files: `pg_service.conf` and `.pgpass`.

use std::path::{Path, PathBuf};

use super::spec::Options;
use super::{SpecError, keywords};

fn read(path: &Path) -> std::io::Result<String> {
    Ok(String::from_utf8_lossy(&std::fs::read(path)?).trim_start_matches('\u{feff}').to_owned())
}

/// The options of a service, from the first of `paths` that defines it.
pub(super) fn service(name: &str, paths: &[PathBuf]) -> Result<Options, SpecError> {
    for path in paths {
        let text = match read(path) {
            Ok(text) => text,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            Err(error) => return Err(SpecError::new(format!("cannot read {}: {error}", path.display()))),
        };
        let mut lines = (1..).zip(text.lines().map(str::trim));
        if !lines.any(|(_, line)| line.strip_prefix('[').and_then(|it| it.split(']').next()) == Some(name)) {
            continue;
        }
        let mut options = Options::new();
        for (number, line) in lines.take_while(|(_, line)| !line.starts_with('[')) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let (keyword, value) = line
                .split_once('=')
                .and_then(|(word, value)| Some((keywords::find(word.trim_end())?, value.trim_start())))
                .ok_or_else(|| SpecError::new(format!("line {number} of {} is not a known option", path.display())))?;
            options.entry(keyword).or_insert_with(|| value.to_owned());
        }
        return Ok(options);
    }
    let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    Err(SpecError::new(format!("the service \"{name}\" is not defined in {}", paths.join(" or "))))
}

pub(super) fn service_names(path: &Path) -> Result<Vec<String>, String> {
    let text = match read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| format!("cannot read {}: {error}", path.display()))?,
    };
    let name = |line: &str| Some(line.trim().strip_prefix('[')?.split_once(']')?.0.to_owned());
    Ok(text.lines().filter_map(name).collect())
}

/// The entries that name a host, without their passwords. One for any database leads to `postgres`.
pub(super) fn logins(path: &Path) -> Result<Vec<Options>, String> {
    let login = |mut line: &str| {
        let mut options = Options::from([("dbname", "postgres".to_owned())]);
        for keyword in ["host", "port", "dbname", "user"] {
            let (field, rest) = take_field(line);
            options.extend((!line.starts_with("*:")).then_some((keyword, field)));
            line = rest?;
        }
        options.contains_key("host").then_some(options)
    };
    Ok(read_passwords(path)?.lines().filter(|line| !line.starts_with('#')).filter_map(login).collect())
}

fn read_passwords(path: &Path) -> Result<String, String> {
    let Ok(metadata) = path.metadata() else { return Ok(String::new()) };
    if is_shared(&metadata) {
        return Err(format!("{} was ignored because others can read it (chmod 600 it)", path.display()));
    }
    read(path).map_err(|error| format!("{} was ignored: {error}", path.display()))
}

/// The password of the first line that matches host, port, database and user. The error says why the file was ignored.
pub(super) fn password(path: &Path, wanted: [&str; 4]) -> Result<Option<String>, String> {
    Ok(read_passwords(path)?.lines().filter(|line| !line.starts_with('#')).find_map(|mut line| {
        for wanted in wanted {
            let (field, rest) = take_field(line);
            if !line.starts_with("*:") && field != wanted {
                return None;
            }
            line = rest?;
        }
        Some(take_field(line).0)
    }))
}

fn take_field(line: &str) -> (String, Option<&str>) {
    let mut field = String::new();
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match c {
            ':' => return (field, Some(chars.as_str())),
            '\\' => field.push(chars.next().unwrap_or('\\')),
            c => field.push(c),
        }
    }
    (field, None)
}

#[cfg(unix)]
fn is_shared(metadata: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o077 != 0
}

#[cfg(not(unix))]
fn is_shared(_: &std::fs::Metadata) -> bool {
    false
}
