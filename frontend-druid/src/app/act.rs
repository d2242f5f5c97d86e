//! What each action does.

use std::rc::Rc;

use ide99_core::{PersonEvent, PromptId};
use ide99_profile::{HistoryEntry, Settings};
use ide99_workbench::{Job, SessionJob, StoreJob};

use super::run::Pane;
use super::{Action, App, Area, Effect, Field, Menu, Overlay, Pending, Screen};
use crate::strings::Strings;

impl App {
    /// The mouse went down. Buttons wait for [`App::act`] when it comes up.
    pub(crate) fn press(&mut self, action: Action, clicks: u8) {
        match action {
            Action::Row(Area::Completions, index) => self.accept_completion(index),
            Action::Focus(_) => self.set_focus(action),
            Action::Row(area, index) => {
                self.set_focus(Action::Focus(area));
                self.list(area).cursor = index;
                let opens_at_once = area == Area::Connections || area == Area::Tree && self.tree.is_schema(index);
                if clicks == if opens_at_once { 1 } else { 2 } {
                    self.open_row(area, index);
                }
            }
            _ => {}
        }
    }

    pub(super) fn open_row(&mut self, area: Area, index: usize) {
        match area {
            Area::Connections => self.choose_connection(index),
            Area::Tree => self.open_tree_row(index),
            Area::Question => self.import(index),
            Area::History => {
                if let Some(sql) = self.history_rows().get(index).map(|entry| entry.sql.clone()) {
                    self.open_tab(None, &sql);
                }
            }
            Area::Log => {
                if let Some(record) = self.log.shown(index) {
                    let (client, sql) = (record.client_name.clone().unwrap_or_default(), record.summary());
                    self.open_tab(record.tool.clone(), &sql).agent = Some(client);
                }
            }
            _ => {}
        }
    }

    pub(crate) fn history_rows(&self) -> Vec<&HistoryEntry> {
        self.history.search(&self.text_of(Field::HistoryFilter)).collect()
    }

