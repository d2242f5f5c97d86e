//! Text that an input method is still composing.

use piet_common::kurbo::Rect;

use super::node::Caret;
use super::ui::Ui;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Preedit {
    pub text: String,
    /// In characters.
    pub caret: usize,
}

impl Ui<'_> {
    /// Underlined, over whatever follows the caret.
    pub(crate) fn preedit(&mut self, preedit: &Preedit) {
        let Some(Caret { rect, font, is_secret }) = self.frame.caret.filter(|_| !preedit.text.is_empty()) else {
            return;
        };
        let text: String = preedit.text.chars().map(|c| if is_secret { '•' } else { c }).collect();
        let (theme, width) = (self.theme, self.width(&text, font) + 1.0);
        let x0 = (rect.x0 - 1.0).min(self.clip.x1 - width).max(0.0);
        let rect = Rect { x0, x1: x0 + width + 2.0, ..rect };
        self.fill(rect, theme.surface);
        self.label(Rect { x0: x0 + 1.0, ..rect }, &text, font, theme.text);
        self.rule_below(rect, theme.accent);
        let caret = x0 + 1.0 + self.width(&text.chars().take(preedit.caret).collect::<String>(), font);
        self.fill(Rect { x0: caret, x1: caret + 1.0, ..rect }, theme.accent);
    }
}
