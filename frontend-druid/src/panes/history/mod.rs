//! The statements that the person ran.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ide99_profile::HistoryEntry;
use ide99_workbench::Update;

use crate::colouring::sql_line;
use crate::keys::{Chord, Key};
use crate::pane::looks::screen_header;
use crate::pane::{Context, Event, Intent, Model, NewTab, Pane, Request, Screen, Slot};
use crate::widgets::editing::Buffer;
use crate::widgets::theme::{CONTROL, Font, L, M, S};
use crate::widgets::{Command, Cut, Field, Icon, Id, List, Node, Rect, Role, Trigger, Ui};

const SCREEN: Screen = Screen { title: "screen-history", icon: Icon::CLOCK };

/// By its place among those shown.
#[derive(Debug, PartialEq)]
struct Open(usize);

#[derive(Debug, PartialEq)]
enum Part {
    Filter,
    Rows,
}

#[derive(Default)]
pub(super) struct History {
    entries: Arc<ide99_profile::History>,
    filter: Buffer,
    list: List,
}

impl Pane for History {
    fn commands(&self) -> Vec<Command> {
        vec![Command::new("show-history", Intent::Show(SCREEN)).keys(&["Ctrl+2"])]
    }

    fn hear(&mut self, event: &Event, _: &mut Context) {
        if let Event::Update(Update::History(entries)) = event {
            self.entries = entries.clone();
        }
    }

    /// A statement opens on the connection that it ran on.
    fn send(&mut self, message: &Id, cx: &mut Context) {
        if let Some(entry) = message.get().and_then(|Open(row)| self.entries.search(&self.filter.text()).nth(*row)) {
            cx.ask(Request::OpenTabOn(
                entry.connection.clone(),
                NewTab { sql: entry.sql.clone(), ..NewTab::default() },
            ));
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        match (focus.get(), chord.key) {
            (Some(_), Key::Enter) => cx.send(Open(self.list.cursor)),
            (Some(Part::Filter), Key::Down) => cx.focus(Part::Rows),
            (Some(Part::Filter), _) if self.filter.field_key(chord, cx.clipboard) => self.list.go(0),
            (Some(Part::Rows), _) => return self.list.key(chord, self.entries.search(&self.filter.text()).count()),
            _ => return false,
        }
        true
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        if slot != Slot::Screen || model.screen != SCREEN {
            return;
        }
        let mut head = screen_header(ui, rect, SCREEN);
        let field = Field::new(ui.tr("history-search"), Part::Filter).search();
        ui.field(head.cut_right(300.0).middle(CONTROL), field, &mut self.filter);
        ui.home(Part::Filter);
        ui.label(head, &ui.tr("list-open-hint"), Font::Small, ui.theme.faint);
        let entries: Vec<_> = self.entries.search(&self.filter.text()).collect();
        if entries.is_empty() {
            let title = if self.filter.is_empty() { "history-empty" } else { "list-no-match" };
            ui.placeholder(*rect, Icon::CLOCK, &ui.tr(title), &ui.tr("history-empty-text"));
            return;
        }
        let node = Node::new(Role::List, rect.padded(M, S)).part(Part::Rows).named(ui.tr(SCREEN.title));
        let row = |node: Node, index| node.id(Open(index)).on(Trigger::DoubleClick);
        ui.list(node, &mut self.list, (entries.len(), 48.0), row, |ui, rect, index| entry(ui, rect, entries[index]));
    }
}

fn entry(ui: &mut Ui, rect: Rect, entry: &HistoryEntry) {
    let (theme, strings, mut row) = (ui.theme, ui.strings, rect.padded(0.0, 5.0));
    let (icon, color) = if entry.failed { (Icon::WARNING, theme.danger) } else { (Icon::CHECK, theme.good) };
    ui.icon(row.cut_left(L).cut_top(20.0), icon, color);
    row.cut_left(S);
    sql_line(ui, row.cut_top(20.0), &entry.sql);
    let facts = [
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(entry.time)).map(|time| strings.time(time)),
        Some(entry.connection.clone()),
        entry.rows.map(|rows| strings.counted("count-rows", rows)),
        Some(strings.duration(Duration::from_millis(entry.duration_ms.max(1)))),
    ];
    ui.label(row, &facts.into_iter().flatten().collect::<Vec<_>>().join(" · "), Font::Small, theme.muted);
}
