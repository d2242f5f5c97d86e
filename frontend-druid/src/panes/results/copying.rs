//! Rows and values on their way to the clipboard or a file.

use ide99_core::data::Kind;
use ide99_core::sql::{self, Name, quote_name};
use ide99_workbench::{Block, CellsJob, CopyForm, Format, Job, TabId, Transaction};

use super::message::{Copying, Message, Page};
use super::rows::Rows;
use super::tab::Tab;
use super::texts::describe;
use crate::pane::{Context, Phase};
use crate::widgets::grid::Sheet;

/// What waits for the file dialog.
pub(super) enum Saving {
    Fetched(Block, Format),
    /// The query is run again, for all its rows.
    Streamed(TabId, String, Vec<usize>, Format),
    Bytes(String),
}

pub(super) fn holds_bytes(rows: &Rows) -> bool {
    rows.type_name() == "bytea"
        || rows.grid.sheet.attribute(rows.grid.column()).is_some_and(|it| it.kind == Kind::Bytes)
}

impl Tab {
    pub(super) fn allows_copying(&self, message: &Copying) -> bool {
        match (message, self.outcome.rows()) {
            (Copying::ExportTo(_) | Copying::SaveValueTo(_), _) => true,
            (Copying::Cells { .. }, _) => self.outcome.can_copy(),
            (Copying::Export(_), rows) => rows.is_some(),
            (Copying::Path, rows) => rows.is_some_and(|it| it.type_name().starts_with("json") && it.value().is_some()),
            (Copying::SaveValue, rows) => rows.is_some_and(|rows| holds_bytes(rows) && rows.value().is_some()),
            (_, rows) => rows.is_some_and(|rows| rows.grid.sheet.size().0 > 0),
        }
    }

    /// Returns what a file is being chosen for.
    pub(super) fn copy(&mut self, message: &Copying, cx: &mut Context) -> Option<Saving> {
        let whole = self.whole_query(cx);
        let Some(rows) = self.outcome.rows_mut() else {
            let plan = self.outcome.plan.as_ref().filter(|_| self.outcome.page == Page::Plan).map(|plan| plan.text());
            let failure = self.outcome.failure.as_ref().map(|failure| describe(&cx.model.strings, failure));
            plan.or(failure).into_iter().for_each(|text| cx.clipboard.put(&text));
            return None;
        };
        let (grid, selected) = (&rows.grid, rows.grid.selected_columns());
        // One selected column stands for its rows.
        let of_rows = if selected.len() > 1 { selected.clone() } else { grid.shown.clone() };
        let (columns, form) = match *message {
            Copying::Cells { header } => (selected, CopyForm::Cells { header }),
            Copying::InList => (selected, CopyForm::InList),
            Copying::As(format) => (of_rows, CopyForm::As(format)),
            Copying::Insert => insert(rows, of_rows),
            Copying::Path => {
                let column = quote_name(grid.sheet.heading(grid.column()).0).into_owned();
                let path = rows.inspect().and_then(|inspected| Some(inspected.tree.as_ref()?.path()));
                cx.clipboard.put(&(column + &path.unwrap_or_default()));
                return None;
            }
            Copying::Export(format) => {
                let stem = self.data.as_ref().map_or("result", |data| &data.browse.table.name);
                let name = format!("{}.{}", stem.replace(['/', '\\'], "_"), format.extension());
                cx.choose_file(Some(name), |path| Message::Copy(Copying::ExportTo(path)));
                return Some(match whole {
                    Some(sql) => Saving::Streamed(self.id, sql, grid.shown.clone(), format),
                    None => Saving::Fetched(grid.sheet.fetched(grid.shown.clone()), format),
                });
            }
            Copying::SaveValue => {
                cx.choose_file(Some("value.bin".to_owned()), |path| Message::Copy(Copying::SaveValueTo(path)));
                return rows.value().map(|text| Saving::Bytes(text.to_owned()));
            }
            Copying::ExportTo(_) | Copying::SaveValueTo(_) => return None,
        };
        cx.job(Job::Cells(CellsJob::Copy(rows.grid.sheet.block(rows.grid.selection().0, columns), form)));
        None
    }

    /// The query for all the rows, where not all are fetched and it can run again at no cost to the person's work.
    fn whole_query(&self, cx: &Context) -> Option<String> {
        let (rows, session) =
            (self.outcome.rows().filter(|rows| !rows.table().is_complete())?, cx.model.session(self.id));
        let is_alone = || self.outcome.script().is_some_and(|script| sql::parts(script).nth(1).is_none());
        let can_run = match session.phase {
            Phase::Paused => session.transaction == Transaction::Idle && is_alone(),
            phase => phase == Phase::Idle && session.transaction != Transaction::Failed,
        };
        self.data.as_ref().map(|data| data.sql()).or_else(|| rows.query().filter(|_| can_run).map(str::to_owned))
    }
}

/// Only the columns that an INSERT may give values to, under the table's own names.
fn insert(rows: &Rows, mut columns: Vec<usize>) -> (Vec<usize>, CopyForm) {
    let sheet = &rows.grid.sheet;
    let Some(source) = sheet.source() else {
        let names = columns.iter().map(|column| sheet.heading(*column).0.to_owned()).collect();
        return (columns, CopyForm::Insert(Name { schema: None, name: "target".to_owned() }, names, false));
    };
    columns.retain(|column| source.column(*column).is_some_and(|column| !column.is_generated));
    let attributes = || columns.iter().filter_map(|column| source.column(*column));
    let (names, overrides) = (attributes().map(|it| it.name.clone()).collect(), attributes().any(|it| it.is_identity));
    (columns, CopyForm::Insert(source.table.name.clone(), names, overrides))
}
