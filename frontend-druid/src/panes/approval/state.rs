//! One question's own state: what was typed, how far it is scrolled, and which buttons look ready.

use ide99_core::{Answer, Dialog, PersonEvent, PromptId, Tier};

use super::message::{ANSWERS, Input, Message, Part, TRUST};
use crate::colouring::sql_listing;
use crate::keys::Chord;
use crate::widgets::editing::Buffer;
use crate::widgets::{Listing, Scroll};

pub(super) struct Approval {
    pub dialog: Dialog,
    pub listing: Listing,
    pub sql_scroll: Scroll,
    pub facts_scroll: Scroll,
    pub typed_name: Buffer,
    pub note: Buffer,
    pub row_limit: Buffer,
    shown: Option<PromptId>,
    armed: Option<PromptId>,
}

/// The limit on rows, if one was typed, or `Err` if what was typed is no number.
pub(super) fn typed_limit(field: &Buffer) -> Result<Option<u64>, ()> {
    let digits: String = field.text().chars().filter(|c| !c.is_whitespace() && *c != ',').collect();
    if digits.is_empty() { Ok(None) } else { digits.parse().map(Some).map_err(drop) }
}

impl Approval {
    pub(super) fn new(dialog: Dialog) -> Self {
        let request = &dialog.request;
        Self {
            listing: request.sql().map_or_else(|| Listing::json(request.logged_arguments()), sql_listing),
            sql_scroll: Scroll::default(),
            facts_scroll: Scroll::default(),
            typed_name: Buffer::default(),
            note: Buffer::default(),
            row_limit: Buffer::default(),
            shown: None,
            armed: None,
            dialog,
        }
    }

    pub(super) fn part(&self, input: Input) -> Part {
        Part(self.dialog.question, input)
    }

    /// Never the note: words still being typed for the editor must not reach the agent.
    pub(super) fn first_focus(&self) -> Part {
        self.part(if self.dialog.name_to_type.is_some() { Input::TypedName } else { Input::Sql })
    }

    pub(super) fn disarm(&mut self) {
        self.armed = None;
    }

    /// The prompt, the first time that it has been painted.
    pub(super) fn newly_shown(&mut self) -> Option<PromptId> {
        let prompt = self.dialog.prompt;
        (self.shown.replace(prompt) != Some(prompt)).then_some(prompt)
    }

    pub(super) fn arm(&mut self, prompt: PromptId) {
        if prompt == self.dialog.prompt {
            self.armed = Some(prompt);
        }
    }

    pub(super) fn name_matches(&self) -> bool {
        self.dialog.name_to_type.as_ref().is_none_or(|name| name.accepts(&self.typed_name.text()))
    }

    pub(super) fn typed_limit(&self) -> Result<Option<u64>, ()> {
        typed_limit(&self.row_limit)
    }

    pub(super) fn is_armed(&self) -> bool {
        self.dialog.caller_waits && self.armed == Some(self.dialog.prompt)
    }

    pub(super) fn is_ready(&self, answer: Answer) -> bool {
        let armed = self.is_armed();
        match answer {
            Answer::Deny => true,
            Answer::AllowReadOnlySession if self.dialog.tier > Tier::Read => armed,
            _ => armed && self.name_matches() && self.typed_limit().is_ok(),
        }
    }

    pub(super) fn answer_for(&self, chord: &Chord) -> Option<Message> {
        if chord.is(TRUST) && !chord.repeat {
            return Some(Message::Trust(self.dialog.prompt));
        }
        let (answer, _) = ANSWERS.iter().find(|(_, keys)| chord.is(keys) && !chord.repeat)?;
        Some(Message::Answer(self.dialog.prompt, *answer))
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
