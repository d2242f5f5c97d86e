//! Every colour, size and distance of the interface.

use druid::Color;
use ide99_core::Environment;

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

impl From<Environment> for Tone {
    fn from(environment: Environment) -> Self {
        match environment {
            Environment::Local => Self::Neutral,
            Environment::Dev => Self::Good,
            Environment::Stage => Self::Warning,
            Environment::Prod => Self::Danger,
        }
    }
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
    muted: rgb(0x5a6373),
    faint: rgb(0x767e8d),
    accent: rgb(0x2760d8),
    good: rgb(0x187a45),
    warning: rgb(0x9c5f00),
    danger: rgb(0xc62a2f),
    accent_fill: rgb(0x2f66de),
    danger_fill: rgb(0xc92f34),
    keyword: rgb(0x7a3bc2),
    string: rgb(0x187a45),
    number: rgb(0xb0510c),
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
    muted: rgb(0xa1a9b8),
    faint: rgb(0x838c9d),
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
