//! `.sql` files as people have them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ide99_profile::replace_file;
use sha2::{Digest, Sha256};

const MOST_MIB: u64 = 32;

/// Where a tab's text is kept, and how it is written there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SqlFile {
    pub path: PathBuf,
    pub bom: bool,
    pub crlf: bool,
    pub cr: bool,
    /// Of its bytes when they were last read or written.
    pub digest: Option<String>,
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    // Reading a pipe might never end.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take((MOST_MIB << 20) + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Of as much as is ever read.
fn digest(bytes: &[u8]) -> Option<String> {
    let bytes = &bytes[..bytes.len().min((MOST_MIB << 20) as usize + 1)];
    Some(Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect())
}

/// The text with plain line feeds and no byte-order mark, and how to write it back as it was.
pub(crate) fn read(path: PathBuf) -> io::Result<(SqlFile, String)> {
    let bytes = read_bytes(&path)?;
    if bytes.len() as u64 > MOST_MIB << 20 {
        return Err(io::Error::other(format!("the editor opens files of up to {MOST_MIB} MiB")));
    }
    let text = String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8; save it as UTF-8 first"))?;
    let file = SqlFile {
        path,
        bom: text.starts_with('\u{feff}'),
        crlf: text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')),
        cr: !text.contains('\n') && text.contains('\r'),
        digest: digest(text.as_bytes()),
    };
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text).replace(file.line_end(), "\n");
    Ok((file, text))
}

/// Whether writing the file would destroy something that was never read from it.
pub(crate) fn has_changed(file: &SqlFile) -> io::Result<bool> {
    match read_bytes(&file.path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        bytes => Ok(digest(&bytes?) != file.digest),
    }
}

/// Returns the file as it now is.
pub(crate) fn write(file: &SqlFile, text: &str) -> io::Result<SqlFile> {
    let mut text = text.replace('\n', file.line_end());
    text.insert_str(0, if file.bom { "\u{feff}" } else { "" });
    replace_file(&file.path, |out| out.write_all(text.as_bytes()))?;
    Ok(SqlFile { digest: digest(text.as_bytes()), ..file.clone() })
}

impl SqlFile {
    fn line_end(&self) -> &'static str {
        match (self.crlf, self.cr) {
            (true, _) => "\r\n",
            (_, true) => "\r",
            _ => "\n",
        }
    }
}

pub(crate) fn explain(path: &Path, error: &io::Error) -> String {
    format!("{}: {error}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_written_back_as_it_was() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("q.sql");
        for saved in [
            "select 'я'\nfrom t\n",
            "\u{feff}select 'я'\r\nfrom t\r\n",
            "select 'я'\r\nfrom t\r\n",
            "select 'я'\rfrom t\r",
        ] {
            std::fs::write(&path, saved).unwrap();
            let (file, text) = read(path.clone()).unwrap();
            assert_eq!(text, "select 'я'\nfrom t\n");
            assert_eq!(write(&file, &text).unwrap(), file);
            assert_eq!(std::fs::read_to_string(&path).unwrap(), saved);
        }
    }

    #[test]
    fn another_encoding_is_named_as_the_cause() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("q.sql"), b"\xff\xfes\0").unwrap();
        assert!(read(dir.path().join("q.sql")).unwrap_err().to_string().contains("not UTF-8"));
    }
}
