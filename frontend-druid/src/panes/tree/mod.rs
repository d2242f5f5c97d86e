//! The schema tree of every open connection. A table's parts are read when it is first opened.

mod branch;
mod message;
mod state;
mod view;

use ide99_core::catalog::Kind;
use ide99_workbench::{LinkJob, Update};

use self::message::{Message, Part};
pub(super) use self::state::Tree;
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Intent, Model, Pane, Slot};
use crate::widgets::{Command, Id, Rect, Ui};

impl Pane for Tree {
    fn commands(&self) -> Vec<Command> {
        message::commands()
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        let row = self.rows.get(self.list.cursor);
        match message.get() {
            Some(Message::Ddl(None)) => row.is_some_and(|row| row.object().is_some()),
            Some(Message::Design) => row.and_then(|row| row.object()).is_some_and(|object| object.kind == Kind::Table),
            Some(Message::Diagram) => row.and_then(state::drawn).is_some(),
            Some(Message::Rows | Message::Import) => row.is_some_and(|row| row.relation().is_some()),
            Some(Message::Hide) => row.is_some_and(|row| row.relation().is_some() || row.column().is_some()),
            Some(Message::CopyName) => row.is_some_and(|row| row.name().is_some()),
            Some(Message::NewTab | Message::Disconnect | Message::Dump) => row.is_some(),
            Some(Message::Filter | Message::Refresh | Message::StopLoading) => {
                model.connections.open().next().is_some()
            }
            _ => true,
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        matches!(message.get(), Some(Message::Filter | Message::Refresh | Message::Toggle(_)))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        let (cursor, open) = (self.list.cursor, cx.model.connections.open());
        match message.get() {
            Some(Message::Filter) => cx.focus(Part::Filter),
            Some(Message::Refresh) => open.for_each(|link| cx.on(link.id, LinkJob::Catalog)),
            Some(Message::StopLoading) => open.for_each(|link| cx.on(link.id, LinkJob::CancelLoading)),
            Some(Message::Toggle(row)) => self.toggle(*row, cx),
            Some(Message::Open(row)) => self.open(*row, cx),
            Some(Message::Rows) => self.open(cursor, cx),
            Some(Message::Ddl(row)) => self.ask_for_ddl(row.unwrap_or(cursor), cx),
            Some(Message::Design) => {
                let table = self.rows.get(cursor).and_then(|row| Some((row.connection, row.relation()?.oid)));
                table.into_iter().for_each(|(connection, oid)| cx.send(Intent::Design(connection, oid)));
            }
            Some(Message::Diagram) => {
                let drawn = self.rows.get(cursor).and_then(|row| Some((row.connection, state::drawn(row)?)));
                drawn.into_iter().for_each(|(connection, drawn)| cx.send(Intent::Draw(connection, drawn)));
            }
            Some(Message::CopyName) => {
                self.rows.get(cursor).and_then(|row| row.name()).into_iter().for_each(|name| cx.clipboard.put(&name));
            }
            Some(own @ (Message::Import | Message::Dump)) => {
                let Some(row) = self.rows.get(cursor) else { return };
                match (own, row.relation().map(|table| table.full_name())) {
                    (Message::Import, Some(table)) => cx.send(Intent::Import(row.connection, table)),
                    (_, table) => cx.send(Intent::Dump(row.connection, table)),
                }
            }
            Some(Message::Hide) => {
                let Some(row) = self.rows.get(cursor) else { return };
                let table = row.relation().map(|table| Intent::ToggleHiddenTable(row.connection, table.full_name()));
                let column = row.column().map(|column| Intent::ToggleHidden(row.connection, column));
                table.or(column).into_iter().for_each(|intent| cx.send(intent));
            }
            Some(Message::NewTab) => {
                self.rows.get(cursor).into_iter().for_each(|row| state::new_tab(row.connection, cx))
            }
            Some(Message::Disconnect) => {
                self.rows.get(cursor).into_iter().for_each(|row| cx.send(Intent::Disconnect(row.connection)));
            }
            None => {}
        }
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Update(Update::On(connection, update)) => self.take(*connection, update, cx),
            Event::Loaded(connection, _) => cx.on(*connection, LinkJob::Catalog),
            Event::Found(connection, oid) => {
                let is_it = |row: &branch::Row| {
                    row.connection == *connection && row.relation().is_some_and(|it| it.oid == *oid)
                };
                self.rows.iter().position(is_it).into_iter().for_each(|row| self.list.go(row));
            }
            Event::Reset(connection) => self.reset(*connection, cx),
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let cursor = self.list.cursor;
        match (focus.get(), chord.key, self.rows.get(cursor).and_then(|row| row.is_open)) {
            (Some(_), Key::Enter, _) => self.open(cursor, cx),
            (Some(Part::Filter), Key::Down, _) => cx.focus(Part::Rows),
            (Some(Part::Filter), ..) if self.filter.field_key(chord, cx.clipboard) => self.search(cx),
            (Some(Part::Rows), Key::Right, Some(false)) | (Some(Part::Rows), Key::Left, Some(true)) => {
                self.toggle(cursor, cx)
            }
            (Some(Part::Rows), Key::Left, _) => self.go_to_parent(),
            (Some(Part::Rows), ..) => return self.list.key(chord, self.rows.len()),
            _ => return false,
        }
        true
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        if slot == Slot::Side && model.connections.open().next().is_some() {
            self.show(ui, *rect, model);
        }
    }
}
