//! Changing a table by form. It writes the DDL into a tab, and runs nothing.

mod form;
mod script;
mod view;

use ide99_core::ConnectionId;
use ide99_core::design::{self, Problem};
use ide99_profile::TabKind;
use ide99_workbench::{LinkJob, LinkUpdate, Update, Wanted};

use self::form::{Form, Message};
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Intent, Model, NewTab, Pane, Slot};
use crate::widgets::{Id, Rect, Ui};

#[derive(Default)]
pub(super) struct Designer {
    /// The table whose definition is being read.
    asked: Option<(ConnectionId, u32)>,
    form: Option<Form>,
}

impl Designer {
    fn write(&mut self, cx: &mut Context) {
        let Some(form) = &mut self.form else { return };
        let (id, text) = match design::steps(&form.table, &form.draft()) {
            Ok(steps) if steps.is_empty() => ("design-unchanged", String::new()),
            Ok(steps) => {
                let (connection, title) = (Some(form.connection), Some(form.table.name.name.clone()));
                let sql = script::write(&cx.model.strings, &steps);
                self.form = None;
                return cx.tell(Event::OpenTab(NewTab {
                    connection,
                    title,
                    sql,
                    kind: TabKind::Ddl,
                    ..NewTab::default()
                }));
            }
            Err(Problem::Incomplete) => ("design-incomplete", String::new()),
            Err(Problem::Repeated(name)) => ("design-repeated", name),
            Err(Problem::TooLong(name)) => ("design-too-long", name),
            Err(Problem::NotSql(text)) => ("design-not-sql", text),
            Err(Problem::UnknownColumn(name)) => ("design-unknown-column", name),
        };
        form.problem = Some(cx.with(id, &[("text", &ide99_core::clip(&text, 80))]));
    }
}

impl Pane for Designer {
    fn is_harmless(&self, message: &Id) -> bool {
        message.get::<Message>().is_some()
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match (message.get(), message.get()) {
            (_, Some(&Intent::Design(connection, table))) => {
                self.asked = Some((connection, table));
                cx.on(connection, LinkJob::Definition(Wanted::WithSql(table)));
            }
            (Some(Message::Write), _) => self.write(cx),
            (Some(Message::Cancel), _) => self.form = None,
            (Some(own), _) => self.form.iter_mut().for_each(|form| form.update(own, cx)),
            _ => {}
        }
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        if let Event::Update(Update::On(id, LinkUpdate::Definition(Wanted::WithSql(oid), found))) = event
            && self.asked.take_if(|asked| *asked == (*id, *oid)).is_some()
        {
            match found {
                Ok(Some(table)) => self.form = Some(Form::new(*id, table.clone())),
                Ok(None) => cx.complain(cx.tr("design-gone")),
                Err(failure) => cx.complain(failure.message.clone()),
            }
        }
    }

    fn is_modal(&self) -> bool {
        self.form.is_some()
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        match chord.key {
            Key::Escape => cx.send(Message::Cancel),
            Key::Enter if chord.command && !chord.repeat => cx.send(Message::Write),
            _ => return false,
        }
        true
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let field = self.form.as_mut().zip(focus.get()).and_then(|(form, part)| form.field(part));
        field.is_some_and(|field| field.field_key(chord, cx.clipboard))
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, window: &mut Rect, _: &Model) {
        if let (Slot::Modal, Some(form)) = (slot, &mut self.form) {
            form.show(ui, *window);
        }
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests;
