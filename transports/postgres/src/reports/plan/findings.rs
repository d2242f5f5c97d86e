//! What a DBA would point at in a plan.

use ide99_core::clip;
use serde::Serialize;
use serde_json::Value;

use super::{Message, Node, Remedy, Spill};

const MOST_OF_A_KIND: usize = 3;
/// A node or trigger below this part of the whole is not worth naming.
const NOTABLE_SHARE: f64 = 0.1;
const ESTIMATE_FACTOR: f64 = 10.0;
/// Fewer rows than this are cheap however they are handled.
const MANY_ROWS: f64 = 1000.0;
/// About a sequential scan of 40,000 narrow rows.
const COSTLY_SCAN: f64 = 750.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    FilteredScan,
    Spill,
    BadEstimate,
    HeapFetches,
    SlowTrigger,
    Costliest,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    /// The node's title, or the trigger's name.
    pub node: String,
    pub message: Message,
}

pub(super) fn find(root: &Node, statement: &Value) -> Vec<Finding> {
    let mut nodes = Vec::new();
    collect(root, false, &mut nodes);
    nodes.sort_by(|(a, _), (b, _)| b.share.total_cmp(&a.share));
    let of_kind = |kind, rule: &dyn Fn(&Node, bool) -> Option<Message>| {
        let finding = |(node, early): &(&Node, bool)| {
            Some(Finding { kind, message: rule(node, *early)?, node: node.title.clone() })
        };
        nodes.iter().filter_map(finding).take(MOST_OF_A_KIND).collect::<Vec<_>>()
    };
    [
        of_kind(FindingKind::FilteredScan, &|node, _| filtered_scan(node)),
        of_kind(FindingKind::Spill, &|node, _| spill(node)),
        of_kind(FindingKind::BadEstimate, &bad_estimate),
        of_kind(FindingKind::HeapFetches, &|node, _| heap_fetches(node)),
        slow_triggers(statement),
        of_kind(FindingKind::Costliest, &|node, _| costliest(node)),
    ]
    .concat()
}

/// Pairs each node with whether its parent may stop reading it early, so that few rows prove nothing.
fn collect<'a>(node: &'a Node, may_stop_early: bool, nodes: &mut Vec<(&'a Node, bool)>) {
    nodes.push((node, may_stop_early));
    let below = match node.word("Node Type") {
        Some("Limit" | "Merge Join") => true,
        Some("Sort" | "Hash") => false,
        Some("Aggregate") if node.word("Strategy") != Some("Sorted") => false,
        _ => may_stop_early || matches!(node.word("Join Type"), Some("Semi" | "Anti")),
    };
    node.children.iter().for_each(|child| collect(child, below || child.word("Subplan Name").is_some(), nodes));
}

fn costliest(node: &Node) -> Option<Message> {
    let percent = (node.share * 100.0).round();
    (node.share >= NOTABLE_SHARE).then(|| match (node.own_ms, node.number("Actual Loops")) {
        (Some(ms), loops) if loops > 1.0 => Message::ShareOfTimeInLoops { percent, ms, loops },
        (Some(ms), _) => Message::ShareOfTime { percent, ms },
        (None, _) => Message::ShareOfCost { percent },
    })
}

fn filtered_scan(node: &Node) -> Option<Message> {
    let (field, remedy) = match node.word("Join Filter") {
        Some(_) => ("Join Filter", Remedy::JoinCondition),
        None => ("Filter", node.word("Relation Name").map(|_| Remedy::Index)?),
    };
    let filter = clip(node.word(field)?, 200).into_owned();
    let Some(kept) = node.actual_rows else {
        let costly = node.word("Node Type") == Some("Seq Scan") && node.number("Total Cost") >= COSTLY_SCAN;
        // A row costs at least 0.01 to read, so this many are at most a tenth of the table.
        let selective = node.estimated_rows < node.number("Total Cost") * 5.0;
        return (costly && selective).then_some(Message::ReadsWholeTable { rows: node.estimated_rows, filter, remedy });
    };
    let loops = node.number("Actual Loops");
    // Rounded to nothing, each loop's rows only show that they were under a half.
    let most = ((loops - 1.0) / 2.0).floor();
    let is_rounded = kept == 0.0 && most >= 1.0 && node.gathered_rows.is_none() && !node.fields["Actual Rows"].is_f64();
    let kept = node.gathered_rows.unwrap_or(kept * loops).round();
    let removed = node.number(&format!("Rows Removed by {field}")) * loops;
    (removed >= MANY_ROWS && removed >= 9.0 * kept).then_some(match is_rounded {
        true => Message::DiscardsNearlyAll { removed, most, filter, remedy },
        false => Message::Discards { removed, kept, filter, remedy },
    })
}

