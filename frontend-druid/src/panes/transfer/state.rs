//! The one import, dump or restore, from its dialog to its end.

use std::path::Path;

use ide99_core::ConnectionId;
use ide99_core::data::Browse;
use ide99_workbench::{Dump, LinkJob, Restore, Transfer, Transferring};

use super::form::Form;
use super::message::Message;
use crate::pane::{Context, Event, NewTab};

pub(super) enum Task {
    Import(Box<Form>),
    Dump(Dump),
    Restore(Restore),
}

pub(super) struct Dialog {
    pub connection: ConnectionId,
    pub task: Task,
    /// What was sent, and the latest word of it.
    pub running: Option<(Transfer, Option<Transferring>)>,
    pub failure: Option<String>,
    /// The window can be used meanwhile.
    pub is_hidden: bool,
}

#[derive(Default)]
pub(crate) struct Transfers {
    pub(super) dialog: Option<Dialog>,
}

impl Dialog {
    pub(super) fn file(&self) -> &Path {
        match &self.task {
            Task::Import(form) => &form.choices.path,
            Task::Dump(Dump { path, .. }) | Task::Restore(Restore { path, .. }) => path,
        }
    }

    fn start(&mut self, cx: &mut Context) {
        let transfer = match &self.task {
            _ if self.running.is_some() => return,
            Task::Import(form) => match form.import(cx.model) {
                Ok(import) => Transfer::Import(import.into()),
                Err(_) => return,
            },
            Task::Dump(dump) => Transfer::Dump(dump.clone()),
            Task::Restore(restore) => Transfer::Restore(restore.clone()),
        };
        (self.running, self.failure) = (Some((transfer.clone(), None)), None);
        cx.on(self.connection, LinkJob::Transfer(transfer));
        // A second Enter must not cancel it.
        cx.focus(Message::Hide);
    }
}

impl Transfers {
    pub(super) fn choose_to_restore(&mut self, connection: ConnectionId, cx: &mut Context) {
        if self.may_begin(connection, true, cx) {
            cx.choose_file(None, move |path| Message::RestoreFrom(connection, path));
        }
    }

    /// False, with a message, while another runs or where the connection takes no writes.
    pub(super) fn may_begin(&self, connection: ConnectionId, writes: bool, cx: &mut Context) -> bool {
        let is_read_only = cx.model.connections.get(connection).is_some_and(|link| link.saved.read_only);
        let refusal = match &self.dialog {
            Some(dialog) if dialog.running.is_some() => Some("transfer-busy"),
            _ => (writes && is_read_only).then_some("locked-connection"),
        };
        refusal.inspect(|id| cx.complain(cx.tr(id))).is_none()
    }

    fn open(&mut self, connection: ConnectionId, task: Task) {
        self.dialog.take_if(|dialog| dialog.running.is_none());
        self.dialog.get_or_insert(Dialog { connection, task, running: None, failure: None, is_hidden: false });
    }

    pub(super) fn update(&mut self, message: &Message, cx: &mut Context) {
        match (message, &mut self.dialog) {
            (Message::ImportFrom(connection, table, path), _) => {
                self.open(*connection, Task::Import(Form::open(*connection, table.clone(), path.clone(), cx).into()));
            }
            (Message::DumpTo(connection, table, path), _) => {
                self.open(*connection, Task::Dump(Dump { path: path.clone(), table: table.clone() }));
                self.update(&Message::Start, cx);
            }
            (Message::RestoreFrom(connection, path), _) => {
                self.open(
                    *connection,
                    Task::Restore(Restore { path: path.clone(), replaces: false, keeps_owners: true }),
                );
            }
            (Message::Start, Some(dialog)) => dialog.start(cx),
            (Message::Cancel, Some(dialog)) if dialog.running.is_some() => {
                cx.on(dialog.connection, LinkJob::CancelTransfer)
            }
            (Message::Cancel, _) => self.dialog = None,
            (Message::Hide | Message::Reveal, Some(dialog)) => dialog.is_hidden = *message == Message::Hide,
            (_, Some(Dialog { task, running: None, failure, .. })) => {
                match (message, task) {
                    (Message::Offer(setting), Task::Import(form)) => return form.offer(*setting, cx),
                    (Message::Choose(choice), Task::Import(form)) => form.choose(choice, cx),
                    (Message::ToggleReplacing, Task::Restore(restore)) => restore.replaces ^= true,
                    (Message::ToggleOwners, Task::Restore(restore)) => restore.keeps_owners ^= true,
                    _ => return,
                }
                *failure = None;
            }
            _ => {}
        }
    }

    pub(super) fn take(&mut self, connection: ConnectionId, progress: &Transferring, cx: &mut Context) {
        let Some(dialog) = self.dialog.as_mut().filter(|dialog| dialog.connection == connection) else { return };
        let Transferring::Ended(ended) = progress else {
            return dialog.running.iter_mut().for_each(|(_, latest)| *latest = Some(progress.clone()));
        };
        let (Some((transfer, _)), path) = (dialog.running.take(), dialog.file().to_string_lossy().into_owned()) else {
            return;
        };
        match (transfer, ended) {
            (_, Err(reason)) => return dialog.failure = Some(reason.clone()),
            (Transfer::Dump(_), Ok(_)) => cx.say(cx.with("dump-done", &[("path", &path)])),
            (Transfer::Restore(_), Ok(_)) => {
                cx.say(cx.with("restore-done", &[("path", &path)]));
                cx.tell(Event::Loaded(connection, None));
            }
            (Transfer::Import(import), Ok(rows)) => {
                let rows = cx.model.strings.counted("count-rows", *rows);
                cx.say(cx.with("import-done", &[("rows", &rows), ("table", &import.table.to_string())]));
                cx.tell(Event::Loaded(connection, Some(import.table.clone())));
                if !dialog.is_hidden {
                    cx.tell(Event::OpenTab(NewTab::browsing(connection, &Browse::of(import.table.clone()))));
                }
            }
        }
        self.dialog = None;
    }
}
