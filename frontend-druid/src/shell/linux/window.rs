//! The GTK application and window under druid's.

use std::cell::Cell;

use gtk::glib::{OptionArg, OptionFlags};
use gtk::prelude::*;
use gtk::{gdk, gio};

thread_local! {
    /// Which of the keyboard's layouts the latest key was pressed in. druid's events do not say.
    static LAYOUT: Cell<i32> = const { Cell::new(0) };
}

pub(super) fn window() -> Option<gtk::Window> {
    gio::Application::default()?.downcast::<gtk::Application>().ok()?.windows().pop()
}

/// What druid paints on.
pub(super) fn canvas() -> Option<gdk::Window> {
    window()?.child()?.downcast::<gtk::Box>().ok()?.children().pop()?.window()
}

pub(super) fn note_layout(key: &gdk::EventKey) {
    LAYOUT.set(key.group().into());
}

pub(in crate::shell) fn is_layout_latin() -> bool {
    let keymap = gdk::Display::default().and_then(|display| gdk::Keymap::for_display(&display));
    keymap.is_none_or(|keymap| keymap.entries_for_keyval('a'.into()).iter().any(|key| key.group() == LAYOUT.get()))
}

/// GTK parses the command line again as its loop starts, and gives up at any argument that it was not told of.
pub(in crate::shell) fn accept_our_arguments() {
    let Some(application) = gio::Application::default() else { return };
    let accept = |name: &str, kind| application.add_main_option(name, 0.into(), OptionFlags::NONE, kind, "", None);
    for argument in std::env::args_os() {
        match argument.to_string_lossy().strip_prefix("--").map(|option| option.split_once('=').ok_or(option)) {
            Some(Ok((name, _))) => accept(name, OptionArg::Filename),
            Some(Err(name)) if !name.is_empty() => accept(name, OptionArg::None),
            _ => {}
        }
    }
    // The empty name takes whatever is not an option.
    accept("", OptionArg::FilenameArray);
}