fn spill(node: &Node) -> Option<Message> {
    let workers = node.fields["Workers"].as_array().into_iter().flatten();
    let on_disk = std::iter::once(&node.fields).chain(workers).filter(|it| it["Sort Space Type"] == "Disk");
    let sorted: f64 = on_disk.filter_map(|it| it["Sort Space Used"].as_f64()).sum();
    let spill = if sorted > 0.0 {
        Spill::Sort { kilobytes: sorted }
    } else if node.number("Hash Batches") > 1.0 {
        Spill::Hash { batches: node.number("Hash Batches") }
    } else if node.number("Disk Usage") > 0.0 {
        Spill::Groups { kilobytes: node.number("Disk Usage") }
    } else if node.number("Lossy Heap Blocks") > 0.0 && node.number("Exact Heap Blocks") > 0.0 {
        Spill::Bitmap { pages: node.number("Lossy Heap Blocks") }
    } else {
        let written = |node: &Node| node.number("Temp Written Blocks");
        let own = written(node) - node.children.iter().map(written).sum::<f64>();
        // A hash join writes the batches that its Hash node already reports.
        (own > 0.0 && node.word("Node Type") != Some("Hash Join")).then_some(Spill::Other { blocks: own })?
    };
    Some(Message::Spills { spill })
}

/// How many times more or fewer rows came than were expected, if that is enough to change a plan.
fn misjudged_by(node: &Node, may_stop_early: bool) -> Option<f64> {
    let (loops, actual) = (node.number("Actual Loops"), node.actual_rows?);
    let (few, many) = (actual.min(node.estimated_rows), actual.max(node.estimated_rows));
    // These nodes always report no rows.
    let uncounted = matches!(node.word("Node Type"), Some("ModifyTable" | "BitmapAnd" | "BitmapOr"));
    let excused = uncounted || may_stop_early && actual < node.estimated_rows;
    Some(many / few.max(1.0)).filter(|factor| *factor >= ESTIMATE_FACTOR && many * loops >= MANY_ROWS && !excused)
}

/// Only where the error starts: the nodes above inherit it.
fn bad_estimate(node: &Node, may_stop_early: bool) -> Option<Message> {
    let factor = misjudged_by(node, may_stop_early)?.round_ties_even();
    let message = match node.gathered_rows {
        Some(actual) => {
            let expected = node.estimated_rows * node.number("Actual Loops");
            Message::Misjudged {
                expected,
                actual,
                factor: (expected.max(actual) / expected.min(actual).max(1.0)).round(),
            }
        }
        None => Message::Misjudged { expected: node.estimated_rows, actual: node.actual_rows?, factor },
    };
    node.children.iter().all(|child| misjudged_by(child, may_stop_early).is_none()).then_some(message)
}

fn heap_fetches(node: &Node) -> Option<Message> {
    let (fetches, rows) = (node.number("Heap Fetches"), node.actual_rows? * node.number("Actual Loops"));
    (fetches >= MANY_ROWS && fetches >= rows / 2.0).then_some(Message::VisitsTable { rows: fetches })
}

fn slow_triggers(statement: &Value) -> Vec<Finding> {
    let total = statement["Execution Time"].as_f64().unwrap_or(0.0);
    let finding = |trigger: &Value| {
        let ms = trigger["Time"].as_f64().filter(|ms| *ms >= 1.0 && *ms >= NOTABLE_SHARE * total)?;
        let calls = trigger["Calls"].as_f64().unwrap_or(0.0);
        let (name, message) = match trigger["Constraint Name"].as_str() {
            Some(name) => (name, Message::SlowConstraint { ms, calls }),
            None => (trigger["Trigger Name"].as_str()?, Message::SlowTrigger { ms, calls }),
        };
        Some(Finding { kind: FindingKind::SlowTrigger, node: name.to_owned(), message })
    };
    statement["Triggers"].as_array().into_iter().flatten().filter_map(finding).take(MOST_OF_A_KIND).collect()
}
