//! How well what was typed matches a name.

/// Lower is better. `None` if it does not match.
pub(super) fn rank(name: &str, typed: &str) -> Option<u8> {
    let (name, typed) = (name.to_lowercase(), typed.to_lowercase());
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
    };
    let (names, wanted): (Vec<_>, Vec<_>) = (words(&name), words(&typed));
    let (name, typed) = (names.join(" "), wanted.join(" "));
    let mut letters = name.chars();
    let tests = [
        name == typed,
        name.starts_with(&typed),
        wanted.iter().all(|start| names.iter().any(|word| word.starts_with(start))),
        name.contains(&typed),
        wanted.concat().chars().all(|letter| letters.any(|next| next == letter)),
    ];
    (0..).zip(tests).find(|(_, passes)| *passes).map(|(rank, _)| rank)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_name_beats_its_start_then_words_in_any_order_then_scattered_letters() {
        let typed = [" SAVE  as", "save a", "as sa", "ve a", "svs", "saves x"];
        assert_eq!(typed.map(|typed| rank("Save as…", typed)), [Some(0), Some(1), Some(2), Some(3), Some(4), None]);
    }
}
