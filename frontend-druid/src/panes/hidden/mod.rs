//! The columns that agents may not read on the active connection, the rules behind them, and suggestions.

mod state;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod view;

use ide99_core::hidden::{Change, Pattern};
use ide99_profile::TabKind;
use ide99_workbench::{LinkJob, LinkUpdate, Update};

pub(super) use self::state::Hidden;
use self::state::{Message, Part, Row, SCREEN};
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Intent, Model, NewTab, Pane, Slot};
use crate::widgets::editing::Buffer;
use crate::widgets::{Command, Id, MAIN_MENU, Rect, Ui};

impl Pane for Hidden {
    fn commands(&self) -> Vec<Command> {
        vec![
            Command::new("show-hidden", Intent::ShowHidden).keys(&["Ctrl+7"]).menus(&[MAIN_MENU]),
            Command::new("hidden-refresh", Message::Refresh).keys(&["F5"]),
            Command::new("hidden-accept-all", Message::AcceptAll),
            Command::new("hidden-grants", Message::Grants),
        ]
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        let survey = model.connection.and_then(|id| model.hidden.get(&id)).filter(|_| model.screen == SCREEN);
        match message.get() {
            Some(Message::AcceptAll) => survey.is_some_and(|survey| !survey.suggested.is_empty()),
            Some(Message::Grants) => survey.is_some_and(|survey| !survey.hidden.is_empty()),
            Some(_) => model.screen == SCREEN && model.open_link().is_some(),
            None => true,
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        message.is(Intent::ShowHidden) || matches!(message.get(), Some(Message::Refresh | Message::Grants))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match message.get() {
            Some(Intent::ShowHidden) => cx.send(Intent::Show(SCREEN)),
            Some(Intent::ToggleHidden(connection, column)) => self.toggle(*connection, column, cx),
            Some(Intent::ToggleHiddenTable(connection, table)) => self.toggle_table(*connection, table, cx),
            _ => {}
        }
        let Some((message, connection)) = message.get().zip(cx.model.connection) else { return };
        let survey = cx.model.hidden.get(&connection);
        let change = match message {
            Message::Refresh => None,
            Message::Add => match Pattern::list(&self.pattern.text()) {
                Ok(patterns) => {
                    self.pattern = Buffer::default();
                    Some(Change::Hide(patterns))
                }
                Err(_) => return cx.complain(cx.tr("hidden-no-pattern")),
            },
            Message::Change(change) => Some(change.clone()),
            Message::AcceptAll => survey.map(|it| Change::Hide(it.suggested.iter().map(Pattern::of_column).collect())),
            Message::Grants => {
                let (title, sql) =
                    (Some(cx.tr("hidden-grants-tab")), survey.map(|it| it.grants.clone()).unwrap_or_default());
                let tab = NewTab { connection: Some(connection), title, sql, kind: TabKind::Fix, ..NewTab::default() };
                return cx.tell(Event::OpenTab(tab));
            }
        };
        cx.on(connection, LinkJob::Hide(change));
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            // Names have changed, so a rule may have lost its column.
            Event::Update(Update::On(id, LinkUpdate::Catalog(Ok(_)))) => cx.on(*id, LinkJob::Hide(None)),
            Event::Update(Update::On(id, LinkUpdate::Hiding(hiding))) => self.take(*id, hiding, cx.model),
            Event::Reset(id) => self.forget(*id),
            Event::Shown | Event::Activated if cx.model.screen == SCREEN => cx.send(Message::Refresh),
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let rows = self.rows(cx.model);
        let (count, change) = (rows.len(), rows.get(self.list.cursor).and_then(Row::change));
        match (focus.get(), chord.key) {
            (Some(Part::Pattern), Key::Enter) => cx.send(Message::Add),
            (Some(Part::Pattern), Key::Down) => cx.focus(Part::Rows),
            (Some(Part::Pattern), _) => return self.pattern.field_key(chord, cx.clipboard),
            // The next row takes this one's place, so a held key would show one after another.
            (Some(Part::Rows), Key::Enter) => {
                change.filter(|_| !chord.repeat).into_iter().for_each(|change| cx.send(Message::Change(change)));
            }
            (Some(Part::Rows), _) => return self.list.key(chord, count),
            _ => return false,
        }
        true
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        match slot {
            Slot::Banner => self.banner(ui, rect, model),
            Slot::Screen if model.screen == SCREEN => self.show(ui, *rect, model),
            _ => {}
        }
    }
}
