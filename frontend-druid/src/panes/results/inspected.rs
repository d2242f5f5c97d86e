//! One value in the form that suits its type.

use std::fmt::Write;
use std::ops::Range;

use ide99_core::data::array;
use ide99_core::data::json::{self, Step};
use ide99_core::{clip, visible};
use ide99_workbench::bytes_of;

use crate::keys::{Chord, Key};
use crate::widgets::{Hue, List, Listing};

const INSPECTED_CHARS: usize = 200_000;
const LARGEST_TREE: usize = 16 << 20;
/// A tree opens as far as this many rows allow.
const OPEN_ROWS: usize = 40;
const BYTES_A_LINE: usize = 8;

pub(super) struct Inspected {
    pub text: Listing,
    pub tree: Option<Tree>,
}

impl Inspected {
    pub(super) fn of(value: &str, type_name: &str) -> Self {
        let (start, is_json) = (clip(value, INSPECTED_CHARS), matches!(type_name, "json" | "jsonb"));
        let text = match type_name {
            "bytea" => bytes_of(&value[..value.floor_char_boundary(INSPECTED_CHARS)]).map(|bytes| hex_dump(&bytes)),
            _ if is_json => Some(Listing::json(&start)),
            _ if type_name.starts_with('_') => {
                array::elements(&start).filter(|all| !all.is_empty()).map(|all| list(&all))
            }
            _ => None,
        };
        let tree =
            (is_json && value.len() <= LARGEST_TREE).then(|| Tree::of(value)).filter(|tree| !tree.rows.is_empty());
        Self { text: text.unwrap_or_else(|| Listing::plain(&start)), tree }
    }
}

fn list(elements: &[Option<String>]) -> Listing {
    let (mut listing, width) = (Listing::default(), elements.len().to_string().len());
    for (at, element) in elements.iter().enumerate() {
        listing.push(&format!("{}{:>width$}  ", if at == 0 { "" } else { "\n" }, at + 1), Hue::Comment);
        listing.push(
            &visible(&array::line(element.as_deref())),
            if element.is_some() { Hue::Plain } else { Hue::Keyword },
        );
    }
    listing
}

fn hex_dump(bytes: &[u8]) -> Listing {
    let mut listing = Listing::default();
    for (line, bytes) in bytes.chunks(BYTES_A_LINE).enumerate() {
        listing.push(&format!("{}{:05x} ", if line == 0 { "" } else { "\n" }, line * BYTES_A_LINE), Hue::Comment);
        let mut digits = String::new();
        bytes.iter().for_each(|byte| _ = write!(digits, " {byte:02x}"));
        listing.push(&format!("{digits:0$}  ", BYTES_A_LINE * 3), Hue::Plain);
        let letters = bytes.iter().map(|byte| if byte.is_ascii_graphic() { char::from(*byte) } else { '.' });
        listing.push(&letters.collect::<String>(), Hue::String);
    }
    listing
}

/// A JSON value's members, of which only the open ones have been taken apart.
pub(super) struct Tree {
    text: String,
    pub rows: Vec<Member>,
    pub list: List,
}

pub(super) struct Member {
    pub depth: usize,
    pub step: Step,
    span: Range<usize>,
    /// `None` for what holds nothing.
    pub is_open: Option<bool>,
}

impl Tree {
    fn of(text: &str) -> Self {
        let mut tree = Self { text: text.to_owned(), rows: Vec::new(), list: List::default() };
        tree.rows = tree.members(0..text.len(), 0);
        let mut row = 0;
        while row < tree.rows.len() && tree.rows.len() < OPEN_ROWS {
            tree.toggle(row);
            row += 1;
        }
        tree
    }

    fn members(&self, outer: Range<usize>, depth: usize) -> Vec<Member> {
        let member = |(step, span): (Step, Range<usize>)| {
            let span = outer.start + span.start..outer.start + span.end;
            let inside = self.text[span.clone()].strip_prefix(['{', '[']);
            Member { depth, step, span, is_open: inside.filter(|inside| inside.trim_start().len() > 1).map(|_| false) }
        };
        json::members(&self.text[outer.clone()]).into_iter().map(member).collect()
    }

    pub(super) fn toggle(&mut self, row: usize) {
        let Some(&Member { depth, ref span, is_open: Some(was_open), .. }) = self.rows.get(row) else { return };
        let inside = if was_open { Vec::new() } else { self.members(span.clone(), depth + 1) };
        let shown = self.rows[row + 1..].iter().take_while(|inner| inner.depth > depth).count();
        self.rows.splice(row + 1..row + 1 + shown, inside);
        self.rows[row].is_open = Some(!was_open);
    }

    pub(super) fn key(&mut self, chord: &Chord) -> bool {
        let row = self.list.cursor;
        match (chord.key, self.rows.get(row).and_then(|row| row.is_open)) {
            (Key::Right, Some(false)) | (Key::Left, Some(true)) | (Key::Enter | Key::Char(' '), _) => self.toggle(row),
            (Key::Left, _) => self.list.go(self.parent(row).unwrap_or(row)),
            _ => return self.list.key(chord, self.rows.len()),
        }
        true
    }

    fn parent(&self, row: usize) -> Option<usize> {
        let depth = self.rows.get(row)?.depth;
        self.rows[..row].iter().rposition(|above| above.depth < depth)
    }

    pub(super) fn value(&self, row: usize) -> &str {
        self.rows.get(row).map_or("", |row| &self.text[row.span.clone()])
    }

    /// The operators that lead from the column to the member under the cursor.
    pub(super) fn path(&self) -> String {
        let mut rows: Vec<_> = std::iter::successors(Some(self.list.cursor), |row| self.parent(*row)).collect();
        rows.reverse();
        rows.into_iter().filter_map(|row| Some(self.rows.get(row)?.step.sql())).collect()
    }
}
