//! Windows and macOS, where druid's own backend is all that there is.

use druid::Rect;

use crate::widgets::Preedit;
use crate::workspace::Workspace;

pub(super) fn accept_our_arguments() {}

/// Unknown here, so each key is judged by what it types.
pub(super) fn is_layout_latin() -> bool {
    true
}

/// Windows composes dead keys before druid reports them.
#[derive(Default)]
pub(super) struct InputMethod;

impl InputMethod {
    pub(super) fn attach(&self, _wake: impl Fn() + 'static) {}

    pub(super) fn follow(&self, _caret: Option<(Rect, bool)>) {}

    pub(super) fn take(&self) -> Option<(String, Preedit)> {
        None
    }

    pub(super) fn finish(&self) {}

    pub(super) fn abandon(&self) {}
}

/// Screen readers are served on Linux only.
#[derive(Default)]
pub(super) struct ScreenReader;

impl ScreenReader {
    pub(super) fn attach(&mut self, _wake: impl Fn()) {}

    pub(super) fn serve(&mut self, _: &mut Workspace) {}

    pub(super) fn show(&mut self, _: &Workspace, _scale: f64) {}
}
