//! Kept rows in a grid: each as it was, and below that as it became.

use ide99_core::undo::Column;
use ide99_undo::{Cells, Row};

use crate::strings::Strings;
use crate::widgets::grid::Sheet;
use crate::widgets::theme::Tone;

struct Line {
    label: String,
    tone: Tone,
    cells: Cells,
    /// For each column, whether it is marked.
    differs: Vec<bool>,
}

#[derive(Default)]
pub(super) struct Versions {
    columns: Vec<Column>,
    lines: Vec<Line>,
}

impl Versions {
    pub(super) fn new(columns: Vec<Column>, rows: &[Row], strings: &Strings) -> Self {
        let mut lines = Vec::new();
        for row in rows {
            let pairs = row.before.iter().zip(&row.after).flat_map(|(before, after)| before.iter().zip(after));
            let differs: Vec<_> = pairs.map(|(old, new)| old != new).collect();
            let is_update = row.before.is_some() && row.after.is_some();
            let before = (&row.before, if is_update { "changes-before" } else { "changes-deleted" }, Tone::Danger);
            let after = (&row.after, if is_update { "changes-after" } else { "changes-inserted" }, Tone::Good);
            for (cells, label, tone) in [before, after] {
                lines.extend(cells.clone().map(|cells| Line {
                    label: strings.get(label),
                    tone,
                    cells,
                    differs: differs.clone(),
                }));
            }
        }
        Self { columns, lines }
    }
}

impl Sheet for Versions {
    fn size(&self) -> (usize, usize) {
        (self.lines.len(), self.columns.len() + 1)
    }

    fn heading(&self, column: usize) -> (&str, &str) {
        let column = column.checked_sub(1).and_then(|at| self.columns.get(at));
        column.map(|column| (&*column.name, "")).unwrap_or_default()
    }

    fn is_numeric(&self, _: usize) -> bool {
        false
    }

    fn cell(&self, row: usize, column: usize) -> Option<&str> {
        let line = self.lines.get(row)?;
        column.checked_sub(1).map_or(Some(&*line.label), |at| line.cells.get(at)?.as_deref())
    }

    fn tone(&self, row: usize, column: usize) -> Option<Tone> {
        let line = self.lines.get(row)?;
        column.checked_sub(1).is_none_or(|at| line.differs.get(at) == Some(&true)).then_some(line.tone)
    }
}
