//! A workspace in a window of 1280 by 720, with no shell and no database.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use ide99_core::{Column, ConnectionId, Environment};
use ide99_profile::{SavedConnection, SavedTabs, Settings};
use ide99_workbench::{Batch, Job, LinkJob, LinkState, LinkUpdate, RunEvent, SessionJob, Table, Transaction, Update};
use piet_common::{Device, RenderContext};

use crate::keys::Chord;
use crate::pane::Effect;
use crate::widgets::{Node, Point, Role, Size};
use crate::workspace::{Press, Workspace};

/// Cairo 1.16 aborts if one thread lets go of a font while another takes it up. The window has one thread; tests
/// have several, so they paint in turn and keep their fonts.
static PAINTING: Mutex<()> = Mutex::new(());

pub(crate) struct Rig {
    pub workspace: Workspace,
}

/// In the environment that its name starts with, if any.
pub(crate) fn saved(name: &str) -> SavedConnection {
    let environment = Environment::ALL.into_iter().find(|it| name.starts_with(it.as_str())).unwrap_or_default();
    SavedConnection {
        name: name.into(),
        connection: format!("host={name} dbname=shop"),
        environment,
        ..Default::default()
    }
}

impl Rig {
    /// Before the profile has been read.
    pub(crate) fn new(locale: &str) -> Self {
        let mut workspace = Workspace::new(Settings::default(), locale.into(), Box::new(None));
        let text = Device::new().unwrap().bitmap_target(1, 1, 1.0).unwrap().render_context().text().clone();
        // See `PAINTING`.
        std::mem::forget(text.clone());
        workspace.resize(text, Size::new(1280.0, 720.0));
        Self { workspace }
    }

    /// As `ide99 GIVEN...` starts on a profile with these connections and tabs.
    pub(crate) fn start(connections: &[&str], tabs: SavedTabs, given: Vec<SavedConnection>) -> Self {
        let mut rig = Self::new("en");
        rig.update(Update::Connections(connections.iter().map(|name| saved(name)).collect()));
        rig.update(Update::Tabs(tabs));
        rig.update(Update::Started(given));
        rig
    }

    /// With a tab on each, and all connected.
    pub(crate) fn on(names: &[&str]) -> Self {
        let mut rig = Self::start(names, SavedTabs::default(), names.iter().map(|name| saved(name)).collect());
        names.iter().for_each(|name| rig.answer(name, LinkUpdate::State(LinkState::Connected("15".into()))));
        rig.jobs();
        rig
    }

    pub(crate) fn update(&mut self, update: Update) {
        self.workspace.update(update);
    }

    pub(crate) fn id(&self, name: &str) -> ConnectionId {
        self.workspace.model.connections.listed().iter().find(|link| link.name == name).unwrap().id
    }

    pub(crate) fn answer(&mut self, connection: &str, update: LinkUpdate) {
        self.update(Update::On(self.id(connection), update));
    }

    /// A catalog with these tables in `public`.
    pub(crate) fn catalog(tables: &[&str]) -> LinkUpdate {
        use ide99_core::catalog::{Kind, Object};
        let table = |(oid, name): (u32, &&str)| Object {
            oid,
            schema: "public".into(),
            name: (*name).into(),
            ..Object::default()
        };
        let schema = Object { kind: Kind::Schema, name: "public".into(), ..Object::default() };
        LinkUpdate::Catalog(Ok(std::sync::Arc::new((1..).zip(tables).map(table).chain([schema]).collect())))
    }

    /// From the active tab's session.
    pub(crate) fn event(&mut self, event: RunEvent) {
        let model = &self.workspace.model;
        self.update(Update::On(model.connection.unwrap(), LinkUpdate::Run(model.tab, event)));
    }

    pub(crate) fn end_run(&mut self, transaction: Transaction) {
        self.event(RunEvent::Ended { transaction, elapsed: Duration::ZERO });
    }

    /// Runs `sql` in the active tab, for these values in one column.
    pub(crate) fn run(&mut self, sql: &str, values: &[&str], transaction: Transaction) {
        self.write(sql);
        self.keys("ctrl+enter");
        let (mut table, mut batch) = (Table::new(vec![Column::new("value", "text")]), Batch::default());
        values.iter().for_each(|value| batch.push([Some(*value)]));
        table.push(batch);
        self.event(RunEvent::Rows(0, table));
        self.end_run(transaction);
    }

    pub(crate) fn keys(&mut self, keys: &str) {
        keys.split_whitespace().for_each(|key| self.workspace.key(&Chord::parse(key)));
    }

    pub(crate) fn paste(&mut self, text: &str) {
        self.workspace.clipboard.put(text);
        self.keys("ctrl+v");
    }

