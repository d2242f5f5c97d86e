//! Find and replace. A needle in lower case matches any case; one with a capital matches exactly.

use std::ops::Range;

use super::buffer::Buffer;

pub(crate) fn matches(text: &str, needle: &str) -> Vec<Range<usize>> {
    if needle.is_empty() {
        return Vec::new();
    }
    let all = |text: &str| text.match_indices(needle).map(|(at, _)| at..at + needle.len()).collect();
    if needle.chars().any(char::is_uppercase) { all(text) } else { all(&text.chars().map(fold).collect::<String>()) }
}

/// Lower case, unless that would change the character's length and so shift the offsets after it.
fn fold(c: char) -> char {
    c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c)
}

/// The first match from `offset` on, or the last one before it, going round the ends.
pub(crate) fn nearest(found: &[Range<usize>], offset: usize, forward: bool) -> Option<Range<usize>> {
    let next = found.partition_point(|range| range.start < offset);
    let index = if forward { next } else { (next + found.len()).checked_sub(1)? };
    found.get(index.checked_rem(found.len())?).cloned()
}

/// Replaces every match as one undo step, and counts them.
pub(crate) fn replace_all(buffer: &mut Buffer, needle: &str, replacement: &str) -> usize {
    let text = buffer.text();
    let found = matches(&text, needle);
    let Some(start) = found.first().map(|first| first.start) else { return 0 };
    let (mut new, mut done) = (String::new(), start);
    for range in &found {
        new.extend([&text[done..range.start], replacement]);
        done = range.end;
    }
    buffer.replace(start..done, &new);
    found.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_matters_only_with_a_capital() {
        assert_eq!(matches("İ Имя имя", "имя"), [3..9, 10..16]);
        assert_eq!(matches("Id id Id", "Id"), [0..2, 6..8]);
    }

    #[test]
    fn stepping_goes_round() {
        let found = [0..2, 6..8];
        assert_eq!(nearest(&found, 7, true), Some(0..2));
        assert_eq!(nearest(&found, 0, false), Some(6..8));
        assert_eq!(nearest(&[], 0, true), None);
    }

    #[test]
    fn replace_all_is_one_undo_step() {
        let mut buffer = Buffer::new("x a, A, b");
        assert_eq!(replace_all(&mut buffer, "a", "aa"), 2);
        assert_eq!(buffer.text(), "x aa, aa, b");
        buffer.undo();
        assert_eq!(buffer.text(), "x a, A, b");
    }
}
