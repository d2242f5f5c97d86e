//! `.sql` files as people have them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ide99_profile::replace_file;

const MOST_MIB: u64 = 32;

/// Where a tab's text is kept, and how it is written there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SqlFile {
    pub path: PathBuf,
    pub bom: bool,
    pub crlf: bool,
}

/// The text with plain line feeds and no byte-order mark, and how to write it back as it was.
pub(crate) fn read(path: PathBuf) -> io::Result<(SqlFile, String)> {
    let mut bytes = Vec::new();
    File::open(&path)?.take((MOST_MIB << 20) + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_MIB << 20 {
        return Err(io::Error::other(format!("the editor opens files of up to {MOST_MIB} MiB")));
    }
    let text = String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8; save it as UTF-8 first"))?;
    let file = SqlFile {
        path,
        bom: text.starts_with('\u{feff}'),
        crlf: text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')),
    };
    Ok((file, text.strip_prefix('\u{feff}').unwrap_or(&text).replace("\r\n", "\n")))
}

pub(crate) fn write(file: &SqlFile, text: &str) -> io::Result<()> {
    replace_file(&file.path, |out| {
        out.write_all(if file.bom { "\u{feff}".as_bytes() } else { &[] })?;
        if file.crlf { out.write_all(text.replace('\n', "\r\n").as_bytes()) } else { out.write_all(text.as_bytes()) }
    })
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
        for saved in ["select 'я'\nfrom t\n", "\u{feff}select 'я'\r\nfrom t\r\n", "select 'я'\r\nfrom t\r\n"] {
            std::fs::write(&path, saved).unwrap();
            let (file, text) = read(path.clone()).unwrap();
            assert_eq!(text, "select 'я'\nfrom t\n");
            write(&file, &text).unwrap();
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
