//! What is on offer, and which of it is in view.

use super::rank::rank;
use crate::pane::{Context, Picking};
use crate::widgets::editing::Buffer;
use crate::widgets::{Item, List};

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    /// By its place among those shown.
    Choose(usize),
    Close,
}

#[derive(Debug, PartialEq)]
pub(super) struct Query;

#[derive(Default)]
pub(crate) struct Picker {
    pub(super) picking: Option<Picking>,
    pub(super) shown: Vec<Item>,
    pub(super) query: Buffer,
    pub(super) list: List,
}

impl Picker {
    pub(super) fn open(&mut self, picking: Picking) {
        *self = Self { picking: Some(picking), ..Self::default() };
        self.search();
    }

    pub(super) fn search(&mut self) {
        let Some(Picking::Menu(_, items) | Picking::Search(_, items)) = &self.picking else { return };
        let typed = self.query.text();
        let mut found: Vec<_> = items.iter().filter_map(|item| Some((rank(&item.label, &typed)?, item))).collect();
        // A name typed in full stays first even if it is disabled, so that Enter never runs another command instead.
        if let Some(Picking::Search(..)) = self.picking {
            found.sort_by_key(|(rank, item)| (*rank, !item.is_enabled));
        }
        self.shown = found.into_iter().map(|(_, item)| item.clone()).collect();
        let first = self.shown.iter().position(|item| item.is_enabled || !typed.is_empty());
        self.list.go(first.unwrap_or_default());
    }

    /// To the next item that is enabled, going round the ends.
    pub(super) fn step(&mut self, forward: bool) {
        let count = self.shown.len();
        let mut rows = (1..=count).map(|by| (self.list.cursor + if forward { by } else { count - by }) % count);
        rows.find(|row| self.shown[*row].is_enabled).into_iter().for_each(|row| self.list.go(row));
    }

    pub(super) fn choose(&mut self, row: usize, cx: &mut Context) {
        if let Some(item) = self.shown.get(row).filter(|item| item.is_enabled) {
            cx.send(item.message.clone());
            *self = Self::default();
        }
    }
}
