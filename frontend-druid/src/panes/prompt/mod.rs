//! Asks for a few values: a name, a line, or a statement's parameters.

use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Model, Pane, Prompt, Slot};
use crate::widgets::editing::Buffer;
use crate::widgets::theme::{CONTROL, Font, L, S};
use crate::widgets::{Button, Cut, Field, Id, Look, Rect, Scroll, Ui};

const NULL_KEYS: &str = "Ctrl+Shift+N";

#[derive(Debug, PartialEq)]
enum Message {
    Done,
    Cancel,
    ToggleNull(usize),
}

#[derive(Debug, PartialEq)]
enum Part {
    Value(usize),
    All,
}

#[derive(Default)]
pub(super) struct Prompts {
    prompt: Option<Prompt>,
    /// Each with whether it is NULL.
    values: Vec<(Buffer, bool)>,
    scroll: Scroll,
}

impl Pane for Prompts {
    fn hear(&mut self, event: &Event, cx: &mut Context) {
        if let Event::Prompt(prompt) = event {
            let value = |(_, value): &(_, Option<String>)| {
                (Buffer::at_end(value.as_deref().unwrap_or_default()), value.is_none())
            };
            *self = Self {
                prompt: Some(prompt.clone()),
                values: prompt.fields.iter().map(value).collect(),
                ..Self::default()
            };
            cx.focus(Part::Value(0));
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        message.is(Message::Cancel)
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match message.get() {
            Some(Message::Done) => {
                let values = self.values.drain(..).map(|(buffer, is_null)| (!is_null).then(|| buffer.text())).collect();
                self.prompt.take().map(|prompt| (prompt.then)(values)).into_iter().for_each(|then| cx.send(then));
            }
            Some(Message::Cancel) => *self = Self::default(),
            Some(Message::ToggleNull(at)) if self.prompt.as_ref().is_some_and(|prompt| prompt.allows_null) => {
                self.values.get_mut(*at).into_iter().for_each(|value| *value = (Buffer::default(), !value.1));
            }
            _ => {}
        }
    }

    fn is_modal(&self) -> bool {
        self.prompt.is_some()
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        if chord.key == Key::Escape {
            cx.send(Message::Cancel);
        }
        chord.key == Key::Escape
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let Some(&Part::Value(at)) = focus.get() else { return false };
        match self.values.get_mut(at) {
            _ if chord.key == Key::Enter && !chord.repeat => cx.send(Message::Done),
            _ if chord.is(NULL_KEYS) => cx.send(Message::ToggleNull(at)),
            Some((buffer, is_null)) => *is_null &= !buffer.field_key(chord, cx.clipboard),
            None => {}
        }
        true
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, window: &mut Rect, _: &Model) {
        let (Slot::Modal, Self { prompt: Some(prompt), values, scroll }) = (slot, self) else { return };
        let widest = prompt.fields.iter().map(|(label, _)| ui.width(label, Font::Body)).fold(0.0, f64::max).min(180.0);
        let heights = (values.len() as f64 * (CONTROL + S), window.height() - 260.0);
        ui.dialog(&prompt.title, 520.0, |ui, column| {
            ui.form(column, heights, (Part::All, scroll), |ui, column| {
                for (at, ((label, _), (buffer, is_null))) in prompt.fields.iter().zip(values.iter_mut()).enumerate() {
                    let mut row = column.cut_top(CONTROL);
                    ui.label(row.cut_left(widest + L), label, Font::Body, ui.theme.text);
                    if prompt.allows_null {
                        // Tab goes from value to value, so a key stands in for this button.
                        let index = ui.frame.nodes.len();
                        let null = Button::new("NULL".to_owned(), Message::ToggleNull(at)).chosen(*is_null);
                        ui.button_right(&mut row, null.named(format!("NULL   {NULL_KEYS}")));
                        ui.frame.nodes[index].is_stop = false;
                    }
                    ui.field(
                        row,
                        Field::new(label.clone(), Part::Value(at)).hint(if *is_null { "NULL" } else { "" }),
                        buffer,
                    );
                    column.cut_top(S);
                }
            });
            column.cut_top(L);
            let yes = Button::new(ui.tr(prompt.yes), Message::Done);
            ui.yes_or_cancel(&mut column.cut_top(CONTROL), yes, Look::Primary, Message::Cancel);
        });
        ui.home(Part::Value(0));
    }
}
