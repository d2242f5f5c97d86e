//! The list of writes, and beside it the one under the cursor.

use ide99_core::{clip, visible};
use ide99_undo::{Author, Change};
use ide99_workbench::PAGE_ROWS;

use super::message::{MENU, Message, Part, SCREEN};
use super::state::{Changes, Detail};
use super::words;
use crate::colouring::sql_line;
use crate::pane::Model;
use crate::pane::looks::{recovery_sentence, screen_header};
use crate::widgets::theme::{BAR, CONTROL, DATA, Font, L, M, S, Tone};
use crate::widgets::{Button, Cut, Icon, Id, Look, Node, Rect, Role, Ui, clip_middle, line_height};

const ROW_HEIGHT: f64 = 52.0;
const MOST_SQL_LINES: usize = 5;

impl Changes {
    pub(super) fn show(&mut self, ui: &mut Ui, mut rect: Rect, model: &Model) {
        let mut head = screen_header(ui, &mut rect, SCREEN);
        ui.switch(&mut head, &ui.tr("changes-all-connections"), self.shows_all, Message::ToggleAllConnections);
        let listed: Vec<_> = self.listed(model).cloned().collect();
        ui.button_right(
            &mut head,
            Button::new(ui.tr("changes-delete-all"), Message::AskToDeleteAll).enabled(!listed.is_empty()),
        );
        if let Some(problem) = self.history.problems.first() {
            ui.banner(&mut rect, &ui.strings.with("changes-unreadable", &[("reason", problem)]), Tone::Warning, None);
        }
        if listed.is_empty() {
            let is_off = model.open_link().is_some_and(|link| link.saved.no_undo);
            ui.placeholder(
                rect,
                SCREEN.icon,
                &ui.tr("changes-empty"),
                &ui.tr(if is_off { "changes-off" } else { "changes-empty-text" }),
            );
            return;
        }
        let side = rect.cut_left((rect.width() * 0.38).round());
        ui.rule_right(side, ui.theme.border);
        let node = Node::new(Role::List, side.padded(S, S)).part(Part::List).named(ui.tr(SCREEN.title)).menu(MENU);
        let (row, history) = (|node: Node, index: usize| node.id(Part::Row(listed[index].id)), &self.history);
        ui.list(node, &mut self.list, (listed.len(), ROW_HEIGHT), row, |ui, rect, index| {
            let (change, mut lines) = (&listed[index], rect.padded(0.0, 5.0));
            let (mut top, (state, tone)) = (lines.cut_top(22.0), words::state(history, change));
            ui.badge_right(&mut top, &ui.tr(state), tone);
            match change.author {
                Author::Agent(_) => ui.icon_left(&mut top, Icon::AGENT, ui.theme.keyword),
                Author::Person => ui.icon_left(&mut top, Icon::EDIT, ui.theme.muted),
                Author::Undo { .. } => ui.icon_left(&mut top, Icon::UNDO, ui.theme.accent),
            }
            sql_line(ui, top, &change.sql);
            ui.label(lines.padded(22.0, 0.0), &words::facts(ui.strings, change), Font::Small, ui.theme.muted);
        });
        ui.home(Part::List);
        if let Some(change) = listed.get(self.list.cursor) {
            self.show_change(ui, rect, change, model);
        }
    }

    fn show_change(&mut self, ui: &mut Ui, mut rect: Rect, change: &Change, model: &Model) {
        let mut bar = rect.cut_top(BAR + S).padded(L, 0.0);
        let button = |ui: &Ui, id, message: Message| {
            let is_enabled = self.permits(&message, model);
            Button::new(ui.tr(id), message).enabled(is_enabled)
        };
        let verb = if change.recovery.obstacle().is_some() && change.recovery.can_run() {
            "undo-restore"
        } else {
            "undo-offer"
        };
        ui.button_left(&mut bar, button(ui, verb, Message::Undo(None)).icon(Icon::UNDO).look(Look::Primary));
        ui.button_left(&mut bar, button(ui, "undo-since-short", Message::UndoSince));
        for (icon, message) in [
            (Icon::CLOSE, Message::AskToDelete),
            (Icon::EXPORT, Message::SaveScript),
            (Icon::COPY, Message::CopyScript(None)),
        ] {
            let is_enabled = self.permits(&message, model);
            ui.button_right(&mut bar, Button::tool(icon, message).enabled(is_enabled));
        }
        let mut column = rect.padded(L, 0.0);
        if change.may_have_committed() && !self.history.is_undone(change.id) {
            let (text, tone) = recovery_sentence(ui.strings, &change.recovery, true);
            ui.notice(&mut column, &visible(&clip(&text, 400)), tone);
        }
        let Some(detail) = self.detail.as_mut().filter(|detail| detail.page.change == change.id) else { return };
        if matches!(change.author, Author::Undo { .. }) {
            ui.heading(&mut column, "changes-took-back");
        }
        sql(ui, &mut column, detail);
        rect.y0 = column.y0 + S;
        if change.sections.is_empty() {
            let mut column = rect.padded(L, S);
            for (table, rows) in change.measured.iter().take(20) {
                let done =
                    words::tally(ui.strings, *rows, ["changes-did-delete", "changes-did-update", "changes-did-insert"]);
                ui.label(column.cut_top(22.0), &visible(&format!("{table}: {done}")), Font::Body, ui.theme.muted);
            }
        } else {
            rows(ui, rect, change, detail);
        }
    }
}

