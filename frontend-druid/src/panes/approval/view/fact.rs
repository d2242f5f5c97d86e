//! A sentence beside an icon.

use ide99_core::visible;

use crate::widgets::theme::{Font, ICON, S, Tone, XS};
use crate::widgets::{Cut, Icon, Rect, Ui};

pub(super) fn fact(ui: &mut Ui, column: &mut Rect, icon: Icon, tone: Tone, text: &str) {
    column.cut_top(XS);
    let mut beside = *column;
    ui.icon(beside.cut_left(ICON).cut_top(ICON), icon, ui.theme.ink(tone));
    beside.cut_left(S);
    ui.paragraph(&mut beside, &visible(text), Font::Body, ui.theme.text);
    column.y0 = beside.y0 + XS;
}
