//! The approval dialog. It grows upwards as facts arrive, so that no button moves under the mouse.

mod diff;
pub(super) mod facts;
mod rows;
pub(super) mod summary;

use std::time::Duration;

use ide99_core::bound::{Blind, Danger};
use ide99_core::{Answer, Dialog, Environment, Tier, visible};

use super::message::{ANSWERS, Input, Message, Part, TRUST};
use super::state::Approval;
use crate::pane::looks::environment_badge;
use crate::widgets::theme::{CONTROL, DATA, Font, L, M, RADIUS, ROW, S, Tone, XL, XS};
use crate::widgets::{Button, Color, Cut, Field, Icon, Look, Node, Rect, Role, Ui, clip_middle, line_height};

const WIDTH: f64 = 860.0;
/// It leaves room for a scrollbar, so that the lines break the same with one and without.
const SQL_WIDTH: f64 = WIDTH - 2.0 * (XL + M);
const BUTTON_HEIGHT: f64 = 48.0;
const SQL: Font = Font::Code(13);

/// Only there for its tooltip.
#[derive(Debug, PartialEq)]
struct LongReason;

pub(super) fn show(ui: &mut Ui, window: Rect, approval: &mut Approval) {
    ui.modal();
    ui.fill(window, ui.theme.scrim);
    ui.within(Node::new(Role::AlertDialog, window).named(ui.tr("approval-needed")), |ui| card(ui, window, approval));
    ui.home(approval.first_focus());
}

fn card(ui: &mut Ui, window: Rect, approval: &mut Approval) {
    let dialog = approval.dialog.clone();
    approval.listing.wrap((SQL_WIDTH / ui.fonts.cell(SQL)) as usize);
    let sql_height = approval.listing.rows.len() as f64 * line_height(SQL) + L;
    let is_brief = dialog.tier == Tier::Read && dialog.reasons.is_empty() && sql_height < 140.0;
    let usual = if is_brief { 400.0 } else { 600.0 };
    let extra_rows = u8::from(dialog.name_to_type.is_some()) + u8::from(!dialog.trustable.is_empty());
    let footer_height = 124.0 + f64::from(extra_rows) * (CONTROL + S);
    let is_loosened =
        approval.typed_limit().is_ok_and(|typed| typed.is_some_and(|rows| rows > dialog.bound.rows_shown()));
    let facts = |ui: &mut Ui, column: &mut Rect| facts::show(ui, column, &dialog, is_loosened);
    let column = Rect::new(0.0, 0.0, WIDTH - 2.0 * XL, 0.0);
    let facts_height = ui.measure(column, facts);
    let wanted = ui.measure(column, |ui, column| warnings(ui, column, &dialog)) + sql_height + facts_height;
    let bottom = (window.center().y + usual / 2.0 + if is_brief { 0.0 } else { 20.0 }).min(window.y1 - M);
    let top = (bottom - (wanted + footer_height + 104.0).max(usual - 80.0)).max(M);
    let card = Rect { y0: top, y1: bottom, ..window }.padded((window.width() - WIDTH) / 2.0, 0.0).round();
    ui.popup(card, M, ui.theme.surface);
    if dialog.target.environment == Environment::Prod {
        ui.outline(card, M, ui.theme.danger_fill, 3.0);
    }

    let mut body = card.padded(XL, 0.0);
    body.cut_top(20.0);
    header(ui, &mut body, &dialog);
    let mut footer = body.cut_bottom(footer_height);
    ui.fill(Rect { y0: footer.y0, y1: footer.y0 + 1.0, ..card }.padded(1.0, 0.0), ui.theme.hairline);
    footer.cut_top(M + 2.0);
    trust_offer(ui, &mut footer, approval);
    inputs(ui, &mut footer, approval);
    buttons(ui, footer.cut_top(BUTTON_HEIGHT), approval);

    warnings(ui, &mut body, &dialog);
    let room = (body.height() - facts_height - ROW).max(body.height() * 0.36);
    sql(ui, &mut body, approval, sql_height.min(room));
    // The sign that there is more has a line of its own.
    let mut sign = body.cut_bottom(if facts_height > body.height() + 1.0 { ROW } else { 0.0 });
    ui.flowing(
        body.inflate(M, 0.0),
        ("name-facts", approval.part(Input::Facts)),
        &mut approval.facts_scroll,
        |ui, column| {
            (column.x0, column.x1) = (body.x0, body.x1);
            facts(ui, column);
        },
    );
    if approval.facts_scroll.y.limit() - approval.facts_scroll.y.offset > 1.0 && sign.height() > 0.0 {
        ui.flag(&mut sign, &ui.tr("approval-more-facts"));
    }
}