fn sql(ui: &mut Ui, column: &mut Rect, detail: &mut Detail) {
    let width = column.width() - 3.0 * M;
    detail.sql.wrap((width / ui.fonts.cell(DATA)) as usize);
    let rect = column.cut_top(detail.sql.rows.len().min(MOST_SQL_LINES) as f64 * line_height(DATA) + L);
    ui.panel(rect, ui.theme.chrome);
    ui.flowing(rect, ("name-sql", Part::Sql), &mut detail.sql_scroll, |ui, column| {
        column.cut_left(M);
        *column = column.cut_left(width);
        column.cut_top(S);
        ui.listing(column, &mut detail.sql, DATA);
        column.cut_top(S);
    });
}

fn rows(ui: &mut Ui, mut rect: Rect, change: &Change, detail: &mut Detail) {
    let page = detail.page;
    let name = |section: &ide99_undo::Section| {
        format!("{} · {}", clip_middle(&visible(&section.shape.name.name), 28), section.rows.total())
    };
    let names: Vec<_> = change.sections.iter().map(name).collect();
    let pane = rect.cut_top(detail.tables_scroll.y.content.clamp(CONTROL + S, 3.0 * (CONTROL + 2.0) + S));
    ui.flowing(pane, ("changes-tables", Part::Tables), &mut detail.tables_scroll, |ui, column| {
        *column = column.padded(L, 0.0);
        let mut row = column.cut_top(CONTROL + 2.0);
        for (at, name) in names.into_iter().enumerate() {
            if at > 0 && row.width() < ui.width(&name, Font::Body) + 44.0 {
                row = column.cut_top(CONTROL + 2.0);
            }
            ui.button_left(
                &mut row,
                Button::new(name, Message::Section(at)).icon(Icon::TABLE).chosen(at == page.section),
            );
        }
    });
    ui.fill(rect.cut_top(1.0), ui.theme.border);
    let total = change.sections.get(page.section).map_or(0, |section| section.rows.total());
    if total > PAGE_ROWS {
        let (mut bar, last) = (rect.cut_bottom(BAR).padded(L, 0.0), total.min(page.first_row + PAGE_ROWS));
        ui.button_right(
            &mut bar,
            Button::new(ui.tr("changes-next"), Message::Turn { forward: true }).enabled(last < total),
        );
        ui.button_right(
            &mut bar,
            Button::new(ui.tr("changes-previous"), Message::Turn { forward: false }).enabled(page.first_row > 0),
        );
        let [first, last, total] = [page.first_row + 1, last, total].map(|number| ui.strings.number(number));
        let text = ui.strings.with("changes-page", &[("first", &first), ("last", &last), ("total", &total)]);
        ui.label(bar, &text, Font::Small, ui.theme.muted);
    }
    match &mut detail.rows {
        Some(Ok(grid)) => {
            let node = Node::new(Role::Grid, rect).part(Part::Rows).named(ui.tr("changes-rows"));
            grid.show(ui, node, |column| Id::new(Part::Heading(column)));
        }
        Some(Err(problem)) => _ = ui.placeholder(rect, Icon::WARNING, &ui.tr("changes-rows-unreadable"), problem),
        None => ui.label_centered(rect, &ui.tr("list-loading"), Font::Body, ui.theme.muted),
    }
}
