//! What is remembered of a text's shape, so that a key costs the same in a line of any length.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use ropey::Rope;

use super::cells::advance;

const STRIDE: usize = 4096;

/// The column at some offsets of long lines.
#[derive(Default)]
pub(super) struct Columns(RefCell<BTreeMap<usize, usize>>);

impl Columns {
    pub(super) fn forget_after(&mut self, offset: usize) {
        self.0.get_mut().split_off(&(offset + 1));
    }

    /// From a line's start to the end of `bytes`, or as far as fits in `most` columns. Gives the offset and the column.
    pub(super) fn walk(&self, rope: &Rope, bytes: Range<usize>, most: usize) -> (usize, usize) {
        let mut known = self.0.borrow_mut();
        let nearest = known.range(bytes.start..=bytes.end).rfind(|(_, column)| **column < most);
        let (mut offset, mut column) = nearest.map_or((bytes.start, 0), |(offset, column)| (*offset, *column));
        let mut noted = offset;
        for c in rope.byte_slice(offset..bytes.end).chars() {
            let next = column + advance(c, column);
            if next > most {
                break;
            }
            (offset, column) = (offset + c.len_utf8(), next);
            if offset >= noted + STRIDE {
                known.insert(offset, column);
                noted = offset;
            }
        }
        (offset, column)
    }
}

/// Where each row starts when lines are wrapped.
pub(super) struct Wrap {
    pub columns: usize,
    pub starts: Vec<usize>,
}

impl Wrap {
    pub(super) fn new(rope: &Rope, columns: usize) -> Self {
        let mut wrap = Self { columns, starts: vec![0] };
        wrap.mend(rope, 0..0, 0);
        wrap
    }

    /// After an edit, from a little before it until the rows start where they did.
    pub(super) fn mend(&mut self, rope: &Rope, removed: Range<usize>, inserted: usize) {
        let kept = self.starts.partition_point(|start| *start <= removed.start).saturating_sub(3).max(1);
        let (old, mut start) = (self.starts.split_off(kept), self.starts[kept - 1]);
        let mut later =
            old.into_iter().filter(|at| *at > removed.end).map(|at| at - removed.len() + inserted).peekable();
        while let Some(next) = self.next(rope, start) {
            while later.next_if(|at| *at < next).is_some() {}
            if later.peek() == Some(&next) {
                return self.starts.extend(later);
            }
            self.starts.push(next);
            start = next;
        }
    }

    /// After a blank, if there is one in the row's second half.
    fn next(&self, rope: &Rope, start: usize) -> Option<usize> {
        let (mut offset, mut column, mut after_blank) = (start, 0, None);
        for c in rope.chars_at(rope.byte_to_char(start)) {
            column += if matches!(c, '\r' | '\n') { 0 } else { advance(c, column) };
            if column > self.columns && offset > start {
                return after_blank.or(Some(offset));
            }
            offset += c.len_utf8();
            match c {
                '\n' => return Some(offset),
                ' ' if column > self.columns / 2 => after_blank = Some(offset),
                _ => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Buffer, cells};

    #[test]
    fn what_is_remembered_equals_a_fresh_pass_after_any_edit() {
        let mut buffer = Buffer::new(&format!("{}\r\n\nshort", "select 日本\tя, a_longer_word ".repeat(500)));
        buffer.wrap(Some(30));
        for step in 0..60 {
            let at = buffer.boundary(step * 7919 % buffer.len());
            buffer.replace(
                at..buffer.boundary(at + step % 5 * 9),
                ["x", "", " ", "\t日", "a b c d e f g h i j k"][step % 5],
            );
            let mut fresh = Buffer::new(&buffer.text());
            fresh.wrap(Some(30));
            let rows = |buffer: &Buffer| (0..buffer.row_count()).map(|row| buffer.row(row)).collect::<Vec<_>>();
            assert_eq!(rows(&buffer), rows(&fresh));
            let end = buffer.line(0).end;
            let width = cells::width(buffer.slice(0..end).chars());
            assert_eq!((buffer.column_of(end), buffer.offset_at(0, width)), (width, end));
        }
        assert!((0..buffer.row_count()).all(|row| cells::width(buffer.slice(buffer.row(row)).chars()) <= 30));
    }
}
