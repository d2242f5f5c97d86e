//! A result with several lists and long texts, paged as one sequence of pieces.

use ide99_core::{Page, clip};
use serde_json::{Map, Value, json};

use super::row::lean;

/// Room kept for `truncated`, `next_offset` and the note.
const ENVELOPE_CHARS: usize = 240;
/// Fixed, so that an offset means the same under any `max_chars`.
const TEXT_PIECE_CHARS: usize = 100;

/// The head is on every page. A page holds as many of the pieces from its offset on as fit.
pub(super) struct Document {
    head: Map<String, Value>,
    pieces: Vec<(&'static str, Piece)>,
    /// How many pieces exist, where not all were fetched.
    known_total: usize,
    clipped_field: Option<(&'static str, usize)>,
}

enum Piece {
    Item(Value),
    Text(String),
}

impl Document {
    pub(super) fn new(head: Value) -> Self {
        let head = if let Value::Object(fields) = head { fields } else { Map::new() };
        Self { head, pieces: Vec::new(), known_total: 0, clipped_field: None }
    }

    /// An empty list is left out, unless the head has a field of its name.
    pub(super) fn list(mut self, name: &'static str, items: impl IntoIterator<Item = Value>) -> Self {
        self.pieces.extend(items.into_iter().map(|item| (name, Piece::Item(lean(item)))));
        self
    }

    /// Pages hold consecutive parts of the text.
    pub(super) fn text(mut self, name: &'static str, text: &str) -> Self {
        for mut line in text.split_inclusive('\n') {
            while !line.is_empty() {
                let end = line.char_indices().nth(TEXT_PIECE_CHARS).map_or(line.len(), |(end, _)| end);
                self.pieces.push((name, Piece::Text(line[..end].to_owned())));
                line = &line[end..];
            }
        }
        self
    }

    /// Shortens each item's `field`, so that one long query leaves room for the others.
    pub(super) fn clipping(self, field: &'static str, max_chars: usize) -> Self {
        Self { clipped_field: Some((field, max_chars)), ..self }
    }

    pub(super) fn of_at_least(self, pieces: usize) -> Self {
        Self { known_total: pieces, ..self }
    }

    pub(super) fn page(self, page: Page) -> String {
        let Self { head: mut fields, pieces, known_total, clipped_field } = self;
        let mut has_cut_text = false;
        let mut room = page.max_chars.saturating_sub(ENVELOPE_CHARS + length(&json!(fields)));
        let (total, mut next) = (pieces.len().max(known_total), page.offset);
        for (name, mut piece) in pieces.into_iter().skip(page.offset) {
            let clipped = match (&mut piece, clipped_field) {
                (Piece::Item(item), Some((field, cap))) => item.get_mut(field).is_some_and(|text| shorten(text, cap)),
                _ => false,
            };
            let key = if fields.contains_key(name) { 0 } else { name.len() + 6 };
            let size = |piece: &Piece| match piece {
                Piece::Item(item) => key + length(item) + 1,
                Piece::Text(text) => key + length(&json!(text)) - 2,
            };
            if size(&piece) > room && next > page.offset {
                break;
            }
            // A page always holds one piece, so that paging always advances.
            let mut cap = room;
            while size(&piece) > room
                && cap > 8
                && let Piece::Item(item) = &mut piece
            {
                cap /= 2;
                has_cut_text |= shorten(item, cap);
            }
            room = room.saturating_sub(size(&piece));
            next += 1;
            has_cut_text |= clipped;
            match (fields.entry(name).or_insert(Value::Null), piece) {
                (Value::Array(items), Piece::Item(item)) => items.push(item),
                (Value::String(whole), Piece::Text(text)) => whole.push_str(&text),
                (field, Piece::Item(item)) => *field = json!([item]),
                (field, Piece::Text(text)) => *field = json!(text),
            }
        }
        let mut result = Map::from_iter([("truncated".to_owned(), json!(has_cut_text || next < total))]);
        let mut notes = Vec::new();
        if next < total {
            result.insert("next_offset".to_owned(), json!(next));
            notes.push(format!("More follows. Call again with offset={next}, or raise max_chars."));
        }
        if has_cut_text {
            notes.push("Values that end in … are cut: raise max_chars for the rest.".to_owned());
        }
        if !notes.is_empty() {
            result.insert("note".to_owned(), json!(notes.join(" ")));
        }
        result.extend(fields);
        Value::Object(result).to_string()
    }
}

fn length(value: &Value) -> usize {
    value.to_string().chars().count()
}

/// Cuts every string and list within `value` to `cap`, and says whether any was longer.
fn shorten(value: &mut Value, cap: usize) -> bool {
    match value {
        Value::String(text) => {
            let long = text.chars().nth(cap).is_some();
            *text = clip(text, cap).into_owned();
            long
        }
        Value::Array(items) => {
            let long = items.len() > cap;
            if long {
                items.truncate(cap);
                items.push(json!("…"));
            }
            items.iter_mut().fold(long, |cut, item| shorten(item, cap) | cut)
        }
        Value::Object(fields) => fields.values_mut().fold(false, |cut, field| shorten(field, cap) | cut),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
