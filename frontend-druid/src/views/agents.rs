//! The server's switch, the connected clients, and the audit log.

use druid::Rect;
use ide99_audit::{Decision, Event, Outcome, Record};
use ide99_core::{Grant, visible};
use ide99_host::Client;

use crate::app::{Action, App, Area, Field};
use crate::paint::theme::{BAR, CONTROL, DATA, Font, L, M, ROW, S, Tone, XL};
use crate::paint::{Button, Cut, Icon, Ui};

pub(super) fn show(ui: &mut Ui, mut rect: Rect, app: &mut App) {
    let mut head = super::screen_header(ui, &mut rect, "screen-agents");
    let stop = Button::new(ui.tr("agents-stop-all"), Action::RevokeAll).icon(Icon::STOP);
    ui.switch(&mut head, &ui.tr("agents-accept"), app.agents.listening.is_some(), Action::ToggleListening);
    ui.button_right(&mut head, stop.enabled(!app.agents.clients.is_empty() || !app.agents.running.is_empty()));
    if let Some(address) = &app.agents.listening {
        ui.label(head.padded(S, 0.0), &address.to_string_lossy(), DATA, ui.theme.faint);
    }
    let mut body = rect.padded(XL, 0.0);
    body.cut_top(S);
    clients(ui, &mut body, app);
    trusted(ui, &mut body, app);
    snippets(ui, &mut body, app);
    log(ui, body, app);
}

fn clients(ui: &mut Ui, body: &mut Rect, app: &mut App) {
    ui.heading(body, "agents-connected");
    let clients = &app.agents.clients;
    let pane = body.cut_top((clients.len() as f64).clamp(1.0, 3.5) * (BAR + 4.0));
    ui.panel(pane, ui.theme.surface);
    if clients.is_empty() {
        let id = if app.agents.listening.is_some() { "agents-none" } else { "agents-off" };
        ui.label(pane.padded(L, 0.0), &ui.tr(id), Font::Body, ui.theme.muted);
    } else {
        ui.flowing(pane, Area::Clients, &mut app.lists.entry(Area::Clients).or_default().scroll, |ui, column| {
            for (index, client) in clients.iter().enumerate() {
                let row = column.cut_top(BAR + 4.0);
                if index + 1 < clients.len() {
                    ui.rule_below(row.padded(1.0, 0.0), ui.theme.hairline);
                }
                client_row(ui, row.padded(M, 0.0), client);
            }
        });
    }
    body.cut_top(M);
}

fn client_row(ui: &mut Ui, mut row: Rect, client: &Client) {
    let (theme, strings) = (ui.theme, ui.strings);
    ui.button_right(&mut row, Button::new(ui.tr("agents-revoke"), Action::Revoke(client.view.id)));
    let seen = [("first", &*strings.time(client.first_seen)), ("last", &strings.time(client.last_active))];
    row.cut_right(S);
    ui.label_right(&mut row, &strings.with("agents-seen", &seen), Font::Small, theme.muted, L);
    ui.icon_left(&mut row, Icon::AGENT, theme.keyword);
    let (grant, tone) = match client.view.grants.first() {
        None => ("grant-ask", Tone::Neutral),
        Some((_, Grant::ReadOnly)) => ("grant-read-only", Tone::Good),
        Some((_, Grant::ConfirmEach)) => ("grant-confirm-each", Tone::Accent),
    };
    let width = ui.label(Rect { x1: row.x0 + 160.0, ..row }, &visible(&client.view.name), Font::Strong, theme.text);
    row.cut_left(width + S);
    ui.badge_left(&mut row, &ui.tr(grant), tone);
}

fn trusted(ui: &mut Ui, body: &mut Rect, app: &mut App) {
    let names: Vec<_> = app.trusted_functions().map(|function| visible(&function.signature).into_owned()).collect();
    if names.is_empty() {
        return;
    }
    let head = ui.heading(body, "agents-trusted");
    ui.label(head.padded(S, 0.0), &ui.tr("agents-trusted-hint"), Font::Small, ui.theme.muted);
    let pane = body.cut_top((names.len() as f64).min(2.5) * BAR);
    ui.panel(pane, ui.theme.surface);
    ui.flowing(pane, Area::Trusted, &mut app.lists.entry(Area::Trusted).or_default().scroll, |ui, column| {
        for (index, name) in names.iter().enumerate() {
            let mut row = column.cut_top(BAR).padded(M, 0.0);
            ui.button_right(&mut row, Button::new(ui.tr("agents-revoke"), Action::Distrust(index)));
            ui.label(row, name, DATA, ui.theme.text);
        }
    });
    body.cut_top(M);
}

fn snippets(ui: &mut Ui, body: &mut Rect, app: &App) {
    ui.heading(body, "agents-configuration");
    let mut row = body.cut_top(CONTROL);
    for (index, (name, _)) in app.client_snippets.iter().enumerate() {
        if row.width() < ui.width(name, Font::Body) + 44.0 {
            body.cut_top(S);
            row = body.cut_top(CONTROL);
        }
        ui.button_left(&mut row, Button::new(name.clone(), Action::CopySnippet(index)).icon(Icon::COPY));
    }
    body.cut_top(L);
}

fn log(ui: &mut Ui, mut body: Rect, app: &mut App) {
    let mut head = ui.heading(&mut body, "log-title");
    ui.field(head.cut_right(280.0), Field::LogFilter, app.field(Field::LogFilter), &ui.tr("log-filter"));
    ui.label(head.padded(S, 0.0), &ui.tr("list-open-hint"), Font::Small, ui.theme.faint);
    body.cut_top(S);
    body.cut_bottom(L);
    ui.panel(body, ui.theme.surface);
    let (title, text) = match &app.log.state {
        None => ("list-loading", String::new()),
        Some(Err(problem)) => ("log-unreadable", problem.clone()),
        Some(Ok(())) if app.log.len() > 0 => {
            let (log, list) = (&app.log, app.lists.entry(Area::Log).or_default());
            return ui.list(body.padded(0.0, 6.0), Area::Log, list, (log.len(), ROW + 2.0), |ui, row, index| {
                log.shown(index).into_iter().for_each(|record| log_row(ui, row, record));
            });
        }
        Some(Ok(())) if app.text_of(Field::LogFilter).is_empty() => ("log-empty", ui.tr("log-empty-text")),
        Some(Ok(())) => ("list-no-match", String::new()),
    };
    ui.placeholder(body, Icon::SHIELD, &ui.tr(title), &text);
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
    ui.label(row.cut_left(104.0), record.client_name.as_deref().unwrap_or_default(), Font::Small, theme.text);
    row.cut_left(S);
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
        sql => ui.sql_line(row, &sql),
    }
}
