//! The kept writes, as the window sees them.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ide99_core::clip;
use ide99_core::undo::ChangeId;
use ide99_profile::replace_file;
use ide99_undo::{Change, Row, Vault, write_script};
use tokio::task::spawn_blocking;

use crate::outbox::Outbox;
use crate::{Update, sql_file};

pub const PAGE_ROWS: u64 = 500;
const SHOWN_CHARS: usize = 2_000;
const LONGEST_COPY: usize = 16 << 20;
const PRUNE_EVERY: Duration = Duration::from_secs(600);

pub enum ChangesJob {
    /// Another window may have added some.
    List,
    /// [`PAGE_ROWS`] rows of one section.
    Rows(Page),
    CopyScript(Arc<Change>),
    SaveScript(Arc<Change>, PathBuf),
    /// The person has been told how it ended.
    Acknowledge(ChangeId),
    Delete(Vec<ChangeId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    pub change: ChangeId,
    pub section: usize,
    pub first_row: u64,
}

pub enum ChangesUpdate {
    History(Arc<ide99_undo::History>),
    /// Long values are cut.
    Rows(Page, Result<Vec<Row>, String>),
    /// `None` if it is too long for the clipboard.
    Script(Option<String>),
    Saved(PathBuf),
}

/// Keeps the vault within its limits, and the window up to date.
pub(crate) async fn watch(vault: Vault, outbox: Outbox) {
    let (mut changed, mut shown) = (vault.watch(), Arc::default());
    loop {
        let vault = vault.clone();
        let Ok((pruned, history)) = spawn_blocking(move || (vault.prune(), Arc::new(vault.history()))).await else {
            return;
        };
        if let Err(error) = pruned {
            tracing::warn!("undo data: {error}");
        }
        if history != std::mem::replace(&mut shown, history.clone()) {
            outbox.send(Update::Changes(ChangesUpdate::History(history)));
        }
        let _ = tokio::time::timeout(PRUNE_EVERY, changed.changed()).await;
    }
}

pub(crate) fn work(vault: &Vault, job: ChangesJob) -> Update {
    let listed = |done: io::Result<()>| done.map(|()| ChangesUpdate::History(vault.history().into()));
    let update = match job {
        ChangesJob::List => listed(Ok(())),
        ChangesJob::Acknowledge(id) => listed(vault.update(id, |change| change.was_in_doubt = false)),
        ChangesJob::Delete(ids) => listed(vault.delete(&ids)),
        ChangesJob::Rows(page) => Ok(ChangesUpdate::Rows(page, rows(vault, page).map_err(|error| error.to_string()))),
        ChangesJob::CopyScript(change) => {
            let mut script = Limited(Vec::new());
            match write_script(vault, &change, &mut script) {
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Ok(ChangesUpdate::Script(None)),
                written => written.map(|()| ChangesUpdate::Script(String::from_utf8(script.0).ok())),
            }
        }
        ChangesJob::SaveScript(change, path) => match replace_file(&path, |out| write_script(vault, &change, out)) {
            Ok(()) => Ok(ChangesUpdate::Saved(path)),
            Err(error) => return Update::Problem(sql_file::explain(&path, &error)),
        },
    };
    update.map_or_else(|error| Update::Problem(error.to_string()), Update::Changes)
}

fn rows(vault: &Vault, page: Page) -> io::Result<Vec<Row>> {
    let change = vault.change(page.change)?;
    let mut rows = vault.rows(change.id, change.sections.get(page.section).ok_or(io::ErrorKind::NotFound)?)?;
    rows.pass_over(page.first_row)?;
    let cut = |mut row: Row| {
        let values = row.before.iter_mut().chain(&mut row.after).flatten().flatten();
        values
            .filter(|value| value.len() > SHOWN_CHARS)
            .for_each(|value| *value = clip(value, SHOWN_CHARS).into_owned());
        row
    };
    rows.take(PAGE_ROWS as usize).map(|row| row.map(cut)).collect()
}

struct Limited(Vec<u8>);

impl Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > LONGEST_COPY {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