    pub(crate) fn act(&mut self, action: Action) {
        let is_passive = matches!(action, Action::Nothing | Action::Dismiss | Action::Answer(..) | Action::DenyAll);
        if !is_passive && matches!(self.overlay(), Some(Overlay::Menu(_))) {
            self.close_overlay();
        }
        match action {
            Action::Nothing | Action::Hint(_) | Action::Focus(_) | Action::Row(..) | Action::Drag(_) => {}
            Action::Show(screen) => self.show(screen),
            Action::Menu(Menu::Export) if self.screen != Screen::Editor || self.tab().run.grid().is_none() => {}
            Action::Menu(menu) => self.open_overlay(Overlay::Menu(menu), Action::Nothing),
            Action::Dismiss => self.dismiss(),
            Action::Accept => self.accept(),
            Action::Alternative => {
                if let Some(Overlay::Question(question)) = self.close_overlay()
                    && let Pending::Overwrite(id, Some((file, text))) = question.then
                {
                    self.reload_tab(id, file, &text);
                }
            }
            Action::DismissToast => self.toast = None,
            Action::Refresh if self.screen == Screen::Health => self.check_health(),
            Action::Refresh => self.job(Job::Catalog),
            Action::Theme(theme) => self.change_settings(move |settings| settings.theme = theme),
            Action::Language(language) => {
                self.change_settings(move |settings| settings.language = language);
                self.strings = Rc::new(Strings::new(language, &self.locale));
            }
            Action::Zoom(by) => {
                let size = self.settings.font_size.saturating_add_signed(by).clamp(9, 28);
                self.change_settings(move |settings| settings.font_size = size);
            }
            Action::Quit => self.unless_work_is_lost("question-quit", Pending::Quit),

            Action::NewConnection => self.open_form(None),
            Action::EditConnection(index) => self.open_form(Some(index)),
            Action::Environment(environment) => self.change_form(|form| form.environment = environment),
            Action::ToggleReadOnly => self.change_form(|form| form.read_only ^= true),
            Action::Import => self.open_import(),
            Action::TestConnection => self.test_form(),
            Action::DeleteConnection => self.ask_to_delete(),
            Action::Reconnect => self.switch_to(self.link.as_ref().map(|link| link.saved.clone()), None),
            Action::Disconnect => self.switch_to(None, None),
            Action::FilterTree => self.select_field(Field::TreeFilter),
            Action::Expand(index) => self.change_tree(|tree| tree.toggle(index)),
            Action::ShowDdl(index) => {
                self.effects.extend(self.tree.relation(index).map(|it| Effect::Job(Job::Ddl(it.clone()))))
            }

            Action::NewTab => _ = self.open_tab(None, ""),
            Action::SelectTab(id) => self.tab_index(id).into_iter().for_each(|index| self.select_tab(index)),
            Action::CloseTab(id) => self.ask_to_close(id.unwrap_or(self.tab().id)),
            Action::StepTab(by) => {
                self.select_tab((self.active as isize + by).rem_euclid(self.tabs.len() as isize) as usize)
            }
            Action::OpenFile => self.choose_to_open(),
            Action::Save => self.save(),
            Action::SaveAs => self.choose_to_save(),
            Action::Find { replace } => self.open_find(replace),
            Action::FindNext { forward } => self.find_next(forward),
            Action::Replace { all } => self.replace(all),
            Action::CloseFind => {
                self.find = None;
                self.show(Screen::Editor);
            }
            Action::Complete => self.complete(true),

            Action::Run(purpose) => self.run_at_caret(purpose),
            Action::RunScript => self.run_script(),
            Action::Resume { skip } => self.resume(skip),
            Action::Cancel => self.cancel(),
            Action::CancelLoading => self.job(Job::CancelLoading),
            Action::FetchMore => self.fetch_more(),
            Action::Commit => self.run_aside("COMMIT"),
            Action::Rollback => self.run_aside("ROLLBACK"),
            Action::Pane(pane) => self.tab_mut().run.pane = pane,
            Action::Sort(column) => self.sort(column),
            Action::CopyCells { header } => self.copy_result(header),
            Action::ToggleInspector => {
                self.inspecting ^= true;
                self.tab_mut().run.grid_mut().into_iter().for_each(|grid| grid.scroll.follow = true);
            }
            Action::Export(format) => self.choose_to_export(format),
            Action::OpenFix(index) => self.open_fix(index),

            Action::Answer(prompt, answer) => {
                let events = self.approvals.current.iter().flat_map(|approval| approval.answer(prompt, answer));
                self.effects.extend(events.map(Effect::Person));
            }
            Action::Trust(prompt) => self.effects.push(Effect::Person(PersonEvent::Trusted { prompt })),
            Action::Distrust(index) => self.distrust(index),
            Action::ToggleApproval => self.toggle_approval(),
            Action::StopCall(call) => self.effects.push(Effect::Person(PersonEvent::Stopped { call })),
            Action::DenyAll => self.effects.push(Effect::Person(PersonEvent::DeniedAll)),
            Action::ToggleListening => {
                let listen = self.agents.listening.is_none();
                self.listen_problem = None;
                self.change_settings(move |settings| settings.listen = listen);
                self.job(Job::Listen(listen));
            }
            Action::Revoke(client) => self.effects.push(Effect::Person(PersonEvent::Revoked { client })),
            Action::RevokeAll => {
                self.effects.push(Effect::Person(PersonEvent::RevokedAll));
                self.say(self.strings.get("agents-stopped"));
            }
            Action::CopySnippet(index) => {
                let (name, snippet) = self.client_snippets[index].clone();
                self.effects.push(Effect::Copy(snippet));
                self.say(self.strings.with("agents-copied", &[("client", &name)]));
            }
            Action::PlaySample => {
                self.show(Screen::Editor);
                self.tab_mut().run.pane = Pane::Sample;
                self.effects.push(Effect::PlaySample);
            }
        }
    }

