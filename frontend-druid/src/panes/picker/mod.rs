//! Choosing from a list: a menu, or the palette with its search.

mod rank;
mod state;
mod view;

pub(super) use self::state::Picker;
use self::state::{Message, Query};
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Model, Pane, Slot};
use crate::widgets::{Id, Rect, Ui};

impl Pane for Picker {
    fn hear(&mut self, event: &Event, _: &mut Context) {
        if let Event::Pick(picking) = event {
            self.open(picking.clone());
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        matches!(message.get(), Some(Message::Choose(row)) if self.shown.get(*row).is_some_and(|item| item.is_harmless))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match message.get() {
            Some(Message::Close) => *self = Self::default(),
            Some(Message::Choose(row)) => self.choose(*row, cx),
            None => {}
        }
    }

    fn is_modal(&self) -> bool {
        self.picking.is_some()
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        match chord.key {
            Key::Escape => *self = Self::default(),
            Key::Enter if !chord.repeat => self.choose(self.list.cursor, cx),
            Key::Up | Key::Down => self.step(chord.key == Key::Down),
            Key::PageUp | Key::PageDown => _ = self.list.key(chord, self.shown.len()),
            _ => return false,
        }
        true
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let is_typed = focus.is(Query) && self.query.field_key(chord, cx.clipboard);
        if is_typed {
            self.search();
        }
        is_typed
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, window: &mut Rect, _: &Model) {
        if slot == Slot::Modal {
            self.show(ui, *window);
        }
    }
}