fn header(ui: &mut Ui, body: &mut Rect, dialog: &Dialog) {
    let (tone, title, icon) = match dialog.tier {
        Tier::Read => (Tone::Accent, "approval-title-read", Icon::VIEW),
        Tier::Write if dialog.rolls_back => (Tone::Warning, "approval-title-trial", Icon::VIEW),
        Tier::Write => (Tone::Warning, "approval-title-write", Icon::EDIT),
        Tier::Dangerous | Tier::Refuse => (Tone::Danger, "approval-title-dangerous", Icon::WARNING),
    };
    let mut head = body.cut_top(44.0);
    let disc = head.cut_left(44.0).padded(2.0, 2.0);
    ui.rounded(disc, 20.0, ui.theme.wash(tone));
    ui.icon(disc, icon, ui.theme.ink(tone));
    head.cut_left(M);
    let mut top = head.cut_top(XL);
    ui.button_right(&mut top, Button::new(ui.tr("approval-set-aside"), Message::Toggle).look(Look::Quiet));
    if dialog.queued > 0 {
        let label = ui.strings.counted("approval-deny-all", dialog.queued as u64 + 1);
        ui.button_right(&mut top, Button::new(label, Message::DenyAll));
    }
    ui.label_left(&mut top, &ui.tr(title), Font::Title, ui.theme.text, S);
    ui.label_left(&mut head, dialog.request.tool(), DATA, ui.theme.text, L);
    ui.icon_left(&mut head, Icon::DATABASE, ui.theme.muted);
    ui.label_left(&mut head, &clip_middle(&dialog.target.name, 48), Font::Strong, ui.theme.text, S);
    environment_badge(ui, &mut head, dialog.target.environment);
    if dialog.rolls_back {
        ui.badge_left(&mut head, &ui.tr("approval-rolls-back"), Tone::Neutral);
    }
    body.cut_top(M);
}

fn warnings(ui: &mut Ui, body: &mut Rect, dialog: &Dialog) {
    if !dialog.caller_waits {
        ui.notice(body, &ui.tr("approval-not-waiting"), Tone::Accent);
    }
    if let Some(earlier) = &dialog.moved_from {
        let [from, to] = [earlier, &dialog.target].map(|target| clip_middle(&target.name, 48));
        ui.notice(body, &ui.strings.with("approval-moved", &[("from", &from), ("to", &to)]), Tone::Warning);
    }
    if dialog.is_exception {
        ui.notice(body, &ui.tr("approval-exception"), Tone::Warning);
    }
    if let Some(seconds) = dialog.ran_seconds_ago {
        let ago = ui.strings.duration(Duration::from_secs(seconds.max(1)));
        ui.notice(body, &ui.strings.with("approval-repeat", &[("ago", &ago)]), Tone::Warning);
    }
    claims(ui, body, dialog);
    summary::show(ui, body, dialog);
}

/// What the agent says of itself, kept apart from what ide99 found out.
fn claims(ui: &mut Ui, body: &mut Rect, dialog: &Dialog) {
    let mut quote = body.cut_top(if dialog.reason.is_some() { 42.0 } else { 22.0 });
    ui.rounded(quote.cut_left(3.0), 1.5, ui.theme.border);
    quote.cut_left(M);
    let mut line = quote.cut_top(22.0);
    ui.label_right(&mut line, &ui.tr("approval-unverified"), Font::Small, ui.theme.muted, S);
    ui.label_left(&mut line, &ui.tr("approval-calls-itself"), Font::Body, ui.theme.muted, XS);
    ui.label(line, &visible(&dialog.client_name), Font::Strong, ui.theme.text);
    if let Some(reason) = &dialog.reason {
        let reason = ui.strings.with("approval-quote", &[("text", &visible(reason))]);
        if ui.width(&reason, Font::Body) > quote.width() {
            ui.add(Node::new(Role::Decoration, quote).id(LongReason)).tip = Some(reason.clone());
        }
        ui.label(quote, &reason, Font::Body, ui.theme.muted);
    }
    body.cut_top(M);
}

fn sql(ui: &mut Ui, body: &mut Rect, approval: &mut Approval, height: f64) {
    if approval.dialog.request.sql().is_none() && approval.dialog.request.logged_arguments() == "{}" {
        ui.add(Node::new(Role::Document, body.cut_top(0.0)).part(approval.part(Input::Sql)).named(ui.tr("name-sql")));
        return;
    }
    let rect = body.cut_top(height.round());
    ui.panel(rect, ui.theme.chrome);
    ui.flowing(
        rect.padded(1.0, 1.0),
        ("name-sql", approval.part(Input::Sql)),
        &mut approval.sql_scroll,
        |ui, column| {
            (column.x0, column.x1) = (rect.x0 + M, rect.x0 + M + SQL_WIDTH);
            column.cut_top(S - 1.0);
            ui.listing(column, &mut approval.listing, SQL);
            column.cut_top(S - 1.0);
        },
    );
    let axis = approval.sql_scroll.y;
    if axis.limit() > 0.0 {
        ui.outline(rect, RADIUS, ui.theme.warning, 1.5);
        let lines = |height: f64| ((height - S) / line_height(SQL)).ceil().max(0.0) as u64;
        let mut line = body.cut_top(ROW);
        for (id, count) in
            [("approval-lines-below", lines(axis.limit() - axis.offset)), ("approval-lines-above", lines(axis.offset))]
        {
            if count > 0 {
                ui.flag(&mut line, &ui.strings.counted(id, count));
            }
        }
    } else {
        body.cut_top(S);
    }
}