    pub(crate) fn arm(&mut self, prompt: PromptId) {
        self.approvals.current.iter_mut().for_each(|approval| approval.arm(prompt));
    }

    pub(super) fn show(&mut self, screen: Screen) {
        if (self.screen == Screen::Agents) != (screen == Screen::Agents) {
            self.log = Default::default();
            self.job(Job::WatchLog(screen == Screen::Agents));
        }
        self.screen = screen;
        self.popup = None;
        let home = Action::Focus(match screen {
            Screen::Editor => Area::Editor,
            Screen::History => Area::Field(Field::HistoryFilter),
            Screen::Health => Area::Health,
            Screen::Agents => Area::Field(Field::LogFilter),
        });
        // A tab may open, as when a file has been read, while something lies over the window.
        *self.overlays.first_mut().map_or(&mut self.focus, |(_, beneath)| beneath) = home;
        if screen == Screen::Health {
            self.check_health();
        }
    }

    pub(super) fn check_health(&mut self) {
        self.health = None;
        self.job(Job::Health);
    }

    fn open_fix(&mut self, index: usize) {
        let Some(Ok(health)) = &self.health else { return };
        let sql: String = health.indicators[index].fix_sql.iter().map(|sql| format!("{sql};\n")).collect();
        self.open_tab(Some(self.strings.get("health-fix-tab")), &sql);
    }

    pub(super) fn select_field(&mut self, field: Field) {
        self.set_focus(Action::Focus(Area::Field(field)));
        self.field(field).select(0..usize::MAX);
    }

    fn change_settings(&mut self, change: impl Fn(&mut Settings) + Send + 'static) {
        change(&mut self.settings);
        self.store(StoreJob::ChangeSettings(Box::new(change)));
    }

    fn dismiss(&mut self) {
        match self.close_overlay() {
            Some(Overlay::Question(question)) => {
                if let Pending::Run(tab) = question.then {
                    self.job(Job::Session(tab, SessionJob::Cancel));
                }
            }
            Some(Overlay::Form(_) | Overlay::Password(_)) => {
                self.job(Job::CancelTest);
                self.forget_secrets();
            }
            Some(Overlay::Menu(_) | Overlay::Import(_)) | None => {}
        }
    }

    fn accept(&mut self) {
        match self.overlay() {
            Some(Overlay::Form(_)) => return self.save_form(),
            Some(Overlay::Import(_)) => {
                let index = self.list(Area::Question).cursor;
                return self.import(index);
            }
            _ => {}
        }
        match self.close_overlay() {
            Some(Overlay::Question(question)) => self.go_ahead(question.then),
            Some(Overlay::Password(_)) => self.connect_with_password(),
            _ => {}
        }
    }

    /// Asks first if a statement is running or a transaction is open.
    pub(super) fn unless_work_is_lost(&mut self, title: &str, then: Pending) {
        match self.tabs.iter().find(|tab| tab.has_live_work()) {
            Some(tab) => {
                let text = self.strings.with("question-live-work", &[("tab", &tab.title)]);
                self.ask(self.strings.get(title), text, "button-continue", then);
            }
            None => self.go_ahead(then),
        }
    }

    pub(super) fn go_ahead(&mut self, pending: Pending) {
        match pending {
            Pending::Run(tab) => self.confirm_run(tab),
            Pending::CloseTab(id) => self.close_tab(id),
            Pending::Connect(Some(saved), password) => self.job(Job::Connect { saved, password, remember: false }),
            Pending::Connect(None, _) => self.job(Job::Disconnect),
            Pending::Delete(saved) => self.delete_connection(saved),
            Pending::Overwrite(id, _) => self.save_tab(id, None, true),
            Pending::Quit => self.quit(),
            Pending::Leave => self.leave(),
        }
    }
}
