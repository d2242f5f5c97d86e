//! The server's switch, the connected clients, and the audit log.

use ide99_audit::{Decision, Event, Outcome, Record};
use ide99_core::{Grant, PersonEvent, clip, sql, visible};
use ide99_host::Client;

use super::state::{Agents, Message, Part, SCREEN};
use crate::colouring::sql_line;
use crate::pane::looks::{screen_header, tone_of};
use crate::pane::{Intent, Model};
use crate::widgets::theme::{BAR, CONTROL, DATA, Font, L, M, ROW, S, Tone, XL};
use crate::widgets::{Button, Cut, Field, Icon, Look, Node, Rect, Role, Trigger, Ui, Vec2, clip_middle};

impl Agents {
    /// Troubles that last, said on every screen for as long as they do.
    pub(super) fn banners(&self, ui: &mut Ui, rest: &mut Rect, model: &Model) {
        if let Some(reason) = &model.agents.audit_problem {
            ui.banner(rest, &ui.strings.with("window-audit-problem", &[("reason", reason)]), Tone::Danger, None);
        }
        if self.is_second_window {
            ui.banner(rest, &ui.tr("window-second-text"), Tone::Warning, None);
        } else if let Some(reason) = &self.listen_problem {
            ui.banner(rest, &ui.strings.with("window-not-listening", &[("reason", reason)]), Tone::Warning, None);
        }
    }

    pub(super) fn show(&mut self, ui: &mut Ui, mut rect: Rect, model: &Model) {
        let (mut head, agents) = (screen_header(ui, &mut rect, SCREEN), &model.agents);
        let stop = Button::new(ui.tr("agents-stop-all"), Message::RevokeAll).icon(Icon::STOP);
        ui.switch(&mut head, &ui.tr("agents-accept"), agents.listening.is_some(), Message::ToggleListening);
        ui.button_right(&mut head, stop.enabled(!agents.clients.is_empty() || !agents.running.is_empty()));
        ui.button_right(&mut head, Button::new(ui.tr("screen-hidden"), Intent::ShowHidden).icon(Icon::HIDDEN));
        if let Some(address) = &agents.listening {
            ui.label(head.padded(S, 0.0), &address.to_string_lossy(), DATA, ui.theme.faint);
        }
        let mut body = rect.padded(XL, 0.0);
        body.cut_top(S);
        self.clients(ui, &mut body, model);
        self.trusted(ui, &mut body, model);
        self.snippets(ui, &mut body);
        self.calls(ui, body);
    }

    fn clients(&mut self, ui: &mut Ui, body: &mut Rect, model: &Model) {
        ui.heading(body, "agents-connected");
        let clients = &model.agents.clients;
        let height = |client: &Client| BAR + 4.0 + client.view.grants.len().saturating_sub(1) as f64 * ROW;
        let pane = body.cut_top(clients.iter().map(height).sum::<f64>().clamp(BAR + 4.0, 154.0));
        ui.panel(pane, ui.theme.surface);
        if clients.is_empty() {
            let id = if model.agents.listening.is_some() { "agents-none" } else { "agents-off" };
            ui.label(pane.padded(L, 0.0), &ui.tr(id), Font::Body, ui.theme.muted);
        } else {
            ui.flowing(pane, ("agents-connected", Part::Clients), &mut self.clients, |ui, column| {
                for (index, client) in clients.iter().enumerate() {
                    let row = column.cut_top(height(client));
                    if index + 1 < clients.len() {
                        ui.rule_below(row.padded(1.0, 0.0), ui.theme.hairline);
                    }
                    ui.within(Node::new(Role::Group, row), |ui| client_row(ui, row.padded(M, 0.0), client));
                }
            });
        }
        body.cut_top(M);
    }

