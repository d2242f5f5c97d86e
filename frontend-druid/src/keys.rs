//! Key presses, free of the toolkit's types.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    /// On a Latin layout the letter or sign that it types, and on any other what a US keyboard has in its place.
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
    /// Text that no one key typed, so that it matches no shortcut.
    pub(crate) fn text(text: &str) -> Self {
        let text = Some(text.replace(char::is_control, "")).filter(|text| !text.is_empty());
        Self { key: Key::Other, command: false, shift: false, alt: false, repeat: false, text }
    }

    /// Reads a name such as `ctrl+shift+enter`.
    pub(crate) fn parse(name: &str) -> Self {
        let last = name.rsplit('+').next().unwrap_or(name).to_lowercase();
        let key = match last.as_str() {
            "enter" => Key::Enter,
            "esc" => Key::Escape,
            "tab" => Key::Tab,
            "backspace" => Key::Backspace,
            "delete" => Key::Delete,
            "insert" => Key::Insert,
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
