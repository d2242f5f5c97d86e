//! What a statement's keywords say. The driver passes on neither the command tag nor the transaction status.

use ide99_core::sql::{Lexemes, Phrase};
use ide99_core::{ErrorCode, Failure};

use super::Transaction;

const QUERIES: [&str; 7] = ["select", "values", "table", "insert", "update", "delete", "merge"];
const MODIFIERS: [&str; 10] =
    ["or", "replace", "unique", "temp", "temporary", "unlogged", "global", "local", "recursive", "constraint"];
const TWO_WORD_OBJECTS: [&str; 5] = ["materialized", "foreign", "event", "default", "access"];

pub(super) struct Command {
    /// The tag without its count.
    pub name: String,
    pub control: Option<Control>,
    pub copies: Option<Stream>,
    selects_into: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    In,
    Out,
}

/// The only statements that move a session into or out of a transaction: a procedure cannot leave one open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Control {
    Begin,
    Commit { chain: bool },
    Rollback { chain: bool },
    RollbackToSavepoint,
}

impl Control {
    /// The state once the statement has succeeded.
    pub(super) fn leaves(self) -> Transaction {
        match self {
            Self::Commit { chain: false } | Self::Rollback { chain: false } => Transaction::Idle,
            Self::Begin | Self::RollbackToSavepoint | Self::Commit { .. } | Self::Rollback { .. } => Transaction::Open,
        }
    }
}

impl Command {
    pub(super) fn read(sql: &str) -> Result<Self, Failure> {
        if sql.contains('\0') {
            return Err(Failure::new(ErrorCode::Refused, "SQL cannot contain a NUL character. Nothing ran."));
        }
        let lexemes = Lexemes::new(sql);
        let phrase = lexemes.phrase();
        let name = name(phrase).to_ascii_uppercase();
        Ok(Self {
            selects_into: name == "SELECT" && phrase.has("into"),
            name,
            control: control(phrase),
            copies: copies(phrase),
        })
    }

    pub(super) fn counts_rows(&self) -> bool {
        matches!(self.name.as_str(), "SELECT" | "INSERT" | "UPDATE" | "DELETE" | "MERGE" | "COPY" | "FETCH" | "MOVE")
    }

    pub(super) fn changes_catalog(&self) -> bool {
        let verb = self.name.split(' ').next().unwrap_or_default();
        matches!(verb, "CREATE" | "ALTER" | "DROP" | "IMPORT" | "DO" | "CALL" | "COMMENT" | "REFRESH")
            || self.selects_into
    }

    pub(super) fn tag(&self, rows: Option<u64>) -> String {
        rows.map_or_else(|| self.name.clone(), |rows| format!("{} {rows}", self.name))
    }
}

fn copies(phrase: Phrase<'_>) -> Option<Stream> {
    let copy = phrase.strip("copy")?;
    let is_standard =
        |direction| copy.following(direction).is_some_and(|end| matches!(end.word(0), "stdin" | "stdout"));
    is_standard("from").then_some(Stream::In).or(is_standard("to").then_some(Stream::Out))
}

fn control(phrase: Phrase<'_>) -> Option<Control> {
    let chain = phrase.has("and chain");
    match (phrase.word(0), phrase.word(1)) {
        ("commit" | "rollback", "prepared") => None,
        ("begin" | "start", _) => Some(Control::Begin),
        ("commit" | "end", _) => Some(Control::Commit { chain }),
        ("prepare", "transaction") if phrase.string(2).is_some() => Some(Control::Commit { chain }),
        ("rollback", _) if phrase.has("to") => Some(Control::RollbackToSavepoint),
        ("rollback" | "abort", _) => Some(Control::Rollback { chain }),
        _ => None,
    }
}

fn name(phrase: Phrase<'_>) -> String {
    let mut rest = phrase.outer().skip(1).map(|at| phrase.word(at));
    match phrase.word(0) {
        "select" | "values" | "table" | "(" => "select".to_owned(),
        "with" => match rest.find(|word| QUERIES.contains(word)) {
            Some(verb @ ("insert" | "update" | "delete" | "merge")) => verb.to_owned(),
            _ => "select".to_owned(),
        },
        "end" => "commit".to_owned(),
        "abort" => "rollback".to_owned(),
        verb @ ("truncate" | "lock") => format!("{verb} table"),
        verb @ ("create" | "alter" | "drop" | "refresh" | "start" | "discard") => {
            let mut object = rest.filter(|word| !MODIFIERS.contains(word));
            let first = object.next().unwrap_or_default();
            let second = object.next().filter(|_| TWO_WORD_OBJECTS.contains(&first));
            [verb, first].into_iter().chain(second).collect::<Vec<_>>().join(" ")
        }
        verb => verb.to_owned(),
    }
}
