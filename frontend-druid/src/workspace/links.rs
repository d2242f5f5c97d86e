//! Opening and closing connections.

use ide99_core::data::Browse;
use ide99_core::{ConnectionId, ErrorCode};
use ide99_profile::{Home, SavedConnection};
use ide99_workbench::{
    Answer, CANCELLED, Job, LinkState, LinkUpdate, Opening, RunEvent, StoreJob, TabId, Transferring, Update,
};

use super::message::Message;
use super::state::Workspace;
use crate::pane::{Event, Origin, Question, Status};
use crate::widgets::Id;

const TOO_MANY_CONNECTIONS: &str = "53300";

impl Workspace {
    pub(super) fn update_links(&mut self, mut update: Update) {
        let connections = &mut self.model.connections;
        match &mut update {
            Update::Connections(saved) => connections.take_saved(std::mem::take(saved)),
            Update::Tabs(saved) => {
                saved.tabs.iter().flat_map(|tab| &tab.home).for_each(|home| _ = connections.place(home));
                self.remembered = saved.open.iter().map(|home| connections.place(home)).collect();
            }
            Update::Started(given) => {
                let given = given.drain(..).map(|saved| connections.add(saved, Origin::Given)).collect();
                self.start(given);
            }
            Update::StartingDemo => self.model.is_demo_starting = true,
            Update::Demo(demo) => {
                (self.model.is_demo_starting, self.remembered) = (false, Vec::new());
                self.demo_problem = demo.clone().err();
                let demo = demo.iter().map(|saved| connections.add(saved.clone(), Origin::Demo)).collect();
                self.start(demo);
            }
            Update::On(id, update) => {
                // It was on its way when the connection was closed, or the tab moved.
                if !connections.get(*id).is_some_and(|link| link.is_open()) || !self.note_update(*id, update) {
                    return;
                }
                self.translate(update);
                self.note_status(*id, update);
            }
            _ => {}
        }
        self.tell(Event::Update(update));
    }

    /// The connections come first, so that no agent finds the window without them.
    fn start(&mut self, given: Vec<ConnectionId>) {
        if given.is_empty() {
            let is_saved =
                |id: &ConnectionId| self.model.connections.get(*id).is_some_and(|it| it.origin == Origin::Saved);
            let remembered: Vec<_> = self.remembered.iter().copied().filter(is_saved).collect();
            remembered.into_iter().for_each(|id| self.connect(id, None, false));
        }
        given.iter().chain(given.first()).for_each(|id| self.visit(*id, None));
        if self.model.settings.listen {
            self.job(Job::Listen(true));
        }
    }

    fn translate(&self, update: &mut LinkUpdate) {
        let message = match update {
            LinkUpdate::Catalog(Err(failure))
            | LinkUpdate::OtherDatabases(Err(failure))
            | LinkUpdate::Definitions(_, Err(failure))
            | LinkUpdate::Parts(_, Err(failure))
            | LinkUpdate::Source(_, Err(failure))
            | LinkUpdate::Diagram(_, Err(failure))
            | LinkUpdate::Health(Err(failure))
            | LinkUpdate::Definition(_, Err(failure))
            | LinkUpdate::Run(_, RunEvent::Failed(_, failure) | RunEvent::Aside(Answer::Failed(failure))) => {
                &mut failure.message
            }
            LinkUpdate::State(LinkState::Failed(message)) | LinkUpdate::Transfer(Transferring::Ended(Err(message))) => {
                message
            }
            _ => return,
        };
        if message == CANCELLED {
            *message = self.model.strings.get("run-cancelled");
        }
    }

    fn note_status(&mut self, id: ConnectionId, update: &LinkUpdate) {
        let is_down = self.model.connections.get(id).is_some_and(|link| link.is_down());
        let status = match update {
            LinkUpdate::State(LinkState::Connected(version)) => Status::Connected(version.clone()),
            LinkUpdate::State(LinkState::NeedsPassword(why) | LinkState::Failed(why)) => Status::Down(why.clone()),
            LinkUpdate::Catalog(Ok(_)) if is_down => Status::Connected(String::new()),
            // The tabs may hold every connection that is allowed, and work.
            LinkUpdate::Catalog(Err(failure)) if failure.sqlstate.as_deref() == Some(TOO_MANY_CONNECTIONS) => return,
            LinkUpdate::Catalog(Err(it)) if it.code == ErrorCode::NoConnection => Status::Down(it.message.clone()),
            _ => return,
        };
        self.model.connections.set_status(id, status);
    }

