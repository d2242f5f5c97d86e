//! What a statement's keywords say. The driver passes on neither the command tag nor the transaction status.

use ide99_core::sql::{TokenKind, lex};
use ide99_core::{ErrorCode, Failure};

use super::Transaction;

const QUERIES: [&str; 8] = ["SELECT", "VALUES", "TABLE", "INSERT", "UPDATE", "DELETE", "MERGE", "("];
const MODIFIERS: [&str; 10] =
    ["OR", "REPLACE", "UNIQUE", "TEMP", "TEMPORARY", "UNLOGGED", "GLOBAL", "LOCAL", "RECURSIVE", "CONSTRAINT"];
const TWO_WORD_OBJECTS: [&str; 5] = ["MATERIALIZED", "FOREIGN", "EVENT", "DEFAULT", "ACCESS"];

pub(super) struct Command {
    /// The tag without its count.
    pub name: String,
    pub control: Option<Control>,
    pub copies: Option<Stream>,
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
        let words = outer_words(sql);
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let first = words.first().copied().unwrap_or_default();
        let standard_stream = |direction| {
            first == "COPY"
                && words.windows(2).any(|pair| pair[0] == direction && matches!(pair[1], "STDIN" | "STDOUT"))
        };
        let copies = standard_stream("FROM").then_some(Stream::In).or(standard_stream("TO").then_some(Stream::Out));
        Ok(Self { name: name(&words), control: control(&words), copies })
    }

    pub(super) fn counts_rows(&self) -> bool {
        matches!(self.name.as_str(), "SELECT" | "INSERT" | "UPDATE" | "DELETE" | "MERGE" | "COPY" | "FETCH" | "MOVE")
    }

    pub(super) fn changes_catalog(&self) -> bool {
        let verb = self.name.split(' ').next().unwrap_or_default();
        matches!(verb, "CREATE" | "ALTER" | "DROP" | "IMPORT" | "DO" | "CALL" | "COMMIT")
    }
}

/// The keywords outside parentheses, in upper case. Any other token is an empty word, and a leading `(` is kept.
fn outer_words(sql: &str) -> Vec<String> {
    let mut depth = 0usize;
    let mut words = Vec::new();
    for token in lex(sql).filter(|token| !token.is_trivia()) {
        match &sql[token.start..token.end] {
            "(" => {
                words.extend(words.is_empty().then(|| "(".to_owned()));
                depth += 1;
            }
            ")" => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            word if token.kind == TokenKind::Word => words.push(word.to_ascii_uppercase()),
            _ => words.push(String::new()),
        }
    }
    words
}

fn control(words: &[&str]) -> Option<Control> {
    let chain = words.windows(2).any(|pair| pair == ["AND", "CHAIN"]);
    match words {
        ["COMMIT" | "ROLLBACK", "PREPARED", ..] => None,
        ["BEGIN" | "START", ..] => Some(Control::Begin),
        ["COMMIT" | "END", ..] | ["PREPARE", "TRANSACTION", "", ..] => Some(Control::Commit { chain }),
        ["ROLLBACK", ..] if words.contains(&"TO") => Some(Control::RollbackToSavepoint),
        ["ROLLBACK" | "ABORT", ..] => Some(Control::Rollback { chain }),
        _ => None,
    }
}

fn name(words: &[&str]) -> String {
    match words {
        ["SELECT" | "VALUES" | "TABLE" | "(", ..] => "SELECT".to_owned(),
        ["WITH", rest @ ..] => name(&[rest.iter().copied().find(|word| QUERIES.contains(word)).unwrap_or("SELECT")]),
        ["END", ..] => "COMMIT".to_owned(),
        ["ABORT", ..] => "ROLLBACK".to_owned(),
        [verb @ ("TRUNCATE" | "LOCK"), ..] => format!("{verb} TABLE"),
        [verb @ ("CREATE" | "ALTER" | "DROP" | "REFRESH" | "START" | "DISCARD"), rest @ ..] => {
            let mut object = rest.iter().copied().filter(|word| !MODIFIERS.contains(word));
            let first = object.next().unwrap_or_default();
            let second = object.next().filter(|_| TWO_WORD_OBJECTS.contains(&first));
            [*verb, first].into_iter().chain(second).collect::<Vec<_>>().join(" ")
        }
        _ => words.first().copied().unwrap_or_default().to_owned(),
    }
}
