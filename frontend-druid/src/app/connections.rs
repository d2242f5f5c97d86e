//! The connection in use, the saved ones, and the form that edits them.

use ide99_core::{ConnectionId, Environment};
use ide99_profile::SavedConnection;
use ide99_workbench::{ConnectionSpec, Job, LinkState, StoreJob};

use super::{Action, App, Area, Demo, Field, Overlay, Pending};
use crate::editor::buffer::Buffer;

/// The keywords that have a field. Any other is kept as the URL had it.
const KEYWORDS: [&str; 6] = ["host", "port", "dbname", "user", "sslmode", "ssh"];

pub(crate) struct Link {
    pub id: ConnectionId,
    pub saved: SavedConnection,
    /// `None` while connecting.
    pub state: Option<LinkState>,
}

impl Link {
    pub(crate) fn problem(&self) -> Option<&str> {
        match self.state.as_ref()? {
            LinkState::Failed(problem) | LinkState::NeedsPassword(problem) => Some(problem),
            LinkState::Connected(_) => None,
        }
    }

    pub(crate) fn is_down(&self) -> bool {
        self.problem().is_some()
    }
}

#[derive(Default)]
pub(crate) struct Form {
    /// The saved connection that this replaces.
    pub original: Option<SavedConnection>,
    base: ConnectionSpec,
    pub environment: Environment,
    pub read_only: bool,
    pub busy: bool,
    /// The server's version, or what is wrong.
    pub outcome: Option<Result<String, String>>,
    /// What is being saved, with its password.
    submitted: Option<(SavedConnection, Option<String>)>,
}

/// What `.pgpass` and the service files offer.
pub(crate) struct Logins {
    pub found: Vec<(String, ConnectionSpec)>,
    /// Why a file was passed over.
    pub problems: Vec<String>,
}

impl Form {
    /// The options that have no field, without passwords.
    pub(crate) fn other_options(&self) -> String {
        let rest = KEYWORDS.into_iter().try_fold(self.base.clone(), |spec, keyword| spec.with(keyword, ""));
        rest.map(|rest| rest.without_password()).unwrap_or_default()
    }
}

impl App {
    /// The saved connections, after the demo's and the one from the command line.
    pub(crate) fn listed_connections(&self) -> Vec<&SavedConnection> {
        let demo = if let Some(Demo::Running(demo)) = &self.demo { Some(demo) } else { None };
        let in_use = self.link.as_ref().map(|link| &link.saved);
        let unsaved = in_use.filter(|saved| !self.connections.contains(saved) && Some(*saved) != demo);
        demo.into_iter().chain(unsaved).chain(&self.connections).collect()
    }

    pub(super) fn choose_connection(&mut self, index: usize) {
        let Some(saved) = self.listed_connections().get(index).map(|saved| (*saved).clone()) else { return };
        if self.link.as_ref().is_none_or(|link| link.saved != saved || link.is_down()) {
            self.switch_to(Some(saved), None);
        }
    }

    pub(super) fn switch_to(&mut self, saved: Option<SavedConnection>, password: Option<String>) {
        self.unless_work_is_lost("question-switch", Pending::Connect(saved, password));
    }

    pub(super) fn ask_for_password(&mut self, complaint: String) {
        self.forget_secrets();
        self.open_overlay(Overlay::Password(complaint), Action::Focus(Area::Field(Field::Password)));
    }

    pub(super) fn connect_with_password(&mut self) {
        if let Some(saved) = self.link.as_ref().map(|link| link.saved.clone()) {
            let (password, remember) = (Some(self.text_of(Field::Password)), self.connections.contains(&saved));
            self.job(Job::Connect { saved, password, remember });
        }
        self.forget_secrets();
    }

    /// With their undo history.
    pub(super) fn forget_secrets(&mut self) {
        self.fields.retain(|field, _| !matches!(field, Field::Password | Field::Url));
    }

    pub(super) fn change_form(&mut self, change: impl FnOnce(&mut Form)) {
        let forms =
            self.overlays.iter_mut().filter_map(|(it, _)| if let Overlay::Form(form) = it { Some(form) } else { None });
        forms.last().map(change);
    }

    pub(super) fn open_form(&mut self, index: Option<usize>) {
        let shown = index.and_then(|index| self.listed_connections().get(index).copied().cloned());
        let SavedConnection { name, connection, environment, read_only } = shown.clone().unwrap_or_default();
        let first = if shown.is_some() { Field::Name } else { Field::Url };
        let original = shown.filter(|shown| self.connections.contains(shown));
        let form = Form { original, environment, read_only, ..Form::default() };
        self.open_overlay(Overlay::Form(form), Action::Focus(Area::Field(first)));
        self.forget_secrets();
        *self.field(Field::Name) = Buffer::at_end(&name);
        self.fill_form(ConnectionSpec::parse(&connection).unwrap_or_default());
    }

