//! The pages that are text: the messages, and the sample agent's exchange.

use ide99_core::{ErrorCode, Failure, clip};
use ide99_host::SampleLine;

use super::outcome::{Note, Outcome};
use crate::colouring::sql_line;
use crate::strings::Strings;
use crate::widgets::theme::{DATA, Font, L, ROW, S, Tone};
use crate::widgets::{Cut, Icon, Rect, Ui, tone_icon};

pub(super) fn describe(strings: &Strings, failure: &Failure) -> String {
    let line = |id: &str, text: Option<&str>| text.map(|text| strings.with(id, &[("text", text)]));
    let lines = [
        Some(failure.message.clone()),
        line("failure-detail", failure.detail.as_deref()),
        line("failure-hint", failure.hint.as_deref()),
        failure.sqlstate.as_ref().map(|code| format!("SQLSTATE {code}")),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub(super) fn messages(ui: &mut Ui, column: &mut Rect, outcome: &Outcome) {
    if let Some(failure) = &outcome.failure {
        let tone = if failure.code == ErrorCode::Cancelled { Tone::Neutral } else { Tone::Danger };
        ui.notice(column, &describe(ui.strings, failure), tone);
    }
    let gap = |ui: &mut Ui, column: &mut Rect, id, count| {
        ui.label(column.cut_top(ROW), &ui.strings.counted(id, count), Font::Small, ui.theme.muted);
    };
    if outcome.earlier > 0 {
        gap(ui, column, "results-earlier", outcome.earlier);
    }
    for note in &outcome.notes {
        match note {
            Note::LeftOut(count) => gap(ui, column, "results-left-out", *count),
            Note::Notice(text) => {
                let mut beside = *column;
                ui.icon_left(&mut column.cut_top(ROW), Icon::INFO, ui.theme.warning);
                beside.cut_left(22.0);
                beside.cut_top(5.0);
                ui.paragraph(&mut beside, text, Font::Body, ui.theme.text);
                column.y0 = beside.y0 + 5.0;
            }
            Note::Done(summary, done) => {
                let mut row = column.cut_top(ROW);
                if row.y1 > ui.clip.y0 && row.y0 < ui.clip.y1 {
                    ui.icon_left(&mut row, Icon::CHECK, ui.theme.good);
                    ui.label_right(&mut row, &ui.strings.duration(done.elapsed), Font::Small, ui.theme.muted, L);
                    ui.label(row.cut_left(170.0), &done.tag, Font::Strong, ui.theme.text);
                    sql_line(ui, row, summary);
                }
            }
        }
    }
    if let Some(statement) = &outcome.stopped_at {
        let mut row = column.cut_top(ROW);
        ui.icon_left(&mut row, Icon::WARNING, ui.theme.danger);
        ui.label(row.cut_left(170.0), &ui.tr("script-here"), Font::Strong, ui.theme.danger);
        sql_line(ui, row, statement);
    }
}

pub(super) fn sample(ui: &mut Ui, column: &mut Rect, lines: &[SampleLine]) {
    ui.paragraph(column, &ui.tr("sample-text"), Font::Small, ui.theme.muted);
    for line in lines {
        match line {
            SampleLine::Call { tool, arguments } => {
                column.cut_top(S);
                let mut row = column.cut_top(22.0);
                ui.icon_left(&mut row, Icon::AGENT, ui.theme.keyword);
                ui.label_left(&mut row, tool, Font::Strong, ui.theme.text, S);
                ui.label(row, arguments, DATA, ui.theme.muted);
            }
            SampleLine::Answer { failed, text } => {
                let (mut row, tone) = (column.cut_top(22.0), if *failed { Tone::Danger } else { Tone::Good });
                ui.icon_left(&mut row, tone_icon(tone), ui.theme.ink(tone));
                ui.label(row, &clip(text, 400), DATA, ui.theme.text);
            }
        }
    }
}
