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
        self.is_typed_in_full |= kind == Offer::Keyword && name == self.prefix;
        if self.ranks[0].len() == MOST {
            return;
        }
        let starts = |part: &str| starts_with(part, &self.prefix);
        let has_room = self.ranks[1].len() < MOST && kind != Offer::Function;
        let later = || has_room && name.bytes().enumerate().any(|(at, byte)| byte == b'_' && starts(&name[at + 1..]));
        let Some(rank) = starts(name).then_some(0).or_else(|| later().then_some(1)) else { return };
        let text = spelled();
        // Each overload has a line of its own.
        if self.seen.insert(if kind == Offer::Function { format!("{text}{detail}") } else { text.clone() }) {
            self.ranks[rank].push(Suggestion { text, kind, detail: detail.to_owned() });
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

/// In any letter case. It runs for every name at every key, so ASCII is spared Unicode's tables.
fn starts_with(name: &str, lower_prefix: &str) -> bool {
    let differs = name.bytes().zip(lower_prefix.bytes()).find(|(own, typed)| own.to_ascii_lowercase() != *typed);
    match differs {
        None => name.len() >= lower_prefix.len(),
        Some((own, _)) if own.is_ascii() => false,
        Some(_) => {
            let mut letters = name.chars().flat_map(char::to_lowercase);
            lower_prefix.chars().all(|typed| letters.next() == Some(typed))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_matches_in_any_case_and_script() {
        let names = ["", "o", "Orders", "order_id", "Заказы", "заказ", "idЗаказа", "Ärger", "İl", "\u{212a}g"];
        for (name, prefix) in names.iter().flat_map(|name| names.map(|typed| (name, typed.to_lowercase()))) {
            for end in (0..=prefix.len()).filter(|end| prefix.is_char_boundary(*end)) {
                let prefix = &prefix[..end];
                assert_eq!(starts_with(name, prefix), name.to_lowercase().starts_with(prefix), "{name} {prefix}");
            }
        }
    }

    #[test]
    fn names_that_start_with_the_letters_push_out_those_that_only_hold_them() {
        let mut list = Shortlist::new("li");
        for name in ["order_line", "line"].iter().flat_map(|stem| (0..2 * MOST).map(move |n| format!("{stem}{n}"))) {
            list.name(&name, Offer::Table, "");
        }
        let names: Vec<_> = list.finish(true).into_iter().map(|it| it.text).collect();
        assert_eq!(names, (0..MOST).map(|n| format!("line{n}")).collect::<Vec<_>>());
    }
}