    pub(super) fn activate(&mut self, tab: TabId, connection: Option<ConnectionId>, browse: Option<Browse>) {
        (self.model.tab, self.model.is_data_tab) = (tab, browse.is_some());
        if std::mem::replace(&mut self.model.connection, connection) != connection {
            self.job(Job::Activate(connection));
        }
        self.tell(Event::Activated);
        browse.into_iter().for_each(|browse| self.tell(Event::Browse(browse)));
    }

    pub(super) fn visit(&mut self, id: ConnectionId, password: Option<String>) {
        let needs_opening = self.model.connections.get(id).is_some_and(|link| !link.is_open() || link.is_down());
        if needs_opening && !self.model.has_live_work_on(id) {
            self.connect(id, password, false);
        }
        self.tell(Event::Visit(id));
    }

    pub(super) fn visit_database(&mut self, server: ConnectionId, database: &str) {
        let connections = &mut self.model.connections;
        let Some(link) = connections.get(server) else { return };
        // The way back to the connection's own database must not open it a second time.
        let own = ide99_workbench::ConnectionSpec::parse(&link.saved.connection).and_then(|spec| spec.database());
        let database = Some(database.to_owned()).filter(|database| own.as_ref().ok() != Some(database));
        let id = connections.place(&Home { database, ..link.home.clone() });
        self.visit(id, None);
    }

    pub(super) fn unless_work_is_lost(&mut self, id: ConnectionId, then: Message) {
        let Some(link) = self.model.connections.get(id).filter(|_| self.model.has_live_work_on(id)) else {
            return self.send(then);
        };
        let [title, text] = ["question-disconnect", "question-live-connection"]
            .map(|message| self.model.strings.with(message, &[("name", &link.name)]));
        self.tell(Event::Ask(Question::new(title, text, ("button-continue", Id::new(then)))));
    }

    pub(super) fn connect(&mut self, id: ConnectionId, password: Option<String>, remember: bool) {
        if self.model.connections.get(id).is_none_or(|link| link.origin == Origin::Missing) {
            return;
        }
        self.model.connections.set_status(id, Status::Connecting);
        let Some(link) = self.model.connections.get(id) else { return };
        let (name, saved, database) = (link.name.clone(), link.saved.clone(), link.database.clone());
        let remember = remember && link.origin == Origin::Saved;
        self.job(Job::Open(id, Opening { name, saved, database, password, remember }));
        self.tell(Event::Reset(id));
    }

    pub(super) fn disconnect(&mut self, id: ConnectionId) {
        self.model.connections.set_status(id, Status::Closed);
        self.job(Job::Close(id));
        self.tell(Event::Reset(id));
    }

    fn open_family(&self, id: ConnectionId) -> Vec<ConnectionId> {
        let family = self.model.connections.family(id);
        self.model.connections.open().map(|link| link.id).filter(|id| family.contains(id)).collect()
    }

    /// A new connection is opened. An edited one is opened afresh, for a change such as read-only to take effect.
    pub(super) fn take_saved(
        &mut self,
        replaces: Option<ConnectionId>,
        saved: SavedConnection,
        password: Option<String>,
    ) {
        let Some((id, old)) = replaces.and_then(|id| Some((id, self.model.connections.get(id)?.saved.clone()))) else {
            let id = self.model.connections.add(saved, Origin::Saved);
            return self.visit(id, password);
        };
        self.model.connections.redirect(id, &saved, Origin::Saved);
        if old != saved || password.is_some() {
            self.open_family(id).into_iter().for_each(|id| self.connect(id, password.clone(), false));
        }
    }

    pub(super) fn delete(&mut self, id: ConnectionId) {
        let Some(saved) = self.model.connections.get(id).map(|link| link.saved.clone()) else { return };
        self.open_family(id).into_iter().for_each(|id| self.disconnect(id));
        self.job(Job::Store(StoreJob::DeleteConnection(saved)));
    }
}
