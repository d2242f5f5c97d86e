//! The best of what matches the letters typed so far.

use std::collections::BTreeSet;

use crate::sql::quote_name;

const MOST: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    Column,
    Table,
    Schema,
    Function,
    Keyword,
    Join,
    Label,
    Snippet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    /// As SQL must spell it.
    pub text: String,
    pub kind: Offer,
    /// For a snippet, its name.
    pub detail: String,
}

#[derive(Default)]
pub(super) struct Shortlist {
    /// In lower case.
    prefix: String,
    /// Names are quoted even where they need not be.
    is_quoted: bool,
    /// Those that start with the prefix, and those in which a later word does.
    ranks: [Vec<Suggestion>; 2],
    seen: BTreeSet<String>,
    is_typed_in_full: bool,
}

impl Shortlist {
    pub(super) fn new(typed: &str) -> Self {
        let prefix = typed.trim_start_matches(['"', '\'']).to_lowercase();
        Self { prefix, is_quoted: typed.starts_with('"'), ..Self::default() }
    }

    /// It is offered if `name` matches.
    pub(super) fn offer(&mut self, name: &str, kind: Offer, detail: &str, spelled: impl FnOnce() -> String) {
        let starts = |part: &str| {
            let mut letters = part.chars().flat_map(char::to_lowercase);
            self.prefix.chars().all(|typed| letters.next() == Some(typed))
        };
        let has_room = self.ranks[1].len() < MOST && kind != Offer::Function;
        let later = || has_room && name.match_indices('_').any(|(at, _)| starts(&name[at + 1..]));
        let Some(rank) = starts(name).then_some(0).or_else(|| later().then_some(1)) else { return };
        self.is_typed_in_full |= name == self.prefix && kind == Offer::Keyword;
        if self.ranks[rank].len() < MOST {
            let text = spelled();
            // Each overload has a line of its own.
            if self.seen.insert(if kind == Offer::Function { format!("{text}{detail}") } else { text.clone() }) {
                self.ranks[rank].push(Suggestion { text, kind, detail: detail.to_owned() });
            }
        }
    }

    pub(super) fn name(&mut self, name: &str, kind: Offer, detail: &str) {
        let is_quoted = self.is_quoted;
        self.offer(name, kind, detail, || match is_quoted {
            true => format!("\"{}\"", name.replace('"', "\"\"")),
            false => quote_name(name).into_owned(),
        });
    }

    /// Unasked, a word that is already whole gets no list.
    pub(super) fn finish(self, was_asked: bool) -> Vec<Suggestion> {
        let all: Vec<_> = self.ranks.into_iter().flatten().take(MOST).collect();
        let is_whole = self.is_typed_in_full || all.iter().all(|only| only.text == self.prefix);
        if is_whole && !was_asked { Vec::new() } else { all }
    }
}
