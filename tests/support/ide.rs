use std::path::{Path, PathBuf};
use std::sync::Arc;

use ide99_core::desk::Desk;
use ide99_core::impact::Impact;
use ide99_core::{ARMING_DELAY, Answer, Config, ConnectionId, Dialog, Environment, PersonEvent, Presence, Target};
use ide99_host::{Access, Host, HostOptions, Snapshot};
use ide99_postgres::{ConnectionSpec, Connector, Keeper};
use ide99_undo::{Limits, Vault};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Agent, eventually};

/// The connection that every `Ide` starts with.
pub(crate) const SHOP: ConnectionId = ConnectionId(1);

/// The shipped host on a real socket, with the test as the person.
pub(crate) struct Ide {
    pub host: Host,
    pub profile: PathBuf,
    pub vault: Vault,
    _dir: Option<TempDir>,
}

impl Ide {
    pub(crate) fn open(url: &str) -> Self {
        Self::with(url, Config::new(Presence::Window))
    }

    pub(crate) fn with(url: &str, config: Config) -> Self {
        Self::with_desk(url, config, None)
    }

    pub(crate) fn with_desk(url: &str, config: Config, desk: Option<Arc<dyn Desk>>) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let mut ide = Self::start(dir.path(), &dir.path().join("mcp.sock"), url, config, desk);
        ide._dir = Some(dir);
        ide
    }

    pub(crate) fn at(profile: &Path, socket: &Path, url: &str, config: Config) -> Self {
        Self::start(profile, socket, url, config, None)
    }

    fn start(profile: &Path, socket: &Path, url: &str, config: Config, desk: Option<Arc<dyn Desk>>) -> Self {
        let host = Host::start(HostOptions { config, audit_log: profile.join("mcp-audit.log"), desk }).unwrap();
        let ide = Self {
            host,
            profile: profile.to_owned(),
            vault: Vault::new(profile.join("undo"), Limits::default()),
            _dir: None,
        };
        ide.connect(url, false);
        ide.host.listen(socket).unwrap();
        eventually("listening", || ide.snapshot().listening);
        ide
    }

    pub(crate) fn connect(&self, url: &str, read_only: bool) {
        self.connect_with(url, read_only, Access { keeper: Some(self.keeper()), ..Access::default() });
    }

    pub(crate) fn keeper(&self) -> Keeper {
        Keeper { vault: self.vault.clone(), address: "shop".to_owned(), connection: "shop".to_owned(), is_on: true }
    }

    pub(crate) fn connect_with(&self, url: &str, read_only: bool, access: Access) {
        let target = Target { id: SHOP, name: "shop".to_owned(), environment: Environment::Prod, read_only };
        self.host.open_with(target, Connector::new(ConnectionSpec::parse(url).unwrap()), access);
        self.activate(Some(SHOP));
    }

    pub(crate) fn activate(&self, connection: Option<ConnectionId>) {
        self.host.activate(connection);
        self.catch_up();
    }

    /// Waits for a turn of the loop, in which the host takes in what it has been sent.
    pub(crate) fn catch_up(&self) {
        self.host.attach(|_| tokio::task::yield_now());
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        self.host.snapshots().borrow().clone()
    }

    pub(crate) fn socket(&self) -> PathBuf {
        self.snapshot().listening.unwrap()
    }

    pub(crate) fn agent(&self) -> Agent {
        Agent::dial(&self.socket()).greet()
    }

    /// An agent whose reads run unasked.
    pub(crate) fn trusted_agent(&self) -> Agent {
        let mut agent = self.agent();
        let call = agent.start("connection_current", json!({}));
        self.answer(&self.dialog(), Answer::AllowConfirmEach, "");
        assert_eq!(agent.finish(call)["name"], "shop");
        agent
    }

    /// The dialog of a waiting call, once its preview is complete.
    #[track_caller]
    pub(crate) fn dialog(&self) -> Dialog {
        eventually("a dialog", || self.ready_dialog())
    }

    /// The same, failing at once if the call is answered without one.
    #[track_caller]
    pub(crate) fn dialog_of(&self, agent: &mut Agent, call: u64) -> Dialog {
        eventually("a dialog", || {
            assert!(!agent.has_reply(call), "{}", agent.finish(call));
            self.ready_dialog()
        })
    }

    pub(crate) fn ready_dialog(&self) -> Option<Dialog> {
        let is_ready = |dialog: &Dialog| {
            dialog.tier == ide99_core::Tier::Read || dialog.impact.as_ref().is_some_and(|impact| impact.complete)
        };
        self.snapshot().dialog.filter(|dialog| dialog.caller_waits && is_ready(dialog))
    }

    /// Shows the dialog for as long as it takes to arm it.
    pub(crate) fn arm(&self, dialog: &Dialog) {
        self.host.send(PersonEvent::Shown { prompt: dialog.prompt });
        // The delay starts once the host has seen `Shown`.
        self.catch_up();
        self.host.attach(|_| async { tokio::time::sleep(ARMING_DELAY).await });
    }

    /// Presses the button once it is armed, whatever comes of it.
    pub(crate) fn press(&self, dialog: &Dialog, answer: Answer, typed_name: &str) {
        let prompt = dialog.prompt;
        if answer != Answer::Deny {
            self.arm(dialog);
        }
        self.host.send(PersonEvent::Answered {
            prompt,
            answer,
            typed_name: typed_name.to_owned(),
            note: String::new(),
        });
    }

    #[track_caller]
    pub(crate) fn answer(&self, dialog: &Dialog, answer: Answer, typed_name: &str) {
        self.press(dialog, answer, typed_name);
        eventually("the dialog closing", || {
            self.snapshot().dialog.is_none_or(|shown| shown.prompt != dialog.prompt).then_some(())
        });
    }

    /// Makes the call and allows it once, typing the name that the dialog asks for.
    #[track_caller]
    pub(crate) fn approve(&self, agent: &mut Agent, tool: &str, arguments: Value) -> Value {
        let call = agent.start(tool, arguments);
        self.allow(&self.dialog_of(agent, call));
        agent.finish(call)
    }

    #[track_caller]
    pub(crate) fn allow(&self, dialog: &Dialog) {
        self.answer(dialog, Answer::AllowOnce, dialog.name_to_type.as_ref().map_or("", |name| name.label()));
    }

    /// Makes the call, reads its dialog and denies it.
    #[track_caller]
    pub(crate) fn look(&self, agent: &mut Agent, tool: &str, arguments: Value) -> (Dialog, Arc<Impact>) {
        let call = agent.start(tool, arguments);
        let dialog = self.dialog_of(agent, call);
        self.answer(&dialog, Answer::Deny, "");
        assert_eq!(agent.finish(call)["error"], "denied");
        let impact = dialog.impact.clone().unwrap_or_default();
        (dialog, impact)
    }

    /// The preview of a script. One that a busy machine cut short at its two seconds is taken again.
    #[track_caller]
    pub(crate) fn full_preview(&self, agent: &mut Agent, sql: &str) -> (Dialog, Arc<Impact>) {
        let was_whole = |(_, impact): &(Dialog, Arc<Impact>)| !format!("{impact:?}").contains("ran out of time");
        eventually("a whole preview", || Some(self.look(agent, "db_ddl", json!({"sql": sql}))).filter(was_whole))
    }

    /// The log without its previews' lines.
    pub(crate) fn log(&self) -> Vec<Value> {
        audit_lines(&self.profile).into_iter().filter(|line| line["event"] != "preview").collect()
    }
}

impl Drop for Ide {
    fn drop(&mut self) {
        self.host.shutdown();
    }
}

/// The log's lines, after checking that it verifies.
#[track_caller]
pub(crate) fn audit_lines(profile: &Path) -> Vec<Value> {
    let path = profile.join("mcp-audit.log");
    assert_eq!(ide99_audit::verify(&path, None).unwrap().failure.map(|failure| failure.message), None);
    std::fs::read_to_string(path).unwrap().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}
