//! Every colour, size and distance of the interface.

use piet_common::Color;

pub(crate) const XS: f64 = 4.0;
pub(crate) const S: f64 = 8.0;
pub(crate) const M: f64 = 12.0;
pub(crate) const L: f64 = 16.0;
pub(crate) const XL: f64 = 24.0;

pub(crate) const RADIUS: f64 = 6.0;
pub(crate) const ICON: f64 = 16.0;
/// The height of a line in a list, tree or grid.
pub(crate) const ROW: f64 = 26.0;
/// The height of a button or field.
pub(crate) const CONTROL: f64 = 28.0;
/// The height of a tab strip or toolbar.
pub(crate) const BAR: f64 = 40.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Font {
    Tiny,
    Small,
    Caption,
    Body,
    Strong,
    Title,
    /// For NULL, so that it differs from the text "NULL" by more than colour.
    Null,
    /// Monospaced, of the given size.
    Code(u8),
}

/// Values and SQL outside the editor.
pub(crate) const DATA: Font = Font::Code(12);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Neutral,
    Accent,
    Good,
    Warning,
    Danger,
}

pub(crate) struct Theme {
    pub surface: Color,
    pub chrome: Color,
    pub raised: Color,
    pub border: Color,
    pub hairline: Color,
    pub stripe: Color,
    pub hover: Color,
    pub scrim: Color,
    pub selection: Color,
    pub text: Color,
    pub muted: Color,
    pub faint: Color,
    pub accent: Color,
    pub good: Color,
    pub warning: Color,
    pub danger: Color,
    /// Backgrounds that carry white text.
    pub accent_fill: Color,
    pub danger_fill: Color,
    pub keyword: Color,
    pub string: Color,
    pub number: Color,
}

const fn rgb(hex: u32) -> Color {
    Color::from_rgba32_u32(hex << 8 | 0xff)
}

pub(crate) const LIGHT: Theme = Theme {
    surface: rgb(0xffffff),
    chrome: rgb(0xf5f6f8),
    raised: rgb(0xffffff),
    border: rgb(0xd9dce3),
    hairline: rgb(0xeceef2),
    stripe: rgb(0xf8f9fb),
    hover: Color::from_rgba32_u32(0x1b22330f),
    scrim: Color::from_rgba32_u32(0x12162070),
    selection: rgb(0xd9e5fd),
    text: rgb(0x1c212b),
    muted: rgb(0x4d5565),
    faint: rgb(0x5d6574),
    accent: rgb(0x2258cc),
    good: rgb(0x14703e),
    warning: rgb(0x8a5400),
    danger: rgb(0xba2227),
    accent_fill: rgb(0x2f66de),
    danger_fill: rgb(0xc92f34),
    keyword: rgb(0x7a3bc2),
    string: rgb(0x14703e),
    number: rgb(0xa34908),
};

pub(crate) const DARK: Theme = Theme {
    surface: rgb(0x181b21),
    chrome: rgb(0x1f232a),
    raised: rgb(0x272c35),
    border: rgb(0x363c48),
    hairline: rgb(0x272b34),
    stripe: rgb(0x1c1f26),
    hover: Color::from_rgba32_u32(0xffffff10),
    scrim: Color::from_rgba32_u32(0x000000a0),
    selection: rgb(0x293f6b),
    text: rgb(0xe0e4eb),
    muted: rgb(0xaeb6c4),
    faint: rgb(0x9ba4b4),
    accent: rgb(0x7aa5ff),
    good: rgb(0x5fc88d),
    warning: rgb(0xe5b04f),
    danger: rgb(0xff7d7f),
    accent_fill: rgb(0x2f66de),
    danger_fill: rgb(0xc92f34),
    keyword: rgb(0xc39bf5),
    string: rgb(0x83cf9c),
    number: rgb(0xf0a56b),
};

impl Theme {
    pub(crate) fn ink(&self, tone: Tone) -> Color {
        match tone {
            Tone::Neutral => self.muted,
            Tone::Accent => self.accent,
            Tone::Good => self.good,
            Tone::Warning => self.warning,
            Tone::Danger => self.danger,
        }
    }

    /// A background for text in the same tone.
    pub(crate) fn wash(&self, tone: Tone) -> Color {
        self.ink(tone).with_alpha(0.12)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn over(top: Color, ground: Color) -> Color {
        let ((r, g, b, alpha), (under_r, under_g, under_b, _)) = (top.as_rgba(), ground.as_rgba());
        let mix = |top: f64, under: f64| top * alpha + under * (1.0 - alpha);
        Color::rgb(mix(r, under_r), mix(g, under_g), mix(b, under_b))
    }

    /// As WCAG 2 defines it.
    fn contrast(one: Color, other: Color) -> f64 {
        let [one, other] = [one, other].map(|color| {
            let (r, g, b, _) = color.as_rgba();
            let linear = |c: f64| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
            0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05
        });
        one.max(other) / one.min(other)
    }

    #[test]
    fn every_ink_can_be_read_on_every_ground() {
        for theme in [&LIGHT, &DARK] {
            let Theme { text, muted, faint, accent, good, warning, danger, keyword, string, number, .. } = *theme;
            let mut pairs = vec![(Color::WHITE, theme.accent_fill), (Color::WHITE, theme.danger_fill)];
            for ground in [theme.surface, theme.chrome, theme.raised, theme.stripe] {
                let inks = [text, muted, faint, accent, good, warning, danger, keyword, string, number];
                pairs.extend(inks.into_iter().flat_map(|ink| [(ink, ground), (ink, over(theme.hover, ground))]));
                let tones = [Tone::Neutral, Tone::Accent, Tone::Good, Tone::Warning, Tone::Danger];
                pairs.extend(tones.map(|tone| (theme.ink(tone), over(theme.wash(tone), ground))));
            }
            pairs.extend([text, muted].map(|ink| (ink, theme.selection)));
            pairs.extend(
                [faint, accent, danger, keyword, string, number]
                    .map(|ink| (ink, LIGHT.selection))
                    .iter()
                    .filter(|_| theme.text == LIGHT.text),
            );
            pairs.retain(|(ink, ground)| contrast(*ink, *ground) < 4.5);
            assert_eq!(pairs, []);
        }
    }
}
