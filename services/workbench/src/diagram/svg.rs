//! A drawing as a file.

use super::{Card, Drawing, LINE, PADDING};

pub fn svg(Drawing { cards, edges, size: (width, height) }: &Drawing) -> String {
    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" viewBox=\"0 0 {width:.0} {height:.0}\" \
         font-family=\"monospace\" font-size=\"12\" fill=\"#1c212b\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
    );
    for edge in edges {
        let [a, b, c, d] = edge.curve.map(|(x, y)| format!("{x:.1} {y:.1}"));
        let (x, y) = edge.curve[0];
        out += &format!("<path d=\"M{a}C{b} {c} {d}\" fill=\"none\" stroke=\"#8a93a3\"/>");
        out += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\" fill=\"#8a93a3\"/>\n");
    }
    out + &cards.iter().map(card).collect::<String>() + "</svg>\n"
}

fn card(Card { left, top, width, height, title, lines }: &Card) -> String {
    let text = |x: f64, y: f64, style: &str, words: &str| {
        let words = words
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace(['\u{fffe}', '\u{ffff}'], "?");
        format!("<text x=\"{x:.1}\" y=\"{y:.1}\"{style}>{words}</text>")
    };
    let mut out = format!(
        "<g transform=\"translate({left:.1} {top:.1})\">\
         <rect width=\"{width:.1}\" height=\"{height:.1}\" rx=\"5\" fill=\"#f5f6f8\" stroke=\"#b8beca\"/>{}",
        text(PADDING, LINE - 4.0, " font-weight=\"bold\" fill=\"#2258cc\"", title)
    );
    for (at, line) in lines.iter().enumerate() {
        let y = (at + 2) as f64 * LINE - 2.0;
        out += &text(PADDING, y, if line.is_key { " font-weight=\"bold\"" } else { "" }, &line.name);
        out += &text(width - PADDING, y, " text-anchor=\"end\" fill=\"#5d6574\"", &line.type_name);
    }
    out + "</g>\n"
}
