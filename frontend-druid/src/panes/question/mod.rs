//! Questions to the person, one at a time.

use std::collections::VecDeque;

use crate::colouring::sql_listing;
use crate::keys::{Chord, Key};
use crate::pane::looks::sql_box;
use crate::pane::{Context, Event, Model, Pane, Question, Slot};
use crate::widgets::theme::{CONTROL, Font, M};
use crate::widgets::{Button, Cut, Id, Listing, Look, Rect, Scroll, Ui};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Choice {
    Yes,
    Other,
    No,
}

/// With its question's number, so that neither the focus nor a click passes from one question to the next.
#[derive(Debug, PartialEq)]
struct Answer(u64, Choice);

#[derive(Debug, PartialEq)]
struct Sql(u64);

struct Asked {
    number: u64,
    question: Question,
    listing: Option<Listing>,
    scroll: Scroll,
}

#[derive(Default)]
pub(super) struct Questions {
    /// The first is on show.
    waiting: VecDeque<Asked>,
    asked: u64,
}

impl Pane for Questions {
    fn hear(&mut self, event: &Event, _: &mut Context) {
        match event {
            Event::Ask(question) if self.waiting.iter().all(|known| known.question.yes != question.yes) => {
                self.asked += 1;
                let (question, listing) = (question.clone(), question.sql.as_deref().map(sql_listing));
                self.waiting.push_back(Asked { number: self.asked, question, listing, scroll: Scroll::default() });
            }
            Event::Withdraw(yes) => self.waiting.retain(|asked| asked.question.yes.1 != *yes),
            _ => {}
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        matches!(message.get(), Some(Answer(_, Choice::No)))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        let Some(Answer(number, choice)) = message.get() else { return };
        let Some(Asked { question, .. }) = self.waiting.pop_front_if(|asked| asked.number == *number) else { return };
        let then = match choice {
            Choice::Yes => Some(question.yes.1),
            Choice::Other => question.other.map(|(_, message)| message),
            Choice::No => question.no,
        };
        then.into_iter().for_each(|message| cx.send(message));
    }

    fn is_modal(&self) -> bool {
        !self.waiting.is_empty()
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        let Some(asked) = self.waiting.front_mut() else { return false };
        if chord.key == Key::Escape {
            cx.send(Answer(asked.number, Choice::No));
        }
        chord.key == Key::Escape || asked.scroll.key(chord)
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, _: &mut Rect, _: &Model) {
        let (Slot::Modal, Some(Asked { number, question, listing, scroll })) = (slot, self.waiting.front_mut()) else {
            return;
        };
        let answer = |choice| Answer(*number, choice);
        let width = if listing.is_none() && question.other.is_none() { 460.0 } else { 580.0 };
        ui.dialog(&question.title, width, |ui, column| {
            ui.paragraph(column, &question.text, Font::Body, ui.theme.muted);
            if let Some(listing) = listing {
                column.cut_top(M);
                sql_box(ui, column, listing, (Sql(*number), scroll), 12);
            }
            column.cut_top(20.0);
            let mut row = column.cut_top(CONTROL);
            if let Some((title, _)) = question.other {
                ui.button_left(&mut row, Button::new(ui.tr(title), answer(Choice::Other)));
            }
            let yes = Button::new(ui.tr(question.yes.0), answer(Choice::Yes));
            ui.yes_or_cancel(&mut row, yes, Look::Danger, answer(Choice::No));
        });
        ui.home(answer(Choice::No));
    }
}
