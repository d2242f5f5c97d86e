//! The tree in the sidebar.

use ide99_core::catalog::Kind;

use super::branch::{Entry, Group, Row};
use super::message::{MENU, Message, Part};
use super::state::Tree;
use crate::pane::looks::{side_section, tone_of};
use crate::pane::{Model, objects};
use crate::widgets::theme::{CONTROL, Font, ICON, L, M, ROW, S, XS};
use crate::widgets::{Button, Cut, Field, Icon, Node, Rect, Role, Trigger, Ui};

const INDENT: f64 = 10.0;

impl Tree {
    pub(super) fn show(&mut self, ui: &mut Ui, mut rect: Rect, model: &Model) {
        let is_loading = self.rows.iter().any(|row| matches!(row.entry, Entry::Loading));
        let button = if is_loading {
            Button::tool(Icon::STOP, Message::StopLoading)
        } else {
            Button::tool(Icon::REFRESH, Message::Refresh)
        };
        side_section(ui, &mut rect, "sidebar-schema", button);
        let filter = Field::new(ui.tr("sidebar-filter"), Part::Filter).search();
        ui.field(rect.cut_top(CONTROL).padded(M, 0.0), filter, &mut self.filter);
        rect.cut_top(S);
        if self.rows.is_empty() {
            return ui.paragraph(&mut rect.padded(L, XS), &ui.tr("list-no-match"), Font::Small, ui.theme.muted);
        }
        let node = Node::new(Role::List, rect).part(Part::Rows).named(ui.tr("sidebar-schema")).menu(MENU);
        let rows = &self.rows;
        let row = |node: Node, index: usize| {
            let (trigger, tip) = match &rows[index].entry {
                Entry::Database(_) => (Trigger::DoubleClick, None),
                Entry::Object(object) if object.kind != Kind::Schema => {
                    let is_plain = object.kind.is_relation() || object.kind == Kind::Column && object.comment.is_none();
                    (Trigger::DoubleClick, (!is_plain).then(|| objects::describe(&model.strings, object)))
                }
                Entry::Failed(why) => (Trigger::Never, Some(why.clone())),
                _ => (Trigger::Click, None),
            };
            let mut node = node.id(Message::Open(index));
            (node.trigger, node.tip, node.is_expanded) = (trigger, tip, rows[index].is_open);
            node
        };
        ui.list(node, &mut self.list, (rows.len(), ROW), row, |ui, rect, index| {
            line(ui, rect, &rows[index], index, model)
        });
    }
}

fn line(ui: &mut Ui, mut rect: Rect, row: &Row, index: usize, model: &Model) {
    let theme = ui.theme;
    rect.cut_left(f64::from(row.depth) * INDENT);
    let twisty = rect.cut_left(ICON);
    if let Some(is_open) = row.is_open {
        ui.add(Node::new(Role::Decoration, twisty.inflate(XS, 0.0)).sends(Message::Toggle(index)));
        ui.icon(twisty, if is_open { Icon::DOWN } else { Icon::RIGHT }, theme.faint);
    }
    let (icon, color, name, detail) = match &row.entry {
        Entry::Connection => {
            let Some(link) = model.connections.get(row.connection) else { return };
            let colour = theme.ink(tone_of(link.saved.environment));
            ui.icon_left(&mut rect, Icon::DATABASE, colour);
            ui.name(rect, &link.name, Font::Strong, colour);
            return;
        }
        Entry::Group(group, _) => {
            let id = match group {
                Group::Routines => "sidebar-routines",
                Group::Sequences => "sidebar-sequences",
                Group::Types => "sidebar-types",
                Group::Extensions => "sidebar-extensions",
                Group::Roles => "sidebar-roles",
                Group::Partitions(_) => "sidebar-partitions",
            };
            (Icon::FOLDER, theme.faint, &ui.tr(id), String::new())
        }
        Entry::OtherDatabases => (Icon::FOLDER, theme.faint, &ui.tr("sidebar-databases"), String::new()),
        Entry::Database(name) => (Icon::DATABASE, theme.muted, name, String::new()),
        Entry::Object(relation) if relation.kind.is_relation() => {
            let is_hovered = ui.is_hovered(Message::Ddl(Some(index))) || ui.is_hovered(Message::Open(index));
            if is_hovered {
                ui.row_tool(
                    &mut rect,
                    Button::tool(Icon::DEFINITION, Message::Ddl(Some(index))).named(ui.tr("sidebar-ddl")),
                );
            }
            let rows = Some(relation.estimated_rows)
                .filter(|rows| *rows > 0 && !is_hovered)
                .map(|rows| ui.strings.rounded(rows));
            let (icon, color) = objects::icon(relation, theme);
            (icon, color, &relation.name, rows.unwrap_or_default())
        }
        Entry::Object(column) if row.column().is_some_and(|name| model.hides(row.connection, &name)) => {
            (Icon::HIDDEN, theme.keyword, &column.name, ui.tr("sidebar-hidden"))
        }
        Entry::Object(object) => {
            let (icon, color) = objects::icon(object, theme);
            (icon, color, &object.name, object.detail.clone())
        }
        Entry::Loading => return ui.label_left(&mut rect, &ui.tr("list-loading"), Font::Small, theme.faint, 0.0),
        Entry::Empty => return ui.label_left(&mut rect, &ui.tr("list-empty"), Font::Small, theme.faint, 0.0),
        Entry::Failed(why) => return ui.label_left(&mut rect, why, Font::Small, theme.danger, 0.0),
    };
    ui.icon_left(&mut rect, icon, color);
    ui.label_left(&mut rect, name, Font::Body, theme.text, S);
    if rect.width() > 28.0 {
        ui.label_right(&mut rect, &detail, Font::Tiny, theme.faint, 0.0);
    }
}
