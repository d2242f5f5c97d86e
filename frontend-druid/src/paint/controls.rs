//! Buttons, badges and the other small parts that every screen is made of.

use druid::piet::TextLayout;
use druid::{Color, Rect};

use super::theme::{CONTROL, Font, ICON, L, M, RADIUS, S, Tone, XL, XS};
use super::{Cut, Icon, Ui};
use crate::app::Action;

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
    action: Action,
    label: String,
    icon: Option<Icon>,
    look: Look,
    enabled: bool,
    tip: Option<String>,
}

impl Button {
    pub(crate) fn new(label: String, action: Action) -> Self {
        Self { action, label, icon: None, look: Look::Plain, enabled: true, tip: None }
    }

    /// A button that is only an icon.
    pub(crate) fn tool(icon: Icon, tip: String, action: Action) -> Self {
        Self { tip: Some(tip), ..Self::new(String::new(), action).icon(icon).look(Look::Quiet) }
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

impl Ui<'_, '_> {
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
        let ink = self.button_face(rect, button.look, button.enabled.then_some(button.action));
        if button.enabled {
            match (button.tip, button.action.shortcut()) {
                (Some(tip), Some(keys)) => self.tip(format!("{tip}   {keys}")),
                (Some(text), None) | (None, Some(text)) => self.tip(text),
                (None, None) => {}
            }
            self.focus_ring(rect, button.action);
        }
        match button.icon {
            Some(icon) if button.label.is_empty() => self.icon(rect, icon, ink),
            Some(icon) => {
                let mut inner = Rect { x0: rect.x0 + S, ..rect };
                self.icon_left(&mut inner, icon, ink);
                self.label(inner, &button.label, Font::Body, ink);
            }
            None => self.label_centered(rect, &button.label, Font::Body, ink),
        }
    }

    /// The background of a button, which is disabled without an action. Returns the colour for what goes on it.
    pub(crate) fn button_face(&mut self, rect: Rect, look: Look, action: Option<Action>) -> Color {
        let theme = self.theme;
        let Some(action) = action else {
            if look != Look::Quiet {
                self.rounded(rect, RADIUS, theme.hover);
            }
            return theme.faint;
        };
        let pressed = self.pointer.pressed.as_ref() == Some(&action);
        let hovered = self.hit(rect, action);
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

    pub(crate) fn focus_ring(&mut self, rect: Rect, action: Action) {
        if self.focusable(action) && self.pointer.keyboard {
            self.outline(rect.inset(3.0), RADIUS + 2.0, self.theme.accent, 2.0);
        }
    }

    /// A switch and its label, at the left of `row`.
    pub(crate) fn switch(&mut self, row: &mut Rect, label: &str, on: bool, action: Action) {
        let mut rect = row.cut_left(self.width(label, Font::Body) + 48.0).middle(CONTROL);
        self.hit(rect, action);
        let mut track = rect.cut_left(32.0).middle(18.0);
        self.focus_ring(track, action);
        self.rounded(track, 9.0, if on { self.theme.accent_fill } else { self.theme.faint.with_alpha(0.55) });
        let knob = if on { track.cut_right(18.0) } else { track.cut_left(18.0) };
        self.rounded(knob.padded(2.0, 2.0), 7.0, Color::WHITE);
        rect.cut_left(S);
        self.label(rect, label, Font::Body, self.theme.text);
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
    pub(crate) fn row_tool(&mut self, row: &mut Rect, icon: Icon, tip: &str, action: Action) {
        let rect = row.cut_right(22.0).middle(22.0);
        let ink = self.button_face(rect, Look::Quiet, Some(action));
        self.tip(self.tr(tip));
        self.icon(rect, icon, ink);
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
