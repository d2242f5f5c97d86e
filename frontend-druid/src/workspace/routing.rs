//! Where updates, messages and the panes' requests go.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use ide99_core::clip;
use ide99_profile::Settings;
use ide99_workbench::{Job, StoreJob, Update};

use super::message::Message;
use super::state::Workspace;
use crate::desk::Proposal;
use crate::pane::{Context, Effect, Event, Intent, NewTab, Pane, Question, Request, Screen};
use crate::strings::Strings;
use crate::widgets::{Id, Identity, MAIN_MENU};

const TOOLTIP_DELAY: Duration = Duration::from_millis(450);

impl Workspace {
    /// Calls every pane with its place in the list, then grants what they asked for. True if any call was.
    pub(super) fn each(&mut self, mut call: impl FnMut(usize, &mut dyn Pane, &mut Context) -> bool) -> bool {
        let (mut requests, mut any) = (Vec::new(), false);
        for (index, pane) in self.panes.iter_mut().enumerate() {
            let mut cx = Context { model: &self.model, clipboard: &mut *self.clipboard, requests: Vec::new() };
            any |= call(index, &mut **pane, &mut cx);
            requests.extend(cx.requests.into_iter().map(|request| (index, request)));
        }
        self.focus.retain(|layer, _| layer.is_none_or(|index| self.panes[index].is_modal()));
        requests.into_iter().for_each(|(index, request)| self.grant(index, request));
        any
    }

    fn all(&mut self, mut call: impl FnMut(&mut dyn Pane, &mut Context)) {
        self.each(|_, pane, cx| {
            call(pane, cx);
            false
        });
    }

    pub(super) fn tell(&mut self, event: Event) {
        self.touch();
        self.all(|pane, cx| pane.hear(&event, cx));
    }

    fn grant(&mut self, pane: usize, request: Request) {
        match request {
            Request::Effect(Effect::Job(job)) => self.job(job),
            Request::Effect(effect) => self.effects.push(effect),
            Request::Send(message) => self.send(message),
            Request::Tell(event) => self.tell(event),
            Request::Focus(part) => self.move_focus(self.panes[pane].is_modal().then_some(pane), part),
            Request::Repaint => self.touch(),
            Request::Menu(menu, beside) => self.open_menu_beside(menu, &beside),
            Request::ChooseFile(name, then) => {
                self.choosing = Some(then);
                self.effects.push(Effect::ChooseFile(name));
            }
            Request::ChangeSettings(change) => self.change_settings(change),
            Request::Activate(tab, connection, browse) => self.activate(tab, connection, browse),
            Request::Staged(tab, true) => _ = self.model.staged.insert(tab),
            Request::Staged(tab, false) => _ = self.model.staged.remove(&tab),
            Request::OpenTabOn(name, tab) => {
                let connection = Some(self.model.connections.named(&name));
                self.tell(Event::OpenTab(NewTab { connection, ..tab }));
            }
            Request::LogIn(id, password) => self.connect(id, Some(password), true),
            Request::Saved { replaces, saved, password } => self.take_saved(replaces, saved, password),
            Request::Delete(id) => self.delete(id),
        }
    }

    pub(super) fn job(&mut self, job: Job) {
        self.note_job(&job);
        self.effects.push(Effect::Job(job));
    }

    /// As if its button had been pressed.
    pub(crate) fn send(&mut self, message: impl Identity) {
        let message = Id::new(message);
        if !self.allows(&message) {
            return;
        }
        self.touch();
        if let Some(own) = message.get() {
            return self.handle(*own);
        }
        match message.get() {
            Some(Intent::Show(screen)) => self.show(*screen),
            Some(Intent::ToggleWrap) => {
                let wraps = !self.model.settings.word_wrap;
                self.change_settings(move |settings| settings.word_wrap = wraps);
            }
            Some(Intent::Visit(id)) => self.visit(*id, None),
            Some(Intent::VisitDatabase(id, database)) => self.visit_database(*id, database),
            Some(Intent::Connect(id)) => self.unless_work_is_lost(*id, Message::ConnectAnyway(*id)),
            Some(Intent::Disconnect(id)) => self.unless_work_is_lost(*id, Message::DisconnectAnyway(*id)),
            _ => self.all(|pane, cx| pane.send(&message, cx)),
        }
    }

