//! The kept writes, and what the messages do with them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ide99_core::undo::ChangeId;
use ide99_core::{CallId, ConnectionId, PersonEvent};
use ide99_undo::{Author, Change, Fate, History};
use ide99_workbench::{ChangesJob, Job, LinkJob, PAGE_ROWS, Page};

use super::message::{Message, Part, SCREEN};
use super::versions::Versions;
use crate::pane::{Context, Event, Intent, Model, Question, Request};
use crate::widgets::grid::Grid;
use crate::widgets::{Id, List, Listing, Scroll};

/// The write under the cursor.
pub(super) struct Detail {
    pub page: Page,
    pub sql: Listing,
    pub sql_scroll: Scroll,
    pub tables_scroll: Scroll,
    /// `None` while they are read.
    pub rows: Option<Result<Grid<Versions>, String>>,
}

#[derive(Default)]
pub(crate) struct Changes {
    pub(super) history: Arc<History>,
    /// What each open connection's writes are kept under.
    pub(super) addresses: HashMap<ConnectionId, String>,
    pub(super) shows_all: bool,
    pub(super) list: List,
    pub(super) detail: Option<Detail>,
    /// The writes in doubt that the person has looked at in this run.
    pub(super) seen: HashSet<ChangeId>,
    /// Whether the core has an undo's dialog up.
    pub(super) is_undoing: bool,
    pub(super) restore_chosen_for: Option<CallId>,
    /// A write that was asked to be undone, and cannot be.
    pub(super) beyond_undo: Option<Arc<Change>>,
    pub(super) outcome_scroll: Scroll,
}

impl Changes {
    fn active_address(&self, model: &Model) -> Option<&String> {
        self.addresses.get(&model.open_link()?.id)
    }

