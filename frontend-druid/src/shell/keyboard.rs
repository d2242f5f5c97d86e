//! From the toolkit's key events to chords.

use druid::{Application, Code, KbKey, KeyEvent};

use crate::keys::{Chord, Clipboard, Key};

/// The signs in shortcuts. Some layouts need Shift for them, or have them on the digits' keys.
const SIGNS: [char; 4] = ['/', '.', '-', '='];

/// `None` for a modifier pressed alone.
pub(super) fn chord(event: &KeyEvent, is_layout_latin: bool) -> Option<Chord> {
    let mods = event.mods;
    // Windows reports AltGr as Ctrl and Alt together.
    let alt_graph = cfg!(windows) && mods.ctrl() && mods.alt();
    let command = !alt_graph && if cfg!(target_os = "macos") { mods.meta() } else { mods.ctrl() };
    let alt = !alt_graph && mods.alt();
    let placed = key_at(event.code);
    let key = match &event.key {
        KbKey::Shift | KbKey::Control | KbKey::Alt | KbKey::AltGraph | KbKey::Meta | KbKey::CapsLock => return None,
        KbKey::Character(text) if is_layout_latin => text.chars().next().map_or(placed, |typed| key_for(typed, placed)),
        KbKey::Dead if is_layout_latin && !is_digit(placed) => Key::Other,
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
        KbKey::Character(text) if types => Some(text.clone()),
        _ => None,
    };
    let shift = mods.shift() && !matches!(key, Key::Char(sign) if SIGNS.contains(&sign));
    Some(Chord { key, command, shift, alt, repeat: event.repeat, text })
}

fn key_for(typed: char, placed: Key) -> Key {
    const END_OF_LATIN: char = '\u{250}';
    match typed {
        '+' if !is_digit(placed) => Key::Char('='),
        _ if typed.is_ascii_alphabetic() || SIGNS.contains(&typed) => Key::Char(typed.to_ascii_lowercase()),
        // AZERTY has signs in the digits' places. The keypad's digits are none: with Alt they spell a character's code.
        _ if is_digit(placed) || typed.is_ascii_digit() || typed >= END_OF_LATIN => placed,
        _ => Key::Char(typed),
    }
}

fn is_digit(key: Key) -> bool {
    matches!(key, Key::Char('0'..='9'))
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

    const COMMAND: Modifiers = if cfg!(target_os = "macos") { Modifiers::META } else { Modifiers::CONTROL };

    fn pressed(layout: &str, mods: Modifiers, typed: &str, code: Code) -> Chord {
        let mut event = KeyEvent::for_test(mods, typed);
        event.code = code;
        chord(&event, !["ru", "he"].contains(&layout)).unwrap()
    }

    #[test]
    fn shortcuts_follow_the_letter_on_latin_layouts_and_the_place_on_others() {
        for (layout, mods, typed, code, name) in [
            ("ru", COMMAND, "м", Code::KeyV, "ctrl+v"),
            ("ru", COMMAND, ".", Code::Slash, "ctrl+/"),
            ("ru", COMMAND, "ю", Code::Period, "ctrl+."),
            ("ru, not known to be", COMMAND, "м", Code::KeyV, "ctrl+v"),
            ("he", COMMAND, "/", Code::KeyQ, "ctrl+q"),
            ("fr", COMMAND, "z", Code::KeyW, "ctrl+z"),
            ("fr", Modifiers::ALT, "&", Code::Digit1, "alt+1"),
            ("fr", Modifiers::ALT, "é", Code::Digit2, "alt+2"),
            ("fr", COMMAND, "-", Code::Digit6, "ctrl+-"),
            ("fr", COMMAND | Modifiers::SHIFT, ".", Code::Comma, "ctrl+."),
            ("de", COMMAND | Modifiers::SHIFT, "/", Code::Digit7, "ctrl+/"),
            ("de", COMMAND, "-", Code::Slash, "ctrl+-"),
            ("de", COMMAND, "+", Code::BracketRight, "ctrl+="),
            ("dvorak", COMMAND, ".", Code::KeyE, "ctrl+."),
            ("dvorak", COMMAND | Modifiers::SHIFT, "E", Code::KeyD, "ctrl+shift+e"),
        ] {
            assert!(pressed(layout, mods, typed, code).is(name), "{name} on {layout}");
        }
    }

    #[test]
    fn a_key_is_not_the_shortcut_that_a_us_keyboard_has_in_its_place() {
        for (layout, mods, typed, code, name) in [
            ("dvorak", COMMAND, "'", Code::KeyQ, "ctrl+q"),
            ("dvorak", COMMAND, ",", Code::KeyW, "ctrl+w"),
            ("de", COMMAND, "ß", Code::Minus, "ctrl+-"),
            ("us", Modifiers::ALT, "1", Code::Numpad1, "alt+1"),
        ] {
            assert!(!pressed(layout, mods, typed, code).is(name), "{name} on {layout}");
        }
    }
}
