//! Opening, choosing, naming, moving and closing tabs.

use std::rc::Rc;

use ide99_core::ConnectionId;
use ide99_core::data::Browse;
use ide99_profile::{SavedTabs, TabKind};
use ide99_workbench::{LinkJob, TabId};

use super::message::Message;
use super::state::Editor;
use super::tab::{Run, Tab};
use crate::pane::looks::{environment_name, tone_of};
use crate::pane::{Context, EDITOR, Event, Intent, Link, NewTab, Origin, Picking, Prompt, Question, Request};
use crate::widgets::editing::Buffer;
use crate::widgets::{Id, Item};

const MOST_CLOSED: usize = 20;
const DEMO_QUERY: &str = "\
SELECT c.name, c.country, count(*) AS orders, sum(o.total) AS spent
FROM customers c
JOIN orders o ON o.customer_id = c.id
WHERE o.status = 'delivered'
GROUP BY c.id
ORDER BY spent DESC;

";

impl Editor {
    /// Returns its place.
    pub(super) fn add(&mut self, new: &NewTab, cx: &Context) -> usize {
        let numbered = |n: u32| cx.with("tab-query", &[("n", &n.to_string())]);
        let free = || (1..).map(numbered).find(|title| self.tabs.iter().all(|tab| tab.title != *title));
        let title = new.title.clone().or_else(free).unwrap_or_default();
        self.counter += 1;
        let (id, mut buffer, agent) = (TabId(self.counter), Buffer::new(&new.sql), new.agent.clone());
        buffer.select(new.selection.clone());
        let (connection, kind) = (new.connection, new.kind);
        let tab = Tab { id, connection, title, kind, buffer, agent, safe_revision: Some(0), ..Tab::default() };
        self.tabs.push_mut(tab).scroll.follow = true;
        self.tabs.len() - 1
    }

    /// A blank tab on the active connection, if that still exists.
    pub(super) fn blank(cx: &Context) -> NewTab {
        let link = cx.model.link().filter(|link| link.origin != Origin::Missing);
        NewTab { connection: link.map(|link| link.id), ..NewTab::default() }
    }

    pub(super) fn new_tab(&mut self, cx: &mut Context) {
        self.open(&Self::blank(cx), cx);
    }

    /// A table's rows go to the tab that shows them already, if there is one.
    pub(super) fn open(&mut self, new: &NewTab, cx: &mut Context) {
        let wanted = Browse::parse(&new.sql).filter(|_| new.kind == TabKind::Data);
        let is_same = |tab: &Tab| {
            let both = wanted.as_ref().zip(tab.browse()).filter(|_| tab.connection == new.connection);
            both.is_some_and(|(wanted, own)| (&wanted.table, wanted.filter()) == (&own.table, own.filter()))
        };
        let index = self.tabs.iter().position(is_same).unwrap_or_else(|| self.add(new, cx));
        if !new.in_background {
            self.select(index, cx);
        }
    }

    pub(super) fn rewrite(&mut self, id: TabId, title: &str, sql: &str) {
        if let Some(tab) = self.with_id(id).filter(|tab| *tab.buffer.rope() != sql) {
            tab.buffer.reload(sql);
            (tab.title, tab.safe_revision) = (title.to_owned(), Some(tab.buffer.revision()));
        }
    }

    fn activate(&mut self, index: usize, cx: &mut Context) {
        self.counter += 1;
        (self.active, self.tabs[index].used, self.strip.follow, self.popup) = (index, self.counter, true, None);
        cx.ask(Request::Activate(self.tab().id, self.tab().connection, self.tab().browse()));
    }

    pub(super) fn select(&mut self, index: usize, cx: &mut Context) {
        self.activate(index, cx);
        cx.send(Intent::Show(EDITOR));
    }

    /// Turns to the connection's last tab. Only a tab that has never had a connection takes this one.
    pub(super) fn visit(&mut self, connection: ConnectionId, cx: &mut Context) {
        let own = (0..self.tabs.len()).filter(|index| self.tabs[*index].connection == Some(connection));
        let index = match own.max_by_key(|index| self.tabs[*index].used) {
            Some(index) => index,
            None if self.tab().connection.is_none() => self.active,
            None => self.add(&NewTab::default(), cx),
        };
        let (tab, link) = (&mut self.tabs[index], cx.model.connections.get(connection));
        let is_demo = link.is_some_and(|link| link.origin == Origin::Demo && link.database.is_none());
        if tab.connection.replace(connection).is_none() && is_demo && tab.buffer.is_empty() && tab.file.is_none() {
            tab.buffer.insert(DEMO_QUERY);
            tab.safe_revision = Some(tab.buffer.revision());
        }
        if cx.model.shows_editor() { self.select(index, cx) } else { self.activate(index, cx) }
    }

    /// The connection's sessions are gone.
    pub(super) fn reset(&mut self, connection: ConnectionId, cx: &mut Context) {
        for tab in self.tabs.iter_mut().filter(|tab| tab.connection == Some(connection)) {
            tab.run = Run::default();
            cx.tell(Event::Withdraw(Id::new(Message::Confirm(tab.id))));
        }
    }

    pub(super) fn offer_tabs(&self, cx: &mut Context) {
        let item = |tab: &Tab| {
            let link = tab.connection.and_then(|id| cx.model.connections.get(id));
            let (name, tone) = link.map(|link| (link.name.clone(), tone_of(link.saved.environment))).unzip();
            Item { tone, ..Item::new(tab.title.clone(), name.unwrap_or_default(), Message::Select(tab.id)) }
        };
        cx.tell(Event::Pick(Picking::Search(cx.tr("tab-pick"), self.tabs.iter().map(item).collect())));
    }

