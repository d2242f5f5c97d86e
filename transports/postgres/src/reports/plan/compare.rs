//! Two plans, node beside node.

use super::{Node, Plan};

/// A node with its depth.
pub type Placed<'a> = (usize, &'a Node);

/// In the later plan's order. A node that has no match stands alone on its side.
pub fn compare<'a>(earlier: &'a Plan, later: &'a Plan) -> Vec<(Option<Placed<'a>>, Option<Placed<'a>>)> {
    let (old, new) = (placed(&earlier.root, 0), placed(&later.root, 0));
    let [old_keys, new_keys] = [&old, &new].map(|nodes| nodes.iter().map(|(_, node)| key(node)).collect::<Vec<_>>());
    let (mut matches, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    // First the nodes that work on the same tables, then any of the same job.
    for is_strict in [true, false] {
        for (found, key) in matches.iter_mut().zip(&new_keys).filter(|(found, _)| found.is_none()) {
            let fits =
                |at: &usize| !is_taken[*at] && old_keys[*at].0 == key.0 && (!is_strict || old_keys[*at].1 == key.1);
            *found = (0..old.len()).find(fits).inspect(|at| is_taken[*at] = true);
        }
    }
    let mut gone = (0..old.len()).filter(|at| !is_taken[*at]).peekable();
    let mut rows = Vec::new();
    for (node, found) in new.iter().zip(matches) {
        while let Some(at) = gone.next_if(|at| Some(*at) < found) {
            rows.push((Some(old[at]), None));
        }
        rows.push((found.map(|at| old[at]), Some(*node)));
    }
    rows.extend(gone.map(|at| (Some(old[at]), None)));
    rows
}

fn placed(node: &Node, depth: usize) -> Vec<Placed<'_>> {
    [(depth, node)].into_iter().chain(node.children.iter().flat_map(|child| placed(child, depth + 1))).collect()
}

/// Its job, whatever way it is done, and the tables below it.
fn key(node: &Node) -> (String, Vec<&str>) {
    let job = match (node.word("Alias"), node.word("Node Type").unwrap_or_default()) {
        (Some(alias), kind) if kind != "ModifyTable" => format!("scan {alias}"),
        (_, "Nested Loop" | "Hash Join" | "Merge Join") => "join".to_owned(),
        (_, kind) => kind.trim_start_matches("Incremental ").to_owned(),
    };
    let mut tables: Vec<_> = node.all().into_iter().filter_map(|below| below.word("Alias")).collect();
    tables.sort_unstable();
    (job, tables)
}