    /// Replaces the text that has the focus.
    pub(crate) fn write(&mut self, text: &str) {
        self.keys("ctrl+a");
        self.paste(text);
    }

    pub(crate) fn palette(&mut self, name: &str) {
        self.keys("ctrl+shift+p");
        self.choose(name);
    }

    /// In the list that is open.
    pub(crate) fn choose(&mut self, name: &str) {
        self.paste(name);
        self.keys("enter");
    }

    /// The middle of the last node within reach that has these words.
    #[track_caller]
    pub(crate) fn place(&mut self, words: &str) -> Point {
        let found = self
            .workspace
            .frame()
            .reachable()
            .rfind(|(_, node)| node.text() == words)
            .map(|(_, it)| it.seen().center());
        found.unwrap_or_else(|| panic!("no {words:?} in:\n{}", self.text()))
    }

    pub(crate) fn press(&mut self, at: Point, clicks: u8, is_for_menu: bool) {
        self.workspace.press(Press { at, clicks, held: Default::default(), is_for_menu });
    }

    #[track_caller]
    pub(crate) fn click(&mut self, words: &str) {
        let at = self.place(words);
        self.press(at, 1, false);
        self.workspace.release(at);
    }

    #[track_caller]
    pub(crate) fn right_click(&mut self, words: &str) {
        let at = self.place(words);
        self.press(at, 1, true);
    }

    /// Asks, as a screen reader, to focus and to click every node. Returns the names of those that offered the click.
    pub(crate) fn assist_everywhere(&mut self) -> Vec<String> {
        self.workspace.frame();
        let nodes = || self.workspace.last_frame().reachable();
        let offering = nodes().filter(|(index, _)| self.workspace.offers_click(*index));
        let names = offering.map(|(_, node)| node.label.clone()).collect();
        for id in nodes().filter_map(|(_, node)| node.id.clone()).collect::<Vec<_>>() {
            self.workspace.assist_focus(id.clone());
            self.workspace.assist_click(id);
        }
        names
    }

    /// The labels within reach that are wholly in view.
    pub(crate) fn text(&mut self) -> String {
        let is_seen = |node: &&Node| {
            node.role == Role::Label && node.rect.y0 >= node.clip.y0 && node.rect.y1 <= node.clip.y1 + 1.0
        };
        let nodes = self.workspace.frame().reachable().map(|(_, node)| node);
        nodes.filter(is_seen).map(Node::text).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub(crate) fn assert_shows(&mut self, parts: &[&str]) {
        let text = self.text();
        let places: Vec<_> =
            parts.iter().map(|part| text.find(part).unwrap_or_else(|| panic!("no {part:?} in:\n{text}"))).collect();
        assert!(places.is_sorted(), "{parts:?} are out of order in:\n{text}");
    }

    /// The names of the nodes of this role, under a dialog too.
    pub(crate) fn names(&mut self, role: Role) -> Vec<String> {
        self.workspace.frame().nodes.iter().filter(|node| node.role == role).map(|node| node.label.clone()).collect()
    }

    pub(crate) fn editor_text(&mut self) -> String {
        self.workspace.frame().nodes.iter().find(|node| node.role == Role::Editor).unwrap().value.clone().unwrap()
    }

    pub(crate) fn focused(&mut self) -> &Node {
        self.workspace.frame();
        let focus = self.workspace.focus().unwrap().clone();
        self.workspace.frame().stops().find(|(id, _)| **id == focus).unwrap().1
    }

    pub(crate) fn paint(&mut self) {
        let _turn = PAINTING.lock().unwrap_or_else(PoisonError::into_inner);
        let mut device = Device::new().unwrap();
        self.workspace.paint(&mut device.bitmap_target(160, 90, 0.125).unwrap().render_context());
    }

    /// Those since the last call.
    pub(crate) fn jobs(&mut self) -> Vec<Job> {
        let jobs = self.workspace.effects.extract_if(.., |effect| matches!(effect, Effect::Job(_)));
        jobs.filter_map(|effect| if let Effect::Job(job) = effect { Some(job) } else { None }).collect()
    }

    /// What has been sent to run since the last call, as `connection: sql`.
    pub(crate) fn runs(&mut self) -> Vec<String> {
        let jobs = self.jobs();
        let name = |id| &self.workspace.model.connections.get(id).unwrap().name;
        let run = |job| {
            if let Job::On(id, LinkJob::Session(_, SessionJob::Run(sql, _))) = job {
                Some(format!("{}: {sql}", name(id)))
            } else {
                None
            }
        };
        jobs.into_iter().filter_map(run).collect()
    }

    pub(crate) fn has_quit(&self) -> bool {
        self.workspace.effects.iter().any(|effect| matches!(effect, Effect::Quit))
    }
}
