//! The list of suggestions beside a caret.

use std::ops::Range;

use ide99_core::assist::{Offer, Suggestion};

use crate::keys::{Chord, Key};
use crate::widgets::editing::{Buffer, is_word};
use crate::widgets::theme::{DATA, Font, L, M, ROW, S};
use crate::widgets::{Cut, Icon, Id, List, Node, Rect, Role, Ui};

#[derive(Debug, PartialEq)]
struct Suggestions;

pub(crate) struct Popup {
    /// What a suggestion would replace.
    pub range: Range<usize>,
    suggestions: Vec<Suggestion>,
    list: List,
    /// The person asked for the list or moved in it. Until then Enter does what it would without, as they expect.
    is_engaged: bool,
    /// The cell where the word starts, as of the last frame.
    pub anchor: Rect,
}

impl Popup {
    pub(crate) fn of(range: Range<usize>, suggestions: Vec<Suggestion>, was_asked: bool) -> Option<Self> {
        let (list, anchor) = (List::default(), Rect::ZERO);
        (!suggestions.is_empty()).then_some(Self { range, suggestions, list, is_engaged: was_asked, anchor })
    }

    /// False for a key that is the text's.
    pub(crate) fn key(open: &mut Option<Self>, chord: &Chord, buffer: &mut Buffer) -> bool {
        let Some(popup) = open.as_mut().filter(|_| !chord.shift && !chord.command) else { return false };
        let cursor = popup.list.cursor;
        match chord.key {
            Key::Escape => *open = None,
            Key::Tab => Self::accept(open, cursor, buffer),
            Key::Enter if popup.is_engaged => Self::accept(open, cursor, buffer),
            Key::Up | Key::Down | Key::PageUp | Key::PageDown => {
                popup.is_engaged = popup.list.key(chord, popup.suggestions.len());
            }
            _ => return false,
        }
        true
    }

    /// Closes the list after a key has gone to the text. If a new one is due, says whether it counts as asked for.
    pub(crate) fn renewal(open: &mut Option<Self>, chord: &Chord) -> Option<bool> {
        let continues = chord.text.as_ref().is_some_and(|text| text.ends_with(|c| is_word(c) || " .,('\"".contains(c)));
        match open.take() {
            Some(popup) => {
                let is_same_word = chord.text.as_ref().is_none_or(|text| text.ends_with(|c| is_word(c) || c == '.'));
                (continues || chord.key == Key::Backspace).then_some(popup.is_engaged && is_same_word)
            }
            None => continues.then_some(false),
        }
    }

    pub(crate) fn accept(open: &mut Option<Self>, index: usize, buffer: &mut Buffer) {
        if let Some(Self { range, suggestions, .. }) = open.take()
            && let Some(suggestion) = suggestions.get(index)
        {
            buffer.replace(range, &suggestion.text);
        }
    }

    /// A click on a suggestion sends what `accept` makes of its place.
    pub(crate) fn show(&mut self, ui: &mut Ui, bounds: Rect, accept: impl Fn(usize) -> Id) {
        let Self { suggestions, list, anchor, .. } = self;
        let longest = suggestions.iter().map(|it| it.text.len() + it.detail.len()).max().unwrap_or(0);
        let width = (longest as f64 * 7.3 + 70.0).clamp(360.0, 620.0);
        if anchor.area() <= 0.0 {
            return;
        }
        let height = suggestions.len().min(8) as f64 * ROW + M;
        let x = (anchor.x0 - 34.0).min(bounds.x1 - width - S);
        let y = if anchor.y1 + height < bounds.y1 { anchor.y1 + 2.0 } else { anchor.y0 - height - 2.0 };
        let rect = Rect::from_origin_size((x, y), (width, height)).round();
        ui.popup(rect, S, ui.theme.raised);
        let node = Node::new(Role::List, rect.padded(0.0, 6.0)).id(Suggestions).named(ui.tr("editor-complete"));
        let row = |node: Node, index| node.sends(accept(index));
        ui.list(node, list, (suggestions.len(), ROW), row, |ui, mut row, index| {
            let (suggestion, theme) = (&suggestions[index], ui.theme);
            let (icon, color) = match suggestion.kind {
                Offer::Column => (Icon::COLUMN, theme.muted),
                Offer::Table => (Icon::TABLE, theme.accent),
                Offer::Schema => (Icon::FOLDER, theme.muted),
                Offer::Function => (Icon::FUNCTION, theme.accent),
                Offer::Join => (Icon::KEY, theme.warning),
                Offer::Label => (Icon::DEFINITION, theme.string),
                Offer::Snippet => (Icon::FILE, theme.muted),
                Offer::Keyword => (Icon::CODE, theme.keyword),
            };
            ui.icon_left(&mut row, icon, color);
            let (text, detail) = (&suggestion.text, &suggestion.detail);
            let (text, detail) = if suggestion.kind == Offer::Snippet { (detail, text) } else { (text, detail) };
            ui.label_left(&mut row, text, DATA, theme.text, L);
            ui.label_right(&mut row, detail, Font::Tiny, theme.muted, 0.0);
        });
    }
}
