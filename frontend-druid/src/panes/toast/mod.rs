//! A short message in the corner.

use std::time::{Duration, Instant};

use crate::pane::{Context, Event, Model, Pane, Request, Slot};
use crate::widgets::theme::{Font, L, M, S, Tone, XL};
use crate::widgets::{Button, Command, Cut, Icon, Id, Node, Rect, Role, Size, Ui, tone_icon};

const TIME: Duration = Duration::from_secs(4);
const TIME_TO_ACT: Duration = Duration::from_secs(15);
const WIDEST: f64 = 420.0;

#[derive(Debug, PartialEq)]
struct Dismiss;

#[derive(Debug, PartialEq)]
struct Act;

#[derive(Default)]
pub(super) struct Toast {
    text: Option<String>,
    /// `None` for a problem, which stays until it is dismissed.
    ends: Option<Instant>,
    action: Option<(&'static str, Id)>,
}

impl Pane for Toast {
    fn commands(&self) -> Vec<Command> {
        vec![Command::new("toast-dismiss", Dismiss).keys(&["Esc"])]
    }

    fn allows(&self, message: &Id, _: &Model) -> bool {
        !message.is(Dismiss) || self.text.is_some()
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        if message.is(Dismiss) || message.is(Act) {
            std::mem::take(self).action.filter(|_| message.is(Act)).into_iter().for_each(|(_, action)| cx.send(action));
        }
    }

    fn hear(&mut self, event: &Event, _: &mut Context) {
        match event {
            // The same news may come by two ways, and the button must stay.
            Event::Say { text, .. } if self.action.is_some() && self.text.as_ref() == Some(text) => {}
            Event::Say { text, is_problem } => {
                *self =
                    Self { text: Some(text.clone()), ends: (!is_problem).then(|| Instant::now() + TIME), action: None };
            }
            Event::Offer { text, action } => {
                *self = Self {
                    text: Some(text.clone()),
                    ends: Some(Instant::now() + TIME_TO_ACT),
                    action: Some(action.clone()),
                };
            }
            _ => {}
        }
    }

    fn wants_tick(&self, _: &Model) -> bool {
        self.ends.is_some()
    }

    fn tick(&mut self, now: Instant, cx: &mut Context) {
        if self.ends.is_some_and(|ends| ends <= now) {
            *self = Self::default();
            cx.ask(Request::Repaint);
        }
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, area: &mut Rect, _: &Model) {
        let (Slot::Float, Some(text)) = (slot, &self.text) else { return };
        let action = self.action.as_ref().map(|(label, _)| ui.tr(label));
        let beside = action.as_ref().map_or(0.0, |label| ui.width(label, Font::Body) + XL + M);
        let size = ui.paragraph_size(text, Font::Body, WIDEST) + Size::new(80.0 + beside, XL);
        let mut rect = Rect::from_origin_size((area.x1 - size.width - L, area.y1 - size.height - L), size);
        ui.within(Node::new(Role::Alert, rect), |ui| {
            ui.popup(rect, S, ui.theme.raised);
            let tone = if self.ends.is_none() { Tone::Danger } else { Tone::Good };
            rect.cut_left(M);
            ui.icon_left(&mut rect, tone_icon(tone), ui.theme.ink(tone));
            ui.paragraph(&mut Rect { x1: rect.x0 + WIDEST, ..rect.padded(0.0, M) }, text, Font::Body, ui.theme.text);
            rect.cut_right(6.0);
            ui.button_right(&mut rect, Button::tool(Icon::CLOSE, Dismiss));
            action.into_iter().for_each(|label| ui.button_right(&mut rect, Button::new(label, Act)));
        });
    }
}
