//! Something that the person can ask for. The palette, the menus, the tooltips and the guide all come from one list.

use super::id::{Id, Identity};
use super::theme::Tone;
use crate::keys::Chord;

/// A menu, by the message that names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Menu(pub &'static str);

pub(crate) const MAIN_MENU: Menu = Menu("menu-title");

pub(crate) struct Command {
    /// The message that names it.
    pub title: &'static str,
    pub message: Id,
    pub keys: &'static [&'static str],
    /// Its keys work only while this has the focus.
    pub within: Option<Id>,
    pub menus: &'static [Menu],
    pub starts_group: bool,
    /// A held key sends it over and over.
    pub repeats: bool,
}

impl Command {
    pub(crate) fn new(title: &'static str, message: impl Identity) -> Self {
        Self {
            title,
            message: Id::new(message),
            keys: &[],
            within: None,
            menus: &[],
            starts_group: false,
            repeats: false,
        }
    }

    pub(crate) fn keys(self, keys: &'static [&'static str]) -> Self {
        Self { keys, ..self }
    }

    pub(crate) fn within(self, part: impl Identity) -> Self {
        Self { within: Some(Id::new(part)), ..self }
    }

    pub(crate) fn menus(self, menus: &'static [Menu]) -> Self {
        Self { menus, ..self }
    }

    /// Under a rule in menus.
    pub(crate) fn apart(self) -> Self {
        Self { starts_group: true, ..self }
    }

    pub(crate) fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }

    pub(crate) fn has_chord(&self, chord: &Chord, focus: Option<&Id>) -> bool {
        self.within.as_ref().is_none_or(|part| Some(part) == focus) && self.keys.iter().any(|keys| chord.is(keys))
    }

    pub(crate) fn shortcut(&self) -> Option<String> {
        self.keys
            .first()
            .map(|keys| if cfg!(target_os = "macos") { keys.replace("Ctrl", "Cmd") } else { (*keys).into() })
    }
}

/// A line of a menu or of the palette.
#[derive(Clone)]
pub(crate) struct Item {
    pub label: String,
    /// Such as its shortcut.
    pub detail: String,
    pub message: Id,
    pub is_enabled: bool,
    pub is_checked: bool,
    /// A screen reader may choose it.
    pub is_harmless: bool,
    pub starts_group: bool,
    /// The colour of a dot before it.
    pub tone: Option<Tone>,
}

impl Item {
    pub(crate) fn new(label: String, detail: String, message: impl Identity) -> Self {
        Self {
            label,
            detail,
            message: Id::new(message),
            is_enabled: true,
            is_checked: false,
            is_harmless: false,
            starts_group: false,
            tone: None,
        }
    }
}
