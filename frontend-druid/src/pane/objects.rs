//! How a database's objects look, and what opening one does.

use std::sync::Arc;

use ide99_core::ConnectionId;
use ide99_core::catalog::{Kind, Object};
use ide99_core::data::Browse;
use ide99_workbench::LinkJob;

use super::context::Context;
use super::event::{Event, NewTab};
use crate::strings::Strings;
use crate::widgets::theme::Theme;
use crate::widgets::{Color, Icon};

/// A table or view shows its rows, and anything else its source.
pub(crate) fn open(connection: ConnectionId, object: &Arc<Object>, cx: &mut Context) {
    if object.kind.is_relation() {
        cx.tell(Event::OpenTab(NewTab::browsing(connection, &Browse::of(object.full_name()))));
    } else {
        cx.on(connection, LinkJob::Source(object.clone()));
    }
}

pub(crate) fn icon(object: &Object, theme: &Theme) -> (Icon, Color) {
    let (icon, color) = match object.kind {
        _ if object.is_key => (Icon::KEY, theme.warning),
        Kind::Table | Kind::ForeignTable => (Icon::TABLE, theme.accent),
        Kind::View | Kind::MaterializedView => (Icon::VIEW, theme.keyword),
        Kind::Function | Kind::Procedure => (Icon::FUNCTION, theme.accent),
        Kind::Type | Kind::Domain => (Icon::DEFINITION, theme.keyword),
        Kind::Column => (Icon::COLUMN, theme.faint),
        Kind::Schema => (Icon::FOLDER, theme.muted),
        Kind::Trigger => (Icon::PULSE, theme.faint),
        Kind::Policy => (Icon::SHIELD, theme.faint),
        Kind::Sequence => (Icon::FORWARD, theme.muted),
        Kind::Constraint => (Icon::CHECK, theme.faint),
        Kind::Index => (Icon::INDEX, theme.faint),
        Kind::Extension => (Icon::PLUS, theme.muted),
        Kind::Role => (Icon::PERSON, theme.muted),
    };
    (icon, if object.is_invalid { theme.danger } else { color })
}

pub(crate) fn kind_name(strings: &Strings, kind: Kind) -> String {
    strings.get(match kind {
        Kind::Table => "kind-table",
        Kind::View => "kind-view",
        Kind::MaterializedView => "kind-materialized-view",
        Kind::ForeignTable => "kind-foreign-table",
        Kind::Function => "kind-function",
        Kind::Procedure => "kind-procedure",
        Kind::Type => "kind-type",
        Kind::Domain => "kind-domain",
        Kind::Column => "kind-column",
        Kind::Schema => "kind-schema",
        Kind::Trigger => "kind-trigger",
        Kind::Policy => "kind-policy",
        Kind::Sequence => "kind-sequence",
        Kind::Constraint => "kind-constraint",
        Kind::Index => "kind-index",
        Kind::Extension => "kind-extension",
        Kind::Role => "kind-role",
    })
}

/// Its kind, name and type, and on another line its comment.
pub(crate) fn describe(strings: &Strings, object: &Object) -> String {
    let owner = object.table.as_ref().map(|table| format!("{table}.")).unwrap_or_default();
    let gap = if object.detail.is_empty() || object.kind.is_routine() { "" } else { ": " };
    let comment = object.comment.as_ref().map(|it| format!("\n{}", ide99_core::clip(it, 600))).unwrap_or_default();
    format!("{} {owner}{}{gap}{}{comment}", kind_name(strings, object.kind), object.spelled(), object.detail)
}
