//! Checks the whole log: the chain, and that every write follows a person's approval.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use crate::chain::{GENESIS, hash};
use crate::record::VERSION;
use crate::{Decision, Error, Event, Outcome, Record, files};

/// Something to say about one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub file: PathBuf,
    /// From 1, within `file`.
    pub line: u64,
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}: {}", self.file.display(), self.line, self.message)
    }
}

/// What [`verify`] found, up to the first failure.
#[derive(Debug, Default)]
pub struct Verification {
    pub failure: Option<Finding>,
    /// Crashes, outages and gaps that the log itself reports. They do not fail it.
    pub notes: Vec<Finding>,
    pub lines: u64,
    pub calls: u64,
    pub approved_writes: u64,
    /// Allowed calls with no outcome line yet.
    pub open_calls: u64,
    /// The last line's hash. Kept elsewhere, it later shows that nothing up to that line has changed.
    pub head: String,
    /// Whether a line has the hash that `verify` was asked to look for.
    pub anchor_found: bool,
}

/// Reads every file of the log once. A log that does not exist is an error.
pub fn verify(path: &Path, anchor: Option<&str>) -> Result<Verification, Error> {
    let (rotated, current) = files::snapshot(path).map_err(Error::reading(path))?;
    if rotated.is_empty() && current.is_none() {
        return Err(Error::reading(path)(io::Error::other("it does not exist")));
    }
    let mut checker = Checker { anchor, ..Checker::default() };
    checker.result.head = GENESIS.to_owned();
    let rotated = rotated.iter().map(|path| (path.as_path(), File::open(path)));
    for (path, file) in rotated.chain(current.map(|file| (path, Ok(file)))) {
        file.and_then(|file| checker.check_file(path, file)).map_err(Error::reading(path))?;
        if checker.result.failure.is_some() {
            return Ok(checker.result);
        }
    }
    Ok(checker.finish())
}

#[derive(Default)]
struct Checker<'a> {
    result: Verification,
    anchor: Option<&'a str>,
    /// Allowed calls that have not ended, each with a digest of what was allowed.
    open: HashMap<String, String>,
    /// The first of the unreadable lines just passed. Only a `repaired` line excuses them.
    unreadable: Option<Finding>,
    ends_mid_line: bool,
    /// The log says that earlier lines are gone, and with them perhaps a call's decision.
    has_gap: bool,
}

impl Checker<'_> {
    fn check_file(&mut self, path: &Path, file: File) -> io::Result<()> {
        let mut reader = BufReader::with_capacity(1 << 16, file);
        let (mut bytes, mut number) = (Vec::new(), 0);
        while self.result.failure.is_none() && reader.read_until(b'\n', &mut bytes)? > 0 {
            number += 1;
            let at = |message: &str| Finding { file: path.to_owned(), line: number, message: message.to_owned() };
            self.ends_mid_line = bytes.pop_if(|byte| *byte == b'\n').is_none();
            self.result.failure = self.check_line(&bytes, &at).err();
            self.result.lines += 1;
            self.result.head = hash(&bytes);
            self.result.anchor_found |=
                self.anchor.is_some_and(|anchor| anchor.eq_ignore_ascii_case(&self.result.head));
            bytes.clear();
        }
        Ok(())
    }

    fn check_line(&mut self, line: &[u8], at: &dyn Fn(&str) -> Finding) -> Result<(), Finding> {
        if line.ends_with(b"\r") || line.starts_with("\u{feff}".as_bytes()) {
            return Err(at("the file was saved with a byte order mark or CRLF line ends, which changes every hash"));
        }
        let Some(record) = Record::parse(line) else {
            self.unreadable.get_or_insert_with(|| at("this is not an audit record"));
            return Ok(());
        };
        if record.v > VERSION {
            return Err(at(&format!("this line has format {}, which needs a newer ide99", record.v)));
        }
        match self.unreadable.take() {
            Some(torn) if record.event == Event::Repaired => {
                self.result.notes.push(Finding { message: "a crash cut this line short".to_owned(), ..torn });
            }
            Some(unreadable) => return Err(unreadable),
            None => {}
        }
        if record.prev != self.result.head {
            if self.result.lines > 0 || record.event != Event::Rotated {
                return Err(at("the chain breaks: the line before was changed, or lines were removed or added here"));
            }
            self.has_gap = true;
            self.result.notes.push(at("the log starts here; the files before it are elsewhere"));
        }
        match record.event {
            Event::Decision | Event::Outcome => return self.check_call(&record, at),
            Event::Restarted | Event::Resumed => {
                self.has_gap |= record.event == Event::Restarted;
                self.result.notes.push(at(&record.summary()));
            }
            Event::Preview | Event::Trust | Event::Distrust | Event::Repaired | Event::Rotated | Event::Other => {}
        }
        Ok(())
    }

    fn check_call(&mut self, record: &Record, at: &dyn Fn(&str) -> Finding) -> Result<(), Finding> {
        let (Some(id), Some(tool), Some(tier), Some(decision)) =
            (&record.call_id, &record.tool, &record.tier, record.decision)
        else {
            return Err(at("call_id, tool, tier or decision is missing"));
        };
        let writes = tier != "read" && decision == Decision::Allow;
        if writes && record.decided_by.as_deref() != Some("person") {
            return Err(at(&format!("{tool} was allowed at tier {tier} without a person's approval")));
        }
        let arguments = record.arguments.as_deref().map_or("", |arguments| arguments.get());
        let connection = record.connection.as_deref().unwrap_or_default();
        let digest = hash(format!("{tool}\n{tier}\n{arguments}\n{connection}").as_bytes());
        if record.event == Event::Decision {
            self.result.calls += 1;
            self.result.approved_writes += u64::from(writes);
            if record.opens_a_call() && self.open.insert(id.clone(), digest).is_some() {
                return Err(at(&format!("call {id} was allowed twice")));
            }
            return Ok(());
        }
        match self.open.remove(id) {
            Some(allowed) if allowed == digest => {}
            Some(_) => {
                return Err(at(&format!(
                    "call {id} ran with another tool, tier, connection or arguments than were allowed"
                )));
            }
            None if self.has_gap => self.result.notes.push(at("this call's decision is in the missing part")),
            None => return Err(at(&format!("call {id} ran with no decision that allows it"))),
        }
        // Its next decision is of the same call.
        let is_judged_anew =
            record.outcome == Some(Outcome::Cancelled) && record.error.as_deref() == Some("impact_changed");
        self.result.calls = self.result.calls.saturating_sub(u64::from(is_judged_anew && !writes));
        if writes && record.outcome == Some(Outcome::Unknown) {
            self.result.notes.push(at(&format!("whether this {tool} took effect is unknown")));
        }
        Ok(())
    }

    fn finish(mut self) -> Verification {
        match self.unreadable {
            Some(torn) if self.ends_mid_line => {
                let message = "the last line is incomplete: it is being written, or a crash cut it short".to_owned();
                self.result.notes.push(Finding { message, ..torn });
            }
            unreadable => self.result.failure = unreadable,
        }
        self.result.open_calls = self.open.len() as u64;
        self.result
    }
}
