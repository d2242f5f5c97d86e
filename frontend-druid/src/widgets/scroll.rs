//! Scroll positions and list cursors.

use std::ops::Range;

use crate::keys::{Chord, Key};

/// One direction of a scrolled pane, in display points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Axis {
    pub offset: f64,
    pub view: f64,
    pub content: f64,
    /// The offset when the scrollbar was grabbed.
    pub grabbed: f64,
}

impl Axis {
    pub(crate) fn limit(&self) -> f64 {
        (self.content - self.view).max(0.0)
    }

    pub(crate) fn set(&mut self, offset: f64) {
        self.offset = offset.clamp(0.0, self.limit()).round();
    }

    /// Scrolls as little as it takes to show `span`, or its start if it cannot all fit.
    pub(crate) fn reveal(&mut self, span: Range<f64>) {
        self.set(self.offset.max(span.end - self.view).min(span.start));
    }

    /// Which of `count` rows of this height are in view.
    pub(crate) fn rows(&self, height: f64, count: usize) -> Range<usize> {
        let end = (((self.offset + self.view) / height).ceil() as usize).min(count);
        ((self.offset / height) as usize).min(end)..end
    }

    /// How many whole rows a page holds.
    pub(crate) fn page(&self, height: f64) -> usize {
        ((self.view / height) as usize).max(1)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Scroll {
    pub x: Axis,
    pub y: Axis,
    /// The next frame brings the caret or cursor into view.
    pub follow: bool,
}

impl Scroll {
    /// Scrolls a pane that has no cursor, and says whether the key was for that.
    pub(crate) fn key(&mut self, chord: &Chord) -> bool {
        let by = match chord.key {
            Key::Up => -40.0,
            Key::Down => 40.0,
            Key::PageUp => -0.9 * self.y.view,
            Key::PageDown => 0.9 * self.y.view,
            Key::Home => -self.y.content,
            Key::End => self.y.content,
            _ => return false,
        };
        self.y.set(self.y.offset + by);
        true
    }
}

/// A scrolled list with one current row.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct List {
    pub cursor: usize,
    pub scroll: Scroll,
    pub page: usize,
}

impl List {
    /// Moves among `count` rows, and says whether the key was for that.
    pub(crate) fn key(&mut self, chord: &Chord, count: usize) -> bool {
        let wanted = match chord.key {
            Key::Up => self.cursor.saturating_sub(1),
            Key::Down => self.cursor + 1,
            Key::PageUp => self.cursor.saturating_sub(self.page),
            Key::PageDown => self.cursor + self.page,
            Key::Home => 0,
            Key::End => count,
            _ => return false,
        };
        self.go(wanted.min(count.saturating_sub(1)));
        true
    }

    pub(crate) fn go(&mut self, row: usize) {
        self.cursor = row;
        self.scroll.follow = true;
    }
}

/// The stop after, or before, `current`, going round the ends.
pub(crate) fn next_stop<T: PartialEq + Clone>(order: &[T], current: &T, forward: bool) -> Option<T> {
    let next = match order.iter().position(|stop| stop == current) {
        Some(at) if forward => (at + 1) % order.len(),
        Some(at) => (at + order.len() - 1) % order.len(),
        None => 0,
    };
    order.get(next).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn revealing_scrolls_no_further_than_needed() {
        let mut axis = Axis { view: 100.0, content: 1000.0, ..Axis::default() };
        axis.reveal(240.0..260.0);
        assert_eq!((axis.offset, axis.rows(20.0, 50)), (160.0, 8..13));
        axis.reveal(200.0..220.0);
        assert_eq!(axis.offset, 160.0);
        axis.reveal(20.0..400.0);
        assert_eq!(axis.offset, 20.0);
    }

    #[test]
    fn focus_goes_round_and_recovers_from_a_vanished_stop() {
        assert_eq!(next_stop(&[1, 2, 3], &3, true), Some(1));
        assert_eq!(next_stop(&[1, 2, 3], &1, false), Some(3));
        assert_eq!(next_stop(&[1, 2, 3], &9, true), Some(1));
        assert_eq!(next_stop(&[], &9, true), None);
    }
}
