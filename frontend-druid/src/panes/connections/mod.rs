//! The list of connections, the form that edits them, and the prompt for a password.

mod form;
mod message;
mod state;
mod view;

use ide99_workbench::{Job, LinkState, LinkUpdate, Update};

use self::form::Logins;
use self::message::{Message, Part};
pub(super) use self::state::Connections;
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Intent, Model, NewTab, Origin, Pane, Request, Slot};
use crate::widgets::{Command, Id, Rect, Ui};

impl Pane for Connections {
    fn commands(&self) -> Vec<Command> {
        message::commands()
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        let link = self.under_cursor(model);
        match message.get() {
            Some(Message::Edit(None)) => link.is_some_and(|link| link.origin != Origin::Demo),
            Some(Message::Disconnect(None)) => link.is_some_and(|link| link.is_open()),
            Some(Message::NewTab) => link.is_some(),
            _ => true,
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        message.is(Message::Dismiss)
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        let chosen = |id: &Option<_>| id.or(self.under_cursor(cx.model).map(|link| link.id));
        match message.get() {
            None if message.is(Intent::NewConnection) => self.open_form(None, cx),
            Some(Message::Pick) => state::offer(cx),
            Some(Message::Edit(id)) => self.open_form(chosen(id).and_then(|id| cx.model.connections.get(id)), cx),
            Some(Message::Disconnect(id)) => chosen(id).into_iter().for_each(|id| cx.send(Intent::Disconnect(id))),
            Some(Message::NewTab) => {
                let connection = chosen(&None);
                cx.tell(Event::OpenTab(NewTab { connection, ..NewTab::default() }));
                connection.into_iter().for_each(|id| cx.send(Intent::Visit(id)));
            }
            Some(Message::Delete(id)) => {
                self.close_form(cx);
                cx.ask(Request::Delete(*id));
            }
            Some(Message::Accept) => self.accept(cx),
            Some(Message::Dismiss) => self.dismiss(cx),
            Some(Message::Form(action)) => self.form.iter_mut().for_each(|form| form.act(*action, cx)),
            None => {}
        }
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match (event, &mut self.form) {
            (Event::Update(Update::On(id, LinkUpdate::State(LinkState::NeedsPassword(complaint)))), _) => {
                self.prompts.push_back((*id, complaint.clone(), Default::default()));
            }
            (Event::Reset(id), _) => self.prompts.retain(|(asked, ..)| asked != id),
            (Event::Activated, _) => self.follow_active(cx.model),
            (Event::Update(Update::NoKeyring), _) => cx.complain(cx.tr("connection-no-keyring")),
            (Event::Update(Update::Tested(outcome)), Some(form)) => form.answered(outcome.clone()),
            (Event::Update(Update::ConnectionSaved(result)), _) => self.saved(result, cx),
            (Event::Update(Update::Logins(found, problems)), Some(form)) => {
                let logins = Logins { found: found.clone(), problems: problems.clone() };
                form.import.iter_mut().for_each(|import| import.logins = Some(logins.clone()));
            }
            _ => {}
        }
    }

    fn is_modal(&self) -> bool {
        self.form.is_some() || !self.prompts.is_empty()
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        if chord.key == Key::Escape {
            self.dismiss(cx);
        }
        chord.key == Key::Escape
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let is_copying = chord.command && matches!(chord.key, Key::Char('c' | 'x') | Key::Insert);
        match (focus.get(), &mut self.form) {
            (Some(Part::List), _) if chord.key == Key::Enter => {
                self.under_cursor(cx.model).into_iter().for_each(|link| cx.send(Intent::Visit(link.id)));
            }
            (Some(Part::List), _) => return self.list.key(chord, cx.model.connections.listed().len()),
            (Some(_), _) if chord.key == Key::Enter => self.accept(cx),
            (Some(Part::Password(_) | Part::Field(message::PASSWORD)), _) if is_copying => {}
            (Some(Part::Password(_)), _) => {
                self.prompts.front_mut().map(|(.., password)| password.field_key(chord, cx.clipboard));
            }
            (Some(part), Some(form)) => form.key(part, chord, cx),
            _ => return false,
        }
        true
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        match slot {
            Slot::Side => self.show_list(ui, rect, model),
            Slot::Modal => self.show_dialog(ui, model),
            _ => {}
        }
    }
}

impl Connections {
    fn close_form(&mut self, cx: &mut Context) {
        self.form = None;
        cx.job(Job::CancelTest);
    }

    fn dismiss(&mut self, cx: &mut Context) {
        match &mut self.form {
            Some(form) if form.import.is_some() => form.import = None,
            Some(_) => self.close_form(cx),
            None => _ = self.prompts.pop_front(),
        }
    }
}
