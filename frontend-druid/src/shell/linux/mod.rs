//! What druid's GTK backend leaves to us.

mod accessible_tree;
mod input_method;
mod screen_reader;
mod window;

pub(super) use self::input_method::InputMethod;
pub(super) use self::screen_reader::ScreenReader;
pub(super) use self::window::{accept_our_arguments, is_layout_latin};
