//! Turning the selection and a value into staged edits.

use std::ops::Range;
use std::sync::Arc;

use ide99_core::data::{
    Attribute, Cells, Definition, Edits, Kind, MOST_STAGED_ROWS, ReadOnly, RowId, Source, Value, json,
};
use ide99_workbench::bytes_of;

use super::message::{Part, Stage};
use super::rows::Rows;
use super::rowset::Tracing;
use super::tab::Tab;
use crate::pane::{Context, Model};
use crate::strings::Strings;
use crate::widgets::grid::Sheet;

/// The cells that a value is for. They are known by their rows' keys, so rows may move meanwhile.
pub(super) struct Targets {
    pub table: Arc<Definition>,
    rows: Vec<(RowId, Cells)>,
    /// Never empty.
    pub columns: Vec<Attribute>,
}

impl Targets {
    pub(super) fn is_one_cell(&self) -> bool {
        self.rows.len() * self.columns.len() == 1
    }

    /// With `value` of each column in every row.
    pub(super) fn fill(
        &self,
        mut edits: Edits,
        value: impl Fn(&Attribute) -> Result<Value, String>,
    ) -> Result<Edits, String> {
        for column in &self.columns {
            let value = value(column)?;
            for (id, loaded) in &self.rows {
                edits.set((id, &self.table), || loaded.clone(), &column.name, value.clone());
            }
        }
        Ok(edits)
    }
}

/// Why the rows cannot be edited, unless they can.
pub(super) fn editable<'a>(rows: &'a Rows, model: &Model) -> Result<&'a Source, String> {
    let strings = &model.strings;
    let reason = match &rows.grid.sheet.tracing {
        _ if model.link().is_some_and(|link| link.saved.read_only) => return Err(strings.get("locked-connection")),
        Tracing::Waiting | Tracing::Asked(_) => return Err(strings.get("locked-waiting")),
        Tracing::Failed(reason) => return Err(strings.with("locked-failed", &[("reason", reason)])),
        Tracing::Found(source) => match source.read_only() {
            Some(reason) => reason,
            None => return Ok(source),
        },
        Tracing::None(reason) => reason,
    };
    Err(match reason {
        ReadOnly::NoTable => strings.get("locked-no-table"),
        ReadOnly::SeveralTables => strings.get("locked-several-tables"),
        ReadOnly::JoinedToItself => strings.get("locked-self-join"),
        ReadOnly::NotAQuery => strings.get("locked-not-a-query"),
        ReadOnly::NotATable => strings.get("locked-view"),
        ReadOnly::NoKey => strings.get("locked-no-key"),
        ReadOnly::KeyMissing(key) => strings.with("locked-key-missing", &[("key", key)]),
    })
}

fn stored(rows: &Rows, range: Range<usize>, strings: &Strings) -> Result<Vec<(RowId, Cells)>, String> {
    if range.len() > MOST_STAGED_ROWS {
        return Err(too_many(strings));
    }
    let each = range.map(|row| Some((rows.grid.sheet.id(row)?, rows.grid.sheet.loaded(row))));
    each.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()).ok_or_else(|| strings.get("locked-no-row"))
}

fn too_many(strings: &Strings) -> String {
    strings.counted("edit-too-many", MOST_STAGED_ROWS as u64)
}

/// The selected cells, less those that are locked.
pub(super) fn selected(rows: &Rows, model: &Model) -> Result<Targets, String> {
    let source = editable(rows, model)?;
    let columns = rows.grid.selected_columns().into_iter().filter_map(|column| source.column(column));
    let columns: Vec<_> = columns.filter(|column| !column.is_locked()).cloned().collect();
    if columns.is_empty() {
        let id = if source.column(rows.grid.column()).is_some() { "locked-generated" } else { "locked-computed" };
        return Err(model.strings.with(id, &[("column", rows.grid.sheet.heading(rows.grid.column()).0)]));
    }
    Ok(Targets { table: source.table.clone(), rows: stored(rows, rows.grid.selection().0, &model.strings)?, columns })
}

/// What typed or pasted text means for the column. Only text has an empty value that is not NULL.
pub(super) fn value_of(text: Option<&str>, column: &Attribute, strings: &Strings) -> Result<Value, String> {
    let problem = |id, reason: &str| strings.with(id, &[("column", &column.name), ("reason", reason)]);
    match (column.kind, text) {
        (Kind::Text, None) if column.not_null => Ok(Value::Text(String::new())),
        (_, None) => Ok(Value::Null),
        (_, Some(text)) if text.contains('\0') => Err(problem("value-has-nul", "")),
        (Kind::Text, Some(text)) => Ok(Value::Text(text.to_owned())),
        (_, Some(text)) if text.trim().is_empty() && !column.labels.iter().any(|label| label == text) => {
            Ok(Value::Null)
        }
        (Kind::Json, Some(text)) => match json::check(text) {
            Ok(()) => Ok(Value::Text(text.to_owned())),
            Err(reason) => Err(problem("value-bad-json", &reason)),
        },
        (Kind::Bytes, Some(text)) => {
            let digits: String =
                text.trim().trim_start_matches("\\x").trim_start_matches("0x").split_whitespace().collect();
            let text = format!("\\x{}", digits.to_lowercase());
            bytes_of(&text).map(|_| Value::Text(text)).ok_or_else(|| problem("value-bad-hex", ""))
        }
        (_, Some(text)) => Ok(Value::Text(text.to_owned())),
    }
}

impl Tab {
    /// All of the change, or none of it and a message.
    pub(super) fn try_stage(&mut self, edits: Result<Edits, String>, cx: &mut Context) -> bool {
        let within = |edits: Edits| {
            (edits.len() <= MOST_STAGED_ROWS).then_some(edits).ok_or_else(|| too_many(&cx.model.strings))
        };
        match edits.and_then(within) {
            Ok(edits) => self.stage(edits, cx),
            Err(reason) => {
                cx.complain(reason);
                return false;
            }
        }
        true
    }

