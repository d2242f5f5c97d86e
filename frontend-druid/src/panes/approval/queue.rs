//! When a question comes on screen: not in mid-sentence, and not while it is set aside.

use std::time::{Duration, Instant};

use ide99_core::{CallId, Dialog, PromptId};

use super::state::Approval;
use crate::keys::{Chord, Key};

/// Questions that left the screen and may come back, as after `approval_timeout`.
const REMEMBERED: usize = 8;
/// Longer than a typist stops within a sentence.
pub(super) const PAUSE: Duration = Duration::from_millis(1_500);

#[derive(Default)]
pub(crate) struct Approvals {
    /// The dialog that is up.
    pub(super) current: Option<Approval>,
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
        let approval = place.insert(known.unwrap_or_else(|| Approval::new(dialog.clone())));
        approval.dialog = dialog;
        is_new
    }

    pub(super) fn is_asking(&self) -> bool {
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
    pub(super) fn show_after_pause(&mut self, now: Instant) -> bool {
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
        aside.disarm();
        Some(aside.dialog.prompt)
    }

    fn take(&mut self, question: CallId) -> Option<Approval> {
        let index = self.earlier.iter().position(|approval| approval.dialog.question == question)?;
        Some(self.earlier.remove(index))
    }
}
