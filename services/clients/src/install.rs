use std::path::{Path, PathBuf};
use std::{fs, io};

use ide99_profile::replace_file;

use crate::{Client, Entry, Launch};

#[derive(Debug, PartialEq, Eq)]
pub enum Installed {
    Created,
    Updated { backup: PathBuf },
    Unchanged,
}

#[derive(Debug, thiserror::Error)]
#[error("{} was left as it is: {cause}", file.display())]
pub struct Declined {
    file: PathBuf,
    cause: String,
}

impl Client {
    /// Merges our entry into `file`, after copying that to a new backup.
    pub fn install(self, file: &Path, launch: &Launch) -> Result<Installed, Declined> {
        self.try_install(file, launch).map_err(|cause| Declined { file: file.to_owned(), cause: cause.to_string() })
    }

    /// Our entry in `file`, or why the file cannot be read.
    pub fn entry(self, file: &Path) -> Result<Option<Entry>, String> {
        match fs::read_to_string(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => self.entry_in(read.map_err(|error| error.to_string())?.trim_start_matches('\u{feff}')),
        }
    }

    fn try_install(self, file: &Path, launch: &Launch) -> io::Result<Installed> {
        let old = match fs::read_to_string(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            read => Some(read?),
        };
        let new = self.merge(old.as_deref().unwrap_or_default(), launch).map_err(io::Error::other)?;
        let installed = match old {
            Some(old) if old == new => return Ok(Installed::Unchanged),
            Some(_) if fs::metadata(file)?.permissions().readonly() => return Err(io::Error::other("it is read-only")),
            Some(old) => Installed::Updated { backup: back_up(file, &old)? },
            None => {
                file.parent().map_or(Ok(()), fs::create_dir_all)?;
                Installed::Created
            }
        };
        replace_file(file, |writer| writer.write_all(new.as_bytes()))?;
        Ok(installed)
    }
}

fn back_up(file: &Path, text: &str) -> io::Result<PathBuf> {
    let mut names = (1..=u32::MAX).map(|n| file.with_added_extension(format!("before-ide99-{n}")));
    let backup = names.find(|name| !name.exists()).ok_or(io::ErrorKind::AlreadyExists)?;
    replace_file(&backup, |writer| writer.write_all(text.as_bytes()))?;
    Ok(backup)
}
