//! From the tree to pixels.

use piet_common::kurbo::{Affine, BezPath, Circle, Rect, Vec2};
use piet_common::{LineCap, LineJoin, Piet, RenderContext, StrokeStyle};

use super::node::{Frame, Node, Shape};
use super::theme::ICON;

pub(crate) fn paint(frame: &Frame, canvas: &mut Piet) {
    for run in frame.nodes.chunk_by(|one, next| one.clip == next.clip) {
        let painted = canvas.with_save(|canvas| {
            canvas.clip(run[0].clip);
            run.iter().for_each(|node| draw(node, canvas));
            Ok(())
        });
        if let Err(error) = painted {
            tracing::warn!(%error, "could not clip");
        }
    }
}

fn draw(node: &Node, canvas: &mut Piet) {
    let (Some(shape), Node { rect, clip, .. }) = (&node.shape, node) else { return };
    if rect.x1 < clip.x0 || rect.x0 > clip.x1 || rect.y1 < clip.y0 || rect.y0 > clip.y1 {
        return;
    }
    match shape {
        Shape::Fill(color) => canvas.fill(node.seen().round(), color),
        Shape::Rounded { radius, color } => canvas.fill(rect.round().to_rounded_rect(*radius), color),
        Shape::Outline { radius, color, width } => {
            canvas.stroke(rect.round().inset(-width / 2.0).to_rounded_rect(*radius), color, *width);
        }
        Shape::Dot(color) => canvas.fill(Circle::new(rect.center(), 3.5), color),
        Shape::Squiggle(color) => canvas.stroke(wave(Rect { y1: rect.y1, ..node.seen() }), color, 1.2),
        Shape::Stroke(path, color, width) => canvas.stroke(path, color, *width),
        Shape::Icon(icon, color) => {
            let (Ok(path), corner) = (BezPath::from_svg(icon.0), rect.center() - Vec2::new(ICON, ICON) / 2.0) else {
                return;
            };
            let round = StrokeStyle::new().line_cap(LineCap::Round).line_join(LineJoin::Round);
            canvas.stroke_styled(Affine::translate(corner.round().to_vec2()) * path, color, 1.25, &round);
        }
        Shape::Text(layout) => canvas.draw_text(layout, rect.origin()),
    }
}

/// Along the bottom of `rect`.
fn wave(rect: Rect) -> BezPath {
    let mut wave = BezPath::new();
    wave.move_to((rect.x0, rect.y1 - 1.5));
    for step in 1..=(rect.width() / 2.5) as u32 {
        wave.line_to((rect.x0 + f64::from(step) * 2.5, rect.y1 - 1.5 - f64::from(step % 2) * 2.0));
    }
    wave
}
