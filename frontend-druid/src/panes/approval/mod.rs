//! The approval dialog. The core checks every answer again, so nothing here can let a call through.

mod message;
mod own;
mod queue;
mod state;
#[cfg(test)]
mod tests;
mod view;

use std::time::{Duration, Instant};

use ide99_core::{ARMING_DELAY, Answer, PersonEvent};
use ide99_workbench::Job;

use self::message::{ASIDE, DENY_ALL, Input, Message, Part};
pub(super) use self::own::Reviews;
pub(super) use self::queue::Approvals;
use crate::keys::{Chord, Key};
use crate::pane::{Context, Effect, Event, Model, Pane, Request, Slot};
use crate::widgets::theme::S;
use crate::widgets::{Button, Command, Cut, Id, Look, Rect, Ui};

/// The core's clock starts a moment after ours, and a button must not look ready before it is.
const ARMING_MARGIN: Duration = Duration::from_millis(30);

impl Approvals {
    fn follow_core(&mut self, cx: &mut Context) {
        let (was_asking, needed_name) =
            (self.is_asking(), self.current.as_ref().map(|it| it.dialog.name_to_type.clone()));
        let is_new = self.follow(cx.model.agents.dialog.clone());
        // A queue of prompts calls for attention once.
        if is_new && !was_asking {
            cx.effect(Effect::Raise(true));
            cx.job(Job::Notify { title: cx.tr("approval-needed"), body: cx.tr("approval-notification") });
        } else if was_asking && !self.is_asking() {
            cx.effect(Effect::Raise(false));
        }
        if let Some(approval) =
            self.current.as_ref().filter(|it| needed_name.is_some_and(|name| name != it.dialog.name_to_type))
        {
            cx.focus(approval.first_focus());
        }
    }
}

impl Pane for Approvals {
    fn commands(&self) -> Vec<Command> {
        vec![
            Command::new("approval-toggle", Message::Toggle).keys(&[ASIDE]),
            Command::new("approval-deny-waiting", Message::DenyAll).keys(&[DENY_ALL]),
        ]
    }

    fn allows(&self, message: &Id, _: &Model) -> bool {
        message.get::<Message>().is_none() || self.is_asking()
    }

    fn is_harmless(&self, message: &Id) -> bool {
        matches!(message.get(), Some(Message::Answer(_, Answer::Deny) | Message::DenyAll))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        let events = match (message.get(), &mut self.current) {
            (Some(Message::Answer(prompt, answer)), Some(approval)) => approval.answer(*prompt, *answer),
            (Some(&Message::Trust(prompt)), Some(_)) => vec![PersonEvent::Trusted { prompt }],
            (Some(Message::Arm(prompt)), Some(approval)) => return approval.arm(*prompt),
            (Some(Message::DenyAll), _) => vec![PersonEvent::DeniedAll],
            (Some(Message::Toggle), _) => {
                self.toggle().map(|prompt| PersonEvent::SetAside { prompt }).into_iter().collect()
            }
            _ => return,
        };
        events.into_iter().for_each(|event| cx.person(event));
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Agents => self.follow_core(cx),
            Event::Typed(chord) if self.current.is_none() => self.note_key(chord, Instant::now()),
            _ => {}
        }
    }

    fn is_modal(&self) -> bool {
        self.current.is_some()
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        match self.current.as_ref().and_then(|approval| approval.answer_for(chord)) {
            Some(answer) => cx.send(answer),
            None if chord.is(DENY_ALL) => cx.send(Message::DenyAll),
            None if chord.is(ASIDE) && !chord.repeat => cx.send(Message::Toggle),
            // Enter never approves, whatever has the focus.
            None => return chord.key == Key::Enter || chord.alt,
        }
        true
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let (Some(Part(_, input)), Some(approval)) = (focus.get(), &mut self.current) else { return false };
        match input {
            Input::Sql => approval.sql_scroll.key(chord),
            Input::Facts => approval.facts_scroll.key(chord),
            Input::TypedName => approval.typed_name.field_key(chord, cx.clipboard),
            Input::RowLimit => approval.row_limit.field_key(chord, cx.clipboard),
            Input::Note => approval.note.field_key(chord, cx.clipboard),
        }
    }

    fn wants_tick(&self, _: &Model) -> bool {
        self.waits_for_pause()
    }

    fn tick(&mut self, now: Instant, cx: &mut Context) {
        if self.show_after_pause(now) {
            cx.ask(Request::Repaint);
        }
    }

    fn painted(&mut self, cx: &mut Context) {
        if let Some(prompt) = self.current.as_mut().and_then(|approval| approval.newly_shown()) {
            cx.person(PersonEvent::Shown { prompt });
            cx.effect(Effect::Later(ARMING_DELAY + ARMING_MARGIN, Id::new(Message::Arm(prompt))));
        }
    }

    fn title(&self, model: &Model) -> Option<String> {
        self.is_asking()
            .then(|| model.strings.get(if self.is_modal() { "approval-needed" } else { "approval-waiting" }))
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, _: &Model) {
        match (slot, self.is_asking(), &mut self.current) {
            (Slot::Modal, _, Some(approval)) => view::show(ui, *rect, approval),
            (Slot::Status, true, None) => {
                let label = format!("{} · {ASIDE}", ui.tr("approval-waiting"));
                ui.button_right(rect, Button::new(label, Message::Toggle).look(Look::Primary));
                rect.cut_right(S);
            }
            _ => {}
        }
    }
}