    fn trusted(&mut self, ui: &mut Ui, body: &mut Rect, model: &Model) {
        let all = model.agents.trusted.iter().flat_map(|(id, functions)| functions.iter().map(|it| (*id, it)));
        let all: Vec<_> = all.collect();
        if all.is_empty() {
            return;
        }
        let head = ui.heading(body, "agents-trusted");
        ui.label(head.padded(S, 0.0), &ui.tr("agents-trusted-hint"), Font::Small, ui.theme.muted);
        let pane = body.cut_top((all.len() as f64).min(2.5) * BAR);
        ui.panel(pane, ui.theme.surface);
        ui.flowing(pane, ("agents-trusted", Part::Trusted), &mut self.trusted, |ui, column| {
            for (connection, function) in all {
                let mut row = column.cut_top(BAR).padded(M, 0.0);
                let revoke = Message::Tell(PersonEvent::Distrusted { connection, function: function.clone() });
                ui.button_right(&mut row, Button::new(ui.tr("agents-revoke"), revoke));
                let name = model.connections.get(connection).map_or("", |link| &link.name);
                ui.label_right(&mut row, &clip(name, 32), Font::Small, ui.theme.muted, L);
                ui.label(row, &visible(&function.signature), DATA, ui.theme.text);
            }
        });
        body.cut_top(M);
    }

    fn snippets(&self, ui: &mut Ui, body: &mut Rect) {
        ui.heading(body, "agents-configuration");
        let mut row = body.cut_top(CONTROL);
        for (index, (name, _)) in self.snippets.iter().enumerate() {
            if row.width() < ui.width(name, Font::Body) + 44.0 {
                body.cut_top(S);
                row = body.cut_top(CONTROL);
            }
            ui.button_left(&mut row, Button::new(name.clone(), Message::CopySnippet(index)).icon(Icon::COPY));
        }
        body.cut_top(L);
    }

    fn calls(&mut self, ui: &mut Ui, mut body: Rect) {
        let mut head = ui.heading(&mut body, "log-title");
        ui.field(head.cut_right(300.0), Field::new(ui.tr("log-filter"), Part::Filter).search(), &mut self.filter);
        ui.home(Part::Filter);
        ui.label(head.padded(S, 0.0), &ui.tr("list-open-hint"), Font::Small, ui.theme.faint);
        body.cut_top(S);
        body.cut_bottom(L);
        ui.panel(body, ui.theme.surface);
        let (title, text) = match &self.log.state {
            None => ("list-loading", String::new()),
            Some(Err(problem)) => ("log-unreadable", problem.clone()),
            Some(Ok(())) if self.log.len() > 0 => {
                let node = Node::new(Role::List, body.padded(0.0, 6.0)).part(Part::Calls).named(ui.tr("log-title"));
                let row = |node: Node, index| node.id(Message::OpenCall(index)).on(Trigger::DoubleClick);
                return ui.list(node, &mut self.calls, (self.log.len(), ROW + 2.0), row, |ui, row, index| {
                    self.log.shown(index).into_iter().for_each(|record| log_row(ui, row, record));
                });
            }
            Some(Ok(())) if self.filter.is_empty() => ("log-empty", ui.tr("log-empty-text")),
            Some(Ok(())) => ("list-no-match", String::new()),
        };
        ui.placeholder(body, Icon::SHIELD, &ui.tr(title), &text);
    }
}

pub(super) fn sample_button(ui: &mut Ui, row: &mut Rect, model: &Model) {
    if model.demo().is_some() {
        let ready = model.agents.listening.is_some() && !model.agents.sample_running;
        ui.button_right(row, Button::new(ui.tr("sample-try"), Message::PlaySample).icon(Icon::AGENT).enabled(ready));
    }
}

/// The oldest approved write that still runs.
pub(super) fn running_write(ui: &mut Ui, row: &mut Rect, model: &Model) {
    let Some(write) = model.agents.running.first() else { return };
    let stop = Button::new(ui.tr("agents-stop-write"), Message::Tell(PersonEvent::Stopped { call: write.call }));
    ui.button_right(row, stop.icon(Icon::STOP).look(Look::Quiet).enabled(write.can_stop));
    let sql = sql::summary(write.request.sql().unwrap_or_default());
    let values = [("sql", &*visible(&clip(&sql, 32)).into_owned()), ("name", &clip_middle(&write.target.name, 16))];
    ui.label_right(row, &ui.strings.with("agents-running", &values), Font::Small, ui.theme.warning, L);
}

