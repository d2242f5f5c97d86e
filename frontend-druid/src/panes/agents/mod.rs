//! The agents: who is connected and may do what, what runs, and the audit log.

mod endings;
mod log;
mod state;
mod view;

use ide99_core::PersonEvent;
use ide99_workbench::{Job, Update};

use self::log::Log;
pub(super) use self::state::Agents;
use self::state::{Message, Part, SCREEN};
use crate::keys::{Chord, Key};
use crate::pane::{Context, EDITOR, Effect, Event, Intent, Model, NewTab, Pane, Request, Slot};
use crate::widgets::{Command, Id, Rect, Ui};

impl Pane for Agents {
    fn commands(&self) -> Vec<Command> {
        vec![
            Command::new("show-agents", Intent::Show(SCREEN)).keys(&["Ctrl+4"]),
            Command::new("agents-stop-all", Message::RevokeAll),
            Command::new("agents-toggle", Message::ToggleListening),
        ]
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        let agents = &model.agents;
        match message.get() {
            Some(Message::RevokeAll) => !agents.clients.is_empty() || !agents.running.is_empty(),
            Some(Message::PlaySample) => model.demo().is_some(),
            _ => true,
        }
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match message.get() {
            Some(Message::ToggleListening) => {
                let listen = cx.model.agents.listening.is_none();
                self.listen_problem = None;
                cx.ask(Request::ChangeSettings(Box::new(move |settings| settings.listen = listen)));
                cx.job(Job::Listen(listen));
            }
            Some(Message::Tell(event)) => cx.person(event.clone()),
            Some(Message::RevokeAll) => {
                cx.person(PersonEvent::RevokedAll);
                cx.say(cx.tr("agents-stopped"));
            }
            Some(Message::CopySnippet(index)) => {
                let Some((name, snippet)) = self.snippets.get(*index) else { return };
                cx.clipboard.put(snippet);
                cx.say(cx.with("agents-copied", &[("client", name)]));
            }
            Some(Message::PlaySample) => {
                let Some(demo) = cx.model.demo() else { return };
                cx.send(Intent::Show(EDITOR));
                cx.tell(Event::SampleStarted);
                cx.effect(Effect::PlaySample(demo.name.clone()));
            }
            Some(Message::OpenCall(row)) => {
                let Some(record) = self.log.shown(*row) else { return };
                let (title, agent) = (record.tool.clone(), Some(record.client_name.clone().unwrap_or_default()));
                let tab = NewTab { title, sql: record.summary(), agent, ..NewTab::default() };
                match record.connection.clone() {
                    Some(name) => cx.ask(Request::OpenTabOn(name, tab)),
                    None => cx.tell(Event::OpenTab(tab)),
                }
            }
            None => {}
        }
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Agents => endings::tell(&mut self.told, cx),
            Event::Shown if self.is_watching != (cx.model.screen == SCREEN) => {
                (self.is_watching, self.log) = (!self.is_watching, Log::default());
                cx.job(Job::WatchLog(self.is_watching));
            }
            Event::Update(Update::Log(records)) => self.log.take(records.clone(), &self.filter.text()),
            Event::Update(Update::SecondWindow) => self.is_second_window = true,
            Event::Update(Update::ListenFailed(problem)) => self.listen_problem = Some(problem.clone()),
            Event::Update(Update::ClientSnippets(snippets)) => self.snippets.clone_from(snippets),
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        match (focus.get(), chord.key) {
            (Some(Part::Filter | Part::Calls), Key::Enter) => cx.send(Message::OpenCall(self.calls.cursor)),
            (Some(Part::Filter), Key::Down) => cx.focus(Part::Calls),
            (Some(Part::Filter), _) if self.filter.field_key(chord, cx.clipboard) => {
                self.log.filter(&self.filter.text());
                self.calls.go(0);
            }
            (Some(Part::Calls), _) => return self.calls.key(chord, self.log.len()),
            (Some(Part::Clients), _) => return self.clients.key(chord),
            (Some(Part::Trusted), _) => return self.trusted.key(chord),
            _ => return false,
        }
        true
    }

    fn title(&self, model: &Model) -> Option<String> {
        self.is_second_window.then(|| model.strings.get("window-second"))
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        match slot {
            Slot::Top => view::sample_button(ui, rect, model),
            Slot::Banner => self.banners(ui, rect, model),
            Slot::Status => view::running_write(ui, rect, model),
            Slot::Screen if model.screen == SCREEN => self.show(ui, *rect, model),
            _ => {}
        }
    }
}
