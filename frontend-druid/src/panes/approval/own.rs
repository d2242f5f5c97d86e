//! The same preview for SQL that the person runs. The tab's session holds the statements to it.

use std::collections::VecDeque;
use std::sync::Arc;

use ide99_core::person::{Caveat, Reviewed};
use ide99_core::{ARMING_DELAY, ConnectionId, Environment, Tier};
use ide99_workbench::{LinkJob, LinkUpdate, RunEvent, SessionJob, TabId, Update};

use super::state::typed_limit;
use super::view::{facts, summary};
use crate::colouring::sql_listing;
use crate::keys::{Chord, Key};
use crate::pane::looks::{connection_line, sql_box};
use crate::pane::{Context, Effect, Event, Model, Pane, Slot};
use crate::widgets::editing::Buffer;
use crate::widgets::theme::{CONTROL, DATA, Font, L, RADIUS, ROW, S, Tone, XL};
use crate::widgets::{Button, Cut, Field, Icon, Id, Listing, Look, Rect, Scroll, Ui, line_height};

const WIDTH: f64 = 860.0;
const SQL_LINES: usize = 6;

/// Each names one showing, so that no key or click passes from one to the next.
#[derive(Debug, PartialEq)]
enum Message {
    Arm(u64),
    Run(u64),
    Cancel(TabId),
}

#[derive(Debug, PartialEq)]
enum Part {
    Sql,
    Facts,
    Limit,
}

struct Asked {
    number: u64,
    connection: ConnectionId,
    tab: TabId,
    shown: Arc<Reviewed>,
    listing: Listing,
    scrolls: [Scroll; 2],
    limit: Buffer,
    /// `None` until all its facts have been painted.
    is_armed: Option<bool>,
}

#[derive(Default)]
pub(crate) struct Reviews {
    /// The first is on show.
    waiting: VecDeque<Asked>,
    shown: u64,
}

impl Asked {
    fn is_ready(&self) -> bool {
        self.is_armed == Some(true) && typed_limit(&self.limit).is_ok()
    }

    fn warnings(&self, ui: &mut Ui, column: &mut Rect) {
        for caveat in &self.shown.caveats {
            let text = match caveat {
                Caveat::OwnTransaction => ui.tr("review-own-transaction"),
                Caveat::OneByOne => ui.tr("review-one-by-one"),
                Caveat::Unmeasured => ui.tr("review-unmeasured"),
                Caveat::OwnNames => ui.tr("review-own-names"),
                Caveat::Unseen(why) => ui.strings.with("review-unseen", &[("reason", why)]),
            };
            ui.notice(column, &text, Tone::Warning);
        }
        summary::show(ui, column, &self.shown.dialog);
    }

    fn show(&mut self, ui: &mut Ui, window: Rect, model: &Model) {
        let shown = self.shown.clone();
        let (dialog, is_production) = (&shown.dialog, shown.dialog.target.environment == Environment::Prod);
        let title = ui
            .strings
            .with(if is_production { "question-production" } else { "review-title" }, &[("name", &dialog.target.name)]);
        let is_loosened =
            typed_limit(&self.limit).is_ok_and(|typed| typed.is_some_and(|rows| rows > dialog.bound.rows_shown()));
        let inner = Rect::new(0.0, 0.0, WIDTH - 2.0 * XL - L, 0.0);
        let facts = |ui: &mut Ui, column: &mut Rect| facts::show(ui, column, dialog, is_loosened);
        let wanted = ui.measure(inner, facts);
        let room = (window.height() - 370.0 - ui.measure(inner, |ui, column| self.warnings(ui, column))).max(120.0);
        ui.dialog(&title, WIDTH, |ui, column| {
            model.connections.get(self.connection).into_iter().for_each(|link| connection_line(ui, column, link));
            self.warnings(ui, column);
            sql_box(ui, column, &mut self.listing, (Part::Sql, &mut self.scrolls[0]), SQL_LINES);
            let mut gap = column.cut_top(if self.listing.rows.len() > SQL_LINES { ROW } else { S });
            let below = ((self.scrolls[0].y.limit() - self.scrolls[0].y.offset - S) / line_height(DATA)).ceil();
            if below > 0.0 {
                ui.flag(&mut gap, &ui.strings.counted("approval-lines-below", below as u64));
            }
            let (rect, mut sign) = (column.cut_top(wanted.min(room)), column.cut_top(ROW));
            if !ui.frame.is_trial {
                ui.flowing(rect, ("name-facts", Part::Facts), &mut self.scrolls[1], |ui, column| {
                    column.x1 = rect.x0 + inner.width();
                    facts(ui, column);
                });
            }
            if self.scrolls[1].y.limit() - self.scrolls[1].y.offset > 1.0 {
                ui.flag(&mut sign, &ui.tr("approval-more-facts"));
            }
            if dialog.row_limit.is_some() && dialog.request.statement_count() > 1 {
                ui.label(sign, &ui.tr("review-one-transaction"), Font::Small, ui.theme.muted);
            }
            let mut row = column.cut_top(CONTROL);
            if let Some(limit) = dialog.row_limit {
                ui.icon_left(&mut row, Icon::SHIELD, ui.theme.good);
                ui.label_left(&mut row, &ui.tr("approval-limit"), Font::Body, ui.theme.text, S);
                let (rect, field) = (row.cut_left(104.0), Field::new(ui.tr("approval-limit"), Part::Limit));
                ui.field(rect, field.preset(&ui.strings.number(limit)), &mut self.limit);
                if typed_limit(&self.limit).is_err() {
                    ui.outline(rect, RADIUS, ui.theme.danger, 1.5);
                }
            }
            let label =
                format!("{} · Ctrl+Enter", ui.tr(if is_production { "button-run-anyway" } else { "run-statement" }));
            let look = if is_production || dialog.tier > Tier::Write { Look::Danger } else { Look::Primary };
            ui.yes_or_cancel(
                &mut row,
                Button::new(label, Message::Run(self.number)).enabled(self.is_ready()),
                look,
                Message::Cancel(self.tab),
            );
        });
        ui.home(Message::Cancel(self.tab));
    }
}

