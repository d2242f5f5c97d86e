//! Showing the staged edits as SQL, and what comes of running them.

use std::sync::Arc;

use ide99_core::data::{Fault, RowEdit, RowId};
use ide99_core::{ErrorCode, clip};
use ide99_workbench::{Aside, Rejection, TabId, Transaction};

use super::message::Part;
use super::tab::{Tab, Why};
use super::texts::describe;
use crate::colouring::sql_listing;
use crate::pane::Context;
use crate::strings::Strings;
use crate::widgets::grid::Sheet;
use crate::widgets::{Listing, Scroll};

/// What is confirmed is what was shown.
pub(super) struct Submitting {
    pub tab: TabId,
    pub rows: Vec<Arc<RowEdit>>,
    pub listing: Listing,
    pub scroll: Scroll,
    pub is_sent: bool,
}

impl Submitting {
    pub(super) fn of(tab: &Tab) -> Self {
        let rows = tab.edits.in_order();
        let statements: Vec<_> = rows.iter().map(|row| row.statement().shown + ";").collect();
        Self {
            tab: tab.id,
            rows,
            listing: sql_listing(&statements.join("\n\n")),
            scroll: Scroll::default(),
            is_sent: false,
        }
    }

    pub(super) fn overwritten(&self) -> u64 {
        self.rows.iter().filter(|row| matches!(row.fault, Some(Fault::Changed(_)))).count() as u64
    }
}

impl Tab {
    pub(super) fn submitted(&mut self, cx: &mut Context) {
        // A write that is kept has its own message, with the offer to undo it.
        let is_off = self.connection.and_then(|id| cx.model.connections.get(id)).is_some_and(|link| link.saved.no_undo);
        if is_off || cx.model.session(self.id).transaction != Transaction::Idle {
            cx.say(cx.model.strings.counted("submit-done", self.edits.len() as u64));
        }
        self.forget_edits(cx);
        match self.outcome.rows().and_then(|rows| Some((rows.page, rows.query()?.to_owned()))) {
            Some((page, sql)) => self.queued = Some((Why::Reload(page), Aside::Read(sql))),
            None => self.reload(cx),
        }
    }

    /// The cursor goes to the cell at fault.
    pub(super) fn rejected(&mut self, Rejection { failure, row }: &Rejection, cx: &mut Context) {
        let Some((id, fault)) = row else {
            let id = if failure.code == ErrorCode::OutcomeUnknown { "submit-unknown" } else { "submit-failed" };
            self.problem = Some(cx.with(id, &[("reason", &describe(&cx.model.strings, failure))]));
            return;
        };
        self.edits.mark(id, fault.clone());
        self.show_edits(cx);
        self.faulty = self.edits.get(id).cloned().map(Arc::new);
        let Some(grid) = self.outcome.rows_mut().map(|rows| &mut rows.grid) else { return };
        let Some(row) = (0..grid.sheet.size().0).find(|row| grid.sheet.id(*row).as_ref() == Some(id)) else { return };
        let name = match fault {
            Fault::Changed(now) => now.first().map(|(column, _)| column),
            Fault::Rejected(_, columns) => columns.first(),
            _ => None,
        };
        let is_it = |column: &usize| grid.sheet.attribute(*column).is_some_and(|it| Some(&it.name) == name);
        grid.select(row, grid.shown.iter().position(is_it).unwrap_or(grid.cursor.column), false);
        grid.scroll.follow = true;
        cx.focus(Part::Page);
    }
}

pub(super) fn describe_fault(strings: &Strings, row: &RowEdit) -> Option<String> {
    let pairs = |cells: &[(String, Option<String>)]| {
        let pair = |(column, value): &(String, Option<String>)| {
            format!("{column} = {}", clip(value.as_deref().unwrap_or("NULL"), 60))
        };
        cells.iter().take(4).map(pair).collect::<Vec<_>>().join(", ")
    };
    let (id, what) = match row.fault.as_ref()? {
        Fault::Changed(now) => ("fault-changed", pairs(now)),
        Fault::Gone => ("fault-gone", String::new()),
        Fault::Ambiguous(count) => ("fault-ambiguous", strings.counted("count-rows", *count)),
        Fault::Skipped => ("fault-skipped", String::new()),
        Fault::Rejected(reason, columns) if columns.is_empty() => ("fault-rejected", clip(reason, 400).into_owned()),
        Fault::Rejected(reason, columns) => {
            ("fault-rejected", format!("{}: {}", columns.join(", "), clip(reason, 400)))
        }
    };
    let table = row.table.name.name.as_str();
    let row = match &row.id {
        RowId::Stored(_, key) => strings.with("fault-row", &[("table", table), ("key", &pairs(key))]),
        RowId::New(_) => strings.with("fault-new-row", &[("table", table)]),
    };
    Some(strings.with(id, &[("row", &row), ("what", &what)]))
}