    /// `pasted` is the clipboard's cells.
    pub(super) fn change_rows(&mut self, message: &Stage, pasted: &[Vec<Option<String>>], cx: &mut Context) {
        let (model, mut edits) = (cx.model, self.edits.clone());
        let changed = match (message, self.outcome.rows()) {
            (Stage::Discard, _) => Ok(Edits::default()),
            (Stage::Revert(Some(id)), _) => {
                edits.revert(id, None);
                Ok(edits)
            }
            (_, None) => return,
            (Stage::Revert(None), Some(rows)) => Ok(revert(rows, edits)),
            (Stage::Set(value), Some(rows)) => {
                selected(rows, model).and_then(|it| it.fill(edits, |_| Ok(value.clone())))
            }
            (Stage::Paste, Some(rows)) => paste(rows, pasted, edits, model),
            (Stage::Add, Some(rows)) => editable(rows, model).map(|source| {
                edits.add(&source.table);
                edits
            }),
            (Stage::Duplicate, Some(rows)) => duplicate(rows, edits, model),
            (Stage::Delete, Some(rows)) => editable(rows, model).and_then(|source| {
                let selected = stored(rows, rows.grid.selection().0, &model.strings)?;
                selected.into_iter().for_each(|(id, loaded)| edits.delete((&id, &source.table), || loaded));
                Ok(edits)
            }),
            _ => return,
        };
        let before = self.outcome.rows().map_or(0, |rows| rows.grid.sheet.added());
        if self.try_stage(changed, cx)
            && let Some(grid) =
                self.outcome.rows_mut().map(|rows| &mut rows.grid).filter(|it| it.sheet.added() > before)
        {
            let is_free = |column: &usize| grid.sheet.attribute(*column).is_some_and(|it| !it.has_default);
            let column = grid.shown.iter().position(is_free).filter(|_| *message == Stage::Add);
            grid.select(before, column.unwrap_or(grid.cursor.column), false);
            grid.scroll.follow = true;
            cx.focus(Part::Page);
        }
    }
}

fn revert(rows: &Rows, mut edits: Edits) -> Edits {
    let (sheet, columns) = (&rows.grid.sheet, rows.grid.selected_columns());
    for edit in rows.grid.selection().0.filter_map(|row| sheet.edit(row)) {
        let names = columns.iter().filter_map(|column| Some(&*sheet.attribute(*column)?.name));
        let changed: Vec<_> = names.filter(|name| edit.values.contains_key(*name)).collect();
        let is_whole_row = columns.len() == rows.grid.shown.len();
        if is_whole_row || changed.is_empty() && matches!(edit.id, RowId::New(_)) {
            edits.revert(&edit.id, None);
        } else {
            changed.into_iter().chain([""]).for_each(|name| edits.revert(&edit.id, Some(name)));
        }
    }
    edits
}

/// A key that has a default is left to it.
fn duplicate(rows: &Rows, mut edits: Edits, model: &Model) -> Result<Edits, String> {
    let (source, sheet, selection) = (editable(rows, model)?, &rows.grid.sheet, rows.grid.selection().0);
    stored(rows, selection.clone(), &model.strings)?;
    let is_key = |column: &Attribute| source.table.keys.iter().any(|key| key.contains(&column.name));
    for row in selection {
        let id = edits.add(&source.table);
        for (at, column) in source.traced().filter(|(_, it)| !(it.is_locked() || it.has_default && is_key(it))) {
            let shown = || sheet.cell(row, at).map_or(Value::Null, |text| Value::Text(text.to_owned()));
            edits.set(
                (&id, &source.table),
                Cells::new,
                &column.name,
                sheet.staged(row, at).cloned().unwrap_or_else(shown),
            );
        }
    }
    Ok(edits)
}

/// One value fills the selection. A block starts at its corner, and goes on in new rows from a new row or past the last.
fn paste(rows: &Rows, block: &[Vec<Option<String>>], mut edits: Edits, model: &Model) -> Result<Edits, String> {
    let (source, sheet, strings) = (editable(rows, model)?, &rows.grid.sheet, &model.strings);
    let (selection, places) = rows.grid.selection();
    if let ([only], false) = (block, selection.is_empty())
        && let [value] = &only[..]
    {
        return selected(rows, model)?.fill(edits, |column| value_of(value.as_deref(), column, strings));
    }
    let (columns, starts_in_new) = (&rows.grid.shown[places.start..], selection.start < sheet.added());
    let end = if starts_in_new { sheet.added() } else { sheet.size().0 };
    let runs_into_unfetched = !starts_in_new && selection.start + block.len() > end && !sheet.table.is_complete();
    if block.len() > MOST_STAGED_ROWS {
        return Err(too_many(strings));
    } else if runs_into_unfetched || block.iter().any(|cells| cells.len() > columns.len()) {
        return Err(strings.get("edit-no-room"));
    }
    for (row, cells) in (selection.start..).zip(block) {
        let id = if row < end {
            sheet.id(row).ok_or_else(|| strings.get("locked-no-row"))?
        } else {
            edits.add(&source.table)
        };
        for (cell, column) in cells.iter().zip(columns) {
            let Some(column) = source.column(*column).filter(|column| !column.is_locked()) else { continue };
            let is_left_to_default = cell.is_none() && column.has_default && matches!(id, RowId::New(_));
            let value = if is_left_to_default { Value::Default } else { value_of(cell.as_deref(), column, strings)? };
            edits.set((&id, &source.table), || sheet.loaded(row), &column.name, value);
        }
    }
    Ok(edits)
}
