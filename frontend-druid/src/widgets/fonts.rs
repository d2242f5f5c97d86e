//! Text layouts, kept from one frame to the next.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::rc::Rc;

use piet_common::{
    Color, FontFamily, FontStyle, FontWeight, PietText, PietTextLayout, Text, TextLayout, TextLayoutBuilder,
};

use super::editing::cells::glyph;
use super::theme::Font;

/// The cache holds two generations of this many layouts.
const GENERATION: usize = 2000;

/// No label or paragraph shows more; laying out a megabyte would take a second.
const MOST_CHARS: usize = 4000;

pub(super) type Layout = Rc<PietTextLayout>;

pub(crate) struct Fonts {
    factory: PietText,
    sans: FontFamily,
    mono: FontFamily,
    recent: HashMap<u64, Layout>,
    older: HashMap<u64, Layout>,
}

impl Fonts {
    pub(crate) fn new(mut factory: PietText) -> Self {
        let (sans, mono) = if cfg!(windows) {
            ("Segoe UI", "Consolas")
        } else if cfg!(target_os = "macos") {
            ("SF Pro Text", "Menlo")
        } else {
            ("Inter,sans-serif", "JetBrains Mono,DejaVu Sans Mono,monospace")
        };
        Self {
            sans: factory.font_family(sans).unwrap_or(FontFamily::SYSTEM_UI),
            mono: factory.font_family(mono).unwrap_or(FontFamily::MONOSPACE),
            factory,
            recent: HashMap::new(),
            older: HashMap::new(),
        }
    }

    /// Lays out one line or, given a width, a paragraph. Hidden characters are made visible.
    pub(super) fn layout(&mut self, text: &str, font: Font, color: Color, width: Option<f64>) -> Option<Layout> {
        let key = self.recent.hasher().hash_one((text, font, color.as_rgba_u32(), width.map(f64::to_bits)));
        if let Some(layout) = self.recent.get(&key) {
            return Some(layout.clone());
        }
        let layout = self.older.remove(&key).or_else(|| self.build(text, font, color, width))?;
        if self.recent.len() >= GENERATION {
            self.older = self.recent.drain().collect();
        }
        self.recent.insert(key, layout.clone());
        Some(layout)
    }

    fn build(&mut self, text: &str, font: Font, color: Color, width: Option<f64>) -> Option<Layout> {
        let (family, size, weight) = match font {
            Font::Tiny => (&self.sans, 11.0, FontWeight::REGULAR),
            Font::Small => (&self.sans, 12.0, FontWeight::REGULAR),
            Font::Caption => (&self.sans, 11.0, FontWeight::SEMI_BOLD),
            Font::Body => (&self.sans, 13.0, FontWeight::REGULAR),
            Font::Strong => (&self.sans, 13.0, FontWeight::SEMI_BOLD),
            Font::Title => (&self.sans, 16.0, FontWeight::SEMI_BOLD),
            Font::Null => (&self.mono, 12.0, FontWeight::REGULAR),
            Font::Code(size) => (&self.mono, size.into(), FontWeight::REGULAR),
        };
        let mut shown: String =
            text.chars().take(MOST_CHARS).map(|c| if c == '\n' && width.is_some() { c } else { glyph(c) }).collect();
        if text.chars().nth(MOST_CHARS).is_some() {
            shown.push('…');
        }
        let builder = self.factory.new_text_layout(shown).font(family.clone(), size).default_attribute(weight);
        let style = if font == Font::Null { FontStyle::Italic } else { FontStyle::Regular };
        builder
            .default_attribute(style)
            .text_color(color)
            .max_width(width.unwrap_or(f64::INFINITY))
            .build()
            .ok()
            .map(Rc::new)
    }

    /// The width of one cell of a monospaced font.
    pub(crate) fn cell(&mut self, font: Font) -> f64 {
        const SAMPLE: &str = "MMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMM";
        let layout = self.layout(SAMPLE, font, Color::BLACK, None);
        layout.map_or(8.0, |layout| layout.size().width / SAMPLE.len() as f64).max(1.0)
    }
}