fn trust_offer(ui: &mut Ui, footer: &mut Rect, approval: &Approval) {
    let dialog = &approval.dialog;
    if dialog.trustable.is_empty() {
        return;
    }
    let mut row = footer.cut_top(CONTROL);
    let label = format!("{} · {TRUST}", ui.strings.counted("approval-trust", dialog.trustable.len() as u64));
    ui.button_right(&mut row, Button::new(label, Message::Trust(dialog.prompt)).enabled(approval.is_armed()));
    ui.label(row, &ui.tr("approval-trust-hint"), Font::Body, ui.theme.muted);
    footer.cut_top(S);
}

fn inputs(ui: &mut Ui, footer: &mut Rect, approval: &mut Approval) {
    let dialog = &approval.dialog;
    let input = |ui: &Ui, label, input| Field::new(ui.tr(label), Part(dialog.question, input));
    if let Some(name) = &dialog.name_to_type {
        let mut row = footer.cut_top(CONTROL);
        ui.label_left(&mut row, &ui.tr("approval-type-name"), Font::Body, ui.theme.text, S);
        let width = ui.label(Rect { x1: row.x1 - 160.0, ..row }, &visible(name.label()), SQL, ui.theme.danger);
        row.cut_left(width + M);
        let mut field = row;
        ui.field(field, input(ui, "approval-type-name", Input::TypedName).hint(""), &mut approval.typed_name);
        if approval.name_matches() {
            ui.icon(field.cut_right(CONTROL), Icon::CHECK, ui.theme.good);
        }
        footer.cut_top(S);
    }
    let mut row = footer.cut_top(CONTROL);
    let is_blind = dialog.bound.dangers().iter().any(|danger| matches!(danger, Danger::Blind(Blind::CountsOff)));
    let changes_rows =
        dialog.impact.as_ref().is_some_and(|impact| impact.statements.iter().any(|it| it.rows.is_some()));
    if is_blind {
        ui.icon_left(&mut row, Icon::WARNING, ui.theme.warning);
        ui.label_left(&mut row, &ui.tr("approval-no-limit"), Font::Body, ui.theme.text, XL);
    } else if let Some(limit) =
        dialog.row_limit.filter(|limit| *limit > 0 || changes_rows || !approval.row_limit.is_empty())
    {
        ui.icon_left(&mut row, Icon::SHIELD, ui.theme.good);
        ui.label_left(&mut row, &ui.tr("approval-limit"), Font::Body, ui.theme.text, S);
        let field = row.cut_left(104.0);
        ui.field(
            field,
            input(ui, "approval-limit", Input::RowLimit).preset(&ui.strings.number(limit)),
            &mut approval.row_limit,
        );
        if approval.typed_limit().is_err() {
            ui.outline(field, RADIUS, ui.theme.danger, 1.5);
        }
        row.cut_left(XL);
    }
    ui.field(row, input(ui, "approval-note", Input::Note), &mut approval.note);
    footer.cut_top(M + 2.0);
}

fn buttons(ui: &mut Ui, mut row: Rect, approval: &Approval) {
    let width = (row.width() - 3.0 * S) / 4.0;
    let is_read = approval.dialog.tier == Tier::Read;
    for (answer, keys) in ANSWERS {
        let (label, effect) = match answer {
            Answer::AllowOnce => ("answer-once", "answer-once-effect"),
            Answer::AllowReadOnlySession if is_read => ("answer-read-only", "answer-read-only-effect"),
            Answer::AllowReadOnlySession => ("answer-read-only", "answer-read-only-declines"),
            Answer::AllowConfirmEach => ("answer-confirm-each", "answer-confirm-each-effect"),
            Answer::Deny => ("answer-deny", "answer-deny-effect"),
        };
        let look = match answer {
            Answer::AllowOnce if approval.dialog.tier > Tier::Write => Look::Danger,
            Answer::AllowOnce => Look::Primary,
            _ => Look::Plain,
        };
        let (rect, ready) = (row.cut_left(width), approval.is_ready(answer));
        row.cut_left(S);
        let button =
            Button::new(ui.tr(label), Message::Answer(approval.dialog.prompt, answer)).look(look).enabled(ready);
        ui.pressable(rect, &button, |ui, ink| {
            let mut inner = rect.padded(XS, 6.0);
            // Where only a wide system font is installed, the contract's wording must still be read in full.
            let font = if ui.width(&ui.tr("answer-confirm-each"), Font::Strong) > inner.width() {
                Font::Body
            } else {
                Font::Strong
            };
            ui.label_centered(inner.cut_top(20.0), &ui.tr(label), font, ink);
            let quiet = if ready && ink != Color::WHITE { ui.theme.muted } else { ink };
            ui.label_centered(inner, &format!("{keys} · {}", ui.tr(effect)), Font::Tiny, quiet);
        });
    }
}
