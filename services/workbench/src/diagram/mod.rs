//! Tables as cards and their keys as edges, at a scale where a cell of text is [`CELL`] wide.

mod layers;
mod load;
mod svg;

use std::collections::HashMap;
use std::sync::Arc;

use ide99_core::data::Definition;
use ide99_core::{clip, visible};
pub(crate) use load::load;
pub use svg::svg;

pub const CELL: f64 = 7.3;
pub const LINE: f64 = 20.0;
pub const PADDING: f64 = 8.0;
const MOST_COLUMNS: usize = 14;
/// Of the whole picture's width to its height.
const SHAPE: f64 = 1.5;

#[derive(Debug, Default)]
pub struct Diagram {
    pub tables: Vec<Arc<Definition>>,
    /// From the left: a table lies to the right of those that it refers to.
    layers: Vec<Vec<usize>>,
    /// The referring table, its key among its own, and the table that is referred to.
    keys: Vec<(usize, usize, usize)>,
}

#[derive(Clone, Debug, Default)]
pub struct Card {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
    pub title: String,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub name: String,
    pub type_name: String,
    pub is_key: bool,
}

#[derive(Clone, Debug)]
pub struct Edge {
    /// The referring table, and the other.
    pub tables: [usize; 2],
    /// A cubic curve between them.
    pub curve: [(f64, f64); 4],
}

/// A card for each table, in their order.
#[derive(Debug, Default)]
pub struct Drawing {
    pub cards: Vec<Card>,
    pub edges: Vec<Edge>,
    pub size: (f64, f64),
}

fn shown(text: &str, most: usize) -> String {
    visible(&clip(text, most)).replace(['\n', '\t'], " ")
}

impl Diagram {
    /// It takes a while for hundreds of tables.
    pub fn new(mut tables: Vec<Arc<Definition>>) -> Self {
        tables.sort_by(|a, b| a.name.cmp(&b.name));
        let places: HashMap<_, _> = tables.iter().enumerate().map(|(at, table)| (&table.name, at)).collect();
        let mut keys = Vec::new();
        for (from, table) in tables.iter().enumerate() {
            keys.extend(
                table.references.iter().enumerate().filter_map(|(at, key)| Some((from, at, *places.get(&key.table)?))),
            );
        }
        let layers = layers::arrange(tables.len(), keys.iter().map(|(from, _, to)| (*to, *from)));
        Self { tables, layers, keys }
    }

    fn card(&self, table: &Definition, with_columns: bool) -> Card {
        let is_mixed = self.tables.first().zip(self.tables.last()).is_some_and(|(a, b)| a.name.schema != b.name.schema);
        let title = shown(&if is_mixed { table.name.to_string() } else { table.name.name.clone() }, 40);
        let refers = |name: &str| table.references.iter().any(|key| key.columns.iter().any(|(own, _)| own == name));
        let mut places: Vec<_> = (0..table.columns.len()).filter(|_| with_columns).collect();
        places.sort_by_key(|at| !table.columns[*at].is_key && !refers(&table.columns[*at].name));
        let left_out = places.split_off(places.len().min(MOST_COLUMNS)).len();
        places.sort_unstable();
        let line = |at: usize| {
            let column = &table.columns[at];
            let type_name = column
                .type_name
                .replace("timestamp with time zone", "timestamptz")
                .replace("character varying", "varchar");
            let type_name = type_name.strip_prefix("public.").unwrap_or(&type_name);
            Line { name: shown(&column.name, 28), type_name: shown(type_name, 16), is_key: column.is_key }
        };
        let rest =
            (left_out > 0).then(|| Line { name: String::new(), type_name: format!("+{left_out}"), is_key: false });
        let lines: Vec<_> = places.into_iter().map(line).chain(rest).collect();
        let cells = |line: &Line| line.name.chars().count() + 2 + line.type_name.chars().count();
        let width = lines.iter().map(cells).fold(title.chars().count(), usize::max) as f64 * CELL + 2.0 * PADDING;
        let height = (lines.len() + 1) as f64 * LINE + if lines.is_empty() { 4.0 } else { PADDING };
        Card { width, height, title, lines, ..Card::default() }
    }

