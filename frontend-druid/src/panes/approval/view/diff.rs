//! What changes in a function or view that is replaced.

use ide99_core::impact::{DiffLine, Replacement};
use ide99_core::visible;

use crate::pane::fact::fact;
use crate::widgets::theme::{DATA, L, S, Tone, XS};
use crate::widgets::{Cut, Icon, Rect, Ui};

pub(super) fn show(ui: &mut Ui, column: &mut Rect, replaced: &Replacement) {
    let id = if replaced.lines.is_empty() { "fact-replaces-same" } else { "fact-replaces" };
    fact(ui, column, Icon::CODE, Tone::Warning, &ui.strings.with(id, &[("object", &replaced.object)]));
    for line in &replaced.lines {
        // The sign says it too, for those who cannot tell the colours apart.
        let (sign, text, tone) = match line {
            DiffLine::Kept(text) => ("", text.as_str(), None),
            DiffLine::Removed(text) => ("−", text.as_str(), Some(Tone::Danger)),
            DiffLine::Added(text) => ("+", text.as_str(), Some(Tone::Good)),
            DiffLine::Skipped => ("", "⋯", None),
        };
        let text = visible(text);
        let mut row = column.cut_top(ui.paragraph_size(&text, DATA, column.width() - L - S).height + 2.0);
        ui.fill(row, tone.map_or(ui.theme.chrome, |tone| ui.theme.wash(tone)));
        row.cut_left(S);
        ui.paragraph(&mut row.cut_left(L).padded(0.0, 1.0), sign, DATA, ui.theme.text);
        ui.paragraph(
            &mut row.padded(0.0, 1.0),
            &text,
            DATA,
            if tone.is_some() { ui.theme.text } else { ui.theme.muted },
        );
    }
    column.cut_top(XS);
}
