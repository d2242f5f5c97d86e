//! The bars above and below the text. Each takes room of its own.

use ide99_core::clip;
use ide99_workbench::Transaction;

use crate::pane::Session;
use crate::panes::editor::message::{Message, Part};
use crate::panes::editor::state::Editor;
use crate::panes::editor::tab::Tab;
use crate::widgets::theme::{BAR, CONTROL, Font, L, M, S, Tone, XS};
use crate::widgets::{Button, Cut, Field, Icon, Node, Rect, Role, Ui, tone_icon};

pub(super) fn agent_mark(ui: &mut Ui, rect: &mut Rect, tab: &Tab) {
    if let Some(client) = &tab.agent {
        let mut row = rect.cut_top(CONTROL + XS);
        ui.fill(row, ui.theme.keyword.with_alpha(0.1));
        row = row.padded(M, 0.0);
        ui.icon_left(&mut row, Icon::AGENT, ui.theme.keyword);
        ui.label(row, &ui.strings.with("tab-from-agent", &[("client", &clip(client, 30))]), Font::Small, ui.theme.text);
    }
}

pub(super) fn transaction(ui: &mut Ui, rect: &mut Rect, session: Session) {
    let (text, tone) = match session.transaction {
        Transaction::Idle => return,
        Transaction::Open => ("transaction-open-text", Tone::Warning),
        Transaction::Failed => ("transaction-failed-text", Tone::Danger),
    };
    let mut row = rect.cut_bottom(BAR);
    ui.fill(row, ui.theme.wash(tone));
    row = row.padded(M, 0.0);
    ui.button_right(
        &mut row,
        Button::new(ui.tr("transaction-rollback"), Message::Rollback).enabled(!session.is_running()),
    );
    let can_commit = !session.is_running() && session.transaction == Transaction::Open;
    ui.button_right(&mut row, Button::new(ui.tr("transaction-commit"), Message::Commit).enabled(can_commit));
    ui.icon_left(&mut row, if tone == Tone::Warning { Icon::LOCK } else { tone_icon(tone) }, ui.theme.ink(tone));
    ui.label(row, &ui.tr(text), Font::Body, ui.theme.text);
}

/// What a script has left behind, and the ways to go on.
pub(super) fn stopped_script(ui: &mut Ui, rest: &mut Rect, tab: &Tab, session: Session) {
    let (Some(text), line) = (tab.describe_stop(ui.strings, session), tab.resume_line(session)) else { return };
    let height = ui.paragraph_size(&text, Font::Body, rest.width() - 2.0 * L).height;
    let bar = rest.cut_bottom(height + L + if line.is_some() { CONTROL + S } else { 0.0 });
    ui.within(Node::new(Role::Alert, bar), |ui| {
        ui.fill(bar, ui.theme.wash(Tone::Warning));
        let mut column = bar.padded(L, S).endless();
        ui.paragraph(&mut column, &text, Font::Body, ui.theme.text);
        let Some(line) = line else { return };
        column.cut_top(S);
        let mut row = column.cut_top(CONTROL);
        let id = if session.transaction == Transaction::Failed { "script-redo" } else { "script-continue" };
        let label = ui.strings.with(id, &[("line", &line.to_string())]);
        ui.button_left(&mut row, Button::new(label, Message::Resume { skip: false }).icon(Icon::PLAY));
        if tab.can_skip() {
            ui.button_left(&mut row, Button::new(ui.tr("script-skip"), Message::Resume { skip: true }));
        }
    });
}

impl Editor {
    pub(super) fn find_bar(&mut self, ui: &mut Ui, rect: &mut Rect) {
        let (count, find) = (self.found().len() as u64, &mut self.find);
        if !find.is_open {
            return;
        }
        let bar = rect.cut_top(if find.is_replacing { BAR + CONTROL + 6.0 } else { BAR });
        ui.rule_below(bar, ui.theme.hairline);
        let mut rows = bar.padded(M, 6.0);
        let mut row = rows.cut_top(CONTROL);
        ui.field(row.cut_left(280.0), Field::new(ui.tr("find-title"), Part::Needle).search(), &mut find.needle);
        if find.is_replacing {
            let mut row = rows.cut_bottom(CONTROL);
            ui.field(
                row.cut_left(280.0),
                Field::new(ui.tr("find-replacement"), Part::Replacement),
                &mut find.replacement,
            );
            row.cut_left(S);
            ui.button_left(&mut row, Button::new(ui.tr("find-replace"), Message::Replace { all: false }));
            ui.button_left(&mut row, Button::new(ui.tr("find-replace-all"), Message::Replace { all: true }));
        }
        row.cut_left(S);
        ui.button_left(&mut row, Button::tool(Icon::UP, Message::FindNext { forward: false }));
        ui.button_left(&mut row, Button::tool(Icon::DOWN, Message::FindNext { forward: true }));
        ui.button_right(&mut row, Button::tool(Icon::CLOSE, Message::Back).named(ui.tr("button-close")));
        if !find.needle.is_empty() {
            let tone = if count == 0 { Tone::Danger } else { Tone::Neutral };
            ui.label_left(&mut row, &ui.strings.counted("find-matches", count), Font::Small, ui.theme.ink(tone), L);
        }
    }
}