    /// A layer that is too tall for the picture's shape takes several columns.
    pub fn draw(&self, with_columns: bool) -> Drawing {
        let mut cards: Vec<_> = self.tables.iter().map(|table| self.card(table, with_columns)).collect();
        let (across, down) = if with_columns { (70.0, 24.0) } else { (44.0, 14.0) };
        let area: f64 = cards.iter().map(|card| (card.width + across) * (card.height + down)).sum();
        let tallest = ((area / SHAPE).sqrt() * 1.35).max(780.0);
        let mut columns: Vec<(f64, &[usize])> = Vec::new();
        for layer in self.layers.iter().filter(|layer| !layer.is_empty()) {
            let height = |tables: &[usize]| tables.iter().map(|at| cards[*at].height + down).sum::<f64>();
            let count = (height(layer) / tallest).ceil() as usize;
            columns.extend(layer.chunks(layer.len().div_ceil(count)).map(|tables| (height(tables), tables)));
        }
        let (mut left, height) = (across / 2.0, columns.iter().map(|(height, _)| *height).fold(0.0, f64::max) + down);
        for (own, tables) in columns {
            let (mut top, width) =
                ((height - own + down) / 2.0, tables.iter().map(|at| cards[*at].width).fold(0.0, f64::max));
            for at in tables {
                let card = &mut cards[*at];
                (card.left, card.top, card.width) = (left, top, width);
                top += card.height + down;
            }
            left += width + across;
        }
        let edges = self.keys.iter().map(|key| self.edge(&cards, *key)).collect();
        Drawing { cards, edges, size: (left, height) }
    }

    fn edge(&self, cards: &[Card], (from, key, to): (usize, usize, usize)) -> Edge {
        let (own, other) = self.tables[from].references[key].columns.first().cloned().unwrap_or_default();
        let level = |card: &Card, column: &str| {
            let line = card.lines.iter().position(|line| line.name == shown(column, 28));
            card.top + line.map_or(LINE / 2.0 + 2.0, |at| (at as f64 + 1.5) * LINE + 4.0)
        };
        let (a, b) = (&cards[from], &cards[to]);
        let (y0, y1) = (level(a, &own), level(b, &other));
        let reach = ((a.left - b.left).abs() / 4.0).clamp(26.0, 160.0);
        let curve = match a.left.total_cmp(&b.left) {
            std::cmp::Ordering::Greater => {
                [(a.left, y0), (a.left - reach, y0), (b.left + b.width + reach, y1), (b.left + b.width, y1)]
            }
            std::cmp::Ordering::Less => {
                [(a.left + a.width, y0), (a.left + a.width + reach, y0), (b.left - reach, y1), (b.left, y1)]
            }
            std::cmp::Ordering::Equal => {
                [(a.left, y0 + 4.0), (a.left - reach, y0 + 12.0), (a.left - reach, y1 - 12.0), (a.left, y1 - 4.0)]
            }
        };
        Edge { tables: [from, to], curve }
    }
}

#[cfg(test)]
mod tests {
    use ide99_core::data::{Attribute, Reference};
    use ide99_core::sql::Name;

    use super::*;

    #[test]
    fn no_card_covers_another_whatever_the_keys() {
        let name = |n: usize| Name { schema: Some("public".into()), name: format!("<t{n}>&") };
        let key = |to| Reference { table: name(to), columns: vec![("c0".into(), "c0".into())] };
        // A hub, chains, circles, keys to the table itself and to tables that are not drawn, and lone tables.
        let table = |n: usize| Definition {
            name: name(n),
            columns: (0..n % 20).map(|at| Attribute { name: format!("c{at}"), ..Attribute::default() }).collect(),
            references: if n % 9 == 8 { Vec::new() } else { vec![key(0), key(n / 2), key(n * 7 % 75)] },
            ..Definition::default()
        };
        let diagram = Diagram::new((0..70).map(table).map(Arc::new).collect());
        for drawing in [diagram.draw(true), diagram.draw(false)] {
            for (at, a) in drawing.cards.iter().enumerate() {
                let covers = |b: &Card| a.left == b.left && a.top < b.top + b.height && b.top < a.top + a.height;
                assert!(!drawing.cards[..at].iter().any(covers));
                assert!(a.left > 0.0 && a.left + a.width < drawing.size.0 && a.top + a.height < drawing.size.1);
            }
            let picture = svg(&drawing);
            assert_eq!(
                (picture.matches("&lt;t7&gt;&amp;").count(), picture.matches("<path").count()),
                (1, drawing.edges.len())
            );
        }
        assert_eq!(Diagram::new(Vec::new()).draw(true).cards.len(), 0);
    }
}
