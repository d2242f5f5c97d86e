//! The window's state. Input and updates come in, and [`Effect`]s go out; nothing here waits or draws.

mod act;
mod action;
mod agents;
pub(crate) mod approval;
pub(crate) mod blocking;
pub(crate) mod connections;
mod editing;
mod files;
mod keeping;
mod keyboard;
pub(crate) mod log;
pub(crate) mod run;
pub(crate) mod stopped;
pub(crate) mod tabs;
#[cfg(test)]
mod tests;
pub(crate) mod tree;
mod update;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use action::{Action, Area, Field, Handle, Menu, Screen};
pub(crate) use editing::{Find, Popup};
use ide99_core::desk::LastResult;
use ide99_core::{Failure, PersonEvent};
use ide99_host::Snapshot;
use ide99_profile::{History, SavedConnection, Settings};
use ide99_workbench::{Completions, Format, Health, Job, SqlFile, StoreJob, TabId, Table};

use self::approval::Approvals;
use self::connections::{Form, Link, Logins};
use self::keeping::Keeping;
use self::log::Log;
use self::tabs::Tab;
use self::tree::Tree;
use crate::editor::buffer::Buffer;
use crate::editor::syntax::Listing;
use crate::scroll::List;
use crate::strings::Strings;

const TOAST_TIME: Duration = Duration::from_secs(4);

pub(crate) enum Effect {
    Job(Job),
    Person(PersonEvent),
    PlaySample,
    Copy(String),
    ChooseToOpen,
    /// With the name to suggest.
    ChooseToSave(String),
    Raise(bool),
    Quit,
}

/// What lies over the window and takes all input, unless the approval dialog lies over it in turn.
pub(crate) enum Overlay {
    Menu(Menu),
    Form(Form),
    /// `None` while they are looked for.
    Import(Option<Logins>),
    /// With the server's complaint.
    Password(String),
    Question(Question),
}

pub(crate) struct Question {
    pub title: String,
    pub text: String,
    pub sql: Option<Listing>,
    /// The message on the button that says yes.
    pub yes: &'static str,
    then: Pending,
}

impl Question {
    /// The message on a third button, if it has one.
    pub(crate) fn alternative(&self) -> Option<&'static str> {
        matches!(self.then, Pending::Overwrite(_, Some(_))).then_some("button-reload")
    }
}

enum Pending {
    Run(TabId),
    CloseTab(TabId),
    Connect(Option<SavedConnection>, Option<String>),
    Delete(SavedConnection),
    /// With what the file holds now, if that can be opened.
    Overwrite(TabId, Option<(SqlFile, String)>),
    Quit,
    /// Quits even if text is lost.
    Leave,
}

/// What the file dialog is open for.
enum Choosing {
    Open,
    Save(TabId),
    Export(Table, Format),
}

pub(crate) struct Toast {
    pub text: String,
    /// A problem stays until it is dismissed.
    pub is_problem: bool,
    since: Instant,
}

pub(crate) struct App {
    pub effects: Vec<Effect>,
    pub settings: Settings,
    pub strings: Rc<Strings>,
    locale: String,
    pub screen: Screen,
    focus: Action,
    /// Each with the focus to return to.
    overlays: Vec<(Overlay, Action)>,
    choosing: Option<Choosing>,
    pub toast: Option<Toast>,
    pub fields: HashMap<Field, Buffer>,
    pub lists: HashMap<Area, List>,
    pub sidebar_width: f64,
    /// The editor's part of the height that it shares with the results.
    pub editor_share: f64,

    pub tabs: Vec<Tab>,
    pub active: usize,
    tabs_made: u64,
    pub keeping: Keeping,
    pub find: Option<Find>,
    pub popup: Option<Popup>,
    pub inspecting: bool,
    pub last_result: Option<LastResult>,
    pub history: Arc<History>,

    pub connections: Vec<SavedConnection>,
    pub link: Option<Link>,
    pub demo: Option<Demo>,
    pub tree: Tree,
    completions: Completions,
    catalog_due: Option<Instant>,
    pub health: Option<Result<Health, Failure>>,

    pub agents: Snapshot,
    pub approvals: Approvals,
    pub is_second_window: bool,
    pub listen_problem: Option<String>,
    pub client_snippets: Vec<(String, String)>,
    pub log: Log,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Demo {
    Starting,
    Failed(String),
    Running(SavedConnection),
}

impl App {
    pub(crate) fn new(settings: Settings, locale: String) -> Self {
        let mut app = Self {
            effects: Vec::new(),
            strings: Rc::new(Strings::new(settings.language, &locale)),
            settings,
            locale,
            screen: Screen::Editor,
            focus: Action::Focus(Area::Editor),
            overlays: Vec::new(),
            choosing: None,
            toast: None,
            fields: HashMap::new(),
            lists: HashMap::new(),
            sidebar_width: 248.0,
            editor_share: 0.42,
            tabs: Vec::new(),
            active: 0,
            tabs_made: 0,
            keeping: Keeping::default(),
            find: None,
            popup: None,
            inspecting: false,
            last_result: None,
            history: Arc::default(),
            connections: Vec::new(),
            link: None,
            demo: None,
            tree: Tree::default(),
            completions: Completions::default(),
            catalog_due: None,
            health: None,
            agents: Snapshot::default(),
            approvals: Approvals::default(),
            is_second_window: false,
            listen_problem: None,
            client_snippets: Vec::new(),
            log: Log::default(),
        };
        app.open_tab(None, "");
        app
    }

