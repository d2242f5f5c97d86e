//! The indicators that `health_status` gives for the active connection, and who blocks whom.

mod blocking;
mod state;
mod view;

use ide99_profile::TabKind;
use ide99_workbench::{LinkJob, LinkUpdate, Update};

pub(super) use self::state::Health;
use self::state::{Checks, Message, SCREEN};
use crate::keys::Chord;
use crate::pane::{Context, Event, Intent, Model, NewTab, Pane, Slot};
use crate::widgets::{Command, Id, Rect, Ui};

impl Pane for Health {
    fn commands(&self) -> Vec<Command> {
        vec![
            Command::new("show-health", Intent::Show(SCREEN)).keys(&["Ctrl+3"]),
            Command::new("health-refresh", Message::Refresh).keys(&["F5"]),
        ]
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        !message.is(Message::Refresh) || model.screen == SCREEN
    }

    fn is_harmless(&self, message: &Id) -> bool {
        matches!(message.get(), Some(Message::Refresh | Message::Cancel | Message::OpenFix(_)))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match (message.get(), &self.report) {
            (Some(Message::Refresh), _) => self.check(cx),
            (Some(Message::Cancel), _) => self.connection.into_iter().for_each(|id| cx.on(id, LinkJob::CancelLoading)),
            (Some(Message::OpenFix(index)), Some(Ok(report))) => {
                let statements = report.indicators.get(*index).into_iter().flat_map(|indicator| &indicator.fix_sql);
                let (title, sql) = (Some(cx.tr("health-fix-tab")), statements.map(|sql| format!("{sql};\n")).collect());
                let connection = self.connection;
                cx.tell(Event::OpenTab(NewTab { connection, title, sql, kind: TabKind::Fix, ..NewTab::default() }));
            }
            _ => {}
        }
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Update(Update::On(id, LinkUpdate::Health(report))) if self.connection == Some(*id) => {
                self.report = Some(report.clone());
            }
            Event::Update(Update::On(id, LinkUpdate::State(_))) if self.connection == Some(*id) => self.check(cx),
            Event::Activated if self.connection != cx.model.connection => self.check(cx),
            Event::Reset(id) if self.connection == Some(*id) => self.report = None,
            Event::Shown => self.check(cx),
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, _: &mut Context) -> bool {
        focus.is(Checks) && self.scroll.key(chord)
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        if slot == Slot::Screen && model.screen == SCREEN {
            self.show(ui, *rect, model);
        }
    }
}
