//! What druid's GTK backend leaves to us.

/// GTK parses the command line again as its loop starts, and gives up at any argument that it was not told of.
#[cfg(target_os = "linux")]
pub(super) fn accept_our_arguments() {
    use gio::glib::{OptionArg, OptionFlags};
    use gio::prelude::ApplicationExt;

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

#[cfg(not(target_os = "linux"))]
pub(super) fn accept_our_arguments() {}
