//! Finding any object or column by a few of its letters.

mod state;
mod view;

use ide99_workbench::{LinkUpdate, Update};

pub(super) use self::state::Finder;
use self::state::{Message, Part};
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Model, Pane, Slot};
use crate::widgets::{Command, Id, MAIN_MENU, Rect, Ui};

impl Pane for Finder {
    fn commands(&self) -> Vec<Command> {
        vec![Command::new("finder-open", Message::Open).keys(&["Ctrl+P"]).menus(&[MAIN_MENU])]
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        !message.is(Message::Open) || model.connections.open().next().is_some()
    }

    fn is_harmless(&self, message: &Id) -> bool {
        matches!(message.get(), Some(Message::Open | Message::Close))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match message.get() {
            Some(Message::Open) => {
                *self = Self { is_open: true, ..Self::default() };
                self.search(cx);
            }
            Some(Message::Close) => *self = Self::default(),
            Some(Message::Choose(row)) => self.choose(*row, false, cx),
            None => {}
        }
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Update(Update::On(id, LinkUpdate::Parts(query, found))) if self.is_open => {
                self.take_parts(*id, query, found, cx)
            }
            Event::Update(Update::On(_, LinkUpdate::Catalog(_))) | Event::Reset(_) if self.is_open => self.search(cx),
            _ => {}
        }
    }

    fn is_modal(&self) -> bool {
        self.is_open
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        match chord.key {
            Key::Escape => *self = Self::default(),
            Key::Enter if !chord.repeat => self.enter(chord.shift, cx),
            Key::Up | Key::Down | Key::PageUp | Key::PageDown => _ = self.list.key(chord, self.shown.len()),
            _ => return false,
        }
        true
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let is_typed = focus.is(Part::Query) && self.typed.field_key(chord, cx.clipboard);
        if is_typed {
            self.entered = None;
            self.list.go(0);
            self.search(cx);
        }
        is_typed
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, window: &mut Rect, model: &Model) {
        if slot == Slot::Modal {
            self.show(ui, *window, model);
        }
    }
}
