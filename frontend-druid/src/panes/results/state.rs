//! What the results hold, and where each message goes.

use std::collections::HashMap;

use ide99_core::ConnectionId;
use ide99_core::desk::LastResult;
use ide99_workbench::import::pasted;
use ide99_workbench::{Aside, CellsJob, Job, LinkJob, SessionJob, TabId};

use super::copying::{Saving, holds_bytes};
use super::editing::Editing;
use super::looking::{Adding, Find};
use super::message::{Browsing, Copying, EXPORT_MENU, Edit, FILTER_MENU, Look, Message, Part, Stage};
use super::submitting::Submitting;
use super::tab::{Tab, Why};
use crate::pane::completion::Popup;
use crate::pane::{Context, EDITOR, Intent, Model, Phase, Request};
use crate::widgets::Id;

/// What `result_last_get` gives for a connection.
pub(super) enum Last {
    Run(LastResult),
    /// That data tab as it stands.
    Data(TabId),
}

#[derive(Default)]
pub(crate) struct Results {
    pub(super) tabs: HashMap<TabId, Tab>,
    pub(super) last: HashMap<ConnectionId, Last>,
    pub(super) is_inspecting: bool,
    pub(super) shows_json_as_text: bool,
    pub(super) sample_lines: usize,
    pub(super) find: Find,
    pub(super) adding: Adding,
    pub(super) popup: Option<Popup>,
    pub(super) editing: Option<Editing>,
    pub(super) submitting: Option<Submitting>,
    saving: Option<Saving>,
    /// The one cell that was copied last. Pasted back it is one value, whatever tabs and lines it has.
    copied: Option<String>,
}

pub(super) fn tab_of(tabs: &mut HashMap<TabId, Tab>, id: TabId) -> &mut Tab {
    tabs.entry(id).or_insert_with(|| Tab::new(id))
}

impl Results {
    pub(super) fn is_allowed(&self, message: &Message, model: &Model) -> bool {
        let tab = self.tabs.get(&model.tab).filter(|_| model.shows_editor());
        let rows = tab.and_then(|tab| tab.outcome.rows());
        match message {
            Message::Focus
            | Message::Turn(_)
            | Message::StopFetching
            | Message::Stage(Stage::Confirm | Stage::Dismiss) => true,
            Message::FetchMore => model.session(model.tab).phase == Phase::Paused,
            Message::Pin => rows.is_some() && !model.is_data_tab && model.session(model.tab).phase == Phase::Idle,
            Message::Hide => tab.and_then(|tab| tab.source_column(model)).is_some(),
            Message::Open(FILTER_MENU) => rows.is_some() && model.is_data_tab,
            Message::Copy(message) => tab.is_some_and(|tab| tab.allows_copying(message)),
            Message::Plan(message) => tab.is_some_and(|tab| tab.allows_planning(message)),
            Message::Browse(message) => tab.is_some_and(|tab| tab.allows_browsing(message)),
            Message::Edit(Edit::LoadValue) => rows.is_some_and(holds_bytes),
            Message::Edit(Edit::Cell | Edit::Large | Edit::Choose) => rows.is_some(),
            Message::Edit(_) => self.editing.is_some(),
            Message::Stage(Stage::Undo) => tab.is_some_and(Tab::can_unstage),
            Message::Stage(Stage::Submit | Stage::Discard | Stage::Revert(_)) => {
                tab.is_some_and(|tab| !tab.edits.is_empty())
            }
            Message::Open(_) | Message::Look(_) | Message::Stage(_) => rows.is_some(),
        }
    }

    pub(super) fn update(&mut self, message: &Message, cx: &mut Context) {
        let tab = tab_of(&mut self.tabs, cx.model.tab);
        match message {
            Message::Focus => {
                cx.send(Intent::Show(EDITOR));
                cx.focus(Part::Page);
            }
            Message::Turn(page) => tab.outcome.turn_to(*page),
            Message::FetchMore => {
                tab.connection.into_iter().for_each(|id| cx.on(id, LinkJob::Session(tab.id, SessionJob::FetchMore)))
            }
            Message::StopFetching => tab.cancel(cx),
            Message::Pin => tab.outcome.toggle_pin(),
            Message::Hide => {
                tab.source_column(cx.model).into_iter().for_each(|(id, it)| cx.send(Intent::ToggleHidden(id, it)))
            }
            Message::Open(menu) => {
                let beside = if *menu == EXPORT_MENU { Message::Open(*menu) } else { Message::Edit(Edit::Cell) };
                cx.ask(Request::Menu(*menu, Id::new(beside)));
            }
            Message::Look(look) => {
                tab.look(look, cx);
                self.look(look, cx);
            }
            Message::Copy(message) => self.copy(message, cx),
            Message::Browse(Browsing::Accept(index)) => {
                tab.data.iter_mut().for_each(|data| Popup::accept(&mut self.popup, *index, &mut data.filter));
            }
            Message::Browse(message) => tab.browse(message, cx),
            Message::Plan(message) => tab.plan(message, cx),
            Message::Edit(message) => self.edit(message, cx),
            Message::Stage(message) => self.stage(message, cx),
        }
    }

