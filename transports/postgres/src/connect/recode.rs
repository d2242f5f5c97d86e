//! Text for a SQL_ASCII database, which stores whatever bytes it was given and converts nothing.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// What follows a column's name in a row description.
const COLUMN_FACTS: usize = 18;

/// The encoding that `client_encoding` names. In one of several bytes a character, a quote could hide from the guard.
pub(super) fn encoding(name: &str) -> Option<&'static Encoding> {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    let label = match (name.strip_prefix("win"), name.strip_prefix("iso8859")) {
        _ if matches!(&*name, "" | "auto" | "utf8" | "unicode" | "sqlascii") => return Some(UTF_8),
        (Some("866"), _) => "ibm866".to_owned(),
        (Some(page), _) => format!("windows-{}", page.trim_start_matches("dows")),
        (_, Some(part)) => format!("iso-8859-{part}"),
        _ if name == "latin9" => "iso-8859-15".to_owned(),
        _ => name.replace("koi8", "koi8-"),
    };
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_single_byte())
}

/// Each column's name, and the facts after it.
pub(super) fn columns(body: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = body.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (name, after) = rest.split_at(rest.iter().position(|byte| *byte == 0)?);
        let facts;
        (facts, rest) = after[1..].split_at_checked(COLUMN_FACTS)?;
        Some((name, facts))
    })
}

/// The message's body with its text as UTF-8. `None` if it has no text, or is malformed.
pub(super) fn from_server(tag: u8, body: &[u8], encoding: &'static Encoding) -> Option<Vec<u8>> {
    let decode = |bytes| encoding.decode_without_bom_handling(bytes).0;
    let mut out = body.get(..2).unwrap_or_default().to_vec();
    match tag {
        b'E' | b'N' | b'd' => return Some(decode(body).into_owned().into_bytes()),
        b'T' => columns(body).for_each(|(name, facts)| out.extend([decode(name).as_bytes(), b"\0", facts].concat())),
        b'D' => {
            let mut rest = body.get(2..)?;
            while let Some((length, after)) = rest.split_first_chunk() {
                let Ok(count) = usize::try_from(i32::from_be_bytes(*length)) else {
                    out.extend(length);
                    rest = after;
                    continue;
                };
                let cell;
                (cell, rest) = after.split_at_checked(count)?;
                let text = decode(cell);
                out.extend((text.len() as u32).to_be_bytes());
                out.extend(text.as_bytes());
            }
        }
        _ => return None,
    }
    Some(out)
}

/// The message with its SQL or data in the encoding. One that cannot be written in it becomes one that fails.
pub(super) fn to_server<'a>(tag: u8, body: &'a [u8], encoding: &'static Encoding) -> (u8, Cow<'a, [u8]>) {
    let after_nul =
        |from: usize| body[from..].iter().position(|byte| *byte == 0).map_or(body.len(), |at| from + at + 1);
    let text = match tag {
        b'Q' | b'd' => 0..body.len(),
        b'P' => after_nul(0)..after_nul(after_nul(0)),
        _ => return (tag, body.into()),
    };
    let written = String::from_utf8_lossy(&body[text.clone()]);
    let why = format!("a character cannot be written in {}", encoding.name());
    let (tag, encoded) = match encoding.encode(&written) {
        (encoded, _, false) => (tag, encoded),
        _ if tag == b'd' => (b'f', format!("{why}\0").into_bytes().into()),
        _ => (tag, format!("SELECT \"{why}\"\0").into_bytes().into()),
    };
    (tag, [&body[..text.start], &encoded, &body[text.end..]].concat().into())
}
