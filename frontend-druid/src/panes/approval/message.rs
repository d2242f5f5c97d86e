//! The dialog's buttons, fields and keys.

use ide99_core::{Answer, CallId, PromptId};

pub(super) const ANSWERS: [(Answer, &str); 4] = [
    (Answer::AllowOnce, "Alt+1"),
    (Answer::AllowReadOnlySession, "Alt+2"),
    (Answer::AllowConfirmEach, "Alt+3"),
    (Answer::Deny, "Esc"),
];
pub(super) const TRUST: &str = "Alt+4";
pub(super) const DENY_ALL: &str = "Shift+Esc";
pub(super) const ASIDE: &str = "F8";

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    Answer(PromptId, Answer),
    /// Trusts the functions that the dialog names.
    Trust(PromptId),
    DenyAll,
    /// Sets the dialog aside, or brings it back.
    Toggle,
    /// The prompt has been on screen for long enough.
    Arm(PromptId),
}

#[derive(Debug, PartialEq)]
pub(super) enum Input {
    Sql,
    Facts,
    TypedName,
    RowLimit,
    Note,
}

/// With its question, so that the focus never passes from one question's note to the next one's.
#[derive(Debug, PartialEq)]
pub(super) struct Part(pub CallId, pub Input);
