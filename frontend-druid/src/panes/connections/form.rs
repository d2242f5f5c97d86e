//! The form for one connection. Closing it forgets what was typed, passwords and their undo history too.

use std::collections::HashMap;

use ide99_core::ConnectionId;
use ide99_profile::SavedConnection;
use ide99_workbench::{ConnectionSpec, Job, StoreJob};

use super::message::{FormAction, Message, NAME, PASSWORD, Part, URL};
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Link, Origin, Question};
use crate::widgets::editing::Buffer;
use crate::widgets::{Id, List};

/// The keywords that have a field. Any other is kept as the URL had it.
const KEYWORDS: [&str; 6] = ["host", "port", "dbname", "user", "sslmode", "ssh"];

/// What `.pgpass` and the service files offer.
#[derive(Clone)]
pub(super) struct Logins {
    pub found: Vec<(String, ConnectionSpec)>,
    /// Why a file was passed over.
    pub problems: Vec<String>,
}

#[derive(Default)]
pub(super) struct Import {
    /// `None` while they are looked for.
    pub logins: Option<Logins>,
    pub list: List,
}

#[derive(Default)]
pub(super) struct Form {
    /// The connection that this edits, and its entry in the profile if it has one.
    pub link: Option<ConnectionId>,
    pub original: Option<SavedConnection>,
    /// Its name and address are in the fields.
    pub choices: SavedConnection,
    pub fields: HashMap<&'static str, Buffer>,
    base: ConnectionSpec,
    pub import: Option<Import>,
    pub is_busy: bool,
    /// The server's version, or what is wrong.
    pub outcome: Option<Result<String, String>>,
    /// What is being saved, with its password.
    pub submitted: Option<(SavedConnection, Option<String>)>,
}

impl Form {
    pub(super) fn new(link: Option<&Link>) -> Self {
        let choices = link.map(|link| link.saved.clone()).unwrap_or_default();
        let original = link.filter(|link| link.origin == Origin::Saved).map(|link| link.saved.clone());
        let mut form = Self { link: link.map(|link| link.id), original, choices, ..Self::default() };
        form.fields.insert(NAME, Buffer::at_end(&form.choices.name));
        form.fill(ConnectionSpec::parse(&form.choices.connection).unwrap_or_default());
        form
    }