/// With a line for each connection on which it has a grant.
fn client_row(ui: &mut Ui, mut rect: Rect, client: &Client) {
    let (theme, strings, mut row) = (ui.theme, ui.strings, rect.cut_top(BAR + 4.0));
    let revoke = Message::Tell(PersonEvent::Revoked { client: client.view.id });
    ui.button_right(&mut row, Button::new(ui.tr("agents-revoke"), revoke));
    let seen = [("first", &*strings.time(client.first_seen)), ("last", &strings.time(client.last_active))];
    row.cut_right(S);
    ui.label_right(&mut row, &strings.with("agents-seen", &seen), Font::Small, theme.muted, L);
    ui.icon_left(&mut row, Icon::AGENT, theme.keyword);
    let width = ui.label(Rect { x1: row.x0 + 160.0, ..row }, &visible(&client.view.name), Font::Strong, theme.text);
    row.cut_left(width + S);
    if client.view.grants.is_empty() {
        ui.badge_left(&mut row, &ui.tr("grant-ask"), Tone::Neutral);
    }
    for (number, (target, grant)) in (0..).zip(&client.view.grants) {
        let mut line = row + Vec2::new(0.0, f64::from(number) * ROW);
        let (id, tone) = match grant {
            Grant::ReadOnly => ("grant-read-only", Tone::Good),
            Grant::ConfirmEach => ("grant-confirm-each", Tone::Accent),
        };
        ui.badge_left(&mut line, &ui.tr(id), tone);
        ui.icon_left(&mut line, Icon::DATABASE, theme.ink(tone_of(target.environment)));
        ui.name(line, &target.name, Font::Body, theme.text);
    }
}

fn log_row(ui: &mut Ui, mut row: Rect, record: &Record) {
    let theme = ui.theme;
    let time = record.time.parse::<jiff::Timestamp>().ok().and_then(|time| time.try_into().ok());
    let time = time.map(|time| ui.strings.time(time)).unwrap_or_default();
    ui.label(row.cut_left(if time.len() > 8 { 116.0 } else { 64.0 }), &time, Font::Small, theme.muted);
    let (state, tone) = match (record.decision, record.outcome) {
        _ if record.joined.is_some() => ("log-joined", Tone::Neutral),
        (None, _) if record.event == Event::Preview => ("log-asking", Tone::Accent),
        (None, _) => ("log-note", Tone::Neutral),
        (Some(Decision::Deny), _) => ("log-denied", Tone::Warning),
        (_, None) => ("log-running", Tone::Accent),
        (_, Some(Outcome::Succeeded)) => ("log-succeeded", Tone::Good),
        (_, Some(Outcome::Failed)) => ("log-failed", Tone::Warning),
        (_, Some(Outcome::Cancelled)) => ("log-cancelled", Tone::Neutral),
        (_, Some(Outcome::Unknown)) => ("log-unknown", Tone::Danger),
    };
    ui.badge_left(&mut row.cut_left(100.0), &ui.tr(state), tone);
    for name in [&record.client_name, &record.connection] {
        ui.name(row.cut_left(92.0), name.as_deref().unwrap_or_default(), Font::Small, theme.text);
        row.cut_left(S);
    }
    let ink = match record.tier.as_deref() {
        Some("write") => theme.warning,
        Some("dangerous" | "refuse") => theme.danger,
        _ => theme.muted,
    };
    ui.label(row.cut_left(156.0), record.tool.as_deref().unwrap_or_default(), DATA, ink);
    if let Some(note) = record
        .error
        .clone()
        .filter(|code| code != "denied")
        .or(record.rows_affected.map(|rows| ui.strings.counted("count-rows", rows)))
    {
        ui.label_right(&mut row, &note, Font::Small, theme.muted, S);
    }
    match record.summary() {
        summary if summary == "{}" => {}
        summary if summary.starts_with('{') || record.call_id.is_none() => {
            _ = ui.label(row, &summary, DATA, theme.muted)
        }
        sql => sql_line(ui, row, &sql),
    }
}