    pub(super) fn listed<'a>(&'a self, model: &Model) -> impl Iterator<Item = &'a Arc<Change>> + use<'a> {
        let address = self.active_address(model).filter(|_| !self.shows_all);
        self.history.changes.iter().filter(move |change| address.is_none_or(|address| change.address == *address))
    }

    pub(super) fn selected(&self, model: &Model) -> Option<&Arc<Change>> {
        self.listed(model).nth(self.list.cursor).filter(|_| model.screen == SCREEN)
    }

    fn meant(&self, id: Option<ChangeId>, model: &Model) -> Option<&Arc<Change>> {
        id.map_or_else(|| self.selected(model), |id| self.history.get(id))
    }

    /// An open connection that leads there: the active one, or else the one of the write's own name.
    fn connection_of(&self, change: &Change, model: &Model) -> Option<ConnectionId> {
        let leading = model.connections.open().filter(|link| self.addresses.get(&link.id) == Some(&change.address));
        leading
            .max_by_key(|link| (model.connection == Some(link.id), link.name == change.connection))
            .map(|link| link.id)
    }

    pub(super) fn can_undo(&self, change: &Change) -> bool {
        change.recovery.can_run() && change.may_have_committed() && !self.history.is_undone(change.id)
    }

    pub(super) fn permits(&self, message: &Message, model: &Model) -> bool {
        let meant = |id| self.meant(id, model);
        match message {
            Message::UndoLast => model.open_link().is_some(),
            Message::Undo(id) => meant(*id).is_some_and(|change| self.can_undo(change)),
            Message::UndoSince => meant(None)
                .is_some_and(|it| matches!(it.author, Author::Agent(_)) && self.history.since(it).next().is_some()),
            Message::CopyScript(id) => meant(*id).is_some_and(|change| change.has_script()),
            Message::SaveScript => meant(None).is_some_and(|change| change.has_script()),
            Message::AskToDelete | Message::AskToDeleteAll => meant(None).is_some(),
            _ => true,
        }
    }

    pub(super) fn update(&mut self, message: &Message, cx: &mut Context) {
        let model = cx.model;
        let selected = self.selected(model).cloned();
        let job = |cx: &mut Context, job| cx.job(Job::Changes(job));
        match (message, selected) {
            (Message::UndoLast, _) => {
                let own = self
                    .active_address(model)
                    .and_then(|address| self.history.on(address).find(|it| it.fate != Fate::RolledBack));
                match own.cloned() {
                    Some(newest) => self.ask_to_undo(vec![newest], cx),
                    None => cx.say(cx.tr("undo-nothing")),
                }
            }
            (Message::Undo(id), _) => self.ask_to_undo(self.meant(*id, model).cloned().into_iter().collect(), cx),
            (Message::UndoSince, Some(first)) => self.ask_to_undo(self.history.since(&first).cloned().collect(), cx),
            (Message::CopyScript(id), _) => {
                self.meant(*id, model).into_iter().for_each(|it| job(cx, ChangesJob::CopyScript(it.clone())))
            }
            (Message::SaveScript, Some(change)) => {
                let then = move |path| Id::new(Message::SaveScriptTo(change.id, path));
                cx.ask(Request::ChooseFile(Some("undo.sql".to_owned()), Box::new(then)));
            }
            (Message::SaveScriptTo(id, path), _) => {
                self.history
                    .get(*id)
                    .into_iter()
                    .for_each(|it| job(cx, ChangesJob::SaveScript(it.clone(), path.clone())));
            }
            (Message::AskToDelete, Some(change)) => ask_to_delete(vec![change.id], cx),
            (Message::AskToDeleteAll, _) => ask_to_delete(self.listed(model).map(|change| change.id).collect(), cx),
            (Message::Delete(ids), _) => job(cx, ChangesJob::Delete(ids.clone())),
            (Message::ToggleAllConnections, _) => (self.shows_all, self.list) = (!self.shows_all, List::default()),
            (Message::Reveal(id), _) => self.reveal(*id, cx),
            (Message::Section(section), _) => self.turn_to(|page| Page { section: *section, first_row: 0, ..page }, cx),
            (Message::Turn { forward }, _) => {
                let by = if *forward { u64::saturating_add } else { u64::saturating_sub };
                self.turn_to(|page| Page { first_row: by(page.first_row, PAGE_ROWS), ..page }, cx);
            }
            (Message::ToggleRestore(call), _) => {
                self.restore_chosen_for = Some(*call).xor(self.restore_chosen_for.filter(|it| it == call))
            }
            (Message::Confirm(call), _) => {
                cx.person(PersonEvent::UndoConfirmed {
                    call: *call,
                    chose_restore: self.restore_chosen_for == Some(*call),
                });
            }
            (Message::Dismiss, _) => {
                self.beyond_undo = None;
                model.agents.undo.iter().for_each(|undo| cx.person(PersonEvent::UndoCancelled { call: undo.call }));
            }
            (Message::UndoSince | Message::SaveScript | Message::AskToDelete, None) => {}
        }
    }

    /// All or nothing, so one that cannot be undone stops them all.
    fn ask_to_undo(&mut self, changes: Vec<Arc<Change>>, cx: &mut Context) {
        let Some(newest) = changes.first() else { return };
        self.outcome_scroll = Scroll::default();
        if let Some(change) = changes.iter().find(|change| !change.recovery.can_run()) {
            self.beyond_undo = Some(change.clone());
        } else if let Some(connection) = self.connection_of(newest, cx.model) {
            cx.on(connection, LinkJob::Undo(changes.iter().map(|change| change.id).collect()));
        } else {
            cx.complain(cx.with("run-closed", &[("name", &newest.connection)]));
        }
    }

    fn reveal(&mut self, id: ChangeId, cx: &mut Context) {
        self.seen.insert(id);
        if self.history.get(id).is_some_and(|change| change.was_in_doubt) {
            cx.job(Job::Changes(ChangesJob::Acknowledge(id)));
        }
        let is_elsewhere = self.listed(cx.model).all(|change| change.id != id);
        self.shows_all |= is_elsewhere;
        let place = self.listed(cx.model).position(|change| change.id == id);
        self.list.go(place.unwrap_or(0));
        cx.send(Intent::Show(SCREEN));
        cx.focus(Part::List);
    }

    fn turn_to(&mut self, turn: impl FnOnce(Page) -> Page, cx: &mut Context) {
        if let Some(detail) = &mut self.detail {
            (detail.page, detail.rows) = (turn(detail.page), None);
            cx.job(Job::Changes(ChangesJob::Rows(detail.page)));
        }
    }

    /// Asks for the rows of the write under the cursor, once it is another.
    pub(super) fn follow_cursor(&mut self, cx: &mut Context) {
        let selected = self.selected(cx.model).cloned();
        if selected.as_ref().map(|change| change.id) == self.detail.as_ref().map(|detail| detail.page.change) {
            return;
        }
        self.detail = selected.map(|change| {
            let page = Page { change: change.id, section: 0, first_row: 0 };
            if !change.sections.is_empty() {
                cx.job(Job::Changes(ChangesJob::Rows(page)));
            }
            let (sql_scroll, tables_scroll) = Default::default();
            Detail { page, sql: crate::colouring::sql_listing(&change.sql), sql_scroll, tables_scroll, rows: None }
        });
        cx.ask(Request::Repaint);
    }
}

fn ask_to_delete(ids: Vec<ChangeId>, cx: &mut Context) {
    let title = cx.model.strings.counted("changes-delete-question", ids.len() as u64);
    cx.tell(Event::Ask(Question::new(
        title,
        cx.tr("changes-delete-text"),
        ("button-delete", Id::new(Message::Delete(ids))),
    )));
}
