//! Versioned JSON files that are replaced whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Profile;

/// Why a profile file could not be read or written. The file itself is untouched.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is damaged and was kept as it is: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} was written by a newer ide99 (format {version}) and was kept as it is", path.display())]
    Newer { path: PathBuf, version: u64 },
    #[error("nothing was saved: {0}")]
    Invalid(String),
}

/// The contents of one profile file. A missing file is the default.
pub(crate) trait Document: Serialize + DeserializeOwned + Default {
    const FILE: &'static str;
    const VERSION: u64 = 1;
    /// A file that people edit stays in place for them to mend. Any other is moved aside, so that new work is saved.
    const HAND_EDITED: bool;

    /// What is wrong with well-formed contents.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// The values that a key may have, where its type does not say.
    fn allowed(_key: &str) -> Option<String> {
        None
    }
}

impl Profile {
    pub(crate) fn load<D: Document>(&self) -> Result<D, Error> {
        self.load_from(D::FILE)
    }

    pub(crate) fn load_from<D: Document>(&self, file: &str) -> Result<D, Error> {
        let path = self.dir.join(file);
        let damaged = |cause: String| Error::Damaged { path: path.clone(), cause };
        let text = match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(D::default()),
            Err(cause) if cause.kind() == io::ErrorKind::InvalidData => return Err(damaged("it is not UTF-8".into())),
            Err(cause) => return Err(Error::Io { path, cause }),
        };
        // The parser counts only line feeds as ends of lines.
        let text = &text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        if text.trim().is_empty() {
            return Ok(D::default());
        }
        let mut fields: Map<String, Value> = serde_json::from_str(text).map_err(|e| damaged(syntax_error(text, &e)))?;
        match fields.shift_remove("version").map(|version| version.as_u64()) {
            Some(Some(version)) if version > D::VERSION => return Err(Error::Newer { path, version }),
            Some(None) => return Err(damaged("\"version\" must be a whole number".into())),
            Some(Some(_)) | None => {}
        }
        let document: D = serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
            let key = error.path().to_string();
            damaged(D::allowed(&key).map_or_else(|| error.to_string(), |allowed| format!("{key} must be {allowed}")))
        })?;
        document.check().map_err(damaged)?;
        Ok(document)
    }

    pub(crate) fn save<D: Document>(&self, document: &D) -> Result<(), Error> {
        self.save_as(D::FILE, document)
    }

    pub(crate) fn save_as<D: Document>(&self, file: &str, document: &D) -> Result<(), Error> {
        #[derive(Serialize)]
        struct Versioned<'a, D> {
            version: u64,
            #[serde(flatten)]
            document: &'a D,
        }

        document.check().map_err(Error::Invalid)?;
        let path = self.dir.join(file);
        let io_error = |cause| Error::Io { path: path.clone(), cause };
        // Checked now rather than remembered: the file may have been edited since it was loaded.
        match self.load_from::<D>(file) {
            Ok(_) => {}
            Err(Error::Damaged { .. }) if !D::HAND_EDITED => move_aside(&path).map_err(io_error)?,
            Err(error) => return Err(error),
        }
        let mut bytes =
            serde_json::to_vec_pretty(&Versioned { version: D::VERSION, document }).map_err(|e| io_error(e.into()))?;
        bytes.push(b'\n');
        self.ensure_dir().map_err(io_error)?;
        replace(&path, false, |file| file.write_all(&bytes)).map_err(io_error)
    }
}

fn syntax_error(text: &str, error: &serde_json::Error) -> String {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    if rest.starts_with(['/', '#']) {
        format!("line {} has a comment, which JSON does not allow", error.line())
    } else {
        error.to_string()
    }
}

fn move_aside(path: &Path) -> io::Result<()> {
    let free = (1..=u32::MAX).map(|n| path.with_extension(format!("json.damaged-{n}"))).find(|name| !name.exists());
    fs::rename(path, free.ok_or(io::ErrorKind::AlreadyExists)?)
}

/// Replaces one of the person's own files whole or not at all, keeping its permissions. A new file is owner-only.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    replace(path, true, write)
}

fn replace(path: &Path, keep_mode: bool, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Dotfile managers keep such files as links; the link must survive.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
    if keep_mode && let Ok(old) = fs::metadata(&path) {
        if old.permissions().readonly() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    let mut buffered = io::BufWriter::new(draft.as_file_mut());
    write(&mut buffered)?;
    buffered.into_inner()?.sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

/// Reads one of `choices` by name, in any letter case.
pub(crate) fn choice<'de, T: Copy, D: serde::Deserializer<'de>>(
    input: D,
    choices: &[(&str, T)],
) -> Result<T, D::Error> {
    let typed = <Value as serde::Deserialize>::deserialize(input)?;
    let found = choices.iter().find(|(name, _)| typed.as_str().is_some_and(|it| name.eq_ignore_ascii_case(it.trim())));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        serde::de::Error::custom(format!("{typed} is not one of {}", names.join(", ")))
    })
}
