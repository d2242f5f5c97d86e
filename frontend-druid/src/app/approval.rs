//! The approval dialog's own state: what was typed, how far it is scrolled, and which buttons look ready.
//!
//! The core checks every answer again. Nothing here can let a call through.

use std::time::{Duration, Instant};

use ide99_core::{Answer, CallId, Dialog, PersonEvent, PromptId, Tier};

use super::{Action, Area, Field};
use crate::editor::buffer::Buffer;
use crate::editor::syntax::Listing;
use crate::keys::{Chord, Key};
use crate::scroll::Scroll;

/// Questions that left the screen and may come back, as after `approval_timeout`.
const REMEMBERED: usize = 8;
/// Longer than a typist stops within a sentence.
pub(crate) const PAUSE: Duration = Duration::from_millis(1_500);

pub(crate) const ANSWERS: [(Answer, &str); 4] = [
    (Answer::AllowOnce, "Alt+1"),
    (Answer::AllowReadOnlySession, "Alt+2"),
    (Answer::AllowConfirmEach, "Alt+3"),
    (Answer::Deny, "Esc"),
];

pub(crate) const TRUST: &str = "Alt+4";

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

    /// The limit on rows, if one was typed, or `Err` if what was typed is no number.
    pub(crate) fn typed_limit(&self) -> Result<Option<u64>, ()> {
        let digits: String = self.row_limit.text().chars().filter(|c| !c.is_whitespace() && *c != ',').collect();
        if digits.is_empty() { Ok(None) } else { digits.parse().map(Some).map_err(drop) }
    }

    pub(crate) fn is_armed(&self) -> bool {
        self.dialog.caller_waits && self.armed == Some(self.dialog.prompt)
    }

    pub(crate) fn is_ready(&self, answer: Answer) -> bool {
        let armed = self.is_armed();
        match answer {
            Answer::Deny => true,
            Answer::AllowReadOnlySession if self.dialog.tier > Tier::Read => armed,
            _ => armed && self.name_matches() && self.typed_limit().is_ok(),
        }
    }

    pub(crate) fn answer_for(&self, chord: &Chord) -> Option<Action> {
        if chord.is(TRUST) && !chord.repeat {
            return Some(Action::Trust(self.dialog.prompt));
        }
        let (answer, _) = ANSWERS.iter().find(|(_, keys)| chord.is(keys) && !chord.repeat)?;
        Some(Action::Answer(self.dialog.prompt, *answer))
    }

    pub(super) fn answer(&self, prompt: PromptId, answer: Answer) -> Vec<PersonEvent> {
        if prompt != self.dialog.prompt || !self.is_ready(answer) {
            return Vec::new();
        }
        // Sent with every answer, so that a limit typed for an answer that came too early does not linger.
        let rows = self.typed_limit().ok().flatten();
        let (typed_name, note) = (self.typed_name.text(), self.note.text());
        vec![PersonEvent::LimitChosen { prompt, rows }, PersonEvent::Answered { prompt, answer, typed_name, note }]
    }
}

/// Never the note: words still being typed for the editor must not reach the agent.
fn first_focus(dialog: &Dialog) -> Action {
    Action::Focus(if dialog.name_to_type.is_some() { Area::Field(Field::TypedName) } else { Area::ApprovalSql })
}

#[derive(Default)]
pub(crate) struct Approvals {
    /// The dialog that is up.
    pub current: Option<Approval>,
    /// The one that is not, because the person is typing or has set it aside.
    waiting: Option<Approval>,
    earlier: Vec<Approval>,
    set_aside: Option<CallId>,
    last_typed: Option<Instant>,
}

impl Approvals {
    /// Follows the core's dialog, and says whether it asks a question that was not seen before.
    pub(super) fn follow(&mut self, dialog: Option<Dialog>) -> bool {
        let was_up = self.current.is_some();
        self.earlier.extend(self.current.take().or(self.waiting.take()));
        let known = dialog.as_ref().and_then(|dialog| self.take(dialog.question));
        self.earlier.drain(..self.earlier.len().saturating_sub(REMEMBERED));
        let Some(dialog) = dialog else { return false };
        let is_new = known.is_none();
        let waits = self.set_aside == Some(dialog.question) || !was_up && self.is_typing(Instant::now());
        let place = if waits { &mut self.waiting } else { &mut self.current };
        place.insert(known.unwrap_or_else(|| Approval::new(dialog.clone()))).update(dialog);
        is_new
    }

    pub(crate) fn is_asking(&self) -> bool {
        self.current.is_some() || self.waiting.is_some()
    }

    /// For a key that went to a text. A command, such as running the statement, ends the sentence.
    pub(super) fn note_key(&mut self, chord: &Chord, now: Instant) {
        match chord.key {
            Key::Enter if chord.command => self.last_typed = None,
            Key::F(_) | Key::Escape => {}
            _ if chord.alt => {}
            _ => self.last_typed = Some(now),
        }
    }

    fn is_typing(&self, now: Instant) -> bool {
        self.last_typed.is_some_and(|typed| now.saturating_duration_since(typed) < PAUSE)
    }

    pub(super) fn waits_for_pause(&self) -> bool {
        self.waiting.as_ref().is_some_and(|waiting| self.set_aside != Some(waiting.dialog.question))
    }

    /// True if the dialog comes up.
    pub(crate) fn show_after_pause(&mut self, now: Instant) -> bool {
        let comes = self.waits_for_pause() && !self.is_typing(now);
        if comes {
            self.current = self.waiting.take();
        }
        comes
    }

    /// Brings the waiting dialog up, or sets aside the one that is, and then returns its prompt.
    pub(super) fn toggle(&mut self) -> Option<PromptId> {
        std::mem::swap(&mut self.current, &mut self.waiting);
        self.set_aside = self.waiting.as_ref().map(|aside| aside.dialog.question);
        let aside = self.waiting.as_mut()?;
        aside.armed = None;
        Some(aside.dialog.prompt)
    }

    fn take(&mut self, question: CallId) -> Option<Approval> {
        let index = self.earlier.iter().position(|approval| approval.dialog.question == question)?;
        Some(self.earlier.remove(index))
    }
}
