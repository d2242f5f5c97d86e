//! From the toolkit's key events to chords.

use druid::{Application, Code, KbKey, KeyEvent};

use crate::keys::{Chord, Clipboard, DeadKeys, Key};

/// `None` for a modifier pressed alone.
pub(super) fn chord(event: &KeyEvent, dead: &mut DeadKeys) -> Option<Chord> {
    let mods = event.mods;
    // Windows reports AltGr as Ctrl and Alt together.
    let alt_graph = cfg!(windows) && mods.ctrl() && mods.alt();
    let command = !alt_graph && if cfg!(target_os = "macos") { mods.meta() } else { mods.ctrl() };
    let alt = !alt_graph && mods.alt();
    let placed = key_at(event.code);
    let key = match &event.key {
        KbKey::Shift | KbKey::Control | KbKey::Alt | KbKey::AltGraph | KbKey::Meta | KbKey::CapsLock => return None,
        // A Latin letter means itself wherever the layout puts it; any other key is known by its place.
        KbKey::Character(text) => match text.chars().next() {
            Some(letter) if letter.is_ascii_alphabetic() || letter == '/' => Key::Char(letter.to_ascii_lowercase()),
            _ => placed,
        },
        KbKey::Enter => Key::Enter,
        KbKey::Escape => Key::Escape,
        KbKey::Tab => Key::Tab,
        KbKey::Backspace => Key::Backspace,
        KbKey::Delete => Key::Delete,
        KbKey::Insert => Key::Insert,
        KbKey::ArrowLeft => Key::Left,
        KbKey::ArrowRight => Key::Right,
        KbKey::ArrowUp => Key::Up,
        KbKey::ArrowDown => Key::Down,
        KbKey::Home => Key::Home,
        KbKey::End => Key::End,
        KbKey::PageUp => Key::PageUp,
        KbKey::PageDown => Key::PageDown,
        _ => placed,
    };
    // On macOS, Option types characters.
    let types = !command && (!alt || cfg!(target_os = "macos"));
    let text = match &event.key {
        KbKey::Dead if types => dead.press(placed, mods.shift()),
        KbKey::Character(text) if types => dead.finish(Some(text.clone())),
        _ => dead.finish(None),
    };
    Some(Chord { key, command, shift: mods.shift(), alt, repeat: event.repeat, text })
}

/// What the key in this place is on a US keyboard.
fn key_at(code: Code) -> Key {
    match code {
        Code::Tab => Key::Tab,
        Code::Space => Key::Char(' '),
        Code::Slash => Key::Char('/'),
        Code::Period => Key::Char('.'),
        Code::Minus => Key::Char('-'),
        Code::Equal => Key::Char('='),
        Code::Quote => Key::Char('\''),
        Code::Backquote => Key::Char('`'),
        Code::BracketLeft => Key::Char('['),
        _ => {
            let name = code.to_string();
            let named = name.strip_prefix("Key").or(name.strip_prefix("Digit")).and_then(|rest| rest.chars().next());
            let function = name.strip_prefix('F').and_then(|number| number.parse().ok()).map(Key::F);
            named.map(|c| Key::Char(c.to_ascii_lowercase())).or(function).unwrap_or(Key::Other)
        }
    }
}

pub(super) struct SystemClipboard;

impl Clipboard for SystemClipboard {
    fn get(&mut self) -> Option<String> {
        Application::global().clipboard().get_string()
    }

    fn put(&mut self, text: &str) {
        Application::global().clipboard().put_string(text);
    }
}

#[cfg(test)]
mod tests {
    use druid::Modifiers;

    use super::*;

    #[test]
    fn shortcuts_work_on_any_layout() {
        let command = if cfg!(target_os = "macos") { Modifiers::META } else { Modifiers::CONTROL };
        for (mods, typed, code, name) in [
            (command, "м", Code::KeyV, "ctrl+v"),
            (command, "z", Code::KeyW, "ctrl+z"),
            (Modifiers::ALT, "&", Code::Digit1, "alt+1"),
        ] {
            let mut event = KeyEvent::for_test(mods, typed);
            event.code = code;
            assert!(chord(&event, &mut DeadKeys::default()).unwrap().is(name), "{name}");
        }
    }
}
