//! Buttons, badges and the other small parts that every screen is made of.

use piet_common::kurbo::Rect;
use piet_common::{Color, TextLayout};

use super::cut::Cut;
use super::icons::Icon;
use super::id::{Id, Identity};
use super::node::{Node, Role};
use super::theme::{CONTROL, Font, ICON, L, M, RADIUS, S, Tone, XL, XS};
use super::ui::Ui;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Look {
    Plain,
    Quiet,
    Selected,
    Primary,
    Danger,
    /// Quiet, on a filled background.
    Inverse,
    InverseSelected,
}

pub(crate) struct Button {
    message: Id,
    label: String,
    icon: Option<Icon>,
    look: Look,
    enabled: bool,
    /// Without one, a button that is only an icon is named by its command.
    name: Option<String>,
}

impl Button {
    pub(crate) fn new(label: String, message: impl Identity) -> Self {
        Self { message: Id::new(message), label, icon: None, look: Look::Plain, enabled: true, name: None }
    }

    /// A button that is only an icon.
    pub(crate) fn tool(icon: Icon, message: impl Identity) -> Self {
        Self::new(String::new(), message).icon(icon).look(Look::Quiet)
    }

    pub(crate) fn named(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    pub(crate) fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    pub(crate) fn look(self, look: Look) -> Self {
        Self { look, ..self }
    }

    pub(crate) fn chosen(self, chosen: bool) -> Self {
        self.look(if chosen { Look::Selected } else { Look::Quiet })
    }

    pub(crate) fn enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    fn gap(&self) -> f64 {
        if matches!(self.look, Look::Plain | Look::Primary | Look::Danger) { S } else { XS }
    }
}

impl Ui<'_> {
    fn button_width(&mut self, button: &Button) -> f64 {
        match (button.label.is_empty(), button.icon) {
            (true, _) => CONTROL,
            (false, Some(_)) => self.width(&button.label, Font::Body) + ICON + XL + 2.0,
            (false, None) => self.width(&button.label, Font::Body) + XL,
        }
    }

    pub(crate) fn button_left(&mut self, row: &mut Rect, button: Button) {
        let rect = row.cut_left(self.button_width(&button)).middle(CONTROL.min(row.height()));
        row.cut_left(button.gap());
        self.button(rect, button);
    }

    pub(crate) fn button_right(&mut self, row: &mut Rect, button: Button) {
        let rect = row.cut_right(self.button_width(&button)).middle(CONTROL.min(row.height()));
        row.cut_right(button.gap());
        self.button(rect, button);
    }

    pub(crate) fn button_centered(&mut self, row: Rect, button: Button) {
        let spare = row.width() - self.button_width(&button);
        self.button(row.padded(spare / 2.0, 0.0), button);
    }

    pub(crate) fn button(&mut self, rect: Rect, button: Button) {
        self.pressable(rect, &button, |ui, ink| match button.icon {
            Some(icon) if button.label.is_empty() => ui.icon(rect, icon, ink),
            Some(icon) => {
                let mut inner = Rect { x0: rect.x0 + S, ..rect };
                ui.icon_left(&mut inner, icon, ink);
                ui.label(inner, &button.label, Font::Body, ink);
            }
            None => ui.label_centered(rect, &button.label, Font::Body, ink),
        });
    }

    /// A button on which `draw` puts something, in the colour that it is given.
    pub(crate) fn pressable(&mut self, rect: Rect, button: &Button, draw: impl FnOnce(&mut Self, Color)) {
        let command = self.command(&button.message);
        let title = command.filter(|_| button.label.is_empty()).map(|command| self.tr(command.title));
        let name = button.name.clone().or(title);
        let tip: Vec<_> = name.iter().cloned().chain(command.and_then(|command| command.shortcut())).collect();
        let mut node = Node::new(Role::Button, rect).named(name.unwrap_or_else(|| button.label.clone()));
        node.is_selected = matches!(button.look, Look::Selected | Look::InverseSelected);
        node.is_disabled = !button.enabled;
        if button.enabled {
            node = Node {
                is_stop: true,
                tip: (!tip.is_empty()).then(|| tip.join("   ")),
                ..node.sends(button.message.clone())
            };
        }
        self.within(node, |ui| {
            let ink = ui.button_face(rect, button);
            if button.enabled {
                ui.focus_ring(rect, button.message.clone());
            }
            draw(ui, ink);
        });
    }

