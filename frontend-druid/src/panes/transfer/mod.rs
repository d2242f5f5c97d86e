//! Importing a CSV file, and dumping and restoring a database.

mod form;
mod message;
mod offers;
mod state;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod view;

use ide99_core::ConnectionId;
use ide99_core::sql::Name;
use ide99_workbench::{LinkUpdate, Update, Wanted};

use self::form::Form;
use self::message::{Message, Part, Setting};
pub(super) use self::state::Transfers;
use self::state::{Dialog, Task};
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Intent, Model, Pane, Slot};
use crate::widgets::{Command, Id, Rect, Ui};

impl Transfers {
    fn form(&mut self) -> Option<&mut Form> {
        if let Some(Dialog { task: Task::Import(form), running: None, .. }) = &mut self.dialog {
            Some(form)
        } else {
            None
        }
    }

    fn import(&self, connection: ConnectionId, table: Option<Name>, cx: &mut Context) {
        if self.may_begin(connection, true, cx) {
            cx.choose_file(None, move |path| Message::ImportFrom(connection, table, path));
        }
    }

    fn dump(&self, connection: ConnectionId, table: Option<Name>, cx: &mut Context) {
        let stem =
            table.as_ref().map(|table| &table.name).or(cx.model.connections.get(connection).map(|link| &link.name));
        let name = format!("{}.dump", stem.map_or("", |stem| stem).replace(|c: char| !c.is_alphanumeric(), "_"));
        if self.may_begin(connection, false, cx) {
            cx.choose_file(Some(name), move |path| Message::DumpTo(connection, table, path));
        }
    }
}

impl Pane for Transfers {
    fn commands(&self) -> Vec<Command> {
        message::commands()
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        match message.get() {
            Some(Message::Import | Message::Dump | Message::Restore) => model.open_link().is_some(),
            Some(Message::Reveal) => self.dialog.is_some(),
            _ => true,
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        matches!(message.get(), Some(Message::Cancel | Message::Hide | Message::Reveal))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match (message.get(), message.get(), cx.model.connection) {
            (_, Some(Intent::Import(connection, table)), _) => self.import(*connection, Some(table.clone()), cx),
            (_, Some(Intent::Dump(connection, table)), _) => self.dump(*connection, table.clone(), cx),
            (Some(Message::Import), _, Some(connection)) => self.import(connection, None, cx),
            (Some(Message::Dump), _, Some(connection)) => self.dump(connection, None, cx),
            (Some(Message::Restore), _, Some(connection)) => self.choose_to_restore(connection, cx),
            (Some(own), ..) => self.update(own, cx),
            _ => {}
        }
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match (event, self.form()) {
            (Event::Update(Update::Surveyed(choices, survey)), Some(form)) => form.take_survey(choices, survey),
            (Event::Update(Update::On(id, LinkUpdate::Definition(Wanted::Name(name), found))), Some(form))
                if *id == form.connection =>
            {
                form.described(name, found, cx);
            }
            (Event::Update(Update::On(id, LinkUpdate::Transfer(progress))), _) => self.take(*id, progress, cx),
            (Event::Reset(id), _) => _ = self.dialog.take_if(|dialog| dialog.connection == *id),
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let (Some(part), Some(form)) = (focus.get(), self.form()) else { return false };
        match part {
            Part::TableName => form.name.field_key(chord, cx.clipboard),
            Part::Preview => form.preview.key(chord),
            Part::Columns if chord.is("enter") || chord.is("space") => {
                cx.send(Message::Offer(Setting::Column(form.list.cursor)));
                true
            }
            Part::Columns => form.list.key(chord, form.columns.len()),
            Part::ColumnName => form.renaming.as_mut().is_some_and(|(at, name)| {
                let is_typed = name.field_key(chord, cx.clipboard);
                form.columns
                    .get_mut(*at)
                    .into_iter()
                    .flatten()
                    .for_each(|to| name.text().trim().clone_into(&mut to.name));
                is_typed
            }),
        }
    }

    fn is_modal(&self) -> bool {
        self.dialog.as_ref().is_some_and(|dialog| !dialog.is_hidden)
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        match chord.key {
            _ if chord.repeat && chord.key != Key::Escape => return false,
            Key::Escape if chord.repeat => {}
            Key::Escape => cx.send(Message::Cancel),
            Key::Enter if chord.command => cx.send(Message::Start),
            _ => return false,
        }
        true
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        match (slot, &mut self.dialog) {
            (Slot::Modal, Some(dialog)) => dialog.show(ui, model),
            (Slot::Banner, Some(dialog)) if dialog.is_hidden => dialog.banner(ui, rect),
            _ => {}
        }
    }
}
