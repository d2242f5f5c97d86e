//! Sentences about what a statement does, beside an icon or in a comment.

use ide99_core::sql::{Blocks, Lock, Safer, TableWork};
use ide99_core::visible;

use crate::strings::Strings;
use crate::widgets::theme::{Font, ICON, S, Tone, XS};
use crate::widgets::{Cut, Icon, Rect, Ui};

pub(crate) fn fact(ui: &mut Ui, column: &mut Rect, icon: Icon, tone: Tone, text: &str) {
    column.cut_top(XS);
    let mut beside = *column;
    ui.icon(beside.cut_left(ICON).cut_top(ICON), icon, ui.theme.ink(tone));
    beside.cut_left(S);
    ui.paragraph(&mut beside, &visible_sentence(text), Font::Body, ui.theme.text);
    column.y0 = beside.y0 + XS;
}

/// As `visible`, but for the no-break spaces that we put between a Russian number's groups of digits.
pub(crate) fn visible_sentence(text: &str) -> String {
    let mut shown = String::new();
    for (index, part) in text.split('\u{a0}').enumerate() {
        let is_group =
            shown.ends_with(|c: char| c.is_ascii_digit()) && part.bytes().take_while(u8::is_ascii_digit).count() == 3;
        if index > 0 {
            shown += &if is_group { "\u{a0}".into() } else { visible("\u{a0}") };
        }
        shown += &visible(part);
    }
    shown
}

/// One line, whatever names are in it.
pub(crate) fn sql_comment(text: &str) -> String {
    format!("-- {}\n", visible_sentence(text).replace('\n', " "))
}

pub(crate) fn lock_sentence(strings: &Strings, lock: Lock, table: &str) -> (String, Tone) {
    let (blocks, tone) = match lock.blocks() {
        Blocks::OtherDdl => ("lock-blocks-ddl", Tone::Neutral),
        Blocks::Writes => ("lock-blocks-writes", Tone::Warning),
        Blocks::ReadsAndWrites => ("lock-blocks-all", Tone::Danger),
    };
    (strings.with(blocks, &[("lock", lock.as_str()), ("table", table)]), tone)
}

pub(crate) fn work_sentence(strings: &Strings, work: TableWork) -> (String, Tone) {
    let (work, tone) = match work {
        TableWork::None => ("lock-work-none", Tone::Neutral),
        TableWork::MayScan => ("lock-work-may-scan", Tone::Warning),
        TableWork::Scans => ("lock-work-scans", Tone::Warning),
        TableWork::MayRewrite => ("lock-work-may-rewrite", Tone::Warning),
        TableWork::Rewrites => ("lock-work-rewrites", Tone::Danger),
    };
    (strings.get(work), tone)
}

pub(crate) fn safer_sentence(strings: &Strings, safer: Safer) -> String {
    let id = match safer {
        Safer::Concurrently => "lock-safer-concurrently",
        Safer::NotValid => "lock-safer-not-valid",
        Safer::UniqueIndexFirst => "lock-safer-index-first",
        Safer::CheckFirst => "lock-safer-check-first",
        Safer::Backfill => "lock-safer-backfill",
        Safer::ConcurrentlyOneByOne => "lock-safer-one-by-one",
        Safer::IndexEachPartition => "lock-safer-index-partitions",
        Safer::KeyEachPartition => "lock-safer-key-partitions",
        Safer::UniqueEachPartition => "lock-safer-unique-partitions",
        Safer::IndexThenRefresh => "lock-safer-index-then-refresh",
    };
    strings.get(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_no_break_space_is_spelled_out_except_inside_a_number() {
        assert_eq!(visible_sentence("1\u{a0}204\u{a0}573 строки"), "1\u{a0}204\u{a0}573 строки");
        assert_eq!(visible_sentence("a\u{a0}123, t1\u{a0}2\u{a0}"), "a<U+00A0>123, t1<U+00A0>2<U+00A0>");
    }
}
