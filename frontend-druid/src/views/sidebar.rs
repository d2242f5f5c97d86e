//! The connections, and the schema tree of the one in use.

use druid::Rect;
use ide99_workbench::RelationKind;

use crate::app::tree::{Node, Row};
use crate::app::{Action, App, Area, Field};
use crate::paint::theme::{CONTROL, Font, ICON, L, M, ROW, S, Tone, XS};
use crate::paint::{Button, Cut, Icon, Ui};

const MOST_CONNECTIONS_IN_VIEW: f64 = 5.5;

pub(super) fn show(ui: &mut Ui, mut rect: Rect, app: &mut App) {
    ui.fill(rect, ui.theme.chrome);
    ui.rule_right(rect, ui.theme.border);
    rect.cut_right(1.0);
    section(
        ui,
        &mut rect,
        "sidebar-connections",
        Button::tool(Icon::PLUS, ui.tr("connection-new"), Action::NewConnection),
    );
    connections(ui, &mut rect, app);
    if app.link.is_none() {
        return;
    }
    let button = if app.tree.is_loading() && app.link.as_ref().is_some_and(|link| !link.is_down()) {
        Button::tool(Icon::STOP, ui.tr("run-cancel"), Action::CancelLoading)
    } else {
        Button::tool(Icon::REFRESH, ui.tr("button-refresh"), Action::Refresh)
    };
    section(ui, &mut rect, "sidebar-schema", button);
    ui.field(
        rect.cut_top(CONTROL).padded(M, 0.0),
        Field::TreeFilter,
        app.field(Field::TreeFilter),
        &ui.tr("sidebar-filter"),
    );
    rect.cut_top(S);
    let note = match &app.tree.schemas {
        _ if !app.tree.rows.is_empty() => None,
        Some(Ok(_)) => Some(ui.tr("list-no-match")),
        Some(Err(failure)) => Some(failure.message.clone()),
        None if app.link.as_ref().is_some_and(|link| link.is_down()) => Some(ui.tr("status-unreachable")),
        None => Some(ui.tr("list-loading")),
    };
    if let Some(note) = note {
        return ui.paragraph(&mut rect.padded(L, XS), &note, Font::Small, ui.theme.muted);
    }
    let (rows, list) = (&app.tree.rows, app.lists.entry(Area::Tree).or_default());
    ui.list(rect, Area::Tree, list, (rows.len(), ROW), |ui, rect, index| tree_row(ui, rect, &rows[index], index));
}

fn section(ui: &mut Ui, rect: &mut Rect, id: &str, button: Button) {
    rect.cut_top(6.0);
    let mut strip = Rect { x0: rect.x0 + L, x1: rect.x1 - S, ..rect.cut_top(CONTROL + 2.0) };
    let mut row = ui.heading(&mut strip, id);
    ui.button_right(&mut row, button);
}

fn connections(ui: &mut Ui, rect: &mut Rect, app: &mut App) {
    let mut list = *app.list(Area::Connections);
    let listed = app.listed_connections();
    if listed.is_empty() {
        ui.label(rect.cut_top(ROW).padded(L, 0.0), &ui.tr("sidebar-no-connections"), Font::Small, ui.theme.muted);
        return;
    }
    let pane = rect.cut_top((listed.len() as f64).min(MOST_CONNECTIONS_IN_VIEW) * CONTROL);
    ui.list(pane, Area::Connections, &mut list, (listed.len(), CONTROL), |ui, mut row, index| {
        let saved = listed[index];
        let in_use = app.link.as_ref().is_some_and(|link| link.saved == *saved);
        if in_use {
            ui.row_face(row.inflate(6.0, 0.0), false, true);
        }
        let edit = Action::EditConnection(index);
        if [Some(edit), Some(Action::Row(Area::Connections, index))].contains(&ui.pointer.hovered) {
            ui.row_tool(&mut row, Icon::EDIT, "connection-edit", edit);
        }
        if saved.read_only {
            ui.icon(row.cut_right(ICON + XS), Icon::LOCK, ui.theme.faint);
        }
        let tone = Tone::from(saved.environment);
        row.cut_left(2.0);
        ui.icon_left(&mut row, Icon::DATABASE, ui.theme.ink(tone));
        let ink = if tone == Tone::Danger { ui.theme.danger } else { ui.theme.text };
        ui.label(row, &saved.name, if in_use { Font::Strong } else { Font::Body }, ink);
    });
    *app.list(Area::Connections) = list;
}

fn tree_row(ui: &mut Ui, mut rect: Rect, row: &Row, index: usize) {
    let theme = ui.theme;
    rect.cut_left(f64::from(row.depth) * M);
    let twisty = rect.cut_left(ICON + 2.0);
    if let Some(open) = row.open {
        ui.hit(twisty.inflate(XS, 0.0), Action::Expand(index));
        ui.icon(twisty, if open { Icon::DOWN } else { Icon::RIGHT }, theme.faint);
    }
    let (icon, color, name, detail) = match &row.node {
        Node::Schema(name) => (Icon::FOLDER, theme.muted, name, String::new()),
        Node::Relation(relation) => {
            let ddl = Action::ShowDdl(index);
            let hovered = [Some(ddl), Some(Action::Row(Area::Tree, index))].contains(&ui.pointer.hovered);
            if hovered {
                ui.row_tool(&mut rect, Icon::CODE, "sidebar-ddl", ddl);
            }
            let rows =
                relation.estimated_rows.filter(|_| !hovered).map(|rows| ui.strings.rounded(rows)).unwrap_or_default();
            match relation.kind {
                RelationKind::Table | RelationKind::ForeignTable => (Icon::TABLE, theme.accent, &relation.name, rows),
                RelationKind::View | RelationKind::MaterializedView => {
                    (Icon::VIEW, theme.keyword, &relation.name, rows)
                }
            }
        }
        Node::Column(column) if column.primary_key => {
            (Icon::KEY, theme.warning, &column.name, column.type_name.clone())
        }
        Node::Column(column) => (Icon::COLUMN, theme.faint, &column.name, column.type_name.clone()),
        Node::Index(found) => {
            ui.hit(rect, Action::Row(Area::Tree, index));
            ui.tip(found.definition.clone());
            (Icon::INDEX, if found.valid { theme.faint } else { theme.danger }, &found.name, String::new())
        }
        Node::Loading => {
            ui.label(rect, &ui.tr("list-loading"), Font::Small, theme.faint);
            return;
        }
        Node::Empty => {
            ui.label(rect, &ui.tr("list-empty"), Font::Small, theme.faint);
            return;
        }
        Node::Failed(why) => {
            ui.label(rect, why, Font::Small, theme.danger);
            return;
        }
    };
    ui.icon_left(&mut rect, icon, color);
    ui.label_left(&mut rect, name, Font::Body, theme.text, S);
    if rect.width() > 28.0 {
        ui.label_right(&mut rect, &detail, Font::Tiny, theme.faint, 0.0);
    }
}
