//! The part of a long value that an UPDATE changes.

use crate::clip;

/// A value of up to this many characters is shown whole.
const WHOLE_CHARS: usize = 40;
const BEFORE_CHARS: usize = 14;
const AFTER_CHARS: usize = 4;
const CHANGED_CHARS: usize = 60;

/// The old and the new value without what they share at both ends, apart from a little to show where that is.
pub fn excerpts(old: Option<&str>, new: Option<&str>) -> (Option<String>, Option<String>) {
    let is_long = |text: &str| text.chars().nth(WHOLE_CHARS).is_some();
    let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new && (is_long(old) || is_long(new))) else {
        let cut = |text: Option<&str>| text.map(|text| clip(text, 2 * CHANGED_CHARS).into_owned());
        return (cut(old), cut(new));
    };
    let start = shared_bytes(old.chars(), new.chars());
    let end = shared_bytes(old[start..].chars().rev(), new[start..].chars().rev());
    let excerpt = |text: &str| {
        let (before, changed, after) = (&text[..start], &text[start..text.len() - end], &text[text.len() - end..]);
        // Where two changes lie far apart, the first and the last are shown.
        let changed = match changed.chars().nth(CHANGED_CHARS) {
            Some(_) => format!("{}{}", clip(changed, CHANGED_CHARS / 3), last(changed, CHANGED_CHARS / 3)),
            None => changed.to_owned(),
        };
        let shown = last(before, BEFORE_CHARS);
        Some(format!(
            "{}{shown}{changed}{}",
            if shown.len() < before.len() { "…" } else { "" },
            clip(after, AFTER_CHARS)
        ))
    };
    (excerpt(old), excerpt(new))
}

fn shared_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(shared, _)| shared.len_utf8()).sum()
}

fn last(text: &str, chars: usize) -> &str {
    &text[text.char_indices().nth_back(chars - 1).map_or(0, |(at, _)| at)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn both(old: &str, new: &str) -> [String; 2] {
        <[_; 2]>::from(excerpts(Some(old), Some(new))).map(Option::unwrap)
    }

    #[test]
    fn a_long_value_shows_where_it_changes() {
        let json = |plan: &str| format!(r#"{{"notes": "{0}", "plan": "{plan}", "tail": "{0}"}}"#, "я".repeat(200));
        assert_eq!(both(&json("free"), &json("pro")), [r#"…яя", "plan": "free", "…"#, r#"…яя", "plan": "pro", "…"#]);
        let padded = |first, second| format!("{first}{}{second}", "-".repeat(500));
        let dashes = "-".repeat(19);
        assert_eq!(
            both(&padded('a', 'b'), &padded('c', 'd')),
            ["ab", "cd"].map(|ends| format!("{}{dashes}…{dashes}{}", &ends[..1], &ends[1..]))
        );
        assert_eq!(both(&"a".repeat(50), &"a".repeat(51)), [14, 15].map(|count| format!("…{}", "a".repeat(count))));
    }

    #[test]
    fn a_short_value_is_whole() {
        assert_eq!(
            both("pending since Monday", "pending since Friday"),
            ["pending since Monday", "pending since Friday"]
        );
        assert_eq!(excerpts(None, Some("")), (None, Some(String::new())));
    }
}