    fn fill_form(&mut self, spec: ConnectionSpec) {
        for keyword in KEYWORDS {
            *self.field(Field::Keyword(keyword)) = Buffer::at_end(spec.get(keyword).unwrap_or_default());
        }
        *self.field(Field::Password) = Buffer::at_end(spec.password().unwrap_or_default());
        self.change_form(|form| (form.base, form.outcome) = (spec, None));
    }

    pub(super) fn open_import(&mut self) {
        self.open_overlay(Overlay::Import(None), Action::Focus(Area::Question));
        self.job(Job::FindLogins);
    }

    pub(super) fn logins_found(&mut self, logins: Logins) {
        if let Some((Overlay::Import(shown), _)) =
            self.overlays.iter_mut().find(|(it, _)| matches!(it, Overlay::Import(_)))
        {
            *shown = Some(logins);
        }
    }

    pub(super) fn logins(&self) -> &[(String, ConnectionSpec)] {
        if let Some(Overlay::Import(Some(logins))) = self.overlay() { &logins.found } else { &[] }
    }

    /// The password stays in its file, where each connection looks it up.
    pub(super) fn import(&mut self, index: usize) {
        let Some((name, spec)) = self.logins().get(index).cloned() else { return };
        self.close_overlay();
        self.forget_secrets();
        self.fill_form(spec);
        *self.field(Field::Name) = Buffer::at_end(&name);
        self.select_field(Field::Name);
    }

    /// A pasted URL moves into the other fields, so that its password is not left on show.
    pub(super) fn read_url(&mut self, pasted: bool) {
        match ConnectionSpec::parse(self.text_of(Field::Url).trim()) {
            Ok(spec) => {
                self.fill_form(spec);
                if pasted {
                    self.fields.remove(&Field::Url);
                    self.select_field(Field::Name);
                }
            }
            Err(error) => self.change_form(|form| form.outcome = pasted.then(|| Err(error.to_string()))),
        }
    }

    fn read_form(&self) -> Result<(SavedConnection, Option<String>), String> {
        let Some(Overlay::Form(form)) = self.overlay() else { return Err(String::new()) };
        let set = |spec: ConnectionSpec, keyword| spec.with(keyword, self.text_of(Field::Keyword(keyword)).trim());
        let spec = ConnectionSpec::parse(self.text_of(Field::Url).trim())
            .and_then(|_| KEYWORDS.into_iter().try_fold(form.base.clone(), set))
            .map_err(|error| error.to_string())?;
        let name = Some(self.text_of(Field::Name).trim().to_owned()).filter(|name| !name.is_empty());
        let saved = SavedConnection {
            name: name.or_else(|| spec.database().ok()).unwrap_or_default(),
            connection: spec.without_password(),
            environment: form.environment,
            read_only: form.read_only,
        };
        Ok((saved, Some(self.text_of(Field::Password)).filter(|password| !password.is_empty())))
    }

    fn submit_form(&mut self, job: impl FnOnce(SavedConnection, Option<String>) -> Job) {
        match self.read_form() {
            Ok((saved, password)) => {
                self.job(job(saved.clone(), password.clone()));
                self.change_form(|form| {
                    (form.busy, form.outcome, form.submitted) = (true, None, Some((saved, password)))
                });
            }
            Err(problem) => self.form_answered(Err(problem)),
        }
    }

    pub(super) fn test_form(&mut self) {
        self.submit_form(|saved, password| Job::Test { saved, password });
    }

    pub(super) fn save_form(&mut self) {
        let replaces = self.form_original();
        self.submit_form(|saved, password| Job::Store(StoreJob::SaveConnection { replaces, saved, password }));
    }

    fn form_original(&self) -> Option<SavedConnection> {
        if let Some(Overlay::Form(form)) = self.overlay() { form.original.clone() } else { None }
    }

    pub(super) fn form_answered(&mut self, outcome: Result<String, String>) {
        self.change_form(|form| (form.busy, form.outcome) = (false, Some(outcome)));
    }

    /// A new connection is opened. So is an edited one that is in use, for a change such as read-only to take effect.
    pub(super) fn form_saved(&mut self) {
        let Some(Overlay::Form(Form { original, submitted: Some((saved, password)), .. })) = self.overlay() else {
            return;
        };
        let in_use = self.link.as_ref().map(|link| &link.saved);
        let changed = original.as_ref() != Some(saved) || password.is_some();
        let next =
            (original.is_none() || original.as_ref() == in_use && changed).then(|| (saved.clone(), password.clone()));
        self.act(Action::Dismiss);
        if let Some((saved, password)) = next {
            self.switch_to(Some(saved), password);
        }
    }

    pub(super) fn ask_to_delete(&mut self) {
        if let Some(saved) = self.form_original() {
            let title = self.strings.with("question-delete", &[("name", &saved.name)]);
            self.ask(title, self.strings.get("question-delete-text"), "button-delete", Pending::Delete(saved));
        }
    }

    pub(super) fn delete_connection(&mut self, saved: SavedConnection) {
        self.act(Action::Dismiss);
        if self.link.as_ref().is_some_and(|link| link.saved == saved) {
            self.switch_to(None, None);
        }
        self.store(StoreJob::DeleteConnection(saved));
    }
}
