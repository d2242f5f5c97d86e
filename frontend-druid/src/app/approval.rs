//! The approval dialog's own state: what was typed, how far it is scrolled, and which buttons look ready.
//!
//! The core checks every answer again. Nothing here can let a call through.

use ide99_core::{Answer, CallId, Dialog, PersonEvent, PromptId, Tier};

use super::{Action, Area, Field};
use crate::editor::buffer::Buffer;
use crate::editor::syntax::Listing;
use crate::keys::Chord;
use crate::scroll::Scroll;

/// Questions that left the screen and may come back, as after `approval_timeout`.
const REMEMBERED: usize = 8;

pub(crate) const ANSWERS: [(Answer, &str); 4] = [
    (Answer::AllowOnce, "Alt+1"),
    (Answer::AllowReadOnlySession, "Alt+2"),
    (Answer::AllowConfirmEach, "Alt+3"),
    (Answer::Deny, "Esc"),
];

pub(crate) struct Approval {
    pub dialog: Dialog,
    pub listing: Listing,
    pub sql_scroll: Scroll,
    pub facts_scroll: Scroll,
    pub typed_name: Buffer,
    pub note: Buffer,
    pub row_limit: Buffer,
    pub focus: Action,
    shown: Option<PromptId>,
    armed: Option<PromptId>,
}

impl Approval {
    fn new(dialog: Dialog) -> Self {
        let request = &dialog.request;
        Self {
            listing: request.sql().map_or_else(|| Listing::json(request.logged_arguments()), Listing::sql),
            sql_scroll: Scroll::default(),
            facts_scroll: Scroll::default(),
            typed_name: Buffer::default(),
            note: Buffer::default(),
            row_limit: Buffer::default(),
            focus: first_focus(&dialog),
            shown: None,
            armed: None,
            dialog,
        }
    }

    fn update(&mut self, dialog: Dialog) {
        // A button that had the focus belonged to the old prompt.
        let stale = dialog.prompt != self.dialog.prompt && !matches!(self.focus, Action::Focus(_));
        if stale || dialog.name_to_type != self.dialog.name_to_type {
            self.focus = first_focus(&dialog);
        }
        self.dialog = dialog;
    }

    /// The prompt, the first time that it has been painted.
    pub(crate) fn newly_shown(&mut self) -> Option<PromptId> {
        let prompt = self.dialog.prompt;
        (self.shown.replace(prompt) != Some(prompt)).then_some(prompt)
    }

    pub(crate) fn arm(&mut self, prompt: PromptId) {
        if prompt == self.dialog.prompt {
            self.armed = Some(prompt);
        }
    }

    pub(crate) fn name_matches(&self) -> bool {
        self.dialog.name_to_type.as_ref().is_none_or(|name| name.accepts(&self.typed_name.text()))
    }

    /// The raised limit, if one was typed, or `Err` if what was typed is no number.
    pub(crate) fn raised_limit(&self) -> Result<Option<u64>, ()> {
        let digits: String = self.row_limit.text().chars().filter(|c| !c.is_whitespace() && *c != ',').collect();
        if digits.is_empty() { Ok(None) } else { digits.parse().map(Some).map_err(drop) }
    }

    pub(crate) fn is_ready(&self, answer: Answer) -> bool {
        let armed = self.dialog.caller_waits && self.armed == Some(self.dialog.prompt);
        match answer {
            Answer::Deny => true,
            Answer::AllowReadOnlySession if self.dialog.tier > Tier::Read => armed,
            _ => armed && self.name_matches() && self.raised_limit().is_ok(),
        }
    }

    pub(crate) fn answer_for(&self, chord: &Chord) -> Option<Action> {
        let (answer, _) = ANSWERS.iter().find(|(_, keys)| chord.is(keys) && !chord.repeat)?;
        Some(Action::Answer(self.dialog.prompt, *answer))
    }

    pub(super) fn answer(&self, prompt: PromptId, answer: Answer) -> Vec<PersonEvent> {
        if prompt != self.dialog.prompt || !self.is_ready(answer) {
            return Vec::new();
        }
        // Sent with every answer, so that a limit raised for an answer that came too early does not linger.
        let rows = self.raised_limit().ok().flatten().unwrap_or(0);
        let (typed_name, note) = (self.typed_name.text(), self.note.text());
        vec![PersonEvent::LimitRaised { prompt, rows }, PersonEvent::Answered { prompt, answer, typed_name, note }]
    }
}

/// Never the note: words still being typed for the editor must not reach the agent.
fn first_focus(dialog: &Dialog) -> Action {
    Action::Focus(if dialog.name_to_type.is_some() { Area::Field(Field::TypedName) } else { Area::ApprovalSql })
}

#[derive(Default)]
pub(crate) struct Approvals {
    pub current: Option<Approval>,
    earlier: Vec<Approval>,
}

impl Approvals {
    /// Follows the core's dialog, and says whether it asks a question that was not seen before.
    pub(super) fn follow(&mut self, dialog: Option<Dialog>) -> bool {
        self.earlier.extend(self.current.take());
        let known = dialog.as_ref().and_then(|dialog| self.take(dialog.question));
        self.earlier.drain(..self.earlier.len().saturating_sub(REMEMBERED));
        let Some(dialog) = dialog else { return false };
        let is_new = known.is_none();
        self.current.insert(known.unwrap_or_else(|| Approval::new(dialog.clone()))).update(dialog);
        is_new
    }

    fn take(&mut self, question: CallId) -> Option<Approval> {
        let index = self.earlier.iter().position(|approval| approval.dialog.question == question)?;
        Some(self.earlier.remove(index))
    }
}