impl Reviews {
    fn take(&mut self, connection: ConnectionId, tab: TabId, shown: &Arc<Reviewed>) {
        self.shown += 1;
        let (number, shown) = (self.shown, shown.clone());
        match self.waiting.iter_mut().find(|asked| asked.tab == tab) {
            Some(asked) => (asked.number, asked.shown, asked.is_armed) = (number, shown, None),
            None => {
                let (listing, (scrolls, limit)) =
                    (sql_listing(shown.dialog.request.sql().unwrap_or_default()), Default::default());
                self.waiting.push_back(Asked {
                    number,
                    connection,
                    tab,
                    shown,
                    listing,
                    scrolls,
                    limit,
                    is_armed: None,
                });
            }
        }
    }
}

impl Pane for Reviews {
    fn hear(&mut self, event: &Event, _: &mut Context) {
        match event {
            Event::Update(Update::On(id, LinkUpdate::Run(tab, RunEvent::Review(shown)))) => self.take(*id, *tab, shown),
            Event::Update(Update::On(_, LinkUpdate::Run(tab, RunEvent::Ended { .. }))) | Event::TabCleared(tab) => {
                self.waiting.retain(|asked| asked.tab != *tab);
            }
            Event::Reset(connection) => self.waiting.retain(|asked| asked.connection != *connection),
            _ => {}
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        matches!(message.get(), Some(Message::Cancel(_)))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        let Some((message, asked)) = message.get().zip(self.waiting.front_mut()) else { return };
        let job = match *message {
            Message::Arm(number) if number == asked.number => return asked.is_armed = Some(true),
            Message::Run(number) if number == asked.number && asked.is_ready() => {
                SessionJob::Approve { rows: typed_limit(&asked.limit).ok().flatten() }
            }
            Message::Cancel(tab) if tab == asked.tab => SessionJob::Cancel,
            _ => return,
        };
        cx.on(asked.connection, LinkJob::Session(asked.tab, job));
        self.waiting.pop_front();
    }

    fn is_modal(&self) -> bool {
        !self.waiting.is_empty()
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        let Some(asked) = self.waiting.front_mut() else { return false };
        match chord.key {
            Key::Escape => cx.send(Message::Cancel(asked.tab)),
            Key::Enter if chord.command && !chord.repeat => cx.send(Message::Run(asked.number)),
            _ => return false,
        }
        true
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        match (self.waiting.front_mut(), focus.get()) {
            (Some(asked), Some(Part::Limit)) => asked.limit.field_key(chord, cx.clipboard),
            (Some(asked), Some(Part::Sql)) => asked.scrolls[0].key(chord),
            (Some(asked), part) if part.is_some() || focus.get::<Message>().is_some() => asked.scrolls[1].key(chord),
            _ => false,
        }
    }

    /// The keys that started the statement also confirm it, so they count only once it could have been read.
    fn painted(&mut self, cx: &mut Context) {
        if let Some(asked) =
            self.waiting.front_mut().filter(|it| it.is_armed.is_none() && it.shown.dialog.impact.is_some())
        {
            asked.is_armed = Some(false);
            cx.effect(Effect::Later(ARMING_DELAY, Id::new(Message::Arm(asked.number))));
        }
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, window: &mut Rect, model: &Model) {
        if let (Slot::Modal, Some(asked)) = (slot, self.waiting.front_mut()) {
            asked.show(ui, *window, model);
        }
    }
}