    fn handle(&mut self, message: Message) {
        match message {
            Message::Palette => self.open_palette(),
            Message::MainMenu => self.open_menu_beside(MAIN_MENU, &Id::new(message)),
            Message::ContextMenu => self.open_menu_of_focus(),
            Message::StepPane { forward } => self.step_pane(forward),
            Message::Zoom(by) => {
                let size = self.model.settings.font_size.saturating_add_signed(by).clamp(9, 28);
                self.change_settings(move |settings| settings.font_size = size);
            }
            Message::Theme(theme) => self.change_settings(move |settings| settings.theme = theme),
            Message::Language(language) => {
                self.change_settings(move |settings| settings.language = language);
                self.model.strings = Strings::new(language, &self.locale);
            }
            Message::Quit => self.quit(),
            Message::QuitAnyway => self.tell(Event::Quitting),
            Message::ConnectActive => self.model.connection.into_iter().for_each(|id| self.send(Intent::Connect(id))),
            Message::DisconnectActive => {
                self.model.connection.into_iter().for_each(|id| self.send(Intent::Disconnect(id)));
            }
            Message::ConnectAnyway(id) => self.connect(id, None, false),
            Message::DisconnectAnyway(id) => self.disconnect(id),
        }
    }

    pub(crate) fn quit(&mut self) {
        let busy = self.model.connections.open().find(|link| self.model.has_live_work_on(link.id));
        let strings = &self.model.strings;
        let staged = (!self.model.staged.is_empty()).then(|| strings.get("question-staged-anywhere"));
        let busy = busy.map(|link| strings.with("question-live-connection", &[("name", &link.name)]));
        let Some(text) = staged.into_iter().chain(busy).reduce(|one, other| format!("{one}\n{other}")) else {
            return self.tell(Event::Quitting);
        };
        let yes = ("button-continue", Id::new(Message::QuitAnyway));
        self.tell(Event::Ask(Question::new(strings.get("question-quit"), text, yes)));
    }

    fn show(&mut self, screen: Screen) {
        self.model.screen = screen;
        self.focus.remove(&None);
        self.tell(Event::Shown);
    }

    pub(super) fn change_settings(&mut self, change: impl Fn(&mut Settings) + Send + 'static) {
        change(&mut self.model.settings);
        self.job(Job::Store(StoreJob::ChangeSettings(Box::new(change))));
    }

    pub(crate) fn update(&mut self, update: Update) {
        match update {
            Update::Agents(snapshot) => {
                self.model.agents = *snapshot;
                self.tell(Event::Agents);
            }
            // This follows every key, and a needless frame would make the next key wait for the one after it.
            Update::TabsKept(Ok(())) => self.all(|pane, cx| pane.hear(&Event::Update(Update::TabsKept(Ok(()))), cx)),
            Update::Problem(text) => self.tell(Event::Say { text, is_problem: true }),
            Update::Clipboard(text) => self.clipboard.put(&text),
            update => self.update_links(update),
        }
    }

    pub(crate) fn propose(&mut self, Proposal { connection, client, title, sql }: Proposal) {
        let strings = &self.model.strings;
        let title = Some(title.map_or_else(|| strings.get("tab-proposal"), |title| clip(&title, 60).into_owned()));
        let text = strings.with("tab-proposed", &[("client", &clip(&client, 40))]);
        let (connection, agent) = (Some(connection), Some(client));
        self.tell(Event::OpenTab(NewTab { connection, title, sql, agent, in_background: true, ..NewTab::default() }));
        self.tell(Event::Say { text, is_problem: false });
    }

    pub(crate) fn file_chosen(&mut self, path: PathBuf) {
        self.choosing.take().into_iter().for_each(|then| self.send(then(path.clone())));
    }

    pub(crate) fn wants_tick(&self) -> bool {
        self.hovered_since.is_some() || self.panes.iter().any(|pane| pane.wants_tick(&self.model))
    }

    pub(crate) fn tick(&mut self, now: Instant) {
        if self.hovered_since.take_if(|since| now >= *since + TOOLTIP_DELAY).is_some() {
            self.input.is_resting = true;
            self.touch();
        }
        self.all(|pane, cx| pane.tick(now, cx));
    }

    pub(super) fn painted(&mut self) {
        self.all(|pane, cx| pane.painted(cx));
    }
}