    pub(super) fn offer_connections(&self, cx: &mut Context) {
        let (tab, mut links) = (self.tab(), cx.model.connections.listed());
        links.retain(|link| Some(link.id) != tab.connection);
        let item = |link: &&Link| {
            let environment = environment_name(&cx.model.strings, link.saved.environment);
            let item = Item::new(link.name.clone(), environment, Message::Move(tab.id, link.id));
            Item { tone: Some(tone_of(link.saved.environment)), ..item }
        };
        let items: Vec<_> = links.iter().map(item).collect();
        if items.is_empty() {
            return cx.send(Intent::NewConnection);
        }
        cx.tell(Event::Pick(Picking::Search(cx.with("tab-move-hint", &[("tab", &tab.title)]), items)));
    }

    pub(super) fn ask_to_move(&mut self, id: TabId, connection: ConnectionId, cx: &mut Context) {
        let Some((tab, loss)) = self.with_id(id).zip(loss(id, cx)) else { return self.move_tab(id, connection, cx) };
        let text = cx.with(loss, &[("tab", &tab.title)]);
        let yes = ("button-continue", Id::new(Message::MoveAnyway(id, connection)));
        cx.tell(Event::Ask(Question::new(cx.tr("question-move"), text, yes)));
    }

    pub(super) fn move_tab(&mut self, id: TabId, connection: ConnectionId, cx: &mut Context) {
        let Some(index) = self.index_of(id) else { return };
        self.tabs[index].leave_connection(cx);
        self.tabs[index].connection = Some(connection);
        self.select(index, cx);
        cx.send(Intent::Visit(connection));
    }

    pub(super) fn ask_to_close(&mut self, id: TabId, cx: &mut Context) {
        let Some(tab) = self.with_id(id) else { return };
        let Some(text) = loss(id, cx).or(tab.is_modified().then_some("question-unsaved")) else {
            return self.close(id, cx);
        };
        let (text, yes) =
            (cx.with(text, &[("tab", &tab.title)]), ("button-close-tab", Id::new(Message::CloseAnyway(id))));
        cx.tell(Event::Ask(Question::new(cx.tr("question-close-tab"), text, yes)));
    }

    /// The active tab gives way to the one used last on its connection, so closing it changes no connection needlessly.
    pub(super) fn close(&mut self, id: TabId, cx: &mut Context) {
        let Some(index) = self.index_of(id) else { return };
        let (active, mut closed) = (self.tab().id, self.tabs.remove(index));
        let connection = closed.connection;
        closed.leave_connection(cx);
        if !closed.buffer.is_empty() {
            self.closed.drain(..self.closed.len().saturating_sub(MOST_CLOSED - 1));
            self.closed.push(Tab { connection, ..closed });
        }
        let rank = |index: &usize| (self.tabs[*index].connection == connection, self.tabs[*index].used);
        let next = self.index_of(active).or((0..self.tabs.len()).max_by_key(rank));
        let next = next.unwrap_or_else(|| self.add(&Self::blank(cx), cx));
        self.select(next, cx);
    }

    /// Under a new id, as answers for the old one may still be on their way.
    pub(super) fn reopen(&mut self, cx: &mut Context) {
        if let Some(closed) = self.closed.pop() {
            self.counter += 1;
            self.tabs.push(Tab { id: TabId(self.counter), ..closed });
            self.select(self.tabs.len() - 1, cx);
        }
    }

    pub(super) fn ask_for_title(&self, cx: &mut Context) {
        let (id, field) = (self.tab().id, (cx.tr("tab-name"), self.tab().title.clone()));
        let then = move |mut typed: Vec<Option<String>>| {
            Id::new(Message::Rename(Some((id, typed.pop().flatten().unwrap_or_default()))))
        };
        cx.tell(Event::Prompt(Prompt::one(cx.tr("tab-rename"), field, "button-rename", Rc::new(then))));
    }

    pub(super) fn rename(&mut self, id: TabId, title: &str) {
        if let Some(tab) = self.with_id(id).filter(|_| !title.trim().is_empty()) {
            tab.title = ide99_core::clip(title.trim(), 100).into_owned();
        }
    }

    pub(super) fn reorder(&mut self, from: usize, to: usize) {
        let (active, moved) = (self.tab().id, self.tabs.remove(from));
        self.tabs.insert(to.min(self.tabs.len()), moved);
        self.active = self.index_of(active).unwrap_or_default();
    }

    pub(super) fn restore(&mut self, saved: &SavedTabs, cx: &mut Context) {
        if !saved.tabs.is_empty() {
            self.tabs.retain(|tab| !tab.buffer.is_empty());
            let typed_meanwhile = self.tabs.len();
            self.tabs.extend(saved.tabs.iter().map(|tab| Tab::restored(tab.clone(), &cx.model.connections)));
            self.select(if typed_meanwhile > 0 { 0 } else { saved.active.min(self.tabs.len() - 1) }, cx);
        }
        self.start_keeping(cx.model);
    }
}

/// The message for what the tab would lose with its session.
fn loss(tab: TabId, cx: &Context) -> Option<&'static str> {
    let staged = cx.model.staged.contains(&tab).then_some("question-staged");
    staged.or(cx.model.session(tab).has_live_work().then_some("question-live-work"))
}

impl Tab {
    fn leave_connection(&mut self, cx: &mut Context) {
        self.connection.take().into_iter().for_each(|old| cx.on(old, LinkJob::CloseSession(self.id)));
        self.run = Run::default();
        cx.tell(Event::Withdraw(Id::new(Message::Confirm(self.id))));
        cx.tell(Event::TabCleared(self.id));
    }
}