    /// Returns the colour for what goes on it.
    fn button_face(&mut self, rect: Rect, &Button { ref message, look, enabled, .. }: &Button) -> Color {
        let theme = self.theme;
        if !enabled {
            if look != Look::Quiet {
                self.rounded(rect, RADIUS, theme.hover);
            }
            return theme.faint.with_alpha(0.7);
        }
        let (pressed, hovered) = (self.input.pressed.as_ref() == Some(message), self.is_hovered(message.clone()));
        match look {
            Look::Plain => self.panel(rect, theme.raised),
            Look::Selected => self.rounded(rect, RADIUS, theme.wash(Tone::Accent)),
            Look::Primary => self.rounded(rect, RADIUS, theme.accent_fill),
            Look::Danger => self.rounded(rect, RADIUS, theme.danger_fill),
            Look::InverseSelected => self.rounded(rect, RADIUS, Color::BLACK.with_alpha(0.22)),
            Look::Quiet | Look::Inverse => {}
        }
        for _ in 0..u8::from(hovered) + u8::from(hovered && pressed) {
            self.rounded(rect, RADIUS, theme.hover);
        }
        match look {
            Look::Plain => theme.text,
            Look::Quiet if hovered => theme.text,
            Look::Quiet => theme.muted,
            Look::Selected => theme.accent,
            Look::Primary | Look::Danger | Look::Inverse | Look::InverseSelected => Color::WHITE,
        }
    }

    fn focus_ring(&mut self, rect: Rect, id: Id) {
        if self.has_focus(id) && self.input.is_keyboard {
            self.outline(rect.inset(3.0), RADIUS + 2.0, self.theme.accent, 2.0);
        }
    }

    /// A switch and its label, at the left of `row`.
    pub(crate) fn switch(&mut self, row: &mut Rect, label: &str, on: bool, message: impl Identity) {
        let (mut rect, id) = (row.cut_left(self.width(label, Font::Body) + 48.0).middle(CONTROL), Id::new(message));
        let node = Node { is_stop: true, ..Node::new(Role::Switch, rect).sends(id.clone()) };
        self.within(node.named(label.to_owned()).selected(on), |ui| {
            let mut track = rect.cut_left(32.0).middle(18.0);
            ui.focus_ring(track, id);
            ui.rounded(track, 9.0, if on { ui.theme.accent_fill } else { ui.theme.faint.with_alpha(0.55) });
            let knob = if on { track.cut_right(18.0) } else { track.cut_left(18.0) };
            ui.rounded(knob.padded(2.0, 2.0), 7.0, Color::WHITE);
            rect.cut_left(S);
            ui.label(rect, label, Font::Body, ui.theme.text);
        });
    }

    fn badge(&mut self, rect: Rect, text: &str, tone: Tone) {
        let (fill, ink) = match tone {
            Tone::Danger => (self.theme.danger_fill, Color::WHITE),
            _ => (self.theme.wash(tone), self.theme.ink(tone)),
        };
        self.rounded(rect.middle(18.0), XS, fill);
        self.label_centered(rect.middle(18.0), text, Font::Caption, ink);
    }

    pub(crate) fn badge_left(&mut self, row: &mut Rect, text: &str, tone: Tone) {
        let rect = row.cut_left(self.width(text, Font::Caption) + M);
        self.badge(rect, text, tone);
        row.cut_left(S);
    }

    pub(crate) fn badge_right(&mut self, row: &mut Rect, text: &str, tone: Tone) {
        let rect = row.cut_right(self.width(text, Font::Caption) + M);
        self.badge(rect, text, tone);
        row.cut_right(S);
    }

    /// A small heading that takes a line from `column`. Returns what is left of that line.
    pub(crate) fn heading(&mut self, column: &mut Rect, id: &str) -> Rect {
        let mut row = column.cut_top(CONTROL);
        self.label_left(&mut row, &self.tr(id).to_uppercase(), Font::Caption, self.theme.faint, S);
        row
    }

