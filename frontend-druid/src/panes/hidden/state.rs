//! Each connection's rules and columns, as the rows of one list.

use std::collections::HashMap;

use ide99_core::ConnectionId;
use ide99_core::hidden::{Cause, Change, ColumnName, Listed, Pattern, Rules, Survey};
use ide99_core::sql::Name;
use ide99_workbench::{Hiding, LinkJob};

use crate::pane::{Context, Model, Screen};
use crate::widgets::editing::Buffer;
use crate::widgets::{Icon, List};

pub(super) const SCREEN: Screen = Screen { title: "screen-hidden", icon: Icon::HIDDEN };

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    Refresh,
    Add,
    Change(Change),
    AcceptAll,
    Grants,
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    Pattern,
    Rows,
    Row(usize),
}

pub(super) enum Row {
    Unmatched(Pattern),
    Suggested(ColumnName),
    Column(Listed),
    /// A view that reads this hidden column.
    Closed(Name, ColumnName),
    /// One that is more than a column's name.
    Rule(Pattern),
    Shown(Pattern),
}

impl Row {
    /// `None` for what only follows from another column.
    pub(super) fn change(&self) -> Option<Change> {
        match self {
            Self::Unmatched(rule) | Self::Rule(rule) | Self::Shown(rule) => Some(Change::Forget(rule.clone())),
            Self::Suggested(name) => Some(Change::Hide(vec![Pattern::of_column(name)])),
            Self::Column(Listed { name, cause: Cause::Secret | Cause::Rule(_) }) => {
                Some(Change::Show(Pattern::of_column(name)))
            }
            Self::Column(_) | Self::Closed(..) => None,
        }
    }
}

pub(super) struct Known {
    pub hiding: Hiding,
    rows: Vec<Row>,
}

#[derive(Default)]
pub(crate) struct Hidden {
    pub(super) known: HashMap<ConnectionId, Known>,
    pub(super) pattern: Buffer,
    pub(super) list: List,
}

pub(super) fn rows_of<'a>(known: &'a HashMap<ConnectionId, Known>, model: &Model) -> &'a [Row] {
    model.connection.and_then(|id| known.get(&id)).map_or(&[], |known| &known.rows)
}

impl Hidden {
    pub(super) fn rows(&self, model: &Model) -> &[Row] {
        rows_of(&self.known, model)
    }

    pub(super) fn take(&mut self, connection: ConnectionId, hiding: &Hiding, model: &Model) {
        let (nothing, survey) = (Survey::default(), model.hidden.get(&connection));
        let rows =
            hiding.rules.as_ref().map(|rules| lay_out(rules, survey.map_or(&nothing, |it| it))).unwrap_or_default();
        self.known.insert(connection, Known { hiding: hiding.clone(), rows });
    }

    pub(super) fn forget(&mut self, connection: ConnectionId) {
        self.known.remove(&connection);
    }

    pub(super) fn toggle(&self, connection: ConnectionId, column: &ColumnName, cx: &mut Context) {
        let listed = cx.model.hidden.get(&connection).and_then(|it| it.hidden.iter().find(|it| it.name == *column));
        let (pattern, name) = (Pattern::of_column(column), column.to_string());
        match listed.map(|listed| &listed.cause) {
            None => apply(connection, Change::Hide(vec![pattern]), ("hidden-now", &name), cx),
            Some(Cause::Secret | Cause::Rule(_)) => {
                apply(connection, Change::Show(pattern), ("hidden-no-more", &name), cx)
            }
            Some(Cause::Generated(source) | Cause::Shows(source) | Cause::Quotes(source)) => {
                cx.say(cx.with("hidden-follows-text", &[("name", &name), ("source", &source.to_string())]));
            }
        }
    }

    pub(super) fn toggle_table(&self, connection: ConnectionId, table: &Name, cx: &mut Context) {
        let pattern = Pattern::of_table(table.schema.as_deref().unwrap_or_default(), &table.name);
        let rules = self.known.get(&connection).and_then(|known| known.hiding.rules.as_ref().ok());
        match rules.is_some_and(|rules| rules.hide.contains(&pattern)) {
            true => apply(connection, Change::Forget(pattern), ("hidden-table-no-more", &table.to_string()), cx),
            false => apply(connection, Change::Hide(vec![pattern]), ("hidden-now", &table.to_string()), cx),
        }
    }
}

fn apply(connection: ConnectionId, change: Change, (news, name): (&str, &str), cx: &mut Context) {
    cx.on(connection, LinkJob::Hide(Some(change)));
    cx.say(cx.with(news, &[("name", name)]));
}

/// What wants a decision comes first.
fn lay_out(rules: &Rules, survey: &Survey) -> Vec<Row> {
    let own: Vec<_> = survey.hidden.iter().map(|listed| Pattern::of_column(&listed.name)).collect();
    let unmatched = survey.unmatched.iter().filter(|rule| rules.hide.contains(rule)).cloned().map(Row::Unmatched);
    let wider = rules.hide.iter().filter(|rule| !own.contains(rule) && !survey.unmatched.contains(rule));
    unmatched
        .chain(survey.suggested.iter().cloned().map(Row::Suggested))
        .chain(wider.cloned().map(Row::Rule))
        .chain(survey.hidden.iter().cloned().map(Row::Column))
        .chain(survey.closed.iter().map(|(view, column)| Row::Closed(view.clone(), column.clone())))
        .chain(rules.show.iter().cloned().map(Row::Shown))
        .collect()
}
