//! Which layer each table lies in, and in what order, so that few edges cross.

use std::collections::{BTreeMap, BTreeSet};

use rust_sugiyama::configure::{Config, RankingType};

/// With more edges than this, shortening and swapping them would take many seconds.
const MOST_TUNED_EDGES: usize = 150;

/// Tables that no key joins come in a last layer.
pub(super) fn arrange(count: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut joined = BTreeSet::new();
    let is_new = |(a, b): &(usize, usize)| a != b && joined.insert((*a.min(b), *a.max(b)));
    let edges: Vec<_> = edges.filter(is_new).map(|(a, b)| (a as u32, b as u32)).collect();
    let vertices: Vec<_> = (0..count as u32).map(|at| (at, (1.0, 1.0))).collect();
    let is_tuned = edges.len() <= MOST_TUNED_EDGES;
    let ranking_type = if is_tuned { RankingType::MinimizeEdgeLength } else { RankingType::Up };
    let config = Config { ranking_type, transpose: is_tuned, ..Config::default() };
    let (mut layers, mut alone) = (Vec::<Vec<usize>>::new(), Vec::new());
    for (mut placed, ..) in rust_sugiyama::from_vertices_and_edges(&vertices, &edges, &config) {
        if let [(only, _)] = placed[..] {
            alone.push(only);
            continue;
        }
        placed.sort_by(|(a, (x, _)), (b, (other, _))| x.total_cmp(other).then(a.cmp(b)));
        let mut own = BTreeMap::<i64, Vec<usize>>::new();
        placed.into_iter().for_each(|(table, (_, depth))| own.entry(depth as i64).or_default().push(table));
        layers.resize(layers.len().max(own.len()), Vec::new());
        layers.iter_mut().zip(own.into_values()).for_each(|(layer, tables)| layer.extend(tables));
    }
    alone.sort_unstable();
    layers.push(alone);
    layers
}
