//! The one list of commands, as shortcuts, as the palette and as menus.

use super::message::Message;
use super::state::Workspace;
use crate::keys::Chord;
use crate::pane::{Event, Intent, Origin, Picking};
use crate::widgets::{Command, Id, Item, Menu, Rect};

impl Workspace {
    pub(super) fn allows(&self, message: &Id) -> bool {
        match message.get() {
            Some(Message::ConnectActive) => self.model.link().is_some_and(|link| link.origin != Origin::Missing),
            Some(Message::DisconnectActive) => self.model.open_link().is_some(),
            _ => self.panes.iter().all(|pane| pane.allows(message, &self.model)),
        }
    }

    /// Of commands that share a key, the first that has something to act on is sent, and those of the focus come first.
    /// True if the key is a command's.
    pub(super) fn shortcut(&mut self, chord: &Chord) -> bool {
        let mut bound: Vec<_> = self.commands.iter().filter(|command| command.has_chord(chord, self.focus())).collect();
        bound.sort_by_key(|command| command.within.is_none());
        let chosen = bound.iter().find(|command| self.allows(&command.message));
        // A held key must not run a statement, or close tabs, over and over.
        let (message, is_bound) =
            (chosen.filter(|it| it.repeats || !chord.repeat).map(|it| it.message.clone()), !bound.is_empty());
        message.into_iter().for_each(|message| self.send(message));
        is_bound
    }

    fn item(&self, command: &Command) -> Item {
        let (settings, message) = (&self.model.settings, command.message.clone());
        Item {
            is_enabled: self.allows(&message),
            is_checked: message.is(Message::Theme(settings.theme))
                || message.is(Message::Language(settings.language))
                || message.is(Intent::ToggleWrap) && settings.word_wrap,
            is_harmless: self.is_harmless(&message),
            starts_group: command.starts_group,
            ..Item::new(self.model.strings.get(command.title), command.shortcut().unwrap_or_default(), message)
        }
    }

    pub(super) fn open_palette(&mut self) {
        let others = self.commands.iter().filter(|command| !command.message.is(Message::Palette));
        let items = others.map(|command| self.item(command)).collect();
        self.tell(Event::Pick(Picking::Search(self.model.strings.get("menu-palette-hint"), items)));
    }

    pub(super) fn open_menu(&mut self, menu: Menu, beside: Rect) {
        let items = self.commands.iter().filter(|it| it.menus.contains(&menu)).map(|it| self.item(it)).collect();
        self.tell(Event::Pick(Picking::Menu(beside, items)));
    }

    pub(super) fn open_menu_beside(&mut self, menu: Menu, beside: &Id) {
        let frame = self.frame();
        let beside = frame.find(beside).map(|index| frame.nodes[index].rect).unwrap_or_default();
        self.open_menu(menu, beside);
    }

    pub(super) fn open_menu_of_focus(&mut self) {
        self.frame();
        let Some(index) = self.focus().and_then(|focus| self.frame.find(focus)) else { return };
        let Some(menu) = self.frame.lineage(index).find_map(|node| node.menu) else { return };
        let cursor = self.frame.inside(index).find(|node| node.is_selected).map(|node| node.seen());
        let corner = Rect::from_origin_size(self.frame.nodes[index].rect.origin(), (0.0, 0.0));
        let beside = self.frame.caret.map(|caret| caret.rect).or(cursor).unwrap_or(corner);
        self.open_menu(menu, Rect { x1: beside.x0, ..beside });
    }
}
