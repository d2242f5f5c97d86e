//! Key presses, free of the toolkit's types.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    /// A letter, digit or sign by its Latin name, whatever the layout.
    Char(char),
    F(u8),
    Enter,
    Escape,
    Tab,
    Backspace,
    Delete,
    Insert,
    Left,
    Right,
    Up,
    Down,
    Home,
    End,
    PageUp,
    PageDown,
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Chord {
    pub key: Key,
    /// Ctrl, or Cmd on macOS.
    pub command: bool,
    pub shift: bool,
    pub alt: bool,
    pub repeat: bool,
    /// What the press types, if anything.
    pub text: Option<String>,
}

impl Chord {
    /// Reads a name such as `ctrl+shift+enter`.
    pub(crate) fn parse(name: &str) -> Self {
        let last = name.rsplit('+').next().unwrap_or(name).to_lowercase();
        let key = match last.as_str() {
            "enter" => Key::Enter,
            "esc" => Key::Escape,
            "tab" => Key::Tab,
            "backspace" => Key::Backspace,
            "left" => Key::Left,
            "right" => Key::Right,
            "up" => Key::Up,
            "down" => Key::Down,
            "home" => Key::Home,
            "end" => Key::End,
            "pageup" => Key::PageUp,
            "pagedown" => Key::PageDown,
            "space" => Key::Char(' '),
            other => match other.strip_prefix('f').and_then(|number| number.parse().ok()) {
                Some(number) => Key::F(number),
                None => other.chars().next().map_or(Key::Other, Key::Char),
            },
        };
        let held = |modifier: &str| name.split('+').any(|part| part.eq_ignore_ascii_case(modifier));
        let (command, alt) = (held("ctrl"), held("alt"));
        let text = if let (Key::Char(c), false) = (key, command || alt) { Some(c.to_string()) } else { None };
        Self { key, command, shift: held("shift"), alt, repeat: false, text }
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        let other = Self::parse(name);
        (self.key, self.command, self.shift, self.alt) == (other.key, other.command, other.shift, other.alt)
    }
}

pub(crate) trait Clipboard {
    fn get(&mut self) -> Option<String>;
    fn put(&mut self, text: &str);
}

/// A clipboard that only its owner sees.
impl Clipboard for Option<String> {
    fn get(&mut self) -> Option<String> {
        self.clone()
    }

    fn put(&mut self, text: &str) {
        *self = Some(text.to_owned());
    }
}

/// Composes dead keys, which the toolkit reports without saying which accent they carry. The accent is taken from the
/// key's place on the US-International layout, where the SQL quotes are dead keys.
#[derive(Default)]
pub(crate) struct DeadKeys {
    pending: Option<char>,
}

impl DeadKeys {
    /// Notes a dead key and returns what it types: an accent still pending comes out as itself.
    pub(crate) fn press(&mut self, key: Key, shift: bool) -> Option<String> {
        let accent = match (key, shift) {
            (Key::Char('\''), false) => Some('\''),
            (Key::Char('\''), true) => Some('"'),
            (Key::Char('`'), false) => Some('`'),
            (Key::Char('`'), true) => Some('~'),
            (Key::Char('6'), true) | (Key::Char('['), false) => Some('^'),
            _ => None,
        };
        std::mem::replace(&mut self.pending, accent).map(String::from)
    }

    /// What a key that types `text`, or nothing, types after the pending accent.
    pub(crate) fn finish(&mut self, text: Option<String>) -> Option<String> {
        let (accent, text) = (self.pending.take(), text?);
        let Some(accent) = accent else { return Some(text) };
        let (plain, composed) = match accent {
            '\'' => ("aeiouycAEIOUYC", "áéíóúýçÁÉÍÓÚÝÇ"),
            '"' => ("aeiouyAEIOU", "äëïöüÿÄËÏÖÜ"),
            '`' => ("aeiouAEIOU", "àèìòùÀÈÌÒÙ"),
            '~' => ("anoANO", "ãñõÃÑÕ"),
            _ => ("aeiouAEIOU", "âêîôûÂÊÎÔÛ"),
        };
        Some(match plain.find(&text).and_then(|index| composed.chars().nth(index)) {
            Some(letter) => letter.into(),
            None if text == " " => accent.into(),
            None => format!("{accent}{text}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dead_quote_is_never_lost() {
        let mut dead = DeadKeys::default();
        for (next, typed) in [(" ", "'"), ("e", "é"), ("x", "'x")] {
            assert_eq!(dead.press(Key::Char('\''), false), None);
            assert_eq!(dead.finish(Some(next.into())).as_deref(), Some(typed));
        }
        dead.press(Key::Char('\''), true);
        assert_eq!(dead.press(Key::Char('\''), true).as_deref(), Some("\""));
    }
}
