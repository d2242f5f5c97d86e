//! One tab.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use ide99_core::ConnectionId;
use ide99_core::data::Browse;
use ide99_profile::{SavedTab, TabKind};
use ide99_workbench::{Purpose, SqlFile, Stop, TabId};

use super::highlight::Restarts;
use crate::pane::Connections;
use crate::widgets::Scroll;
use crate::widgets::editing::Buffer;

/// SQL to run.
pub(super) struct Script {
    pub sql: Arc<str>,
    pub purpose: Purpose,
    /// The buffer's revision, and where in it the SQL starts.
    pub origin: Option<(u64, usize)>,
    /// The lines above it.
    pub lines_before: usize,
    /// Each value in `sql`, with the bytes of the parameter that it stands in for.
    pub shifts: Vec<(Range<usize>, Range<usize>)>,
}

/// Of the caret.
#[derive(Clone)]
pub(super) struct Surroundings {
    /// What Run would take.
    pub statement: Range<usize>,
    /// The one beside it, and its partner.
    pub brackets: Option<[usize; 2]>,
}

impl Script {
    pub(super) fn of(buffer: &Buffer, range: Range<usize>, purpose: Purpose) -> Self {
        let (origin, lines_before) = (Some((buffer.revision(), range.start)), buffer.line_of(range.start));
        Self { sql: buffer.slice(range).into(), purpose, origin, lines_before, shifts: Vec::new() }
    }

    /// Where a byte of `sql` was before the parameters got their values.
    pub(super) fn as_written(&self, offset: usize) -> usize {
        match self.shifts.iter().rfind(|(value, _)| value.start < offset) {
            Some((value, parameter)) if offset <= value.start + 1 => parameter.start,
            Some((value, parameter)) => parameter.end + offset.saturating_sub(value.end),
            None => offset,
        }
    }
}

/// What the last run means for the text.
#[derive(Default)]
pub(super) struct Run {
    pub script: Option<Script>,
    /// Waits for this run to end.
    pub next: Option<Script>,
    /// The buffer's revision, and the bytes to underline while it lasts.
    pub underline: Option<(u64, Range<usize>)>,
    /// With its line, from 1, as it was when the script started.
    pub stopped: Option<(Stop, usize)>,
    /// It is not known whether the statement that failed was committed.
    pub is_unsure: bool,
}

#[derive(Default)]
pub(super) struct Tab {
    pub id: TabId,
    /// `None` if it has never had one.
    pub connection: Option<ConnectionId>,
    pub title: String,
    pub kind: TabKind,
    /// Higher for a tab that was active more lately.
    pub used: u64,
    pub buffer: Buffer,
    pub restarts: Restarts,
    pub scroll: Scroll,
    /// How many lines the editor shows.
    pub page: usize,
    /// With the revision and the caret for which they were worked out.
    pub surroundings: Option<((u64, usize), Surroundings)>,
    pub file: Option<SqlFile>,
    /// What the file holds, while the person is asked which text to keep.
    pub on_disk: Option<(SqlFile, String)>,
    /// The revision at which closing the tab loses nothing that the person wrote.
    pub safe_revision: Option<u64>,
    /// The client whose text this is.
    pub agent: Option<String>,
    pub run: Run,
    /// The parameters' last values, and the script that waits for new ones.
    pub values: HashMap<String, Option<String>>,
    pub unfilled: Option<Script>,
}

impl Tab {
    pub(super) fn is_modified(&self) -> bool {
        self.safe_revision != Some(self.buffer.revision()) && (self.file.is_some() || !self.buffer.is_empty())
    }

    pub(super) fn selection_or_statement(&self) -> Option<Range<usize>> {
        let selection = Some(self.buffer.selection()).filter(|selection| !selection.is_empty());
        selection.or_else(|| ide99_core::sql::statement_at(&self.buffer.text(), self.buffer.caret()))
    }

    /// What it shows, if it is a data tab.
    pub(super) fn browse(&self) -> Option<Browse> {
        (self.kind == TabKind::Data).then(|| Browse::parse(&self.buffer.text())).flatten()
    }

    pub(super) fn attach(&mut self, file: SqlFile, revision: u64) {
        self.title = file.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        (self.file, self.safe_revision) = (Some(file), Some(revision));
    }

    pub(super) fn restored(saved: SavedTab, connections: &Connections) -> Self {
        let SavedTab { id, title, home, kind, text, caret, file, modified, bom, crlf, cr, digest, agent } = saved;
        let mut tab = Self {
            id: TabId(id),
            connection: home.and_then(|home| connections.find(&home)),
            title,
            kind,
            used: u64::from(agent.is_none()),
            buffer: Buffer::of(text),
            file: file.map(|path| SqlFile { path, bom, crlf, cr, digest }),
            safe_revision: (!modified).then_some(0),
            agent,
            ..Self::default()
        };
        tab.buffer.place(caret, false);
        tab.scroll.follow = true;
        tab
    }

    /// Costs the same for any length of text.
    pub(super) fn to_saved(&self, connections: &Connections) -> SavedTab {
        let SqlFile { path, bom, crlf, cr, digest } = self.file.clone().unwrap_or_default();
        SavedTab {
            id: self.id.0,
            title: self.title.clone(),
            home: self.connection.and_then(|id| connections.get(id)).map(|link| link.home.clone()),
            kind: self.kind,
            text: self.buffer.rope().clone(),
            caret: self.buffer.caret(),
            file: self.file.is_some().then_some(path),
            modified: self.is_modified(),
            bom,
            crlf,
            cr,
            digest,
            agent: self.agent.clone(),
        }
    }
}
