//! The value under the cursor, beside the grid.

use ide99_core::data::json::Step;
use ide99_core::{clip, visible};

use crate::panes::results::copying::holds_bytes;
use crate::panes::results::inspected::{Inspected, Tree};
use crate::panes::results::message::{Copying, Edit, Look, Message, Part};
use crate::panes::results::rows::Rows;
use crate::widgets::grid::Sheet;
use crate::widgets::theme::{DATA, Font, ICON, M, ROW, S, XS};
use crate::widgets::{Button, Cut, Icon, Node, Rect, Role, Scroll, Ui};

const INDENT: f64 = 12.0;

pub(super) fn show(ui: &mut Ui, mut rect: Rect, rows: &mut Rows, (scroll, as_text): (&mut Scroll, bool)) {
    ui.fill(rect.cut_left(1.0), ui.theme.border);
    let mut head = rect.cut_top(30.0);
    ui.rule_below(head, ui.theme.border);
    if rows.grid.sheet.size().0 == 0 || rows.grid.shown.is_empty() {
        return;
    }
    head = head.padded(M, 0.0);
    let (name, type_name) = rows.grid.sheet.heading(rows.grid.column());
    if let Some(value) = rows.value() {
        let length = if holds_bytes(rows) { value.len().saturating_sub(2) / 2 } else { value.len() } as u64;
        let size = if length < 1024 { ui.strings.counted("count-bytes", length) } else { ui.strings.bytes(length) };
        ui.label_right(&mut head, &size, Font::Tiny, ui.theme.faint, S);
    }
    ui.label_left(&mut head, name, Font::Strong, ui.theme.text, 6.0);
    ui.label(head, type_name, Font::Tiny, ui.theme.faint);
    let mut tools = Vec::new();
    if rows.grid.sheet.source().is_some_and(|source| source.read_only().is_none()) {
        tools.push(Button::tool(Icon::EDIT, Message::Edit(Edit::Large)));
        tools.extend(holds_bytes(rows).then(|| Button::tool(Icon::IMPORT, Message::Edit(Edit::LoadValue))));
    }
    tools.extend(
        (holds_bytes(rows) && rows.value().is_some())
            .then(|| Button::tool(Icon::EXPORT, Message::Copy(Copying::SaveValue))),
    );
    let inspected = rows.inspect();
    let has_tree = inspected.as_ref().is_some_and(|inspected| inspected.tree.is_some());
    if has_tree || !tools.is_empty() {
        let mut row = rect.cut_bottom(34.0);
        ui.fill(row.cut_top(1.0), ui.theme.border);
        row = row.padded(S, XS);
        tools.into_iter().for_each(|tool| ui.button_right(&mut row, tool));
        for (id, as_tree) in [("value-tree", true), ("value-text", false)].into_iter().filter(|_| has_tree) {
            ui.button_left(
                &mut row,
                Button::new(ui.tr(id), Message::Look(Look::AsTree(as_tree))).chosen(as_tree != as_text),
            );
        }
        if has_tree && !as_text {
            ui.button_right(
                &mut row,
                Button::new(ui.tr("value-copy-path"), Message::Copy(Copying::Path)).chosen(false),
            );
        }
    }
    match inspected {
        Some(Inspected { tree: Some(found), .. }) if !as_text => tree(ui, rect.padded(0.0, XS), found),
        mut inspected => ui.flowing(rect, ("results-inspector", Part::Inspector), scroll, |ui, column| {
            // The same with a scrollbar and without, so that a long value is wrapped once.
            (column.x0, column.x1) = (rect.x0 + M, rect.x1 - M);
            column.cut_top(S);
            match &mut inspected {
                Some(inspected) => ui.listing(column, &mut inspected.text, DATA),
                None => _ = ui.label(column.cut_top(ROW), "NULL", Font::Null, ui.theme.faint),
            }
            column.cut_top(S);
        }),
    }
}

fn tree(ui: &mut Ui, rect: Rect, tree: &mut Tree) {
    let node = Node::new(Role::List, rect).part(Part::Inspector).named(ui.tr("results-inspector"));
    let mut list = std::mem::take(&mut tree.list);
    let row = |node: Node, at: usize| {
        let mut node = node.sends(Message::Look(Look::Fold(at)));
        node.is_expanded = tree.rows[at].is_open;
        node
    };
    ui.list(node, &mut list, (tree.rows.len(), 22.0), row, |ui, mut line, at| {
        let (member, value, theme) = (&tree.rows[at], tree.value(at), ui.theme);
        line.cut_left(member.depth as f64 * INDENT);
        let twisty = line.cut_left(ICON);
        member.is_open.inspect(|is_open| ui.icon(twisty, if *is_open { Icon::DOWN } else { Icon::RIGHT }, theme.faint));
        match &member.step {
            Step::Key(key) => ui.label_left(&mut line, &visible(&clip(key, 80)), DATA, theme.accent, S),
            Step::Index(index) => ui.label_left(&mut line, &index.to_string(), DATA, theme.faint, S),
        }
        let ink = match value.as_bytes().first() {
            Some(b'"') => theme.string,
            Some(b'{' | b'[') => theme.faint,
            Some(b't' | b'f' | b'n') => theme.keyword,
            _ => theme.number,
        };
        if member.is_open != Some(true) {
            ui.label(line, &visible(&clip(value, 200)), DATA, ink);
        }
    });
    tree.list = list;
}