    pub(super) fn first_field(&self) -> &'static str {
        if self.link.is_some() { NAME } else { URL }
    }

    /// The options that have no field, without passwords.
    pub(super) fn other_options(&self) -> String {
        let rest = KEYWORDS.into_iter().try_fold(self.base.clone(), |spec, keyword| spec.with(keyword, ""));
        rest.map(|rest| rest.without_password()).unwrap_or_default()
    }

    fn text(&self, field: &str) -> String {
        self.fields.get(field).map(Buffer::text).unwrap_or_default()
    }

    fn fill(&mut self, spec: ConnectionSpec) {
        self.fields.extend(KEYWORDS.map(|keyword| (keyword, Buffer::at_end(spec.get(keyword).unwrap_or_default()))));
        self.fields.insert(PASSWORD, Buffer::at_end(spec.password().unwrap_or_default()));
        (self.base, self.outcome) = (spec, None);
    }

    pub(super) fn key(&mut self, part: &Part, chord: &Chord, cx: &mut Context) {
        match (part, &mut self.import) {
            (Part::Logins, Some(Import { logins: Some(logins), list })) => _ = list.key(chord, logins.found.len()),
            (Part::Field(field), _) if self.fields.entry(field).or_default().field_key(chord, cx.clipboard) => {
                self.outcome = None;
                if *field == URL {
                    self.read_url(chord.text.is_none() && !matches!(chord.key, Key::Backspace | Key::Delete), cx);
                }
            }
            _ => {}
        }
    }

    /// A pasted URL moves into the other fields, so that its password is not left on show.
    fn read_url(&mut self, is_pasted: bool, cx: &mut Context) {
        match ConnectionSpec::parse(self.text(URL).trim()) {
            Ok(spec) => {
                self.fill(spec);
                if is_pasted {
                    self.fields.remove(URL);
                    cx.focus(Part::Field(NAME));
                }
            }
            Err(error) => self.outcome = is_pasted.then(|| Err(error.to_string())),
        }
    }

    fn read(&self) -> Result<(SavedConnection, Option<String>), String> {
        let set = |spec: ConnectionSpec, keyword| spec.with(keyword, self.text(keyword).trim());
        let spec = ConnectionSpec::parse(self.text(URL).trim())
            .and_then(|_| KEYWORDS.into_iter().try_fold(self.base.clone(), set))
            .map_err(|error| error.to_string())?;
        let name = Some(self.text(NAME).trim().to_owned()).filter(|name| !name.is_empty());
        let name = name.or_else(|| spec.database().ok()).unwrap_or_default();
        let saved = SavedConnection { name, connection: spec.without_password(), ..self.choices.clone() };
        Ok((saved, Some(self.text(PASSWORD)).filter(|password| !password.is_empty())))
    }

    pub(super) fn answered(&mut self, outcome: Result<String, String>) {
        (self.is_busy, self.outcome, self.submitted) = (false, Some(outcome), None);
    }

    pub(super) fn act(&mut self, action: FormAction, cx: &mut Context) {
        match (action, self.read()) {
            (FormAction::Environment(environment), _) => self.choices.environment = environment,
            (FormAction::ToggleReadOnly, _) => self.choices.read_only ^= true,
            (FormAction::ToggleAgents, _) => self.choices.closed_to_agents ^= true,
            (FormAction::ToggleUndo, _) => self.choices.no_undo ^= true,
            (FormAction::Import, _) => {
                self.import = Some(Import::default());
                cx.job(Job::FindLogins);
            }
            (FormAction::TakeLogin(index), _) => self.take_login(index, cx),
            (FormAction::AskToDelete, _) => self.ask_to_delete(cx),
            (FormAction::Test | FormAction::SaveAnyway, Err(problem)) => self.answered(Err(problem)),
            (FormAction::Test, Ok((saved, password))) => {
                (self.is_busy, self.outcome) = (true, None);
                cx.job(Job::Test { saved, password });
            }
            (FormAction::SaveAnyway, Ok((saved, password))) => {
                (self.is_busy, self.outcome, self.submitted) = (true, None, Some((saved.clone(), password.clone())));
                cx.job(Job::CancelTest);
                cx.store(StoreJob::SaveConnection { replaces: self.original.clone(), saved, password });
            }
        }
    }

    /// The password stays in its file, where each connection looks it up.
    fn take_login(&mut self, index: usize, cx: &mut Context) {
        let login = self.import.as_ref().and_then(|import| import.logins.as_ref()?.found.get(index).cloned());
        let Some((name, spec)) = login else { return };
        (self.import, self.fields) = (None, [(NAME, Buffer::at_end(&name))].into());
        self.fill(spec);
        cx.focus(Part::Field(NAME));
    }

    /// What saving or deleting would roll back, in words.
    fn live_work(&self, cx: &Context) -> Option<String> {
        let family = cx.model.connections.family(self.link?);
        let busy = cx.model.connections.get(family.into_iter().find(|id| cx.model.has_live_work_on(*id))?)?;
        Some(cx.with("question-live-connection", &[("name", &busy.name)]))
    }

    /// An open connection is opened afresh if it has changed.
    pub(super) fn ask_to_save(&mut self, cx: &mut Context) {
        let is_changed = self.read().is_ok_and(|(saved, password)| Some(saved) != self.original || password.is_some());
        match self.live_work(cx).filter(|_| is_changed) {
            Some(text) => {
                let yes = ("button-continue", Id::new(Message::Form(FormAction::SaveAnyway)));
                cx.tell(Event::Ask(Question::new(cx.tr("question-reconnect"), text, yes)));
            }
            None => self.act(FormAction::SaveAnyway, cx),
        }
    }

    fn ask_to_delete(&self, cx: &mut Context) {
        let Some((id, saved)) = self.link.zip(self.original.as_ref()) else { return };
        let text = [cx.tr("question-delete-text")].into_iter().chain(self.live_work(cx)).collect::<Vec<_>>().join("\n");
        let title = cx.with("question-delete", &[("name", &saved.name)]);
        cx.tell(Event::Ask(Question::new(title, text, ("button-delete", Id::new(Message::Delete(id))))));
    }
}
