//! A field for patterns over the list.

use ide99_core::hidden::{Cause, Listed, Pattern};
use ide99_core::visible;

use super::state::{Hidden, Message, Part, Row, SCREEN, rows_of};
use crate::pane::looks::{not_connected, screen_header};
use crate::pane::{Intent, Model};
use crate::widgets::theme::{BAR, CONTROL, DATA, Font, L, M, S, Tone, XL};
use crate::widgets::{Button, Cut, Field, Icon, Look, Node, Rect, Role, Trigger, Ui};

impl Hidden {
    /// Either trouble means that agents get other than the person thinks.
    pub(super) fn banner(&self, ui: &mut Ui, rest: &mut Rect, model: &Model) {
        let Some(known) = model.connection.and_then(|id| self.known.get(&id)) else { return };
        let review = (model.screen != SCREEN).then(|| Button::new(ui.tr("hidden-review"), Intent::ShowHidden));
        match (&known.hiding.rules, self.rows(model).first()) {
            (Err(why), _) => {
                ui.banner(rest, &ui.strings.with("hidden-unreadable", &[("reason", why)]), Tone::Danger, review)
            }
            (_, Some(Row::Unmatched(rule))) if review.is_some() => {
                let text = ui.strings.with("hidden-unmatched-text", &[("rule", &visible(&rule.to_string()))]);
                ui.banner(rest, &text, Tone::Warning, review);
            }
            _ => {}
        }
    }

    pub(super) fn show(&mut self, ui: &mut Ui, mut rect: Rect, model: &Model) {
        let mut head = screen_header(ui, &mut rect, SCREEN);
        let Some(link) = model.open_link() else { return not_connected(ui, rect, model) };
        let survey = model.hidden.get(&link.id);
        ui.button_right(&mut head, Button::new(ui.tr("button-refresh"), Message::Refresh).icon(Icon::REFRESH));
        let grants = Button::new(ui.tr("hidden-grants"), Message::Grants).icon(Icon::CODE);
        ui.button_right(&mut head, grants.enabled(survey.is_some_and(|survey| !survey.hidden.is_empty())));
        let mut body = rect.padded(XL, L);
        ui.paragraph(&mut body, &ui.tr("hidden-about"), Font::Body, ui.theme.muted);
        body.cut_top(M);
        let mut row = body.cut_top(CONTROL);
        if survey.is_some_and(|survey| !survey.suggested.is_empty()) {
            ui.button_right(&mut row, Button::new(ui.tr("hidden-accept-all"), Message::AcceptAll));
        }
        let hint = ui.tr("hidden-pattern-hint");
        let field = row.cut_left((row.width() - 110.0).min(460.0));
        ui.field(field, Field::new(ui.tr("hidden-pattern"), Part::Pattern).hint(&hint), &mut self.pattern);
        ui.home(Part::Pattern);
        row.cut_left(S);
        ui.button_left(
            &mut row,
            Button::new(ui.tr("hidden-add"), Message::Add).look(Look::Primary).enabled(!self.pattern.is_empty()),
        );
        body.cut_top(M);
        let answer = self.known.get(&link.id).and_then(|known| known.hiding.survey.as_ref());
        if let Some(Err(failure)) = answer {
            ui.notice(&mut body, &failure.message, Tone::Warning);
        }
        ui.panel(body, ui.theme.surface);
        let rows = rows_of(&self.known, model);
        if rows.is_empty() {
            let title = if survey.is_none() && answer.is_none() { "list-loading" } else { "hidden-none" };
            ui.placeholder(body, Icon::HIDDEN, &ui.tr(title), "");
            return;
        }
        let node = Node::new(Role::List, body.padded(0.0, 6.0)).part(Part::Rows).named(ui.tr(SCREEN.title));
        let row = |node: Node, index| node.id(Part::Row(index)).on(Trigger::Never);
        ui.list(node, &mut self.list, (rows.len(), BAR), row, |ui, rect, index| line(ui, rect, &rows[index]));
    }
}

fn line(ui: &mut Ui, mut rect: Rect, row: &Row) {
    let strings = ui.strings;
    let about = |id: &str, name: &dyn ToString| strings.with(id, &[("name", &visible(&name.to_string()))]);
    let (state, tone, name, why, action) = match row {
        Row::Unmatched(rule) => {
            ("hidden-is-rule", Tone::Warning, rule.to_string(), ui.tr("hidden-unmatched"), "hidden-forget")
        }
        Row::Suggested(name) => {
            ("hidden-is-suggested", Tone::Accent, name.to_string(), ui.tr("hidden-personal"), "hidden-hide")
        }
        Row::Rule(rule) => ("hidden-is-rule", Tone::Neutral, rule.to_string(), String::new(), "hidden-forget"),
        Row::Shown(rule) => {
            ("hidden-is-shown", Tone::Warning, rule.to_string(), ui.tr("hidden-chosen"), "hidden-forget")
        }
        Row::Closed(view, column) => {
            ("hidden-is-hidden", Tone::Good, view.to_string(), about("hidden-reads", column), "")
        }
        Row::Column(Listed { name, cause }) => {
            let why = match cause {
                Cause::Secret => ui.tr("hidden-secret"),
                Cause::Rule(rule) if *rule == Pattern::of_column(name) => ui.tr("hidden-chosen"),
                Cause::Rule(rule) => about("hidden-by-rule", rule),
                Cause::Generated(source) | Cause::Shows(source) | Cause::Quotes(source) => {
                    about("hidden-follows", source)
                }
            };
            ("hidden-is-hidden", Tone::Good, name.to_string(), why, "hidden-show")
        }
    };
    ui.badge_left(&mut rect.cut_left(112.0), &ui.tr(state), tone);
    let mut end = rect.cut_right(104.0);
    if let Some(change) = row.change() {
        // Enter on the row stands in for it, so that Tab does not stop at each.
        let index = ui.frame.nodes.len();
        ui.button_right(&mut end, Button::new(ui.tr(action), Message::Change(change)));
        ui.frame.nodes[index].is_stop = false;
    }
    ui.label_left(&mut rect, &visible(&name), DATA, ui.theme.text, L);
    ui.label(rect, &why, Font::Small, ui.theme.muted);
}