    pub(crate) fn title(&self) -> String {
        let id = if self.approvals.current.is_some() { "approval-needed" } else { "approval-waiting" };
        let waiting = self.approvals.is_asking().then(|| self.strings.get(id));
        let second = self.is_second_window.then(|| self.strings.get("window-second"));
        let connection = self.link.as_ref().map(|link| ide99_core::visible(&link.saved.name).into_owned());
        [waiting, connection, second, Some("ide99".to_owned())].into_iter().flatten().collect::<Vec<_>>().join(" — ")
    }

    pub(crate) fn focus(&self) -> Action {
        self.approvals.current.as_ref().map_or(self.focus, |approval| approval.focus)
    }

    fn set_focus(&mut self, focus: Action) {
        self.popup = None;
        *self.approvals.current.as_mut().map_or(&mut self.focus, |approval| &mut approval.focus) = focus;
    }

    /// Moves the focus off something that is no longer shown, and says whether it did.
    pub(crate) fn recover_focus(&mut self, order: &[Action]) -> bool {
        let homes = [Action::Focus(Area::Editor), Action::Focus(Area::ApprovalSql), Action::Dismiss];
        let home = homes.iter().find(|home| order.contains(home)).or(order.first());
        home.filter(|_| !order.contains(&self.focus())).map(|home| self.set_focus(*home)).is_some()
    }

    pub(crate) fn overlay(&self) -> Option<&Overlay> {
        self.overlays.last().map(|(overlay, _)| overlay)
    }

    /// The overlay on top, with the fields and the list that it shows.
    pub(crate) fn overlay_parts(&mut self) -> Option<(&mut Overlay, &mut HashMap<Field, Buffer>, &mut List)> {
        let (overlay, _) = self.overlays.last_mut()?;
        Some((overlay, &mut self.fields, self.lists.entry(Area::Question).or_default()))
    }

    fn open_overlay(&mut self, overlay: Overlay, focus: Action) {
        self.popup = None;
        self.lists.remove(&Area::Question);
        self.overlays.push((overlay, std::mem::replace(&mut self.focus, focus)));
    }

    fn close_overlay(&mut self) -> Option<Overlay> {
        let overlay;
        (overlay, self.focus) = self.overlays.pop()?;
        Some(overlay)
    }

    /// The focus starts on Cancel, so that a stray Enter says no.
    fn ask(&mut self, title: String, text: String, yes: &'static str, then: Pending) {
        self.open_overlay(Overlay::Question(Question { title, text, sql: None, yes, then }), Action::Dismiss);
    }

    fn is_asking(&self, about: impl Fn(&Pending) -> bool) -> bool {
        self.overlays.iter().any(|(it, _)| matches!(it, Overlay::Question(question) if about(&question.then)))
    }

    pub(crate) fn field(&mut self, field: Field) -> &mut Buffer {
        match (field, &mut self.approvals.current) {
            (Field::TypedName, Some(approval)) => &mut approval.typed_name,
            (Field::RowLimit, Some(approval)) => &mut approval.row_limit,
            (Field::Note, Some(approval)) => &mut approval.note,
            _ => self.fields.entry(field).or_default(),
        }
    }

    pub(crate) fn text_of(&self, field: Field) -> String {
        self.fields.get(&field).map(Buffer::text).unwrap_or_default()
    }

    pub(crate) fn list(&mut self, area: Area) -> &mut List {
        self.lists.entry(area).or_default()
    }

    fn job(&mut self, job: Job) {
        self.effects.push(Effect::Job(job));
    }

    fn store(&mut self, job: StoreJob) {
        self.job(Job::Store(job));
    }

    fn say(&mut self, text: String) {
        self.toast = Some(Toast { text, is_problem: false, since: Instant::now() });
    }

    fn complain(&mut self, text: String) {
        self.toast = Some(Toast { text, is_problem: true, since: Instant::now() });
    }

    /// False when idle, so that an idle window never wakes.
    pub(crate) fn wants_tick(&self) -> bool {
        self.catalog_due.is_some()
            || self.approvals.waits_for_pause()
            || self.keeping_wants_tick()
            || self.tab().run.is_running()
            || self.toast.as_ref().is_some_and(|toast| !toast.is_problem)
    }

    /// True if the screen changes.
    pub(crate) fn tick(&mut self) -> bool {
        let asks_to_quit = self.keep_tabs();
        if self.catalog_due.take_if(|due| *due <= Instant::now()).is_some() {
            self.job(Job::Catalog);
        }
        let toast_ended = self.toast.take_if(|toast| !toast.is_problem && toast.since.elapsed() > TOAST_TIME);
        let prompt_came = self.approvals.show_after_pause(Instant::now());
        self.popup.take_if(|_| prompt_came);
        asks_to_quit || prompt_came || toast_ended.is_some() || self.tab().run.is_running()
    }
}