    fn look(&mut self, look: &Look, cx: &mut Context) {
        match *look {
            Look::Inspect => self.is_inspecting ^= true,
            Look::AsTree(as_tree) => self.shows_json_as_text = !as_tree,
            Look::Find => {
                self.find.is_open = true;
                cx.focus(Part::Needle);
            }
            Look::FindNext { forward } => self.find.search(tab_of(&mut self.tabs, cx.model.tab), (forward, true), cx),
            Look::CloseFind => {
                self.find.close();
                cx.focus(Part::Page);
            }
            _ => {}
        }
    }

    fn copy(&mut self, message: &Copying, cx: &mut Context) {
        let (Copying::ExportTo(path) | Copying::SaveValueTo(path)) = message else {
            let tab = tab_of(&mut self.tabs, cx.model.tab);
            self.copied = tab.outcome.rows().and_then(|rows| rows.value()).map(str::to_owned);
            self.saving = tab.copy(message, cx);
            return;
        };
        let path = path.clone();
        match self.saving.take() {
            Some(Saving::Fetched(block, format)) => cx.job(Job::Cells(CellsJob::Export(block, format, path))),
            Some(Saving::Bytes(text)) => cx.job(Job::Cells(CellsJob::SaveBytes(text, path))),
            Some(Saving::Streamed(tab, sql, columns, format)) => {
                tab_of(&mut self.tabs, tab).ask(Why::Export(0), Aside::Export { sql, columns, format, path }, cx);
            }
            None => {}
        }
    }

    pub(super) fn edit(&mut self, message: &Edit, cx: &mut Context) {
        let is_enlarging = *message == Edit::Large && self.is_editing_in_cell();
        if matches!(message, Edit::Cell | Edit::Large | Edit::Choose | Edit::LoadValue) && !is_enlarging {
            match Editing::begin(message, tab_of(&mut self.tabs, cx.model.tab), cx) {
                Ok(editing) => self.editing = Some(editing),
                Err(reason) => cx.say(reason),
            }
        } else if let Some(editing) = &mut self.editing
            && editing.update(message, tab_of(&mut self.tabs, editing.tab), cx)
            && self.editing.take().is_some_and(|editing| editing.tab == cx.model.tab && !editing.was_left())
        {
            cx.focus(Part::Page);
        }
    }

    pub(super) fn is_editing_in_cell(&self) -> bool {
        self.editing.as_ref().is_some_and(Editing::is_in_cell)
    }

    fn stage(&mut self, message: &Stage, cx: &mut Context) {
        if self.is_editing_in_cell() {
            self.edit(&Edit::Finish, cx);
        }
        let tab = tab_of(&mut self.tabs, self.submitting.as_ref().map_or(cx.model.tab, |submitting| submitting.tab));
        match (message, &mut self.submitting) {
            _ if self.editing.as_ref().is_some_and(Editing::is_modal) => {}
            (Stage::Submit, None) => self.submitting = Some(Submitting::of(tab)).filter(|it| !it.rows.is_empty()),
            (Stage::Confirm, Some(shown)) if !shown.is_sent => {
                shown.is_sent = tab.ask(Why::Submit, Aside::Submit(shown.rows.clone()), cx);
            }
            (Stage::Dismiss, Some(shown)) if shown.is_sent && tab.running == Some(Why::Submit) => tab.cancel(cx),
            (Stage::Dismiss, _) => (self.submitting, tab.queued) = (None, None),
            (_, Some(_)) => {}
            (Stage::Undo, _) => tab.unstage(cx),
            (Stage::Paste, _) => {
                let text = cx.clipboard.get().unwrap_or_default();
                let block = if self.copied.as_ref() == Some(&text) { vec![vec![Some(text)]] } else { pasted(&text) };
                tab.change_rows(message, &block, cx);
            }
            _ => tab.change_rows(message, &[], cx),
        }
    }
}
