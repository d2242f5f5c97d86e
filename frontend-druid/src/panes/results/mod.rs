//! Rows, whether a run gave them or a data tab browses them, with their inspector and their staged edits; and a run's
//! messages, its plan, or the sample agent's exchange.

mod answers;
mod browsing;
mod copying;
mod editing;
mod inspected;
mod keys;
mod looking;
mod message;
mod outcome;
mod plan;
mod plans;
mod rows;
mod rowset;
mod staging;
mod state;
mod submitting;
mod tab;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod texts;
mod view;

use std::collections::BTreeSet;

use ide99_core::data::{ReadOnly, only_table};
use ide99_workbench::Update;

use self::editing::Editing;
use self::message::{Browsing, Edit, Message, Page, Planning, Stage};
pub(super) use self::state::Results;
use self::state::{Last, tab_of};
use self::tab::{Data, Loading};
use crate::desk::OnShow;
use crate::keys::Chord;
use crate::pane::{Context, Event, Model, Pane, Request, Slot};
use crate::widgets::{Command, Id, Rect, Ui};

impl Pane for Results {
    fn commands(&self) -> Vec<Command> {
        message::commands()
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        message.get().is_none_or(|message| self.is_allowed(message, model))
    }

    fn is_harmless(&self, message: &Id) -> bool {
        use Message::{Browse, Edit as Editor, Focus, Look, Pin, Stage as Staging, StopFetching, Turn};
        matches!(
            message.get(),
            Some(Focus | Turn(_) | Pin | StopFetching | Look(_) | Editor(Edit::Leave) | Staging(Stage::Dismiss))
                | Some(Browse(Browsing::FocusFilter) | Message::Plan(Planning::Pick | Planning::Compare(_)))
        )
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        message.get().into_iter().for_each(|message| self.update(message, cx));
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Started { tab, connection, sql, purpose } => {
                let tab = tab_of(&mut self.tabs, *tab);
                (tab.connection, tab.problem) = (Some(*connection), None);
                tab.outcome.start(*connection, sql.clone(), *purpose);
            }
            Event::Browse(browse) => {
                let tab = tab_of(&mut self.tabs, cx.model.tab);
                tab.connection = cx.model.connection;
                tab.data.get_or_insert_with(|| Data::new(browse.clone()));
                self.wake(cx);
            }
            Event::Loaded(connection, table) => {
                let tabs = self.tabs.values_mut().filter(|tab| tab.connection == Some(*connection));
                let is_it = |data: &&mut Data| table.as_ref().is_none_or(|table| *table == data.browse.table);
                tabs.flat_map(|tab| &mut tab.data).filter(is_it).for_each(|data| data.state = Loading::Due);
                self.wake(cx);
            }
            Event::Update(Update::On(connection, update)) => self.take(*connection, update, cx),
            Event::Update(Update::Cells(update)) => self.take_cells(update, cx),
            Event::TabCleared(tab) => {
                self.tabs.remove(tab);
                self.editing.take_if(|editing| editing.tab == *tab);
                cx.ask(Request::Staged(*tab, false));
            }
            Event::Reset(connection) => self.reset(*connection),
            Event::SampleStarted => tab_of(&mut self.tabs, cx.model.tab).outcome.turn_to(Page::Sample),
            Event::Agents
                if std::mem::replace(&mut self.sample_lines, cx.model.agents.sample.len()) != self.sample_lines =>
            {
                let watching = self.tabs.values_mut().map(|tab| &mut tab.outcome).filter(|it| it.page == Page::Sample);
                watching.for_each(|outcome| outcome.scroll.follow = true);
            }
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        focus.get().is_some_and(|part| self.take_key(part, chord, cx))
    }

    fn is_modal(&self) -> bool {
        self.submitting.is_some() || self.editing.as_ref().is_some_and(Editing::is_modal)
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        self.take_modal_key(chord, cx)
    }

    /// Only a frame shows how far the grid has scrolled, what the mouse has selected, and where the focus has gone.
    fn painted(&mut self, cx: &mut Context) {
        if self.editing.as_ref().is_some_and(Editing::was_left) {
            cx.send(Message::Edit(Edit::Finish));
        }
        if let Some(tab) = self.tabs.get_mut(&cx.model.tab).filter(|_| cx.model.shows_editor()) {
            tab.page_on(cx);
            self.adding.follow(tab, cx);
            // So that a join's columns can be hidden from agents too.
            let origins = tab.outcome.rows().map_or(&[][..], |rows| rows.table().origins());
            if only_table(origins) == Err(ReadOnly::SeveralTables) {
                let tables: BTreeSet<_> = origins.iter().map(|origin| origin.table).collect();
                cx.want(tab.connection, tables.into_iter().filter(|table| *table != 0));
            }
        }
    }

    fn share(&self, on_show: &mut OnShow) {
        let result = |last: &Last| match last {
            Last::Run(result) => Some(result.clone()),
            Last::Data(tab) => self.tabs.get(tab)?.data_for_agents(),
        };
        on_show.results = self.last.values().filter_map(result).map(|result| (result.connection, result)).collect();
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        self.show(ui, slot, rect, model);
    }
}