    /// A tinted message that takes its height from `column`.
    pub(crate) fn notice(&mut self, column: &mut Rect, text: &str, tone: Tone) {
        let height = self.paragraph_size(text, Font::Body, column.width() - 48.0).height;
        let rect = column.cut_top(height + L);
        self.rounded(rect, RADIUS, self.theme.wash(tone));
        let mut inner = rect.padded(M, S).endless();
        self.icon(inner.cut_left(ICON).cut_top(ICON), tone_icon(tone), self.theme.ink(tone));
        inner.cut_left(S);
        self.paragraph(&mut inner, text, Font::Body, self.theme.text);
        column.cut_top(S);
    }

    /// What an empty, loading or failed pane shows. Returns a line below it for a button.
    pub(crate) fn placeholder(&mut self, rect: Rect, icon: Icon, title: &str, detail: &str) -> Rect {
        let width = (rect.width() - 2.0 * L).clamp(ICON, 460.0);
        let height = self.paragraph_size(detail, Font::Small, width).height + 96.0;
        let mut column = rect.middle(height.min(rect.height() - L)).endless();
        self.clipped(rect, |ui| {
            let disc = column.cut_top(36.0).padded(rect.width() / 2.0 - 18.0, 0.0);
            ui.rounded(disc, 18.0, ui.theme.hover);
            ui.icon(disc, icon, ui.theme.muted);
            ui.label_centered(column.cut_top(32.0).padded(S, 0.0), title, Font::Strong, ui.theme.text);
            let Some(layout) = ui.fonts.layout(detail, Font::Small, ui.theme.text, Some(width)) else { return };
            for line in (0..layout.line_count()).filter_map(|line| layout.line_text(line)) {
                ui.label_centered(column.cut_top(17.0), line.trim_end(), Font::Small, ui.theme.muted);
            }
        });
        column.cut_top(M);
        column.cut_top(CONTROL)
    }

    /// A small icon at the right of a list's row. The row's own keys stand in for it, so Tab passes it by.
    pub(crate) fn row_tool(&mut self, row: &mut Rect, button: Button) {
        let index = self.frame.nodes.len();
        self.button(row.cut_right(22.0).middle(22.0), button);
        self.frame.nodes[index].is_stop = false;
    }

    /// A lasting message across the top of `rest`, with a button if there is something to do about it.
    pub(crate) fn banner(&mut self, rest: &mut Rect, text: &str, tone: Tone, button: Option<Button>) {
        let width = rest.width() - 64.0 - button.as_ref().map_or(0.0, |button| self.button_width(button) + S);
        let height = self.paragraph_size(text, Font::Body, width).height.min(100.0);
        let mut row = rest.cut_top(height + XL);
        self.within(Node::new(Role::Alert, row), |ui| {
            ui.fill(row, ui.theme.wash(tone));
            ui.rule_below(row, ui.theme.border);
            row = row.padded(L, 0.0);
            ui.icon_left(&mut row, tone_icon(tone), ui.theme.ink(tone));
            button.into_iter().for_each(|button| ui.button_right(&mut row, button));
            ui.clipped(row, |ui| {
                ui.paragraph(&mut row.cut_left(width).padded(0.0, M), text, Font::Body, ui.theme.text)
            });
        });
    }

    /// A sign that something is out of view, at the right of `row`.
    pub(crate) fn flag(&mut self, row: &mut Rect, text: &str) {
        let rect = row.cut_right(self.width(text, Font::Caption) + L).middle(20.0);
        self.rounded(rect, 10.0, self.theme.warning);
        self.label_centered(rect, text, Font::Caption, self.theme.surface);
        row.cut_right(S);
    }

    /// A bar filled to `share`, from 0 to 1.
    pub(crate) fn meter(&mut self, rect: Rect, share: f64, tone: Tone) {
        let mut track = rect.middle(6.0);
        self.rounded(track, 3.0, self.theme.border);
        if share > 0.0 {
            self.rounded(track.cut_left((track.width() * share).max(4.0)), 3.0, self.theme.ink(tone));
        }
    }

    /// The background of a row in a list.
    pub(crate) fn row_face(&mut self, rect: Rect, selected: bool, hovered: bool) {
        if selected || hovered {
            self.rounded(rect, XS, if selected { self.theme.selection } else { self.theme.hover });
        }
    }
}

pub(crate) fn tone_icon(tone: Tone) -> Icon {
    match tone {
        Tone::Neutral | Tone::Accent => Icon::INFO,
        Tone::Good => Icon::CHECK,
        Tone::Warning | Tone::Danger => Icon::WARNING,
    }
}
