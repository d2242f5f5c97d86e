//! Layout by cutting strips off a rectangle.

use piet_common::kurbo::Rect;

pub(crate) trait Cut {
    fn cut_left(&mut self, width: f64) -> Rect;
    fn cut_right(&mut self, width: f64) -> Rect;
    fn cut_top(&mut self, height: f64) -> Rect;
    fn cut_bottom(&mut self, height: f64) -> Rect;
    fn padded(self, x: f64, y: f64) -> Rect;
    /// The strip of this height through the middle.
    fn middle(self, height: f64) -> Rect;
    /// The same column with no lower end, for content that scrolls.
    fn endless(self) -> Rect;
}

impl Cut for Rect {
    fn cut_left(&mut self, width: f64) -> Rect {
        let x0 = self.x0;
        self.x0 = (x0 + width).min(self.x1);
        Rect { x0, x1: self.x0, ..*self }
    }

    fn cut_right(&mut self, width: f64) -> Rect {
        let x1 = self.x1;
        self.x1 = (x1 - width).max(self.x0);
        Rect { x0: self.x1, x1, ..*self }
    }

    fn cut_top(&mut self, height: f64) -> Rect {
        let y0 = self.y0;
        self.y0 = (y0 + height).min(self.y1);
        Rect { y0, y1: self.y0, ..*self }
    }

    fn cut_bottom(&mut self, height: f64) -> Rect {
        let y1 = self.y1;
        self.y1 = (y1 - height).max(self.y0);
        Rect { y0: self.y1, y1, ..*self }
    }

    fn padded(self, x: f64, y: f64) -> Rect {
        self.inflate(-x.min(self.width() / 2.0), -y.min(self.height() / 2.0))
    }

    fn middle(self, height: f64) -> Rect {
        let y0 = (self.center().y - height / 2.0).round();
        Rect { y0, y1: y0 + height, ..self }
    }

    fn endless(self) -> Rect {
        Rect { y1: 1e9, ..self }
    }
}
